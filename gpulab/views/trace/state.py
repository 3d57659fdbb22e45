"""What a trace's picture is showing."""

from dataclasses import dataclass

from gpulab.model.findings import Finding, Marks
from gpulab.model.traces import Trace
from gpulab.views.debug.positions import Position
from gpulab.views.render.controls import Change
from gpulab.views.trace.evidence import Evidence

VIEWS = ("threads", "phases", "access", "lanes")


@dataclass(frozen=True)
class State:
    """A field that is None leaves the choice to the view, which looks for something worth seeing."""

    trace: Trace
    launches: tuple[Evidence, ...]
    view: str = "threads"  # with "timeline", no launch is open
    launch: int = 0
    finding: int | None = None
    block: int | None = None
    thread: int | None = None  # numbered through the launch
    element: tuple[int, int] | None = None  # an array, and a flat index; chosen in place of a thread
    zoom: tuple[int, int] | None = None  # likewise, but only to be enlarged
    phase: int | None = None
    line: int | None = None
    array: int | None = None
    kind: int | None = None
    warp: int | None = None
    turn: int | None = None  # which of a warp's requests at one access
    first_step: int = 0
    position: Position | None = None  # of the debugger, which then takes the picture's place
    page: int | None = None  # of the timeline

    @property
    def evidence(self) -> Evidence:
        return self.launches[self.launch]

    @property
    def marked(self) -> Finding | None:
        """The chosen finding."""
        return None if self.finding is None else self.trace.findings[self.finding]

    @property
    def marks(self) -> Marks:
        finding = self.marked
        return finding._marks if finding and finding._marks.launch == self.launch else Marks()


NOTHING_CHOSEN: Change = {"block": None, "thread": None, "element": None, "zoom": None, "warp": None}


def to_launch(number: int) -> Change:
    afresh = {"phase": None, "line": None, "array": None, "kind": None, "turn": None, "first_step": 0}
    return {**NOTHING_CHOSEN, **afresh, "launch": number, "finding": None, "page": None}


def to_block(block: int) -> Change:
    return {**NOTHING_CHOSEN, "block": block}
