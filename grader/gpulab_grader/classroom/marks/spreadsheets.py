"""CSV as spreadsheets save it, and as they can safely open it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpulab.runtime import sources
from gpulab.toolchains.cache import write_atomically
from gpulab_grader.exercise.errors import Misuse

_MOST_BYTES = 64 << 20
_HEADER_WITHIN = 50  # rows
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HARMLESS = re.compile(r"[+-]?[\d.,]*%?")


@dataclass
class Table:
    """Every row is at least as long as the header."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]  # by the line of the file on which each ends
    above: list[list[str]]  # the rows before the header

    def column(self, name: str) -> int | None:
        found = [index for index, title in enumerate(self.header) if plain(title) == plain(name)]
        if len(found) > 1:
            raise Misuse(f"{self.path} has {len(found)} columns called {name}. Keep one.")
        return found[0] if found else None


def plain(text: str) -> str:
    """For comparing names: without case, odd spaces, or the quote that `write` may have put in front."""
    text = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\u2019", "'")
    return " ".join(text.casefold().split()).removeprefix("'")


def identifier(text: str) -> str:
    """An id as it compares after a spreadsheet has taken it for a number."""
    found = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", plain(text))
    return found[1] if found else plain(text)


def number(text: str) -> float | None:
    """With a decimal point or a decimal comma. None if it is no number."""
    found = re.fullmatch(r"\+?((?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?)", plain(text))
    return float(found[1].replace(",", ".")) if found else None


def read(path: Path, is_header: Callable[[set[str]], bool], expected: Iterable[str] = ()) -> Table | None:
    """The table below the first row whose `plain` cells pass `is_header`. `expected` are names that it may hold."""
    if path.stat().st_size > _MOST_BYTES:
        raise Misuse(f"{path} is over {_MOST_BYTES >> 20} MB, too large for a table of marks.")
    data = path.read_bytes()
    if data.startswith(_WORKBOOKS):
        raise Misuse(f"{path} is a workbook or a zip. Save it from the spreadsheet as CSV.")
    words = {word for name in expected for word in _squeezed(name).split() if not word.isascii()}
    text = sources.text_of(data, lambda text: sum(map(_squeezed(text).__contains__, words)))
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_BYTES))  # Moodle puts online text in a cell
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for header, _ in zip(reader, range(_HEADER_WITHIN), strict=False):
            if is_header({plain(cell.strip().strip('"')) for cell in header}):
                return _below(path, text, reader.line_num, header, delimiter)
    return None


def _squeezed(text: str) -> str:
    """Canvas writes "Müller, Zoë" as müllerzoë in a file's name."""
    return text.lower().replace(", ", "")


def _below(path: Path, text: str, start: int, header: list[str], delimiter: str) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    lines, above = lines[start:], list(csv.reader(lines[:start], delimiter=delimiter))[:-1]
    spaced = all(title.startswith(" ") for title in header[1:])  # typed by hand, as in `a, b, "c, d"`
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    table = Table(path, [title.strip().strip('"') for title in header], {}, above)
    while not table.header[-1]:
        table.header.pop()
    try:
        for row in reader:
            while len(row) > len(table.header) and not row[-1].strip():
                row.pop()
            if any(cell.strip() for cell in row) and list(map(plain, row)) != list(map(plain, table.header)):
                table.rows[start + reader.line_num] = row + [""] * (len(table.header) - len(row))
    except csv.Error as error:
        line = max(table.rows, default=start) + 1
        raise Misuse(f"{path}, line {line}: a quotation mark is out of place ({error}).") from None
    return table


def write(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """UTF-8 with commas, which every platform reads. No cell can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_defused(cell) for cell in row] for row in rows)
    write_atomically(path, text.getvalue().encode("utf-8", "replace"))


def undefused(cell: str) -> str:
    """A text as it was before `write` made it harmless."""
    return re.sub(r"""(^|[;\t] *"?)'(?=\s*[=+@-])""", r"\1", cell)


def _defused(cell: str) -> str:
    if not _HARMLESS.fullmatch(cell.strip()) and unicodedata.normalize("NFKC", cell.lstrip()[:1]) in tuple("=+-@"):
        cell = f"'{cell}"
    return re.sub(
        r"([;\t] *\"?)(?=[=+@-][^\s\d])", r"\1'", cell
    )  # where Excel splits at semicolons, a cell starts here
