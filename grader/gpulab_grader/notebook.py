"""The grader as a notebook sees it. The code is the learner's own, so there is no sandbox."""

import base64
import glob
import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpulab.model.notebook import in_notebook
from gpulab.views.render import editor
from gpulab_grader.exercise import catalog, on_disk, wording
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import Misuse, NotPassed
from gpulab_grader.exercise.languages import LANGUAGES, is_blank_starter, without_markers
from gpulab_grader.judge import grading, rubric
from gpulab_grader.report import cards, progress
from gpulab_grader.report.reports import Remark, Report

_PICTURE = re.compile(r"(?<=\]\()[^()\s]+\.(?:png|jpe?g|gif|webp)\b", re.I)
_cells: dict[tuple[str, str], tuple[Folder, str]] = {}  # this session's, by exercise and dialect, the latest last


@dataclass(frozen=True, repr=False)
class Shown:
    """Something to display."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": self.text, "text/html": self.html}


@dataclass(frozen=True, repr=False)
class Graded(Shown):
    """A card in a notebook. It marks its cell, and a live picture under it leads into the debugger."""

    metadata: dict[str, Any]
    picture: Any

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self._repr_mimebundle_(), raw=True, metadata=self.metadata)  # type: ignore[no-untyped-call]
        if self.picture:
            display(self.picture)  # type: ignore[no-untyped-call]


def _places() -> list[Path]:
    return [place for home in (Path(), progress.course_folder()) if (place := home / "exercises").is_dir()]


def find(exercise: str | Path | Folder, student: str | None = None) -> Folder:
    """A notebook also has the exercises beside it, and those in its course folder."""
    return catalog.find(exercise, _places()).drawn(student)


def _help(folder: Folder, dialect: str) -> cards.Help:
    def shown(text: str) -> str:
        if dialect != "cuda" and "cuda" in folder.dialects:
            text = wording.in_dialect(text, dialect, folder.starter("cuda"), folder.starter(dialect))
        return _PICTURE.sub(lambda found: _embedded(folder, found[0]), text)

    statement, account, *hints = map(shown, (folder.statement, folder.account, *folder.hints))
    solution = without_markers(folder.solution(dialect) or "")
    return cards.Help(statement, tuple(hints), solution, account=account, rubric=rubric.blank(folder.exercise))


def _embedded(folder: Folder, name: str) -> str:
    """A notebook would look for a picture in its own folder."""
    if name not in folder.files:
        return name
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(folder.files[name]).decode('ascii')}"


def task(folder: Folder, dialect: str, starter: str = "") -> Shown:
    """The card of an exercise that has not been started."""
    help = replace(_help(folder, dialect), starter=starter)
    points = "\n".join(f"{item.most:>4g}  {item.title}: {item.asks}" for item in help.rubric)
    parts = (
        f"{folder.name} ({dialect}): Not started",
        folder.title,
        re.sub(r"\(data:[^)]*\)", "", help.statement),
        points,
        starter,
    )
    text = "\n\n".join(filter(None, parts)).strip()
    return Shown(text, cards.render("card.html", title=folder.title, dialect=dialect, help=help))


def show_exercise(exercise: str | Path, dialect: str = "cuda", *, student: str | None = None) -> Shown:
    """An exercise's statement, rubric, starter and hints."""
    folder = find(exercise, student)
    return task(folder, dialect, folder.starter(dialect))


def submit(
    exercise: str | Folder, source: str, dialect: str, seed: int | None = None, device: str | None = None
) -> Shown:
    """Grade a cell, and save the attempt."""
    folder = find(exercise)
    _cells.pop((folder.name, folder.check_dialect(dialect)), None)
    _cells[folder.name, dialect] = folder, source
    if is_blank_starter(source, folder.starter(dialect), dialect):
        return task(folder, dialect)
    cell, source, is_live = source, on_disk.with_headers(source, dialect, Path(), _places()), in_notebook()
    report = grading.grade(folder, source, dialect, seed=seed, device=device, sandbox="none", _keeps_grounds=is_live)
    if not report.untouched:
        try:
            progress.record(report, source)
        except OSError as error:
            report = replace(report, remarks=(*report.remarks, Remark(f"This attempt could not be saved: {error}")))
    if not is_live or report.untouched:
        return Shown(report.feedback, report.html(_help(folder, dialect)))
    if isinstance(report._grounds, Exception):
        marks, picture = editor.of_error(report._grounds, cell), None
    else:
        from gpulab_grader.judge.feedback import leads

        marks = editor.of_findings(report.findings, cell)
        picture = leads.picture(report._grounds, bool(report.picture))
    html = replace(report, picture="" if picture else report.picture).html(_help(folder, dialect))
    return Graded(report.feedback, html, editor.metadata(marks), picture)


def check(exercise: str | Path, source: str | None = None, dialect: str | None = None, **options: Any) -> Report:
    """Raise `NotPassed` unless the submission passes, as an nbgrader test cell must.

    With no `source`, it is the last `%%exercise` cell that was run for this exercise. `options` are `grade`'s.
    """
    folder = catalog.find(exercise, _places())
    if source is None:
        tried = [each for name, each in _cells if name == folder.name and dialect in (None, each)]
        if not tried:
            raise NotPassed(
                f"No `%%exercise {f'{folder.name} {dialect}' if dialect else folder.name}` cell has been run."
            )
        dialect = tried[-1]
        drawn, source = _cells[folder.name, dialect]
        folder = folder if options.get("student") else folder.choosing(drawn.choices)
    source = on_disk.with_headers(source, dialect or "cuda", Path(), _places())
    report = grading.grade(folder, source, dialect or "cuda", **{"sandbox": "none", **options})
    if not report.passed:
        raise NotPassed(report.feedback)
    return report


def _mark(folder: Folder, dialect: str) -> str:
    tried = [attempt for attempt in progress.attempts(folder.name, dialect) if attempt.verdict != "ungraded"]
    if any(attempt.verdict == "passed" for attempt in tried):
        return "✓"
    return f"{max(attempt.score for attempt in tried):.0%}" if tried else "○" * (dialect in folder.dialects)


def show_progress(lesson: int | None = None) -> Shown:
    """The best attempt at each exercise in each dialect, and where to go on. With `lesson`, only up to that one."""
    if lesson is not None and (isinstance(lesson, bool) or not isinstance(lesson, int)):
        raise Misuse(f"lesson={lesson!r} must be a lesson's number.")
    folders = sorted(catalog.exercises(_places()), key=lambda f: (f.exercise.lesson is None, f.exercise.lesson))
    if lesson is not None:
        folders = [each for each in folders if each.exercise.lesson is not None and each.exercise.lesson <= lesson]
    marks = {folder: [_mark(folder, dialect) for dialect in LANGUAGES] for folder in folders}
    passed = sum("✓" in row for row in marks.values())
    lines = [f"{passed} of {len(folders)} exercises passed", " " * 20 + "".join(f"{name:>8}" for name in LANGUAGES)]
    lines += [f"{folder.name:20}" + "".join(f"{mark:>8}" for mark in row) for folder, row in marks.items()]
    if following := _next_exercise(marks):
        lesson = following.exercise.lesson
        lines.insert(1, f"Go on with {following.name}" + f", in lesson {lesson}" * (lesson is not None))
    shown = dict(rows=marks, passed=passed, dialects=LANGUAGES, following=following, notebook=_notebook_of(following))
    return Shown("\n".join(lines), cards.render("progress.html", **shown))


def _next_exercise(marks: Mapping[Folder, list[str]]) -> Folder | None:
    """The first that is not passed, from the lesson of the latest attempt on, so that skipped lessons stay skipped."""
    times = {each.time: f for f in marks for dialect in LANGUAGES for each in progress.attempts(f.name, dialect)}
    lesson = times[max(times)].exercise.lesson or 0 if times else 0
    left = [folder for folder, row in marks.items() if "✓" not in row]
    return min(left, key=lambda folder: (folder.exercise.lesson or 0) < lesson, default=None)


def _notebook_of(folder: Folder | None) -> str:
    """Its lesson, if that is in the working folder. An upgrade's new copy has the longer name."""
    lesson = folder.exercise.lesson if folder else None
    return "" if lesson is None else min(glob.glob(f"{lesson:02}-*.ipynb"), key=len, default="")
