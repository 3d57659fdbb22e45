"""Draws source lines and two columns of instructions. Pointing at any of the three lights its line in the others."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from gpulab.model.device import Device
from gpulab.model.vocabulary import count
from gpulab.sim.frontend.ptx.listings import Listed
from gpulab.views.code.builds import Built
from gpulab.views.render import choices, source
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.controls import Control, sets
from gpulab.views.render.text import brief, clip, size

VIEWS = ("lines", "order")
PAGE, MOST_OF_A_LINE, MOST_LINES = 160, 12, 40  # rows
ROW, SIZE, SOURCE_ROOM = 14, 10, INNER - 140
COLUMNS = {"ptx": (LEFT, 346), "sass": (LEFT + 352, INNER - 352)}  # where each starts, and its width
_LOCAL = ("LDL", "STL")
_MEANINGS = tomllib.loads(files(__package__).joinpath("opcodes.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class State:
    builds: Mapping[int, Built]  # by launch
    devices: tuple[Device, ...]
    view: str
    launch: int
    device: int = 0
    line: int = 0  # the chosen one
    page: int | None = None


class _Sheet:
    """The rows of one drawing, and the spots of each line."""

    def __init__(self, canvas: Canvas, state: State, sass: list[Listed]) -> None:
        self.canvas, self.state, self.built = canvas, state, state.builds[state.launch]
        self.code = {"ptx": self.built.ptx, "sass": sass}
        self.by_line: dict[int, dict[str, list[int]]] = defaultdict(lambda: {"ptx": [], "sass": []})
        for column, instructions in self.code.items():
            for number, each in enumerate(instructions):
                if not each.is_label:
                    self.by_line[each.line][column].append(number)
        self.lines = sorted(self.by_line)
        self._hues = {line: f"hue{place % 6}" if line else "grey" for place, line in enumerate(self.lines)}
        self._texts = source.unindented(self.built.listing, self.lines)
        self._most = max(self.built.counts or [0]) or 1
        self._spots: dict[int, list[int]] = defaultdict(list)
        self._last_line: int | None = None

    def heads(self) -> None:
        canvas = self.canvas
        for column, (x, _) in COLUMNS.items():
            total = count(sum(not each.is_label for each in self.code[column]), "instruction")
            canvas.text(x, canvas.y + 13, f"{column.upper()}: {total}", "bold", 12)
            canvas.said.append(f"{column.upper()}: {total}")
        if self.built.counts:
            canvas.text(sum(COLUMNS["ptx"]) - 3, canvas.y + 13, "times run by a warp", "soft", 10.5, "end")
        canvas.y += 19

    def source_line(self, line: int) -> None:
        canvas, listing, own = self.canvas, self.built.listing, self.by_line[line]
        if line:
            source.name_file(canvas, listing, line, self._last_line)
            self._last_line = line
        text = self._texts[line] if line else "(no line of yours: set-up, or a library)"
        ground = "read-pale" if line and line == self.state.line else "panel"
        box = source.draw_line(canvas, listing.place(line).line, text, SOURCE_ROOM, ground)
        canvas.rect(box._replace(width=5), self._hues[line])
        sizes = f"{len(own['ptx'])} PTX" + f", {len(own['sass'])} SASS" * bool(self.code["sass"])
        canvas.text(RIGHT - 4, box.y + 12, sizes, "soft", 10, "end")
        shown = " ".join(part.strip() for part in source.folded(text, SOURCE_ROOM))
        canvas.said.append(f"{listing.place(line).brief if line else '':>4} | {shown}   ({sizes})")
        pick = {
            "line": 0 if line == self.state.line else line,
            "page": None if self.state.view == "order" else self.state.page,
        }
        self._spots[line].insert(0, canvas.spot(box, "Choose this line to see all of its code", pick))
        canvas.y += 1

    def rows(self, numbers: dict[str, list[int]]) -> None:
        for column, own in numbers.items():
            for row, number in enumerate(own):
                self._instruction(column, number, self.canvas.y + ROW * row)
        self.canvas.y += ROW * max(map(len, numbers.values())) + 3

    def link(self) -> None:
        for first, *others in self._spots.values():
            self.canvas.link(first, "read", others)

    def _instruction(self, column: str, number: int, y: float) -> None:
        canvas, each, (x, wide) = self.canvas, self.code[column][number], COLUMNS[column]
        box, text = Box(x, y, wide, ROW), each.text.rstrip(";")
        if each.is_label:
            canvas.text(x + 8, y + 10.5, clip(text, wide - 8, SIZE, True), "code soft", SIZE)
            return
        runs = self.built.counts[number] if column == "ptx" and self.built.counts else None
        if each.line and each.line == self.state.line and self.state.view == "order":
            canvas.rect(box, "read-pale")
        canvas.rect(box._replace(width=5), self._hues[each.line])
        if runs is not None:
            canvas.rect(Box(box.right - 40, y + 1, round(40 * runs / self._most), ROW - 2), "write-pale")
            canvas.text(box.right - 3, y + 10.5, brief(runs), "soft", SIZE, "end")
        style = "code bad" if each.opcode.startswith(_LOCAL) else "code soft" if runs == 0 else "code"
        canvas.text(x + 14, y + 10.5, clip(text, wide - 16 - 40 * (runs is not None), SIZE, True), style, SIZE)
        keys = (key for key in _MEANINGS[column] if each.opcode.startswith(key))
        meaning = _MEANINGS[column].get(max(keys, key=len, default=""), "")
        place = str(self.built.listing.place(each.line)) if each.line else ""
        times = "" if runs is None else f"run {count(runs, 'time')} by a warp"
        tip = "\n".join(filter(None, (text, meaning, ", ".join(filter(None, (place, times))))))
        self._spots[each.line].append(canvas.spot(box, tip, {"line": each.line, "page": self.state.page}))
        canvas.said.append(f"{'' if runs is None else f'{runs:,}':>12} {column.upper():4} {text}")


def draw(state: State) -> Canvas:
    built, device = state.builds[state.launch], state.devices[state.device]
    capability = tuple(device.properties["compute_capability"])
    canvas, sass, used = Canvas(f"The code of {built.name}"), built.sass(capability), built.resources(capability)
    spilled = used.spill_store_bytes or used.spill_load_bytes
    needs = [count(used.registers, "register"), "spills" if spilled else "no spills"]
    needs += [f"{size(used.stack_bytes)} of local memory"] * bool(used.stack_bytes)
    for_whom = "{}, sm_{}{}".format(device.name, *capability)
    canvas.heading(f"{for_whom}." if used.is_guessed else f"{for_whom}. Each thread has {', '.join(needs)}.")
    if built.is_translated:
        canvas.paragraph("This PTX is gpulab's translation of the shader. A driver's own code may differ.", "soft", 11)
    if spilled:
        head = f"Registers spill: {size(used.spill_store_bytes)} stored and {size(used.spill_load_bytes)} loaded again"
        canvas.callout("write", head, "The red STL and LDL go to local memory. Keep fewer values alive at once.")
    if isinstance(sass, str):
        canvas.callout("write", "There is no SASS to show", sass[:600])
    tabs = (("By line", "lines"), ("In order", "order"))
    canvas.controls.append(Control("tabs", "", state.view, sets("view", page=None), tabs, width=0))
    canvas.controls.append(choices.device_menu(state.devices, state.device))
    if len(state.builds) > 1:
        options = tuple((f"{n}: {clip(each.name, 300, 12)}", n) for n, each in state.builds.items())
        canvas.controls.append(Control("menu", "launch", state.launch, sets("launch", page=None, line=0), options))
    sheet = _Sheet(canvas, state, [] if isinstance(sass, str) else sass)
    page, pages = (_draw_by_line if state.view == "lines" else _draw_in_order)(sheet)
    canvas.slider("page", page + 1, range(1, pages + 1), lambda n: {"page": n - 1})
    if pages > 1:
        canvas.paragraph(f"Page {page + 1} of {pages}.", "soft", 11)
    sheet.link()
    return canvas


def _draw_by_line(sheet: _Sheet) -> tuple[int, int]:
    """Returns the page that it drew, and how many there are."""
    state, pages, used = sheet.state, [list[tuple[int, range]]()], 0
    heights = {line: max(map(len, sheet.by_line[line].values())) for line in sheet.lines}
    most = PAGE if sum(heights.values()) + len(heights) <= PAGE else MOST_OF_A_LINE
    for line, rows in heights.items():
        shown = range(rows if (line and line == state.line) or rows <= most + 2 else most)
        for part in (shown[start : start + PAGE] for start in shown[::PAGE]):
            if used and used + len(part) > PAGE:
                pages, used = [*pages, []], 0
            pages[-1].append((line, part))
            used += len(part) + 1
    with_chosen = (number for number, parts in enumerate(pages) if state.line and state.line in dict(parts))
    page = min(next(with_chosen, 0) if state.page is None else state.page, len(pages) - 1)
    sheet.heads()
    for line, part in pages[page]:
        own = sheet.by_line[line]
        sheet.source_line(line)
        sheet.rows({column: numbers[part.start : part.stop] for column, numbers in own.items()})
        for column, numbers in own.items():
            if len(numbers) > part.stop:
                more = f"and {len(numbers) - part.stop:,} more"
                sheet.canvas.text(COLUMNS[column][0] + 14, sheet.canvas.y + 7, more, "soft", SIZE)
        sheet.canvas.y += ROW * any(len(numbers) > part.stop for numbers in own.values())
    return page, len(pages)


def _draw_in_order(sheet: _Sheet) -> tuple[int, int]:
    """The two columns differ in length, so a page has the same share of each."""
    state = sheet.state
    pages = -(-max(map(len, sheet.code.values())) // PAGE)
    first = sheet.by_line[state.line]["ptx"][:1] if state.line in sheet.lines and state.line else []
    page = min(sum(first) * pages // len(sheet.code["ptx"]) if state.page is None else state.page, pages - 1)
    shown = {
        column: list(range(-(-page * len(code) // pages), -(-(page + 1) * len(code) // pages)))
        for column, code in sheet.code.items()
    }
    here = {sheet.code[column][number].line for column, numbers in shown.items() for number in numbers}
    lines = [line for line in sheet.lines if line and (len(sheet.lines) <= MOST_LINES or line in here)]
    for line in lines[:MOST_LINES]:
        sheet.source_line(line)
    sheet.canvas.y += 6
    sheet.heads()
    sheet.rows(shown)
    return page, pages
