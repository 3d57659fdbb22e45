"""A driver defines a macro for each extension that it has, so `#ifdef GL_ARB_...` goes one way here and another there.

The shader is read each way, and it takes every argument that any of the readings declares.
"""

import re
from dataclasses import replace
from itertools import combinations

from gpulab.dialects.glsl import images, preprocessor
from gpulab.dialects.glsl.declarations import Reader
from gpulab.dialects.glsl.diagnostics import refusal
from gpulab.dialects.glsl.layouts import Declaration
from gpulab.model.comments import blank_comments
from gpulab.model.errors import CompileError
from gpulab.model.source import Source

_MACRO = re.compile(r"\bGL_(?:[A-Z0-9]+_\w+|SPIRV)\b")
_MOST_MACROS = 32
_DEPENDS = (
    "{} depends on which `GL_` macros a driver defines, and gpulab must know it beforehand. "
    "Ask for the extension with `#extension`, or choose with a macro of your own."
)


def readings(source: Source) -> dict[tuple[str, ...], Reader]:
    """By the macros that are defined: none of those that it asks about, any one, all but one, and all."""
    macros = sorted(set(_MACRO.findall(re.sub(r"#\s*extension.*", "", blank_comments(source.text)))))[:_MOST_MACROS]
    readers, errors = {}, []
    for count in sorted({0, 1, max(len(macros) - 1, 0), len(macros)}):
        for defined in combinations(macros, count):
            try:
                readers[defined] = Reader(preprocessor.preprocess(source._replace(defines=source.defines + defined)))
            except CompileError as error:  # such as the #error of a shader that needs the extension
                errors.append(error)
    if not readers:
        raise errors[0]
    return readers


def declared_in_any(readers: dict[tuple[str, ...], Reader]) -> list[Declaration]:
    """Those of the first reading, with the buffers and uniforms that others add. They must agree on the rest."""
    first, *others = readers.values()
    found = list(first.declarations)
    for reader in others:
        if reader.local_size != first.local_size:
            raise refusal(reader.first_line, _DEPENDS.format("the size of a work group"))
        for each in (each for each in reader.declarations if each.storage != "shared"):
            twin = next((other for other in found if _name(other) == _name(each)), None)
            if twin is None:
                found.append(each)
            elif _form(twin) != _form(each):
                raise refusal(each.line, _DEPENDS.format(f"what `{_name(each)}` holds"))
    return sorted((replace(each, condition=_condition(each, readers)) for each in found), key=lambda each: each.line)


def _condition(declared: Declaration, readers: dict[tuple[str, ...], Reader]) -> str:
    """What the readings that have it agree on."""
    having = [set(defined) for defined, reader in readers.items() if _name(declared) in map(_name, reader.declarations)]
    always, never = set.intersection(*having), set().union(*readers).difference(*having)
    return " && ".join(f"{'!' * (macro in never)}defined({macro})" for macro in sorted(always | never)) or "1"


def _name(declared: Declaration) -> str:
    return declared.block or declared.members[0].name


def _form(declared: Declaration) -> object:
    format = images.stated_format(declared.qualifiers)
    return declared.storage, repr(declared.members), declared.rule, declared.initial, format
