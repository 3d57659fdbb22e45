"""Launch a kernel's PTX on the simulator."""

from typing import TYPE_CHECKING

from gpulab.dialects import binding, transport
from gpulab.dialects.base import Compiled
from gpulab.dialects.numba import abi, compiler, syntax, toolchain
from gpulab.model.errors import LaunchError
from gpulab.model.launch import Launch
from gpulab.sim.inputs import Build, Code

if TYPE_CHECKING:
    from gpulab.sim import Session


def simulate(compiled: Compiled, launch: Launch, session: "Session") -> None:
    """Launch on the simulator."""

    def build(mode: str, kernel: Compiled = compiled) -> Build:
        built = compiler.built(kernel, launch, mode, compiler.SIMULATED)
        variables = transport.variables_from_json(built["variables"])
        return Build(built["ptx"], syntax.FILE, variables, for_debugger=for_debugger)

    def for_debugger() -> Build:
        return build("debugged", compiler.with_build(compiled, launch, "debugged", compiler.SIMULATED))

    module = session.load(build("optimized"), build("as written") if session.options.tracing else None)
    addresses = binding.allocate_arrays(session.memory.allocate, compiled.signature, launch)
    arguments = [part for value in launch.arguments for part in abi.pack(value, addresses.get(id(value)))]
    name = compiled.signature.name
    session.launch(module, toolchain.ENTRY, launch.grid, launch.block, arguments, launch.shared_bytes, name)


def code(compiled: Compiled) -> list[Code]:
    """For the types that it was last built for."""
    name = compiled.signature.name
    if not (built := [ptx for key, ptx in compiled.products.items() if key.startswith("ptx of optimized")]):
        raise LaunchError(f"Numba compiles {name} for the types of its arguments. Launch it once, or pass its trace.")
    return [Code(name, toolchain.ENTRY, Build(str(built[-1]), syntax.FILE))]
