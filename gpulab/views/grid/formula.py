"""An index formula typed by a learner. It is parsed into a tree of whole-number arithmetic, and never executed."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpulab.model.errors import LaunchError

LONGEST = 400
LARGEST = 2**48
_ASSIGNMENT = re.compile(r"(?:[A-Za-z_][\w:]*\s+)*([A-Za-z_]\w*(?:\s*,\s*\w+)*)\s*=(?!=)(.*)", re.DOTALL)
# Python divides with //, so that begins a comment only where C's would stand, or where no formula follows it.
_COMMENT = re.compile(r"/\*.*?\*/|#.*|(?:^|(?<=;))[ \t]*//.*", re.MULTILINE)
_NUMBAS_GRID = re.compile(r"\bcuda\.grid\(\s*([23])\s*\)")
_CASTS = ("int", "uint", "size_t")


def _divide(a: Any, b: Any) -> Any:
    """As C does: toward zero."""
    return (a - np.fmod(a, b)) // b


# For each operator: how it is written, how tightly it binds, and what it does.
_OPERATORS: dict[type, tuple[str, int, Callable[[Any, Any], Any]]] = {
    ast.BitOr: ("|", 1, operator.or_),
    ast.BitXor: ("^", 2, operator.xor),
    ast.BitAnd: ("&", 3, operator.and_),
    ast.LShift: ("<<", 4, operator.lshift),
    ast.RShift: (">>", 4, operator.rshift),
    ast.Add: ("+", 5, operator.add),
    ast.Sub: ("-", 5, operator.sub),
    ast.Mult: ("*", 6, operator.mul),
    ast.Div: ("/", 6, _divide),
    ast.FloorDiv: ("//", 6, operator.floordiv),
    ast.Mod: ("%", 6, np.fmod),
}


@dataclass(frozen=True)
class Term:
    """A number, a name such as `threadIdx.x`, or an operator with its two sides."""

    what: int | str | type
    sides: tuple["Term", ...] = ()

    def value(self, names: Mapping[str, Any]) -> Any:
        """For one thread, or for all at once if `names` holds arrays."""
        if not isinstance(self.what, type):
            return np.asarray(names[self.what] if isinstance(self.what, str) else self.what, np.int64)
        left, right = (side.value(names) for side in self.sides)
        symbol, _, apply = _OPERATORS[self.what]
        if symbol in ("/", "//", "%") and not right.all():
            raise LaunchError(f"The formula divides by zero: {self.sides[1].text()} is 0 for some thread.")
        if symbol in ("<<", ">>") and not 0 <= right.min() <= right.max() < 32:
            raise LaunchError(f"The formula shifts by {self.sides[1].text()}, which must be from 0 to 31.")
        most = [int(np.abs(side).max()) for side in (left, right)]
        if (most[0] << most[1] if symbol == "<<" else most[0] * most[1] if symbol == "*" else 0) > LARGEST:
            raise LaunchError(f"{self.text()} grows too large to be an index.")
        return np.asarray(apply(left, right))

    def text(self, names: Mapping[str, Any] | None = None, binding: int = 0) -> str:
        """As written, or with the numbers in `names` filled in."""
        if not isinstance(self.what, type):
            return str(names[self.what] if names and isinstance(self.what, str) else self.what)
        symbol, own, _ = _OPERATORS[self.what]
        text = f"{self.sides[0].text(names, own)} {symbol} {self.sides[1].text(names, own + 1)}"
        return f"({text})" if own < binding else text


def parse(text: str, known: Mapping[str, Any], example: str) -> list[Term]:
    """The formula's indices, one for each comma. Statements such as `int row = ...;` may come first."""
    if len(text) > LONGEST:
        raise LaunchError(f"The formula is {len(text)} characters long, and at most {LONGEST} are read.")
    names = {name: Term(name) for name in known}
    terms: list[Term] = []
    for statement in filter(None, map(str.strip, re.split(r"[;\n]", _COMMENT.sub(" ", text)))):
        assignment = _ASSIGNMENT.fullmatch(statement)
        source = assignment[2].strip() if assignment else statement
        terms = _terms(_NUMBAS_GRID.sub(_global_indices, source), statement, names, example)
        if any(len(term.text()) > 2 * LONGEST for term in terms):
            raise LaunchError("With its names written out, the formula is too long to show.")
        if assignment:
            names.update(zip(re.findall(r"\w+", assignment[1]), terms, strict=False))
    if not terms:
        raise LaunchError(f"The formula is empty. Write one like {example}.")
    return terms


def _global_indices(call: re.Match[str]) -> str:
    """`cuda.grid(2)` gives x and then y."""
    axes = "xyz"[: int(call[1])]
    return f"({', '.join(f'cuda.blockIdx.{a} * cuda.blockDim.{a} + cuda.threadIdx.{a}' for a in axes)})"


def _terms(source: str, statement: str, names: Mapping[str, Term], example: str) -> list[Term]:
    try:
        try:
            tree = ast.parse(re.sub(r"\b(\d+)[uU]\b", r"\1", source), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise LaunchError(f"{statement!r} is not a formula. Write one like {example}.") from None
        return [_term(part, names, example) for part in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]
    except LaunchError:
        if "//" not in source or "cuda." in statement:
            raise
    return _terms(source.rpartition("//")[0], statement, names, example)


def _term(node: ast.expr, names: Mapping[str, Term], example: str) -> Term:
    def inner(side: ast.expr) -> Term:
        return _term(side, names, example)

    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool) and number <= LARGEST:
            return Term(number)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return Term(type(op), (inner(left), inner(right)))
        case ast.Subscript(value=ast.Tuple(elts=parts), slice=ast.Constant(value=int(axis))) if axis < len(parts):
            return inner(parts[axis])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Term(ast.Sub, (Term(0), inner(operand)))
        case ast.Call(func=ast.Name(id=cast), args=[operand], keywords=[]) if cast in _CASTS:
            return inner(operand)
    name = ast.unparse(node)
    if name in names:
        return names[name]
    raise LaunchError(
        f"The formula cannot use {name!r}. It may hold whole numbers, + - * / % << >> & | ^, the array's n, width, "
        f"height and depth, and a thread's indices, as in {example}."
    )
