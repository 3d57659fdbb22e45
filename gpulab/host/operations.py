"""The device's queues: work goes in, the host waits, and a trace keeps the timeline and checks for races."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from gpulab.hardware.catalogue import USUAL, described
from gpulab.host.log import Log
from gpulab.host.ordering import On, Order, Queue, QueueKind
from gpulab.host.races import Access, Races, Use
from gpulab.host.refusals import Refusal, Status
from gpulab.model.device import Device
from gpulab.model.timelines import Operation, OperationKind

if TYPE_CHECKING:
    from gpulab.sim import Session
    from gpulab.timing import Clock

MAX_KEPT = 100_000  # operations of a timeline
DEFAULT = On()


class Operations:
    def __init__(self, session: "Session", log: Log) -> None:
        self.session, self.log = session, log
        self.order = Order()
        self.races = Races(self.order)
        self.kept: list[Operation] = []
        self._host_was_at: tuple[int, ...] = ()  # its last operation
        self._polled: set[int] = set()
        self._gathered: list[Use] | None = None
        self._first_number = 0  # the last before this trace
        self._gathered_bytes = 0
        self.clock: Clock | None = None  # it costs time, so it runs only once it is asked for
        self._told: set[str] = set()

    @property
    def tracing(self) -> bool:
        return self.session.options.tracing

    def start_afresh(self) -> None:
        """Forget the timeline and the findings so far, for a new trace on the same memory."""
        self.finish_all()
        self.races, self.kept, self._host_was_at, self._first_number = Races(self.order), [], (), self.order.count
        self.log.clear()

    @property
    def omitted(self) -> int:
        return self.order.count - self._first_number - len(self.kept)

    def make_queue(self, kind: QueueKind) -> int:
        self.order.queues.append(Queue(kind))
        return len(self.order.queues) - 1

    def check_queue(self, queue: int) -> None:
        if not 0 <= queue < len(self.order.queues):
            raise Refusal(Status.NOT_FOUND, "This call names a queue that was never made.")

    def submit(
        self,
        kind: OperationKind,
        name: str,
        on: On,
        uses: Iterable[Use] = (),
        after_all: bool = False,
        flops: float = 0,
        **facts: Any,
    ) -> int:
        """Returns its event. `facts` are more of an `Operation`'s fields. Only a trace looks at `uses`."""
        self.check_queue(on.queue)
        if self._gathered is not None:
            self._gathered += (use for use in (uses if self.tracing else ()) if use.region)
            self._gathered_bytes += facts.get("nbytes", 0)
            return 0
        number, point, earlier = self.order.submit(on, after_all)
        if self.clock:
            size, is_pageable = facts.get("nbytes", 0), facts.get("pageable", False)
            facts |= self.clock.submit(number, kind, name, earlier, size, is_pageable, flops)._asdict()
        if self.tracing:
            operation, uses = self._keep(number, kind, name, on.queue, earlier, **facts), list(uses)
            self.races.on_operation(operation, point, uses)
        if on.wait == "yes":
            self.wait(number)
        return number

    def gather(self) -> None:
        """What is submitted from now on is only a part of one operation."""
        self._gathered, self._gathered_bytes = [], 0

    def submit_gathered(self, name: str, on: On, flops: float = 0) -> int:
        uses, self._gathered = self._gathered or [], None
        return self.submit("library", name, on, uses, flops=flops, nbytes=self._gathered_bytes)

    def mark(self, on: On = DEFAULT) -> int:
        """An event that follows `on.after`, or with none of those, all the work of its queue."""
        return self.submit("marker", "event wait" if on.after else "event", on, after_all=not on.after)

    def barrier(self, on: On = DEFAULT) -> int:
        """A marker that the queue's later work follows, even if that is out of order."""
        number = self.mark(on)
        self.order.queues[on.queue].barrier = number
        return number

    def wait(self, *events: int) -> None:
        """The host waits."""
        if waited := self.order.wait(events):
            self._polled.difference_update(waited)
            times = self.clock.wait(waited)._asdict() if self.clock else {}
            if self.tracing:
                self.by_host("wait", "wait", waited, **times)
                self.races.on_wait()

    def finish(self, queue: int) -> None:
        self.wait(*self._ends_of(queue))

    def finish_all(self) -> None:
        self.wait(*self.order.all_ends())

    def _ends_of(self, queue: int) -> list[int]:
        self.check_queue(queue)
        return self.order.ends_of(queue)

    def is_done(self, event: int) -> bool:
        return not self.order.pending([event])

    def query(self, *events: int) -> bool:
        """Work that nothing waited for is still running when first asked about, and over when asked again.

        So a loop that polls ends, and a program that asks once and carries on gets no credit for luck.
        """
        pending = self.order.pending(events)
        if not self._polled.issuperset(pending):
            self._polled.update(pending)
            return False
        self.wait(*pending)
        return True

    def query_queue(self, queue: int) -> bool:
        return self.query(*self._ends_of(queue))

    def start_clock(self, device: Device | None = None) -> None:
        """Estimate the times of all operations from now on. The first call chooses the GPU."""
        if not self.clock:
            from gpulab.timing import Clock

            self.clock = Clock(self.session, device or described(USUAL))

    def times(self, event: int) -> tuple[float, float]:
        """When an operation would start and end, in seconds by that clock. Any other number gives the host's time."""
        if not self.clock:
            return 0, 0
        if event not in self.clock.times:
            return self.clock.now, self.clock.now
        self.tell_of_estimates()
        return self.clock.times[event].start, self.clock.times[event].end

    def elapsed(self, first: int, last: int) -> float | None:
        """The seconds between the ends of two. With no work between them that is the host's own time, and so None."""
        if not self.clock or self.clock.last_work.get(max(first, last), 0) <= min(first, last):
            return None
        return self.times(last)[1] - self.times(first)[1]

    def tell_of_estimates(self) -> None:
        """Each of these notes is made once."""
        assert self.clock
        for note in self.clock.notes():
            if note not in self._told:
                self._told.add(note)
                self.log.note("limitation", note)

    def on_host(self, kind: OperationKind, use: Use) -> bool:
        """The host itself reads, writes or frees memory. Was any work on it still pending?"""
        met = list(self.races.meeting(use))
        meant = [earlier.operation.number for earlier, _ in met if earlier.use.signals_host and kind == "access"]
        if meant:  # the host takes part in what the kernel does, by rules that are beyond this check
            self.wait(*meant)
        elif met:
            name = use.region.allocation.name if use.region and use.region.named else ""
            access = Access(self.by_host(kind, name), use)
            self.races.report(met[0][0], access, met[0][1])
            for earlier, _ in met:
                self.races.stop_watching(earlier.use)
        return bool(met)

    def by_host(self, kind: OperationKind, name: str, earlier: Sequence[int] = (), **times: float) -> Operation:
        if self.clock and not times:
            times = self.clock.wait([])._asdict()
        operation = self._keep(self.order.next_number(), kind, name, None, earlier, **times)
        self._host_was_at = (operation.number,)
        return operation

    def _keep(
        self, number: int, kind: OperationKind, name: str, queue: int | None, earlier: Sequence[int], **facts: Any
    ) -> Operation:
        file, line = self.log.place or (None, None)
        operation = Operation(number, kind, name, queue, (*earlier, *self._host_was_at), line, file, **facts)
        if len(self.kept) < MAX_KEPT:
            self.kept.append(operation)
        return operation
