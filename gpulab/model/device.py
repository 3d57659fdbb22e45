"""A place where kernels run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gpulab.model.rates import Rates

DeviceKind = Literal["gpu", "cpu", "sim"]


@dataclass(frozen=True)
class Device:
    """A GPU, a CPU runtime or the simulator.

    Every device has the properties `max_threads_per_block`, `max_block` and `max_grid` (x, y, z) and
    `max_shared_per_block` (bytes). docs/devices.md lists the rest.
    """

    name: str
    kind: DeviceKind
    dialects: tuple[str, ...]
    properties: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    # For each dialect, how it finds this device again in another process, such as an ordinal.
    _addresses: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    _rates: Rates | None = field(default=None, repr=False, compare=False)  # a described GPU has them

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from gpulab.views.device_card import show_device

        return show_device(self)._repr_mimebundle_(**options)


@dataclass(frozen=True)
class Missing:
    """Why a dialect cannot use some device or compiler here, and how to mend that."""

    dialect: str
    what: str
    why: str
    fix: str
