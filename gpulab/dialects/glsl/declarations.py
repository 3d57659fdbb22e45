"""Read the declarations at a shader's top level. Function bodies are left to the compilers.

A machine with a GL driver need not have glslang, and the driver's own queries cannot give a signature: Mesa leaves
out a uniform that is not used yet, and cuts an array short after the last element used. So the text is read here,
the same everywhere. The grammar is ours because tree-sitter-glsl fails on `layout(local_size_x = 64) in;` and on
`restrict readonly buffer`.
"""

import contextlib
import functools
import re
from dataclasses import replace
from typing import Any

from lark import Lark, UnexpectedInput

from gpulab.dialects.excerpts import line_of
from gpulab.dialects.glsl import expressions
from gpulab.dialects.glsl.diagnostics import Unreadable, refusal
from gpulab.dialects.glsl.layouts import DEFAULT_RULES, Declaration, Member, is_number
from gpulab.model.launch import Dim3

# Of the qualifiers that share a key, the last one holds.
_RIVALS = dict.fromkeys(("std140", "std430", "scalar", "shared", "packed"), "rule")
_RIVALS |= dict.fromkeys(("row_major", "column_major"), "matrices")
_MOST_PARTS = 4096  # members in one struct, counting those of the structs in it


@functools.cache
def _parser() -> Lark:
    return Lark.open("declarations.lark", rel_to=__file__, parser="lalr", propagate_positions=True)


class Reader:
    """What a preprocessed shader declares. Raises `CompileError`. The nodes are those of declarations.lark."""

    def __init__(self, text: str) -> None:
        self.declarations: list[Declaration] = []
        self.local_size: Dim3 | None = None
        self.first_line = line_of(text, len(text) - len(text.lstrip()))  # of the code, after the directives
        self._has_main = False
        self._text = text
        self._structs: dict[str, tuple[Member, ...]] = {}
        self._parts: dict[str, int] = {}
        self._constants: dict[str, Any] = {"true": 1, "false": 0}
        self._defaults: dict[str, dict[str, Any]] = {}
        try:
            tree = _parser().parse(text)
        except UnexpectedInput as error:
            raise Unreadable(max(error.line, 1), "gpulab cannot read this declaration.") from None
        for node in tree.children:
            self._declare(node)
        last_line = line_of(text, len(text.rstrip()))
        if not self._has_main:
            raise Unreadable(last_line, "The shader has no `void main()`. That is where each invocation starts.")
        if self.local_size is None:
            cure = "Add `layout(local_size_x = 256) in;`."
            raise Unreadable(last_line, f"The shader does not say how large a work group is. {cure}")

    def _declare(self, node: Any) -> None:
        line, (qualifiers, *rest) = node.meta.line, node.children
        stated = self._qualifiers(qualifiers)
        storage = next((word for word in ("buffer", "uniform", "shared") if word in stated), "")
        inherited = self._defaults.get(storage, {}) | stated
        if node.data == "function":
            self._has_main |= rest[1] == "main"
        elif node.data == "defaults":
            self._defaults[storage] = inherited
            self._set_local_size(stated, line)
        elif node.data == "block" and storage in DEFAULT_RULES:
            self._block(storage, inherited, *rest)
        elif node.data == "variables":
            self._variables(storage, stated, *rest)

    def _count(self, node: Any) -> int:
        with contextlib.suppress(*expressions.ERRORS):
            if isinstance(value := expressions.evaluate(node, self._constants), int) and 0 <= value < 1 << 31:
                return int(value)
        written = " ".join(self._text[node.meta.start_pos : node.meta.end_pos].split())
        raise Unreadable(node.meta.line, f"gpulab cannot work out `{written[:80]}`. Write it as a plain number.")

    def _qualifiers(self, node: Any) -> dict[str, Any]:
        """The value of each that has one. The others stand for themselves."""
        found: dict[str, Any] = {}
        for each in node.children:
            name, value = each.children[0].lower(), each.children[-1]
            if each.data == "qualifier":
                found[name] = name
            else:
                found[_RIVALS.get(name, name)] = name if value is None else self._count(value)
        return found

    def _set_local_size(self, qualifiers: dict[str, Any], line: int) -> None:
        names = [f"local_size_{axis}" for axis in "xyz"]
        for name in names:
            if f"{name}_id" in qualifiers and name not in qualifiers:
                raise refusal(line, f"`{name}_id` is Vulkan's. In GL, write `{name} = 64`.")
        if qualifiers.keys() & names:
            x, y, z = (qualifiers.get(name, 1) for name in names)
            if not all(isinstance(size, int) and size for size in (x, y, z)):
                raise Unreadable(line, "Each local size must be at least 1.")
            self.local_size = (x, y, z)
            self._constants["gl_WorkGroupSize"] = expressions.converted(self.local_size, "uvec3")

    def _type_name(self, type: Any) -> str:
        """A struct is defined on the way."""
        if isinstance(type.children[0], str):
            return str(type.children[0])
        name, members = type.children[0].children
        name = str(name or "struct")
        self._structs[name] = self._members(members, {})
        self._parts[name] = sum(self._parts.get(member.type_name, 1) for member in self._structs[name])
        if self._parts[name] > _MOST_PARTS:
            raise refusal(type.meta.line, f"`{name}` has more than {_MOST_PARTS} members in all. Use arrays.")
        return name

    def _member(self, type_name: str, type: Any, declarator: Any) -> Member:
        name, *dimensions, initial = declarator.children
        sizes = [dimension.children[0] for dimension in dimensions + type.children[1:]]
        shape = [0 if size is None else self._count(size) for size in sizes]
        if shape and not shape[0]:
            shape[0] = len(expressions.items(initial))
        return Member(str(name), type_name, tuple(shape), self._structs.get(type_name, ()))

    def _members(self, node: Any, outer: dict[str, Any]) -> tuple[Member, ...]:
        members = []
        for qualifiers, type, *declarators in (variables.children for variables in node.children):
            own, type_name = outer | self._qualifiers(qualifiers), self._type_name(type)
            if not declarators or not (type_name in self._structs or is_number(type_name)):
                raise Unreadable(type.meta.line, f"gpulab cannot pass a `{type_name}` inside a struct or a block.")
            stated: dict[str, Any] = {name: own[name] for name in ("offset", "align") if name in own}
            stated |= {"row_major": own.get("matrices") == "row_major", "read_only": "readonly" in own}
            members += [replace(self._member(type_name, type, each), **stated) for each in declarators]
        return tuple(members)

    def _block(self, storage: str, qualifiers: dict[str, Any], name: Any, members: Any, declarator: Any) -> None:
        instance, *dimensions, _ = declarator.children if declarator else ("", None)
        if dimensions:
            raise refusal(name.line, f"gpulab cannot bind an array of blocks. Declare each `{name}` on its own.")
        if (rule := qualifiers.get("rule")) == "scalar":
            raise refusal(name.line, "the `scalar` layout is Vulkan's. In GL, use `std430`.")
        if rule not in ("std140", "std430"):
            rule = DEFAULT_RULES["buffer" if "push_constant" in qualifiers else storage]
        parts = self._members(members, qualifiers)
        self.declarations.append(Declaration(storage, parts, name.line, qualifiers, str(name), str(instance), rule))

    def _variables(self, storage: str, qualifiers: dict[str, Any], type: Any, *declarators: Any) -> None:
        type_name = self._type_name(type)
        for declarator in declarators:
            name, initial = declarator.children[0], declarator.children[-1]
            # Most constants are never needed here, and only a uniform's size bears on the arguments.
            with contextlib.suppress(*(() if storage == "uniform" else (Unreadable, *expressions.ERRORS))):
                if storage:
                    member = self._member(type_name, type, declarator)
                    value = self._initial(member, initial)
                    self.declarations.append(Declaration(storage, (member,), name.line, qualifiers, initial=value))
                elif "const" in qualifiers and initial:
                    self._constants[str(name)] = self._value(initial, type_name)

    def _value(self, node: Any, type_name: str) -> Any:
        return expressions.converted(expressions.evaluate(node, self._constants), type_name)

    def _initial(self, member: Member, node: Any) -> float | tuple[float, ...] | None:
        """The initial value of a scalar, a vector or a row of either, where it is plain arithmetic."""
        form = re.fullmatch(r"float|double|u?int|bool|[iu]?(vec)[234]", member.type_name)
        if not node or not form or len(member.shape) > 1:
            return None
        try:
            items = expressions.items(node) if member.shape else [node]
            values = [self._value(item, member.type_name) for item in items]
            flat = tuple(+number for value in values for number in (value if form[1] else [value]))
        except expressions.ERRORS:
            return None
        return (flat or None) if member.shape or form[1] else flat[0]
