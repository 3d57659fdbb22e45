"""SPIR-V's types, and where their parts lie in memory.

A value of any type is handled as a flat list of scalars: a mat2 is four, column by column.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.frontend.spirv.binary import Malformed, Unsupported

MOST_SCALARS = 16384  # in one value that is copied whole
_NUMPY = {"pred": "u4", "s32": "i4", "u32": "u4", "f32": "f4", "s64": "i8", "u64": "u8", "f64": "f8"}


@dataclass(frozen=True, eq=False)
class Type:
    """A type with its layout: the one that the shader states, or else its parts packed tightly."""

    kind: Literal["scalar", "vector", "matrix", "array", "struct", "opaque"]
    scalar: str = ""  # PTX's name for it, or for the components of a vector or matrix
    parts: tuple["Type", ...] = ()  # a struct's members, or the one type of element
    count: int = 0  # of elements; 0 for an array whose length the launch sets
    stride: int = 0
    offsets: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    @cached_property
    def width(self) -> int:
        """How many scalars it holds."""
        return 1 if self.kind == "scalar" else sum(part.width for part in self.parts) * self._repeats

    @cached_property
    def size(self) -> int:
        """Its bytes in memory, where a bool takes four."""
        if self.kind == "scalar":
            return scalar_size(self.scalar)
        if self.kind == "struct":
            end = max(offset + part.size for offset, part in zip(self.offsets, self.parts, strict=True))
            return aligned(end, self.alignment)
        return max(self.count * self.stride, self.parts[0].size if self.count else 0)

    @cached_property
    def alignment(self) -> int:
        """The size of its largest scalar."""
        return max((part.alignment for part in self.parts), default=scalar_size(self.scalar))

    @cached_property
    def has_array(self) -> bool:
        """Whether it is or holds an array."""
        return self.kind == "array" or any(part.has_array for part in self.parts)

    @property
    def _repeats(self) -> int:
        return 1 if self.kind == "struct" else self.count

    def part(self, index: int) -> tuple["Type", int, int]:
        """The type of one member or element, its first scalar, and its byte offset."""
        if self.kind == "struct":
            return self.parts[index], sum(part.width for part in self.parts[:index]), self.offsets[index]
        return self.parts[0], index * self.parts[0].width, index * self.stride

    def pieces(self, offset: int = 0) -> Iterator[tuple["Type", int]]:
        """The scalars and vectors that make it up, each with its byte offset."""
        if self.width > MOST_SCALARS:
            raise Unsupported(f"a copy of more than {MOST_SCALARS} numbers at once")
        if self.kind in ("scalar", "vector"):
            yield self, offset
        elif self.width:
            for index in range(len(self.parts) * self._repeats):
                part, _, start = self.part(index)
                yield from part.pieces(offset + start)

    @cached_property
    def leaves(self) -> list[tuple[str, int]]:
        """Each scalar's PTX type and byte offset."""
        return [(piece.scalar, start + i * piece.stride) for piece, start in self.pieces() for i in range(piece.width)]

    def leaf_names(self) -> list[str]:
        """What follows a variable's name to pick each of its scalars, such as ".position.x"."""
        if self.kind == "scalar":
            return [""]
        if self.kind == "struct":
            return [
                f".{name}{rest}"
                for name, part in zip(self.names, self.parts, strict=True)
                for rest in part.leaf_names()
            ]
        steps = [f".{'xyzw'[index]}" if self.kind == "vector" else f"[{index}]" for index in range(self.count)]
        return [step + rest for step in steps for rest in self.parts[0].leaf_names()]

    def with_matrix_layout(self, stride: int, row_major: bool) -> "Type":
        """A struct states the layout of the matrices in it; this moves that into the matrix's own type."""
        if self.kind == "array":
            return replace(self, parts=(self.parts[0].with_matrix_layout(stride, row_major),))
        if row_major:
            return replace(self, stride=self.alignment, parts=(replace(self.parts[0], stride=stride),))
        return replace(self, stride=stride)

    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of a tightly packed value."""
        if self.kind == "scalar":
            return np.dtype(_NUMPY[self.scalar])
        if self.kind == "vector":
            return np.dtype([(name, _NUMPY[self.scalar]) for name in "xyzw"[: self.count]])
        if self.kind == "struct":
            formats = [part.dtype() for part in self.parts]
            return np.dtype({"names": self.names, "formats": formats, "offsets": self.offsets, "itemsize": self.size})
        return np.dtype((self.parts[0].dtype(), (self.count,)))


def scalar_size(scalar: str) -> int:
    """The bytes of a PTX type."""
    return 4 if scalar in ("pred", "") else int(scalar[1:]) // 8


def number(letter: str, bits: int) -> Type:
    """A float ("f"), signed ("s") or unsigned ("u") scalar."""
    if bits not in (32, 64):
        raise Unsupported(f"{bits}-bit numbers")
    return Type("scalar", f"{letter}{bits}")


def sequence(kind: Literal["vector", "matrix", "array"], element: Type, count: int, stride: int = 0) -> Type:
    """A vector, a matrix or an array."""
    wanted = {"vector": "scalar", "matrix": "vector"}.get(kind)
    if wanted and (element.kind != wanted or not 2 <= count <= 4):
        raise Malformed(f"it declares an impossible {kind}")
    if element.kind == "opaque":
        raise Unsupported("an array of images or samplers")
    return Type(kind, element.scalar, (element,), count, stride or element.size)
