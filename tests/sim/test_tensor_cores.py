"""Every form of the tensor cores' instructions gives what a GPU gives."""

import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from simulating import simulate

import gpulab
from gpulab.sim import Options

sys.path.insert(0, str(Path(__file__).parent))
import tensor_kernels
from recording import answers, digest
from tensor_kernels import CASES, FLOATS, PRODUCTS, ROOM, first_results, inputs
from test_kernel_corpus import FOLDER, Example


@pytest.fixture(scope="module")
def simulator():
    return tensor_kernels.OnSimulator()


gpu = answers("tensors", tensor_kernels.record)


def test_layouts_and_exact_sums_are_the_same_bit_for_bit(simulator, gpu):
    assert [case.name for case in CASES if digest(simulator(case, inputs(case))) != gpu["exact"][case.name]] == []


def test_rounded_sums_are_within_the_stated_bound(simulator, gpu):
    for case in PRODUCTS:
        data = inputs(case, exact=False)
        ours, theirs = first_results(case, simulator(case, data)), np.array(gpu["rounded"][case.name].split(), float)
        for part, kind in zip(data.reshape(4, ROOM // 4), case.kinds[:3], strict=False):
            part.view(FLOATS[kind])[:] = abs(part.view(FLOATS[kind]))
        share = 2.0**-10 if case.kinds[3] == "f16" else (case.depth + 2) * 2.0**-23
        assert (abs(ours - theirs) <= share * first_results(case, simulator(case, data))).all(), case.name


def test_a_trace_finds_nothing_wrong_with_any_form():
    traced, cases = tensor_kernels.OnSimulator(Options(tracing=True)), CASES[::5]
    for case in cases:
        traced(case, inputs(case))
    found = {case.name: launch.findings for case, launch in zip(cases, traced.session.trace().launches, strict=True)}
    assert {name: findings for name, findings in found.items() if findings} == {}


def example(name):
    return Example(FOLDER / "right" / f"{name}.cu")


def test_products_and_their_loads_are_counted():
    it = example("wmma_product_through_shared")
    trace = it.kernel.trace(*it.args, **it.options)
    product, load = (
        trace.lines[it.source[: it.source.index(text)].count("\n") + 1] for text in ("mma_sync", "(x, &left")
    )
    assert trace.counters.tensor_flops == product.flops == 2 * 32 * 32 * 48
    assert (product.instructions, load.shared_load_requests, load.shared_load_bytes) == (12, 48, 12 * 512)
    assert load.bank_conflicts == 0
    # For halves the compiler knows that the tile is in shared memory, and so the GPU uses `ldmatrix`.
    halves = [each.astype(np.float16) for each in it.args[:2]]
    kernel = gpulab.kernel(it.source.replace("__nv_bfloat16", "half"))
    fewer = kernel.trace(*halves, *it.args[2:], **it.options).counters.shared_load_requests
    assert trace.counters.shared_load_requests - fewer == 2 * 12 * 3
    it = example("wmma_of_each_type")
    assert it.kernel.trace(*it.args, **it.options).counters.tensor_int_ops == 2 * 32 * 8 * 16


@pytest.mark.parametrize(
    "name",
    ["wmma_product_through_shared", "mma_on_a_ragged_edge", "surfaces_at_their_edges", "mbarriers_between_two_warps"],
)
def test_fused_stretches_change_nothing(name):
    traces = []
    for pace in "plain", "eager", "eager":
        it, options = example(name), Options(tracing=True, pace=pace, first_recorded_block=1)
        trace = simulate(it.source, it.args, options, **it.options).trace()
        it.check()
        traces.append((trace.findings, trace.lines))
    assert traces[0] == traces[1] == traces[2]


def test_a_plain_run_stops_at_a_deadlock():
    it = Example(FOLDER / "wrong" / "barriers_that_count_wrongly.cu")
    with pytest.raises(gpulab.KernelFault, match="has had 96 of its 128 arrivals"):
        it.kernel.run(*it.args, **it.options, device="sim")


def test_the_advice_for_a_bfloat16_array_gives_its_values():
    it = example("bfloat16_arithmetic")
    floats = it.args[0].astype(np.float32)
    with pytest.raises(gpulab.LaunchError, match=r"Import ml_dtypes, and pass in.astype\(ml_dtypes.bfloat16\)"):
        it.kernel.run(floats, *it.args[1:], **it.options, device="sim")
    with pytest.raises(gpulab.LaunchError, match=r"or if it holds their bits, in.view\(ml_dtypes.bfloat16\)"):
        it.kernel.run(floats.astype(np.uint16), *it.args[1:], **it.options, device="sim")
    given = floats.astype(ml_dtypes.bfloat16), it.args[1], ml_dtypes.bfloat16(1.5)
    trace = it.kernel.trace(*given, *it.args[3:], **it.options)
    it.check()
    assert "bfloat16" in gpulab.show_trace(trace).svg
    with pytest.raises(gpulab.LaunchError, match="does not fit `__nv_bfloat16 scale`"):
        it.kernel.run(*it.args[:2], 1e39, *it.args[3:], **it.options, device="sim")


def test_a_counted_barrier_meets_syncthreads():
    kernel = gpulab.kernel("""__global__ void k(float* out) {
        __shared__ float s[32];
        if (threadIdx.x >= 32) {
            s[threadIdx.x - 32] = threadIdx.x;
            asm volatile("bar.arrive 0, 64;" ::: "memory");
        } else {
            __syncthreads();
            out[threadIdx.x] = s[threadIdx.x];
        }
    }""")
    out = np.zeros(32, np.float32)
    assert kernel.trace(out, grid=1, block=64).findings == []
    assert out.tolist() == list(range(32, 64))
