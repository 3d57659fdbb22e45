"""GLSL compute shaders: ModernGL runs them, and glslang's SPIR-V takes them to the simulator."""

from gpulab import toolchains
from gpulab.dialects.base import Dialect, Kernels
from gpulab.dialects.glsl import checks, compiler, devices, running, simulating, toolchain, vocabulary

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
        argument=checks.argument,
        check=checks.check,
        environment=devices.environment,
        load=running.load,
        release=running.release,
        warm=toolchain.ensure,
        build_cache=toolchain.BUILDS,
    ),
    install_runtime=(lambda: toolchains.ensure(devices.MESA)) if devices.MESA.supported else None,
    expose_runtimes=devices.expose_runtimes,
)
