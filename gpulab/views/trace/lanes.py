"""One warp's path through the source: which of its lanes run each line, and which fall idle."""

import numpy as np

from gpulab.views.render.arrays import Sheet
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.geometry import LANES
from gpulab.views.render.source import name_file, unindented
from gpulab.views.render.text import clip
from gpulab.views.trace import warps
from gpulab.views.trace.evidence import Rows
from gpulab.views.trace.state import State

MOST_STEPS = 48
ROW, PITCH = 14, 8
STRIP = RIGHT - 26 - LANES * PITCH


def _most_divided(steps: Rows, per_block: int) -> tuple[int, int]:
    """The block and warp that most often run with some lanes idle."""
    present = np.minimum(per_block - LANES * steps["warp"].astype(np.int64), LANES)
    divided = steps[steps["lanes"] != (1 << present) - 1]
    among = divided if len(divided) else steps[:1]
    keys, counts = np.unique(among["block"].astype(np.int64) * LANES + among["warp"], return_counts=True)
    return divmod(int(keys[counts.argmax()]), LANES)


def _path(steps: Rows, block: int, warp: int) -> Rows:
    steps = steps[(steps["block"] == block) & (steps["warp"] == warp)]
    return np.delete(steps, np.flatnonzero(steps[1:] == steps[:-1]) + 1)


def draw(canvas: Canvas, state: State) -> set[int]:
    evidence = state.evidence
    geometry, words = evidence.geometry, evidence.words
    steps = evidence.record.steps
    steps = steps[steps["line"] > 0]
    block = warps.chosen_block(state)
    among = steps if block is None else steps[steps["block"] == block]
    if not len(among):
        canvas.section("No steps of this launch were recorded")
        canvas.paragraph(warps.record_note(evidence), "soft", 11)
        return set()
    block, warp = _most_divided(among, geometry.per_block)
    warp = warp if state.warp is None else state.warp
    path = _path(steps, block, warp)
    last_start = max(len(path) - MOST_STEPS, 0)
    at_line = np.flatnonzero(path["line"] == state.line)
    first = min(state.first_step if not len(at_line) or at_line[0] < MOST_STEPS else int(at_line[0]), last_start)

    warps.add_controls(canvas, evidence, block, warp)
    canvas.slider("from step", first, range(last_start + 1), lambda n: {"first_step": n, "line": None})
    canvas.section(f"{words.warp.capitalize()} {warp} of {geometry.block_name(block)}, line by line")
    canvas.paragraph(
        f"A {words.warp} runs one line at a time. Lanes that took the other side of a branch sit idle meanwhile.",
        "soft",
    )
    canvas.y += 16
    for lane in (0, 8, 16, 24, 31):
        canvas.text(STRIP + PITCH * (lane + 0.5), canvas.y - 4, str(lane), "soft", 10, "middle")
    canvas.text(STRIP - 6, canvas.y - 4, "lane", "soft", 10, "end")
    _draw_steps(canvas, state, path[first : first + MOST_STEPS], block * geometry.per_block + warp * LANES)
    canvas.y += 6
    canvas.legend([("good-mid", "active lane"), ("idle edge", "idle lane")])
    part = f"Steps {first:,} to {first + MOST_STEPS - 1:,} of {len(path):,}. " if last_start else ""
    if note := part + warps.record_note(evidence):
        canvas.paragraph(note, "soft", 11)
    return {state.line} if state.line else set()


def _draw_steps(canvas: Canvas, state: State, path: Rows, first_thread: int) -> None:
    geometry, files = state.evidence.geometry, state.evidence.trace._listing
    present = min(LANES, geometry.per_block - first_thread % geometry.per_block)
    steps = [(phase, line, lanes) for _, _, phase, line, lanes in path.tolist() if line < len(files.lines)]
    lines = unindented(files, (line for _, line, _ in steps))
    canvas.first_spot = len(canvas.spots)
    for number, (phase, line, lanes) in enumerate(steps):
        if number and phase != steps[number - 1][0]:
            canvas.line(LEFT + 38, canvas.y + 6, STRIP - 48, canvas.y + 6, "edge-soft dashed")
            canvas.text(STRIP - 6, canvas.y + 9, "barrier", "soft", 10, "end")
            canvas.line(STRIP, canvas.y + 6, STRIP + LANES * PITCH, canvas.y + 6, "edge-ink thick")
            canvas.y += 13
        name_file(canvas, files, line, steps[number - 1][1] if number else None)
        place = files.place(line)
        active = [bool(lanes >> lane & 1) for lane in range(present)]
        if line == state.line:
            canvas.rect(Box(LEFT, canvas.y, INNER, ROW - 1), "panel")
        canvas.text(LEFT + 28, canvas.y + 11, str(place.line), "code soft", 10, "end")
        canvas.text(LEFT + 38, canvas.y + 11, clip(lines[line], STRIP - LEFT - 44, 10.5, True), "code", 10.5)
        canvas.text(RIGHT - 4, canvas.y + 11, str(sum(active)), "" if all(active) else "bold", 10.5, "end")
        strip = Sheet((present,), (0, 0, 0), (1, 1, present), (1, 1, 1), LANES, (PITCH, ROW - 1), x=STRIP, y=canvas.y)
        strip.paint(canvas, ["good-mid" if on else "idle" for on in active])
        for lane, (box, on) in enumerate(zip(strip.boxes, active, strict=True)):
            verb = "runs" if on else "is idle at"
            tip = f"lane {lane}: {geometry.thread_name(first_thread + lane)}\n{verb} {place}"
            canvas.spot(box, f"{tip}: {lines[line].strip()[:200]}")
        canvas.said.append(f"line {place.brief:>3}  {''.join('#' if on else '.' for on in active)}")
        canvas.y += ROW
