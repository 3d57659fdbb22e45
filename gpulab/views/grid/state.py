"""What the index visualizer shows, and the controls that change it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from gpulab import dialects
from gpulab.model.launch import Dim3
from gpulab.sim import SIMULATOR
from gpulab.views.grid.indexing import usual_formula
from gpulab.views.render.choices import words_menu
from gpulab.views.render.controls import Change, Control, sets
from gpulab.views.render.geometry import Geometry

COLOURINGS = ("block", "warp", "lane")

ANY_GPU = replace(SIMULATOR, name="a GPU")  # whose launch limits are those of every NVIDIA GPU

# Where the 1-D, 2-D and 3-D buttons begin: a grid, a block and an array, all with x first.
_STARTS = {
    1: ((4, 1, 1), (8, 1, 1), (28, 1, 1)),
    2: ((3, 2, 1), (4, 4, 1), (10, 7, 1)),
    3: ((2, 2, 2), (4, 2, 2), (7, 4, 3)),
}
# How far the sliders go, unless the launch is already larger.
_RANGES = {1: (32, 256, 1024), 2: (16, 32, 64), 3: (8, 16, 32)}


@dataclass(frozen=True)
class State:
    grid: Dim3
    block: Dim3
    sizes: Dim3  # the array's, with x first
    dimensions: int
    rank: int  # how many axes the array has
    index: str
    stride: bool
    color: str
    dialect: str
    thread: int | None  # the one whose index is worked out
    focus: int | None = None  # the element to enlarge, if not that thread's
    ranges: tuple[int, int, int] = (0, 0, 0)  # of the sliders, once one has moved

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sizes[: self.rank][::-1]

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.grid, self.block, dialects.get(self.dialect).vocabulary, self.dimensions)


def controls(state: State) -> list[Control]:
    geometry = state.geometry
    words = geometry.words
    colourings = tuple(zip((words.block, words.warp, "lane"), COLOURINGS, strict=True))
    hint = usual_formula(geometry, 0) if state.rank == 1 else "your own formula: row, column; or one flat index"
    return [
        Control("tabs", "", state.dimensions, _start, (("1-D", 1), ("2-D", 2), ("3-D", 3))),
        Control("menu", "colour", state.color, sets("color"), colourings),
        words_menu(state.dialect),
        *_sliders(state),
        Control("text", "index", state.index, sets("index", focus=None), hint=hint, width=520),
        Control("switch", "grid-stride loop", state.stride, sets("stride"), width=150),
    ]


def _start(dimensions: int) -> Change:
    launch = dict(zip(("grid", "block", "sizes"), _STARTS[dimensions], strict=True))
    afresh = {"index": "", "thread": None, "focus": None, "ranges": (0, 0, 0)}
    return {**launch, **afresh, "dimensions": dimensions, "rank": dimensions}


def _sliders(state: State) -> Iterator[Control]:
    fields = {"grid": state.grid, "block": state.block, "sizes": state.sizes}
    ranges = tuple(
        max(kept or max(usual, min(2 * max(sizes), 1024 if field == "block" else 2**30)), *sizes)
        for kept, usual, (field, sizes) in zip(state.ranges, _RANGES[state.dimensions], fields.items(), strict=True)
    )

    def moved(field: str, axis: int, value: int) -> Change:
        sizes = tuple(value if n == axis else size for n, size in enumerate(fields[field]))
        rank = max(state.rank, axis + 1) if field == "sizes" else state.rank
        return {field: sizes, "rank": rank, "ranges": ranges, "thread": None, "focus": None}

    for axis in range(state.dimensions):
        for field, label, most in zip(fields, ("grid", "block", "array"), ranges, strict=True):
            limits = 1, most if field == "sizes" else min(most, ANY_GPU.properties[f"max_{field}"][axis]), 1
            name, value = f"{label} {'xyz'[axis]}", fields[field][axis]
            yield Control("slider", name, value, partial(moved, field, axis), limits=limits, stretches=True)
