"""The estimate prices a wide access to shared memory as a trace counts it."""

import numpy as np
import pytest

import gpulab
from gpulab.timing import requests

SOURCE = """__global__ void k(double* a) {
    __shared__ double s[512];
    int place = a[threadIdx.x];
    s[place] = 1;
    __syncthreads();
    a[threadIdx.x] = s[(int)a[threadIdx.x + 32]];
}"""


@pytest.mark.parametrize("seed", range(4))
def test_only_loads_gain_from_lanes_in_pairs(seed):
    places = np.random.default_rng(seed).choice(512, 16, replace=False).repeat(2)
    trace = gpulab.kernel(SOURCE).trace(np.tile(places, 2).astype(float), grid=1, block=32)
    addresses, lanes = np.tile(8 * places, (2, 1)), np.full(2, 2**32 - 1, np.uint32)
    passes, fewest = requests.wavefronts(addresses, lanes, np.full(2, 8), np.array([False, True]))
    assert fewest.tolist() == [2, 1]
    assert (passes - fewest).tolist() == [trace.lines[4].bank_conflicts, trace.lines[6].bank_conflicts]
