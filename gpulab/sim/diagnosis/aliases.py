"""Two names for dynamic shared memory that overlap, so that what is stored by one is lost to the other."""

import functools
import re

import numpy as np

from gpulab.model.findings import Finding
from gpulab.model.traces import WRITE
from gpulab.sim.diagnosis.evidence import Evidence, fold
from gpulab.sim.report.stories import Story

_DECLARED = re.compile(r"extern\s+__shared__[^;[]*?(\w+)\s*\[|(\w+)\s*=[^=]*\bshared\.array\(\s*(?:shape\s*=\s*)?0\b")
_ASSIGNED = re.compile(r"(\w+)\s*=(?!=)([^;,]*)")
_STORE = re.compile(r"(\w+)\s*\[[^=;]*\]\s*=(?!=)([^;]*)")


@functools.lru_cache(maxsize=16)
def _stores(text: tuple[str, ...]) -> dict[int, tuple[str, bool]]:
    """For each line with one store through such a name: the name, and whether the value comes from an array."""
    names: set[str] = set()
    for line in text:
        names.update(first or second for first, second in _DECLARED.findall(line))
        names.update(name for name, value in _ASSIGNED.findall(line) if names.intersection(re.findall(r"\w+", value)))
    found = ([each for each in _STORE.findall(line) if each[0] in names] for line in text)
    return {line: (stores[0][0], "[" in stores[0][1]) for line, stores in enumerate(found) if len(stores) == 1}


def diagnose(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """Reusing the memory under a second name is right, once the first has been read. So is clearing all of it."""
    dynamic = evidence.checked.program.dynamic_shared
    stores = _stores(evidence.text) if dynamic else {}
    if not dynamic or len({name for name, _ in stores.values()}) < 2:
        return findings
    arrays = evidence.launch._arrays
    is_it = [(array.space, array.name) == ("shared", dynamic.name) for array in arrays]
    number = is_it.index(True) if any(is_it) else -1
    rows = evidence.first_block(number)
    rows = rows[np.argsort(rows["offset"], kind="stable")]
    earlier, later = rows[:-1], rows[1:]
    is_lost = (earlier["offset"] == later["offset"]) & (earlier["kind"] == WRITE) & (later["kind"] == WRITE)
    for first, second in dict.fromkeys(
        zip(earlier["line"][is_lost].tolist(), later["line"][is_lost].tolist(), strict=True)
    ):
        if first not in stores or second not in stores or stores[first][0] == stores[second][0]:
            continue
        lost = earlier[is_lost & (earlier["line"] == first) & (later["line"] == second)]
        if stores[first][1] or len(np.unique(lost["value"])) > 1:
            notes = {first: "lost", second: "overwrites it"}
            words = {"first": stores[first][0], "second": stores[second][0]}
            story = Story("lost-value", "alias", severity="warning", notes=notes, words=words)
            elements = tuple((lost["offset"][:32] // arrays[number].dtype.itemsize).tolist())
            cause = evidence.explainer.tell(
                story, second, first, array=number, threads=tuple(lost["thread"][:32].tolist()), elements=elements
            )
            return fold(
                cause, findings, lambda each: each._marks.array == number and each.kind in ("race", "uninitialized")
            )
    return findings
