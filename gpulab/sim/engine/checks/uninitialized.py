"""Follows values that were never written, and reports those that come to matter.

Correct kernels often load garbage and then drop it, so the read alone is only an *origin*. Its value is
tainted, and taints all that is computed from it. The origin becomes a finding when a tainted value is
stored to global memory, used as an address, or decides a branch.

A row's taint is a mask of lanes, with the origin's index above it. A byte of memory is NEVER_WRITTEN or IS_WRITTEN,
or holds a tainted value.
"""

from gpulab.sim.engine import patterns
from gpulab.sim.engine.checks import reports
from gpulab.sim.engine.layout import (
    ALL_LANES,
    COMPUTE,
    EXCHANGES,
    GLOBAL,
    IS_WRITTEN,
    LOCAL,
    NEVER_WRITTEN,
    PLAIN,
    SELECT,
    SETS_FIELD,
    SHARED,
    SPREADS_ROWS,
    TRANSPOSES,
    UNSET,
    Access,
    Block,
    Fused,
    Instruction,
    Machine,
    Warp,
)
from gpulab.sim.engine.native import each, lowest, native
from gpulab.sim.engine.rows import get_predicate, line_of, read_value, write_value
from gpulab.sim.engine.structs import Bytes, Longs
from gpulab.sim.engine.vectors import longs, spread

FIRST_ORIGIN = 2
EVERY_BYTE = 0x0101010101010101


@native
def taint_of(warp: Warp, row: int, lanes: int) -> int:
    taint = Longs(warp.registers + row)[-1]
    return taint & (lanes | ~ALL_LANES) if taint & lanes else 0


@native
def merged(taint: int, other: int) -> int:
    return taint | other & ALL_LANES if taint else other


@native
def set_taint(warp: Warp, row: int, lanes: int, taint: int) -> None:
    Longs(warp.registers + row)[-1] = merged(taint, taint_of(warp, row, ALL_LANES & ~lanes))


@native
def on_use(machine: Machine, warp: Warp, row: int, lanes: int, line: int) -> None:
    """The value in this row matters."""
    taint = taint_of(warp, row, lanes)
    if taint:
        origin = machine.origins.entries[taint >> 32 & 0xFF]
        if not origin.detail:
            origin.detail, origin.used_in_block = line or -1, warp.block.index


@native
def moved(taint: int, instruction: Instruction) -> int:
    """Each lane of a matrix's rows takes its address from one lane. Transposed, it takes halves from two."""
    lanes = 0
    for lane in range(32 if taint else 0):
        if instruction.mode == SPREADS_ROWS:
            lanes |= (taint >> instruction.offset + lane // 4 & 1) << lane
        else:
            lanes |= int(taint >> lane % 4 * 8 + lane // 8 & 0x11 != 0) << lane
    return taint & ~ALL_LANES | lanes if lanes else 0


@native
def on_compute(warp: Warp, instruction: Instruction, lanes: int) -> None:
    rows, taint = instruction.operands, 0
    mode = instruction.mode if instruction.op == COMPUTE else PLAIN
    if mode == SELECT:  # only the side that is chosen counts
        chosen = get_predicate(warp, rows[3])
        taint = merged(taint_of(warp, rows[1], lanes & chosen), taint_of(warp, rows[2], lanes & ~chosen))
        taint = merged(taint, taint_of(warp, rows[3], lanes))
    elif mode >= TRANSPOSES:
        taint = moved(taint_of(warp, rows[1], lanes), instruction)
    elif mode != SETS_FIELD:  # a bit field is set by reading, masking and writing its whole word
        for index in range(instruction.outputs, instruction.outputs + instruction.inputs):
            taint = merged(taint, taint_of(warp, rows[index], lanes))
    for index in range(instruction.outputs):
        set_taint(warp, rows[index], lanes, taint)


@native
def has_no_taint(warp: Warp, fused: Fused, lanes: int) -> bool:
    taint = 0
    for index in range(fused.inputs):
        taint |= taint_of(warp, fused.rows[index], lanes)
    return taint == 0


@native
def on_fused(warp: Warp, fused: Fused, lanes: int) -> None:
    for index in range(fused.inputs, fused.inputs + fused.outputs):
        set_taint(warp, fused.rows[index], lanes, 0)


@native
def new_origin(machine: Machine, warp: Warp, lane: int, slot: int, variable: int, line: int, offset: int) -> int:
    """An unset array is known by its slot, and an unset register by its number in `Program.unset`."""
    machine.tainted = 1
    reports.add(reports.find(machine.origins, UNSET, slot, line, 0, variable, 0), warp.first_thread + lane, 0, offset)
    return machine.origins.latest


@native
def on_undefined(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """A function starts, and may read this register before it sets it. Or a predicate says where it has no value."""
    if instruction.inputs:
        lanes &= get_predicate(warp, instruction.operands[1]) & ~taint_of(warp, instruction.operands[1], lanes)
    if lanes:
        line = line_of(machine, warp, instruction, lanes)
        origin = new_origin(machine, warp, lowest(lanes), 0, instruction.mode, line, 0)
        set_taint(warp, instruction.operands[0], lanes, lanes | origin << 32)


@native
def read_state(machine: Machine, warp: Warp, access: Access, lane: int, part: int) -> int:
    """The taint of one value in memory, for one lane."""
    size, region = access.instruction.size, access.region
    offset = access.offsets[lane] + part * size
    states = read_value(access.defined + offset, size)
    if states == NEVER_WRITTEN:  # a value that is partly written is taken for a struct with padding
        in_array = access.addresses[lane] - region.base + part * size if region.space == LOCAL else offset
        if region.item_size and not region.is_member[in_array % region.item_size]:
            return 0
        return 1 << lane | new_origin(machine, warp, lane, region.slot, 0, access.line, in_array) << 32
    state = Bytes(access.defined + offset)[0]
    return 1 << lane | (state - FIRST_ORIGIN) << 32 if state >= FIRST_ORIGIN else 0


@native
def on_barrier(machine: Machine, block: Block) -> None:
    """Once all of shared memory has been written, loads from it need no look."""
    if block.all_shared_defined:
        return
    whole = machine.shared_bytes // 256 * 256
    for start in range(0, whole, 256):
        if longs(block.shared_defined + start) != IS_WRITTEN * EVERY_BYTE:
            return
    for index in range(whole, machine.shared_bytes):
        if Bytes(block.shared_defined)[index] != IS_WRITTEN:
            return
    block.all_shared_defined = 1


@native
def doubtful_lanes(access: Access, states: int) -> int:
    if access.instruction.size != 4 or access.instruction.count != 1:
        return access.lanes
    return access.lanes & (patterns.fetch(access, states, 2, 4, access.starts) & 0xFF != IS_WRITTEN)


@native
def on_load(machine: Machine, warp: Warp, access: Access) -> None:
    instruction, defined, offsets = access.instruction, access.defined, access.offsets
    if access.region.space == SHARED and warp.block.all_shared_defined:
        defined = 0
    for part in range(instruction.count):
        taint, states = 0, Bytes(defined + part * instruction.size)
        for lane in each(doubtful_lanes(access, states.address) if defined else 0):
            if states[offsets[lane]] != IS_WRITTEN:
                taint = merged(taint, read_state(machine, warp, access, lane, part))
        if machine.tainted:
            set_taint(warp, instruction.operands[part], access.lanes, taint)


@native
def on_store(machine: Machine, warp: Warp, access: Access) -> None:
    instruction = access.instruction
    for part in range(instruction.count):
        taint = taint_of(warp, instruction.operands[part], access.lanes) if machine.tainted else 0
        if taint and access.region.space == SHARED:
            warp.block.all_shared_defined = 0
        if taint and access.region.space == GLOBAL:
            on_use(machine, warp, instruction.operands[part], access.lanes, access.line)
            taint = 0
        if access.defined and instruction.size == 4 and instruction.count == 1 and not taint:
            patterns.put(access, access.defined, 2, 4, spread(IS_WRITTEN * EVERY_BYTE), access.lanes)
        elif access.defined:
            for lane in each(access.lanes):
                state = FIRST_ORIGIN + (taint >> 32) if taint >> lane & 1 else IS_WRITTEN
                place = access.defined + access.offsets[lane] + part * instruction.size
                write_value(place, instruction.size, state * EVERY_BYTE)


@native
def on_atomic(machine: Machine, warp: Warp, access: Access, lane: int) -> None:
    """The old value comes back in a register, and the new one is made from it and the operand."""
    instruction = access.instruction
    old = read_state(machine, warp, access, lane, 0) if access.defined else 0
    machine.blocks_meet |= old != 0 and access.region.space == GLOBAL  # whichever comes first finds it unset
    if not (access.defined or machine.tainted):
        return
    set_taint(warp, instruction.operands[1], 1 << lane, old)
    taint = merged(taint_of(warp, instruction.operands[2], 1 << lane), 0 if instruction.update == EXCHANGES else old)
    if taint and access.region.space == GLOBAL:
        set_taint(warp, instruction.operands[0], 1 << lane, taint)
        on_use(machine, warp, instruction.operands[0], 1 << lane, access.line)
        taint = 0
    if taint:
        warp.block.all_shared_defined = 0
    if access.defined:
        state = FIRST_ORIGIN + (taint >> 32) if taint else IS_WRITTEN
        write_value(access.defined + access.offsets[lane], instruction.size, state * EVERY_BYTE)
