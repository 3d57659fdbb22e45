"""Finds where a build keeps the learner's variables: from its DWARF, or from the names that its dialect gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpulab.model.signatures import Variable
from gpulab.model.source import Listing
from gpulab.sim.debug.scopes import Scopes
from gpulab.sim.frontend import debuginfo
from gpulab.sim.frontend.debuginfo.dwarf import Location
from gpulab.sim.frontend.ptx.syntax import Function, Module
from gpulab.sim.inputs import Build

# With these, a line's comparison may not be its result.
_LOGIC = re.compile(r"[&|^?]|!(?!=)|\b(if|for|while)\b|\w\s*\(")


@dataclass(frozen=True)
class Watched:
    """A variable, or one part of it, such as `v.x`. A register of the debugger's own follows its value or address."""

    name: str
    scope: range
    dtype: np.dtype[Any]
    is_pointer: bool
    is_in_memory: bool

    @cached_property
    def whole(self) -> str:
        """The name of the variable that it is a part of."""
        return re.split(r"[.\[]", self.name)[0]


class Home(NamedTuple):
    """A register or a symbol that holds a variable. With `since`, it does so from that label on."""

    variable: Watched
    name: str
    offset: int = 0
    since: str = ""


class Variables:
    """`numbered` is the build's code with the listing's lines."""

    def __init__(self, build: Build, numbered: Module, entry: str, listing: Listing, scopes: Scopes) -> None:
        self._listing, self._scopes = listing, scopes
        self._parameters = [parameter.name for parameter in numbered.functions[entry].parameters]
        self.homes: dict[str, list[Home]] = defaultdict(list)  # by function; under "" those of any
        self.constants: dict[Watched, int | bytes] = {}  # each one's value, or which of the kernel's parameters it is
        for info in map(debuginfo.read, (ptx for ptx in build.units or (build.ptx,) if ".debug_info" in ptx)):
            for function in sorted(numbered.reach(entry) & info.functions.keys()):
                self._add_described(numbered.functions[function], info.places(function))
        for name, variable in build.variables.items():
            if variable.space != "shared" and name not in numbered.variables and not name.startswith("__local_depot"):
                self._add("", variable, name)

    def _add_described(self, function: Function, places: Iterable[tuple[Variable, Location | bytes | None]]) -> None:
        flags: dict[Watched, bool] = {}  # whether each bool has any place
        for variable, place in places:
            if not ((watched := self._watched(variable)) and watched.scope.start):
                continue
            if isinstance(place, Location):
                self._add(function.name, variable, place.register or place.symbol or "", place.offset, place.since)
            elif place is not None:
                self.constants[watched] = place
            if watched.dtype == bool and not (watched.is_in_memory or watched in self.constants):
                flags[watched] = place is not None
        self.homes[function.name] += self._of_comparisons(function, flags)

    def _of_comparisons(self, function: Function, flags: dict[Watched, bool]) -> Iterator[Home]:
        """NVIDIA's compiler often gives no place to a bool while it holds a comparison.

        The line that sets it has a `selp` of that, or else only the `setp`. A bool that is in doubt is left out.
        """
        selected, compared = defaultdict(list), defaultdict(list)
        for statement in function.body.statements if flags else ():
            if statement.opcode == "selp.u16" and statement.operands[1:3] == (1, 0):
                selected[statement.line].append(statement.operands[3])
            elif statement.opcode.startswith("setp") and not _LOGIC.search(self._scopes.code(statement.line)):
                compared[statement.line].append(statement.operands[0])
        assigned: dict[int, dict[int, Watched]] = defaultdict(dict)  # by line and column
        for variable, line in ((each, line) for each in flags for line in each.scope):
            for found in re.finditer(rf"\b{re.escape(variable.name)}\s*[|&^]?=(?!=)", self._scopes.code(line)):
                assigned[line][found.start()] = variable
        homes, doubtful = [], set[Watched]()
        for line, own in assigned.items():
            results = (each for each in (dict.fromkeys(selected[line]), compared[line]) if len(each) == len(own))
            names = [getattr(each, "name", "") for each in next(results, ())]
            homes += [Home(own[column], name) for column, name in zip(sorted(own), names, strict=False)]
            doubtful.update(() if names else own.values())
        return (home for home in homes if flags[home.variable] or home.variable not in doubtful)

    def _add(self, function: str, variable: Variable, name: str, offset: int = 0, since: str = "") -> None:
        if not (name and (watched := self._watched(variable))):
            return
        if name in self._parameters:
            self.constants[watched] = self._parameters.index(name)
        elif watched.scope.start:
            self.homes[function].append(Home(watched, name, offset, since))

    def _watched(self, variable: Variable) -> Watched | None:
        """One with no line of the learner's is seen from line 0."""
        if variable.dtype is None or variable.shape is None or variable.name.startswith("__"):
            return None
        line = self._listing.number(variable.file or self._listing.files[0].name, variable.line)
        scope = self._scopes.of(re.split(r"[.\[]", variable.name)[0], line) if line else range(len(self._listing.lines))
        dtype = np.dtype((variable.dtype, variable.shape))
        is_pointer, is_in_memory = "*" in variable.type_name, variable.space == "local"
        return Watched(variable.name, scope, dtype, is_pointer, is_in_memory) if dtype.itemsize else None
