"""Serves Numba's and CuPy's calls from the simulator, inside the process that makes them.

Where there is a GPU, both libraries are left as they are. `gpu` is the device that the two share.
"""

import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from gpulab.standins import user_code

traces_from_the_start = False


@functools.cache
def simulating() -> bool:
    """It is settled when the first of the libraries is imported."""
    from gpulab.hardware import cuda

    return os.environ.get("GPULAB_SIMULATE") == "1" or not cuda.gpus("cuda")[0]


def in_use() -> bool:
    """Are this process's device arrays the simulator's?"""
    return f"{__name__}.gpu" in sys.modules


class _Finder:
    def __init__(self) -> None:
        self._is_searching = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == "numba.cuda" and not self._is_searching:
            return self._numba()
        # An installed package that merely asks whether there is a CuPy would go on to use parts that ours lacks.
        if name.partition(".")[0] in ("cupy", "cupyx") and user_code.is_importing(or_gpulab=in_use()) and simulating():
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def _numba(self) -> ModuleSpec | None:
        """The real module, which is connected once it has loaded."""
        self._is_searching = True
        try:
            spec = importlib.util.find_spec("numba.cuda")
        finally:
            self._is_searching = False
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_connect(module: ModuleType) -> None:
                load(module)
                _connect_numba(module)

            spec.loader.exec_module = load_and_connect  # type: ignore[method-assign]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        modules = importlib.import_module(f"{__name__}.cupy.modules").MODULES
        if module.__name__ not in modules:
            raise ModuleNotFoundError(
                f"gpulab's stand-in for CuPy lacks {module.__name__}. It needs a GPU, and CuPy.", name=module.__name__
            )
        sys.modules.update(modules)


def _connect_numba(cuda: ModuleType) -> None:
    is_ours_to_serve = getattr(cuda, "implementation", "") == "NVIDIA" and not cuda.config.ENABLE_CUDASIM
    if is_ours_to_serve and simulating():
        from gpulab.standins.numba import driver, kernels, memory

        driver.connect()
        memory.connect(cuda)
        kernels.connect()


def install() -> None:
    """From now on, `from numba import cuda` and `import cupy` need no GPU."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
        if cuda := sys.modules.get("numba.cuda"):
            _connect_numba(cuda)
