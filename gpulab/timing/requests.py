"""What one warp's access costs within its SM, by the addresses of its lanes. Arrays have a row for each request."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SECTOR, ATOM, LINE, PIECE = 5, 6, 7, 8  # log2 of the bytes: DRAM is read in atoms, and does best in whole pieces
BANKS = 32
LANES = np.arange(32)
Ints = NDArray[np.int64]


def is_new(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """Which values differ from the one before."""
    result = np.ones(ordered.shape, bool)
    result[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    return result


def distinct(ordered: Ints) -> Ints:
    return np.asarray(is_new(ordered).sum(axis=-1))


def active(lanes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return np.asarray(lanes[:, None] >> LANES & 1 != 0)


def _busiest_bank(cells: Ints, counted: NDArray[np.bool_], banks: int) -> Ints:
    places = np.arange(len(cells))[:, None] * banks + cells % banks
    return np.asarray(np.bincount(places[counted], minlength=len(cells) * banks).reshape(-1, banks).max(axis=1))


def wavefronts(
    addresses: Ints, lanes: NDArray[np.uint32], sizes: NDArray[Any], loads: NDArray[np.bool_]
) -> tuple[Ints, Ints]:
    """The passes through the banks, and the fewest that would do. Lanes that share a word are served at once.

    A pass serves 32 words. So it takes half a warp at 8 bytes a lane, and a quarter at 16, or twice that many lanes if
    they load in pairs from the same place.
    """
    passes, fewest = np.zeros((2, len(addresses)), np.int64)
    cells = np.where(active(lanes), addresses // np.maximum(sizes, 4)[:, None], -1)
    words = np.clip(sizes // 4, 1, 4)
    is_paired = np.zeros(len(cells), bool)
    if (words > 1).any():
        for other in (cells[:, LANES ^ 1], cells[:, LANES ^ 2]):
            is_paired |= ((cells == other) | (cells < 0) | (other < 0)).all(axis=1) & (words > 1) & loads
    kinds = 2 * words + is_paired
    for kind in np.unique(kinds).tolist():
        rows, parts = kinds == kind, kind // 2 >> kind % 2
        ordered = np.sort(cells[rows].reshape(-1, 32 // parts), axis=1)
        busiest = _busiest_bank(ordered, is_new(ordered) & (ordered >= 0), BANKS // (kind // 2)).reshape(-1, parts)
        passes[rows], fewest[rows] = busiest.sum(axis=1), np.count_nonzero(busiest, axis=1)
    return passes, fewest


def atomic_wavefronts(addresses: Ints, lanes: NDArray[np.uint32]) -> Ints:
    """In shared memory, where lanes that share a word take turns."""
    return _busiest_bank(addresses >> 2, active(lanes), BANKS)


def atomic_passes(addresses: Ints, lanes: NDArray[np.uint32]) -> tuple[Ints, Ints, Ints]:
    """For each sector of each request: its row, the sector, and the most lanes that aim at one place in it."""
    ordered = np.sort(np.where(active(lanes), addresses, -1), axis=1)
    starts = np.flatnonzero(is_new(ordered))
    repeats, places = np.diff(starts, append=ordered.size), ordered.ravel()[starts]
    starts, repeats, sectors = starts[places >= 0], repeats[places >= 0], places[places >= 0] >> SECTOR
    firsts = np.flatnonzero(is_new(sectors) | is_new(starts // 32))
    return starts[firsts] // 32, sectors[firsts], np.maximum.reduceat(repeats, firsts)
