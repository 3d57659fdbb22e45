"""The index visualizer: which thread of a launch gets which element."""

from collections.abc import Sequence
from typing import Any

from gpulab import dialects
from gpulab.arguments.geometry import dim3
from gpulab.views.grid.drawing import draw
from gpulab.views.grid.state import COLOURINGS, State, controls
from gpulab.views.render.errors import ArgumentValueError, refuse_arrays
from gpulab.views.render.geometry import Geometry, position
from gpulab.views.render.picture import Picture


def show_grid(
    grid: int | Sequence[int] = 4,
    block: int | Sequence[int] = 8,
    shape: int | Sequence[int] | None = None,
    *,
    index: str | None = None,
    stride: bool = False,
    color: str = "block",
    dialect: str = "cuda",
    thread: int | Sequence[int] | None = None,
) -> Picture:
    """Draw a launch beside the array that it should cover.

    `grid` and `block` have x first. `shape` is the array's, as NumPy gives it, so x runs along its last axis.
    `index` is a formula to use in place of the usual one, `stride` adds a grid-stride loop, and `color` is "block",
    "warp" or "lane". `thread` picks the thread whose index is worked out: its number, or its global (x, y, z).
    """
    refuse_arrays(stride=stride, color=color, dialect=dialect)
    if color not in COLOURINGS:
        raise ArgumentValueError(f"color={color!r} must be one of {', '.join(map(repr, COLOURINGS))}.")
    if index is not None and not isinstance(index, str):
        raise ArgumentValueError(f'index={index!r} must be text, such as "blockIdx.x * blockDim.x + threadIdx.x".')
    launch = Geometry(dim3("grid", grid), dim3("block", block), dialects.get(dialect).vocabulary)
    dimensions = max(_length(grid), _length(block))
    sizes, rank = (launch.reach, dimensions) if shape is None else (dim3("shape", shape), _length(shape))
    if shape is not None:
        sizes = dim3("shape", sizes[:rank][::-1])
    chosen = None if thread is None else position("thread", thread, launch.reach)
    if isinstance(thread, Sequence):
        chosen = launch.thread_at(thread)
    state = State(
        launch.grid, launch.block, sizes, max(dimensions, rank), rank, index or "", bool(stride), color, dialect, chosen
    )
    return Picture(draw, state, controls)


def _length(sizes: Any) -> int:
    return len(sizes) if hasattr(sizes, "__len__") and getattr(sizes, "ndim", None) != 0 else 1
