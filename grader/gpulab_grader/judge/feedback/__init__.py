"""From failed cases to the words and the picture that lead to the fix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpulab.model.findings import Finding, Marks
from gpulab.model.source import Place
from gpulab_grader.judge import parallel_work
from gpulab_grader.judge.cases import VERDICTS, CaseResult
from gpulab_grader.judge.feedback import patterns, wrong_element
from gpulab_grader.judge.submissions import Submission
from gpulab_grader.report.reports import Remark

_MOST_FINDINGS = 3
_MOST_PRINTED = 1000
_NO_CAUSE = ("precision", "unchecked-error", "warp-mask")  # right answers often have these
_UNKNOWN = ("wrong values", "")
_HIDDEN = "Its data is not shown. Think about sizes and values that the other cases do not have."


@dataclass(frozen=True)
class Feedback:
    """What the report says of the failures."""

    remarks: tuple[Remark, ...] = ()
    mistake: str = ""
    picture: str = ""


def findings_of(results: Sequence[CaseResult]) -> tuple[Finding, ...]:
    """Each bug once, errors first, as the smallest case shows it. Of a hidden case, only its kind and lines."""
    found: dict[object, Finding] = {}
    for result in sorted(results, key=smallest_first):
        for finding in result.findings:
            if result.problem.case.hidden:
                message = f"{finding.kind} on line {finding.line}, in a hidden case"
                finding = replace(finding, message=message, count=1, _marks=Marks(), folded=())
            found.setdefault((finding.kind, finding.severity, finding.file, finding.line, finding.other_line), finding)
    return tuple(sorted(found.values(), key=lambda finding: finding.severity != "error"))


def explain(results: Sequence[CaseResult], submission: Submission) -> Feedback:
    """About the smallest case that fails, and then about any worse verdict that a larger one has."""
    failures = sorted((result for result in results if not result.passed), key=smallest_first)
    if not failures:
        return Feedback(_listed(findings_of(results)))
    # That is not about one case, and costs every mark, so it comes before whatever else went wrong.
    not_shared = [result for result in failures if result.mistake in parallel_work.MISTAKES]
    others = [result for result in failures if result not in not_shared]
    said = _about(others, submission) if others else Feedback()
    if not_shared:
        return Feedback((Remark(not_shared[0].complaint), *said.remarks), not_shared[0].mistake, said.picture)
    return said


def _about(failures: Sequence[CaseResult], submission: Submission) -> Feedback:
    """The smallest comes first."""
    result, worst = failures[0], min(failures, key=lambda result: VERDICTS.index(result.verdict))
    if result.problem.case.hidden:
        return Feedback(_hidden(worst), "a hidden case")
    remarks, mistake, picture = _facts("The smallest failing case is {}.", result, submission), result.mistake, ""
    if _is_plain(result):
        sentence, mistake, detail, picture = _wrong_values(failures, submission)
        causes = _causes(list(filter(_is_plain, failures)), mistake)
        if causes and mistake in ("not a number", _UNKNOWN[0]):  # where its sentence is only a guess
            sentence, mistake = "", causes[0].kind
        remarks = list(
            dict.fromkeys([*_listed(causes), *[Remark(sentence)] * bool(sentence), *remarks, Remark(detail)])
        )
    remarks += _printed(result)
    if worst is result:
        return Feedback(tuple(remarks), mistake, picture)
    if worst.problem.case.hidden:
        return Feedback((*remarks, *_hidden(worst)), mistake, picture)
    errors = [finding for finding in worst.findings if finding.severity == "error"]
    if mistake in patterns.MISPLACED and errors and all(finding.kind == "uninitialized" for finding in errors):
        # What was not written is no cause here, so the finding's own cure would mislead.
        place = Place(errors[0].file, errors[0].line or 0)
        follows = f"With {worst.problem.label}, {place} also uses a value that nothing has set. Mend the above first."
        return Feedback((*remarks, Remark(follows)), mistake, picture)
    remarks += _facts("It does worse with {}.", worst, submission)
    return Feedback(tuple(dict.fromkeys(remarks)), worst.mistake, picture)


def _is_plain(result: CaseResult) -> bool:
    """Its values are wrong, and nothing else is."""
    return result.verdict == "wrong-answer" and not result.complaint and not result.problem.case.hidden


def _causes(failures: Sequence[CaseResult], pattern: str) -> list[Finding]:
    """The warnings that can account for wrong values."""
    harmless = _NO_CAUSE if pattern == "not a number" else (*_NO_CAUSE, "nan")
    return [finding for finding in findings_of(failures) if finding.kind not in harmless]


def _wrong_values(failures: Sequence[CaseResult], submission: Submission) -> tuple[str, str, str, str]:
    """A pattern's sentence and its name, the first wrong element, and the picture."""
    from gpulab.views.verdicts import elements_svg

    result, plain = failures[0], list(filter(_is_plain, failures))
    # A pattern shows best in a large case, and the details in a small one.
    large, small = (_evidence(each, submission) for each in (plain[-1], result))
    mistake, sentence = patterns.recognise(large) or patterns.recognise(small) or _UNKNOWN
    if mistake == "never written" and result.outcome.transfers.get("copies_to_host") == 0:
        sentence += " Nothing was copied from the device back to the host."
    picture = elements_svg(small.label, small.wrong, small.untouched)
    return sentence, mistake, wrong_element.describe(result, small, submission), picture


def _hidden(result: CaseResult) -> tuple[Remark, ...]:
    sentence = f"A hidden case {'runs out of time' if result.verdict == 'timeout' else 'fails'}. {_HIDDEN}"
    return Remark(sentence), *_listed(findings_of([result]))


def _printed(result: CaseResult) -> list[Remark]:
    if not (result.outcome.trace and (printed := result.trace.printed)):
        return []
    cut = "\n..." if len(printed) > _MOST_PRINTED else ""
    return [Remark("In that case it printed:"), Remark(printed[:_MOST_PRINTED].rstrip() + cut, listing=True)]


def _facts(opening: str, result: CaseResult, submission: Submission) -> list[Remark]:
    """Which case it is, and what was reported of it."""
    place = "" if result.device.kind == "sim" else f", on {result.device.name}"
    remarks = [Remark(opening.format(f"{result.problem.label or 'the first'}{place}"))]
    if result.complaint:
        remarks.append(Remark(result.complaint, listing="\n" in result.complaint))
    remarks += _listed(findings_of([result]))
    if any(finding._advice == "no_size" for finding in result.findings) and not result.outcome.own_launch:
        fixed_launch = submission.exercise.launch_line == "refused"
        how = "give the array a fixed size" if fixed_launch else "ask in a comment line: `launch: shared_bytes=1024`"
        remarks.append(Remark(f"Here the exercise makes the launch, so {how}."))
    return remarks + [Remark(note) for note in result.outcome.notes]


def smallest_first(result: CaseResult) -> tuple[bool, int]:
    return result.problem.case.hidden, result.problem.size


def _listed(findings: Sequence[Finding]) -> tuple[Remark, ...]:
    return tuple(
        Remark(f"{'warning: ' * (finding.severity == 'warning')}{finding}", listing=True)
        for finding in findings[:_MOST_FINDINGS]
    )


def _evidence(result: CaseResult, submission: Submission) -> patterns.Evidence:
    outcome = result.outcome
    assert result.mismatch
    facts = vars(replace(result.mismatch, untouched=wrong_element.never_written(outcome, result.mismatch)))
    grid, block = (outcome.launches[-1].grid, outcome.launches[-1].block) if outcome.launches else (None, None)
    label, words, is_fixed = outcome.name_of(result.mismatch.name), submission.words, not outcome.own_launch
    return patterns.Evidence(**facts, label=label, words=words, grid=grid, block=block, fixed_launch=is_fixed)
