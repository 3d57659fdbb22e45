"""What a command needs to build and run OpenCL programs: the headers, the loader, and a driver for it to find."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from gpulab import host, toolchains
from gpulab.dialects.cuda.programs.compilers import Compilers
from gpulab.dialects.opencl import devices, runtimes
from gpulab.model.errors import Unavailable
from gpulab.projects import libraries
from gpulab.toolchains import ahead, cache

DRIVER = "libgpulab-opencl.so"
_LOADER = "libOpenCL.so.1"


def environment(
    given: Mapping[str, str], tools: Compilers, lib: Path, device: str | None, has_nvidia_gpu: bool
) -> dict[str, str]:
    """The given one, with OpenCL. `lib` is the folder whose libraries every process prefers.

    With no `device`, a GPU comes before the simulator.
    """
    try:
        kit = _development_files(toolchains.ensure(runtimes.LOADER))
    except Unavailable:  # most commands have no use for OpenCL, and `gpulab doctor` tells the others
        return dict(given)
    (lib / _LOADER).symlink_to(kit / "lib" / _LOADER)
    found = dict(given)
    for variable, folder in {"CPATH": kit / "include", "LIBRARY_PATH": kit / "lib", "CMAKE_PREFIX_PATH": kit}.items():
        found |= ahead(variable, folder, environment=given)
    if device == "cpu":
        toolchains.ensure(runtimes.POCL)
    if device == "cpu" or (device != "sim" and (has_nvidia_gpu or _has_other_gpu())):
        return found | runtimes.loader_environment()
    driver = _driver(tools, kit)
    found.pop("OCL_ICD_FILENAMES", None)  # if that is set but empty, the loader writes outside its list
    # PyOpenCL's own cache adds a new line to each source, which would defeat ours.
    return found | runtimes.loader_environment([str(driver)]) | {"PYOPENCL_NO_CACHE": "1"}


def _driver(tools: Compilers, kit: Path) -> Path:
    def build(folder: Path) -> None:
        parts = [libraries.NATIVE / "connect.cpp", *sorted(host.NATIVE.glob("opencl/*.cpp"))]
        as_one_unit = [*(f"-include{part}" for part in parts), "-x", "c++", os.devnull]
        options = ["-std=c++17", "-pthread", "-s", "-Wl,-z,nodelete", f"-I{kit / 'include'}", f"-iquote{host.NATIVE}"]
        options += ["-static-libstdc++", "-static-libgcc"] * tools.static_cxx
        tools.build_shared(folder, folder / DRIVER, [*options, *as_one_unit, "-ldl"])

    ours = cache.own_files(host.NATIVE, "*.h", "opencl/*"), cache.own_files(libraries.NATIVE, "*.cpp", "../opencl.py")
    return cache.cached_folder("opencl-driver", (tools.identity, kit.name, ours), build, own=True) / DRIVER


def _has_other_gpu() -> bool:
    return bool(runtimes.registered()) and any(device.kind == "gpu" for device in devices.discover()[0])


def _development_files(prefix: Path) -> Path:
    """A folder with nothing else of the prefix's, whose C++ library must not be linked in place of the machine's."""

    def fill(folder: Path) -> None:
        shutil.copytree(prefix / "include/CL", folder / "include/CL")
        os.mkdir(folder / "lib")
        for name in (_LOADER, "libOpenCL.so"):
            shutil.copy(prefix / "lib" / _LOADER, folder / "lib" / name)

    return cache.cached_folder("opencl-kit", prefix.name, fill, own=True)
