"""The outcome in a few plain sentences, in English or Japanese."""

from collections import defaultdict
from collections.abc import Iterator

from datagen.benchmarks.items import LETTERS
from datagen.tasks.names import BLANK
from workflows.analysis import benchmarks as measures
from workflows.analysis.choice import Choice
from workflows.analysis.measures import ACCURACY, is_loss, reading
from workflows.analysis.results import Result, Run
from workflows.report.models.wording import ModelWords
from workflows.report.words import Words


class Verdict:
    def __init__(self, runs: list[Run], results: list[Result], choice: Choice | None, language: str) -> None:
        self._runs, self._results, self._choice, self._say = runs, results, choice, Words(language, "verdict")
        self._names = ModelWords(language)

    def sentences(self) -> list[str]:
        """The first is the headline."""
        if not self._results:
            said = [self._say("nothing")]
        elif len(self._runs) == 1 and not self._results[0].quoted:  # it only answered
            said = []
        elif len(self._runs) == 1:
            [result] = self._results
            values = (f"{self._metric(each.metric)} {result.estimates[each].value:.3f}" for each in result.quoted)
            model = self._names.model(result) if self._say.language == "ja" else result.label
            said = [self._say("scores", model=model, values=", ".join(values))]
        else:
            said = list(self._recommendation(self._choice) if self._choice else self._trade_off())
        return said + self.failures()

    def side_by_side(self) -> list[str]:
        """Each model against the first. None is picked, since no rows would be left to judge it."""
        first = self._results[0]
        overall = list(first.means)[-1]
        count = len({(each.benchmark, row["id"]) for each, rows in first.runs[0].answers.items() for row in rows})
        said = [self._say("side by side", count=count)]
        for result in self._results:
            parts = [self._say("accuracy", model=result.label, value=result.estimates[overall].value)]
            if result is not first and (gap := result.against(first, overall)).low is not None:
                parts += [self._say("gap", other=first.label, gap=gap, reading=self._say(reading(gap, overall.metric)))]
            said.append(self._say.joined(parts))
        return said + self.failures()

    def failures(self) -> list[str]:
        failed = [run.label for run in self._runs if run.error]
        return [self._say("failed", models="; ".join(failed))] if failed else []

    def caveats(self) -> list[str]:
        """Wherever the sentences quote a score on the training tasks."""
        metrics = [self._choice.metric] if self._choice else self._results[0].tabled if self._results else []
        return [self._say("format")] if any(map(self._task_of, metrics)) else []

    def warnings(self) -> Iterator[str]:
        scored = [run for run in self._runs if not run.error]
        stuck = defaultdict(list)
        for run in scored:
            for benchmark, rows in run.answers.items():
                if (place := measures.collapsed_on(rows)) is not None:
                    stuck[benchmark, place].append(run.label)
        for (benchmark, place), labels in sorted(stuck.items()):
            models = self._say("every model") if len(labels) == len(scored) > 1 else "; ".join(labels)
            yield self._say("collapsed", **benchmark.setting, place=place + 1, letter=LETTERS[place], models=models)

    def _recommendation(self, choice: Choice) -> Iterator[str]:
        metric, picked = self._metric(choice.metric), choice.subject
        if picked and choice.recommended.is_base:
            yield self._say("keep", metric=metric, why=self._say(f"why {choice.reading('base')}"))
        elif choice.metric == ACCURACY and (gain := choice.gaps.get("base")):
            own = choice.judged(choice.recommended).mean
            shares = {"own": own, "other": max(own - gain.value, 0)}
            yield self._say("use accuracy", model=self._subject(choice.recommended), **shares)
        else:
            yield self._say("use", metric=metric, model=self._subject(choice.recommended))
        if not picked:
            return
        yield self._say("picked", model=picked.label)
        gaps = {name: gap for name, gap in choice.gaps.items() if gap.low is not None}
        for name, gap in gaps.items():
            yield self._say("gap", other=self._say(name), gap=gap, reading=self._say(choice.reading(name)))
        if not gaps:
            yield self._say("too few")
        elif len(picked.runs) == 1 and choice.recommended is picked:
            yield self._say("one seed")
        task = self._task_of(choice.metric)
        if task and len({each.setting["m"] for each in self._results if "m" in each.setting}) > 1:
            yield self._say("one task", side=self._say("high" if task == BLANK else "low"))

    def _trade_off(self) -> Iterator[str]:
        yield self._say("no winner")
        base = next((each for each in self._results if each.is_base), None)
        for measure in (each for each in self._results[0].quoted if is_loss(each.metric)):
            best = min(self._results, key=lambda each: each.estimates[measure].value)
            beside = self._say("beside", value=base.estimates[measure].value) if base and base is not best else ""
            metric, value = self._metric(measure.metric), best.estimates[measure].value
            yield self._say("lowest", metric=metric, model=self._subject(best), value=value, base=beside)
        yield self._say("trade-off")

    def _task_of(self, metric: str) -> str | None:
        declared = self._results[0].tabled.get(metric)
        return declared.where.get("task") if declared else None

    def _subject(self, result: Result) -> str:
        if result.setting.get("method", "blanks") != "blanks":
            return self._names.model(result)
        return self._say("base") if result.is_base else result.label

    def _metric(self, metric: str) -> str:
        names = Words(self._say.language, "metrics")
        return names(metric) if metric in names else metric.replace("_", " ")
