"""Says which elements no thread wrote, and which axis of the launch is to blame."""

import numpy as np
from numpy.typing import NDArray

from gpulab.model.launch import Dim3
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.views.render.arrays import solid
from gpulab.views.render.geometry import Geometry

Mask = NDArray[np.bool_]
_PARTS = ("column", "row", "slice")


def describe(name: str, unwritten: Mask, grid: Dim3, block: Dim3, words: Vocabulary) -> str:
    """What was left unwritten and, where the pattern shows it, why. Empty if nothing was."""
    if not unwritten.any():
        return ""
    return f"{headline(name, unwritten)}. {cause(unwritten, Geometry(grid, block, words))}".strip()


def headline(name: str, unwritten: Mask, verb: str = "written") -> str:
    missed = int(unwritten.sum())
    return (
        f"{missed:,} of the {count(unwritten.size, 'element')} of {name} {'is' if missed == 1 else 'are'} never {verb}"
    )


def cause(unwritten: Mask, geometry: Geometry) -> str:
    """The fault in the launch or the index that leaves this pattern, or "" if it is none of the usual ones."""
    if unwritten.all():
        return ""
    if is_image(unwritten.shape, geometry):
        unwritten = np.asarray(unwritten.all(axis=2))
    if unwritten.ndim == 1 and geometry.dimensions > 1:
        unwritten = _as_rows(unwritten, geometry)
    if not unwritten.any():
        return ""
    geometry = Geometry(geometry.grid, geometry.block, geometry.words, min(unwritten.ndim, 3))
    written = ~unwritten.reshape(solid(unwritten.shape)).T  # x first, like the launch
    spans = [written.any(axis=tuple({0, 1, 2} - {axis})) for axis in range(3)]
    reached = [int(span.sum()) for span in spans]
    if written[: reached[0], : reached[1], : reached[2]].all():
        if unwritten.ndim == 2 and _thread_for_each_row(reached, geometry):
            return _corner((written.shape[1], 1, 1), [reached[1], 1, 1], geometry, flat="row")
        return _corner(written.shape, reached, geometry, flat="element" if unwritten.ndim == 1 else "")
    if unwritten.ndim == 2 and np.count_nonzero(unwritten.diagonal() == 0) == written.sum() > 1:
        x, y = geometry.axis_name(0), geometry.axis_name(1)
        return f"Only the diagonal is reached, so both indices follow one axis. Use {x} for columns and {y} for rows."
    return ""


def is_image(shape: tuple[int, ...], geometry: Geometry) -> bool:
    """Is this (rows, columns, channels), and not a solid with a thread for each element?"""
    return len(shape) == 3 and shape[2] <= 4 and geometry.reach[2] == 1 and shape[1] > 4


def _as_rows(unwritten: Mask, geometry: Geometry) -> Mask:
    """A flat array under a 2-D launch is a matrix. The gaps tell the length of its rows."""
    starts = np.flatnonzero(unwritten[:-1] & ~unwritten[1:]) + 1
    width, left = (int(starts[0]), 0) if len(starts) else divmod(int((~unwritten).sum()), geometry.reach[1])
    is_matrix = not left and width > 1 and unwritten.size % width == 0
    has_rows = len(starts) or width <= geometry.reach[0] < (~unwritten).sum()
    return unwritten.reshape(-1, width) if is_matrix and has_rows else unwritten


def _thread_for_each_row(reached: list[int], geometry: Geometry) -> bool:
    """A 1-D launch reached several rows, and its threads do not account for the columns or the elements."""
    columns, rows, _ = reached
    threads = (geometry.reach[0], geometry.block[0])
    otherwise = columns in threads or (columns > 1 and columns * rows in threads)
    return geometry.reach[1:] == (1, 1) and rows > 1 and not otherwise


def _corner(sizes: tuple[int, ...], reached: list[int], geometry: Geometry, flat: str) -> str:
    """Only a box at the array's start was written. If one index runs over the array, `flat` is what it counts."""
    reach, words = geometry.reach, geometry.words
    x, y = geometry.axis_name(0), geometry.axis_name(1)
    if flat and reach[1] > 1:
        if reached[0] > reach[0]:
            return ""
        return f"The launch has {count(reach[1], words.thread)} along {y}, but the index seems to use {x} alone."
    sentences = []
    for axis in (axis for axis in range(3) if reached[axis] < sizes[axis]):
        name, part = geometry.axis_name(axis), flat or _PARTS[axis]
        first, last = reached[axis], sizes[axis] - 1
        missed = f"{part} {last:,} is" if first == last else f"{part}s {first:,} to {last:,} are"
        if reach[axis] == first == 1 and axis:
            cure = f"the launch has only 1 {words.thread} there. Give it a size along {name} too."
        elif reach[axis] == first:
            needed = -(-sizes[axis] // geometry.block[axis])
            cure = f"the launch has only {count(first, words.thread)} there. Round the {words.grid} up to "
            cure += f"{count(needed, words.block)}."
        elif first == 1 and not flat and reach[axis] > 1:
            cure = f"the launch has {count(reach[axis], words.thread)} there, but the index seems to ignore {name}."
        elif first == geometry.block[axis] and geometry.grid[axis] > 1:
            cure = f"the index seems to leave out {words.block_index.format(axis=geometry.axis(axis))}."
            if not flat and axis < 2 and first == reach[1 - axis]:  # both mistakes leave this same gap
                cure += f" Or the axes are swapped, and the {part}s follow {geometry.axis_name(1 - axis)}."
        elif not flat and axis < 2 and first == reach[1 - axis]:
            cure = f"the {part}s seem to follow {geometry.axis_name(1 - axis)}. The axes may be swapped in the index."
        else:
            continue
        sentences.append(f"Along {name}, {missed} left out: {cure}")
    fits_turned = reach[0] >= sizes[1] and reach[1] >= sizes[0] and (reach[0] < sizes[0] or reach[1] < sizes[1])
    if sentences and not flat and fits_turned:
        sentences.append(f"The axes look swapped: {x} runs over the columns and {y} over the rows.")
    return " ".join(sentences)
