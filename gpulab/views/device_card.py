"""The device card: headline figures, a drawing of the chip, and every property."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpulab import hardware
from gpulab.model.device import Device
from gpulab.model.vocabulary import count
from gpulab.runtime import discovery
from gpulab.views import properties
from gpulab.views.render import arrays, choices
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.picture import Picture
from gpulab.views.render.text import clip, size, width, wrap

CHIP_HEIGHT = 236
_KINDS = {
    "gpu": "A GPU in this machine.",
    "cpu": "This machine's CPU, standing in for a GPU. Its times say nothing of a GPU's.",
    "sim": "The simulator. It has a GPU's launch limits, but no chip and no speed of its own.",
}
_NOW = {
    "memory_used_bytes": ("Memory in use", size),
    "temperature_celsius": ("Temperature", "{:.0f} °C".format),
    "power_watts": ("Power", "{:.0f} W".format),
    "utilization_percent": ("Busy", "{:.0f}%".format),
}


@dataclass(frozen=True)
class State:
    devices: tuple[Device, ...]
    device: int = 0


def show_device(device: Device | str | None = None) -> Picture:
    """Draw a device's card. It is this machine's GPU, or with none a described one, unless `device` says which.

    `device` is one of `gpulab.devices()`, a kind such as "gpu", or a described GPU: "RTX 4060 Laptop", "T4", "H100".
    """
    return Picture(_draw, State(choices.devices_from(device, discovery.devices() if device is None else ())))


def _draw(state: State) -> Canvas:
    device = state.devices[state.device]
    facts = device.properties
    canvas = Canvas(device.name)
    canvas.controls.append(choices.device_menu(state.devices, state.device))
    if facts.get("described"):
        canvas.heading()
        canvas.callout("write", "A description, not a GPU in this machine. Nothing runs on it.")
    else:
        canvas.heading(f"{_KINDS[device.kind]} It runs {', '.join(device.dialects)}.")
    _draw_figures(canvas, facts)
    if device.kind != "sim":
        _draw_chip(canvas, facts)
    now = hardware.status(device) if device.kind == "gpu" and not facts.get("described") else {}
    status = [("Now", label, show(now[name])) for name, (label, show) in _NOW.items() if name in now]
    _draw_table(canvas, properties.rows(device) + status)
    return canvas


def _unit(facts: Mapping[str, Any]) -> str:
    return "SM" if "compute_capability" in facts else "compute unit"


def _draw_figures(canvas: Canvas, facts: Mapping[str, Any]) -> None:
    candidates: dict[str, tuple[str, Any]] = {
        "multiprocessors": (f"{_unit(facts)}s", "{:,}".format),
        "cores": ("cores", "{:,}".format),
        "memory_bytes": ("of memory", size),
        "peak_bandwidth": ("peak bandwidth", lambda rate: f"{rate / 1e9:,.0f} GB/s"),
        "peak_flops": ("peak float32", lambda rate: f"{rate / 1e12:,.1f} TFLOP/s"),
        "max_threads_per_block": ("threads a block", "{:,}".format),
        "max_shared_per_block": ("shared by a block", size),
    }
    figures = [(show(facts[name]), label) for name, (label, show) in candidates.items() if facts.get(name)][:5]
    pitch = (INNER + 8) / max(len(figures), 1)
    for place, (figure, label) in enumerate(figures):
        box = Box(LEFT + place * pitch, canvas.y, pitch - 8, 54)
        canvas.rect(box, "panel", 5)
        canvas.text(box.centre[0], box.y + 25, figure, "bold", 17, "middle")
        canvas.text(box.centre[0], box.y + 43, label, "soft", 11, "middle")
    canvas.y += 70


def _part(canvas: Canvas, box: Box, style: str, label: str, tip: str, text_size: float = 11) -> None:
    canvas.rect(box, style, 3)
    canvas.label(box, clip(label, box.width - 4, text_size), "", text_size)
    canvas.spot(box, tip)


def _draw_chip(canvas: Canvas, facts: Mapping[str, Any]) -> None:
    """The die over its memory, and one of its SMs enlarged."""
    counted, unit = facts.get("multiprocessors") or facts.get("cores"), _unit(facts)
    units = counted or 4
    title = count(units, unit) if counted else f"its driver does not say how many {unit}s"
    die = Box(LEFT, canvas.y, 390, CHIP_HEIGHT - 58)
    canvas.rect(die, "panel edge-soft", 8)
    canvas.text(die.x + 12, die.y + 18, f"The chip: {title}", "bold", 12)
    cached = bool(facts.get("l2_cache_bytes"))
    area = Box(die.x + 12, die.y + 27, die.width - 22, die.height - (64 if cached else 36))

    def fit(across: int) -> float:
        return float(min(area.width / across, area.height / math.ceil(units / across)))

    best = max(fit(across) for across in range(1, units + 1))
    across = min((n for n in range(1, units + 1) if fit(n) >= 0.8 * best), key=lambda n: (-units % n, -fit(n)))
    wide, tall = area.width / across, area.height / math.ceil(units / across)
    boxes = [Box(area.x + n % across * wide, area.y + n // across * tall, wide - 2, tall - 2) for n in range(units)]
    for number, box in enumerate(boxes):
        tip = f"{unit} {number if counted else ''}\nA block runs on one {unit} from its start to its end."
        style = "read-mid" if counted else "read-pale edge-read dashed"
        _part(canvas, box, style, unit if width(unit, 10) + 8 < wide and tall > 14 else "", tip, 10)
    if cached:
        cache = Box(area.x, die.bottom - 32, area.width - 2, 22)
        tip = f"All {unit}s reach memory through this cache."
        _part(canvas, cache, "good-pale edge-good thin", f"L2 cache, {size(facts['l2_cache_bytes'])}", tip)

    wires = min(max(facts.get("memory_bus_bits", 0) // 32, 4), 40)
    pitch = min(12, 150 / wires)
    canvas.path(
        "".join(f"M{die.x + 24 + n * pitch:g} {die.bottom:g}v28" for n in range(wires)), "hollow edge-write firm"
    )
    bus = [f"{facts['memory_bus_bits']:,}-bit bus"] if facts.get("memory_bus_bits") else []
    bus += [f"{facts['peak_bandwidth'] / 1e9:,.0f} GB/s"] if facts.get("peak_bandwidth") else []
    canvas.text(die.x + 30 + wires * pitch, die.bottom + 18, ", ".join(bus), "soft", 11)
    memory = "Global memory" + (f", {size(facts['memory_bytes'])}" if facts.get("memory_bytes") else "")
    tip = "Your arrays live here. It is large, and hundreds of cycles away."
    _part(canvas, Box(die.x, die.bottom + 28, die.width, 30), "write-pale edge-write", memory, tip, 12)

    enlarged = Box(die.right + 34, die.y, RIGHT - die.right - 34, CHIP_HEIGHT)
    arrays.draw_zoom(canvas, boxes[across - 1], die, enlarged)
    _draw_unit(canvas, facts, enlarged)
    canvas.y += CHIP_HEIGHT + 14


def _draw_unit(canvas: Canvas, facts: Mapping[str, Any], frame: Box) -> None:
    canvas.rect(frame, "read-pale edge-read", 8)
    canvas.text(frame.x + 12, frame.y + 18, f"One {_unit(facts)}", "bold", 12)
    x, wide = frame.x + 12, frame.width - 24
    cores, threads = facts.get("cores_per_multiprocessor"), facts.get("max_threads_per_multiprocessor")
    held = (
        f"holds {threads:,} threads at once" if threads else f"runs blocks of up to {facts['max_threads_per_block']:,}"
    )
    tip = "While one warp waits for memory, another runs. That is how a GPU hides the wait."
    _part(canvas, Box(x, frame.y + 27, wide, 22), "paper", held, tip)
    area = Box(x, frame.y + 55, wide, 114)
    canvas.rect(area, "paper", 3)
    canvas.spot(area, "A core does one lane's float32 arithmetic." if cores else "The driver does not say how many.")
    if cores:
        down = math.ceil(cores / 16)
        side = min(12.0, 86 / down)
        top = area.y + 6 + (86 - down * side) / 2
        squares = (
            Box(x + (wide - 192) / 2 + n % 16 * 12 + 1, top + n // 16 * side, 10, side - 2) for n in range(cores)
        )
        canvas.path("".join(square.outline for square in squares), "read")
        canvas.text(area.centre[0], area.bottom - 7, count(cores, "core"), "", 11, "middle")
    else:
        canvas.label(area, "arithmetic lanes", "soft", 11)
    registers = facts.get("registers_per_multiprocessor")
    label = f"{registers:,} registers, {size(4 * registers)}" if registers else "registers"
    _part(canvas, Box(x, area.bottom + 6, wide, 22), "both-pale edge-both thin", label, "Divided among its threads.")
    shared = size(facts.get("shared_per_multiprocessor") or facts["max_shared_per_block"])
    tip = "Divided among its blocks. The threads of a block use it to work together."
    _part(canvas, Box(x, area.bottom + 34, wide, 22), "good-pale edge-good thin", f"shared memory, {shared}", tip)


def _draw_table(canvas: Canvas, rows: list[tuple[str, str, str]]) -> None:
    """Two columns of groups. Each group goes under whichever is shorter."""
    room = (INNER - 28) / 2
    bottoms = [canvas.y, canvas.y]
    for group, members in itertools.groupby(rows, lambda row: row[0]):
        column = bottoms.index(min(bottoms))
        x, y = LEFT + column * (room + 28), bottoms[column] + 14
        canvas.text(x, y, group, "bold", 12.5)
        canvas.line(x, y + 5, x + room, y + 5, "edge thin")
        y += 4
        for _, label, value in members:
            canvas.said.append(f"{label}: {value}" if group != "Each multiprocessor" else f"{label} per SM: {value}")
            label = clip(label, room * 0.6, 11.5)
            canvas.text(x, y + 16, label, "soft", 11.5)
            for line in wrap(value, room - width(label, 11.5) - 10, 11.5):
                y += 16
                canvas.text(x + room, y, line, "", 11.5, "end")
        bottoms[column] = y + 12
    canvas.y = max(bottoms) - 4
