"""Lowers `suld` and `sust` to plain accesses of the surface's array, so that every check sees them.

A handle is the address of a `DESCRIPTION`. The first coordinate counts bytes.
"""

import numpy as np

from gpulab.sim.codegen import accesses
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import Emitter, Row, items
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import TYPE_BYTES, Statement

# For each axis, the length and the bytes of one step. `outside` is an address just past the array.
DESCRIPTION = np.dtype([("sizes", "u8", 3), ("start", "u8"), ("steps", "u8", 3), ("outside", "u8")])
_AXES = {"1d": (0,), "2d": (0, 1), "3d": (0, 1, 2), "a1d": (2, 0), "a2d": (2, 0, 1)}  # of the coordinates in turn


def _described(out: Emitter, handle: Row, field: int) -> list[Row]:
    rows = [out.spare(8) for _ in range(4)]
    place = accesses.at(handle, 8 * field)
    out.emit(layout.LOAD, rows, width=8, size=8, count=4, mode=layout.READ, purpose=layout.BOOKKEEPING, **place)
    return rows


def access(out: Emitter, statement: Statement) -> None:
    name, form, geometry, *_, kind, boundary = statement.opcode.split(".")
    is_load, width = name == "suld", max(TYPE_BYTES[kind], 4)
    if form != "b":
        raise Unsupported
    handle, coordinates = items(statement.operands[is_load])
    rows = [(out.output if is_load else out.fitted)(item, width) for item in items(statement.operands[not is_load])]
    (*sizes, at), (*steps, outside) = (_described(out, out.fitted(handle, 8), field) for field in (0, 4))
    zero, misses = out.constant(0), out.computed("mov.pred", 0, out.constant(0))
    for axis, coordinate in zip(_AXES[geometry], items(coordinates), strict=False):
        index = out.computed("cvt.s64.s32", 8, out.fitted(coordinate, 4))
        last = out.computed("sub.s64", 8, sizes[axis], out.constant(1 if axis else TYPE_BYTES[kind] * len(rows)))
        nearest = out.computed("max.s64", 8, out.computed("min.s64", 8, index, last), zero)
        if boundary != "clamp":
            misses = out.computed("setp.ne.or.s64", 0, index, nearest, misses)
        at = out.computed("mad.lo.s64", 8, nearest, steps[axis], at)
    at = out.computed("selp.b64", 8, outside, at, misses)
    fields = accesses.at(at)
    fields |= {"purpose": layout.SURFACE, "width": width, "size": TYPE_BYTES[kind], "count": len(rows)}
    for row in rows if is_load else ():
        out.compute(f"mov.b{8 * width}", [row], [zero])
    with out.only_where("not.pred", misses) if boundary == "zero" else out.only_where("mov.pred", out.constant(1)):
        if is_load:
            out.emit(layout.LOAD, rows, mode=layout.READ, **fields)
        else:
            out.emit(layout.STORE, (), rows, mode=layout.WRITE, **fields)
    out.count_only(out.first)
