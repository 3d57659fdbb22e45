"""Reads an answer's or an exercise's files from a folder, and writes them to one."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gpulab.runtime import sources
from gpulab_grader.exercise import projects
from gpulab_grader.exercise.projects import Files

_PASSED_OVER = ("__pycache__", "__MACOSX", "CMakeFiles", "node_modules", "site-packages")
_MOST_SEEN = 20_000


def walk(folder: Path, without: Iterable[str] = ()) -> Iterator[str]:
    """The paths of its files, less hidden ones, what tools leave behind, and the subfolders named."""
    for number, (place, folders, files) in enumerate(os.walk(folder)):
        if number > _MOST_SEEN:
            raise sources.TooLarge(str(folder), f"holds over {_MOST_SEEN:,} folders. Name the one with the code")
        skipped = (*_PASSED_OVER, *(() if number else without))
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        yield from (Path(place, name).relative_to(folder).as_posix() for name in sorted(files) if name[0] != ".")


def read(paths: Sequence[Path]) -> Files:
    """Files, and the code in folders, named from the folder that holds them all. No link in a folder is followed.

    Raises `OSError` and `NotSource`.
    """
    named = [path.absolute() for path in paths if not path.is_dir()]
    found = [
        path.absolute() / name
        for path in paths
        if path.is_dir()
        for name in walk(path)
        if projects.is_code(name) and not (path / name).is_symlink() and (path / name).is_file()
    ]
    if len(named) + len(found) > projects.MOST_FILES:
        raise sources.TooLarge("The answer", f"has over {projects.MOST_FILES} files. Hand in only its source code")
    texts = {os.path.normpath(path): text_of(path) for path in (*named, *found)}
    home = os.path.commonpath([os.path.dirname(path) for path in texts] or [""])
    return {Path(path).relative_to(home).as_posix(): text for path, text in texts.items()}


def write_files(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Each at its path below the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))


def as_bytes(content: bytes | str) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def text_of(path: Path) -> str:
    """Among several files, one may be empty."""
    return "" if path.is_file() and path.stat().st_size < 1000 and not path.read_bytes().strip() else sources.read(path)


def with_headers(text: str, dialect: str, folder: Path, private: Iterable[Path] = ()) -> str:
    """An answer, with the headers below `folder` that it includes. None comes through a link or from `private`."""
    if "include" not in text and "import" not in text:
        return text
    files, home, secrets = projects.split(text), folder.resolve(), [path.resolve() for path in private]
    waiting = list(files)
    for name in waiting:  # it grows as headers are found
        for asked in projects.wanted_by(files[name], dialect):
            path = Path(os.path.normpath(home / os.path.dirname(name or "") / asked))
            with suppress(OSError, ValueError, sources.NotSource):
                header = path.relative_to(home).as_posix()
                is_open = path.resolve() == path and not any(map(path.is_relative_to, secrets))
                is_header = projects.is_header(header) or (dialect == "numba" and header.endswith(".py"))
                if is_open and is_header and header not in files and path.is_file():
                    files[header] = sources.read(path)
                    waiting.append(header)
    return projects.joined(files) if len(waiting) > len(projects.split(text)) else text
