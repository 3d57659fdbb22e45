"""Lowers loads, stores, atomics and fences."""

from typing import Any

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import Emitter, Row, items
from gpulab.sim.codegen.registers import Late
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import TYPE_BYTES, Address, Operand, Statement, Symbol

# Modifiers that only steer caches, or name a space that the address already tells.
_HINTS = {"global", "local", "const", "param", "nc", "ca", "cg", "cs", "lu", "wb", "wt", "weak", "noftz", "mmio"}
_SCOPES = {"cta", "cluster", "gpu", "sys"}
_UNDERSTOOD = {"shared", "shared::cta", "volatile", "cv", "relaxed", "acquire", "release", "acq_rel", "v2", "v4"}
_UPDATES = {
    **dict.fromkeys(("add", "inc", "dec", "xor"), layout.ADDS),
    **dict.fromkeys(("min", "max", "and", "or"), layout.BOUNDS),
    "exch": layout.EXCHANGES,
    "cas": layout.COMPARES,
}


def _modifiers(statement: Statement, *more: str) -> tuple[set[str], str]:
    _, *modifiers, kind = statement.opcode.split(".")
    known = _HINTS | _SCOPES | _UNDERSTOOD | set(more)
    if not 0 < TYPE_BYTES.get(kind, 0) <= 8 or any(
        m not in known and not m.startswith(("L1::", "L2::")) for m in modifiers
    ):
        raise Unsupported
    return set(modifiers), kind


def at(pointer: Row, offset: int = 0, in_shared: bool = False) -> dict[str, Any]:
    """The fields of an instruction that give its address."""
    if not pointer[1]:
        raise Unsupported
    return {"pointer": pointer[0], "pointer_width": pointer[1], "offset": offset, "in_shared": in_shared}


def place(out: Emitter, address: Operand, modifiers: set[str], size: int, count: int) -> dict[str, Any]:
    if not isinstance(address, Address) or count not in (1, 2, 4) or abs(address.offset) >= 2**62:
        raise Unsupported
    pointer = out.constant(0) if address.base is None else out.row(address.base)
    where = at(pointer, address.offset, in_shared=bool(modifiers & {"shared", "shared::cta"}))
    return {**where, "size": size, "count": count, "block_scope": "cta" in modifiers}


def _fence(out: Emitter, for_block: bool) -> None:
    out.emit(layout.FENCE, mode=layout.COVERS_SHARED | layout.COVERS_GLOBAL | layout.COVERS_DEVICE * (not for_block))


def _fence_before(out: Emitter, modifiers: set[str]) -> None:
    if modifiers & {"release", "acq_rel"}:
        _fence(out, "cta" in modifiers)


def _read_parameter(out: Emitter, statement: Statement) -> bool:
    """A kernel's parameter is the same in all threads, so it is put in a row before the launch."""
    (value, address), kind = statement.operands, statement.opcode.rpartition(".")[2]
    sizes = {Symbol(parameter.name): parameter.size for parameter in out.function.parameters}
    if not (isinstance(address, Address) and isinstance(address.base, Symbol) and address.base in sizes):
        return False
    for index, item in enumerate(items(value)):
        offset = address.offset + index * TYPE_BYTES[kind]
        if not (0 <= offset <= sizes[address.base] - TYPE_BYTES[kind] and 0 < TYPE_BYTES[kind] <= 8):
            raise Unsupported
        row = out.constant(Late("parameter", address.base.name, offset, kind))
        out.compute(f"mov.{kind}", [out.row(item, kind)], [row])
    return True


def load(out: Emitter, statement: Statement) -> None:
    if statement.opcode.startswith("ld.param") and out.is_kernel and _read_parameter(out, statement):
        return
    modifiers, kind = _modifiers(statement, "incoherent")
    targets = [out.row(item, kind) for item in items(statement.operands[0])]
    width = max(TYPE_BYTES[kind], *(width for _, width in targets), 4)
    rows = [row if row[1] == width else out.spare(width) for row in targets]
    mode = layout.VOLATILE_READ if modifiers & {"volatile", "cv"} else layout.READ
    if modifiers & {"relaxed", "acquire"}:
        mode = layout.WATCH
    where = place(out, statement.operands[1], modifiers, TYPE_BYTES[kind], len(rows))
    out.emit(
        layout.LOAD, rows, width=width, mode=mode, signed=kind[0] == "s", incoherent="incoherent" in modifiers, **where
    )
    for target, row in zip(targets, rows, strict=True):
        if target != row:
            out.compute("mov.b32", [target], [row])


def store(out: Emitter, statement: Statement) -> None:
    modifiers, kind = _modifiers(statement)
    width = max(TYPE_BYTES[kind], 4)
    rows = [out.fitted(item, width, kind) for item in items(statement.operands[1])]
    mode = layout.VOLATILE_WRITE if "volatile" in modifiers else layout.WRITE
    if modifiers & {"relaxed", "release"}:
        mode = layout.SIGNAL
    _fence_before(out, modifiers)
    where = place(out, statement.operands[0], modifiers, TYPE_BYTES[kind], len(rows))
    out.emit(layout.STORE, (), rows, width=width, mode=mode, **where)


def atomic(out: Emitter, statement: Statement) -> None:
    """`atom` gives back the old value, and `red` does not."""
    modifiers, kind = _modifiers(statement, *_UPDATES)
    (name,) = modifiers & _UPDATES.keys()
    results = statement.operands[: statement.opcode.startswith("atom")]
    address, *values = statement.operands[len(results) : -1 if "L2::cache_hint" in modifiers else None]
    width = max(TYPE_BYTES[kind], 4)
    where = place(out, address, modifiers, TYPE_BYTES[kind], 1)
    flushes = name == "add" and kind == "f32" and not where["in_shared"]
    new, old = out.spare(width), out.spare(width)
    inputs: list[Row] = [old, *(out.row(value, kind) for value in values)]
    _fence_before(out, modifiers)
    fields = {"width": width, "mode": layout.UPDATE, "update": _UPDATES[name], "value_width": inputs[1][1]}
    out.compute(f"{name}{'.ftz' * flushes}.{kind}", [new], inputs, layout.ATOMIC, **fields, **where)
    for result in results:
        out.compute(f"mov.b{8 * width}", [out.row(result, kind)], [old])


def fence(out: Emitter, statement: Statement) -> None:
    _fence(out, ".cta" in statement.opcode)
