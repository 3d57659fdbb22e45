"""A submission that is a host function. Our main() calls it."""

import re
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from gpulab.model.device import Device
from gpulab.model.errors import CompileError
from gpulab.model.source import File
from gpulab.runtime.pipeline import Pipeline
from gpulab_grader.exercise.authoring import Run
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.host_launches import HostFunction
from gpulab_grader.exercise.languages import C_TYPES
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.exercise.projects import Project
from gpulab_grader.judge.submissions.base import NoAnswer, narrowed
from gpulab_grader.judge.submissions.host_process import HostProcess, read_plain

_MAIN = Path(__file__).with_name("main.cu")
_RESULTS = "results.bin"


class HostCodeSubmission(HostProcess):
    """The function is the one that the exercise names, or else `own`, which stands in for the exercise's kernel."""

    def __init__(self, folder: Folder, project: Project, pipeline: Pipeline, own: HostFunction | None = None) -> None:
        name = own.name if own else folder.exercise.kernel
        units = project.linked([own.unit] if own else project.sole(name) or project.units[:1])
        super().__init__(folder, project, pipeline, units, name)
        self._own, self._on_device = own, own is not None and not own.copies_for_itself

    @property
    def notes(self) -> list[str]:
        place = "device" if self._on_device else "host"
        through = f"It was graded through `{self._start}`, with its launches, on arrays of the {place}'s."
        return [*super().notes, *[through] * bool(self._own)]

    def _values(self, problem: Problem, arrays: Arrays) -> list[Any]:
        return [np.asarray(arrays[n] if n in arrays else narrowed(problem.scalars[n])) for n in problem.order]

    def _arrays(self, problem: Problem) -> Arrays:
        """A device's own arrays have no guard zones, since the simulator would take those for a part of them."""
        return problem.copies(guarded=not self._on_device)

    def _input(self, problem: Problem) -> Run:
        values = self._values(problem, self._arrays(problem))
        return Run(stdin=b"".join(value.nbytes.to_bytes(8, "little") + value.tobytes() for value in values))

    def _output(self, problem: Problem, folder: Path, printed: str, status: int) -> Arrays:
        values = self._values(problem, after := self._arrays(problem))
        size, start = sum(value.nbytes for value in values), 0
        if len(data := read_plain(folder, _RESULTS, size) or b"") != size:
            raise NoAnswer(f"The program ended before {self._start} returned.")
        for value in values:
            value[...] = np.frombuffer(data, value.dtype, value.size, start).reshape(value.shape)
            start += value.nbytes
        return after

    def _build(self, problem: Problem, device: Device) -> Path:
        def without_main(file: File) -> str:
            own = f"own_main{self.source.all_files.index(file) or ''}"
            return re.sub(r"\b(int|void)(\s+)main(?=\s*\()", rf"\1\2{own}", file.text)

        source, first = self.source.edited(without_main), self.source.files[0]
        try:
            return self.pipeline.build_program(source.with_text(f"{source.text}\n{self._main(problem)}"), device)
        except CompileError as error:
            if not error.line or error.file != first.name or error.line <= first.text.count("\n") + 1:
                raise
            cause = error._cause  # the rest is about our main(), which the learner cannot change
            raise CompileError(
                f"The grader cannot call `{self._start}`: {cause}. Keep the starter's name and parameters."
            ) from None

    def _main(self, problem: Problem) -> str:
        def argument(index: int, value: Any) -> str:
            name, data = C_TYPES.get(value.dtype.str[1:]), f"{'given' if value.ndim else 'data'}[{index}]"
            pointer = f"static_cast<{name}*>({data})" if name else f"gpulab_grader::Structs{{{data}}}"
            return pointer if value.ndim else f"*{pointer}"

        values = self._values(problem, problem.before)
        return Template(_MAIN.read_text(encoding="utf-8")).substitute(
            count=len(values),
            on_device=", ".join("true" if self._on_device and value.ndim else "false" for value in values),
            function=self._start,
            arguments=", ".join(argument(index, value) for index, value in enumerate(values)),
            results=_RESULTS,
        )
