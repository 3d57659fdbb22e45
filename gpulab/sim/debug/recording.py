"""Runs a launch as far as it is asked to, and keeps a moment for each step of one warp. So a step back is a look-up."""

import ctypes
import time
from collections import Counter, deque
from typing import Any

import numpy as np

from gpulab.model.errors import KernelFault, KernelTimeout, NotSimulated
from gpulab.sim.debug.instrument import BEGIN, DIVIDED_BY_ZERO, END, UNSET, WATCH
from gpulab.sim.debug.moments import Moment, Reader
from gpulab.sim.debug.replay import Replay
from gpulab.sim.engine import layout
from gpulab.sim.engine.structs import view
from gpulab.sim.launch.passes import SLICE, Pass

MOST_KEPT_BYTES = 128 << 20  # of moments. To go back further than those reach, the launch starts again.
MOST_REQUESTS = 64  # on one line
_MOMENT_BYTES = 1 << 10  # besides its copies of memory
_WORD = np.dtype(np.uint32)


class Recording:
    def __init__(self, replay: Replay, block: int, warp: int) -> None:
        self.replay, self.block, self.warp = replay, block, warp
        self._run: _Run | None = None
        self._moments: deque[Moment] = deque()
        self._bytes = 0
        self.first = self.at(0)

    @property
    def earliest(self) -> int:
        """The first step that is still kept."""
        return self._moments[0].number if self._moments else 0

    def at(self, step: int) -> Moment:
        """The moment before this step, counted from 0. Past the end it is the last, which has no line."""
        moments = self._moments
        if not moments or step < moments[0].number or (self._run is None and step > moments[-1].number):
            moments.clear()
            self._run, self._bytes = _Run(self.replay, self.block, self.warp), 0
        try:
            while self._run and (not moments or (step > moments[-1].number and moments[-1].line)):
                moments.append(self._run.next_moment())
                self._bytes += _size(moments[-1], moments[max(len(moments) - 2, 0)])
                while self._bytes > MOST_KEPT_BYTES and len(moments) > 2:
                    self._bytes -= _size(moments.popleft(), moments[0])
        except BaseException:
            self._run = None  # the stop button may leave it between two moments
            raise
        return moments[min(step - moments[0].number, len(moments) - 1)]


def _size(moment: Moment, neighbour: Moment) -> int:
    """Two moments share their copy of shared memory if it has not changed."""
    shared = len(moment.shared) * (moment.shared is not neighbour.shared)
    return _MOMENT_BYTES + len(moment.registers) + len(moment.local) + shared + moment.requests.nbytes


def _moved(by_line: dict[int, int], line: int, lanes: int) -> dict[int, int]:
    others = {each: rest for each, those in by_line.items() if (rest := those & ~lanes)}
    return others | {line: others.get(line, 0) | lanes}


class _Run(Pass):
    """A plain pass on one core. As in a trace, a stray access is dropped, and reads zero."""

    def __init__(self, replay: Replay, block: int, warp: int) -> None:
        # Blocks may run in any order. The watched one goes first, unless it could tell.
        order = 0 if replay.is_steered_by_order else np.roll(np.arange(replay.shape.blocks, dtype=np.int64), -block)
        super().__init__(replay.job(replay.code.build, replay.code.program), 1)
        self._code, self._core, self._watched = replay.code, self.cores[0], (block, warp)
        self._core.set(chosen_blocks=order)
        self._core.record_in(layout.Request.table(MOST_REQUESTS), layout.Step.table(1 << 12), goal=1 << 30)
        self._reader = Reader(self._code, self.regions)
        self._first_thread = layout.FIRST_THREAD + layout.WARP_SIZE * (block * replay.shape.warps + warp)
        self._warp: Any = None
        self._block: Any = None
        self._last: Moment | None = None
        self._on_line: dict[int, int] = {}  # the lanes whose last line each is
        self._on_outer_line: dict[int, int] = {}  # the same, but for the lines of the functions that the kernel calls
        self._passed: dict[int, int] = {}  # the lanes that have passed each breakpoint since they came to their line
        self._visits = Counter[int]()
        self._reported = 0  # the lanes whose own code has reported a fault since the last moment

    def next_moment(self) -> Moment:
        try:
            while (pc := self._next_breakpoint()) is not None:
                line, lanes = self._code.breakpoints[pc], int(self._core.machine["lanes"])
                if line == END and lanes == self._warp["alive"]:
                    break
                if line == END:
                    continue
                arriving, last = self._arrive(pc, line, lanes), self._last
                if arriving or (last and last.line == line and last.active & ~lanes):  # or they part within a line
                    return self._moment(line, lanes, arriving)
        except (KernelFault, KernelTimeout, NotSimulated) as error:
            if self._warp is None:
                raise
            return self._moment(0, 0, 0, str(error))
        return self._moment(0, 0, 0)

    def _next_breakpoint(self) -> int | None:
        core, breakpoints = self._core, self._code.breakpoints
        machine, self._last_progress = core.machine, (0, time.monotonic())
        while True:
            status, pc = core.advance(SLICE), int(machine["pc"])
            if status == layout.FINISHED:
                return None
            if status == layout.CALLS_HOST and pc in breakpoints:
                if breakpoints[pc] != BEGIN:
                    return pc
                self._begin(layout.Warp.read(int(machine["warp"])))
                continue
            if status == layout.CALLS_HOST and self.program.host_calls[pc].name == "__gpulab_report":
                is_watched = layout.Warp.read(int(machine["warp"]))["first_thread"] == self._first_thread
                self._reported |= int(machine["lanes"]) if is_watched else 0
            self._serve(core, status)
            self._look_up(core)

    def _begin(self, warp: Any) -> None:
        """Every warp comes here before its first line."""
        is_watched = warp["first_thread"] == self._first_thread
        self._predicate(warp, WATCH)[0] = layout.ALL_LANES * is_watched
        if warp["first_thread"] == self._first_thread - layout.WARP_SIZE * self._watched[1]:
            block, threads = layout.Block.read(int(warp["block"])), layout.WARP_SIZE * self.job.shape.warps
            for start, size in (("shared", self.regions.shared_bytes), ("local", threads * self.program.local_bytes)):
                view(int(block[start]), _WORD, size // 4)[:] = UNSET >> 32
        if is_watched:
            self._warp, self._block = warp, layout.Block.read(int(warp["block"]))
            self._effects()

    def _predicate(self, warp: Any, register: tuple[str, int]) -> Any:
        return view(int(warp["registers"]) + self.program.rows.registers[register], _WORD, 1)

    def _arrive(self, pc: int, line: int, lanes: int) -> int:
        """The lanes that begin this line here: those that were on another, or have gone round a loop within it."""
        arriving = lanes & (~self._on_line.get(line, 0) | self._passed.get(pc, 0))
        if arriving:
            self._visits[line] += 1
            self._passed = {each: rest for each, those in self._passed.items() if (rest := those & ~arriving)}
            self._on_line = _moved(self._on_line, line, arriving)
            if self._code.scopes.function_of(line) == self._code.scopes.function_of(
                next(iter(self._on_outer_line), line)
            ):
                self._on_outer_line = _moved(self._on_outer_line, line, arriving)
        self._passed[pc] = self._passed.get(pc, 0) | lanes
        return arriving

    def _effects(self) -> tuple[Any, int]:
        """The warp's accesses since the last call, and the lanes that went wrong."""
        core, machine, divided = self._core, self._core.machine, self._predicate(self._warp, DIVIDED_BY_ZERO)
        requests = core.requests
        if len(requests):
            requests = requests[requests["first_thread"] == self._first_thread]
        faulty, self._reported, divided[0] = self._reported | int(divided[0]), 0, 0
        if core.reports.header["count"][0]:
            for report in core.reports.filed:
                lanes = report["threads"][: report["count"]] - self._first_thread
                faulty |= sum(1 << lane for lane in set(lanes.tolist()) if 0 <= lane < layout.WARP_SIZE)
            core.reports.clear()
        machine["recording"], machine["request_count"], machine["step_count"] = 1, 0, 0
        return requests, faulty

    def _moment(self, line: int, lanes: int, arriving: int, error: str = "") -> Moment:
        warp, block, last, local = self._warp, self._block, self._last, layout.WARP_SIZE * self.program.local_bytes
        shared = ctypes.string_at(int(block["shared"]), self.regions.shared_bytes)
        before = last.shared if last else shared
        rows = self._reader.rows
        self._last = Moment(
            self._reader,
            last.number + 1 if last else 0,
            line,
            self._visits[line],
            lanes,
            arriving,
            int(warp["alive"]) if line or error else 0,
            int(warp["at_barrier"]),
            warp["pcs"].tobytes() if warp["pc"] < 0 else b"",
            self._on_line if line or error else self._on_outer_line,
            int(block["phase"]),
            ctypes.string_at(int(warp["registers"]) + rows.start, len(rows)),
            ctypes.string_at(int(block["local"]) + self._watched[1] * local, local),
            before if shared == before else shared,
            *self._effects(),
            error,
        )
        return self._last
