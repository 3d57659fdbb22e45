"""An answer of several files. It travels as one text, in which a line `%%file NAME` begins each.

Names are looked up among those files alone, never on a disk, so no #include can make the judge read anything.
"""

import functools
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from gpulab.dialects import cpp_syntax
from gpulab.dialects.cpp_syntax import Declaration
from gpulab.model.errors import CompileError
from gpulab.model.source import File, Source
from gpulab.runtime import sources
from gpulab_grader.exercise.languages import ending

Name = str | None  # None for a text that came with no name
Files = dict[Name, str]

FOLDER = "/gpulab-answer"  # where the files seem to be. Compilers are given copies
MOST_FILES = 200
HEADERS = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".def", ".glsl")
UNITS = (".cu", ".cpp", ".cc", ".cxx", ".c", ".py", ".cl", ".comp")
_BUILD_FILES = ("makefile", "gnumakefile", "cmakelists.txt")
_FILE_LINE = re.compile(r"^%%(?:write)?file[ \t]+(\S[^\n]{0,300}?)[ \t]*$\n?", re.M)
_INCLUDE = re.compile(r"""^[ \t]*\#[ \t]*include[ \t]*["<]([^">\n]{1,300})[">]""", re.M)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w., \t]+))", re.M)
QUALIFIERS = r"\b__(align|launch_bounds)__\s*\((?:[^()]|\([^()]*\))*\)|\b(__(global|device|host|\w*inline)__)\b"
_COPY_NUMBER = re.compile(r"-\d{1,3}(?=\.\w+$)")  # as Canvas marks a second upload


def split(text: str) -> Files:
    """Its files, in order. Raises `CompileError`."""
    head, *rest = _FILE_LINE.split(text)
    if len(rest) > 2 * MOST_FILES:
        raise sources.TooLarge("The answer", f"has over {MOST_FILES} files. Hand in only its source code")
    files: Files = {None: head} if head.strip() or not rest else {}
    for name, body in zip(rest[::2], rest[1::2], strict=True):
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        files["/".join(parts) or None] = body
    return files


def joined(files: Mapping[Name, str]) -> str:
    """What `split` reads."""
    named = [f"%%file {name}\n{text.removesuffix(chr(10))}\n" for name, text in files.items() if name is not None]
    head = files.get(None, "")
    return "".join([head, "\n" * bool(named and head and not head.endswith("\n")), *named])


def is_code(name: str) -> bool:
    """Could a file of this name be a part of a build?"""
    return ending(name) in HEADERS + UNITS or is_build_file(name)


def is_build_file(name: Name) -> bool:
    return posixpath.basename(name or "").lower() in _BUILD_FILES


def is_header(name: Name) -> bool:
    return ending(name or "") in HEADERS


def plain_name(name: str) -> str:
    """Without its folder, its case or its marks of a copy."""
    return _COPY_NUMBER.sub("", sources.clean_name(name.replace("\\", "/"))).casefold()


def wanted_by(text: str, dialect: str) -> list[str]:
    """The paths that a file includes or imports, as it spells them."""
    code = sources.without_comments(text, dialect)
    if dialect != "numba":
        return _INCLUDE.findall(code)
    modules = [each.split()[0] for pair in _IMPORT.findall(code) for each in ",".join(pair).split(",") if each.strip()]
    return [f"{module.strip('.').replace('.', '/')}.py" for module in modules]


@functools.lru_cache(maxsize=64)
def functions(text: str) -> tuple[Declaration, ...]:
    """Those that C++ or OpenCL C defines at file scope."""
    found = cpp_syntax.declarations(text, QUALIFIERS)
    return tuple(each for each in found if each.kind == "function" and each.text.endswith("}"))


@dataclass(frozen=True, eq=False)
class Project:
    """Files that may be built together. Where two could serve, the earlier one does."""

    files: Mapping[Name, str]
    dialect: str
    given: frozenset[Name] = frozenset()  # those that the exercise supplied
    notes: tuple[str, ...] = ()
    _closures: dict[Name, dict[Name, Name]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, text: str, dialect: str, given: Mapping[str, str] = {}, fixed: Iterable[str] = ()) -> "Project":
        """An answer, with what it lacks of the files that were `given`. Those that are `fixed` replace its own."""
        files, notes, theirs = split(text), [], set[Name]()
        for name, content in given.items():
            copies = [each for each in files if each and each not in theirs and plain_name(each) == plain_name(name)]
            if name in fixed:
                changed = [each for each in copies if files[each].split() != content.split()]
                notes += [f"`{each}` was replaced by the exercise's own, which may not be changed." for each in changed]
            for each in (copies if name in fixed else []) if copies else [name]:
                files[each] = content
                theirs.add(each)
        return cls(files, dialect, frozenset(theirs), tuple(notes))

    def closure(self, unit: Name) -> dict[Name, Name]:
        """The file and all that it includes: each under the path that a compiler must find it by."""
        if unit not in self._closures:
            found: dict[Name, Name] = {unit: unit}
            waiting = [unit]
            for path in waiting:  # it grows as headers are found
                for asked in wanted_by(self.files[found[path]], self.dialect):
                    if (pair := self._find(path, asked)) and pair[0] not in found and len(found) < MOST_FILES:
                        found[pair[0]] = pair[1]
                        waiting.append(pair[0])
            self._closures[unit] = found
        return self._closures[unit]

    def _find(self, includer: Name, asked: str) -> tuple[str, str] | None:
        """A header may have lost its folder or its name's case on the way, or be found only by a Makefile's -I."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer or ""), asked))
        if asked.startswith("/") or beside == includer:
            return None
        names = sorted(filter(None, self.files), key=lambda name: -len(posixpath.commonprefix([name, beside])))
        if exact := next((name for name in names if name == beside or f"/{name}".endswith(f"/{asked}")), None):
            return exact, exact
        if self.dialect == "numba" and "/" in asked:  # a part of an installed package
            return None
        alike = next((name for name in names if plain_name(name) == plain_name(asked) and name != includer), None)
        return (beside, alike) if alike else None

    @functools.cached_property
    def units(self) -> list[Name]:
        """The files that are compiled by themselves, since no other includes them."""
        code = [name for name in self.files if not is_build_file(name)]
        mains = [name for name in code if not is_header(name)]
        own = [name for name in code if name not in self.given]
        mains = mains if set(mains) & set(own) else [*mains, *own]
        inner = {each for name in mains for each in self.closure(name).values() if name not in self.closure(each)}
        return [name for name in mains if name not in inner]

    def text_of(self, unit: Name) -> str:
        """With that of all that it includes."""
        return "\n".join(self.files[name] for name in self.closure(unit).values())

    def defined(self, unit: Name) -> set[str]:
        """The functions that it defines, itself or in what it includes."""
        return {each for name in self.closure(unit).values() for each in self._defined_in(name)}

    def _defined_in(self, name: Name) -> set[str]:
        if self.dialect == "numba":
            return set(re.findall(r"^def\s+(\w+)", self.files[name], re.M))
        return {each.name for each in functions(self.files[name])}

    def mentioned(self, unit: Name) -> set[str]:
        return set(re.findall(r"\w+", sources.without_comments(self.text_of(unit), self.dialect)))

    def defining(self, function: str) -> list[Name]:
        """The answer's own units that define it, or else the exercise's."""
        found = [unit for unit in self.units if function in self.defined(unit)]
        return [unit for unit in found if unit not in self.given] or found

    def sole(self, function: str) -> list[Name]:
        """The unit that defines it, if any does. Raises `CompileError` if that is not plain."""
        found = self.defining(function)
        stems = {unit: re.escape(PurePosixPath(unit).stem) for unit in found if unit}
        built: list[Name] = [unit for unit, stem in stems.items() if re.search(rf"\b{stem}\.\w", self._build_text)]
        if len(found := built or found) > 1:
            names = " and ".join(f"`{unit}`" for unit in found[:5])
            raise CompileError(f"{names} each define `{function}`. Hand in only the one that should be graded.")
        return found

    def linked(self, units: Iterable[Name], wanted: Iterable[str] = (), callers: bool = False) -> list[Name]:
        """These units and those that define what they use or what is `wanted`; with `callers`, those that use them.

        A unit that defines a function over again is another version, so it is left out.
        """
        members = list(units)
        while True:
            defined = {name for unit in members for name in self.defined(unit)}
            lacking = ({name for unit in members for name in self.mentioned(unit) - {"main"}} | set(wanted)) - defined
            headers = {name for unit in members for name in self.closure(unit).values()}
            for unit in (unit for unit in self.units if unit not in members and unit not in headers):
                own = {
                    each for name in self.closure(unit).values() if name not in headers for each in self._linkable(name)
                }
                uses = callers and self.mentioned(unit) & (defined - {"main"} - self.defined(unit))
                if not own & defined - {"main"} and (own & lacking or uses):
                    members.append(unit)
                    break
            else:
                return members

    def joined_for_kernels(self, unit: Name) -> "Project":
        """A kernel is compiled from one unit. So that one includes each other whose `__device__` functions it calls."""
        if self.dialect != "cuda" or len(self.units) == 1:
            return self
        lacking, text = self.mentioned(unit) - self.defined(unit), self.files[unit]
        for other in filter(None, self.linked([unit])[1:]):
            if any(each.name in lacking and "__device__" in each.specifiers for each in functions(self.files[other])):
                text += f'\n#include "{other}"'
        return Project({**self.files, unit: text}, self.dialect, self.given, self.notes)

    def _linkable(self, name: Name) -> set[str]:
        """Its C++ functions, less those that any number of units may have a copy of."""
        repeatable = {"static", "inline", "__forceinline__", "constexpr"}
        return {each.name for each in functions(self.files[name]) if not repeatable.intersection(each.specifiers)}

    @functools.cached_property
    def _build_text(self) -> str:
        return re.sub(r"#.*", "", "\n".join(text for name, text in self.files.items() if is_build_file(name)))

    @functools.cached_property
    def defines(self) -> tuple[str, ...]:
        """Each -DNAME=VALUE to which a Makefile gives one plain value. The Makefile itself is never run."""
        if self.dialect == "numba":
            return ()
        variables = dict(re.findall(r"^(\w+)[ \t]*[?:]?=[ \t]*([\w.+-]+)[ \t]*$", self._build_text, re.M))
        text = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], "$"), self._build_text)
        pairs = set(re.findall(r"(?<![\w-])-D[ \t]*([A-Za-z_]\w*)=([\w.+-]+)(?![^\s)\"])", text, re.A))
        names = [name for name, _ in pairs]
        return tuple(f"{name}={value}" for name, value in sorted(pairs) if names.count(name) == 1)

    def source(self, units: Iterable[Name]) -> Source:
        """What a compiler is given to build these units."""
        files = tuple(File(unit, self.files[unit]) for unit in units)
        paths = {path: name for unit, _ in files for path, name in self.closure(unit).items() if path != unit}
        headers = tuple(File(path, self.files[name]) for path, name in paths.items())
        asked = {each for file in (*files, *headers) for each in wanted_by(file.text, self.dialect)}
        include = {
            f"./{path}".removesuffix(f"/{each}").removeprefix("./")
            for path in paths
            for each in asked
            if f"/{path}".endswith(f"/{each}")
        }
        if self.dialect == "glsl":  # which has no #include
            headers, include = (), set()
        is_placed = headers or files[0].name is not None
        return Source(files, headers, tuple(sorted(include)), self.defines, folder=FOLDER if is_placed else "")
