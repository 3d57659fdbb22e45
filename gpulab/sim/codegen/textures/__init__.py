"""Lowers `tex` and `tld4`. What they do depends on the texture, so that is compiled when a kernel first reads one."""

import functools
import hashlib
import itertools
from typing import NamedTuple

import numpy as np

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import Emitter, items
from gpulab.sim.engine import layout, machine_code
from gpulab.sim.frontend.ptx.syntax import Statement

COORDINATES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 2, "a2d": 3, "cube": 3}  # a layer's number comes first


class Read(NamedTuple):
    """All that the instruction says."""

    geometry: str
    at_floats: bool  # whole numbers fetch with no filter, and give zero outside
    as_floats: bool
    gathers: int  # this channel of the four texels that a blend would take, or -1


class Format(NamedTuple):
    """All that the texture says, but for its size."""

    read: Read
    dtype: str
    channels: int
    is_linear: bool
    addresses: tuple[str, ...]  # x first
    is_normalized: bool

    @property
    def texel_bytes(self) -> int:
        return self.channels * np.dtype(self.dtype).itemsize


READS = [Read(*each) for each in itertools.product(COORDINATES, (False, True), (False, True), [-1])]
READS += [Read("2d", True, *each) for each in itertools.product((False, True), range(4))]
FORMATS: list[Format] = []  # by `Sampler.format`


def sample(out: Emitter, statement: Statement) -> None:
    """There are no mipmaps, so a level or a gradient changes nothing."""
    name, *modifiers, result_kind, kind = statement.opcode.split(".")
    results, place, *more = statement.operands
    (geometry,), (handle, coordinates) = COORDINATES.keys() & modifiers, items(place)
    gathers = "rgba".index(modifiers[0]) if name == "tld4" else -1
    if len(more) != {"level": 1, "grad": 2}.get(modifiers[0], 0) or len(items(results)) != 4 or "16" in result_kind:
        raise Unsupported
    kinds = ["u32" if geometry[0] == "a" else kind, kind, kind][: COORDINATES[geometry]]
    inputs = [out.fitted(item, 4, own) for item, own in zip(items(coordinates), kinds, strict=False)]
    mode = READS.index(Read(geometry, kind == "f32", result_kind == "f32", gathers))
    outputs = [out.output(item, 4) for item in items(results)]
    out.emit(layout.SAMPLE, outputs, [out.fitted(handle, 8), *inputs], mode=mode)


@functools.cache
def compiled(format: Format) -> tuple[int, int]:
    """The address of code that reads such a texture for a warp, and a number for the format."""
    symbol = "gpulab_" + hashlib.sha256(repr(format).encode()).hexdigest()[:24]

    def build() -> bytes:
        from gpulab.sim.codegen.textures import unit

        return unit.build(symbol, format)

    sources = "codegen/textures/*.py", "codegen/arithmetic/*.py", "engine/layout.py"
    FORMATS.append(format)
    return machine_code.load(symbol, sources, build), FORMATS.index(format)
