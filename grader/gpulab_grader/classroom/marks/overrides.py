"""The teacher's own decisions, in overrides.csv. gpulab makes the file once, and only the marking page changes it."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpulab_grader.classroom.assignment import Part, points_text
from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.marks import spreadsheets
from gpulab_grader.exercise.errors import Misuse

FILE = "overrides.csv"
TOTAL = "total"
_COLUMNS = ("student", "exercise", "points", "comment", "file")


@dataclass(frozen=True)
class Override:
    """For one exercise, an item that is marked by hand, or the total."""

    points: float | None = None
    comment: str = ""
    file: str = ""  # grade this one


NO_OVERRIDE = Override()


def read(path: Path, students: Sequence[Student], parts: Sequence[Part]) -> dict[str, dict[str, Override]]:
    """By student's id, then by column. A row that cannot be right raises `Misuse`, and is never skipped."""
    if not path.exists():
        spreadsheets.write(path, [_COLUMNS])
    table = _table(path, students)
    indexes = {name: table.column(name) for name in _COLUMNS}
    if indexes["points"] is None and indexes["file"] is None:
        raise Misuse(f"{path} has no column called points. Its header should be: {','.join(_COLUMNS)}")
    known = Known(students)
    most = _most(parts)
    found: dict[str, dict[str, Override]] = {}
    for line, row in table.rows.items():
        cells = {name: "" if index is None else row[index].strip() for name, index in indexes.items()}
        if row[0].startswith("#") and not any(row[1:]):
            continue
        try:
            if len(row) > len(table.header) or (cells["points"].isdigit() and cells["comment"].isdigit()):
                raise ValueError("a comma splits a cell in two. Write 0.5 for a half, and put quotes round a comment")
            student, column = known.find(cells["student"]), _column(cells["exercise"], list(most))
            override = Override(
                _points(cells["points"], most[column]), spreadsheets.undefused(cells["comment"]), cells["file"]
            )
            if override.file and column not in (part.column for part in parts):
                raise ValueError("a file needs an exercise")
            if found.setdefault(student, {}).setdefault(column, override) != override:
                raise ValueError(f"an earlier line also sets {column} for {cells['student']}. Keep one")
        except ValueError as error:
            raise Misuse(f"{path}, line {line}: {error}.") from None
    return found


def update(
    path: Path,
    students: Sequence[Student],
    parts: Sequence[Part],
    ids: Collection[str],
    edits: Mapping[str, tuple[str, str]],
) -> None:
    """Set these students' points and comments, by column. All else in the file stays. Raises `Misuse`."""
    before, most, known = read(path, students, parts), _most(parts), Known(students)
    table = _table(path, students)
    table.header += [name for name in _COLUMNS if table.column(name) is None]
    rows = [row + [""] * (len(table.header) - len(row)) for row in table.rows.values()]
    at = {name: table.column(name) or 0 for name in _COLUMNS}
    owners = [
        None if row[0].startswith("#") and not any(row[1:])
        else (known.find(row[at["student"]].strip()), _column(row[at["exercise"]], list(most)))
        for row in rows
    ]  # fmt: skip
    for column, (text, comment) in edits.items():
        try:
            points = _points(text, most[column])
        except ValueError as error:
            raise Misuse(f"For {column}, {error}.") from None
        for student in ids:
            old = before.get(student, {}).get(column, NO_OVERRIDE)
            if (old.points, old.comment) == (points, comment):
                continue
            if (student, column) not in owners:
                owners.append((student, column))
                rows.append([""] * len(table.header))
            for row in (row for row, owner in zip(rows, owners, strict=True) if owner == (student, column)):
                row[at["student"]], row[at["exercise"]] = row[at["student"]] or student, row[at["exercise"]] or column
                figure = f"{points:.1f}" if points is not None and points.is_integer() and comment.isdigit() else ""
                row[at["points"]], row[at["comment"]] = figure or points_text(points), comment
    spreadsheets.write(path, [*table.above, table.header, *rows])


def _table(path: Path, students: Sequence[Student]) -> spreadsheets.Table:
    table = spreadsheets.read(path, lambda cells: {"student", "exercise"} <= cells, (each.name for each in students))
    if table is None and path.read_bytes().strip():
        raise Misuse(f"{path} needs this header: {','.join(_COLUMNS)}")
    return table or spreadsheets.Table(path, list(_COLUMNS), {}, [])


def _most(parts: Sequence[Part]) -> dict[str, float]:
    """What can be earned in each column."""
    by_hand = {column: item.points for part in parts for column, item in part.by_hand.items()}
    return {part.column: part.points for part in parts} | by_hand | {TOTAL: sum(part.points for part in parts)}


class Known:
    """Finds a student by id, or else by a name that only one has."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._ids = {student.id for student in students}
        self._loosely: dict[str, set[str]] = {}
        for student in students:
            for text in (student.id, student.name):
                self._loosely.setdefault(spreadsheets.identifier(text), set()).add(student.id)

    def find(self, text: str) -> str:
        if text in self._ids:
            return text
        ids = self._loosely.get(spreadsheets.identifier(text), set()) if text else set()
        if len(ids) > 1:
            raise ValueError(f"{text!r} could be any of {', '.join(sorted(ids))}. Write the id")
        if not ids:
            close = difflib.get_close_matches(spreadsheets.identifier(text), self._loosely, n=1)
            advice = f"Is it {close[0]!r}? " if close else ""
            raise ValueError(f"there is no student {text!r}. {advice}Use the student column of grades.csv")
        return next(iter(ids))


def _column(text: str, columns: Sequence[str]) -> str:
    wanted = spreadsheets.plain(text)
    fitting = [each for each in columns if spreadsheets.plain(each) == wanted]
    fitting = fitting or [
        each for each in columns if re.sub(r"^([^:/]*):\w+", r"\1", spreadsheets.plain(each)) == wanted
    ]
    if len(fitting) != 1:
        raise ValueError(f"the exercise must be one of {', '.join(columns)}, not {text!r}")
    return fitting[0]


def _points(text: str, most: float) -> float | None:
    points = spreadsheets.number(text)
    if text and points is None:
        raise ValueError(f"the points must be a number such as 2 or 0.5, not {text!r}")
    if points is not None and points > 2 * most > 0:  # some bonus is the teacher's to give
        raise ValueError(f"{text} is more than twice the {most:g} that can be earned. Give points, not a percentage")
    return points
