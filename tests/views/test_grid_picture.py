"""The index visualizer, its formulas, and the sentences that blame an axis."""

import itertools
import math
import random
import re

import numpy as np
import pytest

import gpulab
from gpulab.model.vocabulary import Vocabulary
from gpulab.views.grid import formula
from gpulab.views.grid.indexing import Indexing
from gpulab.views.render import arrays, coverage
from gpulab.views.render.geometry import Geometry


def tips(picture):
    return [tip for _, tip, _ in picture._canvas.spots]


def every(sizes):
    """(x, y, z), x fastest."""
    return [place[::-1] for place in itertools.product(*map(range, sizes[::-1]))]


@pytest.mark.parametrize("seed", range(40))
def test_indexing_agrees_with_running_each_thread(seed):
    rng = random.Random(seed)
    rank, stride = rng.randint(1, 3), rng.random() < 0.5
    grid, block = ((*(rng.randint(1, 3) for _ in range(rank)), 1, 1)[:3] for _ in range(2))
    shape = tuple(rng.randint(1, 11) for _ in range(rank))
    indexing = Indexing(Geometry(grid, block, Vocabulary(), rank), shape, "", stride)

    visits = np.zeros(shape, int)
    for number, (b, t) in enumerate(itertools.product(every(grid), every(block))):
        laps = [range(b[a] * block[a] + t[a], shape[-1 - a], grid[a] * block[a] if stride else 99) for a in range(rank)]
        reached = [np.ravel_multi_index(place, shape) for place in itertools.product(*laps[::-1])]
        visits.flat[reached] += 1
        assert indexing.elements_of(number).tolist() == reached
        assert (indexing.owners[reached] == number).all()
    assert indexing.visits.tolist() == visits.ravel().tolist()


@pytest.mark.parametrize(
    ("dialect", "worked"),
    [
        ("cuda", "y = blockIdx.y * blockDim.y + threadIdx.y"),
        ("numba", "y = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y"),
        ("opencl", "y = get_group_id(1) * get_local_size(1) + get_local_id(1)"),
        ("glsl", "y = gl_WorkGroupID.y * gl_WorkGroupSize.y + gl_LocalInvocationID.y"),
        ("sycl", "y = item.get_group(0) * item.get_local_range(0) + item.get_local_id(0)"),
    ],
)
def test_each_dialect_has_its_words(dialect, worked):
    said = str(gpulab.show_grid((3, 2), (4, 5), (9, 10), dialect=dialect, thread=(9, 7)))
    assert f"{worked}\n  = 1 * 5 + 2 = 7\nelement a[7, 9]" in said
    assert ("(2, 1) of work-group (1, 2)" if dialect == "sycl" else "(1, 2) of") in said


@pytest.mark.parametrize(
    ("index", "element"),
    [
        ("threadIdx.x * gridDim.x + blockIdx.x", 21),
        ("int i = get_global_id(0); n - 1 - i;", 18),
        ("(threadIdx.x - 8) / 2 + 10", 9),  # C rounds toward zero
        ("(gl_GlobalInvocationID.x << 1u) % n", 26),
        ("cuda.grid(1) ^ 1", 12),
    ],
)
def test_a_typed_formula_is_worked_out(index, element):
    assert f"element a[{element}]" in str(gpulab.show_grid(4, 8, 32, index=index, thread=13))


def test_a_formula_may_give_rows_and_columns_or_a_flat_index():
    launch = {"grid": 1, "block": (4, 3), "shape": (3, 4), "thread": (3, 1)}
    for index in ("threadIdx.y, threadIdx.x", "threadIdx.y * width + threadIdx.x"):
        assert "element a[1, 3]" in str(gpulab.show_grid(**launch, index=index))


@pytest.mark.parametrize(
    ("index", "complaint"),
    [
        ("print(1)", "cannot use 'print"),
        ("threadIdx.w", "cannot use 'threadIdx.w'"),
        ("2 ** 99", "cannot use"),
        ("1.5", "cannot use"),
        ("threadIdx.x +", "is not a formula"),
        ("8 / threadIdx.x", "divides by zero"),
        ("1 << 99", "shifts by 99"),
        ("99999999 * 99999999 * 99999999", "too large"),
        ("1, 2", "gives 2 indices"),
        ("1+" * 300 + "1", "at most 400"),
        ("a = n + n;" + "a = a + a;" * 30, "too long"),
        (";", "empty"),
    ],
)
def test_a_bad_formula_is_explained(index, complaint):
    with pytest.raises(gpulab.LaunchError, match=complaint):
        gpulab.show_grid(4, 8, index=index)


def test_a_formula_is_written_back_with_the_brackets_it_needs():
    rng = random.Random(0)

    def expression(depth):
        return (
            f"({expression(depth - 1)} {rng.choice('+-*&|^')} {expression(depth - 1)})"
            if depth
            else str(rng.randint(0, 9))
        )

    for text in (expression(3) for _ in range(100)):
        (term,) = formula.parse(text, {}, "")
        assert formula.parse(term.text(), {}, "") == [term]
        assert term.value({}) == eval(text)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"block": (64, 64)}, "is 4096 threads, but a GPU allows at most 1024"),
        ({"block": (1, 1, 65)}, "65 long in z, but a GPU allows at most 64"),
        ({"grid": 0}, "is empty"),
        ({"grid": 100 / 8}, "whole number"),
        ({"grid": 10**9}, "at most 20,000,000"),
        ({"shape": (10**5, 10**5)}, "at most 20,000,000"),
        ({"color": "red"}, "must be one of"),
        ({"thread": 32}, "from 0 to 31"),
        ({"dialect": "metal"}, "no dialect"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(gpulab.Error, match=complaint):
        gpulab.show_grid(**options)


def test_idle_threads_and_missed_elements_are_counted_and_drawn():
    assert sum("idle" in tip for tip in tips(gpulab.show_grid(1, 256, 100))) == 156
    short = gpulab.show_grid(3, 32, 100)
    assert sum("no thread reaches it" in tip for tip in tips(short)) == 4
    assert 'fill="url(#missed)"' in short.svg
    assert "missed" not in gpulab.show_grid(3, 32, 100, stride=True).svg


def corner(shape, *reached):
    unwritten = np.ones(shape, bool)
    unwritten[tuple(map(slice, reached))] = False
    return unwritten


@pytest.mark.parametrize(
    ("unwritten", "grid", "block", "blame"),
    [
        (corner(100, 96), (3, 1), (32, 1), "Along x, elements 96 to 99 are left out.*up to 4 blocks"),
        (corner(100, 32), (4, 1), (32, 1), "leave out blockIdx.x"),
        (corner((1, 17), 1, 16), (2, 1), (16, 16), "leave out blockIdx.x. Or the axes are swapped"),
        (corner((7, 10), 4, 10), (3, 1), (4, 4), "Along y, rows 4 to 6.*up to 2 blocks"),
        (corner((7, 10), 4, 10).ravel(), (3, 1), (4, 4), "Along y, rows 4 to 6"),
        (corner((7, 10), 7, 8).ravel(), (2, 2), (4, 4), "Along x, columns 8 to 9"),
        (corner((7, 10), 1, 10), (3, 1), (4, 1), "Along y.*only 1 thread"),
        (corner((7, 10), 1, 10), (3, 2), (4, 4), "ignore y"),
        (corner(70, 10), (3, 2), (4, 4), "along y, but the index seems to use x alone"),
        (corner((16, 4), 4, 4), (4, 1), (4, 4), "swapped"),
        (corner((100, 3), 96, 3), (3, 1), (32, 1), "Along x, rows 96 to 99 are left out.*up to 4 blocks.$"),
        (corner((100, 3), 32, 3), (4, 1), (32, 1), "rows 32 to 99.*leave out blockIdx.x.$"),
        (corner((64, 3), 64, 1), (2, 1), (32, 1), "never written.$"),
        (corner((7, 40), 7, 32), (1, 1), (32, 1), "Along x, columns 32 to 39.*up to 2 blocks"),
        (~np.eye(8, dtype=bool), (2, 2), (4, 4), "diagonal"),
        (np.arange(64) % 2 == 0, (2, 1), (32, 1), "^32 of the 64 elements of out are never written.$"),
    ],
)
def test_the_axis_at_fault_is_named(unwritten, grid, block, blame):
    assert re.search(blame, coverage.describe("out", unwritten, (*grid, 1), (*block, 1), Vocabulary()))


def test_a_tall_thin_array_gets_cells_as_large_as_its_height_allows():
    assert arrays.chain((5000, 3), 0, room=322, tall=200)[-1].cell == (6, 6)


def test_the_worked_example_is_near_the_usual_one_when_that_thread_is_idle():
    assert "thread (1, 1) of block (1, 1)" in str(gpulab.show_grid((2, 2), (4, 2), (4, 6)))


@pytest.mark.parametrize("seed", range(40))
def test_any_array_is_laid_out_within_its_room_and_zooms_to_its_focus(seed):
    rng = random.Random(seed)
    rank = rng.randint(1, 4)
    shape = tuple(round(2 ** rng.uniform(0, 20 / rank)) for _ in range(rank))
    shape = rng.choice([shape, shape, (shape[0], 3), (2, shape[0])])
    focus, room = rng.randrange(math.prod(shape)), rng.choice([322, 668])
    chain = arrays.chain(shape, focus, room)
    values = np.random.default_rng(seed).random(math.prod(shape)) < 0.3
    assert arrays.extent(chain)[0] <= room
    assert chain[0].sizes.sum() == values.size
    assert chain[-1].exact and chain[-1].firsts[chain[-1].cells(focus)] == focus
    for sheet in chain:
        assert sheet.total(values).tolist() == sheet.tally(np.flatnonzero(values)).tolist()
        assert len(set(sheet.boxes)) == len(sheet) == len(sheet.subscripts)


@pytest.mark.parametrize("seed", range(25))
def test_any_launch_stays_on_the_page(seed):
    rng = random.Random(seed)
    rank = rng.randint(1, 3)
    grid, block, shape = ([round(2 ** rng.uniform(0, bits / rank)) for _ in range(rank)] for bits in (9, 9.7, 17))
    picture = gpulab.show_grid(grid, block, shape, stride=rng.random() < 0.3)
    assert all(
        box.x >= 0 and box.right <= 700 and box.bottom <= picture._canvas.y for box, _, _ in picture._canvas.spots
    )
