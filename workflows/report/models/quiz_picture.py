"""The report's one picture: how each model does on the quiz, on the items that the first screen quotes."""

import re
import textwrap

from matplotlib.axes import Axes

from workflows.analysis import intervals
from workflows.analysis.outcome import Outcome
from workflows.analysis.quiz import CHANCE, HELD_OUT, TRAINED, Slice
from workflows.report.models.wording import ModelWords
from workflows.report.plots import as_svg, new_figure

_BASE, _TRAINED, _USED, _INK = "#c4cad1", "#a9cde8", "#5fabe0", "#1d2329"
_LINE, _LINE_CHARS = 0.15, 36  # inches, and characters
_NAMES_WIDTH = 0.72  # beside a panel's; fixed, since the browser's font decides how wide the names are


def for_page(outcome: Outcome, say: ModelWords) -> dict[str, str | None]:
    """The picture, and the group of passages that its bars show."""
    if not outcome.parts:
        return {"picture": "", "group": None}
    return {"picture": draw(outcome, say), "group": outcome.parts[0].passages}


def draw(outcome: Outcome, say: ModelWords) -> str:
    count = len(outcome.results)
    lines = [_lines(say.model(result).removeprefix("the ")) for result in outcome.results]
    row = max(0.4, _LINE * (max(map(len, lines)) + 0.5))
    with new_figure(10, 1 + row * count) as figure:
        ratios = [_NAMES_WIDTH, *[1] * len(outcome.parts)]
        names, *panels = figure.subplots(1, len(ratios), sharey=True, width_ratios=ratios, gridspec_kw={"wspace": 0.02})
        names.set_axis_off()
        names.set(ylim=(count - 0.4, -1.1), yticks=[])
        for at, result in enumerate(outcome.results):
            weight = "bold" if outcome.choice and result is outcome.choice.recommended else "normal"
            for number, line in enumerate(lines[at]):  # each by itself, or the browser would not align them
                y = at + (number - (len(lines[at]) - 1) / 2) * _LINE / row
                size = 8 if number else 9.5
                names.text(1, y, line, ha="right", va="center", weight=weight, fontsize=size, in_layout=False)
        for axes, part in zip(panels, outcome.parts, strict=True):
            _panel(axes, outcome, part, say)
        return as_svg(names)


def _lines(name: str) -> list[str]:
    """A long name has its options below it."""
    if sum(1 if each.isascii() else 2 for each in name) <= _LINE_CHARS - 10:
        return [name]
    method, *options = re.split(r" (?=\()|(?=（)", name, maxsplit=1)
    return [method, *textwrap.wrap("".join(options), _LINE_CHARS)]


def _panel(axes: Axes, outcome: Outcome, part: Slice, say: ModelWords) -> None:
    control = Slice(part.metric, HELD_OUT)
    for at, result in enumerate(outcome.results):
        value, low, high, _ = intervals.estimate(result.quiz[part], few_groups=True)
        is_used = outcome.choice and result is outcome.choice.recommended
        axes.barh(at, value, 0.66, color=_BASE if result.is_base else _USED if is_used else _TRAINED)
        axes.plot([low or 0, high or 0], [at, at], color=_INK, linewidth=1)
        axes.text(-0.02, at, f"{value:.0%}", ha="right", va="center", weight="bold" if is_used else "normal")
        if part.passages == TRAINED and control in result.quiz and not result.is_final:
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
    axes.set_xlim(-0.17, 1.03)
    axes.spines["left"].set_position("zero")
    axes.spines["bottom"].set_bounds(0, 1)
    axes.grid(False)
    axes.set_title(say(f"topic {part.metric}"), fontsize=11)
