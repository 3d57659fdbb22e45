"""What each cubin, fatbin or PTX text was compiled from, kept in the cache under a hash of it.

So the compilers' outputs stay as they are, and a program may store one and load it in a later run.
Two copies of a project give the same code, so each place has its own record. projects/wrappers/fatbinary.py writes
these records too.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpulab.dialects.cuda.driver import ptx
from gpulab.toolchains import cache, disk


def folder() -> Path:
    return cache.directory(cache.COMPILED, "cuda-origins-2")


def keep(image: bytes, record: list[list[str]]) -> None:
    """Keep one of NVRTC's. An edit may move lines and leave the code as it was, so it replaces what is out of date."""
    for path, compiler, older, _ in _records(image):
        if compiler == "nvrtc" and _texts(older) != _texts(record) and not _is_on_disk(older):
            with suppress(OSError):
                path.unlink()
    place = disk.working_folder() or os.sep
    with disk.guard(folder()):
        path = folder() / f"{_hash(image)}-{_hash(os.fsencode(place))}"
        cache.write_atomically(path, json.dumps(["nvrtc", record, place]).encode("ascii"))


def of(image: bytes) -> tuple[str, Any]:
    """The compiler and its record, from the place nearest the working folder. The compiler is "" if there is none."""
    found, here = [], disk.working_folder() or os.sep
    for path, compiler, record, place in _records(image):
        with suppress(OSError):
            found.append((len(os.path.commonpath([place, here])), path.stat().st_mtime_ns, path, compiler, record))
    if not found:
        return "", None
    *_, path, compiler, record = max(found)
    with suppress(OSError):
        os.utime(path)  # so that trimming spares it
    return compiler, record


def _records(image: bytes) -> Iterator[tuple[Path, str, Any, str]]:
    for path in sorted(folder().glob(f"{_hash(image)}-*")):
        with suppress(OSError, ValueError):
            compiler, record, place = json.loads(path.read_bytes())
            yield path, compiler, record, place


def _texts(record: list[list[str]]) -> dict[str, str]:
    """Those that NVRTC was given, by name."""
    (text, name, _), headers = record[:2]
    return {name: text, **dict(zip(headers[::2], headers[1::2], strict=False))}


def _is_on_disk(record: list[list[str]]) -> bool:
    """Is the program's text still in the file of its name, and each header's that has a file?"""
    _, program, compiled_in = record[0]
    files = {name: ptx.on_disk(name, compiled_in) for name in _texts(record)}
    return bool(files[program]) and all(file.text == _texts(record)[name] for name, file in files.items() if file)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data.rstrip(b"\0")).hexdigest()
