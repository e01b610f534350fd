"""The paper's table, and for ProsQA its analyses."""

from collections import Counter
from collections.abc import Iterator

from datagen.problems.concepts import OUTCOMES
from workflows.analysis import intervals
from workflows.analysis.intervals import Sample
from workflows.report.tables import Cell, Table, estimate_cell, gap_cell
from workflows.research.coconut.scores import TOKENS, Score, reference


def main(scores: list[Score], dataset: str) -> Table:
    is_compared = any(reference(each, scores) for each in scores)
    is_published = scores[0].published(dataset) is not None
    columns = [Cell("thoughts"), Cell("accuracy", f"n={scores[0].estimate().n:,}"), Cell("tokens generated")]
    columns += [Cell("from coconut", "paired")] * is_compared
    columns += [Cell("published", "GPT-2")] * is_published
    rows = {}
    for score in scores:
        cells = [
            Cell(str(score.own_thoughts)),
            estimate_cell(score.estimate()),
            Cell(f"{score.sample(TOKENS).mean:.1f}"),
        ]
        if is_compared:
            cells.append(gap_cell(score.against(coconut)) if (coconut := reference(score, scores)) else Cell(""))
        rows[score.label] = cells + ([Cell(f"{score.published(dataset):.3f}")] if is_published else [])
    return Table("Arms" if len(scores) > 1 else "Problems", columns, rows)


def of_prosqa(scores: list[Score]) -> Iterator[Table]:
    outcomes, frontiers = {}, {}
    for score in scores:
        for thoughts, rows in score.runs[0].items():
            label = f"{score.label}, k={thoughts}" if len(score.counts) > 1 else score.label
            if kinds := Counter(row["outcome"] for row in rows if row["outcome"]):
                outcomes[label] = [Cell(f"{kinds[each] / kinds.total():.2f}") for each in OUTCOMES]
            if asked := [row for row in rows if row["frontier"]]:
                frontiers[label] = [Cell(str(len(asked))), *_frontier([row["frontier"] for row in asked])]
    if outcomes:
        yield Table("Kinds of reply after k thoughts", list(map(Cell, OUTCOMES)), outcomes)
    if frontiers:
        names = ("items", "nodes", "on the way to the target", "elsewhere on the frontier", "the likeliest node")
        yield Table("Probability of the frontier's nodes after k thoughts", list(map(Cell, names)), frontiers)


def _frontier(frontiers: list[list[dict]]) -> list[Cell]:
    on_the_way, elsewhere = (
        [sum(node["probability"] for node in nodes if node["leads_to_target"] == leads) for nodes in frontiers]
        for leads in (True, False)
    )
    likeliest = [max(node["probability"] for node in nodes) for nodes in frontiers]
    items = list(map(str, range(len(frontiers))))
    cells = [Cell(f"{sum(map(len, frontiers)) / len(frontiers):.1f}")]
    for chances in (on_the_way, elsewhere, likeliest):
        mean = intervals.estimate(Sample.of([chances], items, False))
        if mean.low is not None and mean.high is not None:
            mean = mean._replace(low=max(mean.low, 0.0), high=min(mean.high, 1.0))
        cells.append(estimate_cell(mean))
    return cells
