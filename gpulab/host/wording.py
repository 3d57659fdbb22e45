"""Puts the device model's findings into the words of the program's API."""

import functools
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from gpulab.host.memory import Region
from gpulab.host.races import Race
from gpulab.model.findings import Finding, HostKind, Marks
from gpulab.model.source import Listing, Place
from gpulab.model.timelines import Operation

_NO_MARKS = Marks()


@functools.cache
def messages() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Wording:
    api: str
    listing: Listing

    @property
    def words(self) -> SimpleNamespace:
        """CUDA's, where the API has none of its own."""
        return SimpleNamespace(**messages()["api"]["cuda"] | messages()["api"][self.api])

    def say(self, topic: str, key: str, /, **facts: object) -> str:
        return str(messages()[topic][key]).format(w=self.words, **facts)

    def memory(self, region: Region | None, name: str) -> str:
        """By its name only if that tells it from all others."""
        if region is None:
            return "host memory"
        kind = getattr(self.words, region.kind, region.kind)
        if name and (not region.place or name == region.allocation.name):
            return f"{kind} memory `{name}`"
        return f"the {kind} memory allocated at {region.place}" if region.place else f"{kind} memory"

    def text_at(self, place: Place) -> str:
        return self.listing.text_of(self.listing.number(*place))

    def tell(
        self, kind: HostKind, topic: str, advice: str, place: Place | None, marks: Marks = _NO_MARKS, /, **facts: Any
    ) -> Finding:
        """A warning, with its line quoted."""
        file, line = place or (None, None)
        quoted = self.listing.quote({self.listing.number(file, line): ""})
        message = f"{self.say(topic, 'what', **facts)}\n{quoted}{self.say(topic, advice, **facts)}"
        return Finding(kind, "warning", line, None, message, 1, marks, (topic,), advice, file)

    def at_launch(self, finding: Finding, place: Place) -> Finding:
        """A kernel's finding, moved to the line that launched the kernel."""
        head, *rest = finding.message.split("\n")
        notes = {self.listing.number(finding.file, finding.line): "", self.listing.number(*place): "the launch"}
        message = f"{head}\n{self.listing.quote(notes)}{rest[-1]}"
        lines: dict[str, Any] = {"other_file": finding.file, "other_line": finding.line, **place._asdict()}
        return replace(finding, message=message, **lines)

    def race(self, race: Race) -> Finding:
        first, second, region = race.earlier.operation, race.later.operation, race.later.use.region
        name = _name(region, second, first)
        facts = {"memory": self.memory(region, name), "element": _element(region, name, race.address)}
        notes: dict[int, str] = {}
        for side, (operation, use) in {"earlier": race.earlier, "later": race.later}.items():
            verb = "frees" if operation.kind == "free" else "writes" if use.writes else "reads"
            facts |= {side: _doer(operation), f"{side}_verb": verb}
            number = self.listing.number(operation.file, operation.line)
            notes[number] = ", ".join(dict.fromkeys(filter(None, [notes.get(number), verb[:-1]])))
        if facts["earlier"] == facts["later"]:
            facts["earlier"] = f"an earlier {first.kind}"
        topic = "host_race" if second.queue is None else "queue_race"
        cure = "advice" if second.queue is None else "one_queue" if first.queue == second.queue else "two_queues"
        tally = f"   ({race.count:,} times)" if race.count > 1 else ""
        message = f"{self.say(topic, 'what', **facts)}\n{self.listing.quote(notes)}{self.say(topic, cure)}{tally}"
        launch = next((each.launch for each in (second, first) if each.launch is not None), 0)
        details = Marks(launch, operations=(first.number, second.number)), (topic, name), cure
        return Finding("race", "error", second.line, first.line, message, race.count, *details, second.file, first.file)

    def owned(self, access: Operation, made_at: Place | None, writes: bool) -> Finding:
        file, line = made_at or (None, None)
        verb = "write" if writes else "read"
        notes = {self.listing.number(file, line): "lent", self.listing.number(access.file, access.line): verb}
        message = f"{self.say('owned', 'what', verb=verb)}\n{self.listing.quote(notes)}{self.say('owned', 'advice')}"
        marks = Marks(operations=(access.number,))
        return Finding("race", "error", access.line, line, message, 1, marks, file=access.file, other_file=file)


def _name(region: Region | None, *operations: Operation) -> str:
    """What the first of these that is a kernel calls it."""
    if region is None or not region.named:
        return ""
    return next((region.names[each.name] for each in operations if each.name in region.names), region.allocation.name)


def _doer(operation: Operation) -> str:
    if operation.kind in ("launch", "library"):
        return f"`{operation.name}`" if " at " not in operation.name else f"the {operation.name}"
    return f"a {operation.name} copy" if operation.kind == "copy" else f"a {operation.kind}"


def _element(region: Region | None, name: str, address: int) -> str:
    if region is None or not name:
        return "bytes that"
    allocation = region.allocation
    index = (address - region.address) // max(allocation.dtype.itemsize, 1)
    return f"{name}{f'[{index}]' if allocation.shape else ''}, which"
