"""The memory spaces, nested in thread, block, grid and host, with a kernel's variables and a trace's traffic."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gpulab import dialects
from gpulab.model.counters import Counters
from gpulab.model.device import Device
from gpulab.model.signatures import Variable
from gpulab.model.source import Place
from gpulab.model.traces import Trace
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.runtime import discovery
from gpulab.runtime.kernels import Kernel
from gpulab.views.code.placing import placed
from gpulab.views.render import choices
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.errors import ArgumentTypeError, refuse_arrays
from gpulab.views.render.picture import Picture
from gpulab.views.render.text import clip, size, times, width, wrap

MOST_CHIPS = 14
CHIP = 19  # the height of a row of variables
ARROW = 50


@dataclass(frozen=True)
class Space:
    colour: str
    scope: str  # {thread} and {block} are filled with the dialect's words
    lifetime: str
    speed: str
    use: str


SPACES = {
    "register": Space("both", "one {thread}", "the {thread}", "fastest, on the chip", "Scalars and small arrays."),
    "local": Space("write", "one {thread}", "the {thread}", "slow, but cached", "Arrays that registers cannot hold."),
    "shared": Space("good", "one {block}", "the {block}", "fast, on the chip", "Where {thread}s work together."),
    "global": Space("write", "all, and the host", "until freed", "slow, but cached", "The arrays that you pass in."),
    "constant": Space("read", "all, read only", "until freed", "fast if lanes agree", "Values that all read alike."),
    "texture": Space("read", "all, read only", "until freed", "cached for 2-D", "Images, with filtering."),
}


@dataclass(frozen=True)
class State:
    devices: tuple[Device, ...]
    dialect: str
    variables: tuple[Variable, ...]
    counters: Counters | None
    subject: str
    device: int = 0


def show_memory(
    kernel: Kernel | Trace | None = None,
    trace: Trace | None = None,
    *,
    device: Device | str | None = None,
    dialect: str | None = None,
) -> Picture:
    """Draw the memory spaces. A kernel's variables sit in theirs, and a trace puts its traffic on the arrows."""
    refuse_arrays(dialect=dialect)
    if isinstance(kernel, Trace):
        kernel, trace = None, kernel
    if not isinstance(kernel, Kernel | None) or not isinstance(trace, Trace | None):
        raise ArgumentTypeError("show_memory takes a kernel, a trace, or a kernel and then its trace.")
    spoken = (name for name in dialects.NAMES if trace and trace._vocabulary == dialects.get(name).vocabulary)
    dialect = dialect or (kernel.dialect if kernel else next(spoken, "cuda"))
    dialects.get(dialect)  # refuses a name that is not a dialect's
    launched = ", ".join(dict.fromkeys(launch.kernel for launch in trace.launches)) if trace else ""
    devices = choices.devices_from(device, discovery.discover(dialect)[0] if device is None else ())
    found = placed(kernel, _variables(kernel, trace), devices[0]) if kernel else _variables(kernel, trace)
    variables = {(each.name, each.space): each for each in found}
    subject, counters = kernel.name if kernel else launched, trace.counters if trace else None
    return Picture(_draw, State(devices, dialect, tuple(variables.values()), counters, subject))


def _variables(kernel: Kernel | None, trace: Trace | None) -> Iterator[Variable]:
    """The trace's come last, as they know the sizes."""
    traced = [array for launch in trace.launches for array in launch._arrays] if trace else []
    if kernel:
        signature = kernel._compiled.signature
        spaces: dict[str, Any] = {"local": "shared", "texture": "texture"}
        for parameter in signature.parameters:
            scalar = parameter.kind == "value"
            if parameter.kind == "any":  # Numba: the argument decides, so only a trace can tell
                scalar = bool(trace) and all(array.name != parameter.name for array in traced)
            space: Any = (
                "register" if scalar and parameter.space != "constant" else spaces.get(parameter.kind, parameter.space)
            )
            shape = () if scalar or (parameter.kind == "any" and not trace) else None
            yield Variable(parameter.name, space, parameter.dtype, shape, type_name=parameter.type_name)
        names = {parameter.name for parameter in signature.parameters}
        yield from (each for each in signature.variables if each.name not in names)
    yield from (Variable(array.name, array.space, array.dtype, array.shape) for array in traced)


def _name(space: str, words: Vocabulary) -> str:
    own = "registers" if space == "register" else f"{getattr(words, f'{space}_memory', space)} memory"
    return own.capitalize()


def _capacity(space: str, facts: Mapping[str, Any], words: Vocabulary) -> str:
    """This device's size for a space, where it tells."""
    figures: dict[str, tuple[str, Any]] = {
        "register": ("max_registers_per_thread", lambda n: f"up to {n} per {words.thread}"),
        "local": ("memory_bytes", lambda _: f"part of {words.global_memory} memory"),
        "shared": ("max_shared_per_block", lambda n: f"{size(n)} per {words.block}"),
        "global": ("memory_bytes", size),
        "constant": ("constant_memory_bytes", size),
        "texture": ("max_texture_2d", lambda sides: f"up to {times(sides)}"),
    }
    name, show = figures[space]
    return str(show(facts[name])) if facts.get(name) else "not reported"


def _traffic(counters: Counters) -> dict[str, tuple[int, int, int]]:
    """Bytes read, bytes written and atomics, by space."""
    return {
        "local": (counters.local_load_bytes, counters.local_store_bytes, 0),
        "shared": (counters.shared_load_bytes, counters.shared_store_bytes, counters.shared_atomics),
        "global": (counters.global_load_bytes, counters.global_store_bytes, counters.global_atomics),
        "constant": (counters.constant_load_bytes, 0, 0),
        "texture": (counters.texture_load_bytes, 0, 0),
    }


class _Card:
    """One space, with its variables flowed into rows."""

    def __init__(self, state: State, space: str, x: float, wide: float) -> None:
        self.space, self.x, self.wide = space, x, wide
        self.words = dialects.get(state.dialect).vocabulary
        self.variables = [each for each in state.variables if each.space == space]
        self.chips: list[tuple[Box, str, str]] = []
        left, top = 8.0, 26.0
        labels = [(_chip_text(each), _chip_tip(each)) for each in self.variables[:MOST_CHIPS]]
        if rest := self.variables[MOST_CHIPS:]:
            labels.append((f"+{len(rest)}", ", ".join(each.name for each in rest)))
        for text, tip in labels:
            text = clip(text, wide - 26, 10.5, True)
            room = math.ceil(width(text, 10.5, True)) + 10
            if left + room > wide - 6:
                left, top = 8, top + CHIP
            self.chips.append((Box(left, top, room, CHIP - 3), text, tip))
            left += room + 4
        # A trace does not name what is in registers, or what the compiler spilled to local memory.
        unnamed = space == "register" or any(_traffic(state.counters or Counters())[space])
        self.empty = "not used" if state.subject and not unnamed else SPACES[space].use.format(thread=self.words.thread)
        self.tall = top + CHIP + 5 + 13 * (not self.chips and width(self.empty, 11) > wide - 16)

    def draw(self, canvas: Canvas, y: float, tall: float) -> Box:
        facts, box = SPACES[self.space], Box(self.x, y, self.wide, tall)
        name, nouns = _name(self.space, self.words), {"thread": self.words.thread, "block": self.words.block}
        canvas.rect(box, f"{facts.colour}-pale edge-{facts.colour}", 5)
        canvas.text(box.x + 9, y + 18, name, "bold", 12.5)
        canvas.spot(box, f"{name}: {facts.use}\nseen by {facts.scope}; {facts.speed}".format(**nouns))
        for chip, text, tip in self.chips:
            chip = chip._replace(x=box.x + chip.x, y=y + chip.y)
            canvas.rect(chip, "paper", 3)
            canvas.label(chip, text, "code", 10.5)
            canvas.spot(chip, tip)
        for row, line in enumerate(() if self.chips else wrap(self.empty, self.wide - 16, 11)):
            canvas.text(box.x + 9, y + 37 + 13 * row, line, "soft", 11)
        canvas.said.append(f"{name}: {', '.join(map(_chip_text, self.variables)) or self.empty}")
        return box


def _chip_text(variable: Variable) -> str:
    return variable.name + ("[]" if variable.shape is None else "".join(f"[{n}]" for n in variable.shape))


def _chip_tip(variable: Variable) -> str:
    parts = [variable.type_name or (variable.dtype.name if variable.dtype is not None else "")]
    if variable.nbytes is not None:
        parts.append(size(variable.nbytes))
    parts.append(str(Place(variable.file, variable.line)) if variable.line else "")
    return f"{_chip_text(variable)}\n{', '.join(filter(None, parts))}".strip()


def _frame(canvas: Canvas, box: Box, title: str, style: str, copies: int = 0) -> None:
    """A scope. Copies stacked behind it say that there are many."""
    for behind in range(copies, -1, -1):
        canvas.rect(
            box._replace(x=box.x + 3 * behind, y=box.y - 3 * behind), f"{style} edge-soft" + " thin" * bool(behind), 7
        )
    canvas.text(box.x + 11, box.y + 18, title, "bold", 12.5)


def _arrow(canvas: Canvas, start: tuple[float, float], end: tuple[float, float], thickness: float, style: str) -> None:
    (x0, y0), (x1, y1) = start, end
    length = math.hypot(x1 - x0, y1 - y0)
    dx, dy, half = (x1 - x0) / length, (y1 - y0) / length, thickness / 2
    neck, barb = length - 7 - half, half + 3.5
    outline = ((0, half), (neck, half), (neck, barb), (length, 0), (neck, -barb), (neck, -half), (0, -half))
    canvas.path(
        "M" + "L".join(f"{x0 + a * dx - b * dy:.1f} {y0 + a * dy + b * dx:.1f}" for a, b in outline) + "z", style
    )


def _draw_traffic(
    canvas: Canvas, state: State, space: str, near: tuple[float, float], far: tuple[float, float]
) -> None:
    """Reads come from the memory at `far` to the thread at `near`. An arrow's area follows its bytes, roughly."""
    traffic = _traffic(state.counters or Counters())
    read, written, atomics = traffic[space]
    most = max(max(amounts[:2]) for amounts in traffic.values()) or 1
    level, is_read_only = near[1] == far[1], space in ("constant", "texture")
    flows = [("read", read, far, near, -11), ("write", written or atomics, near, far, 11)]
    for colour, amount, start, end, aside in flows[:1] if is_read_only else flows:
        dx, dy = (0, aside) if level else (aside, 0)
        thickness = 1.5 + 10 * math.sqrt(min(amount / most, 1))
        style = colour if amount or not state.counters else "grey"
        _arrow(canvas, (start[0] + dx, start[1] + dy), (end[0] + dx, end[1] + dy), thickness, style)
    labels = [(f"{size(read)} read", "read", read), (f"{size(written)} written", "write", written)]
    labels = [label for label in (*labels, (count(atomics, "atomic"), "write", atomics)) if label[2]]
    for row, (text, colour, _) in enumerate(labels):
        if level:
            x, y = (near[0] + far[0]) / 2, near[1] + (-22 if colour == "read" else 31)
        else:
            x, y = near[0] + (3 if is_read_only else 24), near[1] + ARROW / 2 + 11 - 7 * len(labels) + 14 * row
        canvas.text(x, y, text, f"{colour} bold", 11, "middle" if level else "start")
    if labels:
        canvas.said.append(f"  {space} traffic: {', '.join(text for text, _, _ in labels)}")


def _draw(state: State) -> Canvas:
    device, words = state.devices[state.device], dialects.get(state.dialect).vocabulary
    canvas = Canvas(f"Where {state.subject} keeps its data" if state.subject else "The memory spaces")
    canvas.heading("Arrows carry the bytes that the trace read and wrote." if state.counters else "")
    canvas.controls += [choices.device_menu(state.devices, state.device), choices.words_menu(state.dialect)]
    own = [_Card(state, "register", 52, 290), _Card(state, "local", 462, 178)]
    shared = _Card(state, "shared", 40, 214)
    common = [_Card(state, "global", 28, 344), _Card(state, "constant", 384, 138), _Card(state, "texture", 534, 138)]
    own_tall, common_tall = max(62.0, *(card.tall for card in own)), max(card.tall for card in common)

    top = canvas.y
    thread = Box(40, top + 66, 612, own_tall + 38)
    block = Box(28, top + 33, 640, thread.bottom + ARROW + shared.tall + 12 - top - 33)
    grid = Box(LEFT, top, INNER, block.bottom + 18 + common_tall + 12 - top)
    _frame(canvas, grid, f"The {words.grid}, on the device", "panel")
    _frame(canvas, block, f"Each {words.block}", "paper", copies=2)
    _frame(canvas, thread, f"Each {words.thread}", "panel", copies=2)
    registers, local = (card.draw(canvas, thread.y + 26, own_tall) for card in own)
    _draw_traffic(canvas, state, "local", (registers.right + 3, local.centre[1]), (local.x - 3, local.centre[1]))
    box = shared.draw(canvas, thread.bottom + ARROW, shared.tall)
    _draw_traffic(canvas, state, "shared", (86, thread.bottom + 2), (86, box.y - 2))
    host = Box(LEFT, grid.bottom + 20, INNER, 30)
    for card, x in zip(common, (290, 440, 566), strict=True):
        box = card.draw(canvas, block.bottom + 18, common_tall)
        _draw_traffic(canvas, state, card.space, (x, thread.bottom + 2), (x, box.y - 2))
        _arrow(canvas, (x - 11, host.y - 1), (x - 11, box.bottom + 2), 1.5, "soft")
        if card.space == "global":
            _arrow(canvas, (x + 11, box.bottom + 2), (x + 11, host.y - 1), 1.5, "soft")
    _frame(canvas, host, "Host", "panel")
    canvas.text(
        LEFT + 52, host.y + 18, "Its own memory holds your NumPy arrays, which are copied over and back.", "soft", 11.5
    )
    canvas.y = host.bottom + 12
    _draw_table(canvas, device, words)
    return canvas


def _draw_table(canvas: Canvas, device: Device, words: Vocabulary) -> None:
    def draw_row(texts: tuple[str, ...], style: str = "") -> None:
        for x, text in zip((LEFT + 16, 150, 270, 376, 516), texts, strict=True):
            canvas.text(x, canvas.y + 13, text.format(thread=words.thread, block=words.block), style, 11.5)
        canvas.line(LEFT, canvas.y + 19, RIGHT, canvas.y + 19, "edge thin")
        canvas.y += 20

    draw_row(("", "Seen by", "Lasts", "Speed", "Size"), "bold")
    for space, facts in SPACES.items():
        canvas.rect(Box(LEFT, canvas.y + 4, 10, 10), f"{facts.colour}-pale edge-{facts.colour}", 2)
        capacity = _capacity(space, device.properties, words)
        draw_row((_name(space, words), facts.scope, facts.lifetime, facts.speed, capacity))
    canvas.y += 3
    canvas.paragraph(f"Sizes are those of {device.name}.", "soft", 11)
