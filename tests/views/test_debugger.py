"""Stepping through a kernel, in every dialect, and opening the debugger from a trace."""

import functools
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from stepping import ENDINGS, every_dialect, line_of, walk, walk_arguments
from traced import CASES, case

import gpulab
from gpulab.sim.debug import recording, replay
from gpulab.views.debug import positions

OTHERS = """\
struct P { float x; int y; };
__device__ int factorial(int n) {
    int here = n;
    if (n < 2) return 1;
    int rest = factorial(n - 1);
    return here * rest;  // returned
}
__global__ void kinds(float* a, P given, char letter) {
    int i = threadIdx.x;
    const int five = 5;
    bool low = i < 2, high = i > 2;
    short s = -i; long long big = i * 10000000000LL; double third = i / 3.0;
    P p = {1.5f, i};
    float* q = a + i;
    {
        int i = 100;
        a[0] = i;  // hidden
    }
    do { letter--; } while (letter > 70);
    *q = factorial(i) + five + low + high + s + big + third + p.x + given.x + letter;  // all set
}
__global__ void tickets(int* next, int* out) {
    int mine = atomicAdd(next, 1);
    out[mine] = 1;  // ticket
}
__global__ void endless(int* a) {
    int turns = 0;
    while (a[0] == 0)
        turns++;  // turn
    a[1] = turns;  // never
}
__global__ void late(int* a, int n) {
    for (int k = 0; k < 9; k++) {
        a[k] = 1;  // strays
        a[0] = 12 / (n - k);  // divides
    }
}
__global__ void fails(int* a) {
    a[0] = 1;
    assert(a[1] == 5);
}
__global__ void large(const float* a, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * a[i];  // doubles
}
"""


@functools.cache
def other(name):
    return gpulab.kernel(f"#include <cassert>\n{OTHERS}", name=name)


def walking(dialect, out=None, **more):
    """A debugger, and a function that gives each line's number by its comment."""
    (a, zeros, n), launch = walk_arguments(dialect)
    debugger = walk(dialect).debug(a, zeros if out is None else out, n, **launch, **more)
    return debugger, functools.partial(line_of, walk(dialect))


def comments(debugger, source, **options):
    """Step to the end, and give the comment of each line on the way that has one."""
    lines, seen = source.split("\n"), []
    while debugger.line:
        seen += re.findall(r"(?://|#) ([a-z]+)$", lines[debugger.line - 1])
        debugger.step(**options)
    return " ".join(seen)


@every_dialect
def test_a_thread_steps_through_its_own_lines(dialect):
    d, line = walking(dialect)
    assert d.line == line("first") and d.variables["n"] == 100 and "t" not in d.variables
    odd, even = "loop branch odd inside join " * 2, "loop branch even join " * 2
    assert comments(d.select(1, 3), walk(dialect).source) == f"first {odd}loop store barrier guard last"
    assert comments(d.restart().select(thread=40), walk(dialect).source) == f"first {even}loop store barrier guard"
    assert d.line is None and d.step().line is None and d.variables["i"] == 104


@every_dialect
def test_variables_have_the_learners_names_and_values(dialect):
    out = np.zeros(128, np.float32)
    d, line = walking(dialect, out)
    d.select(block=1, thread=5).run_to(line("inside")).step()
    assert (d.variables["v"], d.variables["w"]) == (69, 69**2) and "i" not in d.variables
    own = d.run_to(line("join")).variables
    assert [own[name] for name in ("t", "i", "odd", "unused", "sum", "j")] == [5, 69, True, 207, 69**2, 0]
    assert d.run_to(line("join")).variables["sum"] == 2 * 69**2 and d.variables["pair"][0] == 69**2
    assert ("j" in d.run_to(line("store")).variables) == (dialect == "numba")  # Python's outlives its loop
    assert np.isnan(d.variables["buf"][5]) and d.step().variables["buf"][5] == 2 * 69**2
    expected = [2 * i**2 if i % 2 else -1 for i in range(64, 128)]
    assert d.next_barrier().line == line("guard") and d.variables["buf"].tolist() == expected
    assert f"wrote {'result' if dialect == 'glsl' else 'out'}[69] = -1" in str(d.run_to(line("last")).step())
    assert not out.any()


@every_dialect
def test_lanes_part_wait_and_join(dialect):
    d, line = walking(dialect)
    assert d.run_to(line("branch")).active == list(range(32))
    sides = {}
    while d.step(warp=True).line != line("join"):
        sides[d.line] = d.active
    assert sides[line("odd")] == list(range(1, 32, 2)) and sides[line("even")] == list(range(0, 32, 2))
    assert d.active == list(range(32))
    d.back(warp=True)
    waiting = next(thread for thread in range(32) if thread not in d.active)
    assert f"waits at walk.{ENDINGS[dialect]}:{line('join')}" in str(d.select(thread=waiting))


@pytest.mark.parametrize("kept", [recording.MOST_KEPT_BYTES, 10_000], ids=["looked up", "run again"])
def test_any_way_to_a_step_gives_the_same_state(kept, monkeypatch):
    monkeypatch.setattr(recording, "MOST_KEPT_BYTES", kept)
    d, _ = walking("cuda")
    d.select(1, 35)
    states = [repr((d.line, d.variables))]
    while d.line:
        states.append(repr((d.step().line, d.variables)))
    at, rng = len(states) - 1, random.Random(1)
    for _ in range(150):
        forward = rng.random() < 0.4
        at = min(max(at + (1 if forward else -1), 0), len(states) - 1)
        assert repr(((d.step() if forward else d.back()).line, d.variables)) == states[at]


def test_another_thread_is_shown_at_the_same_place():
    d, line = walking("cuda")
    d.run_to(line("join")).run_to(line("join")).select(block=1, thread=33)
    assert (d.line, d.variables["i"], d.variables["j"]) == (line("join"), 97, 1)
    assert d.run_to(line("join")).variables["j"] == 1  # it has not moved since it was chosen
    assert d.run_to(line("last")).run_to(line("branch")).variables["j"] == 1  # back, to its last time there
    assert d.run_to(line("even")).line is None and "did not come to" in str(d)
    assert d.restart().run_to(line("first") - 4).line == line("first")


def test_a_sycl_function_has_a_launch_to_choose():
    d, line = walking("sycl", launch=1)
    own = d.select(thread=3).run_to(line("second")).variables
    assert (own["k"], own["twice"], own["n"]) == (3, -2, 100)  # from what the first launch left
    with pytest.raises(gpulab.LaunchError, match="made 2 launches"):
        walking("sycl", launch=2)


def test_every_kind_of_variable():
    kernel = other("kinds")
    d = kernel.debug(np.zeros(8, np.float32), (2.5, 7), 65, grid=1, block=8).select(thread=3)
    assert d.variables["letter"] == 65
    assert d.run_to(line_of(kernel, "hidden")).variables["i"] == 100
    assert d.run_to(line_of(kernel, "all set")).variables == {
        **{"a": "a", "given": {"x": 2.5, "y": 7}, "letter": 64, "i": 3, "five": 5, "low": False, "high": True},
        **{"s": -3, "big": 3 * 10**10, "third": 1, "p": {"x": 1.5, "y": 3}, "q": "a + 3"},
    }
    returns = [d.run_to(line_of(kernel, "returned")).variables for _ in range(2)]
    assert [(own["here"], own["rest"]) for own in returns] == [(2, 1), (3, 2)]
    assert d.step().line is None and d.variables["i"] == 3


def test_a_pointer_into_no_array_shows_its_own_address():
    source = """__global__ void lost(float* a, long long bytes) {
        char* p = (char*)bytes;
        a[0] = !p;
    }"""
    for address, shown in (0, "null"), (4, "0x4"), (-4, "0xfffffffffffffffc"):
        d = gpulab.kernel(source).debug(np.zeros(1, np.float32), address, grid=1, block=1)
        assert d.run_to(3).variables["p"] == shown


def test_the_blocks_before_run_first_where_that_shows():
    kernel = other("tickets")
    trace = kernel.trace(np.zeros(1, np.int32), np.zeros(100, np.int32), grid=4, block=32)
    d = trace.debug()
    assert (d.line, d.block, d.thread, d.variables["mine"]) == (line_of(kernel, "ticket"), 3, 4, 100)
    assert "out[100], which is outside the array" in str(d.step())


def test_an_endless_loop_gives_the_turn_back(monkeypatch):
    monkeypatch.setattr(positions, "MOST_STEPS", 1000)
    kernel = other("endless")
    d = kernel.debug(np.zeros(2, np.int32), grid=1, block=1).run_to(line_of(kernel, "never"))
    assert "still going after 1,000" in str(d) and 490 < d.variables["turns"] <= 500


def test_a_failed_assert_ends_the_steps_and_can_be_undone():
    d = other("fails").debug(np.zeros(2, np.int32), grid=1, block=1)
    last = d.step().line
    assert d.step().line is None and "The assert `a[1] == 5` failed" in str(d) and d.back().line == last


def test_a_finding_opens_at_the_time_round_the_loop_that_went_wrong():
    kernel, a = other("late"), np.zeros(7, np.int32)
    trace = kernel.trace(a, 4, grid=1, block=1)
    a[:] = 9  # the trace has its own copy
    opened = {each.kind: trace.debug(each) for each in trace.findings}
    assert {kind: (d.line, d.variables["k"]) for kind, d in opened.items()} == {
        "out-of-bounds": (line_of(kernel, "strays"), 7),
        "division": (line_of(kernel, "divides"), 4),
    }
    assert case("matmul_one_barrier").debug().variables["k0"] == 16  # the first tile's write races with nothing


@pytest.mark.parametrize("name", [name for name, each in CASES.items() if each.get("bug")])
def test_each_planted_bug_opens_at_its_thread_and_line(name):
    trace = case(name)
    for finding in trace.findings:
        d = trace.debug(finding)
        thread = ",".join(map(str, np.unravel_index(d.thread, trace.launches[0].block, order="F")))
        assert d.line == finding.line and d.thread in d.active and f"thread ({thread})" in finding.message
        assert finding.message[1:30] in "".join(ElementTree.fromstring(d.picture.svg).itertext())


def test_the_last_block_of_a_million_threads_runs_alone():
    kernel, a = other("large"), np.arange(1 << 20, dtype=np.float32)
    d = kernel.debug(a, np.zeros_like(a), a.size, threads=a.size).select(4095, 255)
    assert "read a[1048575] = 1.048575e+06" in str(d.run_to(line_of(kernel, "doubles")).step())
    assert d._at.recording._run.executed < 2000


def test_a_programs_launches_open_as_they_began(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("far.cu").write_text("__device__ int plus(int x, int y) {\n    int sum = x + y;\n    return sum;\n}\n")
    Path("main.cu").write_text("""__device__ int plus(int, int);
        __global__ void add(int* a, int by) {
            int was = a[threadIdx.x];
            a[threadIdx.x] = plus(was, by);
        }
        int main() {
            int* a;
            cudaMalloc(&a, 16);
            cudaMemset(a, 0, 16);
            for (int by = 1; by < 4; by++) add<<<1, 4 + by / 3>>>(a, by);
            cudaFree(a);
        }""")
    trace = gpulab.program([Path("main.cu"), Path("far.cu")]).run(trace=True, stream=False).trace
    assert [trace.debug(launch=n).run_to(("far.cu", 3)).variables["sum"] for n in range(3)] == [1, 3, 6]
    d = trace.debug()
    assert (d.file, d.line, d.thread, d.variables["by"]) == ("main.cu", 3, 4, 3)
    assert re.search(r"far.cu:2 \| int sum = x \+ y; +\(\d PTX, [1-9] SASS\)", str(gpulab.show_code(trace)))


def test_a_trace_with_no_room_for_its_arrays_says_so(monkeypatch):
    monkeypatch.setattr(replay, "KEPT_BYTES", 0)
    kernel, a = other("large"), np.zeros(8, np.float32)
    with pytest.raises(gpulab.Error, match="no room to keep the arrays"):
        kernel.trace(a, a.copy(), 8, grid=1, block=8).debug()
    assert kernel.trace(a, a.copy(), 9, grid=1, block=9).debug().thread == 8  # one with a finding has more room


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda d: d.select(block=2), "from 0 to 1"),
        (lambda d: d.select(thread=(64, 0)), "not inside"),
        (lambda d: d.run_to(0), "from 1 to"),
        (lambda d: d.run_to("7"), "whole number"),
        (lambda d: d.run_to(28), "no code on"),
        (lambda d: d.run_to(("other.h", 1)), "no code from a file called"),
        (lambda d: case("vector_add").debug(0), "no findings"),
        (lambda d: case("no_guard").debug(case("reads_left_of_zero").findings[0]), "not one of this trace's"),
        (lambda d: walking("cuda", device="gpu"), "always runs on the simulator"),
    ],
)
def test_a_mistake_is_named_and_moves_nothing(mistake, words):
    d, line = walking("cuda")
    with pytest.raises(gpulab.Error, match=words):
        mistake(d.step())
    assert d.line == line("first") + 1
