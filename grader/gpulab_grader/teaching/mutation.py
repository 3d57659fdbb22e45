"""Measures an exercise's cases: break its solution in small mechanical ways, and see which mutants still pass."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gpulab.model.errors import Error
from gpulab.runtime.sources import without_comments
from gpulab.sim import SIMULATOR
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.languages import LAUNCH_LINE, solution_spans
from gpulab_grader.exercise.problems import Case, make_problem
from gpulab_grader.judge import grading
from gpulab_grader.judge.cases import run_case
from gpulab_grader.judge.submissions import submission_of
from gpulab_grader.sandbox.pipeline import TRUSTED

_CALL = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"  # brackets, nested three deep
_OPERAND = r"(?:[^,()\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\]|" + _CALL + ")+"
_BARRIER = r"(?:\b\w+(?:::|\.))?\b(?:__syncthreads|__syncwarp|syncthreads|syncwarp|(?:group_)?barrier)" + _CALL
_INDEX = r"(?<=\w)\[([^\[\]]*[A-Za-z][^\[\]]*)\]"
_QUERY = r"(get_(?:global|local|group)(?:_id|_size|_range)?)"

# Each applies to one place on one line. `{nothing}` and `{true}` are filled in for the language.
_OPERATORS = (
    ("drop a barrier", _BARRIER, "{nothing}"),
    ("drop a guard", r"\bif " + _CALL + r"(?= *(?:return|continue|break)\b)", "if (false)"),
    ("drop a guard", r"\bif " + _CALL + r"(?! *(?:return|continue|break|and|or)\b| *[-+*/%<>=!:])", "if ({true})"),
    ("drop a guard", r"\bif [^:]*:$", "if True:"),
    ("drop half a guard", r"\b[\w.]+ [<>]=? [\w.]+ (?:&&|and) | (?:&&|and) [\w.]+ [<>]=? [\w.]+", ""),
    ("move a bound", r" < ", " <= "),
    ("move a bound", r" <= ", " < "),
    ("move a bound", r" > ", " >= "),
    ("move a bound", r" >= ", " > "),
    ("shift an index", _INDEX, r"[\1 + 1]"),
    ("shift an index", _INDEX, r"[\1 - 1]"),
    ("swap axes", r"(?<=Idx|Dim|.ID)\.x\b", ".y"),
    ("swap axes", r"(?<=Idx|Dim|.ID)\.y\b", ".x"),
    ("swap axes", _QUERY + r"\(0\)", r"\1(1)"),
    ("swap axes", _QUERY + r"\(1\)", r"\1(0)"),
    ("swap axes", r"\[([\w.]+)\]\[([\w.]+)\]", r"[\2][\1]"),
    ("swap axes", r"\[([\w.]+), ([\w.]+)\]", r"[\2, \1]"),
    ("swap axes", r"\b(?:rows|height)\b", "{across}"),
    ("swap axes", r"\b(?:cols|width)\b", "{down}"),
    ("forget the block", r"(?:cuda\.)?blockIdx\.[xyz]|gl_WorkGroupID\.[xyz]|(?:\w+\.)?get_group(?:_id)?\(\d\)", "0"),
    ("forget the block", r"get_global_id", "get_local_id"),
    ("forget the block", r"GlobalInvocationID", "LocalInvocationID"),
    ("make an atomic plain", rf"\batomic(?:Add|_add)\(&({_OPERAND}), ({_OPERAND})\)", r"((\1 += \2) - (\2))"),
    ("make an atomic plain", rf"\batomicAdd\((?!&)({_OPERAND}(?<=\])), ({_OPERAND})\)", r"((\1 += \2) - (\2))"),
    ("make an atomic plain", rf"\batomic_inc\(&({_OPERAND})\)", r"((\1)++)"),
    ("make an atomic plain", rf"(?<= )cuda\.atomic\.add\((\w+), ({_OPERAND}), ({_OPERAND})\)$", r"\1[\2] += \3"),
    ("make an atomic plain", rf"sycl::atomic_ref<[^;]*>\(({_OPERAND})\)(?= *\+=)", r"\1"),
    ("change an operator", r" \+ ", " - "),
    ("change an operator", r" - ", " + "),
    ("change an operator", r" \+= ", " = "),
    ("change a constant", r"(?<![\w.])([1-9]\d*)(?![\w.])", r"(\1 - 1)"),
)


@dataclass(frozen=True)
class Mutant:
    """A solution with one line changed."""

    operator: str
    line: int
    text: str
    source: str


def mutants(solution: str, dialect: str) -> list[Mutant]:
    """Every mutant of the lines that a learner writes."""
    lines, code = solution.splitlines(), without_comments(solution, dialect).splitlines()
    python, by_rows = dialect == "numba", "rows" in solution
    words = {"nothing": "pass" if python else "", "true": "True" if python else "true"}
    words |= {"across": "cols" if by_rows else "width", "down": "rows" if by_rows else "height"}
    found: dict[str, Mutant] = {}
    for span in solution_spans(solution) or [range(len(code))]:
        for index in span:
            line = lines[index] if LAUNCH_LINE.match(lines[index]) else code[index].rstrip()
            for operator, pattern, replacement in _OPERATORS:
                for match in re.finditer(pattern, line):
                    text = line[: match.start()] + match.expand(replacement.format(**words)) + line[match.end() :]
                    source = "\n".join([*lines[:index], text, *lines[index + 1 :]]) + "\n"
                    if text != line:
                        found.setdefault(source, Mutant(operator, index + 1, text.strip(), source))
    return list(found.values())


def sample(folder: Folder, dialect: str, count: int | None, seed: int = 1) -> list[Mutant]:
    """`count` of the solution's mutants, or all of them."""
    every = mutants(folder.solution(dialect) or "", dialect)
    return every if count is None or count >= len(every) else random.Random(seed).sample(every, count)


def verdict(folder: Folder, dialect: str, mutant: Mutant, seed: int = 1) -> str:
    """The judge's."""
    return grading.grade(folder, mutant.source, dialect, seed=seed, device="sim", sandbox="none").verdict


def counterexample(folder: Folder, dialect: str, mutant: Mutant, tries: int = 20) -> str | None:
    """A second opinion on a survivor: other sizes and seeds on which the solution is right and the mutant is not."""
    solution, changed = (
        submission_of(folder, source, dialect, TRUSTED) for source in (folder.solution(dialect) or "", mutant.source)
    )
    for seed, sizes in zip(range(2, tries + 2), _other_sizes(folder), strict=False):
        try:
            problem = make_problem(folder, Case("other", sizes), seed)
            if not run_case(changed, problem, SIMULATOR).passed and run_case(solution, problem, SIMULATOR).passed:
                return problem.label
        except Error:
            continue  # the exercise does not allow these sizes
    return None


def _other_sizes(folder: Folder) -> Iterator[object]:
    chance = random.Random(0)
    known = [sizes for group in folder.exercise.cases.values() for sizes in group]
    while True:
        sizes = chance.choice(known)
        parts = sizes if isinstance(sizes, tuple) else (sizes,)
        yield tuple(
            chance.randint(1, 2 * p + 1) if type(p) is int and p > 0 and chance.random() < 0.8 else p for p in parts
        )
