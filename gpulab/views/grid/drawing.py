"""Draws the index visualizer: the threads, the array, and one thread's index worked out."""

import math
from typing import Any

import numpy as np

from gpulab.arguments.geometry import check_limits
from gpulab.model.vocabulary import count
from gpulab.views.grid.indexing import Indexing
from gpulab.views.grid.state import ANY_GPU, State
from gpulab.views.render import arrays, coverage, threads
from gpulab.views.render.arrays import Ints, Sheet
from gpulab.views.render.canvas import INNER, LEFT, Canvas
from gpulab.views.render.geometry import LANES, split
from gpulab.views.render.text import times

HUES = np.array([f"hue{n}" for n in range(6)])
RAMP = np.array([f"ramp{n}" for n in range(8)])
MOST_LAPS = 64  # of one thread's elements to light when it is pointed at


def draw(state: State) -> Canvas:
    check_limits(state.grid, state.block, 0, ANY_GPU, state.geometry.words)
    return _Drawing(state).canvas


class _Drawing:
    def __init__(self, state: State) -> None:
        self.state, self.geometry, self.words = state, state.geometry, state.geometry.words
        self.indexing = Indexing(self.geometry, state.shape, state.index, state.stride)
        self.idle = self.indexing.starts < 0
        self.missed = self.indexing.visits == 0
        self.crowded = self.indexing.visits > 1
        self.chosen = self._typical_thread() if state.thread is None else state.thread
        self.thread_spots: dict[int, int] = {}
        self.canvas = Canvas(str(self.geometry))

        self._summarize()
        self._lay_out()
        self._draw_threads()
        self._draw_array()
        self._mark_chosen()
        self._legend()
        self._work_out()

    def _typical_thread(self) -> int:
        """One whose indices differ from one another, so that each can be told in the formula."""
        across, down, _ = self.geometry.grid
        block = min(1, across - 1) + across * min(1, down - 1)
        thread = block * self.geometry.per_block + self.geometry.example_thread
        earlier = self.idle[thread::-1]  # if it is idle, the nearest before it that is not
        return int(np.argmin(self.idle)) if earlier.all() else thread - int(np.argmin(earlier))

    def _summarize(self) -> None:
        idle, crowded, noun = int(self.idle.sum()), int(self.crowded.sum()), self.words.thread
        fit = f"{count(idle, noun)} outside it, which a guard must keep idle" if idle else f"no {noun} is idle"
        self.canvas.heading(f"An array of {times(self.state.shape)} elements; {fit}.")
        if self.missed.any():
            missed = self.missed.reshape(self.state.shape)
            self.canvas.callout(
                "bad", coverage.headline("the array", missed, "reached"), coverage.cause(missed, self.geometry)
            )
        if crowded:
            unused = () if self.state.index.strip() else range(self.state.rank, 3)
            spare = [axis for axis in unused if self.geometry.reach[axis] > 1]
            why = "".join(f" The index ignores {self.geometry.axis_name(axis)}." for axis in spare)
            head = f"{count(crowded, 'element')} reached by more than one {noun}"
            self.canvas.callout("write", head, f"If they write different values there, that is a race.{why}")

    def _lay_out(self) -> None:
        """Side by side if both are small, or else the array below the threads."""
        geometry, shape, top = self.geometry, self.state.shape, self.canvas.y + 20
        start = max(int(self.indexing.starts[self.chosen]), 0)
        focus = start if self.state.focus is None else self.state.focus
        half = threads.every_block(geometry, INNER * 0.55, 330, 15) if len(shape) > 1 else None
        if half:
            left = LEFT + half.extent[0] + 36
            array = arrays.whole(shape, next(iter(half.tiles.values())).cell[0], LEFT + INNER - left)
            if left + array.frame.width <= LEFT + INNER and array.frame.height <= 330:
                self.threads, self.array = half.moved(LEFT, top), arrays.moved([array], left, top + threads.NAME_HEIGHT)
                self._titles(top - 6, left, top - 6)
                return
        found = threads.every_block(geometry, INNER, 330, 7)
        found = found or threads.one_block(geometry, self.chosen // geometry.per_block, INNER, 230)
        self.threads = found.moved(LEFT, top + 2 * bool(found.overview))
        below = self.threads.extent[1] + (56 if found.overview else 44)
        self.array = arrays.moved(arrays.chain(shape, focus, INNER, 300, largest=26), LEFT, below)
        self._titles(top - 6, LEFT, below - 8)

    def _titles(self, threads_y: float, array_x: float, array_y: float) -> None:
        overview, words = self.threads.overview, self.words
        each = count(math.prod(overview[0].step), words.block) if overview else ""
        note = f"{each} to a cell, then the {words.thread}s of one" if overview else self._label_note()
        axes = ("", "row, column" if self.array[0].cell[0] >= 14 else "", "a slice for each z: row, column")
        for x, y, title, quiet in (
            (LEFT, threads_y, f"{words.thread.capitalize()}s", note),
            (array_x, array_y, "Array", arrays.scale_note(self.array, "a") or axes[self.state.rank - 1]),
        ):
            after = self.canvas.caption(x, y, title, "bold", 13)
            self.canvas.caption(after, y, quiet)
        self.canvas.y = max(self.threads.extent[1], arrays.extent(self.array)[1]) + 12

    def _label_note(self) -> str:
        """What the numbers in the threads' cells are."""
        if next(iter(self.threads.tiles.values())).cell[0] < 14:
            return ""
        if self.state.color != "block":
            return "lane" if self.state.color == "lane" else self.words.warp
        axes = ", ".join("xy"[: self.geometry.dimensions][:: -1 if self.words.reversed_axes else 1])
        return f"{axes} within the {self.words.block}"

    def _colours(self, numbers: Any) -> Any:
        block, within = np.divmod(numbers, self.geometry.per_block)
        if self.state.color == "lane":
            return RAMP[within % LANES * len(RAMP) // LANES]
        if self.state.color == "warp":
            return HUES[within // LANES % len(HUES)]
        x, y, z = split(block, self.geometry.grid)
        return HUES[(x + 3 * y + 2 * z) % len(HUES)]

    def _draw_threads(self) -> None:
        canvas, per_block = self.canvas, self.geometry.per_block
        idle_in_block = self.idle.reshape(-1, per_block).sum(axis=1)
        for sheet in self.threads.overview:
            idle = sheet.total(idle_in_block)
            busy = self._colours(sheet.firsts * per_block) if sheet.exact and self.state.color == "block" else "grey"
            sheet.paint(canvas, np.where(idle == sheet.sizes * per_block, "idle", busy).tolist())
            for cell, box in enumerate(sheet.boxes):
                if 0 < idle[cell] < sheet.sizes[cell] * per_block:
                    canvas.path(f"M{box.right:g} {box.y:g}V{box.bottom:g}H{box.x:g}z", "idle")
                tip = f"{self.threads.blocks_name(sheet, cell)}\n{count(idle[cell], 'idle ' + self.words.thread)}"
                canvas.spot(box, tip, {"thread": int(sheet.firsts[cell]) * per_block, "focus": None})
        for sheet, numbers in self.threads:
            outside = self.idle[numbers]
            sheet.paint(canvas, np.where(outside, "idle", self._colours(numbers)).tolist())
            sheet.write(canvas, self._thread_labels(numbers), np.where(outside, "soft", "dark").tolist())
            for thread, box, indices in zip(
                numbers.tolist(), sheet.boxes, self.indexing.indices_of(numbers), strict=True
            ):
                tip = "\n".join([self._who(thread), *self._sums(thread, indices), self._outcome(thread)])
                self.thread_spots[thread] = canvas.spot(box, tip, {"thread": thread, "focus": None})
        self.threads.draw_frames(canvas)
        for sheet in (*self.threads.overview, *self.threads.tiles.values()):
            sheet.name_slices(canvas)
        canvas.first_spot = self.thread_spots[self.chosen]

    def _thread_labels(self, numbers: Ints) -> list[str]:
        within = (numbers % self.geometry.per_block).tolist()
        if self.state.color != "block":
            return [str(n % LANES if self.state.color == "lane" else n // LANES) for n in within]
        order = -1 if self.words.reversed_axes else 1
        axes = min(self.geometry.dimensions, 2)
        return [",".join(map(str, split(n, self.geometry.block)[:axes][::order])) for n in within]

    def _who(self, thread: int) -> str:
        return f"{self.geometry.thread_name(thread)}: {self.geometry.warp_name(thread)}"

    def _sums(self, thread: int, indices: list[int]) -> list[str]:
        """Each index as written, and then with its numbers filled in."""
        names = self.indexing.names_of(thread)
        lines = []
        for label, term, value in zip("i" if self.indexing.flat else "xyz", self.indexing.terms, indices, strict=False):
            filled = term.text(names)
            lines += [f"{label} = {term.text()}", f"  = {filled}" + f" = {value}" * (filled != str(value))]
        return lines

    def _outcome(self, thread: int) -> str:
        elements = self.indexing.elements_of(thread)
        if not len(elements):
            return "idle: its index is outside the array"
        places = (np.unravel_index(element, self.state.shape) for element in elements[:4])
        listed = ", ".join(f"a[{', '.join(map(str, place))}]" for place in places)
        return f"element{'s' * (len(elements) > 1)} {listed}" + f", … {len(elements):,} in all" * (len(elements) > 4)

    def _draw_array(self) -> None:
        canvas = self.canvas
        for sheet in self.array:
            owners = self.indexing.owners[sheet.firsts]
            missed, crowded = sheet.total(self.missed), sheet.total(self.crowded)
            plain = self._colours(owners) if self._one_colour_a_cell(sheet) else "grey"
            styles = np.select([missed > 0, crowded > 0], ["missed", "partly"], plain)
            sheet.paint(canvas, styles.tolist())
            if sheet.exact:
                labels = [text.replace(" ", "") for text in sheet.subscripts]
                labels = [text.partition(",")[2] for text in labels] if len(sheet.shape) == 3 else labels
                shown = [text if not bad else "" for text, bad in zip(labels, missed + crowded, strict=True)]
                sheet.write(canvas, shown, ["dark"] * len(sheet))
            first = len(canvas.spots)
            for cell, (box, element) in enumerate(zip(sheet.boxes, sheet.firsts.tolist(), strict=True)):
                owner = int(owners[cell])
                told = self._reached_by(element, owner) if sheet.exact else f"{missed[cell]:,} never reached"
                pick = {"focus": element, "thread": owner if owner >= 0 else self.chosen}
                canvas.spot(box, f"a[{sheet.subscripts[cell]}]\n{told}", pick)
            self._link(sheet, first)
            sheet.name_slices(canvas)
        arrays.draw_zooms(canvas, self.array)

    def _one_colour_a_cell(self, sheet: Sheet) -> bool:
        within_blocks = all(size % step == 0 for size, step in zip(self.state.block, sheet.step[::-1], strict=True))
        return sheet.exact or (within_blocks and self.state.color == "block" and not self.state.index.strip())

    def _reached_by(self, element: int, owner: int) -> str:
        others = int(self.indexing.visits[element]) - 1
        if owner < 0:
            return f"no {self.words.thread} reaches it"
        return self._who(owner) + f"\nand {count(others, 'other ' + self.words.thread)}" * (others > 0)

    def _link(self, sheet: Sheet, first_spot: int) -> None:
        if not self.state.stride:
            cells = sheet.cells(self.indexing.starts[list(self.thread_spots)]).tolist()
            for spot, cell in zip(self.thread_spots.values(), cells, strict=True):
                self.canvas.link(spot, "ink", [first_spot + cell] * (cell >= 0))
            return
        for thread, spot in self.thread_spots.items():
            cells = sheet.cells(self.indexing.elements_of(thread)[:MOST_LAPS]).tolist()
            self.canvas.link(spot, "ink", [first_spot + cell for cell in set(cells) - {-1}])

    def _mark_chosen(self) -> None:
        own = self.canvas.spots[self.thread_spots[self.chosen]][0]
        elements = self.indexing.elements_of(self.chosen)
        boxes = self.array[-1].boxes_of(elements)
        self.canvas.mark([own, *boxes])
        if boxes and boxes[0].y > self.threads.extent[1] and len(self.array) == 1:
            self.canvas.curve((own.centre[0], own.bottom), (boxes[0].centre[0], boxes[0].y), "edge-ink")

    def _legend(self) -> None:
        words = self.words
        colours = {
            "block": ("|".join(HUES[:3]), f"a colour for each {words.block}"),
            "warp": ("|".join(HUES[:3]), f"a colour for each {words.warp} of a {words.block}"),
            "lane": ("|".join(RAMP), "lanes 0 to 31"),
        }
        entries = [
            (*colours[self.state.color], True),
            ("grey", "many together", not all(sheet.exact for sheet in self.array + self.threads.overview)),
            ("idle edge", f"idle {words.thread}", self.idle.any()),
            ("missed", "never reached", self.missed.any()),
            ("partly", "reached more than once", self.crowded.any()),
        ]
        self.canvas.y += 10 * bool(self.threads.overview and self.threads.extent[1] + 12 >= self.canvas.y)
        self.canvas.legend((style, meaning) for style, meaning, present in entries if present)

    def _work_out(self) -> None:
        """The outlined thread's index, so that the still picture teaches it too."""
        canvas, indexing = self.canvas, self.indexing
        sums = self._sums(self.chosen, indexing.indices_of(np.array([self.chosen]))[0])
        if self.state.stride:
            steps = zip("i" if indexing.flat else "xyz", indexing.strides, indexing.terms, strict=False)
            sums.append("then " + ", ".join(f"{label} += {step}" for label, step, _ in steps) + ", to the array's end")
        note = ""
        if self.words.reversed_axes and self.geometry.dimensions > 1:
            note = f"{self.words.title} lists the axes the other way round: x, the fastest, is its last dimension."
        canvas.panel(self._who(self.chosen), [*sums, self._outcome(self.chosen)], note)
