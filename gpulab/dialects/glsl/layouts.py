"""GLSL's types, and where std140 and std430 put them in memory (section 7.6.2.2 of the OpenGL specification)."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

# "tight" is for plain uniforms and shared variables, which have no padding that a host could see.
Rule = Literal["std140", "std430", "tight"]
DEFAULT_RULES: dict[str, Rule] = {"buffer": "std430", "uniform": "std140"}

_SCALARS = {
    **{"float": "f4", "double": "f8", "int": "i4", "uint": "u4", "bool": "u4"},
    **{f"{name}{bits}_t": f"{name[0]}{bits // 8}" for name in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}_t": f"f{bits // 8}" for bits in (16, 32, 64)},
}
_PREFIXES = {"": "f4", "d": "f8", "i": "i4", "u": "u4", "b": "u4"} | {
    f"{code[0]}{8 * int(code[1])}": code for code in _SCALARS.values()
}
_COMPOSITE = re.compile(rf"({'|'.join(_PREFIXES)})(vec|mat)([234])(?:x([234]))?")
_VEC4_BYTES = 16


@dataclass(frozen=True, eq=False)
class Member:
    """A declared variable, or a member of a struct or a block."""

    name: str
    type_name: str
    shape: tuple[int, ...] = ()  # 0 for a length that the launch sets
    members: tuple["Member", ...] = ()  # if its type is a struct
    row_major: bool = False
    offset: int | None = None  # stated in its layout qualifier
    align: int = 1
    read_only: bool = False

    def __str__(self) -> str:
        return self.type_name + "".join(f"[{length or ''}]" for length in self.shape)


@dataclass(frozen=True)
class Declaration:
    """A block with its members, or one variable."""

    storage: str  # "buffer", "uniform" or "shared"
    members: tuple[Member, ...]
    line: int
    qualifiers: dict[str, Any]
    block: str = ""
    instance: str = ""
    rule: Rule = "tight"
    initial: float | tuple[float, ...] | None = None  # a uniform's own value
    condition: str = "1"  # for #if: whether a driver sees it, by the macros that it defines


@dataclass(frozen=True)
class Placed:
    """A member in memory. `dtype` is one element; in an array, it includes the padding before the next."""

    member: Member
    dtype: np.dtype[Any]
    alignment: int
    offset: int = 0

    @property
    def nbytes(self) -> int:
        """Its size; 0 if the launch sets its length."""
        return math.prod(self.member.shape) * self.dtype.itemsize


def is_number(type_name: str) -> bool:
    """Is this a scalar, vector or matrix type?"""
    return type_name in _SCALARS or bool(_COMPOSITE.fullmatch(type_name))


def place(member: Member, rule: Rule) -> Placed:
    """One member on its own."""
    if member.members:
        dtype, alignment = _struct(member.members, rule, member.row_major)
    elif match := _COMPOSITE.fullmatch(member.type_name):
        dtype, alignment = _composite(match, rule, member.row_major)
    else:
        dtype = np.dtype(_SCALARS[member.type_name])
        alignment = dtype.itemsize
    if member.shape:
        dtype, alignment = _as_element(dtype, alignment, rule)
    return Placed(member, dtype, alignment)


def place_all(members: tuple[Member, ...], rule: Rule) -> list[Placed]:
    """The members of a struct or a block, one after another."""
    placed, end = [], 0
    for member in members:
        alone = place(member, rule)
        start = end if member.offset is None else member.offset
        placed.append(replace(alone, offset=_round_up(start, max(alone.alignment, member.align))))
        end = placed[-1].offset + alone.nbytes
    return placed


@lru_cache(maxsize=256)
def _struct(members: tuple[Member, ...], rule: Rule, row_major: bool) -> tuple[np.dtype[Any], int]:
    placed = place_all(tuple(replace(member, row_major=row_major) for member in members), rule)
    alignment = max(_VEC4_BYTES if rule == "std140" else 1, *(part.alignment for part in placed))
    fields = {part.member.name: (np.dtype((part.dtype, part.member.shape)), part.offset) for part in placed}
    return _record(fields, _round_up(placed[-1].offset + placed[-1].nbytes, alignment)), alignment


def _composite(match: re.Match[str], rule: Rule, row_major: bool) -> tuple[np.dtype[Any], int]:
    scalar, columns, rows = np.dtype(_PREFIXES[match[1]]), int(match[3]), int(match[4] or match[3])
    count, length = (rows, columns) if row_major and match[2] == "mat" else (columns, rows)
    vector = np.dtype([(name, scalar) for name in "xyzw"[:length]])
    alignment = scalar.itemsize * (1 if rule == "tight" else 2 if length == 2 else 4)
    if match[2] == "vec":
        return vector, alignment
    vector, alignment = _as_element(vector, alignment, rule)  # a matrix lies as an array of vectors does
    return np.dtype([("rows" if row_major else "columns", vector, (count,))]), alignment


def _as_element(dtype: np.dtype[Any], alignment: int, rule: Rule) -> tuple[np.dtype[Any], int]:
    """A type padded to an array's stride, and the array's alignment."""
    alignment = max(alignment, _VEC4_BYTES) if rule == "std140" else alignment
    stride = _round_up(dtype.itemsize, alignment)
    if stride == dtype.itemsize:
        return dtype, alignment
    fields = {name: (field[0], field[1]) for name, field in (dtype.fields or {"value": (dtype, 0)}).items()}
    return _record(fields, stride), alignment


def _record(fields: dict[str, tuple[np.dtype[Any], int]], itemsize: int) -> np.dtype[Any]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": itemsize})


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
