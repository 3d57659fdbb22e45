"""What a program asked of the device, and what is known to come before what."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

OperationKind = Literal["copy", "fill", "launch", "library", "marker", "wait", "free", "access"]


@dataclass(frozen=True)
class Operation:
    """One piece of work in a queue, or one thing that the host did. They are numbered in the program's order."""

    number: int
    kind: OperationKind
    name: str  # a kernel's or a library function's, a copy's direction such as "host-to-device", or an array's
    queue: int | None  # an index into `Timeline.queues`; None for the host
    after: tuple[int, ...] = ()  # the numbers of those that it directly follows
    line: int | None = None
    file: str | None = None
    nbytes: int = 0
    pageable: bool = False  # a copy from or to ordinary host memory
    launch: int | None = None  # an index into the trace's `launches`
    # Estimates, where the timeline has them. The host takes no time but to wait.
    start: float | None = None
    seconds: float | None = None


@dataclass(frozen=True, eq=False)
class Timeline:
    """Two operations may overlap unless a chain of `after` leads from one to the other."""

    queues: tuple[str, ...]
    operations: tuple[Operation, ...] = field(repr=False)
    omitted: int = 0  # how many more there were
    _trace: Any = field(default=None, repr=False)  # the `Trace` that it belongs to, without this timeline
    estimated_on: str | None = None  # the name of the GPU that its times are for

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from gpulab.views.trace import show_trace

        return show_trace(replace(self._trace, timeline=self), "timeline")._repr_mimebundle_(**options)
