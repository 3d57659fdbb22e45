"""A kernel, ready for the engine."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from gpulab.sim.codegen.fusion import Fusion
from gpulab.sim.codegen.registers import Late, Rows
from gpulab.sim.codegen.storage import Storage
from gpulab.sim.codegen.unset import Unset
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import TYPE_BYTES, aligned


class Program:
    """`instructions` are as they were generated, with opcodes and rows, and `code` is as the engine reads them."""

    def __init__(
        self, instructions: list[dict[str, Any]], entry: int, rows: Rows, storage: Storage, checking: bool
    ) -> None:
        self.instructions, self.entry, self.rows = instructions, entry, rows
        self.code = code = layout.Instruction.table(len(instructions))
        for name in layout.Instruction.__annotations__:
            blank = [0] * 8 if name == "operands" else 0
            code[name] = [each.get(name, blank) for each in instructions]
        self.line_count = int(code["line"].max()) + 1
        self.host_calls = {pc: each["host"] for pc, each in enumerate(instructions) if "host" in each}
        self.unset: list[Unset] = [each["unset"] for each in instructions if each["op"] == layout.UNDEFINED]
        code["mode"][code["op"] == layout.UNDEFINED] = range(len(self.unset))

        self.parameters = storage.kernel.parameters
        self.shared, self.local = tuple(storage.shared.values()), tuple(storage.local.values())
        self.dynamic_shared = storage.dynamic  # it lies after the others, and the launch sets its size
        self.shared_bytes = aligned(storage.shared_bytes, 16) if storage.dynamic else storage.shared_bytes
        self.local_bytes = storage.local_bytes
        self.fusion = Fusion(instructions, code, rows, self.local, checking)

        self.multiplies = layout.MULTIPLY in code["op"]  # on tensor cores
        reads = np.isin(code["op"], (layout.LOAD, layout.ATOMIC))
        self.may_hand_over = bool(np.any(reads & (code["mode"] >= layout.VOLATILE_READ)))
        atomics = [pc for pc, each in enumerate(instructions) if each["op"] == layout.ATOMIC and not each["in_shared"]]
        # What a block does may depend on which blocks ran before it.
        self.steered_by_order = any(map(_heeds_other_blocks, instructions)) or any(map(self._is_used, atomics))
        # The values that its atomics leave depend on their order.
        self.sums_in_order = any(
            code["update"][pc] in (layout.EXCHANGES, layout.COMPARES) or "f" in instructions[pc]["opcode"]
            for pc in atomics
        )

    def _is_used(self, pc: int) -> bool:
        """An atomic's old value is moved to its register by the next instruction."""
        atomic, move = self.instructions[pc : pc + 2]
        is_moved = move["op"] == layout.COMPUTE and move["operands"][1] == atomic["operands"][1]
        return bool(is_moved and move["operands"][0] in self.fusion.live[pc + 2])

    @cached_property
    def lines(self) -> tuple[int, ...]:
        """Those of the user's that it has code from."""
        return tuple(sorted(set(self.code["line"].tolist()) - {0}))

    @cached_property
    def special_registers(self) -> frozenset[str]:
        """Those that it reads."""
        read = {row for each in self.instructions for row, _ in each.get("input_rows", ())}
        constants = ((late, row) for (late, _), row in self.rows.constants.items() if isinstance(late, Late))
        return frozenset(late.name for late, row in constants if late.kind == "special" and row in read)

    @cached_property
    def parameter_rows(self) -> list[tuple[int, int, int, int, int]]:
        """For each row that holds a parameter: which, from which byte, how many, and the row's width and start."""
        names = [parameter.name for parameter in self.parameters]
        return [
            (names.index(late.name), late.offset, TYPE_BYTES[late.type], width, self.rows.constant_bytes + offset)
            for (late, width), offset in self.rows.constants.items()
            if isinstance(late, Late) and late.kind == "parameter"
        ]


def _heeds_other_blocks(instruction: Mapping[str, Any]) -> bool:
    if instruction["op"] == layout.LOAD:
        return instruction["mode"] >= layout.VOLATILE_READ and not instruction["in_shared"]
    return instruction["op"] == layout.CLOCK or getattr(instruction.get("host"), "name", "") in ("vprintf", "malloc")
