"""A page to draw on. It gathers the SVG, the spots that answer the pointer, and the controls."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gpulab.views.render import text as typeset
from gpulab.views.render import theme
from gpulab.views.render.controls import Change, Control, Pick
from gpulab.views.render.editor import Mark

WIDTH = 700
LEFT, RIGHT = 16, 684
INNER = RIGHT - LEFT

# Fills that differ by texture as well as hue: the ground's class, then the strokes and their class.
PATTERNS = {
    "missed": ("bad-pale", "M-1 1l2-2M0 5l5-5M4 6l2-2", "edge-bad"),
    "partly": ("write-pale", "M2 2.5h1.5", "edge-bad thick"),
    "idle": ("paper", "M-1 4l2 2M0 0l5 5M4-1l2 2", "edge"),
}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    @property
    def outline(self) -> str:
        """As path data."""
        return f"M{self.x:g} {self.y:g}h{self.width:g}v{self.height:g}h{-self.width:g}z"


class Canvas:
    """Drawing goes down the page: `y` is the top of the room still free. Styles are classes of picture.css."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.y = 12.0
        self.said = [title]  # the picture in words, for a terminal or a screen reader
        self.controls: list[Control] = []
        self.spots: list[tuple[Box, str, Pick | None]] = []
        self.links: list[tuple[int, str, list[int]]] = []
        self.first_spot = 0  # where the arrow keys begin
        self.editor_marks: list[Mark] = []
        self._parts: list[str] = []
        self._captions: list[str] = []  # drawn over those
        self._classes = {"gpulab-svg", "paper"}  # those in use, with the names of the patterns in use

    def _paint(self, style: str) -> str:
        self._classes.update(style.split())
        first, _, rest = style.partition(" ")
        if first in PATTERNS:
            return f'fill="url(#{first})" class="{rest}"'
        return f'class="{style}"'

    def rect(self, box: Box, style: str, radius: float = 0) -> None:
        place = f'x="{box.x:g}" y="{box.y:g}" width="{box.width:g}" height="{box.height:g}"'
        self._parts.append(f'<rect {place} rx="{radius:g}" {self._paint(style)}/>')

    def path(self, data: str, style: str) -> None:
        if data:
            self._parts.append(f'<path d="{data}" {self._paint(style)}/>')

    def line(self, x0: float, y0: float, x1: float, y1: float, style: str = "edge") -> None:
        self.path(f"M{x0:g} {y0:g}L{x1:g} {y1:g}", f"hollow {style}")

    def curve(self, start: tuple[float, float], end: tuple[float, float], style: str) -> None:
        """An S from one point down or up to another."""
        (x0, y0), (x1, y1) = start, end
        middle = (y0 + y1) / 2
        self.path(f"M{x0:g} {y0:g}C{x0:g} {middle:g} {x1:g} {middle:g} {x1:g} {y1:g}", f"hollow {style}")

    def mark(self, boxes: Iterable[Box], style: str = "edge-ink") -> None:
        """Outline boxes, with a halo so that the line shows on any fill."""
        outlines = "".join(box.outline for box in boxes)
        self.path(outlines, "hollow edge-paper halo")
        self.path(outlines, f"hollow thick {style}")

    def flag(self, boxes: Iterable[Box]) -> None:
        """Turn down a corner of each box, which leaves its label and its colour to be seen."""
        corners = ((box, max(min(box.width, box.height, 20) * 0.45, min(box.width, 5))) for box in boxes)
        self.path("".join(f"M{box.right:g} {box.y:g}v{side:g}l{-side:g} {-side:g}z" for box, side in corners), "bad")

    def text(self, x: float, y: float, text: str, style: str = "", size: float = 12, anchor: str = "start") -> None:
        """Write with the baseline at `y`."""
        extra = (f" {self._paint(style)}" if style else "") + (f' text-anchor="{anchor}"' if anchor != "start" else "")
        self._parts.append(f'<text x="{x:g}" y="{y:g}" font-size="{size:g}"{extra}>{typeset.escape(text)}</text>')

    def label(self, box: Box, text: str, style: str = "", size: float = 12) -> None:
        """Write in the middle of a box."""
        x, y = box.centre
        self.text(x, round(y + size * 0.35, 1), text, style, size, "middle")

    def caption(self, x: float, y: float, text: str, style: str = "soft", size: float = 11) -> float:
        """Write on a strip of paper, so that any line passes behind the words. Returns where the next may begin."""
        wide = round(typeset.width(text, size * 1.08 if style == "bold" else size, "code" in style))
        if text:
            self.rect(Box(x - 1, y - size + 2, wide + 2, size), "paper")
            self.text(x, y, text, style, size)
            self._captions += self._parts[-2:]
            del self._parts[-2:]
        return x + wide + 8

    def spot(self, box: Box, tip: str, pick: Pick | None = None) -> int:
        """A place that shows `tip` when pointed at, and makes the change `pick` when chosen."""
        self.spots.append((box, tip, pick))
        return len(self.spots) - 1

    def link(self, spot: int, colour: str, others: list[int]) -> None:
        """Pointing at `spot` lights `others`, and pointing at any of them lights it."""
        if others:
            self.links.append((spot, colour, others))

    def slider(self, label: str, value: int, values: range, change: Callable[[int], Change], width: int = 222) -> None:
        """Offer one, unless there is nothing to choose."""
        if len(values) > 1:
            limits = values[0], values[-1], 1
            self.controls.append(Control("slider", label, value, change, limits=limits, width=width))

    def actions(self, offered: Sequence[tuple[str, Pick]]) -> None:
        """A row of buttons in the drawing itself, each with its text."""
        x = float(LEFT)
        for text, pick in offered:
            text = typeset.clip(text, INNER - 30, 11.5)
            width = round(typeset.width(text, 11.5)) + 28
            if x + width > RIGHT:
                x, self.y = LEFT, self.y + 24
            self.rect(box := Box(x, self.y, width, 20), "paper edge-read", 10)
            self.path(f"M{x + 9:g} {self.y + 6:g}l7 4l-7 4z", "read")
            self.text(x + 20, self.y + 14, text, "read", 11.5)
            self.spot(box, "", pick)
            x += width + 6
        self.y += 28 * bool(offered)

    def heading(self, subtitle: str = "") -> None:
        """The picture's title, with a quieter line beneath."""
        self.text(LEFT, self.y + 16, typeset.clip(self.title, INNER, 17.5), "bold", 16)
        self.y += 22
        if subtitle:
            self.paragraph(subtitle, "soft")
        self.y += 6

    def section(self, title: str) -> None:
        self.line(LEFT, self.y + 4, RIGHT, self.y + 4, "edge thin")
        self.text(LEFT, self.y + 22, typeset.clip(title, INNER, 14), "bold", 13)
        self.y += 30

    def paragraph(self, text: str, style: str = "", size: float = 12, say: bool = True) -> None:
        if say:
            self.said.append(text)
        for line in typeset.wrap(text, INNER, size, "code" in style):
            self.text(LEFT, self.y + size + 1, line, style, size)
            self.y += size + 5

    def callout(self, colour: str, head: str, body: str = "", code: Sequence[str] = ()) -> Box:
        """A tinted box for what must not be missed: a bold head, lines of code, then prose."""
        room = INNER - 26
        lines = [(line, "bold", 13.0) for line in typeset.wrap(head, room, 14.3)]
        lines += [(part, "code", 11.0) for line in code for part in typeset.wrap(line, room, 11, True)]
        lines += [(line, "", 12.5) for line in typeset.wrap(body, room, 12.5) if body]
        box = Box(LEFT, self.y, INNER, 17 * len(lines) + 13)
        self.rect(box, f"{colour}-pale", 4)
        self.rect(box._replace(width=4), colour)
        for row, (line, style, size) in enumerate(lines):
            self.text(LEFT + 14, box.y + 19 + 17 * row, line, style, size)
        self.said.append("\n".join(part for part in (head, *code, body) if part))
        self.y = box.bottom + 8
        return box

    def panel(self, head: str, code: Sequence[str], note: str = "") -> None:
        """Details of whatever is outlined in the drawing above."""
        lines = [(part, "code") for line in code for part in typeset.wrap(line, INNER - 26, 12, True)]
        lines += [(part, "soft") for part in typeset.wrap(note, INNER - 26, 12) if note]
        box = Box(LEFT, self.y, INNER, 32 + 17 * len(lines))
        self.rect(box, "panel", 5)
        self.rect(Box(LEFT + 13, box.y + 10, 11, 11), "hollow edge-ink thick")
        self.text(LEFT + 32, box.y + 20, typeset.clip(head, INNER - 44, 13.5), "bold", 12.5)
        for row, (line, style) in enumerate(lines):
            self.text(LEFT + 13, box.y + 39 + 17 * row, line, style)
        self.said += [head, *code]
        self.y = box.bottom + 6

    def legend(self, entries: Iterable[tuple[str, str]]) -> None:
        """A row of swatches, each a style and its meaning. Styles joined by "|" make a strip; "flag" is a corner."""
        x = float(LEFT)
        for styles, meaning in entries:
            swatches = styles.split("|")
            room = 12 * len(swatches) + 5 + typeset.width(meaning, 11)
            if x + room > RIGHT:
                x, self.y = LEFT, self.y + 18
            for position, style in enumerate(swatches):
                swatch = Box(x + 12 * position, self.y + 3, 12, 12)
                self.rect(swatch, "empty" if style == "flag" else style)
                self.flag([swatch] if style == "flag" else [])
            self.text(x + 12 * len(swatches) + 5, self.y + 13, meaning, "soft", 11)
            x += round(room) + 14
        self.y += 24

    def svg(self, look: theme.Theme = "auto") -> str:
        """The whole picture as one file that needs nothing else."""
        height = round(self.y + 8)
        patterns = "".join(
            f'<pattern id="{name}" width="5" height="5" patternUnits="userSpaceOnUse">'
            f'<rect width="5" height="5" {self._paint(ground)}/><path d="{strokes}" {self._paint(pen)}/></pattern>'
            for name, (ground, strokes, pen) in PATTERNS.items()
            if name in self._classes
        )
        described = typeset.escape("\n".join(self.said[1:]))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" class="gpulab-svg" role="img" xml:space="preserve" '
            f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">'
            f"<title>{typeset.escape(self.title)}</title><desc>{described}</desc>"
            f"<style>{theme.style(self._classes, look)}</style><defs>{patterns}</defs>"
            f'<rect width="{WIDTH}" height="{height}" class="paper"/>{"".join(self._parts + self._captions)}</svg>'
        )
