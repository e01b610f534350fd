"""The report's one picture: how each model does on the quiz, on the items that the first screen quotes."""

import re

from matplotlib.axes import Axes

from workflows.report import intervals
from workflows.report.models.outcome import Outcome
from workflows.report.models.phrases import Words
from workflows.report.models.quiz.samples import CHANCE, HELD_OUT, TRAINED, Slice
from workflows.report.plots import as_svg, new_figure

_BASE, _TRAINED, _USED, _INK = "#c4cad1", "#a9cde8", "#5fabe0", "#1d2329"
_NAMES_WIDTH = 0.75  # beside a panel's; fixed, since the browser's font decides how wide the names are


def draw(outcome: Outcome, say: Words) -> str:
    count = len(outcome.results)
    with new_figure(10, 1 + 0.4 * count) as figure:
        ratios = [_NAMES_WIDTH, *[1] * len(outcome.parts)]
        names, *panels = figure.subplots(1, len(ratios), sharey=True, width_ratios=ratios, gridspec_kw={"wspace": 0.06})
        names.set_axis_off()
        names.set(ylim=(count - 0.4, -1.1), yticks=[])
        for at, result in enumerate(outcome.results):
            weight = "bold" if outcome.choice and result is outcome.choice.recommended else "normal"
            name = say.model(result).removeprefix("the ")
            text = re.sub(" (?=\\()|(?=（)", "\n", name, count=1) if len(name) > 32 else name
            names.text(1, at, text, ha="right", va="center", weight=weight, fontsize=9.5, in_layout=False)
        for axes, part in zip(panels, outcome.parts, strict=True):
            _panel(axes, outcome, part, say)
        return as_svg(names)


def _panel(axes: Axes, outcome: Outcome, part: Slice, say: Words) -> None:
    control = Slice(part.metric, HELD_OUT)
    for at, result in enumerate(outcome.results):
        value, low, high, _ = intervals.estimate(result.quiz[part], few_groups=True)
        is_used = outcome.choice and result is outcome.choice.recommended
        axes.barh(at, value, 0.66, color=_BASE if result.is_base else _USED if is_used else _TRAINED)
        axes.plot([low or 0, high or 0], [at, at], color=_INK, linewidth=1)
        axes.text(0.015, at, f"{value:.0%}", va="center", weight="bold" if is_used else "normal")
        if part.passages == TRAINED and control in result.quiz:
            axes.plot(result.quiz[control].mean, at, "D", color="white", markeredgecolor=_INK, markersize=5.5)
    axes.axvline(CHANCE, color="#59636e", linestyle=":", linewidth=1)
    axes.text(CHANCE - 0.01, -0.75, say("guessing"), ha="right", va="center", fontsize=8, color="#59636e")
    if part in outcome.ceiling:
        top = outcome.ceiling[part].mean
        axes.axvline(top, color="#116329", linestyle="--", linewidth=1)
        x, side = (top - 0.01, "right") if top > 0.8 else (max(top, CHANCE) + 0.01, "left")
        axes.text(x, -0.75, say("in view"), ha=side, va="center", fontsize=8, color="#116329", in_layout=False)
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set_xticks(ticks, [f"{each:.0%}" for each in ticks])
    axes.set_xlim(0, 1.03)
    axes.spines["bottom"].set_bounds(0, 1)
    axes.grid(False)
    axes.set_title(say(f"topic {part.metric}"), fontsize=11, loc="left")
