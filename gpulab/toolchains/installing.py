"""Install one toolchain: take its lock, run the download in a child process, and show how it goes.

The child keeps rattler's event loop out of the notebook's, and an interrupt can simply kill it.
"""

import codecs
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from gpulab.model.errors import Unavailable
from gpulab.model.notebook import in_notebook
from gpulab.toolchains import cache, network
from gpulab.toolchains.store import RECEIPT, Toolchain, WrongPlatform, find, this_platform, way_round

# What a failure's text may contain, and the kind of failure that it then is. The first match counts.
_SYMPTOMS = {
    "certificate": ("certificate", "unknownissuer"),
    "disk": ("too little room", "no space left", "quota", "permission denied", "read-only file system"),
    "unsolvable": ("cannot solve", "no candidates"),
    "offline": ("request", "connect", "dns", "timed out", "proxy", "http status", "could not find subdir"),
}
_ADVICE = {
    "offline": (
        "Connect to the internet and run `gpulab setup`. Behind a proxy set HTTPS_PROXY, and for a mirror of "
        "conda-forge set GPULAB_CHANNEL. With no network at all, set GPULAB_STORE to a folder that "
        "`gpulab setup --prefix` built."
    ),
    "certificate": "If your network inspects HTTPS, set SSL_CERT_FILE to its CA bundle. Then run `gpulab setup`.",
    "unsolvable": "The channel has no such versions for this machine. If GPULAB_CHANNEL names a mirror, try another.",
    "disk": "Free some space in {cache}, or set GPULAB_CACHE to another, writable folder. Then run `gpulab setup`.",
    "other": "Run `gpulab setup` to try again; the packages already downloaded are kept.",
}


def ensure(toolchain: Toolchain) -> Path:
    """The prefix, installed first if need be. Raises `Unavailable`."""
    if found := find(toolchain):
        return found
    if not toolchain.supported:
        lack = f"gpulab has no {toolchain.name} for {this_platform()}"
        raise WrongPlatform(f"{lack}, which it needs to {toolchain.purpose}. {way_round()}")
    prefix = cache.root() / cache.TOOLCHAINS / toolchain.folder_name
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with _locked(toolchain, prefix):
            if found := find(toolchain):
                return found
            for leftover in (prefix, *prefix.parent.glob(f".{prefix.name}.*.partial")):
                shutil.rmtree(leftover, ignore_errors=True)
            with cache.staged_folder(prefix) as staging:
                _fill(toolchain, staging, prefix)
    except OSError as error:
        raise _failure(toolchain, "disk", str(error)) from None
    return prefix


def _locked(toolchain: Toolchain, prefix: Path) -> AbstractContextManager[object]:
    """One installer at a time. The system frees the lock of a process that dies."""
    import filelock

    lock = filelock.FileLock(prefix.with_name(f".{prefix.name}.lock"))
    try:
        return lock.acquire(timeout=0)
    except filelock.Timeout:
        _say(f"Waiting for another notebook or terminal to finish installing {toolchain.name}.\n")
        return lock.acquire()


def _fill(toolchain: Toolchain, staging: Path, prefix: Path) -> None:
    _say(f"Looking up {toolchain.name} on conda-forge.\n")
    _download(toolchain, staging, prefix)
    if lacking := toolchain.lacks(staging):
        raise _failure(toolchain, "unsolvable", f"its packages hold no {', '.join(lacking)}")
    packages = sorted(json.loads(record.read_bytes())["fn"] for record in staging.glob("conda-meta/*.json"))
    receipt = {"version": 1, "specs": toolchain.specs, "packages": packages}
    (staging / RECEIPT).write_text(json.dumps(receipt, indent=1), encoding="utf-8")
    _say(f"Installed {toolchain.name}.\n")


def _download(toolchain: Toolchain, staging: Path, prefix: Path) -> None:
    """Run download.py, and pass on what it prints."""
    channel, environment = network.settings()
    request = {
        "title": f"{toolchain.name} to {toolchain.purpose}",
        "channel": channel,
        "specs": toolchain.specs,
        "staging": str(staging),
        "prefix": str(prefix),
        "downloads": str(cache.root() / cache.DOWNLOADS),
        "live": in_notebook() or (sys.stderr is not None and sys.stderr.isatty()),
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("download.py")), json.dumps(request)]
    pipe, environment["PYTHONIOENCODING"] = subprocess.PIPE, "utf-8:replace"
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=environment, bufsize=0) as child,
    ):
        try:
            assert child.stdout
            for text in codecs.iterdecode(iter(partial(child.stdout.read, 4096), b""), "utf-8"):
                _say(text)
            if child.wait() != 0:
                log.seek(0)
                reason = log.read().strip().rpartition("\n")[2] or "the download was stopped"
                kinds = (kind for kind, words in _SYMPTOMS.items() if any(word in reason.lower() for word in words))
                raise _failure(toolchain, next(kinds, "other"), reason[:600])
        finally:
            child.kill()
            child.wait()


def _failure(toolchain: Toolchain, kind: str, detail: str) -> Unavailable:
    specs = ", ".join(toolchain.specs)
    return Unavailable(
        f"gpulab needs {toolchain.name} ({specs}) to {toolchain.purpose}, and could not install it:\n"
        f"  {network.without_secrets(detail)}\n{_ADVICE[kind].format(cache=cache.root())}"
    )


def _say(text: str) -> None:
    """Progress goes to stderr, so that a command's JSON stays whole. A notebook paints stderr red, so not there."""
    print(text, end="", flush=True, file=sys.stdout if in_notebook() else sys.stderr)
