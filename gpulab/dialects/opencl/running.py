"""Run a kernel through PyOpenCL. All of this happens in the worker."""

import functools
import mmap
import os
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab import worker
from gpulab.arguments import aliasing
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.dialects.opencl import checks, images
from gpulab.dialects.opencl.devices import handles, pyopencl
from gpulab.dialects.opencl.diagnostics import compile_error
from gpulab.dialects.opencl.hostcode import device_code
from gpulab.model.device import Device
from gpulab.model.errors import KernelFault, LaunchError, Unavailable
from gpulab.model.launch import Launch, Local
from gpulab.model.signatures import Parameter
from gpulab.model.source import Source

_MARGIN = 1 << 16  # bytes on each side of an array on the CPU
_CACHE_FILLER = 1 << 28  # bytes; more than any GPU's cache, whose size OpenCL does not report reliably


@functools.cache
def queue(address: tuple[str, str, int]) -> Any:
    """A command queue on the device, with its timer on."""
    cl = pyopencl()
    if address not in handles():
        raise Unavailable(f"{address[1]} is no longer among OpenCL's devices. Run `gpulab doctor`.")
    try:
        context = cl.Context([handles()[address]])
    except cl.Error as error:
        raise Unavailable(f"{address[1]} cannot be used ({error}). Is another program holding it?") from None
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


@functools.lru_cache(maxsize=32)
def build(source: str, address: tuple[str, str, int], *options: str) -> dict[str, Any]:
    """The kernels that the device's own compiler makes of a source, by name."""
    cl, commands = pyopencl(), queue(address)
    with warnings.catch_warnings(action="ignore"):
        try:
            # OpenCL C 1.2 is the default. Asking for it by name makes PoCL 7 forget its image functions.
            program = cl.Program(commands.context, source).build(["-w", *options])
        except cl.Error as error:
            own = Source.of(source.rpartition("#line 1\n")[2])  # a driver has a name of its own for the text
            raise compile_error(str(error), own, lambda path: None if path.endswith(".h") else own.files[0]) from None
        return {kernel.function_name: kernel for kernel in program.all_kernels()} if program.num_kernels else {}


def build_source(
    source: Source,
    reading: Mapping[str, Any],
    address: tuple[str, str, int],
    *options: str,
    before: str = "",
    after: str = "",
) -> dict[str, Any]:
    """If it may read files, `reading` has its "folder", and a "unique" text that defeats the driver's cache."""
    defines = f"{source.define_lines}#line 1\n" * bool(source.defines)  # drivers differ in how they would read a -D
    if "folder" in reading:
        os.chdir(reading["folder"] if os.path.isdir(reading["folder"]) else os.sep)  # it may have been deleted
        folders = [os.path.dirname(source.files[0].name or "") or os.curdir, *source.include]
        options += tuple(f'-I "{folder}"' if " " in folder else f"-I {folder}" for folder in folders)
    return build(before + defines + device_code(source).text + after + reading.get("unique", ""), address, *options)


def load(compiled: Compiled, launch: Launch, device: Device) -> Any:
    """The kernel, built for this device."""
    kernels = build_source(compiled.source, compiled.products, tuple(device._addresses["opencl"]))
    if compiled.signature.name not in kernels:
        raise LaunchError(f"{device.name}'s compiler finds no kernel {compiled.signature.name}. Is it inside an #if?")
    return kernels[compiled.signature.name]


def release() -> None:
    """Drop every program and context."""
    build.cache_clear()
    queue.cache_clear()


def run(compiled: Compiled, launch: Launch, device: Device, timing: Timing) -> Outcome:
    """Copy the arrays in, launch, and copy them out."""
    cl, kernel = pyopencl(), load(compiled, launch, device)
    commands = queue(tuple(device._addresses["opencl"]))
    memory = _Memory(commands, device)
    try:
        start = time.perf_counter()
        memory.bind(kernel, compiled, launch)
        copying = time.perf_counter() - start
        filler = memory.filler() if timing.cold_cache else None
        count = timing.warmup + timing.repeats
        originals = memory.originals() if count > 1 else []
        seconds = []
        for _ in range(count):
            worker.start_clock()  # the timeout is for each launch
            for output, original in originals:  # and each starts from the same arrays
                cl.enqueue_copy(commands, output, original)
            if filler is not None:
                cl.enqueue_fill_buffer(commands, filler, np.int32(0), 0, filler.size)
            event = _enqueue(commands, kernel, launch, device)
            commands.finish()
            if device.kind == "cpu" and event.command_execution_status < 0:  # a fault there would have crashed
                raise Unavailable(
                    f"The runtime of {device.name} could not finish building {compiled.signature.name}. PoCL can fail "
                    'so when the axis of a work-item function is not a constant. Try device="sim".'
                )
            seconds.append((event.profile.end - event.profile.start) * 1e-9)
        start = time.perf_counter()
        memory.fetch()
        return Outcome(tuple(seconds[timing.warmup :]), copying + time.perf_counter() - start)
    except cl.MemoryError as error:
        raise LaunchError(f"{device.name} has too little free memory for these arrays ({error}).") from None
    except cl.Error as error:
        raise KernelFault(f"{compiled.signature.name} faulted on {device.name} ({error}).") from None


def _enqueue(commands: Any, kernel: Any, launch: Launch, device: Device) -> Any:
    cl = pyopencl()
    size = checks.work_items(launch.grid, launch.block)
    axes = checks.dimensions(size)
    try:
        return cl.enqueue_nd_range_kernel(commands, kernel, size[:axes], launch.block[:axes])
    except cl.MemoryError:
        raise
    except cl.Error as error:
        most = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, commands.device)
        raise LaunchError(
            f"{device.name} refused the launch ({error}). It promises this kernel work-groups of up to {most}, "
            f"and {device.properties['max_shared_per_block']} bytes of local memory in all. Ask for less."
        ) from None


def _is_buffer(parameter: Parameter) -> bool:
    return parameter.kind == "array" and not images.is_image(parameter)


class _Memory:
    """The device's copies of one launch's arrays."""

    def __init__(self, commands: Any, device: Device) -> None:
        self._cl, self._commands, self._device = pyopencl(), commands, device
        self._held: list[Any] = []  # a kernel does not keep its arguments alive
        self._outputs: list[Any] = []  # the buffers that the kernel may write
        self._fetches: list[Callable[[], object]] = []
        self._margins: list[tuple[str, NDArray[np.uint8]]] = []

    def bind(self, kernel: Any, compiled: Compiled, launch: Launch) -> None:
        """Set every argument of the kernel."""
        pairs = list(zip(compiled.signature.parameters, launch.arguments, strict=True))
        arrays = [(p.name, value) for p, value in pairs if _is_buffer(p)]
        buffers: dict[int, Any] = {}
        written = [value for parameter, value in pairs if parameter.writable]
        for region in aliasing.regions(array for _, array in arrays):
            members = [pair for pair in arrays if region.holds(pair[1])]
            buffers |= self._upload(region, members, any(map(region.holds, written)))
        for index, (parameter, value) in enumerate(pairs):
            self._held.append(buffers[id(value)] if _is_buffer(parameter) else self._other(parameter, value, compiled))
            try:
                kernel.set_arg(index, self._held[-1])
            except self._cl.Error as error:
                raise LaunchError(
                    f"The argument does not fit `{parameter.type_name} {parameter.name}` ({error}). "
                    "A struct must have the kernel's size, padding included: make its dtype with align=True."
                ) from None
        self._commands.finish()

    def originals(self) -> list[tuple[Any, Any]]:
        """Each buffer that the kernel may write, with a copy of it as it is now."""
        cl, commands = self._cl, self._commands
        pairs = [(each, cl.Buffer(commands.context, cl.mem_flags.READ_WRITE, each.size)) for each in self._outputs]
        for output, original in pairs:
            cl.enqueue_copy(commands, original, output)
        return pairs

    def filler(self) -> Any:
        """A buffer so large that writing it empties the device's cache."""
        size = min(_CACHE_FILLER, self._commands.device.max_mem_alloc_size // 4096 * 1024)
        return self._cl.Buffer(self._commands.context, self._cl.mem_flags.READ_WRITE, size)

    def fetch(self) -> None:
        """Copy back whatever may have changed."""
        for name, margin in self._margins:
            if margin.any():
                raise KernelFault(f"The kernel wrote outside `{name}` on {self._device.name}.")
        for fetch in self._fetches:
            fetch()

    def _upload(
        self, region: aliasing.Region, members: list[tuple[str, NDArray[Any]]], written: bool
    ) -> dict[int, Any]:
        """A buffer for each array of a region, by the array's `id`."""
        cl, commands, name = self._cl, self._commands, members[0][0]
        if region.nbytes > (most := commands.device.max_mem_alloc_size):
            raise LaunchError(
                f"`{name}` has {region.nbytes} bytes, but {self._device.name} allows {most} in one buffer."
            )
        size = max(region.nbytes, 1)
        if self._device.kind == "cpu":
            # A small overrun would otherwise corrupt the runtime's heap, and crash some later, innocent kernel.
            host = np.frombuffer(mmap.mmap(-1, size + 2 * _MARGIN), np.uint8)
            host[_MARGIN : _MARGIN + region.nbytes] = region.bytes
            self._margins += [(name, host[:_MARGIN]), (name, host[_MARGIN + region.nbytes :])]
            whole = cl.Buffer(commands.context, cl.mem_flags.USE_HOST_PTR, hostbuf=host[_MARGIN:-_MARGIN])
        else:
            whole = cl.Buffer(commands.context, cl.mem_flags.READ_WRITE, size)
            if region.nbytes:
                cl.enqueue_copy(commands, whole, region.bytes)
        self._held.append(whole)
        if written:
            self._outputs.append(whole)
        buffers, alignment = {}, commands.device.mem_base_addr_align // 8
        for other, array in members:
            offset = region.offset(array)
            if offset % alignment:
                raise LaunchError(
                    f"`{other}` starts {offset} bytes into another argument, but on {self._device.name} that must be "
                    f"a multiple of {alignment}. Pass the whole array twice and add the offset in the kernel."
                )
            buffers[id(array)] = buffer = whole.get_sub_region(offset, array.nbytes) if offset else whole
            if array.flags.writeable and array.nbytes:
                self._fetches.append(functools.partial(cl.enqueue_copy, commands, aliasing.raw(array), buffer))
        return buffers

    def _other(self, parameter: Parameter, value: Any, compiled: Compiled) -> Any:
        cl, context = self._cl, self._commands.context
        if isinstance(value, Local):
            return cl.LocalMemory(value.nbytes)
        if parameter.kind == "value":
            return value.tobytes()
        try:
            if images.is_sampler(parameter):
                return cl.Sampler(context, *images.sampler_settings(value))
            image = images.image(parameter, value, compiled)
            size, pixels = (image.width, image.height), aliasing.raw(image.array)
            flags = cl.mem_flags.COPY_HOST_PTR | (
                cl.mem_flags.WRITE_ONLY if parameter.writable else cl.mem_flags.READ_ONLY
            )
            made = cl.create_image(context, flags, cl.ImageFormat(*image.codes), size, hostbuf=pixels)
        except cl.Error as error:
            raise LaunchError(
                f"{self._device.name} refuses `{parameter.name}` ({error}). Try a smaller image with four channels."
            ) from None
        if parameter.writable and pixels.flags.writeable:
            self._fetches.append(lambda: cl.enqueue_copy(self._commands, pixels, made, origin=(0, 0), region=size))
        return made
