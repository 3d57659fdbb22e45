"""`cupy.cuda`: the device, memory, streams and events."""

import ctypes
import threading
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from gpulab import host
from gpulab.model.errors import NotSimulated
from gpulab.sim import SIMULATOR
from gpulab.standins import attributes

if TYPE_CHECKING:
    from gpulab.standins.gpu import Gpu

_local = threading.local()


def device() -> "Gpu":
    from gpulab.standins import gpu

    return gpu.device("cupy")


class Lacking(NotSimulated, AttributeError):
    """It is also what `hasattr` expects."""


Lacking.__name__ = Lacking.__qualname__ = "NotSimulated"


def lacking(name: str) -> Lacking:
    return Lacking(
        f"gpulab's stand-in for CuPy has no {name}. It has RawKernel, RawModule, arrays, streams and events. "
        "The rest needs a GPU, and CuPy."
    )


class CUDARuntimeError(RuntimeError):
    pass


class OutOfMemoryError(MemoryError):
    pass


@dataclass(unsafe_hash=True)
class Device:
    id: int
    compute_capability = "{}{}".format(*SIMULATOR.properties["compute_capability"])

    def __init__(self, device: "int | Device | None" = None) -> None:
        self.id = int(device or 0)

    def __int__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def use(self) -> "Device":
        if self.id:
            raise CUDARuntimeError(f"cudaErrorInvalidDevice: the simulator is device 0, and there is no {self.id}.")
        return self

    __enter__ = use

    def __exit__(self, *error: object) -> None:
        pass

    def synchronize(self) -> None:
        device().synchronize()

    @property
    def mem_info(self) -> tuple[int, int]:
        return device().memory_info()

    @property
    def attributes(self) -> dict[str, int]:
        return {name.title().replace("_", "").replace("Multiprocessor", "MultiProcessor"): value
                for name, value in attributes.ALL.items()}  # fmt: skip


class UnownedMemory:
    def __init__(self, ptr: int, size: int, owner: Any, device_id: int = 0) -> None:
        self.ptr, self.size, self._owner = ptr, size, owner


class Memory(UnownedMemory):
    """It is freed when the last array over it has gone."""

    def __init__(self, size: int, kind: str = "device") -> None:
        try:
            super().__init__(device().allocate(kind, size).address if size else 0, size, None)
        except host.Refusal as refusal:
            raise OutOfMemoryError(str(refusal)) from None
        if size:
            weakref.finalize(self, device().free, self.ptr)


class MemoryPointer:
    def __init__(self, mem: UnownedMemory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def copy_from(self, mem: Any, size: int) -> None:
        device().copy(self.ptr, _address(mem), size, 0, "cuda-sync")

    def copy_from_async(self, mem: Any, size: int, stream: "Stream | None" = None) -> None:
        device().copy(self.ptr, _address(mem), size, (stream or get_current_stream()).ptr, "cuda-async")

    copy_from_host = copy_from_device = copy_from
    copy_from_host_async = copy_from_device_async = copy_from_async

    def copy_to_host(self, mem: Any, size: int) -> None:
        device().copy(_address(mem), self.ptr, size, 0, "cuda-sync")

    def copy_to_host_async(self, mem: Any, size: int, stream: "Stream | None" = None) -> None:
        device().copy(_address(mem), self.ptr, size, (stream or get_current_stream()).ptr, "cuda-async")

    def memset(self, value: int, size: int) -> None:
        device().fill(self.ptr, value, size, 0)

    def memset_async(self, value: int, size: int, stream: "Stream | None" = None) -> None:
        device().fill(self.ptr, value, size, (stream or get_current_stream()).ptr)


def _address(pointer: Any) -> int:
    return int(getattr(pointer, "value", pointer))


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


def alloc_pinned_memory(size: int) -> Any:
    """A buffer, for `np.frombuffer`."""
    memory = Memory(size, "pinned")
    data = device().bytes_at(memory.ptr)[0].data if size else bytearray()
    buffer: Any = (ctypes.c_char * size).from_buffer(data)
    buffer.mem, buffer.ptr = memory, ctypes.addressof(buffer)
    return buffer


class MemoryPool:
    """The simulator frees memory at once, so a pool holds nothing back."""

    malloc: Any = staticmethod(alloc)

    def used_bytes(self) -> int:
        free, total = device().memory_info()
        return total - free

    total_bytes = used_bytes

    def free_bytes(self) -> int:
        return 0

    n_free_blocks = free_bytes

    def free_all_blocks(self) -> None:
        pass


class PinnedMemoryPool(MemoryPool):
    malloc = staticmethod(alloc_pinned_memory)


def set_allocator(allocator: Any = None) -> None:
    """A pool changes nothing here."""
    if allocator not in (None, alloc, alloc_pinned_memory):
        raise lacking("allocator of your own")


class Event:
    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        self._event = device().make_event(timing=not disable_timing)

    def record(self, stream: "Stream | None" = None) -> None:
        device().record(self._event, (stream or get_current_stream()).ptr)

    def synchronize(self) -> None:
        device().wait(self._event)

    @property
    def done(self) -> bool:
        return device().poll(self._event)


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    try:
        return device().milliseconds(start_event._event, end_event._event)
    except host.Refusal as refusal:
        raise CUDARuntimeError(str(refusal)) from None


class Stream:
    null: ClassVar["Stream"]
    ptds: ClassVar["Stream"]

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int = 0) -> None:
        self.ptr = 0 if null else 2 if ptds else device().make_stream(blocking=not non_blocking)
        self.is_non_blocking = non_blocking

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.ptr == self.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<Stream {self.ptr} (device 0)>"

    def __enter__(self) -> "Stream":
        _streams().append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _streams().pop()

    def use(self) -> "Stream":
        _streams()[-1] = self
        return self

    def synchronize(self) -> None:
        device().synchronize(self.ptr)

    @property
    def done(self) -> bool:
        return device().query(self.ptr)

    def record(self, event: Event | None = None) -> Event:
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        device().hold(self.ptr, event._event)

    def launch_host_func(self, callback: Any, arg: Any) -> None:
        self.synchronize()
        callback(arg)

    def __getattr__(self, name: str) -> Any:
        raise lacking(f"Stream.{name}")


class ExternalStream(Stream):
    def __init__(self, ptr: int, device_id: int = -1) -> None:
        self.ptr = int(ptr)


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)


def _streams() -> list[Stream]:
    """This thread's. The last is current."""
    return vars(_local).setdefault("streams", [Stream.null])  # type: ignore[no-any-return]


def get_current_stream(device_id: int = -1) -> Stream:
    return _streams()[-1]
