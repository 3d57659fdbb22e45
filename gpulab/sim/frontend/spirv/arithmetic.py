"""SPIR-V's own instructions on numbers, vectors and matrices."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from gpulab.sim.frontend.spirv.ptx import Value
from gpulab.sim.frontend.spirv.types import Type, scalar_size

Scalars = list[Value]
Operation = Callable[..., Scalars]  # takes the result's type, then the scalars of each operand


def each(function: Callable[..., Value], letter: str = "") -> Operation:
    """Apply a function to each component. Integers are first read as signed ("s") or unsigned ("u")."""

    def operation(result: Type, *operands: Scalars) -> Scalars:
        columns = [operand * result.width if len(operand) == 1 else operand for operand in operands]
        if letter:
            columns = [[value.as_type(letter + value.type[1:]) for value in column] for column in columns]
        return [function(*row).as_type(result.scalar) for row in zip(*columns, strict=True)]

    return operation


def dot(left: Sequence[Value], right: Sequence[Value]) -> Value:
    """The sum of the products."""
    return reduce(operator.add, (a * b for a, b in zip(left, right, strict=True)))


def columns(matrix: Scalars, height: int) -> list[Scalars]:
    """A matrix as a list of its columns."""
    return [matrix[start : start + height] for start in range(0, len(matrix), height)]


def bit_field(value: Value, offset: Value | int, count: Value | int) -> Value:
    """Some of an integer's bits, with the sign extended if its type is signed."""
    position, length = (n if isinstance(n, Value) else str(n) for n in (offset, count))
    return value.code.compute(f"bfe.{value.type}", value.type, value, position, length)


def _comparison(relation: str, letter: str = "") -> Operation:
    return each(lambda a, b: a.compare(relation, b), letter)


def _convert(letter: str, result: Type, values: Scalars) -> Scalars:
    return each(lambda value: value.to(result.scalar), letter)(result, values)


def _signed_modulo(a: Value, b: Value) -> Value:
    """GLSL leaves `%` undefined if either side is negative. Mesa then takes both as unsigned, and so does this."""
    if not a.code.optimized:
        a.code.emit(f"gpulab.modulo.{a.type} {a | b};")
    return a.as_type("u" + a.type[1:]).apply("rem", b)


def bitcast(result: Type, values: Scalars) -> Scalars:
    """The same bits as another type, whose components may be twice or half as wide."""
    if len(values) < result.width:
        values = [half.to("u32") for value in values for half in (value.as_type("u64"), value.as_type("u64") >> 32)]
    elif len(values) > result.width:
        wide = [value.as_type("u32").to("u64") for value in values]
        values = [low | high << 32 for low, high in zip(wide[::2], wide[1::2], strict=True)]
    return [value.as_type(result.scalar) for value in values]


def _matrix_product(height: int, left: Scalars, right: Scalars) -> Scalars:
    rows = [left[row::height] for row in range(height)]
    return [dot(row, column) for column in columns(right, len(rows[0])) for row in rows]


def _pair(first: Callable[..., Value], second: Callable[..., Value], letter: str) -> Operation:
    """An instruction whose result is a struct of two parts."""
    return lambda result, a, b: [
        *each(first, letter)(result.parts[0], a, b),
        *each(second, letter)(result.parts[1], a, b),
    ]


def _insert_bits(base: Value, field: Value, offset: Value, count: Value) -> Value:
    return base.code.compute(f"bfi.{base.bit_type}", base.type, field, base, offset, count)


def _shift(shift: Callable[[Value, Value], Value], letter: str) -> Operation:
    """GLSL leaves a shift past the width undefined. Its devices keep the count's low bits, where PTX clamps."""

    def scalar(value: Value, count: Value) -> Value:
        mask = 8 * scalar_size(value.type) - 1
        if count.bits is not None and count.bits <= mask:
            return shift(value, count)
        return shift(value, count & mask).undefined_if(count.as_type("u" + count.type[1:]).compare("gt", mask), "shift")

    return each(scalar, letter)


_RELATIONS = {"LessThan": "lt", "LessThanEqual": "le", "GreaterThan": "gt", "GreaterThanEqual": "ge"}
_EQUALITIES = {"Equal": "eq", "NotEqual": "ne"}

OPERATIONS: dict[str, Operation] = {
    **{f"S{name}": _comparison(relation, "s") for name, relation in _RELATIONS.items()},
    **{f"U{name}": _comparison(relation, "u") for name, relation in _RELATIONS.items()},
    **{f"I{name}": _comparison(relation) for name, relation in _EQUALITIES.items()},
    **{f"FOrd{name}": _comparison(relation) for name, relation in (_RELATIONS | _EQUALITIES).items()},
    **{f"FUnord{name}": _comparison(relation + "u") for name, relation in (_RELATIONS | _EQUALITIES).items()},
    **dict.fromkeys(("IAdd", "FAdd"), each(operator.add)),
    **dict.fromkeys(("ISub", "FSub"), each(operator.sub)),
    **dict.fromkeys(("IMul", "FMul", "VectorTimesScalar", "MatrixTimesScalar"), each(operator.mul)),
    **dict.fromkeys(("SNegate", "FNegate"), each(operator.neg)),
    **dict.fromkeys(("BitwiseXor", "LogicalNotEqual"), each(operator.xor)),
    **dict.fromkeys(("Not", "LogicalNot"), each(operator.invert)),
    **dict.fromkeys(("ConvertFToS", "ConvertFToU", "FConvert"), partial(_convert, "")),
    **dict.fromkeys(("ConvertSToF", "SConvert"), partial(_convert, "s")),
    **dict.fromkeys(("ConvertUToF", "UConvert"), partial(_convert, "u")),
    "FDiv": each(operator.truediv),
    "SDiv": each(operator.truediv, "s"),
    "UDiv": each(operator.truediv, "u"),
    "UMod": each(lambda a, b: a.apply("rem", b), "u"),
    "SRem": each(lambda a, b: a.apply("rem", b), "s"),
    "SMod": each(_signed_modulo, "s"),
    "FMod": each(lambda a, b: a - b * (a / b).rounded("rmi")),
    "FRem": each(lambda a, b: a - b * (a / b).rounded("rzi")),
    "ShiftLeftLogical": _shift(operator.lshift, "u"),
    "ShiftRightLogical": _shift(operator.rshift, "u"),
    "ShiftRightArithmetic": _shift(operator.rshift, "s"),
    "BitFieldInsert": each(_insert_bits),
    "BitFieldSExtract": each(bit_field, "s"),
    "BitFieldUExtract": each(bit_field, "u"),
    "BitReverse": each(lambda a: a.code.compute(f"brev.{a.bit_type}", a.type, a)),
    "BitCount": each(lambda a: a.code.compute(f"popc.{a.bit_type}", "u32", a)),
    "IAddCarry": _pair(operator.add, lambda a, b: (a + b).compare("lt", a).to(a.type), "u"),
    "ISubBorrow": _pair(operator.sub, lambda a, b: a.compare("lt", b).to(a.type), "u"),
    "UMulExtended": _pair(operator.mul, lambda a, b: a.apply("mul.hi", b), "u"),
    "SMulExtended": _pair(operator.mul, lambda a, b: a.apply("mul.hi", b), "s"),
    "BitwiseAnd": each(operator.and_),
    "BitwiseOr": each(operator.or_),
    # glslang works out both sides of `first || x > best`. Choosing shows that an unset `best` did not matter.
    "LogicalAnd": each(lambda a, b: a & b if a.code.optimized else a.choose(b, 0)),
    "LogicalOr": each(lambda a, b: a | b if a.code.optimized else (~a).choose(b, 1)),
    "LogicalEqual": each(lambda a, b: ~(a ^ b)),
    "Any": lambda _, values: [reduce(operator.or_, values)],
    "All": lambda _, values: [reduce(operator.and_, values)],
    "IsNan": each(lambda a: a.compare("neu", a)),
    "IsInf": each(lambda a: abs(a).compare("eq", math.inf)),
    "Select": lambda result, when, yes, no: [
        test.choose(a, b) for test, a, b in zip(when * (result.width // len(when)), yes, no, strict=True)
    ],
    "Bitcast": bitcast,
    "CopyLogical": lambda _, values: values,
    "CompositeConstruct": lambda _, *parts: [value for part in parts for value in part],
    "Dot": lambda _, a, b: [dot(a, b)],
    "MatrixTimesVector": lambda result, a, b: _matrix_product(result.count, a, b),
    "VectorTimesMatrix": lambda _, a, b: _matrix_product(1, a, b),
    "MatrixTimesMatrix": lambda result, a, b: _matrix_product(result.parts[0].count, a, b),
    "OuterProduct": lambda _, column, row: [a * b for b in row for a in column],
    "Transpose": lambda result, a: [value for row in range(result.count) for value in a[row :: result.count]],
}
