"""The instructions of a stretch, with what is expected of each access."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gpulab.sim.codegen.emitter import Row
from gpulab.sim.engine import layout


@dataclass(frozen=True)
class Step:
    instruction: Mapping[str, Any]
    run: int = 0  # an access comes in runs of this many lanes
    apart: int = 0  # bytes between those of a run: they are side by side, or all at one address
    space: int = layout.NOWHERE
    in_frame: int | None = None  # every thread is at this offset in its own local memory
    format: int | None = None  # of the texture that it reads

    @property
    def is_load(self) -> bool:
        return bool(self.instruction["op"] == layout.LOAD)

    @property
    def pointer(self) -> Row:
        return self.instruction["pointer"], self.instruction["pointer_width"]

    @property
    def reads(self) -> tuple[Row, ...]:
        return (*self.instruction["input_rows"], *([self.pointer] if "pointer" in self.instruction else []))
