"""NVRTC, NVIDIA's compiler in a library. It needs no GPU and no driver."""

import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from gpulab.dialects import copies
from gpulab.model.errors import Unavailable
from gpulab.model.source import File, Listing, Source
from gpulab.sim.frontend.ptx import lines
from gpulab.toolchains import cache, dependencies, disk
from gpulab.toolchains.store import WrongPlatform, way_round

_OVERRUN = 175  # the number of the warning "subscript out of range"
# In no real folder, where headers would be looked for. It never changes, since some symbols hold a hash of it.
_PROGRAM = f"/{copies.CELL}/{copies.CELL}.cu"

_VERSIONS = ("cuda_runtime_api.h", "cuda/std/__cccl/version.h", "curand.h")  # the headers that tell each release

_INCLUDE = Path(__file__).parent / "include"
_STAND_INS = {
    "prelude.h": "prelude.h",
    "inner_index.h": "inner_index.h",
    "limits": "std_limits.h",
    "type_traits": "std_type_traits.h",
    "cub/cub.cuh": "cub.h",
}
# These are accepted and empty: the prelude has what a kernel needs of them, and host code is set aside.
_EMPTY = """
    assert.h ctype.h errno.h float.h inttypes.h limits.h malloc.h math.h memory.h stdarg.h stdbool.h stddef.h stdint.h
    stdio.h stdlib.h string.h time.h sys/time.h sys/types.h sys/stat.h unistd.h pthread.h omp.h windows.h Windows.h
    conio.h cassert cctype cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib cstring ctime algorithm array
    chrono fstream functional iomanip iostream iterator list map memory numeric random set sstream stdexcept string
    thread tuple unordered_map utility vector bits/stdc++.h cuda.h cuda_runtime.h cuda_runtime_api.h
    cuda_profiler_api.h device_launch_parameters.h device_functions.h device_atomic_functions.h math_functions.h
    cublas_v2.h helper_cuda.h helper_functions.h
"""


class RejectedError(Exception):
    """The source has errors. The message is the compiler's log."""


@dataclass(frozen=True)
class Output:
    """What one compilation made."""

    ptx: str
    cubin: bytes  # empty unless the target is a real architecture
    lowered: str  # the symbol of the template instance that was asked for
    overruns: tuple[int, ...] = ()  # as `Build` takes them


def compile(source: Source, target: str, mode: str, instance: str = "") -> Output:
    """Compile for a target such as `compute_80` or `sm_90`, in the mode `-G` or `-lineinfo`."""
    options = [f"-arch={target}", mode, "-std=c++17", "-default-device", "--pre-include=prelude.h"]
    options += [f"--diag-warn={_OVERRUN}", *["--device-int128"] * (sys.platform == "linux")]
    if _has_unknown_header(source):
        dependencies.note([dependencies.UNKNOWN])
        return _compile_noting_headers(source, options, instance)
    recipe = cache.own_files(_INCLUDE.parent, "toolchain.py", "include/*", "../copies.py", "../../sim/*/ptx/lines.py")
    key = recipe, version(), source, options, include_folders(), instance
    return cached("nvrtc", key, lambda: _compile_noting_headers(source, options, instance))


def cached(kind: str, key: object, make: Callable[[], Output]) -> Output:
    stored = cache.cached_bytes(kind, key, lambda: msgspec.msgpack.encode(make()))
    return msgspec.msgpack.decode(stored, type=Output)


def _has_unknown_header(source: Source) -> bool:
    """Does a macro make up a header's name? NVRTC tells what it read only in a time trace, which can crash it."""
    text = "\n".join([source.define_lines, *(file.text for file in source.all_files)])
    plain = re.findall(r'#\s*define\s+(\w+)\s+["<]', text) if source.headers else []
    return not set(re.findall(r"^\s*#\s*include\s+(\w+)", text, re.MULTILINE)).issubset(plain)


def _compile_noting_headers(source: Source, options: Sequence[str], instance: str) -> Output:
    if "include" not in source.text.replace("\\\n", ""):
        return compile_with(source, options, instance)
    dependencies.note_files(os.path.join(folder, name) for folder in include_folders() for name in _VERSIONS)
    copies.note_headers(source, [])
    with disk.temporary_folder() as folder:
        _, own = copies.write(source._replace(defines=()), folder, ".cu", beside="-I")
        return compile_with(source, [*options, *own], instance)


def compile_with(source: Source, options: Sequence[str], instance: str = "") -> Output:
    """One compilation, with no cache."""
    headers, find = dict(_headers()), copies.finder(source)
    for name in re.findall(r'include\s*"([^"\n]+)"', "\n".join(file.text for file in source.all_files)):
        if any(Path(copies.name_of(header)).match(name) for header in source.headers if name in headers):
            del headers[name]  # such as the learner's own memory.h
    options = [*options, *(f"-I{folder}" for folder in include_folders())]
    main = File(_PROGRAM, source.define_lines + copies.marked(source.files[0]))
    output, log = run([main, *map(File._make, headers.items())], options, [instance] * bool(instance))
    listing, warned = Listing(source.all_files), re.findall(rf"^(.*)\((\d+)\): warning #{_OVERRUN}-D", log, re.M)
    overruns = tuple(listing.number(file.name, int(line)) for path, line in warned if (file := find(path)))
    return replace(output, ptx=lines.labelled(output.ptx, find), overruns=overruns)


def run(files: Sequence[File], options: Sequence[str], instances: Sequence[str]) -> tuple[Output, str]:
    """NVRTC alone, on a program and then its headers. Returns its log too. Raises `RejectedError`."""
    api = _api()
    text, *contents = (file.text.encode(errors="replace") for file in files)
    name, *names = (os.fsencode(file.name or "") for file in files)
    _, program = api.nvrtcCreateProgram(text, name, len(names), contents, names)

    def fetch(what: str) -> bytes:
        buffer = bytearray(getattr(api, f"nvrtcGet{what}Size")(program)[1] or 0)
        if buffer:
            getattr(api, f"nvrtcGet{what}")(program, buffer)
        return bytes(buffer)

    try:
        for instance in instances:
            api.nvrtcAddNameExpression(program, instance.encode())
        (status,) = api.nvrtcCompileProgram(program, len(options), list(map(os.fsencode, options)))
        log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")
        if status == api.nvrtcResult.NVRTC_ERROR_COMPILATION:
            raise RejectedError(log)
        if status != api.nvrtcResult.NVRTC_SUCCESS:
            raise Unavailable(f"NVRTC failed ({status.name}): {log}\nRun `gpulab doctor`.")
        lowered = api.nvrtcGetLoweredName(program, instances[0].encode())[1].decode() if instances else ""
        return Output(fetch("PTX").rstrip(b"\0").decode(errors="replace"), fetch("CUBIN"), lowered), log
    finally:
        api.nvrtcDestroyProgram(program)


def target_for(capability: Sequence[int], supported: Sequence[int] | None = None) -> str:
    """The target for a GPU. A driver refuses PTX newer than itself, so a GPU gets machine code where it can."""
    number = capability[0] * 10 + capability[1]
    supported = supported or _api().nvrtcGetSupportedArchs()[1]
    older = [each for each in supported if each <= number]
    if not older:
        raise Unavailable(
            f"This CUDA compiler no longer serves compute capability {capability[0]}.{capability[1]}. "
            'Run `python3 start.py` again, or `pip install ".[cu12]"`; or pass device="sim".'
        )
    # A GPU that is newer than the compiler has a driver that is newer too.
    return f"sm_{number}" if number in supported else f"compute_{max(older)}"


@functools.cache
def version() -> tuple[int, int]:
    """NVRTC's version. Raises `Unavailable` if it is not installed."""
    _, major, minor = _api().nvrtcVersion()
    return major, minor


@functools.cache
def include_folders() -> tuple[str, ...]:
    """Where CUDA's own headers are, such as cuda_fp16.h, and curand_kernel.h if cuRAND is installed."""
    from cuda.pathfinder import find_nvidia_header_directory

    found = map(find_nvidia_header_directory, ("cudart", "cccl", "nvcc", "curand"))
    return tuple(dict.fromkeys(filter(None, found)))


@functools.cache
def _headers() -> dict[str, str]:
    stand_ins = {name: (_INCLUDE / file).read_text(encoding="utf-8") for name, file in _STAND_INS.items()}
    return dict.fromkeys(_EMPTY.split(), "\n") | stand_ins


@functools.cache
def _api() -> Any:
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()
    except (ImportError, RuntimeError, OSError) as error:
        if sys.platform == "darwin":
            raise WrongPlatform("Macs have no CUDA compiler.", way_round()) from None
        raise Unavailable(
            f"NVIDIA's compiler library, NVRTC, does not load: {error}", "Run `python3 start.py` again to install it."
        ) from None
    return nvrtc
