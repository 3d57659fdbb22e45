"""The occupancy explorer: how a kernel's blocks fill one SM, and which resource runs out first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpulab import hardware
from gpulab.arguments.geometry import dim3
from gpulab.dialects.cuda.registers import registers as cuda_registers
from gpulab.hardware import Occupancy, cuda
from gpulab.model.device import Device
from gpulab.model.vocabulary import count
from gpulab.runtime.kernels import Kernel
from gpulab.views.render import choices
from gpulab.views.render.canvas import LEFT, RIGHT, Box, Canvas
from gpulab.views.render.controls import Control, sets
from gpulab.views.render.errors import ArgumentTypeError
from gpulab.views.render.geometry import LANES, whole_number
from gpulab.views.render.picture import Picture
from gpulab.views.render.text import size

USUAL_REGISTERS = 32
BAR_LEFT, BAR_WIDTH, OVERHANG = LEFT + 118, 400, 44
_NAMES = {"threads": "warp slots", "blocks": "block slots", "registers": "registers", "shared": "shared memory"}


@dataclass(frozen=True)
class State:
    devices: tuple[Device, ...]
    block: int
    registers: int | None  # None leaves it to the kernel's compiler
    shared_bytes: int
    kernel: Kernel | None
    device: int = 0


def show_occupancy(
    kernel: Kernel | None = None,
    *,
    block: int | Sequence[int] | None = None,
    registers: int | None = None,
    shared_bytes: int = 0,
    device: Device | str | None = None,
) -> Picture:
    """Draw how blocks of `block` threads, with `registers` for each thread, fill one SM of an NVIDIA GPU.

    A kernel brings its own shared memory, to which `shared_bytes` is added, and in CUDA C++ its own registers.
    """
    if kernel is not None and not isinstance(kernel, Kernel):
        raise ArgumentTypeError(
            f"show_occupancy takes a kernel first, not {kernel!r}. For a block's size, write block=256."
        )
    signature = kernel._compiled.signature if kernel else None
    threads = math.prod(dim3("block", ((signature and signature.block) or 256) if block is None else block))
    shared = whole_number("shared_bytes", shared_bytes, 0, 2**30) + (signature.shared_bytes if signature else 0)
    registers = None if registers is None else whole_number("registers", registers, 1, 255)
    return Picture(_draw, State(choices.devices_from(device, cuda.gpus("cuda")[0]), threads, registers, shared, kernel))


def _registers(state: State, device: Device) -> tuple[int, str]:
    """How many each thread has, and what to say of where that figure came from."""
    if state.registers is not None or state.kernel is None:
        return state.registers or USUAL_REGISTERS, ""
    if state.kernel.dialect == "cuda" and (counted := cuda_registers(state.kernel._compiled, device)):
        return counted, f" The compiler gives {state.kernel.name} {counted} registers on this GPU."
    return USUAL_REGISTERS, f" The registers of {state.kernel.name} are not known, so {USUAL_REGISTERS} is a guess."


def _draw(state: State) -> Canvas:
    device = state.devices[state.device]
    facts = device.properties
    hardware.occupancy(device, state.block)  # refuses a device that lacks the figures
    registers, origin = _registers(state, device)
    state = replace(state, registers=registers)
    fill = hardware.occupancy(device, state.block, registers, state.shared_bytes)
    most_shared = facts.get("max_shared_per_block_optin") or facts["max_shared_per_block"]

    canvas = Canvas(f"{fill.fraction:.0%} occupancy: {count(fill.blocks, 'block')} on each SM")
    canvas.heading(
        f"{device.name}. A block has {count(state.block, 'thread')} with {count(registers, 'register')} each, "
        f"and {size(state.shared_bytes)} of shared memory.{origin}"
    )
    most_threads = facts["max_threads_per_block"]
    canvas.controls += [
        choices.device_menu(state.devices, state.device, 340),
        _slider("threads", "block", state.block, LANES, most_threads, LANES),
        _slider("registers", "registers", registers, 1, 255, 1),
        _slider("shared bytes", "shared_bytes", state.shared_bytes, 0, most_shared, 1024),
    ]
    binding = " and ".join(_NAMES[name] for name in fill.binding)
    if state.block > most_threads:
        canvas.callout("bad", f"This block cannot be launched: a block may have at most {most_threads:,} threads.")
    elif not fill.blocks:
        canvas.callout("bad", f"This block cannot be launched: it needs more {binding} than one block may have.")
    elif fill.warps == fill.max_warps:
        canvas.callout("good", f"The SM is full: all {fill.max_warps} of its warp slots are in use.")
    else:
        canvas.callout("write", f"Limited by {binding}: {fill.warps} of the {fill.max_warps} warp slots are in use.")

    canvas.y += 4
    _draw_bar(canvas, fill, "threads", fill.warps_per_block, fill.max_warps)
    _draw_bar(canvas, fill, "blocks", 1, facts["max_blocks_per_multiprocessor"])
    _draw_bar(canvas, fill, "registers", fill.registers_per_block, facts["registers_per_multiprocessor"])
    _draw_bar(canvas, fill, "shared", fill.shared_per_block, facts["shared_per_multiprocessor"])
    canvas.legend(
        [("hue0|hue1|hue2", "one block's share"), ("empty", "free"), ("missed", "the block that does not fit")]
    )
    if reserved := facts.get("reserved_shared_per_block"):
        canvas.paragraph(
            f"Shares are rounded up, and each block takes {size(reserved)} of shared memory more.", "soft", 11
        )

    canvas.section("Occupancy if just one thing changes")
    curves = (
        ("block", "threads in a block", range(LANES, most_threads + 1, LANES)),
        ("registers", "registers for each thread", [*range(8, 255, 8), 255]),
        ("shared_bytes", "shared bytes for each block", range(0, most_shared + 1, 1024 * (1 + most_shared // 80_000))),
    )
    for place, (field, title, values) in enumerate(curves):
        frame = Box(LEFT + 36 + place * 218, canvas.y + 6, 194, 96)
        _draw_curve(canvas, state, frame, field, values)
        canvas.text(frame.centre[0], frame.bottom + 29, title, "", 11, "middle")
    for share in (0, 0.5, 1):
        canvas.text(LEFT + 30, frame.bottom + 3 - share * frame.height, f"{share:.0%}", "soft", 10, "end")
    canvas.y = frame.bottom + 36
    return canvas


def _slider(label: str, field: str, value: int, least: int, most: int, step: int) -> Control:
    """One that can hold `value`, even if that is off its usual steps or past its end."""
    limits = (min(least, value), max(most, value), step if value % step == 0 else 1)
    return Control("slider", label, value, sets(field), limits=limits, width=340)


def _draw_bar(canvas: Canvas, fill: Occupancy, resource: str, each: int, total: int) -> None:
    show = size if resource == "shared" else "{:,}".format
    name, limit, binds = _NAMES[resource], fill.limits[resource], resource in fill.binding
    bar = Box(BAR_LEFT, canvas.y, BAR_WIDTH, 28)
    used = f"{show(each * fill.blocks)} of {show(total)}"
    canvas.text(LEFT, bar.y + 11, name.capitalize(), "bold", 12)
    canvas.text(LEFT, bar.y + 26, used, "soft", 11)
    canvas.rect(bar, "empty")
    share = BAR_WIDTH * each / total

    for block in range(fill.blocks if each else 0):
        box = Box(round(bar.x + block * share, 2), bar.y, round(share, 2), bar.height)
        canvas.rect(box, f"hue{block % 6} edge-paper" + " thin" * (share < 6))
        if share > 14:
            canvas.label(box, str(block), "dark", 10.5)
        canvas.spot(box, f"block {block} takes {show(each)} of the {show(total)}\n({name})")
    if binds and fill.warps < fill.max_warps:
        start = bar.x + fill.blocks * share
        canvas.rect(Box(start, bar.y + 3, min(share, bar.right + OVERHANG - start), bar.height - 6), "missed edge-bad")
    canvas.rect(bar, "hollow edge-soft")
    room = "not used" if limit is None else f"room for {limit}"
    canvas.text(
        RIGHT,
        bar.y + 18,
        "◀ " * binds + room,
        ("bold" if fill.warps == fill.max_warps else "bad bold") if binds else "soft",
        12,
        "end",
    )
    canvas.said.append(f"{name}: {used}; {room}")
    canvas.y += 38


def _draw_curve(canvas: Canvas, state: State, frame: Box, field: str, values: Sequence[int]) -> None:
    device, current = state.devices[state.device], getattr(state, field)
    show = size if field == "shared_bytes" else "{:,}".format

    def fraction(value: int) -> float:
        tried = replace(state, **{field: value})  # type: ignore[arg-type]
        return hardware.occupancy(device, tried.block, tried.registers or USUAL_REGISTERS, tried.shared_bytes).fraction

    def point(value: int) -> tuple[float, float]:
        x = frame.x + frame.width * min(value / values[-1], 1)
        return round(x, 1), round(frame.bottom - frame.height * fraction(value), 1)

    canvas.rect(frame, "panel")
    canvas.line(frame.x, frame.centre[1], frame.right, frame.centre[1], "edge thin dashed")
    points = [point(value) for value in sorted({*values, min(current, values[-1])})]
    line = "L".join(f"{x:g} {y:g}" for x, y in points)
    canvas.path(f"M{points[0][0]:g} {frame.bottom:g}L{line}V{frame.bottom:g}z", "read-pale")
    canvas.path(f"M{line}", "hollow edge-read firm")
    x, y = point(current)
    canvas.rect(Box(x - 4, y - 4, 8, 8), "ink edge-paper", 4)
    canvas.text(frame.x, frame.bottom + 14, "0", "soft", 10)
    canvas.text(frame.right, frame.bottom + 14, show(values[-1]), "soft", 10, "end")
    slot = frame.width * (values[1] - values[0]) / values[-1]
    for value in values:
        box = Box(point(value)[0] - slot / 2, frame.y, slot, frame.height)
        canvas.spot(box, f"{show(value)}: {fraction(value):.0%}", {field: value})
