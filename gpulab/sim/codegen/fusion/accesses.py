"""The loads, stores and texture reads of a fused stretch. Whatever is unusual fails, and so is left to the engine."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from gpulab.sim.codegen import textures
from gpulab.sim.codegen.arithmetic.lanes import INT, LONG, Lanes, intrinsic, joined, shuffled, vector_type
from gpulab.sim.codegen.fusion.function import Function
from gpulab.sim.codegen.fusion.steps import Step
from gpulab.sim.codegen.textures import unit
from gpulab.sim.engine import addresses, layout
from gpulab.sim.engine.layout import LOCAL_UNIT, WARP_SIZE, Block, Machine, Region, Sampler, Touch, Warp

LANES = range(WARP_SIZE)


def in_runs(out: Function, step: Step, number: int, stored: Sequence[Lanes], checking: bool) -> list[Lanes]:
    """Even its idle lanes must fit the pattern and the array. It leaves a `Touch`, for the counters and the checks."""
    builder, each = out.builder, step.instruction
    at = out.read(step.pointer)
    at = (at.to("u32") if step.space == layout.SHARED and each["in_shared"] else at.to("u64")) + each["offset"]
    starts = at.taken_from([lane - lane % step.run for lane in LANES])
    out.require_none(at.differs(starts + at.by_lane([lane % step.run * step.apart for lane in LANES])), INT(-1))
    firsts = [builder.extract_element(at.value, INT(lane)) for lane in LANES[:: step.run]]
    if at.bits == 32:
        firsts = [builder.or_(builder.zext(first, LONG), LONG(addresses.SHARED_BASE)) for first in firsts]
    region = _region(out, firsts[0], step.space)
    out.require(out.field(Region, region, "space"), "==", step.space)
    if not step.is_load:
        out.require(out.field(Region, region, "writable"), "!=", 0)
    size, base = each["size"] * each["count"], out.field(Region, region, "base")
    last = builder.sub(out.field(Region, region, "size"), LONG(size + (step.run - 1) * step.apart))
    offsets, is_sound = [builder.sub(first, base) for first in firsts], builder.icmp_signed(">=", last, LONG(0))
    for offset in offsets:
        is_aligned = builder.icmp_unsigned("==", builder.and_(offset, LONG(size - 1)), LONG(0))
        is_sound = builder.and_(is_sound, builder.and_(is_aligned, builder.icmp_unsigned("<=", offset, last)))
    out.require(is_sound, "!=", 0)
    touch = builder.add(out.field(Machine, out.machine, "touches"), LONG(number * Touch.dtype.itemsize))
    for index, value in enumerate([region, *offsets]):
        builder.store(value, out.pointer(touch, LONG, 8 * index))

    data, block = out.field(Region, region, "data"), out.field(Warp, out.warp, "block")
    if checking and step.space == layout.SHARED:
        needs_look = builder.icmp_unsigned("==", out.field(Block, block, "all_shared_defined"), LONG(0))
        _require_written(out, step, needs_look, builder.add(out.field(Block, block, "shared_defined"), data), offsets)
    elif checking:
        states = out.field(Region, region, "defined")
        _require_written(out, step, builder.icmp_unsigned("!=", states, LONG(0)), states, offsets)
    if step.space == layout.SHARED:
        data = builder.add(out.field(Block, block, "shared"), data)
    if not step.is_load:
        out.effects.append(lambda: _store(out, step, data, offsets, stored))
        return []
    kind = f"{'s' if each.get('signed') else 'u'}{8 * each['size']}"
    return [part.view(kind).to(f"u{8 * each['width']}") for part in _load(out, step, data, offsets)]


def sample(out: Function, step: Step, format: int, inputs: Sequence[Lanes]) -> list[Lanes]:
    """All lanes must name one texture, of the format that it had so far."""
    builder, (handles, *coordinates) = out.builder, inputs
    out.require_none(handles.differs(handles.taken_from([0] * WARP_SIZE)), out.active)
    region = _region(out, builder.extract_element(handles.value, INT(0)), layout.TEXTURE)
    samplers = out.field(Region, region, "samplers")
    out.require(samplers, "!=", 0)
    sampler = builder.add(samplers, LONG(step.instruction["mode"] * Sampler.dtype.itemsize))
    out.require(out.field(Sampler, sampler, "function"), "!=", 0)
    out.require(out.field(Sampler, sampler, "format"), "==", format)
    return unit.read(textures.FORMATS[format], sampler, coordinates)


def _region(out: Function, address: Any, space: int) -> Any:
    builder = out.builder
    if space == layout.SHARED:
        address, half, bits = builder.and_(address, LONG(0xFFFFFFFF)), addresses.HALF_WINDOW, addresses.WINDOW_BITS
    else:
        half, bits = addresses.HALF_SLOT, addresses.SLOT_BITS
    slot = builder.lshr(builder.add(address, LONG(half)), LONG(bits))
    out.require(slot, "<", addresses.FIRST_LOCAL_SLOT)
    return builder.add(out.field(Machine, out.machine, "regions"), builder.mul(slot, LONG(Region.dtype.itemsize)))


def _require_written(out: Function, step: Step, needs_look: Any, states: Any, offsets: list[Any]) -> None:
    with out.builder.if_then(needs_look):
        for part in _load(out, step, states, offsets):
            out.require_none((part & 0xFF).differs(layout.IS_WRITTEN), out.active)


def _load(out: Function, step: Step, data: Any, offsets: list[Any]) -> list[Lanes]:
    size, count = step.instruction["size"], step.instruction["count"]
    each_run = count * (step.run if step.apart else 1)
    kind = ir.VectorType(ir.IntType(8 * size), each_run)
    pieces = [out.builder.load(out.pointer(out.builder.add(data, offset), kind), align=1) for offset in offsets]
    whole = joined(out.builder, pieces)
    places = [count * lane if step.apart else lane // step.run * count for lane in LANES]
    return [
        Lanes(out.builder, shuffled(out.builder, whole, [place + part for place in places]), f"u{8 * size}")
        for part in range(count)
    ]


def _store(out: Function, step: Step, data: Any, offsets: list[Any], stored: Sequence[Lanes]) -> None:
    builder, size, count = out.builder, step.instruction["size"], step.instruction["count"]
    whole = joined(builder, [part.to(f"u{8 * size}").value for part in stored])
    for first, offset in zip(LANES[:: step.run], offsets, strict=True):
        lanes = LANES[first : first + step.run]
        values = shuffled(builder, whole, [WARP_SIZE * part + lane for lane in lanes for part in range(count)])
        mask = shuffled(builder, out.is_active, [lane for lane in lanes for _ in range(count)])
        arguments = values, out.pointer(builder.add(data, offset), values.type), INT(1), mask
        intrinsic(builder, f"masked.store.v{values.type.count}i{8 * size}.p0", ir.VoidType(), arguments)


class Frame:
    """The words of local memory that a checked stretch uses at fixed offsets. They are held as registers are."""

    _UNIT = ir.VectorType(INT, WARP_SIZE * LOCAL_UNIT // 4)

    def __init__(self, out: Function) -> None:
        self._out = out
        self._words: dict[int, Lanes] = {}
        self._changed: set[int] = set()

    def access(self, step: Step, offset: int, stored: Sequence[Lanes]) -> list[Lanes]:
        size, values = step.instruction["size"], []
        for part in range(step.instruction["count"]):
            at = offset + part * size
            if step.is_load:
                value = self._word(at)
                if size == 8:
                    value = value.to("u64") | self._word(at + 4).to("u64") << 32
                signed = value.view(f"s{value.bits}") if step.instruction.get("signed") else value
                values.append(signed.to(f"u{8 * step.instruction['width']}"))
            else:
                for word in range(0, size, 4):
                    self._words[at + word] = (stored[part] >> 8 * word).to("u32")
                    self._changed.add(at + word)
        return values

    def _unit(self, memory: str, offset: int) -> Any:
        out = self._out
        start = out.builder.mul(out.field(Warp, out.warp, "index"), out.field(Machine, out.machine, "local_bytes"))
        start = out.builder.add(
            out.field(Block, out.field(Warp, out.warp, "block"), memory), out.builder.mul(start, LONG(WARP_SIZE))
        )
        return out.pointer(start, self._UNIT, offset // LOCAL_UNIT * LOCAL_UNIT * WARP_SIZE)

    def _read(self, memory: str, offset: int) -> Lanes:
        unit = self._out.builder.load(self._unit(memory, offset), align=4)
        picks = [(lane * LOCAL_UNIT + offset % LOCAL_UNIT) // 4 for lane in LANES]
        return Lanes(self._out.builder, shuffled(self._out.builder, unit, picks), "u32")

    def _word(self, offset: int) -> Lanes:
        if offset not in self._words:
            self._out.require_none(
                (self._read("local_defined", offset) & 0xFF).differs(layout.IS_WRITTEN), self._out.active
            )
            self._words[offset] = self._read("local", offset)
        return self._words[offset]

    def write_back(self) -> None:
        out, owners = self._out, [index * 4 // LOCAL_UNIT for index in range(self._UNIT.count)]
        for start in sorted({offset - offset % LOCAL_UNIT for offset in self._changed}):
            data, states = self._unit("local", start), self._unit("local_defined", start)
            values, flags = out.builder.load(data, align=4), out.builder.load(states, align=4)
            for offset in self._changed.intersection(range(start, start + LOCAL_UNIT)):
                picks = [
                    lane if index * 4 % LOCAL_UNIT == offset - start else WARP_SIZE for index, lane in enumerate(owners)
                ]
                mask = shuffled(out.builder, out.is_active, picks, vector_type("pred")(None))
                values = out.builder.select(mask, shuffled(out.builder, self._words[offset].value, owners), values)
                flags = out.builder.select(mask, self._UNIT([INT(layout.IS_WRITTEN * 0x01010101)] * len(owners)), flags)
            out.builder.store(values, data, align=4)
            out.builder.store(flags, states, align=4)
