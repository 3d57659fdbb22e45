"""Grades one submission: reads it, has each way to run it judged, and turns whatever goes wrong into a report."""

import re
import secrets
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gpulab import dialects
from gpulab.model.errors import CompileError, Error, KernelFault, KernelTimeout
from gpulab.runtime import sources
from gpulab.sim import SIMULATOR
from gpulab_grader.exercise import catalog, on_disk, projects
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import Misuse
from gpulab_grader.exercise.languages import LANGUAGES, dialect_of, dialect_of_files
from gpulab_grader.judge import rubric
from gpulab_grader.judge.steps import Grading, OpenPipeline
from gpulab_grader.judge.submissions import Submission, readings
from gpulab_grader.report.reports import Remark, Report
from gpulab_grader.sandbox.pipeline import Spares, opened
from gpulab_grader.sandbox.watchdog import USUAL_LIMITS, Limits

DEVICES = ("sim", "cpu", "gpu")
_BEFORE_ANY_CASE = {CompileError: "compile-error", KernelTimeout: "timeout", KernelFault: "unsafe"}
_CELL_MAGIC = re.compile(r"\A(\s*)%%(exercise|kernel)\b.*")  # left on a cell that was pasted into a file


def grade(
    exercise: str | Path | Folder,
    source: str,
    dialect: str = "cuda",
    *,
    seed: int | None = None,
    device: str | None = None,
    sandbox: str = "auto",
    private: Iterable[str | Path] = (),
    student: str | None = None,
    _limits: Limits = USUAL_LIMITS,
    _spares: Spares | None = None,
    _keeps_grounds: bool = False,
) -> Report:
    """Judge `source`. Whatever goes wrong with it, or with this machine, is in the report.

    It is simulated, and also run on a GPU if there is one. `device="sim"` leaves the GPU out, and "gpu" or "cpu"
    demands such a device. `private` names more paths that the sandbox must not see, and `student` is the id
    that an exercise's parameters are drawn from. Raises `Misuse`.
    """
    folder = catalog.find(exercise).drawn(student)
    blank = _blank(folder, dialect, seed, device)
    source = _CELL_MAGIC.sub(r"\1", sources.normalised(source))
    try:
        blank = replace(blank, untouched=folder.is_starter(source, dialect))
        if len(source) > sources.MAX_BYTES:
            raise sources.TooLarge(
                "The source", f"is over {sources.MAX_BYTES:,} characters long, too long for an answer"
            )
        if not source.strip():
            raise CompileError("The submission is empty. Begin with the starter.")
        open_pipeline = partial(opened, sandbox, [*private, folder.path, *catalog.search_path()], _limits, _spares)
        with open_pipeline() as pipeline:
            report = _best(folder, readings(folder, source, dialect, pipeline), blank, open_pipeline, device)
    except Exception as error:
        report = replace(_failed(folder, blank, error), _grounds=error)
    report = report if _keeps_grounds else replace(report, _grounds=())
    if folder.choices:
        values = ", ".join(f"{name} = {value}" for name, value in folder.values.items())
        report = replace(report, remarks=(*report.remarks, Remark(f"It was judged with your own values: {values}.")))
    if report.untouched and report.score:
        points = tuple(
            replace(each, earned=each.earned and 0, why="not started") for each in report.rubric if each.most
        )
        return replace(report, score=0.0, rubric=points)
    return report


def _best(
    folder: Folder,
    ways: Sequence[Callable[[], Submission]],
    blank: Report,
    open_pipeline: OpenPipeline,
    device: str | None,
) -> Report:
    """The first way that passes. Failing that, the one that earns most, or of equals that which runs most of it."""
    tried = []
    for way in ways:
        runs_host_code = False
        try:
            submission = way()
            runs_host_code = submission.has_host_code
            steps = Grading(submission, blank, open_pipeline)
            report = replace(steps.finish(device), _grounds=steps.results)
        except Exception as error:
            report = replace(_failed(folder, blank, error), _grounds=error)
        else:
            if folder.exercise.launch_line == "only" and LANGUAGES[blank.dialect].takes_launch and not report.passed:
                reminder = Remark("Only the launch line counts here: it was applied to the starter's kernel.")
                report = replace(report, remarks=(*report.remarks, reminder))
        if report.passed:
            return report
        tried.append((2 if report.score is None else report.score, runs_host_code, report))
    return max(tried, key=lambda each: each[:2])[2]


def grade_file(
    exercise: str | Path | Folder, path: str | Path | Sequence[str | Path], dialect: str | None = None, **options: Any
) -> Report:
    """`grade` for a file, a folder, or a list of them. With no `dialect`, their names or else their texts give one."""
    folder = catalog.find(exercise).drawn(options.get("student"))
    paths = [Path(path)] if isinstance(path, str | Path) else list(map(Path, path))
    is_one = len(paths) == 1 and not paths[0].is_dir()
    try:
        files: projects.Files = {None: sources.read(paths[0])} if is_one else on_disk.read(paths)
    except OSError as error:
        raise Misuse(f"{error.filename or paths[0]} cannot be read: {error.strerror}.") from None
    except CompileError as error:
        dialect = dialect or sources.dialect_of(paths[0]) or next(iter(folder.dialects), "cuda")
        return _failed(folder, _blank(folder, dialect, options.get("seed"), None), error)
    if not files:
        raise Misuse(f"There is no source code in {', '.join(map(str, paths)) or 'an empty list'}.")
    dialect = dialect or (
        dialect_of(paths[0].name, files[None]) if is_one else dialect_of_files(files, folder.dialects)
    )
    if dialect is None and paths[0].suffix.lower() == ".ipynb":
        raise Misuse(f"{paths[0]} is a notebook. Save its answer as a source file, or use `gpulab grade-class`.")
    if dialect is None:
        endings = ", ".join(suffix for suffix, name in dialects.SUFFIXES.items() if name in folder.dialects)
        raise Misuse(f"The name {paths[0].name} does not show a dialect. End it with {endings}, or pass --dialect.")
    source = projects.joined(files)
    if is_one:
        private = [*map(Path, options.get("private", ())), folder.path, *catalog.search_path()]
        source = on_disk.with_headers(source, dialect, paths[0].absolute().parent, private)
    return grade(folder, source, dialect, **options)


def check_device(device: str | None) -> None:
    """Raises `Misuse`."""
    if device not in (None, *DEVICES):
        raise Misuse(f"There is no kind of device called {device!r}. Choose from: {', '.join(DEVICES)}.")


def _blank(folder: Folder, dialect: str, seed: int | None, device: str | None) -> Report:
    check_device(device)
    if seed is not None and not (isinstance(seed, int) and seed >= 0):
        raise Misuse(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    seed = secrets.randbits(48) if seed is None else seed
    return Report(folder.name, folder.title, folder.check_dialect(dialect), SIMULATOR, seed, "ungraded", None)


def _failed(folder: Folder, blank: Report, error: Exception) -> Report:
    """The report of a grading that could not get through its cases. A `Misuse` is raised again."""
    if isinstance(error, Misuse):
        raise error
    for kind, verdict in _BEFORE_ANY_CASE.items():
        if isinstance(error, kind) and not isinstance(error, sources.TooLarge):
            remark = Remark(str(error), listing="\n" in str(error))
            points, mistake = rubric.points(folder.exercise, rubric.Facts()), verdict.replace("-", " ")
            return replace(blank, verdict=verdict, score=0.0, remarks=(remark,), mistake=mistake, rubric=points)
    cause = str(error) if isinstance(error, Error) else "".join(traceback.format_exception(error, limit=-2)).strip()
    excuse = Remark("It has no mark yet, which is not a zero.")
    return replace(blank, remarks=(Remark(cause, listing="\n" in cause), excuse))
