"""Makes the checked passes of a trace, until one has a verdict that stands."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np

from gpulab.model.errors import KernelFault, KernelTimeout, NotSimulated
from gpulab.sim.codegen.probes import Probe
from gpulab.sim.engine import layout
from gpulab.sim.engine.structs import address_of, sparse_zeros
from gpulab.sim.launch.passes import SLICE, Job, Pass
from gpulab.sim.report.stories import Instance
from gpulab.sim.state.regions import Learned
from gpulab.sim.state.roles import Roles

ARENA_MARGIN, MAX_ARENA = 1 << 16, 4 << 30
MAX_LEARNING_PASSES = 5
MAX_BLOCKS_BACKWARDS = 256  # each may have to wait for all the others
# A launch that a picture can show whole gets a longer record than one that it cannot.
SMALL_LAUNCH_WARPS, LONG_RECORD, SHORT_RECORD = 256, 1 << 12, 1 << 8
MAX_RECORD = 1 << 14  # requests; a block that is begun is recorded to its end, or to here


def checked(job: Job) -> Pass:
    """Most kernels need only barriers to order their accesses. Hand-overs are followed where those leave a race."""
    learned = Learned(needs_one_core=job.program.steered_by_order)
    job = replace(job, program=job.module.program(job.entry, checking=True))
    result = _once(job, learned, backwards=False)
    if not result.is_in_doubt:
        return result
    learned.roles, learned.needs_one_core = Roles(), True
    learned.roles.learn(result.program.code, result.regions.table[result.regions.entered], 0)
    del result
    result = _following_handovers(job, learned, backwards=False)
    if learned.roles.channels and not result.has_found(layout.RACE) and job.shape.blocks <= MAX_BLOCKS_BACKWARDS:
        # Who takes a lock first is luck, and so is all that seems to be ordered by that. Try the other way round.
        with contextlib.suppress(KernelFault, KernelTimeout):
            brief = replace(job, instructions_left=8 * result.executed + 2 * SLICE)
            found = _following_handovers(brief, learned, backwards=True).reports()
            result.races_backwards = found[found["kind"] == layout.RACE]
    return result


def probed(first: Pass, probe: Probe) -> list[Instance]:
    """Run the launch again, following the values that the probe marks. These were used, if it got to its end."""
    assert first.learned is not None
    options = replace(first.job.options, progress=None, first_recorded_block=first.job.shape.blocks)
    program = first.job.module.program(first.job.entry, True, probe)
    job = replace(first.job, options=options, program=program, instructions_left=8 * first.executed + 2 * SLICE)
    with contextlib.suppress(KernelFault, KernelTimeout):
        return _once(job, replace(first.learned, roles=None), backwards=False).used_origins()
    return []


def _following_handovers(job: Job, learned: Learned, backwards: bool) -> Pass:
    """A pass goes by the roles that those before it learned. The first that learns nothing new has the verdict."""
    assert learned.roles is not None
    for _ in range(MAX_LEARNING_PASSES):
        result = _once(job, learned, backwards)
        regions, sites = result.regions.table[result.regions.entered], int(result.cores[0].machine["site_count"])
        if not learned.roles.learn(result.program.code, regions, sites):
            break
    return result


def _once(job: Job, learned: Learned, backwards: bool) -> Pass:
    blocks, warps = job.shape.blocks, job.shape.blocks * job.shape.warps
    goal = LONG_RECORD if warps <= SMALL_LAUNCH_WARPS else SHORT_RECORD

    def fields() -> dict[str, Any]:
        arena = sparse_zeros(learned.arena_bytes)
        return {
            "checking": 1,
            "mixed_arrays": learned.mixed_arrays,
            "backwards": backwards,
            "chosen_blocks": np.arange(blocks - 1, -1, -1, dtype=np.int64) if backwards else 0,
            "time_shift": (layout.FIRST_THREAD + warps * layout.WARP_SIZE).bit_length(),
            "sites": learned.roles.sites if learned.roles else 0,
            "site_count": learned.roles.count if learned.roles else 0,
            "arena": arena,
            "arena_next": address_of(arena),
            "arena_end": address_of(arena) + arena.size - ARENA_MARGIN,
        }

    while learned.arena_bytes <= MAX_ARENA:
        result = Pass(job, 1 if learned.needs_one_core else job.cores, fields, learned, None if backwards else (0, 0.7))
        result.cores[0].set(
            recording=not backwards and job.options.first_recorded_block < blocks,
            first_recorded_block=job.options.first_recorded_block,
            first_unrecorded_block=blocks,
        )
        result.cores[0].record_in(layout.Request.table(MAX_RECORD), layout.Step.table(8 * MAX_RECORD), goal)
        try:
            if result.run():
                return result
        except BaseException:
            if not backwards:  # no later pass will print it
                job.services.printed += result.host.services.printed
            raise
        if learned.roles:
            learned.roles.count = int(result.cores[0].machine["site_count"])
        del result
    raise NotSimulated("This launch's threads hand over more than a trace can follow. Use a smaller one.")
