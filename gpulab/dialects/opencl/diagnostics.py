"""A compiler's log, retold at the learner's line. Vendors' compilers are clang too, in their own layouts."""

import re

from gpulab.dialects.copies import Find
from gpulab.dialects.cpp_syntax import code_of
from gpulab.dialects.excerpts import clang_error, excerpt, line_of
from gpulab.model.errors import CompileError
from gpulab.model.source import Place, Source

_PLACE = re.compile(r"(?P<file>.*?):(?P<line>\d+):(?P<column>\d+)(?: <Spelling=[^>]*>+)?: ")
_LABEL = re.compile(r"^\s*(fatal )?error: ")
_NO_BODY = re.compile(r"(?:Cannot find symbol |Unresolved extern function ')(\w+)")  # PoCL's linker, and NVIDIA's
_RECURSION = re.compile(r"Recursion detected in function: '(\w+)'")
_MOST_SHOWN = 3

# What the complaint, or the line that it is about, contains; and the cure.
_CURES = {
    r"__global__": "That is CUDA. An OpenCL kernel begins `kernel void`.",
    r"__shared__": "That is CUDA. In OpenCL write `local`.",
    r"__syncthreads": "That is CUDA. In OpenCL write barrier(CLK_LOCAL_MEM_FENCE).",
    r"threadIdx|blockIdx|blockDim|gridDim": (
        "That is CUDA. OpenCL has get_global_id(0), get_local_id(0), get_group_id(0) and get_local_size(0)."
    ),
    r"'atomic[A-Z]": "That is CUDA. OpenCL has atomic_add, atomic_max and so on, for int and uint.",
    r"no matching function for call to 'atom": (
        "In OpenCL C 1.2 atomics take int and uint. For a float, loop on atomic_cmpxchg with as_int and as_float."
    ),
    r"undeclared \w+ '(sqrt|exp|log|sin|cos|tan|pow|fabs|fmin|fmax|floor|ceil)f'": (
        "OpenCL's maths functions take any type. Leave the final f off."
    ),
    r"(?s)pointer arguments to kernel functions.*\*\s*\*": (
        "A NumPy array is one run of numbers. Declare it with one `*`, and write a[row * cols + col]."
    ),
    r"pointer arguments to kernel functions": "Write `global` before the pointer's type.",
    r"changes address space of pointer": "A pointer's type names its memory. Write `global` or `local` before it too.",
    r"cannot be used as the type of a kernel parameter": "Its size differs between devices. Use int, uint or ulong.",
    r"(?s)too few arguments.*\bbarrier\(\s*\)": "Write barrier(CLK_LOCAL_MEM_FENCE).",
    r"(?s)too few arguments.*\bget_\w+\(\s*\)": "It takes the axis: 0, 1 or 2.",
    r"call to 'abs' is ambiguous": "abs is for integers. For floats, use fabs.",
    r"call to '\w+' is ambiguous": "Give its arguments one type, a float for maths: min(x, 1.0f), sqrt((float)i).",
    r"'__local' variable cannot have an init": "Let one work-item set it, then call barrier(CLK_LOCAL_MEM_FENCE).",
    r"variable length arrays": "Use a constant size. A `local` pointer parameter takes its size from gpulab.Local.",
    r"program scope variable must": "Write `constant` before it, or pass it as an argument.",
    r"must have void return type": "A kernel returns nothing. Write its result to an array.",
    r"undeclared \w+ 'make_\w+\d'": "That is CUDA. In OpenCL write (float4)(x, y, z, w).",
    r"undeclared \w+ 'rand'": "A kernel has no rand(). Pass it random numbers in an array.",
    r"undeclared \w+ '(malloc|calloc|free)'": "A kernel cannot allocate. Use an array of fixed size, or pass one in.",
    r"undeclared \w+ '(work_group_|sub_group_|atomic_fetch_|get_\w+_linear_id)": (
        "That is OpenCL C 2.0, and gpulab compiles 1.2. Use local memory with barrier(), or atomic_add and its kin."
    ),
    r'expected "FILENAME"': "A web page may have eaten the header's name. A kernel needs none: delete the line.",
    r"file not found": "Put it beside the source, or name its folder in include=. printf and the maths are built in.",
}


def compile_error(log: str, source: Source, find: Find) -> CompileError:
    """The first few errors, each with its line and a mark under the place."""
    errors: dict[object, CompileError] = {}  # the first of each line
    for entry in log.splitlines():
        found = _PLACE.match(entry)
        file, complaint = (find(found["file"]), entry[found.end() :]) if found else (None, "")
        if found and file and (_LABEL.match(entry) or _LABEL.match(complaint)):
            error = clang_error(file, int(found["line"]), int(found["column"]), _LABEL.sub("", complaint), _CURES)
            errors.setdefault((error.file, error.line), error)
    if shown := list(errors.values())[:_MOST_SHOWN]:
        return CompileError("\n".join(map(str, shown)), shown[0].line, file=shown[0].file)
    if found := _NO_BODY.search(log):
        return no_body(found[1], source)
    if found := _RECURSION.search(log):
        return _about(f"{found[1]}()", source, "calls itself, which OpenCL C forbids", "Write it as a loop.")
    return CompileError(log.strip()[:2000] or "The compiler failed, and did not say why.")


def no_body(function: str, source: Source) -> CompileError:
    """The error for a function that is only declared."""
    return _about(f"{function}()", source, "is declared and called, but it has no body", "Define it.")


def not_ascii(name: str, source: Source) -> CompileError:
    return _about(name, source, "has a letter that PTX cannot hold in such a name", "Rename it, with A to Z only.")


def _about(name: str, source: Source, complaint: str, cure: str) -> CompileError:
    """A linker names no line, so this points at the name's first mention."""
    word = re.compile(rf"\b{re.escape(name.removesuffix('()'))}\b")
    mentions = ((file, word.search(code_of(file.text))) for file in source.all_files)
    file, offset = next(((file, found.start()) for file, found in mentions if found), (source.files[0], 0))
    line = line_of(file.text, offset)
    message = f"{Place(file.name, line)}: {name} {complaint}\n{excerpt(file.text, line)}\n{cure}"
    return CompileError(message, line, file=file.name)
