"""Joins the steps by which an unoptimised build finds an element's address, as an optimiser would."""

from collections import Counter
from collections.abc import Mapping

from gpulab.sim.codegen.flow import BasicBlock
from gpulab.sim.codegen.registers import count_reads
from gpulab.sim.frontend.ptx.syntax import Register, Statement

_WIDENING = {"cvt.s64.s32": "s32", "cvt.u64.u32": "u32"}


def _scale(first: Statement, second: Statement) -> Statement | None:
    """Widen an index, then multiply it by an element's size."""
    if first.opcode not in _WIDENING or getattr(first.operands[1], "width", 0) != 4:
        return None
    result, widened, amount = second.operands if len(second.operands) == 3 else (0, 0, None)
    if widened != first.operands[0] or not isinstance(amount, int) or amount < 0:
        return None
    factor = {"shl.b64": 1 << min(amount, 31), "mul.lo.s64": amount}.get(second.opcode, 2**31)
    opcode = f"mul.wide.{_WIDENING[first.opcode]}"
    return second._replace(opcode=opcode, operands=(result, first.operands[1], factor)) if factor < 2**31 else None


def _add(first: Statement, second: Statement) -> Statement | None:
    """Add the product to a pointer."""
    if first.opcode not in ("mul.wide.s32", "mul.wide.u32") or second.opcode != "add.s64":
        return None
    if len(second.operands) != 3 or second.operands[2] != first.operands[0] or isinstance(second.operands[1], int):
        return None
    operands = (second.operands[0], *first.operands[1:], second.operands[1])
    return second._replace(opcode=first.opcode.replace("mul", "mad"), operands=operands)


def _to_generic(first: Statement, second: Statement) -> Statement | None:
    """`cvta.shared` looks at only 32 bits, so they need no widening."""
    if first.opcode != "cvt.u64.u32" or second.opcode != "cvta.shared.u64" or second.operands[1:] != first.operands[:1]:
        return None
    return second._replace(operands=(second.operands[0], first.operands[1]))


def fuse(blocks: Mapping[int, BasicBlock]) -> None:
    reads = count_reads(blocks)
    for block in blocks.values():
        fused: list[Statement] = []
        for statement in block.statements:
            joined = _joined(fused[-1], statement, reads) if fused else None
            if joined:
                fused.pop()
            fused.append(joined or statement)
        block.statements = fused


def _joined(first: Statement, second: Statement, reads: Counter[Register]) -> Statement | None:
    between = first.operands[0] if len(first.operands) > 1 else None
    if first.guard or second.guard or not isinstance(between, Register) or between.width != 8:
        return None
    if reads[between] != 1 or between.name[0] == "@":
        return None
    return _scale(first, second) or _add(first, second) or _to_generic(first, second)
