"""Rewrites PTX's passing of parameters as plain moves, and its indirect calls as direct ones.

A scalar travels in a register named like `@argument0`, and a struct in local memory of that name.
"""

from collections.abc import Iterator, Mapping, Sequence

from gpulab.sim.codegen.emitter import float_bits
from gpulab.sim.frontend.ptx.syntax import (
    TYPE_BYTES,
    Address,
    Declaration,
    Float,
    Function,
    Group,
    Negated,
    Operand,
    Register,
    Statement,
    Symbol,
)

CARRY = Register("%carry", 0)


def parameter_register(name: str, size: int) -> Register:
    return Register(name, 8 if size > 4 else 4)


def parts(call: Statement) -> tuple[tuple[Operand, ...], Operand, tuple[Operand, ...]]:
    """A call's results, its target and its arguments."""
    operands = list(call.operands)
    results = operands.pop(0) if isinstance(operands[0], Group) else None
    arguments = operands[1] if len(operands) > 1 else None
    return (
        results.items if isinstance(results, Group) else (),
        operands[0],
        arguments.items if isinstance(arguments, Group) else (),
    )


def is_call(statement: Statement) -> bool:
    return statement.opcode in ("call", "call.uni")


def rewrite(function: Function, pointed_at: Sequence[str], structs: dict[str, int]) -> list[Statement]:
    """`pointed_at` are the functions whose address is taken. The symbols that carry structs are added to `structs`."""
    declared: dict[str, Declaration] = {**function.body.declarations, **{item.name: item for item in function.results}}
    names = {item.name: f"@result{index}" for index, item in enumerate(function.results)}
    for call in filter(is_call, function.body.statements):
        results, _, arguments = parts(call)
        for role, group in (("result", results), ("argument", arguments)):
            if not all(isinstance(item, Symbol) for item in group):
                raise ValueError("a call passes something that is no parameter")
            names.update((item.name, f"@{role}{index}") for index, item in enumerate(group) if isinstance(item, Symbol))
    homes: dict[str, Register | Symbol] = {}
    for name, carrier in names.items():
        homes[name] = Symbol(carrier) if declared[name].is_array else parameter_register(carrier, declared[name].size)
        if declared[name].is_array:
            structs[carrier] = max(structs.get(carrier, 0), declared[name].size)
    statements = []
    for index, parameter in enumerate(() if function.is_entry else function.parameters):
        carrier = f"@argument{index}"
        if parameter.is_array:
            structs[carrier] = max(structs.get(carrier, 0), parameter.size)
            statements.append(Statement("copy struct", (Symbol(parameter.name), Symbol(carrier), parameter.size)))
        else:
            homes[parameter.name] = own = parameter_register(parameter.name, parameter.size)
            statements.append(Statement(f"mov.b{8 * own.width}", (own, parameter_register(carrier, parameter.size))))
    for statement in function.body.statements:
        if is_call(statement):
            statements += _direct_calls(statement, pointed_at)
        elif statement.opcode.startswith(("ld.param", "st.param")):
            statements += _moves(statement, homes)
        else:
            statements.append(_with_carry(statement))
    return statements


def _with_carry(statement: Statement) -> Statement:
    """The carry flag is a hidden operand. Name it."""
    operands = statement.operands
    if statement.opcode.startswith(("addc.", "subc.", "madc.")):
        operands = (*operands, CARRY)
    if ".cc." in statement.opcode:
        operands = (Group((operands[0], CARRY)), *operands[1:])
    return statement if operands is statement.operands else statement._replace(operands=operands)


def _direct_calls(call: Statement, pointed_at: Sequence[str]) -> Iterator[Statement]:
    target = parts(call)[1]
    if isinstance(target, Symbol):
        yield call._replace(opcode="call", operands=(target,))
        return
    if call.guard:
        raise ValueError("a call through a pointer has a guard")
    matches, called = Register("%matches", 0), Register("%called", 0)
    yield Statement("mov.pred", (called, 0), call.line)
    for name in pointed_at:
        yield Statement("setp.eq.u64", (matches, target, Symbol(name)), call.line)
        yield Statement("or.pred", (called, called, matches), call.line)
        yield Statement("call", (Symbol(name),), call.line, matches)
    yield Statement("bad call", (), call.line, Negated(called))


def _moves(statement: Statement, homes: Mapping[str, Register | Symbol]) -> Iterator[Statement]:
    is_load, kind = statement.opcode.startswith("ld"), statement.opcode.rpartition(".")[2]
    value, address = statement.operands if is_load else statement.operands[::-1]
    if not (isinstance(address, Address) and isinstance(address.base, Symbol) and address.base.name in homes):
        yield statement
        return
    home = homes[address.base.name]
    if isinstance(home, Symbol):
        place = Address(home, address.offset)
        yield statement._replace(operands=(value, place) if is_load else (place, value))
    elif not is_load and address.offset:
        raise ValueError("a part of a parameter is stored")
    elif isinstance(value, Group):
        joined = f"mov.b{8 * TYPE_BYTES[kind] * len(value.items)}"
        value = Group(tuple(float_bits(each, kind) if isinstance(each, Float) else each for each in value.items))
        yield statement._replace(opcode=joined, operands=(value, home) if is_load else (home, value))
    elif address.offset:
        part = Register("%part", 8)
        yield statement._replace(opcode="shr.u64", operands=(part, home, 8 * address.offset))
        yield statement._replace(opcode=f"mov.{kind}", operands=(value, part))
    else:
        yield statement._replace(opcode=f"mov.{kind}", operands=(value, home) if is_load else (home, value))
