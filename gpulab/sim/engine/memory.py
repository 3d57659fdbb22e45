"""Loads, stores and atomics. Each is announced to the checks, the counters and the record."""

from gpulab.sim.engine import costs, patterns, recorder
from gpulab.sim.engine.addresses import SHARED_BASE
from gpulab.sim.engine.checks import bounds, copies, races, shadows, uninitialized, uses, visibility
from gpulab.sim.engine.layout import (
    ATOMIC,
    COPYING,
    FAULTED,
    GLOBAL,
    LOAD,
    LOCAL,
    LOCAL_UNIT,
    LOCKS,
    NEEDS_REGION,
    NEEDS_SHADOW,
    READ,
    RUNNING,
    SHARED,
    STORE,
    VOLATILE_READ,
    Access,
    Instruction,
    Machine,
    Region,
    Warp,
)
from gpulab.sim.engine.native import call, each, lowest, native, replace_int, replace_long, replace_short, unlock
from gpulab.sim.engine.rows import get_lane, get_row, low_bytes, read_value, set_lane, sign_extended, write_value
from gpulab.sim.engine.structs import Longs
from gpulab.sim.engine.vectors import ints, lane_numbers, longs, put_ints, put_longs


@native
def locate(machine: Machine, warp: Warp, access: Access, region: Region, lanes: int) -> None:
    """Find this warp's copy of the array, what the checks keep beside it, and the pattern of the access."""
    block, offsets = warp.block, longs(access.offsets.address)
    access.region, access.lanes = region, lanes
    access.data, access.defined, access.shadow = region.data, region.defined, Longs(region.shadow)
    if region.space == SHARED:
        access.data, access.defined = block.shared + region.data, block.shared_defined + region.data
        access.shadow = Longs(block.shadow + region.shadow)
    elif region.space == LOCAL:
        start = 32 * warp.index * machine.local_bytes
        access.data, access.defined = block.local + start, block.local_defined + start
        offsets = offsets + region.data
        offsets = (offsets & -LOCAL_UNIT) * 32 + lane_numbers() * LOCAL_UNIT + (offsets & LOCAL_UNIT - 1)
        put_longs(access.offsets.address, offsets, -1)
    if machine.takes_shortcuts:
        patterns.find(access, offsets, lanes, access.instruction.size * access.instruction.count)
    else:
        access.starts, access.firsts, access.is_ascending = lanes, lanes, 0


@native
def load(warp: Warp, access: Access) -> None:
    instruction, offsets, lanes = access.instruction, access.offsets, access.lanes
    size, width = instruction.size, instruction.width
    starts = access.starts if instruction.count == 1 else lanes
    for part in range(instruction.count):
        row, data = instruction.operands[part], access.data
        if size == 4 and width == 4:
            put_ints(warp.registers + row, patterns.fetch(access, data + 4 * part, 2, 4, starts), lanes)
        elif size == 8:
            put_longs(warp.registers + row, patterns.fetch(access, data + 8 * part, 3, 8, starts), lanes)
        else:
            for lane in each(lanes):
                value = read_value(data + part * size + offsets[lane], size)
                set_lane(warp, row, width, lane, sign_extended(value, size) if instruction.signed else value)


@native
def store(warp: Warp, access: Access) -> None:
    instruction, offsets, lanes = access.instruction, access.offsets, access.lanes
    size, width, rows = instruction.size, instruction.width, instruction.operands
    if instruction.count == 1 and size == 4:
        patterns.put(access, access.data, 2, 4, ints(warp.registers + rows[0]), lanes)
    elif instruction.count == 1 and size == 8:
        patterns.put(access, access.data, 3, 8, longs(warp.registers + rows[0]), lanes)
    else:
        for part in range(instruction.count):
            for lane in each(lanes):
                write_value(access.data + part * size + offsets[lane], size, get_lane(warp, rows[part], width, lane))


@native
def replace(place: int, size: int, old: int, new: int) -> bool:
    if size == 4:
        return replace_int(place, old, new)
    return replace_long(place, old, new) if size == 8 else replace_short(place, old, new)


@native
def update(warp: Warp, access: Access) -> None:
    """An atomic, lane by lane. Its operands are the new value, the old one, and its own.

    Other cores may store to global memory at any moment, so the old value is replaced only if it is still there.
    """
    instruction, access.changed = access.instruction, 0
    size, width, rows = instruction.size, instruction.width, instruction.operands
    for lane in each(access.lanes):
        place = access.data + access.offsets[lane]
        while True:
            old = read_value(place, size)
            set_lane(warp, rows[1], width, lane, old)
            call(instruction.function, warp.registers, rows.address, 1 << lane)
            new = low_bytes(get_lane(warp, rows[0], width, lane), size)
            if access.region.space != GLOBAL:
                write_value(place, size, new)
            elif not replace(place, size, old, new):
                continue
            access.changed |= int(new != old) << lane
            break


@native
def watch_for_spinning(warp: Warp, address: int, changed: bool) -> None:
    """A warp that keeps reading one place, and changes nothing, is waiting for another."""
    if changed:
        warp.polls, warp.progressed = 0, 1
    elif address == warp.polled[0] or address == warp.polled[1]:
        warp.polls += 1
    else:
        warp.polled[0], warp.polled[1] = address, warp.polled[0]


@native
def announce_to_shadows(machine: Machine, warp: Warp, access: Access, mode: int) -> None:
    visibility.on_access(machine, warp, access)
    if access.region.space == SHARED:
        if mode == READ and not machine.sites.address and shadows.may_go_unwatched(machine, warp.block, access.region):
            return
        shadows.note_use(machine, warp.block, access.region, mode)
    if access.instruction.op == LOAD:
        races.on_load(machine, warp, access)
    elif access.instruction.op == STORE:
        races.on_store(machine, warp, access, mode)
    else:
        races.on_atomic(machine, warp, access)


@native
def announce_under_locks(machine: Machine, warp: Warp, access: Access, mode: int) -> None:
    """Other cores use this array's shadow too. Each 4 KiB of it has a lock, and a core holds one at a time."""
    lanes, starts, firsts = access.lanes, access.starts, access.firsts
    pending = lanes
    while pending:
        page = access.offsets[lowest(pending)] >> 12
        here = pending & (longs(access.offsets.address) >> 12 == page)
        edges = here & ~(here << 1)
        access.lanes, access.starts, access.firsts = here, starts & here | edges, firsts & here | edges
        lock = machine.locks.address + 64 * ((page + 1021 * access.region.slot) & (LOCKS - 1))
        while not replace_long(lock, 0, 1):
            pass
        announce_to_shadows(machine, warp, access, mode)
        unlock(lock)
        pending &= ~here
    access.lanes, access.starts, access.firsts = lanes, starts, firsts


@native
def announce(machine: Machine, warp: Warp, access: Access) -> None:
    op, mode, access.role = access.instruction.op, access.instruction.mode, 0
    region, follows = access.region, machine.sites.address != 0
    if op == LOAD:
        if access.defined or machine.tainted:
            uninitialized.on_load(machine, warp, access)
        if follows:
            uses.on_load(machine, warp, access)
    elif op == STORE:
        if access.defined or machine.tainted:
            uninitialized.on_store(machine, warp, access)
        if follows:
            uses.on_store(machine, warp, access)
        if region.space != LOCAL and (mode == COPYING or warp.has_event & access.lanes):
            mode = COPYING
            copies.on_start(machine, warp, access)
    else:
        for lane in each(access.lanes):
            uninitialized.on_atomic(machine, warp, access, lane)
        if follows:
            uses.on_atomic(machine, warp, access)
    if region.space == GLOBAL and not region.cells:  # nobody has written it, so there is nothing to race with
        if not region.was_read:
            region.was_read = 1
    elif region.space == GLOBAL and machine.locks.address:
        announce_under_locks(machine, warp, access, mode)
    elif region.space in (GLOBAL, SHARED):
        announce_to_shadows(machine, warp, access, mode)
    if region.heat.address:
        recorder.add_heat(machine, access)


@native
def perform(machine: Machine, warp: Warp, access: Access) -> None:
    """The checks hear of a load or a store before it is made, and of an atomic once it is known what it changed."""
    instruction, is_private = access.instruction, access.region.space == LOCAL
    changed = instruction.op == STORE
    if instruction.op == ATOMIC:
        update(warp, access)
        changed = access.changed != 0
    if machine.checking:
        announce(machine, warp, access)
    if instruction.op == LOAD:
        load(warp, access)
    elif instruction.op == STORE:
        store(warp, access)
    if recorder.is_recorded(machine, warp) and (machine.records_local or not is_private):
        recorder.on_access(machine, warp, access, False)
    if is_private:
        return
    warp.busy |= access.lanes
    if changed or instruction.mode >= VOLATILE_READ:
        watch_for_spinning(warp, access.addresses[lowest(access.lanes)], changed)


@native
def stray(machine: Machine, warp: Warp, access: Access, region: Region, lanes: int, inside: int) -> int:
    """Drop the lanes that aim at this array and miss it. What they read is zero. Returns them."""
    instruction, strays = access.instruction, 0
    for lane in each(lanes & ~inside):
        if bounds.region_of(machine, access.addresses[lane]).address == region.address:
            bounds.refuse(machine, warp, access, region, lane)
            strays |= 1 << lane
    if instruction.op != STORE:
        for part in range(instruction.count):
            row = instruction.operands[1 if instruction.op == ATOMIC else part]
            uninitialized.set_taint(warp, row, strays, 0)
            for lane in each(strays):
                set_lane(warp, row, instruction.width, lane, 0)
    if strays and region.space != LOCAL and recorder.is_recorded(machine, warp):
        access.region, access.lanes = region, strays
        recorder.on_access(machine, warp, access, True)
    return strays


@native
def needs_shadow(machine: Machine, instruction: Instruction, region: Region) -> bool:
    """Has Python yet to give the array a shadow, or a finer one, for this write?"""
    machine.slot, machine.size = region.slot, instruction.size
    is_exposed = machine.checking and region.space == GLOBAL and not region.cells
    return is_exposed or instruction.size < 1 << region.cell_bits


@native
def get_ready(machine: Machine, access: Access, lanes: int) -> int:
    """For lanes that aim at several arrays, or miss. Python must have done its part for all before any goes on."""
    for lane in each(lanes):
        bounds.wrap_if_shared(access, lane)
        slot = bounds.slot_of(machine, access.addresses[lane])
        region = machine.regions[slot]
        if not region.is_loaded:
            machine.slot = slot
            return NEEDS_REGION
        is_inside = 0 <= access.addresses[lane] - region.base < region.size
        will_write = is_inside and region.writable != 0 and access.instruction.op != LOAD
        if will_write and needs_shadow(machine, access.instruction, region):
            return NEEDS_SHADOW
    return RUNNING


@native
def execute_apart(machine: Machine, warp: Warp, access: Access, active: int) -> int:
    """An array at a time: the lanes of a warp need not all aim at the same one, nor hit it."""
    status, pending = get_ready(machine, access, active), active
    while pending and status == RUNNING:
        region = bounds.region_of(machine, access.addresses[lowest(pending)])
        lanes = inside = bounds.lanes_inside(access, region, longs(access.addresses.address), pending)
        if inside != pending:
            lanes |= stray(machine, warp, access, region, pending, inside)
            if lanes != inside and machine.stops_at_faults:
                return FAULTED
        pending &= ~lanes
        if inside:
            locate(machine, warp, access, region, inside)
            perform(machine, warp, access)
        if machine.counting:
            costs.on_part(machine, access, region, lanes, pending == 0)
    return status


@native
def execute(machine: Machine, warp: Warp, pc: int, active: int, line: int) -> int:
    access, instruction = machine.access, machine.code[pc]
    access.instruction, access.pc, access.line = instruction, pc, line
    if machine.tainted:
        uninitialized.on_use(machine, warp, instruction.pointer, active, line)
    addresses = get_row(warp, instruction.pointer, instruction.pointer_width) + instruction.offset
    if instruction.in_shared:
        addresses = addresses & 0xFFFFFFFF | SHARED_BASE
    put_longs(access.addresses.address, addresses, -1)
    region = machine.regions[bounds.slot_of(machine, access.addresses[lowest(active)])]
    if bounds.lanes_inside(access, region, addresses, active) != active:
        return execute_apart(machine, warp, access, active)
    if instruction.op != LOAD and needs_shadow(machine, instruction, region):
        return NEEDS_SHADOW
    locate(machine, warp, access, region, active)
    patterns.note(machine.profile[pc], access)
    perform(machine, warp, access)
    if machine.counting:
        costs.on_access(machine, access)
    return RUNNING
