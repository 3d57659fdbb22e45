"""Builds with the user's own compiler, for a device that its runtime reaches.

It is called as its manual says, and given standard SYCL only, so any release will do.
"""

import os
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gpulab.dialects import copies
from gpulab.dialects.compiler_process import ToolFailure
from gpulab.dialects.sycl import building, diagnostics, frontend, functions, toolchain, user_compiler
from gpulab.dialects.sycl.toolchain import NATIVE, RUNNER
from gpulab.dialects.sycl.user_compiler import Compiler
from gpulab.model.errors import Unavailable
from gpulab.model.source import File, Source
from gpulab.toolchains import cache, dependencies, disk

_CURE = f"Set {user_compiler.SWITCH}=0, and gpulab uses a compiler of its own."
_PRELUDE = ("-include", str(RUNNER / "call.hpp"))
_FOR_KERNELS = ("-include", str(NATIVE / "broadcast.hpp"), "-include", str(NATIVE / "printf.hpp"))
# As in frontend.py: no optimiser, and the debug information that names every parameter and lays out every struct.
_DESCRIBED = ("-g", "-fstandalone-debug", "-fdebug-compilation-dir=.", "-Xclang", "-disable-llvm-passes", "-emit-llvm")


def host_ir(source: Source, compiler: Compiler, kind: str) -> str:
    """The host code as LLVM IR, which describes the source's functions."""

    def make() -> bytes:
        options = (*compiler.family.host_only, *_PRELUDE, *_DESCRIBED)
        with disk.temporary_folder() as work, diagnostics.explained(source):
            _compile(source, compiler, kind, work, *options, "-c", "-o", "host.bc")
            return zlib.compress(_disassembled(source, compiler, kind, work, options).encode("utf-8"), 1)

    return zlib.decompress(cache.cached_bytes("sycl-user-host", _key(compiler, source), make)).decode("utf-8")


def kernel_executable(source: Source, compiler: Compiler, kind: str) -> bytes:
    """The runner, with every kernel of the source."""

    def link(callers: Iterable[str]) -> bytes:
        linking = (str(_runner(compiler, kind)), "-Wl,--wrap=main", "-rdynamic", "-ldl", "-s")
        with disk.temporary_folder() as work:
            whole = source.with_text("\n".join([source.text, *callers]))
            _compile(whole, compiler, kind, work, *_PRELUDE, *linking, *_linking(compiler, kind))
            return (work / "program").read_bytes()

    def make() -> bytes:
        found = functions.find(host_ir(source, compiler, kind), source)
        try:
            return link(_caller(function, function.address) for function in found)
        except ToolFailure as failure:
            if diagnostics.OVERLOADED in failure.log:  # perhaps by the C library, as `exp` or `select` is
                with suppress(ToolFailure):
                    return link(_caller(function, function.typed_address) for function in found)
            raise

    with diagnostics.explained(source):
        return cache.cached_bytes("sycl-user-kernels", _key(compiler, source, kind), make)


def program(source: Source, compiler: Compiler, kind: str) -> Path:
    """A folder with `program`, and `builder`, which names the compiler."""

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work, diagnostics.explained(source):
            flags, options = copies.flags(source), compiler.family.routes[kind].options
            folders = [work / str(number) for number in range(len(source.files))]
            for unit, own in zip(source.units, folders, strict=True):
                if frontend.is_c(unit):
                    building.c_object(unit, own)
                else:
                    _compile(unit, compiler, kind, own, *options, *flags, "-c", "-o", "host.o")
            _call(compiler, work, *(str(own / "host.o") for own in folders), *flags, *_linking(compiler, kind))
            shutil.copy(work / "program", folder)
        (folder / "builder").write_text(compiler.name, encoding="ascii")

    return cache.cached_folder("sycl-user-program", _key(compiler, source, kind), build)


def _caller(function: functions.Function, address: str) -> str:
    """An error in it is reported at the function's own line."""
    call = f"::gpulab::call({address}, gpulab_arguments);"
    text = f'extern "C" void {function.caller}(void** gpulab_arguments) {{ {call} }}'
    debug = function.definition.debug
    return copies.marked(File(debug.file and debug.file.name, text), debug.number("line"))


def _disassembled(source: Source, compiler: Compiler, kind: str, work: Path, options: tuple[str, ...]) -> str:
    """Intel's compiler writes IR only as bitcode, and llvmlite reads none newer than itself. The others write text."""
    from llvmlite import binding

    try:
        return str(binding.parse_bitcode((work / "host.bc").read_bytes(), binding.create_context()))
    except RuntimeError:
        pass
    try:
        _compile(source, compiler, kind, work, *options, "-S", "-o", "host.ll")
    except ToolFailure:
        raise Unavailable(
            f"{compiler.path} is newer than the LLVM that reads its output. Run `pip install -U numba`. Or: {_CURE}"
        ) from None
    return (work / "host.ll").read_text(encoding="utf-8")


def _runner(compiler: Compiler, kind: str) -> Path:
    def build(folder: Path) -> None:
        options = compiler.family.routes[kind].options
        options += *toolchain.CLIENT, "-DGPULAB_WALL_CLOCK"
        try:
            _call(compiler, folder, *options, "-c", str(RUNNER / "main.cpp"), "-o", "runner.o")
        except ToolFailure as failure:
            raise Unavailable(str(failure)) from None  # its log is not about the learner's source

    return cache.cached_folder("sycl-user-runner", _key(compiler, kind), build, own=True) / "runner.o"


def _linking(compiler: Compiler, kind: str) -> tuple[str, ...]:
    libraries = (f"-L{compiler.root}/lib", "-Xlinker", "-rpath", "-Xlinker", f"{compiler.root}/lib")
    return *compiler.family.routes[kind].options, *libraries, "-o", "program"


def _compile(source: Source, compiler: Compiler, kind: str, work: Path, *options: str) -> None:
    main, own = copies.write(source, work, ".cpp")
    try:
        _call(compiler, work, str(main), *own, "-MD", "-MF", "kernel.d", *options)
    except ToolFailure:
        _runner(compiler, kind)  # a compiler that cannot build this either is broken, and the source is not to blame
        raise
    searched = dependencies.note_environment([compiler.path])
    system = ("/usr", compiler.root, (compiler.root / "include").resolve().parent)
    copies.note_headers(source, dependencies.listed_in(work / "kernel.d"), searched, system, [compiler.path])


def _call(compiler: Compiler, work: Path, *options: str) -> None:
    headers = (f"-I{compiler.root}/include", f"-I{compiler.root}/include/sycl", *_FOR_KERNELS)
    command = [str(compiler.path), "-O2", "-std=c++17", "-w", "-fno-diagnostics-color", *headers, *options]
    toolchain.execute(command, work, os.environ, _CURE)


def _key(compiler: Compiler, *parts: object) -> tuple[object, ...]:
    identity = (str(compiler.path), compiler.path.stat().st_mtime_ns, user_compiler.output(compiler.path, "--version"))
    return toolchain.key(identity, *parts)
