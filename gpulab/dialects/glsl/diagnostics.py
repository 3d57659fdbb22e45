"""Turn a compiler's log into an error at the learner's line."""

import re

from gpulab.dialects.excerpts import excerpt, first_cure
from gpulab.model.errors import CompileError

_FORMATS = (
    re.compile(r"ERROR: \S*?:(\d+): (.*)"),  # glslang, and AMD's and Intel's drivers on Windows
    re.compile(r"\d+:(\d+)\(\d+\): (?:preprocessor )?error: (.*)"),  # Mesa
    re.compile(r"\d+\((\d+)\) : (?:fatal )?error \w+: (.*)"),  # NVIDIA
)
_MOST_SHOWN = 3
# What to add, by a pattern in the line at fault or in the complaint.
_HINTS = {
    r"\b(threadIdx|get_local_id)\b": "In GLSL that is gl_LocalInvocationID.",
    r"\b(blockIdx|get_group_id)\b": "In GLSL that is gl_WorkGroupID, and gl_GlobalInvocationID is the global index.",
    r"\b__syncthreads\b": "In GLSL that is barrier().",
    r"\b(debugPrintfEXT|printf)\b": "GL has no printf. Write the value to a buffer, or look at it in trace().",
    r"\w\s+(in|out|input|output|half|filter|sample|buffer|active|common)\s*[\[;=]": "That name is reserved in GLSL.",
    r"\bint\s+\w+\s*=\s*gl_\w+\.[xyz]": "The built-in indices are unsigned: write int(gl_GlobalInvocationID.x).",
    r"\bsubgroup[A-Z]": "It needs its `#extension GL_KHR_shader_subgroup_...`, which not every device has.",
    r"\((float|double|u?int)\)": "GLSL has no casts of that form. Write float(x) or int(x).",
    r"\b(float|u?int|double)[234]\b": "GLSL's vectors are vec4, ivec4, uvec4 and dvec4, or the same with 2 or 3.",
    r"\bunsigned\b": "In GLSL that is uint.",
    r"\b(sqrt|exp|log|sin|cos|tan|pow|floor|ceil)f\(|\bf(abs|min|max)f?\(": "Leave the f off: sqrt, abs, min.",
    r"\[\s*gl_\w+ID\s*\]": "That is a vector of three. Pick one axis: gl_GlobalInvocationID.x.",
    r"\.length\b(?!\s*\()": "Write .length(), with its brackets.",
    r"\b(float|u?int|double|vec[234])\s*\*": "GLSL has no pointers. Write: buffer A { float a[]; };",
    r"(?s)\batomic[A-Z].*no matching": "Atomics take an int or a uint in a buffer or in shared memory, and no float.",
    r"'shared' : not allowed in nested scope": "Declare it outside main().",
    r"'%' :  wrong operand types": "% is for integers. For floats, use mod(x, y).",
    r"boolean expression expected": "A number is no condition in GLSL. Write x != 0.",
    r"cannot convert from .*float' to .*int'": "GLSL does not round by itself. Write int(x) or uint(x).",
    r"(?i)recursion": "A GLSL function cannot call itself. Write it as a loop.",
    r"No function definition|unresolved reference to function": "A function is declared and called, but has no body.",
}


class Unreadable(CompileError):
    """Text that gpulab's own reader cannot follow. A compiler will usually have more to say of it."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"Line {line}: {message}", line)


def refusal(line: int, message: str) -> CompileError:
    """The error for what a compiler may take, but gpulab cannot."""
    return CompileError(f"Line {line}: {message}", line)


def compile_error(log: str, source: str, compiler: str) -> CompileError:
    """The first few errors in a log, each under its line."""
    lines = source.split("\n")
    errors: dict[int, str] = {}
    for text in log.splitlines():
        match = next(filter(None, (pattern.match(text.strip()) for pattern in _FORMATS)), None)
        if match and "compilation terminated" not in match[2]:
            errors.setdefault(min(max(int(match[1]), 1), len(lines)), match[2].removeprefix("'' : ").strip())
    if not errors:
        said = log[max(log.find("ERROR:"), 0) :].strip()[-2000:]
        return CompileError("\n".join([f"{compiler} refused the shader:", said, *first_cure(_HINTS, said)]))
    parts = [f"The shader does not compile ({compiler})."]
    for number, message in list(errors.items())[:_MOST_SHOWN]:
        line = lines[number - 1][:200]
        parts += [excerpt(source, number), f"     | {message}", *first_cure(_HINTS, f"{line}\n{message}")]
    return CompileError("\n".join(parts), next(iter(errors)))
