"""Adds to a build a breakpoint before each line, and a copy of each variable's value as it is set.

A breakpoint is a call of Python. Only the warp that is watched has the predicate that guards them.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gpulab.model.source import Listing
from gpulab.sim.codegen import calls, linker
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.registers import reads_and_writes
from gpulab.sim.debug.scopes import Scopes
from gpulab.sim.debug.variables import Home, Variables, Watched
from gpulab.sim.frontend.ptx import lines, reader
from gpulab.sim.frontend.ptx.syntax import Function, Register, Statement, Symbol
from gpulab.sim.inputs import Build

WATCH = Register("@watch", 0)
DIVIDED_BY_ZERO = Register("@divided by zero", 0)
UNSET = 0xFFA5C3B7_FFA5C3B7  # fills all that has not been set: NaN as a float, and no likely number
BEGIN, END = -1, -2  # breakpoints at the kernel's two ends; any other goes by its line

_FOR_THE_CHECKS = ("gpulab.alike", "gpulab.event", "gpulab.wait", "gpulab.line")
_RETURNING = ("label", "mov", "st.param", "ret")
_TOLD = re.compile(r"(?<=gpulab\.line )\d+")
_DIVISION = re.compile(r"(?:div|rem)\.([su]\d+)")


class Copy(NamedTuple):
    variable: Watched
    row: int
    width: int


@dataclass(frozen=True, eq=False)
class Instrumented:
    build: Build
    program: Program
    breakpoints: dict[int, int]  # the line of each, by its place in the code
    copies: tuple[Copy, ...]
    constants: dict[Watched, int | bytes]
    scopes: Scopes


def instrument(build: Build, entry: str, listing: Listing) -> Instrumented:
    scopes, numbered = Scopes(listing), replace(build, ptx=lines.numbered(build.ptx, listing))
    if is_told := "gpulab.line" in build.ptx:
        own = Listing(build.files or listing.files)
        ptx = _TOLD.sub(lambda found: str(listing.number(*own.place(int(found[0])))), numbered.ptx)
        numbered = replace(numbered, ptx=ptx)
    module = reader.read(numbered.ptx, build.file)
    variables = Variables(build, module, entry, listing, scopes)
    watched = dict.fromkeys(home.variable for homes in variables.homes.values() for home in homes)
    registers = {
        each: Register(f"@variable {number}", 8 if each.is_in_memory or each.dtype.itemsize > 4 else 4)
        for number, each in enumerate(sorted(watched, key=lambda each: each.scope.start))
    }
    functions = dict(module.functions)
    for name in module.reach(entry) & functions.keys():
        function, homes = functions[name], [*variables.homes[name], *variables.homes[""]]
        callees = (each for each in module.reach(name) - {name} if each in functions)
        is_recursive = name in function.text or any(name in module.reach(callee) for callee in callees)
        copying = _with_copies(function, homes, registers, is_recursive and name != entry)
        statements = _with_breakpoints(function, copying, scopes, is_told)
        if name != entry:  # each call starts afresh
            statements[:0] = map(_unset, dict.fromkeys(registers[home.variable] for home in variables.homes[name]))
        else:
            statements[:0] = [*map(_unset, registers.values()), Statement("breakpoint", (BEGIN,))]
            statements.insert(0, Statement("mov.pred", (DIVIDED_BY_ZERO, 0)))
        functions[name] = function.with_statements(statements)
    program = linker.link(replace(module, functions=functions), entry, build.variables, frozenset(), checking=False)
    breakpoints = {pc: int(call.detail) for pc, call in program.host_calls.items() if call.name == "breakpoint"}
    copies = (Copy(each, program.rows.registers[register], register.width) for each, register in registers.items())
    return Instrumented(numbered, program, breakpoints, tuple(copies), variables.constants, scopes)


def _move(to: Register, source: Register | Symbol | int) -> Statement:
    if isinstance(source, Register) and not source.width:
        return Statement(f"selp.b{8 * to.width}", (to, 1, 0, source))
    return Statement(f"mov.b{8 * to.width}", (to, source))


def _unset(register: Register) -> Statement:
    return _move(register, UNSET % 256**register.width)


def _with_copies(
    function: Function, homes: Sequence[Home], registers: dict[Watched, Register], is_recursive: bool
) -> list[tuple[Statement, bool]]:
    """Each statement, and whether it is the compiler's own."""
    statements, symbols = (
        function.body.statements,
        {*function.body.declarations, *(p.name for p in function.parameters)},
    )
    known = {register.name: register for item in statements for side in reads_and_writes(item) for register in side}
    by_trigger: dict[str, list[Home]] = defaultdict(list)
    ahead = _set_after_their_labels(statements, homes)
    for home in homes:
        is_frame = home.name.startswith("__local_depot") or home.name in {p.name for p in function.parameters}
        by_trigger[home.since * (home not in ahead) or ("" if is_frame else home.name)].append(home)

    def copies(trigger: str, written: Register | None = None) -> Iterator[Statement]:
        for home in by_trigger.get(trigger, ()):
            source = written or (Symbol(home.name) if home.name in symbols else known.get(home.name))
            if source is None:
                continue
            own = registers[home.variable]
            yield _move(own, source)
            if home.offset:
                yield Statement("add.u64", (own, own, home.offset))
            for other, register in registers.items():  # Numba lets a name change its type, and so does a template
                if (other.name, other.scope) == (home.variable.name, home.variable.scope) and register != own:
                    yield _unset(register)

    own = dict.fromkeys(registers[home.variable] for home in homes if is_recursive)
    kept = {Register(f"%{register.name}", register.width): register for register in own}
    result = [(each, False) for each in copies("")]
    for statement in statements:
        after = [each for item in statement.operands if isinstance(item, Symbol) for each in copies(item.name)]
        for register in reads_and_writes(statement)[1]:
            after += (
                each._replace(guard=statement.guard) for each in copies(register.name.partition("'")[0], register)
            )
        if calls.is_call(statement):
            result += ((_move(saved, register), False) for saved, register in kept.items())
            after += (_move(register, saved) for saved, register in kept.items())
        result += [(statement, True), *((each, False) for each in after)]
    return result


def _set_after_their_labels(statements: Sequence[Statement], homes: Sequence[Home]) -> set[Home]:
    """A parameter's register is said to hold it from the function's start, before it has been loaded."""
    firsts: dict[str, int] = {}
    for place, statement in enumerate(statements):
        for named in statement.operands if statement.opcode == "label" else reads_and_writes(statement)[1]:
            firsts.setdefault(getattr(named, "name", ""), place)
    return {home for home in homes if home.since and firsts.get(home.name, 0) > firsts.get(home.since, 0)}


def _with_breakpoints(
    function: Function, statements: Sequence[tuple[Statement, bool]], scopes: Scopes, is_told: bool
) -> list[Statement]:
    """One begins each line of each basic block. With `is_told`, only a `gpulab.line` begins a line."""
    head = next((item.line for item in function.body.statements if item.line), 0)
    is_only_head = scopes.is_head(head) and any(item.line not in (0, head) for item in function.body.statements)
    result, last, begun = [], 0, list[int]()
    returning = _common_return(function.body.statements)
    for statement, is_own in statements:
        name, line = statement.opcode, 0 if id(statement) in returning else statement.line
        if is_told:
            line = statement.operands[0] if name == "gpulab.line" else 0  # type: ignore[assignment]
        elif line == head and (is_only_head or (not begun and _is_set_up(statement))):
            line = 0
        if name == "label":
            last *= _is_for_dwarf(statement)
        elif is_own and line and line != last and not scopes.is_idle(line):
            if not _is_resumed(line, begun, scopes):
                result.append(Statement("breakpoint", (line,), line, WATCH))
            begun.append(last := line)
        if name == "exit" or (name in ("ret", "ret.uni") and function.is_entry):
            is_ending = Register("%ending", 0)
            result.append(Statement("and.pred", (is_ending, WATCH, statement.guard or WATCH)))
            result.append(Statement("breakpoint", (END,), 0, is_ending))
        elif division := _DIVISION.fullmatch(name):
            operands = (DIVIDED_BY_ZERO, statement.operands[2], 0, DIVIDED_BY_ZERO)
            result.append(Statement(f"setp.eq.or.{division[1]}", operands, 0, statement.guard))
        if name.startswith("gpulab.undefined"):
            result.append(statement._replace(opcode=f"mov.{name.rpartition('.')[2]}", operands=statement.operands[:2]))
        elif not name.startswith(_FOR_THE_CHECKS):
            result.append(statement)
    return result


def _common_return(statements: Sequence[Statement]) -> set[int]:
    """The ids of those at a function's end that every `return` jumps to. They take the line of whatever lies above."""
    tail = list(itertools.takewhile(lambda item: item.opcode.startswith(_RETURNING), reversed(statements)))
    labels = [n for n, item in enumerate(tail) if item.opcode == "label" and not _is_for_dwarf(item)]
    above = statements[-len(tail) - 1].line if len(tail) < len(statements) else 0
    return {id(item) for item in tail[: max(labels, default=0)] if item.line == above}


def _is_for_dwarf(label: Statement) -> bool:
    """Nothing jumps to such a label."""
    return getattr(label.operands[0], "name", "").startswith(("$L__tmp", "$L__func"))


def _is_resumed(line: int, begun: Sequence[int], scopes: Scopes) -> bool:
    """Does this only finish a line whose call has been inlined?"""
    own = scopes.function_of(line)
    earlier = (each for each in reversed(begun) if scopes.function_of(each) == own)
    is_caller = bool(begun) and scopes.function_of(begun[-1]) != own and next(earlier, 0) == line
    return is_caller and not scopes.is_whole_function(line)


def _is_set_up(statement: Statement) -> bool:
    """Does it only fetch a parameter, or find the frame?"""
    written = reads_and_writes(statement)[1]
    return statement.opcode.startswith("ld.param") or any(each.name in ("%SP", "%SPL") for each in written)
