"""Comparisons, of integers and of floats."""

from gpulab.sim.codegen.arithmetic.floats import operands
from gpulab.sim.codegen.arithmetic.lanes import Lanes, where
from gpulab.sim.codegen.arithmetic.operation import Operation, on_any_type


def compare(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    relations = {"eq": a.equals, "ne": a.differs, "lt": a.__lt__, "le": a.__le__, "gt": a.__gt__, "ge": a.__ge__}
    if a.is_float:
        if name := op.choice("num", "nan"):
            return a.is_nan | b.is_nan if name == "nan" else ~(a.is_nan | b.is_nan)
        if name := op.choice(*(f"{relation}u" for relation in relations)):
            return relations[name[:2]](b) | a.is_nan | b.is_nan
    else:
        relations |= {"lo": a.__lt__, "ls": a.__le__, "hi": a.__gt__, "hs": a.__ge__}
    return relations[op.choice(*relations)](b)


def _compared(op: Operation, kind: str, half: int = 0) -> Lanes:
    a, b = operands(op, kind, 2, half) if "f" in kind else (op.input(0, kind), op.input(1, kind))
    return compare(op, a, b)


def _combined(op: Operation, truth: Lanes) -> Lanes:
    """A comparison may be joined with a third operand, a predicate."""
    if not (name := op.choice("and", "or", "xor")):
        return truth
    return {"and": truth.__and__, "or": truth.__or__, "xor": truth.__xor__}[name](op.input(2, "pred"))


@on_any_type("setp")
def set_predicate(op: Operation) -> list[Lanes]:
    truth = _compared(op, op.type)
    second = _compared(op, op.type, half=1) if op.type.endswith("x2") else ~truth
    return [_combined(op, truth), _combined(op, second)][: len(op.output_bits)]


@on_any_type("set")
def set_number(op: Operation) -> Lanes:
    """A comparison whose result is 1.0 in a float type, or all ones in an integer type."""
    result_kind, kind = op.types
    one = {"f32": 0x3F800000, "f16": 0x3C00, "bf16": 0x3F80}.get(result_kind.removesuffix("x2"), -1)
    result = op.input(0, "u32").like(0)
    for half in range(2 if kind.endswith("x2") else 1):
        value = (one & 0xFFFF) << 16 * half if kind.endswith("x2") else one
        result = result | where(_combined(op, _compared(op, kind, half)), result.like(value), 0)
    return result
