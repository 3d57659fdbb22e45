"""`gpulab run`: a whole program from its files."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from gpulab.cli import direct
from gpulab.cli.execute import execute
from gpulab.cli.options import Kind, Saved, check_json_file
from gpulab.model.errors import LaunchError
from gpulab.projects import reports
from gpulab.toolchains import disk


def run(
    context: typer.Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Its .cu, .cpp, .c or .py files. ARGS follow --.")
    ],
    include: Annotated[list[str] | None, typer.Option("-I", metavar="FOLDER", help="Look for headers there.")] = None,
    defines: Annotated[list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro.")] = None,
    libraries: Annotated[list[str] | None, typer.Option("-l", metavar="LIBRARY", help="Link with it.")] = None,
    folders: Annotated[list[str] | None, typer.Option("-L", metavar="FOLDER", help="Look for libraries there.")] = None,
    saved: Saved = None,
    trace: Annotated[bool, typer.Option("--trace", help="Run it on the simulator, and report bugs and costs.")] = False,
    estimate: Annotated[str | None, typer.Option(metavar="GPU", help="Simulate it, with this GPU's times.")] = None,
    device: Kind = None,
    dialect: Annotated[str | None, typer.Option(help="cuda, sycl or csharp, if names do not tell.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop it after this long.")] = None,
    stdin: Annotated[typer.FileBinaryRead | None, typer.Option(help="A file for it to read; - is this input.")] = None,
) -> None:
    """Build and run a whole program or a script. The exit status is its own, or 1 if --trace finds an error."""
    from gpulab.runtime import programs

    check_json_file(saved)
    options = {"-I": include, "-D": defines, "-L": folders, "-l": libraries}
    flags = [flag + value for flag, values in options.items() for value in values or ()]
    if direct.is_for(files, dialect, libraries or ()):
        if estimate is not None:
            raise LaunchError("--estimate cannot time a script or an OpenCL host program. Use Kernel.estimate.")
        with disk.temporary_folder() as folder:
            command = direct.command(files, flags, timeout, folder)
            if stdin is not None:
                os.dup2(stdin.fileno(), 0)
            return execute([*command, *context.obj], trace, saved, device)
    program = programs.program(files, dialect, flags=flags)
    if stdin is None and programs.reads_input(program.source):
        print("gpulab: The program's input is empty. Give it some with --stdin FILE, or --stdin -.", file=sys.stderr)
    result = program.run(
        args=context.obj,
        trace=trace or saved is not None,
        estimate=estimate,
        device=device,
        timeout=... if timeout is None else timeout,
        stdin=stdin.read() if stdin else b"",
    )
    report = reports.Report.of(result.trace)
    if result.trace is not None:
        print(f"\n{result.trace}")
    if saved:
        reports.save([report], saved)
    print(repr(result), file=sys.stderr)
    raise typer.Exit(reports.shell_status(result.returncode) or report.status)
