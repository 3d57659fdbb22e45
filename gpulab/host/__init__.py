"""The device model, and the way to it from a host process.

`device` is the model, which every API shares: `ordering` knows what comes before what, and `races` checks it.
`simulator` serves it to a process, which includes native/client.h. Beside that is a folder for each API, with the
library that stands in for it.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import CompletedProcess

from gpulab.host.device import MEMORY_LIMIT, DeviceModel
from gpulab.host.ordering import On
from gpulab.host.process import Child, Command
from gpulab.host.records import Call, Code, Startup
from gpulab.host.refusals import Refusal, Status
from gpulab.host.server import Server
from gpulab.host.simulator import SimulatorServer
from gpulab.toolchains.store import WrongPlatform, way_round

__all__ = [
    "MEMORY_LIMIT",
    "Call",
    "Code",
    "Command",
    "DeviceModel",
    "On",
    "Refusal",
    "Server",
    "SimulatorServer",
    "Startup",
    "Status",
]

NATIVE = Path(__file__).with_name("native")


def require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise WrongPlatform(f"Whole programs are built on Linux only. {way_round()}")


def run(command: Command, server: Server | None = None) -> CompletedProcess[str]:
    """Run a process to its end, with a channel to the server if there is one. Raises `KernelTimeout`."""
    with ExitStack() as cleanup:
        child = Child(command, cleanup, channel=server is not None)
        if server is not None:
            server.serve(child.channel)
        return CompletedProcess(command.arguments, child.wait(), child.output("stdout"), child.output("stderr"))
