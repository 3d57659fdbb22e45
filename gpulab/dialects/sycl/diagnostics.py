"""Turns pages of template errors into the learner's line, a cause and a cure."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from gpulab.dialects import copies
from gpulab.dialects.compiler_process import ToolFailure
from gpulab.dialects.excerpts import clang_error, first_cure
from gpulab.model.errors import CompileError
from gpulab.model.source import Source

OVERLOADED = "no matching function for call to 'call'"  # that of native/runner/call.hpp

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_UNDEFINED = re.compile(r"undefined (?:symbol: |reference to `)([^'\n]+)")
_LONGEST = 240

# A pattern for the compiler's message and the line after it, and what to write instead.
_CURES = {
    r"__global__|threadIdx|blockIdx": 'That is CUDA C++, not SYCL. Name the file .cu, or use dialect="cuda".',
    r"variadic function": "Of such functions a kernel may call only printf. It can also write to a sycl::stream.",
    r"(?s)(global variable|SYCL_EXTERNAL).*\bcout\b": "A kernel cannot use std::cout. "
    "Make `sycl::stream out(1024, 256, h);` in the command group, and write to that.",
    r"not device copyable|non-trivially copy|std::vector": "A kernel's captures are copied to the device byte by byte, "
    "so it cannot capture a std::vector, a std::string or a sycl::buffer. Capture a USM pointer or an accessor.",
    r"cannot be used as the type of a kernel parameter": "A kernel must capture by value: write [=], not [&].",
    r"implicit capture of 'this'": "Copy the members that the kernel needs into local variables, and capture those.",
    r"recursive function": "A kernel cannot recurse. Write a loop.",
    r"cannot allocate storage": "A kernel cannot use new. Allocate with sycl::malloc_device before it starts.",
    r"cannot use exceptions": "A kernel cannot throw. Store an error code for the host to read.",
    r"non-const (global|static)": "Pass the value in by capturing it, or make it constexpr.",
    r"without SYCL_EXTERNAL": "Give its body in this file, or mark it SYCL_EXTERNAL and add the file that has it.",
    r"variable length arrays": "A private array's size must be a constant. A local_accessor is sized at run time.",
    r"\bhost_selector": "SYCL 2020 has no host device. Write sycl::default_selector_v or sycl::cpu_selector_v.",
    r"\b(gpu|cpu|default)_selector\b": "In SYCL 2020 a selector ends in _v: sycl::queue q(sycl::gpu_selector_v);",
    r"redefinition of 'sycl'": "In SYCL 2020 the namespace is already called sycl. Delete this line.",
    r'expected "FILENAME"': "The header's name is missing. A web page may have eaten it: #include <sycl/sycl.hpp>",
    OVERLOADED: "Two functions have this name. Give the kernel a name of its own.",
    r"file not found": "Put that header beside the file that includes it, or name its folder with include= or -I.",
}


@contextmanager
def explained(source: Source) -> Iterator[None]:
    """Blame the source, not the toolchain, for a tool's failure that is about the source."""
    try:
        yield
    except ToolFailure as failure:
        raise compile_error(failure.log, source) or failure from None


def compile_error(log: str, source: Source) -> CompileError | None:
    """The first error of a compiler's or a linker's log."""
    if undefined := _UNDEFINED.search(log):
        if undefined[1] == "main":
            return CompileError("A program needs a main(). For a function alone, use gpulab.kernel or %%kernel.")
        return CompileError(f"`{_plain(undefined[1])}` is declared and used, but never defined. Add its body.")
    if clash := re.search(r"duplicate symbol: .*|unable to find library .*|Linking globals named .*", log):
        return CompileError(f"The program cannot be linked: {_plain(clash[0])}")
    found = _DIAGNOSTIC.findall(log)
    errors = [index for index, diagnostic in enumerate(found) if diagnostic[3] == "error"]
    if not errors:
        return None
    first = found[errors[0] : errors[1] if len(errors) > 1 else None]
    message = _plain(first[0][4])
    # An error inside a library's header has notes that lead back, call by call, to the learner's line.
    find = copies.finder(source)
    for path, line, column, _, _ in first:
        if file := find(path):
            return clang_error(file, int(line), int(column), message, _CURES)
    return CompileError("\n".join([message, *first_cure(_CURES, message)]))


def _plain(message: str) -> str:
    message = re.sub(r" due to requirement '.*?': ", ": ", message).replace("_V1::", "")
    message = re.sub(r" \(aka '.*?'\)", "", message).replace(f" at {copies.CELL}:", " at ")
    return message if len(message) <= _LONGEST else f"{message[:_LONGEST]}..."
