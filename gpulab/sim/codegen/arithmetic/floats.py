"""Floating-point arithmetic. Instructions that PTX calls approximate are rounded correctly here."""

import math
from collections.abc import Callable

from gpulab.sim.codegen.arithmetic import Unsupported, formats
from gpulab.sim.codegen.arithmetic.lanes import Lanes, where
from gpulab.sim.codegen.arithmetic.operation import ROUNDINGS, Operation, on_floats


def operands(op: Operation, kind: str, count: int, half: int = 0) -> list[Lanes]:
    """Operands as the processor's floats. `half` picks one of the two values in an `f16x2`."""
    name = kind.removesuffix("x2")
    if name in ("f32", "f64"):
        values = [op.input(index, kind) for index in range(count)]
    else:
        values = [formats.decode(op.input(index, "u32") >> 16 * half, name) for index in range(count)]
    return [formats.flushed(value, name) for value in values] if op.has("ftz") else values


def flushed_result(value: Lanes, kind: str, precise: Lanes | None = None) -> Lanes:
    """The hardware flushes what is subnormal once rounded to full precision, as if exponents had no floor.

    `precise` is a float32 result as a float64.
    """
    scaled = (precise or value).to("f64") * 256
    scaled = scaled.to(kind) if kind in ("f32", "f64") else formats.rounded(scaled, kind, "rn")
    is_tiny = abs(scaled) < 256 * formats.FORMATS[kind].smallest_normal
    return where(is_tiny, value.like(0).call("copysign", value), value)


def finished(op: Operation, value: Lanes, kind: str, rounding: str = "rn") -> Lanes:
    """A result's bits, after its modifiers. A GPU has one short NaN."""
    if kind in ("f16", "bf16"):
        value = formats.rounded(value, kind, rounding)
    if op.has("sat"):
        value = where(value > 0, value.at_most(1), 0)
    if op.has("relu"):
        value = where(value <= 0, 0, value)
    if kind in ("f16", "bf16"):
        return formats.encode(value, kind)
    return where(value.is_nan, 0x7FFFFFFF, value.unsigned) if kind == "f32" else value


def _extreme(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    """A NaN loses to any number, and -0 is less than +0."""
    a_is_less = (a < b) | (a.equals(b) & (a.view(f"s{a.bits}") < 0))
    chosen = where(a_is_less, a, b) if op.name == "min" else where(a_is_less, b, a)
    if op.has("NaN"):
        return where(a.is_nan | b.is_nan, math.nan, chosen)
    return where(a.is_nan, b, where(b.is_nan, a, chosen))


def _in_float64(name: str) -> Callable[[Operation, Lanes], Lanes]:
    return lambda op, a: (a.to("f64") * (math.tau if op.has("2pi") else 1)).call(name).to(a.kind)


def _divide(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    if op.has("approx"):  # it multiplies by a reciprocal, which is zero for the largest divisors
        return where(abs(b) > 2.0**126, a * b.like(0).call("copysign", b), a / b)
    return a / b


def _multiply_add(op: Operation, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    total = a.call("fma", b, c)
    if op.type in ("f32", "f64"):
        return total
    # The product of two short floats is exact. If the sum is not, make it odd, so that it cannot pass for a tie.
    product = a * b
    share = total - product
    error = (product - (total - share)) + (c - share)
    odd = where((error < 0) ^ (total < 0), total.unsigned - 1, total.unsigned) | 1
    return where(error.differs(0), odd.view("f64"), total)


_FUNCTIONS: dict[str, Callable[..., Lanes]] = {
    "add": lambda op, a, b: a + b,
    "sub": lambda op, a, b: a - b,
    "mul": lambda op, a, b: a * b,
    "fma": _multiply_add,
    "mad": _multiply_add,
    "div": _divide,
    "rcp": lambda op, a: a.like(1) / a,
    "sqrt": lambda op, a: a.call("sqrt"),
    "rsqrt": lambda op, a: (a.to("f64").like(1) / a.to("f64").call("sqrt")).to(a.kind),
    "abs": lambda op, a: abs(a),
    "neg": lambda op, a: -a,
    "min": _extreme,
    "max": _extreme,
    "ex2": _in_float64("exp2"),
    "lg2": _in_float64("log2"),
    "sin": _in_float64("sin"),
    "cos": _in_float64("cos"),
    "tanh": _in_float64("tanh"),
}


@on_floats(*_FUNCTIONS)
def arithmetic(op: Operation) -> Lanes:
    op.choice("approx", "full", "noftz")
    op.processor_rounding = op.choice(*ROUNDINGS) or "rn"
    kind = op.type.removesuffix("x2")
    if kind not in ("f32", "f64") and op.processor_rounding != "rn":
        raise Unsupported
    halves, function = [], _FUNCTIONS[op.name]
    for half in range(1 if kind == op.type else 2):
        values = operands(op, op.type, len(op.rows), half)
        may_underflow = op.has("ftz") and op.name in ("mul", "div", "fma", "mad", "rcp")
        precise = function(op, *(value.to("f64") for value in values)) if may_underflow else None
        result = function(op, *values)
        halves.append(finished(op, flushed_result(result, kind, precise) if op.has("ftz") else result, kind))
    return halves[0] if kind == op.type else halves[0].to("u32") | halves[1].to("u32") << 16


@on_floats("copysign")
def copy_sign(op: Operation) -> Lanes:
    sign, size = op.inputs()
    return size.call("copysign", sign)


@on_floats("testp")
def classify(op: Operation) -> Lanes:
    size = abs(op.input(0))
    is_subnormal = size.differs(formats.flushed(size, op.type))
    classes = {
        "finite": size < math.inf,
        "infinite": size.equals(math.inf),
        "number": ~size.is_nan,
        "notanumber": size.is_nan,
        "normal": (size < math.inf) & ~is_subnormal,
        "subnormal": is_subnormal,
    }
    return classes[op.choice(*classes)]
