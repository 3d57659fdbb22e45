"""The launches in an answer's own host code: `kernel<<<grid, block>>>(…)`, and Numba's `kernel[grid, block](…)`."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpulab.dialects import cpp_syntax
from gpulab.dialects.cpp_syntax import Declaration
from gpulab.model.source import Place
from gpulab.runtime.sources import without_comments
from gpulab_grader.exercise import constants, projects
from gpulab_grader.exercise.launch_lines import LaunchLine
from gpulab_grader.exercise.projects import Name, Project

_MOST = 100
_LAUNCH = re.compile(r"\b(\w+)\s*(?:<[^<>;]{0,100}>)?\s*<<\s*<([^;]{1,400}?)>>\s*>\s*\(")
_BEFORE = re.compile(r"\b(?:if|for|while|do|switch|return|cuda(?:Mem|Malloc)\w*)\b|<<\s*<")
_AFTER = re.compile(r"\b(?:for|while|cudaMem\w*)\b|<<\s*<")


@dataclass(frozen=True)
class HostFunction:
    """A function that launches kernels, itself or through others."""

    name: str
    unit: Name
    pointers: tuple[bool, ...]  # whether each parameter is one
    reach: frozenset[str]  # every name in it, and in the functions that it calls

    @property
    def copies_for_itself(self) -> bool:
        """Whether it takes the host's arrays, and not the device's."""
        directions = {"cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost"}
        return directions <= self.reach or bool({"cudaMallocManaged", "host_vector"} & self.reach)


@dataclass(frozen=True)
class HostLaunch:
    """Its sizes are in terms of the names that it passes to the kernel."""

    kernel: str
    place: Place
    sizes: LaunchLine
    arguments: tuple[str, ...]
    function: str = ""  # the one that it is in, unless that is a test: `main`, or one that makes up its own sizes
    is_all: bool = False  # that function passes on its parameters, and does nothing else

    @property
    def flaw(self) -> str:
        """Why its sizes cannot be worked out from the kernel's arguments."""
        return self.sizes.flaw(list(filter(str.isidentifier, self.arguments)))

    @property
    def block_alone(self) -> "HostLaunch":
        """The same without its grid, and without its shared memory if that cannot be worked out."""
        block, *memory = constants.parts(self.sizes.text, 0)[0][1:] or ["?"]
        whole = replace(self, sizes=replace(self.sizes, text=", ".join([block, *memory])))
        return replace(self, sizes=replace(self.sizes, text=block)) if whole.flaw else whole

    @property
    def follows_sizes(self) -> bool:
        return self.sizes.depends_on(list(filter(str.isidentifier, self.arguments)))


def launches(project: Project) -> list[HostLaunch]:
    """Those in the answer's own files."""
    found: dict[Place, HostLaunch] = {}
    if not any(re.search(r"<<\s*<|\]\s*\(", text) for text in project.files.values()):
        return []
    for unit in project.units if project.dialect in ("cuda", "numba") else ():
        for name in (name for name in project.closure(unit).values() if name not in project.given):
            for launch in (_in_python if project.dialect == "numba" else _in_cuda)(project, unit, name):
                found.setdefault(launch.place, launch)
                if len(found) >= _MOST:
                    return list(found.values())
    return list(found.values())


def _line(sizes: list[str], place: Place, meanings: constants.Meanings, python: bool = False) -> LaunchLine:
    keywords = ("grid", "block", "", "shared_bytes") if python else ("grid", "block", "shared_bytes")
    text = ", ".join(f"{key}={constants.as_dim3(size)}" for key, size in zip(keywords, sizes, strict=False) if key)
    return LaunchLine(text, place.line, python, meanings, truncates=not python)


def _in_cuda(project: Project, unit: Name, name: Name) -> Iterator[HostLaunch]:
    text = project.files[name]
    if not re.search(r"<<\s*<", text):
        return
    whole = project.text_of(unit)
    outside = constants.of_source(cpp_syntax.without(whole, _long_functions(whole)), "cuda", project.defines)
    code = without_comments(text, "cuda")
    for found in _LAUNCH.finditer(code):
        home = next((each for each in projects.functions(text) if each.start <= found.start() < each.end), None)
        if home and {"__global__", "__device__"} & set(home.specifiers):
            continue
        place = Place(name, code.count("\n", 0, found.start()) + 1)
        sizes, (arguments, end) = constants.parts(found[2], 0)[0], constants.parts(code, found.end())
        if not home:  # it is in a macro, or under #if 0
            yield HostLaunch(found[1], place, _line(["?"], place, {}), ())
            continue
        parameters, before = _parameters(home), code[home.start : found.start()]
        meanings = outside | dict.fromkeys(parameters) | constants.of_code(before.partition("{")[2])
        passed = {name for name, is_pointer in parameters.items() if not is_pointer} & set(arguments)
        is_answer = home.name != "main" and (passed or arguments == list(parameters)) and any(parameters.values())
        is_all = arguments == list(parameters) and not (_BEFORE.search(before) or _AFTER.search(code, end, home.end))
        line = _line(sizes, place, meanings)
        yield HostLaunch(found[1], place, line, tuple(arguments), home.name if is_answer else "", is_all)


def _long_functions(text: str) -> list[Declaration]:
    """One that only returns a value may be a launch's rounding up."""
    return [each for each in projects.functions(text) if each.text.count(";") != 1 or "return" not in each.identifiers]


def _parameters(function: Declaration) -> dict[str, bool]:
    """Whether each is a pointer."""
    opening = re.search(rf"\b{re.escape(function.name)}\s*\(", function.text)
    items = constants.parts(function.text, opening.end())[0] if opening else []
    named = [(re.findall(r"\w+", re.sub(r"\[.*|=.*", "", item)), item) for item in items if item not in ("", "void")]
    return {words[-1]: "*" in item or "[" in item for words, item in named if words}


def _in_python(project: Project, unit: Name, name: Name) -> Iterator[HostLaunch]:
    text, kernels = project.files[name], {each for unit in project.units for each in project.defined(unit)}
    if not re.search(r"\]\s*\(", text):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # the compiler will say so
    plain = [each for each in tree.body if not isinstance(each, ast.FunctionDef) or len(each.body) == 1]
    outside = constants.of_code("\n".join(map(ast.unparse, plain)), python=True)
    for statement in tree.body:
        home = statement if isinstance(statement, ast.FunctionDef) else None
        parameters = [each.arg for each in home.args.args] if home else []
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Subscript(ast.Name(kernel), ast.Tuple(sizes)), values) if kernel in kernels:
                    place, arguments = Place(name, node.lineno), tuple(map(ast.unparse, values))
                    inside = constants.of_code("\n".join(map(ast.unparse, home.body)), python=True) if home else {}
                    meanings = outside | dict.fromkeys(parameters) | inside
                    line = _line(list(map(ast.unparse, sizes)), place, meanings, python=True)
                    is_answer = home and list(arguments) == parameters
                    yield HostLaunch(kernel, place, line, arguments, home.name if home and is_answer else "", True)


def host_functions(project: Project, launched: list[HostLaunch]) -> list[HostFunction]:
    """The CUDA functions, `main` aside, that lead to a launch."""
    kernels, found = {launch.kernel for launch in launched}, []
    defined = {
        function.name: (unit, function)
        for unit in reversed(project.units)
        for name in project.closure(unit).values()
        for function in projects.functions(project.files[name])
    }
    for name, (unit, function) in list(defined.items())[:_MOST]:
        names = reach(project, name)
        if name != "main" and names & kernels and not {"__global__", "__device__"} & set(function.specifiers):
            found.append(HostFunction(name, unit, tuple(_parameters(function).values()), names))
    return found


@functools.lru_cache(maxsize=4)
def _names_within(project: Project) -> dict[str, set[str]]:
    """For each function, macro and type."""
    found: dict[str, set[str]] = {}
    for text in project.files.values():
        for each in (*cpp_syntax.directives(text), *cpp_syntax.declarations(text, projects.QUALIFIERS)):
            named = re.match(r"#\s*define\s+(\w+)|.*?\b(?:struct|class)\s+(\w+)", each.text[:300], re.S)
            if name := each.name or (named and (named[1] or named[2])):
                found.setdefault(name, set()).update(each.identifiers)
    return found


def reach(project: Project, start: str) -> frozenset[str]:
    """Every name in a function, and in the functions, macros and types that it uses."""
    names, waiting = {start}, [start]
    for name in waiting:  # it grows
        new = _names_within(project).get(name, set()) - names
        names |= new
        waiting += new
    return frozenset(names)
