"""The teacher's own export from Canvas or Moodle: who is in the class, and where their marks go."""

import difflib
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gpulab_grader.classroom.assignment import Part, points_text
from gpulab_grader.classroom.downloads.archives import printable
from gpulab_grader.classroom.downloads.names import words
from gpulab_grader.classroom.downloads.platforms import CANVAS, MOODLE, Download, Student
from gpulab_grader.classroom.marks import lateness, spreadsheets
from gpulab_grader.classroom.marks.points import STATUSES, Row
from gpulab_grader.classroom.marks.spreadsheets import Table, plain
from gpulab_grader.exercise.errors import Misuse

FILE = "gradebook.csv"
_LOGINS = {CANVAS: ("SIS Login ID", "SIS User ID"), MOODLE: ("Email address", "ID number", "Username")}
_IDS = {CANVAS: "ID", MOODLE: "Identifier"}
HEADERS = (
    *("Identifier", "Full name", "Group", "Status", "Grade", "Maximum grade", "Feedback comments"),
    *("ID", "Student", "Points Possible", *_LOGINS[CANVAS], *_LOGINS[MOODLE]),
)
_CANVAS_ASSIGNMENT = re.compile(r"(.*)[(\uff08](\d+)[)\uff09]", re.S)
# An import sets every other column that it finds.
_CANVAS_IDENTITY = (
    "Student",
    "LastName",
    "FirstName",
    "ID",
    *_LOGINS[CANVAS],
    "Integration ID",
    "Root Account",
    "Section",
)
_SIGNATURE = "gpulab: "  # a feedback comment that starts otherwise is the teacher's


@dataclass(frozen=True)
class _Target:
    """A column to fill, with one part's points or with the total."""

    index: int
    part: Part | None
    scale: float
    most: float | None


class Gradebook:
    """Raises `Misuse` for whatever would stop the marks going in, so before any grading is done."""

    def __init__(
        self,
        path: Path,
        download: Download,
        parts: Sequence[Part],
        column: str | None,
        headers: Mapping[str, str],
        groups: Path | None = None,
    ) -> None:
        self.warnings: list[str] = []
        self._headers, self._parts = headers, parts
        self._table = self._read(path, download)
        self._columns = {name: self._table.column(headers.get(name, name)) for name in (*HEADERS, *_CANVAS_IDENTITY)}
        self.platform = MOODLE if self._columns["Identifier"] is not None else CANVAS
        if download.platform in (CANVAS, MOODLE) and download.platform != self.platform:
            raise Misuse(f"The submissions are from {download.platform}, but {path} is from {self.platform}.")
        if groups and download.platform != CANVAS:
            raise Misuse(f"--groups is for a download from Canvas, and this is {download.platform}.")
        self._people = self._index()
        self._groups = _roster(groups) if groups else {n: self._cell(row, "Group") for n, row in self._people.items()}
        self._targets = self._canvas_targets(column) if self.platform == CANVAS else self._moodle_targets(column)
        self._row_of: dict[str, list[str]] = {}  # by student's id
        self._enrol(download)

    def _read(self, path: Path, download: Download) -> Table:
        def is_header(cells: set[str]) -> bool:
            has = {name for name in (*HEADERS, "LastName") if plain(self._headers.get(name, name)) in cells}
            is_canvas = bool(has & {"Student", "LastName"}) or any(map(_CANVAS_ASSIGNMENT.fullmatch, cells))
            return len(cells) > 1 and ("Identifier" in has or ("ID" in has and is_canvas))

        if table := spreadsheets.read(path, is_header, (student.name for student in download.students)):
            for line, row in table.rows.items():
                if len(row) > len(table.header):
                    raise Misuse(f"{path}, line {line}, has more cells than the header. Export it again.")
            return table
        raise Misuse(
            f"{path} has neither Canvas's ID column nor Moodle's Identifier. Give Canvas's gradebook export or "
            "Moodle's grading worksheet. If it is in another language, name its columns, as in "
            "--header Identifier=ID --header Grade=Bewertung."
        )

    def _required(self, column: str) -> int:
        if (index := self._table.column(column)) is None:
            raise Misuse(f"{self._table.path} has no column {column!r}. It has: {', '.join(self._table.header)}.")
        return index

    def _cell(self, row: Sequence[str], header: str) -> str:
        index = self._columns[header]
        return "" if index is None else row[index].strip()

    def _index(self) -> dict[str, list[str]]:
        """The students' rows, by the platform's number."""
        for name, own in self._headers.items():
            if name != "Points Possible":
                self._required(own)
        people: dict[str, list[str]] = {}
        for line, row in self._table.rows.items():
            text = spreadsheets.identifier(self._cell(row, _IDS[self.platform]))
            found = re.fullmatch(r"\D*(\d+)" if self.platform == MOODLE else r"(\d+)", text)
            if not found and re.search(r"\d", text):
                raise Misuse(
                    f"{self._table.path}, line {line}: a spreadsheet has changed the id {text!r}. Export it again."
                )
            if found and people.setdefault(found[1], row) is not row:
                raise Misuse(f"{self._table.path}, line {line}: an earlier line also has the id {found[1]}. Keep one.")
        return people

    def _target(self, index: int, part: Part | None, most: float | None) -> _Target:
        parts = [part] if part else self._parts
        ours, title = sum(each.points for each in parts), self._table.header[index]
        if most is None:
            self.warnings.append(f"The export gives no maximum for {title}, so the marks go in out of {ours:g}.")
        if not most or not ours or abs(most - ours) < 1e-9:
            return _Target(index, part, 1, most)
        if all(each.stated_points is None for each in parts):
            self.warnings.append(
                f"{title} is out of {most:g}, so in {FILE} the marks are scaled to that from {ours:g}."
            )
            return _Target(index, part, most / ours, most)
        self.warnings.append(f"{title} is out of {most:g}, but the points that you set add up to {ours:g}.")
        return _Target(index, part, 1, most)

    def _moodle_targets(self, column: str | None) -> list[_Target]:
        index = self._table.column(column) if column else self._columns["Grade"]
        if index is None:
            raise Misuse(
                f"{self._table.path} has no column {column or 'Grade'!r}. Name the one for the marks with --column. "
                f"It has: {', '.join(self._table.header)}."
            )
        if self._table.column("Scale") is not None:
            raise Misuse(f"The assignment of {self._table.path} is graded on a scale. Set its grade type to Point.")
        stated = [self._cell(row, "Maximum grade") for row in self._people.values()]
        if not any(stated) and index + 1 < len(self._table.header) and self._headers:  # Moodle puts it next
            stated = [row[index + 1] for row in self._people.values()]
        return [self._target(index, None, next(filter(None, map(spreadsheets.number, stated)), None))]

    def _canvas_targets(self, column: str | None) -> list[_Target]:
        label = plain(self._headers.get("Points Possible", "Points Possible"))
        possible = next((row for row in self._table.rows.values() if label in map(plain, row)), None)
        titles = {
            i: found for i, title in enumerate(self._table.header) if (found := _CANVAS_ASSIGNMENT.fullmatch(title))
        }

        def target(index: int, part: Part | None = None) -> _Target:
            return self._target(index, part, spreadsheets.number(possible[index]) if possible else None)

        def called(name: str) -> list[int]:
            wanted = words(name)
            return [i for i, found in titles.items() if wanted in map(words, (found[0], *found.groups()))]

        if len(chosen := called(column) if column else list(titles)) == 1:
            return [target(chosen[0])]
        if not column and all(len(called(part.column)) == 1 for part in self._parts):
            return [target(called(part.column)[0], part if len(self._parts) > 1 else None) for part in self._parts]
        names = [found[0] for found in titles.values()]
        if not names:
            raise Misuse(f"{self._table.path} has no assignment's column. Publish the assignment, and export again.")
        example = (difflib.get_close_matches(column or "", names, n=1) or names)[0]
        raise Misuse(f'Say which column gets the marks, as in --column "{example}". There are: {", ".join(names)}.')

    def _name(self, row: Sequence[str]) -> str:
        if self.platform == MOODLE and self._columns["Full name"] is None and self._headers:
            return row[(self._columns["Identifier"] or 0) + 1].strip()  # Moodle puts it next
        split = f"{self._cell(row, 'FirstName')} {self._cell(row, 'LastName')}".strip()
        return self._cell(row, "Student") or self._cell(row, "Full name") or split

    def _claims(self, download: Download) -> Iterator[dict[str, Student]]:
        """For each student or team of the download, the rows that it stands for."""
        aliases: dict[str, set[str]] = {}
        teams: dict[str, list[str]] = {}
        for number, row in self._people.items():
            logins = [self._cell(row, header) for header in _LOGINS[self.platform]]
            for text in (number, _letters(self._name(row)), *logins, *(each.partition("@")[0] for each in logins)):
                aliases.setdefault(spreadsheets.identifier(text), set()).add(number)
            if team := self._groups.get(number):
                teams.setdefault(team, []).append(number)
        handed_in = {student.id for student in download.students}
        folders = {name: _as_folder(name) for name in teams}
        for student in download.students:
            number = spreadsheets.identifier(student.id.rpartition("_")[2])
            if download.platform == MOODLE:
                folder = _as_folder(student.name)
                team, *namesakes = [name for name in teams if folders[name] == folder] or [""]
                if team:
                    yield {} if namesakes else {n: replace(student, id=n, team=team) for n in teams[team]}
                else:
                    known = number in self._people and self._is_named(self._people[number], student.name)
                    yield {number: replace(student, id=number)} if known else {}
            elif download.platform == CANVAS:
                team = self._groups.get(number, "")
                if len(handed_in.intersection(teams.get(team, ()))) == 1:
                    yield {n: replace(student, id=n, team=team) for n in teams[team]}
                else:
                    yield {number: student} if number in self._people else {}
            else:
                numbers = aliases.get(spreadsheets.identifier(student.id)) or aliases.get(
                    _letters(student.id) or " ", set()
                )
                yield dict.fromkeys(numbers, student) if len(numbers) == 1 else {}

    def _enrol(self, download: Download) -> None:
        """Give each student their row, a team's files to each member, and the class those who handed in nothing."""
        claims = list(self._claims(download))
        counts = Counter(number for members in claims for number in members)
        matched, strangers = dict[str, Student](), []
        for student, members in zip(download.students, claims, strict=True):
            if members and all(counts[number] == 1 for number in members):
                matched |= members
            else:
                strangers.append(student)
        if not matched:
            raise Misuse(
                f"None of the students is in {self._table.path}. Is it this course's? Folders are matched by id, login "
                "or name, and Moodle's teams by its Group column. Anonymous Canvas work cannot be matched."
            )
        for student in strangers:
            if download.platform == MOODLE and student.upload_as:  # a group may have a participant's id
                student.id = f"{student.name}_{student.id.rpartition('_')[2]}"
        if strangers:
            names = ", ".join(dict.fromkeys(f"{s.name} ({s.id})" if s.name not in s.id else s.id for s in strangers))
            self.warnings.append(
                f"These match no one row of {self._table.path.name}, so are only in grades.csv: {names}."
            )
        doubt = self._doubt(download.platform, matched, strangers)
        used = {student.id for student in (*matched.values(), *strangers)}
        for number, row in self._people.items():
            if number not in matched and plain(self._name(row)) not in ("student, test", "test student"):
                matched[number] = Student(f"{self.platform} {number}" if number in used else number, "", doubt=doubt)
        download.students = [*(self._admit(student, number) for number, student in matched.items()), *strangers]

    def _doubt(self, platform: str, matched: Mapping[str, Student], strangers: Sequence[Student]) -> str:
        """Why it is not sure that those with no files handed in nothing."""
        for student in strangers:
            # A Canvas id is sure, unless a name such as team_1 has pushed it into the place of the upload's.
            if any(platform != CANVAS or {student.id, str(f.upload)} & self._people.keys() for f in student.files):
                return f"The work of {student.name} matches no one row, and may be theirs. Rename it, or remove it."
        for number, student in matched.items() if platform == CANVAS else ():
            # A group's file has the id of one member, and the name of the group.
            parts = sorted(_letters(self._name(self._people[number])).split(), key=len, reverse=True)
            rest = re.sub("|".join(parts), "", "".join(map(_letters, student.name)))
            if rest and not self._groups.get(number):
                return f"{student.name} looks like a group, and they may be in one. Give the groups with --groups."
        return ""

    def _admit(self, student: Student, number: str) -> Student:
        row = self._row_of[student.id] = self._people[number]
        student.name = printable(self._name(row)) or student.name
        student.late = bool(re.search(r"\blate\b", plain(self._cell(row, "Status"))))
        if how_late := re.search(r"((?:\d+ [a-z]+ )+)late\b", plain(self._cell(row, "Status"))):
            student.overdue = lateness.span(how_late[1])
        return student

    def give_logins(self, students: Sequence[Student], column: str) -> None:
        """Each gets the id in that column. A team's members all get the one that sorts first."""
        index = self._required(column)
        own = {s.id: self._row_of[s.id][index].strip() if s.id in self._row_of else "" for s in students}
        for student in students:
            members = [each for each in students if each.team == student.team] if student.team else [student]
            student.login = min((own[each.id] for each in members), key=str.casefold)

    def _is_named(self, row: Sequence[str], folder: str) -> bool:
        """A team's folder has a group's number, so the name must fit too. Blind marking has only "Participant"."""
        name = self._name(row)
        if "?" in name:  # Excel's mark for a letter that its encoding lacks
            return bool(re.fullmatch(".".join(map(re.escape, plain(name).split("?"))), plain(folder)))
        ours = _letters(folder)
        blind = _letters(re.sub(r"\d+$", "", self._cell(row, "Identifier")))
        # Moodle before 4.1 puts the group in front: Group A-Ann Lee.
        tails = {_letters(folder[dash.end() :]) for dash in re.finditer("-", folder)}
        return bool({ours, *tails} & {_letters(name), blind} - {""})

    def write(self, path: Path, rows: Sequence[Row], absent_zero: bool) -> list[Path]:
        """Only new marks are written, since an import sets whatever it finds, and clears what it finds blank.

        So those who have a mark in only some of the columns are in a file for each column. Returns the files.
        """
        whole, partial = [], {target: list[list[str]]() for target in self._targets}
        for row in rows:
            if (cells := self._row_of.get(row.student.id)) is None:
                continue
            marked = [target for target in self._targets if self._fill(cells, target, row, absent_zero)]
            if marked == self._targets:
                whole.append(cells)
            else:
                for target in marked:
                    partial[target].append(cells)
        paths = [path]
        spreadsheets.write(path, self._sheet(self._targets, whole))
        for target, marks in partial.items():
            if found := _CANVAS_ASSIGNMENT.fullmatch(self._table.header[target.index]):
                (extra := path.with_stem(f"{path.stem}-only-{found[2]}")).unlink(missing_ok=True)
                if marks:
                    spreadsheets.write(extra, self._sheet([target], marks))
                    paths.append(extra)
        return paths

    def _fill(self, cells: list[str], target: _Target, row: Row, absent_zero: bool) -> bool:
        """Put the student's mark in its cell, if there is one to put."""
        points, old = row.marks[target.part.column].points if target.part else row.total, plain(cells[target.index])
        if target.part and row.overridden:
            self.warnings.append(
                f"overrides.csv sets the total of {row.student.id}, which has no column. Set each exercise."
            )
            return False
        if points is None or old in ("ex", "excused") or (row.absent and (old not in ("", "-") or not absent_zero)):
            return False
        cells[target.index] = points_text(round(points * target.scale, 2))
        comments = self._columns["Feedback comments"]
        if comments is not None and re.sub("<[^>]*>", "", cells[comments]).strip()[:8] in ("", _SIGNATURE):
            cells[comments] = html.escape(_SIGNATURE + self._summary(row))  # Moodle shows it as HTML
        return True

    def _sheet(self, targets: Sequence[_Target], rows: list[list[str]]) -> list[list[str]]:
        header, order = self._table.header, {id(cells): line for line, cells in self._table.rows.items()}
        rows = sorted(rows, key=lambda cells: order[id(cells)])
        if self.platform == MOODLE:
            return [header, *rows]
        identity = {self._columns[name] for name in _CANVAS_IDENTITY}
        kept = [index for index in range(len(header)) if index in identity]
        head = [[header[index] for index in kept] + [header[target.index] for target in targets]]
        if all(target.most for target in targets):
            head.append(["    Points Possible"] + [""] * (len(kept) - 1) + [f"{target.most:.2f}" for target in targets])
        return head + [[cells[index] for index in (*kept, *(target.index for target in targets))] for cells in rows]

    def _summary(self, row: Row) -> str:
        def sentence(part: Part) -> str:
            mark = row.marks[part.column]
            points = "" if mark.points is None else f" {points_text(mark.points)}/{points_text(part.points)}"
            why = "set by your teacher" if mark.overridden else STATUSES[mark.status].lower()
            return f"{part.column}{points} ({why}). {mark.lateness}".strip()

        return " ".join(map(sentence, self._parts))


def _roster(path: Path) -> dict[str, str]:
    """Each student's group, by Canvas's id."""
    table = spreadsheets.read(path, lambda cells: {"canvas_user_id", "group_name"} <= cells)
    if table is None:
        raise Misuse(f"{path} needs the columns canvas_user_id and group_name, as in Canvas's roster of a group set.")
    user, group = (table.column(name) or 0 for name in ("canvas_user_id", "group_name"))
    groups, spellings = dict[str, str](), dict[str, str]()
    for line, row in table.rows.items():
        name = spellings.setdefault(plain(row[group]), row[group].strip())
        if groups.setdefault(spreadsheets.identifier(row[user]), name) != name and row[user].strip():
            raise Misuse(f"{path}, line {line}: an earlier line puts {row[user]} in another group. Keep one.")
    return groups


def _as_folder(team: str) -> str:
    """Moodle escapes a group's name as HTML, and then strips what a file's name cannot hold: `&` becomes `amp;`."""
    return " ".join(re.sub(r"(amp|lt|gt|quot|#0?39);|[&<>\"`|':/\\*?]", "", plain(team)).replace("_", " ").split())


def _letters(name: str) -> str:
    """A name without its order, accents and punctuation, which file names lose."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", plain(name)) if c.isalnum() or c in " _-,")
    return " ".join(sorted(re.split(r"[ _,-]+", bare.strip(" _-,"))))


def parse_headers(pairs: Sequence[str]) -> dict[str, str]:
    """Each `--header ENGLISH=YOURS`."""
    known, headers = {plain(name): name for name in HEADERS}, {}
    for pair in pairs:
        english, _, own = pair.partition("=")
        if plain(english) not in known or not own.strip():
            raise Misuse(
                f"--header {pair} should be like Grade=Bewertung, and begin with one of: {', '.join(HEADERS)}."
            )
        headers[known[plain(english)]] = own.strip()
    return headers
