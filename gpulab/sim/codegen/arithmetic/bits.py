"""Instructions that move, select, shift and count bits, whatever number they stand for."""

import functools
import operator

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.arithmetic.lanes import Lanes, bits_of, where
from gpulab.sim.codegen.arithmetic.operation import Operation, on_any_type
from gpulab.sim.engine.addresses import (
    ALLOCATION_SLOTS,
    FIRST_LOCAL_SLOT,
    FIRST_PARAMETER_SLOT,
    HALF_SLOT,
    SHARED_BASE,
    SHARED_SLOT,
    SLOT_BITS,
)


def _raw(kind: str) -> str:
    """The unsigned type of the same size."""
    return {"f16": "u16", "bf16": "u16", "f16x2": "u32", "bf16x2": "u32", "f32": "u32", "f64": "u64"}.get(kind, kind)


@on_any_type("mov")
def move(op: Operation) -> Lanes | list[Lanes]:
    """With several outputs or inputs, it splits or joins a value, low part first."""
    kind = _raw(op.type)
    part = bits_of(kind) // max(len(op.rows), len(op.output_bits))
    if len(op.output_bits) > 1:
        return [(op.input(0, kind) >> part * index).to(f"u{part}") for index in range(len(op.output_bits))]
    if len(op.rows) == 1:
        return op.input(0, kind)
    parts = [op.input(index, f"u{part}").to(kind) << part * index for index in range(len(op.rows))]
    return functools.reduce(operator.or_, parts)


@on_any_type("selp")
def select(op: Operation) -> Lanes:
    return where(op.input(2, "pred"), op.input(0, _raw(op.type)), op.input(1, _raw(op.type)))


@on_any_type("slct")
def select_by_sign(op: Operation) -> Lanes:
    return where(op.input(2, op.types[1]) >= 0, op.input(0, _raw(op.type)), op.input(1, _raw(op.type)))


@on_any_type("and", "or", "xor")
def logic(op: Operation) -> Lanes:
    a, b = op.inputs()
    return a & b if op.name == "and" else a | b if op.name == "or" else a ^ b


@on_any_type("not", "cnot")
def negation(op: Operation) -> Lanes:
    return ~op.input(0) if op.name == "not" else op.input(0).equals(0).to(op.type)


@on_any_type("lop3")
def truth_table(op: Operation) -> Lanes:
    a, b, c, table = op.inputs()
    result = a.like(0)
    for row in range(8):
        term = (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        result = result | term & -(table >> row & 1)
    return result


def _shifted(value: Lanes, amount: Lanes, left: bool) -> Lanes:
    """On a GPU, a shift by the whole width or more shifts everything out."""
    by = amount.at_most(value.bits - 1).to(value.kind)
    if value.is_signed and not left:
        return value >> by
    return where(amount < value.bits, value << by if left else value >> by, 0)


@on_any_type("shl", "shr")
def shift(op: Operation) -> Lanes:
    return _shifted(op.input(0), op.input(1, "u32"), left=op.name == "shl")


@on_any_type("shf")
def funnel_shift(op: Operation) -> Lanes:
    low, high, amount = op.inputs()
    amount = (amount.at_most(32) if op.choice("clamp", "wrap") == "clamp" else amount & 31).to("u64")
    both = high.to("u64") << 32 | low.to("u64")
    return (both << amount >> 32 if op.choice("l", "r") == "l" else both >> amount).to("u32")


@on_any_type("popc", "clz")
def count(op: Operation) -> Lanes:
    return (op.input(0).call("ctpop") if op.name == "popc" else op.input(0).call("ctlz", flag=True)).to("u32")


@on_any_type("brev")
def reverse(op: Operation) -> Lanes:
    return op.input(0).call("bitreverse")


@on_any_type("bfind")
def find_highest(op: Operation) -> Lanes:
    a = op.input(0)
    a = where(a < 0, ~a, a)
    zeros = a.call("ctlz", flag=True).to("u32")
    return where(a.equals(0), -1, zeros if op.has("shiftamt") else zeros.like(a.bits - 1) - zeros)


@on_any_type("fns")
def find_nth_set(op: Operation) -> Lanes:
    mask, base, offset = op.input(0, "u32"), op.input(1, "s32"), op.input(2, "s32")
    found, wanted = base.like(-1), abs(offset)
    for distance in range(32):
        place = base + where(offset < 0, offset.like(-distance), distance)
        is_set = _shifted(mask, place.unsigned, left=False).to("s32") & 1
        wanted = wanted - is_set
        is_it = is_set.equals(1) & (wanted.equals(0) | offset.equals(0) if distance == 0 else wanted.equals(0))
        found = where(is_it & found.equals(-1), place, found)
    return found


def _low_ones(model: Lanes, count: Lanes) -> Lanes:
    return ~_shifted(model.unsigned.like(-1), count, left=True)


@on_any_type("bfe")
def extract_field(op: Operation) -> Lanes:
    a, start, length = op.input(0), op.input(1, "u32") & 255, op.input(2, "u32") & 255
    field = _shifted(a, start, left=False) & _low_ones(a, length)
    if not a.is_signed:
        return field
    is_negative = (_shifted(a, start + length - 1, left=False) & 1).equals(1) & length.differs(0)
    return where(is_negative, field | ~_low_ones(a, length), field)


@on_any_type("bfi")
def insert_field(op: Operation) -> Lanes:
    a, b, start, length = op.input(0), op.input(1), op.input(2, "u32") & 255, op.input(3, "u32") & 255
    field = _shifted(_low_ones(a, length), start, left=True)
    return b & ~field | _shifted(a, start, left=True) & field


@on_any_type("bmsk", "szext")
def masking(op: Operation) -> Lanes:
    a, count, wraps = op.input(0), op.input(1, "u32"), op.choice("clamp", "wrap") == "wrap"
    count = count & 31 if wraps else count.at_most(32)
    if op.name == "bmsk":
        return _shifted(_low_ones(a, count), a & 31 if wraps else a, left=True)
    spare = count.like(32) - count
    return _shifted(_shifted(a, spare, left=True), spare, left=False)


# The selectors that the low two bits of the operand choose, in each mode.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@on_any_type("prmt")
def permute_bytes(op: Operation) -> Lanes:
    a, b, selectors = op.inputs()
    result, choice = a.like(0), selectors & 3
    for index, fixed in enumerate(_PERMUTATIONS.get(op.choice(*_PERMUTATIONS), ())):
        selectors = where(choice.equals(index), fixed, selectors)
    for index in range(4):
        selector = selectors >> 4 * index
        byte = where((selector & 4).equals(0), a, b) >> ((selector & 3) << 3) & 255
        result = result | where((selector & 8).equals(0), byte, (byte >> 7) * 255) << 8 * index
    return result


@on_any_type("cvta")
def convert_address(op: Operation) -> Lanes:
    """Only shared addresses have a form of their own, in 32 bits."""
    address, leaves_generic = op.input(0), op.has("to")
    if op.type != "u64":
        raise Unsupported
    if op.choice("shared", "shared::cta", "global", "local", "const", "param").startswith("shared"):
        return address & 0xFFFFFFFF if leaves_generic else address & 0xFFFFFFFF | SHARED_BASE
    return address


@on_any_type("isspacep")
def is_in_space(op: Operation) -> Lanes:
    slot = (op.input(0) + HALF_SLOT) >> SLOT_BITS
    spaces = {
        "shared": slot.equals(SHARED_SLOT),
        "param": (slot >= FIRST_PARAMETER_SLOT) & (slot < FIRST_LOCAL_SLOT),
        "const": slot < 0,  # constant arrays lie among the global ones, and are read in the same way
        "local": slot >= FIRST_LOCAL_SLOT,
        "global": (slot >= ALLOCATION_SLOTS.start) & (slot < FIRST_LOCAL_SLOT),
    }
    return spaces[op.choice(*spaces)]
