"""The video instructions: arithmetic on the bytes or halves of a word, one of them or all at once.

The reader has moved each operand's selector into the opcode: `vadd.u32.u32.u32.a:b1.b:h0`.
"""

import operator
from collections.abc import Callable

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.arithmetic.comparisons import compare
from gpulab.sim.codegen.arithmetic.lanes import Lanes, where
from gpulab.sim.codegen.arithmetic.operation import Operation, on_integers


def _amount(op: Operation, amount: Lanes) -> Lanes:
    return amount.at_most(32) if op.choice("clamp", "wrap") == "clamp" else amount & 31


# They work on numbers of 64 bits, which nothing here overflows.
_FUNCTIONS: dict[str, Callable[[Operation, Lanes, Lanes], Lanes]] = {
    "vadd": lambda op, a, b: a + b,
    "vsub": lambda op, a, b: a - b,
    "vavrg": lambda op, a, b: where(a + b >= 0, a + b + 1, a + b) >> 1,
    "vabsdiff": lambda op, a, b: abs(a - b),
    "vmin": lambda op, a, b: a.at_most(b),
    "vmax": lambda op, a, b: a.at_least(b),
    "vset": lambda op, a, b: compare(op, a, b).to("s64"),
    "vshl": lambda op, a, b: a << _amount(op, b) << 30 >> 30,  # the hardware has 34 bits
    "vshr": lambda op, a, b: a >> _amount(op, b),
}


def _bits_of(selector: str) -> int:
    return {"b": 8, "h": 16, "": 32}[selector[:1]]


def _field(word: Lanes, kind: str, bits: int, index: int) -> Lanes:
    return (word >> bits * index).to(f"{kind[0]}{bits}").to("s64")


def _selected(op: Operation, index: int) -> Lanes:
    selector = op.setting("ab"[index])
    return _field(op.input(index, "u32"), op.types[index - 2], _bits_of(selector), int(selector[1:] or 0))


def _merged(word: Lanes, value: Lanes, bits: int, index: int) -> Lanes:
    mask = (1 << bits) - 1 << bits * index
    return word & ~mask | value.to("u32") << bits * index & mask


@on_integers(*_FUNCTIONS)
def one_part(op: Operation) -> Lanes:
    """Today's GPUs emulate these, and at the edges not as the PTX manual says. This follows an H100."""
    value, target = _FUNCTIONS[op.name](op, _selected(op, 0), _selected(op, 1)), op.setting("d")
    if op.has("sat"):
        if target:  # there it follows no plain rule
            raise Unsupported
        is_floored = (op.name, op.type) == ("vsub", "u32")
        value = value.at_least(0) if is_floored else value.saturated(op.type)
    if target == "h1":
        value = value >> 16
    if then := op.choice("add", "min", "max"):
        own, wide = op.type if op.name == "vabsdiff" else "s32", f"{op.type[0]}64"
        value = _FUNCTIONS[f"v{then}"](op, value.to(own).to("s64").view(wide), op.input(2).to(wide))
    return _merged(op.input(2, "u32"), value, _bits_of(target), int(target[1])) if target else value.to("u32")


@on_integers(*(f"{name}{count}" for name in _FUNCTIONS for count in (2, 4)))
def all_parts(op: Operation) -> Lanes:
    """A selector's digits count through the parts of a and then of b, and name the highest part of the result first."""
    count, words, result = int(op.name[-1]), [op.input(0, "u32"), op.input(1, "u32")], op.input(2, "u32")
    bits, own, adds = 32 // count, "3210"[-count:], op.has("add")
    picks = op.setting("a")[1:] or own, op.setting("b")[1:] or "".join(str(int(digit) + count) for digit in own)
    for part in map(int, op.setting("d")[1:] or own):
        chosen = (divmod(int(digits[-1 - part]), count) for digits in picks)
        a, b = (_field(words[word], kind, bits, at) for kind, (word, at) in zip(op.types[-2:], chosen, strict=True))
        value = _FUNCTIONS[op.name[:-1]](op, a, b)
        if op.has("sat"):
            value = value.saturated(f"{op.type[0]}{bits}")
        result = result + value.to("u32") if adds else _merged(result, value, bits, part)
    return result


@on_integers("vmad")
def multiply_add(op: Operation) -> Lanes:
    negates_product, negates_sum = operator.xor(op.has("-a"), op.has("-b")), op.has("-c")
    is_signed = "s32" in op.types[1:] or negates_product or negates_sum
    a, b = (_selected(op, index).to("s32" if is_signed else "u32").to("s64") for index in range(2))
    product, c = a * b, op.input(2, "s32" if is_signed else op.type).to("s64")
    total = (-product if negates_product else product) + (-c if negates_sum else c) + int(op.has("po"))
    total = total >> int(op.choice("shr7", "shr15")[3:] or 0)
    return (total.saturated("s32" if is_signed else "u32") if op.has("sat") else total).to("u32")
