"""Python's half of native/runner/main.cpp, which calls a kernel's host function in a process of its own."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, field
from subprocess import CompletedProcess
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpulab import host, worker
from gpulab.dialects.base import Compiled
from gpulab.dialects.sycl import building, runtime
from gpulab.host.process import OutputHandler
from gpulab.host.protocol import MalformedRequest, Reply, Words
from gpulab.host.sharing import shared_bytes
from gpulab.model.device import Device
from gpulab.model.errors import KernelFault, LaunchError
from gpulab.model.findings import Finding
from gpulab.model.launch import Launch
from gpulab.toolchains import disk

_LAUNCH_REFUSED = 71  # the runner's exit status


class Array(NamedTuple):
    """Memory that the runner copies to the device."""

    bytes: NDArray[np.uint8]
    restored: bool  # before each run
    returned: bool  # at the end


@dataclass
class FunctionCall:
    """What the runner asks for, and what it reports."""

    compiled: Compiled
    launch: Launch
    # For each argument, 0 and its value; or the number of an array, counting from 1, and an offset into that.
    arguments: Sequence[tuple[int, bytes]]
    arrays: Sequence[Array] = ()
    runs: int = 1
    flush_bytes: int = 0
    seconds: list[float] = field(default_factory=list)
    copy_seconds: float | None = None  # None until the results are back
    results: Sequence[NDArray[np.uint8]] = ()  # each array, in memory that is shared with the runner

    def run(
        self, device: Device, server: host.Server, timeout: float | None = None, on_output: OutputHandler | None = None
    ) -> CompletedProcess[str]:
        """Start the runner, in a folder that holds nothing else."""
        server.handlers |= {"arguments": (self._arguments, 0), "ran": (self._ran, 1), "results": (self._results, 1)}
        executable, builder = map(self.compiled.products.get, building.product_names(device))
        assert isinstance(executable, bytes) and self.launch.launcher
        environment = runtime.environment(device, str(builder)) | {"GPULAB_SYCL_FUNCTION": "1"}
        with disk.temporary_folder() as folder:
            (folder / "program").write_bytes(executable)
            (folder / "program").chmod(0o755)
            command = [str(folder / "program")], environment, b"", timeout, on_output, str(folder)
            return host.run(host.Command(*command, launcher=self.launch.launcher), server)

    def raise_if_failed(self, ended: CompletedProcess[str], place: str, notes: Sequence[Finding]) -> None:
        if ended.returncode == 0:
            return
        # The bridge's explanation says more than the exception that SYCL makes of it.
        said = "\n".join([note.message for note in notes] or ended.stderr.strip().splitlines()[-5:])[:2000]
        name = self.compiled.signature.name
        if ended.returncode == _LAUNCH_REFUSED:
            raise LaunchError(f"{name} submitted a kernel that {place} cannot launch. {said}")
        if ended.returncode == -signal.SIGSEGV and not notes:
            said = "It used memory that is not its own. Check each index. Only kernels can read or write its arrays."
        how = f"was killed ({signal.strsignal(-ended.returncode)})" if ended.returncode < 0 else "failed"
        raise KernelFault(f"{name} {how} on {place}. {said}".strip())

    def _arguments(self, words: Words, data: bytes) -> Reply:
        if self.results:  # it has asked before
            raise MalformedRequest
        ends = np.cumsum([0, *(array.bytes.size for array in self.arrays)]).tolist()
        whole, file = shared_bytes(size := max(ends[-1], 1))
        self.results = np.split(whole, ends[1:])
        numbers = [self.runs, self.flush_bytes, size, len(self.arrays)]
        for array, shared in zip(self.arrays, self.results, strict=False):
            shared[:] = array.bytes
            numbers += array.bytes.size, array.restored, array.returned
        numbers.append(len(self.arguments))
        for number, value in self.arguments:
            numbers += number, len(value)
        values = b"".join(value for _, value in self.arguments)
        return Reply(tuple(numbers), values + str(self.compiled.products["caller"]).encode("ascii"), file=file)

    def _ran(self, words: Words, data: bytes) -> Reply:
        if len(self.seconds) == self.runs:
            raise MalformedRequest
        self.seconds.append(words[0] / 1e9)
        worker.start_clock()  # the timeout is for each run
        return Reply()

    def _results(self, words: Words, data: bytes) -> Reply:
        if len(self.seconds) < self.runs:
            raise MalformedRequest
        self.copy_seconds = words[0] / 1e9
        return Reply()
