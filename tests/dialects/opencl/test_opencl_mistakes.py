"""What learners get wrong in OpenCL, and what they are told."""

import uuid

import numpy as np
import pytest
from places import on

import gpulab
from gpulab.dialects.build_cache import BuildCache
from gpulab.dialects.opencl import diagnostics, toolchain
from gpulab.model.source import Source
from gpulab.runtime import discovery

FILL = "kernel void fill(global int* a) { a[get_global_id(0)] = 7; }"


def opencl(source, **options):
    return gpulab.kernel(source, "opencl", **options)


@pytest.fixture(params=["as installed", "cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def each_compiler(request, monkeypatch):
    """Signatures and errors come from clang or its cache, or with neither, from the device's runtime."""
    if request.param != "as installed":
        discovery.choose("opencl", request.param)
        monkeypatch.setattr(toolchain, "find", lambda: None)
        monkeypatch.setattr(BuildCache, "holds", lambda *_: False)


@pytest.mark.parametrize(
    "body, said",
    [
        ("a[0] = missing;", "undeclared identifier 'missing'"),
        ("a[threadIdx.x] = 1;", "get_global_id"),
        ("\t/* é */ a[0] = 1", "expected ';'"),
    ],
)
def test_a_compile_error_names_the_learners_line(each_compiler, body, said):
    with pytest.raises(gpulab.CompileError, match=said) as caught:
        opencl(f"// first\nkernel void k(global int* a) {{\n{body}\n}}")
    assert caught.value.line == 3
    assert body.strip() in str(caught.value)


@pytest.mark.parametrize("code", ["kernel void größe() {}", "int größe() { return 1; }", "constant int größe[] = {1};"])
def test_a_name_that_ptx_cannot_hold_is_pointed_out(code):
    toolchain.ensure()
    with pytest.raises(gpulab.CompileError, match="line 2: größe has a letter"):
        opencl(f"kernel void k(global int* é) {{ local int ö[1]; }}\n{code}")


def test_signatures_see_through_typedefs(each_compiler):
    signature = opencl("""typedef float real; typedef int2 pair;
        kernel void k(global const real* a, constant uchar* b, local pair* c, unsigned n, global float3* d) {}
    """)._compiled.signature
    assert str(signature) == "k(global const real* a, constant uchar* b, local pair* c, uint n, global float3* d)"
    assert [p.kind for p in signature.parameters] == ["array", "array", "local", "value", "array"]
    assert [p.dtype.itemsize for p in signature.parameters] == [4, 1, 8, 4, 16]
    assert [p.writable for p in signature.parameters] == [False, False, True, False, True]
    assert signature.parameters[0].dtype == np.float32


def test_choosing_among_kernels(each_compiler):
    source = f"{FILL}\nkernel void other(void) {{}}"
    assert opencl(source, name="other").run(global_size=1).kernel == "other"
    with pytest.raises(gpulab.CompileError, match=r"no kernel called absent.*fill"):
        opencl(source, name="absent")
    with pytest.raises(gpulab.CompileError, match="no kernel"):
        opencl("int helper(int x) { return x; }")


@pytest.mark.parametrize(
    "options, said",
    [
        ({"global_size": 345, "local_size": 13}, r"global_size=351.*if \(get_global_id\(0\) >= 345\) return;"),
        ({"global_size": (16, 9), "local_size": (8, 8)}, r"global_size=\(16, 16\).*\(get_global_id\(1\) >= 9\)"),
        ({"global_size": 8, "grid": 1}, "leave grid="),
        ({"global_size": 0}, "at least 1"),
        ({"grid": 1, "block": 8, "local_size": 8}, "only one"),
        ({"grid": 1, "block": (128, 128)}, "at most"),
        ({"global_size": 8, "shared_bytes": 64}, r"gpulab.Local\(64\)"),
    ],
)
def test_a_launch_that_cannot_be_right(options, said):
    with pytest.raises(gpulab.LaunchError, match=said):
        opencl(FILL).run(np.zeros(512, np.int32), **options)


@pytest.mark.parametrize(
    "packed", [np.zeros((8, 3), np.float32), np.zeros(15, np.float32), np.zeros(8, "f4,f4,f4")], ids=str
)
def test_float3_packed_in_twelve_bytes(packed):
    with pytest.raises(gpulab.LaunchError, match="stride of 16 bytes"):
        opencl("kernel void k(global float3* p) {}").run(packed, global_size=1)


@pytest.mark.parametrize(
    "declared, value, said",
    [
        ("global float* a", np.zeros(4), r"astype\(np.float32\)"),
        ("local float* a", np.zeros(4, np.float32), "gpulab.Local"),
        ("local float* a", gpulab.Local(13), r"gpulab.Local\(52\)"),
        ("local float* a", gpulab.Local(1 << 30), "local memory"),
        ("constant float* a", np.zeros(1 << 24, np.float32), "constant memory"),
        ("read_only image2d_t a", np.zeros((4, 4, 3), np.uint8), "fourth channel"),
        ("read_only image3d_t a", np.zeros((4, 4, 4), np.uint8), "only image2d_t"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_argument_that_cannot_be_right(declared, value, said):
    with pytest.raises(gpulab.LaunchError, match=said):
        opencl(f"kernel void k({declared}) {{}}").run(value, global_size=1)


def findings(body, *arguments, parameters="global int* a", block=32):
    kernel = opencl(f"kernel void k({parameters}) {{ int t = get_local_id(0);\n{body}\n}}")
    return kernel.trace(np.zeros(64, np.int32), *arguments, grid=1, block=block).findings


def test_returning_before_a_barrier_is_an_error():
    (finding,) = findings("if (t > 9) return;\nbarrier(CLK_LOCAL_MEM_FENCE);")
    assert (finding.kind, finding.severity, finding.line) == ("barrier-divergence", "error", 3)
    assert "work-item" in finding.message


def test_two_barriers_are_not_one():
    (finding, *_) = findings("if (t > 9) barrier(CLK_LOCAL_MEM_FENCE);\nelse barrier(CLK_LOCAL_MEM_FENCE);")
    assert (finding.kind, finding.severity) == ("barrier-divergence", "error")


def test_counting_on_lanes_moving_in_step_is_a_race():
    (finding,) = findings("local volatile int tile[32];\ntile[t] = t;\na[t] = tile[t ^ 1];")
    assert (finding.kind, {finding.line, finding.other_line}) == ("race", {3, 4})
    assert all(word in finding.message for word in ("`tile`", "work-item", "barrier(CLK_LOCAL_MEM_FENCE)"))


def test_a_local_argument_is_an_array_of_its_own():
    parameters = "global int* a, local int* small, local int* next"
    (finding,) = findings("small[t] = 1;", gpulab.Local(32), gpulab.Local(512), parameters=parameters)
    assert (finding.kind, finding.line) == ("out-of-bounds", 2)
    assert "small" in finding.message


def test_a_private_array_has_its_name():
    (finding,) = findings("int few[2];\nfew[t] = 1;", block=3)
    assert (finding.kind, finding.line) == ("out-of-bounds", 3)
    assert "few" in finding.message


@pytest.mark.parametrize("call", ["atomic_inc(a + 64 + t);", "vstore4((int4)1, t, a);"])
def test_a_fault_inside_a_built_in_is_at_the_line_of_the_call(call):
    assert {(finding.kind, finding.line) for finding in findings(f"\n{call}")} == {("out-of-bounds", 3)}


def test_a_write_outside_an_image_is_found():
    picture, parameters = np.zeros((2, 2), np.float32), "global int* a, write_only image2d_t out"
    (finding,) = findings("write_imagef(out, (int2)(t, 0), 1);", picture, parameters=parameters)
    assert (finding.kind, finding.line) == ("out-of-bounds", 2)
    assert "outside the image" in finding.message


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_a_function_with_no_body(device):
    kernel = opencl("// absent is below\nint absent(int);\nkernel void k(global int* a) { *a = absent(1); }")
    with pytest.raises(gpulab.CompileError, match=r"line 2: absent"):
        kernel.run(np.zeros(1, np.int32), global_size=1, device=device)


@pytest.mark.parametrize(
    "complaint, text, cure",
    [
        ("too few arguments to function call, expected 1, have 0", "barrier();", "CLK_LOCAL_MEM_FENCE"),
        ("call to 'abs' is ambiguous", "x = abs(x);", "fabs"),
        ("call to 'sqrt' is ambiguous", "x = sqrt(i);", "sqrt((float)i)"),
        ("pointer arguments to kernel functions must reside in", "kernel void k(float* a)", "Write `global`"),
        ("pointer arguments to kernel functions must reside in", "kernel void k(global float** a)", "one `*`"),
    ],
)
def test_a_complaint_gets_its_cure_and_a_long_line_is_cut(complaint, text, cure):
    source = Source.of(f"{text} // {'-' * 5000}")
    error = diagnostics.compile_error(f"kernel.cl:1:1: error: {complaint}", source, lambda _: source.files[0])
    assert cure in str(error).split("\n")[-1]
    assert len(str(error)) < 500


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_crash_costs_only_the_worker(device):
    a = np.zeros(4, np.int32)
    with pytest.raises(gpulab.KernelFault):
        opencl("kernel void k(global int* a, long far) { a[0] = 1; a[far] = 1; }").run(
            a, 1 << 45, global_size=1, device=device
        )
    assert not a.any()
    opencl(FILL).run(a, global_size=4, device=device)
    assert (a == 7).all()


def test_a_small_overrun_on_the_cpu_is_explained():
    with pytest.raises(gpulab.KernelFault, match="outside `a`") as caught:
        opencl(FILL).run(np.zeros(100, np.int32), global_size=128, device="cpu")
    assert caught.value.finding.kind == "out-of-bounds"


def test_a_hang_on_the_cpu_costs_only_the_worker():
    a = np.zeros(4, np.int32)
    with pytest.raises(gpulab.KernelTimeout):
        opencl("kernel void k(volatile global int* a) { while (!a[0]) a[1]++; }").run(
            a, global_size=1, device="cpu", timeout=1
        )
    opencl(FILL).run(a, global_size=4, device="cpu")
    assert (a == 7).all()


@on("opencl")
def test_an_empty_array_and_a_prime_global_size(device):
    kernel = opencl("kernel void k(global int* a, global int* none) { a[get_global_id(0)] = 7; }")
    a = np.zeros(1009, np.int32)
    kernel.run(a, np.zeros(0, np.int32), global_size=1009, device=device)
    assert (a == 7).all()


@pytest.mark.parametrize("declared", ["Pair p", "global Pair* p"])
def test_a_structs_fields_are_checked_whichever_compiler_the_machine_has(each_compiler, declared):
    kernel = opencl(f"typedef struct {{ int count; float mass; }} Pair;\nkernel void k({declared}) {{}}")
    right, swapped = (np.zeros(1, [("count", a), ("mass", b)]) for a, b in (("i4", "f4"), ("f4", "i4")))
    pick = ... if "*" in declared else 0
    kernel.run(right[pick], threads=1)
    with pytest.raises(gpulab.LaunchError):
        kernel.run(swapped[pick], threads=1)


@pytest.mark.parametrize("each_compiler", ["cpu"], indirect=True)
def test_a_runtime_describes_structs_and_headers_as_clang_does(each_compiler, monkeypatch, tmp_path):
    (tmp_path / "body.h").write_text(
        "#define N 3\ntypedef float real;\ntypedef struct Inner Inner;\nstruct Inner { unsigned char a, b[2]; };\n"
        "typedef struct { char tag; /* { */ double m; real at[N]; Inner inner; struct Inner two[2]; float3 v; } Body;"
    )
    (tmp_path / "k.cl").write_text('#include "body.h"\nkernel void k(global Body* each, Body one, struct Inner i) {}')
    monkeypatch.setattr(toolchain, "ensure", lambda: pytest.fail("it went for clang"))
    by_runtime = gpulab.kernel(tmp_path / "k.cl")._compiled.signature.parameters
    monkeypatch.undo()
    toolchain.ensure()
    assert by_runtime == gpulab.kernel(tmp_path / "k.cl")._compiled.signature.parameters


@pytest.mark.parametrize("each_compiler", ["cpu"], indirect=True)
def test_a_kernel_runs_with_no_clang(each_compiler, monkeypatch):
    monkeypatch.setattr(toolchain, "ensure", lambda: pytest.fail("it went for clang"))
    source = "typedef float real;\nkernel void k(global real* a, global void* b, read_only image2d_t c, sampler_t d) {}"
    assert opencl(f"{source} // {uuid.uuid4()}").name == "k"
