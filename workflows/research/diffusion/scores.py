"""What each order and decode setting scored, and which of them to use."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from datagen.errors import UserError
from datagen.problems.schema import SUDOKU
from mdlm.diffusion.config import DecodeConfig
from workflows.analysis import intervals
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GAIN, Rows, reading
from workflows.analysis.settings import is_base, label_of
from workflows.research.diffusion import published
from workflows.store.kinds import DECODED
from workflows.store.location import Location
from workflows.store.records import DecodeTrialRecord, DecodingManifest

PASSES, BLANK_ACCURACY = "forward_passes", "blank_accuracy"
NEW, SEEN = "new_answer_accuracy", "seen_answer_accuracy"  # a seen answer stands in a passage that was ranked
FEWEST_GROUPS = 30  # below this, an order that leads undetectably is not recommended
USUAL = asdict(DecodeConfig())


@dataclass
class Score:
    """One order at one setting."""

    trial: DecodeTrialRecord
    setting: dict[str, Any]  # the order, and whatever else tells it from the others in its report
    dataset: str
    parts: list[Location]
    rows: Rows

    @property
    def order(self) -> str:
        return self.setting["order"]

    @property
    def uses_truth(self) -> bool:
        return self.trial.uses_truth

    @property
    def is_base(self) -> bool:
        """Whether it is of the untuned model, in a sweep that trains."""
        return is_base(self.setting)

    @property
    def groups(self) -> int:
        return self.samples[self.metric].group_count

    @property
    def length(self) -> int:
        return self.trial.decoding["length"]

    @property
    def length_kind(self) -> str:
        return "free" if self.trial.decoding.get("free_length") else "fixed" if self.length else "true"

    @property
    def knows_length(self) -> bool:
        """Whether it was told a response's true length, which new text does not have."""
        return not (self.length_kind != "true" or self.rows[0]["blanks"] or self.dataset == SUDOKU)

    @property
    def column(self) -> str:
        """The setting without the order."""
        return self._spoken(self.setting)

    @property
    def heading(self) -> str:
        """The same in brief. Where several decode options vary, those at their default go unsaid."""
        options = self.setting.keys() & USUAL.keys()
        unsaid = options - {"length", *self.changed} if len(options) > 1 else ()
        return self._spoken({name: each for name, each in self.setting.items() if name not in unsaid})

    @property
    def changed(self) -> list[str]:
        """The decode options that vary in its report, and are not at their default here."""
        return [name for name, each in self.setting.items() if each != USUAL.get(name, each)]

    def _spoken(self, setting: dict[str, Any]) -> str:
        named = [str(setting[name]) for name in ("dataset", "model") if name in setting]
        rest = {name: each for name, each in setting.items() if name not in ("order", "dataset", "model")}
        if self.length_kind == "free" and not self.length:  # there 0 is no limit, and not the true length
            rest.pop("length", None)
        said = label_of(rest).replace("length=0", "true length").replace("free_length=True", "free length")
        return ", ".join(filter(None, [*named, said]))

    @property
    def label(self) -> str:
        return f"{self.order} ({self.heading})" if self.heading else self.order

    @property
    def metric(self) -> str:
        return next(iter(self.samples))

    @property
    def published(self) -> float | None:
        is_theirs = not self.is_base and self.length_kind != "free"
        return published.accuracy(self.dataset, self.length, self.order) if is_theirs else None

    @property
    def accuracy(self) -> float:
        return self.samples[self.metric].mean

    @property
    def passes(self) -> float:
        return self.samples[PASSES].mean

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """The first is the headline."""

        def of_rows(column: str, is_share: bool, most: float = 1) -> Sample:
            values, groups = ([row[each] for row in self.rows] for each in (column, "group"))
            return Sample.of([values], groups, is_share, (0, most))

        if self.rows[0]["blanks"]:
            measured = self._of_blanks("correct") | {"exact_match": of_rows("correct", True)}
        else:
            measured = {ACCURACY: of_rows("correct", True)}
            if self.dataset == SUDOKU:
                cells = [(each["correct"], row["group"]) for row in self.rows for each in row["tokens"]]
                measured["cell_accuracy"] = _share(cells)
        if all(row.get("ndcg") is not None for row in self.rows):
            measured["ndcg"] = of_rows("ndcg", False)
        return measured | {PASSES: of_rows("passes", False, math.inf)}

    @cached_property
    def by_phrases(self) -> dict[str, Sample]:
        """What its planner's phrases spell without the model. Empty if it has none."""
        is_known = all(each.get("by_phrases") is not None for row in self.rows for each in row["blanks"])
        return self._of_blanks("by_phrases") if self.trial.planner and is_known else {}

    def _of_blanks(self, field: str) -> dict[str, Sample]:
        found: dict[str, list[tuple[bool, str]]] = {NEW: [], SEEN: [], BLANK_ACCURACY: []}
        for row in self.rows:
            for blank in row["blanks"]:
                found[BLANK_ACCURACY].append(pair := (blank[field], row["group"]))
                if blank.get("seen") is not None:
                    found[SEEN if blank["seen"] else NEW].append(pair)
        # Where no answer is new, the headline is of all.
        names = (NEW, SEEN, BLANK_ACCURACY) if found[NEW] else (BLANK_ACCURACY, SEEN)
        return {name: _share(found[name]) for name in names if found[name]}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {metric: intervals.estimate(sample) for metric, sample in self.samples.items()}

    @cached_property
    def by_blank_length(self) -> dict[int, Estimate]:
        found: dict[int, list[tuple[bool, str]]] = {}
        for row in self.rows:
            for blank in row["blanks"]:
                found.setdefault(blank["length"], []).append((blank["correct"], row["group"]))
        return {length: intervals.estimate(_share(pairs)) for length, pairs in sorted(found.items())}

    @cached_property
    def _halves(self) -> tuple[list[Sample], list[Sample]]:
        return intervals.halves([self.samples[self.metric]])

    @property
    def picking(self) -> Sample:
        return self._halves[0][0]

    @property
    def picking_metrics(self) -> dict[str, float]:
        return {metric: intervals.halves([sample])[0][0].mean for metric, sample in self.samples.items()}

    @property
    def judging(self) -> list[Sample]:
        """Empty if there is only one group."""
        return self._halves[1]

    def against(self, other: "Score", metric: str = "") -> Estimate:
        return intervals.difference(self.samples[metric or self.metric], other.samples[metric or self.metric])


def _share(pairs: list[tuple[bool, str]]) -> Sample:
    """Each pair is whether something is right, and its group."""
    return Sample.of([[value for value, _ in pairs]], [group for _, group in pairs], True)


class Choice(NamedTuple):
    """Picked on the first half of the rows, and judged on the second."""

    winner: Score
    runner_up: Score | None
    gap: Estimate | None

    @property
    def is_settled(self) -> bool:
        """Whether there are rows enough to recommend the winner."""
        return self.winner.groups >= FEWEST_GROUPS or reading(self.gap, self.winner.metric) == GAIN


def read(folder: Location, manifest: DecodingManifest) -> list[Score]:
    columns = [
        "id",
        "group",
        "correct",
        "blanks",
        "passes",
        "truth_cut",
        "ndcg",
        *["tokens"] * (manifest.dataset == SUDOKU),
    ]
    scores = []
    for trial in (each for each in manifest.trials if not each.error):
        stored = folder / f"predictions/{DECODED}/{trial.name}"
        parts = stored.parts()
        rows = [row for part in parts for row in part.read_table(columns, if_present=True).to_pylist()]
        if len(rows) != manifest.counts["rows"]:
            raise UserError(f"{stored} has lost rows; run the command that made it again")
        scores.append(Score(trial, trial.setting, manifest.dataset, parts, rows))
    _agree_on_seen(scores)
    return scores


def _agree_on_seen(scores: list[Score]) -> None:
    """An answer that one trial saw counts as seen for all, so that they are compared on the same new ones."""
    blanks = [[blank for row in score.rows for blank in row["blanks"]] for score in scores]
    # A planner from before answers were marked may have seen any of them.
    marked = [all(blank.get("seen") is not None for blank in own) for own in blanks]
    is_known = any(marked) and all(each or not score.trial.planner for score, each in zip(scores, marked, strict=True))
    seen = {blank["answer"] for own in blanks for blank in own if blank.get("seen")}
    for blank in (blank for own in blanks for blank in own):
        blank["seen"] = blank["answer"] in seen if is_known else None


def reference(order: str, score: Score, scores: list[Score]) -> Score | None:
    """That order at the same setting; or, failing that, at the only setting of this model and length that has it."""

    def subject(each: Score) -> tuple[Any, ...]:
        return each.dataset, each.setting.get("model"), each.trial.trained, each.length, each.length_kind

    found = [each for each in scores if each.order == order and subject(each) == subject(score)]
    found = [each for each in found if each.column == score.column] or found
    return found[0] if len(found) == 1 and found[0] is not score else None


def against_margin(score: Score, scores: list[Score], metric: str = "") -> Estimate | None:
    return score.against(margin, metric) if (margin := reference("margin", score, scores)) else None


def against_base(score: Score, scores: list[Score], metric: str = "") -> Estimate | None:
    """What training changed, at the same order and decode setting."""

    def decoding(each: Score) -> tuple[Any, ...]:
        return each.order, each.dataset, each.setting.get("model"), each.trial.decoding

    base = next((each for each in scores if each.is_base and decoding(each) == decoding(score)), None)
    return score.against(base, metric) if base and not score.is_base else None


def gap_closed(score: Score, scores: list[Score]) -> Estimate | None:
    """The share of the way from margin to gt-margin."""
    start, goal = (reference(order, score, scores) for order in ("margin", "gt-margin"))
    if score.uses_truth or not start or not goal:
        return None
    return intervals.share_of_gap(*(each.samples[score.metric] for each in (score, start, goal)))


def usable(scores: list[Score]) -> list[Score]:
    """Never an oracle, nor the true length if another ran."""
    blind = [each for each in scores if not each.uses_truth]
    return [each for each in blind if each.length_kind != "true"] or blind


def choose(scores: list[Score]) -> Choice | None:
    """Of equals, the cheaper, then the usual order."""
    ranked = sorted(usable(scores), key=lambda each: (-each.picking.mean, each.passes, each.order != "margin"))
    if not ranked or not ranked[0].picking.mean:
        return None
    if len(ranked) == 1:
        return Choice(ranked[0], None, None)
    winner, second = ranked[:2]
    gap = intervals.difference(winner.judging[0], second.judging[0]) if winner.judging else None
    return Choice(winner, second, gap)


def summary(scores: list[Score]) -> Iterator[dict[str, Any]]:
    for score in scores:
        found: list[tuple[dict[str, int], str, Estimate]]
        found = [({}, metric, estimate) for metric, estimate in score.estimates.items()]
        found += [({"blank_length": length}, BLANK_ACCURACY, each) for length, each in score.by_blank_length.items()]
        compared = {}
        for metric in (each for each in score.samples if each in (score.metric, SEEN, BLANK_ACCURACY)):
            compared[f"{metric}_vs_margin"] = against_margin(score, scores, metric)
            compared[f"{metric}_vs_base"] = against_base(score, scores, metric)
        compared["gap_closed"] = gap_closed(score, scores)
        compared |= {f"{metric}_by_phrases": intervals.estimate(each) for metric, each in score.by_phrases.items()}
        found += [({}, metric, estimate) for metric, estimate in compared.items() if estimate]
        for more, metric, estimate in found:
            where = {"setting": score.setting | more, "metric": metric}
            yield where | estimate._asdict() | {"headline": not more, "uses_truth": score.uses_truth}
