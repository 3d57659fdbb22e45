"""The device model in this process, against plain definitions of order and of overlap."""

import random

import numpy as np
import pytest

from gpulab import host
from gpulab.host import On
from gpulab.host.spans import Span
from gpulab.model.source import Place, Source
from gpulab.model.vocabulary import Vocabulary
from gpulab.sim import Options, Session


def new_model(tracing=True):
    return host.DeviceModel(Session(Source.of(""), Vocabulary(), Options(tracing=tracing)))


@pytest.mark.parametrize("seed", range(60))
def test_two_fills_race_just_if_they_overlap_and_no_path_leads_from_one_to_the_other(seed):
    rng, model = random.Random(seed), new_model()
    kinds = ["default", *rng.choices(["in-order", "blocking", "out-of-order"], k=3)]
    for kind in kinds[1:]:
        model.make_queue(kind)
    address = model.allocate("device", 64)[0].address
    before, queue_of, bytes_of, line_of, barriers, waited = {}, {}, {}, {}, set(), set()

    def closure(events):
        return {earlier for event in events for earlier in (event, *before[event])}

    def implied(queue, is_marker):
        def orders(other):
            pair = {kinds[queue], kinds[queue_of[other]]}
            is_in_order = kinds[queue] != "out-of-order" or other in barriers or is_marker
            return (queue_of[other] == queue and is_in_order) or pair == {"default", "blocking"}

        return filter(orders, before)

    for line in range(1, 40):
        model.log.place, queue, choice = Place(None, line), rng.randrange(4), rng.random()
        after = tuple(rng.sample(sorted(before), min(len(before), rng.choice([0, 0, 1, 2]))))
        if choice < 0.08:
            model.wait(*after)
            waited |= closure(after)
        elif choice < 0.14:
            model.finish(queue)
            covered = (queue, *(other for other in range(4) if queue == 0 and kinds[other] == "blocking"))
            waited |= closure(event for event in before if queue_of[event] in covered)
        else:
            is_marker, start, on = choice < 0.3, rng.randrange(60), On(queue, after=after)
            earlier = closure([*after, *implied(queue, is_marker and not after)]) | waited
            if is_marker:
                event = model.barrier(on) if choice < 0.2 else model.mark(on)
                barriers |= {event} if choice < 0.2 else set()
            else:
                event = model.fill(address + start, b"\0", 4, on)
                bytes_of[event] = set(range(start, start + 4))
            before[event], queue_of[event], line_of[event] = earlier, queue, line
        assert {event for event in before if model.is_done(event)} == waited

    def races(a, b):
        return a < b and bytes_of[a] & bytes_of[b] and a not in before[b]

    expected = {(line_of[a], line_of[b]) for a in bytes_of for b in bytes_of if races(a, b)}
    found = {(note.other_line, note.line) for note in model.notes}
    assert found <= expected  # of a queue's fills of the very same bytes, the last stands for all
    assert {later for _, later in found} == {later for _, later in expected}
    paths = {}
    for each in model.session.trace().timeline.operations:
        paths[each.number] = {earlier for event in each.after for earlier in (event, *paths[event])}
    assert {event: paths[event] & before.keys() for event in before} == before


@pytest.mark.parametrize("seed", range(20))
def test_spans_share_what_sets_of_bytes_share(seed):
    rng, made = random.Random(seed), []
    for _ in range(12):
        start, width, height = rng.randrange(640, 900), rng.randint(1, 70), rng.randint(1, 4)
        pitch = width + rng.choice([0, 1, 64, 90])
        addresses = {start + row * pitch + column for row in range(height) for column in range(width)}
        flags = np.isin(np.arange(576, 1600), list(addresses))
        span = Span.of_bits(576, np.packbits(flags, bitorder="little").view(np.uint64))
        assert span == Span.of_rows(start, pitch, width, height)
        made.append((span, addresses))
    for span, addresses in made:
        assert [span.first_shared(other) for other, _ in made] == [min(addresses & s, default=None) for _, s in made]


def test_a_library_and_the_host_are_checked_like_the_rest():
    model = new_model()
    region, stream = model.allocate("managed", 16)[0], model.make_queue("blocking")
    rows = model.regions.rows("call writes", region.address, 8, 8, 1)
    event = model.operate("library", "gemm", On(stream), lambda: rows.bytes.fill(7), writes=[rows])
    assert not model.host_access(region.address + 8, 8, writes=True)
    assert model.host_access(region.address + 7, 2, writes=False)
    assert (model.query(event), model.query(event)) == (False, True)
    assert not model.host_access(region.address, 16, writes=True)
    back = np.zeros(8, np.uint8)
    model.copy(back.ctypes.data, region.address, 8, On(wait="cuda-sync"))
    trace = model.session.trace()
    assert back.tolist() == [7] * 8 and ["`gemm` writes" in each.message for each in trace.findings] == [True]
    assert [each.kind for each in trace.timeline.operations] == ["library", "access", "wait", "copy", "wait"]


def test_notes_past_the_limit_are_counted():
    model = new_model(tracing=False)
    for line in range(1, 31):
        model.log.place = Place(None, line)
        with pytest.raises(host.Refusal):
            model.release(4096)
    assert len(model.notes) == 21 and "10 more errors" in model.notes[-1].message
    model.log.note("limitation", "A warning.")
    for line in (1, 21, 31):
        model.log.place = Place(None, line)
        with pytest.raises(host.Refusal):
            model.release(4096)
    assert [(note.line, note.count) for note in model.notes if note.count > 1] == [(1, 2), (21, 12)]
    assert [note.severity for note in model.notes[-3:]] == ["error", "warning", "error"]
