"""Put a launch's arguments where the shader finds them, and fetch the results. This runs in the worker."""

import ctypes
import itertools
import math
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.arguments import aliasing
from gpulab.dialects.glsl import images
from gpulab.dialects.glsl.context import Context
from gpulab.dialects.glsl.interface import Interface, Slot
from gpulab.dialects.glsl.layouts import Member, place, place_all
from gpulab.model.comments import blank_comments
from gpulab.model.device import Device
from gpulab.model.dtypes import leaves
from gpulab.model.errors import KernelFault
from gpulab.model.launch import Launch, Texture

GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T = 0x0DE1, 0x2802, 0x2803
GL_UNIFORM_BLOCK, GL_SHADER_STORAGE_BLOCK, GL_INVALID_INDEX = 0x92E2, 0x92E6, 0xFFFFFFFF
_MARGIN, _MOST_WITH_MARGIN = 16 << 10, 64 << 20  # bytes; a larger buffer may be as large as the driver allows
_FILTERS = {"nearest": 0x2600, "linear": 0x2601}
_WRAPS = {"clamp": 0x812F, "wrap": 0x2901, "mirror": 0x8370, "border": 0x812D}
# GL_R8_SNORM and GL_R16_SNORM; those of more channels follow each. ModernGL would pick unsigned formats.
_SIGNED_NORMALIZED = {"ni1": 0x8F94, "ni2": 0x8F98}
_UNIFORM_ENDINGS = {"float32": "f", "float64": "d", "int32": "i", "uint32": "ui", "int64": "i64", "uint64": "ui64"}


class Bindings:
    """The GL objects of one launch. It numbers the binding points itself, so Vulkan's sets cannot collide."""

    def __init__(self, context: Context, program: int, cleanup: ExitStack, device: Device) -> None:
        self._context, self._program, self._cleanup, self._device = context, program, cleanup, device
        self._guarded: list[Slot] = []  # the arrays that may have a margin after them
        self._margins: list[tuple[str, Any, int]] = []  # each one's name, its buffer, and where it starts
        self._numbers = {kind: itertools.count() for kind in ("storage", "uniform", "image", "sampler")}
        self._fetches: list[Callable[[], None]] = []
        self._outputs: list[Any] = []  # the buffers that the shader may write
        self._images: list[tuple[Any, NDArray[Any]]] = []  # and the images, each with its array

    def upload(self, shader: Interface, launch: Launch) -> None:
        """Copy every argument to the device."""
        writable = [
            launch.arguments[i] for i, parameter in enumerate(shader.signature.parameters) if parameter.writable
        ]
        self._guarded = _unmeasured(shader) if self._device.kind == "cpu" else []
        self._whole_buffers([slot for slot in shader.slots if slot.is_whole_buffer], launch, writable)
        packed = (slot for slot in shader.slots if slot.declaration.block and not slot.is_whole_buffer)
        for _, slots in itertools.groupby(packed, lambda slot: slot.declaration):
            self._packed_block(list(slots), launch, writable)
        for slot in shader.slots:
            value = launch.arguments[slot.argument]
            if slot.placed is None:
                self._texture(slot, value, any(value is array for array in writable))
            elif not slot.declaration.block:
                data = value.tobytes().ljust(slot.placed.nbytes, b"\0")
                for name, member, offset in _plain_uniforms(slot.member.name, slot.member, 0):
                    self._uniform(name, member, data[offset:])

    def checkpoint(self) -> Callable[[], None]:
        """A function that puts whatever the shader may write back as it was uploaded."""
        moderngl = self._context.moderngl
        pairs = [(output, moderngl.buffer(reserve=output.size)) for output in self._outputs]
        for output, original in pairs:
            self._cleanup.callback(original.release)
            moderngl.copy_buffer(original, output)

        def restore() -> None:
            for output, original in pairs:
                moderngl.copy_buffer(output, original)
            for texture, array in self._images:
                texture.write(aliasing.raw(array))

        return restore

    def download(self) -> None:
        """Copy back what the shader may have written."""
        for name, buffer, start in self._margins:
            if any(buffer.read(offset=start)):
                raise KernelFault(f"The shader wrote outside `{name}` on {self._device.name}.")
        for fetch in self._fetches:
            fetch()

    def buffer(self, data: NDArray[Any]) -> Any:
        """A buffer that lasts as long as the launch. GL has no empty ones, so that gets a byte."""
        buffer = self._context.moderngl.buffer(aliasing.raw(data) if data.size else b"\0")
        self._cleanup.callback(buffer.release)
        return buffer

    def bind_storage(self, block: str, buffer: Any, offset: int = 0, size: int = -1) -> None:
        """Attach a buffer to a buffer block, unless the driver has dropped the block as unused."""
        if (index := self._index(GL_SHADER_STORAGE_BLOCK, block)) != GL_INVALID_INDEX:
            binding = next(self._numbers["storage"])
            self._context.call("glShaderStorageBlockBinding", self._program, index, binding)
            buffer.bind_to_storage_buffer(binding, offset=offset, size=size)

    def _index(self, kind: int, block: str) -> int:
        name = block.encode()
        return int(self._context.call("glGetProgramResourceIndex", self._program, kind, name, result=ctypes.c_uint))

    def _location(self, name: str) -> int:
        return int(self._context.call("glGetUniformLocation", self._program, name.encode(), result=ctypes.c_int))

    def _add_output(self, array: NDArray[Any], buffer: Any, offset: int) -> None:
        if not any(buffer is output for output in self._outputs):
            self._outputs.append(buffer)
        if array.flags.writeable and array.size:
            self._fetches.append(lambda: buffer.read_into(aliasing.raw(array), size=array.nbytes, offset=offset))

    def _with_margin(self, data: NDArray[np.uint8], last: Slot) -> Any:
        """A CPU's driver drops a write past the end without a word. With some zeros after the end, it shows."""
        if last not in self._guarded or data.size > _MOST_WITH_MARGIN:
            return self.buffer(data)
        buffer = self.buffer(np.concatenate([data, np.zeros(_MARGIN, np.uint8)]))
        self._margins.append((last.member.name, buffer, data.size))
        return buffer

    def _whole_buffers(self, slots: list[Slot], launch: Launch, writable: list[Any]) -> None:
        arrays = [launch.arguments[slot.argument] for slot in slots]
        regions = []
        for region in aliasing.regions(arrays):
            # Arrays that are only read need not share a buffer, so they may overlap at any offset.
            apart = not any(map(region.holds, writable))
            regions += [aliasing.regions([array])[0] for array in region.arrays] if apart else [region]
        for region in regions:
            own = [(slot, array) for slot, array in zip(slots, arrays, strict=True) if region.holds(array)]
            buffer = self._with_margin(region.bytes, own[0][0]) if len(own) == 1 else self.buffer(region.bytes)
            for slot, array in own:
                size = max(array.nbytes, 1) if len(own) > 1 else buffer.size
                self.bind_storage(slot.declaration.block, buffer, region.offset(array), size)
            for array in filter(region.holds, writable):
                self._add_output(array, buffer, region.offset(array))

    def _packed_block(self, slots: list[Slot], launch: Launch, writable: list[Any]) -> None:
        """A block of several members, each of which is an argument of its own."""
        parts = [(slot.placed, launch.arguments[slot.argument]) for slot in slots if slot.placed]
        last, value = parts[-1]
        size = last.offset + max(last.nbytes, value.nbytes)
        data = np.zeros(size + (-size % 16 if last.nbytes else 0), np.uint8)  # padding would add to length()
        for placed, value in parts:
            data[placed.offset : placed.offset + value.nbytes] = aliasing.raw(value)
        buffer, declaration = self._with_margin(data, slots[-1]), slots[0].declaration
        if declaration.storage == "buffer" or "push_constant" in declaration.qualifiers:
            self.bind_storage(declaration.block, buffer)
        elif (index := self._index(GL_UNIFORM_BLOCK, declaration.block)) != GL_INVALID_INDEX:
            binding = next(self._numbers["uniform"])
            self._context.call("glUniformBlockBinding", self._program, index, binding)
            buffer.bind_to_uniform_block(binding)
        for placed, value in parts:
            if any(value is array for array in writable):
                self._add_output(value, buffer, placed.offset)

    def _uniform(self, name: str, member: Member, data: bytes) -> None:
        """Set a scalar, vector or matrix, or a row of them. GL ignores one that the driver has dropped."""
        dtype = place(member, "tight").dtype
        scalars, count = [scalar for _, scalar in leaves(dtype)], math.prod(member.shape)
        ending, place_in_program = _UNIFORM_ENDINGS[scalars[0].name], (self._program, self._location(name), count)
        if dtype.names == ("columns",):
            (columns,) = dtype["columns"].shape
            shape = f"{columns}" if columns**2 == len(scalars) else f"{columns}x{len(scalars) // columns}"
            self._context.call(f"glProgramUniformMatrix{shape}{ending}v", *place_in_program, 0, data)
        else:
            extension = "ARB" if "64" in ending else ""
            self._context.call(f"glProgramUniform{len(scalars)}{ending}v{extension}", *place_in_program, data)

    def _texture(self, slot: Slot, value: NDArray[Any] | Texture, written: bool) -> None:
        if (location := self._location(slot.member.name)) < 0:
            return
        array, moderngl = images.texels(value), self._context.moderngl
        height, width, channels = array.shape
        storage = images.formats(slot.member.type_name)[array.dtype.name]
        format = _SIGNED_NORMALIZED[storage] + channels - 1 if storage in _SIGNED_NORMALIZED else 0
        texture = moderngl.texture(
            (width, height), channels, aliasing.raw(array), dtype=storage, internal_format=format
        )
        self._cleanup.callback(texture.release)
        unit = next(self._numbers["sampler" if isinstance(value, Texture) else "image"])
        self._context.call("glProgramUniform1i", self._program, location, unit)
        if isinstance(value, Texture):
            texture.filter = (_FILTERS[value.filter],) * 2
            texture.use(unit)
            for axis in (GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T):
                self._context.call("glTexParameteri", GL_TEXTURE_2D, axis, _WRAPS[value.addresses[0]])
        else:
            texture.bind_to_image(unit, format=format)
            if written:
                self._images.append((texture, array))
            if written and array.flags.writeable:
                self._fetches.append(lambda: texture.read_into(aliasing.raw(array)))


def _unmeasured(shader: Interface) -> list[Slot]:
    """The arrays that it may write, and whose `length()` it cannot ask, since a margin would add to that."""
    code = blank_comments(shader.text)
    measured = set(re.findall(r"(\w*)\s*\.\s*length\b", code))
    if not measured <= {slot.member.name for slot in shader.slots} and re.search(r"#\s*define|\)\s*\.\s*length", code):
        return []
    open_ended = (slot for slot in shader.slots if slot.member.shape[:1] == (0,) and not slot.member.read_only)
    return [slot for slot in open_ended if slot.member.name not in measured]


def _plain_uniforms(name: str, member: Member, offset: int) -> Iterator[tuple[str, Member, int]]:
    """GL sets a struct member by member, and an array of arrays row by row. Each, with its offset."""
    if len(member.shape) > (0 if member.members else 1):
        inner = Member(member.name, member.type_name, member.shape[1:], member.members)
        for index in range(member.shape[0]):
            yield from _plain_uniforms(f"{name}[{index}]", inner, offset + index * place(inner, "tight").nbytes)
    elif member.members:
        for part in place_all(member.members, "tight"):
            yield from _plain_uniforms(f"{name}.{part.member.name}", part.member, offset + part.offset)
    else:
        yield name, member, offset
