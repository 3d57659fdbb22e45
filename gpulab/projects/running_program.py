"""A process that has connected to the simulator: the files that it has loaded, and the user's lines in them."""

import functools
import os
import re
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpulab.model.errors import Error
from gpulab.model.source import Place
from gpulab.projects.wrappers.fatbinary import in_a_toolkit
from gpulab.runtime import sources
from gpulab.runtime.handled_calls import is_handled
from gpulab.standins.user_code import shown
from gpulab.toolchains import cache, elf

_MAPPING = re.compile(r"^(\w+)-(\w+) \S+ \w+ \S+ \d+ +(/.*)$", re.MULTILINE)
_FRAME = re.compile(r"^(.*):([1-9]\d*)(?: \(discriminator \d+\))?$", re.MULTILINE)
_A_SCRIPTS_LINE = 2**64 - 1  # host/native/opencl/python.cpp sends this, then a line and its file
_SYSTEM = ("/usr/include/", "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/")


@functools.cache
def is_handled_at(place: Place) -> bool:
    """A program holds no text of its .cpp files, so the file is read as it is now."""
    with suppress(OSError, Error):
        return is_handled(sources.read(place.file or ""), place.line)
    return False


def _is_users(path: str) -> bool:
    installed = (*_SYSTEM, *(f"{folder}/" for folder in cache.shareable()))
    return not path.startswith(installed) and os.path.isfile(path) and not in_a_toolkit(Path(path))


class RunningProgram:
    def __init__(self, pid: int, addr2line: str) -> None:
        self.pid, self._addr2line = pid, addr2line
        self.path = Path(os.readlink(f"/proc/{pid}/exe"))
        self._spans: dict[Path, range] = {}
        self.files()
        self._base = self._offset(self.path)
        self._lines = functools.cache(self._line)

    @property
    def name(self) -> str:
        """Its script's, if it is a Python that runs one."""
        with suppress(OSError):
            words = os.fsdecode(Path(f"/proc/{self.pid}/cmdline").read_bytes()).split("\0")
            if self.path.name.startswith("python") and (scripts := [each for each in words if each.endswith(".py")]):
                return scripts[0]
        return shown(self.path)

    def files(self) -> list[Path]:
        """The executable and the user's own libraries, as they are loaded now."""
        with suppress(OSError):
            spans: dict[Path, range] = {}
            for start, end, name in _MAPPING.findall(os.fsdecode(Path(f"/proc/{self.pid}/maps").read_bytes())):
                spans[Path(name)] = range(
                    spans[Path(name)].start if Path(name) in spans else int(start, 16), int(end, 16)
                )
            self._spans |= {path: span for path, span in spans.items() if path == self.path or _is_users(str(path))}
        return list(self._spans)

    def has_loaded(self, library: str) -> bool:
        with suppress(OSError):
            return os.fsencode(f"/{library}") in Path(f"/proc/{self.pid}/maps").read_bytes()
        return False

    def locate(self, stack: Sequence[int]) -> Place | None:
        """The innermost of the user's lines. The stack's return addresses count from the executable's start."""
        if stack[0] == _A_SCRIPTS_LINE:
            path = os.fsdecode(struct.pack(f"={len(stack) - 2}Q", *stack[2:]).rstrip(b"\0"))
            return Place(shown(os.path.abspath(path)), stack[1])
        return next(
            filter(None, (self._lines((address + self._base) % (1 << 64)) for address in stack if address)), None
        )

    def _offset(self, path: Path) -> int:
        return 0 if elf.is_fixed(path) else self._spans[path].start

    def _line(self, address: int) -> Place | None:
        path = next((path for path in self.files() if address in self._spans[path]), None)
        if path is None or not elf.section(path, ".debug_abbrev"):
            return None
        command = [self._addr2line, "-i", "-e", str(path), f"{address - 1 - self._offset(path):x}"]
        frames = _FRAME.findall(os.fsdecode(subprocess.run(command, capture_output=True).stdout))
        return next((Place(shown(os.path.realpath(file)), int(line)) for file, line in frames if _is_users(file)), None)
