"""The .NET SDK from conda-forge, ILGPU from NuGet, and the hook that gpulab puts in each .NET process."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from gpulab.dialects import compiler_process
from gpulab.model.errors import Unavailable
from gpulab.toolchains import Toolchain, cache, disk, ensure, find, network

DOTNET = Toolchain("dotnet", ("dotnet-sdk >=10,<11",), "build C# programs", provides=("lib/dotnet/dotnet",))
FOLDER = Path(__file__).parent
VERSION = "1.5.3"
PACKAGES = ("ILGPU", "ILGPU.Algorithms")

# No reports to Microsoft, no look for updates, and no server, socket or certificate that outlasts a command.
QUIET = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_LTTNG": "0",
    "MSBUILDDISABLENODEREUSE": "1",
    "UseSharedCompilation": "false",
}
_RESTORE_SECONDS = 300
_ILGPU = "ilgpu", (VERSION, DOTNET.folder_name)
_LOCAL_FEED = (
    f"To use a local feed, put {' and '.join(f'{name}.{VERSION}.nupkg' for name in PACKAGES)} from nuget.org in a "
    "folder, and set GPULAB_NUGET to it, or to the address of a mirror."
)


def dotnet() -> Path:
    """The `dotnet` command, installed first if need be."""
    return ensure(DOTNET) / DOTNET.provides[0]


def is_installed() -> bool:
    return bool(find(DOTNET) and cache.stored_folder(*_ILGPU, own=True))


def sources() -> dict[str, str]:
    """The variable that has packages come from GPULAB_NUGET, if that is set, in place of NuGet's configured sources."""
    if not (named := os.environ.get("GPULAB_NUGET")):
        return {}
    return {"RestoreSources": named if "://" in named else os.path.abspath(os.path.expanduser(named))}


def ilgpu() -> Path:
    """A folder with ILGPU's assemblies, restored on first use."""
    return cache.cached_folder(*_ILGPU, _restore, own=True)


def _restore(folder: Path) -> None:
    source = sources().get("RestoreSources")
    if source and "://" not in source and not any(Path(source).rglob("*.nupkg")):  # before the SDK's long download
        raise Unavailable(
            f"C# needs ILGPU {VERSION}, and GPULAB_NUGET is {source}, which has no packages.", _LOCAL_FEED
        )
    with disk.temporary_folder() as work:
        shutil.copy(FOLDER / "packages.csproj", work)
        command: list[str | Path] = [dotnet(), "restore", f"-p:IlgpuVersion={VERSION}"]
        environment = os.environ | QUIET | {"DOTNET_CLI_UI_LANGUAGE": "en"} | sources()
        try:
            compiler_process.output(command, work, "csharp", environment, _RESTORE_SECONDS)
        except compiler_process.ToolFailure as failure:
            log = failure.log
            reason = next((line.partition(" error ")[2] for line in log.splitlines() if " error " in line), log)
            raise Unavailable(
                f"C# needs ILGPU {VERSION}, which could not be restored from {'GPULAB_NUGET' if source else 'NuGet'}: "
                f"{network.without_secrets(reason.strip())[:300]}",
                _LOCAL_FEED,
            ) from None
        assets = json.loads((work / "obj/project.assets.json").read_bytes())
    (packages,) = assets["targets"].values()
    for name, package in packages.items():
        for assembly in (path for path in package.get("runtime", ()) if path.endswith(".dll")):
            homes = (Path(home, assets["libraries"][name]["path"], assembly) for home in assets["packageFolders"])
            shutil.copyfile(next(filter(Path.is_file, homes)), folder / Path(assembly).name)


def csc(command: Path, arguments: Sequence[str], references: Iterable[Path], folder: Path) -> None:
    """Raises `ToolFailure`. The compiler by itself starts several times faster than `dotnet build`."""
    options = ["-nologo", "-noconfig", "-nostdlib", "-deterministic", "-utf8output", "-preferreduilang:en"]
    options += [f'-r:"{path}"' for path in references]
    compiling: list[str | Path] = [command, _sdk(command) / "Roslyn/bincore/csc.dll", *options, *arguments]
    compiler_process.output(compiling, folder, "csharp", os.environ | QUIET, failure="cannot build gpulab's own C#")


def hook(command: Path) -> Path:
    """For DOTNET_STARTUP_HOOKS. It is built for .NET Standard, so that any project's runtime can load it."""

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work:
            names = [Path(shutil.copy(path, work)).name for path in sorted(FOLDER.glob("hook/*.cs"))]
            arguments = ["-target:library", "-out:GpulabHook.dll", *names]
            csc(command, arguments, [_sdk(command) / "ref/netstandard.dll"], work)
            shutil.copy(work / "GpulabHook.dll", folder)

    return cache.cached_folder("dotnet-hook", cache.own_files(FOLDER, "hook/*.cs"), build, own=True) / "GpulabHook.dll"


def _sdk(command: Path) -> Path:
    """The one that was installed last."""
    found = [path.parent for path in command.resolve().parent.glob("sdk/*/Roslyn")]
    if not found:
        raise Unavailable(f"{command} is a runtime with no SDK, so it builds nothing.", "Take it off the PATH.")
    return max(found, key=lambda path: path.stat().st_mtime)
