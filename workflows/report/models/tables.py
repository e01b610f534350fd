"""The tables of the evaluators' own metrics, and of benchmarks."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from workflows.analysis import benchmarks as measures
from workflows.analysis.measures import ACCURACY, Measure
from workflows.analysis.open_book import figures as figures_of
from workflows.analysis.results import Result, references
from workflows.report.models import published
from workflows.report.tables import Cell, Table, as_markdown, estimate_cell, gap_cell

_REFERENCES = {"base": "the base", "m0": "m=0", "plain": "plain mixing", "text": "plain text training"}
_CSV_COLUMNS = [
    *("setting", "benchmark", "shots", "metric", "value", "low", "high", "n", "chance", "majority"),
    *("vs_base", "vs_base_low", "vs_base_high", "vs_m0", "vs_m0_low", "vs_m0_high", "pick_shares"),
    *("vs_plain", "vs_plain_low", "vs_plain_high"),
]


def declared(results: list[Result]) -> Iterator[Table]:
    """The metrics that evaluators declared, under the titles that they gave."""
    first, metrics = results[0].estimates, results[0].tabled
    for title in dict.fromkeys(each.table or "" for each in metrics.values()):
        own = [each for each in metrics.values() if each.table == title]
        overall = [Measure(each.name) for each in own]
        heads = [Cell(each.metric, f"n={first[each].n:,}") for each in overall]
        yield Table(title, heads, _rows(results, overall))
        for metric in (each for each in own if each.by):
            parts = {each: each.part for each in first if each.metric == metric.name and each.part}
            columns = [Cell(str(value), f"n={first[each].n:,}") for each, (_, value) in parts.items()]
            yield Table(
                f"{metric.name} by {next(iter(parts.values()))[0]}", columns, _rows(results, [*parts]), folded=True
            )
        for name in dict.fromkeys(name for each in own for name in each.against):
            pairs = [(result, other) for result in results if (other := references(result, results).get(name))]
            if gaps := {one.label: [gap_cell(one.against(other, each)) for each in overall] for one, other in pairs}:
                spoken = "plain mixing at the same mean m" if name == "plain" else _REFERENCES[name]
                yield Table(f"Difference from {spoken} (* its interval leaves out zero)", heads, gaps)


def open_book(results: list[Result]) -> Iterator[Table]:
    heads = {ACCURACY: "open book", "accuracy_vs_closed_book": "less closed book", "accuracy_vs_base": "less the base"}
    for measure in results[0].runs[0].open_book if results else ():
        figures = {result.label: figures_of(results, result, measure) for result in results}
        names = [name for name in heads if any(name in each for each in figures.values())]
        rows = {
            label: [
                (estimate_cell if name == ACCURACY else gap_cell)(each[name]) if name in each else Cell("")
                for name in names
            ]
            for label, each in figures.items()
        }
        if names:
            title = f"Open book: {measure.benchmark}, {measure.shots}-shot (* its interval leaves out zero)"
            yield Table(title, [Cell(heads[name]) for name in names], rows)


def files(results: list[Result], tables: list[Table], first: Result | None = None) -> dict[str, bytes | None]:
    """The benchmarks' tables for use elsewhere."""
    return {
        "benchmarks.md": as_markdown(tables).encode() if tables else None,
        "benchmarks.csv": as_csv(results, first).encode("utf-8-sig") if tables else None,  # Excel needs the BOM
    }


def benchmarks(results: list[Result], with_published: bool = False) -> Iterator[Table]:
    first = results[0]
    for shots in dict.fromkeys(each.shots for each in first.runs[0].answers):
        shown = [each for each in first.estimates if each.shots == shots]
        accuracies = [each for each in shown if each.metric == ACCURACY]
        single = [each for each in accuracies if each in first.runs[0].answers]
        heads = {each: Cell(_heading(first, each), f"n={first.estimates[each].n:,}") for each in shown}
        levels = {
            name: [Cell(f"{_levels(first, each)[name]:.3f}" if each in accuracies else "") for each in shown]
            for name in ("chance", "majority")
        }
        papers = _published(first, shown) if with_published else {}
        yield Table(f"Accuracy, {shots}-shot", list(heads.values()), levels | _rows(results, shown) | papers)
        for name, spoken in _REFERENCES.items():
            pairs = [(result, other) for result in results if (other := references(result, results).get(name))]
            if rows := {one.label: [gap_cell(one.against(other, each)) for each in accuracies] for one, other in pairs}:
                title = f"Difference from {spoken}, {shots}-shot (* its interval leaves out zero)"
                yield Table(title, [heads[each] for each in accuracies], rows, folded=True)
        picks = {result.label: [Cell(_picks(result, each)) for each in single] for result in results}
        title = f"How often each choice was picked, in percent, {shots}-shot"
        yield Table(title, [heads[each] for each in single], picks, folded=True)


def against_the_first(results: list[Result]) -> Iterator[Table]:
    first, *others = results
    for shots in dict.fromkeys(each.shots for each in first.runs[0].answers) if others else ():
        shown = [each for each in first.means if each.shots == shots]
        heads = [Cell(_heading(first, each), f"n={first.estimates[each].n:,}") for each in shown]
        rows = {one.label: [gap_cell(one.against(first, each)) for each in shown] for one in others}
        yield Table(f"Difference from {first.label}, {shots}-shot (* its interval leaves out zero)", heads, rows)


def as_csv(results: list[Result], first: Result | None = None) -> str:
    """A row for each setting, benchmark and number of shots. No cell of text can begin as a formula does."""
    text = io.StringIO()
    has_text = any("text" in references(result, results) for result in results)
    more = ["text"] * has_text + ["first"] * bool(first)
    writer = csv.DictWriter(text, _CSV_COLUMNS + [f"vs_{name}{end}" for name in more for end in ("", "_low", "_high")])
    writer.writeheader()
    for result in results:
        for measure in (each for each in result.estimates if each.benchmark):
            row: dict[str, Any] = {"setting": result.label, "metric": measure.metric, **measure.setting}
            row |= result.estimates[measure]._asdict()
            if measure in result.means:
                row |= _levels(result, measure)
                beside = {"first": first} if first and first is not result else {}
                for name, other in (references(result, results) | beside).items():
                    columns = (f"vs_{name}{end}" for end in ("", "_low", "_high"))
                    row |= zip(columns, result.against(other, measure), strict=False)
            if measure in result.runs[0].answers:
                row["pick_shares"] = " ".join(f"{each:.3f}" for each in measures.pick_shares(result.answers(measure)))
            writer.writerow({name: round(each, 6) if isinstance(each, float) else each for name, each in row.items()})
    return text.getvalue()


def _rows(results: list[Result], shown: list[Measure]) -> dict[str, list[Cell]]:
    return {result.label: [estimate_cell(result.estimates[each]) for each in shown] for result in results}


def _published(result: Result, shown: list[Measure]) -> dict[str, list[Cell]]:
    columns = [
        published.accuracies([str(one.benchmark) for one in result.means.get(each, [])], each.shots) for each in shown
    ]
    labels = dict.fromkeys(label for column in columns for label in column)
    return {label: [Cell(f"{each[label]:.3f}" if label in each else "") for each in columns] for label in labels}


def _heading(result: Result, measure: Measure) -> str:
    if measure.metric != ACCURACY:
        return f"{measure.benchmark} macro-F1"
    count = len(result.means[measure])
    return str(measure.benchmark) if count == 1 else f"{measure.benchmark} ({count} sets)"


def _levels(result: Result, measure: Measure) -> dict[str, float]:
    single = [result.runs[0].answers[each] for each in result.means[measure]]
    return {level.__name__: sum(map(level, single)) / len(single) for level in (measures.chance, measures.majority)}


def _picks(result: Result, benchmark: Measure) -> str:
    return " / ".join(f"{100 * each:.0f}" for each in measures.pick_shares(result.answers(benchmark)))
