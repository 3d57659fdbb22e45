"""Runs a command with the toolkit on its path, and gives each program that it starts a GPU or the simulator."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gpulab import host
from gpulab.dialects.cuda.driver import origins
from gpulab.dialects.cuda.programs import compilers
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.objects import SIMULATED
from gpulab.hardware import cuda
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError, Unavailable
from gpulab.projects import dotnet, libraries, opencl, reports, toolkit
from gpulab.projects.libraries import Library
from gpulab.projects.reports import Report
from gpulab.projects.wrappers.fatbinary import SECTION
from gpulab.toolchains import ahead, disk, elf

_SITE = Path(__file__).with_name("site")
_CREDENTIALS = struct.Struct("3i")  # a process, its user and its group


def execute(command: Sequence[str], trace: bool = False, device: str | None = None) -> tuple[int, list[Report]]:
    """Its exit status, negative for a signal, and a report for each program that used the simulator."""
    host.require_linux()
    gpus = cuda.gpus("cuda")[0]
    simulated = _is_simulated(gpus, trace, device)
    majors = min((compilers.majors_for(gpu) for gpu in gpus), key=len, default=(13,))
    real = Installation.of(compilers.choose(majors, SIMULATED))
    stand_ins = libraries.stand_ins(real)
    top = toolkit.folder(real, stand_ins)
    hooks = libraries.hooks(real.tools, top / "bin/nvcc")
    with disk.temporary_folder() as session, socket.socket(socket.AF_UNIX) as listener:
        name = f"gpulab-{uuid.uuid4().hex}"
        listener.bind(f"\0{name}")
        listener.listen()
        environment = os.environ | toolkit.environment(top) | _loading(session, hooks, real, stand_ins, simulated)
        capabilities = ("{}{}".format(*gpu.properties["compute_capability"]) for gpu in gpus)
        environment |= {"GPULAB_EXEC": str(session), "GPULAB_SERVER": name, "GPULAB_GPUS": " ".join(capabilities)}
        environment["GPULAB_EXEC_MODE"] = "trace" if trace else "sim" if simulated else "gpu"
        environment["GPULAB_ORIGINS"] = str(origins.folder())
        environment |= dotnet.environment(on_gpu=not simulated)
        environment = opencl.environment(
            environment, real.tools, session / "lib", "sim" if trace else device, bool(gpus)
        )
        if trace:  # NumPy's idle threads would keep a script's own memory from being watched
            environment.setdefault("OPENBLAS_NUM_THREADS", "1")
        if simulated:
            environment |= ahead("PYTHONPATH", _SITE) | {"GPULAB_SIMULATE": "1"}
            environment["GPULAB_EXEC_PYTHON"] = sys.executable
            _warn_if_built_elsewhere(command[0], environment["PATH"])

        def serve(connection: socket.socket, pid: int) -> int:
            from gpulab.projects import serving  # when the first program connects; each later server inherits it

            return _in_a_process(listener, lambda: serving.serve(connection, pid, real, stand_ins, session, trace))

        with _terminal_left_to_command():
            status = _run(command, environment, listener, serve)
        return status, reports.left_in(session)


def _is_simulated(gpus: Sequence[Device], trace: bool, device: str | None) -> bool:
    if device not in (None, "gpu", "cpu", "sim"):
        raise LaunchError(f"--device takes gpu, cpu or sim, not {device!r}.")
    if trace and device not in (None, "sim"):
        raise LaunchError("A trace comes from the simulator. Drop --device or --trace.")
    if device == "gpu" and not gpus:
        (lack,) = cuda.gpus("cuda")[1]
        raise Unavailable(f"There is no GPU here: {lack.why}.", lack.fix)
    return trace or device in ("cpu", "sim") or not gpus


def _loading(
    session: Path, hooks: Path, real: Installation, stand_ins: Sequence[Library], simulated: bool
) -> dict[str, str]:
    """Fill the folder that audit.so takes libraries from. Returns the variables that have each process load it."""
    (lib := session / "lib").mkdir()
    (lib / "redirect.so").symlink_to(hooks / "redirect.so")
    environment = ahead("LD_AUDIT", hooks / "audit.so") | ahead("LD_PRELOAD", lib / "redirect.so")
    environment |= ahead("ASAN_OPTIONS", "verify_asan_link_order=0")  # or it refuses to come after a preloaded library
    for each, path in stand_ins:
        if chosen := path if simulated else real.library(each.name):
            for name in {path.name, f"lib{each.name}.so"}:
                (lib / name).symlink_to(chosen)
        environment |= each.variables(real) if simulated else {}
    return environment


def _warn_if_built_elsewhere(name: str, search_path: str) -> None:
    """With NVIDIA's static runtime in it, it never loads ours, and would only say that the driver is too old."""
    path = Path(shutil.which(name, path=search_path) or name)
    has_ours = any(each.startswith("libcudart.so") for each in elf.names(path)) or elf.section(path, SECTION)
    if elf.section(path, ".nv_fatbin") and not has_ours:
        print(f"gpulab: {name} {toolkit.BUILT_ELSEWHERE}", file=sys.stderr)


@contextmanager
def _terminal_left_to_command() -> Iterator[None]:
    """Ctrl+C reaches the command too, and it decides. A handler, unlike ignoring, is not passed on to it."""
    keys = [key for key in (signal.SIGINT, signal.SIGQUIT) if signal.getsignal(key) != signal.SIG_IGN]
    before = {key: signal.signal(key, lambda number, frame: None) for key in keys}
    try:
        yield
    finally:
        for key, handler in before.items():
            signal.signal(key, handler)


def _run(
    command: Sequence[str],
    environment: dict[str, str],
    listener: socket.socket,
    serve: Callable[[socket.socket, int], int],
) -> int:
    """`serve` starts a process for a program that has connected, and returns its number."""
    try:
        process = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        here = f" For the file in this folder, write ./{command[0]}." * os.path.isfile(command[0])
        raise LaunchError(f"Cannot run {command[0]}: {error.strerror}.{here * ('/' not in command[0])}") from None
    programs: dict[int, int] = {}  # by the process that serves each
    listener.settimeout(0.02)
    while process.poll() is None:
        with suppress(TimeoutError), listener.accept()[0] as connection:
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            pid, user, _ = _CREDENTIALS.unpack(peer)
            if user == os.geteuid():
                programs[serve(connection, pid)] = pid
        programs = {own: pid for own, pid in programs.items() if not os.waitpid(own, os.WNOHANG)[0]}
    for own, pid in programs.items():  # left in the background, or just ended
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        os.waitpid(own, 0)
    return process.returncode


def _in_a_process(listener: socket.socket, serve: Callable[[], None]) -> int:
    if own := os.fork():
        return own
    try:
        listener.close()
        os.setpgid(0, 0)  # out of the terminal's reach: it ends when its program does
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        serve()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
