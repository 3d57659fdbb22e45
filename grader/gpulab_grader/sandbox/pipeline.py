"""The launch pipeline for code that is not trusted. Nothing that comes out of the sandbox is believed unchecked."""

import json
import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from gpulab import dialects
from gpulab.dialects import transport
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.model import errors
from gpulab.model.device import Device
from gpulab.model.launch import Launch, Launcher
from gpulab.model.source import Source
from gpulab.runtime import execution
from gpulab.runtime.pipeline import Pipeline, Planned
from gpulab.toolchains import cache
from gpulab_grader.exercise.languages import LANGUAGES
from gpulab_grader.exercise.on_disk import write_files
from gpulab_grader.sandbox import Limits, Sandbox, Watchdog, child, choose
from gpulab_grader.sandbox.watchdog import DEVICE_SECONDS, KILLED, stopped, time_limited, watching

if TYPE_CHECKING:
    from gpulab.timing.assembling import Resources

TRUSTED = Pipeline(time_limited)  # for a learner's own cell, or a teacher's solution
_SLOW_COMPILERS = 6  # how many times longer a whole C++ compiler may take
_LONGEST_REPLY, _LONGEST_MESSAGE = 128 << 20, 4000
_PLAIN_ERRORS = (errors.NeedsInstance, errors.LaunchError, errors.KernelFault, errors.NotSimulated, errors.Unavailable)

T = TypeVar("T")


class _Child:
    """A process that serves `child` in a sandbox of its own."""

    def __init__(self, sandbox: Sandbox, dialect: str, gpu: bool, read: Sequence[Path]) -> None:
        self.sandbox, self.gpu = sandbox, gpu
        self.only_compiled = not read  # so no handed-in code has run in it, and it can read none
        self.busy = False  # it owes a reply
        with ExitStack() as cleanup:
            cleanup.enter_context(sandbox)
            command = [sys.executable, "-P", "-c", f"from {child.__name__} import serve; serve({dialect!r})"]
            pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            forks = LANGUAGES[dialect].starts_compilers or gpu
            self.watchdog = sandbox.start(command, read=read, gpu=gpu, forks=forks, **pipes)
            process = self.watchdog.process
            assert process.stdin and process.stdout and process.stderr
            for pipe in (process.stdin, process.stdout, process.stderr):
                cleanup.callback(_close, pipe)
            self.watchdog.restart_clock(60)
            if not process.stdout.readline():  # it has seen nothing of the submission yet, so the fault is ours
                complaint = process.stderr.read(_LONGEST_MESSAGE).decode("utf-8", "replace").strip()
                raise errors.Unavailable(f"The {sandbox.kind} sandbox did not start: {complaint}")
            self.end = cleanup.pop_all().close


# Compilers' processes that wait for the next submission, since starting one costs more than all else in a grading.
Spares = dict[object, _Child]


@contextmanager
def opened(
    kind: str, private: Sequence[str | Path], limits: Limits, spares: Spares | None = None
) -> Iterator[Pipeline]:
    """The pipeline for one submission, in the kind of sandbox that `--sandbox` names."""
    with ExitStack() as stack:
        yield TRUSTED if kind == "none" else _Sandboxed(stack, choose(kind), private, limits, spares)


def on_disk(source: Source, pipeline: Pipeline) -> Source:
    """The source, with copies of its files in a folder that the pipeline's compilers can read."""
    write = partial(write_files, files={name: text for name, text in source.all_files if name and name[:2] != ".."})
    if not isinstance(pipeline, _Sandboxed):
        return source._replace(folder=str(cache.cached_folder("answers", (source.all_files,), write)))
    write(folder := pipeline.readable_folder())
    return source._replace(folder=str(folder))


def assembled(pipeline: Pipeline, ptx: str, entry: str, capability: tuple[int, int]) -> "Resources":
    """What `assembling.resources` gives, from the pipeline's compilers."""
    from gpulab.timing import assembling

    if not isinstance(pipeline, _Sandboxed):
        return assembling.resources(ptx, entry, capability)
    figures = pipeline._build(dict, child.assemble, ptx, entry, capability)
    return msgspec.convert(figures, assembling.Resources)


class _Sandboxed(Pipeline):
    """It has `child` take the steps that could do harm. Its processes and its files end with `stack`."""

    def __init__(
        self, stack: ExitStack, kind: str, private: Sequence[str | Path], limits: Limits, spares: Spares | None
    ) -> None:
        super().__init__(self._confined)
        self._kind, self._private, self._limits, self._spares = kind, private, limits, spares
        self._built = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpulab-built-")))
        self._child: _Child | None = None
        stack.callback(self._release_child)
        self._entered: Device | None = None
        self._readable: list[Path] = []
        self._dialect = "cuda"
        self._lent: dict[str, bytes] = {}  # the cache's builds of this one source; the sandbox cannot read the cache
        self._prepared: dict[Any, Compiled] = {}
        self._stopped: errors.Error | None = None  # a build that passed a limit is not tried again for each case

    def readable_folder(self) -> Path:
        """A new one, for this submission's compilers."""
        self._end_child()
        self._readable.append(self._new_folder(0o755))
        return self._readable[-1]

    def _new_folder(self, mode: int) -> Path:
        """Code may run as another user."""
        self._built.chmod(0o711)
        (folder := Path(tempfile.mkdtemp(dir=self._built))).chmod(mode)
        return folder

    def compile(self, source: Source, dialect: str, name: str | None = None) -> list[Compiled]:
        def decode(texts: Any) -> list[Compiled]:
            return [_rebuilt(text, source, dialect) for text in texts]

        self._dialect, hooks = dialect, dialects.kernels(dialect)
        self._lent = hooks.build_cache.lend(source) if hooks.build_cache else {}
        if not self._lent:
            hooks.warm()  # what the sandbox builds is lost with it
        return self._build(decode, child.compile, source, dialect, name, self._lent)

    def prepare(self, compiled: Compiled, launch: Launch, device: Device, tracing: bool) -> Compiled:
        decode = partial(_rebuilt, source=compiled.source, dialect=compiled.dialect)
        types = [(type(value), getattr(value, "dtype", None), np.ndim(value)) for value in launch.arguments]
        key, gpu = (compiled.source, compiled.signature.name, device.kind, tracing, *types), device.kind == "gpu"
        if self._stopped:
            raise self._stopped
        if key not in self._prepared:
            try:
                self._prepared[key] = self._build(
                    decode, child.prepare, compiled, launch, device, tracing, self._lent, gpu=gpu
                )
            except (errors.KernelTimeout, errors.KernelFault) as error:
                self._stopped = error
                raise
        return self._prepared[key]

    def run(self, plan: Planned, device: Device, timing: Timing, timeout: float | None) -> tuple[Outcome, str]:
        compiled, launch = plan
        if LANGUAGES[compiled.dialect].contained:
            return execution.run(compiled, launch, device, timing, timeout)
        if LANGUAGES[compiled.dialect].host_code:  # all that the dialect does here is to start the executable
            with self.launcher(device) as launcher:
                confined = replace(launch, launcher=launcher)
                return dialects.kernels(compiled.dialect).run(compiled, confined, device, timing), ""

        def decode(reply: Any) -> tuple[Outcome, str]:
            seconds, contents = msgspec.convert(reply, tuple[float, list[bytes]])
            arrays = [value for value in launch.arguments if isinstance(value, np.ndarray)]
            for array, data in zip(arrays, contents, strict=True):
                array[...] = np.frombuffer(data, array.dtype).reshape(array.shape)
            return Outcome((seconds,)), ""

        gpu = device.kind == "gpu"
        if self._entered != device:
            self._ask(str, child.enter, (compiled.dialect, device), self._limits.seconds, gpu)
            self._entered = device
        try:
            return self._ask(decode, child.run, (compiled, launch, device, timing), self._limits.seconds, gpu)
        except errors.KernelFault:
            self._end_child()  # a fault spoils the device's context
            raise

    def build_program(self, source: Source, device: Device) -> Path:
        def decode(files: Any) -> Path:
            folder = self._new_folder(0o711)
            for name, data in msgspec.convert(files, dict[str, bytes]).items():
                (folder / Path(name).name).write_bytes(data)
                (folder / Path(name).name).chmod(0o755)
            return folder

        from gpulab.dialects.cuda import programs

        programs.setup()  # what the sandbox builds is lost with it
        return self._build(decode, child.build_program, source, device)

    def _confined(self, device: Device) -> AbstractContextManager[Launcher]:
        """Host code starts in a sandbox whose scratch folder is its working one, which must be fresh."""

        def start(stack: ExitStack, command: Sequence[str], cwd: str, **options: Any) -> Watchdog:
            limits = replace(self._limits, seconds=min(self._limits.seconds, DEVICE_SECONDS))
            sandbox = stack.enter_context(Sandbox(self._kind, self._private, limits, Path(cwd)))
            return sandbox.start(command, read=[self._built], forks=False, gpu=device.kind == "gpu", **options)

        return watching(start)

    def _build(self, decode: Callable[[Any], T], step: Callable[..., Any], *arguments: Any, gpu: bool = False) -> T:
        """Nothing can be installed from inside the sandbox, so if a tool is missing, set up and ask again."""
        slow = step is child.build_program or LANGUAGES[self._dialect].host_code
        seconds = self._limits.seconds * (_SLOW_COMPILERS if slow else 1)
        try:
            return self._ask(decode, step, arguments, seconds, gpu)
        except errors.NotSimulated:
            raise
        except errors.Unavailable:
            self._end_child()
            dialects.get(self._dialect).setup()
            return self._ask(decode, step, arguments, seconds, gpu)

    @property
    def _walls(self) -> object:
        """All that makes one child differ from another."""
        return self._kind, self._dialect, self._limits, frozenset(map(str, self._private))

    def _end_child(self) -> None:
        if self._child:
            self._child.end()
        self._child = self._entered = None

    def _release_child(self) -> None:
        """One that has only compiled may serve the next submission, once nothing of this one is left to #include."""
        spare = self._child
        if self._spares is not None and spare and spare.only_compiled and not (spare.gpu or spare.busy):
            with suppress(OSError):
                spare.sandbox.empty()
                self._child = self._spares.get(self._walls)
                self._spares[self._walls] = spare
        self._end_child()

    def _child_for(self, step: Callable[..., Any], gpu: bool) -> _Child:
        if not (self._child or self._readable) and self._spares and (spare := self._spares.pop(self._walls, None)):
            self._child = spare
            if spare.watchdog.process.poll() is not None:
                self._end_child()
        if not self._child or self._child.gpu < gpu:
            self._end_child()
            self._child = _Child(Sandbox(self._kind, self._private, self._limits), self._dialect, gpu, self._readable)
        compiles = (
            step in (child.compile, child.prepare, child.assemble) and not LANGUAGES[self._dialect].runs_to_compile
        )
        self._child.only_compiled &= compiles
        return self._child

    def _ask(
        self, decode: Callable[[Any], T], step: Callable[..., Any], arguments: Any, seconds: float, gpu: bool
    ) -> T:
        """Have the child call `step`, and `decode` its answer."""
        asked = self._child_for(step, gpu)
        watchdog, process, asked.busy = asked.watchdog, asked.watchdog.process, True
        assert process.stdin and process.stdout
        watchdog.restart_clock(seconds)
        with suppress(BrokenPipeError):
            pickle.dump((step, arguments), process.stdin)
            process.stdin.flush()
        line = process.stdout.readline(_LONGEST_REPLY)
        asked.busy = False
        watchdog.restart_clock(math.inf)
        limits, breach = replace(self._limits, seconds=seconds), None
        own_code = step is child.run or (
            step not in (child.enter, child.assemble) and LANGUAGES[self._dialect].runs_to_compile
        )
        try:
            reply = json.loads(line)
            if reply.get("error") == "MemoryError":
                self._end_child()
                raise stopped("memory", limits, own_code)
            if "error" in reply:
                raise _error(reply)
            return decode(reply["value"])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            with suppress(subprocess.TimeoutExpired):
                breach = "killed" if not line and process.wait(1) in KILLED else None
            self._end_child()
        if breach := watchdog.breach or breach:
            raise stopped(breach, limits, own_code)
        if not own_code:
            raise errors.Unavailable("The compiler crashed.")
        if step is child.run:
            raise errors.KernelFault("The process that ran the kernel crashed. Check each index.")
        raise errors.CompileError("The submission ended or disturbed the process that was compiling it.")


def _close(pipe: Any) -> None:
    with suppress(OSError):
        pipe.close()


def _rebuilt(text: str, source: Source, dialect: str) -> Compiled:
    return replace(transport.from_json(text), source=source, dialect=dialect)


def _error(reply: Mapping[str, Any]) -> errors.Error:
    kind, message = reply["error"], str(reply["message"])[:_LONGEST_MESSAGE]
    if plain := next((error for error in _PLAIN_ERRORS if error.__name__ == kind), None):
        return plain(message)
    line, cause, file = msgspec.convert(reply.get("place", (None, "", None)), tuple[int | None, str, str | None])
    return errors.CompileError(message, line, cause[:_LONGEST_MESSAGE], file)
