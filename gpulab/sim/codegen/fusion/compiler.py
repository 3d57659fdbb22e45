"""Turns a stretch into machine code."""

from collections.abc import Mapping, Sequence

import llvmlite.binding as llvm

from gpulab.sim.codegen.arithmetic.compiler import apply
from gpulab.sim.codegen.emitter import Row
from gpulab.sim.codegen.fusion import accesses
from gpulab.sim.codegen.fusion.function import Function
from gpulab.sim.codegen.fusion.steps import Step
from gpulab.sim.engine import layout, machine_code


def build(
    symbol: str, steps: Sequence[Step], known: Mapping[Row, int | None], results: Sequence[Row], checking: bool
) -> bytes:
    """`results` are the rows that are read after it."""
    out = Function(symbol, known)
    frame, count = accesses.Frame(out), 0
    for step in steps:
        each = step.instruction
        rows, values = [out.read(row) for row in each["input_rows"]], []
        if step.run:
            values = accesses.in_runs(out, step, count, rows, checking)
            count += 1
        elif step.in_frame is not None:
            values = frame.access(step, step.in_frame, rows)
        elif step.format is not None:
            values = accesses.sample(out, step, step.format, rows)
        elif each["op"] == layout.CHECK_INDEX:
            out.require_none(rows[0].view(f"s{rows[0].bits}").to("s64").unsigned >= each["count"], out.active)
        else:
            values, _ = apply(each["opcode"], rows, tuple(width for _, width in each["output_rows"]))
        out.values.update(zip(each["output_rows"], values, strict=True))
    out.effects.append(frame.write_back)
    out.finish(results)
    return machine_code.optimized(llvm.parse_assembly(str(out.builder.module)), 1)
