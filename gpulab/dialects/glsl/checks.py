"""Refuse an array whose elements are not where the shader will look for them."""

from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from numbers import Number
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.arguments import aliasing, conversions
from gpulab.dialects.base import Compiled
from gpulab.dialects.glsl import images, interface
from gpulab.dialects.glsl.interface import Interface, Slot
from gpulab.dialects.glsl.layouts import Placed, is_number
from gpulab.model.device import Device
from gpulab.model.dtypes import leaves, packed_size
from gpulab.model.errors import LaunchError
from gpulab.model.launch import Launch
from gpulab.model.signatures import Parameter

_LONGEST_SIDE = 16384  # of an image; every GL 4.3 device allows this much
_MOST_COMPARED_BYTES = 1 << 16


def argument(parameter: Parameter, value: Any) -> Any:
    """Accept a list for a uniform array, and a structured array that spells out its padding."""
    wanted = parameter.dtype
    if parameter.kind != "array" or wanted is None:
        return value
    if isinstance(value, Number) and is_number(parameter.type_name):
        raise LaunchError(
            f"`{parameter.type_name} {parameter.name}` is in a buffer block, where a shader may change it, so it needs "
            f"an array. Pass np.array([{value}], np.{leaves(wanted)[0][1]}), or make it a uniform."
        )
    if parameter.space == "constant" and isinstance(value, list | tuple):
        with suppress(ValueError):  # it has no one shape
            return _from_list(parameter, wanted, value)
    if not isinstance(value, np.ndarray) or not value.dtype.names or not wanted.names or value.dtype == wanted:
        return value
    if value.itemsize == wanted.itemsize <= _MOST_COMPARED_BYTES and not value.dtype.hasobject:
        # Where there are fields to spare, only the names can tell which of them are the padding.
        named = value.dtype[list(wanted.names)] if set(wanted.names) <= set(value.dtype.names) else value.dtype
        if leaves(wanted) == leaves(named):
            return value.view(wanted)
    raise LaunchError(
        f"`{parameter.type_name} {parameter.name}` has a stride of {wanted.itemsize} bytes{_offsets(wanted)}, but "
        f"the array's elements take {value.itemsize}{_offsets(value.dtype)}. Make it with dtype=np.{wanted!r}."
    )


def _from_list(parameter: Parameter, element: np.dtype[Any], value: Any) -> NDArray[Any]:
    """Numbers of one type keep their shape, which may show padding. Other structs are converted one by one."""
    scalars, items = {scalar for _, scalar in leaves(element)}, np.array(value, object)
    is_struct = not is_number(parameter.type_name.partition("[")[0])
    if is_struct and (len(scalars) > 1 or not all(isinstance(item, Number) for item in items.flat)):
        for _ in range(parameter.type_name.count("[") - 1):
            value = [item for row in value for item in (row if isinstance(row, list | tuple) else [row])]
        return np.array([conversions.convert(replace(parameter, kind="value"), item) for item in value], element)
    number = replace(parameter, kind="value", dtype=scalars.pop())
    return np.array([conversions.convert(number, item) for item in items.flat], number.dtype).reshape(items.shape)


def check(compiled: Compiled, launch: Launch, device: Device) -> None:
    """Hold each array to its declaration and to the device's limits."""
    if launch.shared_bytes:
        raise LaunchError("GLSL has no dynamic shared memory. Give the `shared` array a size in the shader.")
    shader = interface.read(compiled.source)
    seen = set()
    for slot in shader.slots:
        parameter, value = shader.signature.parameters[slot.argument], launch.arguments[slot.argument]
        if slot.placed is None:
            format = images.stated_format(slot.declaration.qualifiers)
            side = device.properties.get("gl_max_texture_side", _LONGEST_SIDE)
            images.check(parameter.name, parameter.type_name, format, value, side)
        elif parameter.kind == "array" and slot.argument not in seen:
            _check_stride(parameter, slot, slot.placed, value)
            _check_size(parameter, slot.placed, value, device)
        seen.add(slot.argument)
    _check_overlaps(shader, launch, device)


def _offsets(dtype: np.dtype[Any]) -> str:
    return f" ({', '.join(f'{name} at {field[1]}' for name, field in (dtype.fields or {}).items())})"


def _check_stride(parameter: Parameter, slot: Slot, placed: Placed, array: NDArray[Any]) -> None:
    """Plain numbers can stand for padded elements only if the array's shape shows the padding."""
    stride, packed = placed.dtype.itemsize, packed_size(placed.dtype)
    if array.dtype.names or packed == stride:
        return
    inner = array.shape[1:] if placed.member.shape else array.shape
    if stride // array.itemsize not in accumulate(reversed(inner), mul):
        raise LaunchError(
            f"In {slot.declaration.rule}, `{parameter.type_name} {parameter.name}` has a stride of {stride} bytes, "
            f"not {packed}, so an array of shape {array.shape} would be misread. Pass one of shape "
            f"(n, {stride // array.itemsize}) that includes the padding, or one with dtype=np.{placed.dtype!r}."
        )


def _check_size(parameter: Parameter, placed: Placed, array: NDArray[Any], device: Device) -> None:
    declared, stride = f"`{parameter.type_name} {parameter.name}`", placed.dtype.itemsize
    if array.nbytes % stride:
        raise LaunchError(
            f"{declared} has a stride of {stride} bytes, but the array's {array.nbytes} bytes are not a whole "
            f"number of elements. Make its size a multiple of {stride // array.itemsize}."
        )
    short = array.nbytes < placed.nbytes and parameter.space != "constant"  # the rest of a uniform is zero
    if short or 0 < placed.nbytes < array.nbytes:
        raise LaunchError(
            f"{declared} holds {placed.nbytes // stride}, but the array holds {array.nbytes // stride}. "
            "Make them the same. The last array in a buffer block may have its size left out: `[]`."
        )
    if array.nbytes > (most := device.properties.get("gl_max_buffer_bytes", array.nbytes)):
        raise LaunchError(
            f"The array for {declared} is {array.nbytes} bytes, but a buffer on {device.name} holds at most {most}. "
            "Work on it in pieces."
        )


def _check_overlaps(shader: Interface, launch: Launch, device: Device) -> None:
    """Arguments can share memory only as whole buffers, at the offsets at which GL can bind one."""
    parameters = shader.signature.parameters
    slots = [slot for slot in shader.slots if parameters[slot.argument].kind == "array"]
    alignment = device.properties.get("gl_buffer_alignment", 1)
    for region in aliasing.regions(launch.arguments[slot.argument] for slot in slots):
        sharing = [slot for slot in slots if region.holds(launch.arguments[slot.argument])]
        names = " and ".join(f"`{parameters[slot.argument].name}`" for slot in sharing)
        if len(sharing) < 2 or not any(parameters[slot.argument].writable for slot in sharing):
            continue
        if not all(slot.is_whole_buffer for slot in sharing):
            raise LaunchError(f"{names} share memory, which in GL only whole buffer blocks can do. Pass a copy.")
        if any(region.offset(array) % alignment for array in region.arrays):
            raise LaunchError(
                f"{names} overlap, but {device.name} can only bind a buffer at multiples of {alignment} bytes. "
                "Pass the whole array for both, with the distance in a uniform."
            )
