"""Every thread of a block must reach the same barrier, by way of the same calls.

So too with a call that the block makes as one, such as OpenCL's `async_work_group_copy`, and with its arguments.
"""

from gpulab.sim.engine import arena
from gpulab.sim.engine.checks import reports
from gpulab.sim.engine.layout import (
    ARGUMENTS_DIFFER,
    BARRIER_SKIPPED,
    BARRIERS_DIFFER,
    COVERS_GLOBAL,
    COVERS_SHARED,
    FRAME_PATH,
    Block,
    Instruction,
    Machine,
    Warp,
)
from gpulab.sim.engine.native import each, native
from gpulab.sim.engine.rows import get_lane, line_of
from gpulab.sim.engine.structs import Longs


@native
def on_arrival(machine: Machine, warp: Warp, pc: int, lanes: int) -> None:
    block, instruction = warp.block, machine.code[pc]
    if not instruction.frame and block.barrier_site == pc + 1:
        return
    for lane in each(lanes):
        path = Longs(warp.registers + instruction.frame)[lane] >> FRAME_PATH if instruction.frame else 0
        site = path << FRAME_PATH | pc + 1
        if site == block.barrier_site:
            continue
        line, thread = line_of(machine, warp, instruction, 1 << lane), warp.first_thread + lane
        if block.barrier_site:
            report = reports.find(machine.reports, BARRIERS_DIFFER, 0, block.barrier_line, line, 0, 0)
            reports.add(report, block.barrier_thread, thread, 0)
        else:
            block.barrier_site, block.barrier_line, block.barrier_thread = site, line, thread
            covers = instruction.covers
            block.barrier_covers = get_lane(warp, covers, 4, lane) if covers else COVERS_SHARED | COVERS_GLOBAL


@native
def on_group_argument(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """Each thread's nth such argument must equal the nth of the first to come."""
    block = warp.block
    block.threads_used, block.group_line = 1, line_of(machine, warp, instruction, lanes)
    for lane in each(lanes):
        me, thread = warp.threads[lane], warp.first_thread + lane
        value = get_lane(warp, instruction.operands[0], 8, lane)
        me.group_arguments += 1
        first = arena.look_up(machine, arena.GROUP_ARGUMENTS, block.index, me.group_arguments, True)
        if not first.other_value:
            first.value, first.other_value = value, thread
        elif first.value != value:
            report = reports.find(machine.reports, ARGUMENTS_DIFFER, 0, block.group_line, 0, 0, 0)
            reports.add(report, thread, first.other_value, 0)


@native
def check_group_calls(machine: Machine, block: Block) -> None:
    """By a barrier, all threads must have made as many."""
    first = most = block.threads[0].group_arguments
    for number in range(machine.warps_per_block):
        warp = block.warps[number]
        for lane in each(warp.lanes):
            if warp.threads[lane].group_arguments != first:
                most = max(most, warp.threads[lane].group_arguments)
                report = reports.find(machine.reports, ARGUMENTS_DIFFER, 0, block.group_line, 0, 1, 0)
                reports.add(report, warp.first_thread + lane, block.first_thread, 0)
    for index in range(32 * machine.warps_per_block):
        block.threads[index].group_arguments = most
    block.group_line = 0


@native
def on_release(machine: Machine, block: Block) -> None:
    if block.group_line:
        check_group_calls(machine, block)
    for index in range(machine.warps_per_block):
        warp = block.warps[index]
        exited = warp.lanes & ~warp.alive
        if exited:
            report = reports.find(machine.reports, BARRIER_SKIPPED, 0, block.barrier_line, 0, 0, 0)
            for lane in each(exited):
                reports.add(report, block.barrier_thread, warp.first_thread + lane, 0)
    block.barrier_site, block.passed_line = 0, block.barrier_line
