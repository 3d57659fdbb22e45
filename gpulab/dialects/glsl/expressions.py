"""The values of the constant expressions in array sizes, layout qualifiers and uniforms' initial values."""

import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from lark import Tree

ERRORS = (LookupError, ValueError, TypeError, ArithmeticError, RecursionError)  # of one that cannot be worked out


class _Uint(int):
    """A number that GLSL takes as unsigned."""


def _uint(value: Any) -> int:
    return _Uint(int(value) % (1 << 32))


def _int(value: Any) -> int:
    return (int(value) + (1 << 31)) % (1 << 32) - (1 << 31)


def _promoted(function: Callable[..., Any], *operands: Any) -> Any:
    """The operands and the result take one type: a float before a uint, and that before an int."""
    types = set(map(type, operands))
    kind = float if float in types else _uint if _Uint in types else _int
    return kind(function(*map(kind, operands)))


def _chosen(value: Any, other: Any) -> Any:
    """One branch of `?:`, in the type that it shares with the other."""
    if isinstance(value, tuple):
        return tuple(map(_chosen, value, other))
    return _promoted(lambda first, _: first, value, other)


def _as_float(function: Callable[..., Any], *arguments: Any) -> float:
    return float(function(*arguments))


def _vector(kind: Callable[[Any], Any], length: int, *parts: Any) -> tuple[Any, ...]:
    return tuple(map(kind, parts * length))[:length]


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **{"||": lambda a, b: bool(a or b), "^^": operator.ne, "&&": lambda a, b: bool(a and b)},
    **{"|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
}
_SHIFTS = {"<<": operator.lshift, ">>": operator.rshift}
_UNARY: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": operator.invert, "!": operator.not_}
_COMPONENTS: dict[str, Callable[[Any], Any]] = {"": float, "i": _int, "u": _uint}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"int": _int, "uint": _uint, "float": float, "double": float, "bool": lambda value: bool(+value)},
    **{function.__name__: partial(_promoted, function) for function in (abs, min, max)},
    **{name: partial(_as_float, getattr(math, name)) for name in ("ceil", "floor", "sqrt", "log2", "pow")},
    **{f"{letter}vec{n}": partial(_vector, kind, n) for letter, kind in _COMPONENTS.items() for n in (2, 3, 4)},
}


def evaluate(node: Any, constants: Mapping[str, Any]) -> Any:
    """A number, or a tuple for a vector. Raises one of `ERRORS`."""
    value = partial(evaluate, constants=constants)
    match node.data, node.children:
        case "number", [text]:
            return _number(text)
        case "name", [name]:
            return constants[name]
        case "unary", [sign, operand]:
            return _promoted(_UNARY[sign], value(operand))
        case "binary", [left, sign, right] if sign in _SHIFTS:  # whose count does not bear on the type
            return _promoted(_SHIFTS[sign], value(left), value(right) & 31)
        case "binary", [left, sign, right]:
            return _promoted(_BINARY[sign], value(left), value(right))
        case "conditional", [condition, yes, no]:
            taken, other = (yes, no) if value(condition) else (no, yes)
            with suppress(ZeroDivisionError):  # which the condition may be there to avoid
                return _chosen(value(taken), value(other))
            return value(taken)
        case "field", [vector, component]:
            return value(vector)[["x", "y", "z", "w"].index(component)]
        case "call", [Tree(data="name", children=[name]), *arguments]:
            return _FUNCTIONS[str(name)](*map(value, arguments))
    raise ValueError(node.data)


def converted(value: Any, type_name: str) -> Any:
    """The value as a variable of this type holds it."""
    parts = value if isinstance(value, tuple) else (value,)
    return _FUNCTIONS[type_name](*parts) if type_name in _FUNCTIONS else value


def items(array: Any) -> list[Any]:
    """The expressions that `{a, b}` or `float[](a, b)` lists."""
    match array:
        case Tree(data="list", children=listed) | Tree(data="call", children=[Tree(data="index"), *listed]):
            return list(listed)
    return []


def _number(word: str) -> float:
    digits, kind = word.lower().removesuffix("u"), _uint if word[-1] in "uU" else _int
    if digits.startswith("0x"):
        return kind(int(digits, 16))
    return kind(int(digits, 8 if digits[0] == "0" else 10)) if digits.isdigit() else float(digits.rstrip("lf"))
