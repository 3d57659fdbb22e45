"""An index that is negative or far too large because an `int` overflowed on the way to it."""

from gpulab.model.findings import Finding
from gpulab.sim.codegen import probes
from gpulab.sim.engine import layout
from gpulab.sim.launch import checking
from gpulab.sim.launch.passes import Pass
from gpulab.sim.report.stories import Story

_FAR = 1 << 30  # bytes


def find(checked: Pass) -> Finding | None:
    if not checked.has_found(layout.STRAY):
        return None
    strays = (each for each in checked.reports() if each["kind"] == layout.STRAY)
    threads = {int(each["line"]): int(each["threads"][0]) for each in strays if not 0 <= each["offsets"][0] < _FAR}
    origins = checking.probed(checked, probes.overflows) if threads else []
    origins = [each for each in origins if each.unset.cause == "overflow"]
    # Of several on one line, it is the one that began nearest before the first thread that strayed.
    origins = [each for each in origins if each.thread <= threads.get(each.used_at, -1)]
    if not origins:
        return None
    origin, explainer = max(origins, key=lambda each: (each.thread, -each.line)), checked.explainer
    notes = {origin.used_at: "the index is used", origin.line: "overflows"}
    story = Story("out-of-bounds", "overflow", notes=notes, words={"who": explainer.thread(origin.thread)})
    return explainer.tell(story, origin.used_at, origin.line * (origin.line != origin.used_at))
