"""The debugger: one launch, stepped through a line at a time, forwards and backwards."""

import re
from collections.abc import Sequence
from typing import Any

from gpulab.model.findings import Finding
from gpulab.model.traces import Trace
from gpulab.sim.debug.moments import Cells
from gpulab.views.debug import drawing, opening
from gpulab.views.debug.positions import Position
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.errors import ArgumentValueError, refuse_arrays
from gpulab.views.render.geometry import LANES, position, whole_number
from gpulab.views.render.picture import Picture


class Debugger:
    """A launch that is stopped before a line. As a cell's last line it draws its picture.

    Each move returns the debugger, so `d.run_to(7)` draws too. The arrays that the launch was given never change.
    """

    def __init__(self, at: Position) -> None:
        self._at = at

    @property
    def line(self) -> int | None:
        """The line about to run, or None at the end."""
        return self._at.launch.replay.listing.file_and_line(self._at.moment.line)[1]

    @property
    def file(self) -> str | None:
        """That line's file. None for a cell's own text."""
        return self._at.launch.replay.listing.file_and_line(self._at.moment.line)[0]

    @property
    def block(self) -> int:
        """The chosen block's number, with x fastest."""
        return self._at.block

    @property
    def thread(self) -> int:
        """The chosen thread's number within its block."""
        return self._at.thread

    @property
    def active(self) -> list[int]:
        """The threads of this warp that are about to run the line, by their numbers within the block."""
        first = self.thread - self._at.lane
        return [first + lane for lane in range(LANES) if self._at.moment.active >> lane & 1]

    @property
    def variables(self) -> dict[str, Any]:
        """The chosen thread's variables that have been set, and its block's shared arrays, by name.

        A struct or a vector is a dict of its members. A pointer is where it leads, as text such as "out + 5".
        """
        moment, lane = self._at.moment, self._at.lane
        own, shared = moment.variables(lane, moment.line_of(lane)), moment.shared_arrays()
        found: dict[str, Any] = {}
        for name, value in (shared | {name: each for name, each in own.items() if each != name}).items():
            *outer, last = (int(part) if part.isdigit() else part for part in re.findall(r"[^.\[\]]+", name))
            holder: Any = found
            for part in outer:
                holder = holder.setdefault(part, {})
            holder[last] = _plain(value)
        return {name: each for name, each in own.items() if each == name} | found

    @property
    def picture(self) -> Picture:
        """Its picture as it stands. A move that is made there moves the debugger too."""

        def draw(state: drawing.State) -> Canvas:
            self._at = state.position
            return drawing.draw(self._at)

        return Picture(draw, drawing.State(self._at))

    def select(self, block: int | Sequence[int] | None = None, thread: int | Sequence[int] | None = None) -> "Debugger":
        """Follow another thread, from the same line. Each is a number or (x, y, z); `thread` is within the block."""
        geometry = self._at.launch.geometry
        block = self.block if block is None else position("block", block, geometry.grid)
        thread = self.thread if thread is None else position("thread", thread, geometry.block)
        return self._moved(self._at.choosing(block, thread))

    def step(self, *, warp: bool = False) -> "Debugger":
        """Run the thread's line. With `warp`, also stop at the lines that only other lanes of its warp run."""
        refuse_arrays(warp=warp)
        return self._moved(self._at.step(warp))

    def back(self, *, warp: bool = False) -> "Debugger":
        """Undo a step."""
        refuse_arrays(warp=warp)
        return self._moved(self._at.back(warp))

    def run_to(self, line: int | tuple[str, int]) -> "Debugger":
        """Go to the thread's next time on a line, or back to its last. `line` may be like ("tile.h", 7)."""
        return self._moved(self._at.run_to(drawing.line_with_code(self._at, line)))

    def next_barrier(self) -> "Debugger":
        """Run until the whole block has passed its next barrier."""
        return self._moved(self._at.next_barrier())

    def restart(self) -> "Debugger":
        """Go back to before the first line."""
        return self._moved(self._at.restart())

    def _moved(self, to: Position) -> "Debugger":
        self._at = to
        return self

    def __repr__(self) -> str:
        return repr(self.picture)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.picture._repr_mimebundle_(**options)


def of_trace(trace: Trace, finding: Finding | int | None, launch: int | None) -> Debugger:
    """What `Trace.debug` does."""
    if not trace.launches:
        raise ArgumentValueError("This trace holds no kernel launch, so there is nothing to step through.")
    if launch is not None and finding is not None:
        raise ArgumentValueError("A finding has its own launch. Give finding= or launch=, but not both.")
    if launch is not None or (finding is None and not trace.findings):
        number = whole_number("launch", 0 if launch is None else launch, 0, len(trace.launches) - 1)
        return Debugger(opening.launch_of(trace, number).start())
    if not trace.findings:
        raise ArgumentValueError("This trace has no findings. Leave finding= out to start at the first line.")
    if not isinstance(finding, Finding):
        finding = trace.findings[whole_number("finding", 0 if finding is None else finding, 0, len(trace.findings) - 1)]
    elif finding not in trace.findings and not any(finding in each.findings for each in trace.launches):
        raise ArgumentValueError("That finding is not one of this trace's. Take it from trace.findings.")
    return Debugger(opening.at_finding(trace, finding))


def _plain(value: Cells | str) -> Any:
    if isinstance(value, str):
        return value
    if value.shape:
        return value.array.copy()
    if not value.dtype.names:
        return value.array.item()
    return {name: _plain(part) for name, part in value.members()}
