"""The messages between a host process and its server. native/channel.h has the same numbers.

A request is a header, the caller's stack, some 64-bit words and some bytes. The words of a request for work end in
its `On`. A reply is a header, some words, some bytes, and the addresses to watch.
"""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from gpulab.host.ordering import On, QueueKind, Wait
from gpulab.host.process import Channel
from gpulab.host.races import Watch
from gpulab.host.refusals import Status
from gpulab.model.findings import HostKind

HEADER = struct.Struct("=16sQQ")  # the request's name, the number of words, the number of bytes
STACK = struct.Struct("=32Q")
# The status, the numbers of words and bytes, the event, the number of watches, and whether those replace the old ones.
REPLY = struct.Struct("=IIQQII")
WATCH = struct.Struct("=3Q")
MAX_WORDS = 1 << 20
MAX_BYTES = 64 << 20

Words = tuple[int, ...]
Entry = TypeVar("Entry")

MEMORIES = ("host", "device", "managed", "pinned")
DIRECTIONS = ("host-to-host", "host-to-device", "device-to-host", "device-to-device", "inferred")
QUEUES: tuple[QueueKind, ...] = ("in-order", "blocking", "out-of-order")
WAITS: tuple[Wait, ...] = ("no", "yes", "cuda-sync", "cuda-async")
# The findings that the process itself reports.
KINDS: tuple[HostKind, ...] = ("invalid-call", "failed-launch", "unchecked-error", "missing-wait", "limitation")


class Reply(NamedTuple):
    words: tuple[int, ...] = ()
    data: bytes = b""
    status: Status = Status.OK
    file: int | None = None  # a descriptor that goes with it, and is then closed
    then: Callable[[Channel], None] | None = None  # moves the bytes of a copy, which follow its reply
    event: int = 0

    def pack(self, afresh: bool, watches: Sequence[Watch]) -> bytes:
        header = REPLY.pack(self.status, len(self.words), len(self.data), self.event, len(watches), afresh)
        if not (self.words or watches):
            return header + self.data
        words = struct.pack(f"={len(self.words)}Q", *self.words)
        return b"".join([header, words, self.data, *(WATCH.pack(*watch) for watch in watches)])


class MalformedRequest(Exception):
    """A request that no client of ours sends."""


def pick(table: Sequence[Entry], number: int) -> Entry:
    """The entry that a request names by its number."""
    if number >= len(table):
        raise MalformedRequest
    return table[number]


def split_on(words: Words, count: int) -> tuple[Words, On]:
    """The first `count` words of a request for work, and where that work goes."""
    if len(words) < count + 2:
        raise MalformedRequest
    return words[:count], On(words[count], pick(WAITS, words[count + 1]), words[count + 2 :])
