"""The simulator's limits, under the names that CUDA's driver has for them."""

from gpulab.host.simulator import MULTIPROCESSORS
from gpulab.model.errors import NotSimulated
from gpulab.sim.device import SIMULATOR

CUDA_VERSION = 13000
_OURS = {**MULTIPROCESSORS, **SIMULATOR.properties}
_NAMES = {
    "WARP_SIZE": "warp_size",
    "MAX_THREADS_PER_BLOCK": "max_threads_per_block",
    "MAX_SHARED_MEMORY_PER_BLOCK": "max_shared_per_block",
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": "max_shared_per_block_optin",
    "MAX_REGISTERS_PER_BLOCK": "max_registers_per_block",
    "TOTAL_CONSTANT_MEMORY": "constant_memory_bytes",
    "MULTIPROCESSOR_COUNT": "multiprocessors",
    "MAX_THREADS_PER_MULTIPROCESSOR": "max_threads_per_multiprocessor",
    "MAX_BLOCKS_PER_MULTIPROCESSOR": "max_blocks_per_multiprocessor",
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": "shared_per_multiprocessor",
    "MAX_REGISTERS_PER_MULTIPROCESSOR": "registers_per_multiprocessor",
}
_YES = """
    CAN_MAP_HOST_MEMORY CONCURRENT_KERNELS CONCURRENT_MANAGED_ACCESS COOPERATIVE_LAUNCH GPU_OVERLAP MANAGED_MEMORY
    UNIFIED_ADDRESSING SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO ASYNC_ENGINE_COUNT
"""
_NO = "COMPUTE_MODE ECC_ENABLED INTEGRATED KERNEL_EXEC_TIMEOUT PCI_BUS_ID PCI_DEVICE_ID PCI_DOMAIN_ID TCC_DRIVER"

ALL: dict[str, int] = {
    **{theirs: _OURS[ours] for theirs, ours in _NAMES.items()},
    **{f"MAX_BLOCK_DIM_{axis}": size for axis, size in zip("XYZ", _OURS["max_block"], strict=True)},
    **{f"MAX_GRID_DIM_{axis}": size for axis, size in zip("XYZ", _OURS["max_grid"], strict=True)},
    **dict(zip(("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR"), _OURS["compute_capability"], strict=True)),
    **dict.fromkeys(_YES.split(), 1),
    **dict.fromkeys(_NO.split(), 0),
    "CLOCK_RATE": 1_000_000,  # in kilohertz, and nominal: programs divide by it
    "MEMORY_CLOCK_RATE": 1_000_000,
    "GLOBAL_MEMORY_BUS_WIDTH": 256,
}


def get(name: str) -> int:
    if name not in ALL:
        raise NotSimulated(f"The simulator has no {name}. Ask a GPU for that.")
    return ALL[name]


def resident_blocks(threads: int, shared_bytes: int) -> int:
    """How many blocks the whole device holds at once."""
    by_shared = _OURS["shared_per_multiprocessor"] // (shared_bytes + _OURS["reserved_shared_per_block"])
    by_threads = _OURS["max_threads_per_multiprocessor"] // threads
    return int(_OURS["multiprocessors"] * min(by_shared, by_threads, _OURS["max_blocks_per_multiprocessor"]))
