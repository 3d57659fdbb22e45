"""From a learner's text to its kernels."""

import re
import uuid
from collections.abc import Mapping

from gpulab.dialects.base import Compiled
from gpulab.dialects.opencl import devices, lowering, reflection, toolchain
from gpulab.dialects.opencl.hostcode import device_code
from gpulab.model.device import Device
from gpulab.model.errors import CompileError
from gpulab.model.launch import Launch
from gpulab.model.signatures import Parameter, Signature
from gpulab.model.source import Source
from gpulab.toolchains.disk import working_folder

_PLAIN_INCLUDE = re.compile(r'#[ \t]*include[ \t]*"')  # such a header is in the Source, so a change to it is seen


def compile(source: Source, name: str | None = None) -> list[Compiled]:
    """Every kernel in the source, or the one named."""
    # A device's compiler reads the headers itself, and drivers cache its work by the text alone.
    reads = toolchain.may_read_files(device_code(source).text)
    products = {"folder": source.folder or working_folder(), "unique": f"\n// {uuid.uuid4()}\n"} if reads else {}
    signatures = _signatures(source, products)
    if not signatures:
        raise CompileError("The source has no kernel. One begins `kernel void name(global float* a, ...)`.")
    chosen = [signature for signature in signatures if name in (None, signature.name)]
    if not chosen:
        raise CompileError(f"The source has no kernel called {name}. It has: {', '.join(s.name for s in signatures)}.")
    return [Compiled("opencl", source, signature, products) for signature in chosen]


def prepare(compiled: Compiled, launch: Launch, device: Device, tracing: bool) -> Compiled:
    """Add the simulator's two builds. A real device compiles the source itself."""
    if device.kind != "sim" or "optimized" in compiled.products:
        return compiled
    source = compiled.source
    return compiled.with_products({"as written": lowering.as_written(source), "optimized": lowering.optimized(source)})


def _signatures(source: Source, reading: Mapping[str, str]) -> list[Signature]:
    """Running on a real device is no reason to install clang, unless only clang can tell what to check."""
    texts = (_PLAIN_INCLUDE.sub("", file.text) for file in (device_code(source).files[0], *source.headers))
    by_clang = toolchain.find() or lowering.BUILDS.holds(source, "ir", "declarations")
    if not (by_clang or any(map(toolchain.may_read_files, texts))) and (found := devices.discover()[0]):
        signatures = list(
            devices.call_in_worker(reflection.from_runtime, source, reading, found[0]._addresses["opencl"])
        )
        if not any(_is_opaque(parameter) for signature in signatures for parameter in signature.parameters):
            return signatures
    return reflection.from_clang(source)


def _is_opaque(parameter: Parameter) -> bool:
    """Is it of a type that the runtime could not describe?"""
    return parameter.dtype is None and parameter.space != "texture" and not parameter.type_name.endswith(" void*")
