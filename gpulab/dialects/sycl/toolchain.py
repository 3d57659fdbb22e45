"""The DPC++ that gpulab drives tool by tool, and how to call those tools.

It is the user's icpx if that is the right release, and else conda-forge's. Either compiles against conda-forge's C and
C++ libraries, so what they build is alike. No cache key depends on which it is, or on its being installed: a machine
with no compiler finds what another has built.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from gpulab import host
from gpulab.dialects import compiler_process
from gpulab.dialects.sycl import user_compiler
from gpulab.toolchains import Toolchain, cache, disk, ensure, find

NATIVE = Path(__file__).with_name("native")
RUNNER = NATIVE / "runner"
CLIENT = ("-iquote", str(host.NATIVE))  # finds client.h. With -I, our folder sycl/ would hide SYCL's headers.
HOST = "x86_64-conda-linux-gnu"

# The bridge speaks the Unified Runtime of this one release, and llvm-tools must read its bitcode.
DPCPP = Toolchain(
    "dpcpp",
    specs=("dpcpp_impl_linux-64 2025.3.*", "llvm-tools 21.*", "libstdcxx-devel_linux-64 16.*"),
    purpose="compile SYCL and run it on the CPU",
    provides=("bin/compiler/clang", "bin/opt", "lib/libsycl.so.8", "include/ur_api.h"),
    platforms=("linux-64",),
)
# What the user's icpx lacks of that.
TOOLS = Toolchain(
    "dpcpp-tools",
    specs=(*DPCPP.specs[1:], "libstdcxx 16.*", "libgcc-devel_linux-64 16.*", "binutils_impl_linux-64 >=2.30,<3"),
    purpose="trace SYCL with your own icpx, and run it on NVIDIA GPUs",
    provides=("bin/opt", f"bin/{HOST}-readelf", f"{HOST}/sysroot/usr/include/stdio.h", "lib/libstdc++.so.6"),
    platforms=DPCPP.platforms,
)
_SECONDS = 900  # for one tool; a precompiled header takes minutes on a crowded machine
_RELEASE = "Compiler 2025.3."
_PARTS = ("bin/compiler/clang", "lib/libsycl.so.8", "lib/devicelib-nvptx64-nvidia-cuda.bc", "lib/clc")


def user_dpcpp() -> user_compiler.Compiler | None:
    """The user's icpx, if it is of the release that `DPCPP` names and can make PTX."""
    for compiler in user_compiler.compilers():
        whole = compiler.name == "icpx" and all((compiler.root / part).exists() for part in _PARTS)
        # Its clang is asked, since icpx itself never ends in a sandbox that hides /proc/self/maps.
        if whole and _RELEASE in user_compiler.output(compiler.root / "bin/compiler/clang", "--version"):
            return compiler
    return None


def prefix() -> Path:
    """Where DPC++ is. If the user has none, the first call installs it."""
    theirs = user_dpcpp()
    return theirs.root if theirs else ensure(DPCPP)


def tools() -> Path:
    """Where LLVM's tools and the C and C++ libraries are. The first call installs them."""
    return find(DPCPP) or ensure(TOOLS if user_dpcpp() else DPCPP)


def has_tools() -> bool:
    return bool(find(DPCPP) or find(TOOLS))


def key(*parts: object) -> tuple[object, ...]:
    """The parts of a cache key, for a build of a learner's source."""
    return *files_key(
        "*.py",
        "../inner_indices.py",
        "../transport.py",
        "../copies.py",
        "../../sim/frontend/ptx/lines.py",
        "native/runner/*",
    ), *parts


def files_key(*patterns: str) -> tuple[object, ...]:
    """The same for a build of gpulab's own files, which these patterns name, and for the code that builds them."""
    files = cache.own_files(NATIVE.parent, "toolchain.py", "native/*.hpp", *patterns)
    return DPCPP.specs, files, cache.own_files(host.NATIVE, "*.h")


def call(tool: str, *arguments: str | Path, cwd: Path) -> None:
    """Run one of DPC++'s tools, or else LLVM's of that name."""
    intels = prefix() / "bin/compiler" / tool
    command = [intels if intels.exists() else tools() / "bin" / tool, *arguments]
    # An oneAPI or conda environment names other headers and libraries in its variables.
    execute(command, cwd, {"PATH": os.defpath}, "Run `gpulab setup sycl`.")


def execute(command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str], cure: str) -> None:
    """Run a compiler, ours or the user's. `cure` is for a failure that is not the source's fault."""
    with disk.temporary_folder() as scratch:  # icpx leaves folders behind
        compiler_process.output(command, cwd, "sycl", {**environment, "TMPDIR": str(scratch)}, _SECONDS, cure)


def driver(*arguments: str | Path, cwd: Path) -> None:
    """Compile or link ordinary C++ against the toolchain's own C library, so that no system compiler is needed."""
    root, gnu = prefix(), tools()
    call(
        "clang++",
        *("--no-default-config", f"--target={HOST}", f"--gcc-toolchain={gnu}", f"--sysroot={gnu}/{HOST}/sysroot"),
        *("-fuse-ld=lld", "-w", f"-L{gnu}/lib", f"-L{root}/lib"),
        *("-isystem", root / "include", "-idirafter", root / "include/sycl"),
        *arguments,
        cwd=cwd,
    )


def include_options() -> list[str | Path]:
    """The search path that the driver would give the front end."""
    root, gnu = prefix(), tools()
    standard = max(gnu.glob(f"lib/gcc/{HOST}/*/include/c++"))
    folders = [root / "include/sycl/stl_wrappers", root / "include", standard, standard / HOST, standard / "backward"]
    folders += [max(root.glob("lib/clang/*/include")), root / "opt/compiler/include"]
    options: list[str | Path] = [part for folder in folders for part in ("-internal-isystem", folder)]
    return [
        *options,
        "-internal-externc-isystem",
        gnu / HOST / "sysroot/usr/include",
        "-idirafter",
        root / "include/sycl",
    ]
