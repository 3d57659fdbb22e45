"""What a sample of blocks says about its launch, whatever the GPU. Arrays have a row for each statement."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.sim.engine import layout
from gpulab.sim.launch.sampling.samples import Sample
from gpulab.timing import atomics
from gpulab.timing import requests as costs
from gpulab.timing.caches import Caches, Floats, Touches
from gpulab.timing.instructions import Code
from gpulab.timing.requests import LINE, SECTOR

NEGLIGIBLE = 1e-3  # a block that stands for less of the launch's requests than this is left out


class Workload:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.code = sample, Code(sample.outline)
        code, count = self.code, len(self.code.statements)
        self.stands_for = np.array([each.stands_for for each in sample.blocks])
        self.visits = np.array([each.visits.sum(axis=0) for each in sample.blocks])  # by block and stretch
        self.runs: Floats = (self.stands_for @ self.visits)[code.stretch]  # by warps, in the whole launch
        self.lanes = self._lanes()[code.stretch]
        self.reads = (
            code.matching(r"(ld|ldu|ldmatrix|tex|tld4|suld|atom|wmma\.load|cp\.async\.c[ag])\b") & ~code.is_free
        )
        self.writes = code.matching(r"(st|sust|red|atom|wmma\.store)\b") & ~code.is_free
        self.is_atomic: NDArray[np.bool_] = code.matching(r"(atom|red)\.")
        self.loads, self.stores = self.reads & ~self.is_atomic, self.writes & ~self.is_atomic

        sizes = np.array([each.stands_for * each.requests["weight"].sum() for each in sample.blocks])
        kept = np.flatnonzero(sizes >= NEGLIGIBLE * sizes.sum()).tolist()
        requests: NDArray[Any] = np.concatenate([sample.blocks[number].requests for number in kept])
        blocks = np.repeat(kept, [len(sample.blocks[number].requests) for number in kept])
        statements: Any = code.starts[requests["stretch"]] + requests["position"]
        weights = requests["weight"] * self.stands_for[blocks]

        def of(*spaces: int) -> tuple[Any, ...]:
            rows: Any = np.isin(requests["space"], spaces) & ~self.code.is_free[statements]
            return requests[rows], statements[rows], weights[rows], blocks[rows]

        self._count_shared(*of(layout.SHARED)[:3])
        constants, where, shares, _ = of(layout.CONSTANT)
        self.constant_addresses = np.bincount(where, shares * costs.distinct(np.sort(constants["addresses"])), count)
        self._count_global(*of(layout.GLOBAL, layout.TEXTURE))
        self.is_texture = code.matching(r"(tex|tld4|suld|sust)\.")
        self._count_local(*of(layout.LOCAL)[:3])
        # An access that left no record is taken to be as cheap as can be.
        is_unseen = (self.reads | self.writes) & (np.bincount(statements, minlength=count) == 0)
        self.unseen = self.runs * is_unseen * np.array([each.guard is None for each in code.statements])

    def total(self, statements: NDArray[Any], values: NDArray[Any]) -> Floats:
        return np.bincount(statements, values, len(self.runs)).astype(float)

    def _lanes(self) -> Floats:
        """The average number that are active in each stretch."""
        sums, counts = np.zeros((2, self.visits.shape[1]))
        for block, visits in zip(self.sample.blocks, self.visits, strict=True):
            steps = np.bincount(block.steps["stretch"], minlength=len(sums))
            weights = block.stands_for * visits * (steps > 0)
            sums += (
                weights * np.bincount(block.steps["stretch"], block.steps["lanes"], len(sums)) / np.maximum(steps, 1)
            )
            counts += weights
        return np.where(counts > 0, sums / np.maximum(counts, 1e-9), min(self.sample.shape.threads, 32))

    def _count_shared(self, requests: NDArray[Any], statements: NDArray[Any], weights: Floats) -> None:
        code, addresses, lanes = self.code, requests["addresses"], requests["lanes"]
        sizes = requests["size"] * code.widths[statements]
        passes, fewest = costs.wavefronts(addresses, lanes, sizes, self.loads[statements])
        counts = code.matching(r"(atom|red).*\.(add|inc)\.[us]32")  # adding 1 has an instruction of its own
        counts &= np.array([each.operands[-1:] == (1,) for each in code.statements])
        passes = np.where((self.is_atomic & ~counts)[statements], costs.atomic_wavefronts(addresses, lanes), passes)
        is_loop = code.matching(r"(atom|red).*(\.add\..*f\d+|\.(add|min|max)\.[us]64)")[statements]
        self.shared_requests = self.total(statements, weights)
        self.shared_wavefronts = self.total(statements, weights * passes * ~is_loop)
        self.retries = self.total(statements, weights * passes * is_loop)
        self.bank_conflicts = self.total(statements, weights * (passes - fewest))

    def _count_local(self, requests: NDArray[Any], statements: NDArray[Any], weights: Floats) -> None:
        """A line holds one word of each lane."""
        is_active, words = costs.active(requests["lanes"]), np.maximum(requests["size"] // 4, 1)
        places = np.where(is_active, (requests["addresses"] >> 2) * 32 + costs.LANES, -1)
        ordered = np.sort(np.where(is_active, places, places.max(axis=1, initial=0)[:, None])) << 2
        self.local_requests = self.total(statements, weights)
        self.local_sectors = self.total(statements, weights * words * costs.distinct(ordered >> SECTOR))
        self.local_lines = self.total(statements, weights * words * costs.distinct(ordered >> LINE))
        self.local_words = self.total(statements, weights * words)

    def _count_global(
        self, requests: NDArray[Any], statements: NDArray[Any], weights: Floats, blocks: NDArray[Any]
    ) -> None:
        code, is_atomic = self.code, self.is_atomic[statements]
        ordered = np.sort(requests["addresses"])
        self.statement_of, self.weight_of = statements, weights  # for each request
        self.sectors_of, self.lines_of = costs.distinct(ordered >> SECTOR), costs.distinct(ordered >> LINE)
        self.requests = self.total(statements, weights)
        self.requested_bytes = self.total(statements, weights * requests["size"] * np.bitwise_count(requests["lanes"]))
        self.distinct_bytes = self.total(statements, weights * requests["size"] * costs.distinct(ordered))
        loads = self.loads[statements]
        self.passes_of = costs.wavefronts(requests["addresses"], requests["lanes"], requests["size"], loads)[0]
        self.atomic_passes, self.near_atomics, self.float_atomics = np.zeros(len(self.runs)), 0.0, 0.0
        self.caches: Caches | None = None
        if is_atomic.any():
            where, joins = statements[is_atomic], code.matching(r"(atom|red).*\.(add|min|max|and|or|xor)\.[usb]32")
            joins[joins] = [code.is_uniform(number) for number in np.flatnonzero(joins).tolist()]
            adds_floats = code.matching(r".*\.b?f\d+")[where]
            passes, self.near_atomics, self.float_atomics = atomics.loads(
                requests[is_atomic], blocks[is_atomic], self.stands_for[blocks[is_atomic]], joins[where], adds_floats
            )
            self.atomic_passes = self.total(where, passes * weights[is_atomic])
        if len(requests):
            skips_l1 = code.matching(r"atom|red|(ld|cp).*\.(volatile|cg|cv|relaxed|acquire)")[statements]
            writes = self.writes[statements]
            touches = Touches(self.sample, requests, blocks, weights, writes)
            self.caches = Caches(touches, writes, writes & ~is_atomic, skips_l1)
