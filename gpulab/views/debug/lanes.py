"""The table of a warp's lanes by the learner's variables."""

from gpulab.model.vocabulary import count
from gpulab.sim.debug.moments import Cells
from gpulab.views.debug import values
from gpulab.views.debug.positions import Position, move
from gpulab.views.debug.values import ROW, SIZE
from gpulab.views.render.canvas import INNER, LEFT, Box, Canvas
from gpulab.views.render.geometry import LANES
from gpulab.views.render.text import clip

NAMES = 76  # the width of the first column
MOST_VARIABLES = 24


def lane_count(at: Position) -> int:
    return min(LANES, at.launch.geometry.per_block - (at.thread - at.lane))


def doing(at: Position, lane: int) -> str:
    """What a lane is about, such as "waits at line 9"."""
    moment = at.moment
    if moment.is_done(lane):
        return "has ended"
    place = at.place(moment.line_of(lane))
    if moment.active >> lane & 1:
        return f"is about to run {place}" if moment.arriving >> lane & 1 else f"goes on with {place}"
    return f"waits at the barrier on {place}" if moment.at_barrier >> lane & 1 else f"waits at {place}"


def draw(canvas: Canvas, at: Position) -> dict[str, Cells]:
    """Returns the chosen thread's arrays, which do not fit in a table."""
    moment, words, lanes = at.moment, at.launch.geometry.words, range(lane_count(at))
    line = moment.line or moment.line_of(at.lane)
    now, before = ([each.variables(lane, line) for lane in lanes] for each in (moment, at.since or moment))
    names = list(dict.fromkeys(name for own in now for name in own))
    arrays = [name for name in names if any(getattr(own.get(name), "shape", ()) for own in now)]
    first = at.recording.first
    given = {name: values.shown(value) for name, value in first.variables(0, first.line).items()}
    texts = {
        name: [values.shown(own[name]) if name in own else "" for own in now] for name in names if name not in arrays
    }
    unchanged = [name for name in texts if set(texts[name]) == {given.get(name)}]
    rows = [name for name in texts if name not in unchanged]

    active = moment.active.bit_count()
    running = f"{active} of {count(len(lanes), 'lane')} run{'s' * (active == 1)} this line" if active else "ended"
    canvas.section(f"{words.warp.capitalize()} {at.thread // LANES}: {running}")
    if parameters := [f"{name} = {given[name]}" for name in unchanged if given[name] != name]:
        canvas.paragraph(", ".join(parameters), "code", 11)
        canvas.y += 3
    rows, hidden = rows[-MOST_VARIABLES:], rows[:-MOST_VARIABLES]
    longest = max((len(values.shown(own[name], 6)) for own in now for name in rows if name in own), default=0)
    across = 16 if longest <= 6 else 8
    width, first_thread = (INNER - NAMES) // across, at.thread - at.lane
    is_one_step = at.since is not None and at.since.number + 1 == moment.number  # after a long move, all is new
    for band in (lanes[start : start + across] for start in range(0, len(lanes), across)):
        canvas.text(LEFT, canvas.y + 12, clip(words.thread, NAMES - 4, 10.5), "soft", 10.5)
        for row, name in enumerate(rows, 1):
            canvas.text(LEFT, canvas.y + ROW * row + 12, clip(name, NAMES - 4, 10.5, True), "code", 10.5)
        for column, lane in enumerate(band):
            box = Box(LEFT + NAMES + column * width, canvas.y, width - 1, ROW * (len(rows) + 1) - 1)
            is_active = moment.active >> lane & 1
            canvas.rect(box, "panel" if is_active else "idle" if moment.is_done(lane) and moment.line else "empty")
            canvas.rect(head := box._replace(height=ROW - 1), "read" if is_active else "grey")
            canvas.label(head, str(first_thread + lane), "code paper bold" if is_active else "code", SIZE)
            for row, name in enumerate(rows, 1):
                cell = head._replace(y=box.y + ROW * row)
                if name in now[lane]:
                    was = values.shown(before[lane][name]) if name in before[lane] else None
                    if is_changed := was != texts[name][lane] and (was is not None or is_one_step):
                        canvas.rect(cell, "write-mid")
                    label = clip(values.shown(now[lane][name], int(width // values.LETTER)), width - 1, SIZE, True)
                    canvas.label(cell, label, "code" if is_active or is_changed else "code soft", SIZE)
            thread = first_thread + lane
            name = at.launch.geometry.thread_name(at.block * at.launch.geometry.per_block + thread)
            listed = (f"{each} = {texts[each][lane]}" for each in (*hidden, *rows) if texts[each][lane])
            canvas.spot(box, "\n".join([f"{name} {doing(at, lane)}", *listed]), move(at.choosing, at.block, thread))
            if lane == at.lane:
                canvas.mark([box])
        canvas.y += ROW * (len(rows) + 1) + 6
    if hidden:
        canvas.paragraph(f"Point at a lane for {count(len(hidden), 'more variable')}.", "soft", 11, say=False)
    canvas.said += [f"{name} = {texts[name][at.lane]}" for name in (*hidden, *rows) if texts[name][at.lane]]
    return {name: value for name, value in now[at.lane].items() if name in arrays and isinstance(value, Cells)}
