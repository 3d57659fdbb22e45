"""A literal that makes float32 arithmetic run in float64, in a kernel that never asks for that."""

import re

from gpulab.model.findings import Finding
from gpulab.sim.diagnosis.evidence import Evidence
from gpulab.sim.report.stories import Story

_NUMBER = r"(?<![\w.])(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?![\w.])"
_OPERAND = re.compile(rf"[-+*/]=?\s*({_NUMBER})|({_NUMBER})\s*[-+*/]")
_ON_PURPOSE = re.compile(r"double|float64|complex128|\bf8\b")
_MOST_QUOTED = 4


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """It goes by the optimised build's counters, since a compiler narrows what it can."""
    launch, listing = evidence.launch, evidence.explainer.listing
    if not (launch.counters.double_flops and evidence.code):
        return findings
    if any(map(_ON_PURPOSE.search, evidence.text[evidence.code[0][0] : evidence.code[-1][0] + 1])):
        return findings
    conversions = [(each.get("opcode", ""), each.get("line")) for each in evidence.checked.program.instructions]
    widening = {line for opcode, line in conversions if opcode.endswith(".f64.f32")}
    literals = {
        line: found[1] or found[2]
        for line, text in evidence.code
        if line in widening and (found := _OPERAND.search(text))
        if getattr(launch.lines.get(listing.key(line)), "double_flops", 0)
    }
    if not literals or any(array.dtype.char in "dD" for array in launch._arrays):
        return findings
    line, number = next(iter(literals.items()))
    words = {"number": number, "cure": evidence.explainer.words.single_literal.format(number=number)}
    notes = dict.fromkeys(list(literals)[:_MOST_QUOTED], "")
    story = Story("precision", "promotion", severity="warning", notes=notes, words=words)
    return [*findings, evidence.explainer.tell(story, line)]
