"""Runs untrusted code with no network, no view of private files, and limits. docs/grading.md says what is promised."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache as remembered
from pathlib import Path
from typing import Any

from gpulab import toolchains
from gpulab.model.errors import Unavailable
from gpulab.toolchains import cache
from gpulab_grader.exercise.errors import Misuse
from gpulab_grader.sandbox import seccomp, visible
from gpulab_grader.sandbox.watchdog import USUAL_LIMITS, Limits, Watchdog

__all__ = ["BUBBLEWRAP", "KINDS", "USUAL_LIMITS", "Limits", "Sandbox", "Watchdog", "choose"]

KINDS = ("auto", "bubblewrap", "landlock", "user", "none")
BUBBLEWRAP = toolchains.Toolchain("bubblewrap", ("bubblewrap >=0.8,<1",), "confine handed-in code", ("bin/bwrap",))
_CONFINE = Path(__file__).resolve().with_name("confine.py")
_UNWATCHED = 60  # times the time limit on a core ends a process whose watchdog was killed with the judge
_USERS = range(60_600, 61_100)  # numbers that neither Debian nor systemd hands out


class Sandbox:
    """A scratch folder, and the processes confined to it. Leaving the `with` block removes both."""

    def __init__(
        self, kind: str, private: Iterable[str | Path] = (), limits: Limits = USUAL_LIMITS, scratch: Path | None = None
    ) -> None:
        self.kind, self.limits = kind, limits
        self._watchdogs: list[Watchdog] = []
        compiled = cache.directory(cache.COMPILED)
        self._private = sorted({Path(path).resolve() for path in (*private, compiled) if os.path.exists(path)})
        self._user = secrets.choice(_USERS)
        self.scratch = (scratch or Path(tempfile.mkdtemp(prefix="gpulab-sandbox-"))).resolve()
        (self.scratch / "packages").mkdir()
        for name, folder in visible.PACKAGES.items():  # in a checkout, the folder above them holds the solutions
            (self.scratch / "packages" / name).symlink_to(folder)
        if kind == "user":
            compiled.chmod(0o700)
            for path in (self.scratch, *self.scratch.iterdir()):
                os.chown(path, self._user, self._user)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *error: object) -> None:
        for watchdog in self._watchdogs:
            watchdog.stop()
        try:
            shutil.rmtree(self.scratch)
        except FileNotFoundError:
            pass  # whoever lent the folder has removed it
        except (OSError, RecursionError):  # folders made unreadable, or nested thousands deep
            subprocess.run(["chmod", "-R", "u+rwx", self.scratch], capture_output=True, check=False)
            subprocess.run(["rm", "-rf", self.scratch], capture_output=True, check=False)

    def empty(self) -> None:
        """Remove all that its processes have written."""
        for entry in os.scandir(self.scratch):
            if entry.name != "packages":
                (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)

    def start(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        read: Sequence[Path] = (),
        forks: bool = True,
        gpu: bool = False,
        **options: Any,
    ) -> Watchdog:
        """`subprocess.Popen`, confined and watched. It may also read `read`."""
        limits = {"RLIMIT_CORE": 0, "RLIMIT_NOFILE": 512, "RLIMIT_FSIZE": self.limits.disk * 2}
        limits["RLIMIT_DATA"] = self.limits.memory * (16 if gpu else 2)  # drivers reserve far more than they touch
        limits["RLIMIT_CPU"] = int(self.limits.seconds * _UNWATCHED)
        if self.kind != "landlock":  # elsewhere the count would take in all of the user's other processes
            limits["RLIMIT_NPROC"] = self.limits.threads * 2
        # The libraries that a runtime asks for must not be loaded before the walls are up.
        environment = visible.environment(self.scratch, env or {})
        late = {name: environment.pop(name) for name in ("LD_PRELOAD", "LD_AUDIT") if name in environment}
        policy: dict[str, Any] = {"limits": limits, "forks": forks, "environment": late}
        devices = visible.gpu_devices() if gpu else []
        wrapper = getattr(self, f"_use_{self.kind}")(policy, [*visible.readable(), *read], devices)
        confine = [sys.executable, "-E", "-S", "-B", str(_CONFINE), json.dumps(policy)]
        options = {"stdin": subprocess.DEVNULL, **options, "cwd": self.scratch, "start_new_session": True}
        process = subprocess.Popen([*wrapper, *confine, *command], env=environment, **options)
        self._watchdogs.append(Watchdog(process, self.scratch, self.limits))
        return self._watchdogs[-1]

    def _use_bubblewrap(self, policy: dict[str, Any], readable: list[Path], devices: list[str]) -> list[str]:
        command = [_bubblewrap() or "bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
        for path in readable:
            target = path.resolve()
            command += ["--ro-bind" if path == target else "--symlink", str(target), str(path)]
        inside = [secret for secret in self._private if any(map(secret.is_relative_to, readable))]
        for secret in inside:
            if not any(other in secret.parents for other in inside):
                hide = ["--tmpfs", str(secret), "--remount-ro"] if secret.is_dir() else ["--ro-bind", os.devnull]
                command += [*hide, str(secret)]
        command += [word for device in devices for word in ("--dev-bind", device, device)]
        scratch = str(self.scratch)
        return [*command, "--bind", scratch, scratch, "--chdir", scratch, "--remount-ro", "/dev", "--remount-ro", "/"]

    def _use_landlock(self, policy: dict[str, Any], readable: list[Path], devices: list[str]) -> list[str]:
        real = sorted({path.resolve() for path in readable})
        policy["landlock"] = {
            "listed": [str(path) for path in real if any(path in secret.parents for secret in self._private)],
            "read": [*map(str, visible.without(real, self._private)), *visible.PROC, "/proc/self"],
            "write": [str(self.scratch), *visible.DEVICES, *devices, "/proc/self/task"],  # threads name themselves
        }
        return []

    def _use_user(self, policy: dict[str, Any], readable: list[Path], devices: list[str]) -> list[str]:
        policy["user"] = {"user": self._user, "private": list(map(str, self._private))}
        return []


def _bubblewrap() -> str | None:
    prefix = toolchains.find(BUBBLEWRAP)
    return shutil.which("bwrap") or (str(prefix / "bin" / "bwrap") if prefix else None)


@remembered
def obstacle(kind: str) -> str | None:
    """Why this kind of sandbox does not work here. It is found out by trying."""
    if sys.platform != "linux" or os.uname().machine not in seccomp.MACHINES:
        return "it needs Linux on x86-64 or AArch64"
    if kind == "user" and os.geteuid() != 0:
        return "only root can change to another user"
    if kind == "bubblewrap" and not _bubblewrap():
        return "bwrap is not installed"
    with Sandbox(kind) as sandbox:
        trial = sandbox.start(["/bin/sh", "-c", ":"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).process
        complaint = trial.communicate()[1].decode("utf-8", "replace").strip()
    return (complaint or f"its trial ended with status {trial.returncode}") if trial.returncode else None


def choose(kind: str = "auto") -> str:
    """The kind to use: for "auto", the first that works. Raises `Unavailable`; it never falls back on "none"."""
    if kind not in KINDS:
        raise Misuse(f"There is no sandbox called {kind!r}. Choose from: {', '.join(KINDS)}.")
    if kind == "none":
        return kind
    candidates = ("bubblewrap", "landlock") if kind == "auto" else (kind,)
    if working := next((each for each in candidates if not obstacle(each)), None):
        return working
    if "bubblewrap" in candidates and BUBBLEWRAP.supported and not _bubblewrap():
        with suppress(Unavailable):  # the refusal below says that it is not installed
            toolchains.ensure(BUBBLEWRAP)
            obstacle.cache_clear()
            return choose(kind)
    reasons = "; ".join(f"{each}: {obstacle(each)}" for each in candidates)
    raise Unavailable(
        f"No sandbox works here ({reasons}), so handed-in code would run with all of your rights. "
        "If the code is your own, or you accept that risk, pass `--sandbox none`."
    )
