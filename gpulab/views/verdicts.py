"""The grader's picture: which elements of an answer are right, wrong or never written.

In a notebook it is live, and each wrong element and each finding leads into the debugger.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpulab.model.findings import Finding
from gpulab.model.traces import Trace
from gpulab.views.debug import opening
from gpulab.views.debug.positions import Position, move
from gpulab.views.render import arrays
from gpulab.views.render.canvas import INNER, LEFT, Canvas
from gpulab.views.render.geometry import Geometry
from gpulab.views.render.picture import Picture
from gpulab.views.render.text import capital, clip, times
from gpulab.views.trace import debugging

MOST_FINDINGS = 6


@dataclass(frozen=True, eq=False)
class Elements:
    """One array of a case. Both masks have its shape."""

    name: str
    wrong: NDArray[np.bool_]
    unwritten: NDArray[np.bool_]
    trace: Trace | None = None
    describe: Callable[[int], str] = lambda element: ""  # what it holds, and should
    last_write: Callable[[int], tuple[int, int, str] | None] = lambda element: None  # its launch, thread and array

    @classmethod
    def of(cls, name: str, wrong: NDArray[np.bool_], unwritten: NDArray[np.bool_] | None) -> "Elements":
        wrong = np.atleast_1d(np.asarray(wrong, bool))
        unwritten = np.zeros_like(wrong) if unwritten is None else np.asarray(unwritten, bool).reshape(wrong.shape)
        return cls(name, wrong & ~unwritten, unwritten)


@dataclass(frozen=True)
class State:
    findings: tuple[tuple[Trace, Finding], ...]
    elements: Elements | None
    focus: int | None = None  # the element to enlarge
    position: Position | None = None


def elements_svg(name: str, wrong: NDArray[np.bool_], unwritten: NDArray[np.bool_] | None = None) -> str:
    """A still SVG. A large array is enlarged round its first bad element."""
    elements = Elements.of(name, wrong, unwritten)
    canvas = Canvas(f"{name}, {times(elements.wrong.shape)}")
    _draw_elements(canvas, elements, None)
    return canvas.svg()


def live(findings: tuple[tuple[Trace, Finding], ...], elements: Elements | None) -> Picture:
    """Each finding comes with the trace that it is in."""
    return Picture(_draw, State(findings, elements))


def _draw(state: State) -> Canvas:
    if state.position:
        return debugging.draw(state.position, "Close", "c")
    canvas = Canvas("Step through what went wrong")
    for trace, finding in state.findings[:MOST_FINDINGS]:
        if offered := debugging.of_finding(trace, finding):
            head = capital(finding.message.partition("\n")[0])
            canvas.paragraph(clip(head, 2 * INNER, 12.5), "bad" if finding.severity == "error" else "write")
            canvas.y += 4
            canvas.actions(offered)
    if state.elements:
        _draw_elements(canvas, state.elements, state.focus)
    return canvas


def _draw_elements(canvas: Canvas, elements: Elements, focus: int | None) -> None:
    name, wrong, unwritten = elements.name, elements.wrong, elements.unwritten
    bad = np.flatnonzero(wrong | unwritten)
    focus = sum(bad[:1].tolist()) if focus is None else focus
    chain = arrays.chain(wrong.shape, focus, INNER, largest=20) if wrong.size else []
    canvas.text(LEFT, canvas.y + 12, f"{name}, {times(wrong.shape)}", "code bold", 13)
    if elements.trace:
        canvas.text(LEFT + INNER, canvas.y + 12, "Choose a wrong element to debug its thread", "soft", 11, "end")
    canvas.y += 20
    if note := arrays.scale_note(chain, name):
        canvas.paragraph(note, "soft", 11)
        canvas.y += 3
    placed = arrays.moved(chain, LEFT, canvas.y)
    for sheet in placed:
        styles = np.select([sheet.total(wrong) > 0, sheet.total(unwritten) > 0], ["bad", "missed"], "read-pale")
        sheet.paint(canvas, styles.tolist())
        canvas.y = sheet.frame.bottom + 8 if sheet.frame.bottom > canvas.y else canvas.y
        cells, firsts = np.unique(sheet.cells(bad if elements.trace else bad[:0]), return_index=True)
        for cell, element in zip(cells[cells >= 0].tolist(), bad[firsts[cells >= 0]].tolist(), strict=True):
            tip = f"{name}[{sheet.subscripts[cell]}]"
            if sheet.exact:
                pick = move(_opened, elements, element)
                spot = canvas.spot(sheet.boxes[cell], f"{tip} {elements.describe(element)}", pick)
                canvas.first_spot = spot if element == focus else canvas.first_spot
            else:
                canvas.spot(sheet.boxes[cell], f"{tip}: choose this to enlarge it", {"focus": element})
    arrays.draw_zooms(canvas, placed)
    counts = {"right": wrong.size - len(bad), "wrong": wrong.sum(), "never written": unwritten.sum()}
    meanings = [f"{number:,} {meaning}" for meaning, number in counts.items()]
    canvas.said.append(", ".join(meanings))
    canvas.legend(zip(("read-pale", "bad", "missed"), meanings, strict=True))


def _opened(elements: Elements, element: int) -> Position:
    """Before the write. For an element that no thread wrote, at the start of the thread with its indices."""
    trace, shape = elements.trace, elements.wrong.shape
    assert trace is not None
    indices = [int(index) for index in np.unravel_index(element, shape)]
    said = f"{elements.name}[{', '.join(map(str, indices))}] {elements.describe(element)}"
    if write := elements.last_write(element):
        return replace(opening.at_write(trace, *write, element), reason=said)
    last = trace.launches[-1]
    geometry = Geometry(last.grid, last.block, trace._vocabulary)
    place = [*indices[::-1], 0, 0][:3] if geometry.dimensions == len(shape) else [element, 0, 0]
    is_there = all(index < reach for index, reach in zip(place, geometry.reach, strict=True))
    place = [min(index, reach - 1) for index, reach in zip(place, geometry.reach, strict=True)]
    noun = geometry.words.thread
    who = f"This {noun} has its indices." if is_there else f"No {noun} has its indices, and this one is the nearest."
    start = opening.launch_of(trace, len(trace.launches) - 1).start_of(geometry.thread_at(place))
    return replace(start, reason=f"{said} {who}")
