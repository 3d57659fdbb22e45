"""The functions of NVIDIA's driver that numba-cuda calls."""

import ctypes
import functools
import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from cuda.bindings.driver import CUcontext, CUdeviceptr, CUevent, CUresult, CUstream
from numba.cuda.cudadrv import driver as theirs

from gpulab import host
from gpulab.model.errors import NotSimulated
from gpulab.sim import SIMULATOR
from gpulab.standins import attributes

if TYPE_CHECKING:
    from gpulab.standins.gpu import Event, Gpu

_CONTEXT = CUcontext(1)
_DISABLE_TIMING = 2


def device() -> "Gpu":
    """The simulator is started by the first call that needs it, and not by an import."""
    from gpulab.standins import gpu

    return gpu.device("numba")


def handle_of(stream: Any) -> int:
    return int(getattr(stream, "handle", stream) or 0)


class Driver:
    """Each method takes and returns what numba-cuda's wrapper of that function does."""

    def __init__(self) -> None:
        self._events: dict[int, Event] = {}

    def cuDriverGetVersion(self) -> int:
        return attributes.CUDA_VERSION

    def cuDeviceGetCount(self) -> int:
        return 1

    def cuDeviceGetAttribute(self, code: Any, ordinal: int) -> int:
        return attributes.get(code.name.removeprefix("CU_DEVICE_ATTRIBUTE_"))

    def cuCtxGetCurrent(self) -> CUcontext:
        return _CONTEXT

    def cuCtxGetDevice(self) -> int:
        return 0

    def cuCtxSynchronize(self) -> None:
        device().synchronize()

    def cuMemGetInfo(self) -> tuple[int, int]:
        return device().memory_info()

    def cuMemAlloc(self, size: int) -> CUdeviceptr:
        return CUdeviceptr(device().allocate("device", size).address)

    def cuMemFree(self, pointer: Any) -> None:
        device().free(int(pointer))

    def cuMemHostAlloc(self, size: int, flags: int) -> int:
        return int(device().allocate("pinned", size).allocation.bytes.ctypes.data)

    def cuMemHostRegister(self, pointer: Any, size: int, flags: int) -> None:
        device().register(int(pointer), size)

    def cuMemHostGetDevicePointer(self, pointer: Any, flags: int) -> CUdeviceptr:
        return CUdeviceptr(device().address_of(int(pointer)))

    cuMemFreeHost = cuMemHostUnregister = cuMemFree

    def cuMemGetAddressRange(self, pointer: Any) -> tuple[int, int]:
        region = device().region_at(int(pointer))
        return region.address, region.size

    def cuMemcpyHtoD(self, to: Any, source: Any, size: int) -> None:
        device().copy(int(to or 0), int(source or 0), size, 0, "cuda-sync")

    def cuMemcpyHtoDAsync(self, to: Any, source: Any, size: int, stream: Any) -> None:
        device().copy(int(to or 0), int(source or 0), size, handle_of(stream), "cuda-async")

    cuMemcpyDtoH = cuMemcpyDtoD = cuMemcpyHtoD
    cuMemcpyDtoHAsync = cuMemcpyDtoDAsync = cuMemcpyHtoDAsync

    def cuMemsetD8(self, to: Any, byte: int, size: int, stream: Any = 0) -> None:
        device().fill(int(to), byte, size, handle_of(stream))

    cuMemsetD8Async = cuMemsetD8

    def cuStreamCreate(self, flags: int) -> CUstream:
        return CUstream(device().make_stream(blocking=not flags))

    def cuStreamSynchronize(self, stream: Any) -> None:
        device().synchronize(handle_of(stream))

    def cuStreamWaitEvent(self, stream: Any, event: Any, flags: int) -> None:
        device().hold(handle_of(stream), self._events[int(event)])

    def cuEventCreate(self, flags: int) -> CUevent:
        event = device().make_event(timing=not flags & _DISABLE_TIMING)
        self._events[id(event)] = event
        return CUevent(id(event))

    def cuEventDestroy(self, event: Any) -> None:
        del self._events[int(event)]

    def cuEventRecord(self, event: Any, stream: Any) -> None:
        device().record(self._events[int(event)], handle_of(stream))

    def cuEventSynchronize(self, event: Any) -> None:
        device().wait(self._events[int(event)])

    def cuEventQuery(self, event: Any) -> None:
        if not device().poll(self._events[int(event)]):
            raise theirs.CudaAPIError(CUresult.CUDA_ERROR_NOT_READY, "The event has not happened yet.")

    def cuEventElapsedTime(self, start: Any, end: Any) -> float:
        return float(device().milliseconds(self._events[int(start)], self._events[int(end)]))

    def _nothing(self, *arguments: Any) -> None:
        pass

    cuCtxPushCurrent = cuStreamDestroy = cuProfilerStart = cuProfilerStop = _nothing
    cuDevicePrimaryCtxRelease = cuDevicePrimaryCtxReset = _nothing


def _wrapper(driver: Driver, name: str) -> Callable[..., Any]:
    if not name.startswith("cu"):
        raise AttributeError(name)

    def call(*arguments: Any) -> Any:
        if not hasattr(driver, name):
            raise NotSimulated(f"This needs the driver's {name}, which the simulator does not serve. Run it on a GPU.")
        try:
            return getattr(driver, name)(*arguments)
        except host.Refusal as refusal:
            is_full = refusal.status.name == "NO_MEMORY"
            code = CUresult.CUDA_ERROR_OUT_OF_MEMORY if is_full else CUresult.CUDA_ERROR_INVALID_VALUE
            raise theirs.CudaAPIError(code, str(refusal)) from None

    return call


def _core_device(ordinal: int) -> SimpleNamespace:
    """What numba-cuda reads of cuda.core's Device."""
    return SimpleNamespace(
        device_id=ordinal,
        name=SIMULATOR.name,
        uuid="00000000-0000-0000-0000-000000000000",
        compute_capability=SIMULATOR.properties["compute_capability"],
        set_current=lambda: None,
        context=SimpleNamespace(handle=_CONTEXT, _handle=_CONTEXT),
    )


def _add_callback(stream: Any, callback: Callable[[Any, int, Any], object], arg: Any = None) -> None:
    """The stream's work is already done. The callback may tell the rest of the program so, which makes it a wait."""
    stream.synchronize()
    callback(stream, 0, arg)


def connect() -> None:
    driver = theirs.driver
    for name in [name for name in vars(driver) if name.startswith("cu")]:  # wrappers of the real functions
        delattr(driver, name)
    driver.is_initialized, driver.initialization_error, driver.lib = True, None, ctypes.pythonapi
    driver._cuda_python_wrap_fn = functools.partial(_wrapper, Driver())
    driver.pop_active_context = lambda: None  # the one context is always current
    theirs._logger = logging.getLogger(theirs.__name__)
    theirs.ExperimentalDevice = _core_device
    theirs.Context.pop = lambda context: None
    theirs.Stream.add_callback = _add_callback
    theirs._to_core_stream = _checked_stream


def _checked_stream(stream: Any) -> Any:
    if stream and not isinstance(stream, theirs.Stream):
        raise TypeError(
            f"The third item of kernel[grid, block, stream, shared_bytes] is a cuda.stream() or 0, not {stream!r}."
        )
    return stream
