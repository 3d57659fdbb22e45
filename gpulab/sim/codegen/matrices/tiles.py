"""Lowers the moves of a fragment to the loads and stores that the hardware makes for them.

So the checks, the counters and the pictures need know nothing of matrices.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gpulab.sim.codegen import accesses
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import Emitter, Row, items
from gpulab.sim.codegen.matrices import fragments
from gpulab.sim.codegen.matrices.fragments import BITS
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import Statement, Symbol

_LINE, _PLACE = Symbol("%lane_line"), Symbol("%lane_place")  # in a core


def meet(out: Emitter) -> None:
    """The warp makes such an instruction as one, so what any lane did before it comes first."""
    everyone = out.constant(layout.ALL_LANES)
    out.emit(layout.COLLECTIVE, [out.spare(4), out.spare(0)], [everyone] * 2, mode=layout.WHOLE_WARP, width=4)


def _finish(out: Emitter) -> None:
    if out.checking:  # and what any lane does next comes after it
        meet(out)
    out.count_only(out.first)


def _transpose(out: Emitter, to: Row, source: Row) -> Row:
    out.compute("movmatrix.b32", [to], [source], mode=layout.TRANSPOSES)
    return to


def move_matrix(out: Emitter, statement: Statement) -> None:
    meet(out)
    _transpose(out, out.output(statement.operands[0], 4), out.fitted(statement.operands[1], 4))
    out.count_only(out.first)


def load_matrices(out: Emitter, statement: Statement) -> None:
    """`ldmatrix`. Each eight lanes give the addresses of one core's lines."""
    modifiers, (registers, address) = set(statement.opcode.split(".")), statement.operands
    if not {"m8n8", "b16"} <= modifiers:
        raise Unsupported
    place = accesses.place(out, address, modifiers, 4, 1)
    given, pointers = (place["pointer"], place["pointer_width"]), []
    meet(out)
    for first in range(0, 8 * len(items(registers)), 8):
        out.compute(f"linesfrom.{first}.u64", [at := out.spare(8)], [given], mode=layout.SPREADS_ROWS, offset=first)
        pointers.append(at)
    for at, register in zip(pointers, items(registers), strict=True):
        purpose, row = layout.FIRST_MATRIX if at is pointers[0] else layout.LATER_MATRIX, out.output(register, 4)
        place |= {"pointer": at[0], "pointer_width": 8}
        out.emit(layout.LOAD, [row], width=4, mode=layout.READ, purpose=purpose, **place)
        if "trans" in modifiers:
            _transpose(out, row, row)
    _finish(out)


@dataclass
class _Tile:
    """A matrix in memory, as *runs* of neighbours that start `pitch` bytes apart."""

    out: Emitter
    start: Row
    pitch: Row
    in_shared: bool
    bits: int

    def lanes_at(self, run: Symbol, runs_apart: int, element: Symbol, elements_apart: int) -> Row:
        out = self.out
        runs = out.computed("mul.wide.u32", 8, out.row(run), out.constant(runs_apart))
        at = out.computed("mad.lo.u64", 8, runs, self.pitch, self.start)
        return out.computed("mad.wide.u32", 8, out.row(element), out.constant(elements_apart * self.bits // 8), at)

    def place(self, at: Row, run: int, element: int) -> dict[str, Any]:
        if run:
            at = self.out.computed("mad.lo.u64", 8, self.out.constant(run), self.pitch, at)
        return accesses.at(at, element * self.bits // 8, self.in_shared)


def _tile(out: Emitter, statement: Statement, runs: int, length: int, bits: int) -> _Tile:
    is_load, modifiers = ".load." in statement.opcode, set(statement.opcode.split("."))
    place = accesses.place(out, statement.operands[is_load], modifiers, 4, 1)
    offset = out.constant(place["offset"] % 2**64)
    start = out.computed("add.u64", 8, (place["pointer"], place["pointer_width"]), offset)
    stride = out.row(statement.operands[2]) if len(statement.operands) > 2 else out.constant(length)
    pitch = out.computed("shr.s64", 8, out.computed("mul.wide.s32", 8, stride, out.constant(bits)), out.constant(3))
    if out.checking:
        sizes = {"count": runs, "size": length * bits // 8, "value_width": bits}
        out.emit(layout.CHECK_TILE, (), [start, pitch], in_shared=place["in_shared"], **sizes)
    return _Tile(out, start, pitch, place["in_shared"], bits)


def _purposes(matrix: str, tile: _Tile) -> Iterator[int]:
    """From shared memory, a and b of narrow types come by `ldmatrix`: four cores at a time, or two of bytes."""
    while True:
        if matrix in "ab" and tile.in_shared and tile.bits <= 16:
            yield from [layout.FIRST_MATRIX, *[layout.LATER_MATRIX] * (3 if tile.bits == 16 else 1)]
        else:
            yield layout.TILE


def move_tile(out: Emitter, statement: Statement) -> None:
    """`wmma.load` and `wmma.store`."""
    _, verb, matrix, *modifiers, kind = statement.opcode.split(".")
    shape, bits, is_load, by_rows = fragments.shape_in(statement.opcode), BITS[kind], verb == "load", "row" in modifiers
    held, width = fragments.layout(matrix, shape, kind), max(bits // 8, 4)
    in_core, is_along_runs = held.each * bits // (8 * width), held.along_rows == by_rows
    fitted = functools.partial(out.fitted, kind=kind)
    rows = [(out.output if is_load else fitted)(item, width) for item in items(statement.operands[not is_load])]
    count = in_core * len(held.corners)
    if not rows or len(rows) % count or (bits < 8 and not is_along_runs):
        raise Unsupported
    meet(out)
    runs, length = shape.of(matrix)[:: 1 if by_rows else -1]
    tile, corners = _tile(out, statement, runs, length, bits), [each[:: 1 if by_rows else -1] for each in held.corners]
    cores = [rows[first : first + in_core] for first in range(0, count, in_core)]

    def access(values: list[Row], size: int, purpose: int, place: dict[str, Any]) -> None:
        fields = {"size": size, "count": len(values), "width": width, "purpose": purpose, **place}
        if is_load:
            out.emit(layout.LOAD, values, mode=layout.READ, **fields)
        else:
            out.emit(layout.STORE, (), values, mode=layout.WRITE, **fields)

    if is_along_runs or bits == 16:  # a core of 16-bit elements can be moved as it lies, and transposed in the warp
        at = tile.lanes_at(_LINE, 1, _PLACE, held.each)
        for values, corner, purpose in zip(cores, corners, _purposes(matrix, tile), strict=False):
            if not (is_along_runs or is_load):
                values = [_transpose(out, out.spare(4), values[0])]
            access(values, width, purpose, tile.place(at, *corner))
            if is_load and not is_along_runs:
                _transpose(out, values[0], values[0])
    else:
        at = tile.lanes_at(_PLACE, held.each, _LINE, 1)
        for values, (run, element) in zip(cores, corners, strict=True):
            parts = [out.spare(4) for _ in range(4)] if bits == 8 else values
            for step, part in enumerate(parts):
                access([part], bits // 8, layout.TILE, tile.place(at, run + step, element))
            if bits == 8:
                out.compute("mov.b32", values, parts)
    for index in range(count, len(rows)):  # a fragment of halves has room for more than it needs
        out.compute("mov.b32", [rows[index]], [rows[index % count]])
    _finish(out)
