"""The arrays that one launch can reach, and the engine's table of them."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import NotSimulated
from gpulab.model.signatures import Space, Variable
from gpulab.model.traces import Pitch
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.storage import Placed
from gpulab.sim.engine import addresses, layout
from gpulab.sim.engine.structs import address_of
from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.inputs import SharedArgument
from gpulab.sim.state.memory import Allocation, Memory
from gpulab.sim.state.roles import Roles

Argument = bytes | Allocation | SharedArgument
_SPACES = {"global": layout.GLOBAL, "constant": layout.CONSTANT, "texture": layout.TEXTURE}
_WORD_BITS = 2
_BLANK_REGION = dict.fromkeys(layout.Region.__annotations__, 0)
_ALL_PADDING = np.dtype({"names": [], "formats": [], "itemsize": 1})
MAX_WATCHED_CELLS = 1 << 28  # each takes from 8 to 40 bytes of shadow
MAX_WRAP_SUSPECTS = 1024
RESTARTS_BEFORE_WATCHING_ALL = 8  # a kernel may read and then write each of a thousand rows


@dataclass(frozen=True)
class Label:
    """An array in the learner's terms."""

    name: str
    space: Space
    size: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    start: int = 0
    is_freed: bool = False
    is_hidden: bool = False
    pitch: Pitch | None = None


def _label(variable: Variable | Allocation, size: int, is_hidden: bool, **details: Any) -> Label:
    dtype, shape = variable.dtype, variable.shape
    if dtype is None or not dtype.itemsize:
        dtype = np.dtype(np.uint8 if size % 4 else np.uint32)
    if shape is None or math.prod(shape) * dtype.itemsize != size:
        shape = (size // dtype.itemsize,)
    return Label(variable.name, variable.space, size, dtype, shape, is_hidden=is_hidden, **details)


def _members(dtype: np.dtype[Any]) -> NDArray[np.uint8]:
    """For each byte of a type: 1, or 0 if it is padding."""
    if dtype.subdtype:
        return np.tile(_members(dtype.base), math.prod(dtype.shape))
    flags = np.full(dtype.itemsize, dtype.fields is None, np.uint8)
    for kind, start, *_ in (dtype.fields or {}).values():
        flags[start : start + kind.itemsize] |= _members(kind)
    return flags


def _rows(dtype: np.dtype[Any] | None, shape: tuple[int, ...] | None) -> dict[str, int]:
    if dtype is None or shape is None or len(shape) < 2:
        return {}
    return {"row_bytes": shape[-1] * dtype.itemsize, "element_bytes": dtype.itemsize}


@dataclass
class Learned:
    """What earlier tries at a checked pass found that it needs from the start."""

    cell_bits: dict[int, int] = field(default_factory=dict)  # the size of the shadow's cells, for each slot written
    restarts: int = 0
    furthest: float = 0  # the largest share of the launch that any has done
    arena_bytes: int = 64 << 20
    needs_one_core: bool = False
    mixed_arrays: int = 0
    roles: Roles | None = None  # once it follows hand-overs


@dataclass
class Regions:
    """With `learned`, the launch is checked, and the arrays that it writes have shadows.

    A program may hold any number of allocations, so each is entered only when an argument or an access points to it.
    """

    memory: Memory
    program: Program
    arguments: Sequence[Argument]
    dynamic_bytes: int
    learned: Learned | None
    cores: int  # at most
    shadows: dict[int, NDArray[np.int64]] = field(default_factory=dict)
    heat: dict[int, NDArray[np.int64]] = field(default_factory=dict)
    footprints: dict[int, NDArray[np.uint64]] = field(default_factory=dict)
    copies: dict[int, NDArray[np.uint8]] = field(default_factory=dict)
    written: dict[int, NDArray[np.uint8]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.table = layout.Region.table(
            max(addresses.FIRST_LOCAL_SLOT + len(self.program.local), self.memory.slot_count)
        )
        self.wide = np.zeros(1 + MAX_WRAP_SUSPECTS, np.int64)
        self.entered: list[int] = []
        self._watched_cells, self._version = 0, self.memory.version
        self._members: dict[np.dtype[Any], NDArray[np.uint8]] = {}
        self._lock = threading.Lock()
        self.placed: dict[int, Placed] = {}
        self.shared_bytes, self.shadow_bytes = self.program.shared_bytes, 0
        for placed in self.program.shared:
            self._add_shared(placed)
        if dynamic := self.program.dynamic_shared:
            self._add_shared(Placed(dynamic, addresses.SHARED_WINDOWS[0], self.shared_bytes, self.dynamic_bytes))
        sizes = [parameter.size for parameter in self.program.parameters]
        self.parameters = [self._bytes_of(argument, size) for argument, size in zip(self.arguments, sizes, strict=True)]
        for slot, data in enumerate(self.parameters, addresses.FIRST_PARAMETER_SLOT):
            self._set(slot, layout.CONSTANT, addresses.slot_address(slot), data.size, address_of(data))
        self.load_arguments()
        for placed in self.program.local:
            # A local of no known type is a compiler's temporary, and any of it may be padding.
            dtype = _ALL_PADDING if placed.variable.dtype is None else placed.variable.dtype
            self._add(placed, placed.address, **self._padding(dtype))
        self._set(addresses.SHARED_SLOT, layout.NOWHERE, addresses.SHARED_BASE, 0, 0)

    def rebind(self, arguments: Sequence[Argument]) -> bool:
        """For another plain launch with the same shared memory. Have the arguments changed?"""
        if self._version != self.memory.version:
            self._version = self.memory.version
            stale = [slot for slot in self.entered if slot in self.memory.slots or not self.table["slot"][slot]]
            self.table[stale], self.wide[0] = 0, 0
            self.entered = [slot for slot in self.entered if self.table["is_loaded"][slot]]
        if arguments == self.arguments:
            return False
        for data, old, new in zip(self.parameters, self.arguments, arguments, strict=True):
            if new != old:
                data.data[:] = (
                    new if isinstance(new, bytes) and len(new) == data.size else self._bytes_of(new, data.size).data
                )
        self.arguments = arguments
        return True

    def load_arguments(self) -> None:
        """A wrapped index is traced only to an array that has been entered."""
        for data in self.parameters:
            for word in data[: data.size // 8 * 8].view(np.uint64).tolist():
                if word in addresses.ALLOCATED:
                    self.load(addresses.slot_of(word))

    def load(self, slot: int) -> None:
        """Enter whatever lies in this slot. Other cores may be running."""
        with self._lock:
            if slot < len(self.table) and not self.table["is_loaded"][slot]:
                if slot in self.memory.slots:
                    self._add_allocation(self.memory.slots[slot])
                else:
                    self.entered.append(slot)
                self.table["is_loaded"][slot] = 1

    def label(self, slot: int) -> Label | None:
        if placed := self.placed.get(slot):
            return _label(placed.variable, placed.size, is_hidden=not placed.variable.name, start=placed.start)
        if found := self.memory.slots.get(slot):
            return _label(found, found.bytes.size, found.is_hidden, is_freed=found.is_freed, pitch=found.pitch)
        if 0 <= (index := slot - addresses.FIRST_PARAMETER_SLOT) < len(self.parameters):
            return _label(Variable(f"parameter {index + 1}", "constant"), self.parameters[index].size, is_hidden=True)
        return None

    def watch(self, slot: int, cell_bits: int) -> None:
        """From now on this allocation may be written: give it a shadow, and move it to a copy."""
        allocation, region = self.memory.slots[slot], self.table[slot]
        cells = (allocation.bytes.size >> cell_bits) + 1
        self._watched_cells += cells
        if self._watched_cells > MAX_WATCHED_CELLS:
            raise NotSimulated(
                f"With `{allocation.name}`, this launch writes to arrays of more than {MAX_WATCHED_CELLS:,} "
                "elements in all, which is more than a trace can watch. Use smaller ones."
            )
        self.copies[slot] = allocation.bytes.copy()
        region["data"] = address_of(self.copies[slot])
        self.shadows[slot] = np.zeros((layout.SHADOW_PLANES, cells), np.int64)
        region["shadow"] = address_of(self.shadows[slot])
        region["cells"], region["cell_bits"] = cells, cell_bits
        if allocation.written is not None:
            self.written[slot] = allocation.written.copy()
            region["defined"] = address_of(self.written[slot])

    def _padding(self, dtype: np.dtype[Any] | None) -> dict[str, int]:
        if dtype is None or dtype.fields is None or self.learned is None:
            return {}
        if dtype not in self._members:
            self._members[dtype] = _members(dtype)
        return {"item_size": dtype.itemsize, "is_member": address_of(self._members[dtype])}

    def _set(self, slot: int, space: int, base: int, size: int, data: int, **more: int) -> None:
        fields = {"slot": slot, "space": space, "base": base, "data": data, **more}
        if self.learned and (roles := self.learned.roles):
            fields |= {"is_followed": slot in roles.followed, "is_channel": slot in roles.channels}
        self.table[slot] = tuple((_BLANK_REGION | fields).values())
        self.table["size"][slot] = size  # last, since from then on another core may use the entry
        self.table["is_loaded"][slot] = 1
        self.entered.append(slot)
        if space in (layout.GLOBAL, layout.LOCAL) and slot < addresses.MEDIUM.first_slot:
            self.wide[0] = min(self.wide[0] + 1, MAX_WRAP_SUSPECTS)
            self.wide[self.wide[0]] = slot

    def _add(self, placed: Placed, base: int, **more: int) -> None:
        self.placed[placed.slot] = placed
        space = layout.SHARED if placed.slot in addresses.SHARED_WINDOWS else layout.LOCAL
        self._set(placed.slot, space, base, placed.size, placed.start, writable=1, **more)

    def _add_shared(self, placed: Placed) -> None:
        bits = self.learned.cell_bits.get(placed.slot, _WORD_BITS) if self.learned else 0
        cells = (placed.size >> bits) + 1 if self.learned else 0
        base = addresses.SHARED_BASE + placed.address
        described = self._padding(placed.variable.dtype) | _rows(placed.variable.dtype, placed.variable.shape)
        self._add(placed, base, shadow=self.shadow_bytes, cells=cells, cell_bits=bits, **described)
        self.shadow_bytes += 8 * layout.SHADOW_PLANES * cells
        self.shared_bytes = max(self.shared_bytes, placed.start + placed.size)

    def _for_the_checks(self, allocation: Allocation) -> dict[str, int]:
        slot, size, more = allocation.slot, allocation.bytes.size, _rows(allocation.dtype, allocation.shape)
        if not (allocation.is_hidden or allocation.is_freed):
            self.heat[slot] = np.zeros((self.cores, 2, layout.HEAT_BINS), np.int64)
            bin_bytes = max(-(-size // layout.HEAT_BINS), allocation.dtype.itemsize, 1)
            more |= {"heat": address_of(self.heat[slot]), "heat_bits": (bin_bytes - 1).bit_length()}
            if self.memory.keeps_footprints:
                self.footprints[slot] = np.zeros((self.cores, 4, (size >> 6) + 1), np.uint64)
                more["footprint"] = address_of(self.footprints[slot])
        if allocation.before_use:
            allocation.before_use()
        if allocation.written is not None:
            more |= {"defined": address_of(allocation.written), **self._padding(allocation.dtype)}
        if allocation.is_given is not None:
            more["is_given"] = address_of(allocation.is_given)
        return more

    def _add_allocation(self, allocation: Allocation) -> None:
        slot, data = allocation.slot, allocation.bytes
        more = self._for_the_checks(allocation) if self.learned else {}
        writable = allocation.space == "global" and data.flags.writeable
        space = _SPACES[allocation.space]
        self._set(slot, space, allocation.address, data.size, address_of(data), writable=writable, **more)
        if self.learned and slot in self.learned.cell_bits:
            self.watch(slot, self.learned.cell_bits[slot])
        elif self.learned and self.learned.restarts > RESTARTS_BEFORE_WATCHING_ALL and writable and data.size < 1 << 20:
            self.watch(slot, min(self.learned.cell_bits.values()))

    def _bytes_of(self, argument: Argument, size: int) -> NDArray[np.uint8]:
        if isinstance(argument, SharedArgument):
            argument = self._allocate_shared(argument).to_bytes(8, "little")[:size]
        elif isinstance(argument, Allocation):
            argument = argument.address.to_bytes(8, "little")
        return np.frombuffer(bytearray(argument[:size]).ljust(size, b"\0"), np.uint8)

    def _allocate_shared(self, argument: SharedArgument) -> int:
        window = next((slot for slot in addresses.SHARED_WINDOWS[1:] if slot not in self.placed), None)
        if window is None:
            raise NotSimulated("This launch has more shared arrays than the simulator takes. Merge some of them.")
        variable = Variable(argument.name, "shared", argument.dtype)
        self._add_shared(Placed(variable, window, aligned(self.shared_bytes, 16), argument.nbytes))
        origin = addresses.window_address(addresses.SHARED_WINDOWS[0]) if argument.as_offset else 0
        return addresses.window_address(window) - origin
