"""An answer's estimated time on a named GPU, beside the solution's. No GPU is used, so every machine gives the same."""

from functools import lru_cache, partial
from typing import Any

from gpulab import hardware, sim
from gpulab.model.errors import LaunchError, NotSimulated
from gpulab.model.estimates import LIMITS, Estimate
from gpulab.timing import Estimator
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import BadExercise
from gpulab_grader.exercise.problems import Case, Problem, make_problem
from gpulab_grader.judge import baseline
from gpulab_grader.judge.cases import CaseResult, judged
from gpulab_grader.judge.submissions import Submission
from gpulab_grader.report.reports import Timed
from gpulab_grader.sandbox.pipeline import assembled

GROUP = "the timed case"
_MOST_LAUNCHES = 100  # each is sampled
_UNREAD = "its kernels read less than half of the input"


def of_answer(submission: Submission, seed: int) -> tuple[CaseResult | None, Timed | str]:
    """The timed case, which is run whole so that no work can be left out; and its time, or else why it has none."""
    best, problem = of_solution(submission.folder, submission.dialect), _problem(submission.folder, seed)
    try:
        result, estimate = _estimated(submission, problem)
    except (NotSimulated, LaunchError) as error:
        return None, f"It was not timed. {error}"
    if result.verdict == "timeout":
        return None, f"It was not timed: with {problem.label} it has too much to do."
    if estimate is None:
        return result, "It was not timed." if result.passed else ""
    given = sum(problem.before[name].nbytes for name in problem.inputs)
    doubts = (*estimate.doubts, *[_UNREAD] * (estimate.requested_bytes < min(given, best["bytes"]) / 2))
    assert submission.exercise.speed
    gpu, bound = submission.exercise.speed.gpu, LIMITS[estimate.bound]
    return result, Timed(gpu, problem.label, estimate.seconds, best["seconds"], bound, estimate.advice, doubts)


def of_solution(folder: Folder, dialect: str) -> dict[str, Any]:
    """Its `seconds`, the part of those that is its `launch`, the `bytes` that it asks for, and its `doubts`."""

    def measure(solution: Submission) -> dict[str, Any]:
        estimate = _estimated(solution, _problem(folder, 0))[1]
        if estimate is None:
            raise BadExercise(f"The {dialect} solution of {folder.name} fails the timed case, or runs out of time.")
        launch, requested = estimate.limits["launch"], estimate.requested_bytes
        return {"seconds": estimate.seconds, "launch": launch, "bytes": requested, "doubts": estimate.doubts}

    return baseline.needed("speed", folder, dialect, measure, dict[str, Any])


@lru_cache(maxsize=2)  # a class has one seed, and the data is large
def _problem(folder: Folder, seed: int) -> Problem:
    assert folder.exercise.speed
    return make_problem(folder, Case(GROUP, folder.exercise.speed.sizes), seed)


def _estimated(submission: Submission, problem: Problem) -> tuple[CaseResult, Estimate | None]:
    """There is no estimate unless the case passes."""

    def check_count(job: object) -> bool:
        if len(estimator.launches) >= _MOST_LAUNCHES:
            raise NotSimulated(f"It makes over {_MOST_LAUNCHES} launches.")
        return True

    speed, library_calls = submission.exercise.speed, list[bool]()
    assert speed
    session = submission.session(instructions=speed.instructions)
    session.before_launch.append(check_count)
    estimator = Estimator(session, assemble=partial(assembled, submission.pipeline))
    result = judged(partial(submission.simulate_in, session, problem, library_calls.append), problem, sim.SIMULATOR)
    if library_calls:
        raise NotSimulated("The time that cuBLAS or cuRAND takes is not estimated.")
    return result, estimator.estimate(hardware.described(speed.gpu)) if result.passed and estimator.launches else None
