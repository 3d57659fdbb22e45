"""Lowers one statement that is neither a jump nor a call."""

import re
from collections.abc import Callable

from gpulab.sim.codegen import accesses, barriers, copies, surfaces, textures
from gpulab.sim.codegen.arithmetic import Unsupported
from gpulab.sim.codegen.emitter import Emitter, HostCall, items
from gpulab.sim.codegen.matrices import products, tiles
from gpulab.sim.codegen.unset import Unset
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx.syntax import TYPE_BYTES, Operand, Statement, Symbol

_COLLECTIVES = {
    "shfl.sync.up": layout.SHUFFLE_UP,
    "shfl.sync.down": layout.SHUFFLE_DOWN,
    "shfl.sync.bfly": layout.SHUFFLE_XOR,
    "shfl.sync.idx": layout.SHUFFLE_INDEX,
    "vote.sync.ballot": layout.BALLOT,
    "vote.sync.all": layout.VOTE_ALL,
    "vote.sync.any": layout.VOTE_ANY,
    "vote.sync.uni": layout.VOTE_UNIFORM,
    "match.any.sync": layout.MATCH_ANY,
    "match.all.sync": layout.MATCH_ALL,
    "redux.sync.add": layout.SUM,
    "redux.sync.min": layout.MINIMUM,
    "redux.sync.max": layout.MAXIMUM,
    "redux.sync.and": layout.BIT_AND,
    "redux.sync.or": layout.BIT_OR,
    "redux.sync.xor": layout.BIT_XOR,
}
_HINTS = ["nanosleep", "prefetch", "prefetchu", "applypriority", "discard", "pmevent"]
_INTEGER_DIVISION = re.compile(r"(?:div|rem)\.[su]\d+")


def _arithmetic(out: Emitter, statement: Statement) -> None:
    kind = statement.opcode.rpartition(".")[2]
    source = statement.operands[-1]
    if out.checking and _INTEGER_DIVISION.fullmatch(statement.opcode):
        _check_division(out, statement.operands[2], kind, layout.ZERO_DIVISOR)
    if isinstance(source, Symbol) and source.name in ("%clock", "%clock64", "%globaltimer", "%globaltimer_lo"):
        out.emit(layout.CLOCK, [row := out.spare(8)], width=8)
        inputs = [row]
    elif statement.opcode.startswith("slct"):  # its last type is that of its last operand alone
        chosen = statement.opcode.split(".")[-2]
        inputs = [*(out.row(operand, chosen) for operand in statement.operands[1:-1]), out.row(source, kind)]
    else:
        inputs = [out.row(item, kind) for operand in statement.operands[1:] for item in items(operand)]
    sink_kind = "pred" if statement.opcode.startswith("setp") else "b32"
    out.compute(statement.opcode, [out.row(operand, sink_kind) for operand in items(statement.operands[0])], inputs)


def _collective(out: Emitter, statement: Statement) -> None:
    name, _, kind = statement.opcode.rpartition(".")
    modes = {frozenset(known.split(".")): mode for known, mode in _COLLECTIVES.items()}
    mode = modes[frozenset(name.split("."))]  # the modifiers may come in any order
    if kind not in ("b32", "u32", "s32", "pred") and not (kind == "b64" and name.startswith("match")):
        raise Unsupported
    results = list(items(statement.operands[0]))
    if kind == "pred":
        results.insert(0, Symbol("_"))
    result, predicate = (*results, Symbol("_"))[:2]
    value, *lane_and_limits, mask = statement.operands[1:]
    if len(lane_and_limits) != 2 * name.startswith("shfl"):
        raise Unsupported
    width = 0 if name.startswith("vote") else 8 if kind == "b64" else 4
    inputs = [out.fitted(mask, 4), out.fitted(value, width), *(out.fitted(item, 4) for item in lane_and_limits)]
    outputs = [out.output(result, 4), out.output(predicate, 0)]
    out.emit(layout.COLLECTIVE, outputs, inputs, mode=mode, width=width, signed=kind == "s32")


def _check_division(out: Emitter, operand: Operand, kind: str, fault: int) -> None:
    """Have the engine look at one operand of an integer division."""
    row = out.row(operand, kind)
    out.emit(layout.CHECK_DIVISION, (), [row], mode=fault, size=TYPE_BYTES[kind], width=row[1])


def _for_the_checks(out: Emitter, statement: Statement) -> None:
    """The instructions that PTX lacks, and that `Build` describes."""
    (operand, *more), (_, name, kind) = statement.operands, statement.opcode.split(".")
    on_words = {"alike": layout.CHECK_ALIKE, "event": layout.SET_EVENT, "wait": layout.AWAIT_EVENT}
    if name == "barrier":
        out.emit(layout.BARRIER, covers=out.fitted(operand, 4)[0])
    elif name == "fence" and isinstance(operand, int):
        out.emit(layout.FENCE, mode=operand & 7)
    elif name == "undefined" and isinstance(more[2], Symbol):
        result = out.row(operand)
        out.compute(f"mov.{kind}", [result], [out.row(more[0], kind)])
        out.emit(layout.UNDEFINED, [result], [out.row(more[1])], unset=Unset(cause=more[2].name))
    elif name == "modulo":
        _check_division(out, operand, kind, layout.NEGATIVE_MODULO)
    elif name == "index" and isinstance(more[0], int):
        row = out.fitted(operand, TYPE_BYTES[kind], kind)
        out.emit(layout.CHECK_INDEX, (), [row], width=row[1], count=more[0] % 2**63)
    else:
        out.emit(on_words[name], (), [out.fitted(operand, 8)])


def _active_mask(out: Emitter, statement: Statement) -> None:
    out.emit(layout.ACTIVE_MASK, [out.output(statement.operands[0], 4)], width=4)


def _leave(out: Emitter, statement: Statement) -> None:
    out.emit(layout.EXIT if out.is_kernel or statement.opcode == "exit" else layout.RETURN)


def _copy_struct(out: Emitter, statement: Statement) -> None:
    to, source = (out.storage.find_local(out.function, getattr(item, "name", "")) for item in statement.operands[:2])
    if not (to and source):
        raise Unsupported
    out.emit(layout.COPY, target=to.start, offset=source.start, size=min(to.size, source.size))


def _fault(out: Emitter, statement: Statement) -> None:
    out.emit(layout.HOST, host=HostCall(statement.opcode if statement.opcode in ("bad call", "overrun") else "trap"))


_LOWERINGS: dict[str, Callable[[Emitter, Statement], None]] = {
    **dict.fromkeys(["ld", "ldu"], accesses.load),
    "st": accesses.store,
    **dict.fromkeys(["atom", "red"], accesses.atomic),
    **dict.fromkeys(["membar", "fence"], accesses.fence),
    "cp": copies.copy_async,
    **dict.fromkeys(["shfl", "vote", "match", "redux"], _collective),
    **dict.fromkeys(["bar", "barrier"], barriers.barrier),
    "mbarrier": barriers.mbarrier,
    "wmma": products.wmma,
    "mma": products.multiply,
    "ldmatrix": tiles.load_matrices,
    "movmatrix": tiles.move_matrix,
    "isspacep": lambda out, statement: _arithmetic(out, statement._replace(opcode=f"{statement.opcode}.u64")),
    "gpulab": _for_the_checks,
    **dict.fromkeys(["ret", "exit"], _leave),
    "copy struct": _copy_struct,
    "activemask": _active_mask,
    "breakpoint": lambda out, statement: out.emit(layout.HOST, host=HostCall("breakpoint", str(statement.operands[0]))),
    **dict.fromkeys(["tex", "tld4"], textures.sample),
    **dict.fromkeys(["suld", "sust"], surfaces.access),
    **dict.fromkeys(["trap", "brkpt", "bad call", "overrun"], _fault),
    "createpolicy": lambda out, statement: out.compute("mov.b64", [out.row(statement.operands[0])], [out.constant(0)]),
    **dict.fromkeys(_HINTS, lambda out, statement: None),
}


def lower(out: Emitter, statement: Statement) -> None:
    """What cannot be lowered becomes an error for any thread that comes to it."""
    out.begin(statement)
    try:
        _LOWERINGS.get(statement.opcode.partition(".")[0], _arithmetic)(out, statement)
    except (Unsupported, LookupError, ValueError, TypeError, OverflowError) as error:
        del out.code[out.first :]
        detail = f"`{statement.opcode}`" + (f" with {error}" if isinstance(error, Unsupported) and str(error) else "")
        out.emit(layout.HOST, host=HostCall("unsupported", f"the instruction {detail}"))
