"""What an answer uses, as a rubric names it. That is read from its trace and its compiled code, never its comments."""

import re

from gpulab.model.counters import Counters
from gpulab.sim.frontend.ptx import reader
from gpulab.sim.launch.passes import Job
from gpulab_grader.exercise.features import FEATURES
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.submissions import Submission


def used(submission: Submission, results: list[CaseResult]) -> set[str]:
    """Those of `FEATURES` that show in any of the results. The code is that which the largest of them launches."""
    traced = [each for each in results if each.outcome.trace]
    if not traced:
        return set()
    counters = sum((each.trace.counters for each in traced), Counters())
    calls = {call for each in results for call in each.outcome.library_calls}
    code = _launched_code(submission, max(traced, key=lambda result: result.problem.size))
    return {
        name
        for name, signs in FEATURES.items()
        if any(getattr(counters, counter) for counter in signs.counters)
        or (signs.ptx and re.search(signs.ptx, code))
        or (signs.calls and any(re.fullmatch(signs.calls, each) for each in calls))
        or (signs.names and any(re.fullmatch(signs.names, each) for each in submission.host_names))
    }


def _launched_code(submission: Submission, result: CaseResult) -> str:
    """The name and the PTX of each function that the case's launches can reach."""
    texts: dict[str, str] = {}

    def keep(job: Job) -> bool:
        read = reader.read(job.module.optimized.ptx, job.module.optimized.file)
        for function in {job.entry, *read.reach(job.entry)} & read.functions.keys():
            texts[function] = f"{function}\n{read.functions[function].text}"
        return True

    session = submission.session(tracing=not result.passed)  # only a trace goes on past a stray access
    session.before_launch.append(keep)
    submission.simulate_in(session, result.problem)
    return re.sub(r"//.*", "", "\n".join(texts.values()))
