"""What the engine leaves to Python, because it is rare: printing, asserts, the heap, a new texture.

The "host" here is the Python around the engine. A program's host code is served by gpulab/host.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import KernelFault, NotSimulated
from gpulab.model.launch import Texture
from gpulab.model.source import Listing
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim.codegen.emitter import HostCall, Row
from gpulab.sim.codegen.textures import READS
from gpulab.sim.engine import addresses, layout
from gpulab.sim.engine.structs import address_of, view
from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.launch import printf, textures
from gpulab.sim.report.explain import Explainer
from gpulab.sim.state.machines import Core
from gpulab.sim.state.memory import Allocation, Memory
from gpulab.sim.state.regions import Regions

MAX_PRINTED = 1 << 20  # characters, about what a GPU's buffer holds
HEAP_BYTES = 8 << 20
_OVERRUN = "a constant index is outside its local array\nIndices run from 0 to one less than the array's size."


@dataclass
class Services:
    """What lasts from one launch to the next."""

    source: Listing
    words: Vocabulary
    memory: Memory = field(default_factory=Memory)
    textures: dict[int, Texture] = field(default_factory=dict)  # by their handles
    printed: list[str] = field(default_factory=list)
    printed_length: int = 0
    heap: Allocation | None = None
    heap_used: int = 0


@dataclass(frozen=True)
class Note:
    """A fault that the kernel's own code reported through `__gpulab_report`."""

    is_error: bool
    text: str
    line: int
    is_overrun: bool = False  # the compiler saw it, and could not name the array


@dataclass(frozen=True)
class Stopped:
    """A warp that waits for Python."""

    warp: Any
    lanes: list[int]
    line: int

    @classmethod
    def on(cls, core: Core) -> "Stopped":
        machine = core.machine
        lanes = [lane for lane in range(layout.WARP_SIZE) if machine["lanes"] >> lane & 1]
        return cls(layout.Warp.read(int(machine["warp"])), lanes, int(machine["line"]))

    def row(self, row: Row) -> NDArray[Any]:
        return view(int(self.warp["registers"]) + row[0], np.dtype(f"u{row[1]}"), layout.WARP_SIZE)

    def arguments(self, call: HostCall) -> Iterator[tuple[int, list[int]]]:
        columns = [self.row(row).tolist() for row in call.rows[1:]]
        return ((lane, [column[lane] for column in columns]) for lane in self.lanes)

    def thread(self, lane: int) -> int:
        return int(self.warp["first_thread"]) + lane


class Host:
    def __init__(self, services: Services, regions: Regions, explainer: Explainer) -> None:
        self.services = replace(services, printed=[]) if regions.learned else services  # a checked pass leaves no trace
        self.regions, self.explainer = regions, explainer
        self.notes: dict[Note, list[int]] = {}
        self._samplers: dict[int, NDArray[Any]] = {}  # of each texture
        self._lock = threading.Lock()

    def serve(self, core: Core, call: HostCall) -> None:
        with self._lock:
            _SERVICES[call.name](self, Stopped.on(core), call)

    def _bytes_at(self, stopped: Stopped, lane: int, address: int) -> NDArray[np.uint8]:
        """From an address to the end of its array. It is empty if the address is in none."""
        slot, block = addresses.slot_of(address), layout.Block.read(int(stopped.warp["block"]))
        if slot == addresses.SHARED_SLOT:
            slot = (address % 2**32 + addresses.HALF_WINDOW) >> addresses.WINDOW_BITS
        self.regions.load(slot)
        region = self.regions.table[slot if slot < len(self.regions.table) else 0]
        offset, start = address - int(region["base"]), int(region["data"])
        if not 0 <= offset < region["size"]:
            return np.zeros(0, np.uint8)
        if region["space"] == layout.SHARED:
            start += int(block["shared"])
        elif region["space"] == layout.LOCAL:
            size = self.regions.program.local_bytes
            warps = view(int(block["local"] + 32 * stopped.warp["index"] * size), np.dtype(np.uint8), 32 * size)
            return warps.reshape(-1, 32, layout.LOCAL_UNIT)[:, lane].ravel()[
                start + offset : start + int(region["size"])
            ]
        return view(start + offset, np.dtype(np.uint8), int(region["size"]) - offset)

    def _text_at(self, stopped: Stopped, lane: int, address: int) -> str:
        data = self._bytes_at(stopped, lane, address)[: printf.MAX_TEXT].tobytes()
        return data.partition(b"\0")[0].decode("utf-8", "replace") if data else "(null)"

    def print(self, stopped: Stopped, call: HostCall) -> None:
        services = self.services
        for lane, (form, values) in stopped.arguments(call):
            stopped.row(call.rows[0])[lane] = 0
            if services.printed_length > MAX_PRINTED:
                continue
            packed = self._bytes_at(stopped, lane, values)[: printf.MAX_TEXT].tobytes()
            text_at = functools.partial(self._text_at, stopped, lane)
            text = printf.expand(text_at(form), packed, text_at)
            services.printed.append(text)
            services.printed_length += len(text)
            if services.printed_length > MAX_PRINTED:
                services.printed.append(
                    "\n[The rest is left out: a GPU, too, keeps about a megabyte of printed text.]\n"
                )

    def fail_assert(self, stopped: Stopped, call: HostCall) -> None:
        lane, (condition, *_) = next(stopped.arguments(call))
        self._fault(stopped, f"the assert `{self._text_at(stopped, lane, condition)}` failed", "", is_assert=True)

    def _fault(self, stopped: Stopped, what: str, cure: str, is_assert: bool = False) -> NoReturn:
        who = self.explainer.thread(stopped.thread(stopped.lanes[0]))
        quoted = self.services.source.quote({stopped.line: ""})
        raise KernelFault(f"{what} in {who}\n{quoted}{cure}".rstrip(), is_assert=is_assert)

    def trap(self, stopped: Stopped, call: HostCall) -> None:
        self._fault(stopped, *_TRAPS[call.name])

    def refuse(self, stopped: Stopped, call: HostCall) -> None:
        place = f", which {self.services.source.place(stopped.line)} needs" if stopped.line else ""
        quoted = self.services.source.quote({stopped.line: ""})
        raise NotSimulated(
            f"The simulator lacks {call.detail}{place}.\n{quoted}Run it on a GPU, or write it another way."
        )

    def allocate(self, stopped: Stopped, call: HostCall) -> None:
        """Freed memory is not given out again: its next owner would seem to race with its last.

        After each block comes a gap of its own size, in which an overrun is seen.
        """
        services, heap = self.services, self.services.heap
        assert heap is not None
        for lane, (size,) in stopped.arguments(call):
            start, end = services.heap_used, services.heap_used + 2 * aligned(size or 1, 16)
            stopped.row(call.rows[0])[lane] = 0 if size > HEAP_BYTES else heap.address + start
            if size > HEAP_BYTES:
                continue
            if end > heap.bytes.size:
                raise NotSimulated("The simulator's `malloc` gives out 8 MiB in all, freed or not. Allocate less.")
            services.heap_used = end
            if heap.is_given is not None:
                heap.is_given[start : start + size], heap.is_given[start + size : end] = 1, 0

    def note(self, stopped: Stopped, call: HostCall) -> None:
        for lane, (is_error, text) in stopped.arguments(call):
            self._add(Note(bool(is_error), self._text_at(stopped, lane, text), stopped.line), stopped.thread(lane), 1)

    def note_overrun(self, stopped: Stopped, call: HostCall) -> None:
        note = Note(True, _OVERRUN, stopped.line, is_overrun=True)
        self._add(note, stopped.thread(stopped.lanes[0]), len(stopped.lanes))

    def _add(self, note: Note, thread: int, count: int) -> None:
        first, earlier = self.notes.get(note, (thread, 0))
        is_sooner = self.explainer.block_of(thread) < self.explainer.block_of(first)
        self.notes[note] = [thread if is_sooner else first, earlier + count]

    def give_sampler(self, core: Core, mode: int) -> None:
        slot = int(core.machine["slot"])
        if (texture := self.services.textures.get(addresses.slot_address(slot))) is None:
            self._fault(Stopped.on(core), "a texture that does not exist was read", "Create it before the launch.")
        with self._lock:
            self.regions.load(slot)
            if not self.regions.table["samplers"][slot]:
                self._samplers[slot] = layout.Sampler.table(len(READS))
                self.regions.table["samplers"][slot] = address_of(self._samplers[slot])
            textures.fill_in(self._samplers[slot][mode], READS[mode], texture, self.services.memory.slots[slot].bytes)


_TRAPS = {
    "trap": (
        "the kernel stopped itself with a trap",
        "If you wrote none, the compiler did, for code that cannot be right: look for a pointer that was never set.",
    ),
    "bad call": ("a call went through a pointer that leads to no function", "Set the pointer in device code."),
    "stack overflow": ("the recursion went too deep", "Write it as a loop, or end it sooner."),
}
_SERVICES: dict[str, Callable[[Host, Stopped, HostCall], None]] = {
    "vprintf": Host.print,
    "__assertfail": Host.fail_assert,
    "malloc": Host.allocate,
    "free": lambda host, stopped, call: None,
    "__gpulab_report": Host.note,
    "overrun": Host.note_overrun,
    "unsupported": Host.refuse,
    **dict.fromkeys(_TRAPS, Host.trap),
}
