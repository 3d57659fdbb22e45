"""The functions that CuPy shares with NumPy. NumPy does the work, so the last digits may differ from a GPU's."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from gpulab.standins.cupy import cuda
from gpulab.standins.cupy.arrays import array, compute, ndarray, on_the_host

_CHANGING = ("copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask", "shuffle")
# These look at types and shapes alone.
_QUERIES = """
    broadcast_shapes can_cast common_type get_printoptions iscomplexobj isdtype isrealobj isscalar issubdtype
    may_share_memory ndim printoptions promote_types result_type set_printoptions shape shares_memory size
"""
# These run the user's Python on elements, or CuPy has nothing of that name.
_LACKING = """
    apply_along_axis apply_over_axes block errstate fromfunction frompyfunc geomspace insert matrix memmap nditer
    ndenumerate piecewise poly1d recarray seterr vectorize
"""


def _plain(value: Any) -> Any:
    return value._elements if isinstance(value, ndarray) else value


def empty(shape: Any, dtype: Any = float, order: str = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def empty_like(a: Any, dtype: Any = None, order: str = "K", subok: None = None, shape: Any = None) -> ndarray:
    if order in "KA":
        order = "F" if a.flags["F_CONTIGUOUS"] and not a.flags["C_CONTIGUOUS"] else "C"
    return ndarray(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, order=order)


def full_like(a: Any, fill_value: Any, *arguments: Any, **options: Any) -> ndarray:
    result = empty_like(a, *arguments, **options)
    result[...] = fill_value
    return result


def asarray(a: Any, dtype: Any = None, order: str | None = None, **options: Any) -> ndarray:
    return array(a, dtype, options.pop("copy", None), order or "K", **options)


def asnumpy(a: Any, stream: Any = None, order: str = "C", out: Any = None, *, blocking: bool = True) -> Any:
    if hasattr(a, "__cuda_array_interface__"):
        return asarray(a).get(stream, order, out, blocking)
    return np.asarray(a, order=order)  # type: ignore[call-overload]


def _with_host_data(function: Callable[..., Any]) -> Callable[..., Any]:
    """CuPy lets these take a NumPy array too."""
    return lambda *arguments, **options: function(
        *(array(each) if isinstance(each, np.ndarray) else each for each in arguments), **options
    )


_OWN: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (array, asarray, asnumpy, empty, empty_like, full_like)},
    "asanyarray": asarray,
    "zeros_like": lambda a, *arguments, **options: full_like(a, 0, *arguments, **options),
    "ones_like": lambda a, *arguments, **options: full_like(a, 1, *arguments, **options),
    **{name: on_the_host(getattr(np, name)) for name in ("save", "savez", "savetxt", "array_str", "array2string")},
}


def find(name: str, theirs: Any) -> Any:
    """CuPy's counterpart of a thing of NumPy's."""
    if name in _OWN:
        return _OWN[name]
    if theirs is None or isinstance(theirs, ModuleType) or name in _LACKING.split() or name.startswith("_"):
        raise cuda.lacking(name)
    if isinstance(theirs, type) or not callable(theirs):
        if name in ("mgrid", "ogrid", "r_", "c_"):
            return type(name, (), {"__getitem__": lambda _, key: compute(name, theirs.__getitem__, key)})()
        return theirs
    if name in _QUERIES.split():
        return lambda *arguments, **options: theirs(*map(_plain, arguments), **options)
    ours = functools.update_wrapper(functools.partial(compute, name, theirs, changes_first=name in _CHANGING), theirs)
    return _with_host_data(ours) if name in ("allclose", "isclose") else ours


def _dispatched(array: ndarray, function: Any, kinds: Any, arguments: Any, options: Any) -> Any:
    """NumPy's own function, given a CuPy array, calls CuPy's."""
    return find(function.__name__, function)(*arguments, **options)


ndarray.__array_function__ = _dispatched  # type: ignore[attr-defined]


class Generator:
    """Random numbers from one of NumPy's generators. They are not those that a GPU draws from the same seed."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        theirs = None if name.startswith("_") else getattr(self._source, name, None)
        if theirs is None:
            raise cuda.lacking(f"random.{name}")
        if name == "seed":
            return theirs

        def draw(*arguments: Any, dtype: Any = None, **options: Any) -> Any:
            drawn = theirs(*arguments, **options)
            if drawn is None or dtype is None:
                return drawn
            narrow = np.asarray(drawn).astype(dtype)
            # Rounding must not reach 1, which these leave out.
            is_unit = name in ("rand", "random", "random_sample")
            return np.minimum(narrow, np.nextafter(narrow.dtype.type(1), 0)) if is_unit else narrow

        return functools.partial(compute, f"random.{name}", draw, changes_first=name in _CHANGING)


def testing(name: str) -> Callable[..., Any]:
    if not name.startswith("assert_") or not hasattr(np.testing, name):
        raise cuda.lacking(f"testing.{name}")
    return on_the_host(getattr(np.testing, name))
