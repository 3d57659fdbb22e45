"""Finds races: two accesses to one place, one of them a write, that nothing orders.

Beside each cell of an array lies its *shadow*: the stamps (who, when, which line) of the last plain write,
two reads and two atomics. Each new access is compared with those that it could conflict with:

    a read      with the write and the atomics
    an atomic   with the write and the reads
    a write     with all of them

If `ordered` finds nothing between the two, such as a barrier, they race, in whichever order they ran here.
Then the new access leaves its own stamp.
"""

from gpulab.sim.engine.checks import handovers, reports, same_values, shadows
from gpulab.sim.engine.checks.ordering import ordered
from gpulab.sim.engine.checks.stamps import (
    BLOCK_SCOPE,
    SAME_VALUE,
    block_of,
    in_block,
    line_in,
    mode_of,
    stamp,
    thread_of,
)
from gpulab.sim.engine.layout import (
    ACQUIRES,
    COMPARES,
    COPYING,
    EXCHANGES,
    GLOBAL,
    IS_ATOMIC,
    RACE,
    READERS,
    SHARED,
    SIGNAL,
    UPDATE,
    UPDATERS,
    VOLATILE_WRITE,
    WATCH,
    WRITE,
    Access,
    Machine,
    Warp,
)
from gpulab.sim.engine.native import each, lowest, native
from gpulab.sim.engine.rows import get_lane


@native
def report(machine: Machine, warp: Warp, access: Access, lane: int, cell: int, now: int, earlier: int) -> None:
    region, block, thread, other = access.region, warp.block, thread_of(machine, now), thread_of(machine, earlier)
    race = reports.find(
        machine.reports, RACE, region.slot, access.line, line_in(earlier), mode_of(now), mode_of(earlier)
    )
    if not race.count:
        race.barrier_line = block.passed_line
        race.used_atomics, race.used_fences = block.used_atomics, block.used_fences
        race.has_acquired = (warp.threads[lane].known | block.known) != 0
    race.between_warps |= thread >> 5 != other >> 5
    offset = max(cell << region.cell_bits, access.offsets[lane])
    reports.add(race, thread, other, offset)
    is_apart = not in_block(machine, block, other)
    if is_apart and block_of(machine, race.threads[0]) == block_of(machine, race.other_threads[0]):
        # A race between blocks is the one to show, since no barrier can mend it.
        race.threads[0], race.other_threads[0], race.offsets[0] = thread, other, offset


@native
def conflict(machine: Machine, warp: Warp, now: int, earlier: int) -> bool:
    """Must these two be ordered? Not if each is atomic for the other."""
    low, high = min(mode_of(now), mode_of(earlier)), max(mode_of(now), mode_of(earlier))
    if low >= WATCH:
        return (now | earlier) & BLOCK_SCOPE != 0 and not in_block(machine, warp.block, thread_of(machine, earlier))
    return low != VOLATILE_WRITE or high != WATCH


@native
def races(machine: Machine, warp: Warp, access: Access, lane: int, now: int, earlier: int) -> bool:
    if ordered(machine, warp, lane, earlier) or not conflict(machine, warp, now, earlier):
        return False
    machine.blocks_meet |= not in_block(machine, warp.block, thread_of(machine, earlier))
    is_signal = access.region.is_channel and mode_of(earlier) in (VOLATILE_WRITE, SIGNAL, UPDATE)
    both_atomic = min(mode_of(now), mode_of(earlier)) >= WATCH
    return both_atomic or not (is_signal and handovers.has_seen_all(machine, warp, access, lane))


@native
def check_plane(machine: Machine, warp: Warp, access: Access, lane: int, cell: int, plane: int, now: int) -> None:
    """Compare this access with the cell's two READERS, or its two UPDATERS."""
    for index in (plane + 1, plane):
        earlier = access.shadow[index * access.region.cells + cell]
        if races(machine, warp, access, lane, now, earlier):
            report(machine, warp, access, lane, cell, now, earlier)
            return


@native
def check_read(machine: Machine, warp: Warp, access: Access, lane: int, cell: int, now: int) -> None:
    written = access.shadow[cell]
    if races(machine, warp, access, lane, now, written):  # noqa: SIM102
        if not (
            written & SAME_VALUE
            and mode_of(written) != COPYING
            and same_values.has_stored(machine, warp, access, lane, cell)
        ):
            report(machine, warp, access, lane, cell, now, written)
    if access.region.was_updated:
        check_plane(machine, warp, access, lane, cell, UPDATERS, now)
    shadows.remember(machine, warp, access, lane, cell, READERS, now)


@native
def check_atomic(machine: Machine, warp: Warp, access: Access, lane: int, cell: int, now: int) -> None:
    written = access.shadow[cell]
    if races(machine, warp, access, lane, now, written):
        report(machine, warp, access, lane, cell, now, written)
    if access.region.was_read:
        check_plane(machine, warp, access, lane, cell, READERS, now)
    if access.region.has_block_atomics:
        check_plane(machine, warp, access, lane, cell, UPDATERS, now)
    shadows.remember(machine, warp, access, lane, cell, UPDATERS, now)


@native
def check_write(machine: Machine, warp: Warp, access: Access, lane: int, part: int, cell: int, now: int) -> None:
    region, written = access.region, access.shadow[cell]
    is_racing = races(machine, warp, access, lane, now, written)
    if (is_racing or written & SAME_VALUE) and same_values.changes_nothing(warp, access, lane, part):
        same_values.note(machine, warp, access, cell, thread_of(machine, now))
        if is_racing and mode_of(written) != COPYING:  # that writer still races with any change, as a reader would
            same_values.note(machine, warp, access, cell, thread_of(machine, written))
            shadows.remember(machine, warp, access, lane, cell, READERS, written)
            region.was_read = 1
        access.shadow[cell] = now | SAME_VALUE
        return
    if is_racing:
        report(machine, warp, access, lane, cell, now, written)
    if region.was_read:
        check_plane(machine, warp, access, lane, cell, READERS, now)
    if region.was_updated:
        check_plane(machine, warp, access, lane, cell, UPDATERS, now)
    access.shadow[cell] = now


@native
def atomic_stamp(machine: Machine, warp: Warp, access: Access, mode: int) -> int:
    now = stamp(machine, warp, access.line, mode, warp.block.time)
    if access.instruction.block_scope and access.region.space == GLOBAL:
        access.region.has_block_atomics = 1
        return now | BLOCK_SCOPE
    return now


@native
def check_cells(machine: Machine, warp: Warp, access: Access, lane: int, now: int) -> None:
    """For a read or an atomic."""
    bits, offset = access.region.cell_bits, access.offsets[lane]
    for cell in range(offset >> bits, ((offset + access.instruction.size * access.instruction.count - 1) >> bits) + 1):
        if mode_of(now) >= SIGNAL:
            check_atomic(machine, warp, access, lane, cell, now)
        else:
            check_read(machine, warp, access, lane, cell, now)


@native
def on_load(machine: Machine, warp: Warp, access: Access) -> None:
    region, lanes = access.region, access.lanes
    if not region.was_read:  # a needless write would take the region's entry from the other cores' caches
        region.was_read = 1
    if access.role & ACQUIRES and region.is_channel:
        for lane in each(lanes):
            handovers.acquire(machine, warp, access, lane)
        handovers.after_reads(machine, warp, access, lowest(lanes))
    mode = WATCH if access.role & IS_ATOMIC else access.instruction.mode
    warp_stamp = atomic_stamp(machine, warp, access, mode)
    lanes = shadows.check_at_once(machine, warp, access, warp_stamp)
    has_only_barriers = not (warp.any_sync_time or machine.sites.address or machine.has_acquired or region.was_updated)
    if lanes and region.space == SHARED and has_only_barriers:
        lanes = shadows.read_between_barriers(machine, warp, access, warp_stamp, lanes)
    for lane in each(lanes):
        check_cells(machine, warp, access, lane, warp_stamp + lane)


@native
def only_reads(warp: Warp, access: Access, lane: int) -> bool:
    """An atomicCAS that fails writes nothing. Nor does an atomicAdd of zero, nor a try for a lock that is held."""
    instruction = access.instruction
    if access.changed >> lane & 1:
        return False
    is_zero = get_lane(warp, instruction.operands[2], instruction.value_width, lane) == 0
    return (
        instruction.update == COMPARES or access.role & ACQUIRES != 0 or (is_zero and instruction.update != EXCHANGES)
    )


@native
def on_atomic(machine: Machine, warp: Warp, access: Access) -> None:
    region = access.region
    if not (region.was_updated and region.was_signalled):
        region.was_updated = region.was_signalled = 1
    warp.block.used_atomics |= region.space != SHARED
    updates, reads = atomic_stamp(machine, warp, access, UPDATE), atomic_stamp(machine, warp, access, WATCH)
    acquires = access.role & ACQUIRES and region.is_channel
    for lane in each(access.lanes):
        is_read = only_reads(warp, access, lane)
        if is_read:
            region.was_read = 1
        if acquires:
            handovers.acquire(machine, warp, access, lane)
        check_cells(machine, warp, access, lane, (reads if is_read else updates) + lane)
        if region.is_channel and not is_read:
            handovers.release(machine, warp, access, lane, False)
        if acquires and not is_read:  # it has seen its own write too
            handovers.acquire(machine, warp, access, lane)
    if acquires and not access.changed:
        handovers.after_reads(machine, warp, access, lowest(access.lanes))


@native
def on_store(machine: Machine, warp: Warp, access: Access, mode: int) -> None:
    instruction, region, warp_stamp = access.instruction, access.region, atomic_stamp(machine, warp, access, mode)
    if mode == SIGNAL:
        region.was_updated = region.was_signalled = 1
    elif mode == VOLATILE_WRITE and warp.block.used_fences:
        region.was_signalled = 1
    bits, size = region.cell_bits, instruction.size
    for lane in each(shadows.check_at_once(machine, warp, access, warp_stamp)):
        if mode == SIGNAL:
            check_cells(machine, warp, access, lane, warp_stamp + lane)
            continue
        for part in range(instruction.count):
            offset = access.offsets[lane] + part * size
            for cell in range(offset >> bits, (offset + size) >> bits):
                check_write(machine, warp, access, lane, part, cell, warp_stamp + lane)
    for lane in each(access.lanes if region.is_channel and mode not in (WRITE, COPYING) else 0):
        handovers.release(machine, warp, access, lane, True)
