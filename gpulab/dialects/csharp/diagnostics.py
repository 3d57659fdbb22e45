"""The C# compiler's errors, with the learner's line under each."""

import re
from collections.abc import Mapping

from gpulab.dialects import paste_hints
from gpulab.dialects.excerpts import excerpt, first_cure, placed
from gpulab.model.errors import CompileError
from gpulab.model.source import File

_MOST = 5
_ERROR = re.compile(r"^(?:(.*)\((\d+),(\d+)\): )?error (CS\d+): (.*)$", re.MULTILINE)
_CURES = {
    r"CS(0246|0103).*'(Context|Index\dD|ArrayView|Stride\dD|Group|Grid|Atomic|SharedMemory|KernelConfig)\b": (
        "Begin with `using ILGPU;`."
    ),
    r"CS(0246|0103|1061|1929).*'(Accelerator|MemoryBuffer|Allocate\dD|Load\w*Kernel|GetAsArray|Copy\w*CPU)": (
        "Begin with `using ILGPU.Runtime;`."
    ),
    r"CS(0246|1061).*'\w*Cuda": "Begin with `using ILGPU.Runtime.Cuda;`.",
    r"CS(0246|1061).*'\w*CPU": "Begin with `using ILGPU.Runtime.CPU;`.",
    r"CS(0103|1061).*'(XMath|\w+Extensions)'": "Begin with `using ILGPU.Algorithms;`.",
    r"CS1056": "Web pages, word processors and input methods put in such characters. Type a plain one in its place.",
    r"CS8377": "A buffer holds numbers, and structs made of them: no class, string or array.",
    r"CS5001": "A program needs a static Main method, or statements outside any class.",
    r"CS(7011|9298)": "Only ILGPU's packages come with a lone file. For others, use `gpulab exec -- dotnet run`.",
}


def compile_error(log: str, files: Mapping[str, File]) -> CompileError:
    """`files` has each under the name that the compiler was given."""
    errors, parts = _ERROR.findall(log), []
    if not errors:
        return CompileError(f"The C# compiler failed:\n{log[:1500]}")
    for path, line, column, code, text in errors[:_MOST]:
        cause = f"{text} ({code})"
        if file := files.get(path):
            cause = f"{placed(file, int(line), cause)}\n{excerpt(file.text, int(line), int(column) - 1)}"
        parts += [cause, *first_cure(_CURES, f"{code} {text}")]
    parts += [f"There are {len(errors) - _MOST} more errors."] * (len(errors) > _MOST)
    path, line, _, _, text = errors[0]
    if (file := files.get(path)) is None:
        return CompileError("\n".join(parts), cause=text)
    return paste_hints.explained(CompileError("\n".join(parts), int(line), text, file.name), file.text, "csharp")
