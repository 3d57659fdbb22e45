"""Serves one program that has connected. Each has a process of its own for that, and so a simulator of its own."""

import functools
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from gpulab import dialects, host, sim
from gpulab.dialects.csharp import kernels
from gpulab.dialects.cuda.driver import calls, images
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.libraries import needing_a_gpu
from gpulab.host.process import Channel, Ended
from gpulab.model.errors import Error
from gpulab.model.source import Source
from gpulab.projects import opencl_builds, sycl_units, units
from gpulab.projects.libraries import Library
from gpulab.projects.reports import Report, exit_status
from gpulab.projects.running_program import RunningProgram, is_handled_at
from gpulab.toolchains import elf


def serve(
    connection: socket.socket, pid: int, real: Installation, stand_ins: Sequence[Library], session: Path, tracing: bool
) -> None:
    """Prints what there is to say of the program, and leaves its report in the session's folder."""
    try:
        program = RunningProgram(pid, real.tools.binutil("addr2line"))
    except OSError:  # it has already ended
        return
    name = program.name
    needed = set().union(*map(elf.names, program.files()))
    if lacking := sorted(needed & set().union(*(library.unserved for library in stand_ins))):
        _say(f"{name} uses {', '.join(lacking)}, which the simulator does not serve. It is stopped if it calls that.")
    if lacking := needing_a_gpu(needed):
        _say(f"{name} uses {', '.join(lacking)}, whose library needs a GPU. Those calls will fail here.")
    channel, failure = Channel(connection), 0
    with suppress(Ended):
        channel.send(b"\0")
    with suppress(ConnectionError):
        if not connection.recv(1, socket.MSG_PEEK):
            return
    sim.warm_up()
    sycl = [unit for path in program.files() for unit in sycl_units.carried(path)]
    is_dotnet = program.has_loaded("libcoreclr.so")
    words = dialects.get("sycl" if sycl else "csharp" if is_dotnet else "cuda").vocabulary
    simulator = sim.Session(Source.of(""), words, sim.Options(tracing=tracing))

    @functools.cache
    def load(image: bytes) -> host.Code:
        return units.load(image, program.files(), real, tracing) if image else sycl_units.load(sycl, tracing)

    server = host.SimulatorServer(simulator, load, program.locate)
    server.log.is_handled = is_handled_at
    opencl_builds.Builds(server, pid)
    language = kernels.LANGUAGE if is_dotnet else calls.Language()
    builders: dict[str, images.Builder] = {**language.builders, "nvcc": functools.partial(units.of_module, real)}
    calls.serve(replace(language, builders=builders), server, trusted=True)
    try:
        with _until_abandoned(connection, channel):
            server.serve(channel)
    except Error as error:
        _say(f"{name} was stopped. {type(error).__name__}: {error}")
        failure = exit_status(error)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    if not (server.log.calls or server.notes or failure):
        return
    trace = simulator.trace() if tracing else None
    for note in server.notes:
        if trace is None or note.kind == "limitation":
            _say(str(note))
    if trace is not None:
        print(f"\nThe trace of {name}:\n{trace}\n", end="", flush=True)
    Report.of(trace, failure, program=name).leave_in(session)


def _say(text: str) -> None:
    print(f"gpulab: {text}\n", end="", file=sys.stderr, flush=True)  # one write, among other programs'


@contextmanager
def _until_abandoned(connection: socket.socket, channel: Channel) -> Iterator[None]:
    """Interrupts the block if the program dies during a call, such as the launch of an endless kernel."""

    def watch() -> None:
        hung_up = select.poll()
        hung_up.register(connection, select.POLLHUP)
        hung_up.poll()
        time.sleep(0.2)
        if not channel.has_ended:
            os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
