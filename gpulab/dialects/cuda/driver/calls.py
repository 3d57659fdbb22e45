"""Answers the requests that only host/native/driver and host/native/nvrtc make."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from gpulab import host
from gpulab.dialects.cuda.driver import images, nvrtc, origins, ptx
from gpulab.dialects.cuda.driver.images import Builder
from gpulab.dialects.cuda.driver.ptx import BadImage
from gpulab.host.protocol import MalformedRequest, Reply, Words
from gpulab.model.errors import NotSimulated
from gpulab.model.source import File, Place
from gpulab.sim import SIMULATOR
from gpulab.sim.frontend.ptx import syntax

_FIRST_PLACE = 1 << 62  # far from any address in a stack


@dataclass(frozen=True)
class Language:
    """How a program's device code relates to its source. The defaults are those of C++."""

    find: Callable[[str, str], File | None] = ptx.on_disk  # the user's file at a path, from a working folder
    # Adds names and types, from what the program's observer said of the module.
    describe: Callable[[host.Code, bytes], host.Code] = lambda code, description: code
    # What to say of PTX that has no lines of the user's. With nothing to say, findings name the PTX's own lines.
    without_lines: Callable[[bytes], str] | None = None
    # For each compiler in `origins`, how to build from its record again.
    builders: Mapping[str, Builder] = field(default_factory=lambda: {"nvrtc": nvrtc.built})


def serve(language: Language, server: host.SimulatorServer, trusted: bool) -> None:
    """Add the requests to a server. It reads and compiles files that the program names, so not for a stranger's."""
    calls = _Calls(server, language)
    handlers = {
        "module": (calls.module, 1),
        "parameters": (calls.parameters, 1),
        "place": (calls.place, 1),
        "compiled": (calls.compiled, 6),
    }
    server.handlers |= handlers if trusted else dict.fromkeys(handlers, (_refuse, None))


def no_fatbins(image: bytes) -> host.Code:
    """The `load` of a program that has no device code of nvcc's in it."""
    raise MalformedRequest


def _refuse(words: Words, data: bytes) -> Reply:
    raise NotSimulated("A program in a sandbox cannot load or compile device code as it runs. Use <<<...>>>.")


class _Calls:
    def __init__(self, server: host.SimulatorServer, language: Language) -> None:
        self._server, self._language = server, language
        self._modules: dict[int, host.Code] = {}
        self._places: list[Place] = []
        self._file_names: dict[str, str] = {}  # of the PTX texts that findings may show
        native = server.locate
        server.locate = lambda stack: self._named(stack[0]) or native(stack)

    def module(self, words: Words, data: bytes) -> Reply:
        """The image, its file's name, the working folder and a description. The reply begins with a CUresult."""
        if len(parts := data[words[0] :].split(b"\0")) != 3:
            raise MalformedRequest
        (name, folder), description = map(os.fsdecode, parts[:2]), parts[2]
        language, tracing = self._language, self._server.session.options.tracing
        try:
            units = [
                images.unit(part, language.builders, lambda path: language.find(path, folder), tracing)
                for part in images.parts(data[: words[0]])
            ]
        except BadImage as error:
            self._server.log.note("invalid-call", f"{name or 'This module'} was not loaded. {error}")
            return Reply((error.code, 0), error.log.encode("utf-8", "replace"))
        if language.without_lines is None:
            units = [
                unit if unit.files else ptx.with_own_lines(unit, self._file_name(name, unit.optimized))
                for unit in units
            ]
        elif tracing and not any(unit.files for unit in units):
            self._server.log.note("limitation", language.without_lines(description))
        code = language.describe(images.joined(units), description)
        number = self._server.kernels.add(code)
        self._modules[number] = code
        return Reply((0, number))

    def _file_name(self, given: str, text: str) -> str:
        """Its own, or its first kernel's. Two texts never share one."""
        stem = given.removesuffix(".ptx") or "".join(re.findall(r"\.entry\s+([\w$]+)", text)[:1]) or "module"
        names = (f"{stem}{f'-{count}' * (count > 1)}.ptx" for count in range(1, len(self._file_names) + 2))
        return next(name for name in names if self._file_names.setdefault(name, text) == text)

    def parameters(self, words: Words, name: bytes) -> Reply:
        """A kernel's largest block, then each parameter's offset and size. A program may only ask if it is there."""
        if words[0] not in self._modules:
            raise MalformedRequest
        kernels, wanted = images.kernels(self._modules[words[0]]), name.decode("utf-8", "replace")
        if wanted not in kernels:
            mangled = [key for key in kernels if key.startswith("_Z") and f"{len(wanted)}{wanted}" in key]
            cure = ' C++ changes a function\'s name: declare the kernel extern "C".' * bool(mangled)
            has = ", ".join(f"`{key}`" for key in (mangled or [*kernels])[:8]) or "none"
            message = f"This module has no kernel called `{wanted}`. It has {has}.{cure}"
            self._server.log.note("invalid-call", message, "error" if mangled else "warning")
            return Reply(status=host.Status.NOT_FOUND)
        layout: list[int] = []
        end = 0
        for parameter in kernels[wanted].parameters:
            start = syntax.aligned(end, parameter.align)
            layout, end = [*layout, start, parameter.size], start + parameter.size
        return Reply((kernels[wanted].max_threads or SIMULATOR.properties["max_threads_per_block"], *layout))

    def place(self, words: Words, path: bytes) -> Reply:
        """A line that the program's observer found. The reply stands for it in later stacks."""
        if (file := self._language.find(os.fsdecode(path), "")) is None:
            return Reply((_FIRST_PLACE - 1,))
        self._places.append(Place(file.name, words[0]))
        return Reply((_FIRST_PLACE + len(self._places) - 1,))

    def _named(self, word: int) -> Place | None:
        return self._places[word - _FIRST_PLACE] if 0 <= word - _FIRST_PLACE < len(self._places) else None

    def compiled(self, words: Words, data: bytes) -> Reply:
        """NVRTC has made the first two of these six parts from the other four."""
        parts = [data[start:end] for start, end in pairwise(accumulate(words, initial=0))]
        record = [[os.fsdecode(text) for text in part.split(b"\0")[:-1]] for part in parts[2:]]
        for image in filter(None, parts[:2]):
            origins.keep(image, record)
        return Reply()
