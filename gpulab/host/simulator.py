"""The server that stands for a GPU: it hands a host process's calls to the device model."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gpulab.host import copies
from gpulab.host.device import MEMORY_LIMIT, DeviceModel
from gpulab.host.kernel_calls import KernelCalls
from gpulab.host.memory import Rows, is_simulated
from gpulab.host.process import Channel
from gpulab.host.protocol import DIRECTIONS, MEMORIES, QUEUES, STACK, MalformedRequest, Reply, Words, pick, split_on
from gpulab.host.races import Watch
from gpulab.host.records import Code, Locate
from gpulab.host.refusals import Refusal, Status
from gpulab.host.server import Handler, Server
from gpulab.host.textures import Description
from gpulab.host.wording import messages
from gpulab.model.findings import Finding
from gpulab.model.traces import Pitch
from gpulab.sim import SIMULATOR

if TYPE_CHECKING:
    from gpulab.sim import Session

_NOW, _AFTER_ALL, _LATER, _IN_QUEUE = range(4)  # when memory is freed
# The simulator has none, but programs size their grids by them: a few, each with the limits of capability 8.0.
MULTIPROCESSORS = {
    "multiprocessors": 4,
    "max_threads_per_multiprocessor": 2048,
    "max_blocks_per_multiprocessor": 32,
    "shared_per_multiprocessor": 164 << 10,
    "reserved_shared_per_block": 1024,
    "registers_per_multiprocessor": 65536,
    "max_registers_per_block": 65536,
}


class SimulatorServer(Server):
    """`load` turns what the process passes to `gpulab::load` into device code."""

    def __init__(
        self,
        session: "Session",
        load: Callable[[bytes], Code],
        locate: Locate | None = None,
        memory_limit: int = MEMORY_LIMIT,
    ) -> None:
        self.session, self.model = session, DeviceModel(session, memory_limit=memory_limit)
        super().__init__(locate, self.model.log)
        self.kernels = KernelCalls(self.model, load)
        self.handlers |= {
            "introduce": (self._introduce, 0),
            "property": (self._property, 0),
            "reset": (_plain(self.model.reset), 0),
            "allocate": (self._allocate, 4),
            "release": (self._release, None),
            "find": (self._find, 1),
            "copy": (self._copy, None),
            "fill": (self._fill, None),
            "touch": (self._touch, 2),
            "owned": (self._owned, 1),
            "crash": (self._crash, 3),
            "queue": (self._queue, 1),
            "mark": (self._mark, None),
            "wait": (_plain(self.model.wait), 1),
            "finish": (_plain(self.model.finish), 1),
            "finish_all": (_plain(self.model.finish_all), 0),
            "query": (_plain(self.model.query), 1),
            "query_queue": (_plain(self.model.query_queue), 1),
            "is_done": (_plain(self.model.is_done), 1),
            "time": (self._time, None),
            "library": (self._library, None),
            "load": (self.kernels.load, 0),
            "describe": (self.kernels.describe, 1),
            "symbol": (self.kernels.symbol, 2),
            "launch": (self.kernels.launch, None),
            "texture": (self._texture, len(Description._fields)),
            "surface": (_plain(self.model.textures.make_surface), 4),
            "forget": (_plain(self.model.textures.forget), 1),
        }

    @property
    def notes(self) -> list[Finding]:
        return self.model.notes

    def serve(self, channel: Channel) -> None:
        super().serve(channel)
        self.log.place = None
        self.model.end()

    def changed_watches(self) -> tuple[bool, list[Watch]]:
        return self.model.races.changed_watches()

    def _introduce(self, words: Words, name: bytes) -> Reply:
        if (api := name.decode("ascii", "replace")) not in messages()["api"]:
            raise MalformedRequest
        self.model.api = api
        return Reply()

    def _owned(self, words: Words, stack: bytes) -> Reply:
        if len(stack) != STACK.size:
            raise MalformedRequest
        self.model.owned_access(self._place_of(stack), bool(words[0]))
        return Reply()

    def _allocate(self, words: Words, data: bytes) -> Reply:
        kind, (size, pitch, width) = pick(MEMORIES, words[0]), words[1:]
        region, window = self.model.allocate(kind, size, Pitch(pitch, width) if pitch else None, shared=True)
        return Reply((region.address, *window[1:]), file=window.file) if window else Reply((region.address,))

    def _release(self, words: Words, data: bytes) -> Reply:
        (address, claimed, when), on = split_on(words, 3)
        queue = on if when == _IN_QUEUE else None
        region = self.model.release(address, queue, when == _LATER, when == _AFTER_ALL, pick(MEMORIES, claimed))
        return Reply((region.size * region.has_window,))

    def _find(self, words: Words, data: bytes) -> Reply:
        region = self.model.regions.find(words[0])
        if region is None or not 0 <= words[0] - region.address < region.size:
            return Reply((0, 0, 0))
        return Reply((MEMORIES.index(region.kind), region.address, region.size))

    def _copy(self, words: Words, data: bytes) -> Reply:
        (to, to_pitch, source, source_pitch, width, height, claimed), on = split_on(words, 7)
        asked = copies.Asked(to, to_pitch, source, source_pitch, width, height, pick(DIRECTIONS, claimed))
        event, target, origin = self.model.copy_rows(asked, on)
        if target and not origin:
            return Reply(then=partial(_receive_rows, target), event=event)
        return Reply(then=partial(_send_rows, origin) if origin and not target else None, event=event)

    def _fill(self, words: Words, pattern: bytes) -> Reply:
        (address, pitch, width, height), on = split_on(words, 4)
        return Reply(event=self.model.fill(address, pattern, width, on, pitch, height))

    def _touch(self, words: Words, data: bytes) -> Reply:
        """The host is about to use a byte that it was told to watch."""
        return Reply((self.model.host_access(words[0], 1, bool(words[1])),))

    def _crash(self, words: Words, data: bytes) -> Reply:
        self.model.log.note("host-fault", self._why_crashed(*words))
        return Reply()

    def _why_crashed(self, address: int, below_stack: int, in_library: int) -> str:
        region, wording = self.model.regions.find(address), self.model.wording
        if region and in_library and -16 <= address - region.address < 0:  # where malloc keeps a block's size
            cure = wording.words.free_pinned if region.kind == "pinned" else wording.words.free
            return f"free() or delete is given {region}, which did not come from malloc() or new. Use {cure}."
        if region and region.kind == "device":
            return (
                f"The host used a pointer to {region}. Only kernels can read or write that. "
                f"Copy it to a host array first, or allocate {wording.words.managed} memory, which both can use."
            )
        if region:
            return f"The host went outside {region}, at offset {address - region.address:,}. Check the index."
        if is_simulated(address):
            return "The host used memory that was already freed. Free it after its last use."
        if below_stack:
            return "The host's stack ran out. Allocate a large array with malloc or new, and check any recursion."
        what = "a null pointer" if address < 4096 else "an address that is not its own"
        return f"The host used {what}. Check that the array was allocated, and the index."

    def _queue(self, words: Words, data: bytes) -> Reply:
        return Reply((self.model.make_queue(pick(QUEUES, words[0])),))

    def _mark(self, words: Words, data: bytes) -> Reply:
        (is_barrier,), on = split_on(words, 1)
        return Reply(event=self.model.barrier(on) if is_barrier else self.model.mark(on))

    def _library(self, words: Words, name: bytes) -> Reply:
        """With no words it begins an operation of a library's, and with them it ends it."""
        if not words:
            self.model.gather()
            return Reply()
        (flops,), on = split_on(words, 1)
        return Reply(event=self.model.submit_gathered(name[:100].decode("utf-8", "replace"), on, flops))

    def _time(self, words: Words, data: bytes) -> Reply:
        """No event starts the clock; one asks for its start and end, and two for the time between, in nanoseconds."""
        if not words:
            self.model.start_clock()
            return Reply()
        seconds = self.model.times(words[0]) if len(words) == 1 else [self.model.elapsed(*words[:2])]
        return Reply(tuple(round(each * 1e9) % 2**64 for each in seconds if each is not None))

    def _texture(self, words: Words, data: bytes) -> Reply:
        return Reply((self.model.textures.make(Description(*words)),))

    def _property(self, words: Words, name: bytes) -> Reply:
        limit = self.model.regions.limit
        ours = {"name": SIMULATOR.name, "memory_bytes": limit, "free_memory_bytes": limit - self.model.regions.used}
        ours["tracing"] = self.model.tracing
        value = {**MULTIPROCESSORS, **SIMULATOR.properties, **ours}.get(name.decode("utf-8", "replace"))
        if value is None:
            raise Refusal(Status.NOT_FOUND)
        if isinstance(value, str):
            return Reply(data=value.encode("utf-8"))
        return Reply(tuple(int(part) for part in np.atleast_1d(value)))


def _plain(function: Callable[..., int | None]) -> Handler:
    """For a request whose words are the function's arguments. The reply has its result, if it has one."""

    def handle(words: Words, data: bytes) -> Reply:
        result = function(*words)
        return Reply() if result is None else Reply((result,))

    return handle


def _receive_rows(rows: Rows, channel: Channel) -> None:
    for row in rows.bytes:
        channel.receive_into(row.data)
    rows.mark_written()


def _send_rows(rows: Rows, channel: Channel) -> None:
    channel.send(np.ascontiguousarray(rows.bytes).reshape(-1).data)
