"""Tells the user's scripts and cells from installed packages, and names their lines."""

import functools
import linecache
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType, TracebackType

from gpulab.model.source import File, Place

_OURS = os.path.join(Path(__file__).parents[1], "")
_PYTHONS = (os.path.join(sysconfig.get_path("stdlib"), ""), "<frozen")


def _is_installed(path: str) -> bool:
    return path.startswith(_PYTHONS) or "site-packages" in path or "dist-packages" in path


def _name_of(path: str) -> str | None:
    """What findings call a file: `In[3]` for a cell. None for a library's."""
    if _is_installed(path) or path.startswith(_OURS):
        return None
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell and (cell := shell.compile.format_code_name(path)):
        return str(cell[1])
    return shown(path)


@functools.lru_cache(maxsize=1024)
def shown(path: str | Path) -> str:
    """A file in the working folder is named from there."""
    with suppress(OSError, ValueError):
        return str(Path(path).relative_to(os.getcwd()))
    return str(path)


def file_of(code: CodeType) -> File | None:
    """The user's file that has this code. It has empty lines if Python kept no text, as for `python -c`."""
    if (name := _name_of(code.co_filename)) is None:
        return None
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    return File(name, text or "\n" * 10_000)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def place() -> Place | None:
    """The innermost of the user's lines that led here."""
    lines = (Place(name, each.f_lineno) for each in _frames() if (name := _name_of(each.f_code.co_filename)))
    return next(lines, None)


def files() -> Iterator[File]:
    """Those whose lines led here, innermost first. After them, in a notebook, come the earlier cells."""
    codes = {each.f_code.co_filename: each.f_code for each in _frames()}
    yield from filter(None, map(file_of, codes.values()))
    for path, entry in reversed(list(linecache.cache.items())):
        if len(entry) == 4 and entry[1] is None and (name := _name_of(path)):
            yield File(name, "".join(entry[2]))


def is_importing(or_gpulab: bool) -> bool:
    """Is the import now under way the user's own?"""
    paths = (each.f_code.co_filename for each in _frames() if each.f_globals.get("__package__") != __package__)
    path = next((path for path in paths if not _is_import_machinery(path)), "")
    return or_gpulab if path.startswith(_OURS) else not _is_installed(path)


def _is_import_machinery(path: str) -> bool:
    """pytest's importorskip counts too."""
    return path.endswith(("sitecustomize.py", os.path.join("_pytest", "outcomes.py"))) or (
        path.startswith(_PYTHONS) and "-packages" not in path
    )


def own_frames(frames: TracebackType | None) -> TracebackType | None:
    """A traceback with only the user's lines."""
    if frames is None:
        return None
    rest = own_frames(frames.tb_next)
    is_own = _name_of(frames.tb_frame.f_code.co_filename) is not None
    return TracebackType(rest, frames.tb_frame, frames.tb_lasti, frames.tb_lineno) if is_own else rest
