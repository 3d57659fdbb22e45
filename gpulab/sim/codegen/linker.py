"""Finds what a kernel calls, gives each function its rows and local memory, and joins their code."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gpulab.model.errors import NotSimulated
from gpulab.model.signatures import Variable
from gpulab.sim.codegen import barriers, calls, frames
from gpulab.sim.codegen.emitter import HostCall
from gpulab.sim.codegen.functions import STACK, Plan, lower
from gpulab.sim.codegen.probes import Probe
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.registers import Late, Rows
from gpulab.sim.codegen.storage import Storage
from gpulab.sim.engine import layout
from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx import reader
from gpulab.sim.frontend.ptx.syntax import Declaration, Function, Module, Register, Statement, Symbol, aligned

STACK_BYTES = 16 << 10
STACK_NAME = "the stack of recursive calls"
MAX_LOCAL_BYTES = 512 << 10  # as on the hardware


def link(
    module: Module,
    entry: str,
    variables: Mapping[str, Variable],
    overruns: frozenset[int],
    checking: bool,
    probe: Probe | None = None,
) -> Program:
    """With `checking`, the code also tells the checks where variables begin and end."""
    kernel = module.functions[entry]
    storage, rows = Storage(module, kernel, {**variables, "@stack": Variable(STACK_NAME, "local")}, overruns), Rows()
    for axis in "xyz":
        rows.constant(Late("special", f"%ctaid.{axis}"), 4)
    # A return address that was lost to a full stack is zero.
    code: list[dict[str, Any]] = [{"op": layout.HOST, "host": HostCall("stack overflow")}]
    starts = {}
    with reader.understood(f"`{entry}`"):
        plans = _plan(module, kernel, storage, checking)
        if any(barriers.counts_at_zero(each) for plan in plans.values() for each in plan.statements):
            plans = {name: plan.probed(barriers.as_named) for name, plan in plans.items()}
        if probe:
            plans = {name: plan.probed(probe) for name, plan in plans.items()}
        for name in reversed(plans):  # callees lie lowest, so that lanes in a call run before those past it
            starts[name] = len(code)
            for instruction in lower(plans[name], plans, storage, rows, checking):
                if instruction["op"] == layout.BRANCH:
                    instruction["target"] += starts[name]
                code.append(instruction)
    code.append({"op": layout.EXIT})
    for instruction in code:
        if instruction["op"] == layout.CALL:
            instruction["target"] = starts[instruction["target"]]
    if storage.local_bytes > MAX_LOCAL_BYTES:
        raise NotSimulated(
            f"Each thread needs {storage.local_bytes:,} bytes of local arrays, and no GPU gives more than 512 KiB. "
            "Make them smaller."
        )
    return Program(code, starts[entry], rows, storage, checking)


def _pointed_at(module: Module) -> list[str]:
    """The functions that a pointer can lead to: those in a table, and those whose address is moved to a register."""
    names = {
        name for item in module.variables.values() for text in item.initial for name in re.findall(r"[\w$]+", text)
    }
    for function in module.functions.values():
        for statement in function.body.statements:
            if not calls.is_call(statement):
                names.update(operand.name for operand in statement.operands if isinstance(operand, Symbol))
    return [name for name, function in module.functions.items() if name in names and not function.is_entry]


def _plan(module: Module, kernel: Function, storage: Storage, checking: bool) -> dict[str, Plan]:
    """Callers come before callees."""
    names, edges, bodies, structs = [kernel.name], {}, [], dict[str, int]()
    for number, name in enumerate(names):  # it grows as callees are found
        function = module.functions[name]
        indirect = any(
            isinstance(calls.parts(item)[1], Register) for item in filter(calls.is_call, function.body.statements)
        )
        bodies.append(calls.rewrite(function, _pointed_at(module) if indirect else [], structs))
        called = [getattr(item.operands[0], "name", "") for item in bodies[-1] if item.opcode == "call"]
        called = [callee for callee in dict.fromkeys(called) if callee in module.functions and callee != kernel.name]
        names += [callee for callee in called if callee not in names]
        edges[number] = [names.index(callee) for callee in called]
    groups = graphs.components(range(len(names)), edges.__getitem__)
    if any(len(group) > 1 or group[0] in edges[group[0]] for group in groups):
        structs["@stack"] = STACK_BYTES
        bodies[0].insert(0, Statement("mov.u64", (STACK, Symbol("@stack"))))
    for name, size in structs.items():
        storage.add_local("", name, storage.local_bytes, size)
    levels, bases = [0] * len(names), [storage.local_bytes] * len(names)
    plans = {}
    for group in groups:
        is_cycle = len(group) > 1 or group[0] in edges[group[0]]
        level, base = max(levels[number] for number in group), max(bases[number] for number in group)
        for number in group:
            function = module.functions[names[number]]
            statements, end = _place_locals(function, bodies[number], storage, base, checking, is_cycle)
            cycle = frozenset(names[member] for member in group if is_cycle)
            plans[function.name] = Plan(function, statements, level, range(base, end), cycle)
            level, base = level + 1, end
        for callee in (callee for number in group for callee in edges[number]):
            levels[callee], bases[callee] = max(levels[callee], level), max(bases[callee], base)
    return plans


def _place_locals(
    function: Function, statements: Sequence[Statement], storage: Storage, start: int, checking: bool, is_cycle: bool
) -> tuple[Sequence[Statement], int]:
    by_value = {item.name: item for item in function.parameters if item.is_array and not function.is_entry}
    arrays = {name: item for name, item in function.body.declarations.items() if item.space == "local"}
    if is_cycle:
        statements, arrays = _on_the_stack(statements, arrays), {}
    for name, declared in (by_value | arrays).items():
        pieces = {name: range(declared.size)}
        if checking and name.startswith("__local_depot"):
            statements, pieces = frames.split(statements, declared, storage.variables)
            statements = list(frames.with_overruns(statements, pieces, storage.overruns))
        for symbol, extent in pieces.items():
            storage.add_local(function.name, symbol, start + extent.start, len(extent))
        start = aligned(start + declared.size, 16)
    return statements, start


def _on_the_stack(statements: Sequence[Statement], arrays: Mapping[str, Declaration]) -> list[Statement]:
    """Each call of a recursive function needs local arrays of its own."""
    pointers = {Symbol(name): Register(name, 8) for name in arrays}
    result = []
    for pointer, declared in zip(pointers.values(), arrays.values(), strict=True):
        result += [
            Statement("mov.u64", (pointer, STACK)),
            Statement("add.u64", (STACK, STACK, aligned(declared.size, 16))),
        ]
    for statement in statements:
        if pointers and statement.opcode.startswith("ret"):
            result.append(statement._replace(opcode="mov.u64", operands=(STACK, next(iter(pointers.values())))))
        operands = tuple(pointers.get(item, item) if isinstance(item, Symbol) else item for item in statement.operands)
        result.append(statement._replace(operands=operands))
    return result
