"""The source, with each line's cost beside it."""

from dataclasses import asdict

from gpulab.model.counters import Counters
from gpulab.model.source import Listing
from gpulab.views.render import source
from gpulab.views.render.canvas import INNER, LEFT, RIGHT, Box, Canvas
from gpulab.views.render.geometry import LANES, SECTOR
from gpulab.views.render.text import brief
from gpulab.views.trace.state import State
from gpulab.views.trace.summary import costs

MOST_LINES = 70
COLUMN = 54
WASTEFUL = "▲ "


def _figures(c: Counters) -> dict[tuple[str, str], str]:
    """A line's costs, under the two rows of each column's head. One is empty where there is nothing to say."""
    requests = c.global_load_requests + c.global_store_requests
    sectors = c.global_load_sectors + c.global_store_sectors
    # Is more than half as much again fetched as is used, beyond the one sector that any request needs?
    is_scattered = sectors > 1.5 * max((c.global_load_bytes + c.global_store_bytes) / SECTOR, requests)
    return {
        ("warp", "instrs"): brief(c.instructions) if c.instructions else "",
        ("lanes", "active"): f"{c.active_lanes / (LANES * c.instructions):.0%}" if c.instructions else "",
        ("sectors /", "request"): WASTEFUL * is_scattered + f"{sectors / requests:.3g}" if requests else "",
        ("bank", "conflicts"): WASTEFUL + brief(c.bank_conflicts) if c.bank_conflicts else "",
        ("divergent", "branches"): brief(c.divergent_branches) if c.divergent_branches else "",
        ("", "atomics"): brief(c.atomics) if c.atomics else "",
    }


def _worth_showing(files: Listing, weights: dict[int, float]) -> list[int]:
    """The lines that matter and their neighbours; if those are too many, only the weightiest."""
    own = {line: files.numbers(files.place(line).file) for line in weights}
    for margin in (2, 1, 0):
        near = {n for line in weights for n in range(line - margin, line + margin + 1) if n in own[line]}
        if len(near) <= MOST_LINES:
            break
    shown = sorted(sorted(near, key=lambda line: -weights.get(line, 0))[:MOST_LINES])
    written = [line for line in shown if files.lines[line].strip()]
    return [line for line in shown if written and written[0] <= line <= written[-1]]


def draw(canvas: Canvas, state: State, current: set[int]) -> None:
    """`current` holds the lines that the view above is about."""
    evidence, finding = state.evidence, state.marked
    files = evidence.trace._listing
    by_line = {key if isinstance(key, int) else files.number(*key): c for key, c in evidence.launch.lines.items()}
    sides = [(finding.file, finding.line), (finding.other_file, finding.other_line)] if finding else []
    faulty = {files.number(*side) for side in sides} - {0}
    weights = {line: float(counters.instructions) for line, counters in by_line.items() if line}
    shown = _worth_showing(files, weights | dict.fromkeys(faulty | current, float("inf")))
    figures = {line: _figures(by_line[line]) for line in shown if line in by_line}
    columns = [heads for heads in _figures(Counters()) if any(own[heads] for own in figures.values())]
    edges = [RIGHT - 4 - COLUMN * n for n in reversed(range(len(columns)))]
    room = INNER - 44 - COLUMN * len(columns)
    texts = source.unindented(files, shown)
    most = max((weights.get(line, 0) for line in shown), default=0) or 1

    canvas.section("Source and cost")
    for heads, edge in zip(columns, edges, strict=True):
        for row, head in enumerate(heads):
            canvas.text(edge, canvas.y - 13 + 11 * row, head, "soft", 10, "end")
    canvas.y += 3
    rows = evidence.record.accesses
    accessing = set(rows["line"][:: max(1, len(rows) // 100_000) | 1].tolist())
    for previous, line in zip([None, *shown], shown, strict=False):
        if not source.name_file(canvas, files, line, previous) and previous and line > previous + 1:
            canvas.text(LEFT + 28, canvas.y + 7, "…", "soft", 11, "end")
            canvas.y += 12
        ground = "bad-pale" if line in faulty else "panel" if line in current else ""
        style = "bad bold" if line in faulty else "soft"
        box = source.draw_line(canvas, files.place(line).line, texts[line], room, ground, style)
        if ground:
            canvas.rect(box._replace(width=3), "bad" if line in faulty else "ink")
        if counters := by_line.get(line):
            if bar := round((COLUMN - 6) * counters.instructions / most):
                canvas.rect(Box(edges[0] + 3 - (COLUMN - 6), box.y + 1.5, bar, source.ROW - 3), "read-pale")
            for heads, edge in zip(columns, edges, strict=True):
                if text := figures[line][heads]:
                    canvas.text(edge, box.y + 12, text, "bad bold" if text.startswith(WASTEFUL) else "", 10.5, "end")
        pick = {"view": "access" if line in accessing else "lanes", "line": line, "array": None, "kind": None}
        canvas.spot(box, _tip(texts[line], counters), {**pick, "turn": None} if counters else None)
    canvas.y += 6
    canvas.paragraph(costs(evidence.launch.counters, evidence.words), "soft", 11)


def _tip(text: str, counters: Counters | None) -> str:
    figures = asdict(counters) if counters else {}
    listed = ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in figures.items() if value)
    return f"{text.strip()[:400]}\n{listed}".strip()
