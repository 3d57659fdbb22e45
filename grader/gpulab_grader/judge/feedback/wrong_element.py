"""The first wrong element of an answer: what it holds, which thread wrote it, and what that thread read."""

import math
from typing import Any

import numpy as np

from gpulab.model import dtypes
from gpulab.model.launch import Dim3
from gpulab.model.traces import READ, Array
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.compare import Mask, Mismatch
from gpulab_grader.judge.feedback.patterns import Evidence
from gpulab_grader.judge.submissions import Outcome, Submission

_MOST_READS = 6


def describe(result: CaseResult, e: Evidence, submission: Submission) -> str:
    """Its value and the right one, or that it was never written."""
    from gpulab.views.render import coverage

    element = f"`{e.label}[{e.first}]{f'.{e.field}' if e.field else ''}`"
    if e.wrong.ndim == 2:
        element += " (row {}, column {})".format(*divmod(e.first, e.wrong.shape[1]))
    count, first = int(e.wrong.sum()), element
    if count > 1:
        first = f"{count:,} of the {e.wrong.size:,} elements of `{e.label}` are wrong. The first, {element},"
    place = np.unravel_index(e.first, e.wrong.shape)
    wanted = f" It should be {number(e.expected[place])}." if e.comparable else ""
    if not e.untouched.flat[e.first]:
        text = f"{first} is {number(e.got[place])}.{wanted or ' That value does not belong there.'}"
        return f"{text} {_writer(result, e, submission)}".strip()
    if e.grid and e.block and not e.untouched.all() and (e.wrong.ndim > 1 or not e.fixed_launch):
        gap = coverage.describe(f"`{e.label}`", e.untouched, e.grid, e.block, e.words)
        return f"{gap} The first is {element}.{wanted}"
    return f"{first} was never written.{wanted}"


def last_write(outcome: Outcome, entry: str, element: int) -> tuple[int, int, str] | None:
    """The launch and the thread that last wrote an element of one of the problem's arrays, and its name there."""
    for index in reversed(range(len(outcome.launches) if outcome.names else 0)):
        name = outcome.names[min(index, len(outcome.names) - 1)].get(entry)
        for array in outcome.launches[index]._arrays:
            same = array.name == name and array.space == "global"
            if same and array.writers is not None and array.writers.size == outcome.after[entry].size:
                thread = int(array.writers.flat[element])
                if thread >= 0:
                    return index, thread, array.name
    return None


def never_written(outcome: Outcome, mismatch: Mismatch) -> Mask:
    """The wrong elements that are as they were, unless a thread wrote back what it found."""
    untouched = mismatch.untouched
    is_written = untouched.any() and last_write(outcome, mismatch.name, int(np.argmax(untouched)))
    return np.zeros_like(untouched) if is_written else untouched


def _writer(result: CaseResult, e: Evidence, submission: Submission) -> str:
    """The thread that wrote the first wrong element, and what it read."""
    if not (write := last_write(result.outcome, e.name, e.first)):
        return ""
    index, thread, _ = write
    launch = result.trace.launches[index]
    block, within = divmod(thread, math.prod(launch.block))
    if block not in launch._record.blocks:
        launch = submission.simulate(result.problem, block).launches[index]
    who = f"{e.words.thread} {_place(within, launch.block)} of {e.words.block} {_place(block, launch.grid)}"
    who += f", in launch {index + 1}" if len(result.trace.launches) > 1 else ""
    accesses = launch._record.accesses
    reads = accesses[(accesses["thread"] == thread) & (accesses["kind"] == READ)]
    shown = [_read(launch._arrays[row["array"]], row) for row in reads[:_MOST_READS]]
    if len(reads) > _MOST_READS:
        shown.append(f"and {len(reads) - _MOST_READS:,} more")
    if not shown:
        return f"It was written by {who}{', which read nothing' if block in launch._record.blocks else ''}."
    return f"It was written by {who}, which read {', '.join(shown)}."


def _place(flat: int, sizes: Dim3) -> str:
    axes = 3 if sizes[2] > 1 else 2 if sizes[1] > 1 else 1
    place = [str(index) for index in np.unravel_index(flat, sizes[::-1])][::-1][:axes]
    return place[0] if axes == 1 else f"({', '.join(place)})"


def _read(array: Array, row: Any) -> str:
    element, offset = divmod(int(row["offset"]), array.dtype.itemsize)
    inside = 0 <= element < math.prod(array.shape)
    indices = np.unravel_index(element, array.shape) if inside and array.shape else (element,)
    name, dtype = array.name + "".join(f"[{index}]" for index in indices), array.dtype
    for field, (kind, start, *_) in (dtype.fields or {}).items():
        if start == offset:
            name, dtype = f"{name}.{field}", kind
    data = int(row["value"]).to_bytes(8, "little")
    readable = dtypes.kind(dtype) in "fiub" and dtype.itemsize <= row["size"]
    return f"`{name}` = {number(np.frombuffer(data, dtype, 1)[0])}" if readable else f"`{name}`"


def number(value: Any) -> str:
    """A value as feedback shows it."""
    return f"{float(value):.7g}" if isinstance(value, np.floating | float) else str(value)
