"""A device's properties in words and units, for the device card and `gpulab doctor`."""

from collections.abc import Callable
from typing import Any

from gpulab.model.device import Device
from gpulab.views.render.text import size, times


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return times(value) if all(isinstance(each, int) for each in value) else ", ".join(map(_plain, value))
    return f"{value:,}" if isinstance(value, int) else str(value)


def _version(value: tuple[int, int]) -> str:
    return f"{value[0]}.{value[1]}"


def _scaled(scale: float, unit: str) -> Callable[[Any], str]:
    return lambda value: f"{value / scale:,.0f} {unit}"


_ROWS: dict[str, dict[str, tuple[str, Callable[[Any], str]]]] = {
    "Chip": {
        "vendor": ("Vendor", _plain),
        "architecture": ("Architecture", _plain),
        "compute_capability": ("Compute capability", _version),
        "multiprocessors": ("Multiprocessors", _plain),
        "cores_per_multiprocessor": ("Cores per multiprocessor", _plain),
        "cores": ("Cores", _plain),
        "warp_size": ("Warp size", _plain),
        "clock_hz": ("Clock", _scaled(1e6, "MHz")),
        "peak_flops": ("Peak float32", _scaled(1e9, "GFLOP/s")),
        "float64_ratio": ("float64 speed", lambda ratio: f"1/{ratio} of float32"),
    },
    "Memory": {
        "memory_bytes": ("Global memory", size),
        "memory_clock_hz": ("Memory clock", _scaled(1e6, "MHz")),
        "memory_bus_bits": ("Bus width", _scaled(1, "bits")),
        "peak_bandwidth": ("Peak bandwidth", _scaled(1e9, "GB/s")),
        "l2_cache_bytes": ("L2 cache", size),
        "constant_memory_bytes": ("Constant memory", size),
        "ecc": ("Error correction", _plain),
    },
    "Launch limits": {
        "max_threads_per_block": ("Threads per block", _plain),
        "max_block": ("Block size", _plain),
        "max_grid": ("Grid size", _plain),
        "max_shared_per_block": ("Shared memory per block", size),
        "max_shared_per_block_optin": ("Shared memory, opted in", size),
        "max_registers_per_block": ("Registers per block", _plain),
        "max_registers_per_thread": ("Registers per thread", _plain),
    },
    "Each multiprocessor": {
        "max_threads_per_multiprocessor": ("Threads", _plain),
        "max_blocks_per_multiprocessor": ("Blocks", _plain),
        "registers_per_multiprocessor": ("Registers", _plain),
        "shared_per_multiprocessor": ("Shared memory", size),
        "reserved_shared_per_block": ("Reserved shared per block", size),
    },
    "Textures": {
        "max_texture_1d": ("1-D", _plain),
        "max_texture_2d": ("2-D", _plain),
        "max_texture_3d": ("3-D", _plain),
        "texture_alignment_bytes": ("Alignment", size),
        "max_pitch_bytes": ("Largest pitch", size),
    },
    "Features": {
        "copy_engines": ("Copy engines", _plain),
        "concurrent_kernels": ("Concurrent kernels", _plain),
        "cooperative_launch": ("Cooperative launch", _plain),
        "managed_memory": ("Managed memory", _plain),
        "concurrent_managed_access": ("Pages on demand", _plain),
        "unified_addressing": ("Unified addressing", _plain),
        "maps_host_memory": ("Maps host memory", _plain),
        "integrated": ("Shares the host's memory", _plain),
        "preemption": ("Preemption", _plain),
        "watchdog": ("Time limit on kernels", _plain),
        "exclusive": ("One process at a time", _plain),
    },
    "System": {
        "driver_version": ("Driver", _plain),
        "driver_cuda_version": ("Driver's CUDA version", _version),
        "power_limit_watts": ("Power limit", _scaled(1, "W")),
        "pci_bus_id": ("PCI address", _plain),
        "pcie_generation": ("PCIe generation", _plain),
        "pcie_lanes": ("PCIe lanes", _plain),
        "uuid": ("UUID", _plain),
    },
}
_API_PREFIXES = {"opencl": "OpenCL", "gl": "OpenGL", "sycl": "SYCL"}


def rows(device: Device) -> list[tuple[str, str, str]]:
    """(group, label, text) for each property that the device has."""
    facts = device.properties
    found = [
        (group, label, show(facts[name]))
        for group, members in _ROWS.items()
        for name, (label, show) in members.items()
        if facts.get(name) is not None
    ]
    for prefix, group in _API_PREFIXES.items():
        for name, value in facts.items():
            if name.startswith(f"{prefix}_"):
                label = name.removeprefix(f"{prefix}_").removesuffix("_bytes").replace("_", " ").capitalize()
                found.append((group, label, size(value) if name.endswith("_bytes") else _plain(value)))
    return found
