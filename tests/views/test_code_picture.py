"""The source beside its PTX and SASS, and where the compiler keeps a kernel's arrays."""

import functools
import re

import numpy as np
import pytest
from stepping import every_dialect, line_of, walk, walk_arguments

import gpulab

KERNELS = """\
__global__ void loops(const float* a, float* out, int n) {
    float sum = 0;
    #pragma unroll 1
    for (int k = 0; k < n; k++)
        sum += a[k];  // reads
    if (threadIdx.x < 32)
        out[threadIdx.x] = sum;  // writes
}
__global__ void arrays(const int* a, int* out) {
    int fixed[8], picked[8], small[2] = {a[20], a[21]};
    for (int k = 0; k < 8; k++) fixed[k] = a[k];
    for (int k = 0; k < 8; k++) picked[k] = a[8 + k];
    out[0] = picked[a[16] & 7] + fixed[3] * fixed[4] + small[0] * small[1];
}
__global__ void __launch_bounds__(1024, 2) spills(const float* a, float* out) {
    float v[64];
    #pragma unroll
    for (int k = 0; k < 64; k++) v[k] = a[k * 1024 + threadIdx.x];
    __syncthreads();
    #pragma unroll
    for (int k = 0; k < 64; k++) out[k * 1024 + threadIdx.x] = v[k] * v[63 - k];
}
"""


@functools.cache
def kernel(name):
    return gpulab.kernel(KERNELS, name=name)


def under(picture, comment):
    """The rows under the source line with this comment: (count or None, "PTX" or "SASS", text)."""
    section = re.search(rf" {comment}   \(.*\n((?:[ \d,]+ (?:PTX |SASS) .*\n)*)", f"{picture}\n")[1]
    rows = re.findall(r"([\d,]*) (PTX|SASS) +(.*)", section)
    return [(int(runs.replace(",", "")) if runs else None, column, text) for runs, column, text in rows]


@every_dialect
def test_a_barrier_has_its_ptx_its_sass_and_its_count(dialect):
    arguments, launch = walk_arguments(dialect)
    trace = walk(dialect).trace(*arguments, **launch)
    for picture, runs in (gpulab.show_code(walk(dialect), trace), 4), (gpulab.show_code(walk(dialect)), None):
        rows = {(count, column, text[:8]) for count, column, text in under(picture, "barrier")}
        assert {(runs, "PTX", "bar.sync"), (None, "SASS", "BAR.SYNC")} <= rows
        assert re.search(r"Each thread has \d+ registers, no spills", str(picture))


def test_each_instruction_has_its_own_count():
    a = np.ones(50, np.float32)
    picture = gpulab.show_code(kernel("loops").trace(a, a.copy(), 50, grid=3, block=96))
    assert [runs for runs, _, text in under(picture, "reads") if text.startswith("ld.global")] == [9 * 50]
    assert [runs for runs, _, text in under(picture, "writes") if text.startswith("st.global")] == [3]


def test_the_gpu_decides_the_sass_and_pointing_links_the_three():
    t4, h100 = (gpulab.show_code(kernel("loops"), device=name) for name in ("T4", "H100"))
    assert "sm_75" in str(t4) and "sm_90" in str(h100) and under(t4, "reads") != under(h100, "reads")
    line = line_of(kernel("loops"), "reads")
    canvas = gpulab.show_code(kernel("loops"), device="T4", view="order")._canvas
    lit = [
        canvas.spots[n][1] for spot, _, others in canvas.links if canvas.spots[spot][2]["line"] == line for n in others
    ]
    assert all(tip.endswith(f"line {line}") for tip in lit)
    assert {tip[:3] for tip in lit if "loads from global memory" in tip} == {"ld.", "LDG"}


def test_spills_are_told_and_long_code_has_pages_that_leave_nothing_out():
    picture = gpulab.show_code(kernel("spills"), device="H100", view="order")
    assert "32 registers, spills" in str(picture) and "Registers spill" in str(picture)
    (pages,) = (control for control in picture._controls() if control.label == "page")
    said = "\n".join("\n".join(picture._change(pages.change(n + 1)).said) for n in range(pages.limits[1]))
    assert said.count(" PTX  st.global") == 64 and "STL" in said
    assert said.count(" SASS ") == int(re.search(r"SASS: (\d+)", said)[1])


def test_a_long_line_is_printed_only_as_far_as_it_is_drawn():
    line = f"__global__ void k(float* a) {{ a[0] = {' + '.join(f'a[{n}]' for n in range(200))}; }}"
    (printed,) = re.findall(r"^   1 \| (.*)…   \(", str(gpulab.show_code(gpulab.kernel(line), device="T4")), re.M)
    assert line.startswith(printed) and 200 < len(printed) < 240


def spaces(picture):
    rows = re.findall(r"^(Registers|\w+ memory): (.*)", str(picture), re.M)
    return {name: space for space, names in rows for name in names.split(", ")}


def test_an_array_is_drawn_where_the_compiler_put_it():
    found = spaces(gpulab.show_memory(kernel("arrays"), device="T4"))
    assert [found[name] for name in ("fixed[8]", "small[2]", "picked[8]")] == ["Registers", "Registers", "Local memory"]


def test_a_shaders_uniforms_are_constants_and_its_own_variables_are_shown():
    found = spaces(gpulab.show_memory(walk("glsl"), device="T4"))
    assert found["n"] in ("Constant memory", "Uniform memory")
    assert {found[name] for name in ("t", "sum", "w", "pair[2]")} == {"Registers"}


def test_what_cannot_be_shown_is_named():
    fresh = gpulab.kernel(walk("numba").source, "numba")
    with pytest.raises(gpulab.LaunchError, match="Launch it once"):
        gpulab.show_code(fresh)
    a = np.ones(32, np.float32)
    with pytest.raises(gpulab.Error, match="of another source"):
        gpulab.show_code(fresh, kernel("loops").trace(a, a.copy(), 1, grid=1, block=1))
    with pytest.raises(gpulab.Error, match="NVIDIA's GPUs"):
        gpulab.show_code(kernel("loops"), device="sim")
