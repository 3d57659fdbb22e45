"""One request of one warp: its lanes over the sectors of global memory, or over the banks of shared memory."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpulab.model.traces import ATOMIC, READ, Array
from gpulab.model.vocabulary import Vocabulary, count
from gpulab.views.render.arrays import Ints
from gpulab.views.render.canvas import LEFT, RIGHT, Box, Canvas
from gpulab.views.render.controls import Change, Control
from gpulab.views.render.geometry import LANES, SECTOR
from gpulab.views.render.text import clip
from gpulab.views.trace import warps
from gpulab.views.trace.evidence import VERBS, Evidence, Rows
from gpulab.views.trace.state import State

WORD, BANKS = 4, 32
WORDS_IN_SECTOR = SECTOR // WORD
PITCH = 20
LEFT_EDGE = LEFT + 14
FAN = 64  # the height of the lines from lanes to memory

Site = tuple[int, int, int]  # a line, an array and a kind of access


@dataclass(frozen=True)
class Request:
    """Where the lanes of one request fall."""

    words: dict[int, list[int]]  # for each 4-byte word that is touched, the lanes that touch it
    nbytes: int  # distinct bytes
    is_read: bool

    @classmethod
    def of(cls, rows: Rows, start: int, per_block: int) -> "Request":
        words: dict[int, list[int]] = {}
        touched: set[int] = set()
        for thread, offset, size in zip(*(rows[name].tolist() for name in ("thread", "offset", "size")), strict=True):
            addresses = range(start + offset, start + offset + size)
            touched.update(addresses)
            for word in {address // WORD for address in addresses}:
                words.setdefault(word, []).append(thread % per_block % LANES)
        return cls(dict(sorted(words.items())), len(touched), rows["kind"][0] == READ)

    @property
    def sectors(self) -> list[int]:
        return sorted({word // WORDS_IN_SECTOR for word in self.words})

    @cached_property
    def parts(self) -> list[list[int]]:
        """The words of each part of the warp that shared memory serves at once, as engine/costs.py has it."""
        lanes = [lane for users in self.words.values() for lane in users]
        together = LANES * len(set(lanes)) // len(lanes)
        place = {n: word for word in self.words for n in self.words[word]}
        is_paired = any(all(place.get(n ^ distance, word) == word for n, word in place.items()) for distance in (1, 2))
        together *= 1 + (self.is_read and is_paired)
        firsts = sorted({lane - lane % together for lane in lanes})
        return [
            [w for w, users in self.words.items() if any(0 <= n - first < together for n in users)] for first in firsts
        ]

    @property
    def passes(self) -> int:
        """A bank gives one word at a time, so the fullest bank decides."""
        return sum(int(np.bincount([word % BANKS for word in part]).max()) for part in self.parts)


def _worst(evidence: Evidence, rows: Rows) -> tuple[float, int]:
    """Of one site's requests, the most wasteful: its cost over the least that would do, and its number."""
    array = evidence.arrays[rows["array"][0]]
    numbers, request = np.unique(rows["request"], return_inverse=True)

    def distinct(values: Ints) -> tuple[Ints, Ints]:
        """Each request's distinct values: whose each is, and the value."""
        return np.divmod(np.unique(request << 40 | values & (1 << 40) - 1), 1 << 40)

    offsets, size = rows["offset"], int(rows["size"].max())
    if array.space == "shared":
        owners, words = distinct((array.start + offsets) // max(size, WORD))
        banks = BANKS * WORD // max(size, WORD)
        cost = (
            np.bincount(owners * banks + words % banks, minlength=len(numbers) * banks).reshape(-1, banks).max(axis=1)
        )
        least = np.ceil(np.bincount(owners) / banks)
    elif array.space == "constant":
        cost, least = np.bincount(distinct(offsets // array.dtype.itemsize)[0]), np.ones(len(numbers))
    else:
        cost = np.bincount(distinct(offsets // SECTOR)[0])
        least = np.ceil(np.bincount(distinct(offsets)[0]) * size / SECTOR)
    worst = int(np.argmax(cost / least))
    return float(cost[worst] / least[worst]), int(numbers[worst])


def _by_site(evidence: Evidence, rows: Rows) -> dict[Site, Rows]:
    drawn = [number for number, array in enumerate(evidence.arrays) if array.space in ("global", "shared", "constant")]
    rows = rows[np.isin(rows["array"], drawn)]
    # A site is packed into one number, which NumPy sorts far faster than three.
    keys = (rows["line"].astype(np.int64) << 24) + (rows["array"].astype(np.int64) << 2) + rows["kind"]
    return {(key >> 24, key >> 2 & 0x3FFFFF, key & 3): rows[keys == key] for key in np.unique(keys).tolist()}


def _asked_for(state: State, sites: dict[Site, Rows]) -> list[Site]:
    asked = (state.line, state.array, state.kind)
    return [site for site in sites if all(wish in (None, part) for wish, part in zip(asked, site, strict=True))]


def _worst_block(state: State) -> int:
    evidence, blocks = state.evidence, warps.recorded_blocks(state.evidence)
    sites = _by_site(evidence, evidence.of_blocks(blocks[0], blocks[-1]))
    worst = [_worst(evidence, sites[site]) for site in _asked_for(state, sites)]
    if not worst:
        return blocks[0]
    rows, (_, request) = evidence.record.accesses, max(worst, key=lambda each: (each[0], -each[1]))
    return int(rows["thread"][np.argmax(rows["request"] == request)]) // evidence.geometry.per_block


def draw(canvas: Canvas, state: State) -> set[int]:
    evidence = state.evidence
    geometry, words = evidence.geometry, evidence.words
    block = warps.chosen_block(state)
    block = _worst_block(state) if block is None else block
    sites = _by_site(evidence, evidence.of_blocks(block, block))
    fitting = _asked_for(state, sites)
    if not sites and not evidence.holds(block):
        canvas.section("No accesses to draw were recorded")
        canvas.paragraph(warps.record_note(evidence), "soft", 11)
        return set()
    if not sites:
        warps.add_controls(canvas, evidence, block, state.warp or 0)
        canvas.section(f"{geometry.block_name(block).capitalize()} reads and writes no memory")
        return set()
    site = max(fitting or sites, key=lambda site: _worst(evidence, sites[site])[0])
    line, number, kind = site
    array, rows = evidence.arrays[number], sites[site]
    warp_of = rows["thread"] % geometry.per_block // LANES
    warp = int(warp_of[rows["request"] == _worst(evidence, rows)[1]][0]) if state.warp is None else state.warp
    rows = rows[warp_of == warp]
    requests = np.unique(rows["request"]).tolist()
    turns = len(requests)
    turn = state.turn if state.turn is not None or not turns else requests.index(_worst(evidence, rows)[1])
    turn = min(turn or 0, max(turns - 1, 0))

    options = tuple(
        (f"{evidence.place(s[0])} {VERBS[s[2]]} {clip(evidence.arrays[s[1]].name, 200, 12)}", s) for s in sites
    )
    canvas.controls.append(Control("menu", "access", site, _to_site, options, width=300))
    warps.add_controls(canvas, evidence, block, warp)
    canvas.slider("time", turn + 1, range(1, turns + 1), lambda time: {"turn": time - 1})

    who = f"{words.warp} {warp} of {geometry.block_name(block)}"
    where, when = evidence.place(line, "Line"), f", time {turn + 1} of {turns}" * (turns > 1)
    canvas.section(f"{where}: {who} {VERBS[kind]} `{array.name}`{when}")
    if not fitting:
        canvas.paragraph(f"This {words.block} makes no access of the kind asked for, so here is another.", "soft")
    if turns:
        _draw_request(canvas, evidence, rows[rows["request"] == requests[turn]])
    else:
        canvas.paragraph(f"No lane of this {words.warp} makes this access.", "soft")
    if note := warps.record_note(evidence):
        canvas.paragraph(note, "soft", 11)
    return {line}


def _to_site(site: Site) -> Change:
    return {"line": site[0], "array": site[1], "kind": site[2], "turn": None}


def _draw_request(canvas: Canvas, evidence: Evidence, rows: Rows) -> None:
    number, kind = int(rows["array"][0]), int(rows["kind"][0])
    array, colour = evidence.arrays[number], "read" if kind == READ else "write"
    shared = array.space == "shared"
    start = array.start if shared else 0
    request = Request.of(rows, start, evidence.geometry.per_block)
    good, verdict, reason = _bank_verdict(request, evidence.words) if shared else _sector_verdict(request, array)
    most = max(len(set(lanes)) for lanes in request.words.values())
    if kind == ATOMIC and most > 1:
        reason += f" But atomics on one address take turns: {most} lanes meet here."
    canvas.said.append(verdict)
    canvas.text(LEFT, canvas.y + 12, verdict, "bold good" if good else "bold bad", 13)
    canvas.y += 18
    canvas.paragraph(reason, "soft")

    top = canvas.y + 24
    canvas.text(LEFT_EDGE, top - 5, "lanes", "soft", 10.5)
    lanes = [Box(LEFT_EDGE + PITCH * lane, top, PITCH - 1, PITCH - 1) for lane in range(LANES)]
    canvas.y = top + PITCH + FAN
    cells = (_draw_banks if shared else _draw_sectors)(canvas, request, colour)

    elements = evidence.of_array(number, rows)
    lane_of = elements["thread"] % evidence.geometry.per_block % LANES
    spots = {}
    for lane, box in enumerate(lanes):
        own = [word for word, users in request.words.items() if lane in users]
        canvas.rect(box, f"{colour}-mid" if own else "idle", 2)
        canvas.label(box, str(lane), "" if own else "soft", 10)
        if not own:
            canvas.spot(box, f"lane {lane} is idle")
            continue
        first = elements[lane_of == lane][0]
        place = f"bank {own[0] % BANKS}" if shared else f"sector {own[0] // WORDS_IN_SECTOR}"
        tip = f"lane {lane}: {evidence.geometry.thread_name(int(first['thread']))}\n"
        spots[lane] = canvas.spot(
            box, f"{tip}{VERBS[kind]} {evidence.element_name(number, int(first['offset']))}, {place}"
        )
        canvas.curve((box.centre[0], box.bottom), (cells[own[0]].centre[0], top + PITCH + FAN), f"edge-{colour}")
    canvas.first_spot = min(spots.values())
    for word, box in cells.items():
        users = sorted(set(request.words[word]))
        canvas.label(box, str(users[0]) if len(users) == 1 else f"\N{MULTIPLICATION SIGN}{len(users)}", "", 9)
        element = (word * WORD - start) // array.dtype.itemsize
        tip = f"{evidence.element_name(number, element)}\nlane{'s' * (len(users) > 1)} {', '.join(map(str, users))}"
        canvas.link(canvas.spot(box, tip), "ink", [spots[lane] for lane in users])
    spare = ("bad-pale edge-bad", "must wait its turn") if shared else ("empty", "moved, but not wanted")
    canvas.legend([(f"{colour}-mid", "a 4-byte word, with the lane that wants it"), spare, ("idle edge", "idle lane")])


def _sector_verdict(request: Request, array: Array) -> tuple[bool, str, str]:
    if array.space == "constant":
        distinct = max(1, request.nbytes // array.dtype.itemsize)
        reason = "Constant memory serves one address at a time, to every lane that asks for it."
        return distinct == 1, "One address, broadcast" if distinct == 1 else f"{distinct} addresses, in turn", reason
    sectors, fewest = len(request.sectors), math.ceil(request.nbytes / SECTOR)
    verdict = f"{count(sectors, 'sector')}: " + ("coalesced" if sectors == fewest else f"{fewest} would do")
    reason = (
        f"Memory moves in sectors of {SECTOR} bytes. This request moves {sectors * SECTOR:,} bytes and uses "
        f"{request.nbytes:,} of them ({request.nbytes / (sectors * SECTOR):.0%})."
    )
    return sectors == fewest, verdict, reason


def _bank_verdict(request: Request, words: Vocabulary) -> tuple[bool, str, str]:
    passes, fewest = request.passes, len(request.parts)
    verdict = "No bank conflict" if passes == fewest else f"Bank conflict: {passes} passes where {fewest} would do"
    reason = (
        f"{words.shared_memory.capitalize()} memory has {BANKS} banks, and each gives one word in a pass. "
        "Lanes that want the same word share it."
    )
    reason += f" Accesses this wide are served in {fewest} parts of the warp." * (fewest > 1)
    return passes == fewest, verdict, reason


def _draw_sectors(canvas: Canvas, request: Request, colour: str) -> dict[int, Box]:
    """A few sectors lie end to end, as in memory. Many stand side by side. Returns each word's box."""
    sectors, top = request.sectors, canvas.y
    lying = len(sectors) <= 5
    gaps = np.cumsum([0, *(np.diff(sectors) > 1)]).tolist()
    pitch = min(PITCH * LANES // len(sectors), 160 if lying else 80)
    side = (pitch - (4 if gaps[-1] == 0 else 16)) / WORDS_IN_SECTOR if lying else min(pitch - 3, 24)
    left = LEFT_EDGE + (PITCH * LANES - pitch * len(sectors)) / 2
    cells = {}
    for place, sector in enumerate(sectors):
        width, height = (side * WORDS_IN_SECTOR, 22) if lying else (side, 14 * WORDS_IN_SECTOR)
        frame = Box(left + place * pitch + (pitch - width) / 2, top, width, height)
        for n in range(WORDS_IN_SECTOR):
            word = sector * WORDS_IN_SECTOR + n
            box = Box(frame.x + n * side, top, side, 22) if lying else Box(frame.x, top + 14 * n, side, 14)
            canvas.rect(box, f"{colour}-mid edge-paper" if word in request.words else "empty edge-paper")
            if word in request.words:
                cells[word] = box
        canvas.rect(frame, "hollow edge-soft", 2)
        if lying or place % math.ceil(7 * len(str(sectors[-1])) / pitch) == 0:
            canvas.text(frame.centre[0], frame.bottom + 13, "sector " * lying + str(sector), "soft", 10, "middle")
        if place and gaps[place] > gaps[place - 1] and pitch - width > 10:
            canvas.text(left + place * pitch, frame.centre[1] + 2, "…", "soft", 11, "middle")
    if not lying:
        canvas.text(RIGHT - 14, frame.bottom + 27, "sectors, counted from the array's start", "soft", 10.5, "end")
    canvas.y = frame.bottom + (22 if lying else 34)
    return cells


def _draw_banks(canvas: Canvas, request: Request, colour: str) -> dict[int, Box]:
    """Each bank is a column, and the words that it must give are stacked in it. Returns each word's box."""
    top, height = canvas.y, 18 if request.passes <= 8 else 11
    cells, depths = {}, [0] * BANKS
    for bank in range(BANKS):
        head = Box(LEFT_EDGE + PITCH * bank, top, PITCH - 1, 16)
        canvas.rect(head._replace(height=18 + height * request.passes), "panel edge thin", 2)
        canvas.label(head, str(bank), "soft", 10)
    for word in request.words:
        bank = word % BANKS
        box = Box(LEFT_EDGE + PITCH * bank, top + 18 + height * depths[bank], PITCH - 1, height)
        canvas.rect(box, f"{colour}-mid edge-paper" if depths[bank] < len(request.parts) else "bad-pale edge-bad thin")
        cells[word] = box
        depths[bank] += 1
    bottom = top + 18 + height * request.passes
    canvas.text(LEFT_EDGE, bottom + 14, "banks, with one row for each pass", "soft", 10.5)
    canvas.y = bottom + 22
    return cells
