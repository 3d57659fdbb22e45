"""From the device pass's bitcode to what a device loads: PTX, or SPIR-V for the CPU runtime.

One pass of the front end feeds both of the simulator's builds, so their kernels have the same parameters.
"""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from gpulab.dialects import copies, inner_indices, transport
from gpulab.dialects.sycl import diagnostics, frontend, ir, names, toolchain
from gpulab.dialects.sycl.frontend import Target
from gpulab.model.errors import CompileError
from gpulab.model.signatures import Variable
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx import lines
from gpulab.toolchains import cache, cuda_wheels, disk

# Inline SYCL's classes and put their fields in registers. No pass here merges, moves or forwards an access to memory.
_TIDY = "instsimplify,simplifycfg<no-speculate-blocks>"
_UNROLL = "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=4>"  # loops over dimensions
_UNWRAP = f"function(sroa,{_TIDY},{_UNROLL},{_TIDY})"
_FLATTEN = (
    f"-passes=forceattrs,always-inline,globaldce,{_UNWRAP},{_UNWRAP},function(sroa,instsimplify,adce)",
    *("-force-attribute=alwaysinline", "-force-remove-attribute=noinline"),
)
_POST_LINK = ("-O2", "-properties", "-symbols", "-device-globals", "-emit-only-kernels-as-entry-points")

_SPIRV_IMAGE = ("-compile-opts=-cl-fp32-correctly-rounded-divide-sqrt", "-target=spir64")
_SPIRV_LIBRARIES = ("crt", "cmath", "cmath-fp64", "complex", "complex-fp64")
_SPIRV_FALLBACKS = ("cassert", "cstring", "cmath", "cmath-fp64", "complex", "complex-fp64")
_SPIRV_EXTENSIONS = (
    *("EXT_shader_atomic_float_add", "EXT_shader_atomic_float_min_max", "INTEL_subgroups", "INTEL_long_composites"),
    *("KHR_bit_instructions", "KHR_expect_assume", "KHR_linkonce_odr", "KHR_no_integer_wrap_decoration"),
    *("KHR_uniform_group_instructions", "INTEL_unstructured_loop_controls", "INTEL_bfloat16_conversion"),
)

_DECLARATION = re.compile(r"^ +#dbg_declare\(ptr (%[^ ,]+), (!\d+),.*\n", re.MULTILINE)
_GROUP_MEMORY = re.compile(r"= call .*@__sycl_allocateLocalMemory\(i64 \D*(\d+), i64 \D*(\d+)\).*")
_CONSTANT_INDEX = re.compile(r"^(  %\S+ = getelementptr [a-z ]*\[(\d+) x .*\], ptr %\S+, i64 0, i64 )(-?\d+)\b", re.M)
_FRAME_OR_MARK = re.compile(r"\.local .*\s(__local_depot\d+)\[|// private (!\d+) \[%SPL?(?:\+(\d+))?\]")


def image(source: Source, target: Target, units: Sequence[Source] = ()) -> Path:
    """A folder with `code`, and image.o, which registers that code with the SYCL runtime.

    `units` are the source's files, where each has include paths and defines of its own.
    """

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work:
            bitcode = _device_code(source, units, target, work)
            if target == frontend.SPIRV:
                _spirv(bitcode, work)
            else:
                signatures = names.signatures(_ptx(source, bitcode, target, "-O3", work))
                (work / "signatures.json").write_text(transport.to_json(signatures), encoding="utf-8")
            (work / "image.table").write_text("[Code|Properties|Symbols]\ncode|linked_0.prop|linked_0.sym\n", "ascii")
            kind = _SPIRV_IMAGE if target == frontend.SPIRV else ("-target=nvptx64",)
            wrapping = (f"-host={toolchain.HOST}", *kind, "-kind=sycl", "-batch", "image.table")
            toolchain.call("clang-offload-wrapper", "-o=image.bc", *wrapping, cwd=work)
            toolchain.driver("-c", "-fPIC", "image.bc", "-o", "image.o", cwd=work)
            for kept in work / "image.o", work / "code", *work.glob("*.json"):
                shutil.copy(kept, folder)

    return cache.cached_folder("sycl-image", toolchain.key(source, units, target.options), build)


def as_written(source: Source, units: Sequence[Source] = ()) -> Path:
    """A folder with `code` that keeps every access the learner wrote, and the names of its private arrays."""

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work:
            toolchain.call("llvm-dis", _device_code(source, units, frontend.PTX, work), "-o", "raw.ll", cwd=work)
            module = ir.Module((work / "raw.ll").read_text(encoding="utf-8"), source)
            (work / "marked.ll").write_text(_with_private_arrays_marked(module), encoding="utf-8")
            _ptx(source, work / "marked.ll", frontend.PTX, "-O0", work)
            shutil.copy(work / "code", folder)
        variables, frame = {}, ""
        for depot, node, offset in _FRAME_OR_MARK.findall((folder / "code").read_text(encoding="utf-8")):
            frame = depot or frame
            if variable := names.private_array(module.node(node)):
                variables[f"{frame}+{offset or 0}"] = variable
        (folder / "variables.json").write_text(transport.to_json(variables), encoding="utf-8")

    return cache.cached_folder("sycl-as-written", toolchain.key(source, units, frontend.PTX.options), build)


def debugged(source: Source) -> Path:
    """A folder with `code` that also keeps every variable in memory and tells its address, and with their names."""

    def build(folder: Path) -> None:
        with disk.temporary_folder() as work:
            toolchain.call("llvm-dis", _device_code(source, (), frontend.PTX, work), "-o", "raw.ll", cwd=work)
            module, variables = ir.Module((work / "raw.ll").read_text(encoding="utf-8"), source), dict[str, Variable]()

            def mark(match: re.Match[str]) -> str:
                if not (found := names.shown_variable(module.node(match[2]))):
                    return match[0]
                variables[register := f"%shown_{len(variables)}_"] = found[0]
                text = f"{{ .reg .b64 {register}; add.u64 {register}, $0, {found[1]}; }}"
                return f'  call void asm sideeffect "{text}", "l"(ptr {match[1]})\n'

            (work / "marked.ll").write_text(_DECLARATION.sub(mark, module.text), encoding="utf-8")
            variables |= names.captures(_ptx(source, work / "marked.ll", frontend.PTX, "-O0", work))
            shutil.copy(work / "code", folder)
        (folder / "variables.json").write_text(transport.to_json(variables), encoding="utf-8")

    return cache.cached_folder("sycl-debugged", toolchain.key(source, frontend.PTX.options), build)


def _device_code(source: Source, units: Sequence[Source], target: Target, work: Path) -> Path:
    """The bitcode of all the source's files, in which one's kernels may call another's functions."""
    for_device = (unit for unit in units or source.units if not frontend.is_c(unit))
    parts = [frontend.device_code(unit, target) / "device.bc" for unit in for_device]
    if len(parts) == 1:
        return parts[0]
    with diagnostics.explained(source):
        toolchain.call("llvm-link", "--suppress-warnings", *parts, "-o", "units.bc", cwd=work)
    return work / "units.bc"


def _with_private_arrays_marked(module: ir.Module) -> str:
    """A comment in assembly that takes an array's address keeps it in memory, and shows where in the PTX it is."""

    def mark(match: re.Match[str]) -> str:
        if names.private_array(module.node(match[2])) is None:
            return match[0]
        return f'  call void asm sideeffect "// private {match[2]} $0", "*m"(ptr elementtype(i8) {match[1]})\n'

    return _DECLARATION.sub(mark, module.text)


def _with_overruns_kept(text: str) -> str:
    """A constant index would be folded into a place in the frame, perhaps a neighbour's. Hide those that stray."""

    def hide(match: re.Match[str]) -> str:
        step, length, index = match[1], int(match[2]), int(match[3])
        if 0 <= index < length:
            return match[0]
        name = f"%stray.{match.start()}"
        return f'  {name} = call i64 asm "mov.b64 $0, {index};", "=l"()\n{step}{name}'

    return _CONSTANT_INDEX.sub(hide, text)


def _ptx(source: Source, bitcode: Path, target: Target, level: str, work: Path) -> ir.Module:
    """Write `code`, and return the flattened module that it came from."""
    toolchain.call("opt", "-S", *_FLATTEN, bitcode, "-o", "flat.ll", cwd=work)
    module = ir.Module((work / "flat.ll").read_text(encoding="utf-8"), source)
    text = _with_group_memory(_with_learners_lines(module))
    (work / "lines.ll").write_text(
        _with_overruns_kept(inner_indices.checked(text)) if level == "-O0" else text, encoding="utf-8"
    )
    lib = toolchain.prefix() / "lib"
    maths = cuda_wheels.libdevice("SYCL for NVIDIA GPUs needs libdevice.")
    built_ins = (lib / "clc/remangled-l64-signed_char.libspirv-nvptx64-nvidia-cuda.bc", maths)
    # Offsets to a range left SYCL in 2020, and serving them would double every kernel.
    compiler = ("-cc1", *target.options, "-fgpu-rdc", "-w", "-mllvm", "-enable-global-offset=false", "-x", "ir")
    linking = [part for library in built_ins for part in ("-mlink-builtin-bitcode", library)]
    toolchain.call("clang", *compiler, *linking, "-O0", "-emit-llvm-bc", "lines.ll", "-o", "lowered.bc", cwd=work)
    _link(work / "lowered.bc", [lib / "devicelib-nvptx64-nvidia-cuda.bc", *built_ins], "emulation", work)
    toolchain.call(
        "clang",
        *compiler,
        level,
        "-S",
        "-fno-verbose-asm",
        "-fno-dwarf-directory-asm",
        "linked_0.bc",
        "-o",
        "code",
        cwd=work,
    )
    ptx = lines.labelled((work / "code").read_text(encoding="utf-8"), copies.finder(source))
    (work / "code").write_text(ptx, encoding="utf-8")
    if level != "-O0":
        _refuse_undefined(ptx)
    return module


def _refuse_undefined(ptx: str) -> None:
    for name in re.findall(r"^\.extern \.func\s+(?:\(.*?\)\s*)?([\w$]+)", ptx, re.MULTILINE):
        if name not in ("vprintf", "__assertfail", "malloc", "free"):
            raise CompileError(
                f"A kernel calls `{name}`, which has no definition for NVIDIA GPUs. "
                "If it is yours, add its body. If it is from the C library, use the sycl:: function of that name."
            )


def _with_learners_lines(module: ir.Module) -> str:
    """PTX from this compiler has one line for an instruction, in the innermost header. Make it the learner's."""

    def location(match: re.Match[str]) -> str:
        place = module.node(match[1])
        frames = names.learners_frames(place)
        while place["inlinedAt"]:
            place = place["inlinedAt"]
        scope = next(scope for scope in place.scopes() if scope.kind == "DISubprogram").id
        if frames:
            scope = f"!DILexicalBlockFile(scope: {scope}, file: {frames[0]['scope']['file'].id}, discriminator: 0)"
        return f"{match[1]} = !DILocation(line: {frames[0].number('line') if frames else 0}, scope: {scope})"

    def function(match: re.Match[str]) -> str:
        return re.sub(r", (scopeLine|line): \d+|, retainedNodes: !\d+", "", match[0])

    text = re.sub(r"^ +#dbg_.*\n", "", module.text, flags=re.MULTILINE)
    text = re.sub(r"^(!\d+) = (?:distinct )?!DILocation\(.*", location, text, flags=re.MULTILINE)
    text = re.sub(r"^!\d+ = distinct !DISubprogram\(.*", function, text, flags=re.MULTILINE)
    text = re.sub(r", (enums|retainedTypes|globals|imports): !\d+", "", text)
    return text.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly")


def _with_group_memory(text: str) -> str:
    """Give each `group_local_memory` a variable. The front end's own pass for that is skipped with its optimiser."""
    variables: list[str] = []

    def allocate(match: re.Match[str]) -> str:
        name = f"@group_local_memory_{len(variables) + 1}"
        variables.append(f"{name} = internal addrspace(3) global [{match[1]} x i8] undef, align {match[2]}\n")
        return f"= getelementptr i8, ptr addrspace(3) {name}, i64 0"

    return _GROUP_MEMORY.sub(allocate, text) + "".join(variables)


def _spirv(bitcode: Path, work: Path) -> None:
    lib = toolchain.prefix() / "lib"
    libraries = [lib / f"libsycl-{name}.bc" for name in _SPIRV_LIBRARIES]
    libraries += [lib / f"libsycl-fallback-{name}.bc" for name in _SPIRV_FALLBACKS]
    _link(bitcode, libraries, "native", work)
    extensions = ",".join(f"+SPV_{name}" for name in _SPIRV_EXTENSIONS)
    options = ("-spirv-max-version=1.5", f"-spirv-ext=-all,{extensions}")
    toolchain.call("llvm-spirv", *options, "linked_0.bc", "-o", "code", cwd=work)


def _link(bitcode: Path, libraries: list[Path], constants: str, work: Path) -> None:
    """Write linked_0.bc, with the list of its kernels and the properties that the runtime reads."""
    toolchain.call("llvm-link", "-only-needed", "--suppress-warnings", bitcode, *libraries, "-o", "all.bc", cwd=work)
    toolchain.call("sycl-post-link", *_POST_LINK, f"-spec-const={constants}", "-o", "linked.table", "all.bc", cwd=work)
