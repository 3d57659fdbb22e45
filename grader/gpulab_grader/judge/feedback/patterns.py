"""Recognises the usual shapes of a wrong answer, and says each in a sentence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.launch import Dim3
from gpulab.model.vocabulary import Vocabulary
from gpulab_grader.judge.compare import Mismatch, close


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Mismatch):
    """A wrong array, and the last launch if that is known. Here `untouched` is what no thread wrote."""

    label: str  # the learner's name for it
    words: Vocabulary
    grid: Dim3 | None
    block: Dim3 | None
    fixed_launch: bool  # it is the exercise's, so it is not to blame


def _never_written(e: Evidence) -> str | None:
    if e.untouched.sum() == e.wrong.sum() and e.wrong.mean() > 0.99:
        return f"`{e.label}` was never written: it is as it was before the launch."
    return None


def _first_block_only(e: Evidence) -> str | None:
    if not (e.grid and e.block) or math.prod(e.grid) == 1:
        return None
    first = np.zeros(e.wrong.shape, bool)
    if e.wrong.ndim > 1 and e.block[1] > 1:
        first[: e.block[1], : e.block[0]] = True
    else:
        first.flat[: 1 if e.wrong.size == math.prod(e.grid) else math.prod(e.block)] = True
    if np.array_equal(first, ~e.wrong):
        index = e.words.block_index.format(axis=e.words.axes[0])
        return f"Only the first {e.words.block} is right. Check how the others use `{index}` to find their own parts."
    return None


def _tail(e: Evidence) -> str | None:
    if e.wrong.ndim == 1 and e.first and e.untouched[e.first :].all():
        threads = math.prod(e.grid) * math.prod(e.block) if e.grid and e.block else None
        question = "Does the index, a guard or a loop stop short?"
        if threads == e.first:
            question = f"The launch has just {threads:,} {e.words.thread}s, and each wrote one element."
            question += "" if e.fixed_launch else f" Is the {e.words.grid} rounded down?"
        elif not e.fixed_launch and (threads is None or threads < e.wrong.size or math.prod(e.grid or ()) == e.first):
            question = f"Is the {e.words.grid} rounded down, or does the index, a guard or a loop stop short?"
        return f"The tail is not covered: the end of `{e.label}` was never written. {question}"
    return None


def _gaps(e: Evidence) -> str | None:
    if not np.array_equal(e.untouched, e.wrong):
        return None
    return f"What was written to `{e.label}` is right, but some of its elements were never written."


def _transposed(e: Evidence) -> str | None:
    matrix = e.got.ndim == 2 and min(e.got.shape) > 1
    if matrix and close(e.got.ravel(), e.expected.T.ravel(), e.allowed.T.ravel()).all():
        return f"`{e.label}` is the right answer transposed: its rows and columns are swapped."
    return None


def _tiles_swapped(e: Evidence) -> str | None:
    for size in (64, 32, 16, 8) if e.got.ndim == 2 else ():
        count = min(e.got.shape) // size
        arrays: tuple[NDArray[Any], ...] = (e.got, e.expected, e.allowed, e.wrong)
        got, expected, allowed, wrong = (a[: count * size, : count * size].reshape((count, size) * 2) for a in arrays)
        if wrong.any() and close(got, expected.swapaxes(0, 2), allowed.swapaxes(0, 2)).all():
            across, down = (e.words.block_index.format(axis=axis) for axis in e.words.axes[:2])
            return (
                f"Each {size} by {size} tile of `{e.label}` is right in itself, but lies in its mirror image's place: "
                f"the {e.words.block} indices are not swapped on the way out. Where a tile is written, `{across}` and "
                f"`{down}` must change places too."
            )
    return None


def _shifted(e: Evidence) -> str | None:
    row = e.got.shape[-1] if e.got.ndim > 1 else 0
    for step, distance in ((1, "one"), (row, "one row")):
        for sign, side in ((1, "before"), (-1, "after")):
            expected, allowed = (np.roll(array, sign * step) for array in (e.expected, e.allowed))
            if step and e.got.size > 4 * step and e.wrong.mean() > 0.5 and close(e.got, expected, allowed).mean() > 0.8:
                return f"`{e.label}` is shifted by {distance}: each element holds the answer for the one {side} it."
    return None


def _poisoned(e: Evidence) -> str | None:
    if e.got.dtype.kind == "f" and np.isnan(e.got[e.wrong]).all():
        return (
            f"The wrong elements of `{e.label}` are NaN. They may depend on what an output held before the launch, "
            "which is arbitrary, or on a division of 0 by 0 or of one overflow by another."
        )
    return None


def _rounding(e: Evidence) -> str | None:
    if e.expected.dtype.kind != "f" and e.got.dtype.kind != "f":
        return None  # nothing rounds a count or a flag
    got = e.got[e.wrong].astype(float)
    errors = np.abs(got - e.expected[e.wrong])
    if e.got.dtype.kind == "f" and (errors <= 1000 * e.allowed[e.wrong]).all():
        if (errors <= 2e-3 * np.abs(e.expected).max()).all():
            return (
                f"`{e.label}` is off by rounding alone, but by more than {e.got.dtype} arithmetic explains. "
                "Look for a narrower type or a constant with too few digits."
            )
    elif (errors <= 1).all() and (got == np.round(got)).all() and e.wrong.sum() > 8:
        return (
            f"`{e.label}` is off by rounding alone: no element is more than 1 away. Is a value cut to a whole number?"
        )
    return None


def _scaled(e: Evidence) -> str | None:
    ratios = e.got[e.wrong] / e.expected[e.wrong].astype(float)
    if ratios.size > 3 and np.isfinite(ratios).all() and np.allclose(ratios, ratios[0], rtol=1e-3):
        how = f"{ratios[0]:.4g} times what it should be" if ratios[0] else "zero"
        return f"Every wrong element of `{e.label}` is {how}."
    return None


def _offset(e: Evidence) -> str | None:
    gaps = e.got[e.wrong].astype(float) - e.expected[e.wrong]
    flags = np.abs(e.expected).max() <= 1  # a wrong one is always 1 away
    if e.got.dtype.kind in "iu" and not flags and gaps.size > 3 and (gaps == gaps[0]).all():
        return f"Every wrong element of `{e.label}` is {abs(gaps[0]):,.0f} too {'high' if gaps[0] > 0 else 'low'}."
    return None


def _edges(e: Evidence) -> str | None:
    if min(e.wrong.shape) > 16 and not e.wrong[(slice(4, -4),) * e.wrong.ndim].any():
        return f"Only the edges of `{e.label}` are wrong. Check what happens at the borders."
    return None


# The first that fits is said. The last item is whether it needs each element's expected value.
_PATTERNS: tuple[tuple[str, Callable[[Evidence], str | None], bool], ...] = (
    ("never written", _never_written, False),
    ("tiles not swapped", _tiles_swapped, True),
    ("only the first block right", _first_block_only, False),
    ("tail not covered", _tail, False),
    ("elements not covered", _gaps, False),
    ("transposed", _transposed, True),
    ("shifted by one", _shifted, True),
    ("not a number", _poisoned, True),
    ("rounding", _rounding, True),
    ("off by a constant", _offset, True),
    ("wrong by a factor", _scaled, True),
    ("wrong at the edges", _edges, False),
)


MISPLACED = ("tiles not swapped", "transposed")  # right values in wrong places, which no unset value explains


def recognise(evidence: Evidence) -> tuple[str, str] | None:
    """The pattern's name, and its sentence."""
    with np.errstate(all="ignore"):
        for name, pattern, needs_values in _PATTERNS:
            if (evidence.comparable or not needs_values) and (sentence := pattern(evidence)):
                return name, sentence
    return None
