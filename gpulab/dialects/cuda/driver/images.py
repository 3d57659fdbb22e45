"""From what a program gives cuModuleLoad to code for the simulator, which can run only PTX."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gpulab import host
from gpulab.dialects.copies import Find
from gpulab.dialects.cuda.driver import origins, ptx
from gpulab.dialects.cuda.driver.ptx import BadImage
from gpulab.dialects.cuda.programs import linking
from gpulab.dialects.cuda.programs.objects import Carried
from gpulab.model.signatures import Parameter, Signature
from gpulab.sim.frontend.ptx import reader, syntax

Builder = Callable[[Any, bool], Carried]  # from a compiler's record, and whether the run is traced

_LINKED = b"\x7fLINKED\0"  # as modules.cpp writes it
_MACHINE_CODE = {b"\x7fELF": "cubin", b"\x50\xed\x55\xba": "fatbin", b"!<ar": "library"}
_INVALID_IMAGE, _NO_BINARY_FOR_GPU = 200, 209


def parts(image: bytes) -> list[bytes]:
    """Those that cuLinkAddData was given, or else the image itself. Raises `BadImage` if a driver would."""
    found, rest = ([], image[16:]) if image.startswith(_LINKED) else ([image], b"")
    while rest:
        end = 8 + int.from_bytes(rest[:8], "little")
        found.append(rest[8:end])
        rest = rest[end:]
    texts = [part.rstrip(b"\0") for part in found if part[:4] not in _MACHINE_CODE]
    if not found or not all(re.search(rb"\.version\b", text) for text in texts):
        raise BadImage(
            _INVALID_IMAGE, "It is not a cubin, a fatbin, or PTX with a .version. Compile source code first."
        )
    is_compilers = len(found) == 1 and origins.of(found[0])[0]
    if len(texts) == len(found) and not is_compilers:
        ptx.check(texts)
    return found


def unit(image: bytes, builders: Mapping[str, Builder], find: Find, tracing: bool) -> Carried:
    """Built again from its source where that is known, since only that gives names and the build as written."""
    compiler, record = origins.of(image)
    if compiler in builders:
        return builders[compiler](record, tracing)
    if kind := _MACHINE_CODE.get(image[:4]):
        cure = (
            "Start the program with `gpulab exec`." if compiler else "Build it again under `gpulab exec`, or load PTX."
        )
        raise BadImage(_NO_BINARY_FOR_GPU, f"The simulator needs the source of this {kind}. {cure}")
    return ptx.unit(image.rstrip(b"\0").decode("utf-8", "replace"), find)


def joined(units: Sequence[Carried]) -> host.Code:
    """Where only some have a build as written, the others are checked as they are."""
    if any(unit.as_written for unit in units):
        units = [Carried(unit.files, unit.optimized, unit.as_written or unit.optimized) for unit in units]
    with reader.understood("this module"):
        code = linking.code(tuple(units))
        plain = {name: _plain(kernel) for name, kernel in kernels(code).items()}
        return replace(code, signatures={**plain, **code.signatures})


def kernels(code: host.Code) -> dict[str, syntax.Function]:
    functions = reader.read(code.optimized.ptx, code.optimized.file).functions
    return {name: function for name, function in functions.items() if function.is_entry}


def _plain(kernel: syntax.Function) -> Signature:
    """PTX does not say which parameters are pointers. As a struct of one member, each names what it points to."""
    members = (np.dtype([(each.name, "u8")]) if each.size == 8 else None for each in kernel.parameters)
    return Signature(kernel.name, tuple(Parameter("", "value", dtype=member) for member in members))
