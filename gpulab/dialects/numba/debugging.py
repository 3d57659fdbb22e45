"""The build that the debugger runs: the as-written one, which also says where each line begins and each value is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from llvmlite import ir as llvm
from numba.cuda import cgutils, types
from numba.cuda.core import ir

from gpulab.dialects.numba.instrument import Instruments, as_integer, dtype_of, inline_ptx
from gpulab.model.signatures import Variable

_LONG = llvm.IntType(64)


class Debugged(Instruments):
    def __init__(self, source: str) -> None:
        super().__init__(source, as_written=True)
        self._shown: dict[Variable, str] = {}  # the register of each

    def variables(self, ptx: str) -> dict[str, Variable]:
        return super().variables(ptx) | {register: variable for variable, register in self._shown.items()}

    def _lower(self, lower: Any, statement: Any, lower_it: Callable[[], None]) -> None:
        if self._begins_line(statement):
            inline_ptx(lower.builder, f"gpulab.line {statement.loc.line};")
        arrays = len(self._locals)
        super()._lower(lower, statement, lower_it)
        name = statement.target.unversioned_name if isinstance(statement, ir.Assign) else ""
        if not name.isidentifier() or getattr(statement.value, "op", "") in ("null", "undef"):
            return
        kind, line = lower.typeof(statement.target.name), lower.func_ir.func_id.code.co_firstlineno
        line = next((n for n in range(line, len(self._lines)) if self._lines[n - 1].lstrip().startswith("def ")), line)
        if len(self._locals) > arrays:
            array = lower.context.make_array(kind)(lower.context, lower.builder, lower.loadvar(statement.target.name))
            self._show(lower.builder, replace(self._locals[-1], line=line), lower.builder.ptrtoint(array.data, _LONG))
        elif isinstance(kind, types.Number | types.Boolean | types.BaseTuple):
            for part, own, value in _parts(lower, name, kind, lower.loadvar(statement.target.name)):
                self._show(lower.builder, Variable(part, "register", dtype_of(own), (), line), value)

    def _begins_line(self, statement: Any) -> bool:
        """Numba makes up jumps, and copies of a variable to itself, and gives them the lines of their neighbours."""
        if isinstance(statement, ir.Jump | ir.Return):
            text = "".join(self._lines[statement.loc.line - 1 : statement.loc.line])
            return bool(re.match(r"\s*(break|continue|return)\b", text))
        if not isinstance(statement, ir.Assign):
            return not isinstance(statement, ir.Del)
        value, name = statement.value, statement.target.unversioned_name
        if isinstance(value, ir.Expr):
            return value.op not in ("cast", "null", "undef")
        is_copy = isinstance(value, ir.Var) and value.unversioned_name == name
        return name.isidentifier() and not is_copy and not isinstance(value, ir.Arg)

    def _show(self, builder: Any, variable: Variable, value: Any) -> None:
        register = self._shown.setdefault(variable, f"%shown_{len(self._shown)}_")
        if (bits := as_integer(builder, value)) is not None:
            inline_ptx(builder, f"{{ .reg .b64 {register}; mov.b64 {register}, $0; }}", bits)


def _parts(lower: Any, name: str, kind: Any, value: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each number in a value, with its name and its type."""
    if isinstance(kind, types.BaseTuple):
        for index, (own, item) in enumerate(
            zip(kind, cgutils.unpack_tuple(lower.builder, value, len(kind)), strict=True)
        ):
            yield from _parts(lower, f"{name}[{index}]", own, item)
    elif isinstance(kind, types.Complex):
        number = lower.context.make_complex(lower.builder, kind, value)
        yield from ((f"{name}.{part}", kind.underlying_float, getattr(number, part)) for part in ("real", "imag"))
    elif isinstance(kind, types.Number | types.Boolean):
        yield name, kind, value
