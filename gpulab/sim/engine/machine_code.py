"""Loads the simulator's machine code, building what the cache lacks."""

import ctypes
import functools
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from gpulab.model.errors import Unavailable
from gpulab.toolchains import cache, disk

ENGINE_SYMBOL = "gpulab_advance"
_SIM = Path(__file__).parents[1]
_ENGINE_SOURCES = ("engine/**/*.py", "../model/counters.py")
_C_FUNCTIONS = ("exp2", "log2", "sin", "cos", "tanh", "fma", "fmaf", "floor", "ceil", "trunc", "nearbyint")
_lock = threading.RLock()


def _new_target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = _processor()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(cpu, features, opt=2, jit=True)


target = functools.cache(_new_target)


@functools.cache
def _processor() -> tuple[str, str]:
    """This machine's, unless a cache is being built for many: then LLVM's name for a family, such as x86-64-v3."""
    if name := os.environ.get("GPULAB_PROCESSOR"):
        return name, ""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on some systems
        features = ""
    return llvm.get_host_cpu_name(), features


@functools.cache
def _linker() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_target())
    if sys.platform == "win32":  # elsewhere the linker finds the C library's functions by itself
        library = ctypes.CDLL("ucrtbase")
        for name in _C_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(getattr(library, name), ctypes.c_void_p).value)
    return engine


def _cached(symbol: str, sources: tuple[str, ...], build: Callable[[], bytes]) -> bytes:
    parts = symbol, llvmlite.__version__, sys.platform, _processor(), cache.own_files(_SIM, *sources)
    return cache.cached_bytes("simulator", parts, build, own=True)


def link(symbol: str, code: bytes) -> int:
    """The address of a function in an object file."""
    with _lock:
        _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
        _linker().finalize_object()
        return int(_linker().get_function_address(symbol))


def load(symbol: str, sources: tuple[str, ...], build: Callable[[], bytes]) -> int:
    """The address of a function. `sources` are the files of gpulab/sim that its code depends on."""
    with _lock:
        return link(symbol, _cached(symbol, sources, build))


def optimized(module: Any, level: int) -> bytes:
    """An object file of this parsed LLVM module."""
    with _lock:
        tuning = llvm.create_pipeline_tuning_options(speed_level=level)
        tuning.loop_vectorization = tuning.slp_vectorization = False  # all that is worth it is written with vectors
        passes = llvm.create_pass_builder(target(), tuning)
        passes.getModulePassManager().run(module, passes)
        return bytes(target().emit_object(module))


@functools.cache
def engine() -> Callable[[int], int]:
    """`engine.blocks.advance`, which takes a Machine's address. It runs without Python's global lock."""
    # Numba's functions write their result through one pointer, and would report an exception through another.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    function = prototype(load(ENGINE_SYMBOL, _ENGINE_SOURCES, _build_engine_once))

    def advance(machine: int) -> int:
        status, exception = ctypes.c_int64(), ctypes.c_void_p()
        function(ctypes.byref(status), ctypes.byref(exception), machine)
        return status.value

    return advance


def _build_engine_once() -> bytes:
    """Processes that start together wait for the first one's build."""
    from filelock import FileLock

    with FileLock(cache.directory(cache.BUILT) / "simulator.lock"):
        return _cached(ENGINE_SYMBOL, _ENGINE_SOURCES, _build_engine)


def _build_engine() -> bytes:
    print("gpulab: compiling the simulator for this processor, once (under a minute)", file=sys.stderr, flush=True)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(_SIM.parents[1]), *filter(None, sys.path)])}
    with disk.temporary_folder() as folder:
        output = Path(folder, "engine.o")
        command = [sys.executable, "-P", "-m", "gpulab.sim.engine.build", str(output)]
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            disk.check(folder, done.stderr)
            raise Unavailable(
                f"The simulator did not compile. Reinstall gpulab, then try again.\n{done.stderr[-3000:]}"
            )
        return output.read_bytes()
