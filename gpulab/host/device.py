"""The device model: allocations, queues and launches over a session of the simulator. Every API is a layer on this.

`Operations` has its queues, `Transfers` its memory, and this file its launches and its findings.
It serves a child process through `SimulatorServer`, and code in this process directly. Set `log.place` before a call.
A call that a GPU would refuse raises `Refusal`, and is noted.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpulab.host import launches
from gpulab.host.causes import Case
from gpulab.host.memory import Region, Rows
from gpulab.host.operations import DEFAULT
from gpulab.host.ordering import On
from gpulab.host.races import Use
from gpulab.host.records import Code
from gpulab.host.refusals import Refusal, Status
from gpulab.host.transfers import Transfers
from gpulab.model.errors import KernelFault, KernelTimeout, LaunchError
from gpulab.model.findings import Finding
from gpulab.model.launch import Dim3
from gpulab.model.signatures import Parameter, Signature
from gpulab.model.source import Place
from gpulab.model.timelines import OperationKind, Timeline
from gpulab.model.traces import Trace
from gpulab.sim.inputs import SharedArgument

if TYPE_CHECKING:
    from gpulab.sim import Module, Session

MEMORY_LIMIT = 4 << 30
MAX_RACES = 50


class Loaded(NamedTuple):
    module: "Module"
    code: Code


class Launched(NamedTuple):
    event: int
    printed: str
    fault: KernelFault | None


class DeviceModel(Transfers):
    """The session's trace gains the findings and the timeline."""

    def __init__(self, session: "Session", memory_limit: int = MEMORY_LIMIT) -> None:
        super().__init__(session, memory_limit)
        # Given a launch's name, this gives what is told how far the launch has come.
        self.progress: Callable[[str], AbstractContextManager[Callable[[float], None]]] | None = None
        self.fault: KernelFault | None = None  # the first
        self._initial: dict[Region, NDArray[np.uint8] | int] = {}  # what each variable at file scope begins as
        session.memory.keeps_footprints = True
        session.finishers.append(self._finished)

    def load(self, code: Code) -> Loaded:
        module = self.session.load(code.optimized, code.as_written)
        for symbol, allocation in module.symbols.items():
            if not allocation.is_hidden:
                region = self.regions.add(Region(allocation, "device", allocation.bytes.size, named=True, owned=False))
                self._initial[region] = allocation.bytes.copy() if allocation.bytes.any() else 0
            elif symbol.startswith("$str"):  # a literal, which a kernel may pass to the host
                self.regions.add(Region(allocation, "device", allocation.bytes.size, owned=False))
        return Loaded(module, code)

    def launch(
        self,
        loaded: Loaded,
        entry: str,
        grid: Dim3,
        block: Dim3,
        arguments: Sequence[bytes | SharedArgument],
        shared_bytes: int = 0,
        on: On = DEFAULT,
        cooperative: bool = True,
    ) -> Launched:
        """Only a `cooperative` launch has a barrier for its whole grid."""
        signature = loaded.code.signatures.get(entry) or Signature(entry, ())
        name, parameters = signature.name, signature.parameters
        if len(parameters) != len(arguments):
            parameters = (Parameter("", "any"),) * len(arguments)
        given: list[Region | None] = []
        on_the_host: list[str] = []
        for argument, parameter in zip(arguments, parameters, strict=True):
            if isinstance(argument, bytes) and len(argument) >= 8:
                given += launches.pointers_in(self.regions, argument, parameter, signature.variables)
                if self.tracing and parameter.kind == "array" and given[-1]:
                    given[-1].names[name] = parameter.name
                if launches.is_host_pointer(self.regions, argument, parameter):
                    on_the_host.append(f"`{parameter.name}`")
        session, before, faults = self.session, len(self.session.printed), list[KernelFault]()

        def work() -> None:
            try:
                session.launch(loaded.module, entry, grid, block, arguments, shared_bytes, name, cooperative)
            except LaunchError as error:
                with self._refusing("launch", name, 0, *given):
                    message = f"The launch of `{name}` failed, so the kernel did not run. {error}"
                    raise Refusal(Status.BAD_LAUNCH, message) from error
            except KernelTimeout as error:
                if any(region and region.kind != "device" for region in given) or len(self.order.queues) > 1:
                    error.args = (f"{error} {self.wording.say('waits_for_later', 'what')}",)
                raise
            except KernelFault as fault:
                faults.append(fault)
                self._note_fault(name, fault, not cooperative and session.syncs_grid(loaded.module, entry))

        event = self.operate("launch", name, on, work, self.textures.arrays_given(arguments) if self.tracing else ())
        self.log.call("launch", name, 0, *given)
        if self.tracing or faults:
            pairs = zip(arguments, parameters, strict=True)
            values = [each for each, parameter in pairs if isinstance(each, bytes) and parameter.kind != "array"]
            self.causes.on_arguments(list(filter(None, given)), values, math.prod(grid) * math.prod(block))
        if on_the_host and (faults or self.tracing):
            self.log.note(
                "host-pointer", self.wording.say("host_pointer", "what", name=name, given=" and ".join(on_the_host))
            )
        if not faults and any(region and region.kind == "managed" for region in given):
            self._given_managed = event
        return Launched(event, session.printed[before:], faults[0] if faults else None)

    def _note_fault(self, name: str, fault: KernelFault, lacks_barrier: bool) -> None:
        self.fault = self.fault or fault
        if lacks_barrier and launches.fault_status(fault) != Status.ASSERTION and not fault.finding:
            self.log.note("kernel-fault", self.wording.say("grid_sync", "what", name=name))
        else:
            named = fault.finding._subject[1:2] if fault.finding else ()
            about = next((each for each in self.regions.live.values() if (each.allocation.name,) == named), None)
            self.log.note("kernel-fault", f"The kernel `{name}` faulted.\n{fault}", about=about)

    def operate(
        self,
        kind: OperationKind,
        name: str,
        on: On,
        work: Callable[[], object],
        reads: Sequence[Rows] = (),
        writes: Sequence[Rows] = (),
        flops: float = 0,
    ) -> int:
        """One operation that does `work`. It touches the rows that are named, and all that its launches touch."""
        self.check_queue(on.queue)
        session, first = self.session, len(self.session.launches)
        self.textures.renew()
        session.footprints.clear()
        if self.progress:
            with self.progress(name) as report:
                session.options = replace(session.options, progress=report)
                work()
        else:
            work()
        for rows in writes:
            rows.mark_written()
        size = sum(rows.width * rows.height for rows in (*reads, *writes))
        if not self.tracing:
            return self.submit(kind, name, on, flops=flops, nbytes=size)
        uses = launches.uses(self.regions, session.footprints)
        uses += [Use(rows.region, rows.span, side is writes) for side in (reads, writes) for rows in side]
        session.footprints.clear()
        launch = first if len(session.launches) > first else None
        if launch is not None:
            self.causes.on_launch(launch, uses)
        if launch is not None and self.log.place is None:  # the line where the kernel begins is the next best
            begins = next(filter(None, session.launches[launch]._record.steps["line"][:100].tolist()), None)
            self.log.place = session.listing.place(begins) if begins else None
        return self.submit(kind, name, on, uses, flops=flops, nbytes=size, launch=launch)

    def owned_access(self, made_at: Place | None, writes: bool) -> None:
        """The host reads or writes memory that it has lent to a buffer."""
        self.log.add(self.wording.owned(self.by_host("access", ""), made_at, writes))

    def reset(self) -> None:
        """Variables at file scope are as they began."""
        self.end()
        self.finish_all()
        for region, initial in self._initial.items():
            region.allocation.bytes[:] = initial

    @property
    def notes(self) -> list[Finding]:
        """The findings about the host's calls."""
        return self._judged(self.session.findings)[0]

    def _judged(self, of_kernels: list[Finding]) -> tuple[list[Finding], list[Finding]]:
        """The host's findings, and those of the kernels that none of these explains."""
        wording = self.wording
        notes = [*self.log.notes, *map(wording.race, itertools.islice(self.races.found.values(), MAX_RACES))]
        if len(self.races.found) > MAX_RACES:
            more = len(self.races.found) - MAX_RACES
            notes.append(replace(notes[-1], message=f"{more:,} more races are not listed.", count=more))
        return self.causes.judged(notes, self.log.about, of_kernels, Case(wording, self.session.launches, of_kernels))

    def _at_its_launch(self, finding: Finding) -> Finding:
        """Some findings in a kernel are mended where it is launched."""
        if finding._subject[:1] != ("too_few_dimensions",) and finding._advice != "no_size":
            return finding
        launch = next((each for each in self.kept if each.launch == finding._marks.launch), None)
        return self.wording.at_launch(finding, Place(launch.file, launch.line)) if launch and launch.line else finding

    def _finished(self, trace: Trace) -> Trace:
        notes, others = self._judged(trace.findings)
        notes = [note for note in notes if note.kind != "limitation"]
        others = list(map(self._at_its_launch, others))
        findings = [*(note for note in notes if note.folded), *others, *(note for note in notes if not note.folded)]
        trace = replace(trace, findings=sorted(findings, key=lambda finding: finding.severity != "error"))
        words = self.wording.words
        names = (words.default_queue, *(f"{words.queue} {number}" for number in range(1, len(self.order.queues))))
        is_timed = self.clock and all(each.start is not None for each in self.kept)
        gpu = self.clock.device.name if self.clock and is_timed else None
        kept = self.kept if gpu or not self.clock else [replace(each, start=None, seconds=None) for each in self.kept]
        return replace(trace, timeline=Timeline(names, tuple(kept), self.omitted, trace, gpu))
