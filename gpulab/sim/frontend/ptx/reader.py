"""Reads a module: its variables, and its functions with the learner's line on each statement."""

import contextlib
import functools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gpulab.model.comments import blank_comments
from gpulab.model.errors import NotSimulated
from gpulab.sim.engine.layout import MAX_LINE
from gpulab.sim.frontend.ptx import operands
from gpulab.sim.frontend.ptx.syntax import (
    TYPE_BYTES,
    Body,
    Declaration,
    Function,
    Module,
    Negated,
    Register,
    Statement,
    Symbol,
)

_NAME = r"[\w$%]+"
_TOP_LEVEL = re.compile(
    rf"""\s*(?:
      \.file\s+(?P<file>\d+)\s+(?P<path>[^\n]*)
    | \.(?:version|target|address_size)\b[^\n]*
    | \.section\s*(?P<section>[^\s{{]*)[^{{]*\{{(?P<rows>[^}}]*)\}}
    | (?:\.(?:visible|weak|extern)\s+)* \.(?P<kind>entry|func)\s* (?:\((?P<results>[^)]*)\)\s*)? (?P<name>{_NAME})\s*
      (?:\((?P<parameters>[^)]*)\))? (?P<tuning>[^{{;]*) (?P<opener>[{{;])
    | (?P<other>[^;]*);
    )""",
    re.X,
)
_IN_BODY = re.compile(
    rf"\s*(?:(?P<brace>[{{}}])|\.loc\b(?P<place>[^\n]*)|(?P<label>{_NAME})\s*:(?!:)|(?P<text>[^;]*);)"
)
_INSTRUCTION = re.compile(rf"(?:@\s*(!?)\s*({_NAME})\s+)?([a-z][\w.:]*)\s*(.*)", re.S)
_DECLARATION = re.compile(r"((?:\s*\.(?:align\s+\d+|attribute\([^)]*\)|\w+))+)\s*([^=]*)(?:=(.*))?", re.S)
_DECLARED = re.compile(rf"\s*({_NAME})\s*(<\s*\d+\s*>)?((?:\s*\[\s*\d*\s*\])*)\s*")
_STATIC = re.compile(r"\n[ \t]*(\.(?:shared|const|global)\s[^;]*);")
_VIDEO = re.compile(r"v(?:add|sub|avrg|absdiff|min|max|set|shl|shr|mad)[24]?\.")
_SPACES = ("param", "reg", "global", "const", "shared", "local")


@contextlib.contextmanager
def understood(what: str) -> Iterator[None]:
    """Turns whatever malformed PTX makes go wrong into one clear error."""
    try:
        yield
    except (ValueError, LookupError, OverflowError) as error:
        raise NotSimulated(f"The simulator cannot read the PTX of {what}: {error}. A GPU may still run it.") from error


@functools.lru_cache(maxsize=32)
def read(ptx: str, file: str = "") -> Module:
    """`file` is how the learner's text ends its name in a `.file` directive. Bodies are read only on need."""
    text = blank_comments(ptx).rstrip("\0 \t\r\n")
    functions: dict[str, Function] = {}
    variables: dict[str, Declaration] = {}
    sections: dict[str, str] = {}
    own_files: set[str] = set()
    prototypes: set[str] = set()
    position = 0
    with understood("this module"):
        while position < len(text):
            if not (match := _TOP_LEVEL.match(text, position)):
                raise ValueError(f"it ends in {text[position:].strip()[:40]!r}")
            position = match.end()
            if match["file"] and any(path.endswith(file) for path in re.findall(r'"([^"]*)"', match["path"])):
                own_files.add(match["file"])
            elif match["section"]:
                sections[match["section"]] = sections.get(match["section"], "") + match["rows"]
            elif match["opener"] == "{":
                position = _end_of_body(text, position)
                functions[match["name"]] = _function(match, text[match.end() : position - 1], own_files)
            elif match["opener"]:
                prototypes.add(match["name"])
            elif (other := (match["other"] or "").strip()).startswith(".alias"):
                alias, original = re.findall(_NAME, other)[1:]
                functions[alias] = functions[original]
            elif other and not other.startswith(".pragma"):
                variables.update((variable.name, variable) for variable in _statics(other))
    inner = (text for function in functions.values() for text in _STATIC.findall(function.text))
    statics = variables | {variable.name: variable for text in inner for variable in _statics(text)}
    return Module(functions, variables, statics, frozenset(prototypes - functions.keys()), sections)


def _statics(text: str) -> list[Declaration]:
    """One of an unknown kind is left out. A GPU may know it, and the simulator refuses only its use."""
    try:
        return list(_declarations(text))
    except ValueError:
        return []


def _end_of_body(text: str, start: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    raise ValueError("a function has no end")


def _function(header: re.Match[str], body: str, own_files: set[str]) -> Function:
    def declared(group: str) -> tuple[Declaration, ...]:
        return tuple(item for text in (header[group] or "").split(",") if text.strip() for item in _declarations(text))

    def read_body() -> Body:
        with understood(f"`{header['name']}`"):
            return _BodyReader(own_files).read(body, header.end())

    bound = re.search(r"\.(?:max|req)ntid\s+([\d,\s]+)", header["tuning"])
    threads = math.prod(map(int, re.findall(r"\d+", bound[1]))) if bound else None
    is_entry = header["kind"] == "entry"
    return Function(header["name"], is_entry, declared("parameters"), declared("results"), body, read_body, threads)


def _declarations(text: str) -> Iterator[Declaration]:
    """A range of registers, `%r<8>`, is declared under the name `%r<>`."""
    if not (match := _DECLARATION.fullmatch(text)):
        raise ValueError(f"{text.strip()[:60]!r} is no declaration")
    words = re.findall(r"\w+", match[1])
    spaces, kinds = ([word for word in words if word in known] for known in (_SPACES, TYPE_BYTES))
    if not (spaces and kinds):
        raise ValueError(f"{text.strip()[:60]!r} has no known space and type")
    space, kind = spaces[0], kinds[0]
    points_to = spaces[-1] if len(spaces) > 1 else ""  # as in `.param .u64 .ptr .shared`
    lanes = next((int(word[1]) for word in words if word in ("v2", "v4")), 1)
    align = int(words[words.index("align") + 1]) if "align" in words else TYPE_BYTES[kind] * lanes
    initial = tuple(filter(None, map(str.strip, re.split("[{},]", match[3] or ""))))
    for item in match[2].split(","):
        if not (declared := _DECLARED.fullmatch(item)):
            raise ValueError(f"{item.strip()[:60]!r} is no name")
        lengths = [int(length or len(initial)) for length in re.findall(r"\[\s*(\d*)", declared[3])]
        name, count = declared[1] + ("<>" if declared[2] else ""), math.prod(lengths) * lanes
        yield Declaration(name, space, kind, count, bool(lengths) or lanes > 1, max(align, 1), initial, points_to)


def _without_selectors(opcode: str, text: str) -> tuple[str, str]:
    """A video instruction's operands may have a sign and a part, as in `-%r1.b0`. They become its modifiers."""
    plain = []
    for letter, operand in zip("dabc", map(str.strip, text.split(",")), strict=False):
        operand, _, part = operand.partition(".")
        if re.match(r"-\s*[^\d\s]", operand):
            opcode, operand = f"{opcode}.-{letter}", operand[1:]
        opcode += f".{letter}:{part}" * bool(part)
        plain.append(operand)
    return opcode, ",".join(plain)


@dataclass
class _Scope:
    suffix: str
    outer: "_Scope | None"
    names: dict[str, int | None] = field(default_factory=dict)  # a register's width; None for anything else
    resolved: dict[str, Register | Symbol] = field(default_factory=dict)

    def resolve(self, name: str) -> Register | Symbol:
        if name not in self.resolved:
            key = name if name in self.names else name.rstrip("0123456789") + "<>"
            if key in self.names:
                width = self.names[key]
                self.resolved[name] = (
                    Symbol(name + self.suffix) if width is None else Register(name + self.suffix, width)
                )
            else:
                self.resolved[name] = self.outer.resolve(name) if self.outer else Symbol(name)
        return self.resolved[name]


class _BodyReader:
    MAX_DEPTH = 64

    def __init__(self, own_files: set[str]) -> None:
        self.own_files = own_files
        self.line = 0
        self.lines_at: dict[tuple[str, ...], int] = {}
        self.declarations: dict[str, Declaration] = {}

    def read(self, text: str, start: int) -> Body:
        """`start` is where the text is in its module's."""
        scopes = [_Scope("", None)]
        pending: list[tuple[re.Match[str], int, _Scope]] = []  # a label may be used before it is declared
        position, end = 0, len(text.rstrip())
        while position < end:
            if not (match := _IN_BODY.match(text, position)):
                raise ValueError(f"it ends in {text[position:].strip()[:40]!r}")
            position, part = match.end(), match.lastgroup
            if part == "text" and match["text"].startswith(".") and not match["text"].startswith(".branchtargets"):
                self._directive(match["text"], scopes[-1])
            elif part == "text" and match["text"]:
                pending.append((match, self.line, scopes[-1]))
            elif part == "place":
                self._move_to(re.findall(r"(?<![\w$])\d+", match["place"]), "inlined_at" in match["place"])
            elif part == "label":
                scopes[-1].names[match["label"]] = None
                pending.append((match, self.line, scopes[-1]))
            elif match["brace"] == "{" and len(scopes) < self.MAX_DEPTH:
                scopes.append(_Scope(f"'{position}", scopes[-1]))
            elif part == "brace":
                scopes.pop()
        spans = tuple((start + match.start(match.lastgroup or 0), start + match.end()) for match, _, _ in pending)
        return Body(tuple(self._statement(*item) for item in pending), self.declarations, spans)

    def _move_to(self, numbers: list[str], is_inlined: bool) -> None:
        """Code inlined from a header belongs to the line that called it. Without a word on that, to the last seen."""
        if numbers[0] in self.own_files and 0 < int(numbers[1]) <= MAX_LINE:
            self.line = int(numbers[1])
        elif is_inlined:
            self.line = self.lines_at.get(tuple(numbers[-3:]), self.line)
        self.lines_at[tuple(numbers[:3])] = self.line

    def _directive(self, text: str, scope: _Scope) -> None:
        if not text.startswith((".pragma", ".callprototype", ".calltargets")):
            for declared in _declarations(text):
                if declared.space == "reg":
                    size = TYPE_BYTES[declared.type]
                    if size > 8 or declared.is_array:
                        continue  # an instruction that uses it will be refused
                    scope.names[declared.name] = size and max(size, 4)
                else:
                    scope.names[declared.name] = None
                    self.declarations[declared.name + scope.suffix] = declared

    def _statement(self, item: re.Match[str], line: int, scope: _Scope) -> Statement:
        if not (text := item["text"]):
            return Statement("label", (scope.resolve(item["label"]),), line)
        if not (match := _INSTRUCTION.fullmatch(text.removeprefix("."))):
            raise ValueError(f"{text.strip()[:60]!r} is no instruction")
        negated, predicate, opcode, rest = match.groups()
        if _VIDEO.match(opcode):
            opcode, rest = _without_selectors(opcode, rest)
        try:
            found = operands.read(rest, scope.resolve)
        except (ValueError, IndexError) as error:
            raise ValueError(f"{' '.join(text.split())[:60]!r} is malformed") from error
        if predicate is None:
            return Statement(opcode, found, line)
        if not isinstance(guard := scope.resolve(predicate), Register) or guard.width:
            raise ValueError(f"{predicate} is no predicate")
        return Statement(opcode, found, line, Negated(guard) if negated else guard)
