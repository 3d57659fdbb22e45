"""PTX's special registers: who a thread is, and the shape of its launch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.launch import Dim3


@dataclass(frozen=True)
class Context:
    grid: Dim3
    block: Dim3
    threads: NDArray[np.int64]  # each lane's number in its block: (warps, 32)
    dynamic_shared_bytes: int
    shared_bytes: int
    workspace: int  # the address of the counter that a grid-wide barrier uses


def _bit(context: Context) -> NDArray[np.int64]:
    return np.left_shift(1, context.threads % 32)


VALUES: dict[str, Callable[[Context], Any]] = {
    "%tid.x": lambda c: c.threads % c.block[0],
    "%tid.y": lambda c: c.threads // c.block[0] % c.block[1],
    "%tid.z": lambda c: c.threads // (c.block[0] * c.block[1]),
    "%ntid.x": lambda c: c.block[0],
    "%ntid.y": lambda c: c.block[1],
    "%ntid.z": lambda c: c.block[2],
    "%nctaid.x": lambda c: c.grid[0],
    "%nctaid.y": lambda c: c.grid[1],
    "%nctaid.z": lambda c: c.grid[2],
    **{f"%ctaid.{axis}": lambda c: 0 for axis in "xyz"},  # the engine sets these as each block starts
    "%laneid": lambda c: c.threads % 32,
    "%lane_line": lambda c: c.threads % 32 // 4,  # these two are not PTX's: see matrices/fragments.py
    "%lane_place": lambda c: c.threads % 4,
    "%warpid": lambda c: c.threads // 32,
    "%nwarpid": lambda c: 64,
    "WARP_SZ": lambda c: 32,
    "%smid": lambda c: 0,
    "%nsmid": lambda c: 1,
    **{f"%pm{number}": lambda c: 0 for number in range(8)},  # a profiler's counters
    "%gridid": lambda c: 1,
    "%lanemask_eq": _bit,
    "%lanemask_lt": lambda c: _bit(c) - 1,
    "%lanemask_le": lambda c: 2 * _bit(c) - 1,
    "%lanemask_gt": lambda c: ~(2 * _bit(c) - 1),
    "%lanemask_ge": lambda c: ~(_bit(c) - 1),
    "%dynamic_smem_size": lambda c: c.dynamic_shared_bytes,
    "%total_smem_size": lambda c: c.shared_bytes,
    "%envreg1": lambda c: c.workspace >> 32,
    "%envreg2": lambda c: c.workspace,
}
BY_LANE = frozenset(name for name in VALUES if name.startswith(("%tid", "%lane")))
