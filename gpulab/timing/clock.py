"""When each of a program's operations would start and end on a described GPU.

One waits for those that it follows, and for its engine: there is one for copies in, one for copies out, and the SMs.
The host takes no time of its own, so this is the soonest that the device could be done.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gpulab.model.device import Device
from gpulab.model.errors import Error
from gpulab.sim import Session
from gpulab.sim.launch.passes import Job
from gpulab.timing import assembling
from gpulab.timing.assembling import Assemble
from gpulab.timing.estimating import Sampled, rates_of

# A launch is sampled only if too few like it have been. Otherwise it takes after the nearest, by its instructions.
SAMPLES_OF_A_SHAPE, SAMPLES_OF_A_KERNEL = 3, 12
_ACROSS = ("host-to-device", "device-to-host")


class Times(NamedTuple):
    start: float
    seconds: float

    @property
    def end(self) -> float:
        return self.start + self.seconds


@dataclass
class _Kernel:
    """The launches of one kernel that were sampled."""

    shapes: dict[object, set[object]] = field(default_factory=dict)  # the arguments of each
    costs: list[tuple[object, int, float]] = field(default_factory=list)  # shape, instructions, seconds past the launch


class _Launch(NamedTuple):
    kernel: _Kernel
    job: Job
    instructions: int  # of the session, before it
    seconds: float | None  # if it was sampled


class Clock:
    def __init__(self, session: Session, device: Device) -> None:
        self.session, self.device, self.rates = session, device, rates_of(device)
        self.now = 0.0  # the host's
        self.times: dict[int, Times] = {}  # by the operations' numbers
        self.last_work: dict[int, int] = {}  # for each, the latest so far that was no marker
        self.doubts: dict[str, str] = {}  # the first for each kernel or library
        self._free: dict[str, float] = {}  # when each engine is
        self._kernels: dict[object, _Kernel] = {}
        self._launches: list[_Launch] = []  # of the operation that is being made
        self._last_work = 0
        # A session with a budget runs a stranger's code, which no compiler may see outside a sandbox.
        self._assemble: Assemble = assembling.resources if session.options.instructions is None else _guess
        session.before_launch.append(self._hear)

    def submit(
        self, number: int, kind: str, name: str, after: list[int], nbytes: int, pageable: bool, flops: float
    ) -> Times:
        rates, engine, share = self.rates, "sms", 1.0
        if kind == "copy" and name in _ACROSS:
            engine = name
            seconds = rates.copy_seconds + nbytes / (rates.pageable_bandwidth if pageable else rates.pinned_bandwidth)
        elif self._launches:
            share = min(
                max(each.job.shape.blocks for each in self._launches) / self.device.properties["multiprocessors"], 1
            )
            seconds = self._launched()
        elif kind in ("copy", "fill", "library"):
            moving = nbytes * (1 + (kind == "copy")) / rates.dram_copy_bandwidth
            seconds = rates.queued_seconds + max(moving, flops / self.device.properties["peak_flops"])
            if kind == "library":
                self.doubts.setdefault(name, "a library is taken to run at the GPU's peak rate")
        else:
            engine, seconds = "", max(rates.launch_seconds - rates.queued_seconds, 0) * (name == "event")
        start = max(
            self.now, self._free.get(engine, 0), *(self.times[each].end for each in after if each in self.times)
        )
        if engine:
            self._free[engine], self._last_work = start + share * seconds, number
        if pageable:  # the host itself copies through a pinned buffer
            self.now = start + seconds
        self.times[number], self.last_work[number] = Times(start, seconds), self._last_work
        return self.times[number]

    def wait(self, events: list[int]) -> Times:
        before, self.now = self.now, max([self.now, *(self.times[each].end for each in events if each in self.times)])
        return Times(before, self.now - before)

    @property
    def end(self) -> float:
        """When all so far is done."""
        return max((each.end for each in self.times.values()), default=0)

    def notes(self) -> Iterator[str]:
        """What whoever reads these times must be told."""
        yield f"These times are estimates for {self.device.name}, not measurements. They leave out the host's own work."
        yield from (f"Do not trust the time of `{name}`: {doubt}." for name, doubt in self.doubts.items())

    def _hear(self, job: Job) -> bool:
        kernel, seconds = self._kernels.setdefault((job.module, job.entry), _Kernel()), None
        seen, arguments = kernel.shapes.setdefault(_shape(job), set()), tuple(job.arguments)
        if arguments not in seen and len(seen) < SAMPLES_OF_A_SHAPE and len(kernel.costs) < SAMPLES_OF_A_KERNEL:
            seen.add(arguments)
            try:
                estimate = Sampled(job, self._assemble).estimate(self.device, cold_cache=False)
                seconds, doubts = estimate.seconds - self.rates.launch_seconds, estimate.doubts
            except Error:  # the launch itself will tell of a fault
                doubts = ("it could not be estimated, and counts as an empty kernel",)
            if doubts:
                self.doubts.setdefault(job.name, doubts[0])
        self._launches.append(_Launch(kernel, job, self.session.instructions, seconds))
        return True

    def _launched(self) -> float:
        launches, self._launches, total = self._launches, [], 0.0
        ends = [*(each.instructions for each in launches[1:]), self.session.instructions]
        for (kernel, job, before, seconds), end in zip(launches, ends, strict=True):
            count, shape = max(end - before, 1), _shape(job)
            if seconds is not None:
                kernel.costs.append((shape, count, seconds))
            elif kernel.costs:
                like = min(kernel.costs, key=lambda each: (each[0] != shape, abs(math.log(each[1] / count))))
                seconds = like[2] * count / like[1]
            total += self.rates.queued_seconds + (seconds or 0)
        return total


def _guess(ptx: str, entry: str, capability: tuple[int, int]) -> assembling.Resources:
    return assembling.Resources(assembling.GUESS.registers)


def _shape(job: Job) -> object:
    """Grids within a factor of two count as alike."""
    return job.shape.block, job.shared_bytes, job.shape.blocks.bit_length()
