"""OpenCL's built-in functions, for the simulator.

clang leaves each as a call to an undefined function. The files in builtins/ define them. A file is compiled
once on a machine, when a kernel first calls into it.
"""

import re
from pathlib import Path

from gpulab.dialects.opencl import toolchain
from gpulab.model.errors import NotSimulated
from gpulab.toolchains import cache, cuda_wheels

_FOLDER = Path(__file__).with_name("builtins")

# The first pattern that matches a function's whole name gives its file.
_FILES = {
    "images": r"(read|write|get)_image\w+|__translate_sampler_initializer",
    "work_items": r"get_\w+|barrier|\w*mem_fence",
    "atomics": r"atom(ic)?_\w+",
    "common": r"min|max|clamp|degrees|radians|sign|mix|(smooth)?step",
    "integers": r"abs|abs_diff|clz|popcount|r?hadd|rotate|upsample|(add|sub|mad)_sat|(mul|mad)(_hi|24)",
    "arithmetic": r"fabs|sqrt|ceil|floor|rint|trunc|copysign|fmin|fmax|m(in|ax)mag|fma|mad|(native|half)_\w+",
    "geometry": r"dot|cross|(fast_)?(length|distance|normalize)",
    "relations": r"is\w+|signbit|any|all|(bit)?select",
    "shuffles": r"shuffle2?",
    "halves": r"v(load|store)a?_half\w*",
    "vectors": r"v(load|store)\d+",
    "copies": r"async_\w+|wait_group_events|prefetch",
    "maths": r"[a-z]\w*",
}
_CHECKED = ("work_items", "copies", "common", "images")
_CONVERSION = re.compile(r"convert_([a-z]+)(\d*)(_sat)?(?:_(rt[eznp]))?")
_DECLARED = re.compile(r"^declare [^@]*@(?:_Z(\d+)(\w+)|(__translate_sampler_initializer))\(", re.MULTILINE)


def called(ir: str) -> set[str]:
    """The built-ins that this LLVM IR calls. A mangled name starts with its length."""
    return {plain or mangled[: int(length)] for length, mangled, plain in _DECLARED.findall(ir)}


def link_options(ir: str, checked: bool, placed: bool = False) -> list[str]:
    """The options that make clang link in whatever this IR calls. A `checked` build tells the simulator more."""
    paths: set[Path] = set()
    last = []
    for name in called(ir):
        if conversion := _CONVERSION.fullmatch(name):
            to, width, saturate, mode = conversion.groups()
            settings = {"NAME": name, "TO": to, "WIDTH": width or 1, "SATURATE": int(bool(saturate))}
            settings["MODE"] = mode or "unnamed"
            paths.add(_bitcode("conversion", *(f"-D{key}={value}" for key, value in settings.items())))
        elif file := next((file for file, pattern in _FILES.items() if re.fullmatch(pattern, name)), None):
            variant = {"-DCHECKED": checked and file in _CHECKED, "-DPLACED": placed and file == "work_items"}
            paths.add(_bitcode(file, *filter(variant.get, variant)))
            if file == "maths":
                last = [cuda_wheels.libdevice(f"The simulator takes {name}() from NVIDIA's libdevice.", NotSimulated)]
    return [
        part for path in (*sorted(paths), *last) for part in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(path))
    ]


def build_all() -> None:
    """Compile every file ahead of need."""
    for file in _FILES:
        _bitcode(file)
    for file in _CHECKED:
        _bitcode(file, "-DCHECKED")


def _bitcode(file: str, *defines: str) -> Path:
    text, header = ((_FOLDER / name).read_text(encoding="utf-8") for name in (f"{file}.cl", "types.h"))
    options = (*toolchain.LANGUAGE, "-cl-no-stdinc", "-O1", "-c", "-emit-llvm", *defines)

    def build(folder: Path) -> None:
        (folder / "builtins.bc").write_bytes(toolchain.run([*options, f"-I{_FOLDER}"], text))

    parts = (toolchain.CLANG.specs, toolchain.TARGET, options, text, header)
    return cache.cached_folder("opencl", parts, build, own=True) / "builtins.bc"
