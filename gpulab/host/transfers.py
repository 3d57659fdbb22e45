"""The half of the device model that allocates, frees, copies and fills."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpulab.host import copies
from gpulab.host.causes import Causes, Transfer
from gpulab.host.log import Log
from gpulab.host.memory import Region, Regions, Rows, is_simulated
from gpulab.host.operations import DEFAULT, Operations
from gpulab.host.ordering import On
from gpulab.host.races import Use
from gpulab.host.records import CallKind
from gpulab.host.refusals import Refusal, Status
from gpulab.host.sharing import Window
from gpulab.host.spans import Span
from gpulab.host.textures import Textures
from gpulab.host.wording import Wording
from gpulab.model.signatures import Space
from gpulab.model.source import Listing
from gpulab.model.traces import Pitch

if TYPE_CHECKING:
    from gpulab.sim import Allocation, Session

_CALLS_UNDER_A_BUDGET = 1_000_000


class Transfers(Operations):
    def __init__(self, session: "Session", memory_limit: int) -> None:
        super().__init__(session, Log(None if session.options.instructions is None else _CALLS_UNDER_A_BUDGET))
        self.api = "cuda"  # names a table of messages.toml
        self.regions = Regions(session, memory_limit)
        self.textures = Textures(self.regions)
        self.causes = Causes()
        self._given_managed = 0  # the last launch that was

    @property
    def wording(self) -> Wording:
        files = {file.name: file for file in (*self.session.listing.files, *self.session.source.all_files)}
        return Wording(self.api, Listing(tuple(files.values())))

    def start_afresh(self) -> None:
        super().start_afresh()
        self.causes = Causes()

    @contextmanager
    def _refusing(self, kind: CallKind, detail: str, nbytes: int, *regions: Region | None) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.log.call(kind, detail, nbytes, *regions, ok=False)
            self.log.refused(refusal)
            raise

    def adopt(self, name: str, array: NDArray[Any], space: Space = "global") -> "Allocation":
        """Make an array device memory, with no copy, that the program may use but not free."""
        allocation = self.session.memory.allocate(name, array, space)
        self.regions.add(Region(allocation, "device", array.nbytes, named=True, owned=False))
        return allocation

    def allocate(
        self, kind: str, nbytes: int, pitch: Pitch | None = None, shared: bool = False
    ) -> tuple[Region, Window | None]:
        """Of "device", "managed" or "pinned" memory. If it is `shared` with a child, that must map the window."""
        with self._refusing("allocate", kind, nbytes):
            if kind == "host" or nbytes <= 0 or (pitch and (nbytes % pitch.step or not 0 < pitch.width <= pitch.step)):
                raise Refusal(Status.INVALID)
            region, window = self.regions.allocate(kind, nbytes, self.log.place, shared)
        region.allocation.pitch = pitch
        self.log.call("allocate", kind, nbytes, region)
        return region, window

    def release(
        self, address: int, on: On | None = None, later: bool = False, waits: bool = False, claimed: str = "host"
    ) -> Region:
        """The host frees memory now, or first `waits` for the device; or a queue does; or the API does, `later`."""
        found = self.regions.find(address)
        facts = (found.kind, found.size) if found else ("host", 0)
        with self._refusing("free", *facts, found):
            region = self.regions.to_release(address, claimed)
        self.log.call("free", *facts, region)
        if region.kind == "managed" and not (on or later):
            self.end()
        if waits:
            self.finish_all()
        whole = Use(region, Span(address, address + region.size), writes=True)
        if on:
            self.submit("free", region.allocation.name if region.named else "", on, [whole])
        elif not later:
            self.on_host("free", whole)
        self.races.on_free(region)
        self.textures.forget_those_over(region)
        self.regions.release(region)
        return region

    def copy_rows(self, asked: copies.Asked, on: On = DEFAULT) -> tuple[int, Rows | None, Rows | None]:
        """Its event, target and source. One of those is None for ordinary host memory: the caller moves the bytes."""
        ends = self.regions.find(asked.to), self.regions.find(asked.source)
        to, source = (region.kind if region else "host" for region in ends)
        call = copies.direction(source, to), asked.width * asked.height
        with self._refusing("copy", *call, *ends):
            self.check_queue(on.queue)
            target, origin = copies.checked(asked, self.regions, self.log)
        self.log.call("copy", *call, *ends)
        if not call[1]:
            return self.mark(on._replace(wait="yes" if on.wait == "yes" else "no")), None, None
        if target and origin:
            copies.move(target, origin)
        uses = list(copies.uses(asked, *ends, is_staged=on.wait == "cuda-async")) if self.tracing else []
        for region, span, writes, *_ in uses:
            if region and region.kind != "pinned" and self._gathered is None:
                verb = "copies in" if writes else "copies out"
                self.causes.on_transfer(region, Transfer(verb, span, self.log.place, self.order.count + 1))
        on = on._replace(wait="yes" if copies.waits(on.wait, source, to) else "no")
        return self.submit("copy", call[0], on, uses, nbytes=call[1], pageable=None in ends), target, origin

    def copy(self, to: int, source: int, nbytes: int, on: On = DEFAULT) -> int:
        """For a caller in this process, whose own addresses are the ordinary host memory."""
        claimed = "inferred" if is_simulated(to) else "device-to-host"
        event, target, origin = self.copy_rows(copies.Asked(to, nbytes, source, nbytes, nbytes, 1, claimed), on)
        if target and not origin:
            ctypes.memmove(target.bytes.ctypes.data, source, nbytes)
            target.mark_written()
        elif origin and not target:
            ctypes.memmove(to, origin.bytes.ctypes.data, nbytes)
        return event

    def fill(self, address: int, pattern: bytes, width: int, on: On = DEFAULT, pitch: int = 0, height: int = 1) -> int:
        """Repeat the pattern along each row."""
        region, size = self.regions.find(address), width * height
        kind = region.kind if region else "host"
        with self._refusing("fill", kind, size, region):
            self.check_queue(on.queue)
            if not pattern or width % len(pattern) or width > (pitch or width):
                raise Refusal(Status.INVALID, "This fill's rows do not fit its pattern or its pitch.")
            rows = self.regions.rows("fill writes", address, pitch or width, width, height) if size else None
        self.log.call("fill", kind, size, region)
        on = on._replace(wait="yes" if on.wait == "yes" or (on.wait == "cuda-sync" and kind != "device") else "no")
        if rows is None:
            return self.mark(on)
        rows.bytes.reshape(height, -1, len(pattern))[...] = np.frombuffer(pattern, np.uint8)
        rows.mark_written()
        name = region.allocation.name if region and region.named else ""
        uses = [Use(region, rows.span, True)] if self.tracing else []
        for use in uses:
            byte = pattern[0] if len(pattern) == 1 else 0
            self.causes.on_transfer(
                rows.region, Transfer("fills", use.span, self.log.place, self.order.count + 1, byte)
            )
        return self.submit("fill", name, on, uses, nbytes=size)

    def host_access(self, address: int, nbytes: int, writes: bool) -> bool:
        """The host reads or writes memory, ordinary or not. Was any work on it still pending?"""
        return self.on_host("access", Use(self.regions.find(address), Span(address, address + nbytes), writes))

    def end(self) -> None:
        """The program is done with its managed memory. With no trace to watch the host, this is all that is known."""
        if not (self.tracing or self.is_done(self._given_managed)):
            self.log.note("missing-wait", self.wording.say("unwaited", "what"))
        self._given_managed = 0
