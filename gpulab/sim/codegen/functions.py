"""Lowers one function: its blocks in order, their jumps, and its calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gpulab.sim.codegen import calls, flow, instructions, peephole, registers, simplify
from gpulab.sim.codegen.emitter import FRAME, Emitter, HostCall
from gpulab.sim.codegen.probes import Probe
from gpulab.sim.codegen.registers import Rows
from gpulab.sim.codegen.storage import Storage
from gpulab.sim.codegen.unset import traced
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import Address, Function, Negated, Register, Statement, aligned

STACK = Register("@stack", 8)
_PREDICATE_AS_WORD = Register("@spilled", 4)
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


def lower(plan: Plan, plans: Mapping[str, Plan], storage: Storage, rows: Rows, checking: bool) -> list[dict[str, Any]]:
    """A jump's target is an index into this list, and a call's is a function's name."""
    blocks, is_kernel = flow.arrange(plan.statements), plan.function is storage.kernel
    if checking:
        simplify.drop_copies(blocks)
        peephole.fuse(blocks)
    out = Emitter(rows, registers.analyse(blocks), plan.level, storage, plan.function, is_kernel, checking)
    if checking:
        _forget(out, plan)
    starts, numbers = {}, list(blocks)
    for number, following in zip(numbers, [*numbers[1:], None], strict=True):
        starts[number] = len(out.code)
        for statement in blocks[number].statements:
            if statement.opcode == "call":
                _call(out, statement, plans, plan.cycle)
            else:
                instructions.lower(out, statement)
        _jumps(out, blocks[number], following)
    for instruction in out.code:
        if instruction["op"] == layout.BRANCH:
            instruction["target"] = starts[instruction["target"]]
    return out.code


def _forget(out: Emitter, plan: Plan) -> None:
    """A function's variables start with no value."""
    if plan.frame:
        out.emit(layout.ENTER, target=plan.frame.start, size=len(plan.frame))
    unset = {register: line for register, line in out.usage.unset.items() if line}
    for register, variable, line in traced(plan.function.name, plan.statements, unset):
        out.emit(layout.UNDEFINED, [out.row(register)], line=line, unset=variable)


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


def _call(out: Emitter, statement: Statement, plans: Mapping[str, Plan], cycle: frozenset[str]) -> None:
    out.begin(statement)
    if (name := getattr(statement.operands[0], "name", "")) in plans:
        # A function has one set of rows, so across a call that may re-enter it they go on a stack.
        saved = [FRAME, *out.usage.lasting] if name in cycle else []
        _lower_all(out, _pushes(saved), statement.line)
        out.begin(statement)
        frame = out.rows.register((plans[name].level, FRAME.name), 8)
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
