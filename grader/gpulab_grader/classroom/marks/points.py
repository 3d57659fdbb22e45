"""From results and overrides to each student's points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from gpulab_grader.classroom.assignment import Part, points_text
from gpulab_grader.classroom.downloads.archives import File
from gpulab_grader.classroom.downloads.matching import Note
from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.judges.jobs import Result
from gpulab_grader.classroom.marks.lateness import Policy
from gpulab_grader.classroom.marks.overrides import NO_OVERRIDE, TOTAL, Override
from gpulab_grader.report.reports import HEADLINES, SPEED_IN_DOUBT

UNGRADED, MISSING, NOT_FOUND, NOT_STARTED = "ungraded", "missing", "not-found", "not-started"
STATUSES = HEADLINES | {NOT_STARTED: "Not started", NOT_FOUND: "No answer found", MISSING: "Not handed in"}


@dataclass(frozen=True, slots=True)
class Entry:
    """An answer whose text and result are in the journal, under `key`."""

    key: str
    file: str
    dialect: str
    late: bool
    kernel_cell: bool = False
    overdue: timedelta | None = None


@dataclass(frozen=True, slots=True)
class Mark:
    """One student's points for one exercise. They are None until it has been graded."""

    status: str
    points: float | None
    entry: Entry | None = None
    mistake: str = ""
    remark: str = ""
    device_alone: bool = False
    override: Override = NO_OVERRIDE
    awaits: str = ""  # what the teacher has yet to give, where that is all that it lacks
    lateness: str = ""  # a sentence for the student
    penalty: float = 0  # the share that lateness has cost

    @property
    def overridden(self) -> bool:
        return self.override.points is not None

    @property
    def needs_teacher(self) -> bool:
        guessed = (self.entry is not None and self.entry.kernel_cell) or self.mistake == SPEED_IN_DOUBT
        return (
            self.status in (UNGRADED, NOT_FOUND) or self.device_alone or guessed or bool(self.awaits)
        ) and not self.overridden


@dataclass(frozen=True, slots=True)
class Row:
    """One student's marks, by column."""

    student: Student
    marks: dict[str, Mark]
    notes: Sequence[Note]
    override: Override = NO_OVERRIDE  # of the total
    earned: dict[str, Mark] | None = None  # before any override
    overrides: Mapping[str, Override] = field(default_factory=dict)  # all of the student's, by column

    @property
    def needs_teacher(self) -> bool:
        return not self.overridden and any(mark.needs_teacher for mark in self.marks.values())

    @property
    def overridden(self) -> bool:
        return self.override.points is not None

    @property
    def total(self) -> float | None:
        if self.overridden:
            return self.override.points
        points = [mark.points for mark in self.marks.values() if mark.points is not None]
        return round(sum(points), 4) if len(points) == len(self.marks) else None

    @property
    def absent(self) -> bool:
        """They handed in nothing, and the teacher has given no points."""
        given = any(override.points is not None for override in self.overrides.values())
        return not (self.student.files or self.student.doubt or given)

    @property
    def late(self) -> bool:
        counted = [mark.entry.late for mark in self.marks.values() if mark.entry]
        return (
            self.student.late
            or any(mark.lateness for mark in self.marks.values())
            or any(counted or [file.late for file in self.student.files])
        )


def mark_of(part: Part, graded: Sequence[tuple[Entry, Result]], notes: Sequence[Note], undecided: str = "") -> Mark:
    """The best of the dialects. Rival answers in one dialect must agree, since nothing says which was meant."""
    if undecided:
        return Mark(UNGRADED, None, remark=undecided)
    unread = next((note for note in notes if note.unread), None)
    if unread and not any(verdict.score == 1 for _, verdict in graded):
        return Mark(UNGRADED, None, remark=f"The answer may be in what was not read: {unread.file} {unread.why}.")
    if not graded:
        return Mark(NOT_FOUND if any(note.doubtful for note in notes) else MISSING, 0.0)
    scores: dict[str, set[float | None]] = {}
    for entry, verdict in graded:
        scores.setdefault(entry.dialect, set()).add(verdict.score)
    settled = [pair for pair in graded if pair[1].score is not None and len(scores[pair[0].dialect]) == 1]
    best = max(settled, key=lambda pair: pair[1].score or 0, default=None)
    if best and best[1].score == max(1 if verdict.score is None else verdict.score for _, verdict in graded):
        entry, verdict = best
        others = ", ".join(other.file for other, _ in graded if other is not entry)
        remark = f"Also graded, and no better: {others}." if others else ""
        if entry.kernel_cell:
            remark = f"No %%exercise cell was answered, so a %%kernel cell was graded: {entry.file}. {remark}".strip()
        if verdict.mistake == SPEED_IN_DOUBT:
            remark = f"Its estimated time cannot be trusted, so it lacks points for speed. {remark}".strip()
        points = round((verdict.score or 0) * part.automatic_points, 4)
        return Mark(verdict.status, points, entry, verdict.mistake, remark, verdict.device_alone)
    for entry, verdict in graded:
        if verdict.score is None:
            return Mark(UNGRADED, None, entry, remark=verdict.mistake)
    rivals = ", and ".join(f"{e.file} earns {points_text((v.score or 0) * part.automatic_points)}" for e, v in graded)
    return Mark(UNGRADED, None, remark=f"Nothing says which answer is the last: {rivals}.")


def row_of(
    student: Student, marks: Mapping[Part, Mark], notes: Sequence[Note], own: Mapping[str, Override], policy: Policy
) -> Row:
    """With the points given by hand, less what lateness costs. An override of an exercise replaces all of that."""
    final = {}
    for part, mark in marks.items():
        mark = _less_lateness(_with_points_by_hand(mark, part, student, own), student, policy)
        mark = replace(mark, override=own.get(part.column, NO_OVERRIDE))
        if mark.overridden:
            mark = replace(mark, points=mark.override.points, penalty=0, lateness="")
        final[part.column] = mark
    earned = {part.column: mark for part, mark in marks.items()}
    return Row(student, final, notes, own.get(TOTAL, NO_OVERRIDE), earned, own)


def _with_points_by_hand(mark: Mark, part: Part, student: Student, own: Mapping[str, Override]) -> Mark:
    """What a person marks may be in any file, so only one who handed in nothing gets 0 unasked."""
    given = {item.title: own.get(column, NO_OVERRIDE).points for column, item in part.by_hand.items()}
    if mark.points is None or not given:
        return mark
    if student.files and (lacking := [title for title, points in given.items() if points is None]):
        return replace(mark, points=None, awaits=f"{', '.join(lacking)}: yet to be marked by hand.")
    return replace(mark, points=round(mark.points + part.scaled(sum(filter(None, given.values()))), 4))


def _less_lateness(mark: Mark, student: Student, policy: Policy) -> Mark:
    files: Sequence[Entry | File] = [mark.entry] if mark.entry else student.files
    times = [each.overdue for each in (student, *files) if each.overdue is not None]
    is_late = student.late or any(each.late for each in files)
    share, sentence = policy.penalty(student, is_late, max(times, default=None))
    if share is None:
        waiting = replace(mark, points=None, awaits=f"{mark.awaits} {sentence}".strip())
        return waiting if mark.points or mark.awaits else mark
    points = mark.points and round(mark.points * (1 - share), 4)
    return replace(mark, points=points, penalty=share, lateness=sentence) if student.files else mark


def row_of_team(members: Sequence[Row]) -> Row:
    """For the one page that all members get. What the teacher decided for only some of them stays off it."""
    first = members[0]
    team = replace(first.student, name=first.student.team, team="")
    if all((each.marks, each.overrides) == (first.marks, first.overrides) for each in members):
        return replace(first, student=team)
    return Row(team, first.earned or {}, first.notes)
