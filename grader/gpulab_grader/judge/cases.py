"""Runs one case, and gives its verdict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gpulab.model.device import Device
from gpulab.model.errors import KernelFault, KernelTimeout, LaunchError
from gpulab.model.findings import Finding
from gpulab.model.traces import Trace
from gpulab_grader.exercise.problems import Problem
from gpulab_grader.judge.compare import Mismatch, changed, compare
from gpulab_grader.judge.submissions import Outcome, Submission
from gpulab_grader.judge.submissions.base import NoAnswer

VERDICTS = ("compile-error", "timeout", "unsafe", "wrong-answer", "inefficient", "incomplete", "passed")  # worst first
NO_OUTCOME = Outcome({})  # of a case that did not get to its end
_ERRORS = {KernelTimeout: "timeout", KernelFault: "unsafe", LaunchError: "wrong-answer"}


@dataclass(frozen=True, eq=False)
class CaseResult:
    """A failure has a `complaint`, an error among its `findings`, or a `mismatch`."""

    problem: Problem
    device: Device
    verdict: str
    complaint: str = ""
    mistake: str = ""  # the complaint in a few words
    findings: tuple[Finding, ...] = ()
    mismatch: Mismatch | None = None
    outcome: Outcome = NO_OUTCOME

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def trace(self) -> Trace:
        """Of one that the simulator has run to its end."""
        assert self.outcome.trace
        return self.outcome.trace


def run_case(submission: Submission, problem: Problem, device: Device, timed: bool = False) -> CaseResult:
    """Raises `CompileError` and `Unavailable`, which are about more than one case."""
    if device.kind == "sim":
        return judged(partial(submission.simulate, problem), problem, device)
    return judged(partial(submission.run, problem, device, timed), problem, device)


def judged(run: Callable[[], Outcome], problem: Problem, device: Device) -> CaseResult:
    """As `run_case`, for another way to run it."""
    try:
        outcome = run()
    except (KernelTimeout, KernelFault, LaunchError) as error:
        verdict = next(verdict for kind, verdict in _ERRORS.items() if isinstance(error, kind))
        finding = getattr(error, "finding", None)
        mistake = {"timeout": "does not end", "unsafe": "fault"}.get(verdict, "impossible launch")
        mistake = "no answer of the right form" if isinstance(error, NoAnswer) else mistake
        return CaseResult(problem, device, verdict, str(error), mistake, (finding,) if finding else ())
    overrun = [name for name in outcome.after if _overran(outcome, problem, name)]
    after = problem.unguarded(outcome.after, problem.before)
    mismatches = (compare(name, output, problem.before[name], after[name]) for name, output in problem.outputs.items())
    findings = tuple(outcome.trace.findings) if outcome.trace else ()
    result = CaseResult(problem, device, "passed", "", "", findings, next(filter(None, mismatches), None), outcome)
    if error_found := next((finding for finding in findings if finding.severity == "error"), None):
        return replace(result, verdict="unsafe", mistake=error_found.kind)
    if overrun:
        complaint = f"It wrote past the end of `{outcome.name_of(overrun[0])}`."
        return replace(result, verdict="unsafe", complaint=complaint, mistake="out-of-bounds")
    for name in sorted(problem.inputs):
        if count := np.count_nonzero(changed(problem.before[name], after[name])):
            complaint = f"`{outcome.name_of(name)}` is an input, but {count:,} of its elements changed. Only read it."
            return replace(result, verdict="wrong-answer", complaint=complaint, mistake="changes its input")
    return replace(result, verdict="wrong-answer") if result.mismatch else result


def _overran(outcome: Outcome, problem: Problem, name: str) -> bool:
    guard = outcome.after[name].ravel()[problem.before[name].size :]
    return bool(guard.size and changed(problem.guard(name), guard).any())
