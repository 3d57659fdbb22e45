"""One instruction being given its meaning, and the table of meanings."""

import functools
import re
from collections.abc import Callable, Sequence

from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.arithmetic.lanes import Lanes, bits_of

_TYPE = re.compile(r"pred|[bsu](8|16|32|64)|[su][24]|f(32|64)|b?f16(x2)?|tf32")
ROUNDINGS = ("rn", "rz", "rm", "rp")


class Operation:
    """`add.rn.ftz.f32` has a name, a type and modifiers. A modifier that nobody asks about is an error."""

    def __init__(self, opcode: str, rows: Sequence[Lanes], output_bits: Sequence[int]) -> None:
        self.name, *parts = opcode.split(".")
        self.types = [re.sub(r"^b(?=\d)", "u", part) for part in parts if _TYPE.fullmatch(part)]
        self.unread = {part for part in parts if not _TYPE.fullmatch(part)}
        self._modifiers = frozenset(self.unread)
        self.rows, self.output_bits = rows, output_bits
        self.processor_rounding = "rn"  # the mode that the processor must be in while this runs
        if not self.types:
            raise Unsupported
        self.type = self.types[0]

    def has(self, modifier: str) -> bool:
        self.unread.discard(modifier)
        return modifier in self._modifiers

    def choice(self, *modifiers: str) -> str:
        """Whichever of these it has, or ""."""
        return next((modifier for modifier in modifiers if self.has(modifier)), "")

    def setting(self, name: str) -> str:
        """What follows `name:` in a modifier, or ""."""
        return self.choice(*(each for each in self._modifiers if each.startswith(f"{name}:"))).partition(":")[2]

    def input(self, index: int, kind: str = "") -> Lanes:
        """An operand. A row may be wider than the type, and then only its low bits count."""
        kind, row = kind or self.type, self.rows[index]
        if kind == "pred":
            return row if row.kind == "pred" else row.differs(0)
        return row.to(f"u{bits_of(kind)}").view(kind)

    def inputs(self) -> list[Lanes]:
        return [self.input(index) for index in range(len(self.rows))]


Meaning = Callable[[Operation], Lanes | Sequence[Lanes]]
ON_INTEGERS: dict[str, Meaning] = {}
ON_FLOATS: dict[str, Meaning] = {}


def _means(*names: str, tables: Sequence[dict[str, Meaning]]) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        for table in tables:
            table.update(dict.fromkeys(names, meaning))
        return meaning

    return register


on_integers = functools.partial(_means, tables=[ON_INTEGERS])
on_floats = functools.partial(_means, tables=[ON_FLOATS])
on_any_type = functools.partial(_means, tables=[ON_INTEGERS, ON_FLOATS])
