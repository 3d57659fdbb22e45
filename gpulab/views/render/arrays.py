"""Lays an array out on the page in its own shape.

An array too big to draw becomes a chain of sheets: the whole, with many elements to a cell, and then closer
looks at one part of it, down to single elements. A grid of blocks and a block of threads are drawn the same way.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.views.render.canvas import Box, Canvas
from gpulab.views.render.text import width as text_width

Ints = NDArray[np.int64]
Triple = tuple[int, int, int]

SLICE_GAP = 8
SLICE_NAME = 11  # the room under a slice, beyond the gap
ZOOM_GAP = 22


@dataclass(frozen=True)
class Sheet:
    """A window on an array, cut into cells. Each triple is (depth, rows, columns)."""

    shape: tuple[int, ...]  # of the whole array
    start: Triple
    stop: Triple
    step: Triple  # elements to a cell
    wrap: int  # cells in a line on the page
    cell: tuple[int, int]  # width and height in pixels
    across: int = 1  # slices side by side
    x: float = 0
    y: float = 0

    @cached_property
    def counts(self) -> Triple:
        depth, rows, columns = (-(-(b - a) // s) for a, b, s in zip(self.start, self.stop, self.step, strict=True))
        return depth, rows, columns

    def __len__(self) -> int:
        return math.prod(self.counts)

    @property
    def exact(self) -> bool:
        """Is each cell one element?"""
        return self.step == (1, 1, 1)

    @cached_property
    def boxes(self) -> list[Box]:
        depth, rows, columns = self.counts
        width, height = self.cell
        lines = -(-rows * columns // self.wrap)
        return [
            Box(
                self.x + k % self.across * (self.wrap * width + SLICE_GAP) + n % self.wrap * width,
                self.y + k // self.across * (lines * height + SLICE_GAP + SLICE_NAME) + n // self.wrap * height,
                width,
                height,
            )
            for k in range(depth)
            for n in range(rows * columns)
        ]

    @cached_property
    def frame(self) -> Box:
        depth, rows, columns = self.counts
        width = min(depth, self.across) * (min(self.wrap, rows * columns) * self.cell[0] + SLICE_GAP)
        below = SLICE_GAP + SLICE_NAME * (depth > 1)
        height = -(-depth // self.across) * (-(-rows * columns // self.wrap) * self.cell[1] + below)
        return Box(self.x, self.y, width - SLICE_GAP, height - SLICE_GAP)

    @cached_property
    def firsts(self) -> Ints:
        """The flat index of each cell's first element."""
        axes = (np.arange(*limits) for limits in zip(self.start, self.stop, self.step, strict=True))
        return np.asarray(np.ravel_multi_index(np.ix_(*axes), solid(self.shape)), np.int64).ravel()

    @cached_property
    def sizes(self) -> Ints:
        """How many elements each cell holds. Those at an edge may hold fewer."""
        k, j, i = (np.minimum(b - np.arange(a, b, s), s) for a, b, s in zip(self.start, self.stop, self.step))  # noqa: B905
        return np.asarray(k[:, None, None] * j[:, None] * i, np.int64).ravel()

    @cached_property
    def subscripts(self) -> list[str]:
        """Each cell as NumPy would index it: "3, 4" or "0:256"."""
        axes = [
            [str(n) if min(step, stop - n) == 1 else f"{n}:{min(n + step, stop)}" for n in range(start, stop, step)]
            for start, stop, step in zip(self.start, self.stop, self.step, strict=True)
        ]
        return [", ".join(parts) for parts in itertools.product(*axes[3 - min(len(self.shape), 3) :])]

    def cells(self, flat: Any) -> Ints:
        """The cell of each flat index, or -1 where it is not on this sheet."""
        flat = np.asarray(flat, np.int64)
        _, rows, columns = solid(self.shape)
        places = (flat // (rows * columns), flat // columns % rows, flat % columns)
        cell, inside = np.zeros_like(flat), np.ones(flat.shape, bool)
        for place, start, stop, step, count in zip(places, self.start, self.stop, self.step, self.counts, strict=True):
            inside &= (place >= start) & (place < stop)
            cell = cell * count + (place - start) // step
        return np.where(inside, cell, -1)

    def tally(self, flat: Any) -> Ints:
        """How many of these flat indices fall in each cell."""
        return np.bincount(self.cells(flat).ravel() + 1, minlength=len(self) + 1)[1:]

    def boxes_of(self, flat: Any) -> list[Box]:
        """Those of the cells that hold any of these flat indices."""
        return [self.boxes[cell] for cell in np.flatnonzero(self.tally(flat))]

    def total(self, values: NDArray[Any]) -> Ints:
        """Each cell's sum, from one number or truth value for every element."""
        part = values.reshape(solid(self.shape))[tuple(map(slice, self.start, self.stop))]
        for axis in (2, 1, 0):
            part = np.add.reduceat(part, np.arange(0, part.shape[axis], self.step[axis]), axis, np.int64)
        return part.ravel()

    def paint(self, canvas: Canvas, styles: Sequence[str]) -> None:
        """Fill each cell. Neighbours of one style are one shape, cut apart by thin lines, to keep the file small."""
        runs: dict[str, list[str]] = {}
        boxes, layer = self.boxes, self.counts[1] * self.counts[2]
        for (style, _, _), run in itertools.groupby(range(len(self)), lambda n: (styles[n], n // layer, boxes[n].y)):
            own = [boxes[n] for n in run]
            runs.setdefault(style, []).append(own[0]._replace(width=own[-1].right - own[0].x).outline)
        for style, outlines in runs.items():
            canvas.path("".join(outlines), style)
        frame = self.frame
        down = "".join(f"M{x:g} {frame.y:g}v{frame.height:g}" for x in sorted({box.x for box in self.boxes})[1:])
        along = "".join(f"M{frame.x:g} {y:g}h{frame.width:g}" for y in sorted({box.y for box in self.boxes})[1:])
        canvas.path(down + along, "hollow edge-paper" + (" thin" if min(self.cell) < 9 else ""))

    def name_slices(self, canvas: Canvas) -> None:
        """Write each one's z under it, or under every few where they are narrow."""
        depth, rows, columns = self.counts
        names = [f"z {z}" for z in range(self.start[0], self.stop[0], self.step[0])]
        every = math.ceil((text_width(names[-1], 9.5) + 3) / (self.wrap * self.cell[0] + SLICE_GAP))
        for k in range(0, depth if depth > 1 else 0):
            first, last = self.boxes[k * rows * columns], self.boxes[(k + 1) * rows * columns - 1]
            if k % self.across % every == 0 and k % self.across + every <= max(min(self.across, depth), every):
                canvas.text(first.x + 1, last.bottom + 9.5, names[k], "soft", 9.5)

    @property
    def most_digits(self) -> int:
        """How many can be read in a cell."""
        return int((self.cell[0] - 2) / 4.5) if self.cell[1] >= 12 else 0

    def write(self, canvas: Canvas, labels: Sequence[str], styles: Sequence[str]) -> bool:
        """Write in the cells if every label can be read there, and say whether any was written."""
        longest = max(map(len, labels), default=0)
        legible = 0 < longest <= self.most_digits
        size = max(8, min(11, (self.cell[0] - 2) // (0.3 * max(longest, 1)) / 2, self.cell[1] - 4))
        if legible:
            for box, label, style in zip(self.boxes, labels, styles, strict=True):
                if label:
                    canvas.label(box, label, style, size)
        return legible


def solid(shape: Sequence[int]) -> Triple:
    """Any shape as (depth, rows, columns)."""
    *rest, rows, columns = (1, 1, *shape)
    return math.prod(rest), rows, columns


def _power_of_two(least: float) -> int:
    return 1 << max(math.ceil(least) - 1, 0).bit_length()


def whole(shape: Sequence[int], cell: int, room: float, wrap: int = 32) -> Sheet:
    """Every element, at this size. A flat array is wrapped at `wrap`."""
    depth, rows, columns = solid(shape)
    wrap = min(wrap, columns) if depth * rows == 1 else columns
    across = max(1, int((room + SLICE_GAP) // (wrap * cell + SLICE_GAP)))
    return Sheet(tuple(shape), (0, 0, 0), (depth, rows, columns), (1, 1, 1), wrap, (cell, cell), across)


def _windows(shape: Sequence[int], focus: int, overview: Triple, closest: Triple) -> Iterator[tuple[Triple, ...]]:
    """(start, stop, step) for each look, from the whole array down to single elements round `focus`."""
    size = np.array(solid(shape))
    place = np.array(np.unravel_index(min(max(focus, 0), size.prod() - 1), tuple(size)))
    start, stop = np.zeros(3, int), size
    while (stop - start > closest).any():
        step = np.array([_power_of_two(n) for n in (stop - start) / overview])
        if size[0] == 1 and size[1] > 1:  # square cells, unless that leaves a thin array with too few
            step[1:] = [max(s, min(step.max(), _power_of_two(n / 8))) for s, n in zip(step[1:], size[1:], strict=True)]
        if (step == 1).all():
            break
        yield tuple(start.tolist()), tuple(stop.tolist()), tuple(step.tolist())
        span = np.maximum(step, closest)
        start = place // span * span
        stop = np.minimum(start + span, size)
    yield tuple(start.tolist()), tuple(stop.tolist()), (1, 1, 1)


def _flat_chain(shape: Sequence[int], focus: int, room: float, largest: int, most: int) -> list[Sheet]:
    length = math.prod(shape)
    if length <= most:
        wrap = 32 if length <= 256 else 64
        return [whole(shape, min(largest, int(room // min(wrap, length))), room, wrap)]
    sheets: list[Sheet] = []
    for start, stop, step in _windows(shape, focus, (1, 1, 64), (1, 1, 256 if most >= 256 else 64)):
        count = -(-(stop[2] - start[2]) // step[2])
        side = int(room // 64)
        cell = (side, side if most >= 256 else 14) if step[2] == 1 else (min(int(64 * side // count), 40), 14)
        top = sheets[-1].frame.bottom + ZOOM_GAP if sheets else 0
        sheets.append(Sheet(tuple(shape), start, stop, step, min(count, 64), cell, y=top))
    return sheets


def chain(
    shape: Sequence[int], focus: int, room: float, tall: float = 230, largest: int = 24, most: int = 1024
) -> list[Sheet]:
    """Sheets for an array, at the origin and at most `room` wide. A flat one of `most` elements is drawn whole."""
    depth, rows, columns = solid(shape)
    if depth * rows == 1:
        return _flat_chain(shape, focus, room, largest, most)
    if depth * rows * columns <= 4 * most:
        for cell in range(largest, 2, -1):
            sheet = whole(shape, cell, room)
            if sheet.frame.width <= room and sheet.frame.height <= tall:
                return [sheet]
    limits = (1, 32, 32) if depth == 1 else (4, 16, 16)  # cells in one look
    looks = list(_windows(shape, focus, limits, limits))
    share = (room - ZOOM_GAP * (len(looks) - 1)) / len(looks)
    across = 2 if depth > 1 else 1
    gaps, (_, down, along) = SLICE_GAP * (across - 1), limits
    side = max(1, int(min((share - gaps) // (min(along, columns) * across), (tall - gaps) // (down * across))))
    sheets: list[Sheet] = []
    for start, stop, step in looks:
        left = sheets[-1].frame.right + ZOOM_GAP if sheets else 0
        wrap = -(-(stop[2] - start[2]) // step[2])
        sheets.append(Sheet(tuple(shape), start, stop, step, wrap, (side, side), across, x=left))
    return sheets


def extent(sheets: Sequence[Sheet]) -> tuple[float, float]:
    """The width and height of a chain that is still at the origin."""
    return max(sheet.frame.right for sheet in sheets), max(sheet.frame.bottom for sheet in sheets)


def moved(sheets: Sequence[Sheet], x: float, y: float) -> list[Sheet]:
    return [replace(sheet, x=sheet.x + x, y=sheet.y + y) for sheet in sheets]


def draw_zooms(canvas: Canvas, sheets: Sequence[Sheet]) -> None:
    """Frame the part of each sheet that the next one enlarges, and join the two."""
    for outer, inner in itertools.pairwise(sheets):
        first, last = (outer.boxes[cell] for cell in outer.cells(inner.firsts[[0, -1]]))
        left, top = min(first.x, last.x), min(first.y, last.y)
        part = Box(left, top, max(first.right, last.right) - left, max(first.bottom, last.bottom) - top)
        draw_zoom(canvas, part, outer.frame, inner.frame)


def draw_zoom(canvas: Canvas, part: Box, within: Box, big: Box) -> None:
    """A beam from `part` to its enlargement, which is below or to the right."""
    if big.y > within.bottom:
        corners = f"{part.x:g} {part.bottom:g}H{part.right:g}V{within.bottom:g}L{big.right:g} {big.y:g}H{big.x:g}"
        corners += f"L{part.x:g} {within.bottom:g}"
    else:
        corners = f"{part.right:g} {part.y:g}V{part.bottom:g}H{within.right:g}L{big.x:g} {big.bottom:g}V{big.y:g}"
        corners += f"L{within.right:g} {part.y:g}"
    canvas.path(f"M{corners}z", "beam")
    canvas.rect(part, "hollow edge-ink")


def scale_note(sheets: Sequence[Sheet], name: str) -> str:
    """What a chain shows, or "" if it is the whole array."""
    if len(sheets) <= 1:
        return ""
    last = sheets[-1]
    window = [f"{start}:{stop}" for start, stop in zip(last.start, last.stop, strict=True)][-len(last.shape) :]
    return f"{math.prod(sheets[0].step):,} elements to a cell, then {name}[{', '.join(window)}]"
