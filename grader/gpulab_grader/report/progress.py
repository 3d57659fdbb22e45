"""A learner's attempts, kept in their course folder.

Each attempt is a file of its own, which appears whole or not at all. So a crash loses nothing that was saved,
and two notebooks need no lock.
"""

import json
import os
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from gpulab.cli.course import STATE_FOLDER
from gpulab.toolchains import cache, disk
from gpulab_grader.report.reports import Report

VERSION = 1


@dataclass(frozen=True)
class Attempt:
    """One graded cell."""

    exercise: str
    dialect: str
    time: str
    seed: int
    verdict: str
    score: float
    source: str


def course_folder() -> Path:
    """The nearest folder, from here upwards, that gpulab keeps a state in; else this one."""
    here = Path(disk.working_folder())
    return next((folder for folder in (here, *here.parents) if os.path.isdir(folder / STATE_FOLDER)), here)


def _folder(exercise: str, dialect: str) -> Path:
    return course_folder() / STATE_FOLDER / "progress" / exercise / dialect


def record(report: Report, source: str) -> None:
    """Save an attempt. Raises `OSError`."""
    now, folder = datetime.now(UTC), _folder(report.exercise, report.dialect)
    score = report.score or 0.0
    attempt = Attempt(report.exercise, report.dialect, now.isoformat(), report.seed, report.verdict, score, source)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.json"
    with cache.staged_file(path) as staging, staging.open("w", encoding="utf-8") as file:
        json.dump({"version": VERSION, **asdict(attempt)}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())


def attempts(exercise: str, dialect: str) -> list[Attempt]:
    """Oldest first. A file that is damaged, or of another version, is passed over and left alone."""
    found = []
    for path in sorted(_folder(exercise, dialect).glob("*.json")):
        with suppress(OSError, ValueError, TypeError, KeyError):
            saved = json.loads(path.read_bytes())
            if saved["version"] == VERSION:
                found.append(msgspec.convert(saved, Attempt))
    return found
