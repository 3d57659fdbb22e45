"""Drives the engine through a launch once, on as many cores as are worth it.

A *plain* pass runs the kernel as optimised, and gives only values. A *counted* pass gives counters too.
A *checked* pass runs it as written, on copies of the arrays, and gives findings and the record: see `checking`.
"""

import time
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import Interrupted, KernelFault, KernelTimeout
from gpulab.model.vocabulary import count
from gpulab.sim.codegen import fusion
from gpulab.sim.codegen.program import Program
from gpulab.sim.engine import layout
from gpulab.sim.inputs import Options
from gpulab.sim.launch import threads
from gpulab.sim.launch.host_calls import Host, Services
from gpulab.sim.report.explain import Explainer
from gpulab.sim.report.stories import Instance
from gpulab.sim.state import reports
from gpulab.sim.state.machines import Core, Shape, constant_rows, set_parameters
from gpulab.sim.state.modules import Module
from gpulab.sim.state.regions import Argument, Learned, Regions

FIRST_SLICE, SLICE = 1 << 12, 1 << 21  # instructions between looks at the clock and the keyboard
HOST_CALL_COST = 2000  # in instructions, against a limit: Python serves them slowly
WORK_FOR_ANOTHER_CORE = 50_000  # instructions
MAX_BATCH = 64


@dataclass(frozen=True)
class Job:
    services: Services
    options: Options
    name: str  # the learner's, of the kernel
    number: int  # of the launch in its trace
    module: Module
    entry: str
    program: Program  # the code to run: at first, the optimised build's
    shape: Shape
    arguments: Sequence[Argument]
    shared_bytes: int
    workspace: int
    deadline: float | None = None
    instructions_left: int | None = None

    @property
    def cores(self) -> int:
        """One core keeps a limit in instructions exact."""
        if self.instructions_left is not None:
            return 1
        return min(self.options.cores or threads.core_count(), self.shape.blocks)


@dataclass
class Pass:
    job: Job
    most_cores: int
    fields: Callable[[], dict[str, Any]] = dict  # makes what each core's Machine needs for this kind of pass
    learned: Learned | None = None  # makes it a checked pass
    progress: tuple[float, float] | None = (0, 1)  # where its share of the whole job starts, and how large it is
    cores: list[Core] = field(default_factory=list)
    races_backwards: NDArray[Any] = field(default_factory=lambda: layout.Report.table(0))

    def __post_init__(self) -> None:
        job, self.program = self.job, self.job.program
        self.regions = Regions(
            job.services.memory, self.program, job.arguments, job.shared_bytes, self.learned, self.most_cores
        )
        listing, words = job.services.source, job.services.words
        self.explainer = Explainer(listing, words, job.shape, self.regions, job.module, job.number)
        self.host = Host(job.services, self.regions, self.explainer)
        self._constants = constant_rows(job.module, self.regions, job.shape, job.workspace)
        self._next_block = np.zeros(8, np.int64)  # a cache line to itself
        self._add_core(0, {}).mark_start()

    @property
    def executed(self) -> int:
        return sum(int(core.machine["executed"]) for core in self.cores)

    def reports(self) -> NDArray[Any]:
        return reports.merged([core.reports for core in self.cores], layout.WARP_SIZE * self.job.shape.warps)

    def origins(self) -> NDArray[Any]:
        return reports.merged([core.origins for core in self.cores], layout.WARP_SIZE * self.job.shape.warps)

    def used_origins(self) -> list[Instance]:
        """Of the values that no right kernel uses, in the order in which they arose."""
        return [Instance(each, self.regions) for each in self.origins() if each["detail"]]

    def has_found(self, kind: int) -> bool:
        return any(kind in core.reports.filed["kind"] for core in self.cores)

    @property
    def is_in_doubt(self) -> bool:
        """Has it found a race that a hand-over, which it does not follow, may rule out?"""
        learned = self.learned
        return bool(learned and not learned.roles and self.program.may_hand_over and self.has_found(layout.RACE))

    def again(self, job: Job) -> None:
        """Get a plain pass that has ended ready for another launch of the same kernel and shape."""
        if self.regions.rebind(job.arguments):
            set_parameters(self._constants, self.regions)
        self.job, self._next_block[0] = job, 0
        del self.cores[1:]
        self.cores[0].reset()

    def run(self) -> bool:
        """False means that the pass must start again, with what it has learned."""
        self._is_over = self._must_restart = False
        self._helpers: list[futures.Future[None]] = []
        self._errors: list[BaseException] = []
        self._last_progress = 0, time.monotonic()
        first = self.cores[0]
        try:
            self._drive(first)
            while self._helpers and futures.wait(self._helpers, 0.1).not_done:
                self._look_up(first)
        except KeyboardInterrupt:
            raise self._interrupted(first) from None
        finally:
            self._is_over = True
            for helper in self._helpers:
                helper.result()
        if self._errors:
            raise self._errors.pop()
        self.program.fusion.after_launch(first.profile)
        return not self._must_restart

    def _add_core(self, number: int, common: dict[str, Any]) -> Core:
        core = Core(self.regions, self.job.shape, self._constants, self._next_block)
        core.set(core=number, takes_shortcuts=self.job.options.pace != "plain", **self.fields(), **common)
        self.cores.append(core)
        return core

    def _drive(self, core: Core) -> None:
        left = self.job.instructions_left
        is_first, step = core is self.cores[0], FIRST_SLICE if core is self.cores[0] else SLICE
        if is_first and self.job.options.pace == "eager":
            step = 64
        while not self._is_over:
            status = core.advance(step if left is None else min(step, left + 1 - core.machine["executed"]))
            self._serve(core, status)
            if self.learned:
                self._review(core, self.learned)
            if left is not None and self.executed > left:
                self._time_out(core, f"{self.job.options.instructions:,} instructions")
            if status == layout.FINISHED:
                return
            self._look_up(core)
            if is_first and status == layout.PAUSED:
                step = SLICE if self._helpers else min(4 * step, SLICE)
                self._speed_up(core)

    def _help(self, number: int, common: dict[str, Any]) -> None:
        try:
            self._drive(self._add_core(number, common))
        except BaseException as error:
            self._errors.append(error)
            self._is_over = True

    def _serve(self, core: Core, status: int) -> None:
        """Do what the engine has stopped for, if anything."""
        machine = core.machine
        if status == layout.CALLS_HOST:
            self.host.serve(core, self.program.host_calls[int(machine["pc"])])
            machine["executed"] += HOST_CALL_COST
        elif status == layout.NEEDS_SAMPLER:
            self.host.give_sampler(core, int(self.program.code["mode"][machine["pc"]]))
        elif status == layout.NEEDS_BLOCK:
            core.add_block()
        elif status == layout.NEEDS_REGION:
            self.regions.load_arguments()
            self.regions.load(int(machine["slot"]))
        elif status == layout.FAULTED:
            finding = self.explainer.explain(core.reports.filed[:1])[0]
            raise KernelFault(finding.message, finding)
        elif status == layout.NEEDS_SHADOW and self.learned:
            self._give_shadow(int(machine["slot"]), int(machine["size"]).bit_length() - 1, self.learned)

    def _give_shadow(self, slot: int, cell_bits: int, learned: Learned) -> None:
        """An array gets its shadow when it is first written. If it was read before, that went unseen."""
        region = self.regions.table[slot]
        learned.cell_bits[slot] = min(cell_bits, learned.cell_bits.get(slot, cell_bits))
        if region["cells"] or region["was_read"] or self._helpers:
            learned.restarts += 1
            self._is_over = self._must_restart = True
        else:
            self.regions.watch(slot, cell_bits)

    def _review(self, core: Core, learned: Learned) -> None:
        """Can a checked pass go on as it began?"""
        machine = core.machine
        if self._is_over:
            return
        learned.mixed_arrays |= int(machine["mixed_arrays"])
        if machine["missed_reads"]:
            learned.mixed_arrays = -1
            self._is_over = self._must_restart = True
        elif machine["arena_next"] > machine["arena_end"]:
            learned.arena_bytes *= 8
            self._is_over = self._must_restart = True
        elif machine["blocks_meet"] or core.reports.is_full or core.origins.is_full:
            learned.needs_one_core, self.most_cores = True, 1  # or else the findings would depend on the cores' timing
            self._is_over = self._must_restart = bool(self._helpers)
        if self.is_in_doubt:
            self._is_over = True

    def _speed_up(self, first: Core) -> None:
        """Once it is known how much work a block is, compile what is hot, and bring in other cores."""
        machine, options, blocks = first.machine, self.job.options, self.job.shape.blocks
        done = max(int(machine["finished"]), 1)
        if options.pace != "plain":
            scale = fusion.HOT if options.pace == "eager" else blocks / done
            self.program.fusion.compile_hot(first.profile, scale, self.job.instructions_left is None)
        work = int(machine["executed"]) * (blocks - done) // done
        wanted = self.most_cores if options.pace == "eager" else min(self.most_cores, work // WORK_FOR_ANOTHER_CORE)
        # A checked pass's first block shows which arrays need shadows.
        is_settled = not self.learned or machine["finished"] or machine["executed"] > SLICE
        if self._helpers or wanted < 2 or machine["recording"] or not is_settled or self._is_over:
            return
        batch = 1 if self.program.steered_by_order else min(max(blocks // (32 * wanted), 1), MAX_BATCH)
        common = {"batch": batch, "locks": np.zeros(8 * layout.LOCKS, np.int64) if self.learned else 0}
        first.set(**common)
        self._helpers = [threads.pool().submit(self._help, number, common) for number in range(1, wanted)]

    def _look_up(self, core: Core) -> None:
        options, now = self.job.options, time.monotonic()
        warps = sum(int(each.machine["finished_warps"]) for each in self.cores)
        if warps != self._last_progress[0]:
            self._last_progress = warps, now
        if self.job.deadline is not None and now > self.job.deadline:
            self._time_out(core, f"{options.seconds:g} s")
        if options.patience is not None and now > self._last_progress[1] + options.patience:
            self._time_out(core, f"{options.patience:g} s in which no {self.job.services.words.warp} ended")
        if options.progress and self.progress and core is self.cores[0]:
            share = warps / (self.job.shape.blocks * self.job.shape.warps)
            if self.learned:
                share = self.learned.furthest = max(share, self.learned.furthest)
            options.progress(self.progress[0] + self.progress[1] * share)

    def _whereabouts(self, core: Core) -> tuple[int | None, int]:
        """The line of the last loop or host call, and how many blocks have ended."""
        stuck = next((each for each in self.cores if each.is_running), core)
        return int(stuck.machine["line"]) or None, sum(int(each.machine["finished"]) for each in self.cores)

    def _time_out(self, core: Core, limit: str) -> None:
        line, finished = self._whereabouts(core)
        raise KernelTimeout(self.explainer.timeout(limit, line, finished), line)

    def _interrupted(self, core: Core) -> Interrupted:
        (line, finished), listing = self._whereabouts(core), self.job.services.source
        place = f" at {listing.place(line)}, `{listing.text_of(line).strip()[:100]}`," if line else ""
        done = f"{finished:,} of {count(self.job.shape.blocks, self.job.services.words.block)}"
        return Interrupted(f"The kernel was stopped{place} with {done} done.", *listing.file_and_line(line)[::-1])


def plain(job: Job) -> Pass:
    """One core keeps printed text in order."""
    prints = any(call.name == "vprintf" for call in job.program.host_calls.values())
    return Pass(job, 1 if prints else job.cores, lambda: {"stops_at_faults": 1})


def counted(job: Job, checked: Pass) -> Pass:
    """Its values must not depend on the number of cores."""
    program = job.program
    is_lucky = program.steered_by_order or program.sums_in_order or checked.has_found(layout.RACE)
    is_lucky = is_lucky or bool(checked.used_origins())

    def fields() -> dict[str, Any]:
        return {"counting": 1, "tallies": layout.Tally.table(program.line_count)}

    result = Pass(job, 1 if is_lucky else job.cores, fields, progress=(0.7, 0.3))
    result.run()
    return result
