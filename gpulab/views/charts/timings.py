"""Charts that compare kernels, and that follow one over many sizes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from gpulab.model.estimates import Estimate
from gpulab.model.results import Benchmark, duration
from gpulab.views.charts.style import COLOURS, SERIES, Chart, Timed, checked, doubt, new_chart, number, plain, where
from gpulab.views.render.errors import ArgumentTypeError, refuse_arrays


def _quartiles(result: Timed) -> tuple[float, float]:
    low, high = np.quantile([result.seconds] if isinstance(result, Estimate) else result.times, [0.25, 0.75])
    return float(low), float(high)


def _tick(size: float) -> str:
    """A large size is written as a power, if it is one."""
    for base in (2, 10):
        if size >= 10_000 and base ** (power := round(math.log(size, base))) == size:
            return f"${base}^{{{power}}}$"
    return f"{size:,}"


def _new_chart(title: str, results: Sequence[Timed], spread: str, mark: str, height: float) -> tuple[Chart, Axes]:
    """It says where the times come from, given how a benchmark's `spread` is drawn, and the `mark` of an estimate."""
    measured, estimated = (
        " and ".join(dict.fromkeys(where(each.device) for each in results if isinstance(each, kind)))
        for kind in (Benchmark, Estimate)
    )
    notes = [f"On {measured}. Medians; {spread} span the middle half."] * bool(measured)
    notes += [f"{mark} are estimates for {estimated}, not measurements."] * bool(estimated)
    notes += ["Those with a ? are in doubt: each estimate's own picture says why."] * any(map(doubt, results))
    notes.append("Copies are not counted.")
    return new_chart(title if measured else f"{title} (estimated)", " ".join(notes), height)


def plot_compare(benchmarks: Mapping[str, Timed], *, nbytes: int | None = None, title: str = "") -> Figure:
    """A bar for each benchmark's median time, and a hatched one for each estimate.

    Given the `nbytes` that each must move, it adds their bandwidth.
    """
    if not isinstance(benchmarks, Mapping) or not benchmarks:
        raise ArgumentTypeError('plot_compare takes labelled benchmarks, such as {"naive": naive.benchmark(...)}.')
    refuse_arrays(title=title)
    cure = "Give the bytes that each kernel must move, such as 2 * a.nbytes."
    moved = 0 if nbytes is None else number("nbytes", nbytes, cure)
    results = [checked(label, each) for label, each in benchmarks.items()]
    mixed = len({each.device.name for each in results}) > 1
    title = title or "Kernel time: shorter is better"
    figure, axes = _new_chart(title, results, "whiskers", "Hatched bars", 1.6 + 0.42 * len(results))
    words: dict[str, Any] = {"size": 9, "color": COLOURS["ink"]}
    for row, each in enumerate(results):
        low, high = _quartiles(each)
        if isinstance(each, Estimate):
            axes.barh(row, each.seconds, 0.62, facecolor=COLOURS["paper"], edgecolor=COLOURS["read"], hatch="////")
        else:
            axes.barh(row, each.seconds, 0.62, color=COLOURS["read" if each.device.kind == "gpu" else "rule"])
            whiskers = [[abs(each.seconds - low)], [abs(high - each.seconds)]]
            axes.errorbar(each.seconds, row, xerr=whiskers, fmt="none", ecolor=COLOURS["ink"], elinewidth=1, capsize=3)
        parts = [f"{'≈ ' * isinstance(each, Estimate)}{duration(each.seconds)}{doubt(each)}"]
        if row and "sim" not in (each.device.kind, results[0].device.kind):
            ratio = results[0].seconds / each.seconds
            factor, way = f"{max(ratio, 1 / ratio):,.1f}", "faster" if ratio >= 1 else "slower"
            parts.append("the same" if factor == "1.0" else f"{factor}\N{MULTIPLICATION SIGN} {way}")
        if moved and each.device.kind != "sim":
            parts.append(f"{moved / each.seconds / 1e9:,.1f} GB/s")
        axes.annotate(", ".join(parts), (high, row), (6, 0), textcoords="offset points", va="center", **words)
    labels = [f"{label}\n{where(each.device)}" if mixed else label for label, each in benchmarks.items()]
    axes.set_yticks(range(len(results)), [plain(label) for label in labels])
    axes.set(xlim=(0, np.max(list(map(_quartiles, results))) * 1.35), ylim=(len(results) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(EngFormatter("s"))
    axes.yaxis.grid(False)
    axes.tick_params(axis="y", length=0)
    return figure


def plot_sweep(
    sweeps: Mapping[str, Mapping[float, Timed]], *, xlabel: str = "size", bandwidth: bool = False, title: str = ""
) -> Figure:
    """A line for each label, through its benchmark at each size. Estimates have hollow marks and a dashed line.

    With `bandwidth`, it shows the arrays' bytes a second.
    """
    if not isinstance(sweeps, Mapping) or not sweeps or not all(isinstance(s, Mapping) and s for s in sweeps.values()):
        raise ArgumentTypeError(
            'plot_sweep takes benchmarks by label and size, such as {"add": {1024: add.benchmark(...)}}.'
        )
    refuse_arrays(xlabel=xlabel, bandwidth=bandwidth, title=title)
    for size in itertools.chain(*sweeps.values()):
        number("Each size of a sweep", size, "For launches that have no one size, use plot_compare.")
    results = [checked(label, each) for label, sweep in sweeps.items() for each in sweep.values()]
    mixed = len({each.device.name for each in results}) > 1
    title = title or ("Bandwidth" if bandwidth else "Kernel time") + f" against {xlabel}"
    figure, axes = _new_chart(title, results, "bands", "Hollow marks", 3.9)
    lines, labels = [], []
    for (label, sweep), (colour, marker) in zip(sweeps.items(), itertools.cycle(SERIES), strict=False):
        sizes = sorted(sweep)
        values = np.array([(sweep[size].seconds, *_quartiles(sweep[size])) for size in sizes]).T
        if bandwidth:
            values = np.array([sweep[size].bytes for size in sizes]) / values
        estimated = [place for place, size in enumerate(sizes) if isinstance(sweep[size], Estimate)]
        look: dict[str, Any] = {"marker": marker, "color": colour, "markersize": 5, "linewidth": 1.8}
        face = COLOURS["paper"] if len(estimated) == len(sizes) else colour
        lines += axes.plot(sizes, values[0], linestyle="--" if estimated else "-", markerfacecolor=face, **look)
        for place in estimated:
            axes.plot(sizes[place], values[0, place], markerfacecolor=COLOURS["paper"], **look)
            if mark := doubt(sweep[sizes[place]]):
                axes.annotate(mark, (sizes[place], values[0, place]), (4, 4), textcoords="offset points", color=colour)
        axes.fill_between(sizes, values[1], values[2], color=colour, alpha=0.18, linewidth=0)
        labels.append(plain(f"{label}, {where(sweep[sizes[0]].device)}" if mixed else label))
    every = sorted({size for sweep in sweeps.values() for size in sweep})
    if every[0] > 0 and every[-1] >= 16 * every[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    if len(every) <= 9:
        axes.set_xticks(every, [_tick(size) for size in every])
        axes.tick_params(axis="x", which="minor", length=0)
    if not bandwidth and max(each.seconds for each in results) > 20 * min(each.seconds for each in results):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(EngFormatter("B/s" if bandwidth else "s"))
    axes.set_xlabel(plain(xlabel))
    axes.legend(lines, labels, frameon=False, fontsize=9, labelcolor=COLOURS["ink"])
    return figure
