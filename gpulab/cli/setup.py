"""`gpulab setup`: install toolchains ahead of need, for one user or for a whole hub."""

import os
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from gpulab import dialects, sim
from gpulab.model.errors import Error, LaunchError
from gpulab.toolchains import cache
from gpulab.toolchains.store import WrongPlatform

_PREFIX_HELP = "Build a store in this folder that all users of a machine can share, offline and read-only."


def setup(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[DIALECT]...", help="All but csharp, unless named.")
    ] = None,
    prefix: Annotated[Path | None, typer.Option(help=_PREFIX_HELP, file_okay=False, resolve_path=True)] = None,
) -> None:
    """Install compilers and runtimes ahead of need. It also warms the caches."""
    if unknown := [name for name in names or [] if name not in dialects.NAMES]:
        raise LaunchError(f"There is no dialect called {unknown[0]!r}. Choose from {', '.join(dialects.NAMES)}.")
    if prefix:
        _begin_store(prefix)
    chosen = {name: dialects.get(name) for name in names or dialects.NAMES if names or not dialects.get(name).optional}
    steps = {"simulator": sim.warm_up} | {name: dialect.setup for name, dialect in chosen.items()}
    for name, dialect in chosen.items():
        if dialect.programs and dialect.programs.setup:
            steps[f"{name} programs"] = dialect.programs.setup
    outcomes = [_take(name, step, asked_for=name in (names or [])) for name, step in steps.items()]
    if prefix:
        _finish_store(prefix)
    if not all(outcomes):
        raise typer.Exit(3)
    if prefix:
        print(f"The store is ready. For every user, set GPULAB_STORE={prefix}")


def _take(name: str, step: Callable[[], object], asked_for: bool) -> bool:
    """Run one step. What cannot exist on this platform is a failure only if it was asked for by name."""
    print(f"Setting up {name}", flush=True)
    try:
        step()
    except Error as error:
        print(f"{name} is not ready: {error}", file=sys.stderr, flush=True)
        return not asked_for and isinstance(error, WrongPlatform)
    return True


def _begin_store(prefix: Path) -> None:
    """A store is a cache that others only read, so for this run it is the cache."""
    try:
        (prefix / cache.TOOLCHAINS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LaunchError(f"Cannot build a store in {prefix}: {error.strerror}. Choose another folder.") from None
    os.environ["GPULAB_CACHE"] = os.environ["GPULAB_STORE"] = str(prefix)
    os.umask(0o022)


def _finish_store(prefix: Path) -> None:
    """Drop the downloads, and let everyone read what is ours but only its owner write."""
    shutil.rmtree(prefix / cache.DOWNLOADS, ignore_errors=True)
    for folder in cache.shareable():
        for path in (folder, *folder.rglob("*")):
            if not path.is_symlink():
                path.chmod(0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644)
