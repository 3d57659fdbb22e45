"""Textures of every geometry and setting give what a GPU gives, inside and outside their edges."""

import itertools
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from gpulab.model.launch import Texture
from gpulab.model.source import Source
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim import Build, Options, Session

sys.path.insert(0, str(Path(__file__).parent))
import recording

THREADS = 256
SHAPES = {"1d": (1, 1, 7), "2d": (1, 5, 7), "3d": (3, 5, 7), "a1d": (3, 1, 7), "a2d": (3, 5, 7), "cube": (6, 4, 4)}
MODES = ["wrap", "clamp", "mirror", "border"]
KERNEL = """.version 7.8
.target sm_80
.address_size 64
.visible .entry k(.param .u64 handle, .param .u64 places, .param .u64 results) {{
    .reg .u64 texture, from, to;
    .reg .b32 i, j, x<4>, c<4>;
    ld.param.u64 texture, [handle]; ld.param.u64 from, [places]; ld.param.u64 to, [results];
    mov.u32 i, %tid.x; mov.u32 j, %ctaid.x; mad.lo.u32 i, j, 32, i;
    mad.wide.u32 from, i, 16, from; mad.wide.u32 to, i, 16, to;
    ld.global.v4.b32 {{x0, x1, x2, x3}}, [from];
    {} {{c0, c1, c2, c3}}, [texture, {{{}}}];
    st.global.v4.b32 [to], {{c0, c1, c2, c3}};
}}"""


class Case(NamedTuple):
    geometry: str
    dtype: str = "f4"
    channels: int = 1
    filter: str = "nearest"
    modes: tuple = ("clamp",) * 3
    normalized: bool = False
    result: str = "f32"
    name: str = "tex"

    def __str__(self):
        return " ".join(map(str, self))

    @property
    def ptx(self):
        count = {"1d": 1, "2d": 2, "a1d": 2}.get(self.geometry, 4)
        return KERNEL.format(
            f"{self.name}.{self.geometry}.v4.{self.result}.f32", ", ".join(f"x{n}" for n in range(count))
        )

    def inputs(self):
        """Small whole numbers, read just past quarters of a texel, so that no rounding is in doubt."""
        rng, sizes = np.random.default_rng(zlib.crc32(str(self).encode())), SHAPES[self.geometry]
        texels = rng.integers(0 if "u" in self.dtype else -128, 128, (*sizes, self.channels)).astype(self.dtype)
        places = rng.integers(-70, 70, (THREADS, 4)) // rng.choice([1, 3], (THREADS, 1)) / 4 + 2**-10
        places = (places / (*sizes[::-1], 1) if self.normalized else places).astype(np.float32)
        if self.geometry == "cube":
            places = rng.normal(size=places.shape).astype(np.float32)
        elif self.geometry[0] == "a":
            places = np.roll(places, 1, axis=1)
            places.view(np.uint32)[:, 0] = rng.integers(0, 5, THREADS)
        return texels, places


def cases():
    filters = "nearest", "linear"
    for index, (geometry, filter) in enumerate(itertools.product(("1d", "2d", "3d", "a1d", "a2d"), filters)):
        yield Case(geometry, filter=filter, modes=("border", "clamp", "border"))
        for turn in (index, index + 2) if geometry == "2d" else (index,):
            yield Case(geometry, filter=filter, modes=tuple(np.roll(MODES, turn)[:3].tolist()), normalized=True)
    yield Case("2d", modes=("wrap", "mirror", "wrap"))
    yield from (Case("2d", "f4", 4, "linear"), Case("2d", "f2", 2), Case("cube", normalized=True))
    yield from (Case("2d", "u1", 4), Case("2d", "i1", 2), Case("2d", "u2", 4), Case("2d", "i2"))
    yield from (Case("2d", "u1", 4, result="u32"), Case("2d", "i2", 2, result="s32"), Case("1d", "i4", result="s32"))
    yield from (Case("2d", channels=2, name="tld4.g"), Case("2d", "u1", result="u32", name="tld4.r"))


CASES = list(cases())


def on_gpu(case):
    import cupy
    from cuda.bindings import runtime as api

    (texels, places), out = case.inputs(), cupy.zeros((THREADS, 4), np.uint32)
    depth, height, width = texels.shape[:3]
    format, copy = api.cudaChannelFormatDesc(), api.cudaMemcpy3DParms()
    resource, sampling = api.cudaResourceDesc(), api.cudaTextureDesc()
    format.x, format.y, format.z, format.w = (8 * texels.itemsize * (channel < case.channels) for channel in range(4))
    format.f = api.cudaChannelFormatKind("iuf".index(texels.dtype.kind))
    flags = {"a1d": 1, "a2d": 1, "cube": 4}.get(case.geometry, 8 * (case.name != "tex"))
    extent = api.make_cudaExtent(width, height * (height > 1), depth * (depth > 1))
    copy.dstArray = resource.res.array.array = api.cudaMalloc3DArray(format, extent, flags)[1]
    copy.srcPtr = api.make_cudaPitchedPtr(texels.ctypes.data, texels.strides[1], width, height)
    copy.extent, copy.kind = api.make_cudaExtent(width, height, depth), api.cudaMemcpyKind.cudaMemcpyHostToDevice
    assert not api.cudaMemcpy3D(copy)[0]
    sampling.addressMode = [api.cudaTextureAddressMode(MODES.index(mode)) for mode in case.modes]
    sampling.filterMode, sampling.normalizedCoords = api.cudaTextureFilterMode(case.filter == "linear"), case.normalized
    sampling.readMode = api.cudaTextureReadMode(case.result == "f32" and texels.dtype.kind != "f")
    error, handle = api.cudaCreateTextureObject(resource, sampling, None)
    assert not error
    arguments = np.uint64(int(handle)), cupy.asarray(places), out
    recording.loaded_on_gpu(case.ptx).get_function("k")((THREADS // 32,), (32,), arguments)
    return out.get()


def launch(case, texture, places, pace):
    session, out = Session(Source.of(""), Vocabulary(), Options(pace=pace)), np.zeros((THREADS, 4), np.uint32)
    arguments = [session.texture("texels", texture).to_bytes(8, "little")]
    arguments += [session.memory.allocate("", array) for array in (places, out)]
    session.launch(session.load(Build(case.ptx, "none")), "k", (THREADS // 32, 1, 1), (32, 1, 1), arguments)
    return out


def on_simulator(case, pace):
    texels, places = case.inputs()
    return launch(case, Texture(texels, case.filter, case.modes, case.normalized), places, pace)


def summary(case, out):
    """Of the channels that the texture has."""
    return recording.digest(out[:, : case.channels] if case.name == "tex" else out)


gpu = recording.answers("textures", lambda: {str(case): summary(case, on_gpu(case)) for case in CASES})


def test_a_read_gives_what_a_gpu_gives(gpu):
    assert [str(case) for case in CASES if summary(case, on_simulator(case, "plain")) != gpu[str(case)]] == []


def test_a_fused_read_gives_the_same_whatever_texture_comes_next():
    for case in CASES[4::5]:
        np.testing.assert_array_equal(on_simulator(case, "eager"), on_simulator(case, "plain"), str(case))


@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_neighbouring_lanes_read_what_scattered_ones_do(filter):
    rng, case = np.random.default_rng(0), Case("2d")
    texels, results = rng.random((9, 70), np.float32), []
    places = np.stack([np.arange(THREADS) % 64 + 5.3, np.arange(THREADS) // 32 + 0.8, *np.zeros((2, THREADS))], axis=1)
    for order in np.arange(THREADS), rng.permutation(THREADS):
        out = launch(case, Texture(texels, filter), places[order].astype(np.float32), "plain")
        results.append(out[np.argsort(order)])
    np.testing.assert_array_equal(*results)
