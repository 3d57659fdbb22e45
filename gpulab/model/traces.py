"""What the simulator saw. Pictures and the grader read nothing else.

Threads are numbered through the launch: `block * threads_per_block + thread`, x fastest in both.
`lines` has those of the first file by number, and any other by `(file, line)`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.counters import Counters
from gpulab.model.device import Device
from gpulab.model.findings import Finding
from gpulab.model.launch import Dim3
from gpulab.model.signatures import Space
from gpulab.model.source import Listing, Place
from gpulab.model.timelines import Timeline
from gpulab.model.vocabulary import Vocabulary

READ, WRITE, ATOMIC = range(3)

# One row for each lane of each load, store or atomic, in the order they ran.
ACCESS = np.dtype(
    [
        ("request", np.int32),  # rows with the same number are one instruction of one warp
        ("thread", np.int32),
        ("phase", np.int32),  # how many barriers its block had passed
        ("line", np.int32),  # its number in the trace's listing; 0 if no line of the learner's led here
        ("array", np.int32),  # an index into `arrays`
        ("kind", np.int8),  # READ, WRITE or ATOMIC
        ("size", np.int8),  # bytes, at most 8: a wider access has a row for each of its parts
        ("offset", np.int64),  # bytes from the array's start; outside it for a stray access
        ("value", np.uint64),  # the bits read or written; for an atomic, those it left
    ]
)

# One row each time a warp comes to a line, or its active lanes change.
STEP = np.dtype(
    [("block", np.int32), ("warp", np.int32), ("phase", np.int32), ("line", np.int32), ("lanes", np.uint32)]
)


@dataclass(frozen=True)
class Pitch:
    """A row begins every `step` bytes. Its first `width` bytes are data, and the rest padding."""

    step: int
    width: int


@dataclass(frozen=True, eq=False)
class Array:
    """An array or variable in memory that a launch was given or touched."""

    name: str
    space: Space
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    start: int = 0  # for shared memory, its byte offset in the block's, which sets its banks
    # Accesses over the whole launch, counted in equal stretches of `bin_bytes`. Atomics count as writes.
    # Shared and local arrays have none.
    bin_bytes: int = 1
    reads: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)
    writes: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)
    # For each element of a global array, the last thread to write any of it, or -1.
    # None if no thread wrote the array, or if the trace has outgrown its record.
    writers: NDArray[np.int32] | None = field(default=None, repr=False)
    pitch: Pitch | None = None


@dataclass(frozen=True, eq=False)
class Record:
    """Single accesses, kept for pictures. Local memory is left out. It is bounded, so it may be partial."""

    unpack: Callable[[], NDArray[np.void]] = field(repr=False)
    steps: NDArray[np.void] = field(repr=False)
    blocks: range  # the blocks that it holds whole; it may also hold the start of the next
    complete: bool

    @cached_property
    def accesses(self) -> NDArray[np.void]:
        """Rows of `ACCESS`."""
        return self.unpack()


@dataclass(frozen=True, eq=False)
class LaunchTrace:
    """One launch. Its findings and counters always cover all of it."""

    kernel: str
    grid: Dim3
    block: Dim3
    findings: list[Finding]
    counters: Counters
    lines: Mapping[int | Place, Counters] = field(repr=False)
    _arrays: tuple[Array, ...] = field(repr=False)
    _record: Record = field(repr=False)
    _replay: Any = field(default=None, repr=False)  # what the debugger runs it again from, if there was room for that


@dataclass(frozen=True, eq=False)
class Trace:
    """One or more launches on the simulator. As a cell's last line it draws its picture."""

    launches: list[LaunchTrace]
    findings: list[Finding]
    counters: Counters
    lines: Mapping[int | Place, Counters] = field(repr=False)
    device: Device
    printed: str
    _listing: Listing = field(repr=False)
    _vocabulary: Vocabulary = field(repr=False)
    timeline: Timeline | None = field(default=None, repr=False)  # where a host submitted the launches

    def debug(self, finding: Finding | int | None = None, *, launch: int | None = None) -> Any:
        """A debugger, stopped just before a finding at its first thread, or at the start of a launch.

        With neither, it takes the first finding, or if there is none the first launch.
        """
        from gpulab.views.debug import of_trace

        return of_trace(self, finding, launch)

    def __str__(self) -> str:
        from gpulab.views.trace.summary import summarize

        return summarize(self)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from gpulab.views.trace import show_trace

        return show_trace(self)._repr_mimebundle_(**options)
