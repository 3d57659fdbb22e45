"""Images and samplers. Their texels are plain memory, and filtering is arithmetic in the kernel."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from gpulab.sim.frontend.spirv.arithmetic import Scalars
from gpulab.sim.frontend.spirv.glsl450 import clamp, from_half, from_normalized, mix, to_half, to_normalized
from gpulab.sim.frontend.spirv.pointers import Memory
from gpulab.sim.frontend.spirv.ptx import Code, Value
from gpulab.sim.frontend.spirv.types import Type, number, sequence


@dataclass(frozen=True)
class Texels:
    """What the launch binds to an image or a sampler."""

    dtype: np.dtype[Any]  # of one channel; an integer that the shader reads as a float is normalised
    channels: int
    size: tuple[int, ...]  # x first
    filter: str = "nearest"
    address: str = "clamp"


@dataclass(frozen=True)
class Image:
    """An image or a sampler, and the operations on it."""

    code: Code
    name: str
    base: Value
    texels: Texels

    def size(self) -> Scalars:
        """imageSize and textureSize."""
        return [self.code.constant("s32", extent) for extent in self.texels.size]

    def read(self, at: Scalars, scalar: str) -> Scalars:
        """imageLoad, which gives zero outside the image."""
        return self._load(at, scalar, self.check(at, False, "imageLoad reads outside `{}`, which gives zero"))

    def fetch(self, at: Scalars, scalar: str) -> Scalars:
        """texelFetch, which is undefined outside the texture."""
        return self._load(at, scalar, self.check(at, True, "texelFetch reads outside `{}`"))

    def write(self, at: Scalars, colour: Scalars) -> None:
        """imageStore, which does nothing outside the image."""
        inside = self.check(at, False, "imageStore writes outside `{}`, which does nothing")
        channels, place = [self._encode(x) for x in colour[: self.texels.channels]], self.pointer(at)
        size = self.texels.dtype.itemsize
        with self.code.only_if(inside):
            if size == 4:
                place.store(channels)
            else:
                for index, channel in enumerate(channels):
                    self.code.emit(f"st.global.u{8 * size} [{place.base}+{index * size}], {channel};")

    def sample(self, position: Scalars, offset: Scalars, scalar: str) -> Scalars:
        """texture and textureLod. Coordinates run from 0 to 1, and there are no mipmaps."""
        if self.texels.filter == "nearest":
            return self._texel(self._corner(position, offset, 0)[0], scalar)
        corner, shares = self._corner(position, offset, 0.5)

        def blend(chosen: Scalars) -> Scalars:
            axis = len(chosen)
            if axis == len(corner):
                return self._texel(chosen, scalar)
            near, far = blend([*chosen, corner[axis]]), blend([*chosen, corner[axis] + 1])
            return [mix(a, b, shares[axis]) for a, b in zip(near, far, strict=True)]

        return blend([])

    def gather(self, position: Scalars, offset: Scalars, channel: int, scalar: str) -> Scalars:
        """textureGather: one channel of the four texels that linear filtering would blend."""
        (x, y), _ = self._corner(position, offset, 0.5)
        return [self._texel([x + i, y + j], scalar)[channel] for i, j in ((0, 1), (1, 1), (1, 0), (0, 0))]

    def check(self, at: Scalars, is_error: bool, message: str) -> Value:
        """Whether a texel is inside, with a finding if it is not."""
        inside = self._inside(at)
        extent = " x ".join(map(str, self.texels.size))
        self.code.report(~inside, is_error, f"{message.format(self.name)} (its size is {extent})")
        return inside

    def pointer(self, at: Scalars) -> Memory:
        """Where a texel is."""
        index = at[-1].as_type("s32")
        for coordinate, extent in reversed(list(zip(at, self.texels.size, strict=True))[:-1]):
            index = index * extent + coordinate
        channels = self.texels.channels
        channel = number(self._register_type[0], 32)
        texel: Type = sequence("vector", channel, channels) if channels > 1 else channel
        row = sequence("array", texel, 0, channels * self.texels.dtype.itemsize)
        return Memory(self.code, row, "global", self.base).index(self.code.copy(index))

    @property
    def _register_type(self) -> str:
        return "f32" if self.texels.dtype == np.float32 else "s32" if self.texels.dtype.kind == "i" else "u32"

    def _inside(self, at: Scalars) -> Value:
        pairs = zip(at, self.texels.size, strict=True)
        return reduce(operator.and_, (x.as_type("u32").compare("lt", extent) for x, extent in pairs))

    def _corner(self, position: Scalars, offset: Scalars, shift: float) -> tuple[Scalars, Scalars]:
        """The texel at or before a position, and how far past it the position is."""
        exact = [x * extent - shift for x, extent in zip(position, self.texels.size, strict=False)]
        whole = [x.rounded("rmi") for x in exact]
        corner = [x.to("s32") + (offset[axis] if offset else 0) for axis, x in enumerate(whole)]
        return corner, [x - floor for x, floor in zip(exact, whole, strict=True)]

    def _texel(self, at: Sequence[Value], scalar: str) -> Scalars:
        at = [self._wrap(x, extent) for x, extent in zip(at, self.texels.size, strict=True)]
        return self._load(at, scalar, self._inside(at))

    def _wrap(self, x: Value, extent: int) -> Value:
        if self.texels.address == "border":
            return x
        if self.texels.address == "clamp":
            return clamp(x, 0, extent - 1)
        period = 2 * extent if self.texels.address == "mirror" else extent
        x = (x.apply("rem", period) + period).apply("rem", period)
        return x.apply("min", 2 * extent - 1 - x)

    def _load(self, at: Scalars, scalar: str, inside: Value) -> Scalars:
        place, size, type = self.pointer(at), self.texels.dtype.itemsize, self._register_type
        channels = [self.code.copy(self.code.constant(type, 0)) for _ in range(self.texels.channels)]
        with self.code.only_if(inside):
            if size == 4:
                for channel, value in zip(channels, place.load(), strict=True):
                    self.code.move(channel, value)
            else:
                for index, channel in enumerate(channels):
                    text = f"ld.global.{type[0]}{8 * size} {channel}, [{place.base}+{index * size}];"
                    self.code.emit(text, [channel])
        absent = [self.code.constant(scalar, default) for default in (0, 0, 0, 1)]
        return [self._decode(channel, scalar) for channel in channels] + absent[len(channels) :]

    def _decode(self, channel: Value, scalar: str) -> Value:
        if self.texels.dtype == np.float16:
            return from_half(channel)
        if scalar == "f32" and not channel.is_float:
            return from_normalized(channel, 8 * self.texels.dtype.itemsize)
        return channel.as_type(scalar)

    def _encode(self, value: Value) -> Value:
        dtype = self.texels.dtype
        if dtype.itemsize == 4:
            return value
        if dtype == np.float16:
            return to_half(value)
        if value.is_float:
            return to_normalized(value, self._register_type, 8 * dtype.itemsize)
        return clamp(value, np.iinfo(dtype).min, np.iinfo(dtype).max)
