"""`gpulab new-exercise` and `gpulab release`: a copy of an exercise for a teacher to edit, and one for students."""

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gpulab.toolchains import cache
from gpulab_grader.exercise import on_disk, projects
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.errors import BadExercise, Misuse
from gpulab_grader.exercise.languages import LANGUAGES
from gpulab_grader.judge import baseline, costs, speed, spread

_TEMPLATE = Path(__file__).with_name("new-exercise")
_RECEIPT = ".gpulab-release.json"
_RELEASE_VERSION = 1


def create(path: Path, model: Folder | None = None) -> None:
    """Make a working exercise at `path`, from the template or as a copy of `model`."""
    if not re.fullmatch(r"\w[\w.-]*", path.name):
        raise Misuse(f"{path.name!r} will not do as an exercise's name. Use letters, digits and hyphens.")
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise Misuse(f"{path} exists already. Choose another name.")
    origin = model.path if model else _TEMPLATE
    # With the receipt, `release` would take the teacher's new work for an earlier release, and replace it.
    files = [f for f in origin.rglob("*") if f.is_file() and not {"__pycache__", _RECEIPT} & set(f.parts)]
    ending = "" if model else ".txt"
    on_disk.write_files(path, {f.relative_to(origin).as_posix().removesuffix(ending): f.read_bytes() for f in files})


def release(folders: Sequence[Folder], target: Path) -> None:
    """Write the students' copy of each exercise under `target`. An earlier release there is replaced."""
    for folder in folders:
        copy = (target / folder.name).resolve()
        if copy.is_relative_to(folder.path) or (copy.exists() and not (copy / _RECEIPT).is_file()):
            raise Misuse(f"{copy} is in the way, and is not an earlier release. Choose another folder.")
    target.mkdir(parents=True, exist_ok=True)
    for folder in folders:
        files = _released(folder)
        shutil.rmtree(target / folder.name, ignore_errors=True)
        with cache.staged_folder(target / folder.name) as staging:
            on_disk.write_files(staging, files)


def _released(folder: Folder) -> dict[str, bytes | str]:
    """Only what is named here is copied, so a backup of a solution cannot slip out."""
    if not folder.dialects or not folder.exercise:
        raise BadExercise(f"{folder.path} has no solution, so there is no starter to release.")
    texts = {_RECEIPT: json.dumps({"version": _RELEASE_VERSION}), baseline.FILE: json.dumps(_measured(folder))}
    for dialect in folder.dialects:
        starter = replace(folder, filled=bool(folder.choices)).starter(dialect)
        if None in (files := projects.split(starter)):
            texts[f"starter{LANGUAGES[dialect].suffix}"] = starter
        else:
            texts |= {f"starter/{name}": text for name, text in files.items()}
    copied = {name: folder.files[name] for name in ("exercise.py", "statement.md", *folder.handout)}
    if folder.choices:
        texts |= {name: folder.answer(name) for name in ("statement.md", *filter(projects.is_code, folder.handout))}
    return {**copied, **texts}


def _measured(folder: Folder) -> dict[str, object]:
    """Its spread is much the same in every dialect, so one compiler is enough for that."""
    each = {baseline.key(one, dialect): (one, dialect) for one in folder.variants for dialect in folder.dialects}
    spreads = {key: spread.of_solution(one, folder.dialects[0]) for key, (one, _) in each.items()}
    counts = {key: costs.of_solution(*pair) for key, pair in each.items() if folder.exercise.cost_cases}
    times = {key: speed.of_solution(*pair) for key, pair in each.items() if folder.exercise.speed}
    return {"version": baseline.VERSION, "counts": counts, "spread": spreads, "speed": times}
