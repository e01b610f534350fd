"""What each arm scored, at each number of thoughts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from datagen.errors import UserError
from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, Rows
from workflows.analysis.settings import label_of, without_seed
from workflows.store.kinds import REASONED
from workflows.store.location import Location
from workflows.store.records import ReasoningManifest

TOKENS = "tokens_generated"
_COLUMNS = {ACCURACY: "correct", TOKENS: "tokens"}
# Hao et al.'s Table 1, for GPT-2: accuracy on GSM8K, ProntoQA and ProsQA.
_SETS = ("gsm8k-equations", "prontoqa", "prosqa")
_PUBLISHED = {
    "cot": (0.429, 0.988, 0.775),
    "no-cot": (0.165, 0.938, 0.767),
    "coconut": (0.341, 0.998, 0.970),
    "no-curriculum": (0.144, 0.524, 0.761),
    "no-thought": (0.216, 0.999, 0.955),
    "pause": (0.241, 1.0, 0.966),
    "pause-token": (0.164, 0.777, 0.759),
    "icot": (0.300, 0.998, 0.982),
}


@dataclass
class Score:
    """One setting, with all its seeds."""

    setting: dict[str, Any]
    runs: list[dict[int, Rows]]  # for each seed, by the number of thoughts
    own_thoughts: int  # what it was trained to end with, if that was scored
    steps: list[dict[str, Any]]  # of the first seed's training

    @property
    def label(self) -> str:
        return label_of(self.setting)

    @property
    def counts(self) -> list[int]:
        return list(self.runs[0])

    def sample(self, metric: str = ACCURACY, thoughts: int | None = None) -> Sample:
        tables = [run[self.own_thoughts if thoughts is None else thoughts] for run in self.runs]
        values = [[row[_COLUMNS[metric]] for row in rows] for rows in tables]
        return Sample.of(values, [row["id"] for row in tables[0]], metric == ACCURACY)

    def estimate(self, metric: str = ACCURACY, thoughts: int | None = None) -> Estimate:
        return intervals.estimate(self.sample(metric, thoughts))

    def against(self, other: "Score") -> Estimate:
        return intervals.difference(self.sample(), other.sample())

    def published(self, dataset: str) -> float | None:
        return dict(zip(_SETS, _PUBLISHED.get(self.setting["arm"], ()), strict=False)).get(dataset)


def read(folder: Location, manifest: ReasoningManifest) -> list[Score]:
    scores: dict[str, Score] = {}
    for trial in (each for each in manifest.trials if not each.error):
        stored = folder / f"predictions/{REASONED}/{trial.name}"
        rows = [row for part in stored.parts() for row in part.read_table().to_pylist()]
        rows.sort(key=lambda row: (row["thoughts"], row["id"]))
        run: dict[int, Rows] = {
            thoughts: list(group) for thoughts, group in itertools.groupby(rows, lambda row: row["thoughts"])
        }
        if {len(each) for each in run.values()} != {manifest.counts["rows"]}:
            raise UserError(f"{stored} has lost rows; run the command that made it again")
        setting = without_seed(trial.setting)
        learned = (trial.habit or {}).get("thoughts")  # a model that is no arm of Coconut has none
        own = learned if learned in run else max(run)
        steps = (folder / trial.trained / "steps.json").read_json() if trial.trained else []
        scores.setdefault(str(setting), Score(setting, [], own, steps)).runs.append(run)
    return list(scores.values())


def coconuts(scores: list[Score]) -> list[Score]:
    """What the other arms are compared with, the best first."""
    found = [each for each in scores if each.setting["arm"] == "coconut"]
    return sorted(found, key=lambda each: -each.estimate().value)


def reference(score: Score, scores: list[Score]) -> Score | None:
    """Coconut at the same options; or, failing that, the only one."""
    found = coconuts(scores)
    found = [each for each in found if each.setting == score.setting | {"arm": "coconut"}] or found
    return found[0] if len(found) == 1 and found[0] is not score else None


def summary(scores: list[Score]) -> Iterator[dict[str, Any]]:
    for score in scores:
        found: list[tuple[dict[str, int], str, Estimate]] = [({}, each, score.estimate(each)) for each in _COLUMNS]
        if coconut := reference(score, scores):
            found.append(({}, "accuracy_vs_coconut", score.against(coconut)))
        if len(score.counts) > 1:
            found += [({"thoughts": k}, each, score.estimate(each, k)) for k in score.counts for each in _COLUMNS]
        for more, metric, estimate in found:
            yield {"setting": score.setting | more, "metric": metric, **estimate._asdict(), "headline": not more}
