"""An access leaves a *stamp*: its thread, its block's time, its line and its mode, in 64 bits. Zero is no access.

The thread takes as many bits as the launch needs, and the time has the rest of the low 45.
"""

from gpulab.sim.engine.layout import COPYING, FIRST_THREAD, MAX_LINE, Block, Machine, Warp
from gpulab.sim.engine.native import native

LINE_SHIFT, MARK_SHIFT, MODE_SHIFT = 45, 59, 60
THREAD_AND_TIME = (1 << LINE_SHIFT) - 1
# On a write: it stored the value that was already there. On an atomic: its scope is one block.
SAME_VALUE = BLOCK_SCOPE = 1 << MARK_SHIFT


@native
def stamp(machine: Machine, warp: Warp, line: int, mode: int, time: int) -> int:
    """The stamp of the warp's lane 0. Add a lane for its own. A copy that is in flight has the latest time of all."""
    latest = THREAD_AND_TIME >> machine.time_shift
    time = latest if mode == COPYING else min(time, latest)
    return warp.first_thread | time << machine.time_shift | line << LINE_SHIFT | mode << MODE_SHIFT


@native
def thread_of(machine: Machine, access_stamp: int) -> int:
    return access_stamp & ((1 << machine.time_shift) - 1)


@native
def time_of(machine: Machine, access_stamp: int) -> int:
    return (access_stamp & THREAD_AND_TIME) >> machine.time_shift


@native
def line_in(access_stamp: int) -> int:
    return access_stamp >> LINE_SHIFT & MAX_LINE


@native
def mode_of(access_stamp: int) -> int:
    return access_stamp >> MODE_SHIFT


@native
def block_of(machine: Machine, thread: int) -> int:
    return (thread - FIRST_THREAD) // (32 * machine.warps_per_block)


@native
def in_block(machine: Machine, block: Block, thread: int) -> bool:
    return 0 <= thread - block.first_thread < 32 * machine.warps_per_block
