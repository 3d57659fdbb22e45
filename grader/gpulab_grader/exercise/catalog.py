"""Finds exercises and reads their folders."""

import difflib
import hashlib
import itertools
import os
import re
import runpy
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from gpulab.cli import course
from gpulab.toolchains import cache
from gpulab_grader.exercise import checks, on_disk, projects
from gpulab_grader.exercise.authoring import Exercise, Sizes
from gpulab_grader.exercise.errors import BadExercise, Misuse
from gpulab_grader.exercise.languages import LANGUAGES, essence, starter_of
from gpulab_grader.exercise.projects import Project

PATH_VARIABLE, STUDENT_VARIABLE = "GPULAB_EXERCISES", "GPULAB_STUDENT"
_NOT_FOR_STUDENTS = re.compile(r"(solution|starter).*|(right|wrong)/.*|hidden\.py", re.I)
_PARAMETER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_EXAMPLES = ("right", "wrong")
_LINK = re.compile(r"\]\(([^()\s]+)")


@dataclass(frozen=True)
class Folder:
    """One exercise on disk. Its files are read when first needed."""

    path: Path
    choices: tuple[int, ...] = ()  # for each of its parameters, which value; the first unless given
    filled: bool = True  # its texts have each parameter's value in place of {{name}}

    @property
    def name(self) -> str:
        return self.path.name

    def drawn(self, student: str | None = None) -> "Folder":
        """With the parameters that this id draws, or that in GPULAB_STUDENT. Its case makes no difference.

        One that has been drawn stays as it is. Raises `Misuse`.
        """
        try:
            if self.choices or not self.exercise.parameters:
                return self
        except BadExercise:  # which the grading will report
            return self
        if not (student := student or os.environ.get(STUDENT_VARIABLE, "")).strip():
            raise Misuse(
                f"{self.name} is different for each student. Give the id that your teacher asked for, "
                f"with --student ID or in {STUDENT_VARIABLE}."
            )
        seeds = {name: f"{self.name}\0{name}\0{student.strip().casefold()}" for name in self.exercise.parameters}
        numbers = {name: int.from_bytes(hashlib.sha256(seed.encode()).digest()) for name, seed in seeds.items()}
        return self.choosing(numbers[name] % len(values) for name, values in self.exercise.parameters.items())

    @property
    def variants(self) -> list["Folder"]:
        """One for each way to draw its parameters."""
        ranges = (range(len(values)) for values in self.exercise.parameters.values())
        return list(map(self.choosing, itertools.product(*ranges)))

    def choosing(self, choices: Iterable[int]) -> "Folder":
        return open_folder(self.path, chosen) if (chosen := tuple(choices)) else self

    @cached_property
    def values(self) -> dict[str, Any]:
        """Of its parameters."""
        choices = itertools.chain(self.choices, itertools.repeat(0))
        return {name: values[next(choices)] for name, values in self.exercise.parameters.items()}

    @cached_property
    def _statement(self) -> tuple[str, str, tuple[str, ...]]:
        text, *hints = re.split(r"^##\s*Hint\b.*$", self._read("statement.md"), flags=re.M)
        title, _, body = text.strip().partition("\n")
        if not title.startswith("# "):
            raise BadExercise(f"{self.path / 'statement.md'} must begin with its title, as in `# Add two vectors`.")
        return title[2:].strip(), body.strip(), tuple(hint.strip() for hint in hints)

    @property
    def title(self) -> str:
        return self._statement[0]

    @property
    def statement(self) -> str:
        """Markdown, without the title and the hints."""
        return self._statement[1]

    @property
    def hints(self) -> tuple[str, ...]:
        return self._statement[2]

    @property
    def account(self) -> str:
        """How the solution works, as Markdown. A student's copy has none."""
        return self._read("solution.md").strip() if (self.path / "solution.md").is_file() else ""

    @cached_property
    def dialects(self) -> tuple[str, ...]:
        """Those that have a solution or a starter."""
        return tuple(name for name in LANGUAGES if self._place("solution", name) or self._place("starter", name))

    def solution(self, dialect: str) -> str | None:
        """With any header that it alone has. None in a student's copy."""
        if not (place := self._place("solution", dialect)):
            return None
        text = self.answer(place)
        private = {name: self._read(name) for name in self._included(text, dialect) if name not in self.handout}
        return projects.joined(projects.split(text) | dict(private.items())) if private else text

    def starter(self, dialect: str) -> str:
        """What a learner begins with."""
        if place := self._place("starter", self.check_dialect(dialect)):
            return self.answer(place)
        place = self._place("solution", dialect) or ""
        solution = self.answer(place)
        try:
            return starter_of(solution, dialect)
        except ValueError as error:
            raise BadExercise(f"{self.path / place}: {error}.") from None

    def is_starter(self, text: str, dialect: str) -> bool:
        """Whether an answer holds nothing but what was handed out, whatever its spacing and its comments."""
        given = [*projects.split(self.starter(dialect)).values(), *self._given.values()]
        own = (each for name, each in projects.split(text).items() if not projects.is_build_file(name))
        return {essence(each, dialect) for each in own} <= {essence(each, dialect) for each in given}

    def answer(self, name: str) -> str:
        """One of its files, or a folder of them as one text."""
        if (self.path / name).is_dir():
            with self.blaming(name):
                text = projects.joined(on_disk.read([self.path / name]))
            return self._filled(text)
        return self._read(name)

    def dialect_of(self, name: str) -> str | None:
        """That of one of its files or folders. In a folder, CUDA may have C++ files beside it."""
        suffixes = {Path(each).suffix for each in (*on_disk.walk(self.path / name), name)}
        return next((dialect for dialect, language in LANGUAGES.items() if language.suffix in suffixes), None)

    def project(self, text: str, dialect: str) -> Project:
        """An answer, with the handed-out code that it lacks."""
        given = self._given | {name: each for name, each in projects.split(self.starter(dialect)).items() if name}
        fixed = [name for name in given if any(fnmatchcase(name, pattern) for pattern in self.exercise.fixed)]
        return Project.of(text, dialect, given, fixed)

    @cached_property
    def _given(self) -> dict[str, str]:
        return {name: self._read(name) for name in self.handout if projects.is_code(name)}

    @cached_property
    def handout(self) -> list[str]:
        """The files that students get beside a starter: only those asked for, so that no backup slips out."""
        names = [name for name in self._names if not _NOT_FOR_STUDENTS.fullmatch(name)]
        patterns = ["data.*", *self.exercise.handout, *self.exercise.fixed]
        linked = _LINK.findall(self._read("statement.md")) if "statement.md" in names else []
        asked = {name for name in names if name in linked or any(fnmatchcase(name, each) for each in patterns)}
        for dialect in self.dialects if any(map(projects.is_code, set(names) - {"exercise.py"})) else ():
            units: projects.Files = {name: self._read(name) for name in sorted(asked) if projects.is_code(name)}
            asked.update(self._included(projects.joined(projects.split(self.starter(dialect)) | units), dialect))
        asked -= {"exercise.py", "statement.md"}
        for name in filter(projects.is_code, asked):
            if "BEGIN SOLUTION" in self._read(name):
                raise BadExercise(
                    f"{self.path / name} is handed out, but holds a part of the solution. "
                    "Put a solution of several files in a folder called solution."
                )
        return sorted(asked)

    def _included(self, text: str, dialect: str) -> list[str]:
        """Those of its files that a text includes."""
        names = [name for name in self._names if projects.is_code(name) and name != "exercise.py"]
        if not (names := [name for name in names if not _NOT_FOR_STUDENTS.fullmatch(name)]):
            return []
        project = Project.of(text, dialect, {name: self._read(name) for name in names})
        used = {each for name in project.files if name not in project.given for each in project.closure(name).values()}
        return [name for name in names if name in used and name in project.given]

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in on_disk.walk(self.path, _EXAMPLES) if (self.path / name).is_file()]

    def check_dialect(self, dialect: str) -> str:
        """Returns `dialect`, or raises `Misuse`."""
        if dialect not in self.dialects:
            raise Misuse(f"{self.name} cannot be done in {dialect!r}. It can in: {', '.join(self.dialects)}.")
        return dialect

    @cached_property
    def exercise(self) -> Exercise:
        """What `exercise.py` declares."""
        exercise = self._run("exercise.py").get("EXERCISE")
        if not isinstance(exercise, Exercise):
            raise BadExercise(f"{self.path / 'exercise.py'} must set EXERCISE = Exercise(...).")
        try:
            complaint = checks.complaint(exercise)
        except (TypeError, AttributeError) as error:
            complaint = f"a field of Exercise(...) has the wrong type ({error})"
        if complaint:
            raise BadExercise(f"{self.path / 'exercise.py'}: {complaint}.")
        return exercise

    @cached_property
    def hidden(self) -> Mapping[str, Sequence[Sizes]]:
        """The cases of `hidden.py`, by group."""
        if not (self.path / "hidden.py").exists():
            return {}
        cases = self._run("hidden.py").get("CASES")
        if not checks.are_groups(cases):
            raise BadExercise(f'{self.path / "hidden.py"} must set CASES = {{"a group": [sizes, ...]}}.')
        return dict(cases or {})

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All that another machine needs to judge it, by name."""
        inner = [name for name in self._names if name.startswith(("solution/", "starter/")) or projects.is_header(name)]
        names = {*(name for name in self._names if "/" not in name), *inner, *self.handout}
        return {name: (self.path / name).read_bytes() for name in sorted(names)}

    @cached_property
    def digest(self) -> str:
        """Changes with whatever can change a mark."""
        return cache.key(self.name, list(self.files.items()), repr(self.values))

    def _place(self, stem: str, dialect: str) -> str | None:
        """The file or the folder that holds a solution or a starter."""
        if (self.path / (name := f"{stem}{LANGUAGES[dialect].suffix}")).is_file():
            return name
        return stem if (self.path / stem).is_dir() and self.dialect_of(stem) == dialect else None

    def _read(self, name: str) -> str:
        if not (self.path / name).is_file():
            raise BadExercise(f"{self.path} has no {name}.")
        with self.blaming(name):  # or a file that is not text would pass for the learner's compile error
            text = on_disk.text_of(self.path / name)
        return self._filled(text)

    def _filled(self, text: str) -> str:
        """Braces round anything else stay as they are, since C++ and TeX have them too."""
        if not (self.filled and "{{" in text):
            return text
        return _PARAMETER.sub(lambda found: str(self.values.get(found[1], found[0])), text)

    def _run(self, name: str) -> dict[str, Any]:
        with self.blaming(name):
            return runpy.run_path(str(self.path / name))

    @contextmanager
    def blaming(self, name: str = "exercise.py") -> Iterator[None]:
        """An error in the block is one in the teacher's file. It is raised as `BadExercise`, with its line."""
        try:
            yield
        except Exception as error:
            path = str(self.path / name)
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
            place = f"{path}, line {lines[-1]}" if lines else path
            raise BadExercise(f"{place}: {type(error).__name__}: {error}") from error


def open_folder(path: Path, choices: tuple[int, ...] = ()) -> Folder:
    """The exercise at `path`. It is read again if a file has been edited since the last call."""
    path = path.resolve()
    facts = {name: os.stat(path / name) for name in on_disk.walk(path, _EXAMPLES) if os.path.exists(path / name)}
    return _open(path, choices, tuple((name, each.st_mtime_ns, each.st_size) for name, each in facts.items()))


@lru_cache(maxsize=256)
def _open(path: Path, choices: tuple[int, ...], stamps: tuple[tuple[str, int, int], ...]) -> Folder:
    return Folder(path, choices)


def within(place: Path) -> list[Folder]:
    """The exercise that `place` is, or those that it holds."""
    paths = [place] if (place / "exercise.py").is_file() else [file.parent for file in place.glob("*/exercise.py")]
    return [open_folder(path) for path in sorted(paths)]


def search_path(places: Iterable[str | Path] = ()) -> list[Path]:
    """Where exercises are looked for: `places`, then those of GPULAB_EXERCISES, then the built-in ones."""
    named = [Path(place) for place in (*places, *os.environ.get(PATH_VARIABLE, "").split(os.pathsep)) if place]
    for place in named:
        if not place.is_dir():
            raise Misuse(f"There is no folder of exercises at {place}.")
    return [*named, course.exercises_folder()]


def exercises(places: Iterable[str | Path] = ()) -> list[Folder]:
    """Every exercise on the search path, by name. The first of a name hides the others."""
    found = {folder.name: folder for place in reversed(search_path(places)) for folder in within(place)}
    return [found[name] for name in sorted(found)]


def find(exercise: str | Path | Folder, places: Iterable[str | Path] = ()) -> Folder:
    """An exercise by its name or by the path of its folder. Raises `Misuse`."""
    if isinstance(exercise, Folder):
        return exercise
    roots, path = search_path(places), Path(exercise)
    named = [root if root.resolve().name == exercise else root / path for root in roots]
    for candidate in [*named, path] if isinstance(exercise, str) and path.name == exercise else [path]:
        if os.path.isfile(candidate / "exercise.py"):
            return open_folder(candidate)
    close = difflib.get_close_matches(str(exercise), [folder.name for folder in exercises(roots)], n=1)
    advice = f"Did you mean {close[0]}?" if close else "`gpulab exercises` lists them."
    if os.path.isfile(path):
        advice = "That is a file. The exercise's name comes first, and `gpulab exercises` lists them."
    raise Misuse(f"There is no exercise {str(exercise)!r}. {advice}")


def find_all(names: Sequence[str]) -> list[Folder]:
    """The exercises that each name or path stands for. A path may be a folder of them."""
    return [folder for name in names for folder in (within(Path(name)) if Path(name).is_dir() else []) or [find(name)]]
