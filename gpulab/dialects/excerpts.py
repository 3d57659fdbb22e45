"""A line of the learner's source, as an error message shows it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from gpulab.model.errors import CompileError
from gpulab.model.source import File, Place

_WIDTH = 200


def excerpt(source: str, line: int | None, column: int | None = None) -> str:
    """The numbered line, with a mark under the word at `column`. Lines count from 1, and columns from 0."""
    lines = source.split("\n")
    if line is None or not 0 < line <= len(lines):
        return ""
    text = lines[line - 1].rstrip()
    shown = f"{line:4} | {text.expandtabs(4)[:_WIDTH]}"
    if column is None or column >= _WIDTH:
        return shown
    word = re.match(r"\w+", text[column:])
    return f"{shown}\n     | {' ' * len(text[:column].expandtabs(4))}{'^' * (word.end() if word else 1)}"


def error_at(source: str, line: int | None, cause: str, cure: str = "") -> CompileError:
    """The cause, the line, and the cure."""
    return CompileError("\n".join(filter(None, [cause, excerpt(source, line), cure])), line, cause)


def error_in(file: File, line: int | None, cause: str, cure: str = "") -> CompileError:
    """The same for a file that may be any of a source's."""
    message = placed(file, line, str(error_at(file.text, line, cause, cure)))
    return CompileError(message, line, cause, file.name if line else None)


def clang_error(file: File, line: int, column: int, complaint: str, cures: Mapping[str, str]) -> CompileError:
    """The complaint, its line with a mark, and a cure for either. clang counts a column in bytes, from 1."""
    lines = file.text.split("\n")
    line = min(max(line, 1), len(lines))
    before = lines[line - 1].encode("utf-8", "replace")[: max(column - 1, 0)].decode("utf-8", "ignore")
    parts = [f"{Place(file.name, line)}: {complaint}", excerpt(file.text, line, len(before))]
    return CompileError("\n".join(parts + first_cure(cures, f"{complaint}\n{lines[line - 1]}")), line, file=file.name)


def first_cure(cures: Mapping[str, str], text: str) -> list[str]:
    """That of the first pattern which is in the text, as a list of one line or of none."""
    return [cure for pattern, cure in cures.items() if re.search(pattern, text)][:1]


def placed(file: File, line: int | None, message: str) -> str:
    """After the file's name and the line, if the file has a name."""
    return f"{Place(file.name, line)}: {message}" if file.name and line else message


@contextmanager
def naming(file: File) -> Iterator[None]:
    """An error that has a line but no file is in this one."""
    try:
        yield
    except CompileError as error:
        if error.line and not error.file:
            error.file, error.args = file.name, (placed(file, error.line, str(error)),)
        raise


def line_of(source: str, offset: int) -> int:
    """The line that holds an offset, counted from 1."""
    return source.count("\n", 0, offset) + 1
