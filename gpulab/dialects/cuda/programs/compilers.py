"""nvcc and a host compiler that work together: the machine's own if it has them, or else conda-forge's."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from gpulab.dialects import compiler_process
from gpulab.model.device import Device
from gpulab.model.errors import CompileError, Unavailable
from gpulab.toolchains import Toolchain, building_store, cache, disk, ensure, find
from gpulab.toolchains.store import this_platform

COMPILE_SECONDS = 300
_BINUTILS = "Install binutils, which g++ needs too."
_PURPOSE = "build whole CUDA programs"


def _nvcc(major: int, versions: str) -> Toolchain:
    specs = (f"cuda-nvcc-impl {versions}", f"cuda-cudart-static {versions}")
    return Toolchain(f"nvcc-{major}", specs, _PURPOSE, provides=("bin/nvcc",))


# 13.0 and not later, so that every CUDA 13 driver accepts its PTX.
NVCC = {13: _nvcc(13, ">=13.0,<13.1"), 12: _nvcc(12, ">=12.8,<13")}
GXX = Toolchain("gxx", ("gxx >=13,<15", f"sysroot_{this_platform()} 2.28.*"), _PURPOSE, provides=("bin/g++",))


@dataclass(frozen=True)
class Compilers:
    nvcc: Path
    host: Path
    static_cxx: bool = False  # link the C++ library in, since the machine's may be older than the compiler's

    @property
    def version(self) -> tuple[int, int]:
        return _version(self.nvcc)

    @property
    def identity(self) -> tuple[object, ...]:
        return tuple((str(tool), tool.stat().st_size, tool.stat().st_mtime) for tool in (self.nvcc, self.host))

    @property
    def link_options(self) -> list[str]:
        static = ["-Xcompiler=-static-libstdc++,-static-libgcc"] if self.static_cxx else []
        return ["--no-device-link", "-cudadevrt=none", "-Xcompiler=-pthread", *static]

    def binutil(self, name: str) -> str:
        """A tool such as `objcopy`, which conda-forge keeps beside the compiler under a longer name."""
        return str(next(self.host.parent.glob(f"*-conda-linux-gnu-{name}"), name))

    def objcopy(self, *arguments: str | Path, folder: Path) -> None:
        compiler_process.output([self.binutil("objcopy"), *arguments], folder, "cuda", cure=_BINUTILS)

    def build(self, folder: Path, name: str, arguments: Sequence[str]) -> None:
        """Have nvcc make a file of gpulab's own in `folder`."""
        (step,) = self.run(folder, [*arguments, "-o", name])
        if step.returncode:
            raise Unavailable(f"{self.nvcc} cannot build gpulab's {name}:\n{step.stdout[:1500]}")

    def build_shared(self, folder: Path, library: Path, arguments: Sequence[str | Path]) -> None:
        """Have the host compiler, run in `folder`, make a shared library of gpulab's own."""
        command = [self.host, *arguments, "-shared", "-fPIC", "-o", library]
        failure = f"cannot build gpulab's {library.name}"
        compiler_process.output(command, folder, "cuda", seconds=COMPILE_SECONDS, failure=failure)

    def run(self, folder: Path, *commands: Sequence[str]) -> list[subprocess.CompletedProcess[str]]:
        """Run nvcc in `folder` once for each command, all at the same time. Each one's `stdout` is its whole log."""
        environment = {**os.environ, "LC_ALL": "C", "TMPDIR": "."}  # so a stopped nvcc leaves nothing elsewhere
        environment["GPULAB_PLAIN_NVCC"] = "1"  # inside `gpulab exec`, nvcc is a wrapper that this turns off
        with ExitStack() as stack:
            started = []
            for arguments in commands:
                process = subprocess.Popen(
                    [self.nvcc, "-ccbin", self.host, "-Wno-deprecated-gpu-targets", *arguments],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
                started.append(stack.enter_context(process))
                stack.callback(_stop, process)
            steps = []
            for process in started:
                try:
                    log = process.communicate(timeout=COMPILE_SECONDS)[0][: 1 << 20].decode("utf-8", "replace")
                except subprocess.TimeoutExpired:
                    raise Unavailable(
                        f"nvcc had not ended after {COMPILE_SECONDS} s. Is the machine overloaded?"
                    ) from None
                disk.check(folder, log)
                steps.append(subprocess.CompletedProcess(process.args, process.returncode, log))
            return steps


def for_host(options: Sequence[str], file: Path) -> str:
    """One option that gives these to the host compiler, by a file in nvcc's folder. nvcc would cut them at commas."""
    quoted = (re.sub(r"""[\s'"\\]""", r"\\\g<0>", option) for option in options)
    file.write_bytes(os.fsencode("\n".join(quoted)))
    return f"-Xcompiler=@{file.name}"


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _version(nvcc: Path) -> tuple[int, int]:
    found = re.search(r"release (\d+)\.(\d+)", compiler_process.answer(nvcc, "--version"))
    return (int(found[1]), int(found[2])) if found else (0, 0)


def system_nvccs() -> list[Path]:
    homes = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    found = [shutil.which("nvcc"), *(shutil.which("nvcc", path=f"{home}/bin") for home in homes if home)]
    return list(dict.fromkeys(Path(path).resolve() for path in found if path))


def system_gxx() -> Path | None:
    found = shutil.which("g++")
    return Path(found).absolute() if found else None


def _pairs(majors: Sequence[int], get: Callable[[Toolchain], Path | None]) -> Iterator[Compilers]:
    """In order of preference. A toolchain is not fetched until every pair before it has failed."""
    host = None if building_store() else system_gxx()
    nvccs = [] if building_store() else [nvcc for nvcc in system_nvccs() if _version(nvcc)[0] in majors]
    if host:
        yield from (Compilers(nvcc, host) for nvcc in nvccs)
    elif nvccs and (prefix := get(GXX)):
        yield from (Compilers(nvcc, prefix / "bin/g++", static_cxx=True) for nvcc in nvccs)
    if toolkit := get(NVCC[majors[0]]):
        if host:
            yield Compilers(toolkit / "bin/nvcc", host)
        if prefix := get(GXX):
            yield Compilers(toolkit / "bin/nvcc", prefix / "bin/g++", static_cxx=True)


def majors_for(gpu: Device) -> tuple[int, ...]:
    """The versions of nvcc that can serve it, best first."""
    capability, driver = (tuple(gpu.properties[name]) for name in ("compute_capability", "driver_cuda_version"))
    return (13, 12) if driver >= (13, 0) and capability >= (7, 5) else (12,)


def installed(majors: Sequence[int]) -> bool:
    """Is there a pair to try, with no download?"""
    return next(_pairs(majors, find), None) is not None


def choose(majors: Sequence[int], architecture: str) -> Compilers:
    """The first pair that can build an empty program for the architecture. nvcc refuses a g++ newer than itself."""
    log = ""
    for pair in _pairs(majors, ensure):

        def attempt(pair: Compilers = pair) -> str:
            with disk.temporary_folder() as folder:
                (folder / "empty.cu").write_text("int main() {}\n", encoding="utf-8")
                (step,) = pair.run(folder, ["empty.cu", f"-arch={architecture}", *pair.link_options])
            if step.returncode:
                raise CompileError(step.stdout[-600:])
            return "works"

        try:
            cache.cached_text("nvcc-trial", (pair.identity, architecture), attempt, own=True)
        except CompileError as error:
            log = str(error)
        else:
            return pair
    raise Unavailable(f"No nvcc here can build a program for {architecture}. The last one said:\n{log}")
