"""Run a compiler, and tell its verdict on a source from its own failure, for which the learner is not to blame."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from gpulab.model.errors import Unavailable
from gpulab.toolchains import disk

SECONDS = 60
_ANSWER_SECONDS = 30
_LOADER_FAILED = 127  # the status of a program whose libraries are missing
_CRASHED = 128  # and above: how a driver passes on its child's signal, and how Windows reports an exception
_CHILD_CRASHED = re.compile(r"^[\w.-]+: error: (unable to execute command|clang frontend command failed)", re.MULTILINE)


class ToolFailure(Unavailable):
    """A tool ended with an error. Callers that gave it the learner's code turn this into a `CompileError`."""

    def __init__(self, why: str, fix: str = "", log: str = "") -> None:
        super().__init__(why, fix)
        self.log = log


def output(
    command: Sequence[str | Path],
    folder: Path,
    dialect: str,
    environment: Mapping[str, str] | None = None,
    seconds: float | None = None,
    cure: str = "",
    failure: str = "failed",
) -> bytes:
    """What it wrote to its standard output. If it refuses, the `ToolFailure` has `failure` after its name."""
    program, if_broken = Path(command[0]).name, cure or f"Remove it, then run `gpulab setup {dialect}`."
    seconds = seconds or SECONDS
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(
            f"{program} had not ended after {seconds} s. Is the machine overloaded, or a macro or an unrolling huge?"
        ) from None
    except OSError as error:
        raise Unavailable(f"{command[0]} does not start ({error}). {if_broken}") from None
    log = (done.stderr + (done.stdout if done.returncode else b"")).decode("utf-8", "replace")  # glslang uses both
    disk.check(folder, log)
    if done.returncode == _LOADER_FAILED:
        raise Unavailable(f"{command[0]} does not start ({log.strip()[:300]}). {if_broken}")
    if not 0 <= done.returncode < _CRASHED or _CHILD_CRASHED.search(log):
        raise Unavailable(
            f"{program} was killed or crashed (status {done.returncode}), so it gave no verdict on the source. "
            "Is the machine short of memory? Try again."
        )
    if done.returncode:
        raise ToolFailure(f"{command[0]} {failure}:\n{log[:1500]}", cure, log)
    return done.stdout


def answer(*command: str | Path) -> str:
    """What a tool prints when it is asked a question, such as its version. Nothing if it cannot run."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ANSWER_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)
