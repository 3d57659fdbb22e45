"""Carry a launch to a real device, and copy its arrays so that after an error they are as they were."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from gpulab import dialects, worker
from gpulab.arguments import aliasing
from gpulab.arguments.conversions import layout, on_device
from gpulab.dialects.base import Compiled, Outcome, Timing
from gpulab.model.device import Device
from gpulab.model.errors import KernelTimeout, LaunchError
from gpulab.model.launch import Launch


def run(
    compiled: Compiled, launch: Launch, device: Device, timing: Timing, timeout: float | None
) -> tuple[Outcome, str]:
    """Launch a prepared kernel, in a worker unless its arrays are on the GPU. Returns its times and what it printed."""
    hooks = dialects.kernels(compiled.dialect)
    if any(map(on_device, launch.arguments)):
        with worker.captured_output() as output:
            outcome = hooks.run(compiled, launch, device, timing)
        return outcome, output.getvalue()
    try:
        reply = worker.call(
            _run_in_worker,
            compiled,
            _inputs_protected(compiled, launch),
            device,
            timing,
            key=compiled.dialect,
            environment=hooks.environment(device),
            timeout=timeout,
            starts_clock=True,
        )
    except worker.Overdue as error:
        raise KernelTimeout(
            f"{compiled.signature.name} was stopped on {device.name}. {error}\n"
            f"{hooks.timeout_hint or 'Does every loop end? trace() names the line that it spins on.'} "
            "If it only needs longer, pass a larger timeout=.",
            error.line,
        ) from None
    return reply.value, reply.printed


def read_only(launch: Launch) -> Launch:
    """The same launch, but nothing is copied back to its NumPy arrays."""
    return _with_values(launch, _frozen)


def on_the_host(launch: Launch) -> Launch:
    """The same launch, with NumPy copies of its CuPy and Numba arrays."""
    fetched = {id(value): _cupy(value).get(order="A") for value in launch.arguments if on_device(value)}
    return _with_values(launch, lambda value: fetched.get(id(value), value))


def array_bytes(launch: Launch) -> int:
    """Arrays that overlap count once."""
    size = sum(each.nbytes for each in aliasing.regions(a for a in launch.arguments if isinstance(a, np.ndarray)))
    return size + sum(layout(array).nbytes for array in launch.arguments if on_device(array))


@contextmanager
def device_arrays_restored(launch: Launch) -> Iterator[None]:
    """Its CuPy and Numba arrays end the block as they began it. After a fault they cannot be reached."""
    saved = [(array, array.copy()) for array in map(_cupy, filter(on_device, launch.arguments))]
    yield
    for array, original in saved:
        array[...] = original


@contextmanager
def restored_on_error(plans: Sequence[tuple[Compiled, Launch]]) -> Iterator[list[Launch]]:
    """The launches, on host arrays that they may change. After an error the caller's are as they were."""
    values = [value for _, launch in plans for value in (*launch.arguments, *launch.symbols.values())]
    fetched = {id(value): (value, _cupy(value).get(order="A")) for value in values if on_device(value)}
    stand_ins = {key: copy for key, (_, copy) in fetched.items()}
    outputs = [
        value
        for compiled, launch in plans
        for value in (*_inputs_protected(compiled, launch).arguments, *launch.symbols.values())
        if isinstance(value, np.ndarray) and value.flags.writeable
    ]
    copies, backups = [], []
    for region in aliasing.regions(value for value in values if isinstance(value, np.ndarray)):
        if not all(array.flags.writeable for array in region.arrays):
            copies.append((region, copy := region.bytes.copy()))
            stand_ins |= {id(array): aliasing.view_like(array, copy, region.offset(array)) for array in region.arrays}
        elif any(map(region.holds, outputs)):
            backups.append((region, region.bytes.copy()))
    try:
        yield [_with_values(launch, lambda value: stand_ins.get(id(value), value)) for _, launch in plans]
    except BaseException:
        for region, backup in backups:
            region.copy_back(backup)
        raise
    for region, copy in copies:
        region.copy_back(copy)
    for original, copy in fetched.values():
        _cupy(original)[...] = _cupy(copy)


def _cupy(array: Any) -> Any:
    try:
        import cupy
    except ImportError:
        raise LaunchError("The simulator needs CuPy to fetch an array from the GPU. Pass a NumPy copy.") from None
    return cupy.asarray(array)


def _run_in_worker(compiled: Compiled, launch: Launch, device: Device, timing: Timing) -> Outcome:
    hooks = dialects.kernels(compiled.dialect)
    worker.when_idle(hooks.release)
    hooks.load(compiled, launch, device)
    worker.start_clock()
    return hooks.run(compiled, launch, device, timing)


def _inputs_protected(compiled: Compiled, launch: Launch) -> Launch:
    """Spare the copy back of arrays that the kernel only reads."""
    arguments = (
        value if parameter.writable else _frozen(value)
        for parameter, value in zip(compiled.signature.parameters, launch.arguments, strict=True)
    )
    return replace(launch, arguments=tuple(arguments))


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _with_values(launch: Launch, change: Callable[[Any], Any]) -> Launch:
    symbols = {name: change(array) for name, array in launch.symbols.items()}
    return replace(launch, arguments=tuple(map(change, launch.arguments)), symbols=symbols)
