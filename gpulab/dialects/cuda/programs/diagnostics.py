"""What nvcc, the host compiler and the linker said of a whole program, in the learner's terms."""

import re

from gpulab.dialects.copies import Find
from gpulab.dialects.cuda import diagnostics
from gpulab.dialects.excerpts import error_in
from gpulab.model.errors import CompileError
from gpulab.model.source import File, Source

Undefined = dict[str, tuple[File, int | None]]  # each name that the linker lacks, and the first line that uses it

_GCC_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: ", re.M)
_UNDEFINED = re.compile(r"^(?:(?:\S*ld: )?(.+?):(\d+):)?.*undefined reference to [`'](.*)'$", re.M)
_CURES = {
    r'"cublas\w+" is undefined': "Include <cublas_v2.h>. gpulab's has the usual calls, such as gemm, axpy and dot.",
    r"(cublas|cufft|cusparse|cusolver|cudnn)\w*\.h": "Of NVIDIA's libraries, gpulab brings cuRAND and <cublas_v2.h>. "
    "The others need a GPU and NVIDIA's whole toolkit.",
    r"helper_(cuda|functions|timer|string|math)\.h": "That header belongs to NVIDIA's samples, not to CUDA. Name "
    "their folder Common with -I, or define what the program uses from it, such as checkCudaErrors.",
    r"(conio|[wW]indows|stdafx|tchar)\.h": "That header is for Windows alone. Delete the line, and what uses it.",
    r"No such file or directory": "Put that header beside the file that includes it, or name its folder with -I.",
    r'"cuda(Un)?[bB]indTexture\w*" is undefined|texture is not a template': "CUDA 12 removed texture references. "
    "Make a texture object with cudaCreateTextureObject.",
    r'"cuda[A-Z]\w+" is undefined$': "CUDA has no such name. Check its spelling.",
    r'"printf" is undefined': "Add #include <stdio.h>.",
    r"calling a __host__ function": "A kernel can only call functions that are marked __device__.",
    r"calling a __device__ function": "The host can only call it if it is marked __host__ __device__.",
    r"is undefined in device code": "It is the host's. Mark a function __device__; pass a variable in.",
    r"must be configured": "Launch a kernel with <<<grid, block>>> between its name and its arguments.",
    r"requires separate compilation|kernel launch from": "Launches from inside a kernel are not supported here.",
    r'"(cout|cerr|endl)"': "It needs #include <iostream> and std::, and works on the host only.",
    r'namespace "std" has no member|"rand" is undefined': "Is an #include missing?",
}


def compile_error(source: Source, find: Find, log: str) -> CompileError:
    undefined = undefined_in(source, find, log)
    if "main" in undefined:
        return CompileError("The program has no main(). For a kernel alone, use gpulab.kernel or %%kernel.")
    for name, place in undefined.items():
        return error_in(
            *place, f"`{name}` is declared but has no body.", "Add its definition, its file or its library."
        )
    if re.search(r"multiple definition of|ld: cannot find|^nvlink (error|fatal)", log, re.M):
        said = re.sub(r"^\S*ld: |\S*unit\.o:|^collect2:.*", "", log, flags=re.M)
        return CompileError(f"The program cannot be linked:\n{said.strip()[:1500]}")
    return diagnostics.compile_error(in_nvccs_form(log), source, find, cures=_CURES)


def in_nvccs_form(log: str) -> str:
    """With the host compiler's errors written as nvcc writes its own."""
    return _GCC_ERROR.sub(r"\1(\2): error: ", log)


def unsupported(undefined: Undefined, log: str) -> str:
    """Why a program that links against NVIDIA's runtime does not link against ours."""
    if not undefined:
        return f"The program cannot be linked for the simulator:\n{log[:1500]}"
    cause = f"The simulator has no {', '.join(undefined)}."
    place = min(undefined.values(), key=lambda place: place[1] is None)
    return str(error_in(*place, cause, "Run the program on a GPU, or do without it."))


def undefined_in(source: Source, find: Find, log: str) -> Undefined:
    found: Undefined = {}
    for path, line, name in _UNDEFINED.findall(log):
        if name not in found or found[name][1] is None:
            found[name] = (file, int(line)) if (file := find(path)) else (source.files[0], None)
    return found
