"""A driver defines a macro for each extension that it has, so `#ifdef GL_ARB_...` goes one way here and another there.

The shader is read each way, and it takes every argument that any of the readings declares.
"""

import re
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


def readings(source: Source) -> list[Reader]:
    """With none of the macros that it asks about, with any one, with all but one, and with all."""
    macros = sorted(set(_MACRO.findall(re.sub(r"#\s*extension.*", "", blank_comments(source.text)))))[:_MOST_MACROS]
    readers, errors = [], []
    for count in sorted({0, 1, max(len(macros) - 1, 0), len(macros)}):
        for defined in combinations(macros, count):
            try:
                readers.append(Reader(preprocessor.preprocess(source._replace(defines=source.defines + defined))))
            except CompileError as error:  # such as the #error of a shader that needs the extension
                errors.append(error)
    if not readers:
        raise errors[0]
    return readers


def declared_in_any(readers: list[Reader]) -> list[Declaration]:
    """Those of the first reading, with the buffers and uniforms that others add. They must agree on the rest."""
    found = list(readers[0].declarations)
    for reader in readers[1:]:
        if reader.local_size != readers[0].local_size:
            raise refusal(reader.first_line, _DEPENDS.format("the size of a work group"))
        for each in (each for each in reader.declarations if each.storage != "shared"):
            twin = next((other for other in found if _name(other) == _name(each)), None)
            if twin is None:
                found.append(each)
            elif _form(twin) != _form(each):
                raise refusal(each.line, _DEPENDS.format(f"what `{_name(each)}` holds"))
    return sorted(found, key=lambda each: each.line)


def _name(declared: Declaration) -> str:
    return declared.block or declared.members[0].name


def _form(declared: Declaration) -> object:
    format = images.stated_format(declared.qualifiers)
    return declared.storage, repr(declared.members), declared.rule, declared.initial, format
