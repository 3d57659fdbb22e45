"""A kernel's code as numbered stretches of straight statements, and the loops around them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gpulab.sim.codegen.flow import BasicBlock
from gpulab.sim.codegen.registers import reads_and_writes
from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import Address, Function, Register, Statement, Symbol

_COUNTS = ("add", "sub", "mov")
_INTEGERS = {f"{kind}{bits}" for kind in "bsu" for bits in (32, 64)}
_POLLS = {"atom", "volatile", "acquire", "relaxed", "mbarrier"}


@dataclass(frozen=True)
class Stretch:
    """Statements that run together. A barrier or a jump is the last."""

    function: str
    statements: tuple[Statement, ...]
    loops: tuple[int, ...]  # those around it, outermost first


@dataclass(frozen=True)
class Loop:
    blocks: tuple[int, ...]  # the first is its head
    line: int
    leads_to: int | None  # where it goes when it ends
    tests: tuple[Statement, ...]  # the comparisons of a counter that may end it
    counters: tuple[Register, ...]
    is_counted: bool  # one test alone ends it
    waits: bool  # for what another thread does
    is_rolled: bool  # a pragma forbids unrolling it


@dataclass
class Outline:
    stretches: list[Stretch] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)  # the first stretch of each loop

    def writers(self) -> dict[str, dict[Register, list[Statement]]]:
        """For each function, the statements that write each register."""
        found: dict[str, dict[Register, list[Statement]]] = {}
        for stretch in self.stretches:
            own = found.setdefault(stretch.function, {})
            for statement in stretch.statements:
                for register in reads_and_writes(statement)[1]:
                    own.setdefault(register, []).append(statement)
        return found

    def heeds_data(self) -> tuple[bool, bool]:
        """Can a value from memory decide which statements run? Can it decide an address?"""
        writers, found = self.writers(), [False, False]
        for name, own in writers.items():
            statements = [each for stretch in self.stretches if stretch.function == name for each in stretch.statements]
            deciding = [Statement("", (), guard=each.guard) for each in statements if each.guard]
            addresses = [item for each in statements for item in each.operands if isinstance(item, Address)]
            for index, users in enumerate((deciding, [Statement("st", tuple(addresses))])):
                found[index] |= any(_is_data(each, len(writers) > 1) for each in _sources(users, own))
        return found[0], found[1]


def _is_data(statement: Statement, has_calls: bool) -> bool:
    if statement.opcode.startswith("ld.param"):
        return has_calls
    return statement.opcode.startswith(("ld", "atom", "tex", "call", "wmma.load"))


def _sources(statements: Iterable[Statement], writers: Mapping[Register, list[Statement]]) -> list[Statement]:
    """These, and all that their inputs come from."""
    return graphs.reachable(
        statements, lambda user: (each for read in reads_and_writes(user)[0] for each in writers.get(read, ())), key=id
    )


def loops_of(function: Function, blocks: Mapping[int, BasicBlock]) -> Iterator[Loop]:
    """In the order of their heads. `flow.arrange` keeps each in one piece, with one jump back at its end."""
    order = list(blocks)
    labels = {Symbol(name) for name in re.findall(r'([\w$]+):\s*\.pragma "nounroll"', function.text)}
    pairs = itertools.pairwise(function.body.statements)
    rolled = {id(first) for label, first in pairs if label.opcode == "label" and label.operands[0] in labels}
    ends = {to: end for end, number in enumerate(order) for to in blocks[number].successors if to in order[: end + 1]}
    for start, head in enumerate(order):
        if head in ends:
            yield _loop(
                blocks, order[start : ends[head] + 1], any(id(each) in rolled for each in blocks[head].statements)
            )


def _loop(blocks: Mapping[int, BasicBlock], numbers: Sequence[int], is_rolled: bool) -> Loop:
    writers: dict[Register, list[Statement]] = {}
    early: dict[Register, None] = {}  # read before they are written
    for statement in (each for number in numbers for each in blocks[number].statements):
        read, written = reads_and_writes(statement)
        early |= {register: None for register in read if register not in writers}
        for register in written:
            writers.setdefault(register, []).append(statement)
    carried = [register for register in early if register in writers and register.width]

    def inputs(statements: list[Statement]) -> set[Register]:
        return {register for each in _sources(statements, writers) for register in reads_and_writes(each)[0]}

    exits = [(blocks[number], to) for number in numbers for to in blocks[number].successors if to not in numbers]
    deciding = _sources([Statement("bra", (), guard=block.guard) for block, _ in exits], writers)
    comparisons = [each for each in deciding if each.opcode.startswith("setp")]
    waits = any(_POLLS & set(each.opcode.split(".")) for each in deciding)
    tests = [each for each in comparisons if _is_integer(each) and not waits and inputs([each]) & set(carried)]
    tested = inputs(list(tests))
    counters = [
        register
        for register in carried
        if all(map(_is_integer, writers[register]))
        and (register in tested or all(each.opcode.startswith(_COUNTS) for each in writers[register]))
    ]
    tests = [each for each in tests if set(counters) >= inputs([each]) & set(carried)]  # or else it cannot be moved on
    # Numba and SYCL test one counter in several ways, and none of those depends on data.
    is_counted = all(each in tests for each in comparisons) and (
        len(tests) == 1 or not any(each.opcode.startswith(("ld", "call", "shfl", "vote")) for each in deciding)
    )
    line = next((block.line for block, _ in exits if block.line), blocks[numbers[-1]].line)
    leads_to = exits[-1][1] if exits else None
    return Loop(tuple(numbers), line, leads_to, tuple(tests), tuple(counters), is_counted, waits, is_rolled)


def _is_integer(statement: Statement) -> bool:
    return statement.opcode.rpartition(".")[2] in _INTEGERS
