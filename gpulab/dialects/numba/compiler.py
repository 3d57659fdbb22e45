"""From a learner's text or function to its kernels. Each is built at its first launch, for its arguments' types."""

import ast
import functools
import importlib.metadata
import json
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpulab.dialects import transport
from gpulab.dialects.base import Compiled
from gpulab.dialects.cuda import compiler as cuda_compiler
from gpulab.dialects.cuda.checks import check_fixed_shared
from gpulab.dialects.numba import abi, functions, syntax, toolchain
from gpulab.model.device import Device
from gpulab.model.errors import CompileError, LaunchError
from gpulab.model.launch import Launch
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx import reader
from gpulab.toolchains import cache

SIMULATED = (8, 0)


class _Handle(str):
    """Names a function object among a kernel's products, and keeps it alive for as long as they are."""

    kernel: functions.Jitted

    @classmethod
    def of(cls, kernel: functions.Jitted) -> "_Handle":
        handle = cls(uuid.uuid4().hex)
        handle.kernel = kernel
        return handle

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def compile(source: Source, name: str | None = None) -> list[Compiled]:
    """Every kernel in the source, or the one named."""
    if source.defines:
        raise LaunchError("Python has no preprocessor, so a Numba kernel takes no defines=. Use a constant.")
    tree = syntax.parse(source.text)
    defined = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    found = syntax.kernels(tree) if name is None else [n for n in syntax.jitted(tree).values() if n.name == name]
    if not found:
        if name and (others := syntax.kernels(tree)):
            raise CompileError(
                f"The source has no kernel called `{name}`. It has: {', '.join(n.name for n in others)}."
            )
        line = defined[-1].lineno if defined else None
        raise CompileError(
            "The source has no kernel. A kernel is a function with @cuda.jit, and no device=True, on the line above.",
            line,
        )
    kernels = []
    for function in found:
        signature = syntax.signature(function, source.text)
        if getattr(syntax.jit_decorator(function, tree), "args", None):
            toolchain.load()
            typed = toolchain.typed_parameters(
                functions.from_text(source, function.name), source.text, signature.parameters
            )
            signature = replace(signature, parameters=typed)
        kernels.append(Compiled("numba", source, signature))
    return kernels


def compile_object(value: Any) -> Compiled:
    """The kernel that a function or a `@cuda.jit` object stands for."""
    toolchain.load()
    kernel, source = functions.from_object(value)
    code = kernel.function.__code__
    definition = syntax.parse(source).body[0]
    if not isinstance(definition, ast.FunctionDef) or code.co_name == "<lambda>":
        raise CompileError("A kernel cannot be a lambda. Write it with def.")
    signature = syntax.signature(definition, source)
    signature = replace(signature, parameters=toolchain.typed_parameters(kernel, source, signature.parameters))
    return Compiled("numba", Source.of(source), signature, {"object": _Handle.of(kernel)})


def prepare(compiled: Compiled, launch: Launch, device: Device, tracing: bool) -> Compiled:
    """Add the builds for these arguments' types."""
    pairs = zip(compiled.signature.parameters, launch.arguments, strict=True)
    if frozen := [parameter.name for parameter, value in pairs if _is_frozen(value)]:
        try:
            compiled = with_build(compiled, launch, "read-only", SIMULATED, *frozen)
        except CompileError as error:
            with_build(compiled, launch, "optimized", SIMULATED)  # raises if the error is about something else
            raise LaunchError(
                f"The array for `{'` or `'.join(frozen)}` is read-only, but line {error.line} writes to it. "
                f"Pass a .copy().\nThe kernel is {compiled.signature}."
            ) from None
    capability = device.properties["compute_capability"] if device.kind == "gpu" else SIMULATED
    compiled = with_build(compiled, launch, "optimized", min(tuple(capability), SIMULATED))
    if tracing:
        compiled = with_build(compiled, launch, "as written", SIMULATED)
    if device.kind != "gpu":
        return compiled
    target = cuda_compiler.product_for(device)
    if (key := _key(launch, target)) not in compiled.products:
        ptx = built(compiled, launch, "optimized", min(tuple(capability), SIMULATED))["ptx"]
        cooperative = "yes" * reader.read(ptx).is_cooperative(toolchain.ENTRY)
        compiled = compiled.with_products({key: toolchain.machine_code(ptx, capability), "cooperative": cooperative})
    # The build for this launch's types goes where a CUDA C++ kernel has its only one.
    return compiled.with_products({target: compiled.products[key], "entry": toolchain.ENTRY})


def built(compiled: Compiled, launch: Launch, mode: str, capability: tuple[int, ...]) -> Mapping[str, str]:
    """The "ptx" and the "variables" of a build that `prepare` has added."""
    key = _key(launch, mode, capability)
    return {part: str(compiled.products[f"{part} of {key}"]) for part in ("ptx", "variables")}


def _key(launch: Launch, *what: object) -> str:
    return f"{' '.join(map(str, what))}: {', '.join(map(abi.description, launch.arguments))}"


def with_build(compiled: Compiled, launch: Launch, mode: str, capability: Any, *more: str) -> Compiled:
    key, source, name = _key(launch, mode, capability, *more), compiled.source, compiled.signature.name
    if f"ptx of {key}" in compiled.products:
        return compiled
    handle = compiled.products.get("object")
    if handle is None and not syntax.is_self_contained(syntax.parse(source.text)):
        toolchain.load()  # the text is run once, so that every build sees the same values
        handle = _Handle.of(functions.from_text(source, name))
        compiled = compiled.with_products({"object": handle})

    def make() -> str:
        toolchain.load()
        kernel = handle.kernel if isinstance(handle, _Handle) else functions.from_text(source, name)
        return json.dumps(toolchain.build(kernel, source.text, launch.arguments, capability, mode))

    if handle is None:
        parts = json.loads(cache.cached_text("numba", (_recipe(), source.text, name, key), make))
    else:
        parts = json.loads(make())
    declared = transport.variables_from_json(parts.pop("declared")).values()
    variables = tuple(replace(each, file=source.files[0].name) for each in declared)
    signature = replace(compiled.signature, variables=variables)
    if mode == "optimized":
        signature = replace(signature, shared_bytes=reader.read(parts["ptx"]).shared_bytes(toolchain.ENTRY))
        check_fixed_shared(signature, "a shape of 0")
    added = {f"{part} of {key}": text for part, text in parts.items()}
    return replace(compiled, signature=signature).with_products(added)


@functools.cache
def _recipe() -> str:
    """A digest of all that a build depends on, besides its source and types."""
    names = ("numba", "numba-cuda", "numpy", "nvidia-nvvm", "nvidia-cuda-nvcc-cu12")
    versions = [each.version for name in names for each in importlib.metadata.distributions(name=name)]
    return cache.key(versions, cache.own_files(Path(__file__).parent, "*.py", "*.cu", "../transport.py"))


def _is_frozen(value: Any) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable
