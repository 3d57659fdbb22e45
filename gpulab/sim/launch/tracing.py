"""Puts a launch's two passes together as a LaunchTrace."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model import traces
from gpulab.model.counters import Counters
from gpulab.model.findings import Finding
from gpulab.sim.engine import addresses, layout
from gpulab.sim.inputs import Footprint
from gpulab.sim.launch.passes import Pass
from gpulab.sim.launch.threads import pool
from gpulab.sim.state.machines import Shape
from gpulab.sim.state.memory import Allocation
from gpulab.sim.state.regions import Label

MAX_FINDINGS = 250
_CHUNK = 1 << 16  # of a shadow, so that the steps of reading it stay in the cache
ACCESS_KINDS = {layout.LOAD: traces.READ, layout.STORE: traces.WRITE, layout.ATOMIC: traces.ATOMIC}


def assemble(checked: Pass, counted: Pass, with_details: bool) -> traces.LaunchTrace:
    """Without details, the record and the arrays' writers are left out."""
    shape, core = checked.job.shape, checked.cores[0]
    reports = _reports(checked, counted)
    requests = core.requests if with_details else core.requests[:0]
    slots = _shown_slots(checked, {*reports["slot"].tolist(), *requests["slot"].tolist()})
    numbers = {slot: index for index, slot in enumerate(slots)}
    findings = checked.explainer.explain(reports, numbers)
    listing = checked.job.services.source
    named_lines = {listing.number(each.file, each.line) for each in findings if each.kind == "out-of-bounds"}
    for note, (thread, count) in sorted(checked.host.notes.items(), key=lambda item: (item[0].line, item[0].text)):
        if not (note.is_overrun and note.line in named_lines):
            findings.append(checked.explainer.noted(note.text, note.is_error, note.line, thread, count))
    findings = _listed(findings, is_all=not len(core.reports.overflow))
    tallies = np.add.reduce([each.tables["tallies"].view(np.int64) for each in counted.cores])
    tallies = tallies.reshape(counted.program.line_count, -1)
    busy = filter(None, np.flatnonzero(tallies.any(axis=1)).tolist())
    lines = {listing.key(line): Counters(*tallies[line].tolist()) for line in busy}
    total = Counters(*tallies.sum(axis=0).tolist())
    arrays = tuple(_array(checked, slot, label, with_details) for slot, label in slots.items())
    first = checked.job.options.first_recorded_block
    blocks = range(first, max(first, int(core.machine["first_unrecorded_block"]) * with_details))
    steps = _steps(core.tables["steps"][: core.machine["step_count"] * with_details], shape)
    unpack = functools.partial(_accesses, requests.copy(), shape, numbers)
    record = traces.Record(unpack, steps, blocks, complete=blocks == range(shape.blocks))
    return traces.LaunchTrace(checked.job.name, shape.grid, shape.block, findings, total, lines, arrays, record)


def footprints(checked: Pass) -> Iterator[Footprint]:
    """The heat says where in an array to look."""
    regions, job, cores = checked.regions, checked.job, len(checked.cores)
    code = checked.program.code
    has_atomics = any(op in ACCESS_KINDS for op in set(code["op"][code["mode"] >= layout.WATCH].tolist()))
    for slot, planes in regions.footprints.items():
        shift = int(regions.table["heat_bits"][slot])
        for writes in False, True:
            if len(bins := np.flatnonzero(regions.heat[slot][:cores, int(writes)].any(axis=0))):
                words = slice(int(bins[0]) << shift >> 6, (int(bins[-1] + 1) << shift >> 6) + 2)
                for is_atomic in (False, True) if has_atomics else (False,):
                    bits, *others = planes[:cores, writes + 2 * is_atomic, words]
                    for other in others:
                        bits |= other
                    yield Footprint(
                        slot, 64 * words.start, bits, writes, is_atomic, job.module.optimized.ptx, job.entry
                    )


def _listed(findings: list[Finding], is_all: bool) -> list[Finding]:
    """Errors first. Past the limit, one more finding counts the rest."""
    findings = sorted(findings, key=lambda finding: finding.severity != "error")
    listed, rest = findings[:MAX_FINDINGS], findings[MAX_FINDINGS:]
    if not rest:
        return listed
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in Counter(finding.kind for finding in rest).items())
    message = (
        f"too many findings: {'' if is_all else 'at least '}{len(rest):,} more are not listed ({kinds})\n"
        "Mend those above, and trace again."
    )
    return [*listed, Finding(rest[0].kind, rest[0].severity, rest[0].line, None, message, len(rest), file=rest[0].file)]


def _reports(checked: Pass, counted: Pass) -> NDArray[Any]:
    core, reports, origins, joined = checked.cores[0], checked.reports(), checked.origins(), counted.reports()
    if not (len(reports) or len(origins) or len(joined) or len(checked.races_backwards)):
        return reports
    reports = np.concatenate([reports, core.reports.overflow, checked.races_backwards])
    unplaced = core.origins.overflow  # which of its reads gave the value that was used is not known
    unplaced["slot"], unplaced["line"], unplaced["mode"] = 0, np.maximum(unplaced["detail"], 0), -1
    origins = np.concatenate([origins, unplaced])
    origins = origins[origins["detail"] != 0]
    # A read that races with the first write found nothing there only by this schedule's luck.
    raced = {
        (int(race["slot"]), int(race[side]))
        for race in reports
        if race["kind"] == layout.RACE
        for side in ("line", "other_line")
    }
    origins = origins[[(int(origin["slot"]), int(origin["line"])) not in raced for origin in origins]]
    # An index that leaves the whole array is better told in the array's terms.
    is_told = np.isin(reports["line"], reports["line"][reports["kind"] == layout.STRAY])
    reports = reports[~(is_told & (reports["kind"] == layout.INNER_INDEX))]
    # What a wrong tile's single accesses run into says no more, and nor does what absent lanes leave undone.
    is_told = np.isin(reports["line"], reports["line"][reports["kind"] == layout.BAD_TILE])
    is_partial = np.isin(reports["line"], reports["line"][reports["kind"] == layout.PARTIAL_WARP])
    is_stray, is_misaligned = (reports["kind"] == kind for kind in (layout.STRAY, layout.MISALIGNED))
    reports = reports[~(is_told & is_misaligned | is_partial & (is_stray | is_misaligned))]
    # The optimiser joins accesses into wider ones, which may be misaligned when their parts were not.
    is_new = not is_misaligned.any()
    is_allocation = [slot in checked.job.services.memory.slots for slot in joined["slot"].tolist()]
    return np.concatenate(
        [reports, origins, joined[(joined["kind"] == layout.MISALIGNED) & is_new & np.array(is_allocation, bool)]]
    )


def _shown_slots(checked: Pass, named: set[int]) -> dict[int, Label]:
    """Arguments first, then whatever else was touched, then shared memory."""
    job, regions = checked.job, checked.regions
    given = [argument.slot for argument in job.arguments if isinstance(argument, Allocation)]
    given += [addresses.slot_of(int.from_bytes(data, "little")) for data in regions.parameters if data.size == 8]
    given = [slot for slot in given if slot in regions.heat]
    touched = [slot for slot, heat in sorted(regions.heat.items()) if slot in named or heat[: len(checked.cores)].any()]
    shared = [slot for slot, placed in regions.placed.items() if slot in addresses.SHARED_WINDOWS and placed.size]
    labels = {slot: regions.label(slot) for slot in dict.fromkeys([*given, *touched, *shared, *sorted(named)])}
    return {slot: label for slot, label in labels.items() if label and not label.is_hidden}


def _array(checked: Pass, slot: int, label: Label, with_details: bool) -> traces.Array:
    regions = checked.regions
    if slot not in regions.heat:
        return traces.Array(label.name, label.space, label.dtype, label.shape, label.start)
    bin_bytes = 1 << int(regions.table["heat_bits"][slot])
    reads, writes = regions.heat[slot][: len(checked.cores), :, : -(-label.size // bin_bytes)].sum(axis=0)
    writers = _writers(checked, slot, label) if with_details and slot in regions.shadows else None
    return traces.Array(
        label.name, label.space, label.dtype, label.shape, 0, bin_bytes, reads, writes, writers, label.pitch
    )


def _writers(checked: Pass, slot: int, label: Label) -> NDArray[np.int32]:
    region, shadow = checked.regions.table[slot], checked.regions.shadows[slot]
    thread_bits = (1 << int(checked.cores[0].machine["time_shift"])) - 1
    threads = np.empty(shadow.shape[1], np.int32)

    def read(start: int) -> None:
        stamps, part = shadow[layout.WRITTEN, start : start + _CHUNK], threads[start : start + _CHUNK]
        if region["was_updated"]:
            updates = shadow[layout.UPDATERS, start : start + _CHUNK]
            stamps = np.where(updates, updates, stamps)
        np.bitwise_and(stamps, thread_bits, out=part, dtype=np.int32, casting="unsafe")
        np.maximum(checked.job.shape.numbered(part), -1, out=part)

    starts = range(0, len(threads), _CHUNK)
    cores = min(checked.most_cores, len(starts) // 16 + 1)
    shares = [pool().submit(list, map(read, starts[core::cores])) for core in range(1, cores)]
    list(map(read, starts[::cores]))
    for share in shares:
        share.result()
    cell, size, count = 1 << int(region["cell_bits"]), label.dtype.itemsize, math.prod(label.shape)
    if size != cell and count:
        firsts = np.arange(count) * size // cell
        threads = np.maximum.reduceat(threads, firsts) if size > cell else threads[firsts]
    return threads[:count]


def _steps(steps: NDArray[Any], shape: Shape) -> NDArray[np.void]:
    result = np.empty(len(steps), traces.STEP)
    result["block"], result["warp"] = np.divmod((steps["first_thread"] - layout.FIRST_THREAD) // 32, shape.warps)
    for name in ("phase", "line", "lanes"):
        result[name] = steps[name]
    return result


def _accesses(requests: NDArray[Any], shape: Shape, numbers: Mapping[int, int]) -> NDArray[np.void]:
    requests = requests[np.isin(requests["slot"], list(numbers))]
    which, lanes = np.nonzero(requests["lanes"][:, None] >> np.arange(32) & 1)
    result = np.empty(len(which), traces.ACCESS)
    result["request"] = np.unique(requests["number"], return_inverse=True)[1][which]
    result["thread"] = shape.numbered(requests["first_thread"][which] + lanes)
    result["array"] = np.array([numbers[slot] for slot in requests["slot"].tolist()], np.int32)[which]
    result["kind"] = np.array([ACCESS_KINDS[op] for op in requests["op"].tolist()], np.int8)[which]
    for name in ("phase", "line", "size"):
        result[name] = requests[name][which]
    result["offset"], result["value"] = requests["offsets"][which, lanes], requests["values"][which, lanes]
    return result
