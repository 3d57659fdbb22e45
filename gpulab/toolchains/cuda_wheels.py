"""Find libdevice among NVIDIA's wheels, and keep the extra `cu12` on CUDA 12.

The base install brings CUDA 13's compiler wheels for the simulator, and an extra cannot take them away.
cuda-pathfinder, through which CuPy, Numba and gpulab find those libraries, prefers 13 and has no setting for it.
A CUDA 12 driver cannot load what 13 compiles, so pathfinder must not see those wheels.
"""

import glob
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from gpulab.model.errors import Unavailable
from gpulab.toolchains import dependencies

_CUDA_13 = ("nvidia", "cu13")
_CUDA_12 = ("nvidia", "cuda_nvrtc")


def libdevice(why: str, error: type[Unavailable] = Unavailable) -> Path:
    """NVIDIA's maths functions, from its wheels or else from a CUDA toolkit. The build in hand depends on them."""
    try:
        from cuda.pathfinder import find_bitcode_lib

        library = Path(find_bitcode_lib("device"))
    except (ImportError, RuntimeError):
        raise error(f"{why} Run `pip install nvidia-nvvm`.") from None
    dependencies.note_files([library], compilers=[library])
    return library


def match_cupy() -> None:
    """Hide the CUDA 13 wheels from this process if CuPy is for CUDA 12, and its compiler is there too."""
    try:
        cupy = find_spec("cupy")
    except (ImportError, ValueError):
        return
    if cupy is None or cupy.origin is None:
        return
    packages = os.path.dirname(os.path.dirname(cupy.origin))
    both = all(os.path.isdir(os.path.join(packages, *folder)) for folder in (_CUDA_12, _CUDA_13))
    if both and glob.glob("cupy_cuda12x-*", root_dir=packages):
        hide_cuda_13()


def hide_cuda_13() -> None:
    from cuda.pathfinder._utils import find_sub_dirs

    search = find_sub_dirs.find_sub_dirs_cached

    def without_13(parent_dirs: Sequence[str], sub_dirs: Sequence[str]) -> list[str]:
        return [] if tuple(sub_dirs[:2]) == _CUDA_13 else list(search(parent_dirs, sub_dirs))

    find_sub_dirs.find_sub_dirs_cached = without_13  # type: ignore[assignment, unused-ignore]
