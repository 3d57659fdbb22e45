"""Where the debugger stands, and each move from there. A position never changes, so each picture can keep its own."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from gpulab.model.findings import Finding
from gpulab.sim.debug.moments import Moment
from gpulab.sim.debug.recording import Recording
from gpulab.sim.debug.replay import Replay
from gpulab.views.render.controls import Change
from gpulab.views.render.geometry import LANES, Geometry
from gpulab.views.render.text import capital

MOST_STEPS = 100_000  # in one move, so that an endless loop gives the learner their turn back
_MOST_RECORDINGS = 4


class Launch:
    """A launch to step through, with the recordings of the last few warps."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.geometry = replay, Geometry(replay.shape.grid, replay.shape.block, replay.words)
        self.recording = functools.lru_cache(_MOST_RECORDINGS)(functools.partial(Recording, replay))

    def start(self, block: int = 0, thread: int = 0) -> "Position":
        return Position(self, block, thread, self.recording(block, thread // LANES).first)

    def start_of(self, thread: int) -> "Position":
        """Of a thread that is numbered through the launch."""
        return self.start(*divmod(thread, self.geometry.per_block))


@dataclass(frozen=True)
class Position:
    launch: Launch
    block: int
    thread: int  # within the block
    moment: Moment
    since: Moment | None = None  # what has changed is told against this
    has_moved: bool = False  # since the thread was chosen
    note: str = ""
    finding: Finding | None = None  # that led here
    reason: str = ""  # or what else did

    @property
    def lane(self) -> int:
        return self.thread % LANES

    @property
    def recording(self) -> Recording:
        return self.launch.recording(self.block, self.thread // LANES)

    @property
    def thread_name(self) -> str:
        geometry = self.launch.geometry
        return geometry.thread_name(self.block * geometry.per_block + self.thread)

    def place(self, line: int) -> str:
        """ "line 7", or "tile.h:7"."""
        place = self.launch.replay.listing.place(line)
        return place.brief if place.file else str(place)

    def at(self, moment: Moment, note: str = "") -> "Position":
        is_forward = moment.number > self.moment.number and self.has_moved
        is_kept = moment.number > self.recording.earliest
        since = self.moment if is_forward else self.recording.at(moment.number - 1) if is_kept else None
        return replace(self, moment=moment, since=since, has_moved=True, note=note)

    def onward(self, step: int) -> Iterator[Moment]:
        """The moments from this step to the end, or as far as one move goes."""
        recording = self.recording
        for number in range(step, step + MOST_STEPS):
            yield (moment := recording.at(number))
            if not moment.line:
                return

    def step(self, warp: bool) -> "Position":
        return self._forward(lambda moment: warp or self._begins(moment))

    def back(self, warp: bool) -> "Position":
        earlier = map(self.recording.at, reversed(range(self.moment.number)))
        return self.at(next((each for each in earlier if warp or self._begins(each)), self.moment))

    def next_barrier(self) -> "Position":
        return self._forward(lambda moment: moment.barriers > self.moment.barriers, "No barrier was left.")

    def restart(self) -> "Position":
        return replace(self.launch.start(self.block, self.thread), finding=self.finding, reason=self.reason)

    def run_to(self, line: int) -> "Position":
        """To the thread's next time on this line. If that is past, back to its last; failing both, to the end."""

        def is_there(moment: Moment) -> bool:
            return moment.line == line and self._begins(moment)

        if is_there(self.moment) and not self.has_moved:
            return replace(self, has_moved=True, note="")
        kept = range(self.recording.earliest, self.moment.number) if not is_there(self.moment) else range(0)
        earlier = next(filter(is_there, map(self.recording.at, reversed(kept))), None)
        place, again = self.place(line), " again" * is_there(self.moment)
        ahead = self._forward(is_there, f"{capital(self.thread_name)} did not come to {place}{again}.")
        return self.at(earlier) if earlier and not ahead.moment.line else ahead

    def choosing(self, block: int, thread: int) -> "Position":
        """Another warp is shown on the same line, and at the same time round a loop, if it comes there."""
        if (block, thread // LANES) == (self.block, self.thread // LANES):
            return replace(self, thread=thread, has_moved=False, note="")
        start, here = replace(self.launch.start(block, thread), finding=self.finding, reason=self.reason), self.moment
        if not here.number:
            return start
        nearest, phase = None, start.moment
        for moment in start.onward(0):
            phase = moment if phase.barriers < min(here.barriers, moment.barriers) else phase
            if moment.line == here.line:
                nearest = moment
                if moment.visit >= here.visit:
                    break
        missed = f"This {start.launch.geometry.words.warp} does not run {self.place(here.line)}."
        return replace(start.at(nearest or phase, "" if nearest or not here.line else missed), has_moved=False)

    def _begins(self, moment: Moment) -> bool:
        return bool(moment.arriving >> self.lane & 1)

    def _forward(self, is_goal: Callable[[Moment], bool], missed: str = "") -> "Position":
        moved = replace(self, has_moved=True)
        for moment in self.onward(self.moment.number + 1):
            if moment.line and is_goal(moment):
                return moved.at(moment)
        return moved.at(moment, f"It is still going after {MOST_STEPS:,} more steps." if moment.line else missed)


def move(to: Callable[..., Position], *arguments: Any) -> Callable[..., Change]:
    """For a spot or a button. The move is made only when that is chosen, since it may run the kernel."""
    return lambda *_: {"position": to(*arguments)}
