"""The debugger's picture: the source with where each lane is, the warp's variables, and the block's shared arrays."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpulab.model.vocabulary import count
from gpulab.sim.debug.moments import Cells
from gpulab.views.debug import lanes, values
from gpulab.views.debug.positions import Position, move
from gpulab.views.render import editor, source
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.controls import Change, Control
from gpulab.views.render.errors import ArgumentValueError
from gpulab.views.render.geometry import LANES
from gpulab.views.render.text import capital

MOST_LINES, MOST_ARRAYS, MOST_ACCESSES = 24, 6, 6
_PITCH = 3  # of a lane in the strip beside a line
_DONE = ("read", "wrote", "atomically made")


@dataclass(frozen=True)
class State:
    position: Position


def line_with_code(at: Position, line: Any) -> int:
    """The number in the listing of this line, or of the next in its file that does something."""
    files = at.launch.replay.listing
    number = source.line_number(files, line)
    own = files.numbers(files.place(number).file)
    if found := min((each for each in _lines_with_code(at) if number <= each < own.stop), default=0):
        return found
    raise ArgumentValueError(f"This kernel has no code on {files.place(number)} or below it. Choose an earlier line.")


def _lines_with_code(at: Position) -> set[int]:
    return {line for line in at.launch.replay.code.breakpoints.values() if line > 0}


def draw(at: Position) -> Canvas:
    """Its controls and spots change only the `position` of the picture's state."""
    moment, geometry, files = at.moment, at.launch.geometry, at.launch.replay.listing
    canvas = Canvas(f"{at.launch.replay.name}: {at.thread_name} {lanes.doing(at, at.lane)}")
    passed = f", after {count(moment.barriers, 'barrier')}" if moment.barriers else ""
    canvas.heading(f"{geometry}. Step {moment.number:,} of this {geometry.words.warp}{passed}.")
    _add_controls(canvas, at)
    if at.finding:
        canvas.callout("bad" if at.finding.severity == "error" else "write", capital(at.finding.message.split("\n")[0]))
        canvas.editor_marks = editor.of_findings([at.finding], files.files)
    elif at.reason:
        canvas.callout("bad", at.reason)
    _draw_source(canvas, at)
    if moment.error:
        head, _, body = moment.error.partition("\n")
        canvas.callout("bad", capital(head), "\n".join(line for line in body.split("\n") if " | " not in line))
    elif at.note:
        canvas.callout("write", at.note)
    touched = _tell_accesses(canvas, at)
    own = lanes.draw(canvas, at)
    since = at.since or moment
    _draw_arrays(canvas, f"Arrays of {at.thread_name}", own, since.variables(at.lane, moment.line_of(at.lane)), {})
    title = f"{geometry.words.shared_memory.capitalize()} memory of {geometry.block_name(at.block)}"
    _draw_arrays(canvas, title, moment.shared_arrays(), since.shared_arrays(), touched)
    key = ("read", "runs this line"), ("grey", "waits"), ("idle", "ended, or not set"), ("write-mid", "just changed")
    canvas.legend([*key, ("hollow edge-ink thick", f"this {geometry.words.thread}, and what it just touched")])
    return canvas


def _add_controls(canvas: Canvas, at: Position) -> None:
    geometry, words = at.launch.geometry, at.launch.geometry.words

    def button(label: str, key: str, hint: str, to: Callable[[], Position]) -> Control:
        return Control("button", label, None, move(to), hint=hint, keys=key + key.upper())

    def typed(text: str) -> Change:
        file, _, line = text.strip().rpartition(":")
        if not (line.isascii() and line.isdigit()):
            raise ArgumentValueError(f"{text!r} is no line. Type its number, or a file's name too, as in tile.h:7.")
        names = (each.name for each in at.launch.replay.listing.files if os.path.basename(each.name or "") == file)
        return {"position": at.run_to(line_with_code(at, (next(names, file), int(line)) if file else int(line)))}

    canvas.controls += [
        button("Back", "b", "Undo a step", lambda: at.back(warp=True)),
        button("Step", "s", f"Run the {words.warp}'s next line", lambda: at.step(warp=True)),
        button("Next barrier", "n", f"Run until the {words.block} has passed a barrier", at.next_barrier),
        button("Restart", "r", "Go back to before the first line", at.restart),
        Control("text", "run to line", "", typed, hint="7", width=150),
    ]
    blocks, threads = range(geometry.blocks), range(geometry.per_block)
    canvas.slider(words.block, at.block, blocks, lambda n: {"position": at.choosing(n, at.thread)}, width=330)
    canvas.slider(words.thread, at.thread, threads, lambda n: {"position": at.choosing(at.block, n)}, width=330)


def _shown_lines(at: Position, with_code: set[int], current: int) -> range:
    """All of this file's that are used. If those are too many, a page of them that turns only now and then."""
    files = at.launch.replay.listing
    own = files.numbers(files.place(current).file)
    used = [line for line in with_code if line in own] or [current]
    first, last = max(at.launch.replay.code.scopes.function_of(min(used)), own.start), min(max(used) + 1, own.stop - 1)
    first, last = first + (not files.lines[first].strip()), last - (not files.lines[last].strip())
    if last - first < MOST_LINES + 6:
        return range(first, last + 1)
    half = MOST_LINES // 2
    start = min(max(first + (current - first - half // 2) // half * half, first), last + 1 - MOST_LINES)
    return range(start, start + MOST_LINES)


def _draw_source(canvas: Canvas, at: Position) -> None:
    moment, files, with_code = at.moment, at.launch.replay.listing, _lines_with_code(at)
    where = [0 if moment.is_done(lane) else moment.line_of(lane) for lane in range(lanes.lane_count(at))]
    shown = _shown_lines(at, with_code, moment.line or moment.line_of(at.lane) or min(with_code, default=1))
    texts = source.unindented(files, shown)
    source.name_file(canvas, files, shown[0], None)
    for line in shown:
        ground, style = ("read-pale", "bold") if line == moment.line else ("", "soft")
        box = source.draw_line(canvas, files.place(line).line, texts[line], INNER - 46 - _PITCH * LANES, ground, style)
        if line == moment.line:
            canvas.path(f"M{LEFT + 2} {box.y + 3.5:g}l7 5l-7 5z", "read")
            canvas.first_spot = len(canvas.spots)
            canvas.said.append(f"{files.place(line).brief:>4} | {texts[line].strip()}")
        here = [lane for lane, each in enumerate(where) if each == line]
        ticks = [Box(RIGHT - 4 - _PITCH * (LANES - lane), box.y + 3, _PITCH - 0.6, 11) for lane in range(len(where))]
        for style, is_active in (("read", 1), ("soft", 0)):
            canvas.path("".join(ticks[n].outline for n in here if moment.active >> n & 1 == is_active), style)
        if line in with_code:
            tip = f"Run to {at.place(line)}" + (f"\n{count(len(here), 'lane')} here" if here else "")
            canvas.spot(box, tip, move(at.run_to, line))
    canvas.y += 6


def _tell_accesses(canvas: Canvas, at: Position) -> dict[str, set[int]]:
    """Say what the chosen thread did to memory in the step before, and return which elements of each array."""
    touched: dict[str, set[int]] = {}
    told = []
    for access in at.moment.accesses(at.lane):
        touched.setdefault(access.array, set()).add(access.element)
        name = values.element_name(access.array, access.shape, access.element)
        value = "" if access.value is None else f" = {values.text(access.value)}"
        told.append(f"{_DONE[access.kind]} {name}{value}" + ", which is outside the array" * access.is_stray)
    told = list(dict.fromkeys(told))
    told[MOST_ACCESSES:] = ["…"] * (len(told) > MOST_ACCESSES)
    style = "bad" if at.moment.faulty >> at.lane & 1 else "soft"
    canvas.paragraph(f"It just {'; '.join(told)}." if told else " ", style, 11.5, say=bool(told))
    return touched


def _draw_arrays(
    canvas: Canvas, title: str, arrays: dict[str, Cells], before: dict[str, Any], touched: dict[str, set[int]]
) -> None:
    """Where there are too many, those that have just changed come first."""
    if arrays:
        canvas.section(title)
    earlier = {name: Cells.unset(now) for name, now in arrays.items()}
    earlier |= {name: then for name, then in before.items() if isinstance(then, Cells)}
    liveliest = sorted(arrays, key=lambda name: arrays[name].data.tobytes() == earlier[name].data.tobytes())
    for name in (name for name in arrays if name in liveliest[:MOST_ARRAYS]):
        values.draw_array(canvas, name, arrays[name], earlier[name], touched.get(name, set()))
    if left_out := liveliest[MOST_ARRAYS:]:
        canvas.paragraph(f"Drawn when they change: {', '.join(left_out)}.", "soft", 11)
