"""Which array an address belongs to, and whether an access stays inside it."""

from gpulab.sim.engine import addresses
from gpulab.sim.engine.addresses import HALF_SLOT, HALF_WINDOW, SHARED_BASE, SHARED_SLOT, SLOT_BITS, WINDOW_BITS
from gpulab.sim.engine.checks import reports, uninitialized
from gpulab.sim.engine.layout import (
    ALL_LANES,
    FIRST_MATRIX,
    INNER_INDEX,
    LATER_BYTE,
    LOAD,
    MISALIGNED,
    READ_ONLY,
    STRAY,
    Access,
    Instruction,
    Machine,
    Region,
    Warp,
)
from gpulab.sim.engine.native import each, native
from gpulab.sim.engine.rows import get_lane, line_of, sign_extended
from gpulab.sim.engine.structs import Vector
from gpulab.sim.engine.vectors import lane_numbers, put_longs

LAST_SHARED_SLOT = addresses.SHARED_WINDOWS[-1]
MEDIUM_START, _, MEDIUM_BITS, FIRST_MEDIUM = addresses.MEDIUM
SMALL_START, SMALL_STOP, SMALL_BITS, FIRST_SMALL = addresses.SMALL
NEAR, FARTHEST_WRAP = 1 << 23, 1 << 42


@native
def slot_of(machine: Machine, address: int) -> int:
    """As `addresses.slot_of`, but a shared address gives its window, and one beyond the table gives 0."""
    slot = (address + HALF_SLOT) >> SLOT_BITS
    if SHARED_SLOT <= slot <= LAST_SHARED_SLOT:
        window = ((address & 0xFFFFFFFF) + HALF_WINDOW) >> WINDOW_BITS
        return window if SHARED_SLOT < window <= LAST_SHARED_SLOT else SHARED_SLOT
    if MEDIUM_START <= address < SMALL_START:
        slot = FIRST_MEDIUM + ((address - MEDIUM_START) >> MEDIUM_BITS)
    elif SMALL_START <= address < SMALL_STOP:
        slot = FIRST_SMALL + ((address - SMALL_START) >> SMALL_BITS)
    elif slot >= FIRST_MEDIUM:
        return 0
    return slot if 0 <= slot < machine.region_count else 0


@native
def region_of(machine: Machine, address: int) -> Region:
    """The array that a pointer was made from, even if a 32-bit index wrapped round and took it to another slot."""
    region = machine.regions[slot_of(machine, address)]
    if region.size and -NEAR < address - region.base < region.size + NEAR:
        return region
    for index in range(1, machine.loaded[0] + 1):
        other = machine.regions[machine.loaded[index]]
        distance = address - other.base
        if abs(distance) < FARTHEST_WRAP and (distance + NEAR) & 0xFFFFFFFF < min(other.size, NEAR) + 2 * NEAR:
            return other
    return region


@native
def wrap_if_shared(access: Access, lane: int) -> None:
    """Shared addresses wrap at 32 bits, so that `tile[threadIdx.x - 1]` is index -1 for thread 0."""
    address = access.addresses[lane]
    if SHARED_SLOT <= (address + HALF_SLOT) >> SLOT_BITS <= LAST_SHARED_SLOT:
        access.addresses[lane] = SHARED_BASE | address & 0xFFFFFFFF


@native
def check_index(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> None:
    """An index into a row, or into an array in a struct, of `count` elements. The access may well be in bounds."""
    row, width = instruction.operands[0], instruction.width
    if machine.tainted:
        lanes &= ~(uninitialized.taint_of(warp, row, lanes) & ALL_LANES)  # that is another check's finding
    for lane in each(lanes):
        index = sign_extended(get_lane(warp, row, width, lane), width)
        if not 0 <= index < instruction.count:
            line = line_of(machine, warp, instruction, 1 << lane)
            report = reports.find(machine.reports, INNER_INDEX, 0, line, 0, instruction.count, 0)
            reports.add(report, warp.first_thread + lane, 0, index)


@native
def is_between_blocks(region: Region, offset: int, size: int) -> bool:
    """Of an access inside its array. `malloc` leaves a gap after each block of the heap."""
    return region.is_given.address != 0 and not region.is_given[offset + size - 1]


@native
def lanes_inside(access: Access, region: Region, addresses: Vector, lanes: int) -> int:
    """Fill in each lane's offset from the array, and return the lanes that may access it there."""
    size, offsets = access.instruction.size * access.instruction.count, addresses - region.base
    put_longs(access.offsets.address, offsets, -1)
    if region.size < size or (access.instruction.op != LOAD and not region.writable):
        return 0
    if access.instruction.purpose >= FIRST_MATRIX:  # four lanes share a row of 16 bytes, which must be aligned too
        lanes &= addresses & 15 == (lane_numbers() & 3) * 4
    lanes &= (offsets <= region.size - size) & (addresses & (size - 1) == 0)
    for lane in each(lanes if region.is_given.address else 0):
        lanes &= ~(int(is_between_blocks(region, access.offsets[lane], size)) << lane)
    return lanes


@native
def refuse(machine: Machine, warp: Warp, access: Access, region: Region, lane: int) -> None:
    instruction = access.instruction
    size, offset = instruction.size * instruction.count, access.offsets[lane]
    kind, purpose = STRAY, min(instruction.purpose, FIRST_MATRIX) * (instruction.purpose != LATER_BYTE)
    if 0 <= offset <= region.size - size and not is_between_blocks(region, offset, size):
        kind = MISALIGNED if access.addresses[lane] & (size - 1) or instruction.op == LOAD else READ_ONLY
    report = reports.find(machine.reports, kind, region.slot, access.line, 0, instruction.op, purpose)
    if not report.count:
        report.detail = size
    reports.add(report, warp.first_thread + lane, 0, offset)
