"""The tables of free answers, and the answers themselves for the page and the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from workflows.analysis import answers
from workflows.analysis.answers import ANSWER_ACCURACY, OTHER, QUIZ_FREE, SCORED, TAUGHT, TRAINED, UNANSWERABLE, UNKNOWN
from workflows.analysis.measures import Measure
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import Result
from workflows.report.models.wording import ModelWords
from workflows.report.tables import Cell, Table, estimate_cell, gap_cell

_TITLES = {ANSWER_ACCURACY: "Free answers to your questions", QUIZ_FREE: "Free answers to held-back questions"}
_PARTS = {
    ("passages", TAUGHT): "trials' passages",
    ("passages", OTHER): "other passages",
    ("passages", UNKNOWN): "passage not found",
    ("passages", "all"): "all passages",
    ("questions", TRAINED): "trained (apart)",
    ("questions", UNANSWERABLE): "no answer (apart)",
}
_PRINTED, _REPLY_CHARS = 5, 60


class Answers(NamedTuple):
    """Each question as the models answered it. The last model is the one whose answers are called right or wrong."""

    models: list[Result]
    questions: list[tuple[Mapping[str, Any], ...]]

    @property
    def sections(self) -> dict[str, list[tuple[Mapping[str, Any], ...]]]:
        found: dict[str, list[tuple[Mapping[str, Any], ...]]] = {"right": [], "wrong": [], "apart": []}
        for rows in self.questions:
            found["apart" if rows[-1]["kind"] != SCORED else "right" if rows[-1]["correct"] else "wrong"].append(rows)
        return found


def tables(outcome: Outcome) -> Iterator[Table]:
    results, base = outcome.results, outcome.base
    for metric in answers.METRICS:
        names = (metric, answers.F1[metric])
        shown = {each: found for one in results for each, found in one.estimates.items() if each.metric in names}
        if not shown:
            continue
        heads = [Cell(_heading(each), f"n={found.n:,}") for each, found in shown.items()]
        rows = {
            one.label: [estimate_cell(one.estimates[each]) if each in one.estimates else Cell("") for each in shown]
            for one in results
        }
        if base and len(results) > 1 and Measure(metric) in shown:
            heads.append(Cell("less the base"))
            for one in results:
                rows[one.label].append(Cell("") if one is base else gap_cell(one.against(base, Measure(metric))))
        yield Table(_TITLES[metric], heads, rows)


def of_outcome(outcome: Outcome) -> Answers | None:
    """The questions that the verdict rests on, or else any. In their seeded order, those that were taught first."""
    models = [each for each in (outcome.base, outcome.subject) if each] or outcome.results[:1]
    metrics = [*outcome.answered, *answers.METRICS]
    if not (metric := next((each for each in metrics if models and models[-1].runs[0].free.get(each)), None)):
        return None

    def place(rows: tuple[Mapping[str, Any], ...]) -> tuple[bool, bool]:
        return rows[0]["kind"] != SCORED, not models[-1].is_final and rows[0]["passages"] != TAUGHT

    # The base may have further rows, at the end, which only the final model was asked too.
    return Answers(models, sorted(zip(*(each.runs[0].free[metric] for each in models), strict=False), key=place))


def printed(found: Answers, say: ModelWords) -> list[str]:
    """The first few, whatever their answers."""
    lines = ["", say("examples")]
    for rows in found.questions[:_PRINTED]:
        lines += [" ".join(rows[0]["prompt"].split()), f"  {say('truth')}: {truth(rows[0], say)}"]
        for model, row in zip(found.models, rows, strict=True):
            lines.append(f"  {'✓' if row['correct'] else '✗'} {say.replier(model)}: {reply(row)}")
    return lines


def truth(row: Mapping[str, Any], say: ModelWords) -> str:
    return " / ".join(" ".join(each.split()) for each in row["answers"]) or say("not said")


def reply(row: Mapping[str, Any]) -> str:
    """On one line. A reply that was stopped may end within a character."""
    text = row["reply"].strip().replace("\ufffd", "…").replace("\n", " ↵ ")
    return text if len(text) <= _REPLY_CHARS or row["correct"] else text[:_REPLY_CHARS] + "…"


def _heading(measure: Measure) -> str:
    if measure.part and measure.metric not in answers.METRICS:
        return f"F1, {_PARTS[measure.part]}"
    return _PARTS.get(measure.part, measure.part[1]) if measure.part else measure.metric
