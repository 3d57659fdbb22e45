"""Teaches Numba `Vector`: 32 integers of 64 bits, which the processor works on at once."""

# Numba's extension interface has no types.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, name-defined, misc"

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from gpulab.sim.engine.native import ADDRESS, LONG, ROW, VECTOR, define, operation
from gpulab.sim.engine.structs import Vector

_INT, _MASK = ir.IntType(32), ir.VectorType(ir.IntType(1), 32)
_INDICES = ir.VectorType(_INT, 32)


def _spread(builder: Any, value: Any) -> Any:
    if value.type == ROW:
        return value
    first = builder.insert_element(ROW(None), value, LONG(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _mask(builder: Any, lanes: Any) -> Any:
    return builder.bitcast(builder.trunc(lanes, _INT), _MASK)


def _define(python: Any, result: Any, emit: Callable[..., Any]) -> None:
    """The left operand is a vector, and the right one a vector or an integer."""
    for right in VECTOR, types.int64:
        define(python, lambda builder, one, other: emit(builder, one, _spread(builder, other)), result, VECTOR, right)


def _comparison(relation: str) -> Callable[..., Any]:
    return lambda builder, *values: builder.zext(builder.bitcast(builder.icmp_unsigned(relation, *values), _INT), LONG)


for _name in "add", "sub", "mul", "and_", "or_", "xor":
    _define(getattr(operator, _name), VECTOR, getattr(ir.IRBuilder, _name))
_define(operator.lshift, VECTOR, ir.IRBuilder.shl)
_define(operator.rshift, VECTOR, ir.IRBuilder.ashr)
for _python, _name in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">"}.items():
    _define(getattr(operator, _python), types.int64, _comparison(_name))


def _intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}"), arguments)


Write = Callable[[int, Vector, int], None]


def _accessors(
    size: int,
) -> tuple[Callable[[int], Vector], Write, Callable[[int, int], Vector], Write, Callable[[Vector, int], Vector]]:
    kind, name, one = ir.VectorType(ir.IntType(8 * size), 32), f"v32i{8 * size}", _INT(1)
    whole, pointers = kind.as_pointer(), ir.VectorType(ADDRESS, 32)

    def read(builder: Any, address: Any) -> Any:
        return builder.zext(builder.load(builder.inttoptr(address, whole), align=1), ROW)

    def write(builder: Any, address: Any, values: Any, lanes: Any) -> None:
        place = builder.inttoptr(address, whole)
        old = builder.load(place, align=1)
        builder.store(builder.select(_mask(builder, lanes), builder.trunc(values, kind), old), place, align=1)

    def read_run(builder: Any, address: Any, lanes: Any) -> Any:
        place = builder.inttoptr(address, whole)
        values = _intrinsic(builder, f"masked.load.{name}.p0", kind, place, one, _mask(builder, lanes), kind(None))
        return builder.zext(values, ROW)

    def write_run(builder: Any, address: Any, values: Any, lanes: Any) -> None:
        place, narrow = builder.inttoptr(address, whole), builder.trunc(values, kind)
        _intrinsic(builder, f"masked.store.{name}.p0", ir.VoidType(), narrow, place, one, _mask(builder, lanes))

    def gather(builder: Any, addresses: Any, lanes: Any) -> Any:
        places, mask = builder.inttoptr(addresses, pointers), _mask(builder, lanes)
        values = _intrinsic(builder, f"masked.gather.{name}.v32p0", kind, places, one, mask, kind(None))
        return builder.zext(values, ROW)

    return (
        operation(read, VECTOR, types.int64),
        operation(write, types.none, types.int64, VECTOR, types.int64),
        operation(read_run, VECTOR, types.int64, types.int64),
        operation(write_run, types.none, types.int64, VECTOR, types.int64),
        operation(gather, VECTOR, VECTOR, types.int64),
    )


# `ints` and `put_ints` take the address of 32 values that are ours alone, and the second changes only these lanes.
# A *run* is at the address where lane 0's value would be, and only its lanes' memory is touched. The others read as 0.
ints, put_ints, run_of_ints, put_run_of_ints, gather_ints = _accessors(4)
longs, put_longs, run_of_longs, put_run_of_longs, gather_longs = _accessors(8)

spread: Callable[[int], Vector] = operation(_spread, VECTOR, types.int64)
lane_numbers: Callable[[], Vector] = operation(lambda builder: ROW([LONG(lane) for lane in range(32)]), VECTOR)
# Each lane gets the value of the lane before it. Lane 0 keeps its own.
previous: Callable[[Vector], Vector] = operation(
    lambda builder, values: builder.shuffle_vector(values, values, _INDICES([_INT(max(n - 1, 0)) for n in range(32)])),
    VECTOR,
    VECTOR,
)


def _multiply_add(builder: Any, *values: Any) -> Any:
    kind = ir.VectorType(ir.DoubleType(), 32)
    floats = (builder.bitcast(value, kind) for value in values)
    return builder.bitcast(_intrinsic(builder, "fma.v32f64", kind, *floats), ROW)


# This takes each lane's bits as a float64.
multiply_add: Callable[[Vector, Vector, Vector], Vector] = operation(_multiply_add, VECTOR, VECTOR, VECTOR, VECTOR)
where: Callable[[int, Vector, Vector], Vector] = operation(
    lambda builder, lanes, yes, no: builder.select(_mask(builder, lanes), yes, no), VECTOR, types.int64, VECTOR, VECTOR
)
