"""A program's timeline: a row for the host and one for each queue, with what may overlap drawn overlapping."""

from collections import defaultdict
from collections.abc import Sequence

from gpulab.model.findings import Finding
from gpulab.model.results import duration
from gpulab.model.timelines import Operation, Timeline
from gpulab.model.traces import Trace
from gpulab.views.render import text as typeset
from gpulab.views.render.canvas import LEFT, RIGHT, Box, Canvas
from gpulab.views.render.controls import sets
from gpulab.views.trace.state import State, to_launch

PAGE = 40  # operations
_START, _ROW, _GAP = LEFT + 92, 22, 8
# With no estimate, only the order is known. These lengths leave room for a label.
_LENGTHS = {"launch": 3.0, "library": 3.0, "copy": 2.0, "fill": 1.5, "free": 0.8, "access": 0.8}
_TO_SUBMIT = 0.25
# The style of a kind of operation, or of a copy's direction, and what the legend calls it.
_STYLES = {
    "launch": ("good-mid", "kernel"),
    "library": ("both-mid", "library"),
    "host-to-device": ("read-mid", "copy to the device"),
    "device-to-host": ("write-mid", "copy to the host"),
    "other": ("grey", "other work"),
    "wait": ("idle", "the host waits"),
}
_COPIES = {"host-to-device": "to device", "device-to-host": "to host"}

Bars = dict[Operation, tuple[float, float]]  # when each starts and ends


def is_worth_drawing(trace: Trace) -> bool:
    """Not for a function that only launches one kernel."""
    placed = (each for each in trace.timeline.operations if each.line) if trace.timeline else iter(())
    return next(placed, None) is not None and next(placed, None) is not None


def _as_estimated(operations: Sequence[Operation]) -> Bars:
    first = min((each.start or 0 for each in operations), default=0)
    starts = ((each, (each.start or 0) - first) for each in operations)
    return {each: (start, start + (each.seconds or 0)) for each, start in starts}


def _by_order(operations: Sequence[Operation]) -> Bars:
    """Each as early as can be."""
    ends, host, bars = dict[int, float](), 0.0, Bars()
    for each in operations:
        ready = max([host, *(ends.get(number, 0) for number in each.after)])
        ends[each.number] = end = ready + _LENGTHS.get(each.kind, 0)
        bars[each] = (host if each.queue is None else ready), end
        host = end if each.queue is None else host + _TO_SUBMIT
    return bars


def draw(canvas: Canvas, state: State) -> None:
    trace, timeline = state.trace, state.trace.timeline
    assert timeline is not None
    bars = (_as_estimated if timeline.estimated_on else _by_order)(_shown(canvas, state, timeline))
    if not bars:
        return canvas.paragraph("The program gave the device no work.", "soft")
    total = max(end for _, end in bars.values()) or 1
    boxes = _draw_rows(canvas, timeline, bars, (RIGHT - _START - 4) / total)
    for operation in bars:
        _draw_edges(canvas, operation, bars, boxes)
    for operation in bars:
        _draw_bar(canvas, trace, operation, boxes[operation.number])
    canvas.mark(boxes[each.number] for each in bars if each.launch == state.launch and state.view != "timeline")
    marked = [_draw_marks(canvas, finding, boxes) for finding in trace.findings]
    used = {_style(each) for each in bars if each.kind != "marker"}
    legend = [(style, meaning) for style, meaning in _STYLES.values() if style in used]
    canvas.legend(legend + [("hollow edge-bad thick", "a finding")] * any(marked))
    scale = (
        f"Lengths are estimates for {timeline.estimated_on}, not measurements: {duration(total)} in all."
        if timeline.estimated_on
        else "Lengths are not times. Bars that overlap may run at once, and an arrow is a wait."
    )
    canvas.paragraph(scale + " Choose a kernel to see its launch." * bool(trace.launches), "soft", 11)
    canvas.y += 6


def _shown(canvas: Canvas, state: State, timeline: Timeline) -> list[Operation]:
    """One page, which at first is that of the chosen finding or launch. Both ends of a race are always there."""
    operations = timeline.operations
    if len(operations) <= PAGE:
        return list(operations)
    marked = state.marked._marks.operations if state.marked else ()
    wanted = [
        n for n, each in enumerate(operations) if each.number in marked or (not marked and each.launch == state.launch)
    ]
    pages = -(-len(operations) // PAGE)
    page = max(wanted, default=0) // PAGE if state.page is None else state.page
    canvas.slider("timeline's page", page, range(pages), sets("page"))
    span = range(page * PAGE, min(page * PAGE + PAGE, len(operations)))
    count = len(operations) + timeline.omitted
    canvas.paragraph(f"Operations {span.start + 1:,} to {span.stop:,}, of {count:,}.", "soft", 11)
    return [operations[n] for n in sorted({*span, *(wanted if marked else ())})]


def _draw_rows(canvas: Canvas, timeline: Timeline, bars: Bars, scale: float) -> dict[int, Box]:
    """Returns where each operation goes. Those of one queue that overlap get a line each."""
    rows: dict[int, list[Operation]] = defaultdict(list, {-1: []})
    for operation in bars:
        rows[-1 if operation.queue is None else operation.queue].append(operation)
    boxes = {}
    for queue, own in sorted(rows.items()):
        name, line_ends = "host" if queue < 0 else timeline.queues[queue], [0.0]
        for operation in own:
            start, end = bars[operation]
            line = next((n for n, taken in enumerate(line_ends) if taken <= start * (1 + 1e-9)), len(line_ends))
            line_ends[line : line + 1] = [end]
            width = max((end - start) * scale - 1, 3)
            boxes[operation.number] = Box(_START + start * scale, canvas.y + 2 + line * (_ROW + 2), width, _ROW)
        height = len(line_ends) * (_ROW + 2) + 2
        canvas.rect(Box(_START - 3, canvas.y, RIGHT - _START + 3, height), "panel", 3)
        canvas.text(LEFT, canvas.y + 17, typeset.clip(name, _START - LEFT - 6, 11.5), "soft", 11.5)
        canvas.said.append(f"{name}: {', '.join(map(_label, own)) or 'never waits'}")
        canvas.y += height + _GAP
    return boxes


def _draw_edges(canvas: Canvas, operation: Operation, bars: Bars, boxes: dict[int, Box]) -> None:
    """What it follows in another queue, where it asked to."""
    if operation.kind == "wait" and len(operation.after) > 4:
        return
    for earlier in bars:
        if earlier.number in operation.after and earlier.queue not in (None, operation.queue):
            source, target = boxes[earlier.number], boxes[operation.number]
            x, down = target.right if operation.kind == "wait" else target.x + 1.5, 1 if target.y > source.y else -1
            y = target.y if down > 0 else target.bottom
            canvas.curve((source.right - 1.5, source.bottom if down > 0 else source.y), (x, y), "edge-soft")
            canvas.path(f"M{x:g} {y:g}l-3 {-5 * down:g}h6z", "soft")


def _draw_bar(canvas: Canvas, trace: Trace, operation: Operation, box: Box) -> None:
    canvas.rect(box, "ink" if operation.kind == "marker" else _style(operation), 2)
    label = typeset.clip(_label(operation), box.width - 4, 11)
    if box.width > 24 and operation.kind != "wait":
        canvas.label(box, label, size=11)
    number = trace._listing.number(operation.file, operation.line)
    facts = [
        _label(operation),
        f"{operation.nbytes:,} bytes" if operation.nbytes else "",
        "ordinary host memory" * operation.pageable,
        f"an estimated {duration(operation.seconds)}" if operation.seconds else "",
    ]
    place = f"\n{operation.file or 'line'} {operation.line}: {trace._listing.text_of(number).strip()}".rstrip(": ")
    opens = None if operation.launch is None else {**to_launch(operation.launch), "view": "threads"}
    canvas.spot(box.grown(2 * (box.width < 6)), ", ".join(filter(None, facts)) + place * bool(operation.line), opens)


def _draw_marks(canvas: Canvas, finding: Finding, boxes: dict[int, Box]) -> bool:
    ends = [boxes[number] for number in finding._marks.operations if number in boxes]
    canvas.mark(ends, "edge-bad")
    if len(ends) == 2:
        upper, lower = sorted(ends, key=lambda box: box.y)
        if upper.y != lower.y:
            canvas.curve((upper.centre[0], upper.bottom), (lower.centre[0], lower.y), "edge-bad thick dashed")
    return bool(ends)


def _style(operation: Operation) -> str:
    return _STYLES.get(operation.name if operation.kind == "copy" else operation.kind, _STYLES["other"])[0]


def _label(operation: Operation) -> str:
    if operation.kind in ("fill", "free", "access"):
        return f"{'use' if operation.kind == 'access' else operation.kind} {operation.name}".strip()
    return _COPIES.get(operation.name, "copy") if operation.kind == "copy" else operation.name
