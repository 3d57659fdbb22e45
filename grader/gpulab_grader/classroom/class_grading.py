"""One run of `gpulab grade-class`: match files to exercises, grade what the journal lacks, and work out the marks."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gpulab.toolchains import cache
from gpulab_grader.classroom.assignment import Part
from gpulab_grader.classroom.downloads import matching
from gpulab_grader.classroom.downloads.names import Names
from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.judges.jobs import Job, Result, Settings
from gpulab_grader.classroom.marks.journal import Journal
from gpulab_grader.classroom.marks.lateness import Policy
from gpulab_grader.classroom.marks.overrides import Override
from gpulab_grader.classroom.marks.points import Entry, Row, mark_of, row_of
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.judge import version

Overrides = Mapping[str, Mapping[str, Override]]  # by student's id, then by column
Runner = Callable[[Iterable[Job]], Iterator[tuple[str, Result]]]


class ClassGrading:
    """The steps, in order: `match_files`, `grade`, `rows`."""

    def __init__(
        self,
        parts: Sequence[Part],
        journal: Journal,
        settings: Settings,
        overrides: Overrides,
        policy: Policy | None = None,
    ) -> None:
        self._parts, self._journal, self._settings, self._policy = parts, journal, settings, policy or Policy()
        self.overrides = overrides
        self._judge = cache.key(version.code(), version.libraries())
        self._work: list[tuple[Student, dict[str, list[Entry]], matching.Matched]] = []
        self._answers: dict[str, tuple[Folder, str]] = {}  # the distinct ones, by key

    def match_files(self, students: Iterable[Student], names: Names) -> None:
        for student in students:
            chosen = {column: own.file for column, own in self.overrides.get(student.id, {}).items() if own.file}
            login = student.id if student.login is None else student.login
            parts = [replace(part, folder=part.folder.drawn(login or "?")) for part in self._parts]
            try:
                matched = matching.match(student.files, parts, names, chosen)
            except Exception as error:  # one student's files must not stop the class
                why = f"The files could not be sorted: {type(error).__name__}: {error}"
                matched = matching.Matched(undecided={part.column: why for part in self._parts})
            if student.doubt:
                matched.undecided = {part.column: student.doubt for part in self._parts}
            for part in parts:
                if part.folder.choices and not login and matched.answers.get(part.column):
                    matched.undecided[part.column] = "The export has no id for them, so their parameters are not known."
                    matched.answers[part.column] = []
            entries = {p.column: [self._enter(p, a) for a in matched.answers.get(p.column, ())] for p in parts}
            self._work.append((student, entries, replace(matched, answers={})))  # the journal holds the sources

    def _enter(self, part: Part, answer: matching.Answer) -> Entry:
        settings = self._settings
        key = cache.key(self._judge, part.folder.digest, answer.dialect, answer.source, settings.seed, settings.device)
        self._answers[key] = (part.folder, answer.dialect)
        self._journal.hold(key, answer.source)
        return Entry(key, answer.label, answer.dialect, answer.file.late, answer.kernel_cell, answer.file.overdue)

    def grade(self, runner: Runner) -> tuple[int, int]:
        """Returns how many answers were graded now, and how many had been before."""
        pending = [key for key in self._answers if (known := self._journal.verdict(key)) is None or known.score is None]
        if pending:
            start = time.monotonic()
            _show_progress(0, len(pending), 0)
            for done, (key, result) in enumerate(runner(map(self._job, pending)), 1):
                self._journal.record(key, result)
                _show_progress(done, len(pending), time.monotonic() - start)
        return len(pending), len(self._answers) - len(pending)

    def _job(self, key: str) -> Job:
        folder, dialect = self._answers[key]
        return Job(key, folder.path, dialect, self._journal.source(key), self._settings, folder.choices)

    def rows(self) -> list[Row]:
        rows = []
        for student, entries, work in self._work:
            earned, own = {}, self.overrides.get(student.id, {})
            for part in self._parts:
                graded = [(e, verdict) for e in entries[part.column] if (verdict := self._journal.verdict(e.key))]
                notes = () if part.column in own and own[part.column].file else work.notes  # no other file counts
                earned[part] = mark_of(part, graded, notes, work.undecided.get(part.column, ""))
            rows.append(row_of(student, earned, work.notes, own, self._policy))
        return sorted(rows, key=lambda row: (row.student.name.casefold(), row.student.id))


def _show_progress(done: int, total: int, seconds: float) -> None:
    """One line that changes on a terminal; in a log, a line for each twentieth."""
    is_live, line = sys.stderr.isatty(), f"Graded {done} of {total}"
    if 4 < done < total:
        left = seconds / done * (total - done)
        line += f", about {left / 60:.0f} min to go" if left > 90 else f", about {left:.0f} s to go"
    if is_live or done * 20 // total > (done - 1) * 20 // total:
        print(line.ljust(60 * is_live), end="\r" if is_live and done < total else "\n", file=sys.stderr, flush=True)
