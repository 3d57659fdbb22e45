"""The marking page: each answer's code with its findings, and boxes for points and comments, which become overrides.

Others may share the machine. So it listens on the loopback address alone, and its address holds a secret, which is
drawn for each run and shown only on the teacher's terminal. A cookie would not do: those go to every port.
"""

import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from gpulab_grader.classroom.assignment import points_text
from gpulab_grader.classroom.marks.journal import Journal
from gpulab_grader.classroom.marks.overrides import TOTAL
from gpulab_grader.classroom.outputs import pages
from gpulab_grader.classroom.outputs.pages import Graded
from gpulab_grader.exercise.errors import Misuse

Edits = Mapping[str, tuple[str, str]]  # by column of overrides.csv: its points and its comment, as typed
_MOST_BYTES = 1 << 20
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class Marking(ThreadingHTTPServer):
    """`save` stores a student's edits and returns the class as it then stands, or raises `Misuse`."""

    def __init__(self, graded: Graded, journal: Journal, save: Callable[[str, Edits], Graded]) -> None:
        super().__init__(("127.0.0.1", 0), _Request)
        self.secret, self.lock = secrets.token_urlsafe(24), threading.Lock()
        self._graded, self._journal, self._save = graded, journal, save

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.secret}/"

    def run(self) -> None:
        """Until the teacher is done, on the page or with Ctrl+C. The lock is then kept, so nothing more is saved."""
        with self, suppress(KeyboardInterrupt):
            self.serve_forever(0.1)
        self.lock.acquire()

    def answer(self, name: str, form: Mapping[str, str] | None) -> tuple[HTTPStatus, str]:
        """A page, or for SEE_OTHER the name of the next."""
        rows = self._graded.rows
        if name == "done" and form is not None:
            return HTTPStatus.OK, pages.render("marking_list.html", graded=self._graded, done=True)
        if not name:
            return HTTPStatus.OK, pages.render("marking_list.html", graded=self._graded, done=False)
        if name not in map(str, range(len(rows))):
            return HTTPStatus.NOT_FOUND, "There is no such page."
        number = int(name)
        if form is None:
            return HTTPStatus.OK, self._page(number, {}, "")
        edits = {
            column: (form[f"points {column}"].strip(), form.get(f"comment {column}", "").replace("\r\n", "\n").strip())
            for column in self._columns()
            if f"points {column}" in form
        }
        try:
            self._graded = self._save(rows[number].student.id, edits)
        except (Misuse, OSError) as error:
            return HTTPStatus.UNPROCESSABLE_ENTITY, self._page(number, edits, str(error))
        later = [place for place in range(number + 1, len(rows)) if not rows[place].absent]
        return HTTPStatus.SEE_OTHER, name if "stay" in form else "".join(map(str, later[:1]))

    def _columns(self) -> list[str]:
        return [TOTAL, *(column for part in self._graded.parts for column in (part.column, *part.by_hand))]

    def _page(self, number: int, typed: Edits, error: str) -> str:
        row = self._graded.rows[number]
        stored = {column: (points_text(own.points), own.comment) for column, own in row.overrides.items()}
        values = dict.fromkeys(self._columns(), ("", "")) | stored | dict(typed)
        sections = pages.sections(row, self._graded, self._journal)
        options = dict(graded=self._graded, row=row, number=number, sections=sections, values=values, error=error)
        return pages.render("marking.html", **options)


class _Request(BaseHTTPRequestHandler):
    server: Marking
    timeout = 10

    def do_GET(self) -> None:
        is_post = self.command == "POST"
        secret, _, name = self.path.removeprefix("/").partition("/")
        if not secrets.compare_digest(secret.encode(), self.server.secret.encode()):
            self._send(HTTPStatus.FORBIDDEN, "Open the address that gpulab grade-class --mark printed.")
            return
        length = self.headers.get("Content-Length", "0")
        if not (length.isascii() and length.isdigit() and len(length) < 10 and int(length) <= _MOST_BYTES):
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "That is too much to save. Go back, and shorten it.")
            return
        body = self.rfile.read(int(length)).decode("utf-8", "replace")
        form = dict(parse_qsl(body, keep_blank_values=True)) if is_post else None
        with self.server.lock:
            self._send(*self.server.answer(name, form))
        if is_post and name == "done":
            self.server.shutdown()

    do_POST = do_GET

    def _send(self, status: HTTPStatus, text: str) -> None:
        moved = {"Location": f"/{self.server.secret}/{text}"} if status == HTTPStatus.SEE_OTHER else {}
        data = b"" if moved else text.encode("utf-8", "replace")
        self.send_response(status)
        for name, value in (_HEADERS | moved | {"Content-Length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments: object, **options: object) -> None:
        """A log would repeat the secret."""
