"""Rewrites a kernel so that a block of any length can be run in a moment, and still be counted.

After `limit` turns a loop watches its counters for three more. If they change steadily and show when it will end, they
are moved on to its last `limit` turns, and the turns left out go into a log. The first and last turns together are a
fair sample even where each turn has more to do than the one before. The values that it computes mean nothing.
"""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gpulab.sim.codegen import flow
from gpulab.sim.codegen.shortening.outline import Loop, Outline, Stretch, loops_of
from gpulab.sim.frontend.ptx import reader
from gpulab.sim.frontend.ptx.syntax import (
    Address,
    Declaration,
    Function,
    Module,
    Negated,
    Operand,
    Register,
    Statement,
    Symbol,
)

LOG_ENTRY = 2  # 64-bit words for each thread and loop: the turns left out, and how often it was given up
WAITING_TURNS = 256  # a loop that waits for another thread is given up after so many
_PARAMETERS = tuple(
    Declaration(f"gpulab_{name}", "param", kind, 1, False, 8)
    for name, kind in (("limit", "u32"), ("patience", "u32"), ("log", "u64"))
)
_COMMON = {"limit": Register("@limit", 4), "patience": Register("@patience", 4), "log": Register("@log", 8)}
BEGINS, SKIPS = -1, -2  # the positions of statements that are added to a stretch


@dataclass(frozen=True)
class Shortened:
    """Its kernel takes three more arguments: the limit, the patience, and the log's address."""

    module: Module
    outline: Outline
    tags: list[tuple[int, int]]  # by its new line, each statement's stretch and its position there


def shortened(module: Module, entry: str) -> Shortened:
    result = Shortened(replace(module, functions=(functions := dict(module.functions))), Outline(), [(0, SKIPS)])
    names = module.reach(entry) | {name for item in module.variables.values() for name in item.initial}
    reached = [each for name, each in module.functions.items() if name in names and each.is_entry == (name == entry)]
    bodies = {function.name: list(_Rewriter(function, result).statements()) for function in reached}
    start = _pasted("start", "", row_bytes=8 * LOG_ENTRY * len(result.outline.loops))
    for function in reached:
        new = function.with_statements([*start * function.is_entry, *bodies[function.name]])
        functions[function.name] = replace(new, parameters=function.parameters + _PARAMETERS * function.is_entry)
    return result


@functools.cache
def _pieces() -> Mapping[str, Function]:
    return reader.read((Path(__file__).parent / "probe.ptx").read_text(encoding="utf-8")).functions


def _pasted(piece: str, owner: str, **bound: Operand) -> list[Statement]:
    """A piece of probe.ptx. Its registers are those bound here, or else the owner's own."""

    def renamed(operand: Operand) -> Operand:
        if isinstance(operand, Address) and isinstance(base := operand.base and renamed(operand.base), Register):
            return Address(base, operand.offset)
        if isinstance(operand, Register):
            return (_COMMON | bound).get(operand.name[1:], Register(f"{operand.name}'{owner}", operand.width))
        return operand

    return [
        Statement(each.opcode, tuple(map(renamed, each.operands)), 0, each.guard and renamed(each.guard))  # type: ignore[arg-type]
        for each in _pieces()[piece].body.statements
    ]


def _label(name: object) -> Statement:
    return Statement("label", (Symbol(f"${name}"),))


def _jump(name: object, guard: Register | Negated | None = None) -> Statement:
    return Statement("bra", (Symbol(f"${name}"),), 0, guard)


def _is_barrier(statement: Statement) -> bool:
    return statement.opcode.startswith(("bar.", "barrier.")) and ".warp." not in statement.opcode


class _Rewriter:
    def __init__(self, function: Function, result: Shortened) -> None:
        self.name, self.outline, self.tags = function.name, result.outline, result.tags
        self.blocks = flow.arrange(function.body.statements)
        self.loops = dict(enumerate(loops_of(function, self.blocks), len(self.outline.loops)))
        self.outline.loops += self.loops.values()
        self.heads = {loop.blocks[0]: index for index, loop in self.loops.items()}
        self.gaps = {
            id(test): Register(f"%gap{id(test)}", int(test.opcode[-2:]) // 8)
            for loop in self.loops.values()
            for test in loop.tests
        }

    def statements(self) -> Iterator[Statement]:
        for number, block in self.blocks.items():
            around = tuple(index for index, loop in self.loops.items() if number in loop.blocks)
            if number in self.heads:
                self.outline.heads.append(len(self.outline.stretches))
                yield from self._probe(self.heads[number], around)
            yield _label(number)
            jump = [Statement("bra", (), block.line, block.guard)] if block.guard else []
            ends = [place for place, each in enumerate(block.statements, 1) if _is_barrier(each)]
            for start, end in zip([0, *ends], [*ends, None], strict=True):
                yield self._begin((*block.statements, *jump)[start:end], around)
                for position, statement in enumerate(block.statements[start:end]):
                    if gap := self.gaps.get(id(statement)):
                        yield Statement(f"sub.s{8 * gap.width}", (gap, *statement.operands[1:3]))
                    yield self._tagged(statement, position)
            if block.guard:
                yield _jump(self._target(number, block.taken), block.guard)
            if block.next is not None:
                yield _jump(self._target(number, block.next))

    def _tagged(self, statement: Statement, position: int) -> Statement:
        self.tags.append((len(self.outline.stretches) - 1, position))
        return statement._replace(line=len(self.tags) - 1)

    def _begin(self, statements: tuple[Statement, ...], loops: tuple[int, ...]) -> Statement:
        """An instruction that does nothing, by which a stretch's visits are counted."""
        self.outline.stretches.append(Stretch(self.name, statements, loops))
        return self._tagged(Statement("mov.u32", (Register("@idle", 4), 0)), BEGINS)

    def _target(self, source: int, to: int | None) -> object:
        if to not in self.heads:
            return to
        return f"{'turn' if source in self.loops[self.heads[to]].blocks else 'enter'}{to}"

    def _probe(self, index: int, around: tuple[int, ...]) -> Iterator[Statement]:
        loop, owner = self.loops[index], str(index)
        head, due, value = loop.blocks[0], Register(f"%due'{owner}", 0), Register("%value", 8)
        bound: dict[str, Operand] = {"is_counted": int(loop.is_counted), "offset": 8 * LOG_ENTRY * index}
        bound |= {"left": Register(f"%left'{owner}", 8), "skip": Register(f"%skip'{owner}", 8), "value": value}
        bound |= {"limit": WAITING_TURNS, "patience": WAITING_TURNS} if loop.waits else {}
        gaps = [self.gaps[id(test)] for test in loop.tests]
        yield from (_label(f"enter{head}"), *_pasted("enter", owner), _label(f"turn{head}"), self._begin((), around))
        yield from (*_pasted("turn", owner, **bound), _jump(head, Negated(due)))
        for register in (*loop.counters, *gaps):
            yield Statement("cvt.s64.s32" if register.width == 4 else "mov.b64", (value, register))
            yield from _pasted("watch", owner + register.name, **bound)
        yield from (*_pasted("watched", owner, **bound), _jump(head, Negated(due)))
        for register in gaps:
            yield from _pasted("foresee", owner + register.name, **bound)
        for statement in _pasted("decide", owner, **bound):
            yield self._tagged(statement, SKIPS) if statement.opcode.startswith("red") else statement
        for register in loop.counters:
            yield from _pasted("advance", owner + register.name, **bound)
            yield Statement("cvt.u32.u64" if register.width == 4 else "mov.b64", (register, value))
        yield from self._giving_up(loop, Register(f"%stuck'{owner}", 0))

    def _giving_up(self, loop: Loop, stuck: Register) -> Iterator[Statement]:
        if loop.leads_to is None:
            yield Statement("exit", (), 0, stuck)
        else:
            yield _jump(self._target(loop.blocks[0], loop.leads_to), stuck)
