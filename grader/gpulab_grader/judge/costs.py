"""Cost rules: a submission's counters beside the solution's, on the same data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gpulab.model.counters import Counters
from gpulab.model.source import Place
from gpulab.model.traces import Trace
from gpulab_grader.exercise.authoring import AtMost
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.checks import cost_rules
from gpulab_grader.exercise.problems import Case, Problem, make_problem
from gpulab_grader.judge import banks, baseline
from gpulab_grader.judge.cases import CaseResult
from gpulab_grader.judge.submissions import Submission
from gpulab_grader.report.reports import Cost, Remark

GROUP = "the cost cases"


@dataclass(frozen=True)
class Checked:
    """Each rule on each case, the rules that are broken, and what to do about those."""

    rows: tuple[Cost, ...] = ()
    broken: tuple[AtMost, ...] = ()
    remarks: tuple[Remark, ...] = ()


def problems(folder: Folder) -> list[Problem]:
    """Their data never changes, so the solution's counts can be stored."""
    return [make_problem(folder, Case(GROUP, sizes, place=i), 0) for i, sizes in enumerate(folder.exercise.cost_cases)]


def of_solution(folder: Folder, dialect: str) -> list[list[int]]:
    """For each cost case, the count for each rule."""

    def measure(solution: Submission) -> list[list[int]]:
        results = (baseline.passing(solution, problem) for problem in problems(folder))
        return [[_count(rule, result) for rule in cost_rules(folder.exercise)] for result in results]

    return baseline.needed("counts", folder, dialect, measure, list[list[int]])


def check(folder: Folder, dialect: str, results: Sequence[CaseResult]) -> Checked:
    rows, remarks = [], dict[AtMost, list[Remark]]()
    for result, counts in zip(results, of_solution(folder, dialect), strict=True):
        trace = result.trace
        for rule, count in zip(cost_rules(folder.exercise), counts, strict=True):
            limit = math.floor(count * rule.times + rule.plus)
            rows.append(cost := Cost(label(rule), result.problem.label, _count(rule, result), count, limit))
            if not cost.met and rule not in remarks:
                sentences = [f"Too many {cost.label}: {cost.count:,}, where the solution has {count:,}.", rule.advice]
                sentences += [banks.advice(trace)] if "bank_conflicts" in _names(rule) else []
                remarks[rule] = [Remark(" ".join(filter(None, sentences))), *_costliest_line(rule, trace)]
    return Checked(tuple(rows), tuple(remarks), tuple(remark for group in remarks.values() for remark in group))


def label(rule: AtMost) -> str:
    return " and ".join(name.replace("_", " ") for name in _names(rule))


def _names(rule: AtMost) -> list[str]:
    return [name.strip() for name in rule.counter.split("+")]


def _total(rule: AtMost, counters: Counters) -> int:
    return sum(getattr(counters, name, 0) for name in _names(rule))


def _count(rule: AtMost, result: CaseResult) -> int:
    others = {"launches": len(result.trace.launches), **result.outcome.transfers}
    return _total(rule, result.trace.counters) + sum(others.get(name, 0) for name in _names(rule))


def _costliest_line(rule: AtMost, trace: Trace) -> list[Remark]:
    counts = {key: _total(rule, counters) for key, counters in trace.lines.items()}
    if not any(counts.values()):
        return []
    key = max(counts, key=lambda key: counts[key])
    number = trace._listing.number(*key) if isinstance(key, Place) else key
    return [Remark.of_line(trace._listing, number, f"costs most, with {counts[key]:,}")]
