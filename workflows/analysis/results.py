"""What each compared setting scored, read from a folder of predictions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from datagen.benchmarks.catalog import DOMAINS
from datagen.errors import UserError
from workflows.analysis import answers as free_answers
from workflows.analysis import benchmarks, intervals, metrics
from workflows.analysis import quiz as quiz_samples
from workflows.analysis.answers import ANSWER_ACCURACY, QUIZ_FREE
from workflows.analysis.benchmarks import MACRO_F1
from workflows.analysis.intervals import Estimate, Sample
from workflows.analysis.measures import ACCURACY, GENERAL_LOSS, Measure, Rows
from workflows.analysis.quiz import Slice
from workflows.analysis.settings import OF_THE_METHOD, PLAIN_MIXTURE, TEXT, is_base, label_of, without_seed
from workflows.store import folders
from workflows.store.kinds import FINAL, FREE, FREE_REST, MEAN, QUIZ, predictions_of, through_ask
from workflows.store.location import Location
from workflows.store.records import Metric, Scoring, TrainingManifest

REPEATS = Measure(ACCURACY, part=("questions", free_answers.TRAINED))
_TEXTLESS = ["id", "group", "choices", "answer", "picked", "correct"]


@dataclass
class Run:
    """One trial: a setting at one training seed."""

    name: str
    setting: dict[str, Any]
    error: str | None
    predictions: dict[str, Rows] = field(default_factory=dict)  # by evaluator, but for the benchmarks
    metrics: Sequence[Metric] = ()  # that those evaluators declared
    answers: dict[Measure, Rows] = field(default_factory=dict)  # for each benchmark and number of shots
    training: TrainingManifest | None = None
    losses: list[float] = field(default_factory=list)
    tokens: int = 0  # that it trained on
    open_book: dict[Measure, Rows] = field(default_factory=dict)  # as `answers`, with passages before each question
    free: dict[str, Rows] = field(default_factory=dict)  # free answers, by their metric
    asked: dict[str, Rows] = field(default_factory=dict)  # the same questions, through `anaume ask`
    repeats: list[Mapping[str, Any]] = field(default_factory=list)  # with choices, and matching a training question
    is_served: bool = False

    @property
    def label(self) -> str:
        return label_of(self.setting)

    def rows(self, evaluator: str) -> Rows:
        return self.predictions.get(evaluator, ())


@dataclass
class Result:
    """A setting, over those of its runs that did not fail."""

    setting: dict[str, Any]
    runs: list[Run]

    @property
    def is_base(self) -> bool:
        return is_base(self.setting)

    @property
    def is_final(self) -> bool:
        """Whether it is the picked setting, trained again on every passage."""
        return bool(self.setting.get(FINAL))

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
        single = {each: benchmarks.accuracy(self.answers(each)) for each in self.runs[0].answers}
        means = {mean: intervals.pooled([single[each] for each in members]) for mean, members in self.means.items()}
        declared: dict[Measure, Sample] = {}
        for metric in self.runs[0].metrics:
            declared |= metrics.samples_of(metric, [run.rows(metric.evaluator) for run in self.runs])
        for name in self.runs[0].free:
            declared |= free_answers.samples_of(name, [run.free[name] for run in self.runs])
        if self.runs[0].repeats:
            declared[REPEATS] = benchmarks.accuracy([run.repeats for run in self.runs])
        return declared | means

    @cached_property
    def estimates(self) -> dict[Measure, Estimate]:
        sentiment = (each for each in self.runs[0].answers if each.benchmark == "chabsa")
        f1 = {each._replace(metric=MACRO_F1): benchmarks.macro_f1(self.answers(each)) for each in sentiment}
        return {measure: intervals.estimate(sample) for measure, sample in self.samples.items()} | f1

    @cached_property
    def quiz(self) -> dict[Slice, Sample]:
        return quiz_samples.of_runs([run.rows(QUIZ) for run in self.runs])

    @property
    def general(self) -> dict[str, Sample]:
        """The loss on general text, by language."""
        parts = {
            each.part[1]: sample for each, sample in self.samples.items() if each.metric == GENERAL_LOSS and each.part
        }
        return dict(sorted(parts.items(), reverse=True))

    @property
    def tabled(self) -> dict[str, Metric]:
        """The declared metrics that the report shows, and that can pick a winner."""
        return {each.name: each for each in self.runs[0].metrics if each.table and Measure(each.name) in self.samples}

    @property
    def headlines(self) -> list[Measure]:
        """One measure of each metric."""
        chosen = {each.metric: each for each in reversed(self.estimates) if not each.part}
        if self.means:
            chosen[ACCURACY] = list(self.means)[-1]
        return [each for each in self.estimates if chosen.get(each.metric) == each]

    @property
    def quoted(self) -> list[Measure]:
        """The headlines that a verdict may quote."""
        return [each for each in self.headlines if each.benchmark or each.metric in self.tabled]

    def against(self, other: "Result", measure: Measure) -> Estimate:
        return intervals.difference(self.samples[measure], other.samples[measure])


def predictions(folder: Location, evaluator: str, trial: str, expected: int, columns: list[str] | None = None) -> Rows:
    stored = folder / f"predictions/{evaluator}/{trial}"
    rows = [row for part in stored.parts() for row in part.read_table(columns).to_pylist()] if expected else []
    if len(rows) != expected:
        raise UserError(f"{stored} has lost rows; run the command that made it again")
    return rows


def read_runs(folder: Location, scoring: Scoring, only: Collection[str] | None = None) -> list[Run]:
    """`only` names the evaluators to read, if not all."""
    counts, runs = scoring.counts, []
    wanted = {QUIZ, *(each.evaluator for each in scoring.metrics)} & {*(counts if only is None else only)}
    for trial in scoring.trials:
        runs.append(run := Run(trial.name, trial.setting, trial.error, metrics=scoring.metrics, is_served=trial.served))
        adapter = folder / "adapters" / run.name
        if isinstance(training := folders.manifest_of(adapter), TrainingManifest):
            steps = (adapter / "steps.json").read_json()
            run.training, run.losses = training, [step["loss"] for step in steps]
            run.tokens = sum(step.get("tokens", 0) for step in steps)
        if run.error:
            continue
        run.predictions = {name: predictions(folder, name, run.name, counts[name]) for name in sorted(wanted)}
        _read_choices(run, folder, scoring, only)
        for metric, names in _free_evaluators(scoring, run.setting).items():
            for found, own in ((run.free, names), (run.asked, list(map(through_ask, names)))):
                read = (name for name in own if name in counts and (only is None or name in only))
                if rows := [row for name in read for row in predictions(folder, name, run.name, counts[name])]:
                    found[metric] = rows
    return runs


def _read_choices(run: Run, folder: Location, scoring: Scoring, only: Collection[str] | None) -> None:
    repeats = {each for record in scoring.benchmarks for each in record.repeats}
    for records, answers in ((scoring.benchmarks, run.answers), (scoring.open_book, run.open_book)):
        for each in records:
            name = predictions_of(each.name, each.shots, answers is run.open_book)
            if each.free or (only is not None and name not in only):
                continue
            rows = predictions(folder, name, run.name, scoring.counts[name], _TEXTLESS)
            if untrained := [row for row in rows if row["id"] not in repeats]:
                answers[Measure(ACCURACY, each.name, each.shots)] = untrained
            if answers is run.answers:
                run.repeats += [row for row in rows if row["id"] in repeats]


def _free_evaluators(scoring: Scoring, setting: dict[str, Any]) -> dict[str, list[str]]:
    own = [predictions_of(each.name, each.shots) for each in scoring.benchmarks if each.free]
    return {ANSWER_ACCURACY: own, QUIZ_FREE: [FREE, FREE_REST] if is_base(setting) or setting.get(FINAL) else [FREE]}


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
