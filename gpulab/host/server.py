"""Reads a host process's requests, hands each to its handler, and replies. Nothing that it sends is trusted."""

import functools
import os
import struct
from collections.abc import Callable

from gpulab.host import protocol
from gpulab.host.log import Log
from gpulab.host.process import Channel, Ended
from gpulab.host.protocol import HEADER, STACK, MalformedRequest, Reply, Words, pick
from gpulab.host.races import Watch
from gpulab.host.records import Locate
from gpulab.host.refusals import Refusal
from gpulab.model.errors import KernelFault

Handler = Callable[[Words, bytes], Reply]


class Server:
    def __init__(self, locate: Locate | None = None, log: Log | None = None) -> None:
        self.log = log or Log()
        self.locate: Locate = locate or (lambda stack: None)
        self._place_of = functools.lru_cache(4096)(lambda stack: self.locate(STACK.unpack(stack)))
        # For each request's name, its handler and how many words it takes.
        self.handlers: dict[str, tuple[Handler, int | None]] = {"explain": (self._explain, 2)}

    def changed_watches(self) -> tuple[bool, list[Watch]]:
        return False, []

    def serve(self, channel: Channel) -> None:
        """Answer calls until the process ends."""
        try:
            while True:
                self._send(channel, self._answer(*self._receive(channel)))
        except Ended:
            return
        except MalformedRequest:
            raise KernelFault(
                "The program sent gpulab a message that makes no sense, so it was stopped. "
                "Look for host code that writes outside an array."
            ) from None

    def _receive(self, channel: Channel) -> tuple[Handler, Words, bytes]:
        head = channel.receive(HEADER.size + STACK.size)
        padded, count, size = HEADER.unpack_from(head)
        name = padded.rstrip(b"\0").decode("latin-1")
        if name not in self.handlers or count > protocol.MAX_WORDS or size > protocol.MAX_BYTES:
            raise MalformedRequest
        handler, expected = self.handlers[name]
        if expected not in (None, count):
            raise MalformedRequest
        body = channel.receive(8 * count + size)
        self.log.place = self._place_of(head[HEADER.size :])
        return handler, struct.unpack_from(f"={count}Q", body), body[8 * count :]

    def _answer(self, handler: Handler, words: Words, data: bytes) -> Reply:
        try:
            return handler(words, data)
        except Refusal as refusal:
            self.log.refused(refusal)
            return Reply(status=refusal.status)

    def _send(self, channel: Channel, reply: Reply) -> None:
        try:
            channel.send(reply.pack(*self.changed_watches()), reply.file)
        finally:
            if reply.file is not None:
                os.close(reply.file)
        if reply.then is not None:
            try:
                reply.then(channel)
            except Ended:
                died = "The program died in this copy: its host pointer is wrong, or that array is too short."
                self.log.note("host-fault", died)
                raise

    def _explain(self, words: Words, text: bytes) -> Reply:
        message = text[:1000].decode("utf-8", "replace")
        self.log.note(pick(protocol.KINDS, words[0]), message, "error" if words[1] else None)
        return Reply()
