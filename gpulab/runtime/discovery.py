"""Every device on this machine, and which one a launch gets."""

import functools
import os
import re
from collections.abc import Iterable
from dataclasses import replace

from gpulab import dialects
from gpulab.model.device import Device, Missing
from gpulab.model.errors import Error, LaunchError, Unavailable
from gpulab.sim import SIMULATOR
from gpulab.toolchains import cache

KINDS = ("gpu", "cpu", "sim")  # in order of preference


def devices() -> list[Device]:
    """GPUs first, then CPU runtimes, then the simulator. Nothing is installed: `gpulab doctor` says what could be."""
    return survey()[0]


def survey() -> tuple[list[Device], list[Missing]]:
    """The devices of all dialects, and what each dialect lacks."""
    reports = [discover(name) for name in dialects.NAMES]
    real = merge(device for found, _ in reports for device in found)
    return [*real, SIMULATOR], [lack for _, missing in reports for lack in missing]


def discover(dialect: str) -> tuple[list[Device], list[Missing]]:
    """One dialect's real devices, best first. It is asked again only after a toolchain has been installed."""
    installed = tuple(os.stat(place).st_mtime_ns for place in cache.places(cache.TOOLCHAINS) if os.path.isdir(place))
    return _discover(dialect, installed)


@functools.lru_cache(maxsize=32)
def _discover(dialect: str, installed: tuple[int, ...]) -> tuple[list[Device], list[Missing]]:
    try:
        found, missing = dialects.get(dialect).discover()
    except (Error, OSError, ImportError) as error:  # one broken driver must not hide the other dialects' devices
        return [], [
            Missing(dialect, "its devices", f"looking for them failed: {error}", f"Run `gpulab setup {dialect}`.")
        ]
    return sorted(found, key=_preference), missing


def forget() -> None:
    """Look for devices afresh next time."""
    _discover.cache_clear()


def merge(found: Iterable[Device]) -> list[Device]:
    """One Device for each physical GPU, with all its dialects. Where they disagree on a property, the first wins."""
    merged: list[Device] = []
    for device in found:
        for index, known in enumerate(merged):
            if not set(known.dialects).isdisjoint(device.dialects):
                if _same_gpu(known, device) and known.properties.get("uuid") and device.properties.get("uuid"):
                    break  # two drivers of one API reach it, and the first is kept
            elif _same_gpu(known, device):
                merged[index] = replace(
                    known,
                    dialects=known.dialects + device.dialects,
                    properties={**device.properties, **known.properties},
                    _addresses={**known._addresses, **device._addresses},
                )
                break
        else:
            merged.append(device)
    return sorted(merged, key=_preference)


def choose(dialect: str, wanted: Device | str | None = None) -> Device:
    """The device for a launch, with this dialect's own limits. No other dialect is probed."""
    if isinstance(wanted, Device):
        return _checked(dialect, wanted)
    if wanted is not None and not (isinstance(wanted, str) and wanted in KINDS):
        raise LaunchError(f'device= takes "gpu", "cpu", "sim" or one of gpulab.devices(), not {wanted!r}.')
    if wanted == "sim":
        return SIMULATOR
    install_runtime = dialects.get(dialect).install_runtime
    device = _first(dialect, wanted)
    if device is None and install_runtime and wanted != "gpu":
        install_runtime()
        forget()
        device = _first(dialect, wanted)
    if device is not None:
        return device
    if not install_runtime and wanted is None:
        return SIMULATOR
    if not install_runtime and wanted == "cpu":
        raise Unavailable(f'{dialect} has no CPU runtime. Use device="sim" to run it without a GPU.')
    reasons = "".join(f"\n  {lack.what}: {lack.why}. {lack.fix}" for lack in discover(dialect)[1])
    raise Unavailable(f"No {wanted.upper() if wanted else 'device'} here runs {dialect}.{reasons}")


def _first(dialect: str, kind: str | None) -> Device | None:
    return next((device for device in discover(dialect)[0] if kind in (None, device.kind)), None)


def _checked(dialect: str, device: Device) -> Device:
    if device.properties.get("described"):
        raise LaunchError(f"{device.name} is only a description, so nothing runs on it. Choose from gpulab.devices().")
    if dialect not in device.dialects:
        raise LaunchError(f"{device.name} runs {', '.join(device.dialects)}, not {dialect}. Leave device= out.")
    if device.kind != "sim":
        for found in discover(dialect)[0]:
            if found.kind == device.kind and found._addresses.get(dialect) == device._addresses.get(dialect):
                return replace(device, properties={**device.properties, **found.properties})
    return device


def _same_gpu(one: Device, other: Device) -> bool:
    if one.kind != "gpu" or other.kind != "gpu":
        return False
    for identity in ("uuid", "pci_bus_id"):
        if one.properties.get(identity) and other.properties.get(identity):
            return bool(one.properties[identity] == other.properties[identity])
    return _model(one) == _model(other)


def _model(device: Device) -> str:
    """OpenGL adds to a name: "NVIDIA T4/PCIe/SSE2", "Mesa Intel(R) Xe Graphics (TGL GT2)"."""
    return re.sub(r"^mesa |/.*| \(.*", "", device.name.casefold()).strip()


def _preference(device: Device) -> tuple[int, bool]:
    return KINDS.index(device.kind), bool(device.properties.get("integrated"))
