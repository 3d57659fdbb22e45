"""The ways from a trace's picture into the debugger, and back."""

from typing import get_args

from gpulab.model.findings import Finding, HostKind
from gpulab.model.traces import Trace
from gpulab.views.debug import drawing
from gpulab.views.debug.opening import at_finding, launch_of
from gpulab.views.debug.positions import Position, move
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.controls import Change, Control, Pick
from gpulab.views.render.geometry import Geometry
from gpulab.views.trace.state import State


def of_finding(trace: Trace, finding: Finding) -> list[tuple[str, Pick]]:
    """One for its first thread, and one for the other side of a race."""
    marks = finding._marks
    if not trace.launches or (not marks.threads and (marks.operations or finding.kind in get_args(HostKind))):
        return []
    launch = trace.launches[marks.launch]
    geometry = Geometry(launch.grid, launch.block, trace._vocabulary)
    sides = [marks.threads[:1] or (0,), marks.other_threads[:1]]
    return [
        (f"Debug {geometry.thread_name(threads[0])}", move(at_finding, trace, finding, is_other))
        for is_other, threads in zip((False, True), sides, strict=True)
        if threads
    ]


def button(state: State) -> Control:
    """To the start of the launch that is shown, at the chosen thread."""

    def pressed(_: None) -> Change:
        per_block = state.evidence.geometry.per_block
        thread = (state.block or 0) * per_block if state.thread is None else state.thread
        return {"position": launch_of(state.evidence.trace, state.launch).start_of(thread)}

    return Control("button", "Debug", None, pressed, hint="Step through this launch", keys="dD")


def draw(at: Position, way_back: str, key: str) -> Canvas:
    """The debugger, with a button that takes the `position` out of the picture's state."""
    canvas = drawing.draw(at)
    canvas.controls.insert(4, Control("button", way_back, None, lambda _: {"position": None}, keys=key + key.upper()))
    return canvas
