"""How many registers the compiler gives a kernel on some GPU. It is read from the machine code, so no GPU is needed."""

import io
import struct
from typing import Any

from elftools.elf.elffile import ELFFile

from gpulab.dialects.base import Compiled
from gpulab.dialects.cuda import compiler, toolchain
from gpulab.model.device import Device

_SIZED, _REGISTER_COUNT = 4, 0x2F  # EIFMT_SVAL and EIATTR_REGCOUNT, as `cuobjdump -elf` calls them


def registers(compiled: Compiled, device: Device) -> int | None:
    """For each thread, or None if the compiler makes no machine code for this GPU."""
    cubin = compiler.optimized(compiled, toolchain.target_for(device.properties["compute_capability"])).cubin
    if not cubin:
        return None
    elf: Any = ELFFile(io.BytesIO(cubin))
    symbols = [symbol.name for symbol in elf.get_section_by_name(".symtab").iter_symbols()]
    # An attribute is its form, its number and its size. This one then has the kernel's symbol, and the count.
    heading = struct.pack("<BBHI", _SIZED, _REGISTER_COUNT, 8, symbols.index(compiled.products["entry"]))
    _, found, rest = elf.get_section_by_name(".nv.info").data().partition(heading)
    return int.from_bytes(rest[:4], "little") if found else None
