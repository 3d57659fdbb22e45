"""Every OpenCL platform and device. Drivers are loaded only in the worker, since one may crash."""

import contextlib
import ctypes
import functools
import os
import re
from typing import Any

from gpulab import toolchains, worker
from gpulab.dialects.opencl import library, runtimes, toolchain
from gpulab.model.device import Device, Missing
from gpulab.model.errors import KernelFault, KernelTimeout, Unavailable

_SOFTWARE = re.compile(r"llvmpipe|softpipe|swiftshader|basic render|oclgrind|emulat", re.IGNORECASE)
_MOST_GROUPS = (2**31 - 1, 65535, 65535)  # OpenCL has no query for this, so every device gets NVIDIA's limits
_GPU_DRIVERS = (
    "Install your GPU's OpenCL driver: NVIDIA's comes with its display driver (in a container, set "
    "NVIDIA_DRIVER_CAPABILITIES=all), Intel's is intel-opencl-icd, and AMD's is ROCm or mesa-opencl-icd."
)

# Ours, and PyOpenCL's name for each. A device gives those that it knows.
_PROPERTIES = {
    "vendor": "vendor",
    "driver_version": "driver_version",
    "multiprocessors": "max_compute_units",
    "memory_bytes": "global_mem_size",
    "constant_memory_bytes": "max_constant_buffer_size",
    "max_threads_per_block": "max_work_group_size",
    "max_shared_per_block": "local_mem_size",
    "warp_size": "warp_size_nv",
    "opencl_version": "version",
    "opencl_c_version": "opencl_c_version",
    "opencl_max_buffer_bytes": "max_mem_alloc_size",
    "opencl_images": "image_support",
}

# Queries of cl_khr_device_uuid, which PyOpenCL does not wrap.
_DEVICE_UUID_KHR, _UUID_BYTES = 0x106A, 16


def discover() -> tuple[list[Device], list[Missing]]:
    """The devices, GPUs first, and what is missing."""
    try:
        devices, missing = call_in_worker(_survey, runtimes.libraries())
    except (KernelFault, KernelTimeout) as error:
        why = f"a driver crashed or hung while it was listed. {error}"
        fix = "Update it, or set OCL_ICD_VENDORS to a folder that holds the .icd files of the others."
        devices, missing = [], [Missing("opencl", "devices", why, fix)]
    except Unavailable as error:
        return [], [Missing("opencl", "PyOpenCL", str(error), "Run `pip install pyopencl`.")]
    kinds = {device.kind for device in devices}
    if "gpu" not in kinds:
        missing.append(Missing("opencl", "GPU", "no OpenCL platform offers a GPU", _GPU_DRIVERS))
    if "cpu" not in kinds and not toolchains.find(runtimes.POCL):
        missing.append(runtimes.POCL.missing("opencl", "CPU runtime"))
    if runtimes.LOADER.supported and not toolchains.find(runtimes.LOADER):
        missing.append(runtimes.LOADER.missing("opencl", "host programs"))
    if not toolchain.find():
        missing.append(toolchain.CLANG.missing("opencl", "compiler for the simulator"))
    return sorted(devices, key=lambda d: (d.kind != "gpu", d.properties["integrated"])), missing


def setup() -> None:
    """Install clang, the loader and, if the machine has no CPU runtime, PoCL. Then compile the built-ins."""
    library.build_all()
    if runtimes.LOADER.supported:
        toolchains.ensure(runtimes.LOADER)
    if runtimes.POCL.supported and (toolchains.building_store() or all(d.kind != "cpu" for d in discover()[0])):
        toolchains.ensure(runtimes.POCL)


def expose_runtimes() -> None:
    """Let this process's own `import pyopencl` find what gpulab finds. The loader looks only once, so call it first."""
    if not toolchains.find(runtimes.POCL) and not discover()[0]:
        with contextlib.suppress(Unavailable):  # the import itself needs no device
            toolchains.ensure(runtimes.POCL)
    os.environ.update(runtimes.loader_environment())


def call_in_worker(function: Any, *arguments: Any) -> Any:
    """Call a function in the worker that runs OpenCL kernels."""
    return worker.call(function, *arguments, key="opencl", environment=runtimes.worker_environment(), timeout=120).value


def pyopencl() -> Any:
    """The module, or `Unavailable`."""
    try:
        import pyopencl
    except ImportError as error:
        raise Unavailable(f"PyOpenCL cannot be imported ({error})") from None
    return pyopencl


@functools.cache
def handles() -> dict[tuple[str, str, int], Any]:
    """PyOpenCL's devices by address: platform, name, and a count among those alike. Installing more keeps these."""
    found: dict[tuple[str, str, int], Any] = {}
    for platform in _listed(pyopencl().get_platforms):
        for device in _listed(platform.get_devices):
            if device in found.values():  # the loader lists a runtime once for each place that names it
                continue
            names = (platform.name.strip(), device.name.strip())
            found[(*names, sum(address[:2] == names for address in found))] = device
    return found


def _survey(libraries: list[str]) -> tuple[list[Device], list[Missing]]:
    devices = [_describe(handle, address) for address, handle in handles().items()]
    missing = [
        Missing("opencl", platform.name, "this platform has no device", "Ignore it, unless you have such a device.")
        for platform in _listed(pyopencl().get_platforms)
        if not _listed(platform.get_devices)
    ]
    for path in libraries:
        try:
            ctypes.CDLL(path)
        except OSError as error:
            if path != runtimes.NVIDIA or os.path.exists("/dev/nvidiactl"):
                fix = _GPU_DRIVERS if path == runtimes.NVIDIA else "Reinstall that runtime, or remove its .icd file."
                missing.append(Missing("opencl", path, f"it does not load: {error}", fix))
    return devices, missing


def _describe(handle: Any, address: tuple[str, str, int]) -> Device:
    cl = pyopencl()
    platform, name, _ = address
    on_gpu = handle.type & cl.device_type.GPU and not handle.type & cl.device_type.CPU and not _SOFTWARE.search(name)
    properties: dict[str, Any] = {"opencl_platform": platform, "max_grid": _MOST_GROUPS, "integrated": False}
    for ours, theirs in _PROPERTIES.items():
        with contextlib.suppress(cl.Error, AttributeError):
            properties[ours] = getattr(handle, theirs)
    properties["max_block"] = tuple(handle.max_work_item_sizes[:3])
    properties["clock_hz"] = handle.max_clock_frequency * 1_000_000
    if on_gpu:
        with contextlib.suppress(cl.Error, AttributeError):
            properties["integrated"] = bool(handle.host_unified_memory)
        if "cl_khr_device_uuid" in handle.extensions:
            properties["uuid"] = _uuid(handle)
    properties = {key: value for key, value in properties.items() if value is not None}
    return Device(name, "gpu" if on_gpu else "cpu", ("opencl",), properties, {"opencl": address})


def _uuid(handle: Any) -> str | None:
    """Ask through the loader that PyOpenCL has linked."""
    uuid = ctypes.create_string_buffer(_UUID_BYTES)
    with contextlib.suppress(OSError, AttributeError):
        query = ctypes.CDLL("OpenCL" if os.name == "nt" else pyopencl()._cl.__file__).clGetDeviceInfo
        if query(ctypes.c_void_p(handle.int_ptr), _DEVICE_UUID_KHR, ctypes.c_size_t(_UUID_BYTES), uuid, None) == 0:
            return uuid.raw.hex()
    return None


def _listed(query: Any) -> list[Any]:
    """OpenCL reports an empty list as an error."""
    try:
        return list(query())
    except pyopencl().Error:
        return []
