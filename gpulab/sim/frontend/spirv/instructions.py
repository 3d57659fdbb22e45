"""Translate the instructions that do not change the flow of control."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gpulab.sim.engine.layout import COVERS_DEVICE, COVERS_GLOBAL, COVERS_SHARED
from gpulab.sim.frontend.spirv import arithmetic, glsl450, subgroups
from gpulab.sim.frontend.spirv.arithmetic import Scalars
from gpulab.sim.frontend.spirv.binary import Instruction, Malformed, Unsupported
from gpulab.sim.frontend.spirv.images import Image
from gpulab.sim.frontend.spirv.module import Decoration, Module
from gpulab.sim.frontend.spirv.pointers import Block, Memory, Registers
from gpulab.sim.frontend.spirv.ptx import Code, Value
from gpulab.sim.frontend.spirv.types import Type
from gpulab.sim.frontend.spirv.variables import Pointer, Variables

_SUBGROUP_SCOPE, _WORKGROUP_SCOPE = 3, 2
_SHARED_MEMORY, _BUFFER_OR_IMAGE_MEMORY = 0x100, 0x40 | 0x800
_LOD, _GRADIENTS, _OFFSETS, _SIGNEDNESS = 0x2, 0x4, 0x8 | 0x10, 0x1000 | 0x2000
_UNDEFINED_COMPONENT = 0xFFFFFFFF

# PTX's name for each atomic, and the letter of the type that it takes.
_ATOMICS = {
    "AtomicIAdd": ("add", "u"),
    "AtomicFAddEXT": ("add", "f"),
    "AtomicSMin": ("min", "s"),
    "AtomicUMin": ("min", "u"),
    "AtomicSMax": ("max", "s"),
    "AtomicUMax": ("max", "u"),
    "AtomicAnd": ("and", "b"),
    "AtomicOr": ("or", "b"),
    "AtomicXor": ("xor", "b"),
    "AtomicExchange": ("exch", "b"),
    "AtomicCompareExchange": ("cas", "b"),
}


@dataclass
class Scope:
    """What each id stands for. No two functions share one, and each call of a function defines its own anew."""

    module: Module
    code: Code
    variables: Variables
    values: dict[int, Scalars] = field(default_factory=dict)
    types: dict[int, Type] = field(default_factory=dict)  # of the values
    pointers: dict[int, Pointer] = field(default_factory=dict)  # and images
    guards: dict[int, Value] = field(default_factory=dict)  # for a pointer to a texel, whether it is inside

    def define(self, instruction: Instruction, values: Scalars) -> None:
        """Make these scalars an instruction's result."""
        type = self.types[instruction.result] = self.module.types[instruction.type]
        self.values[instruction.result] = [v.as_type(s) for v, (s, _) in zip(values, type.leaves, strict=True)]

    def scalar(self, id: int) -> Value:
        """A value that is one scalar."""
        (value,) = self.values[id]
        return value

    def place(self, id: int) -> Registers | Memory:
        """A pointer that can be read and written."""
        if not isinstance(pointer := self.pointers[id], Registers | Memory):
            raise Unsupported("a copy of a whole block")
        return pointer

    def image(self, id: int) -> Image:
        """An image or a sampler."""
        if not isinstance(image := self.pointers[id], Image):
            raise Malformed("it uses something else as an image")
        return image


def translate(scope: Scope, instruction: Instruction) -> None:
    """Write the PTX for one instruction."""
    name, code = instruction.name, scope.code
    code.fusing = code.optimized and Decoration.NO_CONTRACTION not in scope.module.decorations[instruction.result]
    if name in _HANDLERS:
        values = _HANDLERS[name](scope, instruction)
    elif name in arithmetic.OPERATIONS:
        operands = [scope.values[id] for id in instruction.operands]
        values = arithmetic.OPERATIONS[name](scope.module.types[instruction.type], *operands)
    elif name.startswith("GroupNonUniform") or name in subgroups.OLDER_NAMES:
        values = _subgroup(scope, instruction)
    else:
        raise Unsupported(f"Op{name}")
    if values is not None:
        scope.define(instruction, values)


def _constant(scope: Scope, instruction: Instruction) -> Scalars:
    bits = sum(word << 32 * index for index, word in enumerate(instruction.operands))
    return [scope.code.from_bits(scope.module.types[instruction.type].scalar, bits)]


def _zeros(scope: Scope, instruction: Instruction) -> Scalars:
    return [scope.code.constant(scalar, 0) for scalar, _ in scope.module.types[instruction.type].leaves]


def _variable(scope: Scope, instruction: Instruction) -> None:
    """A uniform's initial value gives way to its argument."""
    scope.pointers[instruction.result] = scope.variables.declare(instruction)
    storage, *initializer = instruction.operands
    if initializer and storage:
        scope.place(instruction.result).store(scope.values[initializer[0]])


def _load(scope: Scope, instruction: Instruction) -> Scalars | None:
    if isinstance(scope.pointers[instruction.operands[0]], Image):
        return _alias(scope, instruction)
    return scope.place(instruction.operands[0]).load()


def _alias(scope: Scope, instruction: Instruction) -> Scalars | None:
    source = instruction.operands[0]
    if source in scope.pointers:
        scope.pointers[instruction.result] = scope.pointers[source]
    return scope.values.get(source)


def _access_chain(scope: Scope, instruction: Instruction) -> None:
    pointer = scope.pointers[instruction.operands[0]]
    for index in instruction.operands[1:]:
        if isinstance(pointer, Image):
            raise Malformed("it indexes an image")
        pointer = pointer.index(scope.scalar(index))
    scope.pointers[instruction.result] = pointer


def _array_length(scope: Scope, instruction: Instruction) -> Scalars:
    block = scope.pointers[instruction.operands[0]]
    array = block.members[instruction.operands[1]] if isinstance(block, Block) else None
    if not isinstance(array, Memory) or array.length is None:
        raise Malformed("it asks for the length of something that is not a buffer's array")
    return [array.length]


def _span(type: Type, indices: tuple[int, ...]) -> slice:
    """Which of a composite's scalars these indices pick."""
    start = 0
    for index in indices:
        type, first, _ = type.part(index)
        start += first
    return slice(start, start + type.width)


def _extract(scope: Scope, instruction: Instruction) -> Scalars:
    composite = instruction.operands[0]
    return scope.values[composite][_span(scope.types[composite], instruction.operands[1:])]


def _insert(scope: Scope, instruction: Instruction) -> Scalars:
    part, composite = instruction.operands[:2]
    values = list(scope.values[composite])
    values[_span(scope.types[composite], instruction.operands[2:])] = scope.values[part]
    return values


def _shuffle(scope: Scope, instruction: Instruction) -> Scalars:
    both = scope.values[instruction.operands[0]] + scope.values[instruction.operands[1]]
    return [both[0 if index == _UNDEFINED_COMPONENT else index] for index in instruction.operands[2:]]


def _computed_component(scope: Scope, instruction: Instruction) -> Scalars:
    """OpVectorExtractDynamic and OpVectorInsertDynamic."""
    vector, *inserted, index = instruction.operands
    cells = [scope.code.copy(value) for value in scope.values[vector]]
    component = Registers(scope.code, "a vector", scope.types[vector], ((None, cells),)).index(scope.scalar(index))
    if not inserted:
        return component.load()
    component.store(scope.values[inserted[0]])
    return cells


def _extended(scope: Scope, instruction: Instruction) -> Scalars:
    instruction_set, number, *ids = instruction.operands
    if (set_name := scope.module.instruction_sets[instruction_set]) != "GLSL.std.450":
        raise Unsupported(f"the instructions of {set_name}")
    name, type = glsl450.NAMES.get(number, str(number)), scope.module.types[instruction.type]
    if name in ("Modf", "Frexp"):
        both = glsl450.OPERATIONS[f"{name}Struct"](type, scope.values[ids[0]])
        scope.place(ids[1]).store(both[type.width :])
        return both[: type.width]
    if name not in glsl450.OPERATIONS:
        raise Unsupported(f"GLSL.std.450 {name}")
    return glsl450.OPERATIONS[name](type, *(scope.values[id] for id in ids))


def _atomic(scope: Scope, instruction: Instruction) -> Scalars:
    code, (operation, letter), target = scope.code, _ATOMICS[instruction.name], instruction.operands[0]
    place = scope.pointers[target]
    if not isinstance(place, Memory):
        raise Malformed("it uses an atomic on a variable that is not in memory")
    # A compare-and-swap has the new value first in SPIR-V, and last in PTX.
    operands = [scope.scalar(id) for id in instruction.operands[: 3 if operation == "cas" else 2 : -1]]
    result = code.register(place.type.scalar)
    opcode = f"atom.{place.space}.{operation}.{letter}{result.type[1:]}"
    text = f"{opcode} {result}, {place.address}, {', '.join(map(str, operands))};"
    if target in scope.guards:
        code.move(result, result.like(0))
        with code.only_if(scope.guards[target]):
            code.emit(text, [result], kept=True)
    else:
        code.emit(text, [result], kept=True)
    return [result]


def _control_barrier(scope: Scope, instruction: Instruction) -> None:
    if scope.scalar(instruction.operands[0]).bits == _SUBGROUP_SCOPE:
        scope.code.emit(f"bar.warp.sync {subgroups.active_lanes(scope.code)};")
    elif scope.code.optimized or (scope.scalar(instruction.operands[2]).bits or 0) & _BUFFER_OR_IMAGE_MEMORY:
        scope.code.emit("bar.sync 0;")
    else:
        scope.code.emit(f"gpulab.barrier.b32 {COVERS_SHARED};")


def _memory_barrier(scope: Scope, instruction: Instruction) -> None:
    reach, memories = (scope.scalar(id).bits or 0 for id in instruction.operands)
    covers = COVERS_SHARED * bool(memories & _SHARED_MEMORY)
    if memories & _BUFFER_OR_IMAGE_MEMORY:
        covers |= COVERS_GLOBAL | COVERS_DEVICE * (reach < _WORKGROUP_SCOPE)
    real = "membar.gl;" if covers & COVERS_DEVICE else "membar.cta;"
    scope.code.emit(real if scope.code.optimized else f"gpulab.fence.b32 {covers};")


def _subgroup(scope: Scope, instruction: Instruction) -> Scalars:
    name, operands = instruction.name.removeprefix("GroupNonUniform"), instruction.operands[1:]
    if name in subgroups.OLDER_NAMES:
        name, operands = subgroups.OLDER_NAMES[name], instruction.operands
    if name in subgroups.OPERATIONS:
        return subgroups.OPERATIONS[name](scope.code, *(scope.values[id] for id in operands))
    return subgroups.combine(scope.code, name, operands[0], *(scope.values[id] for id in operands[1:]))


def _texel_offset(scope: Scope, operands: tuple[int, ...]) -> Scalars:
    """The offset among an image instruction's options. A level of detail means nothing without mipmaps."""
    mask = operands[0] if operands else 0
    if mask & ~(_LOD | _GRADIENTS | _OFFSETS | _SIGNEDNESS):
        raise Unsupported("this form of texture lookup")
    return scope.values[operands[-1]] if mask & _OFFSETS else []


def _look_up(scope: Scope, instruction: Instruction) -> Scalars:
    image, at = scope.image(instruction.operands[0]), scope.values[instruction.operands[1]]
    type, options = scope.module.types[instruction.type], instruction.operands[2:]
    if instruction.name == "ImageGather":
        return image.gather(at, _texel_offset(scope, options[1:]), scope.scalar(options[0]).bits or 0, type.scalar)
    offset = _texel_offset(scope, options)
    if instruction.name == "ImageSampleProjExplicitLod":
        return image.sample([x / at[len(image.texels.size)] for x in at], offset, type.scalar)
    if instruction.name == "ImageSampleExplicitLod":
        return image.sample(at, offset, type.scalar)
    if offset:
        at = [x + step for x, step in zip(at, offset, strict=True)]
    return (image.fetch if instruction.name == "ImageFetch" else image.read)(at, type.scalar)[: type.width]


def _texel_pointer(scope: Scope, instruction: Instruction) -> None:
    image, at = scope.image(instruction.operands[0]), scope.values[instruction.operands[1]]
    scope.guards[instruction.result] = image.check(at, False, "an atomic falls outside `{}`, which does nothing")
    scope.pointers[instruction.result] = image.pointer(at)


_LOOKUPS = ("ImageRead", "ImageFetch", "ImageGather", "ImageSampleExplicitLod", "ImageSampleProjExplicitLod")

_HANDLERS: dict[str, Callable[[Scope, Instruction], Scalars | None]] = {
    **dict.fromkeys(_ATOMICS, _atomic),
    **dict.fromkeys(_LOOKUPS, _look_up),
    **dict.fromkeys(("ConstantNull", "ConstantFalse", "Undef"), _zeros),
    **dict.fromkeys(("AccessChain", "InBoundsAccessChain"), _access_chain),
    **dict.fromkeys(("CopyObject", "Image"), _alias),
    **dict.fromkeys(("VectorExtractDynamic", "VectorInsertDynamic"), _computed_component),
    **dict.fromkeys(("ImageQuerySize", "ImageQuerySizeLod"), lambda scope, i: scope.image(i.operands[0]).size()),
    **dict.fromkeys(("SelectionMerge", "LoopMerge"), lambda scope, i: None),
    "Constant": _constant,
    "ConstantTrue": lambda scope, i: [scope.code.constant("pred", 1)],
    "ConstantComposite": lambda scope, i: [value for id in i.operands for value in scope.values[id]],
    "Variable": _variable,
    "Load": _load,
    "Store": lambda scope, i: scope.place(i.operands[0]).store(scope.values[i.operands[1]]),
    "CopyMemory": lambda scope, i: scope.place(i.operands[0]).store(scope.place(i.operands[1]).load()),
    "ArrayLength": _array_length,
    "CompositeExtract": _extract,
    "CompositeInsert": _insert,
    "VectorShuffle": _shuffle,
    "ExtInst": _extended,
    "ControlBarrier": _control_barrier,
    "MemoryBarrier": _memory_barrier,
    "ImageWrite": lambda scope, i: scope.image(i.operands[0]).write(*(scope.values[id] for id in i.operands[1:3])),
    "ImageTexelPointer": _texel_pointer,
}
