"""Compiles each hot stretch of straight code as one function.

Run one at a time, each instruction takes its operands from memory and puts its result back, and each access finds its
pattern anew. A fused stretch keeps values in the processor's registers, and only makes sure that each access has the
pattern that it had so far. If one has not, or would fault, the stretch changes nothing and is run one at a time.

Compiling costs as much as a hundred thousand runs would save, so it is done only once that many are in sight.
"""

import itertools
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.sim.codegen import special_registers, textures
from gpulab.sim.codegen.emitter import Row
from gpulab.sim.codegen.fusion import liveness
from gpulab.sim.codegen.fusion.steps import Step
from gpulab.sim.codegen.registers import Late, Rows
from gpulab.sim.codegen.storage import Placed
from gpulab.sim.engine import addresses, layout, machine_code
from gpulab.sim.engine.structs import address_of

HOT, HOT_IF_REPEATED = 100_000, 1_000  # visits
MAX_LENGTH = 300
USUAL = 0.8  # the share of an access's visits that a pattern must fit
_SETS_ROUNDING = re.compile(r"\.r[zmp]\.")
_numbers = itertools.count()


class Fusion:
    """`code` is a program as it was generated, and `table` as the engine reads it."""

    def __init__(
        self, code: liveness.Code, table: NDArray[Any], rows: Rows, local: Sequence[Placed], checking: bool
    ) -> None:
        self._code, self._table, self._rows, self._checking = code, table, rows, checking
        self._local = {placed.slot: placed for placed in local}
        self._kept: list[NDArray[Any]] = []
        self._lock = threading.Lock()
        self._visits = np.zeros(len(code), np.int64)  # in earlier launches
        self._is_open = np.ones(len(code), bool)  # not yet found hot
        self._launches = 0

    @cached_property
    def live(self) -> dict[int, set[int]]:
        return liveness.live_before(self._code)

    def after_launch(self, profile: NDArray[Any]) -> None:
        self._visits += profile["visits"]
        self._launches += 1

    def compile_hot(self, profile: NDArray[Any], scale: float, may_repeat: bool) -> None:
        """The launch in hand will make `scale` times the visits of `profile`. One made twice will likely come again."""
        least = HOT_IF_REPEATED if may_repeat and self._launches >= 2 else HOT
        is_hot = (self._visits + profile["visits"] * scale >= least) & (profile["visits"] > 0) & self._is_open
        if is_hot.any():
            with self._lock:
                is_hot &= self._is_open
                self._is_open &= ~is_hot
                for start, steps in self._stretches(np.flatnonzero(is_hot).tolist(), profile):
                    self._compile(start, steps)

    def _stretches(self, pcs: list[int], profile: NDArray[Any]) -> Iterator[tuple[int, list[Step]]]:
        """Nothing jumps into the middle of one. Its stores are made at its end, so no load may follow them."""
        targets = {each["target"] for each in self._code if each["op"] in (layout.BRANCH, layout.CALL)}
        start, steps = 0, list[Step]()
        for pc in [*pcs, -1]:
            step = self._step(pc, profile) if pc >= 0 else None
            in_runs = [each.instruction["op"] for each in steps if each.run]
            must_wait = step and step.run and step.is_load and layout.STORE in in_runs
            is_full = len(steps) == MAX_LENGTH or len(in_runs) == layout.MAX_FUSED_ACCESSES
            if not step or pc != start + len(steps) or pc in targets or must_wait or is_full:
                if len(steps) > 1 or in_runs:
                    yield start, steps
                start, steps = pc, []
            steps += [step] if step else []

    def _step(self, pc: int, profile: NDArray[Any]) -> Step | None:
        """None if this instruction cannot be fused."""
        each = self._code[pc]
        if each.get("guard"):
            return None
        if each["op"] in (layout.COMPUTE, layout.CHECK_INDEX):
            return None if _SETS_ROUNDING.search(each.get("opcode", "")) else Step(each)
        if each["op"] == layout.SAMPLE:
            return Step(each, format=int(profile["space"][pc]))
        if each.get("purpose", layout.ORDINARY) not in (layout.ORDINARY, layout.SURFACE):
            return None
        if each["op"] not in (layout.LOAD, layout.STORE) or each["mode"] > layout.WRITE or each.get("incoherent"):
            return None
        if (address := self._known.get((each["pointer"], each["pointer_width"]))) and not each["in_shared"]:
            address += each["offset"]
            if placed := self._local.get(addresses.slot_of(address)):
                size, offset = each["size"] * each["count"], address - placed.address
                is_sound = 0 <= offset <= placed.size - size and not address % size and each["size"] >= 4
                return Step(each, in_frame=placed.start + offset) if is_sound and self._checking else None
        space, fits = int(profile["space"][pc]), profile["fits"][pc].tolist()
        if space == layout.LOCAL or (self._checking and each["op"] == layout.STORE):
            return None
        for is_spread in range(1 + (each["op"] == layout.LOAD)):
            for level, count in enumerate(itertools.accumulate(fits[3 * is_spread : 3 * is_spread + 3])):
                if count >= USUAL * profile["visits"][pc]:
                    apart = 0 if is_spread else each["size"] * each["count"]
                    return Step(each, layout.WARP_SIZE >> level, apart, space)
        return None

    @cached_property
    def _known(self) -> dict[Row, int | None]:
        """The rows that are the same in all lanes, each with its value if that is a constant."""
        return {
            (offset, width): None if isinstance(value, Late) else value
            for (value, width), offset in self._rows.constants.items()
            if not (isinstance(value, Late) and value.name in special_registers.BY_LANE)
        }

    def _compile(self, start: int, steps: list[Step]) -> None:
        from gpulab.sim.codegen.fusion import compiler

        inputs, written = dict[Row, None](), dict[Row, None]()
        counts = defaultdict[int, NDArray[np.int64]](lambda: np.zeros(4, np.int64))
        for step in steps:
            each = step.instruction
            inputs |= {row: None for row in step.reads if row not in written and row[0] > 0}
            written |= dict.fromkeys(each["output_rows"])
            texel = 0 if step.format is None else textures.FORMATS[step.format].texel_bytes
            counts[each["line"]] += not each.get("is_part"), each.get("flops", 0), each.get("double_flops", 0), texel
        results = [row for row in written if row[0] in self.live[start + len(steps)]]
        symbol = f"gpulab_fused_{next(_numbers)}"
        function = machine_code.link(symbol, compiler.build(symbol, steps, self._known, results, self._checking))
        parts = np.array([(line, *count) for line, count in counts.items()], layout.Part.dtype)
        in_runs = [(pc, step.run, step.apart) for pc, step in enumerate(steps, start) if step.run]
        accesses = np.array(in_runs, layout.FusedAccess.dtype)
        rows, fused = np.array([offset for offset, _ in (*inputs, *results)], np.int64), layout.Fused.table(1)
        fused[0] = (
            *(function, len(steps), address_of(parts), len(parts), address_of(rows), len(inputs), len(results)),
            *(address_of(accesses), len(accesses), any(step.run and not step.is_load for step in steps)),
        )
        self._kept += [parts, rows, accesses, fused]
        self._table["fused"][start] = address_of(fused)  # last, since other cores may be running
