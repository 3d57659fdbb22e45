"""libcuda.so for a process that loads it by that name, as .NET does."""

from pathlib import Path

import psutil

from gpulab.dialects.cuda.compiler import SIMULATED
from gpulab.dialects.cuda.programs import compilers, libraries
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.hardware import driver
from gpulab.toolchains import cache, disk

_NAME = "libcuda.so"


def stand_in() -> Path:
    """A folder that has ours, with the runtime in the same file."""
    real = Installation.of(compilers.choose((13,), SIMULATED))
    objects = [str(libraries.compiled(real, each)) for each in libraries.described() if each.name in ("cuda", "cudart")]
    arguments = [*objects, "-shared", "-ldl", "-cudart=none", *real.tools.link_options]
    return cache.cached_folder("libcuda", objects, lambda folder: real.tools.build(folder, _NAME, arguments), own=True)


def nvidias() -> Path:
    """A folder with a link to the machine's. A container or WSL may have only libcuda.so.1."""
    driver.library()
    loaded = next(Path(each.path) for each in psutil.Process().memory_maps() if f"/{_NAME}." in each.path)
    folder = cache.directory(cache.BUILT, "libcuda-link") / cache.key(str(loaded))
    if not folder.is_dir():
        with disk.guard(folder), cache.staged_folder(folder) as staging:
            (staging / _NAME).symlink_to(loaded)
    return folder
