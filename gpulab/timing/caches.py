"""Which accesses miss in L1 and in L2, and so what reaches DRAM.

A cache keeps a line for a characteristic time: that in which the blocks that share it touch enough other lines to fill
it (Che's approximation). An access hits if its bytes were last touched more recently than that: by its own block, by a
neighbour, or by chance by any block. Times here are in lifetimes of a block.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.sim.launch.sampling.samples import Sample
from gpulab.timing.neighbours import Neighbours
from gpulab.timing.requests import ATOM, LINE, PIECE, SECTOR, Ints, is_new

Floats = NDArray[np.float64]
IN_FLIGHT = 16  # loads that a warp makes in one burst, unless it stores in between
SLOT_BITS = 35
_TIMES = 2 ** np.arange(-32, 24, 0.25)


@dataclass(frozen=True)
class Cache:
    size: float
    resident: float  # the blocks that use it at once
    served: float  # and in the whole launch
    is_common: bool  # to all SMs, so that neighbours meet in it


class Touches:
    """Each sector of each request, block by block in order of time."""

    def __init__(self, sample: Sample, requests: NDArray[Any], blocks: Ints, weights: Floats, writes: Any) -> None:
        self.sample, self.neighbours = sample, Neighbours(sample)
        self.slots, arrays = np.unique(requests["slot"], return_inverse=True)
        ranks, times, ticks, bursts = _times(requests, blocks, writes)
        order = np.lexsort((ranks, times, blocks))
        ordered = np.sort(requests["addresses"][order], axis=1)
        starts = np.flatnonzero(is_new(ordered >> SECTOR))
        self.request = request = order[starts // 32]
        self.array, self.block, self.weight = arrays[request], blocks[request], weights[request]
        self.address = self.array << SLOT_BITS | ordered.ravel()[starts].clip(0, (1 << SLOT_BITS) - 1)
        self.bytes = np.add.reduceat(is_new(ordered).ravel().astype(int), starts) * requests["size"][request]
        self.warp, self.cuts = requests["warp"][request], requests["cuts"][request]
        self.rank, self.time, self.tick = ranks[request], times[request], ticks[request]
        self.burst = bursts[request]
        # Blocks that were chosen for lying side by side say nothing of what any two have in common.
        self.is_random = np.array([each.is_random for each in sample.blocks])[self.block]
        self.extents = np.array([np.ptp(self.address[self.array == array]) for array in range(len(self.slots))])


def _times(requests: NDArray[Any], blocks: Ints, writes: Any) -> tuple[Ints, Floats, Floats, Ints]:
    """Each request's place among its warp's, its time, the time to the next, and its burst. Warps keep in step."""
    warps = blocks * 32 + requests["warp"]
    order = np.argsort(warps, kind="stable")
    firsts = np.maximum.accumulate(np.where(is_new(warps[order]), np.arange(len(order)), 0))
    sums = np.cumsum(requests["weight"][order]) - requests["weight"][order]
    ranks, times, lengths = np.empty(len(order), np.int64), np.empty(len(order)), np.ones(blocks.max() + 1)
    ranks[order], times[order] = np.arange(len(order)) - firsts, sums - sums[firsts]
    np.maximum.at(lengths, blocks, times + requests["weight"])
    stores, bursts = np.cumsum(writes[order]) - writes[order], np.empty(len(order), np.int64)
    bursts[order] = stores - stores[firsts] + ranks[order] // IN_FLIGHT
    return ranks, times / lengths[blocks], 1 / lengths[blocks], bursts


class Reuse:
    """When the 2^bits bytes of each of some touches were last touched."""

    def __init__(self, touches: Touches, bits: int, chosen: NDArray[np.bool_] | None = None) -> None:
        self.touches, self.bits = touches, bits
        members = np.arange(len(touches.address)) if chosen is None else np.flatnonzero(chosen)
        self.order = order = members[np.argsort(touches.address[members] >> bits, kind="stable")]
        is_other = is_new(touches.address[order] >> bits)
        self.is_first = is_other | is_new(touches.block[order])
        self.array, self.weight, before = touches.array[order], touches.weight[order], np.roll(order, 1)
        self.steps = abs(touches.rank[order] - touches.rank[before])
        is_cut = touches.cuts[order] != touches.cuts[before]
        self.gaps = np.where(is_cut, touches.time[order] - touches.time[before], self.steps * touches.tick[order])
        self.gaps[(touches.burst[order] == touches.burst[before]) & ~is_new(touches.warp[order])] = 0
        self.firsts = np.bincount(self.array, self.weight * self.is_first, len(touches.slots))
        # The chance that one other block touches the same bytes, by those that were seen to.
        groups, is_random = np.cumsum(is_other) - 1, touches.is_random[order]
        others = np.bincount(groups, self.is_first & is_random)[groups] - is_random
        self.popularity = others / np.maximum(sum(each.is_random for each in touches.sample.blocks) - is_random, 1)

    def lifetime(self, cache: Cache) -> float:
        """How long the cache keeps a line."""
        bins = np.searchsorted(_TIMES, self.gaps[~self.is_first]).clip(max=len(_TIMES) - 1)
        held: Floats = np.minimum.outer(_TIMES, _TIMES) @ np.bincount(bins, self.weight[~self.is_first], len(_TIMES))
        for array in np.flatnonzero(self.firsts).tolist():
            rows = self.is_first & (self.array == array)
            near, cold, chances = self._across(array, cache, rows)
            chances, kinds = np.unique(chances, return_inverse=True)
            new, rates = _new(chances, cache), np.maximum(chances * cache.resident, 1e-12)
            spans = new * _TIMES[:, None] - (1 - new) * np.expm1(-np.outer(_TIMES, rates)) / rates
            held += cold * spans @ np.bincount(kinds, self.weight[rows])
            held += self.firsts[array] * near(lambda gap: np.minimum(gap, _TIMES))
        held *= cache.resident / self.touches.sample.shape.blocks * (1 << self.bits)
        if np.interp(cache.served / cache.resident, _TIMES, held) <= cache.size:
            return np.inf
        return float(np.interp(cache.size, held, _TIMES))

    def misses(self, cache: Cache, lifetime: float) -> Floats:
        """The chance for each touch. It is 0 for those that were not chosen."""
        chances = _too_late(self.gaps, lifetime)
        for array in np.flatnonzero(self.firsts).tolist():
            rows = self.is_first & (self.array == array)
            near, cold, popularity = self._across(array, cache, rows)
            new = _new(popularity, cache)
            gone = np.exp(-min(lifetime, 1e30) * popularity * cache.resident)
            chances[rows] = near(lambda gap: _too_late(gap, lifetime)) + cold * (new + (1 - new) * gone)
        result = np.zeros(len(self.touches.address))
        result[self.order] = chances
        return result

    def waited(self, misses: Floats) -> Floats:
        """The same, where a hit on bytes that another warp has only just asked for waits as that one does."""
        is_own = self.is_first | (self.steps > 1) | ~is_new(self.touches.warp[self.order])
        result = misses.copy()
        result[self.order] = misses[self.order[np.maximum.accumulate(np.where(is_own, np.arange(len(is_own)), 0))]]
        return result

    def _across(self, array: int, cache: Cache, rows: NDArray[np.bool_]) -> tuple[Callable[..., Any], float, Floats]:
        """Of an array's first touches: a sum over those that a neighbour has made, the share of the rest, and the
        chance that any one block makes each of those too."""
        touches = self.touches
        slot, blocks = int(touches.slots[array]), touches.sample.shape.blocks
        distances = dict(touches.neighbours.distances(slot, self.bits)) if cache.is_common else {np.inf: 1.0}
        cold = distances.pop(np.inf, 0.0)
        crowding = cold * self.firsts[array] / ((touches.extents[array] >> self.bits) + 1)
        chances = np.full(np.count_nonzero(rows), min(max(crowding - 1, 0) / max(blocks - 1, 1), 1))
        if not (cache.is_common and touches.neighbours.is_regular(slot)):
            chances = np.maximum(chances, self.popularity[rows])

        def near(cost: Callable[[Any], Any]) -> Any:
            """Blocks start in waves, and those of one wave keep in step."""
            waves = ((*divmod(distance / cache.resident, 1), share) for distance, share in distances.items())
            return sum(share * ((1 - part) * cost(whole) + part * cost(whole + 1)) for whole, part, share in waves)

        return near, cold, chances


def _new(popularity: Floats, cache: Cache) -> Floats:
    """The chance that no block has been there before."""
    return 1 / (1 + popularity * (cache.served - 1))


def _too_late(gaps: Any, lifetime: float) -> Any:
    return gaps**4 / (gaps**4 + lifetime**4)


class Caches:
    """`writes`, `is_plain` and `skips_l1` are for each request. A plain write is a store, which need not read first."""

    def __init__(self, touches: Touches, writes: Any, is_plain: Any, skips_l1: Any) -> None:
        self.touches, self.is_plain, self.skips_l1 = touches, is_plain[touches.request], skips_l1[touches.request]
        self.sectors, self.atoms, self.lines = (Reuse(touches, bits) for bits in (SECTOR, ATOM, LINE))
        self.writes = Reuse(touches, SECTOR, writes[touches.request])
        self.read_pieces = self._pieces(self.atoms, touches.burst)
        self.written_pieces = self._pieces(self.writes, np.zeros_like(touches.rank))

    def _pieces(self, reuse: Reuse, moments: Ints) -> Floats:
        """For each array, the pieces of DRAM that a block opens for each granule that it moves."""
        touches, firsts = self.touches, reuse.order[reuse.is_first]
        firsts = firsts[np.lexsort((moments[firsts], touches.block[firsts], touches.address[firsts] >> PIECE))]
        opens = is_new(touches.address[firsts] >> PIECE) | is_new(touches.block[firsts]) | is_new(moments[firsts])
        opened = np.bincount(touches.array[firsts], touches.weight[firsts] * opens, len(touches.slots))
        return np.asarray(opened / np.maximum(reuse.firsts, 1e-9))

    def apart(self, bits: int, l2: Cache) -> Floats:
        """For each array, the share of those that a block which runs at the same time does not open too."""

        def alone(slot: int, bits: int) -> float:
            found = self.touches.neighbours.distances(slot, bits)
            return sum(share for distance, share in found.items() if distance > l2.resident) + 1e-9

        return np.array([min(alone(slot, PIECE) / alone(slot, bits), 1) for slot in self.touches.slots.tolist()])


class Traffic:
    """For each touch: the chances that it misses and that it waits for a miss, and what it moves to or from DRAM."""

    def __init__(self, caches: Caches, l1: Cache, l2: Cache, is_cold: bool) -> None:
        touches, arrays, sectors = caches.touches, caches.touches.array, caches.sectors
        in_l1, in_l2 = caches.lines.lifetime(l1), caches.lines.lifetime(l2)
        stays = 1.0 if is_cold or in_l2 < np.inf else 0.0  # in a warm cache, what fits is there already
        self.l1_misses = np.where(caches.skips_l1, 1, sectors.misses(l1, in_l1))
        self.l2_misses = np.minimum(stays * sectors.misses(l2, in_l2), self.l1_misses)
        self.l1_waits, self.l2_waits = sectors.waited(self.l1_misses), sectors.waited(self.l2_misses)
        written = stays * caches.writes.misses(l2, in_l2)
        # A sector that is only partly written is read first.
        filled = np.bincount(arrays, touches.weight * caches.is_plain * touches.bytes)
        room = np.bincount(arrays, touches.weight * caches.is_plain * (written * 32))
        is_partial = np.clip(2 - 2 * filled / np.maximum(room, 1), 0, 1)
        read = stays * caches.atoms.misses(l2, in_l2) * np.where(caches.is_plain, is_partial[arrays], 1)
        self.bytes_read, self.bytes_written = read * (1 << ATOM), written * (1 << SECTOR)
        self.pieces_read = read * (caches.read_pieces * caches.apart(ATOM, l2))[arrays]
        self.pieces_written = written * (caches.written_pieces * caches.apart(SECTOR, l2))[arrays]
