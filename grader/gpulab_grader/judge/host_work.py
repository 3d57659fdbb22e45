"""Did the host do the work? A right answer is run again, with the data hidden from everything but its kernels.

The program gets a token in place of each word of its large inputs. Just before a launch the tokens in device memory
become the words that they stand for, and just after it they are hidden again. A host that only moves data cannot tell,
and its answer is still right. One that computes has computed on tokens.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab import sim
from gpulab.model.errors import KernelFault, KernelTimeout, LaunchError, Unavailable
from gpulab.sim.session import Session
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.compare import compare
from gpulab_grader.judge.parallel_work import ON_THE_HOST
from gpulab_grader.judge.submissions import Submission

Bits = NDArray[np.uint32]

_FIRST_TOKEN = 0x1B5A0000  # as a float about 1e-22, and as an integer about 5e8: unlike an exercise's values
_LARGE = 16  # words
_NO_KERNEL = "The answer is right, but the host had it with no kernel's help. Compute it on the device."
_ON_TOKENS = (
    "The answer is right, but the host worked it out: it is wrong when only the kernels can see the data. "
    "Let the host allocate, copy and launch, and leave the rest to the kernels."
)
_UNSURE = (
    "The answer is right, but the host works on the data too, and there is no telling how much the kernels do. "
    "Let the host only allocate, copy and launch, or ask your teacher to read the answer."
)


def check(submission: Submission, result: CaseResult) -> tuple[str, str] | None:
    """The mistake, and a sentence about it. Raises `Unavailable` where only a person can tell."""
    problem, right = result.problem, result.problem.unguarded(result.outcome.after, result.problem.outputs)
    is_program = bool(submission.exercise.program)  # which must parse its files, so they cannot be tokens
    inputs, is_small = [] if is_program else _large_inputs(problem), sum(a.nbytes for a in right.values()) < 4 * _LARGE
    if not right or (is_small and not (inputs or is_program)):
        return None
    options = sim.Options(instructions=submission.exercise.instructions)

    def run(hide_results: bool) -> tuple[bool | None, bool]:
        """Is the answer right (None if the program did not get to its end), and was it ever on the device?"""
        session = _Hiding(submission.source, submission.words, options)
        hidden = replace(problem, before=session.hide(problem, inputs, right, hide_results))
        try:
            outcome = submission.simulate_in(session, hidden, session.hear_library)
        except (KernelFault, KernelTimeout, LaunchError):
            return None, session.had_answer
        after = problem.unguarded(outcome.after, problem.outputs)
        for array in after.values():
            session.reveal(array)
        return _mostly_right(problem, after, right), session.had_answer

    still_right, on_the_device = run(hide_results=True)
    if not inputs:  # with nothing to hide, the kernels were left out
        return (ON_THE_HOST, _NO_KERNEL) if still_right or (on_the_device and not is_small) else None
    if still_right or (still_right is None and on_the_device):  # as when the host asserts that it is right
        return None
    # The host may only be finishing what the kernels began. And a texture may convert its tokens.
    if result.trace.counters.texture_load_bytes or run(hide_results=False)[0] is not False:
        raise Unavailable(_UNSURE)
    return ON_THE_HOST, _ON_TOKENS


def _large_inputs(problem: Problem) -> list[str]:
    """The host is free to read the others, such as a few weights. One value throughout, as poison is, is no input."""
    arrays = {name: array for name, array in problem.before.items() if name not in problem.symbols}
    sizes = {name: a.nbytes for name, a in arrays.items() if a.tobytes() != a.ravel()[:1].tobytes() * a.size}
    return [name for name, size in sizes.items() if size >= max(4 * _LARGE, max(sizes.values()) / 2)]


class _Hiding(Session):
    """A session whose large arrays hold their values only while a kernel runs."""

    def hide(self, problem: Problem, inputs: list[str], right: Arrays, hide_results: bool) -> Arrays:
        """The arrays to give the program. Kernels' copies of the inputs are hidden too, and so may their results be."""
        self.had_answer = False
        self._opened: list[tuple[NDArray[Any], Bits, Bits]] = []  # each array, as it was hidden and as it was revealed
        self._answer, self._hide_results = [array.tobytes() for array in right.values()], hide_results
        self._table: Bits = np.zeros(0, np.uint32)  # what each token stands for
        before = problem.copies()
        given = [_bits(before[name]) for name in inputs]
        self._bulk = max(map(len, given), default=0) / 2
        self._variety = max((len(np.unique(bits)) for bits in given), default=0) / 2
        for bits in given:
            self._tokenise(bits)
        self._inputs = np.unique(self._table)
        self._offsets = range(4 if any(array.itemsize % 4 for array in before.values()) else 1)
        # Where the answer is the inputs in another order, to move single words is to do the work.
        self._in_order = all(np.isin(_bits(array), self._inputs).all() for array in right.values())
        return before

    def _tokenise(self, bits: Bits) -> None:
        first, self._table = _FIRST_TOKEN + len(self._table), np.concatenate([self._table, bits])
        bits[:] = np.arange(first, first + len(bits))

    def reveal(self, array: NDArray[Any]) -> None:
        """Put back what its tokens stand for."""
        for offset in self._offsets:
            bits = _bits(array, offset)
            places = np.flatnonzero((bits >= _FIRST_TOKEN) & (bits < _FIRST_TOKEN + len(self._table)))
            if self._in_order:
                follows = np.diff(bits, prepend=0, append=0) == 1
                places = places[follows[places] | follows[places + 1]]
            bits[places] = self._table[bits[places] - _FIRST_TOKEN]

    def launch(self, *arguments: Any, **options: Any) -> None:
        self._open()
        if self._inputs.size:
            super().launch(*arguments, **options)
        self._close()

    def hear_library(self, has_ended: bool) -> None:
        """Its work cannot be left out as a kernel's can. So it is given zeros, and what it writes is undone."""
        if not has_ended:
            self._open()
        for array, old, _ in () if self._inputs.size else self._opened:
            _bits(array)[:] = old if has_ended else 0
        if has_ended:
            self._close()

    def _open(self) -> None:
        """Reveal every array. Two allocations may be one."""
        self._close()
        for array in {each.bytes.ctypes.data: each.bytes for each in self.memory.slots.values()}.values():
            hidden = _bits(array).copy()
            self.reveal(array)
            self._opened.append((array, hidden, _bits(array).copy()))

    def _close(self) -> None:
        opened, self._opened = self._opened, []
        contents = [array.tobytes() for array, _, _ in opened]
        self.had_answer |= bool(opened) and all(any(answer in each for each in contents) for answer in self._answer)
        for array, old, clear in opened:
            bits = _bits(array)
            written, held = bits != clear, old != clear
            # Tokens that must be in order are made anew, or those left between written words would seem moved.
            if self._carries_data(bits[written]) or (self._in_order and held.any() and written.any()):
                used = np.flatnonzero(written | held)
                self._tokenise(bits[used[0] : used[-1] + 1])
            else:
                bits[~written] = old[~written]

    def _carries_data(self, written: Bits) -> bool:
        """Could the host learn the inputs from it? Not from a flag, a count or each block's sum."""
        if len(written) <= self._bulk or len(np.unique(written)) <= self._variety:
            return False
        return self._hide_results or bool(np.isin(written, self._inputs).mean() > 0.9)


def _bits(array: NDArray[Any], offset: int = 0) -> Bits:
    """A view of its whole words, from a byte offset."""
    data = array.reshape(-1).view(np.uint8)[offset:]
    return data[: len(data) // 4 * 4].view(np.uint32)


def _mostly_right(problem: Problem, after: Arrays, right: Arrays) -> bool:
    """A host may mend an edge. The answer's commonest value, which is often right by chance, does not count."""
    found = [compare(name, output, problem.before[name], after[name]) for name, output in problem.outputs.items()]
    telling = sum(array.size - np.unique(array, return_counts=True)[1].max() for array in right.values())
    return bool(sum(mismatch.wrong.sum() for mismatch in found if mismatch) <= telling / 2)
