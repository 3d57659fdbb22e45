"""PTX that comes with no source: whether a driver would take it, and which lines its findings name."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpulab.dialects import compiler_process
from gpulab.dialects.copies import Find
from gpulab.dialects.cuda.programs.objects import Carried
from gpulab.model.comments import blank_comments
from gpulab.model.source import File
from gpulab.sim.frontend.ptx import lines
from gpulab.toolchains import cache, disk

_INVALID_PTX, _UNSUPPORTED_PTX_VERSION = 218, 222
_LARGEST_FILE = 1 << 20
_SCRIPT = Path(__file__).with_name("assemble.py")
_INSTRUCTION = re.compile(r"\s*(?:[\w$]+\s*:\s*)?(?:@\s*!?\s*[%\w$]+\s+)?[a-z][\w.:]*(?:\s+[^,\s]|;|\s*$)")
_PLACES = re.compile(r"^[ \t]*\.(?:loc|file)\b.*", re.MULTILINE)


class BadImage(Exception):
    """A driver would not load it. `code` is its CUresult, and `log` what its compiler would say."""

    def __init__(self, code: int, why: str, log: str = "") -> None:
        super().__init__(f"{why}\n{log}".strip())
        self.code, self.log = code, log


def check(texts: Sequence[bytes]) -> None:
    """Have NVIDIA's assembler and linker judge them, as a driver does. The simulator's reader is laxer."""

    def assemble() -> str:
        with disk.temporary_folder() as work:
            for index, text in enumerate(texts):
                (work / str(index)).write_bytes(text)
            command = [sys.executable, "-P", str(_SCRIPT), *map(str, range(len(texts)))]
            failure, cure = "cannot run NVIDIA's nvJitLink", "Run `python3 start.py` again."
            return compiler_process.output(command, work, "cuda", cure=cure, failure=failure).decode("ascii")

    if log := cache.cached_text("ptx-check", (cache.own_files(_SCRIPT.parent, _SCRIPT.name), texts), assemble):
        is_too_new = "Unsupported .version" in log
        raise BadImage(_UNSUPPORTED_PTX_VERSION if is_too_new else _INVALID_PTX, "Its PTX has errors:", log)


def on_disk(path: str, folder: str) -> File | None:
    """Named from the working folder, if it is in that. A toolkit's or the system's header is not the user's."""
    real = Path(os.path.realpath(os.path.join(folder, path)))
    if real.is_relative_to("/usr") or any((above / "cuda_runtime.h").exists() for above in real.parents):
        return None
    with suppress(OSError):
        if real.is_file() and real.stat().st_size <= _LARGEST_FILE:
            name = os.path.relpath(real) if real.is_relative_to(os.getcwd()) else str(real)
            return File(name, real.read_text("utf-8-sig", "replace"))
    return None


def labelled(text: str, find: Find) -> tuple[str, tuple[File, ...]]:
    """The PTX with the user's files named, and those files."""
    files: list[File | None] = []

    def noting(path: str) -> File | None:
        files.append(find(path))
        return files[-1]

    return lines.labelled(text, noting), tuple(dict.fromkeys(filter(None, files)))


def unit(text: str, find: Find) -> Carried:
    """One that `nvcc -G` made is its own build as written."""
    try:
        named, files = labelled(text, find)
    except ValueError:  # an old compiler's Windows path, whose backslashes are no escapes
        return Carried((), text)
    return Carried(files, named, named if files and ".debug_abbrev" in text else "")


def with_own_lines(unit: Carried, name: str) -> Carried:
    """The PTX as its own source file."""
    file, marked, before = File(name, unit.optimized), [], ""
    for number, line in enumerate(_PLACES.sub("", blank_comments(unit.optimized)).split("\n"), start=1):
        begins_instruction = before.endswith((";", "{", "}", ":")) and _INSTRUCTION.match(line)
        marked += [f".loc 1 {number} 0"] * bool(begins_instruction) + [line]
        before = line.rstrip() or before
    return Carried((file,), lines.labelled("\n".join([*marked, '.file 1 "own"\n']), lambda path: file))
