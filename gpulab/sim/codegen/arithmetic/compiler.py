"""Wraps an instruction's meaning as `void f(registers, operand rows, active lanes)`, in machine code."""

from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from gpulab.sim.codegen.arithmetic import (  # noqa: F401 (they fill the tables)
    Unsupported,
    bits,
    comparisons,
    conversions,
    floats,
    integers,
    video,
    warps,
)
from gpulab.sim.codegen.arithmetic.lanes import INT, LONG, Lanes, intrinsic, vector_type
from gpulab.sim.codegen.arithmetic.operation import ON_FLOATS, ON_INTEGERS, Operation
from gpulab.sim.engine import machine_code

_KINDS = {0: "pred", 4: "u32", 8: "u64"}
_C_ROUNDING_MODES = {"rz": 0, "rn": 1, "rp": 2, "rm": 3}


def build(symbol: str, opcode: str, outputs: tuple[int, ...], inputs: tuple[int, ...]) -> bytes:
    def define(name: str) -> tuple[Any, str]:
        out = OnRows(name)
        rows = [out.read(index, width) for index, width in enumerate(inputs, len(outputs))]
        values, rounding = apply(opcode, rows, outputs)
        out.finish(values)
        return out.builder.function, rounding

    try:
        function, rounding = define(symbol)
        if rounding != "rn":
            function, _ = define(f"{symbol}_body")
            _define_with_rounding(symbol, function, rounding)
        parsed = llvm.parse_assembly(str(function.module))
        parsed.verify()
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise Unsupported from error  # its operands or modifiers fit no form that we know
    return bytes(machine_code.target().emit_object(parsed))


def begin_function(symbol: str, result: Any) -> Any:
    """The builder of a function of three longs, in a module of its own."""
    module = ir.Module()
    module.triple = llvm.get_process_triple()
    return ir.IRBuilder(ir.Function(module, ir.FunctionType(result, [LONG] * 3), symbol).append_basic_block())


class OnRows:
    """Such a function, while it is being written. Its first operands are its outputs."""

    def __init__(self, symbol: str) -> None:
        self.builder = begin_function(symbol, ir.VoidType())
        self._registers, operands, lanes = self.builder.function.args
        self._table, self._active = self.builder.inttoptr(operands, LONG.as_pointer()), self.builder.trunc(lanes, INT)

    def operand(self, index: int) -> Any:
        return self.builder.load(self.builder.gep(self._table, [LONG(index)]))

    def read(self, index: int, width: int) -> Lanes:
        return load_row(self.builder, self.builder.add(self._registers, self.operand(index)), width)

    def finish(self, values: Sequence[Lanes]) -> None:
        builder = self.builder
        places = [builder.add(self._registers, self.operand(index)) for index in range(len(values))]
        with builder.if_else(builder.icmp_unsigned("==", self._active, INT(-1)), likely=True) as branches:
            for branch, active in zip(branches, (None, self._active), strict=True):
                with branch:
                    for place, value in zip(places, values, strict=True):
                        store_row(value, place, active)
        builder.ret_void()


def load_row(builder: Any, address: Any, width: int) -> Lanes:
    kind = vector_type(_KINDS[width])
    value = builder.load(builder.inttoptr(address, (kind if width else INT).as_pointer()), align=4)
    return Lanes(builder, builder.bitcast(value, kind), _KINDS[width])


def store_row(value: Lanes, address: Any, active: Any) -> None:
    """The lanes that are not active keep their old value. None stands for all lanes."""
    builder = value.builder
    new = builder.bitcast(value.value, INT) if value.kind == "pred" else value.value
    to = builder.inttoptr(address, new.type.as_pointer())
    if active is not None:
        old = builder.load(to, align=4)
        if value.kind == "pred":
            new = builder.xor(old, builder.and_(builder.xor(old, new), active))
        else:
            new = builder.select(builder.bitcast(active, vector_type("pred")), new, old)
    builder.store(new, to, align=4)


def apply(opcode: str, rows: Sequence[Lanes], outputs: tuple[int, ...]) -> tuple[list[Lanes], str]:
    """Its results, and the rounding mode that the processor must be in."""
    op = Operation(opcode, rows, [8 * width for width in outputs])
    result = (ON_FLOATS if "f" in op.type else ON_INTEGERS)[op.name](op)
    if op.unread:
        raise Unsupported
    results = [result] if isinstance(result, Lanes) else result
    return [_as_row(value, width) for value, width in zip(results, outputs, strict=True)], op.processor_rounding


def _as_row(value: Lanes, width: int) -> Lanes:
    if (value.kind == "pred") != (width == 0):
        raise Unsupported
    return (value.unsigned if value.is_float else value).to(_KINDS[width]) if width else value


def _define_with_rounding(symbol: str, body: Any, rounding: str) -> None:
    builder = ir.IRBuilder(ir.Function(body.module, body.ftype, symbol).append_basic_block())
    intrinsic(builder, "set.rounding", ir.VoidType(), [INT(_C_ROUNDING_MODES[rounding])])
    builder.call(body, builder.function.args)
    intrinsic(builder, "set.rounding", ir.VoidType(), [INT(_C_ROUNDING_MODES["rn"])])
    builder.ret_void()
