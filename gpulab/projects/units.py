"""The device code that wrappers/fatbinary.py put in a program, made ready for the simulator.

A unit carries its preprocessed source. So the build as written is made only when a trace first needs it, and matches
the program whatever has become of its files.
"""

import base64
import hashlib
import json
import os
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gpulab import host
from gpulab.dialects import compiler_process
from gpulab.dialects.cuda import subscripts
from gpulab.dialects.cuda.programs import linking
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.objects import Carried
from gpulab.model.errors import NotSimulated
from gpulab.model.source import File
from gpulab.projects import kernel_names
from gpulab.projects.toolkit import BUILT_ELSEWHERE
from gpulab.projects.wrappers.fatbinary import MARKER, SECTION, marked_path
from gpulab.runtime import sources
from gpulab.sim.frontend.ptx import lines, reader
from gpulab.standins.user_code import shown
from gpulab.toolchains import cache, disk, elf

_AS_WRITTEN, _OPTIMIZED = ("--debug_mode", "-g", "-O0"), ("-generate-line-info",)
_NAMES_A_FILE = re.compile(r"--(module_id|gen_c|stub|gen_device)_file_name")
_KEYWORDS = {f"__{name}__": f"__attribute__(({name}))" for name in ("global", "device", "host")}
_KEYWORDS["__forceinline__"] = "__inline__ __attribute__((always_inline))"
_COMPILE_SECONDS = 900


@dataclass(frozen=True)
class Unit:
    fatbin: str  # a hash of what the program registers it by; none if it is relocatable, and so registered linked
    folder: str  # where it was compiled
    files: dict[str, str]  # the user's, by real path
    ptx: str
    preprocessed: str
    options: list[str]  # cicc's
    module_id: str  # a part of the names that only this unit can see


def load(fatbin: bytes, files: Sequence[Path], real: Installation, tracing: bool) -> host.Code:
    """The code of a fatbin that is in one of these files."""
    holder = next((path for path in files if fatbin in elf.section(path, ".nv_fatbin")), None)
    packed = elf.section(holder, SECTION).split() if holder else []
    units = [Unit(**json.loads(zlib.decompress(base64.b64decode(line)))) for line in packed]
    digest = hashlib.sha256(fatbin).hexdigest()
    units = [unit for unit in units if unit.fatbin == digest][:1] or [unit for unit in units if not unit.fatbin]
    if not units:
        raise NotSimulated(f"{shown(holder or files[0])} {BUILT_ELSEWHERE}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        carried = tuple(pool.map(lambda unit: _carried(unit, real, tracing), units))
    with reader.understood("this program"):
        code = linking.code(carried)
    if tracing:
        return code
    named = kernel_names.signatures(code.optimized.ptx, code.optimized.files, real.tools.binutil("c++filt"))
    return replace(code, signatures=named)


def of_module(real: Installation, record: dict[str, Any], tracing: bool) -> Carried:
    """The code of a PTX, cubin or fatbin file that nvcc made, from what wrappers/fatbinary.py kept of it."""
    return _carried(Unit(**record), real, tracing)


def _carried(unit: Unit, real: Installation, tracing: bool) -> Carried:
    files = tuple(File(shown(path), sources.source_text(text.encode("latin-1"))) for path, text in unit.files.items())
    by_path = dict(zip(unit.files, files, strict=True))

    def labelled(ptx: str) -> str:
        return lines.labelled(ptx, lambda path: by_path.get(os.path.realpath(os.path.join(unit.folder, path))))

    optimized = (
        _compiled(unit, real, _OPTIMIZED)
        if "--debug_mode" in unit.options or _OPTIMIZED[0] not in unit.options
        else unit.ptx
    )
    return Carried(files, labelled(optimized), labelled(_compiled(unit, real, _AS_WRITTEN)) if tracing else "")


def _compiled(unit: Unit, real: Installation, mode: tuple[str, ...]) -> str:
    """cicc again, as nvcc called it, but for the mode."""
    options = [
        _NAMES_A_FILE.sub(r"\1", before) if _NAMES_A_FILE.fullmatch(before) else option
        for before, option in zip(["", *unit.options], unit.options, strict=False)
        if option not in (*_AS_WRITTEN, *_OPTIMIZED, *["--gen_module_id_file"] * bool(unit.module_id))
    ]

    def with_real_path(marker: re.Match[str]) -> str:
        if marker[1].startswith(("/", "<")):
            return marker[0]
        path = os.fsencode(marked_path(marker[1], unit.folder)).decode("latin-1")
        return marker[0].replace(marker[1], re.sub(r'["\\]', r"\\\g<0>", path), 1)

    def make() -> str:
        plain, log = MARKER.sub(with_real_path, unit.preprocessed), ""
        with disk.temporary_folder() as work:
            (work / "module_id").write_text(unit.module_id, encoding="latin-1")
            for text in dict.fromkeys([_with_indices_checked(plain, unit) if mode == _AS_WRITTEN else plain, plain]):
                (work / "unit.ii").write_bytes(text.encode("latin-1"))
                command = [str(real.cicc), *mode, *options, "unit.ii", "-o", "unit.ptx"]
                environment = {**os.environ, "NVVMIR_LIBRARY_DIR": str(real.libdevice)}
                try:
                    compiler_process.output(command, work, "cuda", environment, _COMPILE_SECONDS)
                    return (work / "unit.ptx").read_text("utf-8", "replace")
                except compiler_process.ToolFailure as failure:
                    log = failure.log
        raise NotSimulated(f"{shown(next(iter(unit.files), ''))} cannot be compiled for the simulator:\n{log[:1500]}")

    # This option names a temporary file of the first build, and so would make each build's key a new one.
    lasting = [option for option in options if not option.endswith(".fatbin.c")]
    ours = cache.own_files(Path(__file__).parent, "units.py"), cache.own_files(subscripts.HEADER.parent, "*", "../*.py")
    key = ours, real.tools.identity, mode, lasting, unit.folder, unit.module_id, unit.preprocessed
    return cache.cached_text("exec-ptx", key, make)


def _with_indices_checked(preprocessed: str, unit: Unit) -> str:
    """What `subscripts.checked` does to a file, done to the user's lines. It needs CUDA's keywords back."""
    every, users, is_users = preprocessed.split("\n"), [], False
    paths: dict[str, bool] = {}
    for line in every:
        if marker := MARKER.fullmatch(line):
            if marker[1] not in paths:
                paths[marker[1]] = marked_path(marker[1], unit.folder) in unit.files
            is_users = paths[marker[1]]
        users.append(line if is_users and not line.startswith("#") else "")
    spelt = _replaced("\n".join(users), {expanded: keyword for keyword, expanded in _KEYWORDS.items()})
    edited = _replaced(subscripts.checked(File(None, spelt)), _KEYWORDS).split("\n")
    if edited == users:
        return preprocessed
    header = _replaced(subscripts.HEADER.read_text(encoding="utf-8"), _KEYWORDS)
    merged = (new or old for new, old in zip(edited, every, strict=True))
    return "\n".join([f'# 1 "{subscripts.HEADER.name}"', header, *merged])


def _replaced(text: str, words: dict[str, str]) -> str:
    return re.sub("|".join(map(re.escape, words)), lambda found: words[found[0]], text)
