"""Runs a launch: a block at a time, and in it a warp at a time, from one barrier to the next.

Another block is started beside a running one only when that one waits, as for a lock or a grid barrier.
"""

from gpulab.sim.engine import arena, named_barriers, recorder, warps
from gpulab.sim.engine.checks import arrivals, barriers, copies, handovers, ordering, shadows, uninitialized, visibility
from gpulab.sim.engine.layout import (
    FAULTED,
    FINISHED,
    FIRST_THREAD,
    NAMED_BARRIERS,
    NEEDS_BLOCK,
    NEVER_WRITTEN,
    RUNNING,
    YIELDED,
    Block,
    Machine,
    Thread,
    Warp,
)
from gpulab.sim.engine.native import fetch_add, fill, native
from gpulab.sim.engine.vectors import put_ints, spread

THREAD_BYTES = Thread.dtype.itemsize
MAX_IDLE_ROUNDS = 1 << 12  # a test of an mbarrier need not be a wait: its loop may give up


@native
def warp_in_turn(machine: Machine, block: Block) -> Warp:
    return block.warps[machine.warps_per_block - 1 - block.turn if machine.backwards else block.turn]


@native
def begin_turn(machine: Machine, block: Block, turn: int) -> None:
    block.turn = turn
    if turn < machine.warps_per_block:
        warp = warp_in_turn(machine, block)
        warp.deadline = machine.executed + warps.TIME_SLICE
        warp.overdue = warp.asleep = warp.testing = 0


@native
def start(machine: Machine, block: Block, index: int) -> None:
    block.running, block.index = 1, index
    if machine.recording and machine.request_count >= machine.request_goal:
        recorder.close(machine)
    block.first_thread = FIRST_THREAD + index * 32 * machine.warps_per_block
    block.phase = block.all_shared_defined = block.fenced = block.known = block.vote_sources = block.group_line = 0
    block.time = block.barrier_time = block.covered_times[0] = block.covered_times[1] = 1
    block.arrays_read = block.arrays_written = block.arrays_unwatched = 0
    block.passed_line = block.used_atomics = block.used_fences = 0
    block.idle_rounds = block.landed = 0
    for number in range(NAMED_BARRIERS * block.used_named):
        block.arrivals[number] = block.named_votes[number] = block.named_clocks[number] = block.used_named = 0
    machine.stalls_at = machine.executed + warps.TIME_SLICE
    if machine.checking:
        for audience in range(3):
            block.fenced_times[audience] = block.published[audience] = 0
        if machine.resident_count == 1 and not machine.sites.address:  # all that it holds was the last block's
            arena.clear(machine)
        fill(block.shared_defined, NEVER_WRITTEN, machine.shared_bytes)
        fill(block.shared, 0xFF, machine.shared_bytes)  # so that it does not matter which block ran here before
        fill(block.shadow, 0, machine.shadow_bytes)
    if block.threads_used:
        fill(block.threads.address, 0, 32 * machine.warps_per_block * THREAD_BYTES)
        block.threads_used = 0
    first_thread, all_warps, rows = block.first_thread, block.warps, machine.block_index_rows
    (x_row, y_row, z_row), is_flat = (rows[0], rows[1], rows[2]), machine.grid[1] * machine.grid[2] == 1
    x, y, z = index, 0, 0
    if not is_flat:
        y, x = divmod(index, machine.grid[0])
        z, y = divmod(y, machine.grid[1])
    for number in range(machine.warps_per_block):
        warp = all_warps[number]
        registers = warp.registers
        if warp.any_sync_time:
            fill(warp.sync_times.address, 0, 32 * 32 * 8)
        warp.first_thread, warp.alive, warp.pc = first_thread + 32 * number, warp.lanes, machine.entry
        warp.whole_sync_time = warp.any_sync_time = warp.polls = warp.last_step = warp.has_event = 0
        put_ints(registers + x_row, spread(x), -1)
        if not is_flat:
            put_ints(registers + y_row, spread(y), -1)
            put_ints(registers + z_row, spread(z), -1)
    begin_turn(machine, block, 0)


@native
def pass_barrier(machine: Machine, block: Block) -> None:
    if machine.checking:
        barriers.on_release(machine, block)
        ordering.on_barrier(block)
        handovers.on_barrier(machine, block)
        visibility.on_barrier(block)
        shadows.on_barrier(block)
        uninitialized.on_barrier(machine, block)
    block.phase += 1
    block.idle_rounds = 0
    block.counted_votes, block.votes = block.votes, 0
    for number in range(machine.warps_per_block):
        block.warps[number].at_barrier = block.warps[number].last_step = 0


@native
def abandon(machine: Machine, block: Block) -> None:
    block.barrier_site = block.votes = 0
    for number in range(machine.warps_per_block):
        warp = block.warps[number]
        machine.finished_warps += warp.alive != 0
        warp.alive = warp.at_barrier = warp.at_named = warp.has_arrived = warp.meeting = 0


@native
def run_block(machine: Machine, block: Block) -> int:
    while True:
        while block.turn < machine.warps_per_block:
            status = warps.run(machine, warp_in_turn(machine, block))
            if status != RUNNING:
                return status
            begin_turn(machine, block, block.turn + 1)
        alive = asleep = waiting = 0  # those asleep may wait for another block, and the others for this one
        for number in range(machine.warps_per_block):
            warp = block.warps[number]
            alive |= warp.alive
            asleep |= warp.asleep & ~warp.testing
            waiting |= warp.alive & ~warp.at_barrier
        if waiting and not asleep:
            block.idle_rounds += 1
            if block.idle_rounds > MAX_IDLE_ROUNDS and not named_barriers.release_if_rest_exited(machine, block):
                arrivals.report_deadlock(machine, block)
                if machine.stops_at_faults:
                    return FAULTED
                abandon(machine, block)
                alive = 0
        if not alive:
            for number in range(machine.warps_per_block * machine.checking):
                copies.on_end(machine, block.warps[number])
            return FINISHED
        begin_turn(machine, block, 0)
        if asleep:
            return YIELDED
        if waiting:
            continue
        pass_barrier(machine, block)
        if block.phase % (1 << 12) == 0:  # it may be waiting for another block, in a loop round a barrier
            return YIELDED


@native
def take_block(machine: Machine) -> int:
    if machine.batch_next == machine.batch_end:
        machine.batch_next = fetch_add(machine.next_block.address, machine.batch)
        machine.batch_end = machine.batch_next + machine.batch
    machine.batch_next += 1
    return machine.batch_next - 1


@native
def advance(machine: Machine) -> int:
    """Run until the launch ends or Python is needed. Call it again to go on."""
    while True:
        while machine.turn < machine.resident_count:
            block = Block(machine.residents[machine.turn])
            if not block.running:
                index = take_block(machine)
                if index >= machine.block_count:
                    machine.turn += 1
                    continue
                start(machine, block, machine.chosen_blocks[index] if machine.chosen_blocks.address else index)
            status = run_block(machine, block)
            if status == FINISHED:
                block.running = 0
                machine.finished += 1
                machine.finished_this_round = 1
            elif status == YIELDED:
                machine.turn += 1
            else:
                return status
        running = 0
        for index in range(machine.resident_count):
            running |= Block(machine.residents[index]).running
        if not running:
            return FINISHED
        is_busy = machine.gave_way_this_round and machine.executed < machine.stalls_at
        all_waited = not (machine.finished_this_round or is_busy)
        machine.turn = machine.finished_this_round = machine.gave_way_this_round = 0
        is_own = machine.batch_next < machine.batch_end
        more_to_start = (machine.batch_next if is_own else machine.next_block[0]) < machine.block_count
        if all_waited and more_to_start and machine.resident_count < machine.resident_limit:
            return NEEDS_BLOCK
