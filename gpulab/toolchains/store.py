"""Compilers and runtimes from conda-forge, each in a prefix of its own."""

import os
import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gpulab.model.device import Missing
from gpulab.model.errors import Unavailable
from gpulab.toolchains import cache

RECEIPT = "gpulab-toolchain.json"

_SYSTEMS = {"linux": "linux", "darwin": "osx", "win32": "win"}
_MACHINES = {"x86_64": "64", "amd64": "64"}


class WrongPlatform(Unavailable):
    """No install can mend this: the toolchain does not exist for this system or processor."""


def this_platform() -> str:
    """This machine as conda names it, such as "linux-64"."""
    machine = platform.machine().lower()
    return f"{_SYSTEMS.get(sys.platform, sys.platform)}-{_MACHINES.get(machine, machine)}"


@dataclass(frozen=True)
class Toolchain:
    """Packages that are installed together. Changing `specs` makes a new prefix."""

    name: str
    specs: tuple[str, ...]  # conda match specs, each with a range of versions
    purpose: str  # ends the sentence "gpulab needs it to ..."
    provides: tuple[str, ...]  # glob patterns that a whole prefix matches
    platforms: tuple[str, ...] = ("linux-64", "linux-aarch64")

    @property
    def supported(self) -> bool:
        return this_platform() in self.platforms

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{cache.key(sorted(self.specs), this_platform())[:8]}"

    def lacks(self, prefix: Path) -> list[str]:
        """The patterns of `provides` that nothing in the prefix matches."""
        return [pattern for pattern in self.provides if next(prefix.glob(pattern), None) is None]

    def missing(self, dialect: str, what: str) -> Missing:
        """What `gpulab doctor` says while this is not installed."""
        if not self.supported:
            return Missing(dialect, what, f"gpulab has no {self.name} for {this_platform()}", way_round())
        return Missing(dialect, what, f"{self.name} is not installed", f"Run `gpulab setup {dialect}`, or just use it.")


def way_round() -> str:
    """How to get a Linux x86-64 machine from here."""
    if sys.platform == "win32":
        return "Run gpulab inside WSL 2 (`wsl --install`), or on Colab. See docs/install.md."
    return "Run gpulab in its dev container, or on Colab. See docs/install.md."


def building_store() -> bool:
    """Is `gpulab setup --prefix` running? Then tools that only this machine has do not count."""
    return cache.root() in cache.stores()


def find(toolchain: Toolchain) -> Path | None:
    """The prefix, if the hub's store or the user's cache has it whole."""
    for prefix in cache.places(cache.TOOLCHAINS, toolchain.folder_name):
        if os.path.isfile(prefix / RECEIPT) and not toolchain.lacks(prefix):
            return prefix
    return None


def ahead(variable: str, *ours: str | Path, environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """A search path such as PATH, with these at its start."""
    theirs = environment[variable].split(os.pathsep) if environment.get(variable) else []
    return {variable: os.pathsep.join(dict.fromkeys([*map(str, ours), *theirs]))}
