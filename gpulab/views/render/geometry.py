"""A launch's threads: how they are numbered, and what each dialect calls them."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gpulab.model.launch import Dim3
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.views.render.errors import ArgumentValueError
from gpulab.views.render.text import times

LANES = 32
SECTOR = 32  # bytes that global memory moves at a time


def split(number: Any, sizes: Dim3) -> tuple[Any, Any, Any]:
    """The x, y and z of a number, or of an array of them, counted with x fastest."""
    return number % sizes[0], number // sizes[0] % sizes[1], number // (sizes[0] * sizes[1])


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """An option that must lie in a range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise ArgumentValueError(f"{name}={value!r} must be a whole number from {least} to {most}.")
    return int(value)


def position(name: str, value: Any, sizes: Dim3) -> int:
    """An option that picks a thread or a block, by its number or by its indices with x first."""
    if not isinstance(value, tuple | list):
        return whole_number(name, value, 0, math.prod(sizes) - 1)
    places = (*value, 0, 0)[:3]
    if not 1 <= len(value) <= 3 or not all(
        isinstance(place, numbers.Integral) and 0 <= int(place) < size
        for place, size in zip(places, sizes, strict=True)
    ):
        raise ArgumentValueError(f"{name}={value!r} is not inside {sizes}. Indices count from 0, with x first.")
    return int(places[0] + sizes[0] * (places[1] + sizes[1] * places[2]))


@dataclass(frozen=True)
class Geometry:
    """Threads are numbered through the launch: `block * threads_per_block + thread`."""

    grid: Dim3
    block: Dim3
    words: Vocabulary
    least_dimensions: int = 1

    @cached_property
    def dimensions(self) -> int:
        return max([self.least_dimensions, *(axis + 1 for axis in range(3) if self.reach[axis] > 1)])

    @cached_property
    def reach(self) -> Dim3:
        """How many threads lie along each axis."""
        return self.grid[0] * self.block[0], self.grid[1] * self.block[1], self.grid[2] * self.block[2]

    @cached_property
    def per_block(self) -> int:
        return math.prod(self.block)

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        return self.blocks * self.per_block

    @property
    def warps_per_block(self) -> int:
        return -(-self.per_block // LANES)

    @property
    def example_thread(self) -> int:
        """A thread within its block to draw first: off the edge and the diagonal, so that its indices differ."""
        width, height, _ = self.block
        return min(2 if height > 1 else 5, width - 1) + width * min(1, height - 1)

    def thread_at(self, place: Sequence[int]) -> int:
        """The number of the thread with these global indices, x first."""
        blocks, within = zip(*map(divmod, map(int, place), self.block), strict=False)
        return position("block", blocks, self.grid) * self.per_block + position("thread", within, self.block)

    def axis(self, axis: int) -> str:
        """What stands for x, y or z in the dialect's code. In SYCL, x is the last dimension."""
        return self.words.axes[(self.dimensions - 1 - axis) % 3 if self.words.reversed_axes else axis]

    def axis_name(self, axis: int) -> str:
        """The same for prose: "y", or "y (dimension 0)"."""
        own = self.axis(axis)
        return own if own == "xyz"[axis] else f"{'xyz'[axis]} (dimension {own})"

    def ordered(self, triple: Sequence[int]) -> list[int]:
        """The axes in use, in the order in which the dialect writes them."""
        return list(triple[: self.dimensions])[:: -1 if self.words.reversed_axes else 1]

    def written(self, triple: Sequence[int]) -> str:
        parts = self.ordered(triple)
        return str(parts[0]) if len(parts) == 1 else f"({', '.join(map(str, parts))})"

    def block_name(self, block: int) -> str:
        return f"{self.words.block} {self.written(split(block, self.grid))}"

    def thread_name(self, thread: int) -> str:
        block, within = divmod(thread, self.per_block)
        return f"{self.words.thread} {self.written(split(within, self.block))} of {self.block_name(block)}"

    def warp_name(self, thread: int) -> str:
        warp, lane = divmod(thread % self.per_block, LANES)
        return f"{self.words.warp} {warp}, lane {lane}"

    def __str__(self) -> str:
        words = self.words
        blocks = f"{times(self.ordered(self.grid))} {words.block}{'s' * (self.blocks > 1)}"
        threads = f"{times(self.ordered(self.block))} {words.thread}{'s' * (self.per_block > 1)}"
        return f"{blocks} of {threads}" + (f" = {count(self.threads, words.thread)}" if self.blocks > 1 else "")
