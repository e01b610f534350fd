"""The tables of the quiz and of general text. They use every item, of both halves."""

from collections import Counter
from collections.abc import Iterator

from workflows.analysis import intervals
from workflows.analysis.finding import Finding
from workflows.analysis.intervals import Sample
from workflows.analysis.outcome import Outcome
from workflows.analysis.quiz import CHANCE, GAPS, HELD_OUT, METRICS, TRAINED, Slice, main_group
from workflows.analysis.results import Result, references
from workflows.report.tables import Cell, Table, estimate_cell, gap_cell
from workflows.store.kinds import QUIZ

_DOCUMENTS = 40
_STAR = "(* its interval leaves out zero)"
_GROUPS = {TRAINED: "trained", HELD_OUT: "held-out"}
_LANGUAGES = {"ja": "Japanese", "en": "English"}


def quiz(outcome: Outcome, shows_sources: bool) -> Iterator[Table]:
    if not outcome.parts:
        return
    first = outcome.results[0].quiz
    group = main_group(first)
    whole = [part for passages in _GROUPS for metric in METRICS if (part := Slice(metric, passages)) in first]
    gaps = [part for metric in METRICS for gap in GAPS if (part := Slice(metric, group, gap=gap)) in first]
    yield _scores(outcome, "Corpus quiz: the share of right answers", whole)
    for name, spoken in (("base", "the base"), ("text", "plain text training")):
        pairs = [(one, other) for one in outcome.results if (other := references(one, outcome.results).get(name))]
        rows = {
            one.label: [gap_cell(intervals.difference(one.quiz[each], other.quiz[each])) for each in whole]
            for one, other in pairs
        }
        if rows:
            title = f"Corpus quiz: difference from {spoken} {_STAR}"
            yield Table(title, _heads(first, whole), rows, folded=name == "text")
    yield from _beyond_held_out(outcome)
    title = f"Gaps early and late in their {_GROUPS[group]} passage; only what follows tells an early one"
    yield _scores(outcome, title, gaps)._replace(folded=True)
    yield _documents(outcome, group, shows_sources)


def general(outcome: Outcome) -> Iterator[Table]:
    if not outcome.results or not (first := outcome.results[0].general):
        return
    names = list(first)
    rows = {}
    for result in outcome.results:
        gaps = {} if result.is_base else outcome.forgetting(result)
        rows[result.label] = [estimate_cell(intervals.estimate(result.general[name])) for name in names]
        rows[result.label] += [gap_cell(gaps[name]) if name in gaps else Cell("") for name in names]
    heads = [Cell(_LANGUAGES.get(name, name), f"n={len(first[name].groups):,}") for name in names]
    heads += [Cell(f"{each.text} less the base") for each in heads]
    width = len(heads) if outcome.base and outcome.trained else len(names)
    title = f"Forgetting: loss on general text, where lower is better {_STAR}"
    yield Table(title, heads[:width], {label: cells[:width] for label, cells in rows.items()})


def _heads(samples: dict[Slice, Sample], parts: list[Slice]) -> list[Cell]:
    return [
        Cell(f"{_format(each.metric)}, {each.gap or _GROUPS[each.passages]}", f"n={len(samples[each].groups):,}")
        for each in parts
    ]


def _format(metric: str) -> str:
    return metric.removeprefix("quiz_")


def _scores(outcome: Outcome, title: str, parts: list[Slice]) -> Table:
    scored = {result.label: result.quiz for result in outcome.results}
    scored |= {"ceiling": outcome.ceiling} if outcome.ceiling else {}
    rows = {"chance": [Cell(f"{CHANCE:.3f}")] * len(parts)}
    for label, samples in scored.items():
        rows[label] = [
            estimate_cell(intervals.estimate(samples[each], few_groups=True)) if each in samples else Cell("")
            for each in parts
        ]
    return Table(title, _heads(outcome.results[0].quiz, parts), rows)


def _beyond_held_out(outcome: Outcome) -> Iterator[Table]:
    if not (outcome.base and outcome.quiz):
        return
    parts, rows = [each for each in map(Slice, METRICS) if each in outcome.base.quiz], {}
    for result in outcome.trained:
        gaps = [Finding(result, outcome.base, each, outcome.quiz.passages).beyond_held_out for each in parts]
        if any(gaps):
            rows[result.label] = [gap_cell(each) if each else Cell("") for each in gaps]
    if rows:
        title = f"Gain on trained passages less the gain on held-out ones {_STAR}"
        yield Table(title, [Cell(_format(each.metric)) for each in parts], rows, folded=True)


def _documents(outcome: Outcome, group: str, shows_sources: bool) -> Table:
    """Too few items for intervals, so they are counts. A file's name may say as much as its text."""
    shown = outcome.shown
    items = {row["id"]: row for row in shown[0].runs[0].rows(QUIZ) if row["passages"] == group}.values()
    sizes = Counter(row["doc_id"] for row in items)
    sources = {row["doc_id"]: row["source"] for row in sorted(items, key=lambda row: row["source"], reverse=True)}
    largest = sorted(sizes, key=lambda each: (-sizes[each], sources[each]))[:_DOCUMENTS]
    columns = [(part.metric, result, _right(result, part.metric, group)) for part in outcome.parts for result in shown]
    rows = {
        f"{number}. {sources[each] if shows_sources else 'document'}": [
            Cell(f"{round(right[each] / len(result.runs), 1):g}/{sizes[each]}") for _, result, right in columns
        ]
        for number, each in enumerate(largest, 1)
    }
    some = f", the {len(largest)} of {len(sizes):,} with the most items" if len(sizes) > len(largest) else ""
    heads = [Cell(_format(metric), result.label) for metric, result, _ in columns]
    return Table(f"Right answers on {_GROUPS[group]} passages by document{some}", heads, rows, folded=True)


def _right(result: Result, metric: str, group: str) -> Counter[str]:
    rows = (row for run in result.runs for row in run.rows(QUIZ) if row["correct"])
    return Counter(row["doc_id"] for row in rows if (row["format"], row["passages"]) == (_format(metric), group))
