"""Give each variable a home: registers, a symbol of its own, or a parameter of the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gpulab.model.launch import Dim3
from gpulab.model.signatures import Variable
from gpulab.sim.frontend.spirv.arithmetic import Scalars
from gpulab.sim.frontend.spirv.binary import Instruction, Unsupported
from gpulab.sim.frontend.spirv.images import Image, Texels
from gpulab.sim.frontend.spirv.module import Decoration, Module
from gpulab.sim.frontend.spirv.pointers import Block, Memory, Registers
from gpulab.sim.frontend.spirv.ptx import Code, Value
from gpulab.sim.frontend.spirv.subgroups import LANES, as_ballot
from gpulab.sim.frontend.spirv.types import MOST_SCALARS, Type, scalar_size

Pointer = Registers | Memory | Block | Image

_UNIFORM_CONSTANT, _INPUT, _UNIFORM, _WORKGROUP, _PRIVATE, _FUNCTION, _STORAGE_BUFFER = 0, 1, 2, 4, 6, 7, 12
_LANE_MASKS = {4416: "eq", 4417: "ge", 4418: "gt", 4419: "le", 4420: "lt"}
_MADE_UP = ("param", "temporary", "indexable")  # names that are not the learner's
_SPACES: dict[str, Literal["shared", "local", "constant"]] = {"shared": "shared", "local": "local", "const": "constant"}


@dataclass(frozen=True)
class Input:
    """One thing that the launch supplies.

    A value is one PTX parameter, of `value_bytes`. Anything else is two: its address, and its bytes as a u64.
    """

    name: str  # a uniform's name, or "Block.member"
    value_bytes: int = 0
    texels: Texels | None = None


class Variables:
    """The homes of a shader's variables, and what the simulator needs to know of them."""

    def __init__(self, module: Module, code: Code, inputs: Sequence[Input], block: Dim3) -> None:
        self.module, self.code, self.inputs, self.block = module, code, inputs, block
        self.symbols: dict[str, Variable] = {}
        self._uniforms: dict[str, Variable] = {}  # by the parameter that holds each

    def parameters(self) -> list[str]:
        """The kernel's parameter list."""
        declared = []
        for index, given in enumerate(self.inputs):
            if given.value_bytes:
                declared.append(f".param .align 8 .b8 input{index}[{given.value_bytes}]")
            else:
                declared += [f".param .u64 input{index}", f".param .u64 input{index}_bytes"]
        return declared

    def declare(self, instruction: Instruction) -> Pointer:
        """The pointer that an OpVariable makes."""
        storage, type_id = instruction.operands[0], self.module.pointees[instruction.type]
        type, name = self.module.types[type_id], self.module.names.get(instruction.result, "")
        if storage == _INPUT:
            values = self._built_in(self.module.decorations[instruction.result][Decoration.BUILT_IN], name)
            return Registers(self.code, name, type, ((None, values),), constant=True)
        if storage == _UNIFORM_CONSTANT:
            return self._image(name) if type.kind == "opaque" else self._input(name, type)
        if storage in (_UNIFORM, _STORAGE_BUFFER) and type.kind == "struct":
            block = self.module.names[type_id]
            members = []
            for number, (member, part) in enumerate(zip(type.names, type.parts, strict=True)):
                qualifiers = self.module.decorations[type_id, number] | self.module.decorations[instruction.result]
                is_coherent = Decoration.COHERENT in qualifiers or Decoration.VOLATILE in qualifiers
                members.append(self._input(f"{block}.{member}", part, is_coherent))
            return Block(tuple(members))
        if storage == _WORKGROUP:
            return self._symbol("shared", name, type)
        if storage not in (_PRIVATE, _FUNCTION) or type.kind == "opaque":
            raise Unsupported(f"the kind of variable that `{name}` is")
        if type.has_array:
            return self._symbol("local", name, type)
        cells = [self.code.register(scalar) for scalar, _ in type.leaves]
        pointer = Registers(self.code, name, type, ((None, cells),))
        self.name(pointer, name)
        return pointer

    def name(self, pointer: Pointer, name: str, line: int | None = None) -> None:
        """Note what a variable in registers is called, in case it is read before it is set."""
        if isinstance(pointer, Registers) and name and not self.code.optimized:
            for cell, part in zip(pointer.choices[0][1], pointer.type.leaf_names(), strict=True):
                dtype = np.dtype(bool) if cell.type == "pred" else Type("scalar", cell.type).dtype()
                self.symbols[cell.text] = Variable(name + part, "register", dtype, (), line)

    def for_debugger(self) -> dict[str, Variable]:
        """`symbols`, with the uniforms. SPIR-V gives a declaration no line, so each has the first that uses it."""
        bases = {each.results[0]: each.reads[-1] for each in self.code.statements if each.text.startswith("mov.u64")}
        lines: dict[str, int] = {}
        for statement in self.code.statements:
            used = (bases.get(name, "") for name in statement.reads)
            lines |= {name: statement.line for name in (*statement.results, *used) if not lines.get(name)}
        named = {key: each for key, each in self.symbols.items() if each.name.partition(".")[0] not in _MADE_UP}
        return {key: replace(each, line=each.line or lines.get(key)) for key, each in named.items()} | self._uniforms

    def table(self, name: str, type: Type, values: Scalars) -> Memory:
        """Put an array of constants in constant memory."""
        data = bytearray(type.size)
        for (scalar, offset), value in zip(type.leaves, values, strict=True):
            data[offset : offset + scalar_size(scalar)] = (value.bits or 0).to_bytes(scalar_size(scalar), "little")
        return self._symbol("const", name, type, f" = {{{', '.join(map(str, data))}}}")

    def _symbol(self, space: str, name: str, type: Type, initializer: str = "") -> Memory:
        symbol = self.code.unique(space + "_")
        home = self.code.locals if space == "local" else self.code.declarations
        home.append(f".{space} .align 16 .b8 {symbol}[{type.size}]{initializer};")
        dtype, shape = type.dtype(), tuple[int, ...]()
        while dtype.shape:
            dtype, shape = dtype.base, shape + dtype.shape
        self.symbols[symbol] = Variable(name or "temporary", _SPACES[space], dtype, shape)
        return Memory(self.code, type, space, self.code.compute("mov.u64", "u64", symbol))

    def _find(self, name: str) -> tuple[str, Input]:
        for index, given in enumerate(self.inputs):
            if given.name == name:
                return f"input{index}", given
        raise Unsupported(f"`{name}`, for which the launch has no argument")

    def _parameter(self, symbol: str) -> Value:
        return self.code.compute("ld.param.u64", "u64", f"[{symbol}]")

    def _image(self, name: str) -> Image:
        symbol, given = self._find(name)
        if given.texels is None:
            raise Unsupported(f"`{name}`, for which the launch has no image")
        return Image(self.code, name, self._parameter(symbol), given.texels)

    def _input(self, name: str, type: Type, is_coherent: bool | None = None) -> Registers | Memory:
        symbol, given = self._find(name)
        if not given.value_bytes:
            length = None
            if type.kind == "array" and not type.count:
                length = (self._parameter(f"{symbol}_bytes") / type.stride).to("u32")
            return Memory(self.code, type, "global", self._parameter(symbol), length=length, is_coherent=is_coherent)
        if type.width > MOST_SCALARS or any(at + scalar_size(s) > given.value_bytes for s, at in type.leaves):
            raise Unsupported(f"`{name}`, which is larger than its argument")
        self._uniforms[symbol] = Variable(name.rpartition(".")[2], "constant", type.dtype(), ())
        values = []
        for scalar, offset in type.leaves:
            stored = "u32" if scalar == "pred" else scalar
            values.append(self.code.compute(f"ld.param.{stored}", stored, f"[{symbol}+{offset}]").to(scalar))
        return Registers(self.code, name.rpartition(".")[2], type, ((None, values),), constant=True)

    def _built_in(self, number: int, name: str) -> Scalars:
        code, (width, height, depth) = self.code, self.block
        local, group, groups = ([code.special(f"{which}.{a}") for a in "xyz"] for which in ("tid", "ctaid", "nctaid"))
        index = local[0] if height == depth == 1 else (local[2] * height + local[1]) * width + local[0]
        built_ins = {
            24: groups,
            26: group,
            27: local,
            28: [g.apply("mad.lo", size, i) for g, size, i in zip(group, self.block, local, strict=True)],
            29: [index],
            36: [index.like(LANES)],
            38: [index.like(-(-width * height * depth // LANES))],
            40: [index / LANES],
            41: [code.special("laneid")],
        }
        if number in _LANE_MASKS:
            return as_ballot(code.special(f"lanemask_{_LANE_MASKS[number]}"))
        if number not in built_ins:
            raise Unsupported(name or f"built-in variable {number}")
        return built_ins[number]
