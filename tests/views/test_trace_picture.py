"""What a trace's picture says, checked against what its kernel does."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from traced import BLUR, CASES, blur, case

import gpulab
from gpulab import show_trace
from gpulab.views.render.live import pack
from gpulab.views.trace.evidence import short_value
from gpulab.views.trace.state import VIEWS


def lit_by(picture, tip):
    """The first words of the tips that light up with a spot, by colour."""
    canvas = picture._canvas
    spot = next(n for n, (_, text, _) in enumerate(canvas.spots) if text.startswith(tip))
    lit = {}
    for start, colour, others in canvas.links:
        if start == spot:
            lit.setdefault(colour, []).extend(canvas.spots[other][1].split("\n")[0].split(" =")[0] for other in others)
    return lit


def words_of(picture):
    return [text.text for text in ElementTree.fromstring(picture.svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("name", CASES)
def test_every_case_is_drawn_in_every_view(name):
    trace = case(name)
    for view in VIEWS:
        picture = show_trace(trace, view)
        drawn = "".join("".join(filter(None, words_of(picture))).split())
        assert all("".join(finding.message.split("\n")[0].split()) in drawn for finding in trace.findings)
        assert all(box.x >= 0 and box.right <= 700 for box, _, _ in picture._canvas.spots)
    if not CASES[name]["bug"]:
        assert "No findings" in str(picture)


def test_a_thread_lights_what_it_read_and_wrote():
    assert lit_by(show_trace(blur()), "thread 2 of block 2") == {
        "read": ["in[18]", "in[19]", "in[20]"],
        "write": ["out[18]"],
    }
    assert lit_by(show_trace(blur()), "thread 2 of block 3") == {}


def test_lines_pass_behind_the_names_of_arrays_and_blocks():
    drawn = list(ElementTree.fromstring(show_trace(blur()).svg))
    last_line = max(n for n, each in enumerate(drawn) if "C" in each.get("d", ""))
    for words in ("out", "26 float32, global", "block 1"):
        place = [each.text for each in drawn].index(words)
        strip, text = drawn[place - 1 : place + 1]
        assert place - 1 > last_line and strip.get("class") == "paper"
        for axis, length in (("x", "width"), ("y", "height")):
            assert 0 < float(text.get(axis)) - float(strip.get(axis)) < float(strip.get(length))


def test_a_wide_access_lights_each_of_its_elements():
    source = "__global__ void k(float* a) { ((double*)a)[threadIdx.x] = 1.0; }"
    picture = show_trace(gpulab.kernel(source).trace(np.zeros(8, np.float32), grid=1, block=4), thread=1)
    assert "writes a[2] = 0, a[3] = 1.875" in str(picture)


def test_a_field_of_a_struct_is_named():
    assert re.search(r"writes p\[5\]\.x = [\d.]+", str(show_trace(case("particles_as_structs"), thread=5)))


@pytest.mark.parametrize(
    ("statement", "told"),
    [
        ("p[1].pos.y = 2.5f", "p[1].pos.y = 2.5"),
        ("p[1].m[1][2] = 7", "p[1].m[1][2] = 7"),
        ("p[1].hits[1].n = -3", "p[1].hits[1].n = -3"),
        ("*(double*)&p[1].pos = 1", "p[1].pos.x = 0, p[1].pos.y = 1.875"),
        ("*(char*)&p[1].pos.y = 1", "p[1]"),
    ],
)
def test_a_nested_field_is_named(statement, told):
    types = "struct Hit { short n; }; struct P { float2 pos; int m[2][3]; Hit hits[4]; };"
    kernel = gpulab.kernel(f"{types} __global__ void k(P* p) {{ {statement}; }}")
    trace = kernel.trace(np.zeros(2, kernel._compiled.signature.parameters[0].dtype), grid=1, block=1)
    assert f"line 1: writes {told}" in str(show_trace(trace)).splitlines()


def test_an_element_lists_who_touched_it():
    said = str(show_trace(blur(), element=("in", 8)))
    assert re.findall(r"thread (\d) of block (\d) reads it: 8", said) == [("7", "0"), ("6", "0"), ("0", "1")]


def test_arrays_keep_their_shapes_or_take_those_given():
    trace = case("transpose_naive")
    assert re.search(r"writes out\[\d+\]", str(show_trace(trace)))
    shaped = show_trace(trace, block=(1, 0), thread=(2, 3), shapes={"in": (128, 128), "out": (128, 128)})
    assert "reads in[3, 34]" in str(shaped)
    assert "writes out[34, 3]" in str(shaped)


def test_an_image_is_drawn_flat_and_named_by_its_channels():
    source = """__global__ void k(unsigned char* rgb) {
        for (int c = 0; c < 3; c++) rgb[(threadIdx.y * 8 + threadIdx.x) * 3 + c] = c;
    }"""
    picture = show_trace(gpulab.kernel(source).trace(np.zeros((6, 8, 3), np.uint8), grid=1, block=(8, 4)))
    assert lit_by(picture, "thread (5, 2)") == {"write": ["rgb[2, 5, 0]", "rgb[2, 5, 1]", "rgb[2, 5, 2]"]}
    assert "Along y, rows 4 to 5 are left out" in str(picture)


def test_a_programs_picture_opens_at_the_launch_with_the_finding():
    source = """__global__ void fill(int* a) { a[threadIdx.x] = 1; }
    __global__ void shift(int* a) { a[threadIdx.x + 1] = 2; }
    int main() { int* a; cudaMalloc(&a, 64); fill<<<1, 16>>>(a); shift<<<1, 16>>>(a); cudaDeviceSynchronize(); }"""
    trace = gpulab.program(source).run(trace=True).trace
    assert str(show_trace(trace)).startswith("shift\nLaunch 1")
    assert "writes a[5] = 1" in str(show_trace(trace, launch=0))


def test_shared_values_follow_the_phases():
    source, values = CASES["reduce_interleaved"]["source"], np.arange(256, dtype=np.int32)
    trace = gpulab.kernel(source).trace(values, np.zeros(1, np.int32), grid=1, block=256)
    for phase in range(9):
        tips = [tip for _, tip, _ in show_trace(trace, phase=phase)._canvas.spots]
        assert any(tip.startswith(f"part[0] = {values[: 2**phase].sum()}\n") for tip in tips)


@pytest.mark.parametrize(
    ("name", "options", "verdict"),
    [
        ("vector_add", {}, "4 sectors: coalesced"),
        ("offset_copy", {}, "5 sectors: 4 would do"),
        ("strided_copy", {}, "32 sectors: 4 would do"),
        ("strided_copy", {"array": "out"}, "4 sectors: coalesced"),
        ("transpose_tiled", {}, "Bank conflict: 32 passes"),
        ("transpose_padded", {"array": "tile", "line": 7}, "No bank conflict"),
        ("copy_float4", {}, "16 sectors: coalesced"),
    ],
)
def test_the_access_view_begins_at_the_most_wasteful(name, options, verdict):
    assert verdict in str(show_trace(case(name), "access", **options))


def test_lanes_fall_idle_in_a_branch():
    source = """__global__ void k(int* a) {
        if (threadIdx.x % 4 == 0)
            a[threadIdx.x] = 1;
        else
            a[threadIdx.x] += 2;
    }"""
    said = str(show_trace(gpulab.kernel(source).trace(np.zeros(32, np.int32), grid=1, block=32), "lanes"))
    assert f"line   3  {'#...' * 8}" in said
    assert f"line   5  {'.###' * 8}" in said


def test_a_costly_line_is_flagged():
    assert "▲ 15.9k" in words_of(show_trace(case("transpose_tiled")))
    assert not any("▲" in text for text in words_of(show_trace(case("transpose_padded"))) if text)


def test_a_race_opens_on_the_element_where_its_two_threads_meet():
    trace = case("reverse_without_barrier")
    element = re.search(r"buf\[(\d+)\]", trace.findings[0].message)
    details = str(show_trace(trace)).split(f"\n{element[0]}\n")[1]
    assert f"line 3: thread {element[1]} of block 0 writes it" in details
    assert f"line 4: thread {127 - int(element[1])} of block 0 reads it" in details


def test_stray_accesses_are_drawn_outside_their_array():
    assert lit_by(show_trace(case("no_guard")), "thread 101 of") == {"write": ["a[101] is out of bounds"]}


def test_unwritten_elements_are_shown_with_the_axis():
    assert "2 of the 26 elements of out are never written" in str(blur(grid=3))
    add = gpulab.kernel(CASES["matrix_add_x_is_column"]["source"])
    trace = add.trace(*(np.ones((12, 12), np.int32) for _ in range(3)), 12, grid=2, block=8)
    assert "Along y, rows 1 to 11 are left out" in str(show_trace(trace))
    assert 'fill="url(#missed)"' in show_trace(trace).svg


def test_a_block_indexed_along_one_axis_names_the_other():
    source = """__global__ void k(int* out) {
        __shared__ int row[8];
        row[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.y * 8 + threadIdx.x] = row[threadIdx.x];
    }"""
    trace = gpulab.kernel(source).trace(np.zeros((4, 8), np.int32), grid=1, block=(8, 4))
    assert "differ only in y" in str(show_trace(trace))


def test_a_million_threads_give_a_small_picture_that_reaches_any_element():
    n = 1_000_000
    trace = blur(n, grid=3907, block=256)
    for picture in (show_trace(trace), gpulab.show_grid(3907, 256, n), gpulab.show_grid((64, 64), (16, 16))):
        assert len(picture.svg) + len(pack(picture._canvas)) < 1_000_000
    said = str(show_trace(trace, element=("out", n - 1)))
    assert "thread 63 of block 3906 writes it last" in said
    assert "Findings and costs cover the whole launch" in said


def test_a_record_that_ends_inside_the_first_block_says_so():
    source = "__global__ void k(float* a) { for (int j = 0; j < 9000; j++) a[blockIdx.x * 32 + threadIdx.x] += j; }"
    trace = gpulab.kernel(source).trace(np.zeros(64, np.float32), grid=2, block=32)
    assert all("the start of block 0 only" in str(show_trace(trace, view)) for view in VIEWS)
    assert "is the last to write a[35]" in str(show_trace(trace, block=1, thread=3))


def test_a_launch_after_the_record_is_full_is_not_said_to_touch_nothing():
    source = """__global__ void k(volatile float* a) { for (int j = 0; j < 9000; j++) a[threadIdx.x] = j; }
    int main() { float* a; cudaMalloc(&a, 128); for (int n = 0; n < 40; n++) k<<<1, 32>>>(a); }"""
    trace = gpulab.program(source).run(trace=True).trace
    for view in VIEWS:
        picture = show_trace(trace, view, launch=39)
        assert "full before this launch" in str(picture) and "no memory" not in picture.svg


def test_the_learners_text_stays_text():
    comment = '// </text><b x="1">&amp; $x$ \x0c 中文'
    trace = gpulab.kernel(BLUR.replace("threadIdx.x;", f"threadIdx.x;\n    {comment}\n    i += 0;")).trace(
        np.zeros(8, np.float32), np.zeros(6, np.float32), 6, grid=1, block=8
    )
    assert comment.replace("\x0c", "\ufffd") in [text.strip() for text in words_of(show_trace(trace)) if text]


def test_empty_arrays_and_kernels_without_any_are_drawn():
    for source, arguments in (("__global__ void k() {}", ()), ("__global__ void k(int* a) {}", (np.zeros(0, "i"),))):
        trace = gpulab.kernel(source).trace(*arguments, grid=2, block=3)
        assert all("2 blocks of 3 threads" in str(show_trace(trace, view)) for view in VIEWS)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"view": "banks"}, "must be one of"),
        ({"block": 4}, "from 0 to 3"),
        ({"thread": (1, 1)}, "not inside"),
        ({"element": ("x", 1)}, "It has: in, out"),
        ({"element": ("out", 26)}, "from 0 to 25"),
        ({"shapes": {"out": (5, 5)}}, "26 elements"),
        ({"shapes": {"out": "2 by 13"}}, "whole numbers"),
        ({"finding": 0}, "no findings"),
        ({"phase": 1}, "from 0 to 0"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint) as caught:
        show_trace(blur(), **options)
    assert isinstance(caught.value, gpulab.Error)


def test_a_shape_with_no_name_is_refused():
    with pytest.raises(gpulab.Error, match="must name each array"):
        show_trace(blur(), shapes=(2, 13))


def test_every_control_and_click_leads_to_a_picture():
    rng = np.random.default_rng(0)
    for name in ("matmul_one_barrier", "no_guard", "particles_as_structs", "histogram_shared"):
        picture = show_trace(case(name))
        for _ in range(12):
            canvas = picture._canvas
            picks = [pick for _, _, pick in canvas.spots if pick]
            control = canvas.controls[rng.integers(len(canvas.controls))]
            values = [value for _, value in control.options] or range(control.limits[0], control.limits[1] + 1)
            values = {"button": [None], "text": ["2"]}.get(control.kind, values)
            assert control.value in values or control.kind == "text"
            pick = picks[rng.integers(len(picks))] if rng.random() < 0.4 else None
            pick = pick or control.change(values[rng.integers(len(values))])
            picture._change(pick() if callable(pick) else pick)
            assert ("just changed" if picture._state.position else "Source and cost") in words_of(picture)


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (120, "120"), (0.256, "0.26"), (-12.34, "-12"), (12345, "12k"), (float("nan"), "nan")]
)
def test_values_are_shortened_to_fit_a_cell(value, text):
    assert short_value(value) == text


def test_wide_accesses_conflict_within_a_quarter_of_the_warp():
    kernel = gpulab.kernel("""__global__ void k(const float4* in, int across) {
        __shared__ float4 s[32];
        s[across ? threadIdx.x % 4 * 8 + threadIdx.x / 4 : threadIdx.x] = in[threadIdx.x];
        __syncwarp();
        if (s[0].x < 0) printf("%f", s[across].y + s[across].z + s[across].w);
    }""")
    for across, verdict in enumerate(["No bank conflict", "Bank conflict: 16 passes where 4 would do"]):
        trace = kernel.trace(np.ones((32, 4), np.float32), across, grid=1, block=32)
        assert trace.lines[3].bank_conflicts == 12 * across
        assert verdict in str(gpulab.show_trace(trace, view="access", line=3, array="s"))
