"""`gpulab lab`: the learner's copy of the course, open in JupyterLab."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from gpulab.cli import course
from gpulab.model.errors import LaunchError

_SAME_OPTION = {"--notebook-dir": "--ServerApp.root_dir", "--allow-root": "--ServerApp.allow_root"}


def lab(arguments: Annotated[list[str] | None, typer.Argument(metavar="[FOLDER] [JUPYTERLAB OPTIONS]")] = None) -> None:
    """Copy the course to FOLDER (./course) and open it. Nothing that you have changed is overwritten."""
    options = list(arguments or [])
    if options and not options[0].startswith("-"):
        folder = Path(os.path.expanduser(options.pop(0))).resolve()
    else:
        folder = Path.cwd() if Path(course.STATE_FOLDER, course.MANIFEST).exists() else Path.cwd() / "course"
    first_time = not (folder / course.STATE_FOLDER).exists()
    try:
        copied = course.copy_to(folder)
    except OSError as error:
        raise LaunchError(f"Cannot copy the course to {folder}: {error.strerror}. Try `gpulab lab FOLDER`.") from None
    print(f"Your course is in {folder}")
    if not first_time:
        for label, names in (("Added", copied.added), ("Updated", copied.updated)):
            if names:
                print(f"{label}: {', '.join(names)}")
    if copied.beside:
        print(f"Your changes are kept. The new versions are beside them: {', '.join(copied.beside)}")

    defaults = {"--ServerApp.root_dir": str(folder)}
    if course.MAP in copied.added:  # later, JupyterLab opens what was open last
        defaults["--LabApp.default_url"] = f"/lab/tree/{course.MAP}"
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # the only user that many containers have
        defaults["--ServerApp.allow_root"] = "True"
    given = {_SAME_OPTION.get(name, name) for name in (option.partition("=")[0] for option in options)}
    _open([*(f"{name}={value}" for name, value in defaults.items() if name not in given), *options])


def _open(options: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    # Notebooks get this Python and this `gpulab`, even where another "python3" kernel is registered.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")
    sys.stdout.flush()
    # The simulator is built once a machine. Do that while the learner reads the first lesson.
    command = [sys.executable, "-P", "-c", "import gpulab.sim; gpulab.sim.warm_up()"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as warming:
        try:
            LabApp.launch_instance(options)  # type: ignore[no-untyped-call]
        finally:
            warming.kill()
