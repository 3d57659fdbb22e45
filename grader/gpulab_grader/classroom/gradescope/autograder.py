"""What runs in Gradescope's container: `warm ROOT` as the image is built, and `run ROOT` for each submission."""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpulab.toolchains.cache import write_atomically
from gpulab_grader import sandbox
from gpulab_grader.classroom.assignment import Part
from gpulab_grader.classroom.downloads import archives, matching
from gpulab_grader.classroom.downloads.matching import Answer, Matched
from gpulab_grader.classroom.downloads.names import Names
from gpulab_grader.classroom.gradescope import package
from gpulab_grader.classroom.judges.jobs import Job, Result, Settings, ungraded
from gpulab_grader.classroom.judges.local import Judges
from gpulab_grader.classroom.marks import leaderboard
from gpulab_grader.classroom.marks.points import Entry, mark_of
from gpulab_grader.exercise import catalog

_PRIVATE = ("source", "results", "submission", "submission_metadata.json")
_JUDGE_MB = 300  # of the container's memory, kept from the sandbox
_SPARE = 0.1  # of Gradescope's time, for starting and ending: a run that passes it loses all of its results
_WARMING_SECONDS = 3600
_UNGRADED = "This was not graded, which is not a mark of zero. Hand in again, or tell your teacher."
_NOT_YET = "The time ran out before this was graded."


def _student(root: Path) -> str:
    """The id that draws their parameters: of a group's, the one that sorts first. Empty if Gradescope gives none."""
    key = json.loads((root / "source" / package.SETTINGS).read_bytes())["id"]
    with suppress(OSError, ValueError, KeyError, TypeError):
        users = json.loads((root / "submission_metadata.json").read_bytes())["users"]
        return min((str(user[key] or "").strip() for user in users), key=str.casefold)
    return ""


def _prepare(root: Path) -> tuple[list[Part], Settings]:
    """Close what is private to every user but root, and read the settings."""
    (root / "results").mkdir(exist_ok=True)
    private = [root / name for name in _PRIVATE if (root / name).exists()]
    for path in private:
        path.chmod(0o700)
    stored = json.loads((root / "source" / package.SETTINGS).read_bytes())
    if stored["version"] != package.VERSION:
        sys.exit(f"{package.SETTINGS} has format {stored['version']}. Build the zip again with gpulab gradescope.")
    parts = [
        Part(catalog.open_folder(root / "source" / "exercises" / each["name"]), each["dialect"], each["points"])
        for each in stored["exercises"]
    ]
    kind = next((each for each in ("landlock", "bubblewrap") if not sandbox.obstacle(each)), "user")
    print(f"The sandbox is: {kind}", flush=True)
    memory, seconds = (stored["memory"] - _JUDGE_MB) << 20, stored["seconds"] * (1 - _SPARE)
    return parts, Settings(stored["seed"], None, kind, tuple(map(str, private)), seconds, memory)


def warm(root: Path) -> None:
    """Grading each solution installs and caches all that a submission will need, and shows that it works."""
    parts, settings = _prepare(root)
    settings = replace(settings, seconds=_WARMING_SECONDS, sandbox_memory=None)
    with closing(Judges()) as judges:
        for part in parts:
            for dialect in part.dialects:
                folder = part.folder.variants[0]
                result = judges.grade(
                    Job("", folder.path, dialect, folder.solution(dialect) or "", settings, folder.choices)
                )
                print(f"{part.folder.name}, the {dialect} solution: {result.status}", flush=True)
                if result.status != "passed":
                    sys.exit(result.mistake)


def run(root: Path) -> None:
    start = time.monotonic()
    parts, settings = _prepare(root)
    _write(root, [_test(part, None, _UNGRADED) for part in parts], [], settings, start)
    files = [file for file in archives.in_folder(root / "submission") if file.read]
    student = _student(root) if any(part.folder.exercise.parameters for part in parts) else ""
    parts = [replace(part, folder=part.folder.drawn(student or "?")) for part in parts]
    matched = matching.match(files, parts, Names([part.folder for part in parts]))
    for part in (part for part in parts if part.folder.choices and not student):
        matched.undecided[part.column] = "Gradescope has no id for you, so your parameters are not known."
        matched.answers[part.column] = []
    jobs = [(part, answer) for part in parts for answer in matched.answers[part.column]]
    results = dict.fromkeys((answer for _, answer in jobs), ungraded(_NOT_YET))

    def save() -> None:
        _write(root, [_judged(part, matched, results) for part in parts], matched.notes, settings, start)

    with closing(Judges()) as judges:
        for _ in range(2):  # each gets its share of the time, and then those that needed more share what is left
            waiting = {answer: part for part, answer in jobs if results[answer].score is None}
            for done, (answer, part) in enumerate(waiting.items()):
                save()
                if (left := start + settings.seconds - time.monotonic()) > 0:
                    share = replace(settings, seconds=left / (len(waiting) - done))
                    results[answer] = judges.grade(
                        Job("", part.folder.path, answer.dialect, answer.source, share, part.folder.choices)
                    )
    save()


def _judged(part: Part, matched: Matched, results: Mapping[Answer, Result]) -> dict[str, Any]:
    graded = [
        (Entry("", answer.label, answer.dialect, late=False, kernel_cell=answer.kernel_cell), results[answer])
        for answer in matched.answers[part.column]
    ]
    mark = mark_of(part, graded, matched.notes, matched.undecided.get(part.column, ""))
    if mark.points is None:
        return _test(part, None, f"{_UNGRADED}\n{mark.remark}")
    if mark.entry is None:
        return _test(part, 0.0, f"No answer was found. Name your file {part.folder.name}, with its dialect's ending.")
    result = dict(graded)[mark.entry]
    text = f"{mark.entry.file}\n{result.report.get('feedback', '')}\n{mark.remark}"
    test = _test(part, mark.points, text, mark.status == "passed")
    if result.timed and not result.timed.doubts:
        unit = "times the solution's" if part.folder.exercise.parameters else "microseconds"
        name, value = f"{part.column}, estimated {unit}", leaderboard.figure(part, result.timed)
        test["extra_data"] = {"leaderboard": {"name": name, "value": value, "order": "asc"}}
    return test


def _test(part: Part, points: float | None, output: str, passed: bool = False) -> dict[str, Any]:
    test = {"name": part.column, "max_score": part.automatic_points, "output": output.strip(), "output_format": "text"}
    score = {} if points is None else {"score": points}
    return test | score | {"status": "passed" if passed else "failed", "visibility": "visible"}


def _write(
    root: Path, tests: Sequence[Mapping[str, Any]], notes: Sequence[matching.Note], settings: Settings, start: float
) -> None:
    """Gradescope has no blank total. So while anything is ungraded, the total is what is sure; but it is never 0."""
    lacking = [test["name"] for test in tests if "score" not in test]
    lines = [f"This mark is not final. Not graded yet: {', '.join(lacking)}. Tell your teacher."] * bool(lacking)
    total = round(sum(test.get("score", 0) for test in tests), 4)
    results = {
        **({"score": total} if total or not lacking else {}),
        "execution_time": round(time.monotonic() - start),
        "output": "\n".join([*lines, *(f"{note.file} {note.why}." for note in notes)]),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"version": package.VERSION, "seed": settings.seed, "ungraded": lacking},
        "tests": tests,
        "leaderboard": [test["extra_data"]["leaderboard"] for test in tests if "extra_data" in test],
    }
    write_atomically(root / "results" / "results.json", json.dumps(results, indent=1).encode("ascii"))


if __name__ == "__main__":
    {"warm": warm, "run": run}[sys.argv[1]](Path(sys.argv[2]).resolve())
