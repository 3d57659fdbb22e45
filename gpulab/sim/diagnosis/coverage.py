"""A kernel of two or three dimensions whose launch has fewer, so that only its output's first rows are written."""

import re

import numpy as np

from gpulab.model.findings import Finding
from gpulab.model.traces import Array
from gpulab.model.vocabulary import count
from gpulab.sim.diagnosis.evidence import Evidence
from gpulab.sim.diagnosis.indices import builtin_pattern
from gpulab.sim.report.stories import Story

_LEAST_LITERAL = 8  # smaller numbers stand in any source


def _line_of_index(evidence: Evidence, axis: int) -> int:
    words = evidence.explainer.words
    patterns = [builtin_pattern(each, words.axes[axis]) for each in (words.block_index, words.global_index)]
    patterns += [rf"\bgrid\([{axis + 1}-3]\)", rf"gl_GlobalInvocationID\.x\w*{'xyz'[axis]}"]
    return next((line for line, text in evidence.code if re.search("|".join(patterns), text)), 0)


def _rows(evidence: Evidence, array: Array, covered: int) -> int:
    """How many rows the array has, if just its first `covered` were written. The kernel must know that number."""
    writers = array.writers
    if writers is None or not writers.size or writers[0] < 0 or writers[-1] >= 0:
        return 0
    written = int(np.count_nonzero(writers >= 0))
    rows, rest = divmod(writers.size * covered, written)
    if rest or (writers[:written] < 0).any():
        return 0
    known = [int.from_bytes(each, "little") for each in evidence.checked.regions.parameters if each.size in (4, 8)]
    is_written_out = rows >= _LEAST_LITERAL and any(re.search(rf"\b{rows}\b", text) for text in evidence.text)
    return rows if rows in known or rows in array.shape[:-1] or is_written_out else 0


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    launch, words = evidence.launch, evidence.explainer.words
    for axis, noun in (1, "row"), (2, "layer"):
        if launch.grid[axis] > 1 or f"%ctaid.{'xyz'[axis]}" not in evidence.checked.program.special_registers:
            continue
        covered = launch.block[axis]
        for number, array in enumerate(launch._arrays):
            if (rows := _rows(evidence, array, covered)) and (line := _line_of_index(evidence, axis)):
                told = {"axis": words.axes[axis], "covered": covered, "rows": count(rows, noun), "name": array.name}
                told["is_"] = "is" if covered == 1 else "are"
                story = Story("index", "too_few_dimensions", severity="warning", words=told)
                return [*findings, evidence.explainer.tell(story, line, array=number)]
    return findings
