"""Builds whole CUDA C++ programs with nvcc: `objects` compiles each file, and `linking` joins them.

A build for the simulator is also linked against NVIDIA's runtime, so that a machine with a GPU and no compiler can
run it from the cache.
"""

import functools
import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from gpulab import host
from gpulab.dialects import copies
from gpulab.dialects.cuda.diagnostics import check_paste
from gpulab.dialects.cuda.programs import compilers, libraries, linking, objects
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.objects import SIMULATED
from gpulab.hardware import cuda as hardware
from gpulab.host import lines
from gpulab.model.device import Device, Missing
from gpulab.model.errors import NotSimulated
from gpulab.model.source import Source
from gpulab.toolchains import cache, dependencies

_MAJOR = 13  # the runtime library serves the private calls of this major version of nvcc
# gpulab chooses the architecture, the debug information, the runtime and the output.
_OURS = re.compile(
    r"\0(?:(?:-arch|-code|-gencode|-cudart|-o|--gpu-architecture|--gpu-code|--generate-code|--cudart)[=\0][^\0]*"
    r"|-G|--device-debug|-lineinfo|-c|-lcudart(?:_static)?|-lcudadevrt|-lnvToolsExt)(?![^\0])"
)
_RELOCATABLE = re.compile(r"\0(?:-dc|--device-c|(?:-rdc|--relocatable-device-code)[=\0]true)(?![^\0])")
_FOR_THE_LINKER = re.compile(r"-[lL].*|.*\.(?:o|a|so)")


def build(source: Source, device: Device) -> Path:
    """The key holds no compiler, so that what one machine built is found by another that has none."""
    for file in source.files:
        check_paste(file)
    key = (_recipe(), source)
    if device.kind == "sim":
        return cache.cached_folder("cuda-program", key, functools.partial(_build, source, (_MAJOR,), SIMULATED))
    capability = tuple(device.properties["compute_capability"])
    driver = tuple(device.properties["driver_cuda_version"])
    folder = cache.stored_folder("cuda-program", key)
    if (
        folder
        and (folder / "native").is_file()
        and capability >= (8, 0)
        and driver >= tuple(map(int, _read(folder / "nvcc.txt").split(".")))
    ):
        return folder
    majors = compilers.majors_for(device)
    architecture = "sm_{}{}".format(*capability)
    native = functools.partial(_build, source, majors, architecture)
    return cache.cached_folder("cuda-program", (*key, architecture, majors), native)


def startup(source: Source, folder: Path, device: Device) -> host.Startup:
    if device.kind != "sim":
        return host.Startup([str(folder / "native")], hardware.only(device, "cuda"))
    if (folder / "unsupported.txt").is_file():
        raise NotSimulated(_read(folder / "unsupported.txt"))
    return host.Startup(
        [str(folder / "simulated")],
        linking.environment(folder),
        load=functools.partial(linking.load, folder),
        locate=lines.locator(folder),
    )


def setup() -> None:
    """Install the compilers if the machine lacks them, and build the runtime library."""
    host.require_linux()
    libraries.compiled(Installation.of(compilers.choose((_MAJOR,), SIMULATED)), libraries.runtime())


def missing() -> list[Missing]:
    """What `gpulab doctor` says of whole programs."""
    if sys.platform.startswith("linux") and compilers.installed((_MAJOR,)):
        return []
    lacking = compilers.GXX if compilers.system_nvccs() and not compilers.system_gxx() else compilers.NVCC[_MAJOR]
    return [lacking.missing("cuda", "whole programs")]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _recipe() -> tuple[str, ...]:
    shared = "../../copies.py", "../../../host/lines.py", "../../../sim/frontend/ptx/lines.py"
    ours = cache.own_files(Path(__file__).parent, "*.py", "../*.py", "../include/*", *shared)
    return ours, libraries.sources_key(*libraries.described()), platform.machine()


def _build(source: Source, majors: Sequence[int], architecture: str, folder: Path) -> None:
    """Device code is compiled to be relocatable only if that was asked for, or if one file uses another's."""
    real = Installation.of(compilers.choose(majors, architecture))
    given = "".join(f"\0{flag}" for flag in copies.flags(source))
    flags = _RELOCATABLE.sub("\0-rdc=true", _OURS.sub("", given)).split("\0")[1:]
    try:
        inputs = _objects(source, flags, real, architecture)
    except objects.NeedsRelocation:
        flags.append("-rdc=true")
        inputs = _objects(source, flags, real, architecture)
    linking.link(source, inputs, flags, real, architecture, folder)
    (folder / "nvcc.txt").write_text("{}.{}".format(*real.tools.version), encoding="utf-8")


def _objects(source: Source, flags: Sequence[str], real: Installation, architecture: str) -> list[Path]:
    """Each is cached, so an edit to one file compiles only that."""
    suffixes, flags = _languages(source), [flag for flag in flags if not _FOR_THE_LINKER.fullmatch(flag)]
    among_others = suffixes.count(".cu") > 1 and not objects.is_relocatable(flags)

    def cached(unit: Source, suffix: str) -> Path:
        def make(folder: Path) -> None:
            dependencies.note_files(filter(os.path.isfile, flags))  # such as a header for -include
            objects.compile(unit, suffix, flags, real, architecture, folder / "unit.o", among_others)

        key = _recipe(), real.tools.identity, unit._replace(flags=tuple(flags)), suffix, architecture, among_others
        return cache.cached_folder("cuda-object", key, make) / "unit.o"

    return list(map(cached, source.units, suffixes))


def _languages(source: Source) -> list[str]:
    """Each file's, as a suffix. A C++ file is host code only beside a .cu file, and a lone file is always CUDA."""
    names = [copies.name_of(file).lower() for file in source.files]
    cpp = ".cpp" if any(name.endswith(".cu") for name in names) else ".cu"
    known = {".c": ".c" if len(names) > 1 else ".cu", ".cpp": cpp, ".cc": cpp, ".cxx": cpp}
    return [known.get(Path(name).suffix, ".cu") for name in names]
