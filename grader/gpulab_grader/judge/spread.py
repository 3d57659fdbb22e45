"""Is a right answer's work spread over the lanes of its warps? Its accesses to memory show that.

A kernel is serial if requests that serve a lane or two carry the bulk of the data, and either they are most of its
requests or they are a warp's long loop. So a short tail in one thread, such as the sum of each warp's total, is no
fault. Nor is what the solution itself does.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import NotSimulated
from gpulab.model.traces import READ, LaunchTrace, Trace
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.problems import Case, Problem, cases_of, make_problem
from gpulab_grader.judge import baseline
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.submissions import Submission
from gpulab_grader.report.reports import Remark

MISTAKE = "work not spread"
_WARP = 32
_FEW_LANES, _FEW_IN_A_LOOP = 2, 4
_SMALL_BLOCK = 8  # threads
_LONG_LOOP = 64  # requests of one warp
_MOST = 0.75  # of a kernel's requests
_BULK = 0.4  # accesses for each element of the largest array


@dataclass(frozen=True)
class _Serial:
    """Of one launch, with what the record lacks made up in proportion."""

    launch: LaunchTrace
    requests: float
    narrow: float  # requests
    accesses: float  # that those make
    in_loops: float  # the part of those in a warp that does little else
    line: int  # which makes most of them
    is_repeated: bool  # every lane reads the same, where otherwise the rest are idle


def check(folder: Folder, dialect: str, result: CaseResult) -> list[Remark]:
    """What to say of an answer whose work is not spread."""
    for parts in _by_kernel(trace := result.trace):
        is_most = sum(part.narrow for part in parts) >= _MOST * sum(part.requests for part in parts)
        bulk = sum(part.accesses if is_most else part.in_loops for part in parts) / _elements(result.problem)
        if bulk >= _BULK:
            allowed = of_solution(folder, dialect).get(_name(result.problem.case))
            if allowed is not None and bulk > 2 * allowed:
                return _worded(trace, max(parts, key=lambda part: part.accesses))
    return []


def of_solution(folder: Folder, dialect: str) -> dict[str, float]:
    """For each case that is known, its narrow accesses for each element."""

    def measure(solution: Submission) -> dict[str, float]:
        found = {}
        for problem in (make_problem(folder, case, 0) for case in cases_of(folder) if not case.hidden):
            kernels = _by_kernel(baseline.passing(solution, problem).trace)
            found[_name(problem.case)] = sum(part.accesses for parts in kernels for part in parts) / _elements(problem)
        return found

    try:
        found = baseline.measured("spread", folder, dialect, measure)
    except NotSimulated:  # so only a real device can judge this exercise
        return {}
    return found if isinstance(found, dict) else {}


def _name(case: Case) -> str:
    return f"{case.group} {case.place}{' hidden' * case.hidden}"


def _elements(problem: Problem) -> int:
    return max((array.size for array in problem.before.values()), default=0) or 1


def _by_kernel(trace: Trace) -> list[list[_Serial]]:
    kernels: dict[str, list[_Serial]] = {}
    for launch in trace.launches:
        if len(launch._record.accesses):
            kernels.setdefault(launch.kernel, []).append(_of_launch(launch))
    return list(kernels.values())


def _of_launch(launch: LaunchTrace) -> _Serial:
    rows, threads = launch._record.accesses, math.prod(launch.block)
    starts = np.flatnonzero(np.diff(rows["request"], prepend=-1))
    first, lengths = rows[starts], np.diff(starts, append=len(rows))
    lanes = np.bitwise_count(np.bitwise_or.reduceat(np.int64(1) << rows["thread"] % threads % _WARP, starts))
    warps = np.unique(first["thread"] // threads * _WARP + first["thread"] % threads // _WARP, return_inverse=True)[1]
    blocks = len(np.unique(first["thread"] // threads))

    def in_long_loops(among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        counts = np.bincount(warps, among)
        return np.asarray(among & ((counts >= _LONG_LOOP) & (2 * counts >= np.bincount(warps)))[warps])

    looping = in_long_loops(lanes <= _FEW_IN_A_LOOP)
    few = (lanes <= _FEW_LANES) | (threads <= _SMALL_BLOCK) | looping
    # Every thread may run the same long loop, for a result that few of them keep. A tile's row is read so too, but
    # there all have a result.
    is_global = np.array([array.space == "global" for array in launch._arrays])
    kept = rows[(rows["kind"] != READ) & is_global[rows["array"]]]
    same = np.zeros(len(starts), bool)
    if 0 < len(np.unique(kept["offset"] * len(is_global) + kept["array"])) <= blocks * threads / _SMALL_BLOCK:
        span = np.maximum.reduceat(rows["offset"], starts) - np.minimum.reduceat(rows["offset"], starts)
        same = in_long_loops((lanes > _WARP / 2) & (first["kind"] == READ) & (span < lengths // lanes * first["size"]))
    accesses = np.where(few, lengths, 0) + np.where(same, lengths // lanes, 0)
    scale = 1 if launch._record.complete else math.prod(launch.grid) / blocks
    counts = (len(starts), np.count_nonzero(few | same), accesses.sum(), accesses[looping].sum())
    requests, narrow, total, in_loops = (scale * float(count) for count in counts)
    line = int(np.argmax(np.bincount(first["line"], accesses)))
    return _Serial(launch, requests, narrow, total, in_loops, line, bool(same.sum() > few.sum()))


def _worded(trace: Trace, part: _Serial) -> list[Remark]:
    words, launch = trace._vocabulary, part.launch
    threads, blocks = math.prod(launch.block), math.prod(launch.grid)
    kernel = f" of `{launch.kernel}`" if len({each.kernel for each in trace.launches}) > 1 else ""
    start = f"The answer is right, but the work{kernel} is not spread:"
    if threads <= _SMALL_BLOCK:
        who = f"one {words.thread}" if threads == 1 else f"{threads} {words.thread}s"
        cure = f"Give a {words.block} a multiple of {_WARP} {words.thread}s, and each its own part."
        if blocks % _WARP == 0 and blocks <= 1024 and threads > 1 and launch.grid[0] == blocks:
            cure += f" There are {blocks} {words.block}s: are the two sizes swapped?"
        idle = f"{_WARP - threads} of the {_WARP} lanes of each {words.warp} are idle"
        return [Remark(f"{start} a {words.block} has {who}, so {idle}. {cure}")]
    if part.is_repeated:
        why = f"every {words.thread} runs the same long loop over the same data"
    else:
        share = f"{part.narrow / part.requests:.0%} of its requests to memory"
        why = f"in {share}, just one {words.thread} or a few work while the rest of the {words.warp} waits"
    remarks = [Remark(f"{start} {why}. Give each {words.thread} its own part, and combine the parts in steps.")]
    return remarks + [Remark.of_line(trace._listing, part.line, "does most of that")] * bool(part.line)
