"""Launch a kernel's PTX on the simulator."""

import functools
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gpulab.dialects.base import Compiled
from gpulab.dialects.binding import bind_arguments
from gpulab.dialects.opencl import images, lowering
from gpulab.model.errors import LaunchError
from gpulab.model.launch import Launch
from gpulab.model.signatures import Variable
from gpulab.model.source import File
from gpulab.sim.frontend.ptx.lines import OWN
from gpulab.sim.inputs import Build, Code

if TYPE_CHECKING:
    from gpulab.sim import Session


def simulate(compiled: Compiled, launch: Launch, session: "Session") -> None:
    """Launch in `session`, changing the arrays in place."""
    signature, products = compiled.signature, compiled.products
    module = session.load(*builds(str(products["optimized"]), str(products["as written"]), compiled.source.all_files))
    arguments = bind_arguments(session, signature, _with_handles(compiled, launch, session))
    for parameter, value, size in zip(
        signature.parameters, arguments, module.parameter_sizes(signature.name), strict=True
    ):
        if parameter.kind == "value" and len(value) != size:
            raise LaunchError(f"`{parameter.type_name} {parameter.name}` takes {size} bytes, but got {len(value)}.")
    session.launch(module, signature.name, launch.grid, launch.block, arguments)


def builds(optimized: str, as_written: str, files: tuple[File, ...]) -> tuple[Build, Build]:
    named = _variables(as_written)
    # The optimiser lays out each function's private memory anew, so those names hold for one build only.
    kept = {symbol: variable for symbol, variable in named.items() if variable.space != "local"}
    return Build(optimized, OWN, kept, files=files), Build(as_written, OWN, named, files=files)


@functools.lru_cache(maxsize=16)
def _variables(ptx: str) -> dict[str, Variable]:
    from gpulab.sim.frontend import debuginfo

    return dict(debuginfo.read(ptx).variables)


def _with_handles(compiled: Compiled, launch: Launch, session: "Session") -> Launch:
    """The launch, with each image and sampler as the number that builtins/images.cl takes for it."""
    arguments = list(launch.arguments)
    for index, (parameter, value) in enumerate(zip(compiled.signature.parameters, launch.arguments, strict=True)):
        if images.is_sampler(parameter):
            arguments[index] = np.uint64(images.sampler_flags(value))
        elif images.is_image(parameter):
            image = images.image(parameter, value, compiled)
            pixels = session.memory.allocate(parameter.name, image.array)
            layout = session.memory.allocate(f"{parameter.name} (layout)", image.descriptor(pixels.address), "constant")
            arguments[index] = np.uint64(layout.address)
    return replace(launch, arguments=tuple(arguments))


def code(compiled: Compiled) -> list[Code]:
    name, source = compiled.signature.name, compiled.source
    return [Code(name, name, Build(lowering.optimized(source), OWN, files=source.all_files))]
