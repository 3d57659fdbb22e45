"""One Numba kernel, compiled for one set of types."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numba.cuda import args as hints
from numba.cuda import dispatcher, types
from numba.cuda.core import config
from numba.cuda.cudadrv import devicearray
from numba.cuda.np.numpy_support import as_dtype

from gpulab import host
from gpulab.dialects.numba import abi, functions, in_place, toolchain
from gpulab.model.errors import LaunchError, NotSimulated
from gpulab.model.launch import Dim3
from gpulab.model.signatures import Signature
from gpulab.sim import SIMULATOR
from gpulab.sim.frontend.ptx import reader
from gpulab.standins import attributes, user_code
from gpulab.standins.numba.driver import device, handle_of
from gpulab.standins.strides import Named

_FORALL_BLOCK = 256


class Kernel:
    """Stands for numba-cuda's `_Kernel`."""

    objectmode, entry_point, launch_config_sensitive = False, None, False

    def __init__(self, py_func: Any, argtypes: Sequence[Any], device: bool = False, **options: Any) -> None:
        self.py_func, self.argument_types = py_func, tuple(argtypes)
        self.signature = types.void(*argtypes)
        if device:
            raise LaunchError(f"`{py_func.__name__}` has device=True, so a kernel calls it. It cannot be launched.")
        self._extensions = options.get("extensions") or ()
        kernel = functions.Jitted(py_func, None, options)
        self._definition = in_place.Definition(kernel, lambda function: user_code.file_of(function.__code__))
        named = {toolchain.ENTRY: Signature(py_func.__name__, ())}
        self._code = host.Code(self._definition.build(self.argument_types, as_written=False), None, named)

    def bind(self) -> None:
        pass

    def launch(self, args: Sequence[Any], griddim: Dim3, blockdim: Dim3, stream: Any = 0, sharedmem: int = 0) -> None:
        gpu, name = device(), self.py_func.__name__
        if len(args) != len(self.argument_types):
            raise TypeError(f"`{name}` takes {len(self.argument_types)} arguments, and is given {len(args)}.")
        if gpu.model.tracing and self._code.as_written is None:
            self._code = replace(self._code, as_written=self._definition.build(self.argument_types, as_written=True))
        packer = _Packer(stream, self._extensions)
        names = [*self.py_func.__code__.co_varnames[: self.py_func.__code__.co_argcount], *["args"] * len(args)]
        packed = [part for each in zip(names, self.argument_types, args, strict=False) for part in packer.pack(*each)]
        shape = cast(tuple[Dim3, Dim3], tuple(tuple(map(int, each)) for each in (griddim, blockdim)))
        gpu.launch(
            gpu.load(self._code), toolchain.ENTRY, shape, packed, int(sharedmem), handle_of(stream), packer.arrays
        )
        for step in packer.afterwards:
            step()

    def inspect_asm(self, cc: Any = None) -> str:
        return self._code.optimized.ptx

    def inspect_types(self, file: Any = None) -> None:
        print(self.py_func.__name__, self.argument_types, file=file or sys.stdout)

    @property
    def shared_mem_per_block(self) -> int:
        return reader.read(self.inspect_asm()).shared_bytes(toolchain.ENTRY)

    @property
    def max_threads_per_block(self) -> int:
        bound = reader.read(self.inspect_asm()).functions[toolchain.ENTRY].max_threads
        return int(bound or SIMULATOR.properties["max_threads_per_block"])

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        threads = math.prod(np.atleast_1d(blockdim).tolist())
        return attributes.resident_blocks(threads, self.shared_mem_per_block + dynsmemsize)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(_REAL, name):
            raise AttributeError(name)
        raise NotSimulated(f"A kernel's {name} comes from a GPU's own build of it. Run this on a GPU.")


class _Packer:
    """Turns arguments into the bytes of PTX parameters. An array of the host's is copied over, and later back."""

    def __init__(self, stream: Any, extensions: Sequence[Any]) -> None:
        self.afterwards: list[Any] = []
        self.arrays: list[Named] = []
        self._stream, self._extensions = stream, extensions

    def pack(self, name: str, kind: Any, value: Any) -> Iterator[bytes]:
        for extension in reversed(self._extensions):
            kind, value = extension.prepare_args(kind, value, stream=self._stream, retr=self.afterwards)
        if isinstance(kind, types.Array | types.Record):
            array = self._on_device(name, kind, value)
            address = device().address_of(array.device_ctypes_pointer.value or 0)
            self.arrays.append(Named(name, address, array.dtype, array.shape if array.flags["C_CONTIGUOUS"] else None))
            fields = (0, 0, array.size, array.dtype.itemsize, address, *array.shape, *array.strides)
            yield from (np.int64(each).tobytes() for each in (fields if isinstance(kind, types.Array) else [address]))
        elif isinstance(kind, types.BaseTuple):
            for index, pair in enumerate(zip(kind, value, strict=True)):
                yield from self.pack(f"{name}[{index}]", *pair)
        elif isinstance(kind, types.EnumMember):
            yield from self.pack(name, kind.dtype, value.value)
        elif isinstance(kind, types.CPointer):
            yield np.uint64(value).tobytes()
        elif isinstance(kind, types.Number | types.Boolean | types.NPDatetime | types.NPTimedelta):
            if np.ndim(value):
                raise TypeError(f"`{name}` is declared {kind}, and is given an array.")
            yield from abi.pack(np.asarray(value).astype(as_dtype(kind)), None)
        else:
            raise LaunchError(
                f"`{name}` is a {type(value).__name__}. A kernel takes arrays, numbers, records and tuples of those."
            )

    def _on_device(self, name: str, kind: Any, value: Any) -> Any:
        hint = hints.wrap_arg(value)
        wants_copy = getattr(hint, "copy_input", True)
        array, is_new = devicearray.auto_device(hint.value, self._stream, wants_copy, user_explicit=True)
        if isinstance(kind, types.Array) and (array.ndim, array.dtype) != (kind.ndim, as_dtype(kind.dtype)):
            raise TypeError(
                f"The signature declares `{name}` as {kind}, and it is given {array.dtype} with {array.ndim} axes. "
                "A GPU would misread its bytes. Convert it with astype, or change the signature."
            )
        is_writable = isinstance(hint.value, np.ndarray | np.void) and hint.value.flags.writeable
        if is_new and is_writable and isinstance(hint, hints.Out):
            self.afterwards.append(lambda: array.copy_to_host(np.asarray(hint.value), stream=self._stream))
        return array


_REAL = dispatcher._Kernel


def connect() -> None:
    dispatcher._Kernel = Kernel
    dispatcher.ForAll._compute_thread_per_block = lambda each, _: each.thread_per_block or _FORALL_BLOCK
    dispatcher.CUDADispatcher.enable_caching = lambda dispatcher: None  # that cache holds a GPU's machine code
    config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
