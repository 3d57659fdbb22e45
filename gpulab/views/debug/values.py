"""Values as text, and arrays as cells that show what has just changed."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from gpulab.sim.debug.moments import Cells
from gpulab.views.render.arrays import Sheet
from gpulab.views.render.canvas import INNER, LEFT, Canvas
from gpulab.views.render.text import clip

ROW, MARGIN, LETTER = 16, 44, 5.75  # the last is the width of one at SIZE
SIZE = 9.5
MOST_CELLS, MOST_WRITTEN_OUT = 1024, 256


def text(value: Any, room: int = 99) -> str:
    """A number in about `room` characters. A whole number is never rounded."""
    if isinstance(value, np.ndarray):
        return "[" + ", ".join(text(each, room) for each in value.flat[:8]) + ", …" * (value.size > 8) + "]"
    if isinstance(value, np.void):
        return "(" + ", ".join(text(value[name], room) for name in value.dtype.names or ()) + ")"
    return _number(value.tobytes(), value.dtype, room)


@functools.lru_cache(4 * MOST_CELLS)  # few change from one step to the next
def _number(data: bytes, dtype: np.dtype[Any], room: int) -> str:
    value = np.frombuffer(data, dtype)[0]
    whole = str(value).lower().removesuffix(".0")
    if dtype.kind != "f" or len(whole) <= room:
        return whole
    forms = (f"{value:.{digits}g}".replace("e+0", "e").replace("e-0", "e-") for digits in range(6, 0, -1))
    return next((each for each in forms if len(each) <= room), f"{value:.0e}")


def shown(value: Cells | str, room: int = 99) -> str:
    return value if isinstance(value, str) else text(value.array[()], room)


def element_name(array: str, shape: tuple[int, ...], flat: int) -> str:
    if not 0 <= flat < math.prod(shape):
        return f"{array}[{flat}]"
    return array + "".join(f"[{index}]" for index in (np.unravel_index(flat, shape) if shape else ()))


def draw_array(canvas: Canvas, name: str, now: Cells, before: Cells, touched: set[int]) -> None:
    """`touched` are the elements that the chosen thread has just read or written."""
    flat, is_set, size = now.array.reshape(-1), now.set_elements, now.dtype.itemsize
    before = before if before.data.size == now.data.size else now
    changed = (now.data != before.data).reshape(-1, size).any(axis=1)
    is_matrix = len(now.shape) > 1 and now.shape[-1] <= 66
    longest = max((len(text(each, 6)) for each in flat[is_set][:MOST_WRITTEN_OUT]), default=1)
    across = now.shape[-1] if is_matrix else 32 if len(flat) > MOST_WRITTEN_OUT else 16 if longest <= 6 else 8
    most = MOST_CELLS // across * across + across * is_matrix
    focus = min(touched, default=int(changed.argmax()))
    first = max(focus, 0) // most * most if focus < len(flat) else 0
    places = range(first, min(first + most, len(flat)))
    width = min((INNER - MARGIN) // across, 78)
    is_written_out = len(places) <= MOST_WRITTEN_OUT + 32 and width >= 30
    height = ROW if is_written_out else 7

    title = name + "".join(f"[{length}]" for length in now.shape)
    part = f"elements {places[0]:,} to {places[-1]:,}" if len(places) < len(flat) else ""
    said = ", ".join(filter(None, (part, f"{int(changed.sum()):,} just changed" * bool(changed.any()))))
    canvas.text(LEFT, canvas.y + 12, clip(title, 400, 11, True), "code bold", 11)
    canvas.text(LEFT + INNER, canvas.y + 12, said, "write" if changed.any() else "soft", 11, "end")
    canvas.said.append(f"{title}: {', '.join(text(v) if s else '?' for v, s in zip(flat[:16], is_set, strict=False))}")
    canvas.said[-1] += ", …" * (len(flat) > 16) + f" ({said})" * bool(said)
    top, was_set, was = canvas.y + 18, before.set_elements, before.array.reshape(-1)
    window = (0, 0, first), (1, 1, places.stop), (1, 1, 1)
    sheet = Sheet(flat.shape, *window, across, (width, height), x=LEFT + MARGIN, y=top)
    sheet.paint(canvas, ["write-mid" if changed[n] else "read-pale" if is_set[n] else "idle" for n in places])
    subscripts = itertools.islice(np.ndindex(now.shape), first, None)
    for index, box, indices in zip(places, sheet.boxes, subscripts, strict=False):
        row, column = divmod(index - first, across)
        if not column and now.shape and (is_written_out or row % 4 == 0):
            start = index // across if len(now.shape) == 2 and is_matrix else index
            canvas.text(LEFT + MARGIN - 5, box.y + min(height, 11), str(start), "code soft", SIZE, "end")
        value = f"= {text(flat[index])}" if is_set[index] else "has not been set"
        earlier = (f", was {text(was[index])}" if was_set[index] else ", just set") if changed[index] else ""
        canvas.spot(box, f"{name}{''.join(f'[{n}]' for n in indices)} {value}{earlier}")
        if is_written_out and is_set[index]:
            canvas.label(box, clip(text(flat[index], int(width // LETTER)), width - 1, SIZE, True), "code", SIZE)
    canvas.mark(sheet.boxes_of([index for index in touched if index in places]))
    canvas.y = sheet.frame.bottom + 6
