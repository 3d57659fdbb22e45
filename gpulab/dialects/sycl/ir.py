"""Reads the debug information in LLVM IR: the compiler's own account of names, types and lines."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpulab.dialects import copies
from gpulab.model.source import File, Source

_NODE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|([^,]*))')
_DEFINITION = re.compile(
    r'^define (.*?) (@"[^"]*"|@[\w.$]+)\((.*)\)[^()]*?!dbg (!\d+).*\{\n((?:.*\n)*?)\}$', re.MULTILINE
)
_ESCAPE = re.compile(rb"\\([0-9A-F]{2})")

_KINDS = {"DW_ATE_float": "f", "DW_ATE_boolean": "b", "DW_ATE_signed": "i", "DW_ATE_signed_char": "i"}
_TRANSPARENT = ("typedef", "const_type", "volatile_type", "restrict_type", "enumeration_type")
_DECLARATORS = {"pointer_type": "{}*", "reference_type": "{}&", "rvalue_reference_type": "{}&&", "restrict_type": "{}"}
REFERENCES = ("reference_type", "rvalue_reference_type")


class Node:
    """One node of metadata. A field that it lacks reads as empty, and so do that field's fields."""

    def __init__(self, module: "Module", name: str, kind: str, body: str) -> None:
        self.module, self.id, self.kind, self.body = module, name, kind, body
        self.fields: dict[str, str] = {key: quoted or bare for key, quoted, bare in _FIELD.findall(body)}

    def __bool__(self) -> bool:
        return bool(self.id)

    def __getitem__(self, field: str) -> "Node":
        return self.module.node(self.fields.get(field, ""))

    def __iter__(self) -> Iterator["Node"]:
        """The items of a list."""
        return (self.module.node(item) for item in self.body.split(", ") if item)

    def number(self, field: str) -> int:
        text = self.fields.get(field, "")
        return int(text) if text.isdigit() else 0

    def flagged(self, flag: str) -> bool:
        return flag in self.fields.get("flags", "") + self.fields.get("spFlags", "")

    @property
    def name(self) -> str:
        return self.text("name")

    def text(self, field: str) -> str:
        raw = self.fields.get(field, "").encode("utf-8")
        return _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), raw).decode("utf-8", "replace")

    @property
    def tag(self) -> str:
        return self.fields.get("tag", "").removeprefix("DW_TAG_")

    @property
    def file(self) -> File | None:
        """The learner's file that it is in, or None for a library's."""
        return self.module.find(os.path.join(self["file"].text("directory"), self["file"].text("filename")))

    def scopes(self) -> Iterator["Node"]:
        """What it is declared in, innermost first."""
        scope = self["scope"]
        while scope:
            yield scope
            scope = scope["scope"]


@dataclass(frozen=True)
class Definition:
    """A function of the module."""

    head: str  # its linkage, attributes and return type
    symbol: str  # with the @
    parameters: tuple[str, ...]
    debug: Node
    body: str

    def variables(self) -> list[Node]:
        """The parameters as the source declares them."""
        return sorted(
            (node for node in self.debug["retainedNodes"] if node.number("arg")), key=lambda n: n.number("arg")
        )


class Module:
    """A module's text. Nodes are parsed when they are first asked for."""

    def __init__(self, text: str, source: Source) -> None:
        self.text, self.find = text, copies.finder(source)
        self._raw = {name: (kind, body) for name, kind, body in _NODE.findall(text)}
        self._nodes: dict[str, Node] = {"": Node(self, "", "", "")}

    def node(self, name: str) -> Node:
        if name in self._raw and name not in self._nodes:
            self._nodes[name] = Node(self, name, *self._raw[name])
        return self._nodes.get(name, self._nodes[""])

    def definitions(self) -> list[Definition]:
        return [
            Definition(head, symbol, _split(parameters), self.node(debug), body)
            for head, symbol, parameters, debug, body in _DEFINITION.findall(self.text)
        ]


def _split(parameters: str) -> tuple[str, ...]:
    """Each parameter ends with its %name. A type's name has a % too, but a bracket follows it."""
    return tuple(re.findall(r'(?:^|, )(.*? %(?:"[^"]*"|[\w.$]+))(?=, |$)', parameters))


def bare(node: Node) -> Node:
    """A type without its typedefs and qualifiers."""
    while node.tag in _TRANSPARENT and (node["baseType"] or node.tag != "enumeration_type"):
        node = node["baseType"]
    return node


def is_const(node: Node) -> bool:
    return node.tag == "const_type" or (node.tag in _TRANSPARENT and is_const(node["baseType"]))


def is_sycl(node: Node, name: str) -> bool:
    """Is it this class of the SYCL library, or an instance of this template?"""
    return node.name.partition("<")[0] == name and any(scope.name == "sycl" for scope in node.scopes())


def full_name(node: Node) -> str:
    """Its name with every namespace and class that it is in."""
    return "::".join(each.name for each in [*reversed(list(node.scopes())), node] if each.name)


def _short_name(node: Node) -> str:
    return f"sycl::{node.name}" if any(scope.name == "sycl" for scope in node.scopes()) else node.name


def type_name(node: Node, name: Callable[[Node], str] = _short_name) -> str:
    """The type as a learner would write it. With `full_name`, as it can be written anywhere."""
    if node.tag in _DECLARATORS:
        return _DECLARATORS[node.tag].format(type_name(node["baseType"], name))
    if node.tag in ("const_type", "volatile_type"):
        qualifier, base = node.tag.removesuffix("_type"), type_name(node["baseType"], name)
        return f"{base} {qualifier}" if base.endswith("*") else f"{qualifier} {base}"
    if node.tag == "array_type":
        return type_name(node["baseType"], name) + "".join(f"[{size}]" for size in shape(node))
    return name(node) or "void"


def shape(array: Node) -> tuple[int, ...]:
    return tuple(extent.number("count") for extent in array["elements"])


def dtype(node: Node) -> np.dtype[Any] | None:
    """How NumPy lays the type out. None for void, and for a class that cannot be copied byte by byte."""
    node = bare(node)
    size = node.number("size") // 8
    if node.tag == "pointer_type":
        return np.dtype(np.uint64)
    if node.tag == "array_type":
        element = dtype(node["baseType"])
        return None if element is None else np.dtype((element, shape(node)))
    # An older DPC++ gives its vectors a copy constructor, though their bytes are their lanes.
    if not size or (node.flagged("DIFlagTypePassByReference") and not is_sycl(node, "vec")):
        return None
    if is_sycl(node, "half"):
        return np.dtype(np.float16)
    if node.kind == "DIBasicType" and size <= 8:
        return np.dtype(f"{_KINDS.get(node.fields.get('encoding', ''), 'u')}{size}")
    members = _lanes(node) if is_sycl(node, "vec") else _members(node)
    if not members or node.tag == "union_type":
        return np.dtype((np.void, size))
    formats, offsets = zip(*members.values(), strict=True)
    return np.dtype({"names": list(members), "formats": list(formats), "offsets": list(offsets), "itemsize": size})


def _lanes(vector: Node) -> dict[str, tuple[np.dtype[Any], int]]:
    element, length, *_ = vector["templateParams"]
    lane, count = dtype(element["type"]), int(length.fields["value"].split()[-1])
    names = "xyzw"[:count] if count <= 4 else [f"s{index:x}" for index in range(count)]
    return {} if lane is None else {name: (lane, index * lane.itemsize) for index, name in enumerate(names)}


def _members(record: Node) -> dict[str, tuple[np.dtype[Any], int]]:
    members: dict[str, tuple[np.dtype[Any], int]] = {}
    for member in record["elements"]:
        offset = member.number("offset") // 8
        if member.tag == "inheritance":
            members |= {name: (inner, offset + at) for name, (inner, at) in _members(bare(member["baseType"])).items()}
        elif member.tag == "member" and not member.flagged("DIFlagStaticMember"):
            inner = dtype(member["baseType"])
            if inner is None or member.flagged("DIFlagBitField"):
                return {}
            members[member.name or f"unnamed{offset}"] = (inner, offset)
    return members
