"""Works out which thread of a launch gets which element of an array."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab import dialects
from gpulab.model.errors import LaunchError
from gpulab.model.vocabulary import Vocabulary
from gpulab.views.grid import formula
from gpulab.views.render.arrays import Ints, solid
from gpulab.views.render.geometry import Geometry, split

MOST = 20_000_000  # threads, and elements

# What a name in a formula stands for: one of Vocabulary' five indices or "size", and an axis.
Meaning = tuple[str, int]
_INDICES = ("thread_index", "block_index", "block_size", "grid_size", "global_index")
_SIZES = {"width": 0, "cols": 0, "height": 1, "rows": 1, "depth": 2, "n": 3}


def _vocabulary(geometry: Geometry) -> dict[str, Meaning]:
    """Every dialect's names are understood, so a formula outlives a change of words."""
    names: dict[str, Meaning] = {name: ("size", axis) for name, axis in _SIZES.items()}
    for words in (Vocabulary(), *(dialects.get(name).vocabulary for name in dialects.NAMES)):
        speaker = Geometry(geometry.grid, geometry.block, words, geometry.dimensions)
        for index in _INDICES:
            for axis in range(3):
                names[getattr(words, index).format(axis=speaker.axis(axis))] = (index, axis)
    return names | {"cuda.grid(1)": ("global_index", 0)}


def usual_formula(geometry: Geometry, axis: int) -> str:
    words = geometry.words
    return f"{words.block_index} * {words.block_size} + {words.thread_index}".format(axis=geometry.axis(axis))


class Indexing:
    """`terms` give an element's index along x, y and z; or one term gives its place in the flattened array."""

    def __init__(self, geometry: Geometry, shape: tuple[int, ...], index: str, stride: bool) -> None:
        for number, noun in ((geometry.threads, "threads"), (math.prod(shape), "elements")):
            if number > MOST:
                raise LaunchError(f"That is {number:,} {noun}, and show_grid draws at most {MOST:,}. Try fewer.")
        self.geometry, self.shape, self.stride = geometry, shape, stride
        meanings = _vocabulary(geometry)
        text = index.strip() or ", ".join(usual_formula(geometry, axis) for axis in reversed(range(len(shape))))
        self.terms = formula.parse(text, meanings, usual_formula(geometry, 0))[::-1]
        if len(self.terms) not in (1, len(shape)):
            raise LaunchError(
                f"The formula gives {len(self.terms)} indices, but the array's shape is {shape}. "
                "Give one for each axis, in NumPy's order (row, column), or one for the flattened array."
            )
        written = " ".join(term.text() for term in self.terms)
        self._used = {name: meaning for name, meaning in meanings.items() if name in written}
        self.flat = len(self.terms) == 1
        self.sizes = (math.prod(shape),) if self.flat else shape[::-1]
        self.strides = (geometry.threads,) if self.flat and (index.strip() or len(shape) > 1) else geometry.reach
        self.starts = self._starts()
        # For each element: how many threads reach it, and one that does, or -1.
        visits = np.bincount(self.starts + 1, minlength=math.prod(shape) + 1)[1:]
        self.visits = self._strided(visits.astype(np.int32), np.add)
        owners = np.full(math.prod(shape) + 1, -1, np.int32)
        owners[self.starts] = np.arange(len(self.starts), dtype=np.int32)
        self.owners = self._strided(owners[:-1], np.maximum)

    def names(self, block: tuple[Any, Any, Any], thread: tuple[Any, Any, Any]) -> dict[str, Any]:
        """The value of each name in the formula."""
        sizes = self.geometry.block
        values = {
            "thread_index": thread,
            "block_index": block,
            "block_size": sizes,
            "grid_size": self.geometry.grid,
            "global_index": [b * size + t for b, size, t in zip(block, sizes, thread, strict=True)],
            "size": (*solid(self.shape)[::-1], math.prod(self.shape)),
        }
        return {name: values[index][axis] for name, (index, axis) in self._used.items()}

    def names_of(self, thread: Any) -> dict[str, Any]:
        block, within = divmod(thread, self.geometry.per_block)
        return self.names(split(block, self.geometry.grid), split(within, self.geometry.block))

    def indices_of(self, threads: Ints) -> list[list[int]]:
        """For each of these threads, the value of each term."""
        names = self.names_of(threads)
        columns = [np.broadcast_to(term.value(names), threads.shape) for term in self.terms]
        return np.stack(columns, axis=1).tolist()  # type: ignore[no-any-return]

    def _starts(self) -> NDArray[np.int32]:
        """For each thread, the flat index of its first element, or -1 if that is outside the array."""
        every = (*self.geometry.grid[::-1], *self.geometry.block[::-1])
        bz, by, bx, tz, ty, tx = np.ogrid[tuple(map(slice, every))]
        names = self.names((bx, by, bz), (tx, ty, tz))
        flat: Any = 0
        inside: Any = True
        for term, size in zip(self.terms[::-1], self.sizes[::-1], strict=True):
            index = term.value(names)
            inside = inside & (index >= 0) & (index < size)
            flat = flat * size + np.clip(index, 0, size).astype(np.int32)
        return np.broadcast_to(np.where(inside, flat, -1), every).ravel()

    def _strided(self, values: NDArray[np.int32], combine: np.ufunc) -> NDArray[np.int32]:
        """Carry what each element holds on to those that a grid-stride loop reaches from it."""
        values = values.reshape(self.sizes[::-1])
        for axis, (size, stride) in enumerate(zip(self.sizes, self.strides, strict=False)):
            if self.stride and stride < size:
                line = np.moveaxis(values, -1 - axis, 0)
                padded = np.concatenate([line, np.zeros((-size % stride, *line.shape[1:]), line.dtype)])
                laps = combine.accumulate(padded.reshape(-1, stride, *line.shape[1:]), axis=0, dtype=line.dtype)
                values = np.moveaxis(laps.reshape(padded.shape)[:size], 0, -1 - axis)
        return values.ravel()

    def elements_of(self, thread: int) -> Ints:
        """The flat indices that one thread reaches."""
        start = int(self.starts[thread])
        if start < 0 or not self.stride:
            return np.array([start] * (start >= 0), np.int64)
        sizes, strides = self.sizes[::-1], self.strides[: len(self.sizes)][::-1]
        laps = [np.arange(*span) for span in zip(np.unravel_index(start, sizes), sizes, strides, strict=True)]
        return np.asarray(np.ravel_multi_index(np.ix_(*laps), sizes), np.int64).ravel()
