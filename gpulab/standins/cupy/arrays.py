"""CuPy's array. Its elements lie in the simulator's memory, and NumPy computes on them there."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from gpulab.standins.cupy import cuda
from gpulab.standins.cupy.cuda import MemoryPointer, device

_METHODS = """
    all any argmax argmin argpartition argsort astype choose clip compress conj conjugate copy cumprod cumsum diagonal
    dot flatten max mean min nonzero prod ravel repeat reshape round searchsorted squeeze std sum swapaxes take trace
    transpose var view
"""
_CHANGING_METHODS = ("fill", "partition", "put", "sort")
_FROM_THE_HOST = "item tolist tobytes __bool__ __int__ __float__ __complex__ __index__ __repr__ __str__ __format__"
# The size of their result depends on the data, so CuPy waits for the stream.
_WAITING = {"nonzero", "flatnonzero", "argwhere", "unique", "bincount", "compress", "extract", "mask"}


class ndarray(NDArrayOperatorsMixin):
    """An array on the device."""

    __module__ = "cupy"
    __array_priority__ = 100
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, shape: Any, dtype: Any = float, memptr: MemoryPointer | None = None, strides: Any = None, order: str = "C"
    ) -> None:
        dtype = np.dtype(dtype)
        if dtype.kind not in "biufcV" or dtype.hasobject:
            raise ValueError(f"Unsupported dtype {dtype}")
        size = np.broadcast_to(np.empty((), dtype), shape).nbytes
        pointer = memptr or cuda.alloc(size)
        data, offset = device().bytes_at(pointer.ptr) if size else (bytearray(), 0)
        self._elements: NDArray[Any] = np.ndarray(shape, dtype, data, offset, strides, order)  # type: ignore[arg-type]
        self._memory, self.base = pointer.mem, None

    def _view(self, elements: NDArray[Any]) -> "ndarray":
        view = object.__new__(ndarray)
        view._elements, view._memory, view.base = elements, self._memory, self if self.base is None else self.base  # type: ignore[assignment]
        return view

    @property
    def data(self) -> MemoryPointer:
        address = device().address_of(self._elements.ctypes.data) if self._elements.size else self._memory.ptr
        return MemoryPointer(self._memory, address - self._memory.ptr)

    @property
    def device(self) -> cuda.Device:
        return cuda.Device(0)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        face = {key: self._elements.__array_interface__[key] for key in ("shape", "typestr", "descr", "strides")}
        return face | {"data": (self.data.ptr, False), "version": 3, "stream": cuda.get_current_stream().ptr or 1}

    def get(self, stream: Any = None, order: str = "C", out: Any = None, blocking: bool = True) -> Any:
        """A copy on the host."""
        if out is None:
            out = np.empty_like(self._elements, order=order.upper())  # type: ignore[call-overload]
        self._check_host(out, "out")
        with stream or cuda.get_current_stream() as chosen:
            source = self._laid_out_as(out)
            device().copy(out.ctypes.data, source.data.ptr, out.nbytes, chosen.ptr, "yes" if blocking else "cuda-async")
        return out

    def set(self, arr: Any, stream: Any = None) -> None:
        """Copy from an array of the host."""
        self._check_host(arr, "The source")
        if not self._elements.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        source = np.asarray(arr, order="C" if self._elements.flags.c_contiguous else "F")
        queue = (stream or cuda.get_current_stream()).ptr
        device().copy(self.data.ptr, source.ctypes.data, source.nbytes, queue, "cuda-async" if queue else "cuda-sync")

    def _check_host(self, array: Any, what: str) -> None:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{what} must be a NumPy array, not a {type(array).__name__}.")
        if array.dtype != self._elements.dtype:
            raise TypeError(f"{what} holds {array.dtype}, and the device's array {self._elements.dtype}.")
        if array.shape != self._elements.shape:
            raise ValueError(f"{what} has the shape {array.shape}, and the device's array {self._elements.shape}.")

    def _laid_out_as(self, other: NDArray[Any]) -> "ndarray":
        if not (other.flags.forc and other.flags.writeable):
            raise RuntimeError("out must be contiguous and writable.")
        order = "C" if other.flags.c_contiguous else "F"
        return self if self._elements.flags[order] else compute("copy", np.copy, self, order=order)  # type: ignore[index]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Copy it to the host with .get().")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return compute(ufunc.__name__, getattr(ufunc, method), *inputs, changes_first=method == "at", **options)

    def __getitem__(self, key: Any) -> Any:
        if (view := self._sliced(key)) is not None:
            return view
        return compute(_indexing(key), self._elements.__getitem__, _on_device(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, np.ndarray) and value.ndim:
            raise ValueError("A NumPy array cannot be assigned to a CuPy one. Copy it over with cupy.asarray first.")
        if (view := self._sliced(key)) is not None:
            compute("assign", np.ndarray.__setitem__, view, ..., value, changes_first=True)
        else:  # which elements these are is not kept
            compute(_indexing(key), self._elements.__setitem__, _on_device(key), value)
            device().mark_written(self._elements)

    def _sliced(self, key: Any) -> "ndarray | None":
        """A view, even of one element. None if the index has arrays."""
        parts = key if isinstance(key, tuple) else (key,)
        if any(isinstance(part, ndarray | np.ndarray | list | bool) for part in parts):
            return None
        is_whole = isinstance(key, str) or any(part is ... for part in parts)
        return self._view(self._elements[key if is_whole else (*parts, ...)])

    def __len__(self) -> int:
        return len(self._elements)

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self.get(order="A"),)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "dtype", "size", "ndim", "strides", "itemsize", "nbytes", "flags"):
            return getattr(self._elements, name)
        if name in ("T", "mT", "real", "imag"):
            return compute(name, getattr, self, name)
        raise cuda.lacking(f"ndarray.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("real", "imag"):
            getattr(self, name)[...] = value
        elif name == "shape":
            self._elements = self._elements.reshape(value, copy=False)
        else:
            object.__setattr__(self, name, value)


def _indexing(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    return "mask" if any(getattr(part, "dtype", None) == np.bool_ for part in parts) else "index"


def _on_device(key: Any) -> Any:
    """An index may be an array of the host."""
    return tuple(map(_on_device, key)) if isinstance(key, tuple) else array(key) if isinstance(key, np.ndarray) else key


def on_the_host(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of NumPy's that is given copies of the device's arrays."""

    def call(*arguments: Any, **options: Any) -> Any:
        named = {key: each.get() if isinstance(each, ndarray) else each for key, each in options.items()}
        return function(*(each.get() if isinstance(each, ndarray) else each for each in arguments), **named)

    return call


def compute(
    name: str, function: Callable[..., Any], /, *arguments: Any, changes_first: bool = False, **options: Any
) -> Any:
    """Call a function of NumPy's on device arrays, as one operation in the current stream."""
    call, outputs = _Call(name), options.get("out")
    changed = [*arguments[:changes_first], *(outputs if isinstance(outputs, tuple) else [outputs])]
    changed = [each for each in changed if isinstance(each, ndarray)]
    plain, named = call.unwrapped(arguments), {key: call.unwrapped(value) for key, value in options.items()}
    with np.errstate(all="ignore"):
        result = call.wrapped(function(*plain, **named))
    if call.made or changed or result is None:
        stream = cuda.get_current_stream()
        reads, writes = ([each._elements for each in part] for part in (call.given, call.made + changed))
        flops = 2 * writes[0].size * reads[0].shape[-1] if name in ("matmul", "dot") and reads and reads[0].ndim else 0
        device().library(f"cupy.{name}", stream.ptr, reads, writes, flops)
        if name in _WAITING:
            stream.synchronize()
    return result


class _Call:
    """The device's arrays that one call is given, and those that it makes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.given: list[ndarray] = []
        self.made: list[ndarray] = []

    def unwrapped(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.ndim:
            raise TypeError(f"Unsupported type {np.ndarray} in {self.name}. Copy it to the device with cupy.asarray.")
        if isinstance(value, ndarray):
            self.given.append(value)
            return value._elements
        return type(value)(map(self.unwrapped, value)) if type(value) in (list, tuple) else value

    def wrapped(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self.wrapped, value))
        if not isinstance(value, np.ndarray | np.generic | int | float):
            return value
        value = np.asarray(value)
        for each in self.given:
            if value is each._elements:
                return each
            if np.may_share_memory(value, each._elements):
                return each._view(value)
        self.made.append(made := ndarray(value.shape, value.dtype, order="F" if value.flags.fnc else "C"))
        made._elements[...] = value
        return made


def array(obj: Any, dtype: Any = None, copy: bool | None = True, order: Any = "K", **options: Any) -> ndarray:
    """Copy anything to the device."""
    blocking, least = options.pop("blocking", False), options.pop("ndmin", 0)
    if not isinstance(obj, ndarray | np.ndarray) and hasattr(obj, "__cuda_array_interface__"):
        obj = _adopted(obj)
    if isinstance(obj, ndarray) or (isinstance(obj, list | tuple) and obj and isinstance(obj[0], ndarray)):
        return compute("copy", np.array, obj, dtype, copy=copy or None, order=order, ndmin=least)  # type: ignore[no-any-return]
    source = np.array(obj, dtype, copy=None, order=order, ndmin=least)
    result = ndarray(source.shape, source.dtype.newbyteorder("="), order="F" if source.flags.fnc else "C")
    source = np.asarray(source, result.dtype, "F" if source.flags.fnc else "C")
    queue = cuda.get_current_stream().ptr
    device().copy(result.data.ptr, source.ctypes.data, source.nbytes, queue, "yes" if blocking else "cuda-async")
    return result


def _adopted(other: Any) -> ndarray:
    """Another library's array, where it lies."""
    face = other.__cuda_array_interface__
    if face.get("stream") is not None:
        device().synchronize(int(face["stream"]))
    pointer = MemoryPointer(cuda.UnownedMemory(face["data"][0], 0, other), 0)
    return ndarray(face["shape"], getattr(other, "dtype", face["typestr"]), pointer, face.get("strides"))


for _name in (*_METHODS.split(), *_CHANGING_METHODS):
    _method = functools.partial(compute, _name, getattr(np.ndarray, _name), changes_first=_name in _CHANGING_METHODS)
    setattr(ndarray, _name, functools.partialmethod(lambda *args, _call=_method, **options: _call(*args, **options)))
for _name in _FROM_THE_HOST.split():
    setattr(ndarray, _name, on_the_host(getattr(np.ndarray, _name)))
