"""What a kernel's PTX becomes in the machine: which statements merge, and which pipes the rest go through."""

import functools
import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.sim.codegen.emitter import flops_of
from gpulab.sim.codegen.registers import reads_and_writes
from gpulab.sim.codegen.shortening.outline import Outline, Stretch
from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import TYPE_BYTES, Address, Group, Operand, Register, Statement, Symbol

TENSORS = ("tensor_half", "tensor_tf32", "tensor_int8", "tensor_float64")  # these count multiply-adds
PIPES = ("any", "float32", "integer", "multiply", "float64", "special", "shuffle", "barrier", *TENSORS)
WAITS = ("arithmetic", "float64", "special", "tensor", "branch", "shuffle", "barrier", "l1", "l2")
UNROLLING, _SHORT_LOOP = 4, 48  # turns; statements
_VECTOR_BYTES = 16
_TENSOR_OF = {"tf32": "tensor_tf32", "s8": "tensor_int8", "u8": "tensor_int8", "f64": "tensor_float64"}
_TENSOR_STEP = {"tensor_half": 2048, "tensor_tf32": 1024, "tensor_int8": 4096, "tensor_float64": 256}
# A statement of the first kind is a part of the one that uses its result, if that is of the second kind.
_MERGES = tuple(
    (re.compile(first), re.compile(second))
    for first, second in (
        (r"mul\.wide|shl\.b64", r"add\.s64"),
        (r"cvt\.s64\.s32", r"shl\.b64|add\.s64"),
        (r"shl\.b32|mul\.lo\.s32|(add|sub)\.s32", r"add\.s32"),
        (r"(and|or|xor|not)\.b", r"(and|or|xor|not)\.b"),
        (r"mul\.f32", r"(add|sub)\.f32"),
        (r"mul\.f64", r"(add|sub)\.f64"),
    )
)


@functools.cache
def _forms() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@functools.cache
def _form(opcode: str) -> tuple[list[float], list[float]]:
    if shape := re.match(r"w?mma\.(?:mma\.)?sync.*\.m(\d+)n(\d+)k(\d+)", opcode):
        pipe = next((_TENSOR_OF[part] for part in opcode.split(".") if part in _TENSOR_OF), "tensor_half")
        size = math.prod(map(int, shape.groups()))
        form = {"uses": {pipe: size, "any": max(size // _TENSOR_STEP[pipe], 1)}, "waits": {"tensor": 1}}
    else:
        form = next(form for pattern, form in _forms().items() if re.match(pattern, opcode))
    waits = form.get("waits", {"arithmetic": 1})
    return [form["uses"].get(pipe, 0) for pipe in PIPES], [waits.get(wait, 0) for wait in WAITS]


class Code:
    """The statements of all stretches, one after another. Each array has a row for each."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.statements = [each for stretch in outline.stretches for each in stretch.statements]
        lengths = [len(each.statements) for each in outline.stretches]
        self.starts = np.cumsum([0, *lengths])
        self.stretch = np.repeat(np.arange(len(lengths)), lengths)
        self.registers = [reads_and_writes(each) for each in self.statements]
        self.lines = np.array([each.line for each in self.statements], int)
        self.flops = np.array([flops_of(each.opcode) for each in self.statements], float)
        # How many accesses to shared memory each one makes at once: 0 where an earlier one has taken it along.
        self.widths = np.ones(len(self.statements), int)
        self._writers = outline.writers()
        self._alignments = {name: _alignments(writers) for name, writers in self._writers.items()}
        self._divisors: set[tuple[str, Operand]] = set()
        self._users: dict[tuple[str, Register], list[Statement]] = {}
        for number, statement in enumerate(self.statements):
            for register in self.registers[number][0]:
                self._users.setdefault((self._function(number), register), []).append(statement)
        opcodes = [opcode for number in range(len(lengths)) for opcode in self._opcodes(number)]
        self.uses = np.array([_form(each)[0] for each in opcodes], float)
        self.waits = np.array([_form(each)[1] for each in opcodes], float)
        self.is_free: NDArray[np.bool_] = self.uses.sum(axis=1) == 0
        self.is_unrolled = np.zeros(len(lengths), bool)  # for each stretch
        for number in range(len(lengths)):
            self._unroll(number)

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        match = functools.cache(re.compile(pattern).match)
        return np.array([bool(match(each.opcode)) for each in self.statements])

    def is_uniform(self, number: int) -> bool:
        """Can the assembler tell that all lanes give this statement the same address?"""
        writers: Mapping[Any, list[Statement]] = self._writers[self._function(number)]
        bases: list[object] = [item.base for item in self.statements[number].operands if isinstance(item, Address)]
        sources = graphs.reachable(bases, lambda to: (item for by in writers.get(to, ()) for item in by.operands[1:]))
        if any(isinstance(each, Symbol) and each.name.startswith(("%tid", "%lane")) for each in sources):
            return False
        opcodes = (each.opcode for source in sources for each in writers.get(source, ()))
        return not any(opcode.startswith(("ld", "atom", "shfl")) and ".param" not in opcode for opcode in opcodes)

    def _unroll(self, index: int) -> None:
        """The assembler unrolls a short loop that counts in fixed steps, and then counts once for several turns."""
        stretch, start = self.outline.stretches[index], self.starts[index]
        loop = self.outline.loops[stretch.loops[-1]] if stretch.loops else None
        if not loop or loop.is_rolled or len(loop.blocks) > 1 or len(loop.tests) != 1:
            return
        steps = {
            number: each.operands[0]
            for number, each in enumerate(stretch.statements, start)
            if each.opcode.startswith("add.s")
            and each.operands[0] in loop.counters
            and isinstance(each.operands[2], int)
        }
        if len(stretch.statements) <= _SHORT_LOOP and set(steps.values()) & set(loop.tests[0].operands):
            self.is_unrolled[index] = True
            ends = [n for n, each in enumerate(stretch.statements, start) if each in loop.tests or each.opcode == "bra"]
            self.uses[[*steps, *ends]] /= UNROLLING

    def _function(self, number: int) -> str:
        return self.outline.stretches[int(self.stretch[number])].function

    def _opcodes(self, index: int) -> Iterator[str]:
        """Those of a stretch, with `mov` for a statement that costs nothing."""
        stretch, start = self.outline.stretches[index], self.starts[index]
        self._join_accesses(stretch, start)
        own = set(map(id, stretch.statements))
        merged: dict[int, str] = {}  # what each statement has taken in
        for number, statement in enumerate(stretch.statements, start):
            opcode, operands, results = statement.opcode, statement.operands, self.registers[number][1]
            users = [user for register in results for user in self._users.get((stretch.function, register), ())]
            is_offset = opcode.startswith("add") and isinstance(operands[-1], int) and results[0] != operands[1]
            is_operand = opcode.startswith("ld.const") and not self._is_computed(stretch.function, operands[1])
            is_offset = is_offset and all(_is_address(results[0], user) for user in users)
            if is_operand or is_offset or not self.widths[number]:
                opcode = "mov."
            elif opcode.startswith("mov") and getattr(operands[1], "name", "").startswith(("%tid", "%ctaid", "%ntid")):
                opcode = "special"
            elif re.match(r"(div|rem)\.[us](16|32)", opcode) and isinstance(operands[-1], int):
                opcode = "div_by_constant"
            elif re.match(r"(div|rem)\.[us]32", opcode) and self._has_reciprocal(stretch, operands[-1]):
                opcode = "div_again"
            elif merged.get(id(statement), "").startswith("mul.wide"):
                opcode = "mad.wide."
            elif users and (id(statement) not in merged or opcode == "shl.b64"):
                is_taken = all(id(user) not in merged and _merge(opcode, user.opcode) for user in users)
                if is_taken and (opcode.startswith("mul.wide") or (len(users) == 1 and id(users[0]) in own)):
                    merged |= dict.fromkeys(map(id, users), opcode)
                    opcode = "mov."
            yield opcode

    def _has_reciprocal(self, stretch: Stretch, divisor: Operand) -> bool:
        """Has the assembler worked it out already: for an earlier division, or before the loop?"""
        inside = (other for other in self.outline.stretches if stretch.loops and stretch.loops[-1] in other.loops)
        changes = any(each.operands[:1] == (divisor,) for other in inside for each in other.statements)
        is_known = (stretch.function, divisor) in self._divisors
        self._divisors.add((stretch.function, divisor))
        return is_known or (bool(stretch.loops) and not changes)

    def _is_computed(self, function: str, address: Operand) -> bool:
        writers = self._writers[function].get(getattr(address, "base", None), ())  # type: ignore[arg-type]
        return any(not isinstance(each.operands[1], Symbol) for each in writers)

    def _join_accesses(self, stretch: Stretch, start: int) -> None:
        """Neighbours in shared memory are read or written as one vector, where it is plain that this is aligned."""
        runs: dict[tuple[str, object, int], dict[int, int]] = {}
        changes: Counter[str] = Counter()
        for number, statement in enumerate(stretch.statements, start):
            name = statement.opcode.partition(".")[0]
            if re.fullmatch(r"(ld|st)\.shared\.[fbus](32|64)", statement.opcode) and not statement.guard:
                address = next(item for item in statement.operands if isinstance(item, Address))
                epoch = changes.total() - changes[name]
                runs.setdefault((statement.opcode, address.base, epoch), {}).setdefault(address.offset, number)
            changes[name] += name in ("ld", "st", "atom") and ".shared" in statement.opcode
        for (opcode, base, _), numbers in runs.items():
            size = TYPE_BYTES[opcode[-3:]]
            for width in (16, 8) if len(numbers) > 1 else ():
                if width > size and width <= self._alignments[stretch.function].get(base, _VECTOR_BYTES):
                    for first in [offset for offset in numbers if offset % width == 0]:
                        if all(offset in numbers for offset in range(first, first + width, size)):
                            parts = [numbers.pop(offset) for offset in range(first, first + width, size)]
                            self.widths[parts], self.widths[parts[0]] = 0, len(parts)


def _alignments(writers: Mapping[Register, list[Statement]]) -> dict[object, int]:
    """The power of two, up to 16, that each register is sure to be a multiple of."""
    known: dict[object, int] = dict.fromkeys(writers, _VECTOR_BYTES)
    is_settled = False
    while not is_settled:
        is_settled = True
        for register, statements in writers.items():
            least = min(_alignment(each, known) for each in statements) if known[register] > 1 else 1
            if least < known[register]:
                known[register], is_settled = least, False
    return known


def _alignment(statement: Statement, known: Mapping[object, int]) -> int:
    def of(operand: Operand) -> int:
        if isinstance(operand, int):
            return math.gcd(operand, _VECTOR_BYTES)
        return _VECTOR_BYTES if isinstance(operand, Symbol) and operand.name[0] != "%" else known.get(operand, 1)

    name, inputs = statement.opcode.partition(".")[0], statement.operands[1:]
    if ".hi" in statement.opcode or not inputs or isinstance(inputs[0], Group):
        return 1
    if name == "shl":
        return of(inputs[0]) << (min(inputs[1], 4) if isinstance(inputs[1], int) else 0)
    if name in ("mul", "mad"):
        return min([of(inputs[0]) * of(inputs[1]), *map(of, inputs[2:])])
    if name in ("add", "sub", "or", "xor", "mov", "cvt", "cvta", "and"):
        return (max if name == "and" else min)(map(of, inputs))
    return 1


def _is_address(register: Register, user: Statement) -> bool:
    return register not in user.operands and any(getattr(item, "base", None) == register for item in user.operands)


@functools.cache
def _merge(opcode: str, user: str) -> bool:
    return any(first.match(opcode) and second.match(user) for first, second in _MERGES)
