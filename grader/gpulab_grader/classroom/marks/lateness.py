"""What late work costs, and who has an extension."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.marks import overrides, spreadsheets
from gpulab_grader.exercise.errors import Misuse

_UNITS = {"weeks": "w|weeks?", "days": "d|days?", "hours": "h|hrs?|hours?", "minutes": "m|mins?|minutes?"}
_UNITS |= {"seconds": "s|secs?|seconds?"}
_SPAN = re.compile(rf"(\d{{1,6}}(?:[.,]\d+)?) ?(?:{'|'.join(f'(?P<{u}>{p})' for u, p in _UNITS.items())})(?![a-z]) ?")
_PENALTY = re.compile(r"(\d{1,3}(?:\.\d+)?) ?%(?: ?(?:/|per|an?) ?(day|hour))?(?:,? ?(?:at most|max) (\d{1,3}) ?%)?")
_MOST_DAYS = 366
_EXCUSED = timedelta.max


@dataclass(frozen=True)
class Terms:
    """One student's."""

    extension: timedelta = timedelta()
    late: timedelta | None = None  # how late their work was, by the teacher's word


@dataclass(frozen=True)
class Policy:
    """The penalty is a share of the points earned: once, or for each day or hour begun."""

    share: float = 0
    per: str = ""
    most: float = 1
    terms: Mapping[str, Terms] = field(default_factory=dict)  # by student's id

    def penalty(self, student: Student, is_late: bool, overdue: timedelta | None) -> tuple[float | None, str]:
        """The share that is lost, and a sentence. It is None where that depends on a time that nobody has given."""
        terms = self.terms.get(student.id, Terms())
        overdue = overdue if terms.late is None else terms.late
        if not self.share or not (is_late if overdue is None else overdue > timedelta()):
            return 0, ""
        if terms.extension == _EXCUSED or (overdue and overdue <= terms.extension):
            return 0, "It was late, but within your extension."
        if overdue is None and (self.per or terms.extension):
            return None, "It is late, and the download does not say by how much. Give that in the file of --extensions."
        times = math.ceil((overdue - terms.extension) / timedelta(**{f"{self.per}s": 1})) if overdue and self.per else 1
        share = min(times * self.share, self.most)
        how = f"{times} {self.per}{'s' * (times != 1)} late" if self.per else "late"
        return share, f"It was {how}{', after your extension' * bool(terms.extension)}, which costs {100 * share:.4g}%."


def policy(penalty: str | None, path: Path | None, students: Sequence[Student], due: datetime | None) -> Policy:
    """From `--late` and `--extensions`. Raises `Misuse`."""
    if penalty is None:
        if path:
            raise Misuse("--extensions changes no mark without a penalty. Give one, as in --late 10%/day.")
        return Policy()
    found = _PENALTY.fullmatch(spreadsheets.plain(penalty))
    if not found or max(float(found[1]), float(found[3] or 0)) > 100:
        raise Misuse(f'--late {penalty} should be like 20%, 10%/day, 1%/hour or "10%/day, at most 50%".')
    terms = _terms(path, students, due) if path else {}
    return Policy(float(found[1]) / 100, found[2] or "", float(found[3] or 100) / 100, terms)


def span(text: str) -> timedelta | None:
    """Such as `2 days`, `36h` or `1 day 3 hours`. None if it is not one."""
    text = re.sub(r",? and |, ", " ", spreadsheets.plain(text))
    if not text or _SPAN.sub("", text):
        return None
    parts = (timedelta(**{each.lastgroup or "": float(each[1].replace(",", "."))}) for each in _SPAN.finditer(text))
    return sum(parts, timedelta())


def deadline(text: str) -> datetime:
    """From `--due`. Raises `Misuse`."""
    try:
        return _moment(text)
    except (ValueError, OverflowError):
        raise Misuse("--due should be like 2027-03-01, 2027-03-01T17:00 or 2027-03-01T17:00+01:00.") from None


def _moment(text: str) -> datetime:
    """A time with no zone is local, and a date means its end. Raises `ValueError` or `OverflowError`."""
    is_date = len(text := text.strip()) <= len("2027-03-01")
    return datetime.fromisoformat(text + "T23:59:59.999999" * is_date).astimezone()


def _terms(path: Path, students: Sequence[Student], due: datetime | None) -> dict[str, Terms]:
    def is_header(cells: set[str]) -> bool:
        return "student" in cells and bool(cells & {"extension", "late"})

    table = spreadsheets.read(path, is_header, (student.name for student in students))
    if table is None:
        raise Misuse(f"{path} needs this header: student,extension,late")
    columns = {name: table.column(name) for name in ("student", "extension", "late")}
    known, found = overrides.Known(students), dict[str, Terms]()
    for line, row in table.rows.items():
        cells = {name: "" if index is None else row[index].strip() for name, index in columns.items()}
        if row[0].startswith("#") and not any(row[1:]):
            continue
        try:
            if len(row) > len(table.header):
                raise ValueError("a comma splits a cell in two. Write 1.5 days for one and a half")
            is_excused = spreadsheets.plain(cells["extension"]) == "excused"
            extension = _EXCUSED if is_excused else _after(cells["extension"], due) or timedelta()
            terms = Terms(extension, _after(cells["late"], due))
            if found.setdefault(known.find(cells["student"]), terms) != terms:
                raise ValueError(f"an earlier line is also about {cells['student']}. Keep one")
        except ValueError as error:
            raise Misuse(f"{path}, line {line}: {error}.") from None
    return found


def _after(text: str, due: datetime | None) -> timedelta | None:
    """How long after the deadline. A bare number is days."""
    if not text:
        return None
    if (spreadsheets.number(text) or 0) > _MOST_DAYS:
        raise ValueError(f"{text} is too many days. Has a spreadsheet made a number of a date? Write it as 2027-03-04")
    if (found := span(f"{text} days" if spreadsheets.number(text) is not None else text)) is not None:
        return found
    try:
        time = _moment(text)
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} should be like 2 days, 36 hours, 2027-03-04 or 2027-03-04 17:00") from None
    if due is None:
        raise ValueError(f"{text} is a time, so the deadline must be known. Give it with --due")
    return max(time - due, timedelta())
