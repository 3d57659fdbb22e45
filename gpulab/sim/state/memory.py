"""Named allocations that outlive a launch."""

import collections
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import NotSimulated
from gpulab.model.signatures import Space
from gpulab.model.traces import Pitch
from gpulab.sim.engine import addresses

MAX_BYTES = 1 << 34
KEPT_FOR_LARGE_ARRAYS = 512  # wide slots. With each over 16 MiB, that is 8 GiB at the least.
REMEMBERED_FREES = 1024


@dataclass(eq=False)
class Allocation:
    """`name`, `dtype` and `shape` are only for findings and pictures, and may be changed at any time."""

    name: str
    slot: int
    bytes: NDArray[np.uint8] = field(repr=False)
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    space: Space = "global"
    written: NDArray[np.uint8] | None = field(default=None, repr=False)  # a flag a byte; None once all are set
    is_given: NDArray[np.uint8] | None = field(default=None, repr=False)  # of the heap: a flag for each byte in use
    is_freed: bool = False
    is_hidden: bool = False  # the compiler's or the simulator's own, such as a format string
    pitch: Pitch | None = None
    before_use: Callable[[], None] | None = field(default=None, repr=False)  # brings `written` up to date

    @property
    def address(self) -> int:
        return addresses.slot_address(self.slot)

    def mark_written(self, offset: int, size: int) -> None:
        if offset <= 0 and offset + size >= self.bytes.size:
            self.written = None
        elif self.written is not None:
            self.written[offset : offset + size] = 1

    def copy_from(self, offset: int, other: "Allocation", other_offset: int, size: int) -> None:
        """Bytes that were never written stay so in their new place."""
        self.bytes[offset : offset + size] = other.bytes[other_offset : other_offset + size]
        if other.written is None:
            self.mark_written(offset, size)
            return
        if self.written is None:
            self.written = np.ones(self.bytes.size, np.uint8)
        self.written[offset : offset + size] = other.written[other_offset : other_offset + size]


class _Pool:
    """Slots that were never used come first, so that a pointer to freed memory stays a known one as long as can be."""

    def __init__(self, slots: range) -> None:
        self.slots, self.live = slots, 0
        self._unused, self._freed = iter(slots), collections.deque[int]()

    @property
    def room(self) -> int:
        return len(self.slots) - self.live

    def take(self) -> int:
        self.live += 1
        is_stale = len(self._freed) > REMEMBERED_FREES
        return self._freed.popleft() if is_stale else next(self._unused, 0) or self._freed.popleft()

    def take_run(self, count: int) -> list[int]:
        self.live += count
        return list(itertools.islice(self._unused, count))

    def give_back(self, slot: int) -> None:
        self.live -= 1
        self._freed.append(slot)


class Memory:
    def __init__(self) -> None:
        self.slots: dict[int, Allocation] = {}
        self.slot_count = 0  # one more than the highest that was ever used
        self.version = 0  # rises at each allocation and each free
        self.keeps_footprints = False  # a checked pass then notes each byte that it touches
        self._wide, self._own = _Pool(addresses.ALLOCATION_SLOTS), _Pool(addresses.MODULE_SLOTS)
        self._narrow = {area: _Pool(area.slots) for area in (addresses.SMALL, addresses.MEDIUM)}

    @classmethod
    def of(cls, slots: dict[int, Allocation]) -> "Memory":
        """Allocations at the addresses that they had. Any more come after the modules' variables."""
        memory, own = cls(), addresses.MODULE_SLOTS
        memory.slots, memory.slot_count, memory._narrow = slots, max(slots, default=0) + 1, {}
        first = max((slot + 1 for slot in slots if slot in own), default=own.start)
        memory._wide = memory._own = _Pool(range(first, own.stop))
        return memory

    def _pool_for(self, size: int, is_hidden: bool) -> _Pool:
        if is_hidden and self._own.room:
            return self._own
        if self._wide.room <= KEPT_FOR_LARGE_ARRAYS:
            for area, pool in self._narrow.items():
                if size <= area.largest_array and pool.room:
                    return pool
        return self._wide

    def allocate(
        self,
        name: str,
        array: NDArray[Any],
        space: Space = "global",
        initialized: bool = True,
        is_hidden: bool = False,
        slot: int = 0,
    ) -> Allocation:
        """Adopt a contiguous array, with no copy. It may be given a `slot` that was reserved."""
        if not (array.flags.c_contiguous or array.flags.f_contiguous):
            raise ValueError(f"`{name}` is not contiguous")
        if array.nbytes > MAX_BYTES:
            raise NotSimulated(f"`{name}` is larger than the simulator's limit of 16 GiB an array. Use a smaller one.")
        pool = self._pool_for(array.nbytes, is_hidden)
        if not pool.room:
            raise NotSimulated(f"The simulator has no address left for `{name}`. Free some large arrays.")
        slot = slot or pool.take()
        self.version += 1
        self.slot_count = max(self.slot_count, slot + 1)
        data = array.reshape(-1, order="A").view(np.uint8)
        written = None if initialized else np.zeros(data.size, np.uint8)
        if not array.flags.c_contiguous:  # its elements are counted in the order they lie in
            name, array = f"{name}.T", array.T
        self.slots[slot] = Allocation(name, slot, data, array.dtype, array.shape, space, written, is_hidden=is_hidden)
        return self.slots[slot]

    def reserve_small(self, count: int) -> list[int]:
        """Slots that lie side by side."""
        return self._narrow[addresses.SMALL].take_run(count)

    def find(self, address: int) -> tuple[Allocation, int] | None:
        """The live allocation that a pointer was made from, and its offset, which may be out of bounds."""
        allocation = self.slots.get(addresses.slot_of(address))
        return (allocation, address - allocation.address) if allocation and not allocation.is_freed else None

    def free(self, allocation: Allocation) -> None:
        allocation.is_freed, allocation.bytes, allocation.written = True, np.zeros(0, np.uint8), None
        self.version += 1
        pools = (self._wide, self._own, *self._narrow.values())
        next(pool for pool in pools if allocation.slot in pool.slots).give_back(allocation.slot)
