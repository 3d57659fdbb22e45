"""The steps of judging one way to run an answer, in order."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import lru_cache, partial

from gpulab.model.device import Device
from gpulab.model.errors import CompileError, Error, NotSimulated, Unavailable
from gpulab.model.results import duration
from gpulab.runtime import discovery
from gpulab.runtime.pipeline import Pipeline
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.checks import cost_rules
from gpulab_grader.exercise.problems import Case, Problem, cases_of, make_problem
from gpulab_grader.judge import baseline, costs, feedback, parallel_work, rubric, spread
from gpulab_grader.judge.cases import NO_OUTCOME, VERDICTS, CaseResult, judged, run_case
from gpulab_grader.judge.submissions import KernelSubmission, Submission
from gpulab_grader.report.reports import SPEED_IN_DOUBT, Group, Points, Remark, Report

OpenPipeline = Callable[[], AbstractContextManager[Pipeline]]
_WORTH_SHARING = 512  # elements in a case
_MOST_THREADS = 1024  # in a block


class Grading:
    """What the steps have found so far."""

    def __init__(self, submission: Submission, blank: Report, open_pipeline: OpenPipeline) -> None:
        self.submission, self.report, self.open_pipeline = submission, blank, open_pipeline
        self.folder, self.exercise, self.words = submission.folder, submission.exercise, submission.words
        self.dialect = submission.dialect
        self.problems = [make_problem(self.folder, case, blank.seed) for case in cases_of(self.folder)]
        self.largest = max((p for p in self.problems if not p.case.hidden), key=lambda problem: problem.size)
        self.results: list[CaseResult] = []
        self.notes: list[Remark] = []
        self.extra_groups: list[Group] = []
        self.costs = costs.Checked()
        self.serial: list[Remark] = []  # what is said if the work is not spread
        self.misfit: CompileError | None = None  # of one kernel, where the others may still earn points

    @property
    def right(self) -> bool:
        return not self.misfit and all(result.passed for result in self.results)

    def finish(self, kind: str | None) -> Report:
        real = discovery.choose(self.dialect, kind) if kind in ("cpu", "gpu") else None
        try:
            self.results = self._run_cases(self.problems, self.report.device)
            self._check_who_worked()
            if self.right:
                self._check_growing_block()
            if self.right and cost_rules(self.exercise):
                self._check_costs()
            if self.right and self.exercise.speed:
                self._check_speed()
        except CompileError as error:
            if self.results or not any(item.kernel for item in self.exercise.rubric):
                raise
            self.misfit = error
        except NotSimulated as limit:
            real = real or self._device_instead(limit, kind)
            unjudged = "races, stray accesses and costs" if self.exercise.cost_cases else "races and stray accesses"
            self.notes = [Remark(f"It was run on {real.name} alone, so {unjudged} were not checked. {limit}")]
            self.results = self._run_cases(self.problems, real)
            self._check_solution_runs(self.results)
            self.report = replace(self.report, device=real, device_alone=True)
        if real and self.right:
            self._run_large(real)
        elif kind is None and self.right and (gpu := self._gpu()):
            try:
                self._run_large(gpu)
            except Unavailable as error:  # the mark is then what a machine with no GPU would give
                self.notes.append(Remark(f"It was judged on the simulator alone. {error}"))
        report = self._conclude()
        needs_trace = any(item.uses or item.avoids or item.within for item in self.exercise.rubric)
        outputs_suffice = self.exercise.device_alone and not needs_trace
        if report.device_alone and not outputs_suffice and (share := rubric.share_earned(report.groups)):
            why = f"{self.notes[0].text} Its outputs would earn {share:.0%}, but a mark needs those checks."
            cure = Remark("Do without that feature, or ask your teacher to read the answer.")
            others = (remark for remark in report.remarks if remark not in self.notes)
            return replace(report, verdict="ungraded", score=None, remarks=(Remark(why), *others, cure))
        return report

    def _check_solution_runs(self, results: Sequence[CaseResult]) -> None:
        """Before a submission is blamed for a real device's error, the solution must get through in its place."""
        failed = next((result for result in results if result.outcome is NO_OUTCOME), None)
        if failed and self.folder.solution(self.dialect):
            with self.open_pipeline() as pipeline, baseline.solution(self.folder, self.dialect, pipeline) as solution:
                control = run_case(solution, failed.problem, failed.device)
            if control.outcome is NO_OUTCOME:
                cause = control.complaint.partition("\n")[0]  # the rest may quote the solution
                raise Unavailable(f"{failed.device.name} cannot run the solution either: {cause}")

    def _run_cases(self, problems: Iterable[Problem], device: Device) -> list[CaseResult]:
        results: list[CaseResult] = []
        for problem in problems:
            endless = {result.problem.case.group for result in results if result.verdict == "timeout"}
            if problem.case.group not in endless:
                try:
                    results.append(run_case(self.submission, problem, device))
                except (CompileError, Unavailable) as error:
                    if problem.case.hidden:  # its message might tell of the case
                        raise type(error)("A hidden case could not be launched.") from None
                    raise
        return results

    def _check_who_worked(self) -> None:
        passed = [result for result in self.results if result.passed and not result.problem.case.hidden]
        largest = max(passed, key=lambda result: result.problem.size, default=None)
        if largest is None:
            return
        elements = max((array.size for array in largest.problem.before.values()), default=0)
        least = self.exercise.min_threads if elements > _WORTH_SHARING or (self.right and elements > 64) else 0
        found = parallel_work.check(largest, least, self.words)
        if self.submission.has_host_code and not found and not self.exercise.host_may_compute:
            from gpulab_grader.judge import host_work

            found = host_work.check(self.submission, largest)
        if found:
            self.results = [
                replace(result, verdict="wrong-answer", mistake=found[0], complaint=found[1])
                if result.passed
                else result
                for result in self.results
            ]
        elif least > 1:
            self.serial = spread.check(self.folder, self.dialect, largest)

    def _check_growing_block(self) -> None:
        """A block that grows with the data is too large for some size. So try a large one, for its launch alone."""
        shapes = [
            (math.prod(launch.grid), math.prod(launch.block))
            for result in sorted(self.results, key=lambda result: result.problem.size)
            if result.outcome.own_launch
            for launch in result.outcome.launches[:1]
        ]
        grids, blocks = {grid for grid, _ in shapes}, [block for _, block in shapes]
        if not self.exercise.gpu_cases or len(grids) != 1 or len(set(blocks)) < 2 or blocks[-1] < max(blocks):
            return
        name = "a large case"
        with suppress(Unavailable):
            problem = make_problem(self.folder, Case(name, self.exercise.gpu_cases[0]), self.report.seed)
            result = run_case(self.submission, problem, self.report.device)
            if result.mistake == "impossible launch":
                grid, words = grids.pop(), self.words
                if grid % 32 == 0 and grid <= _MOST_THREADS:
                    swapped = (
                        f"The {words.grid} and the {words.block} are swapped: every case has {grid} {words.block}s, "
                        f"and the {words.block} grows with the data. The number of {words.block}s comes first."
                    )
                    result = replace(
                        result, complaint=f"{swapped}\n{result.complaint}", mistake="grid and block swapped"
                    )
                    self.serial = []
                self._add_extra(name, [result])

    def _add_extra(self, name: str, results: Sequence[CaseResult]) -> None:
        """Cases outside the groups earn nothing, so marks are the same on every machine, but they can cost."""
        self.results += results
        if not self.right:
            self.extra_groups.append(Group(name, 1, sum(result.passed for result in results), len(results)))

    def _check_costs(self) -> None:
        results = self._run_cases(costs.problems(self.folder), self.report.device)
        self._add_extra(costs.GROUP, results)
        if self.right:
            self.costs = costs.check(self.folder, self.dialect, results)

    def _check_speed(self) -> None:
        from gpulab_grader.judge import speed

        result, timed = speed.of_answer(self.submission, self.report.seed)
        self._add_extra(speed.GROUP, [result] if result else [])
        self.notes += [Remark(str(timed))] * bool(timed)
        self.report = replace(self.report, speed=None if isinstance(timed, str) else timed)

    def _gpu(self) -> Device | None:
        try:
            return discovery.choose(self.dialect, "gpu")
        except Unavailable:
            return None

    def _device_instead(self, limit: NotSimulated, kind: str | None) -> Device:
        device = discovery.choose(self.dialect, kind)
        if device.kind == "sim":
            raise Unavailable(f"{limit}\nGrade it on a machine with a GPU.") if self.exercise.device_alone else limit
        return device

    def _run_large(self, device: Device) -> None:
        name = f"larger cases on the {device.kind.upper()}"
        sizes = self.exercise.gpu_cases or [self.largest.case.sizes]
        large = [make_problem(self.folder, Case(name, each, place=i), self.report.seed) for i, each in enumerate(sizes)]
        timed = device.kind == "gpu"
        results = [run_case(self.submission, problem, device, timed and problem is large[-1]) for problem in large]
        self._check_solution_runs(results)
        self._add_extra(name, results)
        self.report = replace(self.report, device=device)
        if timed and self.right and (seconds := results[-1].outcome.seconds):
            best = _solution_seconds(self.folder, self.dialect, device, large[-1].case)
            beside = f", and the solution {duration(best)}" if best else ""
            self.notes.append(Remark(f"With {large[-1].label} it takes {duration(seconds)} on {device.name}{beside}."))

    def _conclude(self) -> Report:
        groups = []
        for name in dict.fromkeys(problem.case.group for problem in self.problems):
            passed = sum(result.passed for result in self.results if result.problem.case.group == name)
            cases = sum(problem.case.group == name for problem in self.problems)
            groups.append(Group(name, self.exercise.weights.get(name, 1), passed, cases))
        every = [*groups, *self.extra_groups]
        score = rubric.share_earned(every)
        if self.misfit:
            verdict, said = "compile-error", feedback.Feedback((Remark(str(self.misfit), True),), "compile error")
        else:
            verdict = min((result.verdict for result in self.results), key=VERDICTS.index)
            said = feedback.explain(self.results, self.submission)
        wasteful = [costs.label(rule) for rule in self.exercise.cost if rule in self.costs.broken]
        waste = spread.MISTAKE if self.serial else f"too many {wasteful[0]}" if wasteful else ""
        share = self.exercise.inefficient_share if waste else 1
        mistake = said.mistake or (spread.MISTAKE if self.serial else "".join(map(costs.label, self.costs.broken[:1])))
        if verdict == "passed" and (waste or self.costs.broken):
            verdict = "inefficient"
        points: tuple[Points, ...] = ()
        if self.exercise.rubric:
            points = self._points(groups, waste, share)
            score = sum(each.earned or 0 for each in points) / sum(each.most for each in points if not each.by_hand)
            if verdict == "passed" and (short := next((each for each in points if each.why), None)):
                item = self.exercise.rubric[points.index(short)]
                verdict, mistake = ("inefficient", "too slow") if item.within else ("incomplete", short.why)
            if any(rubric.IN_DOUBT in each.why for each in points):
                mistake = SPEED_IN_DOUBT
        else:
            score *= share
        notes = map(Remark, self.submission.notes)
        return replace(
            self.report,
            verdict=verdict,
            score=round(max(score, 0), 6),
            remarks=(*said.remarks, *self.serial, *self.costs.remarks, *self.notes, *notes),
            findings=feedback.findings_of(self.results),
            groups=() if self.misfit else tuple(every),
            costs=self.costs.rows,
            rubric=points,
            speed=self.report.speed if self.right else None,
            picture=said.picture,
            mistake=mistake,
        )

    def _points(self, groups: Sequence[Group], waste: str, share: float) -> tuple[Points, ...]:
        """The rubric's items, and then whatever is taken off them all."""
        items, used = self.exercise.rubric, set[str]()
        if any(item.uses or item.avoids for item in items) and not self.report.device_alone:
            from gpulab_grader.judge import structure

            used = structure.used(self.submission, self.results)
        is_settled = self.right or any(result.mistake in parallel_work.MISTAKES for result in self.results)
        alone = {} if is_settled else {item.kernel: self._fails_alone(item.kernel) for item in items if item.kernel}
        facts = rubric.Facts(groups, self.extra_groups, self.costs.broken, used, self.report.speed, alone)
        points = rubric.points(self.exercise, facts)
        earned = sum(each.earned or 0 for each in points)
        if earned and (item := rubric.forfeited(self.exercise, facts)):
            return (*points, Points("Taken off", 0, -earned, why=f'"{item.title}" is required'))
        if earned and share < 1:
            return (*points, Points("Taken off", 0, round(earned * (share - 1), 4), why=waste))
        return points

    def _fails_alone(self, kernel: str) -> set[str] | None:
        """The groups that a kernel fails among the solution's others. Nothing else is told, lest it show those."""
        own, failed = self.submission, set[str]()
        if not self.folder.solution(self.dialect) or self.report.device_alone or not isinstance(own, KernelSubmission):
            return None
        if not any(step.kernel == kernel for problem in self.problems for step in own.steps(problem)):
            return None  # as in a dialect with launches of its own, where only the solution would be run
        with baseline.solution(self.folder, self.dialect) as others:
            assert isinstance(others, KernelSubmission)
            for problem in (problem for problem in self.problems if problem.case.group not in failed):
                try:
                    result = judged(partial(own.simulate_among, others, kernel, problem), problem, self.report.device)
                except CompileError:
                    baseline.passing(others, problem)
                    return {problem.case.group for problem in self.problems}
                if not result.passed:
                    baseline.passing(others, problem)
                    failed.add(problem.case.group)
                elif problem is self.largest and self.exercise.min_threads > 1 and problem.size > _WORTH_SHARING:
                    self.serial = self.serial or spread.check(self.folder, self.dialect, result)[:1]
        return failed


@lru_cache(maxsize=64)
def _solution_seconds(folder: Folder, dialect: str, device: Device, case: Case) -> float | None:
    if folder.solution(dialect):
        with suppress(Error), baseline.solution(folder, dialect) as solution:  # a time changes no mark
            return solution.run(make_problem(folder, case, 0), device, timed=True).seconds
    return None
