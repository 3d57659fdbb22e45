"""A program's allocations in the simulator, and the rules for using them."""

import functools
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpulab.host.refusals import Refusal, Status
from gpulab.host.sharing import Window, shared_bytes
from gpulab.host.spans import Span
from gpulab.model.errors import Error
from gpulab.model.signatures import Parameter
from gpulab.model.source import Place
from gpulab.sim import Allocation
from gpulab.sim.engine import addresses

if TYPE_CHECKING:
    from gpulab.sim import Session

# Linux gives a process 65,530 mappings. Past this many, small allocations share them.
MAX_OWN_WINDOWS, SLOTS_IN_A_WINDOW = 20_000, 512
_GRAIN = {"device": 256, "managed": mmap.PAGESIZE, "pinned": mmap.PAGESIZE}  # the least that one takes of the limit
# The host's stores cannot be seen. So in a trace, what it can reach starts out as this, and is unwritten while it
# stays so. As a float or a double it is all but zero.
_UNWRITTEN = np.array([0x805BADA5], np.uint32)
_C_NAMES = {"f": "float", "d": "double", "i": "int", "I": "unsigned"}


def is_simulated(address: int) -> bool:
    """Every other address is ordinary host memory."""
    return address in addresses.ALLOCATED or address in addresses.STRINGS


@dataclass(eq=False)
class Region:
    """One allocation, as the program sees it."""

    allocation: Allocation
    kind: str
    size: int
    place: Place | None = None
    named: bool = False
    owned: bool = True  # by the program, which may therefore free it
    has_window: bool = False  # of its own, in the child
    type_name: str = "byte"  # of its elements, by the first kernel that received it
    item_size: int = 1
    names: dict[str, str] = field(default_factory=dict)  # in a trace, what each kernel that was given it calls it

    @functools.cached_property
    def address(self) -> int:
        return int(self.allocation.address)

    def __str__(self) -> str:
        name = f" `{self.allocation.name}`" if self.named else ""
        origin = f", allocated at {self.place}" if self.place else ""
        return f"{self.kind} memory{name} ({self.size:,} bytes{origin})"


@dataclass(frozen=True)
class Rows:
    """`height` rows of `width` bytes that lie inside a region."""

    region: Region
    offset: int
    pitch: int
    width: int
    height: int

    @property
    def bytes(self) -> NDArray[np.uint8]:
        shape, strides = (self.height, self.width), (self.pitch, 1)
        return np.ndarray(shape, np.uint8, self.region.allocation.bytes, self.offset, strides)

    @property
    def starts(self) -> range:
        return range(self.offset, self.offset + self.height * self.pitch, self.pitch)

    @property
    def span(self) -> Span:
        return Span.of_rows(self.region.address + self.offset, self.pitch, self.width, self.height)

    def mark_written(self) -> None:
        for start in self.starts:
            self.region.allocation.mark_written(start, self.width)


class Regions:
    """Every allocation that the program may use. `limit` is the most bytes that it may hold at once."""

    def __init__(self, session: "Session", limit: int) -> None:
        self.session, self.limit = session, limit
        self.live: dict[int, Region] = {}  # by slot
        self.used = 0
        self._count = self._windows = 0
        self._names: Counter[str] = Counter()  # how many copies of each there have been since it was last free
        self._spare: Iterator[tuple[int, NDArray[np.uint8]]] = iter(())  # slots of a window that the child has

    def add(self, region: Region) -> Region:
        self.live[region.allocation.slot] = region
        if region.named:
            self._names[region.allocation.name] += 1
        return region

    def allocate(self, kind: str, size: int, place: Place | None, shared: bool) -> tuple[Region, Window | None]:
        """The new region, and what a child must map if it is `shared` with one."""
        if self.used + max(size, _GRAIN[kind]) > self.limit:
            raise Refusal(
                Status.NO_MEMORY,
                f"An allocation of {size:,} bytes failed. The simulator gives a program {self.limit:,} bytes, and "
                f"this one holds {self.used:,} in {len(self.live):,} allocations. "
                "Use smaller arrays, and free those that are no longer needed.",
            )
        self._count += 1
        name = f"bytes from {place}" if place else f"bytes of allocation {self._count}"
        try:
            region, window = self._make(name, kind, size, shared and kind != "device")
        except (OSError, MemoryError, Error) as error:
            raise Refusal(Status.NO_MEMORY, f"An allocation of {size:,} bytes failed: {error}") from None
        if kind != "device" and self.session.options.tracing:
            _words(region.allocation)[:] = _UNWRITTEN
            region.allocation.bytes[size // 4 * 4 :] = _UNWRITTEN.view(np.uint8)[: size % 4]
            region.allocation.before_use = functools.partial(_note_host_writes, region.allocation)
        region.place = place
        self.used += max(size, _GRAIN[kind])
        return self.add(region), window

    def _make(self, name: str, kind: str, size: int, shared: bool) -> tuple[Region, Window | None]:
        memory, window = self.session.memory, None
        adopt = functools.partial(memory.allocate, name, initialized=not self.session.options.tracing)
        if not shared:
            return Region(adopt(np.zeros(size, np.uint8)), kind, size), None
        if self._windows < MAX_OWN_WINDOWS or size > addresses.SMALL.largest_array:
            region = Region(adopt(np.empty(size, np.uint8)), kind, size)
            try:
                return region, self.share(region)
            except OSError:
                memory.free(region.allocation)
                raise
        if not (spare := next(self._spare, None)):
            slots, stride = memory.reserve_small(SLOTS_IN_A_WINDOW), 1 << addresses.SMALL.slot_bits
            array, file = shared_bytes(len(slots) * stride)
            window = Window(file, addresses.slot_address(slots[0]), array.size)
            self._spare = zip(slots, array.reshape(-1, stride), strict=True)
            spare = next(self._spare)
        return Region(adopt(spare[1][:size], slot=spare[0]), kind, size), window

    def share(self, region: Region) -> Window:
        """Move a region to new memory, all zeros, that the child can map."""
        region.allocation.bytes, file = shared_bytes(region.size)
        region.has_window = True
        self._windows += 1
        self.session.memory.version += 1
        return Window(file, region.address, region.size)

    def to_release(self, address: int, claimed: str) -> Region:
        """The region that a call for `claimed` memory may free, where "host" stands for any."""
        region = self.find(address)
        if region is None:
            what = "was already freed" if is_simulated(address) else "is ordinary host memory, for free() or delete"
            raise Refusal(Status.INVALID, f"This frees a pointer that {what}.")
        if address != region.address:
            raise Refusal(Status.INVALID, f"This frees a pointer into the middle of {region}. Free its start.")
        if not region.owned:
            raise Refusal(Status.INVALID, f"This frees {region}, which the program did not allocate.")
        if claimed != "host" and (claimed == "pinned") != (region.kind == "pinned"):
            raise Refusal(Status.INVALID, f"This frees {region} with the call that is meant for {claimed} memory.")
        return region

    def release(self, region: Region) -> None:
        del self.live[region.allocation.slot]
        self.used -= max(region.size, _GRAIN[region.kind])
        self._windows -= region.has_window
        if region.named:
            self._names.pop(region.allocation.name, None)
        region.allocation.before_use = None
        self.session.memory.free(region.allocation)

    def find(self, address: int) -> Region | None:
        """The live region that an address points into, or near."""
        return self.live.get(addresses.slot_of(address)) if is_simulated(address) else None

    def rows(self, verb: str, address: int, pitch: int, width: int, height: int) -> Rows:
        """Check that the rows lie in one allocation. `verb` says what the call does there, such as "copy writes"."""
        region = self.find(address)
        if region is None:
            what = "device memory that was freed" if is_simulated(address) else "ordinary host memory"
            raise Refusal(Status.INVALID, f"This {verb} {what}. It needs a live allocation on the device.")
        offset, extent = address - region.address, (height - 1) * pitch + width
        if offset < 0 or offset + extent > region.size:
            raise Refusal(
                Status.INVALID,
                f"This {verb} {extent:,} bytes at offset {offset:,} of {region}, which goes past its "
                f"{'start' if offset < 0 else 'end'}, so nothing was done. Sizes count bytes: check this one "
                "against the allocation's.",
                region,
            )
        return Rows(region, offset, pitch if height > 1 else width, width, height)

    def name_after(self, region: Region, parameter: Parameter) -> None:
        """Give a region the name and the element type of the first parameter that receives it."""
        name = parameter.name
        while name in self._names:
            self._names[parameter.name] += 1
            name = f"{parameter.name} ({self._names[parameter.name]})"
        self._names[name] = 1
        region.allocation.name, region.named = name, True
        dtype: np.dtype[Any] | None = parameter.dtype
        if dtype is None or not dtype.itemsize:
            return
        spelled = re.sub(r"\b(const|volatile|__restrict__)\b|\*[^*]*$", "", parameter.type_name).strip()
        region.type_name = spelled if re.fullmatch(r"[\w *]+", spelled) else _C_NAMES.get(dtype.char, "element")
        region.item_size = dtype.itemsize
        if region.size % dtype.itemsize == 0:
            count = region.size // dtype.itemsize
            pitch = region.allocation.pitch
            row = pitch.step // dtype.itemsize if pitch and pitch.step % dtype.itemsize == 0 else 0
            region.allocation.dtype = dtype
            region.allocation.shape = (count // row, row) if row and count % row == 0 else (count,)


def _words(allocation: Allocation) -> NDArray[np.uint32]:
    return allocation.bytes[: allocation.bytes.size // 4 * 4].view(np.uint32)


def _note_host_writes(allocation: Allocation) -> None:
    """A word that has changed was written. A few last bytes go with the word before, lest they be equal by chance."""
    if (written := allocation.written) is None:
        return
    changed = _words(allocation) != _UNWRITTEN
    tail = allocation.bytes[4 * len(changed) :]
    written[: 4 * len(changed)].view(np.uint32)[changed] = 0x01010101
    written[4 * len(changed) :] |= changed[-1:].any() or (tail != _UNWRITTEN.view(np.uint8)[: len(tail)]).any()
    if written.all():
        allocation.written = None
