"""Whatever a picture or a chart is given, it draws, or raises a gpulab error."""

import functools
import inspect
import math
import random
from collections.abc import Hashable

import numpy as np
import pytest
from estimated import picked
from traced import BLUR, blur

import gpulab
from gpulab import hardware
from gpulab.model.results import Benchmark

TIMED = Benchmark("blur", hardware.described("T4"), (0.001, 0.002), 0.0, True, 100)
ARRAYS = [np.arange(4), np.zeros(0), np.ones((2, 2)), np.array(2), np.array([2]), np.array(["a", "b"]), np.ones(9999)]
NUMBERS = [0, -1, 3, 2.5, 10**30, math.nan, math.inf, 1j, True, np.int8(2), np.float32(2)]
OTHERS = [None, "", "x\0", b"x", (), [1], (1, 2), [[1], 2], range(2), {}, {"out": 1}, {1}, object(), len, int]
JUNK = [*ARRAYS, *NUMBERS, *OTHERS]


def good_arguments(name):
    if name == "show_estimate":
        return {"estimate": picked(1)}
    return {
        "plot_compare": {"benchmarks": {"a": TIMED}},
        "plot_sweep": {"sweeps": {"a": {1: TIMED}}},
        "plot_roofline": {"kernels": {"a": (TIMED, blur())}, "device": "T4"},
        "show_trace": {"trace": blur()},
        "show_code": {"kernel": blur()},
        "show_memory": {"kernel": gpulab.kernel(BLUR), "device": "T4"},
        "show_occupancy": {"device": "T4"},
    }.get(name, {})


def escapes(draw, *arguments, **options):
    """The error that is not gpulab's, if there is one."""
    try:
        draw(*arguments, **options)
    except gpulab.Error:
        return []
    except Exception as error:
        return [f"{error!r}: {arguments} {options}"]
    return []


@pytest.mark.parametrize("name", [name for name in gpulab.__all__ if name.startswith(("show_", "plot_"))])
def test_junk_for_any_option_or_pair_of_them(name):
    draw, good, chance = getattr(gpulab, name), good_arguments(name), random.Random(0)
    options = list(inspect.signature(draw).parameters)
    draw(**good)
    trials = [{option: junk} for option in options for junk in JUNK]
    trials += [{option: chance.choice(JUNK) for option in chance.choices(options, k=2)} for _ in range(40)]
    assert [error for trial in trials for error in escapes(functools.partial(draw, **good), **trial)] == []


def test_junk_inside_an_option():
    trace = blur()
    draws = [
        lambda junk: gpulab.show_trace(trace, element=(junk, 0)),
        lambda junk: gpulab.show_trace(trace, element=("out", junk)),
        lambda junk: gpulab.show_trace(trace, element=("out", (junk,))),
        lambda junk: gpulab.show_trace(trace, shapes={"out": junk}),
        lambda junk: gpulab.show_grid((junk, 1), thread=(junk, 0)),
        lambda junk: gpulab.plot_compare({"a": junk}),
        lambda junk: gpulab.plot_sweep({"a": junk}),
        lambda junk: gpulab.plot_sweep({"a": {junk if isinstance(junk, Hashable) else 1: TIMED}}),
        lambda junk: gpulab.plot_roofline({"a": junk}, device="T4"),
        lambda junk: gpulab.plot_roofline({"a": (junk, trace)}, device="T4"),
        lambda junk: gpulab.plot_roofline({"a": (TIMED, trace, junk)}),
    ]
    assert [(n, error) for n, draw in enumerate(draws) for junk in JUNK for error in escapes(draw, junk)] == []


def test_junk_for_save(tmp_path):
    picture = gpulab.show_grid()
    assert [error for junk in JUNK for error in escapes(picture.save, junk)] == []
    assert [error for junk in JUNK for error in escapes(picture.save, tmp_path / "a.svg", dark=junk)] == []
