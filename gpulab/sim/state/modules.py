"""A loaded module: both of its builds, and the variables that they share."""

import copy
import functools
import re
from collections.abc import Callable

import numpy as np

from gpulab.model.errors import NotSimulated
from gpulab.model.signatures import Space, Variable
from gpulab.sim.codegen import linker, storage
from gpulab.sim.codegen.emitter import float_bits
from gpulab.sim.codegen.probes import Probe
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.unset import Unset
from gpulab.sim.frontend import debuginfo
from gpulab.sim.frontend.ptx import operands, reader, syntax
from gpulab.sim.inputs import Build
from gpulab.sim.state.memory import Allocation, Memory

MAX_VARIABLE_BYTES = 256 << 20
_IN_A_LIBRARY = re.compile(r"_ZN(\d+_INTERNAL\w*?)?(4cuda|3cub|6thrust|18cooperative_groups)")
_POINTER = re.compile(
    r"(?:(0x[0-9a-fA-F]+)\s*\()?\s*(?:generic\s*\()?\s*([A-Za-z_$][\w$]*)\s*\)?\s*(?:\+\s*(-?\d+))?\s*\)?"
)


@functools.lru_cache(maxsize=64)
def _link(
    ptx: str,
    file: str,
    entry: str,
    variables: tuple[tuple[str, Variable], ...],
    overruns: frozenset[int],
    checking: bool,
    probe: Probe | None,
) -> Program:
    return linker.link(reader.read(ptx, file), entry, dict(variables), overruns, checking, probe)


class Module:
    """What the learner can write, and so set or read back, exists once. Each build has its own constants."""

    def __init__(self, memory: Memory, optimized: Build, as_written: Build | None) -> None:
        self.optimized, self.as_written = optimized, as_written or optimized
        self.symbols: dict[str, Allocation] = {}
        self._own: dict[str, Allocation] = {}  # the as-written build's, where it differs
        self._programs: dict[tuple[str, bool, Probe | None], Program] = {}
        with reader.understood("this module's variables"):
            self._load(memory, optimized, self.symbols)
            if as_written:
                self._load(memory, as_written, self._own)

    def with_build(self, memory: Memory, build: Build) -> "Module":
        """The same module for a plain pass of another build, whose own variables are made in `memory`."""
        other = copy.copy(self)
        other.as_written, other._own = build, {}
        other._load(memory, build, other._own)
        other.symbols = self.symbols | other._own
        return other

    @functools.cached_property
    def entries(self) -> dict[str, syntax.Function]:
        functions = reader.read(self.optimized.ptx, self.optimized.file).functions
        return {name: function for name, function in functions.items() if function.is_entry}

    def parameter_sizes(self, entry: str) -> tuple[int, ...]:
        return self.entries[entry].parameter_sizes

    def shared_bytes(self, entry: str) -> int:
        return self.program(entry, checking=False).shared_bytes

    def program(self, entry: str, checking: bool, probe: Probe | None = None) -> Program:
        if (key := (entry, checking, probe)) not in self._programs:
            build = self.as_written if checking else self.optimized
            variables = tuple(self.variables_of(build).items())
            self._programs[key] = _link(build.ptx, build.file, entry, variables, build.overruns, checking, probe)
        return self._programs[key]

    def variable(self, symbol: str, checking: bool) -> Allocation:
        return self._own[symbol] if checking and symbol in self._own else self.symbols[symbol]

    def name_of(self, unset: Unset, text: str) -> str:
        """The learner's name for a variable in registers, or "" if it is in doubt. `text` is the line that reads it."""
        if variable := self.as_written.variables.get(unset.registers[0]):
            return variable.name
        try:
            info = debuginfo.read(self.as_written.ptx)
        except ValueError:
            return ""
        if unset.is_set_somewhere:
            names = info.register_names(unset.function)
            return next((names[register] for register in unset.registers if register in names), "")
        # It has no register on record. Nor have the variables that are computed from it, which are declared later.
        lines = info.never_set(unset.function)
        suspects = [name for name in lines.keys() & re.findall(r"\w+", text) if lines[name] == min(lines.values())]
        return suspects[0] if len(suspects) == 1 else ""

    def variables_of(self, build: Build) -> dict[str, Variable]:
        """Both builds name a variable alike, but lay out their frames differently."""
        named = {key: item for key, item in self.as_written.variables.items() if not key.startswith("__local_depot")}
        return {**named, **build.variables}

    def _load(self, memory: Memory, build: Build, into: dict[str, Allocation]) -> None:
        module, variables = reader.read(build.ptx, build.file), self.variables_of(build)
        first = reader.read(self.optimized.ptx, self.optimized.file).variables
        if sum(declared.size for declared in module.variables.values()) > MAX_VARIABLE_BYTES:
            raise NotSimulated(
                "The simulator takes 256 MiB of variables at file scope. Pass large arrays as arguments."
            )
        for symbol, declared in module.variables.items():
            is_common = into is self._own and first.get(symbol) == declared
            if declared.space in ("global", "const") and not is_common:
                space: Space = "constant" if declared.space == "const" else "global"
                variable = storage.describe(symbol, space, variables)
                array = np.zeros(declared.size, np.uint8)
                is_unnamed = symbol not in variables and symbol.startswith(("$", "_$", "__", "_ZT"))
                is_hidden = is_unnamed or bool(_IN_A_LIBRARY.match(symbol))
                allocation = into[symbol] = memory.allocate(variable.name, array, space, is_hidden=is_hidden)
                if variable.dtype is not None and variable.shape is not None and variable.nbytes == declared.size:
                    allocation.dtype, allocation.shape = variable.dtype, variable.shape

        def address_of(name: str) -> int:
            if name in module.functions:
                return storage.function_address(name)
            return self.variable(name, into is self._own).address if name in module.variables else 0

        for symbol, allocation in into.items():
            data = _initial_bytes(module.variables[symbol], address_of)[: allocation.bytes.size]
            allocation.bytes[: len(data)] = np.frombuffer(data, np.uint8)


def _initial_bytes(declared: syntax.Declaration, address_of: Callable[[str], int]) -> bytes:
    size = syntax.TYPE_BYTES[declared.type]

    def bits(text: str) -> int:
        if match := _POINTER.fullmatch(text):  # `0xFF00(generic(name)+4)` is one byte of an address
            address, mask = address_of(match[2]) + int(match[3] or 0), int(match[1] or "-0x1", 16)
            return (address & mask) // (mask & -mask)
        number = operands.number(text)
        is_float = isinstance(number, syntax.Float) or declared.type in ("f32", "f64")
        return float_bits(number, f"f{8 * size}") if is_float or not isinstance(number, int) else number

    # A table such as cuRAND's is 100,000 bytes, each written as a number, so each distinct text is read once.
    encoded = {text: (bits(text) % 256**size).to_bytes(size, "little") for text in dict.fromkeys(declared.initial)}
    return b"".join(map(encoded.__getitem__, declared.initial))
