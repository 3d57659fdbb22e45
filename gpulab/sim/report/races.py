"""The story of a race: its two sides, and the cure that fits them."""

import re

import numpy as np

from gpulab.sim.engine import layout
from gpulab.sim.report.phrases import Phrases
from gpulab.sim.report.stories import Instance, Story
from gpulab.sim.state.regions import Label

_MODE_NOUNS = {
    **dict.fromkeys((layout.READ, layout.VOLATILE_READ, layout.WATCH), "read"),
    **dict.fromkeys((layout.WRITE, layout.VOLATILE_WRITE, layout.SIGNAL), "write"),
    layout.UPDATE: "atomic",
    layout.COPYING: "copy",
}
_NOUN_VERBS = {"read": "reads", "write": "writes", "atomic": "atomically updates", "copy": "is still copying to"}
_TEST_THEN_SET = r"\bif\b[^;:{{]*\b({name}\[[^]]*\])[^;]*?[):{{]\s*\1\s*=(?!=)"


def _barrier_for(say: Phrases, label: Label) -> str:
    return (say.words.global_barrier if label.space == "global" else "") or say.words.barrier


def _unread_index(say: Phrases, thread: int, other: int) -> str:
    """An index that would tell two threads apart, if the kernel reads none that does but has some of its own."""
    read, numbers = say.regions.program.special_registers, say.shape.numbered(np.array([thread, other]))
    blocks, threads = np.divmod(numbers, say.shape.threads)
    parts = (
        ("%ctaid", say.words.block_index, blocks, say.shape.grid),
        ("%tid", say.words.thread_index, threads, say.shape.block),
    )
    differing = {
        f"{register}.{axis}": index.format(axis=name)
        for register, index, pair, sizes in parts
        for axis, name, differs in zip("xyz", say.words.axes, np.diff(np.unravel_index(pair, sizes, "F")), strict=True)
        if differs[0]
    }
    is_unread = any(name.startswith("%tid") for name in read) and read.isdisjoint(differing)
    return next(iter(differing.values()), "") if is_unread and not say.words.reversed_axes else ""


def _tests_then_sets(say: Phrases, it: Instance) -> bool:
    """Is an element tested, and then stored to under that test?"""
    first, last = sorted((it.line, it.other_line))
    text = " ".join(say.listing.lines[first : last + 1]) if last - first <= 2 else ""
    return bool(it.label and re.search(_TEST_THEN_SET.format(name=re.escape(it.label.name)), text))


def race(say: Phrases, it: Instance) -> Story:
    assert it.label is not None
    sides = [(_MODE_NOUNS[it.mode], it.thread), (_MODE_NOUNS[it.other_mode], it.other_thread)]
    notes = {it.other_line: sides[1][0], it.line: sides[0][0]}
    (noun, thread), (other_noun, other) = sorted(sides, key=lambda side: (side[0] != "read", side[0] == "copy"))
    if it.line == it.other_line and noun != other_noun:
        notes[it.line] = f"{noun} and {other_noun}"
    apart = say.block_of(thread) != say.block_of(other)
    is_one_warp = thread // layout.WARP_SIZE == other // layout.WARP_SIZE
    words = {
        "first": say.thread(thread, with_block=apart),
        "second": "it" if thread == other else say.thread(other, with_block=apart),
        "first_verb": _NOUN_VERBS[noun],
        "second_verb": "also " * (noun == other_noun) + _NOUN_VERBS[other_noun],
        "where": "" if apart or say.shape.blocks == 1 else f", in {say.block(thread)}",
        "lockstep": f"Even the lanes of one {say.words.warp} need not move in step. " * is_one_warp,
        "last_line": say.listing.place(max(it.line, it.other_line)),
        "barrier": _barrier_for(say, it.label),
        "unread": _unread_index(say, thread, other),
    }
    one_line, both_write = it.line == it.other_line, noun == other_noun == "write"
    causes = {
        "in_flight": other_noun == "copy",
        "block_scope": min(it.mode, it.other_mode) >= layout.WATCH,  # nothing else makes two atomics race
        "volatile": it.counts_on_lockstep,
        "not_waited": it.used_fences and it.used_atomics and not it.has_acquired and "atomic" not in (noun, other_noun),
        "fence_for_barrier": it.used_fences and not (apart or it.used_atomics or it.has_acquired),
        "one_for_all": one_line and both_write and it.label.space == "shared" and not it.label.shape,
        "no_fence": apart and it.used_atomics and "atomic" not in (noun, other_noun),
        "unread_index": one_line and it.label.space == "global" and words["unread"],
        "test_then_set": (noun, other_noun) == ("read", "write") and _tests_then_sets(say, it),
        "same_element": one_line and both_write,
        "lost_update": one_line and it.label.space == "global",
        "between_blocks": apart,
        "one_line": one_line,
        "next_turn": min(it.line, it.other_line) < it.barrier_line < max(it.line, it.other_line),
        "shared_element": it.label.space == "global",
    }
    advice = next((cause for cause, holds in causes.items() if holds), "between_lines")
    return Story("race", "race", advice, notes=notes, words=words)


def uncovered(say: Phrases, it: Instance) -> Story:
    assert it.label is not None
    noun, other_noun = _MODE_NOUNS[it.mode], _MODE_NOUNS[it.other_mode]
    apart = say.block_of(it.thread) != say.block_of(it.other_thread)
    words = {
        "other": say.thread(it.other_thread, with_block=apart),
        "verb": _NOUN_VERBS[noun],
        "other_verb": _NOUN_VERBS[other_noun],
        "space": say.space(it.label),
        "barrier": _barrier_for(say, it.label),
    }
    notes = {it.other_line: other_noun, it.line: noun}
    if it.kind == layout.INCOHERENT:
        return Story("race", "incoherent", severity="error" if apart else "warning", notes=notes, words=words)
    return Story("race", "uncovered", severity="warning", notes={it.barrier_line: "barrier", **notes}, words=words)
