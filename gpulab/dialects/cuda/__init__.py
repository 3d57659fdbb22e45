"""CUDA C++: compiled by NVRTC, launched through CuPy, and simulated from its PTX."""

from gpulab.dialects.base import Dialect, Kernels, Programs
from gpulab.dialects.cuda import checks, compiler, devices, driver, programs, running, simulating, toolchain, vocabulary

DIALECT = Dialect(
    vocabulary.VOCABULARY,
    devices.discover,
    toolchain.version,
    Kernels(
        compiler.compile,
        compiler.prepare,
        running.run,
        simulating.simulate,
        simulating.code,
        check=checks.check,
        load=running.load,
        release=running.release,
        device_arrays=True,
    ),
    Programs(programs.build, driver.startup, programs.setup, programs.missing),
)
