"""Watch Numba lower each of the learner's statements to LLVM, to keep what would otherwise be lost.

In every build, arrays keep their names and an `assert` stops the kernel. The as-written build also checks
each index against its own axis, and has a fence round each statement so that the optimiser erases no bug.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
from llvmlite import ir as llvm
from numba.cuda import cgutils, lowering, types
from numba.cuda.core import ir
from numba.cuda.np.numpy_support import as_dtype

from gpulab.dialects.numba.syntax import FILE, MAKERS
from gpulab.model.signatures import Variable

_INT, _LONG, _TEXT = llvm.IntType(32), llvm.IntType(64), llvm.IntType(8).as_pointer()
_WRAPPED = (
    "{name} is given a negative index, which Numba wraps round to the far end, as Python does\n"
    "If that is not what you meant, guard the index."
)
_PAST_AXIS = (
    "the index for axis {axis} of {name} is outside that axis, and lands in another row\n"
    "Guard that index with its .shape[{axis}]. Are the axes the right way round?"
)
_PAST_VIEW = "an index is outside the row or slice that {name} stands for\nGuard it with that part's own size."


class Instruments:
    """The additions to one build, and the variables seen on the way."""

    def __init__(self, source: str, as_written: bool) -> None:
        self._lines = source.split("\n")
        self._as_written = as_written
        self._fences = itertools.count()
        self._statics: dict[str, Variable] = {}
        self._locals: list[Variable] = []
        self._holders: dict[str, str] = {}  # the symbol of the constant array that each Numba variable holds
        self.registers: dict[str, Variable] = {}

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Numba compiles with these instruments inside this block."""
        original = lowering.CUDALower.lower_inst

        def lower_inst(lower: Any, statement: Any) -> None:
            if statement.loc.filename == FILE:
                self._lower(lower, statement, lambda: original(lower, statement))
            else:
                original(lower, statement)

        with mock.patch.object(lowering.CUDALower, "lower_inst", lower_inst):
            yield

    def variables(self, ptx: str) -> dict[str, Variable]:
        """The arrays, by PTX symbol. A local one is found by the comment that holds its address."""
        found = dict(self._statics)
        for mark in re.finditer(r"// local (\d+) (%\w+)", ptx):
            frame = ptx.rfind("__local_depot", 0, mark.start())
            made = re.findall(rf"add\.u64\s+{mark[2]}, %SP, (\d+);", ptx[frame : mark.start()])
            if made and (depot := re.match(r"\w+", ptx[frame:])):
                found[f"{depot[0]}+{made[-1]}"] = self._locals[int(mark[1])]
        return found

    def declared(self) -> tuple[Variable, ...]:
        """Every variable, for the kernel's signature."""
        return tuple(dict.fromkeys([*self._statics.values(), *self._locals, *self.registers.values()]))

    def _lower(self, lower: Any, statement: Any, lower_it: Callable[[], None]) -> None:
        lower.debuginfo.mark_location(lower.builder, statement.loc.line)
        value = getattr(statement, "value", None)
        callee = _callee(lower, value)
        if isinstance(statement, ir.StaticRaise | ir.DynamicRaise | ir.Raise):
            self._fail(lower, statement.loc.line)
        access = _access(lower, statement, callee)
        fenced = self._as_written and (access is not None or callee.startswith(("sync", "threadfence")))
        if fenced and access is not None:
            _check_axes(lower, *access)
        if fenced:
            inline_ptx(lower.builder, f"// before {next(self._fences)}")
        if isinstance(statement, ir.Assign):
            self._assign(lower, statement, callee, lower_it)
        else:
            lower_it()
        if fenced:
            loaded = isinstance(statement, ir.Assign) and isinstance(lower.typeof(statement.target.name), types.Number)
            result = lower.loadvar(statement.target.name) if loaded else None
            inline_ptx(lower.builder, f"// after {next(self._fences)}", as_integer(lower.builder, result))

    def _assign(self, lower: Any, statement: Any, callee: str, lower_it: Callable[[], None]) -> None:
        value, target, line = statement.value, statement.target, statement.loc.line
        kind, name = lower.typeof(target.name), target.unversioned_name
        is_constant = isinstance(value, ir.Global | ir.FreeVar) and isinstance(value.value, np.ndarray)
        space = "constant" if is_constant else MAKERS.get(callee)
        if space is None or not isinstance(kind, types.Array):
            lower_it()
            if name.isidentifier() and isinstance(kind, types.Number) and name not in lower.fndesc.args:
                self.registers.setdefault(name, Variable(name, "register", dtype_of(kind), (), line, str(kind)))
            return
        if space == "constant" and not is_constant:
            lower_it()
            if (symbol := self._holders.get(value.args[0].name)) and name.isidentifier():
                self._statics[symbol] = replace(self._statics[symbol], name=name)
            return

        shape = value.value.shape if is_constant else _literal_shape(lower, value)
        variable = Variable(
            value.name if is_constant else name, space, dtype_of(kind.dtype), shape, line, str(kind.dtype)
        )
        symbol = f"array_{len(self._statics)}"
        add = cgutils.add_global_variable

        def add_named(module: Any, element: Any, wanted: str, addrspace: int = 0) -> Any:
            return add(module, element, symbol if wanted.startswith("_cudapy_") else wanted, addrspace)

        allocate = _allocate_unfilled if self._as_written and space == "local" else cgutils.alloca_once
        with mock.patch.multiple(cgutils, add_global_variable=add_named, alloca_once=allocate):
            lower_it()
        if space == "local":
            comment = f"local {len(self._locals)} $0"
            self._locals.append(variable)
        else:
            comment = symbol
            self._statics[symbol], self._holders[target.name] = variable, symbol
        if self._as_written:  # once its address has escaped, the optimiser must leave the array in memory
            array = lower.context.make_array(kind)(lower.context, lower.builder, lower.loadvar(target.name))
            inline_ptx(lower.builder, f"// {comment}", lower.builder.ptrtoint(array.data, _LONG))

    def _fail(self, lower: Any, line: int) -> None:
        """Stop the kernel as CUDA's `assert` does. Numba alone would just end the thread."""
        condition = self._lines[line - 1].strip().removeprefix("assert ") if 0 < line <= len(self._lines) else ""
        texts = [_text(lower, each) for each in (condition, FILE, lower.fndesc.qualname)]
        _call(lower.builder, "__assertfail", texts[0], texts[1], _INT(line), texts[2], _LONG(1))


def inline_ptx(builder: Any, text: str, used: Any = None) -> None:
    """For all the optimiser knows it reads `used` and changes any memory, so even a comment is a fence."""
    inputs = [] if used is None else [used]
    kind = llvm.FunctionType(llvm.VoidType(), [_LONG] * len(inputs))
    builder.asm(kind, text, "l," * len(inputs) + "~{memory}", inputs, side_effect=True)


def _allocate_unfilled(builder: Any, kind: Any, size: Any = None, name: str = "", zfill: bool = False) -> Any:
    """Numba happens to fill a local array with zeros, but does not promise to. That would hide a bug."""
    with builder.goto_entry_block():
        return builder.alloca(kind, size, name)


def _callee(lower: Any, value: Any) -> str:
    """The name under `cuda.` of the function that an expression calls, such as "atomic.add"."""
    if not isinstance(value, ir.Expr) or value.op != "call":
        return ""
    key = getattr(lower.typeof(value.func.name), "typing_key", None)
    is_cuda = getattr(key, "__module__", None) in ("numba.cuda.stubs", "numba.cuda.intrinsics")
    return str(getattr(key, "__qualname__", getattr(key, "_name", ""))) if is_cuda else ""


def _access(lower: Any, statement: Any, callee: str) -> tuple[Any, Any] | None:
    """The array that a statement reads or writes, and its index: Numba variables both. The index may be None."""
    value = getattr(statement, "value", None)
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        array, index = statement.target, getattr(statement, "index_var", statement.index)
    elif isinstance(value, ir.Expr) and value.op in ("getitem", "static_getitem"):
        array, index = value.value, value.index if value.op == "getitem" else value.index_var
    elif callee.startswith("atomic.") and len(value.args) >= 2:  # type: ignore[union-attr]
        array, index = value.args[0], None if "compare_and_swap" in callee else value.args[1]  # type: ignore[union-attr]
    else:
        return None
    return (array, index) if isinstance(lower.typeof(array.name), types.Array) else None


def _check_axes(lower: Any, array: Any, index: Any) -> None:
    """Report what the simulator cannot see in an address: an index that wraps round, or runs into the next row."""
    if index is None:
        return
    builder, context = lower.builder, lower.context
    kind, index_kind = lower.typeof(array.name), lower.typeof(index.name)
    several = isinstance(index_kind, types.BaseTuple)
    kinds = list(index_kind) if several else [index_kind]
    if not kinds or not all(isinstance(each, types.Integer) for each in kinds):
        return
    values = cgutils.unpack_tuple(builder, lower.loadvar(index.name)) if several else [lower.loadvar(index.name)]
    sizes = cgutils.unpack_tuple(builder, context.make_array(kind)(context, builder, lower.loadvar(array.name)).shape)
    name = f"`{array.unversioned_name}`" if array.unversioned_name.isidentifier() else "this array"

    positions, wraps = [], cgutils.false_bit
    for value, each, size in zip(values, kinds, sizes, strict=False):
        position = context.cast(builder, value, each, types.intp)
        negative = builder.icmp_signed("<", position, _LONG(0)) if each.signed else cgutils.false_bit
        positions.append(builder.select(negative, builder.add(position, size), position))
        wraps = builder.or_(wraps, builder.and_(negative, builder.icmp_unsigned("<", positions[-1], size)))
    _report(lower, wraps, False, _WRAPPED.format(name=name))
    if len(positions) < 2:
        if _is_view(lower, array):
            _report(lower, builder.icmp_unsigned(">=", positions[0], sizes[0]), True, _PAST_VIEW.format(name=name))
        return
    flat, count = _LONG(0), _LONG(1)
    for position, size in list(zip(positions, sizes, strict=False))[:: -1 if kind.layout == "F" else 1]:
        flat, count = builder.add(builder.mul(flat, size), position), builder.mul(count, size)
    inside = builder.icmp_unsigned("<", flat, count)
    for axis, (position, size) in enumerate(zip(positions, sizes, strict=False)):
        past = builder.and_(inside, builder.icmp_unsigned(">=", position, size))
        _report(lower, past, True, _PAST_AXIS.format(name=name, axis=axis))


def _is_view(lower: Any, array: Any) -> bool:
    """Is it a row or a slice of another array? Its neighbours are then in the same allocation."""
    try:
        return getattr(lower.func_ir.get_definition(array), "op", "") in ("getitem", "static_getitem")
    except KeyError:  # it is assigned in several places
        return False


def _report(lower: Any, condition: Any, is_error: bool, text: str) -> None:
    with lower.builder.if_then(condition):
        _call(lower.builder, "__gpulab_report", _INT(int(is_error)), _text(lower, text))


def _call(builder: Any, name: str, *arguments: Any) -> None:
    kind = llvm.FunctionType(llvm.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _text(lower: Any, text: str) -> Any:
    return lower.builder.bitcast(lower.context.insert_string_const_addrspace(lower.builder, text), _TEXT)


def as_integer(builder: Any, value: Any) -> Any:
    widths = {llvm.FloatType: _INT, llvm.DoubleType: _LONG}
    if value is not None and type(value.type) in widths:
        value = builder.bitcast(value, widths[type(value.type)])
    return builder.zext(value, _LONG) if value is not None and isinstance(value.type, llvm.IntType) else None


def _literal_shape(lower: Any, call: Any) -> tuple[int, ...] | None:
    kind = lower.fndesc.calltypes[call].args[0]
    shape = tuple(getattr(each, "literal_value", 0) for each in (kind if isinstance(kind, types.BaseTuple) else [kind]))
    return None if 0 in shape else shape


def dtype_of(kind: Any) -> Any:
    try:
        return np.dtype(as_dtype(types.unliteral(kind)))
    except Exception:  # Numba's own error classes differ between its versions
        return None
