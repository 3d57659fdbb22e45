"""One launch of a trace, in the forms that its pictures ask for."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model import dtypes
from gpulab.model.traces import ATOMIC, READ, WRITE, Array, LaunchTrace, Trace
from gpulab.views.render import coverage
from gpulab.views.render.geometry import Geometry, split
from gpulab.views.render.text import brief

Rows = NDArray[np.void]
VERBS = ("reads", "writes", "atomically updates")
SAMPLE = 100_000  # writes that are searched for an ignored axis


@dataclass(frozen=True)
class Note:
    """Something that is not a finding, but is probably not what the learner meant."""

    head: str
    body: str
    array: int
    element: int


class Evidence:
    def __init__(self, trace: Trace, number: int, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.trace, self.number = trace, number
        self.launch: LaunchTrace = trace.launches[number]
        self.words = trace._vocabulary
        self.geometry = Geometry(self.launch.grid, self.launch.block, self.words)
        self.record = self.launch._record
        self.arrays = [_reshaped(array, shapes.get(array.name)) for array in self.launch._arrays]
        self._of_array: dict[int, Rows] = {}
        self._touched: dict[int, tuple[NDArray[np.bool_], NDArray[np.bool_]]] = {}

    def holds(self, block: int) -> bool:
        """Does the record have all of this block?"""
        return self.record.complete or block in self.record.blocks

    def of_blocks(self, first: int, last: int) -> Rows:
        rows, per_block = self.record.accesses, self.geometry.per_block
        return rows[(rows["thread"] >= first * per_block) & (rows["thread"] < (last + 1) * per_block)]

    def of_array(self, array: int, rows: Rows | None = None) -> Rows:
        """Accesses with one row for each element, where `offset` is the element's flat index."""
        if rows is None:
            if array not in self._of_array:
                self._of_array[array] = self.of_array(array, self.record.accesses)
            return self._of_array[array]
        rows, itemsize = rows[rows["array"] == array], max(self.arrays[array].dtype.itemsize, 1)
        parts = np.maximum(rows["size"].astype(np.int64) // itemsize, 1)  # how many elements each access spans
        if (parts > 1).any():
            rows = np.repeat(rows, parts)
            skipped = (np.arange(len(rows)) - np.repeat(np.cumsum(parts) - parts, parts)) * itemsize
            rows["offset"] += skipped
            rows["value"] >>= (8 * skipped).astype(np.uint64)
            rows["size"] = np.minimum(rows["size"], itemsize)
        rows["offset"] //= itemsize
        return rows

    def strays(self, rows: Rows) -> Rows:
        """The accesses that fall outside their arrays."""
        ends = np.array([self.size(n) * array.dtype.itemsize for n, array in enumerate(self.arrays)], np.int64)
        return np.compress((rows["offset"] < 0) | (rows["offset"] >= ends[rows["array"]]), rows)

    def size(self, array: int) -> int:
        return math.prod(self.arrays[array].shape)

    def touched(self, number: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which elements the whole launch read, and which it wrote. Past the record, reads are known only roughly."""
        if number not in self._touched:
            array, size = self.arrays[number], self.size(number)
            if self.record.complete:
                rows = self.of_array(number)
                read, written = (
                    _mask_of(rows["offset"][(rows["kind"] == READ) == side], size) for side in (True, False)
                )
            else:
                read, written = (_from_bins(bins, array, size) for bins in (array.reads, array.writes))
            self._touched[number] = read, written if array.writers is None else array.writers.ravel() >= 0
        return self._touched[number]

    def unwritten(self, number: int) -> NDArray[np.bool_] | None:
        """The elements that an output is left without, or None if this array is not one."""
        array = self.arrays[number]
        if array.space != "global" or not array.writes.any():
            return None
        missed = ~self.touched(number)[1].reshape(array.shape)
        if pitch := array.pitch:
            if pitch.step % array.dtype.itemsize:  # rows of float3, say, begin in the middle of the trace's elements
                return None
            missed.reshape(-1, pitch.step // array.dtype.itemsize)[:, pitch.width // array.dtype.itemsize :] = False
        if not missed.any() or (self.trace.timeline and self.geometry.reach == (1, 1, 1)):  # as in a single_task
            return None
        others = (each for launch in self.trace.launches for each in launch._arrays if each.name == array.name)
        if any(len(each.writes) == len(array.writes) and each.writes[array.writes == 0].any() for each in others):
            return None  # another launch writes another part, as each stream's does
        rows = self.record.accesses
        updated = array.reads.any() or ((rows["array"] == number) & (rows["kind"] == ATOMIC)).any()
        # An array that is updated in place, or by several launches, may well be written only in part.
        may_be_partial = updated or len(self.trace.launches) > 1
        return None if may_be_partial and not coverage.cause(_unpadded(missed, array), self.geometry) else missed

    @cached_property
    def notes(self) -> list[Note]:
        notes = []
        for number, array in enumerate(self.arrays):
            if any(each.kind == "pitch" and each._marks.array == number for each in self.trace.findings):
                continue  # which says why better
            missed = self.unwritten(number)
            cause = "" if missed is None else coverage.cause(_unpadded(missed, array), self.geometry)
            ignored = "" if cause else self._ignored_axis(number)
            if missed is not None:
                head = coverage.headline(array.name, _unpadded(missed, array))
                notes.append(Note(head, cause or ignored, number, int(missed.argmax())))
            elif ignored:
                notes.append(
                    Note(f"Several {self.words.thread}s write each element of {array.name}", ignored, number, 0)
                )
        return notes

    def _ignored_axis(self, number: int) -> str:
        """Names an axis along which threads differ, yet write the very same elements."""
        geometry, array = self.geometry, self.arrays[number]
        if sum(reach > 1 for reach in geometry.reach) < 2 or not (array.writes.any() or array.space == "shared"):
            return ""
        rows = self.record.accesses
        rows = rows[np.flatnonzero((rows["array"] == number) & (rows["kind"] == WRITE))[:SAMPLE]]
        if len(rows) == SAMPLE or not self.record.complete:  # the last block may be cut short
            rows = rows[rows["thread"] < rows["thread"].max(initial=0) // geometry.per_block * geometry.per_block]
        if len(rows) < 2 or np.ptp(rows["offset"]) == 0:
            return ""
        block, within = np.divmod(rows["thread"].astype(np.int64), geometry.per_block)
        for axis in (axis for axis in (1, 0, 2) if geometry.block[axis] > 1):
            along = split(within, geometry.block)[axis]
            others = block * geometry.per_block + within - along * math.prod(geometry.block[:axis])
            # Pack (element, the thread's other indices, its index along the axis) into a number, and drop repeats.
            # The axis is ignored if every pair of the first two is then left with several of the third.
            pairs = np.unique((rows["offset"] % 2**26 * 2**26 + others % 2**26) * 1024 + along) // 1024
            if (np.unique(pairs, return_counts=True)[1] > 1).all():
                name = geometry.axis_name(axis)
                return (
                    f"{self.words.thread.capitalize()}s that differ only in {name} write the same elements, "
                    f"so the index seems to ignore {name}."
                )
        return ""

    def place(self, number: int, word: str = "line") -> str:
        """A line of the record, as "line 3" or "tile.h:7"."""
        place = self.trace._listing.place(number)
        return place.brief if place.file and number else f"{word} {place.line}"

    def element_name(self, array: int, element: int) -> str:
        name, shape = self.arrays[array].name, self.arrays[array].shape
        if not 0 <= element < self.size(array):
            return f"{name}[{element}]" + " (flat)" * (len(shape) > 1)
        return f"{name}[{', '.join(map(str, np.unravel_index(element, shape)))}]"

    def values(self, array: int, rows: Rows) -> list[Any]:
        """What these rows of `of_array` read or wrote; None for a part of an element, or a stray access."""
        dtype = self.arrays[array].dtype
        if dtypes.kind(dtype) not in "biuf" or dtype.itemsize > 8:
            return [None] * len(rows)
        numbers = rows["value"].astype(f"u{dtype.itemsize}").view(dtype).tolist()
        known = (rows["size"] == dtype.itemsize) & (rows["offset"] >= 0) & (rows["offset"] < self.size(array))
        return [number if whole else None for number, whole in zip(numbers, known, strict=True)]

    def accessed(self, row: Rows) -> list[str]:
        """What one access of the record touched, such as "a[3] = 1" or "p[5].pos.x = 2.5"."""
        array = int(row["array"][0])
        dtype, parts = self.arrays[array].dtype, self.of_array(array, row)
        told = []
        for part, value in zip(parts, self.values(array, parts), strict=True):
            name, members = self.element_name(array, int(part["offset"])), []
            if dtype.fields and 0 <= part["offset"] < self.size(array):
                data = int(part["value"]).to_bytes(8, "little")[: part["size"]]
                members = list(_members(name, dtype, data, -int(row["offset"][0] % dtype.itemsize)))
            told += members or [name + value_text(value)]
        return told


def _members(name: str, dtype: np.dtype[Any], data: bytes, offset: int) -> Iterator[str]:
    """Each number of a struct that lies within `data`, with its value. The struct starts at `offset` in `data`."""
    if dtype.fields:
        for field, (inner, start, *_) in dtype.fields.items():
            yield from _members(f"{name}.{field}", inner, data, offset + start)
    elif dtype.subdtype and dtype.itemsize:
        inner, shape = dtype.subdtype
        near = range(max(-offset // inner.itemsize, 0), math.prod(shape))[: len(data)]
        for index in near:
            subscripts = "".join(f"[{n}]" for n in np.unravel_index(index, shape))
            yield from _members(name + subscripts, inner, data, offset + index * inner.itemsize)
    elif dtypes.kind(dtype) in "biuf" and 0 <= offset <= len(data) - dtype.itemsize:
        yield name + value_text(np.frombuffer(data, dtype, 1, offset).item())


def _reshaped(array: Array, shape: tuple[int, ...] | None) -> Array:
    fits = shape is not None and math.prod(shape) == math.prod(array.shape)
    return replace(array, shape=shape if shape and fits else array.shape or (1,))


def _unpadded(mask: NDArray[np.bool_], array: Array) -> NDArray[np.bool_]:
    """The part of a pitched array's mask that is data, as rows and columns."""
    if not array.pitch:
        return mask
    itemsize = array.dtype.itemsize
    return mask.reshape(-1, array.pitch.step // itemsize)[:, : array.pitch.width // itemsize]


def _mask_of(elements: Any, size: int) -> NDArray[np.bool_]:
    mask = np.zeros(size, bool)
    mask[elements[(elements >= 0) & (elements < size)]] = True
    return mask


def _from_bins(bins: NDArray[np.int64], array: Array, size: int) -> NDArray[np.bool_]:
    starts = -(-np.arange(len(bins) + 1) * array.bin_bytes // max(array.dtype.itemsize, 1))
    mask = np.repeat(bins > 0, np.diff(np.minimum(starts, size)))
    return np.pad(mask, (0, size - len(mask)))


def value_text(value: Any) -> str:
    """For a tip: " = 2.5"."""
    return "" if value is None else f" = {value:.7g}" if isinstance(value, float) else f" = {value}"


def short_value(value: Any) -> str:
    """For a cell: about four characters."""
    if value is None:
        return ""
    if not math.isfinite(value):
        return str(value)
    if abs(value) >= 1e15:
        return "big"
    if abs(value) >= 9999.5:
        return ("-" if value < 0 else "") + brief(float(f"{abs(value):.2g}"))
    texts = (f"{value:.{digits}f}".rstrip("0").rstrip(".") for digits in (2, 1))
    return next((text for text in texts if len(text) <= 4), f"{value:.0f}")
