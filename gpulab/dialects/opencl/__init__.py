"""OpenCL C: PyOpenCL runs it, and clang lowers it to PTX for the simulator."""

from gpulab import toolchains
from gpulab.dialects.base import Dialect, Kernels
from gpulab.dialects.opencl import (
    checks,
    compiler,
    devices,
    library,
    lowering,
    running,
    runtimes,
    simulating,
    vocabulary,
)

DIALECT = Dialect(
    vocabulary.VOCABULARY,
    devices.discover,
    devices.setup,
    Kernels(
        compiler.compile,
        compiler.prepare,
        running.run,
        simulating.simulate,
        simulating.code,
        options=("global_size", "local_size"),
        geometry=checks.geometry_of,
        argument=checks.argument,
        check=checks.check,
        environment=lambda device: runtimes.worker_environment(),
        load=running.load,
        release=running.release,
        warm=library.build_all,
        build_cache=lowering.BUILDS,
    ),
    install_runtime=(lambda: toolchains.ensure(runtimes.POCL)) if runtimes.POCL.supported else None,
    expose_runtimes=devices.expose_runtimes,
)
