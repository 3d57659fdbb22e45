"""Buffers, uniforms, images and samplers reach a shader as they were given, on every device."""

import random

import numpy as np
import pytest
from places import on

import gpulab
from gpulab.dialects.glsl import interface, workarounds
from gpulab.model.dtypes import leaves
from gpulab.model.source import Source


def shader(text, size="local_size_x = 1"):
    return gpulab.kernel(f"#version 450\nlayout({size}) in;\n{text}", "glsl")


def parameters(kernel):
    return {parameter.name: parameter for parameter in kernel._compiled.signature.parameters}


def test_positions_are_buffers_by_binding_then_uniforms_as_declared_used_or_not():
    kernel = shader("""
        uniform int zebra;
        layout(binding = 7) buffer Late { float late[]; };
        layout(std140, binding = 0) uniform Settings { vec2 centre; float apple; };
        layout(binding = 2) readonly buffer Early { float early[]; };
        layout(r32f) uniform image2D picture;
        uniform sampler2D photo;
        void main() {}""")
    assert list(parameters(kernel)) == ["early", "late", "zebra", "centre", "apple", "picture", "photo"]
    assert [name for name, parameter in parameters(kernel).items() if parameter.writable] == ["late", "picture"]


def test_macros_conditions_and_constants_are_followed():
    kernel = gpulab.kernel(
        """/* uniform int in_a_comment; */
        #version 440
        #define SIDE (1 << 3)
        #define BUFFER(n, name) layout(binding = n) buffer name##_block { float name[]; }
        const ivec2 HALO = ivec2(SIDE / 3, 1);
        const uint WIDE = max(SIDE, 2) + 2 * HALO.x;
        layout(local_size_x = SIDE, local_size_y = SIDE > 4 ? 4 : 1) in;
        BUFFER(1, second); BUFFER(0, \\
            first);
        #if defined(SIDE) && !defined NOTHING && __VERSION__ < 450
        uniform float kept;
        #elif 1
        uniform float dropped;
        #else
        #error not reached
        #endif
        struct Pair { float a, b; };
        Pair make() { return Pair(1, 2); }
        float own[2] = {1, 2};
        shared vec2 tile[gl_WorkGroupSize.y][WIDE];
        void main() { tile[0][0].x = make().a; }""",
        "glsl",
    )
    signature = kernel._compiled.signature
    assert list(parameters(kernel)) == ["first", "second", "kept"]
    assert (signature.block, signature.shared_bytes) == ((8, 4, 1), 4 * 12 * 8)


@pytest.mark.parametrize(
    "declarations, signature",
    [
        ("precision highp float; uniform highp float[3] w, v[2];", "float[3] w, float[2][3] v"),
        ("uniform struct L { int a; } l; L make(in float[2] x) { { } return L(1); }", "L l"),
        ("const int N = 0x10 + 010 + int(2u), M = N > 3 ^^ false ? N % 7 : -1; uniform int w[M];", "int[5] w"),
        ("const int a[] = {1, 2}; const vec2 c = normalize(vec3(a[1]).xy); uniform vec2 q = c;", "vec2 q"),
        ("#define N /* a\n b */ 4\n// c \\\nuniform int no;\n#pragma\nuniform float w[N];", "float[4] w"),
        ("layout(constant_id = 0) const int a = 1, set = 2; uniform int w[set];", "int[2] w"),
        (
            "#define B(s, n) layout(set = s, \\\n binding = (0)) buffer n##_ { int n[]; }\nB(1, x); B(0, y);",
            "int[] y, int[] x",
        ),
    ],
)
def test_each_form_of_declaration_is_read(declarations, signature):
    assert str(shader(f"{declarations}\nvoid main() {{}}")._compiled.signature) == f"main({signature})"


@on("glsl")
def test_a_packed_block_has_the_usual_layout_whatever_the_default(device):
    array = np.zeros(2, np.float32)
    kernel = shader("layout(std140) buffer; layout(packed) buffer A { float a[]; }; void main() { a[1] = 5; }")
    kernel.run(array, grid=1, device=device)
    assert array.tolist() == [0, 5]


def test_a_shader_compiles_in_a_folder_that_has_been_deleted(tmp_path, monkeypatch):
    (folder := tmp_path / "course").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    assert shader(f"void main() {{}} // {tmp_path}").name == "main"


def random_members(choose, prefix, structs):
    """Declarations, and an expression for each of their numbers in the order of memory."""
    declarations, paths = [], []
    for index in range(choose.randint(1, 4)):
        columns, rows, letter = choose.randint(2, 4), choose.randint(2, 4), choose.choice(["", "", "d"])
        kinds = {
            choose.choice(["float", "int", "uint", "double"]): [""],
            f"{letter}vec{rows}": [f"[{r}]" for r in range(rows)],
            f"{letter}mat{columns}x{rows}": [f"[{c}][{r}]" for c in range(columns) for r in range(rows)],
            **structs,
        }
        kind, shape = choose.choice(list(kinds)), choose.choice([(), (), (2,), (2, 2)][: 3 if structs else 4])
        declarations.append(f"{kind} {prefix}{index}{''.join(f'[{n}]' for n in shape)};")
        for place in np.ndindex(shape):
            paths += [f"{prefix}{index}{''.join(f'[{n}]' for n in place)}{end}" for end in kinds[kind]]
    return " ".join(declarations), paths


@on("glsl")
@pytest.mark.parametrize(
    "seed, holder", [*enumerate(["layout(std430) buffer", "layout(std140) buffer", "layout(std140) uniform", ""] * 2)]
)
def test_random_types_lie_where_each_compiler_looks(device, seed, holder):
    choose = random.Random(seed)
    inner, inner_paths = random_members(choose, "s", {})
    members, paths = random_members(choose, "m", {"Inner": [f".{path}" for path in inner_paths]})
    members, paths = f"{members} Inner tail;", paths + [f"tail.{path}" for path in inner_paths]
    declared = f"{holder} Given {{ {members} }};" if holder else "uniform " + members.replace("; ", "; uniform ")
    copies = "".join(f"seen[{index}] = float({path});\n" for index, path in enumerate(paths))
    kernel = shader(
        f"struct Inner {{ {inner} }};\nbuffer Seen {{ float seen[]; }};\n{declared}\nvoid main() {{{copies}}}"
    )
    given, counter = {}, iter(range(1, len(paths) + 1))
    for name, parameter in list(parameters(kernel).items())[1:]:
        array = np.zeros(2 ** parameter.type_name.count("["), parameter.dtype)
        for offset, scalar in leaves(np.dtype((array.dtype, array.shape))):
            np.ndarray((), scalar, array, offset)[...] = next(counter)
        given[name] = array if parameter.kind == "array" else array[0]
    seen = np.zeros(len(paths), np.float32)
    kernel.run(seen, args=given, grid=1, device=device)
    assert seen.tolist() == list(range(1, len(paths) + 1))


@on("glsl")
def test_uniforms_take_python_values(device):
    kernel = shader("""
        buffer Seen { vec4 seen[]; };
        uniform bool flag; uniform ivec2 size; uniform mat2 turn; uniform float weights[8]; uniform uint unused;
        layout(std140, row_major) uniform Block { mat2x3 by_rows; layout(offset = 64) float far; };
        void main() {
            seen[0] = vec4(flag, size, far);
            seen[1] = vec4(turn * vec2(1, 10), weights[size.x], weights[7]);
            seen[2] = vec4(by_rows[1], turn[size.x - 1][0]);
        }""")
    seen = np.zeros((3, 4), np.float32)
    kernel.run(
        seen, True, (2, -3), [[1, 2], [3, 4]], [5, 6, 7], 0, np.arange(6).reshape(3, 2), 9, grid=1, device=device
    )
    assert seen.tolist() == [[1, 2, -3, 9], [31, 42, 7, 0], [1, 3, 5, 3]]


@on("glsl")
@pytest.mark.parametrize("count", [0, 1, 7])
def test_length_counts_the_elements_given(device, count):
    kernel = shader("""
        buffer Queue { int lengths[3]; float items[]; };
        struct Point { vec3 at; };
        readonly buffer Points { Point points[]; } p;
        writeonly buffer Plain { uint plain[]; };
        #define LENGTH(array) array.length()
        void main() { lengths = int[](items.length(), p.points.length(), LENGTH(plain)); }""")
    lengths, points = np.full(3, -1, np.int32), np.zeros((count + 1, 4), np.float32)
    kernel.run(lengths, np.zeros(count, np.float32), points, np.zeros(count, np.uint32), grid=1, device=device)
    assert lengths.tolist() == [count, count + 1, count]


@on("glsl")
def test_one_array_as_two_arguments_is_one_memory(device):
    kernel = shader("""
        coherent buffer A { int data[]; } a;
        coherent buffer B { int data[]; } b;
        void main() { a.data[16] = 5; memoryBarrierBuffer(); b.data[1] = b.data[0] + 1; }""")
    array = np.zeros(32, np.int32)
    kernel.run(args={"a": array, "b": array[16:]}, grid=1, device=device)
    assert array[16:18].tolist() == [5, 6]


@on("glsl")
def test_two_blocks_with_one_binding_are_one_argument(device):
    kernel = shader("""
        layout(binding = 0) readonly buffer Vectors { vec4 vectors[]; };
        layout(binding = 0) buffer Floats { float floats[]; };
        void main() { floats[0] = vectors[1].y + vectors.length(); }""")
    array = np.arange(8, dtype=np.float32)
    kernel.run(array, grid=1, device=device)
    assert array[0] == 7


@on("glsl")
def test_a_shader_from_godot_runs(device):
    kernel = gpulab.kernel(
        """#[compute]
        #version 450
        layout(local_size_x = 2, local_size_y = 1, local_size_z = 1) in;
        layout(set = 1, binding = 0, std430) restrict buffer Second { float data[]; } second;
        layout(binding = 0, set = 0) restrict readonly buffer First { float data[]; } first;
        layout(push_constant, std430) uniform Params { float scale; float shifts[2]; } params;
        layout(constant_id = 0) const int EXTRA = 100;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            second.data[i] = first.data[i] * params.scale + params.shifts[i] + EXTRA;
        }""",
        "glsl",
    )
    second = np.zeros(2, np.float32)
    kernel.run(np.float32([1, 2]), second, 3, [10, 20], grid=1, device=device)
    assert second.tolist() == [113, 126]


@on("glsl")
@pytest.mark.parametrize(
    "format, letter, dtype, shape",
    [
        ("rgba32f", "", np.float32, (3, 5, 4)),
        ("rg16f", "", np.float16, (3, 5, 2)),
        ("rgba8", "", np.uint8, (3, 5, 4)),
        ("r8", "", np.uint8, (3, 5)),
        ("r16_snorm", "", np.int16, (3, 5)),
        ("r32i", "i", np.int32, (3, 5)),
        ("rg8i", "i", np.int8, (3, 5, 2)),
        ("r16ui", "u", np.uint16, (3, 5)),
    ],
)
def test_images(device, format, letter, dtype, shape):
    """Outside an image a load gives zero and a store does nothing."""
    kernel = shader(
        f"""layout({format}) readonly uniform {letter}image2D src;
        layout({format}) writeonly uniform {letter}image2D dst;
        void main() {{
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(dst, at, 2 * imageLoad(src, ivec2(imageSize(src).x - 2 - at.x, at.y)));
        }}""",
        "local_size_x = 8, local_size_y = 4",
    )
    src = (np.arange(np.prod(shape)).reshape(shape) - 9 * (np.dtype(dtype).kind != "u")).astype(dtype)
    dst = np.ones_like(src)
    kernel.run(src, dst, grid=1, device=device)
    assert (dst[:, :4] == 2 * src[:, 3::-1]).all()
    assert not dst[:, 4].reshape(3, -1)[:, :3].any()


@on("glsl")
def test_image_atomics(device):
    kernel = shader(
        "layout(r32ui) uniform uimage2D bins;\n"
        "void main() { imageAtomicAdd(bins, ivec2(gl_LocalInvocationIndex % 4, 1), 2u); }",
        "local_size_x = 40",
    )
    bins = np.zeros((2, 3), np.uint32)
    kernel.run(bins, grid=1, device=device)
    assert bins.tolist() == [[0, 0, 0], [20, 20, 20]]


@on("glsl")
@pytest.mark.parametrize("filter", ["nearest", "linear"])
@pytest.mark.parametrize(
    "address, padding", [("clamp", "edge"), ("wrap", "wrap"), ("mirror", "symmetric"), ("border", "constant")]
)
def test_samplers(device, filter, address, padding):
    kernel = shader(
        """buffer Places { vec2 places[]; };
        buffer Seen { vec4 seen[]; };
        uniform sampler2D photo;
        void main() {
            uint i = gl_LocalInvocationIndex;
            vec2 at = places[i] / textureSize(photo, 0);
            seen[i] = vec4(texture(photo, at).r, textureLodOffset(photo, at, 0, ivec2(1, -1)).r,
                           textureGather(photo, at).z, texelFetch(photo, ivec2(i % 4, 1), 0).r);
        }""",
        "local_size_x = 32",
    )
    photo = np.random.default_rng(2).random((3, 4), np.float32)
    places = (np.random.default_rng(3).integers(-10, 16, (32, 2)) / 2 + 0.25).astype(np.float32)
    padded = np.pad(photo, 12, padding)

    def texel(at, dx=0, dy=0):
        x, y = np.floor(at).astype(int).T
        return padded[y + dy + 12, x + dx + 12]

    def sample(at):
        if filter == "nearest":
            return texel(at)
        u, v = ((at - 0.5) % 1).T
        return sum(texel(at - 0.5, i, j) * (1 - u, u)[i] * (1 - v, v)[j] for i in (0, 1) for j in (0, 1))

    seen = np.zeros((32, 4), np.float32)
    kernel.run(places, seen, gpulab.Texture(photo, filter, address), grid=1, device=device)
    expected = [sample(places), sample(places + np.array([1, -1])), texel(places - 0.5, 1), np.tile(photo[1], 8)]
    np.testing.assert_allclose(seen.T, expected, atol=1e-5)


@on("glsl")
def test_a_photo_of_bytes_is_read_from_0_to_1(device):
    kernel = shader("""
        buffer Seen { vec4 seen; };
        uniform sampler2D photo;
        void main() { seen = texelFetch(photo, ivec2(0, 1), 0); }""")
    seen, photo = np.zeros(4, np.float32), np.uint8([[[1, 2, 3]], [[255, 0, 51]]])
    kernel.run(seen, gpulab.Texture(photo), grid=1, device=device)
    np.testing.assert_allclose(seen, [1, 0, 0.2, 1], atol=1e-6)


@pytest.mark.parametrize("kind", ["cpu", "sim"])
def test_a_uniform_with_an_initial_value_may_be_left_out(kind):
    source = """#version 430
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer A { float a[]; };
    const int HALF = 2;
    uniform float k = floor(1.5) / HALF, zero = 0;
    uniform bool on = true;
    uniform vec3 v = vec3(1, 2, max(3, 2.0) / 2 + vec2(1, 3).y / 2);
    uniform float w[] = float[](4, max(5, 1), -6);
    uniform ivec2 steps[2] = {ivec2(7), ivec2(8, 9),};
    void main() { a[0] = k; a[1] = on ? v.z : zero; a[2] = w[1] + w[2]; a[3] = steps[0].y * steps[1].y; }"""
    shader, a = gpulab.kernel(source, dialect="glsl"), np.zeros(4, np.float32)
    shader.run(a, grid=1, device=kind)
    assert a.tolist() == [0.5, 3, -1, 63]
    shader.run(a, 8, args={"on": False}, grid=1, device=kind)
    assert a.tolist() == [8, 0, -1, 63]


@pytest.mark.parametrize(
    "kind, expression, value",
    [
        ("uint", "~0u >> 30", 3),
        ("uint", "EVERY / 2", 2**31 - 1),
        ("uint", "max(1u, -1)", 2**32 - 1),
        ("int", "0xFFFFFFFF", -1),
        ("int", "-8 >> 1u", -4),
        ("int", "int(1u > -1)", 0),
        ("int", "-7 / 2", -3),
        ("double", "gl_WorkGroupSize.x - 2", 2**32 - 1),
        ("float", "PAIR.y / 2", 1.5),
        ("float", "(true ? 1 : 2.0) / 2", 0.5),
        ("float", "(false ? PAIR : ivec2(1)).x / 2", 0.5),
        ("uint", "(true ? -2 : 1u) / 2", 2**31 - 1),
        ("int", "EVERY + 1 == 0 ? 7 : 64 / int(EVERY + 1)", 7),
    ],
)
def test_an_initial_value_follows_the_types_of_glsl(kind, expression, value):
    kernel = shader(f"""
        buffer A {{ {kind} a[]; }};
        const uint EVERY = -1;
        const vec2 PAIR = ivec2(1, 3);
        uniform {kind} given = {expression};
        void main() {{ a[0] = given; a[1] = {expression}; }}""")
    both = np.zeros(2, {"uint": "u4", "int": "i4", "float": "f4", "double": "f8"}[kind])
    kernel.run(both, grid=1, device="cpu")
    assert both.tolist() == [value, value]


def test_a_number_in_a_list_must_fit_its_uniform():
    with pytest.raises(gpulab.LaunchError, match="does not fit"):
        shader("uniform float w[2]; void main() {}").run([1e300, 1], grid=1, device="sim")


@on("glsl")
@pytest.mark.parametrize("holder", ["uniform {}", "layout(std140) uniform Given {{ {} }};"])
@pytest.mark.parametrize(
    "kind, shape, lights",
    [
        ("int", "[2]", [(1, 2.5, 3), (4, 5.5, 6)]),
        ("float", "[2]", [(1, (2.5, 3)), (4, (5.5, 6))]),
        ("uint", "[1][2]", [[(1, (2.5, 3)), (4, 5.5, 6)]]),
    ],
)
def test_a_list_of_structs_fills_a_uniform(device, holder, kind, shape, lights):
    last = "lights" + shape.replace("1", "0").replace("2", "1")
    kernel = shader(f"""
        struct Light {{ {kind} count; vec2 place; }};
        buffer A {{ float a[]; }};
        {holder.format(f"Light lights{shape};")}
        void main() {{ a[0] = {last}.count; a[1] = {last}.place.x; a[2] = {last}.place.y; }}""")
    kernel.run(a := np.zeros(3, np.float32), lights, grid=1, device=device)
    assert a.tolist() == [4, 5.5, 6]


@on("glsl")
@pytest.mark.parametrize("macro, value", [("GL_ARB_gpu_shader5", 2), ("GL_ARB_no_such_extension", 3)])
def test_a_uniform_under_a_drivers_macro_is_an_argument(device, macro, value):
    kernel = gpulab.kernel(
        f"""#version 450
        #ifndef GL_ARB_compute_shader
        #error It needs compute shaders.
        #endif
        #ifdef {macro}
        uniform With {{ float with; }};
        #define CHOSEN with
        #else
        uniform float without;
        #define CHOSEN without
        #endif
        layout(local_size_x = 1) in;
        buffer A {{ float a[]; }};
        void main() {{ a[0] = CHOSEN; }}""",
        "glsl",
    )
    assert list(parameters(kernel)) == ["a", "with", "without"]
    kernel.run(a := np.zeros(1, np.float32), 2, 3, grid=1, device=device)
    assert a.tolist() == [value]


@on("glsl")
@pytest.mark.parametrize("macro, length", [("GL_ARB_gpu_shader5", 2), ("GL_ARB_no_such_extension", 3)])
def test_a_buffer_under_a_drivers_macro_has_its_length(device, macro, length):
    text = f"""#version 450
        layout(local_size_x = 1) in;
        buffer A {{ int a[]; }};
        #ifdef {macro}
        buffer With {{ int with[]; }};
        void main() {{ a[0] = with.length(); }}
        #else
        buffer Without {{ int without[]; }};
        void main() {{ a[0] = without.length(); }}
        #endif"""
    for_nvidia = workarounds.with_lengths_kept(interface.read(Source.of(text)))  # any driver must take it
    for each in (text, for_nvidia)[: 1 if device == "gpu" else 2]:
        arrays = [np.zeros(size, np.int32) for size in (1, 2, 3)]
        gpulab.kernel(each.replace("gpulab_main", "own_main"), "glsl").run(*arrays, grid=1, device=device)
        assert arrays[0].tolist() == [length]


def test_a_type_that_a_driver_would_choose_is_refused():
    text = "#ifdef GL_ARB_gpu_shader_fp64\n#define real double\n#else\n#define real float\n#endif\n"
    with pytest.raises(gpulab.CompileError, match="Line 8: what `scale` holds depends on"):
        shader(f"{text}uniform real scale; void main() {{}}")
