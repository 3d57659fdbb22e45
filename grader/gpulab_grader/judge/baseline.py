"""What was measured of an exercise's solution. A student's copy has none, so `release` stores these in a file."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from gpulab.model.errors import CompileError, KernelFault, KernelTimeout, NotSimulated
from gpulab.runtime.pipeline import Pipeline
from gpulab.sim import SIMULATOR
from gpulab.toolchains import cache
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import BadExercise
from gpulab_grader.exercise.problems import Problem
from gpulab_grader.judge import version
from gpulab_grader.judge.cases import CaseResult, run_case
from gpulab_grader.judge.submissions import Submission, submission_of
from gpulab_grader.sandbox.pipeline import TRUSTED

FILE, VERSION = "costs.json", 1

T = TypeVar("T")


@contextmanager
def solution(folder: Folder, dialect: str, pipeline: Pipeline = TRUSTED) -> Iterator[Submission]:
    """A failure in the block is not the learner's. Its own message may quote the solution, so that is left out."""
    try:
        yield submission_of(folder, folder.solution(dialect) or "", dialect, pipeline)
    except (CompileError, KernelFault, KernelTimeout):
        message = f"The {dialect} solution of {folder.name} does not compile or run. Run `gpulab verify`."
        raise BadExercise(message) from None


def key(folder: Folder, dialect: str) -> str:
    """What the file has a measurement under."""
    return " ".join([dialect, *map(str, folder.choices if any(folder.choices) else ())])


def measured(kind: str, folder: Folder, dialect: str, measure: Callable[[Submission], Any]) -> Any:
    """What `measure` makes of the solution, as JSON holds it. None in a student's copy that lacks it."""
    if folder.solution(dialect) is None:
        try:
            stored = json.loads((folder.path / FILE).read_text(encoding="utf-8"))
            return stored[kind][key(folder, dialect)] if stored["version"] == VERSION else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def text() -> str:
        with solution(folder, dialect) as submission:
            return json.dumps(measure(submission))

    # The cache also records the headers that the solution's compiler reads, wherever they are.
    tools = sorted(path.name for place in cache.places(cache.TOOLCHAINS) for path in place.glob("*-*"))
    parts = (kind, folder.digest, dialect, version.code(), version.libraries(), tools)
    return json.loads(cache.cached_text("costs", parts, text))


def needed(kind: str, folder: Folder, dialect: str, measure: Callable[[Submission], T], shape: type[T]) -> T:
    """As `measured`, where there can be no mark without it. Raises `BadExercise`."""
    try:
        return msgspec.convert(measured(kind, folder, dialect, measure), shape)
    except NotSimulated as limit:
        raise BadExercise(f"The solution cannot be measured: {str(limit).splitlines()[0]}") from None
    except msgspec.ValidationError:
        raise BadExercise(f"{folder.path} has no solution, and its {FILE} lacks {kind}. Release it again.") from None


def passing(submission: Submission, problem: Problem) -> CaseResult:
    """Raises `BadExercise` unless the solution passes this case."""
    if not (result := run_case(submission, problem, SIMULATOR)).passed:
        raise BadExercise(f"The solution of {submission.folder.name} fails with {problem.label}. Run `gpulab verify`.")
    return result
