"""Sets up the memory that one core needs to run a launch: its Machine, and the blocks in flight."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.launch import Dim3
from gpulab.sim.codegen import special_registers
from gpulab.sim.codegen.registers import Late
from gpulab.sim.engine import layout, machine_code
from gpulab.sim.engine.structs import address_of
from gpulab.sim.frontend.ptx.syntax import aligned
from gpulab.sim.state.modules import Module
from gpulab.sim.state.regions import Regions
from gpulab.sim.state.reports import MAX_ORIGINS, MAX_REPORTS, ReportTable

MAX_RESIDENT_BLOCKS = 1024
MAX_RESIDENT_BYTES = 1 << 30
_WIDEST_ROW = 8 * layout.WARP_SIZE


@dataclass(frozen=True)
class Shape:
    grid: Dim3
    block: Dim3

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads(self) -> int:
        """In one block, as is `warps`."""
        return math.prod(self.block)

    @property
    def warps(self) -> int:
        return -(-self.threads // layout.WARP_SIZE)

    def numbered(self, thread: Any) -> Any:
        """The engine's number for a thread, as the trace's: from 0, and without padding."""
        padded = layout.WARP_SIZE * self.warps
        thread = thread - layout.FIRST_THREAD
        return thread if padded == self.threads else thread - thread // padded * (padded - self.threads) * (thread >= 0)


def constant_rows(module: Module, regions: Regions, shape: Shape, workspace: int) -> NDArray[np.uint8]:
    """The part of each warp's register file that no instruction writes: (warps, bytes)."""
    program = regions.program
    threads = np.arange(shape.warps * layout.WARP_SIZE).reshape(shape.warps, -1)
    context = special_registers.Context(
        shape.grid, shape.block, threads, regions.dynamic_bytes, regions.shared_bytes, workspace
    )
    rows = np.zeros((shape.warps, program.rows.constant_bytes), np.uint8)
    views: dict[int, NDArray[Any]] = {4: rows.view(np.uint32), 8: rows.view(np.uint64)}
    for (value, width), offset in program.rows.constants.items():
        number: Any = value
        if isinstance(value, Late) and value.kind == "special":
            number = special_registers.VALUES[value.name](context)
        elif isinstance(value, Late) and value.kind == "variable":
            variable = module.variable(value.name, regions.learned is not None)
            regions.load(variable.slot)
            number = variable.address + value.offset
        elif isinstance(value, Late):
            continue
        first = (program.rows.constant_bytes + offset) // width
        views[width][:, first : first + layout.WARP_SIZE] = number % 256**width
    set_parameters(rows, regions)
    return rows


def set_parameters(rows: NDArray[np.uint8], regions: Regions) -> None:
    for index, start, size, width, row in regions.program.parameter_rows:
        value = regions.parameters[index][start : start + size].tobytes().ljust(width, b"\0")
        rows[:, row : row + width * layout.WARP_SIZE] = np.frombuffer(value * layout.WARP_SIZE, np.uint8)


def _aligned_zeros(size: int) -> NDArray[np.uint8]:
    """They start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(size + 64, np.uint8)
    return spare[-address_of(spare) % 64 :][:size]


class Core:
    """It keeps alive every array whose address the engine has been given."""

    def __init__(
        self, regions: Regions, shape: Shape, constants: NDArray[np.uint8], next_block: NDArray[np.int64]
    ) -> None:
        self.regions, self.shape, self._constants = regions, shape, constants
        self.tables: dict[str, NDArray[Any]] = {}
        self._blocks: list[tuple[NDArray[Any], ...]] = []  # each with its warps and its storage
        self._record = layout.Machine.table(1)
        self.machine, self._address = self._record[0], address_of(self._record)
        self.profile = layout.Profile.table(len(regions.program.code))
        self.reports, self.origins = ReportTable(MAX_REPORTS), ReportTable(MAX_ORIGINS)
        program = regions.program
        self.set(
            code=program.code,
            code_length=len(program.code),
            entry=program.entry,
            regions=regions.table,
            region_count=len(regions.table),
            access=_aligned_zeros(layout.Access.dtype.itemsize),
            line_count=program.line_count,
            grid=shape.grid,
            block_count=shape.blocks,
            warps_per_block=shape.warps,
            block_index_rows=[program.rows.constants[Late("special", f"%ctaid.{axis}"), 4] for axis in "xyz"],
            shared_bytes=regions.shared_bytes,
            shadow_bytes=regions.shadow_bytes,
            local_bytes=program.local_bytes,
            next_block=next_block,
            batch=1,
            profile=self.profile,
            touches=layout.Touch.table(layout.MAX_FUSED_ACCESSES),
            matrices=np.zeros(4 * layout.MATRIX_ROOM, np.int64) if program.multiplies else 0,
            loaded=regions.wide,
            residents=np.zeros(MAX_RESIDENT_BLOCKS, np.int64),
            reports=self.reports.header,
            origins=self.origins.header,
        )
        self.add_block()

    def set(self, **fields: Any) -> None:
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                self.tables[name] = value
                value = address_of(value)
            self.machine[name] = value

    def advance(self, instructions: int) -> int:
        """Let the engine run for about so many. Returns why it stopped."""
        self.machine["pause_at"] = self.machine["executed"] + instructions
        return machine_code.engine()(self._address)

    def record_in(self, requests: NDArray[Any], steps: NDArray[Any], goal: int) -> None:
        """No further block is recorded once there are `goal` requests."""
        self.set(requests=requests, request_limit=len(requests), request_goal=goal, steps=steps, step_limit=len(steps))

    @property
    def requests(self) -> NDArray[Any]:
        """Those recorded so far."""
        return self.tables["requests"][: self.machine["request_count"]]

    @property
    def is_running(self) -> bool:
        return any(block["running"][0] for block, _, _ in self._blocks)

    def reset(self) -> None:
        """For another launch, perhaps with other arguments."""
        self._record[0] = self._at_start
        self.profile.view(np.int64).fill(0)
        self._first_constants[...] = self._constants
        del self._blocks[1:]

    def mark_start(self) -> None:
        self._at_start = self._record[0].copy()

    def add_block(self) -> None:
        """Make room for one more block in flight."""
        program, warp_count = self.regions.program, self.shape.warps
        learned = self.regions.learned
        is_checked = learned is not None
        threads = warp_count * layout.WARP_SIZE
        file_bytes = program.rows.constant_bytes + program.rows.register_bytes + _WIDEST_ROW
        sizes = {
            "registers": warp_count * file_bytes,
            "sources": 4 * warp_count * file_bytes * bool(learned and learned.roles),
            "shared": self.regions.shared_bytes,
            "local": threads * program.local_bytes,
            "shared_defined": self.regions.shared_bytes * is_checked,
            "local_defined": threads * program.local_bytes * is_checked,
            "shadow": self.regions.shadow_bytes,
            "threads": threads * layout.Thread.dtype.itemsize * is_checked,
            "sync_times": threads * layout.WARP_SIZE * 8 * is_checked,
        }
        storage = _aligned_zeros(sum(aligned(size, 64) for size in sizes.values()))
        starts, end = {}, address_of(storage)
        for name, size in sizes.items():
            starts[name], end = end, end + aligned(size, 64)
        files = storage[: sizes["registers"]].reshape(warp_count, -1)
        files[:, : program.rows.constant_bytes] = self._constants
        if not self._blocks:
            self._first_constants = files[:, : program.rows.constant_bytes]
        # Shared memory starts as garbage. All ones is NaN or -1, which is hard to take for a result.
        first = starts["shared"] - address_of(storage)
        storage[first : first + sizes["shared"]] = 0xFF
        block, warps, numbers = layout.Block.table(1), layout.Warp.table(warp_count), np.arange(warp_count)
        for name in starts.keys() & layout.Block.__annotations__.keys():
            block[name] = starts[name]
        block["warps"], warps["block"], warps["index"] = address_of(warps), address_of(block), numbers
        warps["registers"] = starts["registers"] + program.rows.constant_bytes + numbers * file_bytes
        warps["sources"] = starts["sources"] + 4 * (program.rows.constant_bytes + numbers * file_bytes)
        warps["threads"] = starts["threads"] + numbers * (sizes["threads"] // warp_count)
        warps["sync_times"] = starts["sync_times"] + numbers * (sizes["sync_times"] // warp_count)
        warps["lanes"] = (1 << np.minimum(self.shape.threads - numbers * layout.WARP_SIZE, layout.WARP_SIZE)) - 1
        self._blocks.append((block, warps, storage))
        self.tables["residents"][self.machine["resident_count"]] = address_of(block)
        self.machine["resident_count"] += 1
        self.machine["resident_limit"] = min(MAX_RESIDENT_BLOCKS, MAX_RESIDENT_BYTES // storage.size)
