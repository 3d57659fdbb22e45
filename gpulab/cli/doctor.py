"""`gpulab doctor`: what works on this machine and, for what does not, why and the fix."""

import dataclasses
import json
import platform
import shutil
import textwrap
from collections import defaultdict
from typing import Annotated, Any

import typer

from gpulab import dialects
from gpulab.model.device import Device, Missing
from gpulab.toolchains import cache

_SUMMARY = ("Compute capability", "Multiprocessors", "Global memory", "Peak bandwidth", "Driver")


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List devices and dialects. For each that is missing, say why and how to mend it."""
    from gpulab.runtime import discovery

    devices, missing = discovery.survey()
    for programs in filter(None, (dialects.get(name).programs for name in dialects.NAMES)):
        missing += programs.missing()
    compilers = _sycl_compilers(devices)
    machine: dict[str, Any] = {
        "gpulab": version(),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "cache": str(cache.root()),
        "stores": [str(store) for store in cache.stores()],
    }
    if as_json:
        data = {"version": 1, **machine, **_as_data(devices, missing), "sycl_compilers": compilers}
        print(json.dumps(data, indent=2, default=str))
        return
    print(f"gpulab {machine['gpulab']}, Python {machine['python']}, {machine['platform']}\nCache: {machine['cache']}")
    for store in cache.stores():
        print(f"Store: {store}" + ("" if store.is_dir() else " (there is no such folder: check GPULAB_STORE)"))
    _print_devices(devices)
    if compilers:
        print("\nSYCL is compiled by", *(f"  {kind}  {name}" for kind, name in compilers.items()), sep="\n")
    _print_missing(missing)


def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("gpulab")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _sycl_compilers(devices: list[Device]) -> dict[str, str]:
    """By the kind of device, since the user's own compiler may serve only some."""
    from gpulab.dialects.sycl import compiler, toolchain

    kinds = dict.fromkeys(device.kind for device in devices if "sycl" in device.dialects)
    return {kind: compiler.describe(kind) for kind in kinds} if toolchain.DPCPP.supported else {}


def _as_data(devices: list[Device], missing: list[Missing]) -> dict[str, Any]:
    return {
        "devices": [
            {"name": each.name, "kind": each.kind, "dialects": each.dialects, "properties": dict(each.properties)}
            for each in devices
        ],
        "dialects": {name: [each.name for each in devices if name in each.dialects] for name in dialects.NAMES},
        "missing": [dataclasses.asdict(lack) for lack in missing],
    }


def _print_devices(devices: list[Device]) -> None:
    from gpulab.views import properties

    print("\nDevices")
    for device in devices:
        print(f"  {device.kind}  {device.name}: {', '.join(device.dialects)}")
        rows = properties.rows(device)
        facts = [f"{label}: {text}" for _, label, text in rows if label in _SUMMARY]
        facts += [f"{group} platform: {text}" for group, label, text in rows if label == "Platform"]
        if device.kind != "sim" and facts:
            _paragraph("; ".join(facts), 7)


def _print_missing(missing: list[Missing]) -> None:
    alike = defaultdict(list)
    for lack in missing:
        alike[lack.what, lack.why, lack.fix].append(lack.dialect)
    print("\nMissing" if alike else "\nNothing is missing.")
    for (what, why, fix), names in alike.items():
        print(f"  {', '.join(dict.fromkeys(names))}: {what}")
        _paragraph(f"Why: {why.rstrip('.')}.", 4)
        _paragraph(f"Fix: {fix}", 4)


def _paragraph(text: str, indent: int) -> None:
    width = max(40, min(shutil.get_terminal_size((110, 0)).columns, 110) - indent)
    print(textwrap.indent(textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False), " " * indent))
