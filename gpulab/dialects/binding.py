"""How a launch's arguments enter the simulator's memory. The dialects that go through PTX share this."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpulab.arguments import aliasing
from gpulab.model.launch import Launch, Local, Texture
from gpulab.model.signatures import Parameter, Signature, Space
from gpulab.sim import Allocation, SharedArgument

if TYPE_CHECKING:
    from gpulab.sim import Session


def bind_arguments(session: "Session", signature: Signature, launch: Launch) -> list[Any]:
    """One argument of `Session.launch` for each parameter."""
    addresses = allocate_arrays(session.memory.allocate, signature, launch)
    bound: list[Any] = []
    for parameter, value in zip(signature.parameters, launch.arguments, strict=True):
        if isinstance(value, np.ndarray):
            bound.append(addresses[id(value)].to_bytes(8, "little"))
        elif isinstance(value, Local):
            bound.append(SharedArgument(parameter.name, value.nbytes, parameter.dtype))
        elif isinstance(value, Texture):
            bound.append(session.texture(parameter.name, value).to_bytes(8, "little"))
        else:
            bound.append(value.tobytes())
    return bound


def allocate_arrays(
    allocate: Callable[[str, NDArray[Any], Space], Allocation], signature: Signature, launch: Launch
) -> dict[int, int]:
    """The address of each array argument, by its `id`. Arrays that overlap share one allocation."""
    pairs = zip(signature.parameters, launch.arguments, strict=True)
    arrays = [(parameter, value) for parameter, value in pairs if isinstance(value, np.ndarray)]
    regions = aliasing.regions(array for _, array in arrays)
    addresses: dict[int, int] = {}
    for _, array in arrays:
        if id(array) in addresses:
            continue
        region = next(region for region in regions if region.holds(array))
        members = [pair for pair in arrays if region.holds(pair[1])]
        name, whole = _named_whole(region, members)
        # Constant memory is read-only, so what is also passed as a global array must live in global memory.
        space: Space = "constant" if all(parameter.space == "constant" for parameter, _ in members) else "global"
        start = allocate(name, whole, space).address
        addresses |= {id(member): start + region.offset(member) for member in region.arrays}
    return addresses


@contextmanager
def symbols_set(module: Any, launch: Launch) -> Iterator[None]:
    """Fill the variables named in `symbols=`, and read them back after the launch."""
    by_name: Mapping[str, Any] = {allocation.name: allocation for allocation in module.symbols.values()}
    pairs = [(by_name[name], aliasing.raw(array)) for name, array in launch.symbols.items() if name in by_name]
    for allocation, data in pairs:
        allocation.bytes[: data.size] = data
        allocation.mark_written(0, data.size)
    yield
    for allocation, data in pairs:
        data[:] = allocation.bytes[: data.size]


def _named_whole(region: aliasing.Region, members: list[tuple[Parameter, NDArray[Any]]]) -> tuple[str, NDArray[Any]]:
    """A name and an array for a region, so that findings count elements as the kernel does."""
    parameter, array = max(members, key=lambda member: member[1].nbytes)
    if array.nbytes < region.nbytes:
        parameter, array = min(members, key=lambda member: region.offset(member[1]))
        array = region.bytes.view(array.dtype) if region.nbytes % array.itemsize == 0 else region.bytes
    dtype = parameter.dtype
    if dtype is not None and dtype.names and dtype.itemsize > array.itemsize and array.nbytes % dtype.itemsize == 0:
        array = aliasing.raw(array).view(dtype)
    return parameter.name, array
