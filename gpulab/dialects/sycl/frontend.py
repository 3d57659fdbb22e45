"""The two passes over a SYCL translation unit: one for the device, then one for the host.

Parsing <sycl/sycl.hpp> is most of a compile, and the driver will not precompile it. So the front end is called
directly, with a precompiled header for each target.
"""

import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gpulab.dialects import copies
from gpulab.dialects.sycl import diagnostics, toolchain
from gpulab.dialects.sycl.toolchain import HOST, NATIVE, RUNNER
from gpulab.model.source import Source
from gpulab.toolchains import cache, dependencies, disk


@dataclass(frozen=True)
class Target:
    """What a pass compiles for."""

    name: str
    options: tuple[str, ...]


def ptx(architecture: int) -> Target:
    """PTX 7.0 is CUDA 11's, so every driver takes it, and compiles it for any GPU from this architecture on."""
    machine = ("-triple", "nvptx64-nvidia-cuda", "-target-cpu", f"sm_{architecture}", "-target-feature", "+ptx70")
    arithmetic = ("-fnative-half-type", "-ffp-contract=fast", "-fcuda-prec-sqrt")
    return Target(f"sm_{architecture}", (*machine, *_DEVICE, *arithmetic))


_DEVICE = ("-aux-triple", HOST, "-fsycl-is-device", "-fdeclare-spirv-builtins")
PTX = ptx(70)
SPIRV = Target(
    "spirv",
    ("-triple", "spir64-unknown-unknown", *_DEVICE, "-ffp-contract=on", "-fno-offload-use-alloca-addrspace-for-srets"),
)
X86 = Target(
    "host",
    (
        *("-triple", HOST, "-target-cpu", "x86-64", "-fsycl-is-host", "-mconstructor-aliases", "-funwind-tables=2"),
        *("-mrelocation-model", "pic", "-pic-level", "2", "-pic-is-pie", "-fmath-errno"),
    ),
)

_LANGUAGE = (
    *("-std=c++17", "-sycl-std=2020", "-O2", "-fgnuc-version=4.2.1", "-fclang-abi-compat=17", "-fgpu-rdc"),
    *("-fcxx-exceptions", "-fexceptions", "-fsycl-unique-prefix=gpulab", "-D__SYCL_ANY_DEVICE_HAS_ANY_ASPECT__=1"),
    *("-disable-free", "-disable-llvm-verifier", "-fdebug-compilation-dir=.", "-w"),
)
# No optimiser yet, and full debug information: the later steps read names and lines from it.
_AS_WRITTEN = ("-disable-llvm-passes", "-debug-info-kind=limited", "-emit-llvm-bc")


def precompiled_header(target: Target) -> Path:
    """It holds paths of this machine, so unlike the rest of the cache it is made again after a move."""

    def build(folder: Path) -> None:
        options = ("-emit-pch", "-fpch-instantiate-templates", "-fno-pch-timestamp", "-x", "c++-header")
        toolchain.call("clang", *_command(target), *options, NATIVE / "prelude.hpp", "-o", "sycl.pch", cwd=folder)

    parts = (
        toolchain.files_key("frontend.py"),
        target.options,
        str(toolchain.prefix()),
        str(toolchain.tools()),
        str(NATIVE),
    )
    return cache.cached_folder("sycl-headers", parts, build, own=True) / "sycl.pch"


def warm(*targets: Target) -> None:
    """Make precompiled headers side by side."""
    toolchain.tools()
    with ThreadPoolExecutor() as pool:
        list(pool.map(precompiled_header, targets))


def device_code(source: Source, target: Target) -> Path:
    """A folder with device.bc, and header.h and footer.h, which describe its kernels to the host pass."""

    def build(folder: Path) -> None:
        warm(target, X86)
        output = ("-mllvm", "-sycl-opt", "-emit-llvm-bc") if target == SPIRV else _AS_WRITTEN
        described = ("-fsycl-int-header=header.h", "-fsycl-int-footer=footer.h")
        added = ("-include", NATIVE / "reflection.hpp", "-include", NATIVE / "printf.hpp")
        _pass(source, target, folder, *added, *described, *output, "-o", "device.bc")

    return cache.cached_folder("sycl-device", toolchain.key(source, target.options), build)


def host_ir(source: Source, every_type: bool = False) -> str:
    """The host code as LLVM IR. It is the same for every target."""
    more = ["-debug-info-kind=standalone"] if every_type else []

    def make() -> bytes:
        with disk.temporary_folder() as folder:
            _host_pass(source, PTX, folder, *_AS_WRITTEN, *more, "-o", "host.bc")
            toolchain.call("llvm-dis", "host.bc", cwd=folder)
            return zlib.compress((folder / "host.ll").read_bytes(), 1)

    return zlib.decompress(cache.cached_bytes("sycl-host", toolchain.key(source, *more), make)).decode("utf-8")


def host_object(source: Source, target: Target, folder: Path) -> Path:
    """Write host.o: optimised, since a whole program may time a loop of its own beside its kernel."""
    output = ("-vectorize-loops", "-debug-info-kind=line-tables-only", "-dwarf-version=4", "-emit-obj")
    _host_pass(source, target, folder, *output, "-o", "host.o")
    return folder / "host.o"


def is_c(unit: Source) -> bool:
    """Is it a file of C, which has neither pass?"""
    return copies.name_of(unit.files[0]).endswith(".c")


def runner_object() -> Path:
    """The object file of native/runner, which is host code alone."""

    def build(folder: Path) -> None:
        options = ("-include-pch", precompiled_header(X86), *toolchain.CLIENT, "-emit-obj")
        toolchain.call("clang", *_command(X86), *options, RUNNER / "main.cpp", "-o", "runner.o", cwd=folder)

    parts = toolchain.files_key("frontend.py", "native/runner/*")
    return cache.cached_folder("sycl-runner", parts, build, own=True) / "runner.o"


def _host_pass(source: Source, target: Target, folder: Path, *options: str) -> None:
    described = device_code(source, target)
    footer = (described / "footer.h").read_text(encoding="utf-8")
    _pass(source.with_text(f"{source.text}\n{footer}"), X86, folder, "-include", described / "header.h", *options)


def _command(target: Target) -> list[str | Path]:
    return ["-cc1", *toolchain.include_options(), *_LANGUAGE, *target.options]


def _pass(source: Source, target: Target, folder: Path, *options: str | Path) -> None:
    main, own = copies.write(source, folder, ".cpp")
    header = ("-include-pch", precompiled_header(target))
    brief = ("-ferror-limit", "4", "-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0")
    # The rule leaves out the toolchain's headers, whose release is in the key.
    rule = ("-dependency-file", "kernel.d", "-MT", "kernel")
    with diagnostics.explained(source):
        toolchain.call("clang", *_command(target), *header, *brief, *rule, *own, *options, main, cwd=folder)
    ours = [option.parent for option in (*header, *options) if isinstance(option, Path)]
    copies.note_headers(source, dependencies.listed_in(folder / "kernel.d", *ours))
