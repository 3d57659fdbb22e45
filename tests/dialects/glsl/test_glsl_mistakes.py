"""What learners get wrong in GLSL, and what they are told."""

import numpy as np
import pytest
from places import on

import gpulab
from gpulab.dialects.glsl import toolchain
from gpulab.model.errors import NotSimulated

HEAD = "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;\n"


def shader(*lines):
    """The first of these lines is line 3."""
    return gpulab.kernel(HEAD + "\n".join(lines), "glsl")


def found(trace):
    return [(f.kind, f.severity, {f.line, f.other_line or f.line}) for f in trace.findings]


@pytest.mark.parametrize(
    "declaration, array, words",
    [
        ("buffer B { vec3 p[]; };", np.zeros((4, 3), "f4"), ["std430", "stride of 16 bytes", "(n, 4)"]),
        ("buffer B { vec3 p[]; };", np.zeros(12, "f4"), ["stride of 16 bytes"]),
        ("buffer B { vec3 p[]; };", np.zeros(4, "f4, f4, f4"), ["stride of 16 bytes", "take 12"]),
        ("layout(std140) buffer B { float p[]; };", np.zeros(16, "f4"), ["std140", "stride of 16 bytes, not 4"]),
        ("uniform B { float p[4]; };", np.zeros(4, "f4"), ["std140", "stride of 16 bytes"]),
        ("buffer B { mat3 p[]; };", np.zeros((4, 3, 3), "f4"), ["stride of 48 bytes"]),
        ("struct S { float m; vec3 v; }; buffer B { S p[]; };", np.zeros((4, 4), "f4"), ["stride of 32 bytes"]),
        ("struct S { int m; vec2 v; }; buffer B { S p[]; };", np.zeros(4, "i4, 2f4, f4"), ["v at 8", "f1 at 4"]),
        ("struct S { int m; vec2 v; }; buffer B { S p[]; };", np.zeros(4, "i4, f4, f4, f4"), ["v at 8"]),
        ("buffer B { vec4 p[]; };", np.zeros(10, "f4"), ["multiple of 4"]),
        ("buffer B { int n; };", 5, ["np.array([5], np.int32)", "uniform"]),
        ("uniform int p[2];", [float("nan"), 1], ["whole number"]),
        ("buffer B { float p[8]; };", np.zeros(5, "f4"), ["holds 8", "holds 5"]),
        ("buffer B { float p[]; };", np.zeros(5), ["astype(np.float32)"]),
        ("layout(rgba8) uniform image2D p;", np.zeros((4, 4, 3), "u1"), ["(height, width, 4)"]),
        ("layout(r32f) uniform image2D p;", np.zeros(16, "f4"), ["(height, width)"]),
        ("uniform sampler2D p;", gpulab.Texture(np.zeros((2, 2), "i4")), ["astype(np.float32)"]),
        ("uniform isampler2D p;", gpulab.Texture(np.zeros((2, 2), "i4"), "linear"), ["nearest"]),
    ],
)
def test_an_array_that_would_be_misread_is_refused(declaration, array, words):
    with pytest.raises(gpulab.LaunchError) as raised:
        shader(declaration, "void main() {}").run(array, grid=1, device="sim")
    assert [word for word in words if word not in str(raised.value)] == []


@on("glsl")
def test_padding_may_be_spelled_out(device):
    array = np.zeros(2, [("m", "i4"), ("padding", "i4"), ("v", "f4", 2)])
    kernel = shader("struct S { int m; vec2 v; }; buffer B { S p[]; };", "void main() { p[1] = S(1, vec2(2, 3)); }")
    kernel.run(array, grid=1, device=device)
    assert (array["m"].tolist(), array["v"].tolist()) == ([0, 1], [[0, 0], [2, 3]])


@pytest.mark.parametrize("compiler", ["as installed", "cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "source, line, words",
    [
        (HEAD + "void main() {\n  int i = threadIdx.x;\n}", 4, "gl_LocalInvocationID"),
        (HEAD + "buffer B { float out[]; };\nvoid main() {}", 3, "reserved"),
        (HEAD + "uniform float x[];\nvoid main() {\n}", 3, "needs a size"),
        (HEAD + "buffer B { float a[]; float b[]; };\nvoid main() {}", 3, "must come last"),
        (HEAD + "void main() {\n  float4 v;\n}", 4, "vec4"),
        (HEAD + "uniform flaot x;\nvoid main() {}", 3, "flaot"),
        ("#[compute]\n" + HEAD + "#line 90\nvoid main() {\n  missing = 1;\n}", 6, "missing"),
        ("layout(local_size_x = 1) in;\nvoid main() {}", 1, "#version 430"),
        ("#version 330\nvoid main() {}", 1, "#version 430"),
        ("#version 430\nvoid main() {}", 2, "local_size_x"),
        ("#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}", 2, "local_size_x = 64"),
        (HEAD + "uniform texture2D t;\nvoid main() {}", 3, "sampler2D"),
        (HEAD + "layout(binding = 0) uniform atomic_uint n;\nvoid main() {}", 3, "atomicAdd"),
        (HEAD + '#include "other.glsl"\nvoid main() {}', 3, "no #include"),
        (HEAD + "#define A(x) x x x x x x x x\nA(A(A(A(A(A(A(A(;))))))))", 4, "too much text"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_compile_error_is_at_the_learners_line(monkeypatch, compiler, source, line, words):
    if compiler != "as installed":
        device = gpulab.runtime.discovery.choose("glsl", compiler)
        monkeypatch.setattr(toolchain, "find", lambda: None)
        monkeypatch.setattr("gpulab.dialects.glsl.devices.discover", lambda: ([device], []))
    with pytest.raises(gpulab.CompileError) as raised:
        gpulab.kernel(source, "glsl")
    assert raised.value.line == line
    assert words in str(raised.value)


def test_a_memory_barrier_alone_orders_nothing():
    kernel = shader(
        "buffer B { int a[]; }; shared int tile[64];",
        "void main() { uint i = gl_LocalInvocationIndex;",
        "  tile[i] = a[i];",
        "  memoryBarrierShared();",
        "  a[i] = tile[63 - i]; }",
    )
    trace = kernel.trace(np.arange(64, dtype=np.int32), grid=1)
    assert found(trace) == [("race", "error", {5, 7})]
    assert all(word in trace.findings[0].message for word in ("invocation", "`tile`", "barrier()"))


def test_a_2d_group_indexed_by_x_alone_races():
    kernel = shader("buffer B { int a[]; };", "void main() { a[gl_GlobalInvocationID.x] += 1; }")
    assert set(map(str, found(kernel.trace(np.zeros(8, np.int32), grid=1)))) == {str(("race", "error", {4}))}


def test_returning_before_a_barrier_is_an_error():
    kernel = shader("void main() {", "  if (gl_LocalInvocationIndex > 40) return;", "  barrier();", "}")
    (finding,) = kernel.trace(grid=1).findings
    assert (finding.kind, finding.severity, finding.line) == ("barrier-divergence", "error", 5)


@pytest.mark.parametrize(
    "statement, name, severity",
    [
        ("float own[4] = float[](n, n, n, n); items[0] = own[n];", "own", "error"),
        ("vec4 v = vec4(n); items[0] = v[n];", "v", "error"),
        ("items[0] = head[n];", "head", "error"),
        ("items[0] = weights[n];", "weights", "error"),
        ("items[0] = texelFetch(photo, ivec2(n, 0), 0).r;", "photo", "error"),
        ("items[0] = imageLoad(picture, ivec2(n, 0)).r;", "picture", "warning"),
    ],
)
def test_each_variable_has_bounds_of_its_own(statement, name, severity):
    kernel = shader(
        "buffer B { float head[4]; float items[]; }; uniform float weights[4]; uniform int n;",
        "uniform sampler2D photo; layout(r32f) uniform image2D picture;",
        "void helper() {",
        statement,
        "} void main() { if (gl_LocalInvocationIndex == 0) helper(); }",
    )
    head, items, weights, photo, picture = np.zeros((5, 4, 4), np.float32)
    trace = kernel.trace(head[0], items, weights[0], 4, gpulab.Texture(photo), picture, grid=1)
    assert found(trace) == [("out-of-bounds", severity, {6})]
    assert f"`{name}`" in trace.findings[0].message


def test_a_sum_that_was_never_set_to_zero_is_found():
    kernel = shader(
        "buffer B { float a[]; };",
        "void main() { float sum, best;",
        "  for (int i = 0; i < 4; i++) { float x = a[i]; if (i == 0 || x > best) best = x; }",
        "  for (int i = 0; i < 4; i++) sum += a[i];",
        "  a[4 + gl_LocalInvocationIndex] = sum / best; }",
    )
    trace = kernel.trace(np.ones(68, np.float32), grid=1)
    assert found(trace) == [("uninitialized", "error", {6})]


def test_reading_some_components_does_not_race_with_writing_others():
    kernel = shader(
        "buffer B { vec4 p[]; };",
        "void main() { uint i = gl_LocalInvocationIndex; p[i].zw = p[63 - i].xy; }",
    )
    assert kernel.trace(np.arange(256, dtype=np.float32), grid=1).findings == []


def test_what_the_simulator_lacks_is_named_with_its_line():
    kernel = shader("buffer B { int a; }; uniform sampler2D t;", "void main() {", "a = textureQueryLevels(t); }")
    with pytest.raises(NotSimulated, match="Line 5 uses OpImageQueryLevels"):
        kernel.trace(np.zeros(1, np.int32), gpulab.Texture(np.zeros((2, 2), np.float32)), grid=1)


@on("glsl")
@pytest.mark.parametrize("outer, inner", [(1, 60_000), (1, 70_000), (300, 300)])
def test_a_long_loop_gives_the_right_answer_or_an_error(device, outer, inner):
    kernel = gpulab.kernel(
        """#version 430
        layout(local_size_x = 1) in;
        buffer B { uint count[]; }; uniform int outer, inner;
        void main() {
            uint sum = 0;
            for (int i = 0; i < outer; i++) { for (int j = 0; j < inner; j++) sum += j & 1; barrier(); }
            count[0] = sum;
            return;
        }""",
        "glsl",
    )
    count = np.zeros(1, np.uint32)
    try:
        kernel.run(count, outer, inner, grid=1, device=device)
    except gpulab.KernelTimeout as error:
        assert (device, count[0]) == ("cpu", 0) and outer * inner > 65_535 and "65,535" in str(error)
        assert "timeout=" not in str(error)
    else:
        assert count[0] == outer * inner // 2


def test_a_slow_shader_costs_only_the_worker():
    kernel = shader(
        "buffer B { uint a[]; }; uniform int n;",
        "void main() { for (int i = 0; i < n; i++) atomicAdd(a[0], 1u); }",
    )
    count = np.zeros(1, np.uint32)
    with pytest.raises(gpulab.KernelTimeout):
        kernel.run(count, 60_000, grid=60_000, device="cpu", timeout=0.3)
    kernel.run(count, 2, grid=1, device="cpu")
    assert count[0] == 128


@pytest.mark.parametrize("members", ["int a[];", "int n; int a[];"], ids=["alone", "last in its block"])
def test_a_write_past_the_end_is_reported_on_the_cpu(members):
    def launch(body, size):
        head = f"#version 430\nlayout(local_size_x = 8) in;\nlayout(std430) buffer B {{ {members} }};\n"
        head += "#define SIZE(x) x.length()\n" * ("SIZE" in body)
        shader = gpulab.kernel(f"{head}void main() {{ {body} }}", "glsl")
        a = np.zeros(size, np.int32)
        shader.run(*[np.zeros(1, np.int32)] * ("n;" in members), a, grid=1, device="cpu")
        return a.tolist()

    with pytest.raises(gpulab.KernelFault, match=r"(?s)wrote outside `a`.*writes a\[6\]"):
        launch("a[gl_LocalInvocationID.x] = 1;", 6)
    assert launch("a[gl_LocalInvocationID.x] = 1;", 8) == [1] * 8
    assert launch("a[0] = a.length();", 2) == launch("a[0] = SIZE(a);", 2) == [2, 0]
