"""Lines of the learner's source, as pictures list them."""

import os
from collections.abc import Iterable
from typing import Any

from gpulab.model.source import Listing
from gpulab.views.render.canvas import INNER, LEFT, Box, Canvas
from gpulab.views.render.errors import ArgumentValueError
from gpulab.views.render.geometry import whole_number
from gpulab.views.render.text import clip, wrap

ROW, FOLD = 17, 14


def line_number(files: Listing, line: Any) -> int:
    """The number in the listing of an option's line: one of the first file's, or like ("tile.h", 7)."""
    name, line = line if isinstance(line, tuple) and len(line) == 2 else (files.files[0].name, line)
    if not (numbers := files.numbers(os.fspath(name) if isinstance(name, os.PathLike) else name and str(name))):
        known = ", ".join(file.name for file in files.files if file.name) or "none"
        raise ArgumentValueError(f"This launch has no code from a file called {name!r}. Its files are: {known}.")
    return numbers[whole_number("line", line, 1, len(numbers)) - 1]


def unindented(files: Listing, shown: Iterable[int]) -> dict[int, str]:
    """These lines, without the indentation that they share."""
    texts = {line: files.lines[line].expandtabs(4).rstrip() for line in shown}
    indent = min((len(text) - len(text.lstrip()) for text in texts.values() if text), default=0)
    return {line: text[indent:] for line, text in texts.items()}


def name_file(canvas: Canvas, files: Listing, line: int, previous: int | None) -> bool:
    """Head a row with the name of its file, unless the row before was in that file too. A text alone needs none."""
    name = files.place(line).file
    if name == (files.place(previous).file if previous else None):
        return False
    heading = name or "this cell"
    canvas.text(LEFT + 4, canvas.y + 13, heading if len(heading) < 56 else f"…{heading[-55:]}", "code bold", 10.5)
    canvas.y += ROW + 1
    return True


def folded(line: str, room: float) -> list[str]:
    """A long line goes on over at most two more, indented under it."""
    if clip(line, room, 11, True) == line:
        return [line]
    code = line.lstrip()
    margin = " " * min(len(line) - len(code), 24)
    first, *rest = wrap(code[:400], room - 6.7 * (len(margin) + 2), 11, True)
    rest = [*rest[:1], " ".join(rest[1:])] if len(rest) > 1 else rest
    return [margin + first, *(clip(f"{margin}  {part}", room, 11, True) for part in rest)]


def draw_line(canvas: Canvas, number: int, text: str, room: float, ground: str = "", number_style: str = "soft") -> Box:
    """One line of a listing, whose text is folded to fit `room`. Returns its row, for what goes beside it."""
    parts = folded(text, room)
    box = Box(LEFT, canvas.y, INNER, ROW + FOLD * (len(parts) - 1))
    if ground:
        canvas.rect(box, ground)
    canvas.text(LEFT + 28, box.y + 12, str(number or ""), f"code {number_style}", 10, "end")
    for index, part in enumerate(parts):
        canvas.text(LEFT + 38, box.y + 12 + FOLD * index, part, "code", 11)
    canvas.y = box.bottom
    return box
