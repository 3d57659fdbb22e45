"""Find clang, and run it."""

import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from gpulab import toolchains
from gpulab.dialects import compiler_process, copies
from gpulab.dialects.opencl.diagnostics import compile_error
from gpulab.model.source import Source
from gpulab.toolchains import dependencies, disk

# Earlier versions crash on a `local` pointer parameter.
VERSION = 23
CLANG = toolchains.Toolchain(
    "clang",
    specs=(f"clang-{VERSION} >={VERSION}.1,<{VERSION + 1}",),
    purpose="compile OpenCL C for the simulator",
    provides=(f"Library/bin/clang-{VERSION}.exe" if sys.platform == "win32" else f"bin/clang-{VERSION}",),
    platforms=("linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64"),
)

TARGET = ("--no-default-config", "--target=nvptx64-nvidia-nvcl", "-march=sm_80", "--cuda-feature=+ptx70", "-nogpulib")
LANGUAGE = (
    *("-x", "cl", "-cl-std=CL1.2", "-nostdlibinc", "-w", "-D__IMAGE_SUPPORT__=1"),
    *("-Xclang", "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"),
)


def find() -> str | None:
    """The machine's own clang if it is the right version, or else the one that gpulab installed."""
    own = None if toolchains.building_store() else shutil.which(f"clang-{VERSION}")
    prefix = toolchains.find(CLANG)
    return own or (str(prefix / CLANG.provides[0]) if prefix else None)


def may_read_files(text: str) -> bool:
    """Might this text make a compiler open a file?"""
    return re.search(r"(#|%:|__has_)(\s|/\*.*?\*/)*(include|import|embed)", text.replace("\\\n", "")) is not None


def ensure() -> str:
    """clang, installed first if need be."""
    return find() or str(toolchains.ensure(CLANG) / CLANG.provides[0])


def run(options: Sequence[str], text: str, source: Source | None = None) -> bytes:
    """What clang makes of a text that reads no file of the learner's. Its complaints are about `source`, if given."""
    with disk.temporary_folder() as folder:
        (folder / "kernel.cl").write_bytes(text.encode("utf-8", "replace"))
        return _run([*options, "kernel.cl"], folder, source)


def run_on(options: Sequence[str], code: Source, source: Source) -> bytes:
    """What clang makes of `code`, which is the device's part of `source`."""
    with disk.temporary_folder() as folder:
        main, own = copies.write(code, folder, ".cl")
        try:
            return _run([*options, *own, "-MMD", "-MF", "kernel.d", str(main.relative_to(folder))], folder, source)
        finally:
            if may_read_files(code.text):
                searched = dependencies.note_environment([ensure()])
                copies.note_headers(code, dependencies.listed_in(folder / "kernel.d"), searched)


def _run(options: Sequence[str], folder: Path, source: Source | None) -> bytes:
    command = [ensure(), *TARGET, "-fno-crash-diagnostics", "-fdebug-compilation-dir=.", *options, "-o", "-"]
    try:
        return compiler_process.output(command, folder, "opencl", failure="could not build OpenCL's built-in functions")
    except compiler_process.ToolFailure as failure:
        if source is None:
            raise
        raise compile_error(failure.log, source, copies.finder(source)) from None
