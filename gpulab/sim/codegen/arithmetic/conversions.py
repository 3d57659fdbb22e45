"""`cvt`: between any two types, in any direction of rounding."""

from gpulab.sim.codegen.arithmetic import formats
from gpulab.sim.codegen.arithmetic.floats import finished, flushed_result
from gpulab.sim.codegen.arithmetic.lanes import Lanes, bits_of, range_of, where
from gpulab.sim.codegen.arithmetic.operation import ROUNDINGS, Operation, on_any_type


def _to_integer(op: Operation, value: Lanes, source: str, kind: str) -> Lanes:
    """It always saturates. NaN gives zero, or the top bit alone if either type has 64 bits."""
    op.has("sat")
    low, high = range_of(kind)
    value = value.to("f64")
    fits = (value >= low) & (value < high + 1)
    inside = where(fits, value, 0).to(kind if bits_of(kind) >= 32 else "s32").to(kind)
    for_nan = 1 << bits_of(kind) - 1 if source == "f64" or bits_of(kind) == 64 else 0
    return where(value.is_nan, for_nan, where(fits, inside, where(value < 0, inside.like(low), high)))


def _from_integer(op: Operation, value: Lanes, kind: str, rounding: str) -> Lanes:
    """A float64 that is exact, or that rounds to `kind` just as the integer does."""
    if rounding == "rn" and kind in ("f32", "f64"):
        return value.to(kind)
    if value.bits < 64:
        return value.to("f64")
    if kind == "f64":  # both halves are exact, so that only their sum is rounded
        op.processor_rounding = rounding
        total = (value >> 32).to("s64").to("f64") * 2.0**32 + (value & 0xFFFFFFFF).to("s64").to("f64")
        return where(value.equals(0), 0, total)
    is_long = (abs(value).unsigned >> 53).differs(0) & (value & 0x7FF).differs(0)
    return where(is_long, value & ~0x7FF | 0x800, value).to("f64")


def _float_operand(op: Operation, index: int, kind: str) -> Lanes:
    if kind == "tf32":  # as a tensor core reads one
        return (op.input(index, "u32") & -1 << 13).view("f32")
    value = op.input(index, kind) if kind in ("f32", "f64") else formats.decode(op.input(index, "u16"), kind)
    return formats.flushed(value, kind) if kind == "f32" and op.has("ftz") else value


def _to_float(op: Operation, value: Lanes, kind: str, rounding: str) -> Lanes:
    if kind == "tf32" or (kind == "f32" and rounding != "rn"):
        value, kind = formats.rounded(value.to("f64"), kind, rounding), "f32"
    value = value.to("f32" if kind == "f32" else "f64")
    if op.has("ftz") and kind == "f32":  # it is only about float32
        value = flushed_result(value, kind)
    return finished(op, value, kind, rounding)


def _packed(op: Operation) -> Lanes:
    """Two saturated integers, below what is left of a third operand."""
    bits = bits_of(op.type)
    a, b = (op.input(index, "s32").saturated(op.type).unsigned & (1 << bits) - 1 for index in range(2))
    return a << bits | b | (op.input(2, "u32") << 2 * bits if bits < 16 else 0)


@on_any_type("cvt")
def convert(op: Operation) -> Lanes:
    if op.has("pack") and op.has("sat"):
        return _packed(op)
    kind, source = op.types
    rounding = op.choice(*ROUNDINGS, "rna") or "rn"
    if kind.endswith("x2"):
        high, low = (_to_float(op, _float_operand(op, index, source), kind[:-2], rounding) for index in range(2))
        return high.to("u32") << 16 | low.to("u32")
    if "f" not in source:
        value = op.input(0, source)
        if "f" not in kind:
            return (value.saturated(kind) if op.has("sat") else value).to(kind)
        return _to_float(op, _from_integer(op, value, kind, rounding), kind, rounding)
    value = _float_operand(op, 0, source)
    if whole := op.choice("rni", "rzi", "rmi", "rpi"):
        value = value.call(formats.TO_WHOLE_NUMBER[whole[:2]])
    return _to_float(op, value, kind, rounding) if "f" in kind else _to_integer(op, value, source, kind)
