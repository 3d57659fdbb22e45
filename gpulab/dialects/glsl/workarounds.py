"""Drivers' faults that would give a wrong answer quietly. Each is met by wrapping the learner's main()."""

import re
from importlib.resources import files

from gpulab.dialects.glsl.interface import Interface, Slot


def with_loop_guard(shader: Interface) -> str:
    """For llvmpipe, which may cut loops short: see loop_guard.glsl."""
    return _wrapped(shader, files(__package__).joinpath("loop_guard.glsl").read_text(encoding="utf-8"))


def with_lengths_kept(shader: Interface) -> str:
    """For NVIDIA's driver, where length() is 0 if no element is used. So use one, in code that never runs."""
    open_ended = [slot for slot in shader.slots if slot.member.shape[:1] == (0,)]  # a macro may measure any
    uses = "".join(f"#if {slot.declaration.condition}\n{_use(slot)}\n#endif\n" for slot in open_ended)
    if not uses or not re.search(r"\.\s*length\b", shader.text):
        return shader.text
    return _wrapped(shader, f"void main() {{ if (gl_NumWorkGroups.x == 0u) {{\n{uses}}} gpulab_main(); }}")


def _wrapped(shader: Interface, main: str) -> str:
    return re.sub(r"\bmain(?=\s*\()", "gpulab_main", shader.text) + f"\n\n{main}\n"


def _use(slot: Slot) -> str:
    """A statement that touches the start of an array."""
    path = [slot.member]
    while path[-1].members:
        path.append(path[-1].members[0])
    steps = [slot.declaration.instance, *(member.name + "[0]" * len(member.shape) for member in path)]
    first, zero = ".".join(filter(None, steps)), f"{path[-1].type_name}(0)"
    return f"if ({first} == {zero}) return;" if slot.member.read_only else f"{first} = {zero};"
