"""What the judge asks of a submission, whether it is kernels alone or has host code too."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gpulab import dialects, sim
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError
from gpulab.model.source import Source
from gpulab.model.traces import LaunchTrace, Trace
from gpulab.runtime.pipeline import Pipeline
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.exercise.projects import Project

LibraryListener = Callable[[bool], None]  # called as cuBLAS's or cuRAND's work begins, and with True as it ends


class NoAnswer(LaunchError):
    """A program has ended, and left no answer of the right form."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one case left behind."""

    after: Arrays
    trace: Trace | None = None
    seconds: float | None = None
    # For each launch, the learner's name for each entry of the problem. Host code launches as it likes, and has one.
    names: list[dict[str, str]] = field(default_factory=list)
    transfers: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # which may explain a failure
    own_launch: bool = False  # the answer chose a launch's sizes

    @property
    def launches(self) -> list[LaunchTrace]:
        """Those that were traced."""
        return self.trace.launches if self.trace else []

    @property
    def library_calls(self) -> set[str]:
        """The functions of cuBLAS and cuRAND that worked on the device."""
        timeline = self.trace.timeline if self.trace else None
        return {each.name for each in (timeline.operations if timeline else ()) if each.kind == "library"}

    def name_of(self, entry: str) -> str:
        return next((names[entry] for names in reversed(self.names) if entry in names), entry)


class Submission(ABC):
    """Its methods raise gpulab's errors for a submission that fails."""

    source: Source  # the texts that the trace's lines are in
    has_host_code: bool

    def __init__(self, folder: Folder, project: Project, pipeline: Pipeline) -> None:
        self.folder, self.exercise, self.pipeline = folder, folder.exercise, pipeline
        self._project, self.dialect = project, project.dialect
        self.words = dialects.get(self.dialect).vocabulary

    @property
    def notes(self) -> Sequence[str]:
        """How it has been read, to be said whatever the verdict."""
        return self._project.notes

    @property
    def host_names(self) -> frozenset[str]:
        """Those in the host code that is run."""
        return frozenset()

    def session(self, **options: Any) -> "sim.Session":
        """A new one, with these `sim.Options`."""
        options.setdefault("instructions", self.exercise.instructions)
        return sim.Session(self.source, self.words, sim.Options(**options))

    def simulate(self, problem: Problem, first_recorded_block: int = 0) -> Outcome:
        """Trace one case."""
        return self.run(problem, sim.SIMULATOR)

    @abstractmethod
    def simulate_in(self, session: "sim.Session", problem: Problem, listener: LibraryListener | None = None) -> Outcome:
        """Run one case in a session of the caller's, and leave the trace to the caller."""

    @abstractmethod
    def run(self, problem: Problem, device: Device, timed: bool = False) -> Outcome:
        """Run one case on a device. Its arrays may come back with guard zones."""


def narrowed(value: Any) -> Any:
    """Python's numbers as the 32-bit ones that the C dialects are given."""
    return {int: np.int32, float: np.float32}.get(type(value), lambda same: same)(value)
