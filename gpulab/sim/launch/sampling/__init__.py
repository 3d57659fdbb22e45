"""Runs some of a launch's blocks, and keeps what they did. It changes no array, and its budget is in instructions.

Blocks are run one at a time, spread evenly over the grid, until the budget is spent. They are sorted by how much work
they turn out to be, and a few of each sort are kept, each of which stands for its share of the launch.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import KernelFault, KernelTimeout, NotSimulated
from gpulab.model.signatures import Variable
from gpulab.sim.codegen import linker, shortening
from gpulab.sim.codegen.program import Program
from gpulab.sim.codegen.shortening import BEGINS
from gpulab.sim.codegen.shortening.outline import Outline
from gpulab.sim.engine import layout
from gpulab.sim.frontend.ptx import reader
from gpulab.sim.inputs import Options
from gpulab.sim.launch.passes import Job, Pass
from gpulab.sim.launch.sampling.copies import Copies
from gpulab.sim.launch.sampling.samples import REQUEST, STEP, Block, Sample
from gpulab.sim.state.regions import Argument

BUDGET, EVEN_BUDGET = 12_000_000, 400_000  # instructions for all blocks together, and while they seem all alike
BLOCK_COST, REQUEST_COST = 4000, 10  # what starting a block and recording a request count for
MAX_REQUESTS, MAX_STEPS = 1 << 15, 1 << 17  # in one block's record
MAX_GLOBAL_REQUESTS = 1 << 12  # likewise
KEPT_BLOCKS, KEPT_REQUESTS = 16, 1 << 13  # of the first sort of block; each later sort gets fewer
KEPT_SHARED = 16  # requests of each statement in a block
SORTS_AN_OCTAVE = 3
_NEVER = (1 << 31) - 1
_CALL_DEPTH = 3
_WITHIN_A_BLOCK = (layout.SHARED, layout.LOCAL, layout.CONSTANT)


class Cut(NamedTuple):
    """How hard loops are shortened. See `shortening`."""

    limit: int
    patience: int
    instructions: int  # that one block may take
    is_recorded: bool  # a block must fit its record


_CUTS = (
    *(Cut(limit, _NEVER, 1 << 20, True) for limit in (_NEVER, 128, 32, 8, 3)),
    Cut(32, _NEVER, 4 << 20, False),
    Cut(32, 2048, 4 << 20, False),
    Cut(3, 32, 4 << 20, False),
)


class _Shortened(NamedTuple):
    program: Program
    outline: Outline
    tags: NDArray[Any]  # of each instruction


@functools.lru_cache(maxsize=32)
def _link(ptx: str, file: str, entry: str, variables: tuple[tuple[str, Variable], ...]) -> _Shortened:
    """Only the beginnings of stretches keep a line, so only they are recorded as steps."""
    with reader.understood(f"`{entry}`"):
        short = shortening.shortened(reader.read(ptx, file), entry)
    program = linker.link(short.module, entry, dict(variables), frozenset(), checking=False)
    tags = np.array(short.tags)[program.code["line"]]
    program.code["line"] = np.where(tags[:, 1] == BEGINS, tags[:, 0] + 1, 0)
    return _Shortened(program, short.outline, tags)


class _OneByOne(Pass):
    def run_block(self, index: int, cut: Cut) -> bool:
        """False if it was stopped, after which this pass is of no more use."""
        core = self.cores[0]
        machine, tables = core.machine, core.tables
        tables["chosen_blocks"][0], tables["next_block"][0] = index, 0
        core.profile["visits"] = machine["request_count"] = machine["step_count"] = machine["executed"] = 0
        machine["recording"], machine["turn"] = 1, 0
        while machine["executed"] < cut.instructions and (machine["recording"] or not cut.is_recorded):
            status = core.advance(1 << 15)
            if status == layout.FINISHED:
                return bool(machine["recording"] or not cut.is_recorded)
            if layout.READ_ONLY in core.reports.filed["kind"] and self.unwritable():
                break
            self._serve(core, status)
        return False

    def unwritable(self) -> list[int]:
        """The arrays that it has tried to write, and needs a copy of."""
        reports, slots = self.cores[0].reports.filed, self.job.services.memory.slots
        refused = [slots.get(slot) for slot in reports["slot"][reports["kind"] == layout.READ_ONLY].tolist()]
        return [each.slot for each in refused if each and each.space == "global" and not each.bytes.flags.writeable]


def sample(job: Job) -> Sample:
    """Raises what a plain run would, if one of these blocks goes wrong."""
    build = job.module.optimized
    short = _link(build.ptx, build.file, job.entry, tuple(job.module.variables_of(build).items()))
    log = np.zeros((job.shape.warps, layout.WARP_SIZE, len(short.outline.loops), shortening.LOG_ENTRY), np.int64)
    allocation = job.services.memory.allocate("the log of loops", log, is_hidden=True)
    try:
        return _Sampler(job, short, log, allocation.slot).sample()
    finally:
        job.services.memory.free(allocation)


def _spread(count: int) -> Iterator[int]:
    """Every number below `count`, from the middle one on, so that any first few are spread evenly."""
    stride = next(step for step in range(int(count * 0.6180339887498949), count + 1) if math.gcd(step, count) == 1)
    return ((count // 2 + number * stride) % count for number in range(count))


class _Sampler:
    def __init__(self, job: Job, short: _Shortened, log: NDArray[np.int64], log_slot: int) -> None:
        self.originals = job.services.memory.slots
        self.branches_on_data, addresses_by_data = short.outline.heeds_data()
        self.copies = Copies(job.services.memory, log_slot, self.branches_on_data or addresses_by_data)
        services = replace(job.services, memory=self.copies.memory, printed=[])
        self.job = replace(job, services=services, options=Options(pace="plain"))
        self.short, self.log, self.log_slot = short, log, log_slot
        self.result = Sample(job.shape, short.outline)
        self.result.is_unoptimized = job.module.optimized.keeps_loops
        self.result.heeds_order = short.program.steered_by_order
        self.result.heeds_data = self.branches_on_data or addresses_by_data
        self.cut, self.spent = 0, 0
        self.record = layout.Request.table(MAX_REQUESTS), layout.Step.table(MAX_STEPS)
        stretches = short.outline.stretches
        self.lengths = np.array([len(each.statements) for each in stretches], float)
        self.begins = np.flatnonzero(short.tags[:, 1] == BEGINS)
        self.begun, self.was_run = short.tags[self.begins, 0], np.zeros(len(stretches), bool)
        self.slow_calls = [pc for pc, call in short.program.host_calls.items() if call.name in ("vprintf", "malloc")]
        self._start()

    def sample(self) -> Sample:
        shape, result = self.job.shape, self.result
        centre = [(size - 1) // 2 for size in shape.grid]
        strides = (1, shape.grid[0], shape.grid[0] * shape.grid[1])
        middle = sum(place * stride for place, stride in zip(centre, strides, strict=True))
        result.neighbours = {axis: (middle, middle + strides[axis]) for axis in range(3) if shape.grid[axis] > 1}
        pairs = (index for pair in result.neighbours.values() for index in pair)
        for index in dict.fromkeys([0, *pairs, shape.blocks - 1]):
            self._run(index)
            result.blocks.append(self._harvest(index))
            if result.is_unfinished:  # the others would take as long, and tell no more
                result.neighbours, result.blocks[-1].stands_for = {}, shape.blocks - len(result.blocks) + 1
                break
        else:
            self._sample_the_rest()
        touched = set(np.concatenate([block.requests["slot"] for block in result.blocks]).tolist())
        result.array_bytes = sum(each.bytes.size for slot, each in self.originals.items() if slot in touched)
        result.texture_bytes = sum(each.bytes.size for each in self.originals.values() if each.space == "texture")
        result.shared_bytes = max(
            self.engine.regions.shared_bytes, self.short.program.shared_bytes + self.job.shared_bytes
        )
        return result

    def _sample_the_rest(self) -> None:
        shape, result, chosen = self.job.shape, self.result, len(self.result.blocks)
        rest = shape.blocks - chosen
        sorts: dict[int, tuple[list[Block], list[float]]] = {}
        for index in (each for each in _spread(shape.blocks) if each not in result.work):
            budget = BUDGET if len(sorts) > 1 or self._may_vary() else EVEN_BUDGET
            if self.spent > budget and len(result.work) > chosen + 2:
                break
            self._run(index)
            kept, works = sorts.setdefault(round(SORTS_AN_OCTAVE * math.log2(result.work[index] + 1)), ([], []))
            works.append(result.work[index])
            is_room = sum(len(each.requests) for each in kept) * len(sorts) < KEPT_REQUESTS
            if not kept or (is_room and len(kept) * len(sorts) < KEPT_BLOCKS):
                kept.append(self._harvest(index))
        for kept, works in sorts.values():
            share = sum(works) / sum(result.work[block.index] for block in kept)
            for block in kept:
                block.is_random = True
                block.stands_for = share * rest / (len(result.work) - chosen)
            result.blocks += kept
        if all_works := [work for _, works in sorts.values() for work in works]:
            total = sum(each.stands_for * result.work[each.index] for each in result.blocks)
            result.error = float(np.std(all_works)) * math.sqrt(rest * (rest / len(all_works) - 1)) / total

    def _may_vary(self) -> bool:
        """Could a block that has not been run be much longer than those that have?"""
        heads = self.result.outline.heads
        return bool(heads) and (self.branches_on_data or not self.was_run[heads].all())

    def _start(self) -> None:
        cut, log = _CUTS[self.cut], self.originals[self.log_slot]
        more: list[Argument] = [cut.limit.to_bytes(4, "little"), cut.patience.to_bytes(4, "little"), log]
        job = replace(self.job, program=self.short.program, arguments=[*self.job.arguments, *more])
        self.engine = _OneByOne(job, 1)
        core = self.engine.cores[0]
        core.set(block_count=1, records_local=1, chosen_blocks=np.zeros(1, np.int64), takes_shortcuts=1)
        core.record_in(*self.record, goal=MAX_REQUESTS)

    def _run(self, index: int) -> None:
        """Run a block, again if need be, until it has all the arrays that it writes and is short enough."""
        self.copies.fills = 0
        while True:
            self.log.fill(0)
            is_whole, fault = False, None
            try:
                is_whole = self.engine.run_block(index, _CUTS[self.cut])
            except (KernelFault, NotSimulated) as error:
                fault = error
            core = self.engine.cores[0]
            self.requests, self.steps = core.requests, core.tables["steps"][: core.machine["step_count"]]
            self.spent += int(core.machine["executed"]) + REQUEST_COST * len(self.requests) + BLOCK_COST
            # A block that is stopped when its record fills up has done little else.
            is_complete = bool(core.machine["recording"] or _CUTS[self.cut].is_recorded)
            if unwritable := self.engine.unwritable():
                for slot in dict.fromkeys(unwritable):
                    self.copies.make_writable(slot)
            elif self.copies.is_lacking(self.requests, is_complete):
                self.copies.fills += 1
                if is_whole:
                    self.copies.restore(self.requests, is_complete)
                    continue
            elif fault or (is_whole and not self._is_too_long()) or self.cut == len(_CUTS) - 1:
                break
            else:
                self.cut += 1
            self.copies.restore(self.requests, is_complete)
            self._start()
        if fault or len(core.reports.filed):
            self.copies.restore(self.requests, is_complete)
            self._explain(index, isinstance(fault, NotSimulated))
        self.counts = np.bincount(self.begun, core.profile["visits"][self.begins], len(self.lengths))
        self.was_run |= self.counts > 0
        self.result.calls_host |= bool(core.profile["visits"][self.slow_calls].any())
        self.is_truncated = not core.machine["recording"]
        if self.log.any():
            self._note_cuts()
            self.result.work[index] = float(self._visits()[0].sum(axis=0) @ self.lengths)
        else:
            self.result.work[index] = max(float(self.counts @ self.lengths), 1)
        if not is_whole:
            self.result.is_unfinished = True
            self._start()

    def _is_too_long(self) -> bool:
        """Would its requests take too long to go through, if a harder cut can still be recorded?"""
        if len(self.requests) <= MAX_GLOBAL_REQUESTS or not any(cut.is_recorded for cut in _CUTS[self.cut + 1 :]):
            return False
        spaces = self.engine.regions.table["space"][self.requests["slot"]]
        is_new = np.diff(self.requests["number"], prepend=-1) != 0
        return bool(np.count_nonzero(~np.isin(spaces, _WITHIN_A_BLOCK) & is_new) > MAX_GLOBAL_REQUESTS)

    def _explain(self, index: int, is_sure: bool = False) -> None:
        """Raise the block's fault in the user's terms, unless it may come only from what was left out."""
        if is_sure or not (self.result.is_shortened or self.log.any() or self.result.heeds_order):
            fields = {"stops_at_faults": 1, "block_count": 1, "chosen_blocks": np.array([index])}
            try:
                Pass(replace(self.job, instructions_left=BUDGET), 1, lambda: fields).run()
            except KernelTimeout:
                raise NotSimulated("The simulator lacks an instruction of this kernel. trace() names it.") from None

    def _note_cuts(self) -> None:
        skipped, stuck = self.log.max(axis=(0, 1)).T
        self.result.is_shortened = True
        self.result.given_up.update(np.flatnonzero(stuck).tolist())
        self.result.guessed.update(
            n for n in np.flatnonzero(skipped).tolist() if not self.result.outline.loops[n].is_counted
        )

    def _warps(self, record: NDArray[Any]) -> NDArray[np.int64]:
        warps: NDArray[np.int64] = (record["first_thread"] - layout.FIRST_THREAD) // 32 % self.job.shape.warps
        return warps

    def _visits(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """By warp and stretch: the visits of the whole block, and how many each recorded visit stands for."""
        outline, warps, count = self.result.outline, self.job.shape.warps, len(self.lengths)
        cells = self._warps(self.steps) * count + self.steps["line"] - 1
        recorded = np.bincount(cells, minlength=warps * count).reshape(warps, count).astype(float)
        shares = np.ones_like(recorded) if self.is_truncated else recorded
        run = shares * self.counts / np.maximum(shares.sum(axis=0), 1)
        skipped, stuck = np.moveaxis(self.log.max(axis=1), 2, 0)
        turns = np.maximum(run[:, outline.heads], 1)
        waits = np.array([loop.waits for loop in outline.loops], bool)
        factors = np.where(waits & (stuck > 0), np.maximum(1 - shortening.WAITING_TURNS * stuck / turns, 1 / turns), 1)
        factors = factors + skipped / turns
        scale = np.stack([factors[:, list(each.loops)].prod(axis=1) for each in outline.stretches], axis=1)
        # A function is left out as often as the calls of it are.
        inherited = np.ones_like(scale)
        for _ in range(_CALL_DEPTH if self._calls else 0):
            for callers, callees in self._calls:
                made = run[:, callers]
                total = (made * (scale * inherited)[:, callers]).sum(axis=1) / np.maximum(made.sum(axis=1), 1e-9)
                inherited[:, callees] = np.maximum(total, 1)[:, None]
        visits = run * scale * inherited
        return visits, visits / np.maximum(recorded, 1)

    @functools.cached_property
    def _calls(self) -> list[tuple[list[int], list[int]]]:
        """For each function that is called by name: the other functions' stretches that call it, and its own."""
        stretches, result = self.result.outline.stretches, []
        for name in dict.fromkeys(each.function for each in stretches):
            callers = [
                number
                for number, stretch in enumerate(stretches)
                for each in stretch.statements
                if each.opcode.startswith("call") and stretch.function != name
                if any(getattr(operand, "name", "") == name for operand in each.operands)
            ]
            if callers:
                result.append((callers, [number for number, each in enumerate(stretches) if each.function == name]))
        return result

    def _harvest(self, index: int) -> Block:
        visits, weights = self._visits()
        steps = np.empty(len(self.steps), STEP)
        steps["stretch"], steps["warp"] = self.steps["line"] - 1, self._warps(self.steps)
        steps["phase"], steps["lanes"] = self.steps["phase"], np.bitwise_count(self.steps["lanes"])
        return Block(index, visits, steps, self._requests(weights))

    def _requests(self, weights: NDArray[np.float64]) -> NDArray[Any]:
        record, regions = self.requests, self.engine.regions.table
        # The engine records each part of a vector apart.
        firsts = np.flatnonzero(np.diff(record["number"], prepend=-1))
        pcs, slots, warps = record["pc"][firsts], record["slot"][firsts], self._warps(record)[firsts]
        stretches, positions = self.short.tags[pcs].T
        by_warp = np.argsort(warps, kind="stable")
        cuts = np.empty(len(firsts), np.int64)
        cuts[by_warp] = np.cumsum(slots[by_warp] == self.log_slot)
        cuts -= np.r_[0, np.cumsum(np.bincount(warps, slots == self.log_slot))].astype(np.int64)[warps]
        # No cache is modelled for shared or local memory, so a few requests of each statement tell all.
        by_pc = np.argsort(pcs, kind="stable")
        totals, ranks = np.bincount(pcs), np.empty(len(firsts), np.int64)
        ranks[by_pc] = np.arange(len(firsts)) - (np.cumsum(totals) - totals)[pcs[by_pc]]
        is_shared = np.isin(regions["space"][slots], _WITHIN_A_BLOCK)
        is_kept = (positions >= 0) & (~is_shared | (ranks * 7919 % totals[pcs] < KEPT_SHARED))
        thinning = np.where(is_shared, np.maximum(totals[pcs] / KEPT_SHARED, 1), 1)
        result, kept = np.empty(np.count_nonzero(is_kept), REQUEST), firsts[is_kept]
        columns = {"stretch": stretches, "position": positions, "warp": warps, "slot": slots, "cuts": cuts}
        columns |= {"space": regions["space"][slots], "weight": weights[warps, stretches] * thinning}
        columns["size"] = record["size"][firsts] * np.diff(firsts, append=len(record))
        for name, column in columns.items():
            result[name] = column[is_kept]
        result["phase"], result["lanes"] = record["phase"][kept], record["lanes"][kept]
        starts = np.where(result["space"] == layout.SHARED, regions["data"][result["slot"]], 0)
        offsets = record["offsets"][kept] + starts[:, None]
        units, within = np.divmod(offsets[result["space"] == layout.LOCAL], layout.LOCAL_UNIT)
        offsets[result["space"] == layout.LOCAL] = units // 32 * layout.LOCAL_UNIT + within  # each lane's own
        is_active = result["lanes"][:, None] >> np.arange(32, dtype=np.uint32) & 1 != 0
        first = offsets[np.arange(len(kept)), is_active.argmax(axis=1)]
        result["addresses"] = np.where(is_active, offsets, first[:, None])
        return result
