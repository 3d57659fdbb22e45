"""Finds, among a student's files, those that an answer is built with: its headers, its other units, its Makefile."""

import posixpath
from collections.abc import Mapping

from gpulab_grader.classroom.downloads.names import functions
from gpulab_grader.exercise import projects
from gpulab_grader.exercise.catalog import Folder
from gpulab_grader.exercise.languages import ending
from gpulab_grader.exercise.projects import Name, Project

UNITS = {"cuda": (".cu", ".cpp", ".cc", ".cxx", ".c"), "numba": (".py",), "opencl": (".cl",)}


def gathered(label: Name, text: str, dialect: str, folder: Folder, code: Mapping[str, str]) -> tuple[str, set[str]]:
    """The answer as one text, and the files in it. `label` is None for a notebook's cell, which gets only headers."""
    home = posixpath.dirname(label or "")

    def serves(name: str) -> bool:
        if projects.is_build_file(name):
            return f"{home}/".startswith(posixpath.join(posixpath.dirname(name), ""))
        return projects.is_header(name) or ending(name) in UNITS.get(dialect, ())

    def distance(name: str) -> tuple[int, int]:
        return -len(posixpath.commonprefix([f"{posixpath.dirname(name)}/", f"{home}/"])), name.count("/")

    others = sorted((name for name in code if name != label and serves(name)), key=distance)[: projects.MOST_FILES - 1]
    if not others or dialect == "glsl" or list(projects.split(text)) != [None]:
        return text, set()
    project = Project({label: text, **{name: code[name] for name in others}}, dialect)
    units = _units(project, label, folder) if label and dialect == "cuda" else [label]
    used = list(dict.fromkeys(name for unit in units for name in project.closure(unit).values()))
    used += [name for name in others if projects.is_build_file(name) and label and project.defines]
    if used == [label]:
        return text, set()
    names = [name for name in used if name]
    top = posixpath.commonpath([posixpath.dirname(name) for name in names])
    order = sorted(names) if folder.exercise.program else used  # so that each file of one program gives the same text
    files = {name and name[len(top) :].lstrip("/"): project.files[name] for name in order}
    return projects.joined(files), set(names)


def _units(project: Project, label: str, folder: Folder) -> list[Name]:
    exercise = folder.exercise
    start = next((unit for unit in project.units if label in project.closure(unit).values()), label)
    if exercise.program:
        return project.linked([start], ["main"])
    wanted = functions(folder.starter("cuda"), "cuda") if callable(exercise.launch) else ()
    if not (functions(project.text_of(start), "cuda") or "<<" in project.text_of(start)):  # it only declares them
        return [label]
    needed = project.linked([start], wanted)
    callers = project.linked(needed, callers=True)
    return project.linked([unit for unit in callers if unit in needed or "<<" in project.text_of(unit)])
