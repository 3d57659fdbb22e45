"""The grader's commands. `gpulab` finds them through entry points."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gpulab.model.errors import Error
from gpulab.toolchains import disk
from gpulab_grader.exercise import catalog
from gpulab_grader.exercise.errors import Misuse

PASSED, FAILED, MISUSED, UNGRADED = range(4)

Places = Annotated[
    list[Path] | None, typer.Option("--exercises", metavar="FOLDER", help="A folder of your own exercises.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DeviceKind = Annotated[
    str | None, typer.Option(metavar="KIND", help="sim: the simulator alone. gpu or cpu: that device as well.")
]
SandboxKind = Annotated[
    str,
    typer.Option(
        metavar="KIND", help="auto, bubblewrap, landlock, user, or none, which runs the code with all of your rights."
    ),
]


@contextmanager
def reported() -> Iterator[None]:
    """Turn an error into one message and an exit status."""
    try:
        with disk.guard():
            yield
    except (Error, OSError) as error:
        print(error, file=sys.stderr)
        raise typer.Exit(MISUSED if isinstance(error, Misuse | OSError) else UNGRADED) from None


def _say(text: str) -> None:
    """Print a learner's text, with nothing in it that a terminal would obey."""
    plain = "".join(each if each.isprintable() or each in "\n\t" else "\ufffd" for each in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(plain.encode(encoding, "replace").decode(encoding), flush=True)


def exercises(as_json: AsJson = False, places: Places = None) -> None:
    """List the exercises."""
    with reported():
        folders = catalog.exercises(places or ())
        if as_json:
            print(json.dumps([{"name": f.name, "title": f.title, "dialects": f.dialects} for f in folders], indent=1))
            return
        widths = [max((len(getattr(folder, part)) for folder in folders), default=0) for part in ("name", "title")]
        for folder in folders:
            _say(f"{folder.name:{widths[0]}}  {folder.title:{widths[1]}}  {' '.join(folder.dialects)}")


def grade(
    exercise: Annotated[str, typer.Argument(help="Its name, or the path of its folder.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The submission: its files, or its folder.")],
    as_json: AsJson = False,
    seed: Annotated[int | None, typer.Option(help="Repeat an earlier grading.")] = None,
    device: DeviceKind = None,
    dialect: Annotated[str | None, typer.Option(help="If the file's name does not show it.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the report with its picture.")] = None,
    sandbox: SandboxKind = "auto",
    places: Places = None,
    student: Annotated[str | None, typer.Option(metavar="ID", help="For an exercise with parameters.")] = None,
) -> None:
    """Grade one submission. The exit status is 0 if it passed, 1 if not, 2 for misuse and 3 if it is ungraded."""
    from gpulab_grader.judge import grading

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that its sandboxes are removed
    with reported():
        folder = catalog.find(exercise, places or ())
        with redirect_stdout(sys.stderr):  # the news of an installation must not end up in the JSON
            report = grading.grade_file(
                folder, files, dialect, seed=seed, device=device, sandbox=sandbox, private=places or (), student=student
            )
        if as_json:
            print(json.dumps(report.to_json(), indent=1))
        else:
            _say(f"{report.feedback}\nJudged on {report.device.name}, with --seed {report.seed}.")
        if html:
            html.write_text(f'<!doctype html><meta charset="utf-8">\n{report.html()}', encoding="utf-8")
    raise typer.Exit({"passed": PASSED, "ungraded": UNGRADED}.get(report.verdict, FAILED))


def new_exercise(
    path: Annotated[Path, typer.Argument(help="The folder to make. Its name is the exercise's.")],
    model: Annotated[str | None, typer.Option("--from", metavar="EXERCISE", help="Copy this exercise.")] = None,
) -> None:
    """Make a working exercise to edit."""
    from gpulab_grader.teaching import copies

    with reported():
        copies.create(path, catalog.find(model) if model else None)
    _say(f"Made {path}. Edit statement.md, exercise.py and the solutions, then run: gpulab verify {path}")


def verify(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EXERCISES]...", help="Names or folders. With none, all are verified."),
    ] = None,
    dialects: Annotated[list[str] | None, typer.Option("--dialect", help="Only this dialect.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 1,
    device: DeviceKind = None,
    mutants: Annotated[int, typer.Option(min=0, help="Also break each solution in this many ways.")] = 0,
) -> None:
    """Check your exercises. Solutions must pass, and starters and wrong submissions must fail as declared."""
    from gpulab_grader.teaching.verify import verify_all

    failures = 0
    with reported():
        folders = catalog.find_all(names) if names else catalog.exercises()
        if unknown := set(dialects or ()) - {dialect for folder in folders for dialect in folder.dialects}:
            raise Misuse(f"None of these exercises has a solution in {', '.join(sorted(unknown))}.")
        for folder in folders:
            for check in verify_all(folder, dialects, seed, device, mutants):
                failures += bool(check.failure)
                _say(f"{'FAIL' if check.failure else 'ok  '} {folder.name}: {check.subject}")
                for line in check.failure.splitlines():
                    _say(f"       {line}")
    _say(f"{failures} of these checks failed." if failures else "All checks hold.")
    raise typer.Exit(FAILED if failures else PASSED)


def release(
    source: Annotated[str, typer.Argument(help="An exercise, or a folder of them.")],
    target: Annotated[Path | None, typer.Argument(help="Where the students' copy goes.")] = None,
    out: Annotated[Path | None, typer.Option(help="The same as TARGET.")] = None,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Fill in this student's parameters.")] = None,
) -> None:
    """Write the students' copy. It has no solutions and no hidden cases."""
    from gpulab_grader.teaching import copies

    with reported():
        if (target := target or out) is None:
            raise Misuse(f"Say where the students' copy goes: gpulab release {source} FOLDER")
        folders = catalog.find_all([source])
        copies.release([folder.drawn(student) for folder in folders] if student else folders, target)
    _say(f"Released {', '.join(folder.name for folder in folders)} to {target}.")
    _say("Students put its contents in a folder called exercises, beside their notebook.")
