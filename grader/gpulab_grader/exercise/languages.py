"""What the grader must know of each dialect, and how it reads a source as text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from gpulab.dialects.paste_hints import dialects_shown
from gpulab.runtime import sources


@dataclass(frozen=True)
class Language:
    """The facts that differ between dialects."""

    suffix: str
    comment: str = "//"
    takes_launch: bool = True  # False where the source submits its own work
    uniforms: bool = False  # scalars are named globals, and come after the arrays
    sees_lengths: bool = False  # a kernel can ask an array its length, so a guard zone would show
    starts_compilers: bool = True  # False where the compiler is a library, so the sandbox need not allow processes
    runs_to_compile: bool = False  # compiling it runs the learner's Python
    host_code: bool = False  # even a simulated launch runs the learner's code on the host
    opens_files: bool = False  # it finds a source's other files only on a disk
    contained: bool = False  # on a real device, what was built can reach nothing but its arguments


LANGUAGES = {
    "cuda": Language(".cu", contained=True),
    "numba": Language(
        ".py", comment="#", sees_lengths=True, starts_compilers=False, runs_to_compile=True, opens_files=True
    ),
    "opencl": Language(".cl", opens_files=True),
    "glsl": Language(".comp", uniforms=True, sees_lengths=True),
    "sycl": Language(".cpp", takes_launch=False, host_code=True),
}
C_TYPES = {"f4": "float", "f8": "double", "i4": "int", "u4": "unsigned", "u1": "unsigned char", "i8": "long long"}
VAGUE_ENDINGS = ("", ".txt", ".c", ".h", ".hpp", ".cpp", ".cc", ".cxx")  # the text must show the dialect

_MARKER = re.compile(r"^(\s*)(?://|#)\s*(BEGIN|END) SOLUTION\s*$")
_INDENT = re.compile(r"^[ \t]*+(?=\S)", re.M)
LAUNCH_KEYWORDS = ("grid", "block", "threads", "shared_bytes", "global_size", "local_size")
LAUNCH_LINE = re.compile(
    rf"""^[ \t]* (?://+|\#+) [ \t]* launch (?:[ \t]+(\w+))? [ \t]* : [ \t]*   # perhaps with a kernel's name
    (?= .* \b(?:{"|".join(LAUNCH_KEYWORDS)}) [ \t]* = )                      # or else it is only a comment
    (\w+ [ \t]* = .*) $""",
    re.M | re.I | re.X,
)


def ending(name: str) -> str:
    return PurePosixPath(sources.clean_name(name)).suffix


def dialect_of(name: str, source: str) -> str | None:
    """By the ending, or by the text where the ending leaves it open."""
    shown = dialects_shown(source) if ending(name) in VAGUE_ENDINGS else []
    return next((each for each in (*shown, sources.dialect_of(name)) if each in LANGUAGES), None)


def dialect_of_files(files: Mapping[str | None, str], allowed: Sequence[str]) -> str | None:
    """That of a project. Its scripts and its C++ host code show none, where another file has kernels."""
    found = {name: dialect_of(name or "", text) for name, text in files.items()}
    shown = {dialect for name, dialect in found.items() if dialect in dialects_shown(files[name])}
    ranked = [each for among in (shown, found.values()) for each in LANGUAGES if each in among]
    return next((each for each in ranked if each in allowed), ranked[0] if ranked else None)


def solution_spans(solution: str) -> list[range]:
    """The lines between each pair of markers, counted from 0. Raises `ValueError` if they do not pair up."""
    marks = [(i, found[2]) for i, line in enumerate(solution.splitlines()) if (found := _MARKER.match(line))]
    if [word for _, word in marks] != ["BEGIN", "END"] * (len(marks) // 2):
        raise ValueError("each BEGIN SOLUTION needs an END SOLUTION after it")
    return [range(begin + 1, end) for (begin, _), (end, _) in zip(marks[::2], marks[1::2], strict=True)]


def starter_of(solution: str, dialect: str) -> str:
    """The solution less its marked lines, with a note of how many there were. Raises `ValueError`."""
    lines, comment, suffix = solution.splitlines(), LANGUAGES[dialect].comment, LANGUAGES[dialect].suffix
    if not (spans := solution_spans(solution)):
        raise ValueError(f"mark the answer with BEGIN SOLUTION and END SOLUTION, or write starter{suffix}")
    for span in reversed(spans):
        marker = lines[span.start - 1]
        indent = marker[: len(marker) - len(marker.lstrip())]
        removed = "\n".join(lines[span.start : span.stop])
        count = sum(1 for line in sources.without_comments(removed, dialect).splitlines() if line.strip())
        note = f"your code here (about {count} line{'s' * (count != 1)})" if count else "your launch line here"
        filler = "pass  " if comment == "#" and indent and count else ""
        lines[span.start - 1 : span.stop + 1] = [f"{indent}{filler}{comment} {note}"]
    return "\n".join(lines) + "\n"


def without_markers(solution: str) -> str:
    """The solution as a learner is shown it."""
    return "".join(line for line in solution.splitlines(keepends=True) if not _MARKER.match(line))


def essence(source: str, dialect: str) -> str:
    """A source without its spacing and its comments. A launch line is not a comment, nor Python's nesting spacing."""
    launches = "".join(found[2] for found in LAUNCH_LINE.finditer(source))
    code = sources.without_comments(source, dialect)
    if dialect == "numba":
        depths = {indent: str(depth) for depth, indent in enumerate(sorted(set(_INDENT.findall(code))))}
        code = _INDENT.sub(lambda found: depths[found[0]], code)
    return "".join((code + launches).split())


def same_work(first: str, second: str, dialect: str) -> bool:
    return essence(first, dialect) == essence(second, dialect)


def is_blank_starter(source: str, starter: str, dialect: str) -> bool:
    """Whether it is a starter with a gap still to fill, as opposed to one with a bug to find."""
    if source.count("grid") > starter.count("grid"):  # an attempt at a launch line, even if it reads as a comment
        return False
    return bool(re.search(r"your (code|launch line) here", starter)) and same_work(source, starter, dialect)
