"""Which model won, if any, said in a few plain sentences."""

from datagen.tasks.schema import BLANK
from workflows import metrics
from workflows.report.results import Result, measured


def winner(results: list[Result], metric: str | None) -> Result | None:
    ranked = _ranked(results, metric) if metric else []
    return ranked[0] if ranked else None


def sentences(results: list[Result], metric: str | None) -> list[str]:
    """The first is the headline."""
    scored = [result for result in results if not result.error]
    if not scored:
        said = ["Nothing was scored."]
    elif len(results) == 1:
        values = (f"{_spoken(name)} {estimate.value:.3f}" for name, estimate in scored[0].estimates.items())
        said = [f"The {scored[0].label} scores: {', '.join(values)}."]
    else:
        said = _with_a_metric(scored, metric) if metric else _trade_off(scored)
    if failed := [result.label for result in results if result.error]:
        said.append(f"Failed, and so not compared: {'; '.join(failed)}. The same command tries again.")
    return said


def _with_a_metric(results: list[Result], metric: str) -> list[str]:
    best, *rest = _ranked(results, metric)
    said = [f"Winner by {_spoken(metric)}: {_subject(best)} ({best.estimates[metric].value:.3f})."]
    said += [_compared(best, rival, metric) for place, rival in enumerate(rest) if place == 0 or rival.is_base]
    said.append("It was picked on these same rows, so its lead is flattered.")
    if len({result.setting["m"] for result in results if not result.is_base}) > 1:
        side = "high" if metrics.TASK_OF_METRIC[metric] == BLANK else "low"
        said.append(f"This metric measures one of the two training tasks, and so favours a {side} m.")
    return said


def _trade_off(results: list[Result]) -> list[str]:
    said = ["No winner is named, because no --metric was given."]
    base = next((result for result in results if result.is_base), None)
    for metric in filter(metrics.is_loss, measured(results)):
        best = _ranked(results, metric)[0]
        against = f", against {base.estimates[metric].value:.3f} for the base" if base and base is not best else ""
        said.append(f"Lowest {_spoken(metric)}: {_subject(best)} ({best.estimates[metric].value:.3f}{against}).")
    said.append("Each task's loss favours the mixture with more of that task, so neither can choose m by itself.")
    return said


def _compared(best: Result, rival: Result, metric: str) -> str:
    gap = metrics.difference(best.observations[metric], rival.observations[metric])
    start = f"Against {_subject(rival)}: {gap.value:+.3f}"
    if gap.low is None or gap.high is None:
        return f"{start}, on a single passage, which shows nothing."
    reading = "no detectable difference" if gap.low <= 0 <= gap.high else "a detectable difference"
    return f"{start} (95% interval {gap.low:+.3f} to {gap.high:+.3f}), {reading}."


def _ranked(results: list[Result], metric: str) -> list[Result]:
    """Best first. A tie goes to the base, which costs no training."""
    sign = 1 if metrics.is_loss(metric) else -1
    scored = (result for result in results if metric in result.estimates)
    return sorted(scored, key=lambda result: (sign * result.estimates[metric].value, not result.is_base))


def _subject(result: Result) -> str:
    return "the untuned base" if result.is_base else result.label


def _spoken(metric: str) -> str:
    return metric.replace("_", " ")
