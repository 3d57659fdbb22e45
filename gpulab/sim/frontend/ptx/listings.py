"""A kernel's PTX as the compiler wrote it, an instruction at a time, and the same text with additions."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gpulab.model.comments import blank_comments
from gpulab.sim.frontend.ptx import reader


class Listed(NamedTuple):
    """An instruction or a label."""

    function: str
    text: str
    line: int  # the learner's, or 0
    start: int  # in the module's text

    @property
    def is_label(self) -> bool:
        return self.text.endswith(":")

    @property
    def opcode(self) -> str:
        return re.sub(r"^@\S+ ", "", self.text).partition(" ")[0].rstrip(";")


def listed(ptx: str, file: str, entry: str) -> list[Listed]:
    """The kernel's, and then those of the functions that it calls. Labels that nothing jumps to are left out."""
    module, text, found = reader.read(ptx, file), blank_comments(ptx), []
    for name in sorted(module.reach(entry) & module.functions.keys(), key=lambda name: (name != entry, name)):
        function = module.functions[name]
        used = set(re.findall(r"[\w$]+(?![\w$]*:)", function.text))
        for statement, (start, end) in zip(function.body.statements, function.body.spans, strict=True):
            own = " ".join(text[start:end].split())
            if statement.opcode != "label" or own[:-1].strip() in used:
                found.append(Listed(name, own, statement.line, start))
    return found


def with_before_each(ptx: str, instructions: list[Listed], added: Callable[[int], str]) -> str:
    """`added` takes the number of an instruction. Comments become spaces."""
    text, parts, done = blank_comments(ptx), [], 0
    for start, number in sorted({each.start: number for number, each in enumerate(instructions)}.items()):
        parts += [text[done:start], added(number)]
        done = start
    return "".join([*parts, text[done:]])
