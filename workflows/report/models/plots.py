"""Metrics against the swept options, and the curves of training."""

from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator

from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import Measure, is_loss
from workflows.analysis.results import Result, Run
from workflows.analysis.settings import label_of
from workflows.configs import flags
from workflows.report.plots import as_svg, new_axes

_CURVE_POINTS = 200
Points = list[tuple[Result, Estimate]]


def metric_plots(results: list[Result], metrics: Iterable[str], width: float = 3.5) -> list[str]:
    svgs = []
    for measure in map(Measure, metrics):
        base = next((each.estimates[measure] for each in results if each.is_base), None)
        points = [(each, each.estimates[measure]) for each in results if not each.is_base]
        title = f"{measure.metric} ({'lower' if is_loss(measure.metric) else 'higher'} is better)"
        svgs.append(_against_settings(title, {"LoRA": points}, base, width))
    return svgs


def gain_plots(results: list[Result]) -> list[str]:
    """The blank paper's figure: mean accuracy less the base's, at each number of shots."""
    base, *trained = results
    svgs = []
    for shots in dict.fromkeys(each.shots for each in base.runs[0].answers) if base.is_base else ():
        single = [each for each in base.means if each.shots == shots]
        shown = [each for each in single if len(base.means[each]) > 1] or single
        series = {str(mean.benchmark): [(each, each.against(base, mean)) for each in trained] for mean in shown}
        svgs.append(
            _against_settings(f"Δ accuracy from the base, {shots}-shot", series, Estimate(0, None, None, 0), 5.2)
        )
    return svgs


def _against_settings(title: str, series: dict[str, Points], base: Estimate | None, width: float) -> str:
    """Against the first option that varies, with a line for each series and each value of the other options."""
    trials = [result for result, _ in next(iter(series.values()))]
    # A method without m is a level line beside those that have one.
    mixed = [each for each in trials if "m" in each.setting]
    levels = [each for each in trials if "m" not in each.setting] if mixed else []
    trials = mixed or trials
    shared = [name for name in trials[0].setting if all(name in each.setting for each in trials)]
    varied = [name for name in shared if len({str(each.setting[name]) for each in trials}) > 1]
    across, *others = sorted(varied, key=lambda name: name != "m") or ["m" if mixed else "method"]
    numeric = all(isinstance(each.setting[across], int | float) for each in trials)
    ticks = sorted({_tick(each, across, numeric) for each in trials})
    # m has a true scale; other options, such as rates, are best read evenly spaced.
    places = {tick: tick if across == "m" else number for number, tick in enumerate(ticks)}
    lines: dict[str, Points] = {}
    flat: dict[str, float] = {}
    for name, points in series.items():
        prefix = f"{name}, " if len(series) > 1 else ""
        flat |= {prefix + trial.label: each.value for trial, each in points if any(trial is one for one in levels)}
        placed = [point for point in points if any(point[0] is one for one in trials)]
        for trial, estimate in sorted(placed, key=lambda each: _tick(each[0], across, numeric)):
            rest = label_of({option: trial.setting[option] for option in others})
            if len(series) > 1:
                label = f"{name}, {rest}" if rest else name
            elif others:
                label = rest or ("method=blanks" if "method" in others else "plain")
            else:
                label = name
            lines.setdefault(label, []).append((trial, estimate))

    with new_axes(width, 2.7 + 0.2 * (len(lines) + len(flat))) as axes:
        if base:
            axes.axhline(base.value, color="#666", linestyle="--", linewidth=1, label="untuned base")
            if base.low is not None and base.high is not None:
                axes.axhspan(base.low, base.high, color="#666", alpha=0.12, linewidth=0)
        for number, (label, members) in enumerate(lines.items()):
            value, low, high, _ = np.array([estimate for _, estimate in members], dtype=float).T
            nudge = 0.015 * (number - (len(lines) - 1) / 2)  # keeps the bars of different lines apart
            x = [places[_tick(trial, across, numeric)] + nudge for trial, _ in members]
            axes.errorbar(x, value, [value - low, high - value], marker="o", capsize=3, label=label)
        for number, (label, level) in enumerate(flat.items(), len(lines)):
            axes.axhline(level, color=f"C{number}", linestyle=":", label=label)
        if across != "m" or all(np.diff(ticks) > np.ptp(ticks) / 6):  # or they would run together
            axes.set_xticks(list(places.values()), [f"{tick:g}" if numeric else tick for tick in ticks])
        axes.set_xlabel("m (share of blank tasks)" if across == "m" else across)
        axes.set_title(title, fontsize=10)
        return as_svg(axes, legend_columns=1 if others or flat else 2)


def loss_curves(runs: Sequence[Run]) -> str:
    trained = [run for run in runs if run.losses]
    columns = 2 if any(len(run.setting) > 1 for run in trained) else 6
    with new_axes(8, 3 + 0.2 * len(trained) / columns) as axes:
        for run, shade in zip(trained, np.linspace(0, 0.85, len(trained)), strict=True):
            stretches = np.array_split(np.arange(len(run.losses)), min(len(run.losses), _CURVE_POINTS))
            losses = np.array(run.losses)
            x, y = [each[-1] + 1 for each in stretches], [losses[each].mean() for each in stretches]
            color = matplotlib.colormaps["viridis"](shade)
            axes.plot(x, y, color=color, label=run.label, marker="o" if len(x) == 1 else "")
        axes.set(xlabel="step", ylabel="training loss")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return as_svg(axes, columns)


def _tick(trial: Result, option: str, numeric: bool) -> Any:
    if option == "m":
        return trial.mean_m
    return trial.setting[option] if numeric else "+".join(flags.words(trial.setting[option]))
