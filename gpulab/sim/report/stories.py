"""What is known of a report, and what is to be said of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gpulab.model.findings import Kind, Severity
from gpulab.sim.codegen.unset import Unset
from gpulab.sim.engine import layout
from gpulab.sim.state.regions import Regions


class Instance:
    """The first instance in a report. Each number of its `layout.Report`, such as `line`, is an attribute too."""

    def __init__(self, report: Any, regions: Regions) -> None:
        self.report, self._program = report, regions.program
        self.thread, self.other_thread = int(report["threads"][0]), int(report["other_threads"][0])
        self.offset, self.label = int(report["offsets"][0]), regions.label(self.slot)
        self.used_at = self.detail  # in an UNSET report

    def __getattr__(self, name: str) -> int:
        return int(self.report[name])

    @property
    def unset(self) -> Unset:
        """For an UNSET report: the register that had no value. It is blank for memory."""
        return self._program.unset[self.mode] if self.label is None and self.mode >= 0 else Unset()

    @property
    def counts_on_lockstep(self) -> bool:
        """Is it a race within a warp on `volatile` memory, as in the old way to finish a reduction?"""
        modes = self.mode, self.other_mode
        is_volatile = layout.VOLATILE_READ in modes and layout.UPDATE not in modes
        return self.kind == layout.RACE and not self.between_warps and is_volatile


@dataclass(frozen=True)
class Story:
    kind: Kind
    topic: str  # a table of messages.toml
    advice: str = "advice"  # a key of that table
    severity: Severity = "error"
    notes: Mapping[int, str] = field(default_factory=dict)  # beside the quoted lines
    words: Mapping[str, object] = field(default_factory=dict)
    unit: str = "accesses"  # what its count counts, or "" to leave the count unsaid
