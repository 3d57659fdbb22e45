"""What the charts share: the look of the diagrams, and honest names for devices."""

import contextlib
import io
import reprlib
import warnings
from typing import Any, SupportsFloat

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpulab.model.device import Device
from gpulab.model.estimates import Estimate
from gpulab.model.results import Benchmark
from gpulab.views.render.errors import ArgumentTypeError, ArgumentValueError
from gpulab.views.render.theme import palette

COLOURS = palette("light")
SERIES = tuple(zip((COLOURS[name] for name in ("read", "write", "good", "both", "bad", "soft")), "osD^vP", strict=True))
Timed = Benchmark | Estimate
_CAVEATS = {"gpu": "", "cpu": " (a CPU, not a GPU)", "sim": " (time to simulate, not a GPU's)"}


class Chart(Figure):
    """An ordinary Matplotlib figure that shows itself as SVG and follows the page's theme."""

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        # Text stays text, so the browser finds a font for a label that Matplotlib has no glyphs for, as in Chinese.
        with matplotlib.rc_context({"svg.hashsalt": "gpulab", "svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            self.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
        rules = "".join(
            f'[style*="{part}: {COLOURS[name]}"]{{{part}:{dark}!important}}'
            for name, dark in palette("dark").items()
            for part in ("fill", "stroke")
        )
        svg = text.getvalue()
        style = (
            f"<style>text{{text-rendering:geometricPrecision}}@media (prefers-color-scheme: dark) {{{rules}}}</style>"
        )
        # By this class, as for the diagrams, labextension/outputs.css shrinks it in a narrow window.
        return '<svg class="gpulab-svg"' + svg.partition("<svg")[2].replace("</svg>", f"{style}</svg>")


def plain(text: Any) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def new_chart(title: str, subtitle: str, height: float) -> tuple[Chart, Axes]:
    figure = Chart(figsize=(7.25, height), facecolor=COLOURS["paper"])
    figure.set_layout_engine("constrained", w_pad=0.16, h_pad=0.08)
    axes = figure.add_subplot(facecolor=COLOURS["paper"])
    figure.suptitle(plain(title), x=0.02, ha="left", size=12, weight="bold", color=COLOURS["ink"])
    figure.supxlabel(plain(subtitle), x=0.02, ha="left", size=8.5, color=COLOURS["soft"], wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(COLOURS["rule"])
    axes.tick_params(which="both", color=COLOURS["rule"], labelcolor=COLOURS["ink"], labelsize=9)
    axes.grid(color=COLOURS["empty"], linewidth=0.8)
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set(color=COLOURS["ink"], size=9.5)
    return figure, axes


def where(device: Device) -> str:
    return device.name + _CAVEATS[device.kind]


def doubt(result: Timed | None) -> str:
    return "?" if isinstance(result, Estimate) and result.doubts else ""


def number(what: str, value: Any, cure: str) -> float:
    """`value`, if it is one number that an axis can hold."""
    if getattr(value, "size", 1) == 1 and isinstance(value, SupportsFloat):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if abs(converted := float(np.asarray(value).item())) < 2**63:
                return converted
    raise ArgumentTypeError(f"{what} must be a number, not {reprlib.repr(value)}. {cure}")


def checked(label: Any, value: Any) -> Timed:
    if not isinstance(value, Timed):
        raise ArgumentTypeError(
            f"{label!r} must be what kernel.benchmark(...) or .estimate(...) returns, not a {type(value).__name__}."
        )
    if not value.seconds > 0:
        raise ArgumentValueError(f"{label!r} took no measurable time, so it cannot be charted. Time a larger launch.")
    return value
