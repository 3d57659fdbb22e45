"""Drops the copies that fill an unoptimised build. Every access, branch and barrier stays as written."""

from collections import Counter
from collections.abc import Mapping

from gpulab.sim.codegen.flow import BasicBlock
from gpulab.sim.codegen.registers import count_reads, reads_and_writes
from gpulab.sim.frontend.ptx.syntax import Address, Negated, Operand, Register, Statement, Symbol

_COPIES = {f"mov.{kind}{bits}": bits // 8 for kind in "bsuf" for bits in (32, 64)}
_COPIES |= {"mov.pred": 0, "cvta.global.u64": 8, "cvta.to.global.u64": 8, "cvta.local.u64": 8, "cvta.to.local.u64": 8}
# A register that these read may be replaced by a constant. Any other gets only another register.
_TAKES_CONSTANTS = frozenset({"add", "sub", "mul", "mad", "shl", "shr", "setp", "and", "or", "cvt", "cvta", "mov"})


def drop_copies(blocks: Mapping[int, BasicBlock]) -> None:
    """Within each block, read a copy's source in its place. Then drop the copies that nobody reads."""
    for block in blocks.values():
        _forward(block)
    reads = count_reads(blocks)
    for block in blocks.values():
        block.statements = [item for item in block.statements if not _is_copy(item) or _is_wanted(item, reads)]


def _is_wanted(copy: Statement, reads: Counter[Register]) -> bool:
    target = copy.operands[0]
    return not isinstance(target, Register) or reads[target] > 0 or target.name[0] == "@"


def _is_copy(statement: Statement) -> bool:
    if statement.guard or statement.opcode not in (*_COPIES, "not.pred") or len(statement.operands) != 2:
        return False
    target, source = statement.operands
    width = _COPIES.get(statement.opcode, 0)
    if not isinstance(target, Register) or target.width != width:
        return False
    if isinstance(source, Register):
        return source.width == width
    is_clock = isinstance(source, Symbol) and source.name.startswith(("%clock", "%globaltimer"))
    return (
        bool(width)
        and not is_clock
        and (isinstance(source, Symbol) or (isinstance(source, int) and 0 <= source < 2**31))
    )


def _forward(block: BasicBlock) -> None:
    sources: dict[Operand, Operand] = {}
    for index, statement in enumerate(block.statements):
        written = reads_and_writes(statement)[1]
        if sources:
            reads_floats = statement.opcode.endswith((".f32", ".f64"))  # so it would take bits for a number
            takes_constants = statement.opcode.partition(".")[0] in _TAKES_CONSTANTS and not reads_floats
            kept = len(written) > 0
            rest = (_replaced(operand, sources, takes_constants) for operand in statement.operands[kept:])
            block.statements[index] = statement = statement._replace(operands=(*statement.operands[:kept], *rest))
        if statement.opcode == "call":
            sources.clear()
        for register in written:
            sources = {copy: source for copy, source in sources.items() if register not in (copy, _plain(source))}
        if _is_copy(statement) and statement.operands[0] != statement.operands[1]:
            copy, source = statement.operands
            sources[copy] = (
                Negated(source) if statement.opcode == "not.pred" and isinstance(source, Register) else source
            )
            if len(sources) > 16:
                del sources[next(iter(sources))]
    if isinstance(block.guard, Register) and isinstance(guard := sources.get(block.guard), Register | Negated):
        block.guard = guard


def _plain(operand: Operand) -> Operand:
    return operand.register if isinstance(operand, Negated) else operand


def _replaced(operand: Operand, sources: dict[Operand, Operand], takes_constants: bool) -> Operand:
    if isinstance(operand, Address) and isinstance(operand.base, Register):
        base = sources.get(operand.base)
        return Address(base, operand.offset) if isinstance(base, Register) else operand
    source = sources.get(operand) if isinstance(operand, Register) else None
    if isinstance(source, Register) or (takes_constants and isinstance(source, Symbol | int)):
        return source
    return operand
