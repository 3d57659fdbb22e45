"""Teaches Numba the pointers of `structs`, and the few machine operations that Python lacks."""

# Numba's extension interface has no types.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, name-defined, override, call-overload, misc"

import operator
import typing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

from gpulab.sim.engine import layout, structs

F = TypeVar("F", bound=Callable[..., Any])
LONG = ir.IntType(64)
ROW = ir.VectorType(LONG, 32)
ADDRESS = ir.IntType(8).as_pointer()


class PointerType(types.Type):
    def __init__(self, target: type[structs.Pointer]) -> None:
        self.target = target
        super().__init__(target.__name__)

    def field(self, name: str) -> tuple[Any, int, bool]:
        """A field's type, its offset, and whether it is an array in place."""
        hint = typing.get_type_hints(self.target)[name]
        dtype, offset = self.target.dtype.fields[name][:2]  # type: ignore[index]
        return _numba_type(hint), offset, bool(dtype.shape)


class LanesType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("lanes", types.int64)


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("vector")


VECTOR = VectorType()
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, ROW))
register_model(PointerType)(models.OpaqueModel)
register_model(LanesType)(models.OpaqueModel)


def _numba_type(hint: Any) -> Any:
    plain = {int: types.int64, bool: types.boolean, type(None): types.none, structs.Vector: VECTOR}
    return plain[hint] if hint in plain else PointerType(hint)


def native(function: F) -> F:
    """Compile a function for the types in its annotations."""
    *parameters, result = map(_numba_type, typing.get_type_hints(function).values())
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    inline = VECTOR in (*parameters, result)  # or else its 256 bytes would pass through memory
    return typing.cast(F, numba.njit(result(*parameters), forceinline=inline, **options)(function))


def _place(builder: Any, pointer: Any, kind: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(pointer, kind.as_pointer()), [index], inbounds=True)


def _field_place(builder: Any, pointer: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [LONG(offset)], inbounds=True), kind.as_pointer())


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = PointerType

    def generic_resolve(self, pointer: PointerType, name: str) -> Any:
        return types.int64 if name == "address" else pointer.field(name)[0]


@imputils.lower_getattr_generic(PointerType)
def _get_field(context: Any, builder: Any, pointer: PointerType, value: Any, name: str) -> Any:
    if name == "address":
        return builder.ptrtoint(value, LONG)
    kind, offset, in_place = pointer.field(name)
    if in_place:
        return builder.gep(value, [LONG(offset)], inbounds=True)
    return builder.load(_field_place(builder, value, offset, context.get_value_type(kind)))


@imputils.lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, offset, _ = signature.args[0].field(name)
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    builder.store(value, _field_place(builder, arguments[0], offset, value.type))


@templates.infer_global(operator.getitem)
class _GetItem(templates.AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        pointer = arguments[0]
        if not isinstance(pointer, PointerType):
            return None
        return (pointer if issubclass(pointer.target, structs.Struct) else types.int64)(pointer, types.int64)


@templates.infer_global(operator.setitem)
class _SetItem(templates.AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        return types.none(arguments[0], types.int64, types.int64) if isinstance(arguments[0], PointerType) else None


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target, (pointer, index) = signature.args[0].target, arguments
    if issubclass(target, structs.Struct):
        return builder.gep(pointer, [builder.mul(index, LONG(target.dtype.itemsize))], inbounds=True)
    value = builder.load(_place(builder, pointer, ir.IntType(8 * target.dtype.itemsize), index), align=1)
    return builder.zext(value, LONG)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Integer)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    pointer, index, value = arguments
    kind = ir.IntType(8 * signature.args[0].target.dtype.itemsize)
    builder.store(builder.trunc(value, kind), _place(builder, pointer, kind, index), align=1)


def define(function: Any, emit: Callable[..., Any], result: Any, *parameters: Any) -> Any:
    """Let compiled code call a function, a class or an operator on these types. `emit` writes its body in LLVM."""
    template = templates.make_concrete_template("Template", function, [result(*parameters)])
    templates.infer_global(function, types.Function(template))

    @lower_builtin(function, *parameters)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = emit(builder, *values)
        return context.get_dummy_value() if result == types.none else value

    return function


# So that compiled code can write `Longs(address)`
for _target in (structs.Bytes, structs.Shorts, structs.Ints, structs.Longs, layout.Block, layout.Entry, layout.Copy):
    define(_target, lambda builder, address: builder.inttoptr(address, ADDRESS), PointerType(_target), types.int64)


def operation(emit: Callable[..., Any], result: Any, *parameters: Any) -> Any:
    """A new function, which only compiled code can call."""
    return define(lambda: None, emit, result, *parameters)


def _operation(result: Any, count: int, emit: Callable[..., Any]) -> Any:
    """One that takes `count` integers."""
    return operation(emit, result, *[types.int64] * count)


def _calling(result: Any) -> Callable[..., Any]:
    """A call of machine code that takes three integers."""
    kind = ir.FunctionType(result, [LONG] * 3).as_pointer()
    return lambda builder, function, *arguments: builder.call(builder.inttoptr(function, kind), arguments)


def _unlock(builder: Any, at: Any) -> None:
    builder.store_atomic(LONG(0), builder.inttoptr(at, LONG.as_pointer()), "release", 8)


def _copy(builder: Any, to: Any, source: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, builder.inttoptr(to, ADDRESS), builder.inttoptr(source, ADDRESS), size, 1)


def _fill(builder: Any, to: Any, value: Any, size: Any) -> None:
    cgutils.memset(builder, builder.inttoptr(to, ADDRESS), size, builder.trunc(value, ir.IntType(8)))


def _fetch_add(builder: Any, at: Any, value: Any) -> Any:
    return builder.atomic_rmw("add", builder.inttoptr(at, LONG.as_pointer()), value, "seq_cst")


def _replacing(size: int) -> Callable[[int, int, int], bool]:
    def emit(builder: Any, at: Any, old: Any, new: Any) -> Any:
        kind = ir.IntType(8 * size)
        values = (builder.trunc(value, kind) for value in (old, new))
        outcome = builder.cmpxchg(builder.inttoptr(at, kind.as_pointer()), *values, "seq_cst", "seq_cst")
        return builder.extract_value(outcome, 1)

    return typing.cast(Callable[[int, int, int], bool], _operation(types.boolean, 3, emit))


def _lowest(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, ir.IntType(1)(0))


def _iterate(builder: Any, mask: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, mask), ADDRESS)


@lower_builtin("iternext", LanesType)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next_lane(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    state = builder.bitcast(arguments[0], LONG.as_pointer())
    mask = builder.load(state)
    result.set_valid(builder.icmp_signed("!=", mask, LONG(0)))
    result.yield_(_lowest(builder, mask))
    builder.store(builder.and_(mask, builder.sub(mask, LONG(1))), state)


each: Callable[[int], Iterator[int]] = _operation(LanesType(), 1, _iterate)  # the lanes of a mask, lowest first
lowest: Callable[[int], int] = _operation(types.int64, 1, _lowest)
count_lanes: Callable[[int], int] = _operation(types.int64, 1, lambda builder, mask: builder.ctpop(mask))
call: Callable[[int, int, int, int], None] = _operation(types.none, 4, _calling(ir.VoidType()))
copy: Callable[[int, int, int], None] = _operation(types.none, 3, _copy)
fill: Callable[[int, int, int], None] = _operation(types.none, 3, _fill)
fetch_add: Callable[[int, int], int] = _operation(types.int64, 2, _fetch_add)
# Store a new value at an address if the old one is still there, in one step. They say whether it was.
replace_short, replace_int, replace_long = map(_replacing, (2, 4, 8))
fence: Callable[[], None] = _operation(types.none, 0, lambda builder: builder.fence("seq_cst"))
call_fused: Callable[[int, int, int, int], int] = _operation(types.int64, 4, _calling(LONG))
unlock: Callable[[int], None] = _operation(types.none, 1, _unlock)
