"""What a diagnosis goes by: a launch's trace, its checked pass, and the text of its lines."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.comments import blank_comments
from gpulab.model.findings import Finding
from gpulab.model.source import Listing
from gpulab.model.traces import LaunchTrace
from gpulab.sim.launch.passes import Pass
from gpulab.sim.report.explain import Explainer


@functools.lru_cache(maxsize=16)
def code_lines(listing: Listing, language: str) -> tuple[str, ...]:
    """Its lines without their comments, indexed by number."""
    if language == "Numba":
        return tuple(line.partition("#")[0] for line in listing.lines)
    return "", *(line for file in listing.files for line in blank_comments(file.text, strings=True).split("\n"))


@dataclass(frozen=True)
class Evidence:
    launch: LaunchTrace
    checked: Pass

    @property
    def explainer(self) -> Explainer:
        return self.checked.explainer

    @property
    def text(self) -> tuple[str, ...]:
        return code_lines(self.explainer.listing, self.explainer.words.title)

    @functools.cached_property
    def code(self) -> tuple[tuple[int, str], ...]:
        """The number and the text of each line of this kernel."""
        text = self.text
        return tuple((line, text[line]) for line in self.checked.program.lines if line < len(text))

    def first_block(self, array: int) -> NDArray[Any]:
        """The accesses to one array by the first block that was recorded whole."""
        record, threads = self.launch._record, self.checked.job.shape.threads
        rows = record.accesses
        return rows.compress((rows["array"] == array) & np.isin(rows["thread"] // threads, record.blocks[:1]))

    def lines_of(self, finding: Finding) -> set[int]:
        number = self.explainer.listing.number
        return {number(finding.file, finding.line), number(finding.other_file, finding.other_line)} - {0}


def fold(cause: Finding, findings: list[Finding], follows: Callable[[Finding], object]) -> list[Finding]:
    """The cause comes first, with what follows from it under it. It takes the kind of an error among them."""
    led_to = list(filter(follows, findings))
    kind = next((each.kind for each in led_to if each.severity == "error"), cause.kind)
    return [replace(cause, kind=kind).explaining(led_to), *(each for each in findings if not follows(each))]
