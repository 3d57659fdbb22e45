"""Traces a register that may be read before it is written back to the learner's variable.

A compiler gives one variable many registers, and copies between them on lines that do not mention it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gpulab.sim.codegen.registers import reads_and_writes
from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import Register, Statement


@dataclass(frozen=True)
class Unset:
    """A variable with no value at the start of a function, or else a result that has none for some `cause`."""

    function: str = ""
    registers: tuple[str, ...] = ()  # the one that is unset, then those that it is copied to, nearest first
    is_set_somewhere: bool = False
    cause: str = ""


def traced(
    function: str, statements: Sequence[Statement], unset: Mapping[Register, int]
) -> Iterator[tuple[Register, Unset, int]]:
    """`unset` has a line that reads each register. If that only copies it, the first that does more is given."""
    targets, uses, all_written = defaultdict(list), [], set()
    for statement in statements if unset else ():
        read, written = reads_and_writes(statement)
        all_written.update(written)
        if statement.opcode.startswith("mov.") and len(read) == len(written) == 1 and written[0].name[0] != "@":
            targets[read[0]].append(written[0])
        elif statement.line:
            uses += [(register, statement.line) for register in read]
    for register, line in unset.items():
        copies = dict.fromkeys(graphs.reachable([register], targets.__getitem__))
        lines = [used_at for used, used_at in uses if used in copies]
        variable = Unset(function, tuple(copy.name for copy in copies), register in all_written)
        yield register, variable, lines[0] if lines and line not in lines else line
