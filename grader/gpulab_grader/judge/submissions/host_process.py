"""What every submission with host code shares: it is built into a whole CUDA program, which runs once for each case."""

import os
import stat
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gpulab import dialects, host, sim
from gpulab.host.protocol import Reply, Words
from gpulab.model.device import Device
from gpulab.model.errors import KernelFault, LaunchError, Unavailable
from gpulab.model.launch import Launcher
from gpulab.runtime import programs
from gpulab.runtime.pipeline import Pipeline
from gpulab_grader.exercise import host_launches, on_disk
from gpulab_grader.exercise.authoring import Run
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.problems import Arrays, Problem
from gpulab_grader.exercise.projects import Name, Project
from gpulab_grader.judge.submissions.base import LibraryListener, NoAnswer, Outcome, Submission

_DEVICE_MEMORY = 512 << 20
_ON_NO_GPU = 1 << 38  # bytes: such a size is a mistake


class HostProcess(Submission):
    """The trace names arrays as the learner's kernels do, so it is not tied to the problem's."""

    has_host_code = True

    def __init__(self, folder: Folder, project: Project, pipeline: Pipeline, units: Sequence[Name], start: str) -> None:
        super().__init__(folder, project, pipeline)
        self.source, self._start = programs.checked(project.source(units), "cuda"), start
        self._built: dict[str, Path] = {}

    def _build(self, problem: Problem, device: Device) -> Path:
        """The program's folder."""
        return self.pipeline.build_program(self.source, device)

    @abstractmethod
    def _input(self, problem: Problem) -> Run:
        """What the process is given."""

    @abstractmethod
    def _output(self, problem: Problem, folder: Path, printed: str, status: int) -> Arrays:
        """The arrays as the process has left them. Raises `NoAnswer`."""

    @property
    def host_names(self) -> frozenset[str]:
        return host_launches.reach(self._project, self._start)

    def simulate_in(self, session: "sim.Session", problem: Problem, listener: LibraryListener | None = None) -> Outcome:
        with self._set_up(problem, sim.SIMULATOR) as (args, stdin, folder, launcher):
            startup = dialects.programs("cuda").startup(self.source, self._built["sim"], sim.SIMULATOR)
            assert startup.load
            arguments = [*startup.arguments, *args]
            command = host.Command(arguments, startup.environment, stdin, cwd=str(folder), launcher=launcher)
            server = host.SimulatorServer(session, startup.load, startup.locate, _DEVICE_MEMORY)
            if listener:
                _tell_of_libraries(server, listener)
            ended = host.run(command, server)
            return Outcome(self._output(problem, folder, ended.stdout, ended.returncode))

    def run(self, problem: Problem, device: Device, timed: bool = False) -> Outcome:
        with self._set_up(problem, device) as (args, stdin, folder, launcher):
            result = programs.execute(
                self.source,
                "cuda",
                self._built[device.kind],
                device,
                launcher,
                args=args,
                trace=device.kind == "sim",
                stdin=stdin,
                cwd=str(folder),
                instructions=self.exercise.instructions,
                memory_limit=_DEVICE_MEMORY,
            )
            _check_calls(result)
            try:
                after = self._output(problem, folder, result.stdout, result.returncode)
            except NoAnswer as error:
                _check_calls(result, warnings_too=True)
                raise NoAnswer(f"{error}\n{result.stderr[-500:]}".strip()) from None
        notes = tuple(str(note) for note in result.notes if note.kind == "limitation" or not result.trace)
        return Outcome(after, result.trace, transfers=_transfers(result), notes=notes, own_launch=True)

    @contextmanager
    def _set_up(self, problem: Problem, device: Device) -> Iterator[tuple[list[str], bytes, Path, Launcher]]:
        """Its arguments, its input, a working folder with its files, and the way to start it."""
        if device.kind not in self._built:
            self._built[device.kind] = self._build(problem, device)
        given = self._input(problem)
        with TemporaryDirectory(prefix="gpulab-") as folder, self.pipeline.launcher(device) as launcher:
            on_disk.write_files(Path(folder), given.files)
            yield list(map(str, given.args)), on_disk.as_bytes(given.stdin), Path(folder), launcher


def _tell_of_libraries(server: host.SimulatorServer, listener: LibraryListener) -> None:
    handle, count = server.handlers["library"]

    def library(words: Words, name: bytes) -> Reply:
        listener(bool(words))
        return handle(words, name)

    server.handlers["library"] = library, count


def _check_calls(result: programs.Result, warnings_too: bool = False) -> None:
    """A refusal that the program expects is only a warning, and costs nothing if it goes on to give its answer."""
    notes, refused = "\n".join(map(str, result.notes)), [call for call in result._calls if not call.ok]
    has_crashed = result.returncode < 0 or 128 < result.returncode < 160
    grave = [note for note in result.notes if warnings_too or note.severity == "error"]
    if refused and refused[0].kind == "allocate" and 0 < refused[0].nbytes < _ON_NO_GPU:
        raise Unavailable(notes or "The simulator has too little memory for this program.")
    if not has_crashed and not (refused and grave):
        return
    if grave and grave[0].kind == "failed-launch":
        raise LaunchError(notes)
    raise KernelFault(notes or "The program crashed.")


def read_plain(folder: Path, name: str, most: int) -> bytes | None:
    """The start of a file that a process wrote. None unless it is a plain one: a link could lead out of the sandbox."""
    path = folder.resolve() / name
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            is_plain = stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1 and path.resolve() == path
            return file.read(min(most, facts.st_size)) if is_plain else None
    except OSError:
        return None


def _transfers(result: programs.Result) -> dict[str, int]:
    counts: dict[str, int] = {}
    for place, direction in (("device", "host-to-device"), ("host", "device-to-host")):
        sizes = [call.nbytes for call in result._calls if call.kind == "copy" and call.detail == direction]
        counts |= {f"copies_to_{place}": len(sizes), f"bytes_to_{place}": sum(sizes)}
    kinds = [call.kind for call in result._calls if call.addresses]
    return counts | {"leaked_allocations": kinds.count("allocate") - kinds.count("free")}
