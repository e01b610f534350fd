"""The picture of accuracy against forward passes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from workflows.report import plots
from workflows.research.diffusion import frontier
from workflows.research.diffusion.frontier import Saving
from workflows.research.diffusion.report.tables import full_label, row_label
from workflows.research.diffusion.scores import Score

_MOST_NAMED, _LONGEST_NAME, _LEGEND_CHARACTERS = 14, 56, 160
_LINE = 0.062  # the height of a name, as a share of the axes'
_COLOURS, _LEAST_SPAN = 10, 0.1
_INK, _MARKERS = "#1d2329", "osD^v"


def frontier_plot(scores: list[Score], saving: Saving | None) -> str:
    """A point for each setting, coloured by its kind. Their names stand in a column at the right."""
    able = {each.label for each in frontier.candidates(scores)}
    kinds, named = _kinds(scores), _worth_naming(scores, saving)
    notable = {each.label: each for each in frontier.notable(scores, saving)}
    with plots.new_axes(10, 4.4) as axes:
        for number, (kind, members) in enumerate(kinds.items()):
            style: dict[str, Any] = {"color": f"C{number}", "marker": _MARKERS[number // _COLOURS % len(_MARKERS)]}
            hollow: dict[str, Any] = {"markerfacecolor": "none", "markersize": 8}
            axes.plot([], [], linestyle="", label=kind, **style, **hollow if members[0].uses_truth else {})
            for score in members:
                own = {"zorder": 2 + (score.label in notable)} if score.label in able else hollow
                axes.plot(score.passes, score.accuracy, **style, **own)
        for score in notable.values():
            interval = np.array(score.estimates[score.metric][1:3], dtype=float)
            axes.plot([score.passes] * 2, interval, color=_INK, linewidth=0.8, zorder=1.5)
            if saving and saving.role(score):
                axes.plot(score.passes, score.accuracy, "o", color=_INK, markerfacecolor="none", markersize=14)
        _scale(axes, [each.passes for each in scores])
        if edge := frontier.frontier(scores):
            x, y = [each.passes for each in edge], [each.accuracy for each in edge]
            axes.step([*x, max(each.passes for each in scores)], [*y, y[-1]], where="post", color=_INK, zorder=1.5)
        bottom, top = axes.get_ylim()
        if top - bottom < _LEAST_SPAN:  # or a trifle would look large
            bottom = max(min((bottom + top - _LEAST_SPAN) / 2, 1.005 - _LEAST_SPAN), -0.005)
            top = bottom + _LEAST_SPAN
        axes.set(ylabel=scores[0].metric, ylim=(bottom, top))
        _name(axes, named, saving)
        return plots.as_svg(axes, legend_columns=min(len(kinds), _LEGEND_CHARACTERS // (max(map(len, kinds)) + 8) or 1))


def _kinds(scores: list[Score]) -> dict[str, list[Score]]:
    """By order and the options that are set, such as "margin: threshold". Where colours run out, by order alone."""
    by_options: dict[str, list[Score]] = {}
    by_order: dict[str, list[Score]] = {}
    for score in scores:
        by_options.setdefault(": ".join(filter(None, [row_label(score), ", ".join(score.changed)])), []).append(score)
        by_order.setdefault(row_label(score), []).append(score)
    return by_options if len(by_options) <= _COLOURS else by_order


def _worth_naming(scores: list[Score], saving: Saving | None) -> list[Score]:
    """All of a few. Of many: the best and the cheapest, the best oracle, and an even spread of the frontier."""
    if len(scores) <= _MOST_NAMED:
        return scores
    oracles = sorted((each for each in scores if each.uses_truth), key=lambda each: (-each.accuracy, each.passes))
    edge = frontier.frontier(scores)
    spread = np.linspace(0, len(edge) - 1, min(len(edge), _MOST_NAMED - 3)).round().astype(int)
    chosen = (*(edge[at] for at in spread), *oracles[:1], *(saving.named if saving else ()))
    return list({each.label: each for each in chosen}.values())


def _scale(axes: Axes, passes: list[float]) -> None:
    least, most = min(passes), max(passes)
    if is_wide := 0 < 4 * least < most:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set_xlim(least / 1.15 if is_wide else 0, 1.15 * most or 1)
    axes.set_xlabel("forward passes an example" + " (log scale)" * is_wide)


def _name(axes: Axes, scores: list[Score], saving: Saving | None) -> None:
    scores = sorted(scores, key=lambda each: (each.accuracy, each.passes))
    bottom, top = axes.get_ylim()
    heights = _apart([(each.accuracy - bottom) / (top - bottom) for each in scores])
    for score, height in zip(scores, heights, strict=True):
        role, name = saving.role(score) if saving else "", full_label(score)
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        name += f", {score.passes:.1f} passes" * (len({each.passes for each in scores}) > 1)
        axes.annotate(
            f"{role}: {name}" if role else name,
            (score.passes, score.accuracy),
            (1.04, height),
            textcoords="axes fraction",
            verticalalignment="center",
            fontsize=9,
            fontweight="bold" if role else "normal",
            zorder=1,
            arrowprops={"arrowstyle": "-", "color": "#9aa4ae", "linewidth": 0.6, "relpos": (0, 0.5), "shrinkB": 4},
        )


def _apart(heights: list[float]) -> list[float]:
    """Ascending heights, moved until each has a line to itself below the top."""
    for at in range(1, len(heights)):
        heights[at] = max(heights[at], heights[at - 1] + _LINE)
    return [min(height, 0.98 - _LINE * (len(heights) - 1 - at)) for at, height in enumerate(heights)]
