"""Which registers a function needs at once, and the rows that hold them.

PTX uses a new register for each value. A row for each would not fit the processor's cache, so the
many that live only within a few statements take turns in a few rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from gpulab.sim.codegen.flow import BasicBlock
from gpulab.sim.engine.layout import ROW_HEADER, WARP_SIZE
from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import Address, Group, Negated, Operand, Register, Statement

_NO_RESULT = frozenset({"st", "sust", "red", "call", "prefetch", "prefetchu", "nanosleep", "cp", "gpulab"})


def _registers(operands: Iterable[Operand | None]) -> Iterator[Register]:
    for operand in operands:
        if isinstance(operand, Register):
            yield operand
        elif isinstance(operand, Address):
            yield from _registers([operand.base])
        elif isinstance(operand, Group):
            yield from _registers(operand.items)
        elif isinstance(operand, Negated):
            yield operand.register


def reads_and_writes(statement: Statement) -> tuple[list[Register], list[Register]]:
    name = statement.opcode.partition(".")[0]
    has_result = ".red." in statement.opcode if name in ("bar", "barrier") else name not in _NO_RESULT
    has_result = has_result or statement.opcode.startswith("gpulab.undefined")
    has_result = has_result and not (statement.operands and isinstance(statement.operands[0], Address))
    read = list(_registers((*statement.operands[has_result:], statement.guard)))
    return read, list(_registers(statement.operands[:has_result]))


def count_reads(blocks: Mapping[int, BasicBlock]) -> Counter[Register]:
    reads = Counter(_registers(block.guard for block in blocks.values()))
    for block in blocks.values():
        reads.update(register for statement in block.statements for register in reads_and_writes(statement)[0])
    return reads


@dataclass(frozen=True)
class Usage:
    numbers: dict[Register, int]  # registers of one width with the same number share a row
    lasting: list[Register]  # those that hold a value across a jump or a call
    unset: dict[Register, int]  # those that may be read before they are written, and a line that reads each


def analyse(blocks: Mapping[int, BasicBlock]) -> Usage:
    """Registers whose names start with `@` belong to the whole program, and are left out."""
    lasting: dict[Register, int] = {}
    reads: dict[int, set[Register]] = {number: set() for number in blocks}
    writes: dict[int, set[Register]] = {number: set() for number in blocks}
    touches: list[list[Register]] = []
    for number, block in blocks.items():
        recent: set[Register] = set()
        for statement in (*block.statements, Statement("call", (), block.line, block.guard)):
            read, written = reads_and_writes(statement)
            for register in read:
                if register not in recent:
                    lasting[register] = lasting.get(register) or statement.line
                if register not in writes[number]:
                    reads[number].add(register)
            if not statement.guard:
                recent.update(written)
                writes[number].update(written)
            if statement.opcode.startswith("call"):
                recent.clear()
            touches.append(read + written)
    lasting = {register: line for register, line in lasting.items() if register.name[0] != "@"}
    unset = graphs.live_before({number: block.successors for number, block in blocks.items()}, reads, writes)[0]
    return Usage(_share(lasting, touches), list(lasting), {r: line for r, line in lasting.items() if r in unset})


def _share(lasting: Iterable[Register], touches: list[list[Register]]) -> dict[Register, int]:
    counts = {0: 0, 4: 0, 8: 0}
    free: dict[int, list[int]] = {0: [], 4: [], 8: []}
    numbers: dict[Register, int] = {}

    def take(register: Register) -> None:
        if not free[register.width]:
            free[register.width].append(counts[register.width])
            counts[register.width] += 1
        numbers[register] = free[register.width].pop()

    for register in lasting:
        take(register)
    last = {r: place for place, touched in enumerate(touches) for r in touched if r not in numbers and r.name[0] != "@"}
    for place, touched in enumerate(touches):
        for register in touched:
            if register in last and register not in numbers:
                take(register)
        for register in touched:
            if last.get(register) == place:
                free[register.width].append(numbers[register])
                del last[register]
    return numbers


@dataclass(frozen=True)
class Late:
    """A value that is the same throughout a launch, but not known before it."""

    kind: str  # "special" register, module "variable", or kernel "parameter"
    name: str
    offset: int = 0
    type: str = ""


@dataclass
class Rows:
    """Gives out offsets in a warp's register file: constants below its start, and registers above."""

    registers: dict[object, int] = field(default_factory=dict)
    constants: dict[tuple[int | Late, int], int] = field(default_factory=dict)
    register_bytes: int = 0
    constant_bytes: int = 0

    def register(self, key: object, width: int) -> int:
        if (key, width) not in self.registers:
            self.registers[key, width] = self.register_bytes + ROW_HEADER
            self.register_bytes += ROW_HEADER + WARP_SIZE * max(width, 2)
        return self.registers[key, width]

    def constant(self, value: int | Late, width: int) -> int:
        if (value, width) not in self.constants:
            self.constant_bytes += ROW_HEADER + WARP_SIZE * width
            self.constants[value, width] = ROW_HEADER - self.constant_bytes
        return self.constants[value, width]
