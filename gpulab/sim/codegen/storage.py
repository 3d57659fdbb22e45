"""Gives each shared and local variable a place, and each symbol a value."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gpulab.model.errors import NotSimulated
from gpulab.model.signatures import Space, Variable
from gpulab.sim.codegen import special_registers
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.registers import Late
from gpulab.sim.engine import addresses
from gpulab.sim.frontend.ptx.syntax import Declaration, Function, Module, aligned

# The system keeps some shared memory for itself, and cooperative groups use it.
_RESERVED = Declaration("@reserved", "shared", "b8", count=512, is_array=True, align=128)


def function_address(name: str) -> int:
    """A number that stands for the function in either build, and is no array's address."""
    return 1 << 62 | int.from_bytes(hashlib.sha256(name.encode()).digest()[:7], "little")


def describe(symbol: str, space: Space, variables: Mapping[str, Variable]) -> Variable:
    """What the compiler said of a variable, or else the last name in its mangled symbol."""
    if symbol in variables:
        return variables[symbol]
    name, rest = symbol, symbol if symbol.startswith("_Z") else ""
    while match := re.search(r"(\d+)(?=[A-Za-z_])", rest):
        name, rest = rest[match.end() : match.end() + int(match[1])], rest[match.end() + int(match[1]) :]
    return Variable("" if name.startswith(("__local_depot", "@")) else name, space)


@dataclass(frozen=True)
class Placed:
    """A shared or local array: its entry in the table of regions, and its bytes in the block's or thread's memory."""

    variable: Variable
    slot: int
    start: int
    size: int

    @property
    def address(self) -> int:
        """A piece of a frame of local memory keeps the alignment that it has there."""
        if self.slot in addresses.SHARED_WINDOWS:
            return addresses.window_address(self.slot)
        return addresses.slot_address(self.slot) + self.start % 16


@dataclass
class Storage:
    module: Module
    kernel: Function
    variables: Mapping[str, Variable]
    overruns: frozenset[int]
    shared: dict[tuple[str, str], Placed] = field(default_factory=dict)
    dynamic: Variable | None = None
    shared_bytes: int = 0
    local: dict[tuple[str, str], Placed] = field(default_factory=dict)  # by function ("" for all) and symbol
    local_bytes: int = 0

    def add_local(self, function: str, symbol: str, start: int, size: int) -> None:
        variable = describe(symbol.partition("'")[0], "local", self.variables)
        self.local[function, symbol] = Placed(variable, addresses.FIRST_LOCAL_SLOT + len(self.local), start, size)
        self.local_bytes = max(self.local_bytes, aligned(start + size, 16))

    def find_local(self, function: Function, symbol: str) -> Placed | None:
        return self.local.get((function.name, symbol)) or self.local.get(("", symbol))

    def value_of(self, function: Function, symbol: str, offset: int) -> int | Late:
        if symbol in special_registers.VALUES:
            return Late("special", symbol)
        if symbol.startswith("%reserved_smem_offset_"):
            return addresses.window_address(self._window("", _RESERVED.name, _RESERVED))
        if placed := self.find_local(function, symbol):
            return placed.address + offset
        names = [parameter.name for parameter in self.kernel.parameters]
        if function is self.kernel and symbol in names:
            return addresses.slot_address(addresses.FIRST_PARAMETER_SLOT + names.index(symbol)) + offset
        own = function.body.declarations.get(symbol)
        declared = own or self.module.variables.get(symbol)
        if declared and declared.space == "shared":
            return addresses.window_address(self._window(function.name if own else "", symbol, declared)) + offset
        if declared and not own:
            return Late("variable", symbol, offset)
        if symbol in self.module.functions:
            return function_address(symbol)
        raise Unsupported(f"`{symbol}`")

    def _window(self, owner: str, symbol: str, declared: Declaration) -> int:
        """Every `extern __shared__` array starts at the same place, so they share the first window."""
        variable = describe(declared.name, "shared", self.variables)
        if not declared.count:
            self.dynamic = self.dynamic or variable
            return addresses.SHARED_WINDOWS[0]
        if (owner, symbol) not in self.shared:
            if len(self.shared) + 1 >= len(addresses.SHARED_WINDOWS):
                raise NotSimulated(f"The simulator takes {len(self.shared)} shared arrays at most. Merge some of them.")
            start = aligned(self.shared_bytes, declared.align)
            self.shared[owner, symbol] = Placed(
                variable, addresses.SHARED_WINDOWS[1 + len(self.shared)], start, declared.size
            )
            self.shared_bytes = start + declared.size
        return self.shared[owner, symbol].slot
