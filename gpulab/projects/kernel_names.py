"""Names for kernels and their parameters where there is no debug information, as in a run that is not traced."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tree_sitter import Node

from gpulab.dialects import compiler_process, cpp_syntax
from gpulab.host.launches import ELEMENT_TYPES
from gpulab.model.signatures import Parameter, Signature
from gpulab.model.source import File


def signatures(ptx: str, files: Sequence[File], demangler: str) -> dict[str, Signature]:
    """A kernel has parameters if the user's files define just one kernel of its name."""
    entries = re.findall(r"\.entry\s+([\w$]+)", ptx)
    if not entries:
        return {}
    bare = (re.sub(r"^__nv_static_\d+_.*?(?=_Z)", "", entry) for entry in entries)
    try:
        output = compiler_process.output([demangler, "-p", *bare], Path("/"), "cuda")
    except compiler_process.ToolFailure:
        return {}
    names = output.decode("utf-8", "replace").replace("(anonymous namespace)::", "").splitlines()
    defined: dict[str, set[tuple[Parameter, ...]]] = {}
    for file in (file for file in files if "__global__" in file.text):
        for function in _kernels(cpp_syntax.parse(file.text.encode("utf-8", "replace"))):
            parameters = (each for each in function.children[1].named_children if each.type != "comment")
            defined.setdefault(_text(function.children[0]), set()).add(tuple(map(_parameter, parameters)))

    def signature(name: str) -> Signature:
        found = defined.get(name.partition("<")[0].rpartition("::")[2], set())
        return Signature(name, next(iter(found)) if len(found) == 1 else ())

    return dict(zip(entries, map(signature, names), strict=False))


def _kernels(node: Node) -> Iterator[Node]:
    """The declarator of each one that is defined."""
    if node.type != "function_definition":
        for child in node.named_children:
            yield from _kernels(child)
    elif "__global__" in map(_text, node.children):
        yield from (child for child in node.children if child.type == "function_declarator" and not child.has_error)


def _parameter(node: Node) -> Parameter:
    declarator, element = _text(node.child_by_field_name("declarator")), _text(node.child_by_field_name("type"))
    name, stars = re.findall(r"\w+", declarator.partition("[")[0])[-1:], declarator.count("*") + declarator.count("[")
    if not (name and stars) or "(" in declarator:
        return Parameter("".join(name), "any")
    dtype = np.dtype(ELEMENT_TYPES[element]) if stars == 1 and element in ELEMENT_TYPES else None
    return Parameter(name[0], "array", element + "*" * stars, dtype)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""
