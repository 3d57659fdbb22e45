"""What a learner's card offers to step through: its findings, and the wrong elements of its smallest failing case."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gpulab.views import verdicts
from gpulab.views.render.picture import Picture
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.compare import Mismatch
from gpulab_grader.judge.feedback import smallest_first, wrong_element
from gpulab_grader.judge.submissions import Outcome


def picture(results: Sequence[CaseResult], with_elements: bool) -> Picture | None:
    """None if there is nothing. A hidden case is never offered, since the debugger would show its data."""
    shown = [result for result in sorted(results, key=smallest_first) if not result.problem.case.hidden]
    found = {
        (each.kind, each.file, each.line, each.other_line): (result.trace, each)
        for result in reversed(shown)
        if result.outcome.launches
        for each in result.findings
    }
    findings = sorted(found.values(), key=lambda pair: (pair[1].severity != "error", pair[1].line or 0))
    failed = next((result for result in shown if not result.passed), None)
    elements = _elements(failed.outcome, failed.mismatch) if failed and failed.mismatch and with_elements else None
    return verdicts.live(tuple(findings), elements) if findings or elements else None


def _elements(outcome: Outcome, mismatch: Mismatch) -> verdicts.Elements:
    def describe(element: int) -> str:
        place = np.unravel_index(element, mismatch.wrong.shape)
        wanted = f" It should be {wrong_element.number(mismatch.expected[place])}." if mismatch.comparable else ""
        if unwritten.flat[element]:
            return f"was never written.{wanted}"
        return f"is {wrong_element.number(mismatch.got[place])}.{wanted}"

    unwritten = wrong_element.never_written(outcome, mismatch)
    elements = verdicts.Elements.of(outcome.name_of(mismatch.name), mismatch.wrong, unwritten)
    last_write = partial(wrong_element.last_write, outcome, mismatch.name)
    trace = outcome.trace if outcome.launches else None
    return replace(elements, trace=trace, describe=describe, last_write=last_write)
