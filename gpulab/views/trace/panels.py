"""Draws one array of a traced launch: what was read and written, by the launch, the block and the thread."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpulab.model import dtypes
from gpulab.model.traces import ATOMIC, READ, WRITE
from gpulab.model.vocabulary import count
from gpulab.views.render import arrays, coverage
from gpulab.views.render.arrays import Sheet
from gpulab.views.render.canvas import Box, Canvas
from gpulab.views.render.text import clip, times, width
from gpulab.views.trace.evidence import Rows, short_value, value_text
from gpulab.views.trace.selection import Selection, last_writer
from gpulab.views.trace.state import State

TITLE = 20  # the height of a panel's name
MOST_STRAYS, STRAY_WIDTH, STRAY_HEIGHT = 8, 44, 26
MOST_LINKS = 40_000  # for one sheet
STRONG = ("read", "write", "both")
KINDS = np.array(["", *STRONG])


def kinds(read: Any, written: Any) -> Any:
    """0 to 3, to index KINDS."""
    return (np.asarray(read) > 0) + 2 * (np.asarray(written) > 0)


def _kinds_on(sheet: Sheet, rows: Rows) -> Any:
    reading = rows["kind"] == READ
    return kinds(sheet.tally(rows["offset"][reading]), sheet.tally(rows["offset"][~reading]))


class ArrayPanel:
    def __init__(self, state: State, chosen: Selection, number: int, room: float) -> None:
        self.state, self.chosen, self.number, self.evidence = state, chosen, number, state.evidence
        self.array = self.evidence.arrays[number]
        self.shared = self.array.space == "shared"
        shape = self.array.shape
        self.image = coverage.is_image(shape, self.evidence.geometry)
        self.shape = (shape[0], shape[1] * shape[2]) if self.image else shape
        rows = self.evidence.of_array(number)
        own = rows["thread"] // self.evidence.geometry.per_block == chosen.block
        self.rows = rows[own] if self.shared else rows  # each block has a shared array of its own
        self.of_block = chosen.now(rows[own])
        self.of_thread = self.of_block[self.of_block["thread"] == chosen.thread]
        self.unwritten = self.evidence.unwritten(number)
        self.marked = np.array(state.marks.elements if state.marks.array == number else (), np.int64)
        self.strays = self._strays(room)
        roomy = self.shared and chosen.phase is not None  # so that its values can be read
        self.sheets = arrays.chain(self.shape, self._focus(), room, 660 if roomy else 200, 26 if roomy else 24)
        dtype, space = self.array.dtype, self.array.space
        kind = f"structs of {dtype.itemsize} bytes" if dtypes.kind(dtype) == "V" else dtype.name
        self.details = f"{times(shape)} {kind}, {getattr(self.evidence.words, f'{space}_memory', space)}"
        self.name = clip(self.array.name, room / 2, 13, True)
        note = "the channels of each pixel lie side by side" if self.image else arrays.scale_note(self.sheets, "")
        self.note = clip(note, room, 10.5)
        self.lit: list[tuple[Box, str]] = []  # the chosen thread's elements, and their colours
        self.styles: set[str] = set()
        self.has_values = False
        self.outlined: list[Box] = []  # the chosen element, if it is in this array

    def _strays(self, room: float) -> list[int]:
        """Some of the indices outside the array: the chosen thread's first, then those nearest to it."""
        size, own = self.evidence.size(self.number), set(self.of_thread["offset"].tolist())
        indices = np.concatenate([self.rows["offset"], self.marked])
        outside = np.unique(indices[(indices < 0) | (indices >= size)])
        nearest = outside[np.argsort(np.maximum(-outside, outside - size))][:MOST_STRAYS].tolist()
        wanted = dict.fromkeys([*sorted(index for index in own if not 0 <= index < size), *nearest])
        return sorted(list(wanted)[: max(1, min(MOST_STRAYS, int((room - 60) // STRAY_WIDTH)))])

    def _focus(self) -> int:
        for place in (self.state.zoom, self.chosen.element):
            if place and place[0] == self.number:
                return place[1]
        per_block = self.evidence.geometry.per_block
        writers = self.array.writers
        for indices in (self.of_thread["offset"], self.of_block["offset"], self.marked):
            if len(indices):
                return int(indices[0])
        if writers is not None and not self.evidence.holds(self.chosen.block):
            return int((writers // per_block == self.chosen.block).argmax())
        return 0

    @property
    def extent(self) -> tuple[float, float]:
        wide, tall = arrays.extent(self.sheets)
        title = width(self.name, 13, True) + 8 + width(self.details, 11)
        strays = 60 + STRAY_WIDTH * len(self.strays) if self.strays else 0
        tall += TITLE + 14 * bool(self.note) + STRAY_HEIGHT * bool(self.strays)
        return max(wide, title, strays, width(self.note, 10.5)), tall

    def draw(self, canvas: Canvas, x: float, y: float, thread_spots: dict[int, int]) -> None:
        after = canvas.caption(x, y + 13, self.name, "code bold", 13)
        canvas.caption(after, y + 13, self.details)
        placed = arrays.moved(self.sheets, x, y + TITLE)
        for sheet in placed:
            self._draw_sheet(canvas, sheet, thread_spots)
        arrays.draw_zooms(canvas, placed)
        bottom = arrays.extent(placed)[1]
        canvas.caption(x, bottom + 13, self.note, size=10.5)
        if self.strays:
            self._draw_strays(canvas, x, bottom + 7 + 14 * bool(self.note), thread_spots)

    def _styles(self, sheet: Sheet) -> list[str]:
        """Pale for the launch, stronger for the block, strongest for the thread."""
        chosen, writers = self.chosen, self.array.writers
        block, thread = _kinds_on(sheet, self.of_block), _kinds_on(sheet, self.of_thread)
        if self.shared:
            launch = kinds(0, _kinds_on(sheet, chosen.so_far(self.rows)) >= 2)
        else:
            launch = kinds(*map(sheet.total, self.evidence.touched(self.number)))
        if writers is not None and sheet.exact and not self.evidence.holds(chosen.block):
            last = writers.ravel()[sheet.firsts]
            block |= kinds(0, last // self.evidence.geometry.per_block == chosen.block)
            thread |= kinds(0, last == chosen.thread)
        missed = np.zeros(len(sheet), bool) if self.unwritten is None else sheet.total(self.unwritten) > 0
        choices = [KINDS[thread], "missed", np.char.add(KINDS[block], "-mid"), np.char.add(KINDS[launch], "-pale")]
        styles: list[str] = np.select(
            [(thread > 0) & sheet.exact, missed, block > 0, launch > 0], choices, "empty"
        ).tolist()
        return styles

    def _draw_sheet(self, canvas: Canvas, sheet: Sheet, thread_spots: dict[int, int]) -> None:
        styles = self._styles(sheet)
        self.styles.update(styles)
        sheet.paint(canvas, styles)
        rows = self.chosen.now(self.rows)
        cells = sheet.cells(rows["offset"])
        rows, cells = rows[cells >= 0], cells[cells >= 0]
        first = len(canvas.spots)
        if sheet.exact:
            values = self._values(sheet)
            inks = ["paper" * (style in STRONG) for style in styles]
            labels = list(map(short_value, values))
            if sheet.most_digits >= 4:  # one long value must not hide the rest
                labels = [label if len(label) <= sheet.most_digits else "…" for label in labels]
            self.has_values = sheet.write(canvas, labels, inks)
            self.lit += [(box, style) for box, style in zip(sheet.boxes, styles, strict=True) if style in STRONG]
            if sheet.cell[0] < 12:  # too small to stand out by colour alone
                for colour in STRONG:
                    canvas.mark((box for box, own in self.lit if own == colour), f"edge-{colour}")
            tips = self._tips(sheet, rows, cells, values)
        else:
            tips = (f"{name}\nchoose it to look closer" for name in self._names(sheet))
        field = "element" if sheet.exact else "zoom"
        for box, tip, element in zip(sheet.boxes, tips, sheet.firsts.tolist(), strict=True):
            canvas.spot(
                box, tip, {"block": self.chosen.block, "thread": self.chosen.thread, field: (self.number, element)}
            )
        _link(canvas, rows, first + cells, thread_spots)
        canvas.flag(sheet.boxes_of(self.marked))
        if sheet.exact and self.chosen.element and self.chosen.element[0] == self.number:
            self.outlined = sheet.boxes_of([self.chosen.element[1]])
            canvas.mark(self.outlined)

    def _names(self, sheet: Sheet) -> list[str]:
        if not self.image:
            return [f"{self.name}[{subscript}]" for subscript in sheet.subscripts]
        start = "" if sheet.exact else "from "
        return [start + self.evidence.element_name(self.number, first) for first in sheet.firsts.tolist()]

    def _values(self, sheet: Sheet) -> list[Any]:
        """The last value seen in each cell, by the end of the chosen phase."""
        rows = self.rows if self.chosen.phase is None else self.chosen.so_far(self.rows)
        if self.shared:  # a read of what was never written shows nothing of use
            rows = rows[rows["kind"] != READ]
        latest = np.full(len(sheet) + 1, -1)
        latest[sheet.cells(rows["offset"])] = np.arange(len(rows))
        seen = np.flatnonzero(latest[:-1] >= 0)
        known = dict(zip(seen.tolist(), self.evidence.values(self.number, rows[latest[seen]]), strict=True))
        return [known.get(cell) for cell in range(len(sheet))]

    def _tips(self, sheet: Sheet, rows: Rows, cells: Any, values: list[Any]) -> Iterator[str]:
        evidence, noun = self.evidence, self.evidence.words.thread
        told: dict[int, list[str]] = defaultdict(list)
        for kind, verb in ((READ, "read"), (WRITE, "written"), (ATOMIC, "updated atomically")):
            pairs = np.unique((cells << 32 | rows["thread"])[rows["kind"] == kind])
            where, firsts, counts = np.unique(pairs >> 32, return_index=True, return_counts=True)
            for cell, pair, number in zip(where.tolist(), pairs[firsts].tolist(), counts.tolist(), strict=True):
                others = f" and {count(number - 1, 'other')}" if number > 1 else ""
                told[cell].append(f"{verb} by {evidence.geometry.thread_name(pair & 0xFFFFFFFF)}{others}")
        for cell, (name, element) in enumerate(zip(self._names(sheet), sheet.firsts.tolist(), strict=True)):
            lines = told.get(cell)
            if not lines and self.chosen.phase is None and (writer := last_writer(evidence, self.number, element)) >= 0:
                lines = [f"written by {evidence.geometry.thread_name(writer)}"]
            nobody = f"no {'' if evidence.record.complete else 'recorded '}{noun} touches it"
            nobody += " in this phase" * (self.chosen.phase is not None)
            yield "\n".join([f"{name}{value_text(values[cell])}", *(lines or [nobody])])

    def _draw_strays(self, canvas: Canvas, x: float, y: float, thread_spots: dict[int, int]) -> None:
        canvas.text(x, y + 13, "outside it:", "bad bold", 11)
        for place, index in enumerate(self.strays):
            box = Box(x + 60 + STRAY_WIDTH * place, y, STRAY_WIDTH - 3, 18)
            canvas.rect(box, "bad-pale edge-bad dashed", 2)
            canvas.label(box, str(index) if len(str(index)) <= 7 else short_value(index), "bad", 10)
            name = self.evidence.element_name(self.number, index)
            spot = canvas.spot(
                box, f"{name} is out of bounds", {"element": (self.number, index), "block": self.chosen.block}
            )
            rows = self.rows[self.rows["offset"] == index]
            _link(canvas, rows, np.full(len(rows), spot), thread_spots)
            if index in self.of_thread["offset"]:
                self.lit.append((box, "bad"))


def _link(canvas: Canvas, rows: Rows, spots: Any, thread_spots: dict[int, int]) -> None:
    """Join each thread on the page to the spots of its accesses. Past MOST_LINKS, a click still shows them all."""
    shown = np.isin(rows["thread"], list(thread_spots))
    threads, writes = rows["thread"][shown].astype(np.int64), rows["kind"][shown] != READ
    # Each link is packed as (thread, whether it writes, spot), so that one sort drops repeats and groups the rest.
    links = np.unique((threads * 2 + writes) << 24 | spots[shown])[:MOST_LINKS]
    keys, starts = np.unique(links >> 24, return_index=True)
    for key, targets in zip(keys.tolist(), np.split(links & 0xFFFFFF, starts[1:]), strict=False):
        canvas.link(thread_spots[key // 2], "write" if key % 2 else "read", targets.tolist())
