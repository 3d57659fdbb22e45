"""A trace's picture: its findings, a program's timeline, one of four views of a launch, and its source with costs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gpulab.model.traces import Trace
from gpulab.model.vocabulary import count
from gpulab.views.render import source
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.controls import Control, sets
from gpulab.views.render.errors import ArgumentTypeError, ArgumentValueError, refuse_arrays
from gpulab.views.render.geometry import position, whole_number
from gpulab.views.render.picture import Picture
from gpulab.views.render.text import clip
from gpulab.views.trace import access, debugging, lanes, listing, summary, timeline, touches
from gpulab.views.trace.evidence import Evidence
from gpulab.views.trace.state import VIEWS, State, to_launch

# Each draws its part of the page, and returns the lines of source that it is about.
_DRAWERS: dict[str, Callable[[Canvas, State], set[int]]] = {
    "threads": touches.draw,
    "phases": touches.draw,
    "access": access.draw,
    "lanes": lanes.draw,
}


def show_trace(
    trace: Trace,
    view: str | None = None,
    *,
    launch: int | None = None,
    block: int | Sequence[int] | None = None,
    thread: int | Sequence[int] | None = None,
    element: tuple[str, int | Sequence[int]] | None = None,
    phase: int | None = None,
    line: int | tuple[str, int] | None = None,
    array: str | None = None,
    warp: int | None = None,
    finding: int | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Picture:
    """Draw a trace. The options choose what it shows first; its controls and clicks do the same.

    `view` is "threads" (who touched what), "phases" (the same, between two barriers), "access" (one warp's lanes
    over sectors or banks, at `line` or in `array`) or "lanes" (which lanes run each line). A program's timeline is
    above those, and "timeline" shows it alone. `block` and `thread` are
    numbers or (x, y, z), `thread` and `warp` count within the block, and `element` is like ("out", 3) or
    ("out", (2, 5)). `line` is in the first file, or like ("tile.h", 7). `shapes` gives flat arrays the shapes in which
    to draw them.
    """
    if not isinstance(trace, Trace):
        raise ArgumentTypeError(f"show_trace draws what kernel.trace(...) returns, not a {type(trace).__name__}.")
    refuse_arrays(view=view, line=line, array=array, shapes=shapes)
    view = view or ("phases" if phase is not None else "access" if (line, array) != (None, None) else "threads")
    if view not in (views := (*VIEWS, "timeline")):
        raise ArgumentValueError(f"view={view!r} must be one of {', '.join(map(repr, views))}.")
    if view == "timeline" and trace.timeline is None:
        raise ArgumentValueError("Only the trace of a whole program, or of a SYCL function, has a timeline.")
    if not trace.launches:
        return Picture(_draw, State(trace, (), "timeline")) if trace.timeline else Picture(_draw_nothing, None)
    drawn_as = _shapes(trace, shapes or {})
    state = State(trace, tuple(Evidence(trace, n, drawn_as) for n in range(len(trace.launches))), view)
    if finding is not None and not trace.findings:
        raise ArgumentValueError(f"finding={finding!r} was asked for, but this trace has no findings.")
    if launch is not None:
        state = replace(state, launch=whole_number("launch", launch, 0, len(trace.launches) - 1))
    if finding is None:
        finding = next((n for n, each in enumerate(trace.findings) if launch in (None, each._marks.launch)), None)
    if finding is not None:
        finding = whole_number("finding", finding, 0, len(trace.findings) - 1)
        state = replace(state, finding=finding, launch=trace.findings[finding]._marks.launch)

    evidence, chosen = state.evidence, dict[str, Any]()
    geometry = evidence.geometry
    if block is not None or thread is not None:
        chosen["block"] = position("block", 0 if block is None else block, geometry.grid)
    if thread is not None:
        chosen["thread"] = chosen["block"] * geometry.per_block + position("thread", thread, geometry.block)
    if element is not None:
        chosen["element"] = _element(evidence, element)
    if phase is not None:
        chosen["phase"] = whole_number("phase", phase, 0, int(evidence.record.steps["phase"].max(initial=0)))
    if line is not None:
        chosen["line"] = source.line_number(trace._listing, line)
    if array is not None:
        chosen["array"] = _array(evidence, array)
    if warp is not None:
        chosen["warp"] = whole_number("warp", warp, 0, geometry.warps_per_block - 1)
    return Picture(_draw, replace(state, **chosen))


def _array(evidence: Evidence, name: str) -> int:
    names = [array.name for array in evidence.arrays]
    if not isinstance(name, str) or name not in names:
        raise ArgumentValueError(f"This launch has no array called {name!r}. It has: {', '.join(names) or 'none'}.")
    return names.index(name)


def _element(evidence: Evidence, element: Any) -> tuple[int, int]:
    if not isinstance(element, tuple | list) or len(element) != 2:
        raise ArgumentValueError(f'element={element!r} must be an array\'s name and an index, such as ("out", 3).')
    array, index = _array(evidence, element[0]), element[1]
    shape = evidence.arrays[array].shape
    if not isinstance(index, tuple | list):
        return array, whole_number("element", index, 0, math.prod(shape) - 1)
    try:
        return array, int(np.ravel_multi_index(tuple(index), shape))
    except (ValueError, TypeError):
        raise ArgumentValueError(f"element={element!r} is not inside {element[0]}, whose shape is {shape}.") from None


def _shapes(trace: Trace, shapes: Mapping[str, Sequence[int]]) -> dict[str, tuple[int, ...]]:
    if not isinstance(shapes, Mapping):
        raise ArgumentTypeError(f'shapes={shapes!r} must name each array, as in {{"out": (32, 32)}}.')
    checked = {}
    for name, shape in shapes.items():
        sizes = [math.prod(array.shape) for each in trace.launches for array in each._arrays if array.name == name]
        if not sizes:
            raise ArgumentValueError(f"shapes= names {name!r}, but the trace has no array of that name.")
        try:
            checked[name] = tuple(int(n) for n in np.atleast_1d(shape).tolist())
        except (TypeError, ValueError, OverflowError):
            raise ArgumentValueError(f"The shape of {name} must be whole numbers, not {shape!r}.") from None
        if math.prod(checked[name]) not in sizes or min(checked[name], default=-1) < 0:
            raise ArgumentValueError(f"{name} has {sizes[0]:,} elements, so its shape cannot be {shape!r}.")
    return checked


def _draw_nothing(_: None) -> Canvas:
    canvas = Canvas("Nothing was launched")
    canvas.heading("This trace holds no kernel launch, so there is nothing to draw.")
    return canvas


def _draw(state: State) -> Canvas:
    if state.position:
        return debugging.draw(state.position, "Trace", "t")
    if state.view == "timeline":
        canvas = Canvas("The program's timeline")
        canvas.heading(f"{count(len(state.launches), 'launch')}, on the simulator")
        summary.draw_findings(canvas, state)
        timeline.draw(canvas, state)
        return canvas
    evidence = state.evidence
    canvas = Canvas(evidence.launch.kernel)
    canvas.heading(summary.launch_line(evidence))
    summary.draw_findings(canvas, state)
    if timeline.is_worth_drawing(state.trace):
        timeline.draw(canvas, state)

    words, barriers = evidence.words, evidence.launch.counters.barriers or state.view == "phases"
    names = (f"{words.thread}s".capitalize(), "Barrier phases", "Sectors and banks", "Branches")
    tabs = tuple((name, view) for name, view in zip(names, VIEWS, strict=True) if view != "phases" or barriers)
    canvas.controls.append(Control("tabs", "", state.view, sets("view"), tabs, width=0))
    canvas.controls.append(debugging.button(state))
    if len(state.launches) > 1:
        options = tuple((f"{n}: {clip(each.launch.kernel, 300, 12)}", n) for n, each in enumerate(state.launches))
        canvas.controls.append(Control("menu", "launch", state.launch, to_launch, options))
    listing.draw(canvas, state, _DRAWERS[state.view](canvas, state))
    return canvas
