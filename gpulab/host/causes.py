"""Names the host's mistake behind what its kernels were found to do, and some mistakes that lead to no finding.

Each function in `_RULES` looks at the history of one allocation. A mistake that only seems likely is a warning.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gpulab.host.memory import Region
from gpulab.host.races import Use
from gpulab.host.spans import Span
from gpulab.host.wording import Wording
from gpulab.model.findings import Finding, Marks
from gpulab.model.source import Place
from gpulab.model.traces import LaunchTrace

_MOST_KEPT = 8  # of each kind of thing in a history: a loop only repeats them
_MEANT_AS_BYTES = (0, 0x3F, 0x7F, 0x80, 0xFF)  # for zero, very large, very small, and -1 or NaN
_NO_INIT = r"\b(no_init|discard_write|discard_read_write)\b"


class Transfer(NamedTuple):
    """A copy or a fill."""

    verb: str  # "fills", "copies in" or "copies out"
    span: Span
    place: Place | None
    event: int
    byte: int = 0  # of a fill


@dataclass
class History:
    region: Region
    numbers: set[int] = field(default_factory=set)  # what its kernels' arguments may say its length is
    threads: set[int] = field(default_factory=set)
    launches: dict[int, list[Use]] = field(default_factory=dict)
    transfers: list[Transfer] = field(default_factory=list)  # those from its start
    in_parts: set[str] = field(default_factory=set)  # the verbs of the others
    odd_fill: Transfer | None = None  # whose bytes are still there
    used_fill: Transfer | None = None


class Cause(NamedTuple):
    finding: Finding
    leads_to: tuple[str, ...]  # kinds of finding
    stands_alone: bool = False  # is it worth a warning if none of those came?


class Causes:
    def __init__(self) -> None:
        self._histories: dict[Region, History] = {}

    def _history(self, region: Region) -> History:
        return self._histories.get(region) or self._histories.setdefault(region, History(region))

    def on_arguments(self, regions: Sequence[Region], values: Sequence[bytes], threads: int) -> None:
        words = (int.from_bytes(value[at : at + 4], "little") for value in values for at in range(0, len(value) - 3, 4))
        numbers = list(dict.fromkeys(word for word in words if 1 < word < 1 << 29))[:_MOST_KEPT]
        for history in map(self._history, regions):
            if len(history.numbers) < 100:
                history.numbers.update(numbers, map(math.prod, itertools.combinations_with_replacement(numbers, 2)))
                history.threads.add(threads)

    def on_launch(self, launch: int, uses: Sequence[Use]) -> None:
        for use in sorted(uses, key=lambda use: use.writes and not use.is_atomic):
            assert use.region
            history = self._history(use.region)
            if launch in history.launches or len(history.launches) < _MOST_KEPT:
                history.launches.setdefault(launch, []).append(use)
            self._follow_fill(history, use.span, use.writes and not use.is_atomic)

    def on_transfer(self, region: Region, transfer: Transfer) -> None:
        history = self._history(region)
        if transfer.span.start != region.address:
            history.in_parts.add(transfer.verb)
        elif len(history.transfers) < _MOST_KEPT and all(each[:3] != transfer[:3] for each in history.transfers):
            history.transfers.append(transfer)
        if transfer.verb != "copies out" or (history.odd_fill and history.odd_fill.byte < 0x7F):  # else it is a canary
            self._follow_fill(history, transfer.span, transfer.verb != "copies out")
        if transfer.byte not in _MEANT_AS_BYTES:
            history.odd_fill = transfer

    @staticmethod
    def _follow_fill(history: History, span: Span, overwrites: bool) -> None:
        if history.odd_fill and history.odd_fill.span.first_shared(span) is not None:
            history.used_fill = history.used_fill or (None if overwrites else history.odd_fill)
            history.odd_fill = None

    def judged(
        self, notes: list[Finding], about: Mapping[str, Region], of_kernels: list[Finding], case: "Case"
    ) -> tuple[list[Finding], list[Finding]]:
        """The host's findings, causes first, and the kernels' that are left. `about` has notes' arrays, by message."""
        causes: dict[object, Finding] = {}
        for history in self._histories.values():
            region = history.region
            for cause in (cause for rule in _RULES for cause in rule(history, case)):
                led = [each for each in notes if each.kind in cause.leads_to and about.get(each.message) is region]
                led += [each for each in of_kernels if _is_about(each, history, cause.leads_to)]
                if led or cause.stands_alone:
                    key = cause.finding.file, cause.finding.line, cause.finding.kind, region.place
                    causes[key] = causes.get(key, cause.finding).explaining(led)
                    notes, of_kernels = _without(notes, led), _without(of_kernels, led)
        explained = []
        for note in notes:
            led = [each for each in of_kernels if self._follows(each, note, about.get(note.message))]
            explained.append(note.explaining(led) if led else note)
            of_kernels = _without(of_kernels, led)
        return [*causes.values(), *explained], of_kernels

    def _follows(self, finding: Finding, note: Finding, region: Region | None) -> bool:
        """A refused copy leaves its array unwritten, and a host pointer leads to no array at all."""
        if note.kind == "host-pointer":
            return finding._subject[:1] == ("wild",)
        history = self._histories.get(region) if region and note.kind == "invalid-call" else None
        return bool(history and note.severity == "error" and _is_about(finding, history, ("uninitialized",)))


def _without(findings: list[Finding], taken: list[Finding]) -> list[Finding]:
    return [each for each in findings if not any(each is other for other in taken)]


def _is_about(finding: Finding, history: History, kinds: tuple[str, ...]) -> bool:
    name = history.region.allocation.name
    return any(each.kind in kinds and each._subject[1:2] == (name,) for each in finding.unfolded)


class Case(NamedTuple):
    wording: Wording
    launches: Sequence[LaunchTrace]
    findings: Sequence[Finding]  # of the kernels


def _facts(history: History) -> dict[str, object]:
    region = history.region
    return {"name": region.allocation.name, "type": region.type_name, "size": region.size}


def _miscounted(nbytes: int, item: int, lengths: set[int]) -> tuple[int, str] | None:
    """The length that a size in bytes was made from, if it was not multiplied by the size of an item, and how."""
    for factor in (factor for factor in (1, 2, 4) if factor < item and nbytes % factor == 0):
        if nbytes // factor in lengths:
            return nbytes // factor, "no_sizeof" if factor == 1 else "wrong_sizeof"
    return None


def _small_allocation(history: History, case: Case) -> Iterator[Cause]:
    region, item = history.region, history.region.item_size
    if not region.place or region.allocation.pitch or region.size / item in history.numbers | history.threads:
        return
    found = _miscounted(region.size, item, history.numbers)
    if not (found or history.numbers) and "sizeof" not in case.wording.text_at(region.place):
        found = _miscounted(region.size, item, history.threads & {region.size})
    if found:
        facts = _facts(history) | {"length": found[0], "room": region.size // item}
        finding = case.wording.tell("wrong-size", "small_allocation", found[1], region.place, **facts)
        yield Cause(finding, ("out-of-bounds", "kernel-fault", "invalid-call", "uninitialized"))


def _short_transfer(history: History, case: Case) -> Iterator[Cause]:
    region, item = history.region, history.region.item_size
    length, lengths = region.size // item, history.numbers | history.threads
    written = max((use.span.stop for uses in history.launches.values() for use in uses if use.writes), default=0)
    for verb, span, place, event, _ in history.transfers:
        nbytes = span.stop - span.start
        found = _miscounted(nbytes, item, {length, *(each for each in lengths if each <= length)})
        if not found or span.bits or verb in history.in_parts or nbytes / item in history.numbers:
            continue
        is_likely = nbytes == length and length in lengths and nbytes > 2 * item
        facts = _facts(history) | {"verb": verb, "nbytes": nbytes, "length": found[0], "room": nbytes // item}
        finding = case.wording.tell(
            "wrong-size", "short_transfer", found[1], place, Marks(operations=(event,)), **facts
        )
        if verb != "copies out":
            yield Cause(finding, ("uninitialized",), is_likely)
        elif is_likely and written > span.stop:
            yield Cause(finding, (), stands_alone=True)


def _fill_of_bytes(history: History, case: Case) -> Iterator[Cause]:
    fill, dtype = history.used_fill, history.region.allocation.dtype
    if fill and dtype.itemsize > 1 and dtype.kind in "fiu":
        value = np.frombuffer(bytes([fill.byte]) * dtype.itemsize, dtype)[0]
        facts = _facts(history) | {"byte": fill.byte, "value": f"{value:.2g}" if dtype.kind == "f" else f"{value:,}"}
        marks = Marks(operations=(fill.event,))
        yield Cause(case.wording.tell("byte-fill", "byte_fill", "advice", fill.place, marks, **facts), (), True)


def _pitch_misused(history: History, case: Case) -> Iterator[Cause]:
    region, pitch = history.region, history.region.allocation.pitch
    if not pitch or region.size == pitch.step:
        return
    start, packed = region.address, region.size // pitch.step * pitch.width
    facts = _facts(history) | {"pitch": pitch.step, "width": pitch.width}

    def is_packed(span: Span) -> bool:
        """Does it end in what would be the last row if there were no padding, and take in some of that?"""
        if pitch.step == pitch.width or not packed - pitch.width < span.stop - start <= packed:
            return False
        padding = Span.of_rows(start + pitch.width, pitch.step, pitch.step - pitch.width, region.size // pitch.step)
        return (span.stop - start) % pitch.step > 0 and padding.first_shared(span) is not None

    for transfer in history.transfers:
        if is_packed(transfer.span):
            marks = Marks(operations=(transfer.event,))
            finding = case.wording.tell("pitch", "pitch_ignored", "copy", transfer.place, marks, who="this", **facts)
            yield Cause(finding, ("uninitialized",), stands_alone=True)
    second_row = Span(start + pitch.step, start + 2 * pitch.step)
    for launch, uses in history.launches.items():
        if any(is_packed(use.span) for use in uses):
            place, marks = _first_access(case, launch, region)
            finding = case.wording.tell("pitch", "pitch_ignored", "kernel", place, marks, who="a kernel", **facts)
            yield Cause(finding, ("uninitialized",), stands_alone=True)
        elif pitch.step in history.numbers and all(use.span.first_shared(second_row) is None for use in uses):
            place, marks = _first_access(case, launch, region)
            yield Cause(
                case.wording.tell("pitch", "pitch_as_length", "advice", place, marks, **facts), ("out-of-bounds",)
            )


def _first_access(case: Case, launch: int, region: Region) -> tuple[Place | None, Marks]:
    """The line where a launch first touches the array, as far as its record shows."""
    traced, names = case.launches[launch], [array.name for array in case.launches[launch]._arrays]
    array = names.index(region.allocation.name) if region.allocation.name in names else None
    rows = traced._record.accesses
    line = next(iter(rows["line"][rows["array"] == array][:1].tolist()), 0)
    return case.wording.listing.place(line) if line else region.place, Marks(launch, array)


def _values_dropped(history: History, case: Case) -> Iterator[Cause]:
    """A SYCL buffer's values are not copied to the device for an accessor that says it needs none."""
    if case.wording.api != "sycl":
        return
    listing, name = case.wording.listing, history.region.allocation.name.partition(" (")[0]
    for finding in (each for each in case.findings if _is_about(each, history, ("uninitialized",))):
        last = listing.number(finding.file, finding.line)
        lines = range(last, max(last - 100, 0), -1)
        declares = re.compile(rf"accessor\b.*\b{re.escape(name)}\b|\b{re.escape(name)}\s*=.*(accessor|get_access)\b")
        first = next((number for number in lines if declares.search(listing.text_of(number))), 0)
        statement = "".join(map(listing.text_of, range(first, first + 3))).partition(";")[0] if first else ""
        if said := re.search(_NO_INIT, statement):
            place = listing.place(first)
            finding = case.wording.tell("no-init", "no_init", "advice", place, name=name, said=said[1])
            yield Cause(replace(finding, severity="error"), ("uninitialized",))


_RULES: tuple[Callable[[History, Case], Iterator[Cause]], ...] = (
    _small_allocation,
    _short_transfer,
    _fill_of_bytes,
    _pitch_misused,
    _values_dropped,
)
