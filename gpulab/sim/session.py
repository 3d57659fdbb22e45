"""The simulator's front door: memory, modules and launches that belong together."""

import dataclasses
import functools
import time
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gpulab.arguments import geometry
from gpulab.model.counters import Counters
from gpulab.model.errors import KernelTimeout, LaunchError, NotSimulated
from gpulab.model.findings import Finding
from gpulab.model.launch import Dim3, Texture
from gpulab.model.source import Listing, Place, Source
from gpulab.model.traces import LaunchTrace, Trace
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim import diagnosis
from gpulab.sim.codegen import surfaces
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.registers import Late
from gpulab.sim.debug.replay import Captured, Replay, bytes_to_keep
from gpulab.sim.device import MAX_RUN_WARPS, MAX_TRACED_WARPS, SIMULATOR
from gpulab.sim.engine import addresses, machine_code
from gpulab.sim.frontend.ptx import lines
from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.inputs import Build, Footprint, Options, SharedArgument
from gpulab.sim.launch import checking, passes, tracing
from gpulab.sim.launch.host_calls import HEAP_BYTES, Services
from gpulab.sim.state.machines import Shape
from gpulab.sim.state.memory import Allocation
from gpulab.sim.state.modules import Module
from gpulab.sim.state.regions import Argument

MAX_KEPT_PASSES = 32
MAX_DETAIL_BYTES = 64 << 20  # once the records are this large, later launches keep only findings and counters


class Session:
    def __init__(self, source: Source, vocabulary: Vocabulary, options: Options | None = None) -> None:
        self._services = Services(Listing(()), vocabulary)
        self.memory = self._services.memory
        self.footprints: list[Footprint] = []  # of each traced launch, if the memory keeps them, until they are taken
        self.finishers: list[Callable[[Trace], Trace]] = []  # each adds what a host did to the trace
        self.before_launch: list[Callable[[passes.Job], bool]] = []  # each hears of it. False leaves it unmade.
        self._workspace: Allocation | None = None
        self.restart(source, options or Options())

    def restart(self, source: Source, options: Options) -> None:
        """Forget every launch, and keep the memory. Lines are numbered anew, so modules must be loaded again."""
        self.source, self.options = source, options
        self._services.source = Listing(source.files[:1])
        self.forget_printed()
        self.launches: list[LaunchTrace] = []  # those that were traced
        self._executed = {"checked": 0, "optimized": 0}
        self._seconds = 0.0
        self._detail_bytes = self._replay_bytes = 0
        self._admitted: dict[object, int] = {}
        self._passes: dict[object, passes.Pass] = {}

    def forget_printed(self) -> None:
        """Make room for more, as a GPU does once it has shown what kernels printed."""
        self.printed, self._services.printed_length = "", 0

    def speak(self, vocabulary: Vocabulary) -> None:
        """Later findings use these words."""
        self._services.words = vocabulary

    @property
    def instructions(self) -> int:
        """Instructions of warps so far, in whichever build has run more."""
        return max(self._executed.values())

    @property
    def findings(self) -> list[Finding]:
        """Those of the kernels, errors first."""
        return sorted(_merged_findings(self.launches), key=lambda finding: finding.severity != "error")

    @property
    def listing(self) -> Listing:
        """The source's first file, then each other that a loaded module has code from."""
        return self._services.source

    def texture(self, name: str, texture: Texture) -> int:
        """The handle that a kernel reads it by. A contiguous array is read in place."""
        allocation = self.memory.allocate(name, np.ascontiguousarray(texture.array), "texture")
        self._services.textures[allocation.address] = texture
        return allocation.address

    def forget_texture(self, handle: int) -> None:
        del self._services.textures[handle]
        self.memory.free(self.memory.slots[addresses.slot_of(handle)])

    def surface(self, allocation: Allocation, offset: int, sizes: Dim3, pitch: int) -> int:
        """The handle for rows of an allocation. `sizes` are the bytes of a row, the rows of a layer, and the layers."""
        start, outside = allocation.address + offset, allocation.address + aligned(allocation.bytes.size, 16)
        description = np.array([(sizes, start, (1, pitch, pitch * sizes[1]), outside)], surfaces.DESCRIPTION)
        return self.memory.allocate(f"the handle of {allocation.name}", description, "constant", is_hidden=True).address

    def load(self, optimized: Build, as_written: Build | None = None) -> Module:
        checked = self._numbered(as_written) if as_written and self.options.tracing else None
        return Module(self.memory, self._numbered(optimized), checked)

    def _numbered(self, build: Build) -> Build:
        self._services.source = listing = self.listing.extended(lines.with_code(build.ptx, build.files))
        overruns = frozenset(listing.number(*place) for place in map(Listing(build.files).place, build.overruns))
        ptx, for_debugger = lines.numbered(build.ptx, listing), build.for_debugger or (lambda: build)
        return dataclasses.replace(build, ptx=ptx, overruns=overruns - {0}, for_debugger=for_debugger)

    def launch(
        self,
        module: Module,
        entry: str,
        grid: Dim3,
        block: Dim3,
        arguments: Sequence[Argument],
        shared_bytes: int = 0,
        name: str | None = None,
        cooperative: bool = True,
    ) -> None:
        """Arrays may be half written after an error. Only a `cooperative` launch has a barrier for its whole grid."""
        name, shape, options = name or entry, Shape(grid, block), self.options
        shared = shared_bytes + sum([item.nbytes for item in arguments if isinstance(item, SharedArgument)])
        asked = module, entry, grid, block, len(arguments), shared, options.tracing
        if asked not in self._admitted:  # a program's loop makes the same launch again and again
            if len(self._admitted) > MAX_KEPT_PASSES:
                self._admitted.clear()
            self._admitted[asked] = self._admit(module, entry, shape, len(arguments), shared, name)
        workspace = self._admitted[asked] * cooperative
        if self._workspace:
            self._workspace.bytes[:] = 0
        number, program = len(self.launches), module.program(entry, checking=False)
        untimed = passes.Job(
            self._services, options, name, number, module, entry, program, shape, arguments, shared_bytes, workspace
        )
        if not all(hears(untimed) for hears in self.before_launch):
            return
        _check_capacity(untimed)
        if options.debugged_launch == number:
            raise Captured(Replay(untimed, self.memory.slots))
        started = time.monotonic()
        deadline = None if options.seconds is None else started + options.seconds - self._seconds

        def job(build: str) -> passes.Job:
            left = None if options.instructions is None else options.instructions - self._executed[build]
            if deadline is None and left is None:
                return untimed
            return dataclasses.replace(untimed, deadline=deadline, instructions_left=left)

        try:
            if options.tracing:
                checked = checking.checked(job("checked"))
                size = bytes_to_keep(checked, self._replay_bytes)
                replay = Replay(untimed, checked.regions.entered) if size else None
                probed = diagnosis.probe(checked)
                checked.regions.copies.clear()
                optimized = passes.counted(job("optimized"), checked)
                self._executed["checked"] += checked.executed
                self._replay_bytes += size
                self._keep(checked, optimized, probed, replay)
            else:
                optimized = self._run(job("optimized"))
        except KernelTimeout as error:
            error.file, error.line = self.listing.file_and_line(error.line)
            raise
        finally:
            self.printed += "".join(self._services.printed)
            self._services.printed.clear()
        self._executed["optimized"] += optimized.executed
        self._seconds += time.monotonic() - started

    def _admit(self, module: Module, entry: str, shape: Shape, arguments: int, shared: int, name: str) -> int:
        """Check a launch against a GPU's limits, and get ready for it. Returns what `_provide_for` does."""
        if entry not in module.entries or arguments != len(module.parameter_sizes(entry)):
            raise LaunchError(f"This module has no kernel `{entry}` that takes {arguments} arguments.")
        programs = [module.program(entry, is_checked) for is_checked in {False, self.options.tracing}]
        shared += max(program.shared_bytes for program in programs)
        geometry.check_limits(shape.grid, shape.block, shared, SIMULATOR, self._services.words)
        geometry.check_launch_bounds(name, shape.block, module.entries[entry].max_threads)
        machine_code.engine()  # compiling it is not the kernel's time
        return self._provide_for(programs)

    def syncs_grid(self, module: Module, entry: str) -> bool:
        return _uses_grid_barrier(module.program(entry, checking=False))

    def trace(self) -> Trace:
        costs: dict[int | Place, Counters] = {}
        for launch in self.launches:
            for line, counters in launch.lines.items():
                costs[line] = costs[line] + counters if line in costs else counters
        costs = dict(sorted(costs.items(), key=lambda item: ("", item[0]) if isinstance(item[0], int) else item[0]))
        total = sum((launch.counters for launch in self.launches), Counters())
        vocabulary = self._services.words
        trace = Trace(
            list(self.launches), self.findings, total, costs, SIMULATOR, self.printed, self.listing, vocabulary
        )
        return functools.reduce(lambda trace, finish: finish(trace), self.finishers, trace)

    def _run(self, job: passes.Job) -> passes.Pass:
        """A program may make the same launch thousands of times, so its set-up is kept."""
        shared = tuple(item for item in job.arguments if isinstance(item, SharedArgument))
        key = job.module, job.entry, job.shape, job.shared_bytes, shared, job.workspace
        found = self._passes.pop(key, None)
        if found and len(found.regions.table) >= self.memory.slot_count:
            found.again(job)
        else:
            found = passes.plain(job)
        found.run()
        self._passes[key] = found
        if len(self._passes) > MAX_KEPT_PASSES:
            del self._passes[next(iter(self._passes))]
        return found

    def _keep(self, checked: passes.Pass, counted: passes.Pass, probed: Finding | None, replay: Replay | None) -> None:
        for slot, written in checked.regions.written.items():
            self.memory.slots[slot].written = None if written.all() else written
        launch = tracing.assemble(checked, counted, self._detail_bytes < MAX_DETAIL_BYTES)
        self.launches.append(dataclasses.replace(diagnosis.diagnosed(launch, checked, probed), _replay=replay))
        self.footprints += tracing.footprints(checked)
        self._detail_bytes += checked.cores[0].requests.nbytes
        self._detail_bytes += sum(array.writers.nbytes for array in launch._arrays if array.writers is not None)

    def _provide_for(self, programs: list[Program]) -> int:
        """Make the heap and the grid barrier's counter if they are used. Returns the counter's address."""
        calls = {call.name for program in programs for call in program.host_calls.values()}
        if "malloc" in calls and self._services.heap is None:
            self._services.heap = self.memory.allocate("heap", np.zeros(2 * HEAP_BYTES, np.uint8), initialized=False)
            self._services.heap.is_given = np.zeros(2 * HEAP_BYTES, np.uint8)
        if not any(map(_uses_grid_barrier, programs)):
            return 0
        if self._workspace is None:
            self._workspace = self.memory.allocate("the grid barrier", np.zeros(2, np.uint32), is_hidden=True)
        return self._workspace.address


def _check_capacity(job: passes.Job) -> None:
    """The limits that the simulator has and a GPU does not."""
    is_too_large = sum(job.module.parameter_sizes(job.entry)) > 1 << 15
    if is_too_large or len(job.arguments) > addresses.FIRST_LOCAL_SLOT - addresses.FIRST_PARAMETER_SLOT:
        raise LaunchError(f"`{job.name}` has too many parameters. Pass its data in an array.")
    verb, limit = ("traces", MAX_TRACED_WARPS) if job.options.tracing else ("runs", MAX_RUN_WARPS)
    if job.shape.blocks * job.shape.warps > limit:
        raise NotSimulated(
            f"The simulator {verb} at most {limit:,} warps ({32 * limit:,} threads), and this launch has "
            f"{job.shape.blocks * job.shape.warps:,}. Use a smaller one: it will show the same faults."
        )


def _uses_grid_barrier(program: Program) -> bool:
    return (Late("special", "%envreg1"), 4) in program.rows.constants


def _merged_findings(launches: Sequence[LaunchTrace]) -> list[Finding]:
    """The same bug in a later launch adds to its count."""
    merged: dict[object, Finding] = {}
    for launch in launches:
        repeats: Counter[object] = Counter()  # one launch may have two findings that look alike
        for finding in launch.findings:
            sides = finding.file, finding.line, finding.other_file, finding.other_line
            look = (finding.kind, finding.severity, sides, finding._subject)
            repeats[look] += 1
            if earlier := merged.get((look, repeats[look])):
                finding = dataclasses.replace(earlier, count=earlier.count + finding.count)
            merged[look, repeats[look]] = finding
    return list(merged.values())
