"""What the simulator refuses, where it stops, and how much it keeps."""

import _thread
import gc
import itertools
import time
import tracemalloc

import numpy as np
import pytest
from simulating import simulate

import gpulab
from gpulab.model import traces
from gpulab.sim import Options
from gpulab.sim.launch import printf

FILL = """__global__ void fill(int* a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = i;
}"""
SPIN = """__global__ void spin(volatile int* flag) {
    flag[1] = 5;
    while (*flag == 0) {}
}"""


def test_a_kernel_with_too_many_parameters_is_refused_by_its_own_name():
    kernel = gpulab.kernel(f"__global__ void many({', '.join(f'int a{n}' for n in range(513))}) {{}}")
    with pytest.raises(gpulab.LaunchError, match=r"^`many` has too many parameters"):
        kernel.trace(*range(513), threads=1)


@pytest.mark.parametrize("how", ["run", "trace"])
@pytest.mark.parametrize("source", [SPIN, SPIN.replace("{}", "__syncthreads();")], ids=["bare", "barrier"])
def test_an_endless_loop_names_its_line_and_changes_nothing(how, source):
    flag = np.zeros(2, np.int32)
    with pytest.raises(gpulab.KernelTimeout, match="while") as caught:
        getattr(gpulab.kernel(source), how)(flag, grid=3, block=64, timeout=0.2, device="sim")
    assert caught.value.line == 3
    assert not flag.any()


def test_patience_ends_only_a_launch_in_which_nothing_ends(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    slow = "__global__ void k(volatile int* a) { for (int i = 0; i < 100; ++i) a[blockIdx.x] += 1; }"
    simulate(slow, [done := np.zeros(40_000, np.int32)], Options(patience=3, cores=1), grid=40_000, block=1)
    assert (done == 100).all() and next(ticks) > 10
    with pytest.raises(gpulab.KernelTimeout, match="no warp ended"):
        simulate(SPIN, [np.zeros(2, np.int32)], Options(patience=3), grid=1, block=1)


def test_a_limit_in_instructions_is_exact():
    a = np.zeros(4096, np.int32)
    used = simulate(FILL, [a], Options(tracing=True), grid=16, block=256).instructions
    assert simulate(FILL, [a], Options(tracing=True, instructions=used), grid=16, block=256).instructions == used
    with pytest.raises(gpulab.KernelTimeout):
        simulate(FILL, [a], Options(tracing=True, instructions=used - 1), grid=16, block=256)


def test_endless_printing_meets_the_limit():
    with pytest.raises(gpulab.KernelTimeout):
        source = '__global__ void k(int n) { while (n) printf("hello"); }'
        simulate(source, [1], Options(tracing=True, instructions=10**6), grid=1, block=32)


@pytest.mark.parametrize("tracing", [False, True])
def test_a_long_run_reports_progress_and_can_be_interrupted(tracing):
    source = "__global__ void k(volatile int* a) { for (int i = 0; blockIdx.x > 99 || i < 20000; ++i) a[0] = 1; }"
    shares = []

    def watch(share):
        shares.append(share)
        if share > 0.1 and len(shares) > 1:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        simulate(source, [np.zeros(1, np.int32)], Options(tracing=tracing, progress=watch), grid=200, block=64)
    assert len(shares) > 1
    assert shares == sorted(shares)


def test_a_huge_launch_is_refused():
    with pytest.raises(gpulab.Unavailable, match="268,435,456 threads"):
        gpulab.kernel(FILL).trace(np.zeros(1, np.int32), grid=2**21, block=256)


def test_an_unknown_instruction_is_named_only_when_it_is_reached():
    source = """__global__ void k(unsigned* a, int n) {
        if (n) asm("vadd.s32.s32.s32.sat %0.b1, %0, %0, %0;" : "+r"(*a));
    }"""
    kernel = gpulab.kernel(source)
    assert kernel.trace(np.zeros(1, np.uint32), 0, grid=1, block=1).findings == []
    with pytest.raises(gpulab.Unavailable, match=r"`vadd.s32.s32.s32.sat.d:b1`, which line 2 needs"):
        kernel.run(np.zeros(1, np.uint32), 1, grid=1, block=1, device="sim")


def test_recursion_with_no_loop_is_held_to_a_limit():
    source = """__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) * 3 + fib(n - 2) * fib(n - 3); }
    __global__ void k(int* out) { *out = fib(*out); }"""
    for tracing in False, True:
        with pytest.raises(gpulab.KernelTimeout, match="100,000 instructions"):
            simulate(source, [np.int32([60])], Options(tracing=tracing, instructions=100_000), grid=1, block=1)


def test_endless_recursion_is_a_fault():
    source = """__device__ __noinline__ int deep(int* a, int n) { return n < 0 ? 0 : deep(a, n + 1) ^ a[n & 1]++; }
    __global__ void k(int* a) { a[0] = deep(a, 0); }"""
    with pytest.raises(gpulab.KernelFault, match="too deep"):
        gpulab.kernel(source).run(np.zeros(2, np.int32), grid=1, block=1, device="sim")


def test_a_trap_that_the_compiler_put_there_is_explained():
    with pytest.raises(gpulab.KernelFault, match="a pointer that was never set"):
        gpulab.kernel("__global__ void k() { int* p; *p = 3; }").run(grid=1, block=1, device="sim")


def test_a_small_launch_is_recorded_whole():
    (launch,) = gpulab.kernel(FILL).trace(np.zeros(120, np.int32), grid=3, block=40).launches
    accesses, (array,) = launch._record.accesses, launch._arrays
    assert launch._record.complete
    assert (accesses["kind"] == traces.WRITE).all()
    for values in (accesses["thread"], accesses["offset"] // 4, accesses["value"], array.writers):
        assert values.tolist() == list(range(120))


def test_a_large_launch_is_recorded_in_part_but_judged_whole():
    trace = gpulab.kernel(FILL).trace(np.zeros(2**18, np.int32), grid=2**11, block=256)
    (launch,), (finding,) = trace.launches, trace.findings
    assert not launch._record.complete
    assert 0 < len(launch._record.accesses) == 256 * len(launch._record.blocks) < 2**15
    assert finding.count == launch._arrays[0].writes.sum() == 2**18
    assert trace.counters.global_store_requests == 2**14


def test_a_bug_in_many_launches_is_one_finding():
    source = "__global__ void k(int* a) { int zero = a[0], none = a[1]; a[2] = 1 / zero + 1 / none; a[3] = 0; }"
    trace = simulate(source, [np.zeros(3, np.int32)], Options(tracing=True), times=3, grid=1, block=1).trace()
    assert [(finding.kind, finding.count) for finding in trace.findings] == [("out-of-bounds", 3), ("division", 6)]


def test_the_record_can_be_aimed():
    options = Options(tracing=True, first_recorded_block=900)
    (launch,) = simulate(FILL, [np.zeros(2**18, np.int32)], options, grid=2**10, block=256).trace().launches
    assert launch._record.blocks.start == 900 == launch._record.accesses["thread"].min() // 256


@pytest.mark.parametrize("warnings, errors", [(0, 300), (260, 3), (2100, 3)])
def test_findings_past_the_limit_are_counted_and_errors_come_first(warnings, errors):
    lines = ["a[0] /= zero;"] * warnings + ["a[zero + 1] = 0;"] * errors
    kernel = gpulab.kernel("__global__ void k(int* a, int zero) {\n" + "\n".join(lines) + "\n}")
    findings = kernel.trace(np.ones(1, np.int32), 0, grid=1, block=1).findings
    (summary,) = [finding for finding in findings if finding.message.startswith("too many findings")]
    assert sum(len(finding.unfolded) for finding in findings) == 251
    assert findings[0].kind == "out-of-bounds"
    if "at least" in summary.message:
        assert warnings > 2000 > summary.count > 1500
    else:
        assert summary.count == warnings + errors - 250
        assert f"{summary.count} more are not listed" in summary.message


def test_an_unset_value_is_found_after_any_number_of_harmless_ones():
    lines = [f"junk = s[{index}];" for index in range(300)]
    source = "__global__ void k(int* a) { __shared__ int s[301]; int junk;\n" + "\n".join(lines) + "\n*a = s[300]; }"
    (finding,) = gpulab.kernel(source).trace(np.zeros(1, np.int32), grid=1, block=1).findings
    assert (finding.kind, finding.line) == ("uninitialized", 302)


@pytest.mark.parametrize("size", [4, 8, 12, 16, 32, 48, 256])
@pytest.mark.parametrize("array", range(3))
def test_an_index_that_wraps_below_zero_is_blamed_on_its_own_array(size, array):
    name = "abc"[array]
    source = f"""struct Item {{ int words[{size // 4}]; }};
    __global__ void k(int* a, int* b, int* c) {{ *(int*)((Item*){name} + (threadIdx.x - 1)) = 7; }}"""
    arrays = [np.zeros(1024, np.int32) for _ in range(3)]
    (finding,) = gpulab.kernel(source).trace(*arrays, grid=1, block=1).findings
    assert f"`{name}`" in finding.message.splitlines()[0]
    assert "wrapped round" in finding.message
    assert not np.any(arrays)


@pytest.mark.parametrize(
    "form, values, text",
    [
        ("%d|%5u|%-4x|%%", np.int32([-3, -1, 255]), "-3|4294967295|ff  |%"),
        ("%c %lld %hd", np.int64([65, -(2**40), 65535]), "A -1099511627776 -1"),
        ("%6.2f %g %e %05f", np.float64([3.14159, 1e-5, 2, np.inf]), "  3.14 1e-05 2.000000e+00   inf"),
        ("%*d %.2s %o", np.int32([4, 7, 0, 0, 8]), "   7 te 10"),
        ("%#x %#o %+u %.0d|%05.2d|%#06x|%+04d", np.int32([0, 0, 3, 0, 5, 255, -7]), "0 0 3 |   05|0x00ff|-007"),
        ("%d and %d", np.int32([1]), "1 and 0"),
    ],
)
def test_printf(form, values, text):
    assert printf.expand(form, values.tobytes(), lambda address: "text") == text


@pytest.mark.parametrize("target", ["a", "(i % 2 ? a : b)"], ids=["one array", "two in one instruction"])
def test_a_large_launch_counts_as_its_parts_do(target):
    kernel = gpulab.kernel(f"""__global__ void k(int* a, int* b) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicAdd({target} + i, i + 1);
    }}""")
    a, b = np.ones((2, 2**14), np.int32)
    large = kernel.trace(a, b, grid=64, block=256).counters
    assert (a + b).tolist() == list(range(3, 2**14 + 3))
    assert large == sum([kernel.trace(a, b, grid=1, block=256).counters] * 64, type(large)())


@pytest.mark.parametrize("how, options", [("trace", {}), ("run", {"device": "sim"})])
def test_a_launchs_arrays_are_freed_with_no_help_from_the_cycle_collector(how, options):
    launch, data = getattr(gpulab.kernel(FILL), how), np.zeros(1 << 20, np.int32)
    launch(data, threads=data.size, **options)
    gc.disable()
    tracemalloc.start()
    try:
        launch(data, threads=data.size, **options)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < data.nbytes / 4 < data.nbytes < peak


def test_a_trace_keeps_one_copy_of_a_texture_for_the_debugger():
    kernel = gpulab.kernel("""__global__ void k(cudaTextureObject_t t, float* out) {
        float x = tex2D<float>(t, 3.5f, 1.5f);
        out[0] = x;
    }""")
    texels, out = np.arange(1 << 20, dtype=np.float32).reshape(1024, 1024), np.zeros(1, np.float32)
    kernel.trace(gpulab.Texture(texels), out, grid=1, block=1)
    tracemalloc.start()
    try:
        trace = kernel.trace(gpulab.Texture(texels), out, grid=1, block=1)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert texels.nbytes < kept < 1.5 * texels.nbytes
    texels[:] = 0
    assert trace.debug().run_to(3).variables["x"] == 1027


@pytest.mark.parametrize("index, kinds", [((8 << 20) - 1, []), (8 << 20, ["out-of-bounds"])])
def test_a_block_of_the_whole_heap_keeps_its_bounds_in_a_later_launch(index, kinds):
    source = """__global__ void k(char** block, int index) {
        if (*block) (*block)[index] = 1;
        else *block = (char*)malloc(8 << 20);
    }"""
    session = simulate(source, (np.zeros(1, np.uint64), index), Options(tracing=True), times=2, grid=1, block=1)
    assert [finding.kind for finding in session.findings] == kinds
