"""What a SYCL object file carries under `gpulab exec`: its source, from which each build of its kernels is made."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import msgspec

from gpulab import host
from gpulab.dialects.sycl import building
from gpulab.model.source import File, Source
from gpulab.sim.frontend.ptx import lines
from gpulab.standins.user_code import shown
from gpulab.toolchains import elf

SECTION = ".gpulab.sycl.1"  # a line of JSON for each unit, whose paths are absolute


def packed(unit: Source) -> bytes:
    return msgspec.json.encode(unit) + b"\n"


def carried(path: Path) -> list[Source]:
    return [msgspec.json.decode(line, type=Source) for line in elf.section(path, SECTION).splitlines()]


def together(units: Sequence[Source]) -> Source:
    """All their files, for naming lines."""
    headers = {header.name: header for unit in units for header in unit.headers}
    return Source(tuple(unit.files[0] for unit in units), tuple(headers.values()), folder=os.sep)


def load(units: Sequence[Source], tracing: bool) -> host.Code:
    """Their kernels, with each file named from the working folder."""
    source = together(units)
    renamed = {file.name: File(shown(file.name or ""), file.text) for file in source.all_files}
    inputs = building.simulator_inputs(source, tracing, units)
    find = {f"{lines.OWN}{quote(os.fsencode(name or ''))}": file for name, file in renamed.items()}.get
    inputs |= {name: lines.labelled(text, find) for name, text in inputs.items() if name.endswith(".ptx")}
    return building.loader(inputs, Source(tuple(renamed.values())))(b"")
