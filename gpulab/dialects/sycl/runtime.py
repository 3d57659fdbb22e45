"""What a built program needs beside it: the SYCL library, and a Unified Runtime for its device."""

from pathlib import Path

from gpulab import host
from gpulab.dialects.sycl import toolchain, user_compiler
from gpulab.dialects.sycl.toolchain import DPCPP
from gpulab.model.device import Device
from gpulab.toolchains import ahead, cache, ensure

_SOURCES = host.NATIVE / "sycl"
_LIBRARY = ("-shared", "-fPIC", "-O1", "-s", *toolchain.CLIENT, "-ldl", "-pthread")
_RANGE_CHECK = "libgpulab_range_check.so"

ACCESSOR_HINT = (
    "Is a sycl::host_accessor still alive when you submit? "
    "A kernel that uses its buffer waits until it is destroyed: put it inside { }."
)
TIMEOUT_HINT = f"Does every loop end? {ACCESSOR_HINT}"


def bridge(*more: Path) -> Path:
    """A folder with the bridge, under the name of the loader that it replaces, and the libraries that use it.

    That is the whole runtime for a GPU or the simulator, so a copy of the cache runs with no compiler. `more` are
    further sources for the bridge.
    """

    def build(folder: Path) -> None:
        sources: list[str | Path] = [_SOURCES / "bridge.cpp", *more, "-x", "c", _SOURCES / "unsupported.c"]
        linking = (f"-Wl,--version-script={_SOURCES / 'exports.map'}", "-Wl,-soname,libur_loader.so.0")
        toolchain.driver(*_LIBRARY, *sources, *linking, "-o", "libur_loader.so.0", cwd=folder)
        gnu = toolchain.tools() / "lib"
        for library in toolchain.prefix() / "lib/libsycl.so.8", gnu / "libstdc++.so.6", gnu / "libgcc_s.so.1":
            toolchain.call("llvm-objcopy", "--strip-unneeded", library, library.name, cwd=folder)

    key = _key(), [cache.own_files(source.parent, "*.cpp") for source in more]
    return cache.cached_folder("sycl-runtime", key, build, own=True)


def range_check() -> Path:
    """A folder with the library of range_check.cpp, for the CPU."""

    def build(folder: Path) -> None:
        toolchain.driver(*_LIBRARY, _SOURCES / "range_check.cpp", "-o", _RANGE_CHECK, cwd=folder)

    return cache.cached_folder("sycl-range-check", _key(), build, own=True)


def _key() -> object:
    return toolchain.files_key("runtime.py"), cache.own_files(_SOURCES, "*")


def environment(device: Device, builder: str = "") -> dict[str, str]:
    """The variables under which a program sees this device and no other. `builder` may name the user's compiler."""
    if builder in user_compiler.FAMILIES and device.kind != "sim":
        return user_compiler.environment(builder, device)
    if device.kind == "cpu":
        settings = {"ONEAPI_DEVICE_SELECTOR": "opencl:cpu", "LD_PRELOAD": _RANGE_CHECK}
        theirs = toolchain.user_dpcpp()
        if theirs and theirs.reaches("cpu"):
            root = theirs.root
        else:
            root = ensure(DPCPP)
            settings["OCL_ICD_VENDORS"] = str(root / "etc/OpenCL/vendors")
        libraries = [range_check(), root / "lib", toolchain.tools() / "lib"]
    else:
        settings = {"ONEAPI_DEVICE_SELECTOR": "cuda:*"}
        if device.kind == "gpu":  # without this, the bridge leads to the simulator
            settings["GPULAB_SYCL_GPU"] = str(device._addresses.get("sycl", 0))
        else:
            settings["LD_PRELOAD"] = "libur_loader.so.0"  # for ownership.hpp
        # SYCL rounds an awkward range up to a multiple of 32. This makes it 256, for work-groups of that size.
        settings |= {"SYCL_PARALLEL_FOR_RANGE_ROUNDING_PARAMS": "32:256:1024", "SYCL_CACHE_PERSISTENT": "0"}
        libraries = [bridge()]
    return settings | ahead("LD_LIBRARY_PATH", *libraries)
