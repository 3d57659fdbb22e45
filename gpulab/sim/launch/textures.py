"""A texture's array and its settings, as the engine's `Sampler`s take them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import NotSimulated
from gpulab.model.launch import Texture
from gpulab.sim.codegen import textures
from gpulab.sim.engine.structs import address_of


def _shape(array: NDArray[Any], geometry: str) -> tuple[int, ...]:
    """Its depth, height, width and channels."""
    if array.ndim == 4:
        return array.shape
    if geometry == "1d":
        channels = array.shape[-1] if array.ndim == 3 or (array.ndim == 2 and array.shape[1] in (2, 4)) else 1
        return 1, 1, array.size // channels, channels
    return 1, *np.atleast_3d(np.atleast_2d(array)).shape


def fill_in(sampler: Any, read: textures.Read, texture: Texture, data: NDArray[np.uint8]) -> None:
    """Compile one way to read a texture. `data` is its array in the simulator's memory."""
    *sizes, channels = _shape(texture.array, read.geometry)
    if not 0 < texture.array.size < 2**31:
        raise NotSimulated("A texture has from 1 to 2^31 numbers on the simulator. Use a smaller one.")
    # The hardware wraps and mirrors only normalized coordinates.
    modes = tuple(mode if texture.normalized or mode == "border" else "clamp" for mode in texture.addresses)
    is_cube, dtype = read.geometry == "cube", texture.array.dtype
    sampling = texture.filter == "linear", ("clamp",) * 3 if is_cube else modes, texture.normalized or is_cube
    format = textures.Format(read, dtype.str, channels, *sampling)
    function, sampler["format"] = textures.compiled(format)
    sampler["data"], sampler["sizes"] = address_of(data), sizes[::-1]
    sampler["texel_bytes"] = format.texel_bytes
    sampler["function"] = function  # last, since other cores may be running
