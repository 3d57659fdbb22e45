"""A case, and the inputs and expected outputs that a seed makes of it."""

import inspect
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model import dtypes
from gpulab_grader.exercise.authoring import Output, Scratch, Sizes, Symbol
from gpulab_grader.exercise.catalog import Folder

Arrays = dict[str, NDArray[Any]]
_GUARD = 64  # elements after each array, where a real device's kernel cannot see that they are there
_POISON = 0xA5
_POISON_FLOATS = {1: 0xFF, 2: 0x7FA5, 4: 0x7FE5A5A5, 8: 0x7FFDA5A5A5A5A5A5}  # not-a-number, with a payload that shows


@dataclass(frozen=True)
class Case:
    """One set of sizes."""

    group: str
    sizes: Sizes = field(hash=False)  # they may hold a list
    hidden: bool = False
    place: int = 0  # in its group, so that equal sizes get different data


@dataclass(frozen=True, eq=False)
class Problem:
    """The arguments of one case. Only `before` and `scalars` ever reach a submission."""

    case: Case
    label: str
    order: tuple[str, ...]
    before: Arrays
    scalars: dict[str, Any]
    outputs: dict[str, Output]
    inputs: frozenset[str]
    symbols: frozenset[str]

    @cached_property
    def size(self) -> int:
        """In elements."""
        return sum(array.size for array in self.before.values())

    def guard(self, name: str) -> NDArray[Any]:
        """What follows an array. Each has its own, so that one made from the others' still shows."""
        dtype = self.before[name].dtype
        return np.full(_GUARD * dtype.itemsize, 0x51 + self.order.index(name) % 32, np.uint8).view(dtype)

    def copies(self, guarded: bool = False) -> Arrays:
        """Arrays for a kernel to work on. Guarded ones are flat, and longer."""
        return {
            name: np.concatenate([array.ravel(), self.guard(name)], dtype=array.dtype)
            if guarded and name not in self.symbols
            else array.copy()
            for name, array in self.before.items()
        }

    def unguarded(self, arrays: Arrays, names: Iterable[str]) -> Arrays:
        """Some of the `copies`, in their own shapes again."""
        return {name: arrays[name].ravel()[: self.before[name].size].reshape(self.before[name].shape) for name in names}


def poison(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array that no right answer looks like."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = _POISON
    for name in dtype.names or ():
        array[name] = poison(array[name].shape, array[name].dtype)
    if dtypes.kind(dtype) == "f":
        array.view(f"u{dtype.itemsize}")[...] = _POISON_FLOATS[dtype.itemsize]
    return array


def cases_of(folder: Folder) -> list[Case]:
    """The visible cases, then the hidden ones: so code that has seen a hidden case has nowhere to repeat it."""
    return [
        Case(group, sizes, hidden, place)
        for hidden, groups in ((False, folder.exercise.cases), (True, folder.hidden))
        for group, members in groups.items()
        for place, sizes in enumerate(members)
    ]


def make_problem(folder: Folder, case: Case, seed: int) -> Problem:
    """Make a case's data. Raises `BadExercise`."""
    sizes = case.sizes if isinstance(case.sizes, tuple) else (case.sizes,)
    rng = np.random.default_rng([seed, zlib.crc32(case.group.encode()), case.hidden, case.place])
    function = folder.exercise.problem
    drawn = {name: value for name, value in folder.values.items() if name in inspect.signature(function).parameters}
    with folder.blaming():
        if not hasattr(made := function(rng, *sizes, **drawn), "items"):
            raise TypeError(f"`problem` must return a dict of the kernel's arguments, not a {type(made).__name__}")
        values = {name: _settled(value) for name, value in made.items()}
        before = {name: _initial(name, value) for name, value in values.items() if not np.isscalar(value)}
    names = list(inspect.signature(function).parameters)[1:]
    return Problem(
        case,
        "a hidden case" if case.hidden else ", ".join(f"{n} = {s}" for n, s in zip(names, sizes, strict=False)),
        tuple(values),
        before,
        scalars={name: value for name, value in values.items() if name not in before},
        outputs={name: value for name, value in values.items() if isinstance(value, Output)},
        inputs=frozenset(name for name, value in values.items() if isinstance(value, np.ndarray | Symbol)),
        symbols=frozenset(name for name, value in values.items() if isinstance(value, Symbol)),
    )


def _settled(value: Any) -> Any:
    return replace(value, expected=np.atleast_1d(value.expected)) if isinstance(value, Output) else value


def _initial(name: str, value: Any) -> NDArray[Any]:
    match value:
        case Output(initial=None):
            expected = np.asarray(value.expected)
            usual = {"f": np.float32, "i": np.int32, "b": np.int32}.get(expected.dtype.kind, expected.dtype)
            return poison(expected.shape, np.dtype(usual if value.dtype is None else value.dtype))
        case Output():
            initial = np.array(value.initial, value.dtype, order="C")
            if initial.shape != np.shape(value.expected):
                raise ValueError(f"`{name}` starts with shape {initial.shape}, which is not that of its answer")
            return initial
        case Scratch(array) | Symbol(array) | (np.ndarray() as array):
            return np.array(array, order="C")
    raise TypeError(f"`{name}` is a {type(value).__name__}, not an array, a number, an Output, a Scratch or a Symbol")
