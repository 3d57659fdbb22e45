"""Sort a module's instructions into names, types, constants, variables and functions."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.frontend.spirv import types
from gpulab.sim.frontend.spirv.binary import Instruction, Malformed, Unsupported, instructions, string
from gpulab.sim.frontend.spirv.types import Type


class Decoration(IntEnum):
    """The decorations that matter here."""

    ROW_MAJOR = 4
    ARRAY_STRIDE = 6
    MATRIX_STRIDE = 7
    BUILT_IN = 11
    VOLATILE = 21
    COHERENT = 23
    OFFSET = 35
    NO_CONTRACTION = 42


_OPAQUE = ("TypeVoid", "TypeFunction", "TypeImage", "TypeSampler", "TypeSampledImage")
_REMARKS = (
    "Capability Extension MemoryModel ExecutionMode ExecutionModeId Source SourceContinued SourceExtension "
    "String ModuleProcessed DecorateId DecorateString MemberDecorateString"
)


@dataclass
class Function:
    """A function's parameters, and its basic blocks by label. The first block is the entry."""

    parameters: list[int] = field(default_factory=list)
    blocks: dict[int, list[Instruction]] = field(default_factory=dict)

    def ordered(self) -> list[int]:
        """The reachable blocks, with each `if`, loop and `switch` wholly before the block where it merges.

        The simulator runs a warp's lowest program counter first, so in this order lanes rejoin at the merge.
        """
        edges = {label: self._successors(label) for label in self.blocks}
        return graphs.walk(next(iter(self.blocks)), edges, set())[::-1]

    def _successors(self, label: int) -> list[int]:
        """Where a block leads. What comes first here is placed last."""
        *body, last = self.blocks[label]
        ends = {"LoopMerge": 2, "SelectionMerge": 1}
        merges = body[-1].operands[: ends.get(body[-1].name, 0)] if body else ()
        return [*merges, *reversed(targets(last))]


def targets(branch: Instruction) -> tuple[int, ...]:
    """The labels to which a block's last instruction may jump."""
    operands = branch.operands
    return {"Branch": operands[:1], "BranchConditional": operands[1:3], "Switch": operands[1::2]}.get(branch.name, ())


class Module:
    """A parsed SPIR-V module. Everything in it is looked up by id."""

    def __init__(self, binary: bytes) -> None:
        self.names: dict[int, str] = {}
        self.decorations: dict[int | tuple[int, int], dict[int, int]] = defaultdict(dict)
        self.types: dict[int, Type] = {}
        self.pointees: dict[int, int] = {}  # for each pointer type, the type that it points to
        self.instruction_sets: dict[int, str] = {}
        self.globals: dict[int, Instruction] = {}  # constants and variables
        self.functions: dict[int, Function] = {}
        self.entry = 0
        self._member_names: dict[tuple[int, int], str] = {}
        function: Function | None = None
        block: list[Instruction] = []
        for instruction in instructions(binary):
            if instruction.name == "Function":
                function = self.functions[instruction.result] = Function()
            elif function is None:
                self._declare(instruction)
            elif instruction.name == "FunctionParameter":
                function.parameters.append(instruction.result)
            elif instruction.name == "Label":
                block = function.blocks[instruction.result] = []
            elif instruction.name == "FunctionEnd":
                function = None
            else:
                block.append(instruction)
        if function is not None or self.entry not in self.functions:
            raise Malformed("it has no whole entry point")

    def _declare(self, instruction: Instruction) -> None:
        name, operands = instruction.name, instruction.operands
        if name == "Name":
            self.names[operands[0]] = string(operands[1:])
        elif name == "MemberName":
            self._member_names[operands[0], operands[1]] = string(operands[2:])
        elif name == "Decorate":
            self.decorations[operands[0]][operands[1]] = operands[-1]
        elif name == "MemberDecorate":
            self.decorations[operands[0], operands[1]][operands[2]] = operands[-1]
        elif name == "EntryPoint":
            self.entry = operands[1]
        elif name == "ExtInstImport":
            self.instruction_sets[instruction.result] = string(operands)
        elif name == "TypePointer":
            self.pointees[instruction.result] = operands[1]
        elif name.startswith("Type"):
            self.types[instruction.result] = self._type(instruction)
        elif name not in _REMARKS.split():
            self.globals[instruction.result] = instruction

    def _type(self, instruction: Instruction) -> Type:
        operands = instruction.operands
        stride = self.decorations[instruction.result].get(Decoration.ARRAY_STRIDE, 0)
        match instruction.name:
            case "TypeBool":
                return Type("scalar", "pred")
            case "TypeInt":
                return types.number("s" if operands[1] else "u", operands[0])
            case "TypeFloat":
                return types.number("f", operands[0])
            case "TypeVector":
                return types.sequence("vector", self.types[operands[0]], operands[1])
            case "TypeMatrix":
                return types.sequence("matrix", self.types[operands[0]], operands[1])
            case "TypeArray":
                return types.sequence("array", self.types[operands[0]], self.globals[operands[1]].operands[0], stride)
            case "TypeRuntimeArray":
                return types.sequence("array", self.types[operands[0]], 0, stride)
            case "TypeStruct":
                return self._struct(instruction)
            case name if name in _OPAQUE:
                return Type("opaque")
        raise Unsupported(f"Op{instruction.name}")

    def _struct(self, instruction: Instruction) -> Type:
        members, names, offsets, end = [], [], [], 0
        for index, member_id in enumerate(instruction.operands):
            member, stated = self.types[member_id], self.decorations[instruction.result, index]
            if Decoration.MATRIX_STRIDE in stated:
                member = member.with_matrix_layout(stated[Decoration.MATRIX_STRIDE], Decoration.ROW_MAJOR in stated)
            members.append(member)
            names.append(self._member_names.get((instruction.result, index), f"member{index}"))
            offsets.append(stated.get(Decoration.OFFSET, aligned(end, member.alignment)))
            end = offsets[-1] + member.size
        return Type("struct", parts=tuple(members), offsets=tuple(offsets), names=tuple(names))
