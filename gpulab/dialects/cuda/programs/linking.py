"""Links the objects of a whole program, and gives the simulator the device code that they carry.

For the simulator they are linked against the stand-ins of `libraries`, in place of NVIDIA's.
"""

import functools
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from gpulab import host
from gpulab.dialects import copies
from gpulab.dialects.cuda.programs import diagnostics, libraries, objects
from gpulab.dialects.cuda.programs.compilers import for_host
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.programs.objects import SECTION, Carried
from gpulab.host import lines
from gpulab.model.signatures import Signature, Variable
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx import joining, reader
from gpulab.sim.frontend.ptx.lines import OWN
from gpulab.sim.inputs import Build
from gpulab.toolchains import cache, disk, elf

_CARRIED, _VARIABLES = "carried.json", "environment.json"


def link(
    source: Source, inputs: Sequence[Path], flags: Sequence[str], real: Installation, architecture: str, folder: Path
) -> None:
    """Write `native` into the folder and, for the simulator, `simulated` with its tables or else `unsupported.txt`.

    The simulator's build of a program that uses a library has no `native`, since this machine may lack NVIDIA's.
    """
    called = set().union(*map(elf.undefined, inputs))
    tools, used = real.tools, libraries.used(called, flags)
    flags = [flag for flag in flags if flag not in [f"-l{each.name}" for each in used]]
    with disk.temporary_folder() as work:
        shutil.copy(host.NATIVE / "cuda/unread_error.c", work)
        whole = [flag for flag in flags if flag.startswith("-L") and "," in flag]
        linked = [*map(str, inputs), for_host(whole, work / "folders.txt"), *(f for f in flags if f not in whole)]
        find = copies.finder(source)
        if objects.is_relocatable(flags):
            (step,) = tools.run(
                work, [*linked, objects.gencode(architecture), "-cudadevrt=none", "-dlink", "-o", "device.o"]
            )
            if step.returncode:
                raise diagnostics.compile_error(source, find, step.stdout)
            linked.insert(0, "device.o")
        common, commands = [*linked, *tools.link_options], {}
        if architecture != objects.SIMULATED or not used:
            theirs = [option for each in used for option in libraries.nvidias(real, each)]
            commands["native"] = [*common, *theirs, "unread_error.c", "-Xlinker=--wrap=main,-s"]
        if architecture == objects.SIMULATED:
            ours = [str(libraries.compiled(real, each)) for each in (libraries.runtime(), *used)]
            commands["simulated"] = [*ours, *common, "-cudart=none", "-ldl"]
        steps = dict(zip(commands, tools.run(work, *([*commands[name], "-o", name] for name in commands)), strict=True))
        native, simulated = steps.get("native"), steps.get("simulated")
        if native and native.returncode:
            raise diagnostics.compile_error(source, find, native.stdout)
        if native:
            tools.objcopy(f"--remove-section={SECTION}", "native", folder / "native", folder=work)
        if simulated and simulated.returncode:
            undefined = diagnostics.undefined_in(source, find, simulated.stdout)
            if not native and not (undefined and all(map(libraries.is_nvidias, undefined))):
                raise diagnostics.compile_error(source, find, simulated.stdout)
            why = diagnostics.unsupported(undefined, simulated.stdout)
            (folder / "unsupported.txt").write_text(why, encoding="utf-8")
        elif simulated and (lacking := libraries.needing_a_gpu(called)):
            why = f"The simulator has no {', '.join(lacking)}. Run the program on a GPU, or do without it."
            (folder / "unsupported.txt").write_text(why, encoding="utf-8")
        elif simulated:
            lines.write_table(folder, work / "simulated", map(copies.name_of, source.all_files), find, tools.binutil)
            # conda-forge's C++ library brings 9 MB of debug information.
            moved = f"--dump-section={SECTION}={folder / _CARRIED}", f"--remove-section={SECTION}", "--strip-all"
            tools.objcopy(*moved, "simulated", folder / "simulated", folder=work)
            variables = {name: value for each in used for name, value in each.variables(real).items()}
            (folder / _VARIABLES).write_text(json.dumps(variables), encoding="utf-8")


def environment(folder: Path) -> dict[str, str]:
    """What the libraries in `simulated` need."""
    return dict(json.loads((folder / _VARIABLES).read_bytes()))


def load(folder: Path, fatbin: bytes) -> host.Code:
    """The code of the unit that has this fatbin. Any other is the device linker's, made of all that are relocatable."""
    with reader.understood("this program"):
        units = [unit for unit in objects.carried((folder / _CARRIED).read_bytes()) if unit.optimized]
        digest = cache.key(fatbin)
        own = [unit for unit in units if unit.fatbin == digest]
        return code(tuple(own[:1] or (unit for unit in units if not unit.fatbin)))


@functools.lru_cache(maxsize=16)
def code(units: tuple[Carried, ...]) -> host.Code:
    """Several units are joined. With no build as written, nothing has a name or a type."""
    from gpulab.sim.frontend import debuginfo

    optimized, as_written = [unit.optimized for unit in units], [unit.as_written for unit in units]
    if len(units) > 1:
        optimized, as_written = (list(map(joining.set_apart, ptx, range(len(ptx)))) for ptx in (optimized, as_written))
    variables: dict[str, Variable] = {}
    signatures: dict[str, Signature] = {}
    for info in map(debuginfo.read, filter(None, as_written)):
        # Where an array is only declared, its size may be unknown.
        variables |= {key: each for key, each in info.variables.items() if each.nbytes or key not in variables}
        signatures |= info.signatures()
    statics = {symbol: variable for symbol, variable in variables.items() if variable.space != "local"}
    files = tuple(dict.fromkeys(file for unit in units for file in unit.files))
    fast, checked = (ptx[0] if len(ptx) == 1 else joining.joined(ptx) for ptx in (optimized, as_written))
    for_checks = Build(checked, OWN, variables, files=files, units=tuple(as_written)) if any(as_written) else None
    return host.Code(Build(fast, OWN, statics, files=files), for_checks, signatures)
