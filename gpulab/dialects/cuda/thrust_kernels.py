"""Compiles kernels that use Thrust. Its headers need the host's C++ library, which nvcc has and NVRTC has not."""

import re
import shutil
import sys
from pathlib import Path

from gpulab.dialects import copies
from gpulab.dialects.cuda import subscripts, toolchain
from gpulab.dialects.cuda.programs import compilers, diagnostics, libraries, objects
from gpulab.dialects.cuda.programs.installation import Installation
from gpulab.dialects.cuda.toolchain import Output, RejectedError
from gpulab.model.comments import blank_comments
from gpulab.model.source import Source
from gpulab.sim.frontend.ptx import lines
from gpulab.toolchains import cache, disk

_PRELUDE = f"--pre-include=assert.h,float.h,limits.h,stdint.h,stdio.h,{subscripts.HEADER.name}"
_INSTANCE = "gpulab_instance"


def is_needed(code: Source) -> bool:
    """`code` has had its host code set aside, and with it the headers that only that needed."""
    texts = (blank_comments(file.text) for file in code.all_files if "thrust/" in file.text)
    return sys.platform == "linux" and any(re.search(r'#\s*include\s*["<]thrust/', text) for text in texts)


def compile(code: Source, target: str, mode: str, instance: str = "") -> Output:
    """As `toolchain.compile` does."""
    ours = cache.own_files(Path(__file__).parent, "*.py", "include/*", "programs/*.py", "../copies.py")
    key = ours, toolchain.version()[0], code, target, mode, instance
    return toolchain.cached("nvcc-kernels", key, lambda: _run(code, target, mode, instance))


def _run(code: Source, target: str, mode: str, instance: str) -> Output:
    real = Installation.of(compilers.choose((toolchain.version()[0],), target))
    with disk.temporary_folder() as work:
        main, options = copies.write(code, work, ".cu")
        options += [f"-idirafter{folder}" for folder in libraries.header_folders(real)]
        options += [f'-DGPULAB_UNIT="{main}"']
        shutil.copy(subscripts.HEADER, work)
        asked = f'extern "C" {{ __device__ void *{_INSTANCE} = (void *){instance}; }}\n' * bool(instance)
        (work / "unit.cu").write_text(f"#include GPULAB_UNIT\n{asked}", encoding="utf-8")
        product = "-cubin" if target.startswith("sm_") else "-ptx"
        command = ["unit.cu", product, f"-arch={target}", mode, "--keep", "-MD", "-MF", "unit.d", *objects.LANGUAGE]
        (step,) = real.tools.run(work, [*command, _PRELUDE, compilers.for_host(options, work / "options.txt")])
        if step.returncode:
            raise RejectedError(diagnostics.in_nvccs_form(step.stdout))
        objects.note_headers(code, real, work)
        ptx = lines.labelled((work / "unit.ptx").read_text("utf-8", "replace"), copies.finder(code, work))
        cubin = b"".join(path.read_bytes() for path in work.glob("unit.cubin"))
    return Output(ptx, cubin, "".join(re.findall(rf"\b{_INSTANCE} = ([\w$]+);", ptx)))
