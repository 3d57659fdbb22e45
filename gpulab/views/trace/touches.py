"""Which thread read and wrote which element: the inputs, then the threads, then what they write."""

import math
from collections.abc import Callable

import numpy as np

from gpulab.model.traces import READ
from gpulab.model.vocabulary import count
from gpulab.views.render import threads
from gpulab.views.render.canvas import INNER, LEFT, Box, Canvas
from gpulab.views.render.controls import Control, sets
from gpulab.views.render.geometry import split
from gpulab.views.trace import warps
from gpulab.views.trace.evidence import VERBS, Evidence, Rows, value_text
from gpulab.views.trace.panels import KINDS, STRONG, TITLE, ArrayPanel, kinds
from gpulab.views.trace.selection import Selection, last_writer, select
from gpulab.views.trace.state import State, to_block

MOST_ARRAYS, MOST_CURVES, MOST_LISTED = 8, 10, 7
GAP = 24
HALF = (INNER - GAP) // 2


class ThreadPanel:
    def __init__(self, state: State, chosen: Selection) -> None:
        self.state, self.chosen, self.evidence = state, chosen, state.evidence
        geometry = self.evidence.geometry
        found = None
        if chosen.phase is None and self.evidence.record.complete:
            found = threads.every_block(geometry, HALF, 220, 12, 22) if geometry.dimensions > 1 else None
            found = found or threads.every_block(geometry, INNER, 200, 7, 22)
        elif geometry.blocks == 1:
            found = threads.every_block(geometry, INNER, 260, 7, 22)
        self.map = found or threads.one_block(geometry, chosen.block, INNER, 200)
        self.rows = chosen.now(self.evidence.of_blocks(min(self.map.tiles), max(self.map.tiles)))
        self.spots: dict[int, int] = {}
        self.styles: set[str] = set()
        self.lit: list[tuple[Box, str]] = []  # the threads that touch the chosen element, and their colours

    @property
    def extent(self) -> tuple[float, float]:
        wide, tall = self.map.extent
        return max(wide, 90), TITLE + tall + (16 if self.map.overview else -3)

    def draw(self, canvas: Canvas, x: float, y: float) -> None:
        geometry, marks = self.evidence.geometry, self.state.marks
        after = canvas.caption(x, y + 13, f"{geometry.words.thread.capitalize()}s", "bold", 13)
        self.map = self.map.moved(x, y + TITLE - 3 * (not self.map.overview))
        if self.map.overview:
            each = count(math.prod(self.map.overview[0].step), geometry.words.block)
            canvas.caption(after, y + 13, f"{each} to a cell, then one enlarged")
        marked_blocks = np.array(marks.threads + marks.other_threads, np.int64) // geometry.per_block
        for sheet in self.map.overview:
            sheet.paint(canvas, ["grey" if self.evidence.holds(block) else "empty" for block in sheet.firsts.tolist()])
            for cell, box in enumerate(sheet.boxes):
                canvas.spot(box, self.map.blocks_name(sheet, cell), to_block(int(sheet.firsts[cell])))
            canvas.flag(sheet.boxes_of(marked_blocks))
        self._draw_tiles(canvas)
        self.map.draw_frames(canvas)
        canvas.flag(filter(None, map(self.map.box, marks.threads + marks.other_threads)))
        if self.chosen.thread is not None:
            canvas.mark(filter(None, [self.map.box(self.chosen.thread)]))
            canvas.first_spot = self.spots[self.chosen.thread]

    def _counts(self, rows: Rows, block: int) -> tuple[list[int], list[int]]:
        """How many reads and how many writes each thread of a block makes."""
        per_block = self.evidence.geometry.per_block
        rows = rows[rows["thread"] // per_block == block]
        within, reading = rows["thread"] % per_block, rows["kind"] == READ
        reads, writes = (np.bincount(within[side], minlength=per_block).tolist() for side in (reading, ~reading))
        return reads, writes

    def _draw_tiles(self, canvas: Canvas) -> None:
        geometry, chosen = self.evidence.geometry, self.chosen
        touchers = chosen.now(chosen.touchers)
        writer = last_writer(self.evidence, *chosen.element) if chosen.element and chosen.phase is None else -1
        labels = [",".join(map(str, geometry.ordered(split(n, geometry.block)))) for n in range(geometry.per_block)]
        for block, (sheet, numbers) in zip(self.map.tiles, self.map, strict=True):
            reads, writes = self._counts(self.rows, block)
            lit = kinds(*self._counts(touchers, block)) | kinds(0, numbers == writer)
            busy = np.where(kinds(reads, writes) > 0, "grey" if block == chosen.block else "empty", "idle")
            busy = np.where(np.isin(numbers, self.evidence.strays(self.rows)["thread"]), "bad-pale", busy)
            styles = np.where(lit > 0, KINDS[lit], busy if self.evidence.holds(block) else "empty").tolist()
            self.styles.update(styles)
            self.lit += [(box, style) for box, style in zip(sheet.boxes, styles, strict=True) if style in STRONG]
            sheet.paint(canvas, styles)
            inks = ["paper" if style in STRONG else "soft" if style == "idle" else "" for style in styles]
            sheet.write(canvas, labels, inks)
            for thread, box, read, written in zip(numbers.tolist(), sheet.boxes, reads, writes, strict=True):
                done = (
                    f"{count(read, 'read')}, {count(written, 'write')}"
                    if self.evidence.holds(block)
                    else "not recorded"
                )
                tip = f"{geometry.thread_name(thread)}\n{geometry.warp_name(thread)}; {done}"
                self.spots[thread] = canvas.spot(box, tip, {**to_block(block), "thread": thread})


def _arrays_to_draw(state: State, chosen: Selection) -> tuple[list[int], list[int]]:
    """Those that go above the threads, and those that go below."""
    evidence = state.evidence
    numbers = [n for n, array in enumerate(evidence.arrays) if array.space != "local" and evidence.size(n)]
    if chosen.phase is not None:
        used = set(chosen.now(evidence.of_blocks(chosen.block, chosen.block))["array"].tolist())
        numbers = [n for n in numbers if n in used or evidence.arrays[n].space == "shared"]
    wanted = (state.marks.array, chosen.element and chosen.element[0])
    busiest = sorted(
        numbers, key=lambda n: (n not in wanted, -evidence.arrays[n].writes.sum(), -evidence.arrays[n].reads.sum())
    )
    numbers = sorted(busiest[:MOST_ARRAYS], key=lambda n: (evidence.arrays[n].space != "shared", n))
    # While stepping, what comes and goes is kept below what stays.
    above = [n for n in numbers if not evidence.arrays[n].writes.any() and evidence.arrays[n].reads.any()]
    above = [n for n in above if chosen.phase is None and evidence.arrays[n].space != "shared"]
    return above, [n for n in numbers if n not in above]


def draw(canvas: Canvas, state: State) -> set[int]:
    evidence, chosen = state.evidence, select(state)
    geometry, words = evidence.geometry, evidence.words
    canvas.slider(words.block, chosen.block, range(geometry.blocks), to_block, width=330)
    if chosen.phase is not None:
        limits = (0, chosen.last_phase, 1)
        canvas.controls.append(Control("slider", "phase", chosen.phase, sets("phase"), limits=limits, width=330))
        canvas.section(_phase_title(evidence, chosen))

    above, below = _arrays_to_draw(state, chosen)
    thread_panel = ThreadPanel(state, chosen)
    inputs, outputs = (
        [ArrayPanel(state, chosen, n, _room(evidence, chosen, n)) for n in side] for side in (above, below)
    )
    panels = inputs + outputs
    shared = [panel.extent for panel in outputs if panel.shared]
    rest = [panel.extent for panel in outputs if not panel.shared]
    centred = geometry.dimensions > 1
    places = _flow(canvas, [[panel.extent for panel in inputs]], centred) if inputs else []
    wide, tall = thread_panel.extent  # a line of threads keeps its row to itself, so that it is over its elements
    places += _flow(canvas, [[(wide if centred else INNER, tall)], shared, rest], centred)
    thread_panel.draw(canvas, *places.pop(len(inputs)))
    for panel, place in zip(panels, places, strict=True):
        panel.draw(canvas, *place, thread_panel.spots)
    if chosen.thread is not None and (own := thread_panel.map.box(chosen.thread)):
        _connect(canvas, own, [lit for panel in panels if len(panel.sheets) == 1 for lit in panel.lit])
    for box in (box for panel in panels for box in panel.outlined):
        _connect(canvas, box, thread_panel.lit)
    _legend(canvas, state, thread_panel.styles.union(*(panel.styles for panel in panels)))

    hidden = sum(array.space != "local" and math.prod(array.shape) > 0 for array in evidence.arrays) - MOST_ARRAYS
    numbers = "The numbers in an array are the last values seen there." * any(panel.has_values for panel in panels)
    notes = [numbers, warps.record_note(evidence), f"{count(hidden, 'less busy array')} not drawn." * (hidden > 0)]
    if note := " ".join(filter(None, notes)):
        canvas.paragraph(note, "soft", 11)
        canvas.y += 6
    lines = _list_element(canvas, evidence, chosen) if chosen.element else _list_thread(canvas, evidence, chosen)
    return lines if chosen.phase is None else set(thread_panel.rows["line"].tolist()) - {0}


def _room(evidence: Evidence, chosen: Selection, number: int) -> float:
    """Matrices go two abreast, unless they need enlarging or their values are to be read."""
    array = evidence.arrays[number]
    stepping = chosen.phase is not None and array.space == "shared" and array.shape[-1] > 16
    return HALF if len(array.shape) == 2 and min(array.shape) > 1 and not stepping else INNER


def _phase_title(evidence: Evidence, chosen: Selection) -> str:
    phase = chosen.phase or 0
    start = f"barrier {phase}" if phase else "its start"
    end = f"barrier {phase + 1}" if phase < chosen.last_phase else "its end"
    return f"Phase {phase}: {evidence.geometry.block_name(chosen.block)} from {start} to {end}"


def _flow(canvas: Canvas, groups: list[list[tuple[float, float]]], centred: bool) -> list[tuple[float, float]]:
    """Places for panels of these sizes, in rows. A group joins the row before it only if all of it fits there."""

    def span(row: list[tuple[float, float]]) -> float:
        return sum(math.ceil(wide) + GAP for wide, _ in row) - GAP

    rows: list[list[tuple[float, float]]] = []
    for group in groups:
        for number, extent in enumerate(group):
            if not rows or span(rows[-1] + ([extent] if number else group)) > INNER:
                rows.append([])
            rows[-1].append(extent)
    places = []
    for row in rows:
        x = LEFT + max(INNER - span(row), 0) // 2 * centred
        for wide, _ in row:
            places.append((x, canvas.y))
            x += math.ceil(wide) + GAP
        canvas.y += max(tall for _, tall in row) + 14
    canvas.y -= 4
    return places


def _connect(canvas: Canvas, chosen: Box, lit: list[tuple[Box, str]]) -> None:
    """Lines from the chosen thread to its elements, or the other way about, if they are few enough to follow."""
    for box, colour in lit if len(lit) <= MOST_CURVES else ():
        if box.y > chosen.bottom + 20 or box.bottom < chosen.y - 20:
            upper, lower = sorted((chosen, box), key=lambda each: each.y)
            canvas.curve((upper.centre[0], upper.bottom), (lower.centre[0], lower.y), f"edge-{colour} firm")
        else:
            (x0, y0), (x1, y1), top = (chosen.centre[0], chosen.y), (box.centre[0], box.y), min(chosen.y, box.y) - 28
            canvas.path(f"M{x0:g} {y0:g}C{x0:g} {top:g} {x1:g} {top:g} {x1:g} {y1:g}", f"hollow edge-{colour} firm")


def _legend(canvas: Canvas, state: State, styles: set[str]) -> None:
    words, marks = state.evidence.words, state.marks
    entries = [
        (f"{kind}-pale|{kind}-mid|{kind}", meaning)
        for kind, meaning in (("read", "read"), ("write", "written"), ("both", "read and written"))
        if any(style.startswith(kind) for style in styles)
    ]
    if entries:
        pale = "at other times" if state.view == "phases" else f"by any {words.block}"
        entries[-1] = (entries[-1][0], f"{entries[-1][1]}   ({pale}, by this {words.block}, by this {words.thread})")
    others = (
        ("missed", "never written", "missed" in styles),
        ("idle edge", f"{words.thread} with no access", "idle" in styles),
        ("bad-pale", "goes out of bounds", "bad-pale" in styles),
        ("flag", "cases of the finding", marks.threads or marks.elements),
    )
    canvas.legend(entries + [(style, meaning) for style, meaning, present in others if present])


def _listed(evidence: Evidence, rows: Rows, tell: Callable[[Rows, str], str]) -> list[str]:
    """A line for each access, which `tell` words from its row and its verb. Of too many, the first few and the last."""
    kept = rows if len(rows) <= MOST_LISTED else np.concatenate([rows[: MOST_LISTED - 2], rows[-1:]])
    lines = [f"{evidence.place(row['line'].item())}: {tell(row, VERBS[row['kind'].item()])}" for row in kept[:, None]]
    if left_out := len(rows) - len(kept):
        lines.insert(-1, f"… {left_out:,} more …")
    return lines


def _list_thread(canvas: Canvas, evidence: Evidence, chosen: Selection) -> set[int]:
    assert chosen.thread is not None
    geometry, rows = evidence.geometry, evidence.of_blocks(chosen.block, chosen.block)
    rows = chosen.now(rows[rows["thread"] == chosen.thread])
    lines = _listed(evidence, rows, lambda row, verb: f"{verb} {', '.join(evidence.accessed(row))}")
    if not evidence.holds(chosen.block) and not lines and chosen.phase is None:
        for number, each in enumerate(evidence.arrays):
            written = [] if each.writers is None else np.flatnonzero(each.writers == chosen.thread)[:3].tolist()
            lines += [f"is the last to write {evidence.element_name(number, index)}" for index in written]
    nothing = "It reads and writes nothing" + (" in this phase." if chosen.phase is not None else " in memory.")
    note = nothing * (not lines) if evidence.holds(chosen.block) else "The record does not hold all of its accesses."
    canvas.panel(f"{geometry.thread_name(chosen.thread)}: {geometry.warp_name(chosen.thread)}", lines, note)
    return set()


def _list_element(canvas: Canvas, evidence: Evidence, chosen: Selection) -> set[int]:
    assert chosen.element is not None
    (array, element), geometry = chosen.element, evidence.geometry
    every = chosen.now(chosen.touchers)
    if len(every) > MOST_LISTED:  # or else many readers would crowd out the one writer
        every = every[np.argsort(every["kind"] == READ, kind="stable")]

    def tell(row: Rows, verb: str) -> str:
        value = value_text(evidence.values(array, row)[0]).replace(" =", ":")
        return f"{geometry.thread_name(row['thread'].item())} {verb} it{value}"

    lines = _listed(evidence, every, tell)
    if not evidence.record.complete and (writer := last_writer(evidence, array, element)) >= 0 and not lines:
        lines = [f"{geometry.thread_name(writer)} writes it last"]
    nobody = f"No {'' if evidence.record.complete else 'recorded '}{evidence.words.thread} touches it"
    note = "" if lines else nobody + (" in this phase." if chosen.phase is not None else ".")
    canvas.panel(evidence.element_name(array, element), lines, note)
    return set(every["line"].tolist()) - {0}
