"""The texture unit, as the CUDA programming guide's appendix on texture fetching defines it."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from gpulab.sim.codegen.arithmetic import formats
from gpulab.sim.codegen.arithmetic.compiler import OnRows
from gpulab.sim.codegen.arithmetic.lanes import INT, LONG, Lanes, joined, spread, vector_type, where
from gpulab.sim.codegen.textures import COORDINATES, Format
from gpulab.sim.engine import machine_code
from gpulab.sim.engine.layout import Sampler

_WEIGHT_BITS = 8  # the hardware keeps so many of a blend's fraction
_FARTHEST = 2.0**21  # texels: more than any texture has
_LANES, _RUN = range(32), 8


def build(symbol: str, format: Format) -> bytes:
    """Its operands are the rows of four channels, the handle and three coordinates, and then the Sampler."""
    out = OnRows(symbol)
    coordinates = [out.read(5 + axis, 4) for axis in range(COORDINATES[format.read.geometry])]
    out.finish(read(format, out.operand(8), coordinates))
    return machine_code.optimized(llvm.parse_assembly(str(out.builder.module)), 1)


def read(format: Format, sampler: Any, coordinates: Sequence[Lanes]) -> list[Lanes]:
    """Four channels of 32 bits. Every address is inside the texture, so idle lanes may hold anything."""
    unit, how = _Unit(format, coordinates[0].builder, sampler), format.read
    if how.geometry == "cube":
        coordinates = _on_cube(*(axis.view("f32") for axis in coordinates))
    if how.geometry[0] in "ac":
        layer, *coordinates = coordinates
        unit.layer = layer.at_most((unit.sizes[2] - 1).unsigned).view("s32")
    if not how.at_floats:
        channels = unit.fetch([unit.addressed(axis, at.view("s32"), "border") for axis, at in enumerate(coordinates)])
    elif how.gathers >= 0 or (format.is_linear and how.as_floats):
        channels = unit.blend([at.view("f32") for at in coordinates])
    else:
        places = (unit.place(axis, at.view("f32")).call("floor").to("s32") for axis, at in enumerate(coordinates))
        channels = unit.fetch([unit.addressed(axis, at, format.addresses[axis]) for axis, at in enumerate(places)])
    words = [unit.as_result(channel) for channel in channels]
    return words + [words[0].like(0)] * (4 - len(words))


def _on_cube(x: Lanes, y: Lanes, z: Lanes) -> list[Lanes]:
    """The face that a direction points to, and where on it."""
    on_z = (abs(z) >= abs(x)) & (abs(z) >= abs(y))
    on_y = ~on_z & (abs(y) >= abs(x))
    major = where(on_z, z, where(on_y, y, x))
    back = major < 0
    s = where(on_z, where(back, -x, x), where(on_y, x, where(back, z, -z)))
    t = where(on_y, where(back, -z, z), -y)
    return [on_z.to("u32") * 4 + on_y.to("u32") * 2 + back.to("u32"), *((at / abs(major) + 1) * 0.5 for at in (s, t))]


def _gathered(array: Any, indices: Lanes, kind: str) -> Lanes:
    """These elements of the array at an address. Most warps read a few runs of neighbours, which is quicker."""
    builder, result = indices.builder, vector_type(kind)
    first, run = builder.inttoptr(array, result.element.as_pointer()), ir.VectorType(result.element, _RUN)
    starts = indices.taken_from([lane - lane % _RUN for lane in _LANES])
    strays = indices.differs(starts + indices.by_lane([lane % _RUN for lane in _LANES]))
    values = []

    def place(lane: int) -> Any:
        return builder.gep(first, [builder.extract_element(indices.value, INT(lane))])

    with builder.if_else(builder.icmp_unsigned("==", builder.bitcast(strays.value, INT), INT(0))) as (runs, apart):
        with runs:
            parts = [builder.load(builder.bitcast(place(lane), run.as_pointer()), align=1) for lane in _LANES[::_RUN]]
            values.append((joined(builder, parts), builder.block))
        with apart:
            value = result(None)
            for lane in _LANES:
                value = builder.insert_element(value, builder.load(place(lane), align=1), INT(lane))
            values.append((value, builder.block))
    either = builder.phi(result)
    for value, block in values:
        either.add_incoming(value, block)
    return indices.new(either, kind)


Index = tuple[Lanes, Lanes | None]  # one that is inside the texture, and with a border, whether it was


class _Unit:
    def __init__(self, format: Format, builder: Any, sampler: Any) -> None:
        def field(name: str, index: int = 0) -> Any:
            at = builder.add(sampler, LONG(Sampler.offset_of(name) + 8 * index))
            return builder.load(builder.inttoptr(at, LONG.as_pointer()))

        self.format, self.dtype, self.data = format, np.dtype(format.dtype), field("data")
        self.sizes = [spread(builder, builder.trunc(field("sizes", axis), INT), "s32") for axis in range(3)]
        self.layer: Lanes | None = None

    def place(self, axis: int, at: Lanes) -> Lanes:
        """In texels."""
        if self.format.is_normalized:
            if self.format.addresses[axis] in ("wrap", "mirror"):  # both repeat after 2
                at = at.to("f64") - (at * 0.5).call("floor").to("f64") * 2
            at = at.to("f64") * self.sizes[axis].to("f64")
        return where(at.is_nan, 0, at).at_least(-_FARTHEST).at_most(_FARTHEST)

    def addressed(self, axis: int, index: Lanes, mode: str) -> Index:
        size = self.sizes[axis]
        if mode in ("wrap", "mirror"):
            index = where(index < 0, index + size * 2, where(index >= size * 2, index - size * 2, index))
            index = where(index < size, index, index - size if mode == "wrap" else size * 2 - 1 - index)
        nearest = index.at_most(size - 1).at_least(0)
        return nearest, nearest.equals(index) if mode == "border" else None

    def fetch(self, indices: Sequence[Index]) -> list[Lanes]:
        """Each channel, as a float32 or as an integer of 32 bits."""
        number = self.layer * self.sizes[1] if self.layer and len(indices) == 1 else self.layer
        for axis, (index, _) in reversed(list(enumerate(indices))):
            number = number * self.sizes[axis] + index if number else index
        assert number is not None
        insides, bits = [inside for _, inside in indices if inside], 8 * self.dtype.itemsize
        texel_bits = bits * self.format.channels
        count = max(texel_bits // 32, 1)
        words = [_gathered(self.data, number * count + word, f"u{min(texel_bits, 32)}") for word in range(count)]
        if insides:
            words = [where(functools.reduce(operator.and_, insides), word, 0) for word in words]
        parts = [(words[start // 32] >> start % 32).to(f"u{bits}") for start in range(0, texel_bits, bits)]
        if self.dtype.kind == "f":
            return [part.view("f32") if bits == 32 else formats.decode(part, "f16").to("f32") for part in parts]
        return [part.view(f"{'s' if self.dtype.kind == 'i' else 'u'}{bits}").to("s32") for part in parts]

    def blend(self, coordinates: Sequence[Lanes]) -> list[Lanes]:
        sides = []
        for axis, at in enumerate(coordinates):
            half_steps = (self.place(axis, at) * 2 ** (_WEIGHT_BITS + 1)).call("floor").to("s32")
            steps = (half_steps - (2**_WEIGHT_BITS - 1)) >> 1  # from the first texel's centre, to the nearest
            far = (steps & 2**_WEIGHT_BITS - 1).to("f32") * 2.0**-_WEIGHT_BITS
            ends = (self.addressed(axis, (steps >> _WEIGHT_BITS) + end, self.format.addresses[axis]) for end in (0, 1))
            sides.append(list(zip(ends, (far.like(1) - far, far), strict=True)))
        corners = [
            (self.fetch([index for index, _ in corner]), functools.reduce(operator.mul, (share for _, share in corner)))
            for corner in itertools.product(*sides)
        ]
        if (channel := self.format.read.gathers) >= 0:  # from the top left, against the clock
            texels = (corners[corner][0] for corner in (1, 3, 2, 0))
            return [texel[channel] if channel < len(texel) else texel[0].like(0) for texel in texels]
        totals = [far.like(0)] * self.format.channels
        for texel, weight in corners:
            totals = [weight.call("fmuladd", part.to("f32"), total) for part, total in zip(texel, totals, strict=True)]
        return totals

    def as_result(self, value: Lanes) -> Lanes:
        if self.dtype.kind == "f":
            return value.to("f32").unsigned
        if self.format.read.as_floats and self.dtype.itemsize < 4:  # a fraction of the type's range
            return (value.to("f64") * (1 / np.iinfo(self.dtype).max)).at_least(-1).to("f32").unsigned
        return value.to("s32").unsigned
