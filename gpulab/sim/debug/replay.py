"""Keeps what a launch began with, so that it can be run again at any later time."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from gpulab.model.source import Listing
from gpulab.sim.codegen.program import Program
from gpulab.sim.engine import addresses
from gpulab.sim.frontend.ptx import lines
from gpulab.sim.inputs import Build, Code, Options
from gpulab.sim.launch.passes import Job, Pass
from gpulab.sim.state.memory import Allocation, Memory

if TYPE_CHECKING:
    from gpulab.sim.debug.instrument import Instrumented

PATIENCE = 30.0  # seconds in which the watched warp comes to no line, and no other ends
# A session keeps its launches until it holds this much, and beyond that those with findings.
KEPT_BYTES, KEPT_BYTES_WITH_FINDINGS = 64 << 20, 512 << 20
_BYTES_OF_A_SMALL_LAUNCH = 16 << 10


class Captured(BaseException):
    """Ends a session at the launch that is to be debugged. It is no error, so nothing on the way may handle it."""

    def __init__(self, replay: "Replay") -> None:
        self.replay = replay


class Replay:
    """One launch, with its own copies of the allocations in `slots`."""

    def __init__(self, job: Job, slots: Iterable[int]) -> None:
        services, module = job.services, copy.copy(job.module)
        self.name, self.shape, self.words = job.name, job.shape, services.words
        self._allocations = _copied(_needed(job, slots))
        self.is_steered_by_order = job.program.steered_by_order
        self._heap = services.heap and services.heap.slot
        # Nothing of the session may be held, since its memory can be far larger.
        module.symbols = {symbol: self._allocations[each.slot] for symbol, each in module.symbols.items()}
        own = replace(services, memory=Memory(), textures={}, heap=None, printed=[])
        for handle, texture in services.textures.items():
            texels = self._allocations[addresses.slot_of(handle)].bytes.view(texture.array.dtype)
            own.textures[handle] = replace(texture, array=texels.reshape(texture.array.shape))
        given = [each.address.to_bytes(8, "little") if isinstance(each, Allocation) else each for each in job.arguments]
        options = Options(patience=PATIENCE, pace="plain")
        self._job = replace(job, services=own, options=options, module=module, arguments=given)

    @property
    def listing(self) -> Listing:
        return self._job.services.source

    @cached_property
    def code(self) -> "Instrumented":
        from gpulab.sim.debug.instrument import instrument

        as_written = self._job.module.as_written
        build = as_written.for_debugger() if as_written.for_debugger else as_written
        self._job.services.source = self.listing.extended(lines.with_code(build.ptx, build.files))
        return instrument(build, self._job.entry, self.listing)

    @property
    def optimized(self) -> Code:
        """With the lines of the listing."""
        return Code(self.name, self._job.entry, self._job.module.optimized)

    def job(self, build: Build, program: Program) -> Job:
        """The launch as it was about to begin, with other code."""
        memory = Memory.of(_copied(self._allocations.values()))
        heap = memory.slots.get(self._heap or 0)
        services = replace(self._job.services, memory=memory, heap=heap, printed=[], printed_length=0)
        return replace(self._job, services=services, module=self._job.module.with_build(memory, build), program=program)


def bytes_to_keep(checked: Pass, kept: int) -> int:
    """What a replay would take, or 0 if there is no room. A checked pass has come to all the arrays that matter."""
    size = _BYTES_OF_A_SMALL_LAUNCH + sum(each.bytes.size for each in _needed(checked.job, checked.regions.entered))
    is_suspect = checked.host.notes or any(len(each.reports.filed) or len(each.origins.filed) for each in checked.cores)
    return size if kept + size <= (KEPT_BYTES_WITH_FINDINGS if is_suspect else KEPT_BYTES) else 0


def _needed(job: Job, slots: Iterable[int]) -> list[Allocation]:
    services = job.services
    own = (allocation.slot for allocation in job.module.symbols.values())
    always = {*own, *map(addresses.slot_of, services.textures), *([services.heap.slot] if services.heap else [])}
    return [services.memory.slots[slot] for slot in {*slots, *always} if slot in services.memory.slots]


def _copied(allocations: Iterable[Allocation]) -> dict[int, Allocation]:
    """Without what only the checks need."""
    copies = {}
    for each in allocations:
        copies[each.slot] = replace(each, bytes=each.bytes.copy(), written=None, is_given=None, before_use=None)
        copies[each.slot].bytes.flags.writeable = each.bytes.flags.writeable
    return copies
