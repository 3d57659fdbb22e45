"""Numba: numba-cuda compiles a Python function to PTX, which then runs and is simulated as CUDA C++'s is."""

import functools

from gpulab.dialects.base import Dialect, Kernels
from gpulab.dialects.cuda import running
from gpulab.dialects.numba import abi, checks, compiler, devices, simulating, toolchain, vocabulary

DIALECT = Dialect(
    vocabulary.VOCABULARY,
    devices.discover,
    toolchain.load,
    Kernels(
        compiler.compile,
        compiler.prepare,
        functools.partial(running.run, pack=abi.pack),
        simulating.simulate,
        simulating.code,
        argument=checks.argument,
        check=checks.check,
        load=running.load,
        release=running.release,
        compile_object=compiler.compile_object,
        device_arrays=True,
    ),
)
