"""Rewrite a shader from Vulkan or Godot as one that every GL compiler takes alike. Each line keeps its number."""

import re
from collections.abc import Iterable

from gpulab.dialects.excerpts import line_of
from gpulab.dialects.glsl.layouts import DEFAULT_RULES
from gpulab.model.comments import blank_comments

_DROPPED = r"#[ \t]*(?:\[|VERSION_DEFINES\b|line\b).*"  # Godot's markers; and `#line`, which renumbers
_QUALIFIERS = r"\b(?:(?:uniform|buffer)\s+)?layout\s*\([^;{}#]*"
_BALANCED = r"(?:[^()]|\([^()]*\))*"
_VULKAN_ONLY = rf"\b(?:set|constant_id|local_size_[xyz]_id)\s*=(?={_BALANCED}\))(?:[^,()]|\([^()]*\))*"


def rewritten(source: str, first_lines: Iterable[int] = ()) -> str:
    """The text for the compilers. `first_lines` are where the code may start, after the directives."""
    code, text = blank_comments(source), source
    for found in reversed(list(re.finditer(f"{_DROPPED}|{_QUALIFIERS}", code))):
        if (plain := "" if found[0][0] == "#" else _for_gl(found[0])) != found[0]:
            text = text[: found.start()] + plain + text[found.end() :]
    # A driver may lay out a block with no rule as it likes, so give it those that glslang assumes.
    defaults = "".join(f"layout({rule}) {storage}; " for storage, rule in DEFAULT_RULES.items())
    for line in first_lines:
        start = re.match(rf"(.*\n){{{line - 1}}}[ \t]*", blank_comments(text))
        assert start is not None
        text = text[: start.end()] + defaults + text[start.end() :]
    return text


def defining(text: str, define_lines: str) -> str:
    """With these lines after its #version, which must come first."""
    version = re.search(r"#[ \t]*version\b.*\n", blank_comments(text, line_end="\0"))
    if not (define_lines and version):
        return text
    return f"{text[: version.end()]}{define_lines}#line {line_of(text, version.end())}\n{text[version.end() :]}"


def _for_gl(qualifiers: str) -> str:
    for unwanted in (rf"{_VULKAN_ONLY},", rf",[\s\\]*{_VULKAN_ONLY}", rf"layout\s*\([\s\\]*{_VULKAN_ONLY}\)"):
        qualifiers = re.sub(unwanted, lambda found: re.sub(r"[^\\\n]", "", found[0]), qualifiers)
    if re.search(r"\bpush_constant\b", qualifiers):
        qualifiers = re.sub(r"\buniform\b", "readonly buffer", qualifiers).replace("push_constant", "std430")
    rule = DEFAULT_RULES["buffer" if re.search(r"\bbuffer\b", qualifiers) else "uniform"]
    return re.sub(r"\b(shared|packed)(?=\s*[,)])", rule, qualifiers)
