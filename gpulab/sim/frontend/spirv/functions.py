"""Translate functions and their branches. GLSL has no recursion, so every call is inlined."""

from collections import Counter

from gpulab.sim.frontend.spirv import instructions
from gpulab.sim.frontend.spirv.arithmetic import Scalars
from gpulab.sim.frontend.spirv.binary import Instruction, Malformed, Unsupported
from gpulab.sim.frontend.spirv.instructions import Scope
from gpulab.sim.frontend.spirv.module import targets

_READS = ("Load", "AccessChain", "InBoundsAccessChain")


class Call:
    """One call of a function. `result` is where it leaves its value; the entry point has None."""

    def __init__(self, scope: Scope, id: int, result: Scalars | None, callers: tuple[int, ...] = ()) -> None:
        if id in callers:
            raise Unsupported("recursion, which GLSL forbids")
        self.result, self.chain = result, (*callers, id)
        self.scope, self.code, self.function = scope, scope.code, scope.module.functions[id]
        self.labels = {label: self.code.unique("$L") for label in self.function.blocks}
        self.end = self.code.unique("$L")
        own = [each for block in self.function.blocks.values() for each in block]
        self.first_line = next(each.line for each in own if each.name != "Variable")
        self.tables = _tables(own, scope)
        # An OpPhi takes its value from the block before. That block leaves it in these registers.
        self.arriving = {phi.result: self._registers(phi) for phi in own if phi.name == "Phi"}

    def write(self) -> None:
        """Write the function's body."""
        order = self.function.ordered()
        reached = {order[0]}
        for label, following in zip(order, [*order[1:], None], strict=True):
            self.code.place(self.labels[label])
            if label not in reached:  # the merge of branches that all return, say
                continue
            *body, last = self.function.blocks[label]
            for instruction in body:
                self.code.line = instruction.line
                self._translate(instruction)
            self.code.line = last.line
            reached.update(targets(last))
            self._leave(label, last, following)
        self.code.place(self.end)

    def _registers(self, instruction: Instruction) -> Scalars:
        return [self.code.register(scalar) for scalar, _ in self.scope.module.types[instruction.type].leaves]

    def _translate(self, instruction: Instruction) -> None:
        scope = self.scope
        if instruction.name == "Phi":
            scope.define(instruction, [self.code.copy(value) for value in self.arriving[instruction.result]])
        elif instruction.name == "FunctionCall":
            self._call(instruction)
        elif instruction.name == "Variable" and instruction.result in self.tables:
            constant, name = self.tables[instruction.result], scope.module.names.get(instruction.result, "")
            name = "const array" if name == "indexable" else name  # glslang's name for its copy of one
            table = scope.variables.table(name, scope.types[constant], scope.values[constant])
            scope.pointers[instruction.result] = table
        elif instruction.name != "Store" or instruction.operands[0] not in self.tables:
            instructions.translate(scope, instruction)

    def _call(self, instruction: Instruction) -> None:
        id, *arguments = instruction.operands
        scope, result, names = self.scope, self._registers(instruction), self.scope.module.names
        callee = Call(scope, id, result, self.chain)
        for parameter, argument in zip(callee.function.parameters, arguments, strict=True):
            if argument in scope.pointers:
                scope.pointers[parameter] = scope.pointers[argument]
                if names.get(argument) == "param":  # glslang's name for its copy of an argument
                    scope.variables.name(scope.pointers[argument], names.get(parameter, ""), callee.first_line)
            else:
                scope.values[parameter] = scope.values[argument]
                scope.types[parameter] = scope.types[argument]
        callee.write()
        scope.define(instruction, result)

    def _assign(self, registers: Scalars, id: int) -> None:
        for register, value in zip(registers, self.scope.values[id], strict=True):
            self.code.move(register, value)

    def _leave(self, label: int, last: Instruction, following: int | None) -> None:
        """Translate a block's last instruction."""
        code, operands = self.code, last.operands
        for target in dict.fromkeys(targets(last)):
            for phi in self.function.blocks[target]:
                if phi.name == "Phi":
                    sources = dict(zip(phi.operands[1::2], phi.operands[::2], strict=True))
                    self._assign(self.arriving[phi.result], sources[label])
        if last.name == "Branch":
            code.jump(self.labels[operands[0]])
        elif last.name == "BranchConditional":
            negated = operands[1] == following
            taken, other = (operands[2], operands[1]) if negated else operands[1:3]
            code.jump(self.labels[taken], self.scope.scalar(operands[0]), negated)
            code.jump(self.labels[other])
        elif last.name == "Switch":
            selector = self.scope.scalar(operands[0])
            if selector.type not in ("s32", "u32"):
                raise Unsupported("a switch on a 64-bit number")
            for case, target in zip(operands[2::2], operands[3::2], strict=True):
                code.jump(self.labels[target], selector.compare("eq", case))
            code.jump(self.labels[operands[1]])
        elif last.name not in ("Return", "ReturnValue", "Unreachable"):
            raise Malformed(f"a block ends with Op{last.name}")
        elif self.result is None:
            code.emit("ret;")
        else:
            if last.name == "ReturnValue":
                self._assign(self.result, operands[0])
            code.jump(self.end)


def _tables(function: list[Instruction], scope: Scope) -> dict[int, int]:
    """The local arrays that only ever hold one constant, each with that constant's id.

    glslang copies a `const` array into a local one each time it is indexed. A driver reads constant memory.
    """
    roots: dict[int, int] = {}
    constants: dict[int, int] = {}
    changes: Counter[int] = Counter()
    for instruction in function:
        name, operands = instruction.name, instruction.operands
        if name == "Variable" and len(operands) == 1:
            roots[instruction.result] = instruction.result
        elif name not in _READS:
            changes.update(roots[id] for id in operands if id in roots)
        elif name != "Load" and operands[0] in roots:
            roots[instruction.result] = roots[operands[0]]
        if name == "Store" and roots.get(operands[0]) == operands[0] and operands[1] in scope.module.globals:
            values = scope.values[operands[1]]
            if scope.types[operands[1]].has_array and all(value.bits is not None for value in values):
                constants[operands[0]] = operands[1]
    return {variable: constant for variable, constant in constants.items() if changes[variable] == 1}
