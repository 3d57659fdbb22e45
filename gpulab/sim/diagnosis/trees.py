"""A reduction that halves an odd number of elements, and so leaves one out."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.findings import Finding
from gpulab.model.traces import READ, WRITE
from gpulab.sim.diagnosis.evidence import Evidence
from gpulab.sim.engine import addresses, layout
from gpulab.sim.report.stories import Story

_LEAST_BARRIERS = 3


def _may_halve_oddly(evidence: Evidence) -> bool:
    """A quick look, which spares most kernels the rest: are the accesses between barriers all powers of two?"""
    requests = evidence.checked.cores[0].requests
    is_shared = requests["slot"] < addresses.SHARED_WINDOWS.stop
    is_first = (
        requests["first_thread"] < requests["first_thread"].min(initial=2**62) + 32 * evidence.checked.job.shape.warps
    )
    chosen = is_shared & is_first & (requests["op"] == layout.STORE)
    counts = np.bincount(requests["phase"][chosen], np.bitwise_count(requests["lanes"][chosen])).astype(int)
    return len(counts) >= _LEAST_BARRIERS and bool((counts & (counts - 1)).any())


def _survivors(rows: NDArray[Any]) -> NDArray[Any]:
    """The elements that hold one round's results. A search for the largest writes only those that change."""
    reads, writes = rows[rows["kind"] == READ], rows[rows["kind"] == WRITE]
    reads = reads[np.lexsort((reads["offset"], reads["thread"]))]
    threads, firsts = np.unique(reads["thread"], return_index=True)
    result: NDArray[Any] = writes if np.isin(threads, writes["thread"]).all() else reads[firsts]
    return result[np.unique(result["offset"], return_index=True)[1]]


def _left_over(rows: NDArray[Any]) -> tuple[NDArray[Any], int, int] | None:
    """Results of one round that no later one reads; how many it had; and the line of the round that skips them."""
    phases = np.unique(rows["phase"]).tolist()
    rounds = [_survivors(rows[rows["phase"] == phase]) for phase in phases]
    halves = [0 < 2 * len(new) <= len(old) < 4 * len(new) for old, new in pairwise(rounds)]
    for index, (old, new) in enumerate(pairwise(rounds)):
        is_in_a_tree = halves[index] and sum(halves[max(index - 1, 0) : index + 2]) > 1
        if not is_in_a_tree or len(old) == 2 * len(new) or not np.isin(new["offset"], old["offset"]).all():
            continue
        later = rows[(rows["phase"] > phases[index]) & (rows["kind"] == READ)]
        lost = old[~np.isin(old["offset"], later["offset"])]
        is_padding = not (index and halves[index - 1]) and (len(lost) > 1 or not lost["value"].any())
        if len(lost) == len(old) - 2 * len(new) and not is_padding:
            return lost, len(old) // len(lost), int(new["line"][0])
    return None


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """A race or a stray access may be why an element is not read, so those come first."""
    if findings or evidence.launch.counters.barriers < _LEAST_BARRIERS or not _may_halve_oddly(evidence):
        return findings
    for number, array in enumerate(evidence.launch._arrays):
        if array.space == "shared" and (found := _left_over(evidence.first_block(number))):
            lost, live, line = found
            elements = lost["offset"] // array.dtype.itemsize
            indices = "".join(f"[{index}]" for index in np.unravel_index(elements[0], array.shape))
            words = {"live": f"{live} elements", "element": array.name + indices}
            story = Story("lost-value", "odd_tree", severity="warning", words=words)
            return [evidence.explainer.tell(story, line, array=number, elements=tuple(elements[:32].tolist()))]
    return findings
