"""Compile a shader to SPIR-V, for the simulator."""

import os
import shutil

from gpulab import toolchains
from gpulab.dialects import compiler_process
from gpulab.dialects.build_cache import BuildCache
from gpulab.dialects.glsl.diagnostics import compile_error
from gpulab.model.errors import Unavailable
from gpulab.model.source import Source
from gpulab.toolchains import Toolchain, disk

_PROGRAMS = ("glslangValidator", "spirv-opt")
_BINARIES = "Library/bin" if os.name == "nt" else "bin"
GLSLANG = Toolchain(
    "glslang",
    specs=("glslang >=15,<17", "spirv-tools >=2025,<2027"),
    purpose="trace GLSL",
    provides=tuple(f"{_BINARIES}/{program}*" for program in _PROGRAMS),
    platforms=("linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64"),
)
# For OpenGL, in the first SPIR-V with subgroups; with line numbers; numbering the uniforms and bindings itself.
_COMPILE = ("--target-env", "opengl", "--target-env", "spirv1.3", "-g", "--aml", "--amb", "-S", "comp")
_OPTIMIZE = ("-O", "--skip-validation")

BUILDS = BuildCache("glsl", products=("as written", "optimized"), recipe=("glsl/*.py", "../model/comments.py"))


def find() -> tuple[str, ...] | None:
    """Where glslang and spirv-opt are. It installs nothing."""
    prefix = toolchains.find(GLSLANG)
    if prefix is None and toolchains.building_store():
        return None
    found = [shutil.which(program, path=prefix / _BINARIES if prefix else None) for program in _PROGRAMS]
    return tuple(filter(None, found)) if all(found) else None


def ensure() -> tuple[str, ...]:
    """Where glslang and spirv-opt are, once they have been installed if need be."""
    if not find():
        toolchains.ensure(GLSLANG)
    if found := find():
        return found
    raise Unavailable("glslang is installed but cannot be run. Is gpulab's cache on a disk that forbids programs?")


def as_written(text: str, source: Source) -> bytes:
    """The SPIR-V of `text`, unoptimised. That is the learner's `source` made plain GL, on the same lines."""
    try:
        return BUILDS.get("as written", source, lambda: _run(ensure()[0], _COMPILE, text.encode("utf-8", "replace")))
    except compiler_process.ToolFailure as failure:
        raise compile_error(failure.log, source.text, "glslang") from None


def optimized(binary: bytes, source: Source) -> bytes:
    """That SPIR-V with functions inlined, variables in registers and dead code removed, as a driver would have it."""
    return BUILDS.get("optimized", source, lambda: _run(ensure()[1], _OPTIMIZE, binary))


def _run(program: str, options: tuple[str, ...], data: bytes) -> bytes:
    """What a program makes of a file."""
    with disk.temporary_folder() as folder:
        (folder / "shader").write_bytes(data)
        command = [program, *options, "shader", "-o", "result"]
        compiler_process.output(command, folder, "glsl", failure="failed on this shader, so it cannot be simulated")
        return (folder / "result").read_bytes()
