"""Integer arithmetic."""

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.arithmetic.lanes import Lanes, where
from gpulab.sim.codegen.arithmetic.operation import Operation, on_integers


def _wider(value: Lanes) -> Lanes:
    return value.to(f"{value.kind[0]}{2 * value.bits}")


def _sum(op: Operation, a: Lanes, b: Lanes, subtracts: bool) -> Lanes | list[Lanes]:
    """The carry flag is a predicate: the last input of `addc`, and a second output of `add.cc`.

    The hardware subtracts by adding the complement, so after `sub.cc` the flag is set when nothing was borrowed.
    Compilers count on that, when they follow `sub.cc` with `addc`.
    """
    if op.has("sat"):
        return (_wider(a) - _wider(b) if subtracts else _wider(a) + _wider(b)).saturated("s32").to("s32")
    takes_carry, gives_carry = op.name.endswith("c"), op.has("cc")
    if not (takes_carry or gives_carry):
        return a - b if subtracts else a + b
    x, y = a.unsigned, ~b.unsigned if subtracts else b.unsigned
    carry = op.input(-1, "pred").to(x.kind) if takes_carry else x.like(int(subtracts))
    total = x + y + carry
    return [total, (x + y < x) | (total < carry)] if gives_carry else total


@on_integers("add", "addc", "sub", "subc")
def add(op: Operation) -> Lanes | list[Lanes]:
    return _sum(op, op.input(0), op.input(1), subtracts=op.name.startswith("sub"))


def _high_half(a: Lanes, b: Lanes) -> Lanes:
    if a.bits < 64:
        return ((_wider(a) * _wider(b)) >> a.bits).to(a.kind)
    x, y, low = a.unsigned, b.unsigned, 0xFFFFFFFF
    middle = (x >> 32) * (y & low) + (((x & low) * (y & low)) >> 32)
    high = (x >> 32) * (y >> 32) + (middle >> 32) + (((x & low) * (y >> 32) + (middle & low)) >> 32)
    return high - where(a < 0, y, 0) - where(b < 0, x, 0) if a.is_signed else high


@on_integers("mul", "mad", "madc", "mul24", "mad24")
def multiply(op: Operation) -> Lanes | list[Lanes]:
    a, b, part = op.input(0), op.input(1), op.choice("lo", "hi", "wide")
    if op.name.endswith("24"):
        product = ((_wider(a << 8 >> 8) * _wider(b << 8 >> 8)) >> (16 if part == "hi" else 0)).to(a.kind)
    elif part == "wide" and a.bits < 64:
        product = _wider(a) * _wider(b)
    elif part in ("lo", "hi"):
        product = a * b if part == "lo" else _high_half(a, b)
    else:
        raise Unsupported
    return product if op.name.startswith("mul") else _sum(op, product, op.input(2, product.kind), subtracts=False)


@on_integers("div", "rem")
def divide(op: Operation) -> Lanes:
    """PTX leaves division by zero open. The hardware sets every bit."""
    a, b = op.inputs()
    if a.bits < 64:  # float64 holds these exactly, and the processor can divide several at once
        exact = (a.to("f64") / where(b.equals(0), 1, b).to("f64")).call("trunc")
        fits = where(exact >= 2.0**31, exact - 2.0**32, exact)
        quotient = fits.to("s32").to(a.kind)
    else:
        overflows = b.equals(-1) if a.is_signed else b.equals(0)
        quotient = where(overflows, -a, a / where(overflows | b.equals(0), 1, b))
    return where(b.equals(0), -1, quotient if op.name == "div" else a - quotient * b)


@on_integers("abs", "neg")
def sign(op: Operation) -> Lanes:
    return abs(op.input(0)) if op.name == "abs" else -op.input(0)


@on_integers("min", "max")
def extreme(op: Operation) -> Lanes:
    a, b = op.inputs()
    return a.at_most(b) if op.name == "min" else a.at_least(b)


@on_integers("sad")
def sum_of_difference(op: Operation) -> Lanes:
    a, b, c = op.inputs()
    return c + where(a < b, b - a, a - b)


@on_integers("dp4a", "dp2a")
def dot_product(op: Operation) -> Lanes:
    a, b, total = op.input(0, op.types[0]), op.input(1, op.types[1]), op.input(2, "u32")
    bits, skipped = (8, 0) if op.name == "dp4a" else (16, 2 * (op.choice("lo", "hi") == "hi"))
    for index in range(32 // bits):
        x = a << (32 - bits * (index + 1)) >> (32 - bits)
        total = total + x * (b << (24 - 8 * (index + skipped)) >> 24)
    return total


# An atomic computes the new value of memory from the old one and its operands. These forms exist only there.


@on_integers("inc", "dec")
def wrap_round(op: Operation) -> Lanes:
    old, limit = op.inputs()
    if op.name == "inc":
        return where(old >= limit, 0, old + 1)
    return where(old.equals(0) | (old > limit), limit, old - 1)


@on_integers("exch", "cas")
def swap(op: Operation) -> Lanes:
    old, *values = op.inputs()
    return values[0] if op.name == "exch" else where(old.equals(values[0]), values[1], old)
