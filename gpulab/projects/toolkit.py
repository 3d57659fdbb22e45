"""The CUDA toolkit that a project sees: a folder of links to the real one, with our wrappers in the compilers' places.

Programs are linked against NVIDIA's shared runtime, whichever they ask for, so that ours can take its place later.
The folder stays in the cache, since CMake remembers its path.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from gpulab import host
from gpulab.dialects.cuda.programs import libraries
from gpulab.dialects.cuda.programs.compilers import Compilers
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.projects.libraries import Library
from gpulab.toolchains import ahead, cache, disk

WRAPPERS = Path(__file__).with_name("wrappers")
BUILT_ELSEWHERE = (
    "has device code that was not compiled under `gpulab exec`, so the simulator cannot run it. "
    "Delete what was built, as with `make clean`, and build it again under `gpulab exec`."
)
_HOST_COMPILERS = ("gcc", "g++", "cc", "c++")
_SYCL_COMPILERS = ("icpx", "dpcpp", "clang++", "acpp")
_OFTEN_NAMED_IDLY = ("culibos", "nvToolsExt")  # an empty archive serves a project that calls none of it
_NVIDIAS = re.compile(r"lib(cu(?!ps|rl|rses)|nv|npp|nccl).*|stubs|cmake")
_FROM_WHEELS = ("cublas*.h", "curand*.h", "nvrtc.h", "nvtx3")
_EMPTY_ARCHIVE = b"!<arch>\n"


def folder(real: Installation, stand_ins: list[Library]) -> Path:
    """Made on first use. A stand-in serves the linker only where the toolkit lacks that library."""
    python = os.path.realpath(sys.executable)
    linked = {
        each.name: str(libraries.stub(real, each) if each.header else real.library(each.name) or path)
        for each, path in stand_ins
    }
    compilers = {name: _host_compiler(real.tools, name) for name in _HOST_COMPILERS}
    ours = cache.own_files(WRAPPERS, "*.*", "../toolkit.py"), cache.own_files(host.NATIVE, "*/include/**/*")
    wheels = sorted(map(str, _wheels_headers(real)))
    key = cache.key(
        real.tools.identity, sys.executable, ours, sorted(linked.items()), sorted(compilers.items()), wheels
    )
    top = cache.directory(cache.BUILT, "toolkit") / key[:12]
    if not top.is_dir():
        with disk.guard(top), cache.staged_folder(top) as staging:
            _programs(real, compilers, python, top, staging)
            _headers(real, staging / "include")
            _libraries(real, linked, staging / "lib64")
            (modules := staging / "share/IntelSYCL").mkdir(parents=True)
            shutil.copy(WRAPPERS / "IntelSYCLConfig.cmake", modules)
            (staging / "lib").symlink_to("lib64")
            (staging / "nvvm").symlink_to(real.libdevice.parent)
    return top


def environment(top: Path) -> dict[str, str]:
    """The variables by which make, CMake and compilers find it."""
    homes = ("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT", "CUDA_BIN_PATH")
    found = ahead("PATH", top / "bin") | ahead("CPATH", top / "include")
    found |= ahead("LIBRARY_PATH", top / "lib64", top / "lib64/stubs")
    return found | dict.fromkeys(homes, str(top)) | {"CUDACXX": str(top / "bin/nvcc")}


def _host_compiler(tools: Compilers, name: str) -> str:
    return shutil.which(name, path=tools.host.parent) or shutil.which(name) or str(tools.host)


def _programs(real: Installation, compilers: dict[str, str], python: str, top: Path, staging: Path) -> None:
    """bin has what a project calls, and libexec what nvcc does. nvcc reads the nvcc.profile beside its link."""

    def script(name: str, text: str) -> None:
        (staging / name).write_bytes(os.fsencode(text))
        (staging / name).chmod(0o755)

    def filled(template: str, **values: object) -> str:
        text = (WRAPPERS / template).read_text(encoding="utf-8")
        quoted = shlex.quote if template.endswith(".sh") else str
        return re.sub(r"@([A-Z]+)@", lambda name: quoted(str(values[name[1].lower()])), text)

    def starter(wrapper: str, *arguments: object) -> str:
        shutil.copy(WRAPPERS / wrapper, staging / "libexec")
        command = shlex.join(map(str, [python, "-I", "-S", top / "libexec" / wrapper, *arguments]))
        return f'#!/bin/sh\nexec {command} "$@"\n'

    (staging / "bin").mkdir()
    (staging / "libexec").mkdir()
    nvcc, runtime = real.programs / "nvcc", os.pathsep.join(map(str, [real.libraries, *real.in_wheels("lib")]))
    listed = subprocess.run([real.tools.nvcc, "--list-gpu-code"], capture_output=True, text=True).stdout
    script("bin/nvcc", starter("nvcc.py", nvcc, runtime, " ".join(re.findall(r"sm_(\d+)", listed))))
    script("libexec/fatbinary", starter("fatbinary.py", shutil.which("fatbinary", path=real.search_path)))
    script("libexec/nvlink", filled("nvlink.sh", real=shutil.which("nvlink", path=real.search_path)))
    script("libexec/cicc", filled("cicc.sh", real=real.cicc))
    script("libexec/nvcc.profile", filled("nvcc.profile", top=top, path=real.search_path))
    script("bin/dotnet", filled("dotnet.sh", python=sys.executable))
    leave = top / "libexec" / Path(shutil.copy(WRAPPERS / "leave_path.sh", staging / "libexec")).name
    for name, compiler in compilers.items():
        places = {"libraries": top / "lib64", "runtime": runtime, "leave": leave}
        script(f"bin/{name}", filled("host_compiler.sh", real=compiler, **places))
    for name in _SYCL_COMPILERS:
        script(f"bin/{name}", filled("sycl_compiler.sh", python=sys.executable, gxx=top / "bin/g++", leave=leave))
    (staging / "bin/icx").symlink_to("gcc")
    (staging / "libexec/nvcc").symlink_to(nvcc)
    (staging / "libexec/crt").symlink_to(real.programs / "crt")
    _link_all([path for path in real.programs.iterdir() if path.name != "nvcc.profile"], staging / "bin")


def _headers(real: Installation, include: Path) -> None:
    """A header of ours that wraps NVIDIA's takes its place, and any other fills a gap."""
    include.mkdir()
    ours = [path for each in libraries.described() for path in sorted(each.folder.glob("include/*"))]
    for path in filter(Path.is_file, ours):
        text, theirs = path.read_text(encoding="utf-8"), real.headers / path.name
        if (wrapped := f"#include_next <{path.name}>") in text:
            (include / path.name).write_bytes(os.fsencode(text.replace(wrapped, f'#include "{theirs}"')))
    if real.headers != Path("/usr/include"):
        _link_all(list(real.headers.iterdir()), include)
    _link_all(_wheels_headers(real), include)
    for path in ours:
        if not os.path.lexists(include / path.name):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, include / path.name)


def _wheels_headers(real: Installation) -> list[Path]:
    return [path for folder in real.in_wheels("include") for name in _FROM_WHEELS for path in folder.glob(name)]


def _libraries(real: Installation, linked: dict[str, str], lib: Path) -> None:
    lib.mkdir()
    for name, path in linked.items():
        (lib / f"lib{name}.so").symlink_to(path)
    (lib / "libcudart_static.a").write_bytes(os.fsencode(f'INPUT("{real.library("cudart")}")\n'))
    _link_all([path for path in real.libraries.iterdir() if _NVIDIAS.fullmatch(path.name)], lib)
    for name in _OFTEN_NAMED_IDLY:
        asked = [str(real.tools.host), f"-print-file-name=lib{name}.so"]
        in_toolkit = [*lib.glob(f"lib{name}.*"), *lib.glob(f"stubs/lib{name}.*")]
        if not in_toolkit and not os.path.isabs(subprocess.run(asked, capture_output=True).stdout):
            (lib / f"lib{name}.a").write_bytes(_EMPTY_ARCHIVE)


def _link_all(paths: list[Path], folder: Path) -> None:
    for path in paths:
        if not os.path.lexists(folder / path.name):
            (folder / path.name).symlink_to(path)
