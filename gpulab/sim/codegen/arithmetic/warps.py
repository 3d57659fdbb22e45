"""Fixed moves of values between the lanes of a whole warp, for the cores of codegen/matrices."""

from gpulab.sim.codegen.arithmetic.lanes import Lanes
from gpulab.sim.codegen.arithmetic.operation import Operation, on_integers

LANES = range(32)


@on_integers("movmatrix")
def transpose(op: Operation) -> Lanes:
    """Of 8 by 8 elements of 16 bits."""
    words = op.input(0)
    shifts = words.by_lane([lane // 4 % 2 * 16 for lane in LANES])
    low, high = (words.taken_from([lane % 4 * 8 + 4 * half + lane // 8 for lane in LANES]) >> shifts for half in (0, 1))
    return low & 0xFFFF | high << 16


@on_integers("linesfrom")
def share_lines(op: Operation) -> Lanes:
    """Eight lanes from this one on have the address of a line of 16 bytes. Each lane gets that of its own word."""
    first, addresses = int(op.choice("0", "8", "16", "24")), op.input(0)
    lines = addresses.taken_from([first + lane // 4 for lane in LANES])
    return lines + addresses.by_lane([lane % 4 * 4 for lane in LANES])
