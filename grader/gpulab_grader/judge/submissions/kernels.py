"""A submission of kernels, which the exercise launches."""

import inspect
import math
import statistics
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpulab import sim
from gpulab.arguments import geometry
from gpulab.dialects.base import Compiled, Timing
from gpulab.dialects.paste_hints import dialects_shown
from gpulab.model.device import Device
from gpulab.model.errors import CompileError, KernelTimeout, Unavailable
from gpulab.model.launch import Dim3, Launch, Local
from gpulab.model.signatures import Parameter, Signature
from gpulab.runtime.pipeline import Pipeline, Planned
from gpulab_grader.exercise import constants
from gpulab_grader.exercise.authoring import Step
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import BadExercise
from gpulab_grader.exercise.languages import LANGUAGES, LAUNCH_LINE
from gpulab_grader.exercise.launch_lines import LaunchLine, launch_lines
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.exercise.projects import Name, Project
from gpulab_grader.judge.submissions import own_launches, parameters
from gpulab_grader.judge.submissions.base import LibraryListener, Outcome, Submission, narrowed
from gpulab_grader.judge.submissions.own_launches import OwnLaunches
from gpulab_grader.judge.submissions.parameters import Candidates, Fit
from gpulab_grader.sandbox.pipeline import on_disk
from gpulab_grader.sandbox.watchdog import DEVICE_SECONDS

_MOST_STATIC_BYTES = 16 << 20
_TIMING = Timing(repeats=7, warmup=2)
_MOST_TIMED_AGAIN = 4  # launches; a longer series is timed as it ran


class KernelSubmission(Submission):
    """Each case is planned step by step, and then goes through the pipeline as a `Kernel`'s launch does."""

    def __init__(self, folder: Folder, project: Project, pipeline: Pipeline, own: OwnLaunches) -> None:
        super().__init__(folder, project, pipeline)
        self._language = LANGUAGES[self.dialect]
        self._own, self.has_host_code = own, self._language.host_code
        self._only_launch = self.exercise.launch_line == "only" and self._language.takes_launch
        self._candidates: dict[Name, Candidates] = {}  # by unit
        self._chosen: dict[str, Compiled] = {}  # by the exercise's name for it
        self._built: dict[str, Compiled] = {}  # the same, with the builds so far
        self._unit, self._lines = self._unit_of(self.exercise.kernel), dict[str | None, LaunchLine]()
        if self._language.takes_launch:
            text = _with_launch_lines(project, self._unit, several_kernels=callable(self.exercise.launch))
            self._lines = launch_lines(text, partial(constants.of_source, text, self.dialect, project.defines))
        if self._only_launch:
            self._project = folder.project(folder.starter(self.dialect), self.dialect)
            self._unit = self._unit_of(self.exercise.kernel)
        try:
            self.source = self._candidates_in(self._unit).source
        except CompileError as error:
            if self._only_launch:
                raise BadExercise(f"The starter of {folder.name} does not compile: {error}") from None
            raise

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self._own.notes]

    def _unit_of(self, kernel: str) -> Name:
        """The one that defines it; or else the answer's first that has kernels."""
        project = self._project
        if len(project.units) > 1 and (found := project.sole("main" if self._language.uniforms else kernel)):
            return found[0]
        own = [unit for unit in project.units if unit not in project.given]
        if not own:
            raise CompileError("The answer has no source code of its own.")
        with_kernels = (unit for unit in own if len(own) > 1 and self.dialect in dialects_shown(project.text_of(unit)))
        return next(with_kernels, own[0])

    def _candidates_in(self, unit: Name) -> Candidates:
        if unit not in self._candidates:
            source = self._project.joined_for_kernels(unit).source([unit])
            if source.headers and self._language.opens_files:
                source = on_disk(source, self.pipeline)
            self._candidates[unit] = Candidates(source, self.dialect, self.pipeline)
        return self._candidates[unit]

    def simulate(self, problem: Problem, first_recorded_block: int = 0) -> Outcome:
        session = self.session(tracing=True, first_recorded_block=first_recorded_block)
        return replace(self.simulate_in(session, problem), trace=session.trace())

    def simulate_among(self, others: "KernelSubmission", kernel: str, problem: Problem) -> Outcome:
        """Trace one case, with this answer's `kernel` and another's for every other step."""
        session, arrays = self.session(tracing=True), problem.copies()
        for step in self.steps(problem):
            (self if step.kernel == kernel else others)._simulate_steps(session, problem, arrays, [step])
        return Outcome(arrays, session.trace())

    def simulate_in(self, session: "sim.Session", problem: Problem, listener: LibraryListener | None = None) -> Outcome:
        return self._simulate_steps(session, problem, problem.copies(), self.steps(problem))

    def _simulate_steps(self, session: "sim.Session", problem: Problem, arrays: Arrays, steps: list[Step]) -> Outcome:
        plans, outcome = self._plan(problem, arrays, sim.SIMULATOR, steps)
        for compiled, launch in plans:
            _check_size(compiled.signature, launch, self.exercise.instructions)
        sim.warm_up()
        self.pipeline.simulate(plans, session)
        return outcome

    def run(self, problem: Problem, device: Device, timed: bool = False) -> Outcome:
        def seconds_of(plan: Planned, timing: Timing) -> float:
            return statistics.median(self.pipeline.run(plan, device, timing, DEVICE_SECONDS)[0].seconds)

        arrays = problem.copies(guarded=self.exercise.flat and not self._language.sees_lengths)
        plans, outcome = self._plan(problem, arrays, device, self.steps(problem))
        seconds = 0.0
        for plan in plans:
            if timed and len(plans) <= _MOST_TIMED_AGAIN:
                seconds += seconds_of(Planned(plan.compiled, _on_copies(plan.launch)), _TIMING)
                seconds_of(plan, Timing())
            else:
                seconds += seconds_of(plan, Timing())
        return replace(outcome, seconds=seconds)

    def steps(self, problem: Problem) -> list[Step]:
        """The launches that the exercise makes for a case."""
        exercise = self.exercise
        plan = exercise.launch_for.get(self.dialect, exercise.launch if self._language.takes_launch else "")
        if isinstance(plan, str):
            return [Step(exercise.kernel, plan, **{name: name for name in problem.order})]
        with self.folder.blaming():
            known = self.folder.values | problem.scalars
            steps = list(plan(**{name: known[name] for name in inspect.signature(plan).parameters}))
            for entry in (value for step in steps for value in step.arguments.values() if isinstance(value, str)):
                if entry not in problem.order:
                    raise KeyError(f"a step passes {entry!r}, which the problem does not have")
        return steps

    def _plan(
        self, problem: Problem, arrays: Arrays, device: Device, steps: list[Step]
    ) -> tuple[list[Planned], Outcome]:
        """The launches, and the outcome whose arrays they will change."""
        values = {name: array.reshape(-1) if self.exercise.flat else array for name, array in arrays.items()}
        values |= problem.scalars
        kernels = [step.kernel for step in self.steps(problem)]
        plans, names, notes, own_launch = [], [], [], self.has_host_code
        for step in steps:
            is_main = step.kernel == self.exercise.kernel or not self._project.defining(step.kernel)
            candidates = self._candidates_in(self._unit if is_main else self._unit_of(step.kernel))
            if step.kernel not in self._chosen:
                self._chosen[step.kernel] = candidates.choose(step, problem, values, any_name=len(set(kernels)) == 1)
            fit = parameters.fit(self._chosen[step.kernel], step, problem, values)
            options, note = dict[str, Any](), ""
            if self._language.takes_launch:
                options = self._exercises_options(step, fit, problem)
                own = self._own_options(step, fit, problem, options, kernels.count(step.kernel) == 1)
                options, note = (own, "") if own else self._with_fixed_block(options, fit)
                own_launch |= bool(own)
            plans.append(self._plan_step(step, fit, options, device))
            names.append({str(step.arguments[key]): name for name, key in fit.keys.items()})
            notes += [candidates.notes.get(step.kernel, ""), fit.misleading_names, note]
        return plans, Outcome(
            arrays, names=names, notes=tuple(dict.fromkeys(filter(None, notes))), own_launch=own_launch
        )

    def _plan_step(self, step: Step, fit: Fit, options: dict[str, Any], device: Device) -> Planned:
        declared, shared_bytes = fit.compiled.signature.parameters, options.get("shared_bytes", 0)
        if any(parameter.kind == "local" for parameter in declared) or self._language.uniforms:
            options.pop("shared_bytes", None)
        positional = [
            _typed(each, fit.given[fit.keys[each.name]]) if each.name in fit.keys else _unsupplied(each, shared_bytes)
            for each in declared
        ]
        compiled, options["symbols"] = self._built.get(step.kernel, fit.compiled), fit.symbols
        plan = self.pipeline.plan(compiled, positional, device, options, tracing=device.kind == "sim")
        self._built[step.kernel] = plan.compiled
        return plan

    def _exercises_options(self, step: Step, fit: Fit, problem: Problem) -> dict[str, Any]:
        ours, theirs = self._numbers(fit, problem)
        try:
            return LaunchLine(step.launch).evaluate(theirs | ours)  # each line means its own author's names
        except CompileError as error:
            raise BadExercise(f"{self.folder.path / 'exercise.py'}: {error}") from None

    def _numbers(self, fit: Fit, problem: Problem) -> tuple[dict[str, Any], dict[str, Any]]:
        """The scalars under the exercise's names, and under the answer's."""
        theirs = {name: fit.given[key] for name, key in fit.keys.items()}
        return _numbers(self.folder.values | problem.scalars | fit.given), _numbers(theirs)

    def _own_options(
        self, step: Step, fit: Fit, problem: Problem, usual: dict[str, Any], is_only_step: bool
    ) -> dict[str, Any] | None:
        """The sizes that the answer asks for. Raises `CompileError` if that is against the rules."""
        name, memory = parameters.bare_name(fit.compiled), {key: usual[key] for key in {"shared_bytes"} & set(usual)}
        line = self._lines.get(step.kernel) or self._lines.get(name) or self._lines.get(None)
        if self.exercise.launch_line == "refused":
            if line:
                message = f"This exercise sets the launch itself. Delete the launch line, line {line.line}."
                raise CompileError(message, line.line)
            self._own.refuse(name, "this exercise sets the launch itself")
            return None
        if line:
            self._own.refuse(name, f"the launch line, line {line.line}, comes first")
            ours, theirs = self._numbers(fit, problem)
            own = line.evaluate(ours | theirs)
            if "threads" in own and self._only_launch:
                raise CompileError("`threads=` would do this exercise for you. Work the sizes out.", line.line)
            if "grid" in own and not (fit.compiled.signature.block or {"block", "local_size"} & set(own)):
                raise CompileError("The launch line gives `grid`, so it must give `block` too.", line.line)
            return (usual if set(own) == {"shared_bytes"} else memory) | own
        if launch := self._own.choose(name, len(fit.keys), is_only_step):
            own = memory | own_launches.sizes_of(launch, [fit.given[key] for key in fit.keys.values()])
            if "grid" in own:
                return own
            if {"grid", "block"} <= set(usual):
                return own | ({"grid": usual["grid"]} if self._own.way == "same grid" else {"threads": _threads(usual)})
            if "threads" in usual:
                return own | {"threads": usual["threads"]}
        if self._only_launch:
            comment = self._language.comment
            raise CompileError(f"There is no launch line yet. Write one: {comment} launch: grid=..., block=...")
        return None

    def _with_fixed_block(self, options: dict[str, Any], fit: Fit) -> tuple[dict[str, Any], str]:
        """For a source that sets its own block: the sizes, and a note if they are not those of the statement."""
        fixed_block = fit.compiled.signature.block
        if not (fixed_block and {"grid", "block"} <= set(options)):
            return options, ""
        block, words = geometry.dim3("block", options["block"]), self.words
        note = (
            f"The source fixes its {words.block} at {_sizes(fixed_block)}, where the exercise has {_sizes(block)}. "
            f"So the number of {words.block}s was changed, to keep the number of {words.thread}s."
        )
        others = {name: value for name, value in options.items() if name not in ("grid", "block")}
        return others | {"threads": _threads(options)}, note if fixed_block != block else ""


def _with_launch_lines(project: Project, unit: Name, several_kernels: bool) -> str:
    """The text to look in: the kernel's own, and else that of the units that use it."""
    text, others = project.text_of(unit), [each for each in project.units if each not in (unit, *project.given)]
    if not several_kernels:
        has_own = LAUNCH_LINE.search(text)
        others = [each for each in others if not has_own and project.mentioned(each) & project.defined(unit)]
    return "\n".join([text, *map(project.text_of, others)])


def _threads(options: Mapping[str, Any]) -> tuple[int, ...]:
    grid, block = (geometry.dim3(name, options[name]) for name in ("grid", "block"))
    return tuple(blocks * size for blocks, size in zip(grid, block, strict=True))


def _check_size(signature: Signature, launch: Launch, instructions: int) -> None:
    """Refuse at once what would only wear out the judge."""
    threads = math.prod(launch.grid) * math.prod(launch.block)
    if threads // 16 > instructions:  # a warp needs at least two
        raise KernelTimeout(f"A launch of {threads:,} threads is far more than this case needs. Use a smaller one.")
    statics = [each for each in signature.variables if each.space == "global" and each.dtype is not None]
    if sum(math.prod(each.shape or ()) * np.dtype(each.dtype).itemsize for each in statics) > _MOST_STATIC_BYTES:
        raise Unavailable(f"The source's own device arrays are over {_MOST_STATIC_BYTES:,} bytes. Make them smaller.")


def _on_copies(launch: Launch) -> Launch:
    arguments = tuple(value.copy() if isinstance(value, np.ndarray) else value for value in launch.arguments)
    return replace(launch, arguments=arguments)


def _numbers(values: Mapping[str, Any]) -> dict[str, Any]:
    """The scalars among them, as Python's own."""
    scalars = {name: value for name, value in values.items() if np.isscalar(value)}
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in scalars.items()}


def _sizes(block: Dim3) -> str:
    return " by ".join(str(size) for axis, size in enumerate(block) if axis == 0 or max(block[axis:]) > 1)


def _typed(parameter: Parameter, value: Any) -> Any:
    return narrowed(value) if parameter.kind == "any" else value


def _unsupplied(parameter: Parameter, shared_bytes: int) -> Any:
    if parameter.kind != "local":
        return parameter.default
    if not shared_bytes:
        raise CompileError("A `local` parameter needs its size. Add a line such as `// launch: shared_bytes=1024`.")
    return Local(shared_bytes)
