"""Decides what the threads view lights: a block, and in it one thread or one element."""

from dataclasses import dataclass

import numpy as np

from gpulab.model.traces import READ
from gpulab.views.trace import warps
from gpulab.views.trace.evidence import Evidence, Rows
from gpulab.views.trace.state import State


@dataclass(frozen=True)
class Selection:
    block: int
    thread: int | None
    element: tuple[int, int] | None
    phase: int | None  # None for all of them
    last_phase: int
    touchers: Rows  # the accesses to the chosen element, in any phase

    def now(self, rows: Rows) -> Rows:
        return rows if self.phase is None else rows[rows["phase"] == self.phase]

    def so_far(self, rows: Rows) -> Rows:
        return rows if self.phase is None else rows[rows["phase"] <= self.phase]


def last_writer(evidence: Evidence, array: int, element: int) -> int:
    """Known for the whole launch, even past the record. -1 if there is none."""
    writers = evidence.arrays[array].writers
    return int(writers.flat[element]) if writers is not None and 0 <= element < writers.size else -1


def select(state: State) -> Selection:
    evidence, per_block = state.evidence, state.evidence.geometry.per_block
    block, thread, element, marks = state.block, state.thread, state.element, state.marks
    racing = state.marked and state.marked.kind == "race" and marks.threads and marks.elements
    if racing and marks.array is not None and (block, thread, element) == (None, None, None):
        block, element = marks.threads[0] // per_block, (marks.array, marks.elements[0])  # where the two sides meet
    touchers, is_shared = evidence.record.accesses[:0], False
    if element is not None:
        rows, is_shared = evidence.of_array(element[0]), evidence.arrays[element[0]].space == "shared"
        touchers = rows[rows["offset"] == element[1]]
        theirs = (touchers["thread"] // per_block).tolist()
        if (writer := last_writer(evidence, *element)) >= 0:
            theirs.insert(0, writer // per_block)
        if theirs and (block is None or (block not in theirs and not is_shared)):
            block = theirs[0]
    elif thread is None:
        thread = next((marked for marked in marks.threads if block in (None, marked // per_block)), None)
    if element is None and thread is not None:
        block = thread // per_block
    if block is None:
        blocks = warps.recorded_blocks(evidence)
        block = blocks[min(1, len(blocks) - 1) if len(blocks) > 2 else 0]

    rows, steps = evidence.of_blocks(block, block), evidence.record.steps
    last_phase = int(max(rows["phase"].max(initial=0), steps["phase"][steps["block"] == block].max(initial=0)))
    phase = None
    if state.view == "phases":
        phase = min(_phase_of_finding(state, block) if state.phase is None else state.phase, last_phase)
    if element is None and thread is None:
        thread = _typical(evidence, rows if phase is None else rows[rows["phase"] == phase], block)
    if is_shared:  # each block has its own
        touchers = touchers[touchers["thread"] // per_block == block]
    return Selection(block, None if element else thread, element, phase, last_phase, touchers)


def _phase_of_finding(state: State, block: int) -> int:
    """The first in which a marked thread makes the finding's access, and for a race the other side makes its own."""
    evidence, finding, marks = state.evidence, state.marked, state.marks
    if not (finding and marks.threads):
        return 0
    files, rows = evidence.trace._listing, evidence.of_blocks(block, block)
    if marks.array is not None and marks.elements:
        rows = evidence.of_array(marks.array, rows)
        rows = rows[rows["offset"] == marks.elements[0]] if marks.elements[0] in rows["offset"] else rows
    lines = files.number(finding.file, finding.line), files.number(finding.other_file, finding.other_line)
    own, other = (
        set(rows["phase"][(rows["line"] == line) & np.isin(rows["thread"], threads[:1])].tolist())
        for line, threads in zip(lines, (marks.threads, marks.other_threads), strict=True)
    )
    return int(min(own & other or own, default=0))


def _typical(evidence: Evidence, rows: Rows, block: int) -> int:
    """The thread nearest to the block's example that writes something."""
    wished = block * evidence.geometry.per_block + evidence.geometry.example_thread
    writing = rows["thread"][rows["kind"] != READ]
    among = writing if len(writing) else rows["thread"]
    return int(among[np.abs(among - wished).argmin()]) if len(among) else wished
