"""This process's simulated GPU: the device model, with CUDA's streams and events, and pointers into Python's memory."""

import functools
import gc
import re
import sys
import threading
import time
import weakref
from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpulab import dialects, host, sim, standins
from gpulab.host.device import Loaded
from gpulab.host.memory import Region, Rows, is_simulated
from gpulab.host.ordering import Wait
from gpulab.host.sharing import BytesAt
from gpulab.model.errors import LaunchError
from gpulab.model.findings import Finding, Severity
from gpulab.model.launch import Dim3
from gpulab.model.source import File, Source
from gpulab.model.traces import Trace
from gpulab.standins import strides, user_code
from gpulab.standins.strides import Named

_LEGACY, _PER_THREAD = 1, 2  # CUDA's handles of the default streams. Any higher one is 2 more than its queue.
_DIALECTS = {"numba": "numba", "cupy": "cuda"}
_P = ParamSpec("_P")
_R = TypeVar("_R")


def _call(method: Callable[Concatenate["Gpu", _P], _R]) -> Callable[Concatenate["Gpu", _P], _R]:
    """One thread at a time, and on behalf of the user's line."""

    @functools.wraps(method)
    def call(gpu: "Gpu", /, *arguments: _P.args, **options: _P.kwargs) -> _R:
        with gpu.lock:
            gpu.model.log.place = user_code.place()
            gpu.free_garbage()
            return method(gpu, *arguments, **options)

    return call


@dataclass
class Event:
    timing: bool
    operation: int = 0  # the marker that it last recorded
    seconds: float = 0.0  # the host's time then


class Gpu:
    """An address is a simulated one, or one of this process's. A call that CUDA would refuse raises `host.Refusal`."""

    def __init__(self, tracing: bool) -> None:
        self.lock = threading.RLock()
        source, words = _source(next(user_code.files(), None)), dialects.get("cuda").vocabulary
        self.model = host.DeviceModel(sim.Session(source, words, sim.Options(tracing=tracing)))
        self._starts: list[int] = []  # where each region lies in this process, in order
        self._regions: dict[int, Region] = {}
        self._garbage: deque[int] = deque()
        self._modules: weakref.WeakKeyDictionary[host.Code, Any] = weakref.WeakKeyDictionary()
        self._variables: weakref.WeakKeyDictionary[Any, dict[str, sim.Allocation]] = weakref.WeakKeyDictionary()
        self._own_queues: dict[int, int] = {}  # by thread
        self._said: set[str] = set()

    @contextmanager
    def traced(self, file: File | None) -> Iterator[Callable[[], Trace]]:
        """Trace what the block does. Memory and streams last through it, and all work before it is done."""
        was_tracing = self.model.tracing
        self._begin(True, file)
        try:
            yield self.model.session.trace
        finally:
            self._begin(was_tracing, file)

    def _begin(self, tracing: bool, file: File | None) -> None:
        with self.lock:
            self.model.start_afresh()
            self.model.session.restart(_source(file), sim.Options(tracing=tracing))
            for region in self.model.regions.live.values():  # only a trace keeps these up
                region.allocation.written = region.allocation.before_use = None
            self._modules.clear()

    def end(self) -> Trace | None:
        """The script is over."""
        self.model.log.place = None
        self.model.end()
        for note in () if self.model.tracing else self.model.notes:
            if note.kind == "missing-wait":
                self._say(note)
        return self.model.session.trace() if self.model.tracing else None

    @_call
    def note(self, message: str, severity: Severity = "error") -> None:
        """A mistake that a GPU would not refuse. With no trace to hold it, it is printed."""
        if self.model.tracing:
            self.model.log.note("invalid-call", message, severity)
        else:
            file, line = self.model.log.place or (None, None)
            self._say(Finding("invalid-call", severity, line, None, message, file=file))

    def _say(self, note: Finding | str) -> None:
        if str(note) not in self._said:
            self._said.add(str(note))
            print(f"gpulab: {note}", file=sys.stderr)

    # Memory

    @_call
    def allocate(self, kind: str, size: int) -> Region:
        if self.model.regions.used + size > self.model.regions.limit:
            gc.collect()  # arrays that nothing uses may be waiting in a cycle
            self.free_garbage()
        return self._filed(self.model.allocate(kind, size)[0])

    @_call
    def register(self, pointer: int, size: int) -> None:
        """Pin memory of the host's own."""
        if self.address_of(pointer) != pointer or self.address_of(pointer + size - 1) != pointer + size - 1:
            raise host.Refusal(host.Status.INVALID, "This memory is already pinned.")
        region, _ = self.model.allocate("pinned", size)
        region.allocation.bytes = np.asarray(BytesAt(pointer, size))
        region.allocation.written = region.allocation.before_use = None
        self._filed(region)

    def _filed(self, region: Region) -> Region:
        insort(self._starts, start := region.allocation.bytes.ctypes.data)
        self._regions[start] = region
        return region

    def free(self, address: int) -> None:
        """The garbage collector may call this in the middle of any other call, so it is done before the next."""
        self._garbage.append(address)

    def free_garbage(self) -> None:
        while self._garbage:
            region = self.region_at(self._garbage.popleft())
            del self._regions[start := region.allocation.bytes.ctypes.data]
            del self._starts[bisect_right(self._starts, start) - 1]
            self.model.release(region.address, later=True)

    @_call
    def memory_info(self) -> tuple[int, int]:
        """The bytes that are free, and all that there are."""
        return self.model.regions.limit - self.model.regions.used, self.model.regions.limit

    def address_of(self, pointer: int) -> int:
        """The simulated address of a byte. One that the device cannot reach keeps its own."""
        with self.lock:
            index = bisect_right(self._starts, pointer)
            if index and pointer - (start := self._starts[index - 1]) < (region := self._regions[start]).size:
                return region.address + pointer - start
            return pointer

    def region_at(self, address: int) -> Region:
        if region := self.model.regions.find(self.address_of(address)):
            return region
        raise host.Refusal(host.Status.INVALID, f"The address {address:#x} is not in memory of the device's.")

    def bytes_at(self, address: int) -> tuple[NDArray[np.uint8], int]:
        """Those of its whole allocation, and its offset in them."""
        region = self.region_at(address)
        return region.allocation.bytes, self.address_of(address) - region.address

    @_call
    def copy(self, to: int, source: int, size: int, stream: int, wait: Wait) -> None:
        self.model.copy(self.address_of(to), self.address_of(source), size, host.On(self._queue(stream), wait))

    @_call
    def fill(self, address: int, byte: int, size: int, stream: int) -> None:
        self.model.fill(self.address_of(address), bytes([byte & 255]), size, host.On(self._queue(stream)))

    @_call
    def library(
        self, name: str, stream: int, reads: Sequence[NDArray[Any]], writes: Sequence[NDArray[Any]], flops: float
    ) -> None:
        """Work that NumPy has just done on these views of the device's memory."""
        read, written = ([rows for view in side for rows in self._rows(view)] for side in (reads, writes))
        self.model.operate("library", name, host.On(self._queue(stream)), lambda: None, read, written, flops)
        for view in writes:
            self.mark_written(view)

    def mark_written(self, view: NDArray[Any]) -> None:
        if view.size and (region := self.region_at(view.ctypes.data)).allocation.written is not None:
            offset = self.address_of(view.ctypes.data) - region.address
            shape, steps = (*view.shape, view.itemsize), (*view.strides, 1)
            np.ndarray(shape, np.uint8, region.allocation.written, offset, steps)[...] = 1

    def host_access(self, view: NDArray[Any], writes: bool) -> None:
        """Python reads or writes these elements, which may be in pinned or managed memory."""
        if self.model.tracing:
            with self.lock:
                self.model.log.place = user_code.place()
                for rows in self._rows(view):
                    for start in rows.starts[: strides.MOST_PIECES]:
                        self.model.host_access(rows.region.address + start, rows.width, writes)

    def _rows(self, view: NDArray[Any]) -> Iterator[Rows]:
        if (
            (self.model.tracing or self.model.clock)
            and view.size
            and is_simulated(address := self.address_of(view.ctypes.data))
        ):
            for offset, pitch, width, height in strides.rows(view):
                yield self.model.regions.rows("call uses", address + offset, pitch, width, height)

    # Streams

    def _queue(self, stream: int) -> int:
        if stream != _PER_THREAD:
            return 0 if stream <= _LEGACY else stream - _PER_THREAD
        if (thread := threading.get_ident()) not in self._own_queues:
            self._own_queues[thread] = self.model.make_queue("blocking")
        return self._own_queues[thread]

    @_call
    def make_stream(self, blocking: bool) -> int:
        return _PER_THREAD + self.model.make_queue("blocking" if blocking else "in-order")

    @_call
    def synchronize(self, stream: int | None = None) -> None:
        self.model.finish_all() if stream is None else self.model.finish(self._queue(stream))

    @_call
    def query(self, stream: int) -> bool:
        return self.model.query_queue(self._queue(stream))

    # Events

    def make_event(self, timing: bool) -> Event:
        return Event(timing)

    @_call
    def record(self, event: Event, stream: int) -> None:
        if event.timing:
            self.model.start_clock()
        event.operation, event.seconds = self.model.mark(host.On(self._queue(stream))), time.perf_counter()

    @_call
    def hold(self, stream: int, event: Event) -> None:
        """The stream's later work waits for the event."""
        self.model.mark(host.On(self._queue(stream), after=(event.operation,)))

    @_call
    def wait(self, event: Event) -> None:
        self.model.wait(event.operation)

    @_call
    def poll(self, event: Event) -> bool:
        return self.model.query(event.operation)

    @_call
    def milliseconds(self, start: Event, end: Event) -> float:
        """What a GPU would take between the two, as an estimate. If it does nothing there, the host's own time."""
        if not all(each.timing and each.operation for each in (start, end)):
            raise host.Refusal(host.Status.INVALID, "Both events must be made with timing, and recorded.")
        if not all(self.model.is_done(each.operation) for each in (start, end)):
            why = "The device is not ready: an event may not have happened yet. Call its synchronize() first."
            raise host.Refusal(host.Status.INVALID, why)
        seconds = self.model.elapsed(start.operation, end.operation)
        for note in self.model.clock.notes() if seconds is not None and self.model.clock else ():
            self._say(re.sub(r"`cupy\.[\w.]+`", "CuPy's own functions", note))  # once for them all
        return 1000 * (end.seconds - start.seconds if seconds is None else seconds)

    # Kernels

    @_call
    def load(self, code: host.Code, family: object = None) -> Loaded:
        """The modules of a `family` share their variables, which also last from one trace to the next."""
        if code not in self._modules:
            self._modules[code] = module = self.model.load(code).module
            shared = self._variables.setdefault(family, {}) if family else {}
            for name, variable in module.symbols.items():
                if family and not variable.is_hidden and variable.bytes.size:
                    if name not in shared:
                        shared[name] = self._filed(self.region_at(variable.address)).allocation
                    module.symbols[name] = shared[name]
        return Loaded(self._modules[code], code)

    @_call
    def launch(
        self,
        loaded: Loaded,
        entry: str,
        shape: tuple[Dim3, Dim3],
        arguments: Sequence[bytes],
        shared_bytes: int,
        stream: int,
        arrays: Iterable[Named],
    ) -> None:
        """It raises here what a GPU would report later."""
        for array in reversed(list(arrays)):
            self._name(array)
        session, on = self.model.session, host.On(self._queue(stream))
        session.speak(dialects.get(_DIALECTS[self.model.api]).vocabulary)
        try:
            launched = self.model.launch(loaded, entry, *shape, arguments, shared_bytes, on)
        except host.Refusal as refusal:
            raise LaunchError(str(refusal)) from None
        if launched.printed:
            print(launched.printed, end="")
            session.forget_printed()
        if launched.fault:
            raise launched.fault

    def _name(self, array: Named) -> None:
        region = self.model.regions.find(array.address)
        if region and region.owned:
            allocation, (count, rest) = region.allocation, divmod(region.size, max(array.dtype.itemsize, 1))
            allocation.name, region.named = array.name, True
            if not rest:
                is_whole = array.shape is not None and np.prod(array.shape) == count
                allocation.dtype, allocation.shape = array.dtype, array.shape if is_whole and array.shape else (count,)


def _source(file: File | None) -> Source:
    return Source((file,)) if file else Source.of("")


_gpu = Gpu(standins.traces_from_the_start)


def device(api: str | None = None) -> Gpu:
    """Findings use the words of the `api` that called last."""
    if api:
        _gpu.model.api = api
    return _gpu
