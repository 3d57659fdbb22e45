"""`gpulab run` for a Python script or an OpenCL host program. Each is a short way to write a `gpulab exec`."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from gpulab import toolchains
from gpulab.model.errors import LaunchError

_LANGUAGES = {".c": "c", ".cpp": "c++", ".cc": "c++", ".cxx": "c++"}
_NOT_COMPILED = (".cl", ".h", ".hpp")  # a glob may name these too
_OPENCL = re.compile(rb"#\s*include\s*.(Open)?CL/(cl|opencl)")


def is_for(files: Sequence[Path], dialect: str | None, libraries: Sequence[str]) -> bool:
    if any(file.suffix.lower() == ".py" for file in files) or dialect == "opencl":
        return True
    if dialect or not all(file.is_file() and file.suffix in (*_LANGUAGES, *_NOT_COMPILED) for file in files):
        return False
    try:
        text = b"\n".join(file.read_bytes() for file in files)
    except OSError as error:
        raise LaunchError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return not re.search(rb"sycl\.hpp|cuda_runtime", text) and ("OpenCL" in libraries or bool(_OPENCL.search(text)))


def command(files: Sequence[Path], flags: Sequence[str], timeout: float | None, folder: Path) -> list[str]:
    """What starts it, once a host program has been built in `folder`."""
    if missing := [file for file in files if not file.is_file()]:
        raise LaunchError(f"Cannot read {missing[0]}: there is no such file.")
    if timeout is not None and not timeout > 0:
        raise LaunchError(f"--timeout must be a positive number of seconds, not {timeout:g}.")
    limit = [] if timeout is None else ["timeout", "--verbose", "--foreground", "--kill-after=2", f"{timeout:g}"]
    is_script = any(file.suffix.lower() == ".py" for file in files)
    return limit + (_script(files, flags) if is_script else _built(files, flags, folder))


def _script(files: Sequence[Path], flags: Sequence[str]) -> list[str]:
    if len(files) > 1 or flags:
        raise LaunchError("A script is one .py file, with no -I, -D, -L or -l. Its own arguments follow `--`.")
    return [sys.executable, "--", str(files[0])]


def _built(files: Sequence[Path], flags: Sequence[str], folder: Path) -> list[str]:
    from gpulab.dialects.opencl import runtimes
    from gpulab.projects import execution

    units = [file for file in files if file.suffix in _LANGUAGES]
    if not units:
        raise LaunchError("An OpenCL program needs its host code, in a .c or .cpp file.")
    toolchains.ensure(runtimes.LOADER)
    program = str(folder / units[0].stem)
    sources = [word for file in units for word in ("-x", _LANGUAGES[file.suffix], os.path.join(os.curdir, file))]
    options = ["-g", "-O2", "-fopenmp", "-Wno-deprecated-declarations", *flags, "-lOpenCL"]
    if status := execution.execute(["g++", *sources, *options, "-o", program], device="sim")[0]:
        raise typer.Exit(status if status > 0 else 1)
    return [program]
