"""Which NumPy array goes with which image format or sampler."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import LaunchError
from gpulab.model.launch import Texture

TYPE = re.compile(r"([iu]?)(image|sampler)2D")

_CHANNELS = {"r": 1, "rg": 2, "rgba": 4}
_ENDINGS = {
    **{"32f": "f4", "16f": "f2", "8": "u1", "16": "u2", "8_snorm": "i1", "16_snorm": "i2"},
    **{"32i": "i4", "16i": "i2", "8i": "i1", "32ui": "u4", "16ui": "u2", "8ui": "u1"},
}
FORMATS = {start + end: (np.dtype(code), count) for start, count in _CHANNELS.items() for end, code in _ENDINGS.items()}

# For each letter that may begin a type: the arrays that it can read, and ModernGL's name for their format.
_STORAGE = {
    "": {"float32": "f4", "float16": "f2", "uint8": "f1", "uint16": "nu2", "int8": "ni1", "int16": "ni2"},
    "i": {"int32": "i4", "int16": "i2", "int8": "i1"},
    "u": {"uint32": "u4", "uint16": "u2", "uint8": "u1"},
}


def stated_format(qualifiers: Iterable[str]) -> str:
    """The format among an image's qualifiers, or "" if it has none."""
    return next((name for name in qualifiers if re.match(r"r(g|gb|gba)?\d", name)), "")


def texels(value: NDArray[Any] | Texture) -> NDArray[Any]:
    """An image's or a texture's array as (height, width, channels), with no copy."""
    array = value.array if isinstance(value, Texture) else value
    return array if array.ndim == 3 else np.atleast_2d(array)[..., np.newaxis]


def formats(type_name: str) -> dict[str, str]:
    """The types of array that this type of image or sampler reads, and ModernGL's name for each as a format."""
    return _STORAGE[TYPE.sub(r"\1", type_name)]


def check(name: str, type_name: str, format: str, value: NDArray[Any] | Texture, longest_side: int) -> None:
    """Refuse an array that the image or sampler cannot hold."""
    array, declared = texels(value), f"`{type_name} {name}`"
    known = list(formats(type_name))
    if array.dtype.name not in known:
        raise LaunchError(
            f"{declared} holds {', '.join(known)}, not {array.dtype}. Convert it with .astype(np.{known[0]})."
        )
    if isinstance(value, Texture):
        if type_name[0] != "s" and value.filter == "linear":
            raise LaunchError(f'{declared} holds integers, which GL cannot blend. Use filter="nearest".')
        shape, counts = value.array.shape, [1, 2, 3, 4]
    else:
        shape, counts = value.shape, [FORMATS[format][1]] if format else list(_CHANNELS.values())
    if array.shape[-1] not in counts or array.ndim != 3 or (len(shape) < 2 and not isinstance(value, Texture)):
        wanted = " or ".join("(height, width)" if n == 1 else f"(height, width, {n})" for n in counts)
        stated = f", in the format {format}," if format else ""
        raise LaunchError(f"{declared}{stated} needs an array of shape {wanted}, but got {shape}.")
    if not array.size or max(array.shape[:2]) > longest_side:
        raise LaunchError(f"{declared} has the shape {shape}, but each side must be from 1 to {longest_side}.")
