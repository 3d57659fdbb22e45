"""Did the kernels work a right answer out, and in parallel? The trace shows who read and wrote what."""

import math

import numpy as np

from gpulab.model.traces import WRITE, LaunchTrace
from gpulab.model.vocabulary import Vocabulary
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.compare import changed

ON_THE_HOST, NOT_PARALLEL = "computed on the host", "not parallel"
MISTAKES = (ON_THE_HOST, NOT_PARALLEL)  # each costs every mark


def check(result: CaseResult, min_threads: int, words: Vocabulary) -> tuple[str, str] | None:
    """For a right answer that the kernels did not work out in parallel: the mistake, and a sentence about it."""
    problem, outcome = result.problem, result.outcome
    if outcome.trace is None or outcome.library_calls:  # whose work no counter shows
        return None
    counters, launches = outcome.trace.counters, outcome.trace.launches
    after = problem.unguarded(outcome.after, problem.outputs)
    made = sum(np.count_nonzero(changed(problem.before[n], new)) * new.itemsize for n, new in after.items())
    given = max((problem.before[name].nbytes for name in problem.inputs - problem.symbols), default=0)
    read = counters.global_load_bytes + counters.constant_load_bytes + counters.texture_load_bytes
    if counters.global_store_bytes + 8 * counters.global_atomics < made / 8 or (given and not read + counters.atomics):
        return ON_THE_HOST, "The answer is right, but no kernel worked it out. Compute it on the device."
    threads = max((_working_threads(launch, min_threads) for launch in launches), default=min_threads)
    if threads < min_threads:
        who = f"one {words.thread}" if threads <= 1 else f"just {threads} {words.thread}s"
        return NOT_PARALLEL, f"The answer is right, but {who} did all the work. Share it among the {words.thread}s."
    if min_threads > 1 and made and len(launches) == 1 and _each_block_does_all(launches[0], int(made)):
        return NOT_PARALLEL, (
            f"The answer is right, but every {words.block} worked all of it out. All {words.thread}s run the same "
            "code, so let each use its index to find its own part."
        )
    return None


def _each_block_does_all(launch: LaunchTrace, answer_bytes: int) -> bool:
    """Were there stores enough for each block to write the answer, and did one later block overwrite the first's?"""
    counters, threads = launch.counters, math.prod(launch.block)
    if counters.global_atomics or counters.global_store_bytes < math.prod(launch.grid) * answer_bytes:
        return False
    written = {index: array.writers for index, array in enumerate(launch._arrays) if array.writers is not None}
    last_blocks = {int(block) for writers in written.values() for block in np.unique(writers[writers >= 0] // threads)}
    if len(last_blocks) != 1 or last_blocks == {0}:
        return False
    accesses = launch._record.accesses
    stores = accesses[(accesses["kind"] == WRITE) & np.isin(accesses["array"], list(written))]
    return bool((stores["thread"] < threads).any())


def _working_threads(launch: LaunchTrace, enough: int) -> int:
    """How many threads touched global memory, counted until there are enough."""
    arrays = {index: array for index, array in enumerate(launch._arrays) if array.space == "global"}
    threads = {int(t) for array in arrays.values() if array.writers is not None for t in np.unique(array.writers)}
    if len(threads - {-1}) < enough:
        accesses = launch._record.accesses
        threads |= set(np.unique(accesses["thread"][np.isin(accesses["array"], list(arrays))]).tolist())
    return len(threads - {-1})
