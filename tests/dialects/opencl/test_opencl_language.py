"""OpenCL C 1.2, with one test body for the simulator, the CPU and the GPU."""

import numpy as np
import pytest
from places import on

import gpulab


def opencl(source, **options):
    return gpulab.kernel(source, "opencl", **options)


def launch(kernel, *arguments, device, **options):
    """Run it. On the simulator, trace it: correct code must have no finding."""
    if device != "sim":
        return kernel.run(*arguments, device=device, **options)
    trace = kernel.trace(*arguments, **options)
    assert trace.findings == []
    return trace


@on("opencl")
def test_work_item_functions(device):
    kernel = opencl(r"""
    #define ALONG(axis) (int8)(get_global_id(axis), get_local_id(axis), get_group_id(axis), get_local_size(axis), \
                               get_num_groups(axis), get_global_size(axis), get_global_offset(axis), get_work_dim())
    kernel void place(global int* out) {
        size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
        vstore8(ALONG(0), 3 * i, out); vstore8(ALONG(1), 3 * i + 1, out); vstore8(ALONG(2), 3 * i + 2, out);
    }""")
    out = np.zeros((2, 9, 10, 3, 8), np.int32)
    launch(kernel, out, global_size=(10, 9, 2), local_size=(5, 3, 1), device=device)
    for z, y, x in np.ndindex(2, 9, 10):
        axes = zip((x, y, z), (5, 3, 1), (10, 9, 2), strict=True)
        assert out[z, y, x].tolist() == [[i, i % n, i // n, n, size // n, size, 0, 3] for i, n, size in axes]


@on("opencl")
def test_local_and_constant_pointers(device):
    kernel = opencl("""constant int offsets[2] = {100, 200};
    inline int mirrored(local const int* tile, int t) { return tile[get_local_size(0) - 1 - t]; }
    kernel void reverse(global int* a, local int* first, local short* second, constant int* scale) {
        local int third[16];
        int t = get_local_id(0), i = get_global_id(0);
        first[t] = second[t] = third[t] = a[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = mirrored(first, t) * scale[1] + second[0] + mirrored(third, t) + offsets[t % 2];
    }""")
    a = np.arange(48, dtype=np.int32).reshape(3, 16)
    expected = a[:, ::-1] * 8 + a[:, :1] + [100, 200] * 8
    launch(kernel, a, gpulab.Local(64), gpulab.Local(32), np.int32([0, 7]), grid=3, block=16, device=device)
    assert (a == expected).all()


@on("opencl")
def test_structs_vectors_and_typedefs(device):
    kernel = opencl("""typedef float real;
    typedef struct { char tag; double mass; int counts[2]; } Body;
    kernel void mixed(global Body* bodies, Body extra, global float3* at, float3 shift, real scale, uchar4 bytes) {
        int i = get_global_id(0);
        Body body = bodies[i];
        body.mass += extra.mass;
        body.counts[1] = extra.counts[0] + extra.tag + bytes.z;
        bodies[i] = body;
        at[i] = at[i].zyx * scale + shift;
    }""")
    body = np.dtype([("tag", "i1"), ("mass", "f8"), ("counts", "i4", 2)], align=True)
    bodies, at = np.zeros(5, body), np.arange(20, dtype=np.float32).reshape(5, 4)
    bodies["mass"], expected = range(5), at[:, 2::-1] * 2 + (1, 2, 3)
    extra = np.array((3, 0.5, (40, 0)), body)[()]
    launch(kernel, bodies, extra, at, (1, 2, 3), 2.0, (0, 0, 200, 0), global_size=5, device=device)
    assert bodies["mass"].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert (bodies["counts"] == (0, 243)).all()
    assert (at[:, :3] == expected).all()


@on("opencl")
def test_a_vector_may_be_filled_a_component_at_a_time(device):
    kernel = opencl("""kernel void fill(global int4* out) {
        local int4 tile[8];
        int t = get_local_id(0);
        int4 v; int3 u;
        v.x = t; v.zy = (int2)(2, 1); v.x += 10;
        u.xy = v.xx; u.z = v.z; u = u.zyx;
        tile[t].w = u.x; tile[t].xyz = v.xyz;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[t].lo = tile[7 - t].wx;
        out[t].hi = tile[t].yz + u.z;
    }""")
    out = np.zeros((8, 4), np.int32)
    launch(kernel, out, grid=1, block=8, device=device)
    assert out.tolist() == [[2, 17 - t, 11 + t, 12 + t] for t in range(8)]


@on("opencl")
def test_atomics(device):
    kernel = opencl("""#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    kernel void tally(global int* a, global uint* u, global long* wide, volatile global float* sum) {
        int i = get_global_id(0);
        atomic_add(a, i); atomic_sub(a + 1, i); atomic_inc(a + 2); atomic_dec(a + 3);
        atomic_min(a + 4, 5 - i); atomic_max(a + 5, 5 - i); atomic_or(a + 6, i); atomic_xor(a + 7, i * i);
        atomic_max(u, 5 - i); atomic_and(u + 1, ~i); atomic_xchg(u + 2, 9);
        atom_add(wide, (long)i << 32);
        int seen = 0, old;
        do {
            old = seen;
            seen = atomic_cmpxchg((volatile global int*)sum, old, as_int(as_float(old) + 0.5f));
        } while (seen != old);
    }""")
    a, u, wide, total = np.zeros(8, np.int32), np.uint32([0, 255, 0]), np.zeros(1, np.int64), np.zeros(1, np.float32)
    launch(kernel, a, u, wide, total, grid=2, block=50, device=device)
    assert a.tolist() == [4950, -4950, 100, -100, -94, 5, 127, np.bitwise_xor.reduce(np.arange(100) ** 2)]
    assert (u.tolist(), wide[0], total[0]) == ([2**32 - 1, 128, 9], 4950 << 32, 50)


@on("opencl")
def test_async_copies(device):
    kernel = opencl("""kernel void gather(global const float* in, global float* out) {
        local float tile[40];
        event_t event = async_work_group_strided_copy(tile, in + get_group_id(0), 40, 2, 0);
        wait_group_events(1, &event);
        tile[get_local_id(0)] += 0.5f;
        barrier(CLK_LOCAL_MEM_FENCE);
        event = async_work_group_copy(out + 40 * get_group_id(0), tile, 40, 0);
        wait_group_events(1, &event);
    }""")
    data, out = np.arange(80, dtype=np.float32), np.zeros((2, 40), np.float32)
    launch(kernel, data, out, grid=2, block=16, device=device)
    assert (out == data.reshape(40, 2).T + 0.5 * (np.arange(40) < 16)).all()


@on("opencl")
def test_printf(device):
    kernel = opencl(r"""kernel void say(float x) {
        printf("%s %d%% %5.2f %ld\n", "text", -3, x, 1L << 40);
        printf("%.1v4hlf\n", (float4)(x, 1, 2, 3));
    }""")
    printed = launch(kernel, 1.5, global_size=1, device=device).printed
    assert printed == "text -3%  1.50 1099511627776\n1.5,1.0,2.0,3.0\n"


@pytest.mark.parametrize("device", ["sim", "cpu"])  # NVIDIA's runtime garbles this
def test_printf_of_several_vectors(device):
    kernel = opencl("""kernel void say(void) { printf("%v2hhd|%#v2hlx|%c", (char2)(-1, 2), (uint2)(255, 16), 'z'); }""")
    assert launch(kernel, global_size=1, device=device).printed == "-1,2|0xff,0x10|z"


@on("opencl")
def test_one_array_as_two_arguments_is_one_memory(device):
    kernel = opencl("kernel void twice(global int* a, global int* b, global int* c) { *a = 1; *c = *b + 1; }")
    a = np.zeros(4096, np.int32)
    launch(kernel, a, a, a[2048:], global_size=1, device=device)
    assert (a[0], a[2048], a.sum()) == (1, 2, 3)


@pytest.mark.parametrize("device", ["sim", "cpu"])  # NVIDIA's compiler keeps to C99, which needs the names
def test_parameters_may_have_no_names(device):
    a, kernel = np.zeros(1, np.int32), opencl("kernel void k(global int* a, global int*, int) { *a = 3; }")
    launch(kernel, a, a.copy(), 2, global_size=1, device=device)
    assert a[0] == 3


@on("opencl")
def test_one_array_as_constant_and_as_global(device):
    a = np.int32([4, 0])
    launch(opencl("kernel void k(constant int* c, global int* g) { g[1] = c[0]; }"), a, a, global_size=1, device=device)
    assert a.tolist() == [4, 4]


@on("opencl")
def test_a_constant_array_that_reaches_a_written_one_through_a_third(device):
    a = np.arange(1024, dtype=np.int32)
    kernel = opencl("kernel void k(constant int* c, global const int* g, global int* w) { *w = c[1] + *g; }")
    launch(kernel, a[:300], a[256:600], a[512:], global_size=1, device=device)
    assert a[512] == 257


@on("opencl")
def test_a_header_is_read_after_the_working_folder_has_been_deleted(device, tmp_path, monkeypatch):
    (tmp_path / "four.h").write_text("#define FOUR 4\n", encoding="utf-8")
    (folder := tmp_path / "course").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    kernel = opencl(f'#include "{tmp_path}/four.h"\nkernel void k(global int* a) {{ *a = FOUR; }}')
    launch(kernel, a := np.zeros(1, np.int32), global_size=1, device=device)
    assert a[0] == 4


@on("opencl")
def test_images(device):
    kernel = opencl("""constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void shift(read_only image2d_t in, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, 1 - read_imagef(in, edge, at + (int2)(1, get_image_height(in) - 4)).zyxw);
    }""")
    picture = np.random.default_rng(1).integers(0, 256, (3, 5, 4), np.uint8)
    out = np.zeros_like(picture)
    launch(kernel, picture, out, global_size=(5, 3), device=device)
    assert (out == 255 - picture[[0, 0, 1]][:, [1, 2, 3, 4, 4]][..., [2, 1, 0, 3]]).all()


@on("opencl")
def test_each_image_of_bytes_is_what_its_own_calls_make_it(device):
    source = """kernel void count(read_only image2d_t in, write_only image2d_t out) {
        write_imageui(out, (int2)(0), (uint4)(10 * read_imagef(in, (int2)(0)).x));
    }"""
    picture, out = np.full((1, 1, 4), 255, np.uint8), np.zeros((1, 1, 4), np.uint8)
    launch(opencl(source), picture, out, global_size=1, device=device)
    assert (out == 10).all()
    with pytest.raises(gpulab.LaunchError, match="`in` could be either"):
        opencl("#define IMAGE in\n" + source.replace("f(in", "f(IMAGE")).run(picture, out, global_size=1, device=device)


@on("opencl")
@pytest.mark.parametrize(
    "settings, expected",
    [
        ({"address": "clamp"}, [10, 20, 40]),
        ({"address": "border"}, [0, 20, 0]),
        ({"address": "wrap"}, [30, 20, 10]),
        ({"address": "mirror"}, [20, 20, 40]),
        ({"filter": "linear"}, [10, 22.5, 40]),
    ],
)
def test_samplers(device, settings, expected):
    kernel = opencl("""kernel void probe(read_only image2d_t in, sampler_t how, global float* at) {
        at[get_global_id(0)] = read_imagef(in, how, (float2)(at[get_global_id(0)], 0.5f)).x;
    }""")
    texture = gpulab.Texture(np.float32([[10, 20, 30, 40]]), normalized=True, **settings)
    at = np.float32([-1.5, 1.75, 4.5]) / 4
    launch(kernel, texture, texture, at, global_size=3, device=device)
    assert at.tolist() == expected


@on("opencl")
def test_a_required_work_group_size_is_the_default(device):
    kernel = opencl("""__attribute__((reqd_work_group_size(6, 1, 1)))
        kernel void sized(global int* out) { out[get_global_id(0)] = get_local_size(0); }""")
    out = np.zeros(12, np.int32)
    launch(kernel, out, global_size=12, device=device)
    assert (out == 6).all()


@on("opencl")
def test_benchmark_times_each_launch_and_keeps_the_arrays(device):
    a = np.zeros(64, np.int32)
    timed = opencl("kernel void up(global int* a) { a[get_global_id(0)]++; }").benchmark(
        a, global_size=64, repeats=3, device=device
    )
    assert len(timed.times) == 3 and min(timed.times) > 0 and not a.any()
