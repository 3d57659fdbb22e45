"""The libraries that stand in for NVIDIA's when a program runs on the simulator.

Each is a folder of host/native with a library.toml, whose keys are the fields of `StandIn`. Its .cpp files are compiled
as one, and call the simulator through client.h. Its include folder has the headers that a toolkit may lack.
"""

import functools
import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpulab import host
from gpulab.dialects.cuda.programs.compilers import for_host
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.toolchains import cache, disk


@dataclass(frozen=True)
class StandIn:
    folder: Path
    name: str  # as -l takes it
    soname: str = ""  # what programs load it by, if the toolkit may lack the real one
    functions: str = ""  # a pattern for how their names begin: a program that calls one needs no -l
    unserved: Sequence[str] = ()  # names of more functions that it lacks; those of the real library are found anyway
    header: str = ""  # declares all of its functions, if it is the driver's and so in no toolkit
    calls_runtime: bool = False
    # For programs on the simulator. {real} is the path of NVIDIA's library.
    environment: Mapping[str, str] = field(default_factory=dict)

    def variables(self, real: Installation) -> dict[str, str]:
        return {name: value.format(real=real.library(self.name) or "") for name, value in self.environment.items()}

    def has(self, function: str) -> bool:
        return bool(self.functions and re.match(self.functions, function))


@functools.cache
def described() -> tuple[StandIn, ...]:
    files = sorted(host.NATIVE.glob("*/library.toml"))
    return tuple(StandIn(path.parent, **tomllib.loads(path.read_text(encoding="utf-8"))) for path in files)


def runtime() -> StandIn:
    return next(each for each in described() if each.name == "cudart")


def used(called: set[str], flags: Sequence[str]) -> list[StandIn]:
    """Those beside the runtime that a program calls, or asks for."""
    others = (each for each in described() if each is not runtime())
    return [each for each in others if f"-l{each.name}" in flags or any(map(each.has, called))]


def is_nvidias(function: str) -> bool:
    return any(each.has(function) for each in described())


def needing_a_gpu(functions: Iterable[str]) -> list[str]:
    """Those of NVIDIA's other libraries. A whole toolkit links them, and they would fail with no reason given."""
    return sorted(filter(re.compile(r"(cufft|cusparse|cusolver|cudnn|cublasLt|nccl|npp[is])[A-Z]").match, functions))


def nvidias(real: Installation, stand_in: StandIn) -> list[str]:
    """nvcc's options that link the real library."""
    if path := real.library(stand_in.name):
        return [f"-L{path.parent}", f"-l:{path.name}", f"-Xlinker=-rpath,{path.parent}"]
    folders = [f"-L{stub(real, stand_in).parent}"] if stand_in.header else []
    return [*folders, f"-l:{stand_in.soname}"]


def declared(real: Installation, stand_in: StandIn) -> set[str]:
    """The functions of its header, in each of their versions."""
    text = (real.headers / stand_in.header).read_text(encoding="latin-1") if stand_in.header else ""
    names = re.findall(r"(?:CUDAAPI\s+|^\s*#define\s+\w+\s+(?:\w+\()?)(\w+)", text, re.MULTILINE)
    return {name for name in names if stand_in.has(name)}


def stub(real: Installation, stand_in: StandIn) -> Path:
    """A library of empty functions for the linker, so that a machine with no driver can build for one that has it."""
    names = sorted({*declared(real, stand_in), *stand_in.unserved})

    def make(folder: Path) -> None:
        (folder / "stub.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names), encoding="ascii")
        options = "-x", "c", "stub.c", "-nostdlib", f"-Wl,-soname,{stand_in.soname}"
        real.tools.build_shared(folder, folder / stand_in.soname, options)

    return cache.cached_folder("cuda-stub", (real.tools.identity, names), make, own=True) / stand_in.soname


def header_folders(real: Installation) -> list[Path]:
    """Where to look for a header that the toolkit lacks. The runtime's come before the toolkit's instead."""
    ours = (path for each in described() if each is not runtime() for path in each.folder.glob("include"))
    return [*real.in_wheels("include"), *ours]


def sources_key(*stand_ins: StandIn) -> str:
    return cache.own_files(host.NATIVE, "*.h", "cuda/*.h", *(f"{each.folder.name}/**/*" for each in stand_ins))


def compiled(real: Installation, stand_in: StandIn) -> Path:
    """Its object file, which suits an executable and a shared library alike."""

    def make(folder: Path) -> None:
        with disk.temporary_folder() as work:
            shutil.copytree(host.NATIVE, work, dirs_exist_ok=True, copy_function=shutil.copyfile)
            parts = (path.relative_to(host.NATIVE) for path in sorted(stand_in.folder.glob("*.cpp")))
            (work / "all.cpp").write_text("".join(f'#include "{part}"\n' for part in parts), encoding="utf-8")
            options = ["-fPIC", "-iquote.", *(f"-idirafter{path}" for path in header_folders(real))]
            name = f"lib{stand_in.name}.o"
            real.tools.build(work, name, ["-c", "-std=c++17", for_host(options, work / "options.txt"), "all.cpp"])
            shutil.copyfile(work / name, folder / "library.o")

    key = real.tools.identity, sources_key(stand_in)
    return cache.cached_folder("cuda-library", key, make, own=True) / "library.o"
