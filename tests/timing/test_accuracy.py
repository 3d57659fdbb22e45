"""The estimate's error, against times that were recorded on real GPUs. benchmarks/accuracy.py prints each."""

import functools
import json

import accuracy
import calibrate
import pytest
from launches import DEVELOPMENT, HELD_OUT

from gpulab import hardware
from gpulab.hardware import catalogue

LADDERS = tuple(each for each in DEVELOPMENT if each.job.startswith("lesson"))


@functools.cache
def estimates(name):
    return accuracy.estimate(HELD_OUT if name == "held-out" else LADDERS)


def judged(launches, gpu, name):
    own = {launch: each._on(hardware.described(gpu)) for launch, each in estimates(name).items()}
    return accuracy.accuracy(launches, accuracy.recorded(gpu, name), own)


@pytest.mark.parametrize("gpu", ["H100", "H200"])
def test_launches_that_took_no_part_in_making_the_model(gpu):
    found = judged(HELD_OUT, gpu, "held-out")
    assert found.launches >= 60 and found.pairs >= 60
    assert found.median_error <= 0.2 and found.within_two >= 0.9 and found.in_order >= 0.95


def test_the_courses_ladders_tell_the_story_that_they_do_on_an_h200():
    found = judged(LADDERS, "H200", "development")
    assert (found.in_order, found.within_two) == (1, 1) and found.pairs > 30


@pytest.mark.parametrize("gpu", ["h100", "h200"])
def test_every_rate_follows_from_the_microbenchmarks(gpu):
    bench = calibrate.Bench(json.loads(accuracy.record(gpu, "calibration").read_text(encoding="utf-8")))
    assert calibrate.description(bench) == (catalogue._FOLDER / f"{gpu}.toml").read_text(encoding="utf-8")
