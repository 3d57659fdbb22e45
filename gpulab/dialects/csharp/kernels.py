"""Gives ILGPU's PTX the learner's names and types: the hook tells of parameters, and the source of shared arrays."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gpulab import host
from gpulab.dialects.cuda.driver import calls, images
from gpulab.model.comments import blank_comments
from gpulab.model.signatures import Parameter, Signature, Space, Variable
from gpulab.model.source import File
from gpulab.sim.frontend.ptx import lines, syntax

_NUMBERS = {"float": "f4", "double": "f8", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}
_NUMBERS |= {"short": "i2", "ushort": "u2", "sbyte": "i1", "byte": "u1", "Half": "f2"}
_VIEW = np.dtype([("address", "u8"), ("length", "i8")], align=True)
_ARRAY = r"__(?:shared_alloca\d+|dyn_shared_alloca|local_depot\d+)"
_DECLARED: dict[Space, re.Pattern[str]] = {
    "shared": re.compile(r"(\w+)\s*=\s*(?:ref\s+)?(?:\w+\.)*SharedMemory\s*\.\s*\w+\s*<\s*([\w.]+)"),
    "local": re.compile(r"(\w+)\s*=\s*(?:new\s+(?=[\w.]+\s*\[)|(?:\w+\.)*LocalMemory\s*\.\s*\w+\s*<\s*)([\w.]+)"),
}


def described(code: host.Code, description: bytes) -> host.Code:
    """`description` is what hook/Kernels.cs wrote of the module's one kernel, if it found that."""
    variables = dict(_arrays(code.optimized.ptx, code.optimized.files))
    kernel = json.loads(description or b"{}")
    signatures = {name: _signature(entry, kernel) for name, entry in images.kernels(code).items()}
    return replace(code, optimized=replace(code.optimized, variables=variables), signatures=signatures)


def without_lines(description: bytes) -> str:
    """Nothing, for a kernel of ILGPU's own."""
    if json.loads(description or b"{}").get("library"):
        return ""
    return (
        "ILGPU gave this kernel no C# lines, so its findings and costs have none. They need the assembly's "
        ".pdb file beside it, the source where it was built, and a start by `gpulab exec -- dotnet`."
    )


def _signature(entry: syntax.Function, kernel: dict[str, Any]) -> Signature:
    """Each parameter is given as a struct of the pointers in it. ILGPU calls `name` _name_1234."""
    types = {re.sub(r"\W", "_", name): (name, described) for name, described in kernel.get("parameters", ())}
    parameters, variables = [], []
    for declared in entry.parameters:
        known = types.get(declared.name[1:].rpartition("_")[0])
        views = list(_views(*known, 0)) if known else []
        pointers: Any = {path: ("u8", offset) for path, offset, _ in views}
        parameters.append(Parameter("", "value", dtype=np.dtype(pointers) if views else None))
        variables += [Variable(path, "global", element) for path, _, element in views]
    return Signature(kernel.get("name", entry.name.removeprefix("Kernel_")), tuple(parameters), tuple(variables))


def _views(path: str, described: Any, offset: int) -> Iterator[tuple[str, int, np.dtype[Any] | None]]:
    """The name, the offset and the type of element of each ArrayView in a value."""
    if isinstance(described, dict) and "view" in described:
        element = _dtype(described["view"])
        yield path, offset, element if element.itemsize == described["size"] else np.dtype(f"V{described['size']}")
    elif isinstance(described, dict):
        places: Any = _dtype(described).fields
        for name, member in described["fields"]:
            inner = path if name == "BaseView" else f"{path}.{name}"
            yield from _views(inner, member, offset + places[name][1])


def _dtype(described: Any) -> np.dtype[Any]:
    if isinstance(described, str):
        return np.dtype(described)
    if "view" in described:
        return _VIEW
    members = [(name, _dtype(member)) for name, member in described["fields"]]
    return np.dtype(members, align=True) if members else np.dtype("u1")


def _arrays(ptx: str, files: tuple[File, ...]) -> Iterator[tuple[str, Variable]]:
    """PTX only numbers shared and local arrays. One is the variable that every line which touches it names."""
    texts = {file.name: blank_comments(file.text, strings=True).split("\n") for file in files}
    sizes = {name: int(size) for name, size in re.findall(rf"({_ARRAY})\[(\d+)\]", ptx)}
    for symbol, places in _accesses(ptx).items():
        space: Space = "local" if "local" in symbol else "shared"
        file, first = min(places, key=lambda place: place[1])
        statements = ["".join(texts[name][line - 1 :]).partition(";")[0] for name, line in places]
        named = set.intersection(*(set(re.findall(r"\w+", statement)) for statement in statements))
        above = "\n".join(texts[file][:first])
        found = {match[1]: match for match in _DECLARED[space].finditer(above) if match[1] in named}
        if len(found) == 1:
            (match,) = found.values()
            dtype = np.dtype(_NUMBERS[match[2]]) if match[2] in _NUMBERS else None
            shape = (sizes[symbol] // dtype.itemsize,) if dtype and symbol in sizes else None
            variable = Variable(match[1], space, dtype, shape, above.count("\n", 0, match.start()) + 1, match[2], file)
            yield symbol + "+0" * (space == "local"), variable


def _accesses(ptx: str) -> dict[str, set[tuple[str | None, int]]]:
    """The lines that load from each array or store to it, found by following its address from register to register."""
    files, places = lines.own_files(ptx), defaultdict(set)
    holds: dict[str, str] = {}
    place = None
    for text in ptx.split("\n"):
        if at := re.match(r"\s*\.loc\s+(\d+)\s+(\d+)", text):
            place = (files[int(at[1])], int(at[2])) if int(at[1]) in files else None
            continue
        if (access := re.search(r"\[(%rd\d+)", text)) and access[1] in holds and place:
            places[holds[access[1]]].add(place)
        if move := re.match(r"\s*(\w+)\S*\s+(%rd\d+),(.*)", text):
            sources = [holds.get(name, name) for name in re.findall(r"[%\w]+", move[3])]
            arrays = [name for name in sources if re.fullmatch(_ARRAY, name)]
            holds.pop(move[2], None)
            if arrays and move[1] in ("mov", "add", "cvta"):
                holds[move[2]] = arrays[0]
    return places


LANGUAGE = calls.Language(describe=described, without_lines=without_lines)
