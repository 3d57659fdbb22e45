"""How a compiler is shown a source: as copies of its texts, under the files' own names and with their own folders."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gpulab.model.source import File, Source
from gpulab.toolchains import dependencies

CELL = "gpulab-cell"  # what a compiler calls a text that has no file
_NAMED = re.compile(r'(?:include|include_next|embed)\s*\(?\s*["<]([^">\n\0]{1,1000})')

Find = Callable[[str], File | None]


def name_of(file: File) -> str:
    """What a compiler calls it."""
    return file.name or CELL


def marked(file: File, line: int = 1) -> str:
    """Its text, after a line that gives a compiler its name."""
    name = re.sub(r'["\\]', r"\\\g<0>", name_of(file)).replace("\n", "\\n")
    return f'#line {line} "{name}"\n{file.text}\n'


def write(unit: Source, folder: Path, suffix: str, beside: str = "-iquote") -> tuple[Path, list[str]]:
    """Copy a translation unit into `folder`. Returns the file to compile, and the options for its folders and defines.

    Copies lie in a tree like the real one, so that `../x.h` leads to no stranger's file. Headers are read where they
    are, unless one differs from its file, as when we have edited or decoded it. `beside` adds the unit's own folder.
    """

    def mirror(name: str) -> Path:
        return folder.joinpath("files", *Path(_absolute(unit, name)).parts[1:])

    main = mirror(os.path.join(os.path.dirname(name_of(unit.files[0])), CELL + suffix))
    copied = unit.headers if any(_differs(unit, header) for header in unit.headers) else ()
    for path, file in [(main, unit.files[0]), *((mirror(name_of(header)), header) for header in copied)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(marked(file), encoding="utf-8", errors="replace")
    options = []
    for flag, name in [*((beside, name) for name in _own_folder(unit)), *(("-I", name) for name in unit.include)]:
        options += [f"{flag}{mirror(name)}"] * bool(copied) + [f"{flag}{_absolute(unit, name)}"]
    return main, options + [f"-D{define}" for define in unit.defines]


def finder(source: Source, folder: str | Path = os.curdir) -> Find:
    """A function from a path, as a compiler that ran in `folder` gives it, to the user's file; None for a library's."""
    there = source._replace(folder=str(folder))  # the name of a copy is taken to start from there
    files = {
        _real(base, file.name): file for base in (there, source) for file in reversed(source.all_files) if file.name
    }
    cell = next((file for file in source.files if file.name is None), None)

    @functools.cache
    def find(path: str) -> File | None:
        return cell if os.path.basename(path) == CELL else files.get(_real(there, path.replace("\0", "")))

    return find


def flags(source: Source) -> list[str]:
    """The source's flags, for a compiler that runs in another folder. What they name is noted as a dependency."""
    folders = [flag[2:] for flag in source.flags if flag.startswith("-L")]
    names = [f"lib{flag[2:]}{kind}" for flag in source.flags if flag.startswith("-l") for kind in (".a", ".so")]
    files = [flag for flag in source.flags if os.path.isfile(source.path(flag)) and not flag.startswith("-")]
    dependencies.note_files(map(source.path, [*files, *(os.path.join(f, name) for f in folders for name in names)]))
    moved = {f"-L{name}": f"-L{_absolute(source, name)}" for name in folders}
    return [_absolute(source, flag) if flag in files else moved.get(flag, flag) for flag in source.flags]


def note_headers(
    unit: Source,
    read: Iterable[str],
    searched: Iterable[str] = (),
    system: Sequence[str | Path] = (),
    compilers: Sequence[str | Path] = (),
) -> None:
    """Note the headers that a compiler says it `read`, and the places where a new file would be found first.

    It `searched` some folders of the user's besides the unit's own. The `system` folders belong to its installation.
    """
    prefixes = tuple(os.path.join(folder, "") for folder in system)
    units_folders = [unit.path(name) for name in (*_own_folder(unit), *unit.include)]
    if units_folders and not unit.folder:  # its build may be found from another working folder, and is checked there
        here = os.path.join(_absolute(unit, ""), "")
        read = [name if name.startswith(prefixes) else os.path.join(".", name.removeprefix(here)) for name in read]
    headers = set(read)
    own = {name for name in headers if not name.startswith(prefixes)}
    folders = {*units_folders, *searched, *map(os.path.dirname, own)}
    # No compiler lists what it failed to find, as for __has_include, so the names in the user's texts are followed.
    texts = [unit.text, *map(_text, own)]
    while texts:
        for name in _NAMED.findall(texts.pop()):
            for path in {os.path.join(folder, name) for folder in (folders | {""} if os.path.isabs(name) else folders)}:
                if path not in own and not path.startswith(prefixes):
                    own.add(path)
                    texts.append(_text(path))
                    folders |= {os.path.dirname(path)} if os.path.isfile(path) else set()
    # Any ending of a header's path may be the name that it was included by.
    endings = {parts[start:] for parts in (Path(name).parts for name in headers) for start in range(1, len(parts))}
    for folder in folders:
        inner = {first for first, *_ in endings if os.path.isdir(os.path.join(folder, first))}
        headers |= {os.path.join(folder, *(ending if ending[0] in inner else ending[:1])) for ending in endings}
    dependencies.note_files(own | {name for name in headers if not name.startswith(prefixes)})
    dependencies.note_files((name for name in headers if name.startswith(prefixes)), compilers)


def _own_folder(unit: Source) -> list[str]:
    """It is searched only for a name that is not in <>."""
    is_searched = any(re.search(r"include\s*\(?\s*[^\s(<]", file.text) for file in unit.all_files)
    return [os.path.dirname(name_of(unit.files[0])) or os.curdir] * is_searched


def _absolute(source: Source, name: str) -> str:
    with suppress(FileNotFoundError):  # the working folder may have been deleted under a notebook
        return os.path.abspath(source.path(name))
    return os.path.join(os.sep, "deleted", name)


def _real(source: Source, name: str) -> str:
    return os.path.realpath(os.path.join(_absolute(source, ""), name))


def _differs(source: Source, header: File) -> bool:
    with suppress(OSError, UnicodeError):
        return Path(source.path(name_of(header))).read_text(encoding="utf-8-sig") != header.text
    return True


def _text(name: str) -> str:
    with suppress(OSError):
        if os.path.isfile(name):
            return Path(name).read_text("utf-8", "replace")
    return ""
