"""Reading and writing single lanes of registers, and single values in memory."""

from gpulab.sim.engine.layout import FRAME_LINE, MAX_LINE, Instruction, Machine, Warp
from gpulab.sim.engine.native import lowest, native
from gpulab.sim.engine.structs import Bytes, Ints, Longs, Shorts, Vector
from gpulab.sim.engine.vectors import ints, longs, put_longs, spread


@native
def read_value(address: int, size: int) -> int:
    if size == 4:
        return Ints(address)[0]
    if size == 8:
        return Longs(address)[0]
    return Shorts(address)[0] if size == 2 else Bytes(address)[0]


@native
def write_value(address: int, size: int, value: int) -> None:
    if size == 4:
        Ints(address)[0] = value
    elif size == 8:
        Longs(address)[0] = value
    elif size == 2:
        Shorts(address)[0] = value
    else:
        Bytes(address)[0] = value


@native
def low_bytes(value: int, size: int) -> int:
    return value if size == 8 else value & ((1 << 8 * size) - 1)


@native
def sign_extended(value: int, size: int) -> int:
    return (value << (64 - 8 * size)) >> (64 - 8 * size)


@native
def get_lane(warp: Warp, row: int, width: int, lane: int) -> int:
    return Longs(warp.registers + row)[lane] if width == 8 else Ints(warp.registers + row)[lane]


@native
def set_lane(warp: Warp, row: int, width: int, lane: int, value: int) -> None:
    if width == 8:
        Longs(warp.registers + row)[lane] = value
    else:
        Ints(warp.registers + row)[lane] = value


@native
def get_predicate(warp: Warp, row: int) -> int:
    """A predicate is one bit a lane."""
    return Ints(warp.registers + row)[0]


@native
def set_predicate(warp: Warp, row: int, lane: int, value: bool) -> None:
    bits = Ints(warp.registers + row)
    bits[0] = bits[0] & ~(1 << lane) | int(value) << lane


@native
def caller_line(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> int:
    if not instruction.frame:
        return 0
    line = Longs(warp.registers + instruction.frame)[lowest(lanes)] >> FRAME_LINE & MAX_LINE
    return line if line < machine.line_count else 0


@native
def line_of(machine: Machine, warp: Warp, instruction: Instruction, lanes: int) -> int:
    """The learner's line. In a library function it is the line that called it."""
    return instruction.line or caller_line(machine, warp, instruction, lanes)


# These take the address of 32 longs.


@native
def lanes_equal(row: int, value: int) -> int:
    return longs(row) == value


@native
def set_lanes(row: int, lanes: int, value: int) -> None:
    put_longs(row, spread(value), lanes)


@native
def get_row(warp: Warp, row: int, width: int) -> Vector:
    return longs(warp.registers + row) if width == 8 else ints(warp.registers + row)


@native
def part_lanes(warp: Warp) -> None:
    """From now on each lane has a program counter of its own."""
    if warp.pc >= 0:
        set_lanes(warp.pcs.address, -1, warp.pc)
        warp.pc = -1
