"""The first NaN of a launch that leaves one in an array, and where it arose."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpulab.model.findings import Finding
from gpulab.sim.codegen import probes
from gpulab.sim.diagnosis.evidence import code_lines
from gpulab.sim.launch import checking
from gpulab.sim.launch.passes import Pass
from gpulab.sim.report.phrases import element
from gpulab.sim.report.stories import Story

_GPU_NAN = 0x7FFFFFFF
_FUNCTION = re.compile(r"\b(\w*(?:log|pow|acos|asin|atanh|sin|cos|tan|fmod|remainder|normalize)\w*)\s*\(|\*\*")
_ON_PURPOSE = re.compile(r"(?<!is)(?<!is_)nan(?![a-eg-z])", re.IGNORECASE)
# A library's code may be inlined into the line, so an operation is named only if the line shows it.
_DEEDS = {
    "nan_quotient": (
        "/|div|normalize",
        "divides 0.0 by 0.0, or infinity by infinity",
        "Test the divisor, and see that nothing overflowed.",
    ),
    "nan_root": ("sqrt", "takes the square root of a negative number", "If rounding took it below 0, clamp it."),
    "nan_difference": ("[-+]", "subtracts infinity from infinity", "See where the infinities come from."),
    "nan_product": (
        r"(?<!\*)\*(?!\*)|dot|fma",
        "multiplies infinity by 0, or adds it to its opposite",
        "See where the infinity comes from: the logarithm of 0, say, or too large an exponential.",
    ),
}


def _first_new_nan(after: NDArray[np.uint8], before: NDArray[np.uint8], dtype: np.dtype[Any]) -> int | None:
    """Its offset in bytes."""
    new, old = (data[: data.size - data.size % dtype.itemsize].view(dtype) for data in (after, before))
    if not (new.size and np.isnan(new.min())):
        return None
    bits = f"u{dtype.itemsize}"  # an output may start as another NaN, as the grader's do
    is_new = np.isnan(new) & (new.view(bits) != old.view(bits))
    return int(is_new.argmax()) * dtype.itemsize if is_new.any() else None


def _stored_nan(checked: Pass) -> str:
    """The element, or "". Bytes and structs may hold integers, so only a GPU's own NaN counts there."""
    has_doubles = checked.program.code["double_flops"].any()
    for slot, after in checked.regions.copies.items():
        allocation, label = checked.regions.memory.slots[slot], checked.regions.label(slot)
        dtype = allocation.dtype
        kinds = [dtype.char.lower()] if dtype.kind in "fc" else []
        if dtype.itemsize == 1 or dtype.fields:
            has_nan = after[: after.size // 4 * 4].view(np.int32).max(initial=0) == _GPU_NAN
            kinds = ["f"] * bool(has_nan) + ["d"] * bool(has_doubles)
        for kind in kinds:
            if label and (offset := _first_new_nan(after, allocation.bytes, np.dtype(kind))) is not None:
                return element(label, offset) if dtype.itemsize > 1 else f"`{label.name}`"
    return ""


def find(checked: Pass) -> Finding | None:
    """Garbage, and the zeros that stray reads give, explain a NaN already."""
    if not checked.program.code["flops"].any() or not (stored := _stored_nan(checked)):
        return None
    if len(checked.reports()) or checked.used_origins():
        return None
    explainer = checked.explainer
    for origin in checking.probed(checked, probes.nans):
        text = "".join(code_lines(explainer.listing, explainer.words.title)[origin.line : origin.line + 1])
        function, (shown, deed, cure) = _FUNCTION.search(text), _DEEDS.get(origin.unset.cause, ("(?!)", "", ""))
        if _ON_PURPOSE.search(text) or not (function or re.search(shown, text)):
            continue  # it is the kernel's own mark for a missing value
        who = explainer.thread(origin.thread)
        if function and not re.search(shown, text):  # it may make and drop NaNs of its own, so the thread is in doubt
            who = f"a {explainer.words.thread}"
            deed = f"gives {function[1] or 'pow'}() a value outside its domain"
            cure = "Test or clamp the argument first."
        words = {"who": who, "deed": deed, "cure": cure, "element": stored}
        story = Story("nan", "nan", "advice", "warning", {origin.used_at: "stored", origin.line: "arises"}, words)
        return explainer.tell(story, origin.line, threads=(int(checked.job.shape.numbered(origin.thread)),))
    return None
