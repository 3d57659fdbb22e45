"""Find the GL drivers on this machine, and fetch Mesa's llvmpipe where there is none."""

import ctypes.util
import functools
import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gpulab import toolchains, worker
from gpulab.dialects.glsl import running, toolchain
from gpulab.model.device import Device, Missing
from gpulab.model.errors import Error
from gpulab.toolchains import Toolchain, cache

MESA = Toolchain(
    "mesa",
    specs=("mesalib >=26,<27", "libegl >=1.7,<2", "libgl >=1.7,<2"),
    purpose="run GLSL on the CPU",
    provides=("lib/libEGL.so.1", "lib/libGL.so.1", "lib/libEGL_mesa.so.0", "share/glvnd/egl_vendor.d/*.json"),
)

# EGL's loader finds each vendor's driver through a small JSON file.
_VENDOR_FILES = "__EGL_VENDOR_LIBRARY_FILENAMES"
_VENDOR_FOLDERS = ("/etc", "/usr/share", "/usr/local/share", "/usr/local/nvidia/share")
_NVIDIA_DRIVER = "libEGL_nvidia.so.0"
_USERS_VENDOR_FILES = os.environ.get(_VENDOR_FILES)  # read before `expose_runtimes` changes it
_PAST_THE_LAST = re.compile(r"requested device index|eglQueryDevicesEXT")
_MOST_DEVICES = 32
_PROBE_SECONDS = 60.0

Runtime = tuple[tuple[str, str], ...]  # the environment variables that select one set of GL libraries


def discover() -> tuple[list[Device], list[Missing]]:
    """The GPUs and the CPU runtime, and what is missing."""
    devices, missing = _survey()
    return devices, missing if toolchain.find() else [*missing, toolchain.GLSLANG.missing("glsl", "the simulator")]


def _survey() -> tuple[list[Device], list[Missing]]:
    """The devices of the machine's own drivers, and then conda-forge's llvmpipe if they have no CPU device."""
    if sys.platform == "darwin":
        why = "macOS stops at OpenGL 4.1, which has no compute shaders"
        return [], [Missing("glsl", "a GPU or the CPU", why, 'Use trace(), or run(device="sim").')]
    prefix = toolchains.find(MESA)
    machine = None if toolchains.building_store() else _machine_runtime(prefix)
    devices, failures = _probe(machine) if machine is not None else ((), ())
    if prefix and not any(device.kind == "cpu" for device in devices):
        more, more_failures = _probe(_runtime(prefix, _vendor_files(prefix / "share")))
        devices, failures = devices + more, failures + more_failures
    missing = []
    if not any(device.kind == "gpu" for device in devices):
        missing.append(Missing("glsl", "a GPU", *_why_no_gpu(machine is not None, failures)))
    if not any(device.kind == "cpu" for device in devices):
        why, fix = f"Mesa's llvmpipe does not start ({'; '.join(failures)})", f"Delete {prefix}, and use GLSL again."
        missing.append(Missing("glsl", "the CPU", why, fix) if prefix else MESA.missing("glsl", "the CPU"))
    return sorted(devices, key=lambda d: (d.kind != "gpu", bool(d.properties.get("integrated")))), missing


def setup() -> None:
    """Install glslang, and llvmpipe unless the machine has its own."""
    toolchain.ensure()
    if MESA.supported and not any(device.kind == "cpu" for device in discover()[0]):
        toolchains.ensure(MESA)


def environment(device: Device) -> Mapping[str, str]:
    """What the worker for this device must have set before it loads GL."""
    return dict(device._addresses["glsl"][0])


def expose_runtimes() -> None:
    """Point a learner's own `moderngl.create_standalone_context(backend="egl")` at gpulab's first choice."""
    if not discover()[0] and MESA.supported:
        toolchains.ensure(MESA)
    for device in discover()[0][:1]:
        runtime, index = device._addresses["glsl"]
        os.environ.update(runtime)
        os.environ.setdefault("GLCONTEXT_DEVICE_INDEX", str(index))


def _machine_runtime(mesa: Path | None) -> Runtime | None:
    """The machine's drivers. A container often has NVIDIA's but no loader, and then conda-forge's will do."""
    if os.name == "nt":
        return ()
    if _library("EGL") and _library("GL"):
        return _runtime(None, _machine_vendor_files())
    return _runtime(mesa, _machine_vendor_files()) if mesa and _has_nvidia_driver() else None


def _runtime(prefix: Path | None, vendor_files: list[str]) -> Runtime:
    egl, gl = (str(prefix / "lib" / f"lib{name}.so.1") if prefix else _library(name) for name in ("EGL", "GL"))
    return (
        ("GLCONTEXT_LINUX_LIBEGL", egl),
        ("GLCONTEXT_LINUX_LIBGL", gl),
        (_VENDOR_FILES, ":".join(vendor_files)),
        ("MESA_GLSL_VERSION_OVERRIDE", "460"),  # older Mesa can compile it, but only claims 4.50
    )


@functools.cache
def _library(name: str) -> str:
    return ctypes.util.find_library(name) or ""


def _vendor_files(share: Path) -> list[str]:
    return sorted(map(str, share.glob("glvnd/egl_vendor.d/*.json")))


def _machine_vendor_files() -> list[str]:
    if _USERS_VENDOR_FILES is not None:
        return [_USERS_VENDOR_FILES]
    by_name = {Path(file).name: file for folder in _VENDOR_FOLDERS[::-1] for file in _vendor_files(Path(folder))}
    if not any("nvidia" in name for name in by_name) and _has_nvidia_driver():
        text = json.dumps({"file_format_version": "1.0.0", "ICD": {"library_path": _NVIDIA_DRIVER}})
        name = "10_nvidia.json"
        folder = cache.cached_folder("egl", (text,), lambda new: (new / name).write_text(text, "utf-8"), own=True)
        by_name[name] = str(folder / name)
    return [by_name[name] for name in sorted(by_name)]


def _has_nvidia_driver() -> bool:
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return any(os.path.exists(Path(folder, _NVIDIA_DRIVER)) for folder in folders) or bool(_library("EGL_nvidia"))


@functools.cache
def _probe(runtime: Runtime) -> tuple[tuple[Device, ...], tuple[str, ...]]:
    """The devices that make a GL 4.3 context, and why the others do not. A driver may crash, so a worker asks."""
    devices: dict[tuple[str, str | None], Device] = {}
    failures = []
    for index in range(1 if os.name == "nt" else _MOST_DEVICES):
        try:
            reply = worker.call(running.probe, index, key="glsl", environment=dict(runtime), timeout=_PROBE_SECONDS)
        except Error as error:
            if _PAST_THE_LAST.search(str(error)):
                break
            if (reason := str(error).partition("\n")[0]) not in failures:
                failures.append(reason)
            elif not reason.startswith("egl"):  # the libraries are at fault, not one device
                break
        else:
            device = replace(reply.value, _addresses={"glsl": (runtime, index)})
            devices.setdefault((device.name, device.properties.get("uuid")), device)
    return tuple(devices.values()), tuple(failures)


def _why_no_gpu(has_loader: bool, failures: tuple[str, ...]) -> tuple[str, str]:
    if not has_loader:
        fix = "With a GPU, install its driver and libEGL (`sudo apt install libegl1 libgl1`, or `gpulab setup glsl`)."
        return "this machine has no libEGL and libGL", fix
    if os.path.exists("/dev/nvidiactl") and not _has_nvidia_driver():
        fix = "Install the driver's libnvidia-gl package; start a container with NVIDIA_DRIVER_CAPABILITIES=all."
        return "NVIDIA's driver is here without its OpenGL part", fix
    if any(not os.access(node, os.R_OK | os.W_OK) for node in Path("/dev/dri").glob("renderD*")):
        return "you may not open /dev/dri", "Join its group (`sudo usermod -aG render $USER`), and log in again."
    if failures:
        return f"no driver gave an OpenGL 4.3 context ({'; '.join(failures)})", "Update the GPU's driver."
    return "no GL driver here reports one", "If there is a GPU, install its maker's driver."
