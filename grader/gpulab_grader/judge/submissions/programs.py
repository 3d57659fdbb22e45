"""A submission that is a whole program, with its own main(). It is judged on what it prints and what it writes."""

import inspect
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import CompileError
from gpulab.runtime.pipeline import Pipeline
from gpulab_grader.exercise.authoring import Output, Run
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.exercise.projects import Project
from gpulab_grader.judge.submissions.base import NoAnswer
from gpulab_grader.judge.submissions.host_process import HostProcess, read_plain

_MOST_BYTES = 64 << 20  # of a file that it writes
_NUMBER = re.compile(rb"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)(?!\w)", re.I)


class ProgramSubmission(HostProcess):
    def __init__(self, folder: Folder, project: Project, pipeline: Pipeline) -> None:
        if not (main := project.sole("main")):
            raise CompileError("This exercise asks for a whole program, and no file of the answer has a main().")
        super().__init__(folder, project, pipeline, project.linked(main), "main")

    def _input(self, problem: Problem) -> Run:
        return run_of(self.folder, problem)

    def _output(self, problem: Problem, folder: Path, printed: str, status: int) -> Arrays:
        if status:
            raise NoAnswer(f"The program ended with exit status {status}, where it should end with 0.")
        _check_lines(self._input(problem).prints or "", printed)
        after = problem.copies()
        for file in dict.fromkeys(output.file for output in problem.outputs.values()):
            data = read_plain(folder, file, _MOST_BYTES) if file else printed.encode("utf-8", "replace")
            if data is None:
                raise NoAnswer(f"The program did not write `{file}`.")
            outputs = {name: output for name, output in problem.outputs.items() if output.file == file}
            where = f"`{file}`" if file else "What the program printed"
            for name, values in _values(outputs, data, where).items():
                after[name][...] = _fitted(values, after[name], where)
        return after


def run_of(folder: Folder, problem: Problem) -> Run:
    """How the exercise runs a program on a case. Raises `BadExercise`."""
    function, known = folder.exercise.program, folder.values | problem.before | problem.scalars
    assert function
    with folder.blaming():
        run = function(**{name: known[name] for name in inspect.signature(function).parameters})
        if not isinstance(run, Run) or isinstance(run.args, str):
            raise TypeError("`program` must return a Run, whose arguments are a list")
    return run


def _check_lines(wanted: str, printed: str) -> None:
    lines = iter(" ".join(line.split()) for line in printed.splitlines())
    for line in filter(None, (" ".join(line.split()) for line in wanted.splitlines())):
        if line not in lines:
            shown = f"It printed:\n{printed[:500].rstrip()}" if printed.strip() else "It printed nothing."
            raise NoAnswer(f"The program should print the line `{line[:200]}`, in its turn. {shown}")


def _values(outputs: dict[str, Output], data: bytes, where: str) -> dict[str, NDArray[Any]]:
    """Those that have no `read` share the numbers in the text, in their order."""
    found = {}
    for name, output in outputs.items():
        try:
            if output.read:
                found[name] = np.asarray(output.read(data))
        except Exception:  # its message might tell of the exercise's own code
            raise NoAnswer(f"{where} is not in the form that the task asks for. It begins: {data[:60]!r}") from None
    if sizes := {name: np.size(output.expected) for name, output in outputs.items() if not output.read}:
        numbers = np.array(_NUMBER.findall(data), np.bytes_).astype(np.float64)
        _check_count(numbers.size, sum(sizes.values()), where)
        found |= dict(zip(sizes, np.split(numbers, np.cumsum(list(sizes.values()))), strict=False))
    return found


def _check_count(count: int, wanted: int, where: str) -> None:
    if count != wanted:
        raise NoAnswer(f"{where} holds {count:,} number{'s' * (count != 1)}, and should hold {wanted:,}.")


def _fitted(values: NDArray[Any], array: NDArray[Any], where: str) -> NDArray[Any]:
    _check_count(values.size, array.size, where)
    with np.errstate(all="ignore"):
        fitted = values.astype(array.dtype)
    if array.dtype.kind in "iub" and (misfits := values[fitted != values]).size:
        raise NoAnswer(f"{where} holds {misfits[0]}, where each number should be a whole one that fits {array.dtype}.")
    return fitted.reshape(array.shape)
