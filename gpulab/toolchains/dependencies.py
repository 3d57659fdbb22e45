"""What a build depends on besides its source: the files that the compiler read, and those that it would have read.

Whoever calls a compiler notes them, and whoever keeps the result records them. Recordings nest, so a program that is
linked from cached parts depends on all that its parts do.
"""

import functools
import hashlib
import os
import re
import stat
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parents[1]
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_SETTLED_NS = 2 * 10**9  # the coarsest clock that a file system keeps


class Dependency(NamedTuple):
    """A file, or with a leading $ an environment variable, and its fingerprint at the time of the build."""

    name: str
    fingerprint: str
    # What belongs to an installation counts only where these compilers are, so a machine with none can use the build.
    compilers: str = ""


UNKNOWN = Dependency("", "never the same")  # of a build that read we know not what

_recording: ContextVar[tuple[set[Dependency], int]] = ContextVar("recording")


@contextmanager
def recording() -> Iterator[set[Dependency]]:
    """Gathers what is noted inside the block, even if that fails."""
    found: set[Dependency] = set()
    token = _recording.set((found, time.time_ns()))
    try:
        yield found
    finally:
        _recording.reset(token)
        note(found)


def unchanged(dependencies: Iterable[Dependency]) -> bool:
    """Would the compiler find today what it found then?"""
    counts = functools.cache(lambda compilers: not compilers or all(map(os.path.exists, compilers.split("\n"))))
    return all(fingerprint(name) == then for name, then, compilers in dependencies if counts(compilers))


def note(dependencies: Iterable[Dependency]) -> None:
    """Add to the recording, if there is one."""
    with suppress(LookupError):
        _recording.get()[0].update(dependencies)


def note_files(names: Iterable[str | Path], compilers: Sequence[str | Path] = ()) -> None:
    """Note these as they are now. One that was saved during the build may have been read before that, or after."""
    found, started = _recording.get((set(), 0))
    for name in map(str, names):
        now = fingerprint(name)
        with suppress(OSError):
            status = os.stat(name)
            if stat.S_ISREG(status.st_mode) and started < max(status.st_mtime_ns, status.st_ctime_ns) < time.time_ns():
                now = uuid.uuid4().hex
        found.add(Dependency(name, now, "\n".join(map(str, compilers))))


def note_environment(compilers: Sequence[str | Path]) -> list[str]:
    """Note the variables that steer a C compiler. Returns the folders that they have it search."""
    note_files((f"${name}" for name in (*_SEARCH_VARIABLES, *_FLAG_VARIABLES)), compilers)
    folders = [folder for name in _SEARCH_VARIABLES for folder in os.environ.get(name, "").split(os.pathsep)]
    for name in _FLAG_VARIABLES:
        folders += re.findall(r"(?:-I|-isystem|--include-path)[ =]?(\S+)", os.environ.get(name, ""))
    return list(filter(os.path.isabs, folders))


def listed_in(rule: Path, *known: Path) -> list[str]:
    """The files in the makefile rule that `-MD` writes, less gpulab's own: those beside it, or in `known` folders."""
    text = os.fsdecode(rule.read_bytes()).replace("\\\r\n", " ").replace("\\\n", " ") if rule.exists() else ""
    words = re.findall(r"(?:\\ |\S)+", text.partition(": ")[2].partition("\n")[0])
    paths = (os.path.join(rule.parent, re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words)
    ours = tuple(os.path.join(folder, "") for folder in (rule.parent, _PACKAGE, *known))
    # `..` is resolved, since the folder that it leaves may be gone by the time of the check.
    return [
        name
        for name in (os.path.realpath(path) if ".." in Path(path).parts else path for path in paths)
        if not name.startswith(ours) and os.path.exists(name)
    ]


def fingerprint(name: str | Path) -> str:
    """A hash of a file's contents. It is empty for a file that is absent."""
    if str(name).startswith("$"):
        return os.environ.get(str(name)[1:], "")
    try:
        status = os.stat(name)
        if not stat.S_ISREG(status.st_mode):
            return "no file"
        # Its times tell that a file is as it was, unless it may be written again within one tick of their clock.
        times = status.st_mtime_ns, status.st_ctime_ns
        settled = time.time_ns() - max(times) > _SETTLED_NS
        return (_digest if settled else _digest.__wrapped__)(name, status.st_ino, status.st_size, times)
    except OSError:
        return ""


@functools.lru_cache(maxsize=1 << 14)
def _digest(name: str | Path, *_: object) -> str:
    with open(name, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
