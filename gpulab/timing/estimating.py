"""From the launches of a session to their estimates."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpulab import hardware
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError
from gpulab.model.estimates import LIMITS, Estimate
from gpulab.model.rates import Rates
from gpulab.model.source import Place
from gpulab.sim import Session
from gpulab.sim.launch import sampling
from gpulab.sim.launch.passes import Job
from gpulab.timing import assembling, explaining
from gpulab.timing.assembling import Assemble
from gpulab.timing.instructions import PIPES, TENSORS
from gpulab.timing.limits import Limit, Limits
from gpulab.timing.workload import Workload


class Sampled:
    """One launch, ready to be estimated for any GPU."""

    def __init__(self, job: Job, assemble: Assemble) -> None:
        self.name, self.listing, self.work = job.name, job.services.source, Workload(sampling.sample(job))
        self._resources = functools.partial(assemble, job.module.optimized.ptx, job.entry)

    def estimate(self, device: Device, cold_cache: bool = True) -> Estimate:
        work, sample = self.work, self.work.sample
        resources = self._resources(device.properties["compute_capability"])
        fill = hardware.occupancy(device, sample.shape.threads, resources.registers, sample.shared_bytes)
        if not fill.blocks:
            needs = f"{resources.registers} registers a thread and {sample.shared_bytes:,} bytes of shared memory"
            raise LaunchError(
                f"{device.name} cannot launch a block of {sample.shape.threads} threads of `{self.name}`, which needs "
                f"{needs}. Use a smaller block, or less shared memory."
            )
        limits = Limits(work, device, rates_of(device), fill, resources, cold_cache)
        times = {name: float(limits.each[name].seconds) for name in LIMITS}
        products = work.code.uses[:, [PIPES.index(pipe) for pipe in TENSORS if "int" not in pipe]].sum(axis=1)
        return Estimate(
            kernel=self.name,
            device=device,
            seconds=limits.seconds,
            limits=times,
            lines={name: self._lines(limits.each[name]) for name in LIMITS},
            advice=explaining.advice(limits, max(times, key=times.__getitem__), sample.array_bytes),
            metrics=explaining.metrics(limits, resources),
            doubts=tuple(explaining.doubts(limits, resources, self.listing)),
            cold_cache=cold_cache,
            bytes=sample.array_bytes,
            flops=float(work.runs @ (work.code.flops * work.lanes + 2 * products)),
            requested_bytes=float(work.requested_bytes @ (1 + work.is_atomic)),
            _listing=self.listing,
        )

    def _lines(self, limit: Limit) -> dict[int | Place, float]:
        """Each line's share, largest first."""
        shares = np.bincount(self.work.code.lines, limit.causes) / (limit.causes.sum() or 1)
        order = np.argsort(-shares, kind="stable").tolist()
        return {self.listing.key(line): float(shares[line]) for line in order if line and shares[line] > 1e-4}


def rates_of(device: Device) -> Rates:
    assert device._rates, "only a described GPU has rates"
    return device._rates


class Estimator:
    """Samples each launch that is made in a session from now on.

    Launches are also run, so that later ones see their results, until they come to `runs` instructions in all.
    """

    def __init__(self, session: Session, runs: float = float("inf"), assemble: Assemble = assembling.resources) -> None:
        self._assemble = assemble
        self.launches: list[Sampled] = []
        self._left, self._has_skipped, self._is_blind = runs, False, False
        session.before_launch.append(self._sample)

    def _sample(self, job: Job) -> bool:
        self.launches.append(launch := Sampled(job, self._assemble))
        self._is_blind |= self._has_skipped and launch.work.sample.heeds_data
        self._left -= launch.work.runs.sum()
        self._has_skipped = self._left < 0
        return not self._has_skipped

    def estimate(self, device: Device, cold_cache: bool = True) -> Estimate:
        """Of all the launches so far, one straight after another. Only the first can meet a cold cache."""
        doubts = (explaining.words()["doubts"]["skipped"],) * self._is_blind
        return _joined(tuple(self.launches), doubts, cold_cache, device)


def _joined(launches: Sequence[Sampled], doubts: tuple[str, ...], cold_cache: bool, device: Device) -> Estimate:
    parts = [each.estimate(device, cold_cache and not number) for number, each in enumerate(launches)]
    rates = rates_of(device)
    saved = (len(parts) - 1) * (rates.launch_seconds - rates.queued_seconds)
    limits = {name: sum(each.limits[name] for each in parts) - saved * (name == "launch") for name in LIMITS}
    lines: dict[str, Counter[int | Place]] = {name: Counter() for name in LIMITS}
    for part in parts:
        for name, shares in part.lines.items():
            lines[name].update({line: share * part.limits[name] / limits[name] for line, share in shares.items()})
    bound = max(limits, key=limits.__getitem__)
    return replace(
        max(parts, key=lambda each: (each.bound == bound, each.limits[bound])),
        seconds=sum(each.seconds for each in parts) - saved,
        limits=limits,
        lines={name: dict(shares.most_common()) for name, shares in lines.items()},
        doubts=(*dict.fromkeys(doubt for each in parts for doubt in each.doubts), *doubts),
        cold_cache=cold_cache,
        flops=sum(each.flops for each in parts),
        requested_bytes=sum(each.requested_bytes for each in parts),
        _listing=launches[-1].listing,
        _elsewhere=functools.partial(_joined, launches, doubts, cold_cache),
    )
