"""Launch machine code on an NVIDIA GPU, through CuPy. Numba's kernels come this way too."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gpulab import worker
from gpulab.arguments import aliasing
from gpulab.arguments.conversions import on_device
from gpulab.dialects import transport
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.dialects.cuda import compiler, textures, toolchain
from gpulab.model.device import Device
from gpulab.model.errors import KernelFault, LaunchError
from gpulab.model.launch import Launch, Texture
from gpulab.model.source import Source

# The bytes of each PTX parameter that one argument fills, given its address on the device if it has one.
Packing = Callable[[Any, int | None], list[bytes]]

_MAX_THREADS, _REGISTERS, _MAX_DYNAMIC_SHARED = 0, 4, 8  # numbers of CUfunction_attribute
_FAULTS = {
    700: "it used an address outside every array",
    702: "it ran for so long that the display's watchdog stopped it",
    710: "an assert failed",
    714: "a thread's stack overflowed",
    715: "it ran an illegal instruction",
    716: "it used a misaligned address",
    717: "it used an address in the wrong memory space",
    718: "it jumped to an invalid address",
    719: "it trapped, or used an address outside its shared or local memory",
}
_DELAY_CYCLES = 200_000

_used_ordinals: set[int] = set()


@dataclass(frozen=True)
class _Code:
    """A kernel for one architecture."""

    image: str | bytes
    entry: str
    cooperative: bool
    symbols: Mapping[str, str] = field(hash=False)  # the learner's name for each symbol


@dataclass(frozen=True)
class _Loaded:
    function: Any
    variables: list[tuple[str, Any, Any]]  # the name, memory and first contents of each


def load(compiled: Compiled, launch: Launch, device: Device) -> None:
    """Put the kernel on the GPU, before the timeout starts."""
    _load(_code(compiled, device), device._addresses[compiled.dialect])


def _code(compiled: Compiled, device: Device) -> _Code:
    products = compiled.products
    variables = transport.variables_from_json(products.get("variables", "{}"))  # Numba has none that a launch sets
    own = [each for each in compiled.signature.variables if each.space in ("global", "constant")]
    symbols = {symbol: each.name for symbol, each in variables.items() if each in own}
    return _Code(products[compiler.product_for(device)], str(products["entry"]), bool(products["cooperative"]), symbols)


def _one_for_each(value: Any, address: int | None) -> list[bytes]:
    """C++'s packing."""
    return [value.tobytes() if address is None else address.to_bytes(8, "little")]


@functools.lru_cache(maxsize=32)
def _load(code: _Code, ordinal: int) -> _Loaded:
    import cupy

    with _translated_errors(in_place=False), cupy.cuda.Device(ordinal):
        module = _module(code.image)
        variables = []
        for symbol, name in code.symbols.items():
            if (memory := _variable(module, symbol)) is not None:
                variables.append((name, memory, memory.get()))
        _delay(ordinal)
        return _Loaded(module.get_function(code.entry), variables)


def run(compiled: Compiled, launch: Launch, gpu: Device, timing: Timing, pack: Packing = _one_for_each) -> Outcome:
    """Copy NumPy arguments in, launch, and copy them back. Device arrays stay where they are."""
    import cupy

    code, ordinal = _code(compiled, gpu), gpu._addresses[compiled.dialect]
    residents = [cupy.asarray(value) for value in launch.arguments if on_device(value)]
    if any(array.device.id != ordinal for array in residents):
        raise LaunchError("An array is on another GPU than the one chosen. Pass that GPU as device=.")
    loaded = _load(code, ordinal)
    with _translated_errors(in_place=bool(residents)), cupy.cuda.Device(ordinal) as device:
        _check_resources(loaded.function, launch, code.cooperative, device)
        device.synchronize()  # the caller's other streams may still be filling a device array
        start = time.perf_counter()
        pairs = list(zip(compiled.signature.parameters, launch.arguments, strict=True))
        surfaces = [(textures.upload_surface(value), value) for p, value in pairs if textures.is_surface(p)]
        arrays = (value for p, value in pairs if isinstance(value, np.ndarray) and not textures.is_surface(p))
        regions = aliasing.regions(arrays)
        buffers = [(region, _uploaded(region.bytes)) for region in regions]
        samplers = {id(value): textures.upload(value) for value in launch.arguments if isinstance(value, Texture)}
        samplers |= {id(array): surface for surface, array in surfaces}
        _set_variables(loaded, launch)
        device.synchronize()
        copy_seconds = time.perf_counter() - start

        addresses = {key: sampler.ptr for key, sampler in samplers.items()}
        addresses |= {id(a): buffer.data.ptr + region.offset(a) for region, buffer in buffers for a in region.arrays}
        addresses |= {id(a): a.__cuda_array_interface__["data"][0] for a in launch.arguments if on_device(a)}
        packed = [part for value in launch.arguments for part in pack(value, addresses.get(id(value)))]
        # CuPy passes a NumPy array of one element by value.
        parameters = tuple(np.frombuffer(part, f"V{len(part)}") for part in packed)
        written = [value for p, value in pairs if p.writable]
        outputs = [(region, buffer) for region, buffer in buffers if any(map(region.holds, written))]

        def launch_once() -> None:
            stream = cupy.cuda.get_current_stream()
            loaded.function(launch.grid, launch.block, parameters, launch.shared_bytes, stream, code.cooperative)

        changed = [buffer for _, buffer in outputs] + [cupy.asarray(value) for value in written if on_device(value)]
        seconds = _timed(launch_once, changed, surfaces, timing, device)

        start = time.perf_counter()
        for surface, array in surfaces:
            textures.download(surface, array)
        for region, buffer in outputs:
            if all(array.flags.writeable for array in region.arrays):
                buffer.get(out=region.bytes)
            else:
                region.copy_back(buffer.get())
        for name, memory, _ in loaded.variables:
            if name in launch.symbols and launch.symbols[name].flags.writeable:
                memory[: launch.symbols[name].nbytes].get(out=aliasing.raw(launch.symbols[name]))
        return Outcome(seconds, copy_seconds + time.perf_counter() - start if buffers or samplers else 0.0)


def release() -> None:
    """Give back the memory that CuPy keeps for the next launch."""
    import cupy

    for ordinal in _used_ordinals:
        with cupy.cuda.Device(ordinal):
            cupy.get_default_memory_pool().free_all_blocks()


def _timed(
    launch_once: Callable[[], None], outputs: list[Any], surfaces: list[tuple[Any, Any]], timing: Timing, device: Any
) -> tuple[float, ...]:
    """The time of each launch, between two events. Each starts from the same arrays."""
    import cupy

    _used_ordinals.add(device.id)
    count = timing.warmup + timing.repeats
    originals = [buffer.copy(order="K") for buffer in outputs] if count > 1 else []
    filler = cupy.empty(2 * device.attributes["L2CacheSize"], np.uint8) if timing.cold_cache else None
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    seconds = []
    for index in range(count):
        if index:
            worker.start_clock()  # the timeout is for each launch
        for buffer, original in zip(outputs, originals, strict=False):
            buffer.data.copy_from_device_async(original.data, buffer.nbytes)
        for surface, array in surfaces if index else ():
            textures.restore(surface, array)
        # The GPU is kept busy while the launch is queued. Otherwise the events would time Python too.
        sweep = (np.uint64(0), np.uint64(0)) if filler is None else (np.uint64(filler.data.ptr), np.uint64(filler.size))
        _delay(device.id)((device.attributes["MultiProcessorCount"],), (1024,), (*sweep, np.int64(_DELAY_CYCLES)))
        start.record()
        launch_once()
        end.record()
        device.synchronize()
        seconds.append(cupy.cuda.get_elapsed_time(start, end) / 1e3)
    return tuple(seconds[timing.warmup :])


@functools.cache
def _delay(ordinal: int) -> Any:
    import cupy

    capability = divmod(int(cupy.cuda.Device(ordinal).compute_capability), 10)
    source = (Path(__file__).parent / "before_timing.cu").read_text(encoding="utf-8")
    output = toolchain.compile(Source.of(source), toolchain.target_for(capability), "-lineinfo")
    return _module(output.cubin or output.ptx).get_function("before_timing")


def _module(image: str | bytes) -> Any:
    import cupy

    cupy.cuda.runtime.free(0)  # makes the context current
    module = cupy.cuda.Module()
    module.load(image.encode() if isinstance(image, str) else image)
    return module


def _variable(module: Any, symbol: str) -> Any:
    """The bytes of a variable at file scope, or None if the optimiser dropped it."""
    import cupy
    from cuda.bindings import driver

    status, address, size = driver.cuModuleGetGlobal(driver.CUmodule(module.ptr), symbol.encode())
    if status != driver.CUresult.CUDA_SUCCESS:
        return None
    memory = cupy.cuda.UnownedMemory(int(address), size, module, cupy.cuda.Device().id)
    return cupy.ndarray((size,), np.uint8, cupy.cuda.MemoryPointer(memory, 0))


def _uploaded(data: Any) -> Any:
    import cupy

    buffer = cupy.empty(data.size, np.uint8)
    buffer.set(data)
    return buffer


def _set_variables(loaded: _Loaded, launch: Launch) -> None:
    """Every launch starts from the source's own initial values, as it does on the simulator."""
    for name, memory, initial in loaded.variables:
        contents = initial.copy()
        if name in launch.symbols:
            contents[: launch.symbols[name].nbytes] = aliasing.raw(launch.symbols[name])
        memory.set(contents)


def _check_resources(function: Any, launch: Launch, cooperative: bool, device: Any) -> None:
    from cupy.cuda import driver

    most = driver.funcGetAttribute(_MAX_THREADS, function.ptr)
    if (threads := math.prod(launch.block)) > most:
        registers = driver.funcGetAttribute(_REGISTERS, function.ptr)
        raise LaunchError(
            f"This kernel can have at most {most} threads in a block, not {threads}: each uses {registers} "
            "registers. Use a smaller block."
        )
    if launch.shared_bytes > driver.funcGetAttribute(_MAX_DYNAMIC_SHARED, function.ptr):
        driver.funcSetAttribute(function.ptr, _MAX_DYNAMIC_SHARED, launch.shared_bytes)  # past 48 KB, one must ask
    if cooperative:  # CuPy would quietly shrink a grid that is too large
        most = driver.occupancyMaxActiveBlocksPerMultiprocessor(function.ptr, threads, launch.shared_bytes)
        most *= device.attributes["MultiProcessorCount"]
        if math.prod(launch.grid) > most:
            raise LaunchError(
                f"grid.sync() needs every block on the GPU at once, and only {most} of these fit. "
                "Launch no more than that, with a grid-stride loop."
            )


@contextlib.contextmanager
def _translated_errors(in_place: bool) -> Iterator[None]:
    import cupy

    try:
        yield
    except cupy.cuda.memory.OutOfMemoryError as error:
        raise LaunchError(f"The arrays do not fit in the GPU's free memory. Use smaller ones. ({error})") from None
    except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
        if error.status not in _FAULTS:
            raise LaunchError(f"The GPU's driver refused: {error}. `gpulab doctor` checks the installation.") from None
        after = (
            "It ran on device arrays, in this process, so restart Python before you use CUDA again. "
            "With NumPy arrays a fault does no harm."
            if in_place
            else "Your arrays are unchanged."
        )
        raise KernelFault(f"The kernel faulted on the GPU: {_FAULTS[error.status]}. {after}") from None
