"""The steps from a source to its results: `compile`, `plan`, and then `simulate` or `run`.

A `Kernel` and the grader take the same steps. The grader's sandbox replaces those that hand code to a compiler or to a
real device.
"""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gpulab import dialects
from gpulab.dialects import paste_hints
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.dialects.excerpts import naming
from gpulab.model.device import Device
from gpulab.model.errors import CompileError
from gpulab.model.launch import Launch, Launcher
from gpulab.model.source import Source
from gpulab.runtime import execution, launch_checks, sources
from gpulab.sim import SIMULATOR

if TYPE_CHECKING:
    from gpulab.sim import Session


class Planned(NamedTuple):
    """A launch that has been checked, and its kernel with every build that it needs."""

    compiled: Compiled
    launch: Launch


def unconfined(device: Device) -> AbstractContextManager[Launcher]:
    """For a user's own code, which has all of their rights."""
    return nullcontext(subprocess.Popen)


class Pipeline:
    """`launcher(device)` is a block in which host code may be started, by the function that it gives."""

    def __init__(self, launcher: Callable[[Device], AbstractContextManager[Launcher]]) -> None:
        self.launcher = launcher

    def compile(self, source: Source, dialect: str, name: str | None = None) -> list[Compiled]:
        """Every kernel in the source, or the one named."""
        module = dialects.kernels(dialect)
        if not source.text.strip():
            raise CompileError("The source is empty. Write a kernel in it.")
        with naming(source.files[0]):
            sources.check_characters(source.text, dialect)
            try:
                return module.compile(source, name)
            except CompileError as error:
                raise paste_hints.explained(error, source.text, dialect) from None

    def plan(
        self, compiled: Compiled, args: Sequence[Any], device: Device, options: Mapping[str, Any], tracing: bool
    ) -> Planned:
        """Check a launch, and build what it needs."""
        launch = launch_checks.check(compiled, args, device, options)
        compiled = self.prepare(compiled, launch, device, tracing)
        launch_checks.check_limits(compiled, launch, device)  # Numba's shared memory is known only now
        return Planned(compiled, launch)

    def prepare(self, compiled: Compiled, launch: Launch, device: Device, tracing: bool) -> Compiled:
        """The kernel with the builds that this launch needs."""
        with naming(compiled.source.files[0]):
            return dialects.kernels(compiled.dialect).prepare(compiled, launch, device, tracing)

    def simulate(self, plans: Sequence[Planned], session: "Session") -> None:
        """Make each launch in turn. The arrays change only if all of them end."""
        with execution.restored_on_error(plans) as launches, self.launcher(SIMULATOR) as launcher:
            for (compiled, _), launch in zip(plans, launches, strict=True):
                dialects.kernels(compiled.dialect).simulate(compiled, replace(launch, launcher=launcher), session)

    def run(self, plan: Planned, device: Device, timing: Timing, timeout: float | None) -> tuple[Outcome, str]:
        """Launch on a real device, with all of this user's rights. Returns its times and what it printed."""
        return execution.run(plan.compiled, replace(plan.launch, launcher=subprocess.Popen), device, timing, timeout)

    def build_program(self, source: Source, device: Device) -> Path:
        """The folder of a whole CUDA program."""
        return dialects.programs("cuda").build(source, device)
