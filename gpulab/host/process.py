"""A child process whose output streams, which ends on time, and which leaves nothing behind."""

import codecs
import os
import selectors
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import Any

from gpulab.model.errors import KernelTimeout, Unavailable
from gpulab.model.launch import Launcher

MAX_OUTPUT = 1 << 20  # characters kept of each stream; the rest is read and dropped
_READ_AHEAD = 1 << 18

OutputHandler = Callable[[str, str], None]  # told "stdout" or "stderr", and the text


@dataclass(frozen=True)
class Command:
    """What to run, and how. `environment` is added to this process's own."""

    arguments: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    timeout: float | None = None
    on_output: OutputHandler | None = None
    cwd: str | None = None
    launcher: Launcher = field(kw_only=True)
    patience: float | None = field(default=None, kw_only=True)  # seconds in which it prints nothing and calls nothing


class Ended(Exception):
    """The child ended, or closed its channel, while the server waited for it."""


class Channel:
    """The server's end of a process's socket. If that does not block, `until_ready` waits for an event of it."""

    def __init__(self, connection: socket.socket, until_ready: Callable[[int], None] = lambda event: None) -> None:
        self._socket, self._until_ready, self.has_ended = connection, until_ready, False
        self._received, self._ahead = bytearray(), memoryview(bytearray(_READ_AHEAD))

    def _read(self, buffer: memoryview) -> int:
        self._until_ready(selectors.EVENT_READ)
        with suppress(ConnectionError):
            if count := self._socket.recv_into(buffer):
                return count
        self.has_ended = True
        raise Ended

    def receive_into(self, buffer: memoryview) -> None:
        """Fill the buffer from the channel."""
        count = min(len(buffer), len(self._received))
        buffer[:count] = self.receive(count)
        while count < len(buffer):
            count += self._read(buffer[count:])

    def receive(self, size: int) -> bytes:
        """It reads ahead, so that most requests take one call of the system."""
        while len(self._received) < size:
            self._received += self._ahead[: self._read(self._ahead)]
        taken, self._received = self._received[:size], self._received[size:]
        return bytes(taken)

    def send(self, data: bytes | memoryview, file: int | None = None) -> None:
        """Write to the channel, passing a file descriptor with the first byte."""
        rest = memoryview(data)
        while len(rest):
            try:
                count = self._socket.send(rest) if file is None else socket.send_fds(self._socket, [rest], [file])
                rest, file = rest[count:], None
            except BlockingIOError:
                self._until_ready(selectors.EVENT_WRITE)
            except ConnectionError:
                self.has_ended = True
                raise Ended from None


class _Stream:
    """One of the child's outputs, decoded as it arrives."""

    def __init__(self, name: str, on_output: OutputHandler | None) -> None:
        self.name, self.on_output = name, on_output
        self.parts: list[str] = []
        self.room = MAX_OUTPUT
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def add(self, data: bytes) -> None:
        if self.room < 0:
            return
        text = self.decoder.decode(data, final=not data)
        if len(text) > self.room:
            text = f"{text[: self.room]}\n[gpulab dropped the output after {MAX_OUTPUT:,} characters]\n"
        self.room -= len(text)
        self.parts.append(text)
        if self.on_output and text:
            self.on_output(self.name, text)


def _terminal() -> tuple[int, int]:
    """A pseudo-terminal if there is one: C holds back what it writes to a pipe, and loses it in a crash."""
    import tty

    try:
        ours, theirs = os.openpty()
    except OSError:
        return os.pipe()
    tty.setraw(theirs)
    return ours, theirs


class Child:
    """Leaving the block of `cleanup`, for any reason, kills the child and all that it started."""

    def __init__(self, command: Command, cleanup: ExitStack, channel: bool) -> None:
        self._command = command
        self._has_channel = channel
        self._streams = {name: _Stream(name, command.on_output) for name in ("stdout", "stderr")}
        self._deadline = time.monotonic() + (float("inf") if command.timeout is None else command.timeout)
        self._last_sign = time.monotonic()
        self._selector = cleanup.enter_context(selectors.DefaultSelector())
        with ExitStack() as given:
            options: dict[str, Any] = {"env": {**os.environ, **command.environment}, "cwd": command.cwd, "pass_fds": ()}
            options["env"].pop("GPULAB_SOCKET", None)
            options["stdin"] = given.enter_context(TemporaryFile())
            options["stdin"].write(command.stdin)
            options["stdin"].seek(0)
            for name, (ours, theirs) in {"stdout": _terminal(), "stderr": os.pipe()}.items():
                cleanup.callback(os.close, ours)
                given.callback(os.close, theirs)
                self._selector.register(ours, selectors.EVENT_READ, self._streams[name])
                options[name] = theirs
            if channel:
                self._socket, far = socket.socketpair()
                cleanup.enter_context(self._socket).setblocking(False)
                self.channel = Channel(self._socket, self._await_channel)
                self._awaited = self._selector.register(self._socket, selectors.EVENT_READ).events
                options["pass_fds"] = (given.enter_context(far).fileno(),)
                options["env"]["GPULAB_SOCKET"] = str(far.fileno())
            try:
                self._process: subprocess.Popen[bytes] = command.launcher(
                    list(command.arguments), start_new_session=True, **options
                )
            except OSError as error:
                raise Unavailable(
                    f"The program was built but cannot start: {error}. If gpulab's cache is on a disk that "
                    "forbids running programs, set GPULAB_CACHE to a folder on another."
                ) from None
            cleanup.callback(self._kill)
            self._guard(cleanup)

    def _guard(self, stack: ExitStack) -> None:
        """Start a shell that kills the child if this process dies first, as when a notebook is restarted."""
        script = ["/bin/sh", "-c", 'read _; kill -9 "-$0"', str(self._process.pid)]
        guard = subprocess.Popen(script, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
        stack.enter_context(guard)
        stack.callback(guard.kill)

    def _kill(self) -> None:
        if self._process.returncode is None:  # not yet reaped, so its number is still its own
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()

    def _has_exited(self) -> bool:
        return os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _pump(self, seconds: float) -> list[_Stream | None]:
        """Pass on the output that is ready. Returns what was ready, with None for the channel."""
        now, patience = time.monotonic(), self._command.patience
        if now > self._deadline:
            raise KernelTimeout(
                f"The program did not end within {self._command.timeout:g} s, so it was stopped. "
                "Look for a loop that never ends, or pass a larger timeout=."
            )
        ready = [key for key, _ in self._selector.select(seconds)]
        if ready:
            self._last_sign = now
        elif patience is not None and now > self._last_sign + patience:
            raise KernelTimeout(
                f"The program printed nothing and did not use the simulator for {patience:g} s, so it was stopped. "
                "Look for a loop that never ends, or pass timeout=None."
            )
        for key in ready:
            if key.data is not None:
                try:
                    data = os.read(key.fd, 1 << 16)
                except OSError:  # how a terminal says that its other end is closed
                    data = b""
                key.data.add(data)
                if not data:
                    self._selector.unregister(key.fd)
        return [key.data for key in ready]

    def _await_channel(self, event: int) -> None:
        self._last_sign = time.monotonic()  # the server's own time does not count
        if event != self._awaited:
            self._awaited = self._selector.modify(self._socket, event).events
        while None not in self._pump(0.05):
            if self._has_exited():
                raise Ended

    def wait(self) -> int:
        """Stream the output to its end, and return the exit status: negative for a signal."""
        if self._has_channel:
            self._selector.unregister(self._socket)
        while not self._has_exited():
            self._pump(0.05 if self._selector.get_map() else 0.002)
        self._kill()
        until = time.monotonic() + 1  # a process that left the group may hold an output open
        while self._selector.get_map() and time.monotonic() < until:
            self._pump(0.05)
        return self._process.returncode

    def output(self, name: str) -> str:
        return "".join(self._streams[name].parts)
