"""The LLVM function of a stretch, while it is being written: `long f(machine, warp, active lanes)`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llvmlite import ir

from gpulab.sim.codegen.arithmetic.compiler import begin_function, load_row, store_row
from gpulab.sim.codegen.arithmetic.lanes import INT, LONG, Lanes, vector_type
from gpulab.sim.codegen.emitter import Row
from gpulab.sim.engine import layout
from gpulab.sim.engine.structs import Struct


class Function:
    """All that may fail comes first, and all that changes anything is put off until `finish`."""

    def __init__(self, symbol: str, known: Mapping[Row, int | None]) -> None:
        self.builder = begin_function(symbol, LONG)
        self._failure = self.builder.append_basic_block()
        ir.IRBuilder(self._failure).ret(LONG(0))
        self.machine, self.warp, lanes = self.builder.function.args
        self.active = self.builder.trunc(lanes, INT)
        self.is_active = self.builder.bitcast(self.active, vector_type("pred"))  # for each lane
        self._registers = self.field(layout.Warp, self.warp, "registers")
        self._known = known
        self.values: dict[Row, Lanes] = {}
        self.effects: list[Callable[[], None]] = []

    def pointer(self, address: Any, kind: Any, offset: int = 0) -> Any:
        return self.builder.inttoptr(self.builder.add(address, LONG(offset)), kind.as_pointer())

    def field(self, struct: type[Struct], address: Any, name: str) -> Any:
        return self.builder.load(self.pointer(address, LONG, struct.offset_of(name)))

    def require(self, value: Any, relation: str, number: int) -> None:
        holds, rest = self.builder.icmp_unsigned(relation, value, value.type(number)), self.builder.append_basic_block()
        self.builder.cbranch(holds, rest, self._failure).set_weights([1000, 1])
        self.builder.position_at_end(rest)

    def require_none(self, wrong: Lanes, among: Any) -> None:
        self.require(self.builder.and_(self.builder.bitcast(wrong.value, INT), among), "==", 0)

    def read(self, row: Row) -> Lanes:
        if row not in self.values:
            value = load_row(self.builder, self.builder.add(self._registers, LONG(row[0])), row[1])
            if (constant := self._known.get(row)) is not None:
                value = value.like(constant)
            elif row in self._known:
                value = value.taken_from([0] * layout.WARP_SIZE)
            self.values[row] = value
        return self.values[row]

    def finish(self, results: Sequence[Row]) -> None:
        for effect in self.effects:
            effect()
        for row in results:
            store_row(self.values[row], self.builder.add(self._registers, LONG(row[0])), self.active)
        self.builder.ret(LONG(1))
