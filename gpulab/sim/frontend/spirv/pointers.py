"""SPIR-V's pointers. What each points into is known while translating; only indices wait for the run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import gcd

from gpulab.sim.frontend.spirv.binary import Malformed
from gpulab.sim.frontend.spirv.ptx import Code, Statement, Value
from gpulab.sim.frontend.spirv.types import Type, scalar_size

_WIDEST_ACCESS = 16


@dataclass(frozen=True)
class Registers:
    """A variable that lives in registers. With a computed index it is one of several sets of them."""

    code: Code
    name: str
    type: Type
    choices: tuple[tuple[Value | None, Sequence[Value]], ...]  # each set, and when it is the one meant
    constant: bool = False

    def index(self, index: Value) -> "Registers":
        """The pointer to one member or element."""
        count = len(self.type.parts) if self.type.kind == "struct" else self.type.count
        if index.bits is not None and index.bits < count:
            part, first, _ = self.type.part(index.bits)
            choices = [(when, cells[first : first + part.width]) for when, cells in self.choices]
            return replace(self, type=part, choices=tuple(choices))
        part, index, choices = self.type.parts[0], index.to("u32"), []
        message = f"an index into `{self.name}` is outside 0 to {count - 1}"
        self.code.report(index.compare("ge", count), True, message)
        for position in range(count):
            here, first = index.compare("eq", position), position * part.width
            for when, cells in self.choices:
                choices.append((here if when is None else here & when, cells[first : first + part.width]))
        return replace(self, type=part, choices=tuple(choices))

    def load(self) -> list[Value]:
        """The scalars that it points to."""
        always, values = self.choices[0][0] is None, list(self.choices[0][1])
        if always:
            return values if self.constant else [self.code.copy(cell) for cell in values]
        values = [cell.like(0) for cell in values]
        for when, cells in self.choices:
            if when is not None:
                values = [when.choose(cell, value) for cell, value in zip(cells, values, strict=True)]
        return values

    def store(self, values: Sequence[Value]) -> None:
        """Assign these scalars."""
        if self.constant:
            raise Malformed(f"it writes to {self.name}, which is constant")
        for when, cells in self.choices:
            for cell, value in zip(cells, values, strict=True):
                self.code.move(cell, value if when is None else when.choose(value, cell))


@dataclass(frozen=True)
class Memory:
    """A place in a buffer, or in shared, local or constant memory: `base + offset`."""

    code: Code
    type: Type
    space: str
    base: Value
    offset: int = 0
    alignment: int = _WIDEST_ACCESS  # of the base
    length: Value | None = None  # of an array whose length the launch sets
    is_coherent: bool | None = None  # of a buffer
    is_inner: bool = False  # it is a part of a variable, so the variable's bounds are not its own

    @property
    def address(self) -> str:
        """The operand of a load or a store."""
        return f"[{self.base}+{self.offset}]" if self.offset else f"[{self.base}]"

    @property
    def _visibility(self) -> str:
        return ".volatile" if self.is_coherent else ""

    def index(self, index: Value) -> "Memory":
        """The pointer to one member or element. Indices are signed, so `0u - 1u` is just before the array."""
        if self.is_inner and self.type.kind != "struct" and not self.code.optimized and self.type.count:  # noqa: SIM102
            if index.bits is None or index.bits >= self.type.count:
                self.code.emit(f"gpulab.index.s{8 * scalar_size(index.type)} {index}, {self.type.count};")
        return replace(self._indexed(index), is_inner=True)

    def _indexed(self, index: Value) -> "Memory":
        if index.bits is not None and index.bits < 1 << 16:
            part, _, offset = self.type.part(index.bits)
            return replace(self, type=part, offset=self.offset + offset)
        stride = self.type.stride
        if scalar_size(index.type) == 8:
            distance = index * stride
        else:
            distance = self.code.compute("mul.wide.s32", "s64", index, str(stride))
        return replace(self, type=self.type.parts[0], base=self.base + distance, alignment=gcd(self.alignment, stride))

    def load(self) -> list[Value]:
        """The scalars that it points to."""
        values = []
        for place, scalar, count in self._accesses():
            cells = [self.code.register(_stored(scalar)) for _ in range(count)]
            step = scalar_size(scalar)
            parts = [replace(place, offset=place.offset + i * step)._load([cell]) for i, cell in enumerate(cells)]
            self.code.statements.append(replace(place._load(cells), parts=tuple(parts)))
            values += [cell.to(scalar) for cell in cells]
        return values

    def store(self, values: Sequence[Value]) -> None:
        """Assign these scalars."""
        if len(values) != self.type.width:
            raise Malformed("it stores a value of the wrong size")
        start = 0
        for place, scalar, count in self._accesses():
            cells = [value.to("u32") if value.type == "pred" else value for value in values[start : start + count]]
            cells = [cell.as_type(_stored(scalar)) for cell in cells]
            if count > 1:
                cells = [cell if cell.bits is None else self.code.copy(cell) for cell in cells]
            suffix, operand = _vector(cells)
            self.code.emit(f"st.{self.space}{self._visibility}{suffix} {place.address}, {operand};")
            start += count

    def _load(self, cells: Sequence[Value]) -> Statement:
        suffix, operand = _vector(cells)
        incoherent = ".incoherent" * (self.is_coherent is False and not self.code.optimized)
        text = f"ld.{self.space}{self._visibility}{incoherent}{suffix} {operand}, {self.address};"
        return Statement(text, self.code.line, tuple(map(str, cells)), not self.code.optimized)

    def _accesses(self) -> list[tuple["Memory", str, int]]:
        """Each place, scalar type and count. A vector moves in as few instructions as its alignment allows."""
        accesses = []
        for piece, start in self.type.pieces(self.offset):
            size, done = scalar_size(piece.scalar), 0
            while done < piece.width:
                offset = start + done * piece.stride
                room = min(gcd(self.alignment, offset) // size, piece.width - done) if piece.stride == size else 1
                count = 4 if room >= 4 else 2 if room >= 2 else 1
                accesses.append((replace(self, offset=offset), piece.scalar, count))
                done += count
        return accesses


@dataclass(frozen=True)
class Block:
    """A buffer or uniform block. Each member is a variable of its own, so that overruns are caught."""

    members: tuple[Registers | Memory, ...]

    def index(self, index: Value) -> Registers | Memory:
        """The pointer to one member."""
        if index.bits is None:
            raise Malformed("it picks a block's member by a computed index")
        return self.members[index.bits]


def _stored(scalar: str) -> str:
    return "u32" if scalar == "pred" else scalar


def _vector(cells: Sequence[Value]) -> tuple[str, str]:
    """The end of a load's or store's opcode, and its operand."""
    if len(cells) == 1:
        return f".{cells[0].type}", cells[0].text
    return f".v{len(cells)}.{cells[0].type}", f"{{{', '.join(map(str, cells))}}}"
