"""Described devices, occupancy, and the driver's answers."""

import itertools
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpulab
from gpulab import hardware
from gpulab.hardware import catalogue, cuda
from gpulab.model.device import Device
from gpulab.views import properties


@pytest.mark.parametrize(
    ("name", "cores", "gigabytes_a_second", "teraflops"),
    [("RTX 4060 Laptop", 3072, 256, 11.6), ("T4", 2560, 320, 8.1), ("h100", 16896, 3352, 66.9)],
)
def test_described_devices_match_their_data_sheets(name, cores, gigabytes_a_second, teraflops):
    device = hardware.described(name)
    facts = device.properties
    assert "described" in device.name and facts["described"] and not device.dialects
    assert facts["cores"] == cores
    assert round(facts["peak_bandwidth"] / 1e9) == gigabytes_a_second
    assert round(facts["peak_flops"] / 1e12, 1) == teraflops
    assert ("Memory", "Peak bandwidth", f"{gigabytes_a_second:,} GB/s") in properties.rows(device)


@pytest.mark.parametrize("name", ["V100", "", "NVIDIA"])
def test_an_unknown_description_lists_the_choices(name):
    with pytest.raises(gpulab.LaunchError, match="RTX 4060 Laptop, T4, A100, H100, H200"):
        hardware.described(name)


@pytest.mark.parametrize(
    ("gpu", "block", "registers", "shared", "blocks", "binding"),
    [
        ("H100", 256, 32, 0, 8, ("threads", "registers")),
        ("H100", 32, 16, 0, 32, ("blocks",)),
        ("H100", 256, 33, 0, 6, ("registers",)),  # 33 registers cost as much as 40
        ("H100", 96, 40, 0, 16, ("registers",)),  # 17 would fit, but for the four partitions
        ("H100", 128, 16, 48 * 1024, 4, ("shared",)),
        ("H100", 1024, 65, 0, 0, ("registers",)),
        ("RTX 4060 Laptop", 1024, 16, 0, 1, ("threads",)),
        ("RTX 4060 Laptop", 64, 16, 50 * 1024, 1, ("shared",)),  # two would fit, but for the reserved KiB
        ("T4", 33, 16, 0, 16, ("threads", "blocks")),
        ("T4", 64, 16, 64 * 1024 + 1, 0, ("shared",)),
        ("T4", 1025, 16, 0, 0, ("threads",)),
    ],
)
def test_the_limit_that_binds(gpu, block, registers, shared, blocks, binding):
    answer = hardware.occupancy(hardware.described(gpu), block, registers, shared)
    assert (answer.blocks, answer.binding) == (blocks, binding)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(hardware.DESCRIBED), st.integers(1, 1024), st.integers(0, 255), st.integers(0, 240_000))
def test_resident_blocks_fit_in_the_multiprocessor(gpu, block, registers, shared):
    device = hardware.described(gpu)
    answer = hardware.occupancy(device, block, registers, shared)
    assert 0 <= answer.fraction <= 1
    assert answer.blocks * block * registers <= device.properties["registers_per_multiprocessor"]
    assert answer.blocks * shared <= device.properties["shared_per_multiprocessor"]
    assert hardware.occupancy(device, block, registers, shared + 1000).blocks <= answer.blocks


def test_occupancy_refuses_what_it_cannot_answer():
    with pytest.raises(gpulab.LaunchError, match="block must be"):
        hardware.occupancy(hardware.described("T4"), 0)
    with pytest.raises(gpulab.Unavailable, match="described GPU"):
        hardware.occupancy(Device("llvmpipe", "cpu", ("glsl",)), 64)


HUNGRY = """
extern "C" __global__ void hungry(float* data, int rounds) {
    float kept[COUNT];
    #pragma unroll
    for (int i = 0; i < COUNT; i++) kept[i] = data[i * blockDim.x + threadIdx.x];
    for (int round = 0; round < rounds; round++) {
        #pragma unroll
        for (int i = 0; i < COUNT; i++) kept[i] = kept[i] * kept[(i + 1) % COUNT] + 1.0f;
    }
    #pragma unroll
    for (int i = 0; i < COUNT; i++) data[i * blockDim.x + threadIdx.x] = kept[i];
}
"""


@pytest.mark.gpu
def test_occupancy_equals_the_drivers_answer():
    import cupy

    device = cuda.gpus("cuda")[0][0]
    most = device.properties["max_shared_per_block_optin"]
    blocks = [1, 31, 33, 100, 1000, *range(32, 1025, 32)]
    sizes = [size for size in (0, 1, 128, 129, 5000, 7000, 16384, 30000, 49152, 65536, 100_000, most) if size <= most]
    seen, binding = set(), set()
    for count in (1, 12, 24, 30, 44, 60, 90, 120, 160, 220):
        kernel = cupy.RawKernel(HUNGRY.replace("COUNT", str(count)), "hungry")
        kernel.max_dynamic_shared_size_bytes = most
        seen.add(kernel.num_regs)
        for block, shared in itertools.product(blocks, sizes):
            theirs = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(kernel.kernel.ptr, block, shared)
            ours = hardware.occupancy(device, block, kernel.num_regs, shared)
            assert ours.blocks == theirs, (block, kernel.num_regs, shared, ours)
            binding.update(ours.binding)
    assert len(seen) >= 6 and binding == {"threads", "blocks", "registers", "shared"}


@pytest.mark.gpu
def test_properties_equal_the_runtimes():
    import cupy

    device = cuda.gpus("cuda")[0][0]
    ours, theirs = device.properties, cupy.cuda.runtime.getDeviceProperties(0)
    assert device.name == theirs["name"].decode()
    assert ours["compute_capability"] == (theirs["major"], theirs["minor"])
    for name, their_name in {
        "multiprocessors": "multiProcessorCount",
        "memory_bytes": "totalGlobalMem",
        "memory_bus_bits": "memoryBusWidth",
        "l2_cache_bytes": "l2CacheSize",
        "constant_memory_bytes": "totalConstMem",
        "max_block": "maxThreadsDim",
        "max_grid": "maxGridSize",
        "max_shared_per_block": "sharedMemPerBlock",
        "max_threads_per_multiprocessor": "maxThreadsPerMultiProcessor",
        "max_texture_2d": "maxTexture2D",
    }.items():
        assert ours[name] == theirs[their_name], name
    assert 0 <= hardware.status(device)["memory_used_bytes"] <= 1.1 * ours["memory_bytes"]


@pytest.mark.gpu
def test_discovery_makes_no_context():
    script = """
import ctypes, gpulab
from gpulab.hardware import driver
assert gpulab.devices()[0].kind == "gpu"
flags, active = ctypes.c_uint(), ctypes.c_int()
driver.call("cuDevicePrimaryCtxGetState", driver.handles()[0], ctypes.byref(flags), ctypes.byref(active))
print(active.value)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


@pytest.mark.gpu
def test_one_gpu_is_one_device():
    nvidia = [device for device in gpulab.devices() if device.kind == "gpu" and "NVIDIA" in device.name.upper()]
    assert len(nvidia) == len(cuda.gpus("cuda")[0])
    assert nvidia[0].dialects[:2] == ("cuda", "numba")


def test_a_file_describes_a_gpu_and_a_bad_one_says_what_it_lacks(tmp_path):
    text, path = (catalogue._FOLDER / "h200.toml").read_text(encoding="utf-8"), tmp_path / "mine.toml"
    path.write_text(text.replace('"H200"', '"Mine"'), encoding="utf-8-sig", newline="\r\n")
    mine = hardware.described(path)
    assert (mine.name, mine._rates) == ("NVIDIA Mine (described)", hardware.described("H200")._rates)
    for old, new, words in [
        ("overlap = ", "# ", "overlap"),
        ("l2_cache_bytes = ", "# ", "l2_cache_bytes"),
        ("l1_latency = ", "l1_latency = -", "l1_latency must be above 0"),
        ("[rates]", "[rates", "line"),
    ]:
        path.write_text(text.replace(old, new), encoding="utf-8")
        with pytest.raises(gpulab.LaunchError, match=f"does not describe a GPU.*{words}"):
            hardware.described(path)
