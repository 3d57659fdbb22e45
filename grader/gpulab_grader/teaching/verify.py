"""`gpulab verify`: an exercise's solutions must pass, and its wrong answers must fail."""

import fnmatch
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.errors import Error
from gpulab_grader.exercise.authoring import Exercise
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import Misuse
from gpulab_grader.exercise.languages import LANGUAGES
from gpulab_grader.exercise.problems import Problem, cases_of, make_problem
from gpulab_grader.exercise.projects import split
from gpulab_grader.judge import grading, speed
from gpulab_grader.judge.cases import VERDICTS
from gpulab_grader.judge.compare import changed, compare
from gpulab_grader.judge.submissions.programs import run_of
from gpulab_grader.teaching import mutation

_EXPECTATION = re.compile(r'^[ \t]*(?://|#)[ \t]*expect:[ \t]*([\w-]+)(?:[ \t]+"(.*)")?', re.M)


@dataclass(frozen=True)
class Check:
    """One thing that `verify` tried. `failure` is empty if it holds."""

    subject: str
    failure: str = ""


def verify_dialect(folder: Folder, dialect: str, seed: int = 1, device: str | None = None) -> Iterator[Check]:
    """The solution and the files of right/ must pass; the starter and those of wrong/ must fail as they declare."""

    folder = folder.variants[0]

    def expect(subject: str, source: str, verdicts: Sequence[str], words: str = "", within: Folder = folder) -> Check:
        report = grading.grade(within, source, dialect, seed=seed, device=device, sandbox="none")
        if report.verdict not in verdicts:
            wanted = " or ".join(verdicts)
            return Check(subject, f"It should be {wanted}, but is {report.verdict}.\n{report.feedback}")
        if words not in report.feedback and all(words != finding.kind for finding in report.findings):
            return Check(subject, f'The feedback should say "{words}".\n{report.feedback}')
        return Check(subject)

    suffix = LANGUAGES[folder.check_dialect(dialect)].suffix
    for variant in _covering(folder) if folder.solution(dialect) is not None else ():
        values = "".join(f", {name} = {value}" for name, value in variant.values.items())
        yield expect(f"solution{suffix}{values}", variant.solution(dialect) or "", ["passed"], within=variant)
    if folder.solution(dialect) is not None and any(item.within for item in folder.exercise.rubric):
        yield Check(f"the {dialect} solution's time", _unfit_for_tiers(speed.of_solution(folder, dialect)))
    # A starter must compile, unless its gap is the launch line, or it has files that are yet to be linked.
    may_not_compile = folder.exercise.launch_line == "only" or folder.exercise.program
    yield expect(f"the {dialect} starter", folder.starter(dialect), VERDICTS[not may_not_compile : -1])
    for name in _examples(folder, "right", dialect):
        yield expect(name, folder.answer(name), ["passed"])
    for name in _examples(folder, "wrong", dialect):
        source = folder.answer(name)
        if (declared := _EXPECTATION.search(source)) and declared[1] in VERDICTS[:-1]:
            yield expect(name, source, [declared[1]], declared[2] or "")
        else:
            comment = LANGUAGES[dialect].comment
            yield Check(name, f"Add `{comment} expect: VERDICT`, one of {', '.join(VERDICTS[:-1])}.")


def _unfit_for_tiers(measured: dict[str, Any]) -> str:
    if measured["doubts"]:
        return f"Its estimate cannot be trusted, so it can set no tier: {measured['doubts'][0]}."
    if measured["launch"] > measured["seconds"] / 2:
        return "Most of its time is the launch itself, so slow answers would seem fast. Give `speed` a larger case."
    return ""


def _examples(folder: Folder, kind: str, dialect: str | None) -> list[str]:
    """The files and the project folders in right/ or wrong/ that are in a dialect."""
    names = [f"{kind}/{path.name}" for path in sorted(folder.path.glob(f"{kind}/[!._]*"))]
    return [name for name in names if dialect is None or folder.dialect_of(name) == dialect]


def _covering(folder: Folder) -> list[Folder]:
    """Enough of its variants to have each value of each parameter."""
    counts = [len(values) for values in folder.exercise.parameters.values()]
    return [folder.choosing(turn % count for count in counts) for turn in range(max(counts, default=1))]


def verify_all(
    folder: Folder, dialects: Sequence[str] | None, seed: int, device: str | None, mutants: int = 0
) -> Iterator[Check]:
    """Every check of one exercise, in the dialects named or in all of its own."""
    yield (cases := verify_cases(folder, seed))
    for dialect in [] if cases.failure else [each for each in folder.dialects if not dialects or each in dialects]:
        try:
            yield from verify_dialect(folder, dialect, seed, device)
        except Misuse:
            raise
        except Error as error:
            yield Check(f"the {dialect} files", str(error))
            continue
        folder = folder.variants[0]
        for mutant in mutation.sample(folder, dialect, mutants):
            if mutation.verdict(folder, dialect, mutant, seed) == "passed":
                subject = f"a {dialect} mutant still passes, on line {mutant.line}: {mutant.text}"
                sizes = mutation.counterexample(folder, dialect, mutant)
                yield Check(subject, f"It is wrong with {sizes}. Add such a case." if sizes else "")


def verify_cases(folder: Folder, seed: int = 1) -> Check:
    """What can be checked of a folder with no compiler."""
    try:
        return Check("the statement and the cases", "\n".join(dict.fromkeys(_flaws(folder, seed))))
    except Error as error:
        return Check("the statement and the cases", str(error))


def _flaws(folder: Folder, seed: int) -> Iterator[str]:
    exercise = folder.exercise
    if not folder.statement:
        yield "statement.md has a title, but no statement."
    if not folder.dialects:
        yield "There is no solution. Write solution.cu, or one in another dialect."
        return
    if unknown := set(exercise.weights) - {*exercise.cases, *folder.hidden}:
        yield f"`weights` names groups that do not exist: {', '.join(sorted(unknown))}."
    if unknown := {name for item in exercise.rubric for name in item.cases} - {*exercise.cases, *folder.hidden}:
        yield f"`rubric` names groups that do not exist: {', '.join(sorted(unknown))}."
    for name in (*_examples(folder, "wrong", None), *_examples(folder, "right", None)):
        if folder.dialect_of(name) not in folder.dialects:
            yield f"{name} is in no dialect that has a solution."
    for pattern in (*exercise.handout, *exercise.fixed):
        if not fnmatch.filter([*folder.handout, *filter(None, split(folder.starter(folder.dialects[0])))], pattern):
            yield f"No file that may be handed out matches {pattern!r}."
    yield from _misfit_sizes(exercise)
    idle = dict.fromkeys((*exercise.cases, *folder.hidden), True)
    for case in cases_of(folder):
        problem, again = make_problem(folder, case, seed), make_problem(folder, case, seed)
        prints = exercise.program and run_of(folder, problem).prints
        if not (problem.outputs or prints):
            yield "`problem` returns no Output, so nothing would be judged."
        same_arrays = not any(changed(array, again.before[name]).any() for name, array in problem.before.items())
        if not (same_arrays and problem.scalars == again.scalars):
            yield "One seed gave different inputs twice. Draw all randomness from `rng`."
        if any(array.size == 0 for array in problem.before.values()):
            yield f"With {case.sizes}, an array is empty. Devices need at least one element."
        with folder.blaming():  # an Output's `accept` may fail, or its `terms` or `where` have another shape
            idle[case.group] &= not prints and (_would_pass(problem, np.zeros_like) or _would_pass(problem, np.copy))
    for group in (group for group, is_idle in idle.items() if is_idle):
        yield f"Zeros, or doing nothing, would pass the group {group!r}."


def _misfit_sizes(exercise: Exercise) -> Iterator[str]:
    """Only a machine with a GPU makes these cases, and it may be a student's."""
    try:
        for sizes in exercise.gpu_cases or ():
            inspect.signature(exercise.problem).bind(None, *(sizes if isinstance(sizes, tuple) else (sizes,)))
    except TypeError as error:
        yield f"`gpu_cases` must be a list of sizes that `problem` takes: {error}."


def _would_pass(problem: Problem, fill: Callable[[NDArray[Any]], NDArray[Any]]) -> bool:
    """If each output held `fill` of what it starts with."""
    before = problem.before
    return not any(compare(name, output, before[name], fill(before[name])) for name, output in problem.outputs.items())
