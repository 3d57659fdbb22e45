"""An asynchronous copy is in flight until its thread waits for it. No barrier orders it before that.

The simulator moves the bytes at once, but stamps them as COPYING. The wait makes that an ordinary write.
CUDA's copies are waited for by the groups that they were committed in or by an mbarrier, and OpenCL's by their events.
"""

from gpulab.sim.engine import arena
from gpulab.sim.engine.checks import clocks, reports
from gpulab.sim.engine.checks.handovers import COPIES_OF_THREAD, COPIES_OF_WARP, key_of
from gpulab.sim.engine.checks.stamps import SAME_VALUE, mode_of, stamp, thread_of
from gpulab.sim.engine.layout import (
    AWAIT_EVENT,
    COMMIT_COPIES,
    COPYING,
    NEVER_AWAITED,
    SET_EVENT,
    WRITE,
    Access,
    Block,
    Copy,
    Instruction,
    Machine,
    Warp,
)
from gpulab.sim.engine.native import each, lowest, native
from gpulab.sim.engine.rows import get_lane

COPY_BYTES = Copy.dtype.itemsize


@native
def on_start(machine: Machine, warp: Warp, access: Access) -> None:
    if machine.spare_copies:
        copy = Copy(machine.spare_copies)
        machine.spare_copies = copy.next
    elif arena.is_full(machine):
        return
    else:
        copy = Copy(arena.allocate(machine, COPY_BYTES))
    copy.next, warp.copies = warp.copies, copy.address
    copy.lanes, copy.has_event, copy.line, copy.slot = access.lanes, warp.has_event, access.line, access.region.slot
    copy.shadow, copy.cell_bits, copy.time = access.shadow, access.region.cell_bits, warp.block.time
    copy.size = access.instruction.size * access.instruction.count
    for lane in each(access.lanes):
        copy.offsets[lane] = access.offsets[lane]
        copy.tags[lane] = warp.threads[lane].event if copy.has_event else warp.threads[lane].commits


@native
def land(machine: Machine, warp: Warp, copy: Copy, lane: int, time: int) -> None:
    copy.lanes &= ~(1 << lane)
    for cell in range(copy.offsets[lane] >> copy.cell_bits, (copy.offsets[lane] + copy.size) >> copy.cell_bits):
        there = copy.shadow[cell]
        if mode_of(there) == COPYING and (there & SAME_VALUE or thread_of(machine, there) == warp.first_thread + lane):
            copy.shadow[cell] = stamp(machine, warp, copy.line, WRITE, time) + lane | there & SAME_VALUE


@native
def drop_landed(machine: Machine, warp: Warp) -> None:
    previous, address = Copy(0), warp.copies
    while address:
        copy = Copy(address)
        address = copy.next
        if copy.lanes:
            previous = copy
            continue
        copy.next, machine.spare_copies = machine.spare_copies, copy.address
        if previous.address:
            previous.next = address
        else:
            warp.copies = address


@native
def on_wait(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """For an event, or for all but the newest `count` groups. A count of -1 takes in what is not committed, too."""
    copy = Copy(warp.copies)
    while copy.address:
        for lane in each(copy.lanes & lanes):
            if instruction.op == AWAIT_EVENT:
                is_over = copy.tags[lane] == get_lane(warp, instruction.operands[0], 8, lane)
            else:
                is_over = copy.tags[lane] < warp.threads[lane].commits - instruction.count
            if is_over:
                land(machine, warp, copy, lane, warp.block.time)
        copy = Copy(copy.next)
    drop_landed(machine, warp)


@native
def released(machine: Machine, warp: Warp, lanes: int, clock: int) -> int:
    """An mbarrier's clock, once it waits for all the copies that these lanes have started."""
    if lanes == warp.lanes:
        return clocks.advanced(machine, clock, key_of(COPIES_OF_WARP, warp.first_thread, 0), warp.block.time)
    for lane in each(lanes):
        clock = clocks.advanced(machine, clock, key_of(COPIES_OF_THREAD, warp.first_thread + lane, 0), warp.block.time)
    return clock


@native
def on_phase(machine: Machine, block: Block, clock: int) -> None:
    """Some thread has seen an mbarrier's phase complete. Its copies are writes from before their threads arrived."""
    for number in range(machine.warps_per_block if clock != block.landed else 0):
        warp = block.warps[number]
        copy, whole = Copy(warp.copies), clocks.time_in(clock, key_of(COPIES_OF_WARP, warp.first_thread, 0))
        while copy.address:
            for lane in each(copy.lanes):
                key = key_of(COPIES_OF_THREAD, warp.first_thread + lane, 0)
                if copy.time < whole or copy.time < clocks.time_in(clock, key):
                    land(machine, warp, copy, lane, copy.time)
            copy = Copy(copy.next)
        drop_landed(machine, warp)
    block.landed = clock


@native
def run(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    warp.block.threads_used = 1
    if instruction.op not in (COMMIT_COPIES, SET_EVENT):
        on_wait(machine, warp, instruction, lanes)
        return
    for lane in each(lanes):
        me = warp.threads[lane]
        if instruction.op == COMMIT_COPIES:
            me.commits += 1
        else:
            me.event = get_lane(warp, instruction.operands[0], 8, lane)
            warp.has_event = warp.has_event & ~(1 << lane) | int(me.event != 0) << lane


@native
def on_end(machine: Machine, warp: Warp) -> None:
    """OpenCL wants every copy waited for before the kernel ends. CUDA does not."""
    while warp.copies:
        copy = Copy(warp.copies)
        if copy.has_event:
            report = reports.find(machine.reports, NEVER_AWAITED, copy.slot, copy.line, 0, 0, 0)
            reports.add(report, warp.first_thread + lowest(copy.lanes), 0, copy.offsets[lowest(copy.lanes)])
        warp.copies, copy.next, machine.spare_copies = copy.next, machine.spare_copies, copy.address
