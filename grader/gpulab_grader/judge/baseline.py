"""What was measured of an exercise's solution. A student's copy has none, so `release` stores these in a file."""

import json
from collections.abc import Callable
from typing import Any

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


def key(folder: Folder, dialect: str) -> str:
    """What the file has a measurement under."""
    return " ".join([dialect, *map(str, folder.choices if any(folder.choices) else ())])


def measured(kind: str, folder: Folder, dialect: str, measure: Callable[[Submission], Any]) -> Any:
    """What `measure` makes of the solution, as JSON holds it. None in a student's copy that lacks it."""
    if (solution := folder.solution(dialect)) is None:
        try:
            stored = json.loads((folder.path / FILE).read_text(encoding="utf-8"))
            return stored[kind][key(folder, dialect)] if stored["version"] == VERSION else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def text() -> str:
        return json.dumps(measure(submission_of(folder, solution, dialect, TRUSTED)))

    # The cache also records the headers that the solution's compiler reads, wherever they are.
    tools = sorted(path.name for place in cache.places(cache.TOOLCHAINS) for path in place.glob("*-*"))
    parts = (kind, folder.digest, dialect, version.code(), version.libraries(), tools)
    return json.loads(cache.cached_text("costs", parts, text))


def passing(folder: Folder, solution: Submission, problem: Problem) -> CaseResult:
    """Raises `BadExercise` unless the solution passes this case."""
    if not (result := run_case(solution, problem, SIMULATOR)).passed:
        raise BadExercise(f"The solution of {folder.name} fails with {problem.label}. Run `gpulab verify`.")
    return result


def lacking(folder: Folder, what: str) -> BadExercise:
    return BadExercise(f"{folder.path} has {what}, but no solution and no usable {FILE}. Release it again.")
