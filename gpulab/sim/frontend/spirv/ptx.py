"""Write PTX. Arithmetic on a `Value` appends instructions, so a formula reads as it would in GLSL."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partialmethod

from gpulab.sim.frontend import graphs
from gpulab.sim.frontend.spirv.binary import Malformed, Unsupported
from gpulab.sim.frontend.spirv.types import scalar_size

MOST_INSTRUCTIONS = 200_000
_REGISTERS = {"%p": "pred", "%rs": "b16", "%r": "b32", "%rd": "b64"}


@dataclass(frozen=True, eq=False)
class Value:
    """One scalar: a register, or a constant with its `bits`."""

    code: "Code"
    text: str
    type: str
    bits: int | None = None
    factors: "tuple[Value, Value] | None" = None  # of a product that may fuse with an addition

    def as_type(self, type: str) -> "Value":
        """The same bits, read as another type of the same size."""
        if type == self.type:
            return self
        if self.bits is not None:
            return self.code.from_bits(type, self.bits)
        return Value(self.code, self.text, type)

    def like(self, other: "Value | float") -> "Value":
        """A number or another value, in this value's type."""
        return other.as_type(self.type) if isinstance(other, Value) else self.code.constant(self.type, other)

    @property
    def is_float(self) -> bool:
        """Whether it is a float or a double."""
        return self.type[0] == "f"

    @property
    def bit_type(self) -> str:
        """The type that logical instructions take."""
        return "pred" if self.type == "pred" else "b" + self.type[1:]

    def apply(self, opcode: str, *others: "Value | float") -> "Value":
        """An instruction whose operands and result are all of this value's type."""
        return self.code.compute(f"{opcode}.{self.type}", self.type, self, *map(self.like, others))

    def compare(self, relation: str, other: "Value | float") -> "Value":
        """A predicate, by PTX's name for the relation: "lt", "ge" and so on."""
        return self.code.compute(f"setp.{relation}.{self.type}", "pred", self, self.like(other))

    def choose(self, yes: "Value", no: "Value | float") -> "Value":
        """`self ? yes : no`."""
        if yes.type == "pred":
            return self.choose(yes.to("u32"), no.to("u32") if isinstance(no, Value) else no).to("pred")
        return self.code.compute(f"selp.{yes.type}", yes.type, yes, yes.like(no), self)

    def to(self, type: str) -> "Value":
        """The same number in another type. A float is cut towards zero to make an integer."""
        if type == "pred":
            return self.compare("ne", 0)
        if self.type == "pred":
            return self.choose(self.code.constant(type, 1), 0)
        if self.type[1:] == type[1:] and self.is_float == (type[0] == "f"):
            return self.as_type(type)
        if type[0] == "f":
            rounding = "" if (self.type, type) == ("f32", "f64") else ".rn"
        else:
            rounding = ".rzi" if self.is_float else ""
        return self.code.compute(f"cvt{rounding}.{type}.{self.type}", type, self)

    def rounded(self, mode: str) -> "Value":
        """A whole float: "rmi" is floor, "rpi" ceil, "rzi" trunc and "rni" nearest."""
        return self.apply(f"cvt.{mode}.{self.type}")

    def undefined_if(self, condition: "Value", cause: str) -> "Value":
        """The same value, which the checks follow from here in the lanes where the condition holds."""
        if self.code.optimized:
            return self
        return self.code.compute(f"gpulab.undefined.{self.bit_type}", self.type, self, condition, cause)

    def __add__(self, other: "Value | float") -> "Value":
        other = self.like(other)
        for product, term in ((self, other), (other, self)):
            if product.factors and self.code.fusing:
                return product.factors[0].apply("fma.rn", product.factors[1], term)
        return self.apply("add.rn" if self.is_float else "add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        other = self.like(other)
        if self.code.fusing and (self.factors or other.factors):
            return self + -other
        return self.apply("sub.rn" if self.is_float else "sub", other)

    def __rsub__(self, other: float) -> "Value":
        return self.like(other) - self

    def __mul__(self, other: "Value | float") -> "Value":
        if not self.is_float:
            return self.apply("mul.lo", other)
        return replace(self.apply("mul.rn", other), factors=(self, self.like(other)) if self.code.fusing else None)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self.apply("div.rn" if self.is_float else "div", other)

    def __rtruediv__(self, other: float) -> "Value":
        return self.like(other) / self

    def __neg__(self) -> "Value":
        negated = self.as_type(self.type.replace("u", "s")).apply("neg")
        return replace(negated, factors=(-self.factors[0], self.factors[1])) if self.factors else negated

    def __abs__(self) -> "Value":
        return self.apply("abs")

    def _logic(self, opcode: str, *others: "Value | float") -> "Value":
        return self.code.compute(f"{opcode}.{self.bit_type}", self.type, self, *map(self.like, others))

    __and__ = partialmethod(_logic, "and")
    __or__ = partialmethod(_logic, "or")
    __xor__ = partialmethod(_logic, "xor")
    __invert__ = partialmethod(_logic, "not")

    def __lshift__(self, count: "Value | int") -> "Value":
        return self.code.compute(f"shl.{self.bit_type}", self.type, self, self._count(count))

    def __rshift__(self, count: "Value | int") -> "Value":
        return self.code.compute(f"shr.{self.type}", self.type, self, self._count(count))

    def _count(self, count: "Value | int") -> "Value":
        return count.to("u32") if isinstance(count, Value) else self.code.constant("u32", count)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Statement:
    """One instruction or label. It is dropped if it has `results`, is not `kept`, and nothing reads them."""

    text: str
    line: int
    results: tuple[str, ...] = ()
    kept: bool = False
    # A vector load names its scalar loads, which replace it if the shader uses only some components.
    parts: tuple["Statement", ...] = ()

    @cached_property
    def reads(self) -> list[str]:
        """Its other words: the registers and symbols that it reads are among them."""
        return [word for word in re.findall(r"[%\w.]+", self.text) if word not in self.results]


@dataclass
class Code:
    """The body of one kernel, as it is written."""

    optimized: bool
    fusing: bool = False
    line: int = 0
    statements: list[Statement] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)  # at file scope
    locals: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def unique(self, prefix: str) -> str:
        """A name that has not been used."""
        self._counts[prefix] += 1
        if self._counts[prefix] > MOST_INSTRUCTIONS:
            raise Unsupported(f"a shader of more than {MOST_INSTRUCTIONS} instructions")
        return f"{prefix}{self._counts[prefix]}"

    def register(self, type: str) -> Value:
        """A new register."""
        prefix = "%p" if type == "pred" else {2: "%rs", 4: "%r", 8: "%rd"}[scalar_size(type)]
        return Value(self, self.unique(prefix), type)

    def from_bits(self, type: str, bits: int) -> Value:
        """A constant."""
        if type == "pred":
            return self.constant("u32", bits).compare("ne", 0)
        width = 8 * scalar_size(type)
        bits %= 1 << width
        signed = bits - (bits >> (width - 1) << width)
        text = {"f32": f"0f{bits:08X}", "f64": f"0d{bits:016X}"}.get(type, str(signed))
        return Value(self, text, type, bits)

    def constant(self, type: str, number: float) -> Value:
        """A constant with this value."""
        if type[0] == "f":
            return self.from_bits(type, int.from_bytes(struct.pack("<f" if type == "f32" else "<d", number), "little"))
        return self.from_bits(type, int(number))

    def compute(self, opcode: str, type: str, *operands: Value | str, kept: bool = False) -> Value:
        """An instruction that puts its result in a new register."""
        result = self.register(type)
        self.emit(f"{opcode} {', '.join(map(str, (result, *operands)))};", [result], kept)
        return result

    def emit(self, text: str, results: Sequence[Value] = (), kept: bool = False) -> None:
        """Append one statement."""
        if len(self.statements) > MOST_INSTRUCTIONS:
            raise Unsupported(f"a shader of more than {MOST_INSTRUCTIONS} instructions")
        self.statements.append(Statement(text, self.line, tuple(map(str, results)), kept))

    def move(self, target: Value, source: Value) -> None:
        """Assign to a register."""
        if target.bit_type != source.bit_type:
            raise Malformed(f"it assigns a {source.type} to a {target.type}")
        self.emit(f"mov.{target.type} {target}, {target.like(source)};", [target])

    def copy(self, source: Value) -> Value:
        """A new register that holds this value."""
        target = self.register(source.type)
        self.move(target, source)
        return target

    def special(self, name: str) -> Value:
        """One of PTX's special registers, such as "tid.x"."""
        return self.compute("mov.u32", "u32", f"%{name}")

    def place(self, label: str) -> None:
        """Put a label here."""
        if self.statements and self.statements[-1].text == f"bra.uni {label};":
            self.statements.pop()
        self.emit(f"{label}:")

    def jump(self, label: str, when: Value | None = None, negated: bool = False) -> None:
        """Branch to a label, always or on a predicate."""
        if when is None:
            self.emit(f"bra.uni {label};")
        else:
            self.emit(f"@{'!' * negated}{when} bra {label};")

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """Guard the instructions written inside by a predicate. Unlike a branch, that is not divergence."""
        start = len(self.statements)
        yield
        self.statements[start:] = [_guarded(statement, condition) for statement in self.statements[start:]]

    def report(self, when: Value, is_error: bool, message: str) -> None:
        """Make an out-of-bounds finding for the lanes in which a predicate holds."""
        if self.optimized:
            return
        symbol, after, text = self.unique("message"), self.unique("$L"), [*message.encode(), 0]
        self.declarations.append(f".global .align 1 .b8 {symbol}[{len(text)}] = {{{', '.join(map(str, text))}}};")
        self.jump(after, when, negated=True)
        address = self.compute("cvta.global.u64", "u64", self.compute("mov.u64", "u64", symbol))
        call = ["{", ".param .b32 param0;", f"st.param.b32 [param0], {int(is_error)};", ".param .b64 param1;"]
        call += [f"st.param.b64 [param1], {address};", "call __gpulab_report, (param0, param1);", "}"]
        self.emit("\n\t".join(call))
        self.place(after)

    def body(self, wanted: Iterable[str] = ()) -> list[str]:
        """The lines of the kernel's body, without the instructions whose results are neither read nor `wanted`."""
        live = self._live_registers(wanted)
        lines = [f"\t.reg .{type} {prefix}<{self._counts[prefix] + 1}>;" for prefix, type in _REGISTERS.items()]
        lines += [f"\t{local}" for local in self.locals]
        line = None
        for whole in self.statements:
            used = [part for part in whole.parts if live.intersection(part.results)]
            for statement in used if 0 < len(used) < len(whole.parts) else [whole]:
                if statement.results and not statement.kept and not live.intersection(statement.results):
                    continue
                if statement.text.endswith(":"):
                    lines.append(statement.text)
                    continue
                if statement.line != line:
                    line = statement.line
                    lines.append(f"\t.loc 1 {line} 0")
                lines.append(f"\t{statement.text}")
        return lines

    def _live_registers(self, wanted: Iterable[str]) -> set[str]:
        sources: dict[str, list[str]] = defaultdict(list)
        roots = list(wanted)
        for statement in self.statements:
            if statement.kept or not statement.results:
                roots += statement.reads
            for result in statement.results:
                sources[result] += statement.reads
        return set(graphs.reachable(roots, sources.__getitem__))


def _guarded(statement: Statement, condition: Value) -> Statement:
    parts = tuple(_guarded(part, condition) for part in statement.parts)
    return replace(statement, text=f"@{condition} {statement.text}", parts=parts)
