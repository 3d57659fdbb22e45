"""Turns the engine's reports into findings: what happened, where, why, and how to mend it."""

import functools
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gpulab.model.findings import Finding, Kind, Marks, Severity
from gpulab.model.vocabulary import count
from gpulab.sim.codegen.linker import STACK_NAME
from gpulab.sim.engine import addresses, layout
from gpulab.sim.report import races
from gpulab.sim.report.phrases import Phrases, element, extent
from gpulab.sim.report.stories import Instance, Story
from gpulab.sim.state.modules import Module

_OP_VERBS = {layout.LOAD: "reads", layout.STORE: "writes", layout.ATOMIC: "updates"}
_INNER_ARRAY = re.compile(r"(?:\.|->)\s*(\w+)\s*\[|(\w+)\s*\[(?:[^][]|\[[^][]*\])*\]\s*\[")
_BARRIER = re.compile(r"syncthreads|barrier\s*\(|\bsync\s*\(")
_MASK_FAULTS: dict[int, tuple[str, Severity]] = {
    layout.NOT_IN_MASK: ("not_in_mask", "error"),
    layout.MASK_DEADLOCK: ("mask_deadlock", "error"),
    layout.MASK_SKIPPED: ("mask_skipped", "warning"),
    layout.ABSENT_LANE: ("absent_lane", "warning"),
}
_TILE_FAULTS: dict[int, tuple[Kind, str, Severity]] = {
    layout.TILES_DIFFER: ("warp-mask", "tiles_differ", "error"),
    layout.ODD_STRIDE: ("misaligned", "odd_stride", "error"),
    layout.ODD_START: ("misaligned", "odd_tile", "error"),
    layout.HALF_ALIGNED: ("misaligned", "half_aligned_tile", "warning"),
    layout.SHORT_STRIDE: ("out-of-bounds", "short_stride", "error"),
    layout.OTHER_STRIDE: ("out-of-bounds", "other_stride", "warning"),
    layout.LEAVES_ROW: ("out-of-bounds", "tile_leaves_row", "error"),
}


@functools.cache
def _messages() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Explainer(Phrases):
    module: Module
    launch: int  # its number in the trace

    def explain(self, reports: NDArray[Any], arrays: Mapping[int, int] | None = None) -> list[Finding]:
        """One finding for each kind, array and pair of lines. `arrays` numbers the slots that a picture shows."""
        groups: dict[object, list[Instance]] = {}
        for report in reports:
            it = Instance(report, self.regions)
            groups.setdefault((it.kind, it.slot, self._cause(it)), []).append(it)
        return [self._finding(group, arrays or {}) for group in groups.values()]

    def _cause(self, it: Instance) -> object:
        """Reports of one kind on one array are one finding if this is the same."""
        if it.kind == layout.RACE and it.label and not it.label.shape:
            return "one variable"
        if it.counts_on_lockstep:
            return "lockstep"
        if it.kind == layout.UNSET and it.label is None:
            return it.line, self._name_of_unset(it).partition(".")[0]
        return frozenset({it.line, it.other_line or it.line})

    def _finding(self, group: list[Instance], arrays: Mapping[int, int]) -> Finding:
        it, report = group[0], group[0].report
        story = _STORIES[it.kind](self, it)
        count, sampled = sum(each.count for each in group), min(it.count, layout.SAMPLES)
        words = {"who": self.thread(it.thread), "verb": _OP_VERBS.get(it.mode), **story.words}
        marks: dict[str, Any] = {"threads": tuple(self.shape.numbered(report["threads"][:sampled]).tolist())}
        if it.other_thread:
            marks["other_threads"] = tuple(self.shape.numbered(report["other_threads"][:sampled]).tolist())
        if it.label:
            words |= {"name": it.label.name, "array": self.array(it.label), "extent": extent(it.label)}
            words |= {"element": element(it.label, it.offset), "offset": it.offset, "bytes": it.detail}
            marks["elements"] = tuple((report["offsets"][:sampled] // it.label.dtype.itemsize).tolist())
        return self.tell(replace(story, words=words), it.line, it.other_line, count, array=arrays.get(it.slot), **marks)

    def tell(self, story: Story, line: int, other_line: int = 0, count: int = 1, **marks: Any) -> Finding:
        what, advice = (
            _messages()[story.topic][key].format(w=self.words, **story.words) for key in ("what", story.advice)
        )
        tally = f"   ({count:,} {story.unit})" if count > 1 and story.unit else ""
        message = f"{what}\n{self.listing.quote(story.notes or {line: ''})}{advice}{tally}"
        subject = story.topic, str(story.words.get("inner") or story.words.get("name", ""))
        (file, own_line), (other_file, other) = map(self.listing.file_and_line, (line, other_line))
        details = Marks(self.launch, **marks), subject, story.advice
        return Finding(story.kind, story.severity, own_line, other, message, count, *details, file, other_file)

    def noted(self, text: str, is_error: bool, line: int, thread: int, count: int) -> Finding:
        """A fault that the kernel's own code reported. Its text is what happened, then a line of advice."""
        what, _, advice = text.partition("\n")
        tally = f"   ({count:,} times)" if count > 1 else ""
        message = f"out of bounds in {self.thread(thread)}: {what}\n{self.listing.quote({line: ''})}{advice}{tally}"
        severity: Severity = "error" if is_error else "warning"
        marks = Marks(self.launch, threads=(int(self.shape.numbered(thread)),))
        file, own_line = self.listing.file_and_line(line)
        return Finding("out-of-bounds", severity, own_line, None, message.rstrip(), count, marks, (text,), file=file)

    def timeout(self, limit: str, line: int | None, finished: int) -> str:
        place = f", in the loop at {self.listing.place(line)}" if line else ""
        words = {"limit": limit, "place": place, "finished": finished}
        blocks = count(self.shape.blocks, self.words.block)
        what, advice = (text.format(blocks=blocks, **words) for text in _messages()["timeout"].values())
        return f"{what}\n{self.listing.quote({line or 0: ''})}{advice}"

    def _stray(self, it: Instance) -> Story:
        label = it.label
        if label is None:
            topic = "null" if 0 <= it.offset < 1 << 24 else "wild"
            if addresses.SHARED_SLOT <= it.slot < addresses.SHARED_WINDOWS.stop:
                topic = "far_from_shared"
            return Story("out-of-bounds", topic, words={"address": it.offset % 2**64})
        if label.is_freed or label.name == STACK_NAME:
            return Story("out-of-bounds", "freed" if label.is_freed else "stack")
        if self.regions.table["is_given"][it.slot]:
            return Story("out-of-bounds", "off_block")
        if it.other_mode == layout.SURFACE:
            return Story("out-of-bounds", "off_surface")
        if it.other_mode >= layout.TILE:
            return Story("out-of-bounds", "stray", "tile", words={"size": label.size})
        if not label.shape and label.dtype.fields:
            return Story("out-of-bounds", "stray_member", words={"size": label.size})
        index, count = it.offset // label.dtype.itemsize, label.size // label.dtype.itemsize
        step = (it.offset + 2**31) >> 32  # the size of an element, if a 32-bit index wrapped
        signed_index = (it.offset - (step << 32)) // max(step, 1)
        causes = {
            "unsigned": step > 0 and not step % it.detail and -(2**16) <= signed_index < 0,
            "overflow": index >= 2**30 or index < -max(count, 2**16),
            "signed_char": it.mode == layout.ATOMIC and count == 256 and -128 <= index < 0,
            "negative": index < 0,
            "no_size": label.space == "shared" and not label.size,
            "in_elements": label.size % (it.detail if label.dtype.itemsize == 1 else label.dtype.itemsize) != 0,
            "too_wide": index < count,
            "past_end": label.space == "global" and bool(label.shape),
        }
        advice = next((cause for cause, holds in causes.items() if holds), "too_small")
        return Story("out-of-bounds", "stray", advice, words={"signed_index": signed_index, "size": label.size})

    def _misaligned(self, it: Instance) -> Story:
        topics = {layout.SURFACE: "odd_on_surface", layout.FIRST_MATRIX: "odd_matrix_row"}
        return Story("misaligned", topics.get(it.other_mode, "misaligned"))

    def _tile(self, it: Instance) -> Story:
        """Its other mode is the bits of an element, and its detail the bytes from one row to the next."""
        kind, topic, severity = _TILE_FAULTS[it.mode]
        words: dict[str, object] = {"stride": 8 * it.detail // it.other_mode, "multiple": 128 // it.other_mode}
        words["length"] = it.label.shape[-1] if it.label and it.label.shape else 0
        words["other"] = self.thread(it.other_thread or it.thread, with_block=False)
        return Story(kind, topic, severity=severity, words=words, unit="tiles")

    def _partial_warp(self, it: Instance) -> Story:
        words = {"lanes": count(it.detail.bit_count(), "lane"), "lane": it.other_thread % layout.WARP_SIZE}
        advice = "small_block" if self.shape.threads % layout.WARP_SIZE else "advice"
        return Story("warp-mask", "partial_warp", advice, words=words, unit="")

    def _named_barrier(self, it: Instance) -> Story:
        words = {"number": it.offset, "threads": it.mode, "earlier": it.other_mode}
        topic = "odd_barrier" if it.mode % layout.WARP_SIZE else "counts_differ"
        return Story("barrier-divergence", topic, words=words, unit="")

    def _deadlock(self, it: Instance) -> Story:
        words = {"arrived": it.offset, "expected": it.detail}
        if it.detail == layout.MAX_ARRIVALS:  # as shared memory starts
            return Story("barrier-divergence", "unset_barrier", unit="")
        return Story(
            "barrier-divergence", "deadlock", "named" if it.mode == layout.WAIT else "advice", words=words, unit=""
        )

    def _inner_index(self, it: Instance) -> Story:
        """The compiler knows the inner array's length but not its name. The line may leave no doubt."""
        names = {
            f"`{member}`" if member else f"a row of `{rows}`"
            for member, rows in _INNER_ARRAY.findall(self.listing.text_of(it.line))
        }
        inner = names.pop() if len(names) == 1 else "an inner array"
        return Story(
            "out-of-bounds",
            "inner_index",
            "swapped" if it.mode == self.shape.block[1] < self.shape.block[0] and "row" in inner else "advice",
            words={"inner": inner, "index": it.offset, "length": count(it.mode, "element")},
        )

    def _arguments_differ(self, it: Instance) -> Story:
        words = {"other": self.thread(it.other_thread, with_block=False)}
        return Story("barrier-divergence", "call_skipped" if it.mode else "arguments_differ", words=words, unit="")

    def _name_of_unset(self, it: Instance) -> str:
        return self.module.name_of(it.unset, self.listing.text_of(it.line)) if it.unset.registers else it.unset.cause

    def _was_meant_to_be_shared(self, name: str, line: int) -> bool:
        """Is there a barrier between a line that sets it and this one?"""
        sets = re.compile(rf"\b{re.escape(name)}\s*(\[.*\])?\s*=(?!=)")
        lines = self.regions.program.lines
        first = next((each for each in lines if sets.search(self.listing.text_of(each))), line)
        return any(_BARRIER.search(self.listing.text_of(each)) for each in lines if first < each < line)

    def _unset(self, it: Instance) -> Story:
        notes = {max(it.used_at, 0): "the value is used here", it.line: "read"}
        if it.unset.cause:
            return Story("undefined", it.unset.cause, severity="warning", notes=notes | {it.line: ""}, unit="")
        if name := self._name_of_unset(it):
            if name.partition(".")[0] not in self.listing.text_of(it.line):
                notes[it.line] = "a copy of it is read"
            advice = "own_copy" if self._was_meant_to_be_shared(name, it.line) else "advice"
            return Story("uninitialized", "unset_named", advice, notes=notes, words={"name": name}, unit="")
        if it.label is None or not it.label.name:
            return Story("uninitialized", "unset_variable", notes=notes, unit="")
        advice = it.label.space if it.label.space in ("shared", "local") else "global"
        if advice == "local" and self._was_meant_to_be_shared(it.label.name, it.line):
            advice = "own_copy"
        return Story("uninitialized", "unset", advice, notes=notes, unit="reads")

    def _barrier(self, it: Instance) -> Story:
        words = {"who": self.thread(it.thread, with_block=False), "other": self.thread(it.other_thread)}
        if it.kind == layout.BARRIERS_DIFFER:
            notes = {it.line: "some wait here", it.other_line: "others wait here"}
            if it.line == it.other_line:
                notes = {it.line: "reached in two ways"}
            return Story("barrier-divergence", "barriers_differ", notes=notes, words=words, unit="")
        if self.words.excuses_exited_threads:
            return Story("barrier-divergence", "barrier_skipped", "excused", "warning", words=words, unit="")
        return Story("barrier-divergence", "barrier_skipped", words=words, unit="")

    def _mask(self, it: Instance) -> Story:
        topic, severity = _MASK_FAULTS[it.kind]
        words = {"mask": it.detail, "lane": it.other_thread % layout.WARP_SIZE}
        return Story("warp-mask", topic, severity=severity, words=words, unit="times")


_STORIES: dict[int, Callable[[Explainer, Instance], Story]] = {
    layout.STRAY: Explainer._stray,
    layout.READ_ONLY: lambda *_: Story("out-of-bounds", "read_only"),
    layout.MISALIGNED: Explainer._misaligned,
    layout.BAD_TILE: Explainer._tile,
    layout.PARTIAL_WARP: Explainer._partial_warp,
    layout.BAD_BARRIER: Explainer._named_barrier,
    layout.DEADLOCK: Explainer._deadlock,
    layout.RACE: races.race,
    layout.UNCOVERED: races.uncovered,
    layout.INCOHERENT: races.uncovered,
    layout.INNER_INDEX: Explainer._inner_index,
    layout.ARGUMENTS_DIFFER: Explainer._arguments_differ,
    layout.NEVER_AWAITED: lambda *_: Story("race", "never_awaited", unit=""),
    layout.ZERO_DIVISOR: lambda *_: Story("division", "zero_divisor", severity="warning", unit="times"),
    layout.NEGATIVE_MODULO: lambda *_: Story("division", "negative_modulo", severity="warning", unit="times"),
    layout.UNSET: Explainer._unset,
    layout.BARRIERS_DIFFER: Explainer._barrier,
    layout.BARRIER_SKIPPED: Explainer._barrier,
    **dict.fromkeys(_MASK_FAULTS, Explainer._mask),
}
