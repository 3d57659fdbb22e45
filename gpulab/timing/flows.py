"""The data that each statement moves between L1, L2 and DRAM on one GPU, in the whole launch."""

import numpy as np

from gpulab.timing.assembling import Resources
from gpulab.timing.caches import Cache, Caches, Floats, Traffic
from gpulab.timing.requests import LINE, SECTOR, is_new
from gpulab.timing.workload import Workload


class Flows:
    """Each array has a row for each statement."""

    def __init__(self, work: Workload, l1: Cache, l2: Cache, resources: Resources, is_cold: bool) -> None:
        self.work, nothing = work, np.zeros(len(work.runs))
        self.sectors = work.total(work.statement_of, work.weight_of * work.sectors_of)  # of global memory
        self.l1_misses = self.l2_misses = nothing  # of those sectors
        self.l1_waits = self.l2_waits = nothing  # requests that wait for more than that cache
        self.fetched = self.fetched_lines = nothing  # sectors and lines, from L2 to L1
        self.sent = self.sectors * work.stores
        self.sent_lines = work.total(work.statement_of, work.weight_of * work.lines_of) * work.stores
        self.read = self.written = self.pieces_read = self.pieces_written = nothing  # bytes and pieces of DRAM
        if work.caches:
            self._through(work.caches, l1, l2, is_cold)
        if (fetches := work.unseen * work.is_texture).any():  # each texture is read once
            self.read = self.read + is_cold * work.sample.texture_bytes * fetches / fetches.sum()
        self._add_local(l1, l2, resources)
        # What was written last is still in L2 when the launch ends.
        leaving = max(1 - l2.size / 2 / max(self.written.sum(), 1), 0)
        self.written, self.pieces_written = leaving * self.written, leaving * self.pieces_written

    def _through(self, caches: Caches, l1: Cache, l2: Cache, is_cold: bool) -> None:
        work, touches, traffic = self.work, caches.touches, Traffic(caches, l1, l2, is_cold)
        statements, requests = work.statement_of[touches.request], np.flatnonzero(is_new(touches.request))
        lines = np.flatnonzero(is_new(touches.request) | is_new(touches.address >> LINE))

        def total(values: Floats, rows: np.ndarray | slice = slice(None)) -> Floats:
            return work.total(statements[rows], touches.weight[rows] * values)

        def any_of(chances: Floats) -> Floats:
            """A request waits for its slowest sector. The sectors of one line share their luck."""
            by_line = np.log1p(-np.maximum.reduceat(chances, lines).clip(0, 1 - 1e-9))
            return total(-np.expm1(np.add.reduceat(by_line, np.searchsorted(lines, requests))), requests)

        self.l1_misses, self.l2_misses = total(traffic.l1_misses), total(traffic.l2_misses)
        self.l1_waits, self.l2_waits = any_of(traffic.l1_waits), any_of(traffic.l2_waits)
        self.fetched = self.l1_misses * work.loads
        self.fetched_lines = total(np.maximum.reduceat(traffic.l1_misses, lines), lines) * work.loads
        self.read, self.written = total(traffic.bytes_read), total(traffic.bytes_written)
        self.pieces_read, self.pieces_written = total(traffic.pieces_read), total(traffic.pieces_written)

    def _add_local(self, l1: Cache, l2: Cache, resources: Resources) -> None:
        """Local memory stays in each cache as far as there is room for it, but its stores always go on to L2."""
        work = self.work
        # Where the assembler has put its spills is not known, so they are spread over all the code.
        for_a_byte = work.runs * ~work.code.is_free / np.count_nonzero(~work.code.is_free) / 4
        spill_loads, spill_stores = for_a_byte * resources.spill_load_bytes, for_a_byte * resources.spill_store_bytes
        self.spills = spill_loads + spill_stores
        frames = max(resources.stack_bytes, 1) * work.sample.shape.threads
        past_l1, past_l2 = (max(1 - cache.size / frames / cache.resident, 0) for cache in (l1, l2))
        loads = work.local_sectors * work.loads + 4 * spill_loads
        stores = work.local_sectors * work.stores + 4 * spill_stores
        self.fetched = self.fetched + past_l1 * loads
        self.fetched_lines = self.fetched_lines + past_l1 * (work.local_lines * work.loads + spill_loads)
        self.sent = self.sent + stores
        self.sent_lines = self.sent_lines + work.local_lines * work.stores + spill_stores
        self.read = self.read + past_l2 * loads * (1 << SECTOR)
        self.written = self.written + past_l2 * stores * (1 << SECTOR)
        self.pieces_read = self.pieces_read + past_l2 * work.local_lines * work.loads
        self.pieces_written = self.pieces_written + past_l2 * work.local_lines * work.stores
        self.l1_waits = self.l1_waits + past_l1 * work.local_requests
        self.l2_waits = self.l2_waits + past_l2 * work.local_requests
