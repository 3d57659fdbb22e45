"""Follows each value that is read at a `Site`, and notes what it is used for.

The same load may be a thread that waits for a flag, one that looks before it tries an atomic, or one that takes data
too early. Only the use tells them apart. state/roles.py turns the uses into roles, for the next pass to go by.

A value's *sources* are a bit for each site that it was computed from. They pass through registers and memory.
"""

from gpulab.sim.engine import arena
from gpulab.sim.engine.layout import (
    ADDRESSES,
    ATOMIC,
    BARRIER,
    BRANCH,
    COLLECTIVE,
    COMPARES,
    COMPUTE,
    DECIDES,
    GLOBAL,
    LOAD,
    MAX_SITES,
    READ,
    SHARED,
    STORE,
    STORED,
    VOTES,
    WAITS,
    Access,
    Machine,
    Thread,
    Warp,
)
from gpulab.sim.engine.native import each, native
from gpulab.sim.engine.rows import set_lanes
from gpulab.sim.engine.structs import Longs
from gpulab.sim.engine.vectors import longs


@native
def sources_of(warp: Warp, row: int, lanes: int) -> int:
    sources, found = Longs(warp.sources + 4 * row), 0
    for lane in each(lanes & (longs(sources.address) != 0)):
        found |= sources[lane]
    return found


@native
def set_sources(warp: Warp, row: int, lanes: int, sources: int) -> None:
    set_lanes(warp.sources + 4 * row, lanes, sources)


@native
def note(machine: Machine, sources: int, use: int) -> None:
    for site in each(sources):
        machine.sites[site].uses |= use


@native
def on_instruction(machine: Machine, warp: Warp, pc: int, lanes: int, active: int) -> None:
    instruction, sources = machine.code[pc], 0
    op, rows = instruction.op, instruction.operands
    if instruction.guard:
        note(machine, sources_of(warp, instruction.guard, lanes), DECIDES | WAITS * instruction.leaves_loop)
    if op in (COMPUTE, COLLECTIVE, BARRIER):
        for index in range(instruction.outputs, instruction.outputs + instruction.inputs):
            sources |= sources_of(warp, rows[index], active)
    if op == BARRIER:
        warp.block.vote_sources |= sources
    elif op == VOTES:
        sources = warp.block.vote_sources
    elif op in (LOAD, STORE, ATOMIC):
        note(machine, sources_of(warp, instruction.pointer, active), ADDRESSES)
        return
    elif op == BRANCH and instruction.target <= pc:
        for lane in each(active):
            me = warp.threads[lane]
            for look in range(min(me.look_count, 4)):
                me.stale_looks |= int(instruction.target <= machine.sites[me.looked_by[look]].pc <= pc) << look
    for index in range(instruction.outputs):
        set_sources(warp, rows[index], active, sources)


@native
def sources_at(machine: Machine, address: int, size: int) -> int:
    sources = 0
    for word in range(address >> 2, (address + size + 3) >> 2):
        sources |= arena.look_up(machine, arena.SOURCES, word, 0, False).value
    return sources


@native
def put_sources(machine: Machine, address: int, size: int, sources: int) -> None:
    """They are kept by the word, so a narrower store only adds to them."""
    for word in range(address >> 2, (address + size + 3) >> 2):
        entry = arena.look_up(machine, arena.SOURCES, word, 0, sources != 0)
        entry.value = sources | (entry.value if size < 4 else 0)


@native
def on_copy(machine: Machine, to: int, source: int, size: int) -> None:
    for offset in range(0, size, 4):
        put_sources(machine, to + offset, 4, sources_at(machine, source + offset, 4))


@native
def site_of(machine: Machine, access: Access) -> int:
    """Its number, or -1 if this read is at no site. The last stands for all that find no room."""
    instruction, region = access.instruction, access.region
    if region.space not in (GLOBAL, SHARED) or (instruction.mode == READ and not region.is_followed):
        return -1
    pc, number = access.pc, 0
    while number < machine.site_count and (machine.sites[number].pc != pc or machine.sites[number].line != access.line):
        number += 1
    if number == machine.site_count and number < MAX_SITES - 1:
        machine.sites[number].pc, machine.sites[number].line = pc, access.line
        machine.site_count += 1
    elif number == MAX_SITES - 1 and instruction.mode == READ:
        return -1
    region.sites |= 1 << number
    access.role = machine.sites[number].role
    return number


@native
def note_look(machine: Machine, me: Thread, site: int, address: int) -> None:
    latest = (me.look_count - 1) & 3
    if me.looked_at[latest] == address and me.looked_by[latest] == site:  # it is spinning
        machine.sites[site].uses |= WAITS
    else:
        latest = me.look_count & 3
        me.looked_at[latest], me.looked_by[latest] = address, site
        me.look_count += 1
    me.stale_looks &= ~(1 << latest)


@native
def on_load(machine: Machine, warp: Warp, access: Access) -> None:
    instruction, site = access.instruction, site_of(machine, access)
    for part in range(instruction.count):
        sources = 1 << site if site >= 0 else 0
        for lane in each(access.lanes if access.region.writable else 0):
            address = access.data + access.offsets[lane] + part * instruction.size
            sources |= sources_at(machine, address, instruction.size)
        set_sources(warp, instruction.operands[part], access.lanes, sources)
    for lane in each(access.lanes if site >= 0 else 0):
        note_look(machine, warp.threads[lane], site, access.addresses[lane])
        warp.block.threads_used = 1


@native
def on_store(machine: Machine, warp: Warp, access: Access) -> None:
    instruction = access.instruction
    for part in range(instruction.count):
        sources = sources_of(warp, instruction.operands[part], access.lanes)
        note(machine, sources if access.region.space == GLOBAL else 0, STORED)
        for lane in each(access.lanes):
            address = access.data + access.offsets[lane] + part * instruction.size
            put_sources(machine, address, instruction.size, sources)


@native
def on_atomic(machine: Machine, warp: Warp, access: Access) -> None:
    instruction, site = access.instruction, site_of(machine, access)
    if site < 0:
        return
    rows, last = instruction.operands, instruction.inputs
    set_sources(warp, rows[1], access.lanes, 1 << site)
    note(machine, sources_of(warp, rows[last], access.lanes), STORED)
    if instruction.update == COMPARES:
        for expected in each(sources_of(warp, rows[2], access.lanes)):
            machine.sites[expected].compared_by |= 1 << site
    for lane in each(access.lanes):
        me = warp.threads[lane]
        for look in each(15 & ~me.stale_looks):
            if me.looked_at[look] == access.addresses[lane]:
                machine.sites[me.looked_by[look]].followed_by |= 1 << site
