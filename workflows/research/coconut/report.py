"""The verdict, the plots and the samples."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from datagen import keyed
from mdlm.coconut.config import ACCURACY
from workflows.analysis import measures
from workflows.analysis.settings import label_of
from workflows.report import plots
from workflows.report.content import Content
from workflows.report.words import Words
from workflows.research.coconut import scores, tables
from workflows.research.coconut.scores import Score
from workflows.store.folders import read_manifest, run_of
from workflows.store.location import Location
from workflows.store.records import ReasoningManifest, TrainingManifest
from workflows.terminal import listed

_SAMPLES = 3


def read(folder: Location, manifest: ReasoningManifest) -> Content:
    found = scores.read(folder, manifest)
    main = tables.main(found, manifest.dataset)
    return Content(
        verdict=list(_verdict(found, manifest.language)),
        warnings=list(_warnings(folder, manifest)),
        summary=list(scores.summary(found)),
        printed=[main],
        template="research/coconut/page.html.jinja",
        page={
            "manifest": manifest,
            "main": main,
            "analyses": list(tables.of_prosqa(found)),
            "plots": [each for each in (_thoughts_plot(found), _training_plot(found)) if each],
            "samples": _samples(found) if manifest.samples else [],
        },
    )


def _verdict(found: list[Score], language: str) -> Iterator[str]:
    if not (leads := scores.coconuts(found)):
        yield from _sentences(found[0], found[1:], Words(language, "arms"))
    for lead in leads:
        yield from _sentences(
            lead, [each for each in found if scores.reference(each, found) is lead], Words(language, "arms")
        )


def _sentences(first: Score, others: list[Score], words: Words) -> Iterator[str]:
    yield words("score", label=first.label, tokens=first.sample(scores.TOKENS).mean, **first.estimate()._asdict())
    readings = {each.label: measures.reading(each.against(first), "accuracy") for each in others}
    for reading in (measures.GAIN, measures.HARM, measures.NO_DIFFERENCE):
        if labels := [label for label, own in readings.items() if own == reading]:
            yield words(reading, labels=("; " if len(first.setting) > 1 else ", ").join(labels))


def _warnings(folder: Location, manifest: ReasoningManifest) -> Iterator[str]:
    if manifest.drops:
        yield f"skipped {listed(manifest.drops)}; {manifest.counts['rows']:,} rows were answered"
    trained = (folder / each.trained for each in manifest.trials if each.trained and not each.error)
    for drops in dict.fromkeys(filter(None, (listed(read_manifest(each, TrainingManifest).drops) for each in trained))):
        yield f"training skipped {drops}"
    for trial in manifest.trials:
        if trial.trained and not trial.error and (left := _unlearned(folder / trial.trained)):
            yield f"{label_of(trial.setting)} {left}"
    for trial in (each for each in manifest.trials if each.error):
        # An error's own words might quote a problem.
        yield f"{label_of(trial.setting)} failed: {trial.error if manifest.samples else 'see manifest.json'}"


def _unlearned(trained: Location) -> str:
    """What to say of the first stage that ran out of steps. The later ones build on it."""
    wanted = run.config.get("advance_at", 0) if (run := run_of(trained)) else 0
    steps = (trained / "steps.json").read_json()
    stages = [list(own) for _, own in itertools.groupby(steps, lambda step: step["stage"])]
    for own in stages[:-1]:
        if (reached := [step[ACCURACY] for step in own if ACCURACY in step]) and reached[-1] < wanted:
            return (
                f"left stage {own[0]['stage']} unlearned after {len(own):,} steps, at a validation accuracy of "
                f"{reached[-1]:.3f} (--advance-at {wanted:g}); more --examples or --epochs would give it longer"
            )
    return ""


def _thoughts_plot(found: list[Score]) -> str:
    if not (varied := [each for each in found if len(each.counts) > 1]):
        return ""
    with plots.new_axes(5.2, 3.6) as axes:
        for number, score in enumerate(varied):
            value, low, high, _ = np.array([score.estimate(thoughts=k) for k in score.counts], dtype=float).T
            x = np.array(score.counts) + 0.05 * (number - (len(varied) - 1) / 2)  # keeps the bars apart
            style: dict[str, Any] = {"color": f"C{found.index(score)}", "label": score.label}
            axes.errorbar(x, value, [value - low, high - value], marker="o", capsize=2, **style)
        axes.set(xlabel="thoughts or pauses", ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_title("Accuracy against the number of thoughts", fontsize=10)
        return plots.as_svg(axes, 4 if len(found[0].setting) == 1 else 1)


def _training_plot(found: list[Score]) -> str:
    """Validation accuracy where that was measured, else the loss."""
    if not (trained := [each for each in found if each.steps]):
        return ""
    figure = ACCURACY if all(any(ACCURACY in step for step in each.steps) for each in trained) else "loss"
    with plots.new_axes(5.2, 3.6) as axes:
        for score in trained:
            points = np.array([(step["step"], step[figure]) for step in score.steps if figure in step])
            x, y = np.array([each.mean(0) for each in np.array_split(points, min(len(points), 200))]).T
            axes.plot(x, y, color=f"C{found.index(score)}", label=score.label, linewidth=1.2)
        axes.set(xlabel="training step")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_title(f"{figure.replace('_', ' ').capitalize()} at the stage reached", fontsize=10)
        return plots.as_svg(axes, 4 if len(found[0].setting) == 1 else 1)


def _samples(found: list[Score]) -> list[dict[str, Any]]:
    """For a few problems, picked without regard to the answers: each arm's reply, and one arm's thoughts."""
    rows = found[0].runs[0][found[0].own_thoughts]
    thinking = (scores.coconuts(found) or found)[0]
    return [
        {
            "replies": {each.label: each.runs[0][each.own_thoughts][at] for each in found},
            "thinker": thinking.label,
            "moments": [each[at] for each in thinking.runs[0].values()],
        }
        for at in sorted(range(len(rows)), key=lambda at: keyed.digest("report", rows[at]["id"]))[:_SAMPLES]
    ]
