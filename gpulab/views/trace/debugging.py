"""The ways from a trace's picture into the debugger, and back. The debugger is imported only when one is taken."""

from functools import partial
from typing import Any, get_args

from gpulab.model.findings import Finding, HostKind
from gpulab.model.traces import Trace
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

    def pick(other_side: bool) -> Change:
        from gpulab.views.debug.opening import at_finding

        return {"position": at_finding(trace, finding, other_side)}

    sides = [marks.threads[:1] or (0,), marks.other_threads[:1]]
    return [(f"Debug {geometry.thread_name(each[0])}", partial(pick, n > 0)) for n, each in enumerate(sides) if each]


def button(state: State) -> list[Control]:
    """To the start of the launch that is shown, at the chosen thread."""

    def pressed(_: None) -> Change:
        from gpulab.views.debug.opening import launch_of

        per_block = state.evidence.geometry.per_block
        thread = (state.block or 0) * per_block if state.thread is None else state.thread
        return {"position": launch_of(state.evidence.trace, state.launch).start_of(thread)}

    return [Control("button", "Debug", None, pressed, hint="Step through this launch", keys="dD")]


def draw(state: Any, way_back: str, key: str) -> Canvas:
    """The debugger at the state's `position`, with a button that takes that away."""
    from gpulab.views.debug import drawing

    canvas = drawing.draw(state.position)
    canvas.controls.insert(4, Control("button", way_back, None, lambda _: {"position": None}, keys=key + key.upper()))
    return canvas
