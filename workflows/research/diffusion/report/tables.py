"""Orders down, settings across, as in the paper; also as CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from workflows.analysis import intervals
from workflows.report.tables import Cell, Table, estimate_cell, gap_cell
from workflows.research.diffusion import frontier
from workflows.research.diffusion.frontier import Saving
from workflows.research.diffusion.scores import (
    BLANK_ACCURACY,
    NEW,
    SEEN,
    USUAL,
    Score,
    against_base,
    against_margin,
    gap_closed,
    reference,
)

ORACLE_MARK = "†"
_MOST_SETTINGS_ACROSS, _MOST_CHARACTERS_ACROSS = 6, 100
_LENGTHS = {"true": "the true", "fixed": "a fixed", "free": "a free"}
_ANSWERS = {NEW: "new", SEEN: "seen", BLANK_ACCURACY: "all"}
_CSV_COLUMNS = ["dataset", "setting", "order", "uses_truth", "metric", "value", "low", "high", "n", "published"]
_COMPARISONS = {
    "Paired difference from the untuned base (* its interval leaves out zero)": against_base,
    "Paired difference from margin (* its interval leaves out zero)": against_margin,
    "Share that is closed of the gap from margin to gt-margin": gap_closed,
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "–": "--", ORACLE_MARK: r"$^\dagger$"}


def row_label(score: Score) -> str:
    return f"{score.order} {ORACLE_MARK}" if score.uses_truth else score.order


def full_label(score: Score) -> str:
    return f"{score.label} {ORACLE_MARK}" if score.uses_truth else score.label


def main(scores: list[Score]) -> list[Table]:
    """With one setting, every metric. With more, the headline of each: in a table for each kind of length."""
    first = scores[0]
    if len({each.column for each in scores}) == 1:
        shared = [metric for metric in first.estimates if all(metric in each.estimates for each in scores)]
        columns = [Cell(metric, f"n={first.estimates[metric].n:,}") for metric in shared]
        rows = {row_label(score): [estimate_cell(score.estimates[each]) for each in shared] for score in scores}
        if any(each.published is not None for each in scores):
            columns.insert(1, Cell("published", "LLaDA-8B"))
            for score in scores:
                rows[row_label(score)].insert(1, _published(score))
        return [Table("Unmask orders", columns, rows)]
    what = "Accuracy on new answers" if all(each.metric == NEW for each in scores) else "Accuracy"
    kinds = {name: [each for each in scores if each.length_kind == kind] for kind, name in _LENGTHS.items()}
    return [
        _crossed(f"{what} at {name} length", members, lambda each: estimate_cell(each.estimates[each.metric]), True)
        for name, members in kinds.items()
        if members
    ]


def new_and_seen(scores: list[Score]) -> Iterator[Table]:
    """Each planner beside margin and its own phrases, or else every setting."""
    apart = [each for each in scores if NEW in each.samples or SEEN in each.samples]
    planned = [each for each in apart if each.trial.planner]
    by_heads: dict[tuple[Cell, ...], dict[str, list[Cell]]] = {}  # merged runs may have other rows
    for score in planned or (apart if len({each.column for each in scores}) > 1 else []):
        metrics = [each for each in _ANSWERS if each in score.samples]
        heads = tuple(Cell(_ANSWERS[each], f"n={score.estimates[each].n:,}") for each in metrics)
        rows = by_heads.setdefault(heads, {})
        if score.by_phrases:
            # Its phrases are the same at every decode setting.
            owner = {name: each for name, each in score.setting.items() if name not in USUAL}
            label = replace(score, setting=owner | {"order": "phrases without the model"}).label
            rows[label] = [estimate_cell(intervals.estimate(score.by_phrases[each])) for each in metrics]
        margin = reference("margin", score, scores) if planned else None
        for shown in filter(None, [margin, score]):
            rows[full_label(shown)] = [estimate_cell(shown.estimates[each]) for each in metrics]
        if margin:
            rows[f"{score.label} less margin"] = [gap_cell(score.against(margin, each)) for each in metrics]
    for heads, rows in by_heads.items():
        yield Table("New and seen answers (* its interval leaves out zero)", list(heads), rows)


def of_frontier(scores: list[Score], saving: Saving | None) -> Table | None:
    """None where it would have one row."""
    shown = frontier.notable(scores, saving)
    if len(shown) < 2:
        return None
    first = shown[0]
    columns = [Cell("passes"), Cell(first.metric, f"n={first.estimates[first.metric].n:,}")]
    if saving:
        columns.append(Cell("less the best's", f"judging half, n={len(first.judging[0].groups):,}"))
    rows = {}
    for score in shown:
        cells = [Cell(f"{score.passes:.1f}"), estimate_cell(score.estimates[score.metric])]
        if saving:
            cells.append(Cell("") if score is saving.best else gap_cell(frontier.judged(score, saving.best)))
        rows[": ".join(filter(None, [saving and saving.role(score), score.label]))] = cells
    return Table("The frontier (* its interval leaves out zero)", columns, rows, folded=True)


def details(scores: list[Score]) -> Iterator[Table]:
    if len({each.column for each in scores}) > 1:
        for metric in dict.fromkeys(name for each in scores for name in list(each.estimates)[1:]):
            having = [each for each in scores if metric in each.estimates]
            yield _crossed(metric, having, lambda each, metric=metric: estimate_cell(each.estimates[metric]))  # type: ignore[misc]
    for title, compare in _COMPARISONS.items():
        cells = {each.label: gap_cell(gap) for each in scores if (gap := compare(each, scores))}
        if cells:
            yield _crossed(title, [each for each in scores if each.label in cells], partial(_cell_of, cells))
    by_heads: dict[tuple[Cell, ...], dict[str, list[Cell]]] = {}  # merged runs may have other rows
    for score in (each for each in scores if each.by_blank_length):
        heads = tuple(Cell(str(length), f"n={each.n:,}") for length, each in score.by_blank_length.items())
        by_heads.setdefault(heads, {})[full_label(score)] = list(map(estimate_cell, score.by_blank_length.values()))
    for heads, rows in by_heads.items():
        yield Table("Blank accuracy by characters in the word", list(heads), rows, folded=True)


def as_csv(scores: list[Score]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    for score in scores:
        setting = re.sub(r"^[=+@-]", r"'\g<0>", score.column)  # a folder's name must not become a formula
        for metric, estimate in score.estimates.items():
            figures = [round(each, 6) if isinstance(each, float) else each for each in estimate]
            published = score.published if metric == score.metric else None
            writer.writerow([score.dataset, setting, score.order, score.uses_truth, metric, *figures, published])
    return text.getvalue()


def as_latex(tables: list[Table]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^–†&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)

    def line(label: str, cells: list[Cell]) -> str:
        texts = (
            escaped(each.text) + (rf" {{\scriptsize ({escaped(each.detail)})}}" * bool(each.detail)) for each in cells
        )
        return " & ".join([escaped(label), *texts]) + r" \\"

    lines = [r"% Intervals are 95%. $^\dagger$ marks an oracle, which sees the truth."]
    for table in tables:
        lines += ["", f"% {table.title}", rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\hline"]
        lines += [line("", table.columns), r"\hline", *(line(*row) for row in table.rows.items())]
        lines += [r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _crossed(title: str, scores: list[Score], cell: Callable[[Score], Cell], is_main: bool = False) -> Table:
    heads: list[Cell] = []
    unnamed = "trained" if any(each.is_base for each in scores) else "default"
    rows: dict[str, list[Cell]] = {row_label(each): [] for each in sorted(scores, key=lambda each: each.uses_truth)}
    for column in dict.fromkeys(each.column for each in scores):
        members = {row_label(each): each for each in scores if each.column == column}
        first = next(iter(members.values()))
        size = f"n={first.estimates[first.metric].n:,}" + " new answers" * (first.metric == NEW)
        shown = {Cell(first.heading or unnamed, size * is_main): cell}
        if is_main and any(each.published is not None for each in members.values()):
            shown[Cell("published", "LLaDA-8B")] = _published
        heads += shown
        for label, cells in rows.items():
            cells += [make(members[label]) if label in members else Cell("") for make in shown.values()]
    table = Table(title, heads, rows, folded=not is_main)
    is_wide = len(heads) > _MOST_SETTINGS_ACROSS or sum(len(each.text) for each in heads) > _MOST_CHARACTERS_ACROSS
    return _turned(table) if is_wide and len({each.text for each in heads}) == len(heads) else table


def _turned(table: Table) -> Table:
    """Settings down, orders across. They all have the same rows, unless runs were merged."""
    sizes = {each.detail for each in table.columns}
    shared = sizes.pop() if len(sizes) == 1 else ""
    labels = (each.text if each.detail == shared else f"{each.text}, {each.detail}" for each in table.columns)
    rows = {label: list(cells) for label, *cells in zip(labels, *table.rows.values(), strict=True)}
    return table._replace(columns=[Cell(order, shared) for order in table.rows], rows=rows)


def _cell_of(cells: dict[str, Cell], score: Score) -> Cell:
    return cells[score.label]


def _published(score: Score) -> Cell:
    return Cell("" if score.published is None else f"{score.published:.3f}")
