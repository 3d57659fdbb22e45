"""The simulator computes what a GPU computes, bit for bit."""

import json
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
import random_kernels

RECORDED = json.loads(random_kernels.RECORDED.read_text(encoding="utf-8"))["seeds"]


def differing(seed, expected, pace="plain"):
    texts = random_kernels.generate(seed)[2]
    found = random_kernels.digests(random_kernels.on_simulator(seed, pace))
    return [text for text, ours, theirs in zip(texts, found, expected, strict=True) if ours != theirs]


def test_the_record_covers_every_form():
    covered = {text for seed in range(len(RECORDED)) for text in random_kernels.generate(seed)[2]}
    assert covered == {form.text for form in random_kernels.FORMS}


@pytest.mark.parametrize("seed", range(len(RECORDED)))
@pytest.mark.parametrize("pace", ["plain", "eager"])
def test_against_a_recorded_gpu(seed, pace):
    assert differing(seed, RECORDED[seed].split(), pace) == []


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(1000, 1000 + 6 * random_kernels.SEEDS_TO_COVER_ALL))
def test_against_this_gpu(seed):
    assert differing(seed, random_kernels.digests(random_kernels.on_gpu(seed))) == []
