"""Plots as inline SVG. Their text stays text, so the browser sets it in the page's fonts, Japanese included."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workflows.metrics import is_loss
from workflows.report.results import Result, label_of

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "anaume",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
}
_CURVE_POINTS = 200


def metric_plot(results: list[Result], metric: str) -> str:
    """The metric against the first option that varies, with a line for each value of the others."""
    trials = [result for result in results if not result.is_base and metric in result.estimates]
    varied = [name for name in trials[0].setting if len({str(each.setting[name]) for each in trials}) > 1]
    across, *others = varied or ["m"]
    numeric = all(isinstance(each.setting[across], int | float) for each in trials)
    ticks = sorted({_tick(each, across, numeric) for each in trials})
    # m has a true scale; other options, such as rates, are best read evenly spaced.
    places = {tick: tick if across == "m" else number for number, tick in enumerate(ticks)}
    lines: dict[str, list[Result]] = {}
    for trial in sorted(trials, key=lambda each: _tick(each, across, numeric)):
        lines.setdefault(label_of({name: trial.setting[name] for name in others}), []).append(trial)

    with _axes(3.5, 2.7 + 0.2 * len(lines)) as axes:
        for base in (each.estimates[metric] for each in results if each.is_base and metric in each.estimates):
            axes.axhline(base.value, color="#666", linestyle="--", linewidth=1, label="untuned base")
            if base.low is not None and base.high is not None:
                axes.axhspan(base.low, base.high, color="#666", alpha=0.12, linewidth=0)
        for number, (label, members) in enumerate(lines.items()):
            value, low, high, _ = np.array([each.estimates[metric] for each in members], dtype=float).T
            nudge = 0.015 * (number - (len(lines) - 1) / 2)  # keeps the bars of different lines apart
            x = [places[_tick(each, across, numeric)] + nudge for each in members]
            axes.errorbar(x, value, [value - low, high - value], marker="o", capsize=3, label=label or "LoRA")
        if across != "m" or len(ticks) <= 6:
            axes.set_xticks(list(places.values()), [f"{tick:g}" if numeric else tick for tick in ticks])
        axes.set_xlabel("m (share of blank tasks)" if across == "m" else across)
        axes.set_title(f"{metric} ({'lower' if is_loss(metric) else 'higher'} is better)", fontsize=10)
        return _svg(axes, legend_columns=1 if others else 2)


def loss_curves(results: list[Result]) -> str:
    trained = [result for result in results if result.losses]
    columns = 2 if any(len(result.setting) > 1 for result in trained) else 6
    with _axes(8, 3 + 0.2 * len(trained) / columns) as axes:
        for result, shade in zip(trained, np.linspace(0, 0.85, len(trained)), strict=True):
            stretches = np.array_split(np.arange(len(result.losses)), min(len(result.losses), _CURVE_POINTS))
            losses = np.array(result.losses)
            x, y = [each[-1] + 1 for each in stretches], [losses[each].mean() for each in stretches]
            color = matplotlib.colormaps["viridis"](shade)
            axes.plot(x, y, color=color, label=result.label, marker="o" if len(x) == 1 else "")
        axes.set(xlabel="step", ylabel="training loss")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return _svg(axes, columns)


def _tick(trial: Result, option: str, numeric: bool) -> Any:
    return trial.setting[option] if numeric else label_of({option: trial.setting[option]}).partition("=")[2]


@contextlib.contextmanager
def _axes(width: float, height: float) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # matplotlib only measures the text
        yield Figure(figsize=(width, height), layout="constrained").subplots()


def _svg(axes: Axes, legend_columns: int) -> str:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.legend(loc="outside lower center", ncols=legend_columns, fontsize=9)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
