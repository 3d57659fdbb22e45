"""Which device a picture describes, and the menus that change the device and the dialect's words."""

from collections.abc import Sequence

from gpulab import dialects, hardware
from gpulab.model.device import Device
from gpulab.model.errors import LaunchError
from gpulab.runtime import discovery
from gpulab.views.render.controls import Control, sets
from gpulab.views.render.errors import ArgumentTypeError


def devices_from(wanted: Device | str | None, present: Sequence[Device]) -> tuple[Device, ...]:
    """The devices to offer, starting with the one to show: that asked for, else a real GPU, else a described one."""
    if wanted is not None and not isinstance(wanted, Device | str):
        raise ArgumentTypeError(f"device={wanted!r} must be one of gpulab.devices(), or a name such as 'T4'.")
    asked = [] if wanted is None else [_named(wanted, present) if isinstance(wanted, str) else wanted]
    gpus = (each for each in present if each.kind == "gpu")
    return tuple(dict.fromkeys([*asked, *gpus, *map(hardware.described, hardware.DESCRIBED), *present]))


def _named(name: str, present: Sequence[Device]) -> Device:
    """A described GPU or, as in a launch, this machine's first device of a kind."""
    if name not in discovery.KINDS:
        return hardware.described(name)
    for device in (*present, *discovery.devices()):
        if device.kind == name:
            return device
    raise LaunchError(
        f"No {name.upper()} was found here; `gpulab doctor` says why. "
        f"Name a described GPU instead: {', '.join(hardware.DESCRIBED)}."
    )


def device_menu(devices: Sequence[Device], chosen: int, width: int = 380) -> Control:
    options = tuple((device.name, number) for number, device in enumerate(devices))
    return Control("menu", "device", chosen, sets("device"), options, width=width)


def words_menu(dialect: str) -> Control:
    titles = tuple((dialects.get(name).vocabulary.title, name) for name in dialects.NAMES)
    return Control("menu", "words", dialect, sets("dialect"), titles)
