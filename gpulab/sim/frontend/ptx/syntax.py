"""PTX as data. Names declared in an inner scope have been made unique in their function."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gpulab.sim.frontend import graphs

TYPE_BYTES = {
    **{f"{letter}{bits}": bits // 8 for letter in "bsuf" for bits in (8, 16, 32, 64)},
    **{"pred": 0, "bf16": 2, "f16x2": 4, "bf16x2": 4, "b128": 16},
    **{"texref": 8, "samplerref": 8, "surfref": 8},
}
_NAME = re.compile(r"%envreg|(?<![\w$%.])[A-Za-z_$][\w$]*")


def aligned(offset: int, alignment: int) -> int:
    """The first multiple of `alignment` from `offset` on."""
    return -(-offset // alignment) * alignment


class Register(NamedTuple):
    name: str
    width: int  # bytes of one lane in its row: 4 or 8, or 0 for a predicate


@dataclass(frozen=True)
class Symbol:
    """A variable, a parameter, a label, a function or a special register."""

    name: str


@dataclass(frozen=True)
class Address:
    base: "Register | Symbol | None"
    offset: int


@dataclass(frozen=True)
class Group:
    """`{a, b}`, `(a, b)`, `[a, b]` or `a|b`."""

    items: tuple["Operand", ...]


@dataclass(frozen=True)
class Negated:
    register: Register


@dataclass(frozen=True)
class Float:
    value: float
    size: int  # bytes, if it was written as bits; else 0
    bits: int


Operand = Register | Symbol | Address | Group | Negated | Float | int


class Statement(NamedTuple):
    opcode: str  # "label" for a label, whose one operand is its name
    operands: tuple[Operand, ...]
    line: int = 0  # the learner's, or 0
    guard: Register | Negated | None = None


@dataclass(frozen=True)
class Declaration:
    name: str
    space: str
    type: str
    count: int  # 0 for an array whose size the launch sets
    is_array: bool
    align: int
    initial: tuple[str, ...] = ()
    points_to: str = ""  # a space, if it is a kernel's parameter that says so

    @property
    def size(self) -> int:
        return self.count * TYPE_BYTES[self.type]


@dataclass(frozen=True)
class Body:
    statements: tuple[Statement, ...]
    declarations: Mapping[str, Declaration]
    spans: tuple[tuple[int, int], ...] = ()  # of the statements, in the module's text


@dataclass(frozen=True)
class Function:
    name: str
    is_entry: bool
    parameters: tuple[Declaration, ...]
    results: tuple[Declaration, ...]
    text: str  # of its body
    read_body: Callable[[], Body]
    max_threads: int | None = None

    @cached_property
    def parameter_sizes(self) -> tuple[int, ...]:
        return tuple(parameter.size for parameter in self.parameters)

    @cached_property
    def body(self) -> Body:
        """Read on need, since a module may hold much that a kernel never calls."""
        return self.read_body()

    def with_statements(self, statements: Iterable[Statement]) -> "Function":
        body = Body(tuple(statements), self.body.declarations)
        return replace(self, read_body=lambda: body)


@dataclass(frozen=True)
class Module:
    """A PTX text. Every compile asks these questions of it, also for a GPU, so they read no instruction."""

    functions: Mapping[str, Function]
    variables: Mapping[str, Declaration]  # at file scope
    statics: Mapping[str, Declaration]  # those, and the shared, constant and global variables inside functions
    undefined: frozenset[str]  # functions that are declared, but have no body
    sections: Mapping[str, str]  # the rows of each, such as those of ".debug_info"

    def reach(self, entry: str) -> set[str]:
        """Every name that a function mentions, itself or through the functions that it calls."""
        texts = {name: function.text for name, function in self.functions.items()}
        return set(graphs.reachable([entry], lambda name: set(_NAME.findall(texts.get(name, "")))))

    def shared_bytes(self, entry: str) -> int:
        """The shared memory that a kernel declares. Dynamic shared memory has no size."""
        reach, total = self.reach(entry), 0
        for symbol, static in self.statics.items():
            if symbol in reach and static.space == "shared" and static.size:
                total = aligned(total, static.align) + static.size
        return total

    def is_cooperative(self, entry: str) -> bool:
        """Does the kernel synchronize its whole grid? That needs the workspace that %envreg points to."""
        return "%envreg" in self.reach(entry)
