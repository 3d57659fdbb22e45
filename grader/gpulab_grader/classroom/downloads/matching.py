"""Decides which of a student's files answers which exercise. Every other file gets a note that says why not."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gpulab.dialects.paste_hints import dialects_shown
from gpulab.runtime import sources
from gpulab_grader.classroom.assignment import Part
from gpulab_grader.classroom.downloads import archives, gathering, notebooks
from gpulab_grader.classroom.downloads.archives import File, Refused, Unread
from gpulab_grader.classroom.downloads.names import Names, copy_of, functions, has_kernel
from gpulab_grader.classroom.downloads.notebooks import KernelCell
from gpulab_grader.exercise import languages, projects

_MOST_ZIP_LEVELS = 3
_MOST_READ = 256 << 20  # bytes for one student, however well they compress
_MOST_KEPT = 16 << 20  # characters of one student's answers
_MOST_RIVALS = 5
_MOST_GATHERED = 30
_MOST_NOTES = 100
_OTHER_ARCHIVES = (".rar", ".7z", ".gz", ".tgz", ".tar", ".xz", ".bz2")


@dataclass(frozen=True, slots=True)
class Note:
    """Why a file was not graded. `doubtful`: it may hold work that is otherwise missing."""

    file: str
    why: str
    doubtful: bool = True
    unread: bool = False  # for a limit of ours


@dataclass(frozen=True, eq=False)
class Answer:
    """Something that claims to answer an exercise."""

    file: File
    exercise: str
    dialect: str
    source: str
    named: bool = True  # by its name or its %%exercise line, and not by its kernel alone
    cell: int = 0
    kernel_cell: bool = False  # a %%kernel cell, which counts only for want of another attempt
    parts: frozenset[str] = frozenset()  # the files that it is built from, if there are several

    @property
    def label(self) -> str:
        return f"{self.file.label}, cell {self.cell}" if self.cell else self.file.label

    def is_later_than(self, other: "Answer") -> bool:
        if self.file is other.file:
            return self.cell > other.cell and not self.kernel_cell  # the later one may be only an experiment
        if self.file.upload != other.file.upload:
            # The files of one submission are numbered too, so only a second upload of one name is a new version.
            names = {copy_of(each.file.path[-1])[0] for each in (self, other)}
            return len(names) == 1 and self.file.upload > other.file.upload
        (name, number), (other_name, other_number) = (copy_of(each.file.label) for each in (self, other))
        return name == other_name and number > other_number

    def replaces(self, other: "Answer") -> bool:
        """It is later, or better named, and worse in neither way."""
        if self.dialect != other.dialect or other.is_later_than(self) or other.named > self.named:
            return False
        return self.is_later_than(other) or self.named > other.named


@dataclass
class Matched:
    """One student's work. A column has several answers if they differ in dialect, or none is known to be last."""

    answers: dict[str, list[Answer]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    undecided: dict[str, str] = field(default_factory=dict)  # why a column can have no mark


def match(files: Iterable[File], parts: Sequence[Part], names: Names, chosen: Mapping[str, str] = {}) -> Matched:
    """`chosen` gives, for some columns, the file that the teacher picked."""
    reader = _Reader(names, {chosen[part.column]: part.folder.name for part in parts if part.column in chosen})
    reader.read_all(files)
    reader.gather()
    matched, passed_over = Matched(notes=reader.notes), dict[str, Note]()
    for part in parts:
        answers = [answer for answer in reader.answers if answer.exercise == part.folder.name]
        kept, reasons = _choose(part, answers, chosen.get(part.column))
        passed_over |= {note.file: note for note in reasons}
        if len(kept) > _MOST_RIVALS:
            matched.undecided[part.column] = f"{len(kept)} files answer it, and none is known to be the last."
            passed_over |= {a.label: Note(a.label, f"is one of too many answers to {part.column}") for a in kept}
        elif reader.fault:
            matched.undecided[part.column] = reader.fault
        elif part.column in chosen and not kept:
            matched.undecided[part.column] = f"overrides.csv names {chosen[part.column]}, which holds no answer to it."
        matched.answers[part.column] = [] if part.column in matched.undecided else kept
    used = {answer.label for answers in matched.answers.values() for answer in answers}
    parts_used = {label for answers in matched.answers.values() for answer in answers for label in answer.parts}
    matched.notes = [note for note in matched.notes if note.file not in parts_used]
    matched.notes += [note for label, note in passed_over.items() if label not in used | parts_used]
    if (extra := len(matched.notes) - _MOST_NOTES) > 0:
        unread = any(note.unread for note in matched.notes[_MOST_NOTES:])
        matched.notes[_MOST_NOTES:] = [Note(f"{extra:,} more files", "were not graded either", unread=unread)]
    return matched


def _choose(part: Part, answers: Sequence[Answer], chosen: str | None) -> tuple[list[Answer], list[Note]]:
    notes, fitting = [], []
    for answer in answers:
        if chosen and chosen not in (answer.label, answer.file.label):
            notes.append(Note(answer.label, f"is not the file that overrides.csv names for {part.column}", False))
        elif answer.dialect not in part.dialects:
            wanted = " or ".join(part.dialects)
            notes.append(Note(answer.label, f"is in {answer.dialect}, and {part.folder.name} was set in {wanted}"))
        else:
            fitting.append(answer)
    attempts = []
    for answer in fitting:
        if answer.source.strip() and not _is_starter(answer, part):
            attempts.append(answer)
        else:
            notes.append(Note(answer.label, f"is empty, or the untouched starter of {part.folder.name}", False))
    if real := [each for each in attempts if each.cell or has_kernel(each.source, each.dialect)]:
        notes += [Note(each.label, "has no kernel", False) for each in attempts if each not in real]
        attempts = real
    if meant := next((each for each in attempts if not each.kernel_cell), None):
        notes += [Note(each.label, f"gives way to {meant.label}", False) for each in attempts if each.kernel_cell]
        attempts = [each for each in attempts if not each.kernel_cell]
    kept: list[Answer] = []
    for answer in attempts or fitting[:1]:
        twin = next((each for each in kept if (each.dialect, each.source) == (answer.dialect, answer.source)), None)
        if better := next((other for other in attempts if other.replaces(answer)), twin):
            notes.append(Note(answer.label, f"gives way to {better.label}", False))
        else:
            kept.append(answer)
    return kept, notes


def _is_starter(answer: Answer, part: Part) -> bool:
    with suppress(sources.TooLarge):  # which its grading will say
        return part.folder.is_starter(answer.source, answer.dialect)
    return False


class _Reader:
    """Opens one student's files, within limits that they share."""

    def __init__(self, names: Names, chosen: Mapping[str, str]) -> None:
        self.answers: list[Answer] = []
        self.notes: list[Note] = []
        self.fault = ""  # of the machine or the download
        self._names, self._chosen = names, chosen
        self._files = self._bytes = self._kept = 0
        self._code: dict[str, str] = {}  # each file that may be a part of a build
        self._code_size = 0

    def read_all(self, files: Iterable[File], level: int = 0) -> None:
        """Archives come last, so that one which uses the limits up costs nothing else."""
        for file in sorted(files, key=lambda file: (languages.ending(file.path[-1]) == ".zip", file.path)):
            try:
                self._read(file, level)
            except Refused as refusal:
                self.notes.append(Note(file.label, str(refusal), unread=isinstance(refusal, Unread)))
            except OSError as error:
                why = f"could not be read ({error.strerror or error})"
                self.fault = f"{file.label} {why}."
                self.notes.append(Note(file.label, why))

    def gather(self) -> None:
        """Join each answer with the files that it needs. A program is one answer, however many files it has."""
        whole: list[Answer] = []
        for answer in self.answers:
            folder, label = self._names.assigned[answer.exercise], None if answer.cell else answer.file.label
            with suppress(sources.TooLarge):
                if len(self._code) > bool(label) and answer.dialect in folder.dialects and len(whole) < _MOST_GATHERED:
                    source, parts = gathering.gathered(label, answer.source, answer.dialect, folder, self._code)
                    answer = replace(answer, source=source, parts=frozenset(parts))
            whole.append(answer)
        programs = [each for each in whole if self._names.assigned[each.exercise].exercise.program and not each.cell]
        with_main = [each for each in programs if re.search(r"\bmain\s*\(", self._code.get(each.file.label, ""))]
        self.answers = [
            each
            for each in whole
            if each not in programs
            or each in with_main
            or not any(each.file.label in other.parts and each.exercise == other.exercise for other in with_main)
        ]

    def _read(self, file: File, level: int) -> None:
        ending = languages.ending(file.path[-1])
        self._files += 1
        if self._files > archives.MOST_FILES or self._bytes > _MOST_READ or self._kept > _MOST_KEPT:
            raise Unread("was not opened: the submission is too large")
        if ending == ".zip":
            if level >= _MOST_ZIP_LEVELS:
                raise Unread("is inside too many other zips")
            self.read_all(archives.unzipped(self._metered(file)), level + 1)
        elif ending == ".ipynb" or file.path[-1].lower().endswith(".ipynb.json"):  # as some browsers save it
            self._notebook(file)
        elif (
            projects.is_code(file.path[-1])
            or sources.dialect_of(file.path[-1])
            or ending in languages.VAGUE_ENDINGS
            or file.label in self._chosen
        ):
            self._source(file)
        elif ending in _OTHER_ARCHIVES:
            raise Unread("is an archive, but not a zip")
        else:
            raise Refused("is not source code, a notebook or a zip")

    def _metered(self, file: File) -> File:
        def read(count: int) -> bytes:
            assert file.read
            data = file.read(count)
            self._bytes += len(data)
            return data

        return replace(file, read=read)

    def _keep(self, answer: Answer) -> None:
        self._kept += len(answer.source) + _MOST_KEPT // 200  # and so 200 answers at most
        if self._kept > _MOST_KEPT:
            raise Unread("was not read to its end: the submission has too many answers")
        self.answers.append(answer)

    def _notebook(self, file: File) -> None:
        before, kernel_cells = (len(self.answers), len(self.notes)), []
        for cell in notebooks.cells(self._metered(file).whole()):
            if isinstance(cell, KernelCell):
                kernel_cells.append(cell)
                continue
            label = f"{file.label}, cell {cell.number}"
            self._files += 1
            if cell.exercise in self._names.assigned:
                self._keep(Answer(file, cell.exercise, cell.dialect, cell.source, cell=cell.number))
            elif cell.exercise in self._names.folders:
                self.notes.append(Note(label, f"is for {cell.exercise}, which was not set", False))
            else:
                unknown = f"is for {archives.printable(cell.exercise[:60])}, and there is no such exercise"
                self.notes.append(Note(label, cell.flaw or unknown))
        for cell in kernel_cells:  # last, so that they cannot use up the limits before an %%exercise cell is read
            self._kernel_cell(file, cell)
        if before == (len(self.answers), len(self.notes)):
            raise Refused("has no %%exercise cell")

    def _kernel_cell(self, file: File, cell: KernelCell) -> None:
        label = f"{file.label}, cell {cell.number}"
        sure, unsure = self._names.by_kernel(cell.kernels, cell.dialect, set())
        if not sure and not unsure:
            return
        shown = [each for each in notebooks.demonstrations() if each.dialect == cell.dialect]
        if any(languages.same_work(each.source, cell.source, cell.dialect) for each in shown):
            self.notes.append(Note(label, "is a lesson's own demonstration", False))
            return
        for exercise in sorted(sure | unsure):
            kernel, picked = self._names.assigned[exercise].exercise.kernel, self._chosen.get(label) == exercise
            if not picked and exercise in unsure:
                self.notes.append(Note(label, f"may answer {exercise}, but another exercise has a `{kernel}` too"))
            elif not picked and any(kernel in each.kernels for each in shown):
                self.notes.append(Note(label, f"may answer {exercise}, or be a lesson's own `{kernel}` with changes"))
            else:
                self._keep(Answer(file, exercise, cell.dialect, cell.source, False, cell.number, kernel_cell=True))

    def _source(self, file: File) -> None:
        read = self._metered(file).read
        assert read
        try:
            source = sources.decode(data := read(sources.MAX_BYTES + 1))
        except sources.NotSource as error:
            if projects.is_header(file.path[-1]) and not data.strip():
                self._code[file.label] = ""
            large = isinstance(error, sources.TooLarge) and sources.dialect_of(file.path[-1])  # and so not just data
            raise (Unread if large else Refused)(error.reason) from None
        if projects.is_code(file.path[-1]):
            self._code_size += len(source)
            if self._code_size > _MOST_KEPT:
                raise Unread("was not read: the submission has too much code")
            self._code[file.label] = source
        if projects.is_build_file(file.path[-1]):
            self.notes.append(Note(file.label, "is a build file, which is read but never run", False))
            return
        is_unit = languages.ending(file.path[-1]) in gathering.UNITS["cuda"]
        programs = self._names.programs(source) if is_unit else set()
        is_cuda = programs and "sycl" not in dialects_shown(source)
        if not (dialect := "cuda" if is_cuda else languages.dialect_of(file.path[-1], source)):
            raise Refused("is in none of the dialects")
        named = self._names.in_name(sources.clean_name(file.path[-1]).rsplit(".", 1)[0])
        sure, unsure = self._names.by_kernel(functions(source, dialect), dialect, named)
        if not named and not sure:
            named = next(filter(None, map(self._names.in_name, reversed(file.path[:-1]))), set())
            named = named if len(named) == 1 else set()
        if not named and not sure:
            sure, unsure = (programs, unsure) if len(programs) == 1 else (sure, unsure | programs)
        if file.label in self._chosen:
            named.add(self._chosen[file.label])
        if exercises := sorted((named | sure) & self._names.assigned.keys()):
            for exercise in exercises:
                self._keep(Answer(file, exercise, dialect, source, named=exercise in named))
        elif named:
            self.notes.append(Note(file.label, f"is for {', '.join(sorted(named))}, which was not set", False))
        elif unsure:
            raise Refused(f"could be for {' or '.join(sorted(unsure))}: their kernels have one name")
        else:
            raise Refused("matches no exercise that was set, by its name or its kernel's")
