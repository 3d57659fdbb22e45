"""A compiled kernel, and what to do with one: run it, trace it, time it and estimate its time."""

import numbers
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gpulab import dialects, standins
from gpulab.arguments.conversions import on_device
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.model.device import Device
from gpulab.model.errors import CompileError, Error, KernelFault, LaunchError
from gpulab.model.results import Benchmark, Run
from gpulab.model.vocabulary import count
from gpulab.runtime import discovery, estimating, execution, gathering, sources
from gpulab.runtime.gathering import Given
from gpulab.runtime.pipeline import Pipeline, Planned, unconfined
from gpulab.runtime.progress import progress
from gpulab.sim import SIMULATOR, Options, warm_up
from gpulab.toolchains import dependencies
from gpulab.toolchains.dependencies import Dependency

if TYPE_CHECKING:
    from gpulab.model.estimates import Estimate
    from gpulab.model.traces import Trace
    from gpulab.sim import Session

_TIMEOUTS = {"gpu": 20.0, "cpu": 30.0, "sim": 60.0}
_REPEATS = {"gpu": 30, "cpu": 10, "sim": 3}
_FOREVER = 10**9  # seconds; a longer timeout is none
# A trace explains a fault best. If that takes too long, a plain run is quicker, and stops at the first stray access.
_EXPLAINING_SECONDS = {True: 2.0, False: 8.0}
_MEASURED_SECONDS = 0.5  # an estimate of a longer launch is not worth the wait for a measurement beside it
_PIPELINE = Pipeline(unconfined)


class Kernel:
    """One kernel, as `gpulab.kernel` and `%%kernel` make it.

    `run`, `trace`, `benchmark` and `estimate` take its arguments by position, and these launch options:

    - `grid`, `block`: how many blocks, and how many threads in each; a number, or up to three with x first
    - `threads`: in place of `grid`, how many threads are wanted; the grid is rounded up
    - `shared_bytes`: dynamic shared memory for each block
    - `args`: arguments by name
    - `symbols`: the contents of `__constant__` and `__device__` variables, by name
    - `device`: a `Device`, or "gpu", "cpu" or "sim"; for an estimate, a described GPU
    - `timeout`: seconds, or None for no limit
    """

    def __init__(
        self, compiled: Compiled, given: Given | None = None, asked: str | None = None, needs: Iterable[Dependency] = ()
    ) -> None:
        self._compiled, self._given, self._asked, self._needs = compiled, given, asked, set(needs)

    @property
    def name(self) -> str:
        """What the source calls it."""
        return self._compiled.signature.name

    @property
    def dialect(self) -> str:
        """The language that it is written in."""
        return self._compiled.dialect

    @property
    def source(self) -> str:
        """The text that it was compiled from."""
        return self._compiled.source.text

    def __repr__(self) -> str:
        return f"<{self.dialect} kernel {self._compiled.signature}>"

    def run(self, /, *args: Any, **options: Any) -> Run:
        """Run it on the best device there is, or on `device=`. Arrays change in place."""
        device = self._device(args, options)
        outcome, printed = _execute(self._plan(args, device, options), device, Timing(), options)
        sys.stdout.write(printed)
        return Run(self.name, device, outcome.seconds[0], printed)

    def trace(self, /, *args: Any, **options: Any) -> "Trace":
        """Run it on the simulator and report every bug and every cost. Arrays change in place."""
        device = options.get("device")
        if device is not None and getattr(device, "kind", device) != "sim":
            raise LaunchError("A trace always comes from the simulator. Leave device= out, or use run().")
        plan = self._plan(args, SIMULATOR, options, tracing=True)
        trace = _simulate(plan, Options(tracing=True, **_limit(options)), is_shown=True).trace()
        sys.stdout.write(trace.printed)
        return trace

    def debug(self, /, *args: Any, launch: int = 0, **options: Any) -> Any:
        """A debugger on the simulator, stopped before the first line. Arrays stay as they were.

        `launch` picks one of the kernels that a SYCL function submits, counted from 0.
        """
        from gpulab.sim.debug.replay import Captured
        from gpulab.views.debug import Debugger, positions

        device, launch = options.get("device"), _count("launch", launch, 0, least=0)
        if device is not None and getattr(device, "kind", device) != "sim":
            raise LaunchError("The debugger always runs on the simulator. Leave device= out.")
        compiled, planned = self._plan(args, SIMULATOR, options, tracing=True)
        limits = Options(tracing=True, debugged_launch=launch, **_limit(options))
        try:
            made = len(_simulate(Planned(compiled, execution.read_only(planned)), limits).trace().launches)
        except Captured as captured:
            replay = captured.replay
        else:
            raise LaunchError(f"{self.name} made {count(made, 'launch')}, so there is no launch={launch} to debug.")
        return Debugger(positions.Launch(replay).start())

    def benchmark(
        self,
        /,
        *args: Any,
        repeats: int | None = None,
        warmup: int | None = None,
        cold_cache: bool = True,
        **options: Any,
    ) -> Benchmark:
        """Time `repeats` launches by the device's own clock, after `warmup` that are not timed.

        With `cold_cache`, a GPU's cache is emptied before each. Arrays are left as they were.
        """
        device = self._device(args, options)
        repeats = _count("repeats", repeats, _REPEATS[device.kind], least=1)
        warmup = _count("warmup", warmup, 1 + _REPEATS[device.kind] // 10, least=0)
        timing = Timing(repeats, warmup, cold_cache and device.kind == "gpu")
        compiled, launch = self._plan(args, device, options)
        with execution.device_arrays_restored(launch):
            outcome, _ = _execute(Planned(compiled, execution.read_only(launch)), device, timing, options)
        size = execution.array_bytes(launch)
        return Benchmark(self.name, device, outcome.seconds, outcome.copy_seconds, timing.cold_cache, size)

    def estimate(
        self, /, *args: Any, cold_cache: bool = True, repeats: int = 5, warmup: int = 1, **options: Any
    ) -> "Estimate":
        """Predict its time on a described GPU, such as `device="H100"`, with no GPU. Arrays are left as they were.

        If this machine has that very GPU, `benchmark` times the launch there too, unless it would take long.
        """
        device = estimating.target(options.pop("device", None), self.dialect)
        plan = self._plan(args, SIMULATOR, options)
        limits = Options(seconds=_timeout(options, "sim"))
        result = estimating.estimate(_PIPELINE, plan, device, bool(cold_cache), limits)
        if result.seconds < _MEASURED_SECONDS and (own := estimating.own_gpus(self.dialect).get(device.name)):
            measured = self.benchmark(
                *args, repeats=repeats, warmup=warmup, cold_cache=cold_cache, device=own, **options
            )
            return replace(result, measured=measured)
        return result

    def __getitem__(self, configuration: Any) -> Callable[..., Run]:
        """`kernel[grid, block](...)` runs it. Keywords there are the kernel's own parameters."""
        if not isinstance(configuration, tuple) or len(configuration) != 2:
            raise LaunchError(
                f"Write {self.name}[grid, block](...), with exactly two items. "
                f"For more options, write {self.name}.run(..., grid=, block=, shared_bytes=)."
            )
        grid, block = configuration
        return lambda *args, **named: self.run(*args, grid=grid, block=block, args=named)

    def __call__(self, /, *args: Any, **named: Any) -> Run:
        raise LaunchError(
            f"A kernel is launched, not called. Write {self.name}.run(...) or {self.name}[grid, block](...)."
        )

    def _device(self, args: Sequence[Any], options: Mapping[str, Any]) -> Device:
        wanted, named = options.get("device"), options.get("args")
        values = (*args, *(named.values() if isinstance(named, Mapping) else ()))
        if wanted is None and dialects.kernels(self.dialect).device_arrays and any(map(on_device, values)):
            wanted = "sim" if standins.in_use() else "gpu"
        return discovery.choose(self.dialect, wanted)

    def _plan(self, args: Sequence[Any], device: Device, options: Mapping[str, Any], tracing: bool = False) -> Planned:
        compiled = self._current()
        with dependencies.recording() as needs:
            plan = _PIPELINE.plan(compiled, args, device, options, tracing)
        self._compiled, self._needs = plan.compiled, self._needs | needs
        return plan

    def _current(self) -> Compiled:
        if self._given and not (self._given.read() == self._compiled.source and dependencies.unchanged(self._needs)):
            self._compile_again(self._given)
        return self._compiled

    def _compile_again(self, given: Given) -> None:
        """A file that the source reads has changed, and every build must come from the same files."""
        for fresh in compile_all(given, self.dialect, self._asked):
            if fresh.name == self.name:
                self._compiled, self._needs = fresh._compiled, fresh._needs
                return
        raise CompileError(f"A file has changed, and the source no longer has a kernel called `{self.name}`.")


def kernel(
    source: Any,
    dialect: str | None = None,
    *,
    name: str | None = None,
    include: Sequence[str | os.PathLike[str]] = (),
    defines: Mapping[str, object] | None = None,
) -> Kernel:
    """Compile one kernel. `name` picks one of several, or makes one from a template.

    `source` is a `Path`, whose ending tells the dialect, or text, in CUDA C++ unless `dialect` says otherwise.
    For Numba it may be a function. `include` lists folders of headers, and `defines` gives macros their values.
    """
    if isinstance(source, os.PathLike):
        source, dialect = [source], dialect or sources.dialect_of(source)
        if dialect is None:
            endings = ", ".join(dialects.SUFFIXES)
            raise LaunchError(f"The name {source[0]} does not tell its dialect. End it in {endings}, or pass dialect=.")
    elif not isinstance(source, str):
        compile_object = dialects.kernels(dialect or "numba").compile_object
        if compile_object is None and callable(source):
            raise CompileError(f'A {dialect} kernel is text. For a Python function, use dialect="numba".')
        if compile_object is None or not callable(source):
            raise CompileError(f"The source must be text or a Path, not a {type(source).__name__}.")
        if include or defines:
            raise LaunchError("A Python function takes no include= or defines=. It sees its own module's names.")
        return Kernel(compile_object(source))
    kernels = compile_all(gathering.given(source, include, defines), dialect or "cuda", name)
    if len(kernels) > 1:
        names = [found.name for found in kernels]
        raise CompileError(f'The source has several kernels: {", ".join(names)}. Pick one with name="{names[0]}".')
    return kernels[0]


def compile_all(given: Given, dialect: str, name: str | None = None) -> list[Kernel]:
    """Every kernel in a source, or the one named."""
    if name is not None and not isinstance(name, str):
        raise CompileError(f"name= takes a kernel's name as text, not {name!r}.")
    with dependencies.recording() as needs:
        return [Kernel(compiled, given, name, needs) for compiled in _PIPELINE.compile(given.read(), dialect, name)]


def _execute(plan: Planned, device: Device, timing: Timing, options: Mapping[str, Any]) -> tuple[Outcome, str]:
    """Its times, and what it printed."""
    if device.kind != "sim":
        try:
            return _PIPELINE.run(plan, device, timing, _timeout(options, device.kind))
        except KernelFault as fault:
            raise explained(fault, plan) from None
    from gpulab.sim import Session  # noqa: F401 - loading Session is slow, and must not be timed

    warm_up()
    seconds = []
    for _ in range(timing.warmup + timing.repeats):
        start = time.perf_counter()
        session = _simulate(plan, Options(**_limit(options)), is_shown=True)
        seconds.append(time.perf_counter() - start)
    return Outcome(tuple(seconds[timing.warmup :])), session.printed


def _simulate(plan: Planned, options: Options, is_shown: bool = False) -> "Session":
    """Launch in a new session. With `is_shown` it has a line of progress, and an error loses nothing printed."""
    from gpulab.sim import Session

    session = Session(plan.compiled.source, dialects.get(plan.compiled.dialect).vocabulary, options)
    try:
        with progress(plan.compiled.signature.name) as report:
            session.options = replace(options, progress=report) if is_shown else options
            _PIPELINE.simulate([plan], session)
    except (Error, KeyboardInterrupt):
        if is_shown:
            sys.stdout.write(session.printed)
        raise
    return session


def explained(fault: KernelFault, plan: Planned) -> KernelFault:
    """A real device's fault with the simulator's account of it, if the simulator can give one soon."""
    if fault.finding is not None or any(map(on_device, plan.launch.arguments)):
        return fault
    for tracing, seconds in _EXPLAINING_SECONDS.items():
        try:
            prepared = _PIPELINE.prepare(*plan, SIMULATOR, tracing)
            session = _simulate(Planned(prepared, execution.read_only(plan.launch)), Options(tracing, seconds))
        except KernelFault as simulated:
            return KernelFault(f"{fault}\nThe simulator finds:\n{simulated.finding or simulated}", simulated.finding)
        except Error:
            continue
        errors = [finding for finding in session.trace().findings if finding.severity == "error"] if tracing else []
        if not errors:
            break
        finding = min(errors, key=lambda finding: finding.kind not in ("out-of-bounds", "misaligned"))
        return KernelFault(f"{fault}\nThe simulator finds:\n{finding}", finding)
    return fault


def _limit(options: Mapping[str, Any]) -> dict[str, Any]:
    """The simulator can tell a long launch from one that is stuck, so by default it ends only the second."""
    return {"seconds" if "timeout" in options else "patience": _timeout(options, "sim")}


def _timeout(options: Mapping[str, Any], kind: str) -> float | None:
    seconds = options.get("timeout", _TIMEOUTS[kind])
    if seconds is None:
        return None
    is_number = isinstance(seconds, numbers.Real)
    if not (is_number and seconds > 0):
        raise LaunchError(f"timeout={seconds!r} must be a number of seconds above 0, or None for no limit.")
    return float(seconds) if seconds < _FOREVER else None


def _count(name: str, value: Any, default: int, least: int) -> int:
    if value is None:
        return default
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise LaunchError(f"{name}={value!r} must be a whole number, at least {least}.")
    return int(value)
