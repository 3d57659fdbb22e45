"""What a trace found, for the top of its picture and for a terminal."""

import re

from gpulab.model.counters import Counters
from gpulab.model.findings import Finding
from gpulab.model.traces import Trace
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.views.render import editor
from gpulab.views.render.canvas import Canvas
from gpulab.views.render.text import capital
from gpulab.views.trace import debugging
from gpulab.views.trace.evidence import Evidence
from gpulab.views.trace.state import NOTHING_CHOSEN, State, to_launch

MOST_FINDINGS = 4  # drawn in full; the rest get one line each
MOST_LAUNCHES = 8
_QUOTED_SOURCE = re.compile(r"(\s*\d*|.*:\d+) \|")
_CLEAN = "No findings: no race, stray access, uninitialized read or broken barrier."


def launch_line(evidence: Evidence) -> str:
    launches = len(evidence.trace.launches)
    which = f"Launch {evidence.number} (of 0 to {launches - 1}): " if launches > 1 else ""
    return f"{which}{evidence.geometry}, on the simulator"


def costs(counters: Counters, words: Vocabulary) -> str:
    """The counters that most decide a kernel's speed."""
    parts = [
        f"{words.global_memory} {verb}: {count(sectors, 'sector')} in {count(requests, 'request')}"
        for verb, sectors, requests in (
            ("loads", counters.global_load_sectors, counters.global_load_requests),
            ("stores", counters.global_store_sectors, counters.global_store_requests),
        )
        if requests
    ]
    if counters.shared_load_requests or counters.shared_store_requests:
        parts.append(count(counters.bank_conflicts, "bank conflict"))
    if counters.atomics:
        parts.append(count(counters.atomics, "atomic"))
    return capital("; ".join([*parts, count(counters.divergent_branches, "divergent branch")])) + "."


def summarize(trace: Trace) -> str:
    if not trace.launches:
        return "\n".join(["Nothing was launched.", *(f"{each.severity}: {each}" for each in trace.findings)])
    launches = [Evidence(trace, number, {}) for number in range(min(len(trace.launches), MOST_LAUNCHES))]
    lines = [f"{each.launch.kernel}: {launch_line(each)}" for each in launches]
    if len(trace.launches) > len(launches):
        lines.append(f"and {count(len(trace.launches) - len(launches), 'more launch')}")
    lines += [f"{finding.severity}: {finding}" for finding in trace.findings] or [_CLEAN]
    lines += [f"{note.head}. {note.body}".strip() for each in launches for note in each.notes]
    return "\n".join([*lines, costs(trace.counters, trace._vocabulary)])


def draw_findings(canvas: Canvas, state: State) -> None:
    findings, notes = state.trace.findings, [] if state.view == "timeline" else state.evidence.notes
    canvas.editor_marks = editor.of_findings(findings, state.trace._listing.files)
    for number, finding in enumerate(findings):
        chosen = number == state.finding
        head, code, body = _parts(finding)
        if number >= MOST_FINDINGS and not chosen:
            code, body = [], ""
        box = canvas.callout("bad" if finding.severity == "error" else "write", head, body, code)
        if chosen and len(findings) > 1:
            canvas.rect(box, "hollow edge-bad", 4)
        pick = {**to_launch(finding._marks.launch), "finding": number}
        canvas.spot(box, "Choose this finding to mark it below", pick)
        if number < MOST_FINDINGS or chosen:
            canvas.actions(debugging.of_finding(state.trace, finding))
    for note in notes[:MOST_FINDINGS]:
        box = canvas.callout("write", note.head, note.body)
        pick = {**NOTHING_CHOSEN, "view": "threads", "element": (note.array, note.element)}
        canvas.spot(box, "Choose this to see the first such element", pick)
    if not findings and not notes:
        canvas.paragraph(_CLEAN, "good")
        canvas.y += 4


def _parts(finding: Finding) -> tuple[str, list[str], str]:
    """A message is a headline, some quoted lines of source, and the cure."""
    head, *rest = str(finding).split("\n")
    code = [line for line in rest if _QUOTED_SOURCE.match(line)]
    return f"{finding.severity.capitalize()}: {head}", code, "\n".join(line for line in rest if line not in code)
