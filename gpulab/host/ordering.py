"""What is known to come before what, by the rules of the API.

Work is done at once, but on a GPU it would only be queued. Operations are numbered as they are submitted, and one's
number is also its event. A *strand* is a chain of operations of which each follows the one before, as in a stream. A
*clock* has, for each strand, the last operation that comes before some point. The host has a clock too: what it has
waited for is *done*, and comes before all that it submits later.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

# A "blocking" queue is in order, and also takes turns with queue 0, as CUDA's streams do with the default one.
QueueKind = Literal["in-order", "blocking", "out-of-order"]
# Does the host wait for the operation? The last two decide by the kinds of memory, as CUDA's copies and fills do.
Wait = Literal["no", "yes", "cuda-sync", "cuda-async"]


class On(NamedTuple):
    """Where an operation goes, and the events that it must follow."""

    queue: int = 0
    wait: Wait = "no"
    after: tuple[int, ...] = ()


class Point(NamedTuple):
    """The place of an operation. Its clock leaves out its own strand."""

    strand: int
    clock: Mapping[int, int]


@dataclass
class Queue:
    kind: QueueKind
    barrier: int = 0  # what all later work follows
    ends: set[int] = field(default_factory=set)  # its operations that none of its others follows


class Order:
    def __init__(self) -> None:
        self.queues = [Queue("in-order")]
        self.count = 0
        self._blocking_ends: dict[int, int] = {}  # by queue, since the last operation of queue 0
        self._tips: dict[int, int] = {}  # the last operation of each strand that is not all done
        self._host: dict[int, int] = {}
        # A stream's operations in a row share one point, so a million launches take no room.
        self._firsts: list[int] = []
        self._points: list[Point] = []

    def next_number(self) -> int:
        self.count += 1
        return self.count

    def submit(self, on: On, after_all: bool = False) -> tuple[int, Point, list[int]]:
        """A new operation's number, its place, and those that it directly follows."""
        queue = self.queues[on.queue]
        if self._only_follows_last(queue, on):
            last, number = self.count, self.next_number()
            self._tips[self._points[-1].strand], queue.barrier, queue.ends = number, number, {number}
            if queue.kind == "blocking":
                self._blocking_ends[on.queue] = number
            return number, self._points[-1], [last]
        earlier = [queue.barrier, *on.after, *(queue.ends if after_all else ())]
        if on.queue == 0:
            earlier += self._blocking_ends.values()
            self._blocking_ends.clear()
        elif queue.kind == "blocking":
            earlier.append(self.queues[0].barrier)
        earlier = self.pending(earlier)
        number = self.next_number()
        point, direct = self._place(number, earlier, queue)
        if not self._points or self._points[-1] is not point:
            self._firsts.append(number)
            self._points.append(point)
        self._tips[point.strand] = number
        if queue.kind == "out-of-order":
            queue.ends.difference_update(earlier)
            queue.ends.add(number)
        else:
            queue.barrier, queue.ends = number, {number}
        if queue.kind == "blocking":
            self._blocking_ends[on.queue] = number
        return number, point, direct

    def _only_follows_last(self, queue: Queue, on: On) -> bool:
        """The commonest case by far: nothing has happened since the queue's last operation, which is not done."""
        is_next = queue.barrier == self.count and queue.kind != "out-of-order" and not on.after
        return is_next and bool(self._points) and self._points[-1].strand in self._tips

    def _place(self, number: int, earlier: list[int], queue: Queue) -> tuple[Point, list[int]]:
        """It continues the strand of an operation that it follows in its own queue, or else starts one."""
        own = next((each for each in earlier if each in queue.ends), 0)
        point = self._point(own) if own else Point(number, {})
        news = [each for each in earlier if not self.precedes(self._point(each).strand, each, point)]
        direct = [own, *news] if own else news
        if not news:
            return point, direct
        clock = dict(point.clock)
        for each in news:
            _advance(clock, self._clock_at(each))
        clock.pop(point.strand, None)
        clock = {strand: last for strand, last in clock.items() if not self.has_done(strand, last)}
        return Point(point.strand, clock), direct

    def _point(self, number: int) -> Point:
        return self._points[bisect_right(self._firsts, number) - 1]

    def _clock_at(self, number: int) -> dict[int, int]:
        point = self._point(number)
        return {**point.clock, point.strand: number}

    def has_done(self, strand: int, number: int) -> bool:
        return strand not in self._tips or self._host.get(strand, 0) >= number

    def precedes(self, strand: int, number: int, later: Point) -> bool:
        """Does that operation of that strand come before one that was submitted after it?"""
        return strand == later.strand or later.clock.get(strand, 0) >= number or self.has_done(strand, number)

    def pending(self, events: Iterable[int]) -> list[int]:
        """Those that the host has not waited for."""
        known = range(self._firsts[0], self.count + 1) if self._firsts else ()
        return [e for e in dict.fromkeys(events) if e in known and not self.has_done(self._point(e).strand, e)]

    def ends_of(self, queue: int) -> list[int]:
        """What a wait for the queue waits for. One for queue 0 covers the blocking queues too."""
        self.queues[queue].ends = set(self.pending(self.queues[queue].ends))
        return [*self.queues[queue].ends, *(self._blocking_ends.values() if queue == 0 else ())]

    def all_ends(self) -> list[int]:
        return list(self._tips.values())

    def wait(self, events: Iterable[int]) -> list[int]:
        """The host waits. Returns those events that it had not yet waited for."""
        waited = self.pending(events)
        for event in waited:
            _advance(self._host, self._clock_at(event))
        self._host = {strand: last for strand, last in self._host.items() if strand in self._tips}
        for strand in [strand for strand, last in self._host.items() if last == self._tips[strand]]:
            del self._tips[strand], self._host[strand]
        if not self._tips:
            self._firsts.clear()
            self._points.clear()
        return waited


def _advance(clock: dict[int, int], other: Mapping[int, int]) -> None:
    for strand, number in other.items():
        if number > clock.get(strand, 0):
            clock[strand] = number
