"""Lowers one function: its blocks in order, their jumps, and its calls."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gpulab.sim.codegen import calls, flow, instructions, peephole, registers, simplify
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import FRAME, Emitter, HostCall
from gpulab.sim.codegen.probes import Probe
from gpulab.sim.codegen.registers import Late, Rows
from gpulab.sim.codegen.storage import Storage
from gpulab.sim.codegen.unset import traced
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import (
    TYPE_BYTES,
    Address,
    Function,
    Group,
    Negated,
    Register,
    Statement,
    Symbol,
    aligned,
)

STACK = Register("@stack", 8)
_PREDICATE_AS_WORD = Register("@spilled", 4)
_INTEGER_DIVISION = re.compile(r"(?:div|rem)\.([su]\d+)")
# The functions that Python serves, and the sizes of their result and their arguments.
HOST_FUNCTIONS = {
    "vprintf": (4, 8, 8),
    "__assertfail": (4, 8, 8, 4, 8),
    "malloc": (8, 8),
    "free": (4, 8),
    "__gpulab_report": (4, 4, 8),
}


@dataclass(frozen=True)
class Plan:
    """A function after its statements have been rewritten, and its place among the others."""

    function: Function
    statements: Sequence[Statement]
    level: int
    frame: range  # its bytes of each thread's local memory
    cycle: frozenset[str]  # the functions that it calls and that can call it again

    def probed(self, probe: Probe) -> "Plan":
        return replace(self, statements=[new for old in self.statements for new in probe(old)])


@dataclass
class FunctionLowering:
    plan: Plan
    plans: dict[str, Plan]
    storage: Storage
    checking: bool

    def lower(self, rows: Rows) -> list[dict[str, Any]]:
        """A jump's target is an index into this list, and a call's is a function's name."""
        function = self.plan.function
        blocks = flow.arrange(self.plan.statements)
        if self.checking:
            simplify.drop_copies(blocks)
            peephole.fuse(blocks)
        value_of = functools.partial(self.storage.value_of, function)
        is_kernel = function is self.storage.kernel
        out = Emitter(rows, registers.analyse(blocks), self.plan.level, value_of, is_kernel, self.checking)
        if self.checking:
            self._forget(out)
        starts, numbers = {}, list(blocks)
        for number, following in zip(numbers, [*numbers[1:], None], strict=True):
            starts[number] = len(out.code)
            for statement in blocks[number].statements:
                instructions.lower(out, statement, self._special)
            self._jumps(out, blocks[number], following)
        for instruction in out.code:
            if instruction["op"] == layout.BRANCH:
                instruction["target"] = starts[instruction["target"]]
        return out.code

    def _forget(self, out: Emitter) -> None:
        """A function's variables start with no value."""
        if self.plan.frame:
            out.emit(layout.ENTER, target=self.plan.frame.start, size=len(self.plan.frame))
        unset = {register: line for register, line in out.usage.unset.items() if line}
        for register, variable, line in traced(self.plan.function.name, self.plan.statements, unset):
            out.emit(layout.UNDEFINED, [out.row(register)], line=line, unset=variable)

    @staticmethod
    def _jumps(out: Emitter, block: flow.BasicBlock, following: int | None) -> None:
        guard, taken, otherwise = block.guard, block.taken, block.next
        if guard and taken == following:
            guard, taken, otherwise = guard.register if isinstance(guard, Negated) else Negated(guard), otherwise, taken
        if guard:
            out.begin(Statement("bra", (), block.line, guard))
            out.emit(layout.BRANCH, target=taken, leaves_loop=block.leaves_loop)
        if otherwise not in (None, following):
            out.begin(Statement("bra", (), block.line))
            out.emit(layout.BRANCH, target=otherwise)

    def _special(self, out: Emitter, statement: Statement) -> bool:
        """Lower the statements that depend on their function. False for any other."""
        opcode, operands = statement.opcode, statement.operands
        if self.checking and (division := _INTEGER_DIVISION.fullmatch(opcode)):
            instructions.check_division(out, operands[2], division[1], layout.ZERO_DIVISOR)
        if opcode == "call" and isinstance(operands[0], Symbol):
            self._call(out, statement, operands[0].name)
        elif opcode in ("ret", "ret.uni", "exit"):
            out.emit(layout.EXIT if out.is_kernel or opcode == "exit" else layout.RETURN)
        elif opcode == "copy struct":
            to, source = (
                self.storage.find_local(self.plan.function, getattr(item, "name", "")) for item in operands[:2]
            )
            if not (to and source):
                raise Unsupported
            out.emit(layout.COPY, target=to.start, offset=source.start, size=min(to.size, source.size))
        else:
            return opcode.startswith("ld.param") and out.is_kernel and self._read_parameter(out, statement)
        return True

    def _read_parameter(self, out: Emitter, statement: Statement) -> bool:
        """A kernel's parameter is the same in all threads, so it is put in a row before the launch."""
        (value, address), kind = statement.operands, statement.opcode.rpartition(".")[2]
        sizes = {Symbol(parameter.name): parameter.size for parameter in self.plan.function.parameters}
        if not (isinstance(address, Address) and isinstance(address.base, Symbol) and address.base in sizes):
            return False
        for index, item in enumerate(value.items if isinstance(value, Group) else [value]):
            offset = address.offset + index * TYPE_BYTES[kind]
            if not (0 <= offset <= sizes[address.base] - TYPE_BYTES[kind] and 0 < TYPE_BYTES[kind] <= 8):
                raise Unsupported
            row = out.constant(Late("parameter", address.base.name, offset, kind))
            out.compute(f"mov.{kind}", [out.row(item, kind)], [row])
        return True

    def _call(self, out: Emitter, statement: Statement, name: str) -> None:
        if name in self.plans:
            # A function has one set of rows, so across a call that may re-enter it they go on a stack.
            saved = [FRAME, *out.usage.lasting] if name in self.plan.cycle else []
            _lower_all(out, _pushes(saved), statement.line)
            out.begin(statement)
            frame = out.rows.register((self.plans[name].level, FRAME.name), 8)
            out.emit(layout.CALL, [(frame, 8)], target=name)
            _lower_all(out, _pops(saved), statement.line)
        elif name in HOST_FUNCTIONS:
            result, *arguments = HOST_FUNCTIONS[name]
            passed = [calls.parameter_register(f"@argument{index}", size) for index, size in enumerate(arguments)]
            rows = [out.row(register) for register in (calls.parameter_register("@result0", result), *passed)]
            out.emit(layout.HOST, rows[:1], host=HostCall(name, rows=tuple(rows)))
        else:
            out.emit(layout.HOST, host=HostCall("unsupported", f"the function `{name}`"))


def _lower_all(out: Emitter, statements: Iterable[Statement], line: int) -> None:
    for statement in statements:
        instructions.lower(out, statement._replace(line=line))


def _pushes(saved: list[Register]) -> Iterator[Statement]:
    for index, register in enumerate(saved):
        if not register.width:
            yield Statement("selp.u32", (_PREDICATE_AS_WORD, 1, 0, register))
            register = _PREDICATE_AS_WORD
        yield Statement(f"st.b{8 * register.width}", (Address(STACK, 8 * index), register))
    if saved:
        yield Statement("add.u64", (STACK, STACK, aligned(8 * len(saved), 16)))


def _pops(saved: list[Register]) -> Iterator[Statement]:
    if saved:
        yield Statement("sub.u64", (STACK, STACK, aligned(8 * len(saved), 16)))
    for index, register in enumerate(saved):
        held = register if register.width else _PREDICATE_AS_WORD
        yield Statement(f"ld.b{8 * held.width}", (held, Address(STACK, 8 * index)))
        if not register.width:
            yield Statement("setp.ne.u32", (register, held, 0))
