"""Cuts a function into basic blocks, and orders them so that a warp reconverges.

The engine runs the lanes at the lowest address first. So each block is put after all that lead to it,
and each loop is kept in one piece, with a single jump back at its end.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import Group, Negated, Register, Statement, Symbol


@dataclass
class BasicBlock:
    statements: list[Statement] = field(default_factory=list)
    guard: Register | Negated | None = None  # go to `taken` where it holds
    taken: int | None = None
    next: int | None = None
    line: int = 0  # of its jumps
    leaves_loop: bool = False

    @property
    def successors(self) -> list[int]:
        return [to for to in (self.taken, self.next) if to is not None]


def arrange(statements: Sequence[Statement]) -> dict[int, BasicBlock]:
    """The reachable blocks by number, in the order to lay them out. The first is the entry."""
    blocks = _cut(_without_idle_jumps(list(_without_jump_tables(statements))))
    for block in blocks:
        block.taken, block.next = _skip_empty(blocks, block.taken), _skip_empty(blocks, block.next)
    live = sorted(graphs.reachable([0], lambda number: blocks[number].successors))
    return {number: blocks[number] for number in _order(blocks, live, set())}


def _without_jump_tables(statements: Sequence[Statement]) -> Iterator[Statement]:
    tables = {
        label.operands[0]: table.operands
        for label, table in itertools.pairwise(statements)
        if table.opcode == "branchtargets" and label.opcode == "label"
    }
    matches = Register("%case", 0)
    for statement in statements:
        if statement.opcode.startswith("brx.idx") and statement.guard is None:
            index, table = statement.operands
            for case, label in enumerate(table.items if isinstance(table, Group) else tables[table]):
                yield Statement("setp.eq.u32", (matches, index, case), statement.line)
                yield Statement("bra", (label,), statement.line, matches)
            yield Statement("trap", (), statement.line)
        elif statement.opcode != "branchtargets":
            yield statement


def _without_idle_jumps(statements: list[Statement]) -> list[Statement]:
    """An unoptimised build jumps to the very next statement wherever it has inlined a call."""
    return [
        statement
        for statement, following in itertools.zip_longest(statements, statements[1:])
        if statement.opcode != "bra.uni" or not following or following[:2] != ("label", statement.operands)
    ]


def _cut(statements: list[Statement]) -> list[BasicBlock]:
    blocks = [BasicBlock(next=1), BasicBlock()]  # nothing jumps to the first
    labels: dict[object, int] = {}
    jumps: list[tuple[BasicBlock, Statement]] = []
    targets = {item.operands[0] for item in statements if item.opcode in ("bra", "bra.uni")}
    for statement in statements:
        block, name = blocks[-1], statement.opcode.partition(".")[0]
        if name == "label" and statement.operands[0] not in targets:
            continue
        if name == "label":
            labels[statement.operands[0]] = len(blocks)
        elif name == "bra":
            jumps.append((block, statement))
        else:
            block.statements.append(statement)
            if name not in ("ret", "exit") or statement.guard:
                continue
        block.line = statement.line
        block.next = None if name in ("ret", "exit") else len(blocks)
        blocks.append(BasicBlock())
    blocks[-1].statements.append(Statement("ret", ()))
    for block, jump in jumps:
        if not isinstance(jump.operands[0], Symbol) or jump.operands[0] not in labels:
            raise ValueError("a jump has no label")
        if jump.guard:
            block.guard, block.taken = jump.guard, labels[jump.operands[0]]
        else:
            block.next = labels[jump.operands[0]]
    return blocks


def _skip_empty(blocks: list[BasicBlock], number: int | None) -> int | None:
    for _ in range(8):  # an endless loop may be all empty blocks
        if number is None or blocks[number].statements or blocks[number].guard:
            break
        number = blocks[number].next
    return number


def _order(blocks: list[BasicBlock], numbers: list[int], heads: set[int]) -> list[int]:
    """`heads` are the first blocks of the loops around these: jumps back to them are left out."""
    order: list[int] = []
    for group in graphs.components(numbers, lambda number: set(blocks[number].successors) - heads):
        if len(group) == 1 and (group[0] in heads or group[0] not in blocks[group[0]].successors):
            order += group
            continue
        for number in group:
            blocks[number].leaves_loop |= not set(blocks[number].successors) <= set(group)
        entered = {to for number in order for to in blocks[number].successors}
        head = next((number for number in group if number in entered), group[0])
        body = _order(blocks, group, heads | {head})
        returning = [blocks[number] for number in body if head in blocks[number].successors]
        if len(returning) > 1 or returning[0] is not blocks[body[-1]]:
            for block in returning:
                block.taken = len(blocks) if block.taken == head else block.taken
                block.next = len(blocks) if block.next == head else block.next
            body.append(len(blocks))
            blocks.append(BasicBlock(next=head, line=returning[-1].line))
        order += body
    return order
