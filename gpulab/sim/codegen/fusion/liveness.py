"""Which rows of a linked program will be read again."""

from collections.abc import Mapping, Sequence
from typing import Any

from gpulab.sim.engine import layout
from gpulab.sim.frontend import graphs

Code = Sequence[Mapping[str, Any]]


def _reads_and_writes(instruction: Mapping[str, Any]) -> tuple[set[int], set[int]]:
    """Only what is surely overwritten counts as written."""
    rows, outputs = instruction.get("operands", ()), instruction.get("outputs", 0)
    read = {*rows[outputs : outputs + instruction.get("inputs", 0)]}
    read.update(instruction.get(field, 0) for field in ("guard", "pointer", "frame", "covers"))
    read.update(instruction.get("also_reads", ()))
    if call := instruction.get("host"):
        read.update(row for row, _ in call.rows)
    overwrites = instruction["op"] in (layout.COMPUTE, layout.LOAD, layout.SAMPLE) and not instruction.get("guard")
    return read, set(rows[:outputs] if overwrites else ())


def live_before(code: Code) -> dict[int, set[int]]:
    returns = [pc + 1 for pc, instruction in enumerate(code) if instruction["op"] == layout.CALL]
    successors, reads, writes = {}, {}, {}
    for pc, instruction in enumerate(code):
        op = instruction["op"]
        jumps = [instruction["target"]] if op in (layout.BRANCH, layout.CALL) else returns * (op == layout.RETURN)
        goes_on = instruction.get("guard") or op not in (layout.BRANCH, layout.RETURN, layout.EXIT)
        successors[pc] = [*jumps, pc + 1] if goes_on else jumps
        reads[pc], writes[pc] = _reads_and_writes(instruction)
    return graphs.live_before(successors, reads, writes)
