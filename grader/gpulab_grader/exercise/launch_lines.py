"""Launch lines, such as `grid=(n + 255) / 256, block=256`. They are read as arithmetic, never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from gpulab.model.errors import CompileError
from gpulab_grader.exercise import constants
from gpulab_grader.exercise.languages import LAUNCH_KEYWORDS, LAUNCH_LINE

_SIZES = {"char": 1, "short": 2, "half": 2, "int": 4, "unsigned": 4, "uint": 4, "float": 4, "double": 8, "long": 8}
_LONGEST, _LARGEST, _MOST_LINES = 400, 2**63, 32
_IGNORED = re.compile(
    r"""\b(?:math\.|np\.|std::)                    # where a function comes from
    | \b(\d[\d.]*)(?:f|[uU]?[lL]{0,2})\b          # the suffix of 256.0f
    """,
    re.X,
)
_REMARK = re.compile(r"(?:#|;|\s//\s+[A-Za-z]+\s+[A-Za-z]).*")  # two words tell its // from a division
_TYPE = r"(?:(?:unsigned|signed|long|short|char|u?int(?:\d\d?_t)?|ulong|size_t|float|double)\b\s*)+"
_CAST = re.compile(rf"\bsizeof\s*\([^()]*\) | \(\s*({_TYPE})\) | \bstatic_cast\s*<\s*({_TYPE})>", re.X)


def _as_python(cast: re.Match[str]) -> str:
    """`(int)x` becomes `int ** x`. Of Python's operators only `**` binds, as a cast does, to just the next operand."""
    if not (name := cast[1] or cast[2]):
        return cast[0]
    return " float ** " if "float" in name or "double" in name else " int ** "


def _divide(a: Any, b: Any) -> Any:
    return a // b if isinstance(a, int) and isinstance(b, int) else a / b


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda a, b: a << min(b, 64),
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "ceil": math.ceil,
    "floor": math.floor,
    "ceilf": math.ceil,
    "floorf": math.floor,
    "int": int,
    "unsigned": int,
    "uint": int,
    "size_t": int,
    "float": float,
    "double": float,
}


@dataclass(frozen=True)
class LaunchLine:
    """`line` is its place in the submission, or None for the exercise's own."""

    text: str
    line: int | None = None
    python: bool = False  # there, `ceil(n / 256)` divides exactly
    meanings: constants.Meanings = field(default_factory=dict)  # of the source's own names
    truncates: bool = False  # it is real C++, where -1 / 256 is 0

    def _expanded(self, known: Collection[str]) -> str:
        if len(self.text) > _LONGEST:
            raise ValueError(f"it is over {_LONGEST} characters long")
        return constants.expanded(_REMARK.sub("", self.text), self.meanings, known)

    def depends_on(self, names: Collection[str]) -> bool:
        return not self.flaw(names) and not set(re.findall(r"\w+", self._expanded(names))).isdisjoint(names)

    def flaw(self, names: Collection[str]) -> str:
        """Why it could not be worked out from these names, whatever their values."""
        try:
            self.evaluate(dict.fromkeys(names, _Any(1000)))
        except CompileError as error:
            return error._cause
        return ""

    def evaluate(self, scalars: Mapping[str, Any]) -> dict[str, Any]:
        """The launch options that it gives. An array may be among `scalars`, for its size. Raises `CompileError`."""
        try:
            text = _CAST.sub(_as_python, _IGNORED.sub(r"\1", self._expanded(scalars)))
            call = ast.parse(f"launch({text})", mode="eval").body
            if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
                raise ValueError("each part must be a name, `=` and a value, and two sizes go in brackets")
            options = {}
            for keyword in call.keywords:
                if keyword.arg not in LAUNCH_KEYWORDS or keyword.arg in options:
                    raise ValueError(f"it may set each of {', '.join(LAUNCH_KEYWORDS)} once, but not `{keyword.arg}`")
                options[keyword.arg] = self._value(keyword.value, scalars)
            return options
        except (SyntaxError, ValueError, TypeError, ArithmeticError, IndexError, RecursionError, MemoryError) as error:
            cause = error.msg.rstrip("?") if isinstance(error, SyntaxError) else error
            raise CompileError(
                f"The launch line cannot be worked out: {cause}.\n"
                f"{self.line or '':4} | launch: {self.text[:_LONGEST]}\n"
                f"It may use {', '.join([*scalars, 'numbers'])}, the source's constants, brackets, + - * / %, "
                "min, max, ceil and casts, as in `launch: grid=(4, 2), block=(16, 16)`.",
                self.line,
                str(cause),
            ) from None

    def _value(self, node: ast.expr, scalars: Mapping[str, Any], exact: bool = False) -> Any:
        def number(part: ast.expr, exact: bool = exact) -> Any:
            return _usable(self._value(part, scalars, exact), part)

        match node:
            case ast.Constant(int() | float() as value):
                return value
            case ast.Name(name) if name in scalars:
                return scalars[name]
            case ast.Name(name):
                raise ValueError(f"`{name}` is not a scalar parameter or a constant")
            case ast.Tuple(parts) | ast.List(parts) | ast.Call(ast.Name("dim3"), [_, _, *_] as parts, []):
                return tuple(map(number, parts))
            case ast.Call(ast.Name("dim3"), [part], []):
                return self._value(part, scalars, exact)
            case ast.Attribute(whole, "x" | "y" | "z" as axis):
                sizes = self._value(whole, scalars, exact)
                return (*(sizes if isinstance(sizes, tuple) else (sizes,)), 1, 1)["xyz".index(axis)]
            case ast.Attribute(ast.Name(name), "size" | "shape" as fact) if hasattr(scalars.get(name), fact):
                return getattr(scalars[name], fact)
            case ast.Call(ast.Name("len"), [ast.Name(name)], []) if hasattr(scalars.get(name), "shape"):
                return scalars[name].shape[0]
            case ast.Subscript(whole, ast.Constant(int() as index)):
                return self._value(whole, scalars, exact)[index]
            case ast.BinOp(ast.Name("int" | "float" as name), ast.Pow(), operand):
                return _FUNCTIONS[name](number(operand))
            case ast.BinOp(left, ast.Div(), right) if exact:
                return number(left) / number(right)
            case ast.BinOp(left, ast.Div(), right) if self.truncates:
                above, below = number(left), number(right)
                return _usable(_divide(above, below) if above * below >= 0 else -_divide(-above, below), node)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _usable(_OPERATORS[type(sign)](number(left), number(right)), node)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](number(operand))
            case ast.Call(ast.Name("sizeof"), [ast.Name(name)], []) if name in _SIZES:
                return _SIZES[name]
            case ast.Call(ast.Name(name), parts, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*(number(part, exact or (self.python and name == "ceil")) for part in parts))
        raise ValueError(f"`{ast.unparse(node)}` is not arithmetic")


class _Any(int):
    """Stands for a number or an array."""

    size, shape = 1000, (1000, 1000, 1000)


def _usable(value: Any, node: ast.expr) -> Any:
    if not isinstance(value, int | float) or not abs(value) < _LARGEST:
        raise ValueError(f"`{ast.unparse(node)}` is not a number of a usable size")
    return value


def launch_lines(source: str, meanings: Callable[[], constants.Meanings] = dict) -> dict[str | None, LaunchLine]:
    """A submission's launch lines, by the kernel that each names, or under None. The last one wins."""
    last = {found[1]: found for found in LAUNCH_LINE.finditer(source)}
    if len(last) > _MOST_LINES:
        raise CompileError(f"There are launch lines for over {_MOST_LINES} kernels. Keep one for each that you have.")
    own = meanings() if last else {}
    return {
        name: LaunchLine(found[2].strip(), source.count("\n", 0, found.start()) + 1, found[0].lstrip()[0] == "#", own)
        for name, found in last.items()
    }
