"""Collects one function's instructions, and finds the row for each operand."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from gpulab.sim.codegen import arithmetic
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.registers import Late, Rows, Usage
from gpulab.sim.codegen.storage import Storage
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import (
    TYPE_BYTES,
    Address,
    Float,
    Function,
    Group,
    Negated,
    Operand,
    Register,
    Statement,
    Symbol,
)

Row = tuple[int, int]  # its offset and its width
FRAME = Register("%frame", 8)
_FLOPS = {"fma": 2, "mad": 2}
_FLOPS |= dict.fromkeys(["add", "sub", "mul", "div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"], 1)


def flops_of(opcode: str) -> int:
    """In one lane."""
    kind = opcode.rpartition(".")[2]
    return _FLOPS.get(opcode.partition(".")[0], 0) * ("f" in kind) * (2 if kind.endswith("x2") else 1)


@dataclass(frozen=True)
class HostCall:
    """Something that the engine leaves to Python: `printf`, a trap, an unknown instruction."""

    name: str
    detail: str = ""
    rows: tuple[Row, ...] = ()


@dataclass
class Emitter:
    rows: Rows
    usage: Usage
    level: int  # functions that are never active together have one level, and share its rows
    storage: Storage
    function: Function
    is_kernel: bool
    checking: bool
    code: list[dict[str, Any]] = field(default_factory=list)
    statement: Statement = field(default=Statement("", ()))
    first: int = 0  # where the statement's instructions start
    _spares: int = 0
    _guard: dict[str, int] = field(default_factory=dict)

    def begin(self, statement: Statement) -> None:
        self.statement, self.first, self._spares, self._guard = statement, len(self.code), 0, {}
        if isinstance(guard := statement.guard, Negated):
            self._guard = {"guard": self.row(guard.register)[0], "guard_flip": layout.ALL_LANES}
        elif guard is not None:
            self._guard = {"guard": self.row(guard)[0]}

    @contextmanager
    def only_where(self, opcode: str, *inputs: Row) -> Iterator[None]:
        """What is emitted meanwhile is for the lanes where this gives true."""
        outer, holds = self._guard, self.spare(0)
        if outer:
            self.compute("mov.pred", [holds], [self.constant(0)], guard=0)
        self.compute(opcode, [holds], inputs)
        self._guard = {"guard": holds[0]}
        try:
            yield
        finally:
            self._guard = outer

    def count_only(self, index: int) -> None:
        """Of this statement's instructions, the one that stands for it in the counters."""
        for other in range(self.first, len(self.code)):
            self.code[other]["is_part"] = other != index

    def emit(self, op: int, outputs: Sequence[Row] = (), inputs: Sequence[Row] = (), **fields: Any) -> None:
        if len(outputs) + len(inputs) > 8 or any(row < 0 for row, _ in outputs):
            raise Unsupported
        operands = [row for row, _ in (*outputs, *inputs)]
        frame = 0 if self.is_kernel else self.row(FRAME)[0]
        usual: dict[str, Any] = {
            "op": op,
            "line": self.statement.line,
            "frame": frame,
            "outputs": len(outputs),
            "inputs": len(inputs),
        }
        usual |= {"output_rows": tuple(outputs), "input_rows": tuple(inputs)}
        self.code.append({**usual, "operands": operands + [0] * (8 - len(operands)), **self._guard, **fields})

    def compute(
        self, opcode: str, outputs: Sequence[Row], inputs: Sequence[Row], op: int = layout.COMPUTE, **fields: Any
    ) -> None:
        name, kind = opcode.partition(".")[0], opcode.rpartition(".")[2]
        if op == layout.COMPUTE and (flops := flops_of(opcode)):
            fields |= {"flops": flops, "double_flops": flops * (kind == "f64")}
        if name == "selp" and len(inputs) == 3:
            fields["mode"] = layout.SELECT
        elif name == "bfi" or (name == "and" and _clears_bits(self.statement.operands[-1])):
            fields["mode"] = layout.SETS_FIELD
        widths = [tuple(width for _, width in group) for group in (outputs, inputs)]
        fields["opcode"] = opcode
        self.emit(op, outputs, inputs, function=arithmetic.function_for(opcode, *widths), **fields)

    def computed(self, opcode: str, width: int, *inputs: Row) -> Row:
        self.compute(opcode, [result := self.spare(width)], inputs)
        return result

    def spare(self, width: int) -> Row:
        """A row for use within this statement."""
        self._spares += 1
        return self.rows.register(("spare", self._spares), width), width

    def row(self, operand: Operand, kind: str = "b64") -> Row:
        """Where an operand is. `kind` tells how to read a number."""
        if isinstance(operand, Register):
            is_shared = operand.name[0] == "@"
            key = operand.name if is_shared else (self.level, self.usage.numbers.get(operand, operand.name))
            return self.rows.register(key, operand.width), operand.width
        if isinstance(operand, Negated):
            return self.computed("not.pred", 0, self.row(operand.register))
        if isinstance(operand, Symbol) and operand.name == "_":
            return self.spare(8 if TYPE_BYTES.get(kind) == 8 else 0 if kind == "pred" else 4)
        if isinstance(operand, Symbol):
            return self.constant(self.storage.value_of(self.function, operand.name, 0))
        if isinstance(operand, Address) and isinstance(operand.base, Symbol):
            return self.constant(self.storage.value_of(self.function, operand.base.name, operand.offset))
        if isinstance(operand, Float) or (isinstance(operand, int) and kind in ("f32", "f64")):
            return self.constant(float_bits(operand, kind))
        if isinstance(operand, int):
            is_long = "64" in self.statement.opcode or self.statement.opcode.startswith("mad.wide")
            return self.constant(operand % 2 ** (64 if is_long else 32))
        raise Unsupported

    def constant(self, value: int | Late) -> Row:
        if isinstance(value, Late):
            width = 4 if value.kind == "special" or 0 < TYPE_BYTES.get(value.type, 8) <= 4 else 8
        else:
            width = 4 if 0 <= value < 2**32 else 8
        return self.rows.constant(value, width), width

    def fitted(self, operand: Operand, width: int, kind: str = "b64") -> Row:
        """An input in a row of just this width."""
        row = self.row(operand, kind)
        return row if row[1] == width else self.computed(f"mov.b{8 * width}" if width else "mov.pred", width, row)

    def output(self, operand: Operand, width: int) -> Row:
        row = self.row(operand, f"b{8 * width}" if width else "pred")
        if row[1] != width or row[0] < 0:
            raise Unsupported
        return row


def items(operand: Operand) -> tuple[Operand, ...]:
    return operand.items if isinstance(operand, Group) else (operand,)


def _clears_bits(mask: Operand) -> bool:
    """Is it the kind of mask that keeps the rest of a word, not one that picks a field out?"""
    return isinstance(mask, int) and (mask < 0 or mask & (mask + 1) != 0)


def float_bits(number: Float | int, kind: str) -> int:
    if isinstance(number, Float) and number.size and (kind not in ("f32", "f64") or TYPE_BYTES[kind] == number.size):
        return number.bits
    value = number.value if isinstance(number, Float) else number
    return int.from_bytes(struct.pack("<f" if kind == "f32" else "<d", value), "little")
