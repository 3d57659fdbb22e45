"""A value in each of 32 lanes. Python's operators on one write LLVM's vector instructions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

LONG, INT = ir.IntType(64), ir.IntType(32)


def bits_of(kind: str) -> int:
    """Types have PTX's names: pred, s32, u64, f32. `bN` is taken as `uN`."""
    return 1 if kind == "pred" else int(kind[1:])


def range_of(kind: str) -> tuple[int, int]:
    """An integer type's least and greatest values."""
    bits = bits_of(kind)
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if kind[0] == "s" else (0, (1 << bits) - 1)


def vector_type(kind: str) -> Any:
    element = {"f32": ir.FloatType(), "f64": ir.DoubleType()}.get(kind) or ir.IntType(bits_of(kind))
    return ir.VectorType(element, 32)


def _binary(on_floats: str, on_signed: str, on_unsigned: str) -> Callable[["Lanes", "Value"], "Lanes"]:
    def apply(self: "Lanes", other: "Value") -> "Lanes":
        name = on_floats if self.is_float else on_signed if self.is_signed else on_unsigned
        return self.new(getattr(self.builder, name)(self.value, self.like(other).value))

    return apply


def _comparison(relation: str) -> Callable[["Lanes", "Value"], "Lanes"]:
    def apply(self: "Lanes", other: "Value") -> "Lanes":
        name = "fcmp_ordered" if self.is_float else "icmp_signed" if self.is_signed else "icmp_unsigned"
        return self.new(getattr(self.builder, name)(relation, self.value, self.like(other).value), "pred")

    return apply


@dataclass(frozen=True, eq=False)
class Lanes:
    builder: Any
    value: Any
    kind: str

    __add__ = _binary("fadd", "add", "add")
    __sub__ = _binary("fsub", "sub", "sub")
    __mul__ = _binary("fmul", "mul", "mul")
    __truediv__ = _binary("fdiv", "sdiv", "udiv")
    __and__ = _binary("", "and_", "and_")
    __or__ = _binary("", "or_", "or_")
    __xor__ = _binary("", "xor", "xor")
    __lshift__ = _binary("", "shl", "shl")  # only by less than the width
    __rshift__ = _binary("", "ashr", "lshr")
    # A comparison of floats is false if either is NaN.
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    equals = _comparison("==")
    differs = _comparison("!=")

    @property
    def bits(self) -> int:
        return bits_of(self.kind)

    @property
    def is_float(self) -> bool:
        return self.kind[0] == "f"

    @property
    def is_signed(self) -> bool:
        return self.kind[0] == "s"

    def new(self, value: Any, kind: str | None = None) -> "Lanes":
        return Lanes(self.builder, value, kind or self.kind)

    def like(self, other: "Value") -> "Lanes":
        if isinstance(other, Lanes):
            return other
        kind = vector_type(self.kind)
        number = float(other) if self.is_float else int(other) & ((1 << self.bits) - 1)
        return self.new(kind([kind.element(number)] * 32))

    def by_lane(self, numbers: Sequence[int]) -> "Lanes":
        kind = vector_type(self.kind)
        return self.new(kind([kind.element(number) for number in numbers]))

    def taken_from(self, lanes: Sequence[int]) -> "Lanes":
        return self.new(shuffled(self.builder, self.value, lanes))

    def __invert__(self) -> "Lanes":
        return self ^ -1

    def __neg__(self) -> "Lanes":
        return (self.unsigned ^ 1 << (self.bits - 1)).view(self.kind) if self.is_float else self.like(0) - self

    def __abs__(self) -> "Lanes":
        return self.call("fabs") if self.is_float else where(self < 0, -self, self)

    def view(self, kind: str) -> "Lanes":
        """The same bits, as another type."""
        return self.new(self.builder.bitcast(self.value, vector_type(kind)), kind)

    @property
    def unsigned(self) -> "Lanes":
        return self.view(f"u{self.bits}")

    @property
    def is_nan(self) -> "Lanes":
        return ~self.equals(self)

    def to(self, kind: str) -> "Lanes":
        """The same number, as C would cast it."""
        if bits_of(kind) == self.bits and self.is_float == (kind[0] == "f"):
            return self.new(self.value, kind)
        grows = bits_of(kind) > self.bits
        if self.is_float:
            name = {"f": "fpext" if grows else "fptrunc", "s": "fptosi", "u": "fptoui"}[kind[0]]
        elif kind[0] == "f":
            name = "sitofp" if self.is_signed else "uitofp"
        else:
            name = "trunc" if not grows else "sext" if self.is_signed else "zext"
        return self.new(getattr(self.builder, name)(self.value, vector_type(kind)), kind)

    def call(self, name: str, *others: "Value", flag: bool = False) -> "Lanes":
        """One of LLVM's intrinsics."""
        values = [self.value, *(self.like(other).value for other in others), *[ir.IntType(1)(0)] * flag]
        name = f"{name}.v32{'f' if self.is_float else 'i'}{self.bits}"
        return self.new(intrinsic(self.builder, name, self.value.type, values))

    def at_most(self, limit: "Value") -> "Lanes":
        return where(self > limit, limit, self)

    def at_least(self, limit: "Value") -> "Lanes":
        return where(self < limit, limit, self)

    def saturated(self, kind: str) -> "Lanes":
        """The nearest number that an integer of `kind` can hold, in its own type still."""
        (low, high), (own_low, own_high) = range_of(kind), range_of(self.kind)
        return self.at_least(max(low, own_low)).at_most(min(high, own_high))


Value = Lanes | int | float


def intrinsic(builder: Any, name: str, result: Any, arguments: Sequence[Any]) -> Any:
    shape = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", fnty=shape), arguments)


def shuffled(builder: Any, one: Any, indices: Sequence[int], other: Any = None) -> Any:
    """These elements of a vector, or of two that lie end to end."""
    picks = ir.VectorType(INT, len(indices))([INT(index) for index in indices])
    return builder.shuffle_vector(one, one if other is None else other, picks)


def joined(builder: Any, vectors: Sequence[Any]) -> Any:
    """End to end. They are of one length, and their number is a power of two."""
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffled(builder, one, range(2 * one.type.count), other) for one, other in pairs]
    return vectors[0]


def spread(builder: Any, value: Any, kind: str) -> Lanes:
    first = builder.insert_element(vector_type(kind)(None), value, INT(0))
    return Lanes(builder, first, kind).taken_from([0] * 32)


def where(condition: Lanes, yes: Value, no: Value) -> Lanes:
    model = yes if isinstance(yes, Lanes) else no
    assert isinstance(model, Lanes)
    return model.new(model.builder.select(condition.value, model.like(yes).value, model.like(no).value))
