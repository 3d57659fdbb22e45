"""Links host code and a device's image into an executable, and gathers what the simulator needs with it."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gpulab import host
from gpulab.dialects import copies, transport
from gpulab.dialects.sycl import diagnostics, frontend, functions, images, toolchain
from gpulab.dialects.sycl.frontend import Target
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx.lines import OWN
from gpulab.sim.inputs import Build
from gpulab.toolchains import cache, dependencies, disk

_FOR_THE_LINKER = re.compile(r"-[lL].*|-Wl,.*|.*\.(o|a|so)")
_NO_MATTER = re.compile(r"-O.?|-g\d?|-[wW].*|-fsycl(-targets=.*|-unnamed-lambda)?|-pthread|-std=(c|gnu)\+\+1[147]")


def target_for(device: Device) -> Target:
    """One build of PTX serves the simulator and every GPU since Volta, so it need not be built where it runs."""
    if device.kind == "cpu":
        return frontend.SPIRV
    major, _ = device.properties.get("compute_capability", (7, 0))
    return frontend.ptx(min(major, 7) * 10)


def product_names(device: Device) -> tuple[str, str]:
    """Where `Compiled.products` has the device's executable, and the name of the user's compiler if that built it."""
    place = f"{device.kind}-{target_for(device).name}"
    return f"executable-{place}", f"builder-{place}"


def host_ir(source: Source) -> str:
    """The host's IR. To be quick, the compiler first describes only the types that the code uses."""
    text = frontend.host_ir(source)
    return frontend.host_ir(source, every_type=True) if functions.lacks_a_layout(text, source) else text


def kernel_executable(source: Source, target: Target) -> bytes:
    """The runner, with every kernel of the source."""

    def make() -> bytes:
        text = host_ir(source)
        callers = "\n".join(map(functions.caller_ir, functions.find(text, source)))
        with disk.temporary_folder() as work:
            (work / "host.ll").write_text(f"{text}\n{callers}", encoding="utf-8")
            toolchain.call(
                "opt", "-passes=always-inline,globaldce", "-strip-debug", "host.ll", "-o", "host.bc", cwd=work
            )
            toolchain.driver("-c", "-fPIE", "host.bc", "-o", "host.o", cwd=work)
            exports = "-Wl,--export-dynamic-symbol=gpulab_call_*,--export-dynamic-symbol=urEnqueueKernelLaunch"
            runner = frontend.runner_object(), "-Wl,--wrap=main", exports, "-lur_loader", "-ldl"
            _link(source, target, work, "host.o", *runner, "-s")
            return (work / "program").read_bytes()

    return cache.cached_bytes("sycl-kernels", toolchain.key(source, target.options), make)


def write_program(source: Source, target: Target, folder: Path) -> None:
    """Write `program`, which has the table of its lines."""
    with disk.temporary_folder() as work:
        objects, flags = [], _link_flags(source)
        for number, unit in enumerate(source.units):
            (own := work / str(number)).mkdir()
            objects.append(c_object(unit, own) if frontend.is_c(unit) else frontend.host_object(unit, target, own))
        _link(source, target, work, *objects, *flags)
        shutil.copy(work / "program", folder)


def c_object(unit: Source, folder: Path) -> Path:
    """Compile a file of C, which is the host's alone."""
    main, options = copies.write(unit, folder, ".c")
    with diagnostics.explained(unit):
        toolchain.driver("-x", "c", "-O2", "-fPIE", "-MMD", *options, "-c", main, "-o", "host.o", cwd=folder)
    copies.note_headers(unit, dependencies.listed_in(folder / "host.d"))
    return folder / "host.o"


def _link_flags(source: Source) -> list[str]:
    """The precompiled header fixes the language and the target, so a flag that would change them is refused."""
    flags = copies.flags(source)
    if unknown := [flag for flag in flags if not (_FOR_THE_LINKER.fullmatch(flag) or _NO_MATTER.fullmatch(flag))]:
        raise LaunchError(
            f"gpulab's SYCL compiler does not take {unknown[0]}. It compiles C++17, with -I, -D, -L and -l."
        )
    return list(filter(_FOR_THE_LINKER.fullmatch, flags))


def _link(source: Source, target: Target, work: Path, *options: str | Path) -> None:
    image = images.image(source, target) / "image.o"
    libraries = ("-lsycl", "-lsycl-devicelib-host", "-pthread", "-Wl,--allow-shlib-undefined,--gc-sections")
    with diagnostics.explained(source):
        toolchain.driver("-pie", *options, image, *libraries, "-o", "program", cwd=work)


def simulator_inputs(source: Source, tracing: bool, units: Sequence[Source] = ()) -> dict[str, str]:
    """The PTX and the learner's names for what is in it, as text that `loader` reads."""
    optimized = images.image(source, frontend.PTX, units)
    files = {"optimized.ptx": optimized / "code", "signatures.json": optimized / "signatures.json"}
    if tracing:
        as_written = images.as_written(source, units)
        files |= {"as-written.ptx": as_written / "code", "variables.json": as_written / "variables.json"}
    return {name: file.read_text(encoding="utf-8") for name, file in files.items()}


def loader(inputs: Mapping[str, str | bytes], source: Source) -> Callable[[bytes], host.Code]:
    """What the simulator's server calls when the program loads its kernels."""
    files = source.all_files

    def for_debugger() -> Build:
        ptx, names = ((images.debugged(source) / name).read_text("utf-8") for name in ("code", "variables.json"))
        return Build(ptx, OWN, transport.variables_from_json(names), files=files)

    def load(image: bytes) -> host.Code:
        optimized, as_written = Build(str(inputs["optimized.ptx"]), OWN, files=files), None
        if "as-written.ptx" in inputs:
            variables = transport.variables_from_json(inputs["variables.json"])
            as_written = Build(str(inputs["as-written.ptx"]), OWN, variables, files=files, for_debugger=for_debugger)
        return host.Code(optimized, as_written, transport.signatures_from_json(inputs["signatures.json"]))

    return load
