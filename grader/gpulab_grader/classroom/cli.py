"""`gpulab grade-class` and `gpulab gradescope`."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpulab_grader.cli import PASSED, UNGRADED, Places, SandboxKind, reported
from gpulab_grader.exercise.errors import Misuse

if TYPE_CHECKING:
    from gpulab_grader.classroom.assignment import Part
    from gpulab_grader.classroom.class_grading import Runner
    from gpulab_grader.classroom.outputs.pages import Graded

Specs = Annotated[
    list[str] | None,
    typer.Option("--exercise", metavar="NAME[:DIALECT][=POINTS]", help="An exercise that was set. Give one for each."),
]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="The class's seed. Otherwise one is drawn.")]
_INTERRUPTED = 130
_OUTPUT = re.compile(r"(grades|gradebook(-only-\d+)?)\.csv")


def grade_class(
    submissions: Annotated[Path, typer.Argument(help="A Canvas or Moodle zip, or a folder with a folder a student.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the marks, the feedback and the journal go.")],
    specs: Specs = None,
    places: Places = None,
    gradebook: Annotated[Path | None, typer.Option(metavar="CSV", help="Your Canvas or Moodle export.")] = None,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="The export's column for the marks.")] = None,
    headers: Annotated[
        list[str] | None, typer.Option("--header", metavar="ENGLISH=YOURS", help="A translated header of the export.")
    ] = None,
    groups: Annotated[Path | None, typer.Option(metavar="CSV", help="Canvas: the roster of the group set.")] = None,
    absent_zero: Annotated[
        bool, typer.Option("--absent-zero", help="In the export, give 0 to those who handed in nothing.")
    ] = False,
    assignment: Annotated[str | None, typer.Option(metavar="NAME", help="nbgrader: read only this one.")] = None,
    due: Annotated[str | None, typer.Option(metavar="TIME", help="The deadline, as in 2027-03-01T17:00+01:00.")] = None,
    late: Annotated[str | None, typer.Option(metavar="PENALTY", help="What late work costs, as in 10%/day.")] = None,
    extensions: Annotated[Path | None, typer.Option(metavar="CSV", help="Who has longer: student,extension.")] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The export's column with the ids that draw parameters.")
    ] = None,
    mark: Annotated[bool, typer.Option("--mark", help="Then serve a page for your points and comments.")] = False,
    seed: Seed = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Judges at once. Otherwise one a core.")] = None,
    launcher: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Grade on the machines that this reaches, such as srun.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Grade on your own Dask cluster.")] = None,
    device: Annotated[str | None, typer.Option(metavar="KIND", help="gpu or cpu: run there as well.")] = None,
    sandbox: SandboxKind = "auto",
    timeout: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="Leave an answer ungraded if its judge takes longer.")
    ] = 900,
) -> None:
    """Grade a class. Run it again to resume, or to regrade what changed. The exit status is 3 if a mark is lacking."""
    from gpulab_grader.classroom import assignment as assigned
    from gpulab_grader.classroom.class_grading import ClassGrading
    from gpulab_grader.classroom.downloads import platforms
    from gpulab_grader.classroom.downloads.names import Names
    from gpulab_grader.classroom.judges.jobs import Settings
    from gpulab_grader.classroom.marks import gradebooks, journal, lateness, overrides
    from gpulab_grader.classroom.outputs import marking, writing
    from gpulab_grader.classroom.outputs.pages import Graded
    from gpulab_grader.judge.grading import check_device

    with reported():
        parts = assigned.parse(specs or (), places or ())
        check_device(device)
        needs_gradebook = bool(column or headers or groups or absent_zero or id_column)
        _check_paths(submissions, out, gradebook, [groups, extensions], needs_gradebook)
        runner = _runner(parts, jobs, launcher, scheduler, sandbox)
        deadline = lateness.deadline(due) if due else None
        with platforms.opened(submissions, out, assignment, deadline) as download:
            warnings, book = [*assigned.warnings(parts), *download.warnings], None
            if gradebook:
                translated = gradebooks.parse_headers(headers or ())
                book = gradebooks.Gradebook(gradebook, download, parts, column, translated, groups)
                warnings += book.warnings
                if id_column:
                    book.give_logins(download.students, id_column)
            _check_platform(download.platform, parts, bool(due and not extensions), id_column)
            policy = lateness.policy(late, extensions, download.students, deadline)
            if not gradebook and (out / gradebooks.FILE).exists():
                warnings.append(f"{gradebooks.FILE} is from an earlier run. To bring it up to date, pass --gradebook.")
            _tell([f"{len(download.students)} students ({download.platform}).", *(f"Warning: {w}" for w in warnings)])
            out.mkdir(0o700, parents=True, exist_ok=True)  # students may share this machine
            with journal.opened(out) as record:
                decisions = overrides.read(out / overrides.FILE, download.students, parts)
                private = tuple(str(path.resolve()) for path in (submissions, out, *(places or ())))
                private += tuple(str(part.folder.path) for part in parts)
                settings = Settings(record.seed(seed), device, sandbox, private, timeout)
                grading = ClassGrading(parts, record, settings, decisions, policy)
                grading.match_files(download.students, Names([part.folder for part in parts], places or ()))
                try:
                    fresh, kept = grading.grade(runner)
                except KeyboardInterrupt:
                    _tell(["", "Stopped. What was graded is kept: run the same command to go on."])
                    raise typer.Exit(_INTERRUPTED) from None
                title, rows = out.resolve().name, grading.rows()
                graded = Graded(title, download.platform, settings.seed, parts, rows, download.strays, warnings)

                def as_it_stands() -> Graded:
                    grading.overrides = overrides.read(out / overrides.FILE, download.students, parts)
                    return replace(graded, rows=grading.rows())

                def save(student: str, edits: marking.Edits) -> Graded:
                    team = next(each.team for each in download.students if each.id == student)
                    ids = [each.id for each in download.students if each.id == student or each.team == team != ""]
                    overrides.update(out / overrides.FILE, download.students, parts, ids, edits)
                    return as_it_stands()

                if mark:
                    page = marking.Marking(graded, record, save)
                    _tell([f"Mark at {page.address}", "Keep that address to yourself. Finish there, or with Ctrl+C."])
                    page.run()
                    graded = as_it_stands()
                writing.write(out, graded, record)
                uploads = book.write(out / gradebooks.FILE, graded.rows, absent_zero) if book else []
                if book and (more := [w for w in dict.fromkeys(book.warnings) if w not in warnings]):
                    _tell(f"Warning: {warning}" for warning in more)
    print(f"{fresh} answers graded now, {kept} kept from before. The seed is {settings.seed}.")
    _conclude(graded, out, [*uploads, out / "feedback.zip"])


def _check_paths(
    submissions: Path, out: Path, gradebook: Path | None, others: Sequence[Path | None], needs_gradebook: bool
) -> None:
    if out.resolve() == submissions.resolve() or out.is_file():
        raise Misuse(f"--out needs a folder of its own, not {out}.")
    if needs_gradebook and not gradebook:
        raise Misuse(
            "--column, --header, --groups, --id-column and --absent-zero are about your export. Give --gradebook."
        )
    for path in (gradebook, *others):
        if path and not path.is_file():
            raise Misuse(f"There is no file {path}.")
    if gradebook and gradebook.resolve().parent == out.resolve() and _OUTPUT.fullmatch(gradebook.name):
        raise Misuse(f"{gradebook} is where gpulab writes, so your export would be lost. Move or rename it.")


def _check_platform(platform: str, parts: Sequence["Part"], needs_times: bool, id_column: str | None) -> None:
    from gpulab_grader.classroom.downloads.platforms import CANVAS, MOODLE, NBGRADER

    if needs_times and platform != NBGRADER:
        raise Misuse(f"--due is for nbgrader's submitted folder, or for times in --extensions, and this is {platform}.")
    drawn = [part.folder.name for part in parts if part.folder.exercise.parameters]
    if drawn and platform in (CANVAS, MOODLE) and not id_column:
        raise Misuse(
            f"{drawn[0]} is different for each student, and the download has only {platform}'s own numbers. Give "
            '--gradebook, and name its column with the ids that the students used, as in --id-column "SIS Login ID".'
        )


def _runner(
    parts: Sequence["Part"], jobs: int | None, launcher: str | None, scheduler: str | None, kind: str
) -> "Runner":
    from gpulab_grader import sandbox
    from gpulab_grader.classroom.judges import cluster, local

    if launcher and scheduler:
        raise Misuse("--launcher starts a cluster, and --scheduler joins one. Choose one.")
    if not (launcher or scheduler) or kind not in sandbox.KINDS:
        sandbox.choose(kind)  # better one refusal now than a class of them
    if launcher or scheduler:
        connect = partial(cluster.launched, launcher) if launcher else partial(cluster.joined, scheduler or "")
        return partial(
            cluster.grade_all, connect=connect, files={part.folder.path: part.folder.files for part in parts}
        )
    return partial(local.grade_all, workers=jobs or local.cores())


def _tell(lines: Iterable[str]) -> None:
    from gpulab_grader.classroom.downloads.archives import printable

    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def _tell_some(title: str, lines: Sequence[str]) -> None:
    if lines:
        more = [f"  and {len(lines) - 10} more, all in the report"] * (len(lines) > 10)
        _tell([f"{title} ({len(lines)}):", *(f"  {line}" for line in lines[:10]), *more])


def _conclude(graded: "Graded", out: Path, uploads: Sequence[Path]) -> None:
    unplaced = [f"{row.student.id}: {n.file} {n.why}" for row in graded.rows for n in row.notes if n.doubtful]
    _tell_some("Not placed", unplaced + [f"{stray} is no student's" for stray in graded.strays])
    lacking = [(row.student.id, c, mark) for row in graded.rows for c, mark in row.marks.items() if mark.points is None]
    _tell_some("Ungraded", [f"{who}, {c}: {' '.join((m.awaits or m.remark).split())}" for who, c, m in lacking])
    files = " and ".join(map(str, uploads))
    print(f"The marks are in {out / 'grades.csv'}. Read {out / 'report.html'}, then upload {files}.")
    raise typer.Exit(UNGRADED if any(row.total is None for row in graded.rows) else PASSED)


def gradescope(
    specs: Specs = None,
    out: Annotated[Path, typer.Option(metavar="ZIP", help="The file to write.")] = Path("autograder.zip"),
    places: Places = None,
    seed: Seed = None,
    memory: Annotated[int, typer.Option(min=768, metavar="MB", help="What you give the container.")] = 768,
    timeout: Annotated[float, typer.Option(min=10, metavar="SECONDS", help="The assignment's timeout.")] = 600,
    id_column: Annotated[str, typer.Option(metavar="email|sid", help="The id that draws parameters.")] = "email",
) -> None:
    """Build an autograder to upload to Gradescope."""
    from gpulab_grader.classroom import assignment
    from gpulab_grader.classroom.gradescope.package import advice, build

    with reported():
        parts = assignment.parse(specs or (), places or ())
        build(out, parts, seed, memory, timeout, id_column)
    if warnings := [*assignment.warnings(parts), *advice(parts, memory)]:
        _tell(f"Warning: {warning}" for warning in warnings)
    points = assignment.points_text(sum(part.automatic_points for part in parts))
    print(f"Wrote {out}. Upload it to a programming assignment whose autograder is worth {points} points.")
