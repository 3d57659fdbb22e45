"""Finds the user's own SYCL compiler, and which devices its runtime reaches."""

import functools
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gpulab.dialects import compiler_process
from gpulab.model.device import Device
from gpulab.toolchains import building_store

SWITCH = "GPULAB_OWN_SYCL"  # "0" hides the user's compilers
# The grader's sandbox sets this. There only an icpx that toolchain.py drives is used, so that one release judges
# everyone, and since a lister that cannot read /proc/self/maps never ends.
CONFINED = "GPULAB_CONFINED"

output = functools.cache(compiler_process.answer)


@dataclass(frozen=True)
class Route:
    """How one compiler reaches one kind of device."""

    listed_as: str  # a pattern for its lister's output
    options: tuple[str, ...]
    environment: Mapping[str, str]


@dataclass(frozen=True)
class Family:
    """How to drive the compilers of one name."""

    lister: tuple[str, ...]  # a program beside the compiler that lists its devices
    host_only: tuple[str, ...]  # options that compile a source for no device
    routes: Mapping[str, Route]


def _dpcpp(*options: str) -> Family:
    cpu = Route("opencl:cpu", options, {"ONEAPI_DEVICE_SELECTOR": "opencl:cpu"})
    gpu = Route("cuda:gpu", (*options, "-fsycl-targets=nvptx64-nvidia-cuda"), {"ONEAPI_DEVICE_SELECTOR": "cuda:*"})
    return Family(("sycl-ls",), ("-Xclang", "-fsycl-is-host"), {"cpu": cpu, "gpu": gpu})


FAMILIES = {
    "icpx": _dpcpp("-fsycl", "-fp-model=precise"),
    "clang++": _dpcpp("-fsycl"),
    "acpp": Family(
        ("acpp-info", "-l"),
        ("--acpp-targets=omp",),
        {
            "cpu": Route(r"OpenMP\s+Found device", (), {"ACPP_VISIBILITY_MASK": "omp"}),
            "gpu": Route(r"CUDA\s+Found device", (), {"ACPP_VISIBILITY_MASK": "cuda"}),
        },
    ),
}


@dataclass(frozen=True)
class Compiler:
    """One that is on the PATH, with a lister beside it. An ordinary clang++ has none."""

    name: str  # its key in FAMILIES
    path: Path
    lister: Path

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def root(self) -> Path:
        """The folder that holds its bin, include and lib."""
        return self.lister.parents[1]

    def reaches(self, kind: str) -> bool:
        """Does its own runtime see a device of this kind?"""
        route = self.family.routes.get(kind)
        return route is not None and bool(re.search(route.listed_as, output(self.lister, *self.family.lister[1:])))


def compilers() -> list[Compiler]:
    """Those on the PATH. A store must serve other machines, so none counts while one is built."""
    if building_store() or os.environ.get(SWITCH) == "0":
        return []
    found = []
    for name, family in FAMILIES.items():
        if path := shutil.which(name):
            listers = (place.with_name(family.lister[0]) for place in (Path(path).resolve(), Path(path).absolute()))
            found += [Compiler(name, Path(path).absolute(), lister) for lister in listers if lister.is_file()][:1]
    return found


def reaching(kind: str) -> Compiler | None:
    """The first whose runtime sees a device of this kind."""
    if CONFINED in os.environ:
        return None
    return next((compiler for compiler in compilers() if compiler.reaches(kind)), None)


def environment(name: str, device: Device) -> dict[str, str]:
    """The variables under which a program that the compiler of this name built sees this device."""
    settings = dict(FAMILIES[name].routes[device.kind].environment)
    if device.kind == "gpu":
        ordinal, visible = int(device._addresses.get("sycl", 0)), os.environ.get("CUDA_VISIBLE_DEVICES")
        settings["CUDA_VISIBLE_DEVICES"] = visible.split(",")[ordinal] if visible else str(ordinal)
    return settings
