"""Every Python under `gpulab exec` runs this as it starts. gpulab is imported only when Numba or CuPy is."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from typing import Any, Optional


class _Waiting:
    def find_spec(self, name: str, path: Optional[Sequence[str]] = None, target: Any = None) -> Any:  # noqa: UP045
        if name not in ("numba", "cupy", "cupyx") or self not in sys.meta_path:
            return None
        sys.meta_path.remove(self)
        if importlib.util.find_spec("gpulab") is None:
            print(
                f"gpulab: {sys.executable} does not have gpulab, so its {name} cannot use the simulator. "
                f"Install gpulab there, or use {os.environ.get('GPULAB_EXEC_PYTHON')}.",
                file=sys.stderr,
            )
            return None
        importlib.import_module("gpulab.projects.scripts").begin()
        return importlib.util.find_spec(name)


sys.meta_path.insert(0, _Waiting())

# This file hides any other of its name.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(os.path.abspath(__file__))]
_hidden = importlib.machinery.PathFinder.find_spec(__name__)
if _hidden is not None and _hidden.loader is not None:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
