"""Threads, elements and lines of source, as a learner would name them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpulab.model.launch import Dim3
from gpulab.model.source import Listing
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.sim.state.machines import Shape
from gpulab.sim.state.regions import Label, Regions


@dataclass(frozen=True)
class Phrases:
    listing: Listing
    words: Vocabulary
    shape: Shape
    regions: Regions

    def block_of(self, thread: int) -> int:
        return int(self.shape.numbered(thread)) // self.shape.threads

    def thread(self, thread: int, with_block: bool = True) -> str:
        within = int(self.shape.numbered(thread)) % self.shape.threads
        text = f"{self.words.thread} {self._position(within, self.shape.block)}"
        return f"{text} of {self.block(thread)}" if with_block and self.shape.blocks > 1 else text

    def block(self, thread: int) -> str:
        return f"{self.words.block} {self._position(self.block_of(thread), self.shape.grid)}"

    def _position(self, number: int, sizes: Dim3) -> str:
        indices = [number % sizes[0], number // sizes[0] % sizes[1], number // (sizes[0] * sizes[1])]
        if self.words.reversed_axes:  # it has only the axes that the launch uses, the fastest last
            used = max([axis for axis in range(3) if self.shape.block[axis] * self.shape.grid[axis] > 1], default=0)
            indices = indices[used::-1]
        return f"({','.join(map(str, indices))})"

    def space(self, label: Label) -> str:
        return getattr(self.words, f"{label.space}_memory", label.space)

    def array(self, label: Label) -> str:
        space = self.space(label)
        if not label.name:
            return f"a {space} variable"
        return f"{space} {'array' if label.shape else 'variable'} `{label.name}`"


def element(label: Label, offset: int) -> str:
    """Such as `tile[3][1]` or `particles[7].vx`. Only the first index may be out of range."""
    index, within = divmod(offset, label.dtype.itemsize)
    name = label.name or "element "
    if not label.shape and index == 0:
        return name + _member(label.dtype, within)
    indices = []
    for length in label.shape[:0:-1]:
        index, last = divmod(index, max(length, 1))
        indices.append(last)
    return name + "".join(f"[{number}]" for number in (index, *indices[::-1])) + _member(label.dtype, within)


def _member(dtype: np.dtype[Any], offset: int) -> str:
    if dtype.subdtype:
        indices = np.unravel_index(offset // dtype.base.itemsize, dtype.shape)
        return "".join(f"[{index}]" for index in indices) + _member(dtype.base, offset % dtype.base.itemsize)
    for name, (kind, start, *_) in (dtype.fields or {}).items():
        if start <= offset < start + kind.itemsize:
            return f".{name}{_member(kind, offset - start)}"
    return ""


def extent(label: Label) -> str:
    if len(label.shape) > 1:
        return f"is {' × '.join(map(str, label.shape))}"  # noqa: RUF001
    return f"has {count(math.prod(label.shape), 'element')}"
