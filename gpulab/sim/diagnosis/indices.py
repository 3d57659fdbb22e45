"""The usual index, `blockIdx * blockDim + threadIdx`, written wrongly."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from gpulab.model.findings import Finding
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim.diagnosis.evidence import Evidence, fold
from gpulab.sim.report.stories import Story

# A built-in becomes a letter and an axis: Block index, block Dimension, Thread index or Grid dimension.
_FIELDS = {"B": "block_index", "D": "block_size", "T": "thread_index", "G": "grid_size"}
_TOKEN = r"@[BDTG]\d"
_FORMULA = re.compile(rf"(?<![*/%-])(?<!@[BDTG]\d\+){_TOKEN}(?:[+*]{_TOKEN})+(?![*/%]|[+*]@)")
_MISTAKES = {
    "B+D+T": "{B} and {D} are added, not multiplied",
    "B+DT": "{T} is multiplied by {D}, where {B} should be",
    "BG+T": "{B} is multiplied by the number of {w.block}s, not by their size",
    "B+T": "{B} is not multiplied by {D}",
    "BT": "{B} is multiplied by {T}",
    "BD+T": "{B} is multiplied by the {w.block}'s size along another axis",
}
_SYMPTOMS = ("same_element", "lost_update", "test_then_set", "between_blocks", "past_end")  # by their advice


class Formula(NamedTuple):
    line: int
    shape: str  # its terms and their factors in order, such as "BD+T"
    axis: int  # of its block index
    mixes_axes: bool  # a block index and a block size


def builtin_pattern(template: str, axis: str) -> str:
    """Under any name of the module or the item that it belongs to."""
    return r"(?:\w+\.)*" + re.escape(re.sub(r"^(cuda|item)\.", "", template).format(axis=axis)) + r"(?!\w)"


@functools.lru_cache(maxsize=16)
def _formulas(code: tuple[tuple[int, str], ...], words: Vocabulary) -> list[Formula]:
    tokens = {
        builtin_pattern(getattr(words, field), name): f"@{letter}{axis}"
        for letter, field in _FIELDS.items()
        for axis, name in enumerate(words.axes)
    }
    found = []
    for line, text in code:
        text = re.sub(r"(?<!\w) +| +(?!\w)", "", text)
        for pattern, token in tokens.items():
            text = re.sub(rf"(?<!\w){pattern}", token, text)
        for name, token in re.findall(rf"(\w+)=({_TOKEN})(?=[,;]|$)", text):
            if sum(len(re.findall(rf"\b{name}\s*[-+*/|&<>]*=(?!=)", other)) for _, other in code) == 1:
                tokens[rf"{name}\b"] = token
        for formula in _FORMULA.findall(text):
            axes = dict(re.findall(r"@(\w)(\d)", formula))
            shape = "+".join(sorted("".join(sorted(re.findall("[A-Z]", term))) for term in formula.split("+")))
            if "B" in axes and axes["B"] == axes.get("T"):
                found.append(Formula(line, shape, int(axes["B"]), axes.get("D", axes["B"]) != axes["B"]))
    return [each for each in found if each.shape in _MISTAKES and (each.shape != "BD+T" or each.mixes_axes)]


def _mistaken(evidence: Evidence, findings: list[Finding]) -> Iterator[Formula]:
    """Some of these are right for a square launch or a sliding window, so they need a symptom."""
    grid, block = evidence.launch.grid, evidence.launch.block
    for formula in _formulas(evidence.code, evidence.explainer.words):
        is_oblong = grid[formula.axis] != block[formula.axis] and grid[formula.axis] > 1
        is_never_right = formula.shape == "B+D+T" or (formula.shape in ("B+DT", "BG+T") and is_oblong)
        if is_never_right or (grid[formula.axis] > 1 and any(each._advice == "same_element" for each in findings)):
            yield formula


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    words = evidence.explainer.words
    for formula in _mistaken(evidence, findings):
        names = {
            letter: getattr(words, field).format(axis=words.axes[formula.axis]) for letter, field in _FIELDS.items()
        }
        told = {
            "mistake": _MISTAKES[formula.shape].format(w=words, **names),
            "right": "{B} * {D} + {T}".format(**names),
        }
        cause = evidence.explainer.tell(Story("index", "wrong_index", severity="warning", words=told), formula.line)
        findings = fold(cause, findings, lambda each: each._advice in _SYMPTOMS)
    return findings
