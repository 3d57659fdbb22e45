"""The shared libraries that stand in for a GPU's under `gpulab exec`, and the hooks that have programs load them."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from gpulab import host
from gpulab.dialects.cuda.programs import libraries
from gpulab.dialects.cuda.programs.compilers import Compilers
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.libraries import StandIn
from gpulab.toolchains import cache, disk, elf

NATIVE = Path(__file__).with_name("native")
_UNSERVED = "unserved.h"


class Library(NamedTuple):
    """One that has been built."""

    stand_in: StandIn
    path: Path

    @property
    def unserved(self) -> set[str]:
        return set(re.findall(r"\((\w+)\)", self.path.with_name(_UNSERVED).read_text(encoding="ascii")))


def stand_ins(real: Installation) -> list[Library]:
    """All of them, built on first use."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda each: Library(each, _built(real, each)), libraries.described()))


def hooks(tools: Compilers, nvcc: Path) -> Path:
    """A folder with audit.so and redirect.so, which every process of the command loads."""

    def build(folder: Path) -> None:
        escaped = "".join(f"\\{byte:03o}" for byte in bytes(nvcc))
        for name in ("audit", "redirect"):
            options = "-Wl,--as-needed", "-x", "c", "-O1", f'-DNVCC="{escaped}"', NATIVE / f"{name}.c", "-ldl"
            tools.build_shared(folder, folder / f"{name}.so", options)

    key = tools.identity, str(nvcc), cache.own_files(NATIVE, "*.c", "../libraries.py")
    return cache.cached_folder("exec-hooks", key, build, own=True)


def _built(real: Installation, stand_in: StandIn) -> Path:
    tools, theirs = real.tools, real.library(stand_in.name)
    soname, served = theirs.name if theirs else stand_in.soname, libraries.compiled(real, stand_in)
    needed = [_built(real, libraries.runtime())] if stand_in.calls_runtime else []

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work:
            for path in (*needed, NATIVE / "connect.cpp", served, *host.NATIVE.glob("*.h")):
                shutil.copy(path, work)
            offered = elf.defined(theirs) if theirs else libraries.declared(real, stand_in)
            rest = sorted({*stand_in.unserved, *offered} - elf.defined(served))
            (work / _UNSERVED).write_text("".join(f"UNSERVED({name})\n" for name in rest), encoding="ascii")
            options = "-std=c++17", "-Xcompiler=-fPIC", "-shared", "-cudart=none", *tools.link_options
            naming = f"-Xlinker=-soname,{soname},--default-symver,-z,nodelete,-s"
            others = "-ldl", "-L.", *(f"-l:{path.name}" for path in needed)
            tools.build(work, soname, [*options, naming, "connect.cpp", served.name, *others])
            for name in soname, _UNSERVED:
                shutil.copy(work / name, folder)

    key = str(served), str(theirs), cache.own_files(NATIVE, "*.cpp", "../libraries.py")
    return cache.cached_folder("stand-in", key, build, own=True) / soname
