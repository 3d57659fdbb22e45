"""Where SYCL runs: NVIDIA's GPUs through the bridge, and the CPU through the compiler's own runtime."""

import contextlib
import os
from pathlib import Path

from gpulab.dialects.sycl import frontend, runtime, user_compiler
from gpulab.dialects.sycl.toolchain import DPCPP
from gpulab.hardware import cuda
from gpulab.model.device import Device, Missing
from gpulab.toolchains import ensure, find

# Those of the OpenCL runtime in the release that DPCPP pins. Asking it would cost each notebook a second.
_CPU_LIMITS = {
    "max_threads_per_block": 8192,
    "max_block": (8192, 8192, 8192),
    "max_grid": (2**31 - 1,) * 3,
    "max_shared_per_block": 256 << 10,
}


def discover() -> tuple[list[Device], list[Missing]]:
    """A GPU is listed even without the compiler, which is installed on first use, or not needed with a full cache."""
    if not DPCPP.supported:
        return [], [DPCPP.missing("sycl", "DPC++")]
    devices, missing = cuda.gpus("sycl")
    if find(DPCPP) is None and user_compiler.reaching("cpu") is None:
        return devices, [*missing, DPCPP.missing("sycl", "DPC++ and its CPU runtime")]
    properties = {**_CPU_LIMITS, "cores": len(os.sched_getaffinity(0))}
    return [*devices, Device(f"{_processor()} (SYCL)", "cpu", ("sycl",), properties)], missing


def install_runtime() -> None:
    """The CPU runtime comes with conda-forge's compiler."""
    ensure(DPCPP)


def warm() -> None:
    """Build all that the simulator and a GPU need whatever the source. A sandbox cannot add it to the cache."""
    frontend.warm(frontend.PTX, frontend.X86)
    frontend.runner_object()
    runtime.bridge()


def setup() -> None:
    """Install what the user lacks of DPC++, and build the precompiled headers and the bridge."""
    if user_compiler.reaching("cpu") is None:
        install_runtime()
    frontend.warm(frontend.PTX, frontend.X86, frontend.SPIRV)
    runtime.range_check()
    warm()


def _processor() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return "CPU"
