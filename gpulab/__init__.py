"""Learn GPU programming: run a kernel for real, then look inside it."""

from typing import TYPE_CHECKING, Any

from gpulab import lazy
from gpulab.toolchains import cuda_wheels

if TYPE_CHECKING:
    from gpulab.model.counters import Counters
    from gpulab.model.device import Device
    from gpulab.model.errors import CompileError, Error, KernelFault, KernelTimeout, LaunchError, Unavailable
    from gpulab.model.estimates import Estimate
    from gpulab.model.findings import Finding
    from gpulab.model.launch import Local, Texture
    from gpulab.model.results import Benchmark, Run
    from gpulab.model.traces import Trace
    from gpulab.runtime.discovery import devices
    from gpulab.runtime.kernels import Kernel, kernel
    from gpulab.runtime.programs import program
    from gpulab.views.charts.roofline import plot_roofline
    from gpulab.views.charts.timings import plot_compare, plot_sweep
    from gpulab.views.code import show_code
    from gpulab.views.device_card import show_device
    from gpulab.views.estimate import show_estimate
    from gpulab.views.fragment import show_fragment
    from gpulab.views.grid import show_grid
    from gpulab.views.memory import show_memory
    from gpulab.views.occupancy import show_occupancy
    from gpulab.views.trace import show_trace

__all__, __getattr__ = lazy.exports(__file__)  # so that `import gpulab` is quick
cuda_wheels.match_cupy()


def __dir__() -> list[str]:
    return list(__all__)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext gpulab` calls."""
    from gpulab import magics

    magics.load(shell)
