"""The process inside the sandbox. It compiles, and runs on real devices what cannot be trusted to run outside.

A request comes from the judge, and is one of these functions and its arguments, pickled. A submission may forge the
reply, so that is a line of JSON, and is never unpickled.
"""

import json
import os
import pickle
import statistics
import subprocess
import sys
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from gpulab import dialects
from gpulab.dialects import transport
from gpulab.dialects.base import Compiled, Timing
from gpulab.model import errors
from gpulab.model.device import Device
from gpulab.model.launch import Launch
from gpulab.model.source import Source
from gpulab.runtime.pipeline import Pipeline, unconfined

_PIPELINE = Pipeline(unconfined)  # the walls are already up


def compile(source: Source, dialect: str, name: str | None, lent: dict[str, bytes]) -> list[str]:
    _borrow(source, dialect, lent)
    return [transport.to_json(compiled) for compiled in _PIPELINE.compile(source, dialect, name)]


def prepare(compiled: Compiled, launch: Launch, device: Device, tracing: bool, lent: dict[str, bytes]) -> str:
    _borrow(compiled.source, compiled.dialect, lent)
    return transport.to_json(_PIPELINE.prepare(compiled, launch, device, tracing))


def build_program(source: Source, device: Device) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in _PIPELINE.build_program(source, device).iterdir()}


def assemble(ptx: str, entry: str, capability: tuple[int, int]) -> dict[str, Any]:
    from gpulab.timing import assembling

    return vars(assembling.resources(ptx, entry, capability))


def enter(dialect: str, device: Device) -> None:
    """Set the environment that the device's runtime needs. `serve` then starts afresh, and its greeting is the reply.

    A worker would not do: NVIDIA's driver writes to /proc/self, which Landlock can open to this process alone.
    """
    os.environ.update(dialects.kernels(dialect).environment(device))


def run(compiled: Compiled, launch: Launch, device: Device, timing: Timing) -> tuple[float, list[bytes]]:
    dialects.kernels(compiled.dialect).load(compiled, launch, device)
    seconds = dialects.kernels(compiled.dialect).run(compiled, launch, device, timing).seconds
    contents = [value.tobytes() for value in launch.arguments if isinstance(value, np.ndarray)]
    return float(statistics.median(seconds)), contents


def _borrow(source: Source, dialect: str, lent: dict[str, bytes]) -> None:
    if builds := dialects.kernels(dialect).build_cache:
        builds.borrow(source, lent)


def serve(dialect: str) -> None:
    """Answer each request with one line, until there are no more."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # whatever a submission prints is dropped
        os.dup2(nowhere, stream)
    dialects.get(dialect)  # what loads before the greeting is not the submission's time
    if dialect == "numba":
        from gpulab.dialects.numba import toolchain

        with suppress(errors.Error):  # the first request will say why
            toolchain.load()
    reply: dict[str, Any] = {"value": "ready"}
    while True:
        replies.write(json.dumps(msgspec.to_builtins(reply)).encode("ascii") + b"\n")
        replies.flush()
        if not requests.peek(1):
            return
        step, arguments = pickle.load(requests)
        try:
            reply = {"value": step(*arguments)}
            if step is enter:
                os.dup2(requests.fileno(), 0)
                os.dup2(replies.fileno(), 1)
                os.execve(sys.executable, sys.orig_argv, os.environ)
        except errors.Error as error:
            kind = next(each.__name__ for each in type(error).__mro__ if each.__module__ == errors.__name__)
            if isinstance(error.__context__, subprocess.TimeoutExpired):
                kind = "Unavailable"
            reply = {"error": kind, "message": str(error)}
            if isinstance(error, errors.CompileError):
                reply["place"] = error.line, error._cause, error.file
        except MemoryError:
            reply = {"error": "MemoryError", "message": ""}
        except Exception as error:
            reply = {"error": "Unavailable", "message": f"In the sandbox: {type(error).__name__}: {error}"}
