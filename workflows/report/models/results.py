"""What each compared setting scored, read from a folder of predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from datagen.benchmarks.catalog import DOMAINS
from datagen.errors import UserError
from datagen.tasks.names import TASKS
from workflows.report import intervals
from workflows.report.intervals import Estimate, Sample
from workflows.report.measures import ACCURACY, Rows
from workflows.report.models import measures
from workflows.report.models.measures import MACRO_F1, Measure
from workflows.report.models.quiz import samples as quiz_samples
from workflows.report.models.quiz.samples import Slice
from workflows.report.settings import OF_THE_METHOD, PLAIN_MIXTURE, TEXT, is_base, label_of, without_seed
from workflows.store.kinds import GENERAL, HELD_OUT, MANIFEST, MEAN, QUIZ, predictions_of
from workflows.store.location import Location

_TEXTLESS = ["id", "group", "choices", "answer", "picked", "correct"]


@dataclass
class Run:
    """One trial: a setting at one training seed."""

    name: str
    setting: dict[str, Any]
    error: str | None
    held_out: Rows = ()
    answers: dict[Measure, Rows] = field(default_factory=dict)  # for each benchmark and number of shots
    training: dict[str, Any] | None = None  # the adapter's manifest
    losses: list[float] = field(default_factory=list)
    tokens: int = 0  # that it trained on
    quiz: Rows = ()
    general: Rows = ()
    replies: Rows = ()  # freely generated; read only for the page
    open_book: dict[Measure, Rows] = field(default_factory=dict)  # as `answers`, with passages before each question

    @property
    def label(self) -> str:
        return label_of(self.setting)


@dataclass
class Result:
    """A setting, over those of its runs that did not fail."""

    setting: dict[str, Any]
    runs: list[Run]

    @property
    def is_base(self) -> bool:
        return is_base(self.setting)

    @property
    def label(self) -> str:
        return label_of(self.setting)

    @property
    def mean_m(self) -> float:
        start, end = self.setting["m"], self.setting.get("m_end")
        return start if end is None else round((start + end) / 2, 9)

    def answers(self, measure: Measure) -> list[Rows]:
        return [run.answers[measure] for run in self.runs]

    @cached_property
    def means(self) -> dict[Measure, list[Measure]]:
        """Each accuracy that is reported, with those it is the mean of. The last one is over everything."""
        scored = list(self.runs[0].answers)
        names = list(dict.fromkeys(str(each.benchmark) for each in scored))
        sets = {name: [name] for name in names}
        for name, members in (*DOMAINS.items(), (MEAN, names)):
            present = [each for each in names if each in members]
            if present and present not in sets.values():
                sets[name] = present
        counts: list[int | None] = list(dict.fromkeys(each.shots for each in scored))
        means = {
            Measure(ACCURACY, name, shots): [Measure(ACCURACY, each, shots) for each in members]
            for shots in counts
            for name, members in sets.items()
        }
        return means | ({Measure(ACCURACY, list(sets)[-1]): scored} if len(counts) > 1 else {})

    @cached_property
    def samples(self) -> dict[Measure, Sample]:
        single = {each: measures.accuracy(self.answers(each)) for each in self.runs[0].answers}
        means = {mean: intervals.pooled([single[each] for each in members]) for mean, members in self.means.items()}
        return measures.task_samples([run.held_out for run in self.runs]) | means

    @cached_property
    def estimates(self) -> dict[Measure, Estimate]:
        sentiment = (each for each in self.runs[0].answers if each.benchmark == "chabsa")
        f1 = {each._replace(metric=MACRO_F1): measures.macro_f1(self.answers(each)) for each in sentiment}
        return {measure: intervals.estimate(sample) for measure, sample in self.samples.items()} | f1

    @cached_property
    def quiz(self) -> dict[Slice, Sample]:
        return quiz_samples.of_runs([run.quiz for run in self.runs])

    @cached_property
    def general(self) -> dict[str | None, Sample]:
        return measures.general_samples([run.general for run in self.runs])

    @property
    def headlines(self) -> list[Measure]:
        """One measure of each metric."""
        chosen = {each.metric: each for each in reversed(self.estimates) if each.blank_length is None}
        if self.means:
            chosen[ACCURACY] = list(self.means)[-1]
        return [each for each in self.estimates if chosen[each.metric] == each]

    @property
    def of_tasks(self) -> list[Measure]:
        return [each for each in self.samples if not each.setting]

    def against(self, other: "Result", measure: Measure) -> Estimate:
        return intervals.difference(self.samples[measure], other.samples[measure])


def predictions(folder: Location, evaluator: str, trial: str, expected: int, columns: list[str] | None = None) -> Rows:
    stored = folder / f"predictions/{evaluator}/{trial}"
    rows = [row for part in stored.parts() for row in part.read_table(columns).to_pylist()] if expected else []
    if len(rows) != expected:
        raise UserError(f"{stored} has lost rows; run the command that made it again")
    return rows


def read_runs(folder: Location, facts: dict[str, Any]) -> list[Run]:
    counts = facts["counts"]
    runs = [Run(**trial) for trial in facts["trials"]]
    for run in runs:
        adapter = folder / "adapters" / run.name
        if (adapter / MANIFEST).is_file():
            run.training = (adapter / MANIFEST).read_json()
            steps = (adapter / "steps.json").read_json()
            run.losses, run.tokens = [step["loss"] for step in steps], sum(step.get("tokens", 0) for step in steps)
        if not run.error:
            run.held_out = predictions(folder, HELD_OUT, run.name, sum(counts.get(task, 0) for task in TASKS))
            run.quiz, run.general = (
                predictions(folder, each, run.name, counts.get(each, 0)) for each in (QUIZ, GENERAL)
            )
            for key, answers in (("benchmarks", run.answers), ("open_book", run.open_book)):
                for each in facts.get(key) or ():
                    name = predictions_of(each["name"], each["shots"], key == "open_book")
                    rows = predictions(folder, name, run.name, counts[name], _TEXTLESS)
                    answers[Measure(ACCURACY, each["name"], each["shots"])] = rows
    return runs


def by_setting(runs: list[Run]) -> list[Result]:
    results: dict[str, Result] = {}
    for run in runs:
        if not run.error:
            setting = without_seed(run.setting)
            results.setdefault(str(setting), Result(setting, [])).runs.append(run)
    return list(results.values())


def references(result: Result, results: list[Result]) -> dict[str, Result]:
    """What a trained setting is compared with: the base, m=0, plain mixing at its mean m, and plain text."""
    wanted: dict[str, dict[str, Any]] = {"base": {"arm": "base"}}
    if "m" in (own := result.setting):
        plain = own | {name: value for name, value in PLAIN_MIXTURE.items() if name in own}
        wanted |= {"m0": plain | {"m": 0}, "plain": plain | {"m": result.mean_m}}
    if not result.is_base and own.get("method") != TEXT:
        for text in (each.setting for each in results if each.setting.get("method") == TEXT):
            if all(own[name] == text[name] for name in (own.keys() & text.keys()) - OF_THE_METHOD):
                wanted.setdefault(TEXT, text)
    return {
        name: each
        for name, setting in wanted.items()
        for each in results
        if each.setting == setting and each is not result
    }


def entry(setting: dict[str, Any], metric: str, estimate: Estimate, headline: bool) -> dict[str, Any]:
    """Of summary.json."""
    return {"setting": setting, "metric": metric} | estimate._asdict() | {"headline": headline}


def summary(results: list[Result]) -> list[dict[str, Any]]:
    """The entries for held-out tasks and benchmarks."""

    def of(setting: dict[str, Any], measure: Measure, estimate: Estimate, headline: bool) -> dict[str, Any]:
        return entry(setting | measure.setting, measure.metric, estimate, headline)

    entries = []
    for result in results:
        headlines = result.headlines
        entries += [of(result.setting, each, value, each in headlines) for each, value in result.estimates.items()]
        for name, other in references(result, results).items():
            for each in (*result.means, *(result.of_tasks if name == "plain" else ())):
                gap = each._replace(metric=f"{each.metric}_vs_{name}")
                entries.append(of(result.setting, gap, result.against(other, each), each in headlines))
        for run in result.runs if len(result.runs) > 1 else ():
            alone = Result(run.setting, [run]).estimates
            entries += [of(run.setting, each, alone[each], False) for each in headlines]
    return entries
