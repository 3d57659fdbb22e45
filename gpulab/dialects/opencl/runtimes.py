"""Which OpenCL runtimes the loader sees.

On Linux the loader reads one folder of `.icd` files, each naming a vendor's library. gpulab gives it a folder with
the machine's own, NVIDIA's (whose driver often comes without the file) and the PoCL that gpulab installed.
"""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gpulab import toolchains
from gpulab.toolchains import cache

POCL = toolchains.Toolchain(
    "pocl", specs=("pocl-cpu >=7,<8",), purpose="run OpenCL on the CPU", provides=("lib/libpocl.so",)
)
LOADER = toolchains.Toolchain(
    "opencl-loader",
    specs=("ocl-icd >=2.3,<3", "opencl-headers >=2023", "clhpp >=2.0.16"),
    purpose="build OpenCL host programs",
    provides=("lib/libOpenCL.so.1", "include/CL/cl_icd.h", "include/CL/opencl.hpp"),
)
NVIDIA = "libnvidia-opencl.so.1"
_MACHINES_FOLDERS = (Path("/etc/OpenCL/vendors"), Path(sys.prefix, "etc", "OpenCL", "vendors"))


def libraries() -> list[str]:
    """The vendors' libraries. Other systems than Linux keep this list themselves."""
    if sys.platform != "linux":
        return []
    found = registered()
    if not any("libnvidia-opencl" in library for library in found):
        found.append(NVIDIA)
    if prefix := toolchains.find(POCL):  # two PoCLs would bring two LLVMs into one process
        found = [library for library in found if "libpocl" not in library] + [str(prefix / POCL.provides[0])]
    # The loader adds these itself, and would list their devices twice.
    named = {_unversioned(library) for library in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)}
    return sorted({library for library in found if _unversioned(library) not in named})


def loader_environment(only: Sequence[str] = ()) -> dict[str, str]:
    """The variables under which a program finds all of `libraries()`, or only those given."""
    if not (wanted := list(only) or libraries()):
        return {}

    def fill(folder: Path) -> None:
        for number, library in enumerate(wanted):
            (folder / f"{number}.icd").write_bytes(os.fsencode(library) + b"\n")

    return {"OCL_ICD_VENDORS": str(cache.cached_folder("opencl-vendors", wanted, fill))}


def worker_environment() -> dict[str, str]:
    """Those, and where to keep compiled kernels: not for long, since PoCL crashes on one that has been damaged."""
    kernels = cache.scratch() / "pocl"
    return {**loader_environment(), "PYOPENCL_NO_CACHE": "1", "POCL_CACHE_DIR": str(kernels)}


def _unversioned(library: str) -> str:
    return Path(library).name.partition(".so")[0]


def registered() -> list[str]:
    """OCL_ICD_VENDORS may name a folder, one `.icd` file or one library."""
    chosen = os.environ.get("OCL_ICD_VENDORS", "")
    if chosen.endswith(".icd"):
        files = [_MACHINES_FOLDERS[0] / chosen]
    elif chosen and not os.path.isdir(chosen):
        return [chosen]
    else:
        files = [file for folder in ([Path(chosen)] if chosen else _MACHINES_FOLDERS) for file in folder.glob("*.icd")]
    found = []
    for file in files:
        with contextlib.suppress(OSError):
            found.append(os.fsdecode(file.read_bytes()).strip())
    return [library for library in found if library]
