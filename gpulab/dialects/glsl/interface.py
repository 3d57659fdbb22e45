"""What a shader takes from its host: its signature, and where each argument goes."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from gpulab.dialects.excerpts import line_of
from gpulab.dialects.glsl import images, plain_gl
from gpulab.dialects.glsl.diagnostics import Unreadable, refusal
from gpulab.dialects.glsl.layouts import Declaration, Member, Placed, is_number, place, place_all
from gpulab.model.signatures import Parameter, Signature, Variable
from gpulab.model.source import Source

_ADVICE = (
    (r"atomic_uint", "Use a `uint` in a buffer block, with atomicAdd."),
    (r"sampler|[iu]?texture.*", "That is Vulkan's. In GL a texture and its sampler are one `uniform sampler2D`."),
    (r"", "It binds buffers, uniforms, and single 2-D images and samplers."),
)


@dataclass(frozen=True)
class Slot:
    """One variable that an argument fills."""

    declaration: Declaration
    member: Member
    placed: Placed | None  # None for an image or a sampler
    argument: int = 0  # its position; two blocks with one binding share an argument

    @property
    def path(self) -> str:
        """The name that is its own in the shader."""
        return f"{self.declaration.block}.{self.member.name}" if self.declaration.block else self.member.name

    @property
    def is_whole_buffer(self) -> bool:
        """Is it all that a buffer block holds?"""
        alone = len(self.declaration.members) == 1 and not self.member.offset
        return alone and self.declaration.storage == "buffer"


@dataclass(frozen=True)
class Interface:
    """A shader as its host sees it."""

    text: str  # for the compilers: plain GL, with the learner's line numbers
    signature: Signature
    slots: tuple[Slot, ...]


@lru_cache(maxsize=64)
def read(source: Source) -> Interface:
    """The interface of a shader. It needs no compiler and no device, so it is the same everywhere."""
    from gpulab.dialects.glsl import extensions  # listing the devices needs no parser

    try:
        readers = extensions.readings(source)
        declarations = extensions.declared_in_any(readers)
        slots, variables = _all_slots(declarations), _shared_variables(declarations)
    except (ValueError, TypeError, ArithmeticError, LookupError, RecursionError) as error:
        last_line = line_of(source.text, len(source.text.rstrip()))
        raise Unreadable(last_line, "gpulab cannot lay out the shader's variables.") from error
    shared_bytes = sum(variable.nbytes or 0 for variable in variables)
    signature = Signature("main", _parameters(slots), variables, shared_bytes, next(iter(readers.values())).local_size)
    plain = plain_gl.rewritten(source.text, {reader.first_line for reader in readers.values()})
    return Interface(plain_gl.defining(plain, source.define_lines), signature, tuple(slots))


def _all_slots(declarations: list[Declaration]) -> list[Slot]:
    by_storage = {word: [d for d in declarations if d.storage == word] for word in ("buffer", "uniform")}
    owners: dict[tuple[float, float], Declaration] = {}
    slots: list[Slot] = []
    count = 0
    for declaration in sorted(by_storage["buffer"], key=_binding) + by_storage["uniform"]:
        owner = declaration
        if declaration.storage == "buffer" and "binding" in declaration.qualifiers:
            owner = owners.setdefault(_binding(declaration), declaration)
        for slot in _slots(declaration):
            count += owner is declaration
            slots.append(replace(slot, argument=count - 1))
        if owner is not declaration and len(owner.members) + len(declaration.members) > 2:
            raise refusal(
                declaration.line, f"`{declaration.block}` has the binding of `{owner.block}`. Give it its own."
            )
    return slots


def _shared_variables(declarations: list[Declaration]) -> tuple[Variable, ...]:
    shared = [(each.members[0], each.line) for each in declarations if each.storage == "shared"]
    return tuple(Variable(m.name, "shared", place(m, "tight").dtype, m.shape, line, m.type_name) for m, line in shared)


def _binding(declaration: Declaration) -> tuple[float, float]:
    return declaration.qualifiers.get("set", 0), declaration.qualifiers.get("binding", math.inf)


def _slots(declaration: Declaration) -> list[Slot]:
    member = declaration.members[0]
    if member.members or is_number(member.type_name):
        if declaration.storage == "uniform" and any(0 in each.shape for each in declaration.members):
            raise refusal(declaration.line, "a uniform array needs a size. For one of any length, use a buffer block.")
        if early := [each.name for each in declaration.members[:-1] if 0 in each.shape]:
            raise refusal(
                declaration.line,
                f"`{early[0]}` has no size, so it must come last in its block. Give it a block of its own.",
            )
        return [Slot(declaration, placed.member, placed) for placed in place_all(declaration.members, declaration.rule)]
    if member.shape or not images.TYPE.fullmatch(member.type_name):
        advice = next(advice for pattern, advice in _ADVICE if not pattern or re.fullmatch(pattern, member.type_name))
        if not re.search("atomic|sampler|texture|image", member.type_name):
            raise Unreadable(declaration.line, f"gpulab does not know the type `{member.type_name}`.")
        raise refusal(declaration.line, f"gpulab cannot bind `{member} {member.name}`. {advice}")
    if (format := images.stated_format(declaration.qualifiers)) and format not in images.FORMATS:
        raise refusal(declaration.line, f"NumPy has no type for the format `{format}`. Use rgba8, rgba16f or rgba32f.")
    return [Slot(declaration, member, None)]


def _parameters(slots: list[Slot]) -> tuple[Parameter, ...]:
    """One for each argument. Where blocks' members share a name, the blocks' own names tell them apart."""
    uses = Counter(slot.member.name for slot in slots)
    parameters: dict[int, Parameter] = {}
    for slot in slots:
        declaration, name = slot.declaration, slot.member.name
        if uses[name] > 1 and declaration.instance:
            name = declaration.instance if len(declaration.members) == 1 else f"{declaration.instance}.{name}"
        parameter = _parameter(slot, name)
        first = parameters.setdefault(slot.argument, parameter)
        parameters[slot.argument] = replace(first, writable=first.writable or parameter.writable)
    return tuple(parameters.values())


def _parameter(slot: Slot, name: str) -> Parameter:
    declaration, member = slot.declaration, slot.member
    if slot.placed is None and "sampler" in member.type_name:
        return Parameter(name, "texture", member.type_name, writable=False, space="texture")
    if slot.placed is None:
        dtype, _ = images.FORMATS.get(images.stated_format(declaration.qualifiers), (None, 0))
        return Parameter(name, "array", member.type_name, dtype, "readonly" not in declaration.qualifiers)
    if declaration.storage == "buffer":
        return Parameter(name, "array", str(member), slot.placed.dtype, not member.read_only)
    kind: Literal["array", "value"] = "array" if member.shape else "value"
    return Parameter(name, kind, str(member), slot.placed.dtype, False, "constant", declaration.initial)
