"""What `estimate` returns: a prediction of a launch's time, and the reasons for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from gpulab.model.device import Device
from gpulab.model.results import Benchmark, duration
from gpulab.model.source import Listing, Place

# Each limit, and what it is in words.
LIMITS = {
    "dram": "DRAM bandwidth",
    "l2": "L2 cache bandwidth",
    "l1": "L1 cache bandwidth",
    "shared": "shared memory",
    "atomics": "global atomics",
    "issue": "instruction issue",
    "float64": "float64 arithmetic",
    "special": "special functions",
    "tensor": "tensor cores",
    "latency": "latency",
    "blocks": "starting blocks",
    "launch": "the launch itself",
}


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """A launch's time on a described GPU, from a model. It is never a measurement."""

    kernel: str
    device: Device
    seconds: float
    limits: Mapping[str, float]  # the seconds that each alone would take
    lines: Mapping[str, Mapping[int | Place, float]]  # for each limit, each line's share of it
    advice: str  # what would help
    metrics: Mapping[str, float]  # under Nsight Compute's names, each with its unit in brackets
    doubts: tuple[str, ...]  # why the model cannot be trusted here, if it cannot
    cold_cache: bool
    bytes: int  # the size of its arrays
    flops: float
    requested_bytes: float  # of global memory, as its threads ask for them
    _listing: Listing
    measured: Benchmark | None = None  # where this machine has that GPU
    _copied_bytes: int = 0  # to the device and back
    _elsewhere: Callable[[Device], "Estimate"] | None = None

    @property
    def bound(self) -> str:
        """The limit that binds."""
        return max(self.limits, key=self.limits.__getitem__)

    @property
    def copy_seconds(self) -> float:
        """To move its NumPy arrays to the GPU and back, once. It is not in `seconds`."""
        rates = self.device._rates
        assert rates
        return self._copied_bytes and 2 * rates.copy_seconds + self._copied_bytes / rates.pageable_bandwidth

    def _on(self, device: Device) -> "Estimate":
        """The same launch on another described GPU."""
        if device == self.device or not self._elsewhere:
            return self
        return replace(self._elsewhere(device), kernel=self.kernel, bytes=self.bytes, _copied_bytes=self._copied_bytes)

    def __repr__(self) -> str:
        head = f"{self.kernel} on {self.device.name}: an estimated {duration(self.seconds)}"
        beside = f" (measured: {duration(self.measured.seconds)})" if self.measured else ""
        doubts = (f"Do not trust it: {doubt}" for doubt in self.doubts)
        return "\n".join([f"{head}{beside}, bound by {LIMITS[self.bound]}", self.advice, *doubts])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from gpulab.views.estimate import show_estimate

        return show_estimate(self)._repr_mimebundle_(**options)
