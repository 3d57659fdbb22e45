"""One warp between two steps, and how to read the learner's values from its bytes."""

import bisect
import functools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpulab.sim.debug.instrument import UNSET, Copy, Instrumented
from gpulab.sim.debug.variables import Watched
from gpulab.sim.engine import addresses, layout
from gpulab.sim.engine.layout import WARP_SIZE
from gpulab.sim.launch.tracing import ACCESS_KINDS
from gpulab.sim.state.regions import Regions

_UNSET_WORD = UNSET >> 32


class Pointer(str):
    """Where a pointer leads, in the learner's words: "out", "out + 5" or "null"."""


class Cells(NamedTuple):
    """A value of any type and shape, and for each of its bytes whether it has been set."""

    data: NDArray[np.uint8]
    is_set: NDArray[np.bool_]
    dtype: np.dtype[Any]  # of one element
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, memory: bytes, start: int, dtype: np.dtype[Any]) -> "Cells":
        first, size = start // 4 * 4, start % 4 + dtype.itemsize
        words = np.frombuffer(memory[first : first + size + 3].ljust(size + 3, b"\0"), np.uint32, -(-size // 4))
        own = slice(start % 4, size)
        return cls(words.view(np.uint8)[own], np.repeat(words != _UNSET_WORD, 4)[own], dtype.base, dtype.shape)

    @classmethod
    def unset(cls, like: "Cells") -> "Cells":
        size = like.data.size
        return like._replace(
            data=np.resize(np.array([_UNSET_WORD], np.uint32).view(np.uint8), size), is_set=np.zeros(size, bool)
        )

    @property
    def array(self) -> NDArray[Any]:
        return np.frombuffer(self.data.tobytes(), self.dtype).reshape(self.shape)

    @property
    def set_elements(self) -> NDArray[np.bool_]:
        """Flat."""
        return np.asarray(self.is_set.reshape(-1, self.dtype.itemsize).any(axis=1))

    def members(self) -> Iterator[tuple[str, "Cells"]]:
        for name, (kind, start, *_) in (self.dtype.fields or {}).items():
            own = slice(start, start + kind.itemsize)
            yield name, Cells(self.data[own], self.is_set[own], kind.base, kind.shape)

    def parts(self, name: str) -> Iterator[tuple[str, "Cells"]]:
        """A struct's members, and theirs. Anything else is its own one part."""
        if self.shape or not self.dtype.fields:
            yield name, self
        else:
            yield from (
                part
                for member, cells in self.members()
                for part in cells.parts(f"{name}.{member}".lstrip(".").replace(".[", "["))
            )


_in_register = functools.lru_cache(1 << 12)(Cells.of)


class Access(NamedTuple):
    line: int
    kind: int  # READ, WRITE or ATOMIC of `traces`
    array: str
    element: int  # flat; out of range for a stray access
    shape: tuple[int, ...]
    value: Any  # None for a stray access, or a part of an element

    @property
    def is_stray(self) -> bool:
        return not 0 <= self.element < math.prod(self.shape)


class Reader:
    """What all the moments of one run share."""

    def __init__(self, code: Instrumented, regions: Regions) -> None:
        self.code, self.regions = code, regions
        ends = [end for each in code.copies for end in (each.row, each.row + WARP_SIZE * each.width)]
        self.rows = range(min(ends, default=0), max(ends, default=0))  # of the register file, with every copy
        self._stops = sorted(code.breakpoints)
        self.constants: list[tuple[Watched, Cells | None]] = [
            (each, Cells.of(value if isinstance(value, bytes) else regions.parameters[value].tobytes(), 0, each.dtype))
            for each, value in code.constants.items()
        ]
        self.label = functools.cache(regions.label)

    def line_after(self, pc: int) -> int:
        """The next line that a lane at this instruction comes to, or 0 if it only has to end."""
        return max(
            self.code.breakpoints[self._stops[min(bisect.bisect_left(self._stops, pc), len(self._stops) - 1)]], 0
        )

    def pointer(self, address: int) -> Pointer:
        slot, bare = addresses.slot_of(address), Pointer(f"{address:#x}" if address else "null")
        if address and slot <= addresses.SHARED_SLOT:
            address = addresses.SHARED_BASE + address % 2**32
            slot = (address % 2**32 + addresses.HALF_WINDOW) >> addresses.WINDOW_BITS
        self.regions.load(slot)
        label = self.regions.label(slot)
        if not label or label.is_hidden:
            return bare
        index, rest = divmod(address - int(self.regions.table["base"][slot]), label.dtype.itemsize)
        offset = f" {'-' if index < 0 else '+'} {abs(index)}" if index else ""
        return Pointer(f"{label.name}{offset}" + (f" + {rest} B" if rest else ""))


@dataclass(frozen=True, eq=False, slots=True)
class Moment:
    """Sets of lanes are masks, and lines are numbers in the listing."""

    reader: Reader
    number: int  # of steps so far
    line: int  # about to run, or 0 once the warp has ended
    visit: int  # how many times the warp has come to that line, this one too
    active: int  # the lanes that run it
    arriving: int  # those of them that begin it; the others have parted from their neighbours within it
    alive: int
    at_barrier: int
    pcs: bytes  # each lane's, if they have parted
    last_lines: Mapping[int, int]  # the lanes that each line was the last for
    barriers: int  # that the block has passed
    registers: bytes
    local: bytes
    shared: bytes
    requests: NDArray[Any]  # those of the step before
    faulty: int  # the lanes that strayed or divided by zero in the step before
    error: str  # why the launch ended here, if that was a fault

    def line_of(self, lane: int) -> int:
        """The line that a lane runs or waits at. For one that has ended, or only has to, its last."""
        is_parked = self.pcs and (self.alive & ~self.active & ~self.at_barrier) >> lane & 1
        ahead = self.reader.line_after(int(np.frombuffer(self.pcs, np.int64)[lane])) if is_parked else 0
        return ahead or next((line for line, lanes in self.last_lines.items() if lanes >> lane & 1), 0)

    def is_done(self, lane: int) -> bool:
        """Has this lane no line left to run?"""
        if self.pcs and (self.alive & ~self.active & ~self.at_barrier) >> lane & 1:
            return not self.reader.line_after(int(np.frombuffer(self.pcs, np.int64)[lane]))
        return not self.alive >> lane & 1

    def variables(self, lane: int, line: int) -> dict[str, Any]:
        """What this lane has set of the variables that `line` can see: each a `Cells` or a `Pointer`."""
        reader, found = self.reader, dict[str, Cells | Pointer]()
        held = [*reader.constants]
        held += [(each.variable, self._cells(each, lane)) for each in reader.code.copies if line in each.variable.scope]
        owners: dict[str, Watched] = {}
        for variable, cells in sorted(held, key=lambda each: each[0].scope.start):
            base = variable.whole
            if line not in variable.scope or cells is None or not cells.is_set.any():
                continue
            if base in owners and owners[base].scope != variable.scope:  # an inner one hides it
                found = {name: each for name, each in found.items() if re.split(r"[.\[]", name)[0] != base}
            owners[base] = variable
            if variable.is_pointer and not cells.shape:
                found[variable.name] = reader.pointer(int.from_bytes(cells.data.tobytes(), "little"))
            else:
                found |= {name: part for name, part in cells.parts(variable.name) if part.is_set.any()}
        return found

    def shared_arrays(self) -> dict[str, Cells]:
        regions, found = self.reader.regions, dict[str, Cells]()
        for slot in regions.placed:
            label = regions.label(slot)
            if label and slot in addresses.SHARED_WINDOWS and label.size and not label.is_hidden:
                name = label.name + "'" * sum(each.rstrip("'") == label.name for each in found)
                found[name] = Cells.of(self.shared, label.start, np.dtype((label.dtype, label.shape)))
        return found

    def accesses(self, lane: int) -> list[Access]:
        """What the step before did to global, shared and constant memory."""
        found = []
        for request in self.requests:
            label = request["lanes"] >> lane & 1 and self.reader.label(int(request["slot"]))
            if label and not label.is_hidden:
                element, size = int(request["offsets"][lane]) // label.dtype.itemsize, label.dtype.itemsize
                is_whole = size == request["size"] and 0 <= element < math.prod(label.shape)
                value = np.frombuffer(request["values"][lane].tobytes(), label.dtype, 1)[0] if is_whole else None
                line, kind = int(request["line"]), ACCESS_KINDS[int(request["op"])]
                found.append(Access(line, kind, label.name, element, label.shape, value))
        return found

    def _cells(self, copy: Copy, lane: int) -> Cells | None:
        start, variable = copy.row - self.reader.rows.start + lane * copy.width, copy.variable
        held = self.registers[start : start + copy.width]
        if not variable.is_in_memory:
            return _in_register(held, 0, variable.dtype) if variable.dtype.itemsize <= copy.width else None
        address = int.from_bytes(held, "little")
        placed = self.reader.regions.placed.get(addresses.slot_of(address))
        if not placed or placed.slot in addresses.SHARED_WINDOWS:
            return None
        own = np.frombuffer(self.local, np.uint8).reshape(-1, WARP_SIZE, layout.LOCAL_UNIT)[:, lane]
        return Cells.of(own.tobytes(), placed.start + address - placed.address, variable.dtype)
