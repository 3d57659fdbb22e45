"""Notes each byte that a launch touches, so that gpulab/host can tell which launches and copies meet.

An array's footprint has a bit for each byte, in four planes for each core: loads, stores, and the atomic ones of each.
"""

from gpulab.sim.engine.layout import LOAD, WATCH, Access, FusedAccess, Instruction, Machine, Region, Touch
from gpulab.sim.engine.native import count_lanes, each, lowest, native
from gpulab.sim.engine.patterns import run_from
from gpulab.sim.engine.structs import Longs

PLANES = 4


@native
def plane_of(machine: Machine, region: Region, instruction: Instruction) -> Longs:
    plane = PLANES * machine.core + (instruction.op != LOAD) + 2 * (instruction.mode >= WATCH)
    return Longs(region.footprint.address + 8 * plane * ((region.size >> 6) + 1))


@native
def mark(plane: Longs, start: int, stop: int) -> None:
    while start < stop:
        last = min(stop - 1, start | 63)
        plane[start >> 6] |= -1 << (start & 63) & ~(-2 << (last & 63))
        start = last + 1


@native
def on_access(machine: Machine, access: Access) -> None:
    plane = plane_of(machine, access.region, access.instruction)
    size = access.instruction.size * access.instruction.count
    for lane in each(access.starts & (access.firsts | ~access.starts >> 1) & access.lanes):
        offset = access.offsets[lane]
        mark(plane, offset, offset + size * count_lanes(run_from(lane, access.starts, access.lanes)))


@native
def on_runs(machine: Machine, runs: FusedAccess, touch: Touch, lanes: int) -> None:
    instruction = machine.code[runs.pc]
    plane, size = plane_of(machine, touch.region, instruction), instruction.size * instruction.count
    for run in range(32 >> lowest(runs.lanes)):
        here, offset = lanes >> run * runs.lanes & ((1 << runs.lanes) - 1), touch.offsets[run]
        if count_lanes(here) == runs.lanes:
            mark(plane, offset, offset + (runs.lanes - 1) * runs.step + size)
        else:
            for lane in each(here):
                mark(plane, offset + lane * runs.step, offset + lane * runs.step + size)
