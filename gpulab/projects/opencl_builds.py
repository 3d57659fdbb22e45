"""Answers the OpenCL driver's clBuildProgram. host/native/opencl is the other end."""

import itertools
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gpulab import host
from gpulab.dialects import embedded
from gpulab.dialects.opencl import library, lowering, reflection, simulating
from gpulab.dialects.opencl.vocabulary import VOCABULARY
from gpulab.host.protocol import Reply, Words
from gpulab.host.refusals import Status
from gpulab.model.errors import CompileError, LaunchError, NotSimulated
from gpulab.model.signatures import Parameter, Signature
from gpulab.model.source import File, Source
from gpulab.runtime import gathering, sources
from gpulab.sim.engine import addresses
from gpulab.sim.frontend.ptx import reader
from gpulab.standins.user_code import shown

_KINDS = ("value", "global", "constant", "local", "read_only", "write_only", "sampler_t")
_NEARBY = ("*", "*/*", "../*", "../*/*", "*/*/*")
_SUFFIXES = (".cl", ".ocl", ".clh", ".py", ".c", ".cpp", ".cc", ".h", ".hpp")
_MOST_FILES = 2000  # that are looked at, for each of those patterns


@dataclass
class _Program:
    source: Source
    files: tuple[File, ...]
    signatures: dict[str, Signature]
    placed: int | None = None  # the module that takes a global offset


class Builds:
    def __init__(self, server: host.SimulatorServer, pid: int) -> None:
        self._model, self._kernels, self._pid = server.model, server.kernels, pid
        self._programs: dict[int, _Program] = {}
        self._replies: dict[tuple[Source, File], Reply] = {}
        self._unnamed: dict[str, str] = {}
        server.handlers |= {"build": (self._build, 0), "offset": (self._place, 5)}

    def _build(self, words: Words, data: bytes) -> Reply:
        self._model.session.speak(VOCABULARY)
        options, _, code = data.partition(b"\0")
        folder, text = Path(os.readlink(f"/proc/{self._pid}/cwd")), sources.source_text(code) if code else ""
        name = self._unnamed.setdefault(text, f"<OpenCL source {len(self._unnamed) + 1}>")
        files = embedded.find(text, self._nearby_files(folder), name)
        try:
            source = _source(files.compiled, os.fsdecode(options), folder)
            if (source, files.shown) not in self._replies:
                self._replies[source, files.shown] = self._built(source, (files.shown, *source.headers))
            return self._replies[source, files.shown]
        except (LaunchError, CompileError, NotSimulated) as error:
            is_options = isinstance(error, LaunchError)
            code_name = "CL_INVALID_BUILD_OPTIONS" if is_options else "CL_BUILD_PROGRAM_FAILURE"
            self._model.log.note("invalid-call", f"clBuildProgram returned {code_name}. Its log says:\n{error}")
            log = f"{error}\n".encode("utf-8", "replace")
            return Reply(data=log, status=Status.INVALID if is_options else Status.NOT_FOUND)

    def _built(self, source: Source, files: tuple[File, ...]) -> Reply:
        program = _Program(source, files, {each.name: each for each in reflection.from_clang(source)})
        module = self._load(program, source)
        self._programs[module] = program
        functions = reader.read(lowering.optimized(source)).functions
        words, names = [module], []
        for name, signature in program.signatures.items():
            words += [signature.shared_bytes, *(signature.block or (0, 0, 0)), len(signature.parameters)]
            names.append(name)
            for parameter, size in zip(signature.parameters, functions[name].parameter_sizes, strict=True):
                words += [_kind(parameter), size, parameter.kind == "array" and not parameter.writable]
                names += [parameter.name, parameter.type_name.rpartition(" ")[2]]
        return Reply(tuple(words), "".join(f"{name}\0" for name in names).encode("utf-8"))

    def _load(self, program: _Program, source: Source) -> int:
        optimized = lowering.optimized(source)
        builds = simulating.builds(optimized, lowering.as_written(source), program.files)
        return self._kernels.add(host.Code(*builds, program.signatures, shared_as_offset=False))

    def _place(self, words: Words, data: bytes) -> Reply:
        """The module for a launch with this offset and this many dimensions."""
        module, *offset, _ = words
        program = self._programs[module]
        if not any(offset) and "get_work_dim" not in library.called(lowering.unoptimized_ir(program.source)):
            return Reply((module,))
        if program.placed is None:
            source = program.source._replace(defines=(*program.source.defines, lowering.PLACED))
            program.placed = self._load(program, source)
        address = self._kernels.symbol((program.placed, False), lowering.RANGE.encode("ascii")).words[0]
        self._model.session.memory.slots[addresses.slot_of(address)].bytes.view(np.uint64)[:] = words[1:]
        return Reply((program.placed,))

    def _nearby_files(self, folder: Path) -> Iterator[File]:
        """Where the source may have been written: those that the command names, then those round its folder."""
        arguments = os.fsdecode(Path(f"/proc/{self._pid}/cmdline").read_bytes()).split("\0")
        named = [folder / argument for argument in arguments if argument]
        roots = dict.fromkeys([folder, *(path.parent for path in named[:2])])
        nearby = (sorted(itertools.islice(root.glob(each), _MOST_FILES)) for each in _NEARBY for root in roots)
        with suppress(OSError):
            for path in itertools.chain(named, itertools.chain.from_iterable(nearby)):
                with suppress(OSError):
                    if path.suffix in _SUFFIXES and path.is_file() and path.stat().st_size <= sources.MAX_BYTES:
                        yield File(shown(path.resolve()), sources.source_text(path.read_bytes()))


def _source(file: File, options: str, folder: Path) -> Source:
    """Raises `LaunchError` for an option that OpenCL does not have. Those that tune a compiler change nothing here."""
    try:
        given = gathering.given("", flags=shlex.split(options))
    except ValueError as error:
        raise LaunchError(f"The options cannot be read: {error}.") from None
    if unknown := [flag for flag in given.flags if not flag.startswith(("-cl-", "-W", "-w", "-g"))]:
        raise LaunchError(f"OpenCL has no build option {unknown[0]}. It has -D, -I, -w, -Werror and those with -cl-.")
    sources.check_characters(file.text, "opencl")
    include = tuple(shown((folder / name).resolve()) for name in (*given.include, os.curdir))
    source = Source((file,), (), include if "include" in file.text else (), given.defines)
    return source._replace(headers=gathering.headers_of(source))


def _kind(parameter: Parameter) -> int:
    return 0 if parameter.kind == "value" else _KINDS.index(parameter.type_name.split()[0])
