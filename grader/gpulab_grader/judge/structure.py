"""What an answer uses, as a rubric names it. That is read from its trace and its compiled code, never its comments."""

import re
from typing import Any

from gpulab import sim
from gpulab.model.counters import Counters
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim.frontend.ptx import reader
from gpulab.sim.session import Session
from gpulab.sim.state.modules import Module
from gpulab_grader.exercise.features import FEATURES
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.submissions import Submission


class _Watching(Session):
    """It keeps the name and the code of each function that a launch can reach."""

    code: dict[str, str]

    def launch(self, module: Module, entry: str, *arguments: Any, **options: Any) -> None:
        super().launch(module, entry, *arguments, **options)
        functions = (read := reader.read(module.optimized.ptx, module.optimized.file)).functions
        self.code |= {name: functions[name].text for name in {entry, *read.reach(entry)} & functions.keys()}


def used(submission: Submission, results: list[CaseResult], words: Vocabulary, instructions: int) -> set[str]:
    """Those of `FEATURES` that show in any of the results. The code is that which the largest of them launches."""
    traced = [each for each in results if each.outcome and each.outcome.trace]
    if not traced:
        return set()
    counters = sum((each.trace.counters for each in traced), Counters())
    calls = {call for each in results if each.outcome for call in each.outcome.library_calls}
    largest = max(traced, key=lambda result: result.problem.size)
    # Only a trace goes on past a stray access.
    session = _Watching(submission.source, words, sim.Options(tracing=not largest.passed, instructions=instructions))
    session.code = {}
    submission.simulate_in(session, largest.problem)
    code = re.sub(r"//.*", "", "\n".join(f"{name}\n{text}" for name, text in session.code.items()))
    return {
        name
        for name, signs in FEATURES.items()
        if any(getattr(counters, counter) for counter in signs.counters)
        or (signs.ptx and re.search(signs.ptx, code))
        or (signs.calls and any(re.fullmatch(signs.calls, each) for each in calls))
        or (signs.names and any(re.fullmatch(signs.names, each) for each in submission.host_names))
    }
