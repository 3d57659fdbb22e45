"""NVIDIA's GPUs, and the compiler that they need."""

from gpulab.dialects.cuda import toolchain
from gpulab.hardware import cuda as hardware
from gpulab.model.device import Device, Missing
from gpulab.model.errors import Unavailable


def discover() -> tuple[list[Device], list[Missing]]:
    """NVIDIA's GPUs."""
    try:
        toolchain.version()
    except Unavailable as error:
        return [], [Missing("cuda", "the CUDA compiler", error._why, error._fix)]
    return hardware.discover("cuda")
