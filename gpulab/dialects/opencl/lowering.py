"""OpenCL C to PTX, in two steps: clang makes LLVM IR, then links the built-ins to that and makes PTX."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from gpulab.dialects import copies, inner_indices
from gpulab.dialects.build_cache import BuildCache
from gpulab.dialects.opencl import components, diagnostics, library, printing, toolchain
from gpulab.dialects.opencl.hostcode import device_code
from gpulab.model.errors import NotSimulated
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx import lines, reader

_FRONT_END = (
    *toolchain.LANGUAGE,
    *("-S", "-emit-llvm", "-cl-kernel-arg-info", "-fno-caret-diagnostics"),
    "-fgnu89-inline",  # otherwise an `inline` function has no body unless it is optimised
)
# A name that other files could link to. PTX cannot spell it, and clang's back end would crash.
_NOT_ASCII = re.compile(r'^(?=.* dso_local )(?:define [^@\n]*|declare [^@\n]*)?@"([^"]*\\[^"]*)"', re.MULTILINE)
_SIMULATORS_OWN = {"vprintf", "__gpulab_report"}
# A source with this define reads its global offset and its number of dimensions from that variable: four 64-bit words.
PLACED, RANGE = "__GPULAB_PLACED", "__gpulab_range"

BUILDS = BuildCache(
    "opencl",
    products=("ir", "declarations", "as written", "optimized"),
    recipe=(
        *(f"opencl/{name}.py" for name in ("components", "hostcode", "library", "lowering", "printing", "toolchain")),
        *("opencl/builtins/*", "cpp_syntax.py", "../model/comments.py", "inner_indices.py", "copies.py"),
        "../sim/frontend/ptx/lines.py",
    ),
)


def unoptimized_ir(source: Source) -> str:
    """LLVM IR with every name and type. Raises `CompileError`."""
    return _cached("ir", source, lambda: _front_end(source, "-O0", "-g"))


def declarations(source: Source) -> str:
    """PTX that cannot run, since it lacks the built-ins. It is quick to make, and it describes every variable."""
    return _cached("declarations", source, lambda: _back_end(unoptimized_ir(source), source, "-O0"))


def as_written(source: Source) -> str:
    """PTX that makes every access that the source does."""

    def make() -> str:
        return _linked(inner_indices.checked(components.separate(unoptimized_ir(source))), source, "-O0")

    return _cached("as written", source, make)


def optimized(source: Source) -> str:
    """PTX as a GPU would run it."""

    def make() -> str:
        ir = _front_end(source, "-O3", "-gline-tables-only", "-Xclang", "-disable-llvm-passes")
        return _linked(_bodies_inlined(ir), source, "-O3")

    return _cached("optimized", source, make)


def _bodies_inlined(ir: str) -> str:
    """clang moves a kernel's body into a function that is never inlined. A GPU's compiler makes no such call."""
    ir = re.sub(r"(call void @__clang_ocl_kern_imp_.*\)) #", r"\1 alwaysinline #", ir)
    return ir.replace("define dso_local void @__clang_ocl_kern_imp_", "define internal void @__clang_ocl_kern_imp_")


def _linked(ir: str, source: Source, level: str) -> str:
    placed = PLACED in source.defines
    ptx = _back_end(printing.lower(ir), source, level, *library.link_options(ir, level == "-O0", placed))
    _check_defined(ptx, source)
    return re.sub(r"\.address_size 64", rf"\g<0>\n.const .align 8 .b8 {RANGE}[32];", ptx, count=1) if placed else ptx


def _check_defined(ptx: str, source: Source) -> None:
    for name in sorted(reader.read(ptx).undefined - _SIMULATORS_OWN):
        if mangled := re.match(r"_Z(\d+)(.*)", name):
            raise NotSimulated(f"The simulator lacks this form of {mangled[2][: int(mangled[1])]}(). Use run().")
        raise diagnostics.no_body(name, source)


def _front_end(source: Source, *options: str) -> str:
    ir = toolchain.run_on([*_FRONT_END, *options], device_code(source), source).decode("utf-8")
    if escaped := _NOT_ASCII.search(ir):
        raise diagnostics.not_ascii(unquote(escaped[1].replace("\\", "%")), source)
    return ir


def _back_end(ir: str, source: Source, *options: str) -> str:
    ptx = toolchain.run(["-x", "ir", "-S", "-w", *options], ir, source).decode("utf-8", "replace")
    return lines.labelled(ptx, copies.finder(source))


def _cached(product: str, source: Source, make: Callable[[], str]) -> str:
    return BUILDS.get(product, source, lambda: make().encode("utf-8")).decode("utf-8")
