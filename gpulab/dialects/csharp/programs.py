"""Builds a program's C# files into one assembly, which is the same for every device, and says how to start it."""

import functools
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gpulab import host
from gpulab.dialects.compiler_process import ToolFailure
from gpulab.dialects.csharp import diagnostics, kernels, toolchain
from gpulab.dialects.cuda.driver import calls, library
from gpulab.hardware import cuda as hardware
from gpulab.model.comments import blank_comments
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError
from gpulab.model.source import File, Source
from gpulab.toolchains import ahead, cache, disk

_ASSEMBLY = "program.dll"
_CONFIGURATION = "program.runtimeconfig.json"
# How a file for `dotnet run FILE.cs` and a .NET notebook's cell ask for what is already here.
_ASKS_FOR_ILGPU = re.compile(r'^(?:#!/.*|[ \t]*#(?::package\s+|r\s+"nuget:\s*)ILGPU(?:\.Algorithms)?(?![\w.]).*)', re.M)


def build(source: Source, device: Device) -> Path:
    if wrong := [*source.flags, *(f"-I{name}" for name in source.include), *(d for d in source.defines if "=" in d)]:
        raise LaunchError(
            f"C# takes no option but -D NAME, with no value; not {wrong[0]}. "
            "For a project with its own settings or packages, use `gpulab exec -- dotnet run`."
        )
    recipe = cache.own_files(toolchain.FOLDER, "programs.py", "toolchain.py", "Prelude.cs", _CONFIGURATION)
    return cache.cached_folder(
        "csharp-program", (recipe, source.files, source.defines), functools.partial(_build, source)
    )


def _build(source: Source, folder: Path) -> None:
    libraries, dotnet = sorted(toolchain.ilgpu().glob("*.dll")), toolchain.dotnet()
    with disk.temporary_folder() as work:
        shutil.copy(toolchain.FOLDER / "Prelude.cs", work)
        arguments = [f"-out:{_ASSEMBLY}", "-debug:portable", "-unsafe", "-nullable:annotations", "Prelude.cs"]
        arguments += [f"-define:{name}" for name in ("DEBUG", "TRACE", "NET", *source.defines)]
        copies = {f"{index}/{os.path.basename(_recorded(file))}": file for index, file in enumerate(source.files)}
        for name, file in copies.items():
            (work / name).parent.mkdir()
            (work / name).write_text(_ASKS_FOR_ILGPU.sub("", file.text), encoding="utf-8", errors="replace")
            mapped = re.sub("[,=]", r"\g<0>\g<0>", str((work / name).resolve().parent))
            arguments += [name, f"-pathmap:{mapped}={os.path.dirname(_recorded(file))}"]
        framework = sorted(dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll"))
        try:
            toolchain.csc(dotnet, arguments, [*framework, *libraries], work)
        except ToolFailure as failure:
            raise diagnostics.compile_error(failure.log, copies) from None
        for path in (*work.glob("program.*"), *libraries, toolchain.FOLDER / _CONFIGURATION):
            shutil.copyfile(path, folder / path.name)


def _recorded(file: File) -> str:
    """Its path in the debug information, and so in stack traces and in PTX, less what the compiler would trip on."""
    return re.sub(r"[^\w./ -]", "_", os.path.join(os.curdir, file.name or "cell"))


def startup(source: Source, folder: Path, device: Device) -> host.Startup:
    dotnet = toolchain.dotnet()
    command = [str(dotnet), str(folder / _ASSEMBLY)]
    # ILGPU prefers the device with the most memory, which may be one of OpenCL's. That finds no driver here.
    variables = toolchain.QUIET | environment(dotnet, device.kind == "gpu") | {"OCL_ICD_VENDORS": str(folder)}
    variables["TERM"] = "dumb"  # or .NET begins its output with a terminal's control codes
    if device.kind == "cpu":
        return host.Startup(command, variables | {"CUDA_VISIBLE_DEVICES": ""})
    if device.kind == "gpu":
        return host.Startup(command, variables | hardware.only(device, "csharp"))
    return on_simulator(command, variables, source)


def on_simulator(command: Sequence[str], variables: Mapping[str, str], source: Source) -> host.Startup:
    """The process finds our libcuda.so before any other."""
    files = {_recorded(file): file for file in source.files}
    language = replace(kernels.LANGUAGE, find=lambda path, folder: files.get(path))
    ours = ahead("LD_LIBRARY_PATH", library.stand_in())
    return host.Startup(
        command, {**variables, **ours}, calls.no_fatbins, extend=functools.partial(calls.serve, language)
    )


def environment(dotnet: Path, on_gpu: bool) -> dict[str, str]:
    """For any .NET process that may use ILGPU."""
    driver = ahead("LD_LIBRARY_PATH", library.nvidias()) if on_gpu else {}
    return driver | ahead("DOTNET_STARTUP_HOOKS", toolchain.hook(dotnet))


def wanted_kind(source: Source, default: Device) -> str | None:
    """With no GPU, the simulator stands in for one, unless the program wants only the CPU."""
    code = "\n".join(blank_comments(file.text, strings=True) for file in source.files)
    cpu = r"\b(?:(?:Create|Get)CPU\w+|DefaultCPU)\b|\.CPU\(|GetPreferredDevice\(\s*(?:preferCPU\s*:\s*)?true\s*\)"
    if re.search(cpu, code) and not re.search(
        r"Cuda|GetPreferredDevice|\.Devices\b|in\s+(?i:context|ctx)\b", re.sub(cpu, "", code)
    ):
        return "cpu"
    return "sim" if default.kind == "cpu" else None


def setup() -> None:
    """Install the SDK and ILGPU, and build what the simulator needs."""
    host.require_linux()
    toolchain.ilgpu()
    toolchain.hook(toolchain.dotnet())
    library.stand_in()
