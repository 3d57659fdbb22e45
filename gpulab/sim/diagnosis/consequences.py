"""Folds under a finding those that the same mistake led to."""

from gpulab.model.findings import Finding
from gpulab.sim.diagnosis.evidence import Evidence, fold


def under_probed(cause: Finding, findings: list[Finding]) -> list[Finding]:
    """An index that overflowed is the cause of the stray accesses where it is used."""
    far_off = "negative", "overflow", "unsigned", "advice"
    return fold(cause, findings, lambda each: each.kind == cause.kind and each._advice in far_off)


def _leads_to(evidence: Evidence, cause: Finding, other: Finding) -> bool:
    topic, advice = "".join(cause._subject[:1]), cause._advice
    if topic == "inner_index":
        shares_a_line = bool(evidence.lines_of(cause) & evidence.lines_of(other))
        is_swapped_too = advice == other._advice == "swapped" and other._subject == cause._subject
        return is_swapped_too or (other.kind in ("race", "uninitialized") and shares_a_line)
    if topic == "stray" and advice in ("no_size", "in_elements"):
        return other._subject == cause._subject
    # The same thread runs past the end of several arrays, for want of one guard.
    return advice == other._advice == "past_end" and cause._marks.threads[:1] == other._marks.threads[:1]


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    result = list(findings)
    for cause in findings:
        if cause.kind != "out-of-bounds" or not any(each is cause for each in result):
            continue
        led_to = [each for each in result if each is not cause and _leads_to(evidence, cause, each)]
        kept = (each for each in result if not any(each is other for other in led_to))
        result = [cause.explaining(led_to) if each is cause else each for each in kept]
    return result
