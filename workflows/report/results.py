"""What each compared model scored."""

from dataclasses import dataclass, field
from typing import Any

from datagen.errors import UserError
from workflows import flags, metrics
from workflows.metrics import Estimate, Observations
from workflows.outputs import MANIFEST
from workflows.storage import Location


@dataclass
class Result:
    name: str
    setting: dict[str, Any]
    error: str | None
    predictions: list[dict[str, Any]] = field(default_factory=list)
    observations: dict[str, Observations] = field(default_factory=dict)
    estimates: dict[str, Estimate] = field(default_factory=dict)
    by_length: dict[int, Estimate] = field(default_factory=dict)
    training: dict[str, Any] | None = None  # the adapter's manifest
    losses: list[float] = field(default_factory=list)

    @property
    def is_base(self) -> bool:
        return self.name == "base"

    @property
    def label(self) -> str:
        return self.setting.get("arm") or label_of(self.setting)


def label_of(setting: dict[str, Any]) -> str:
    return ", ".join(f"{name}={'+'.join(flags.words(value))}" for name, value in setting.items())


def read_results(folder: Location, facts: dict[str, Any]) -> list[Result]:
    results = [Result(**trial) for trial in facts["trials"]]
    for result in results:
        adapter = folder / "adapters" / result.name
        if (adapter / MANIFEST).is_file():
            result.training = (adapter / MANIFEST).read_json()
            result.losses = [step["loss"] for step in (adapter / "steps.json").read_json()]
        if result.error:
            continue
        stored = folder / "predictions" / result.name
        result.predictions = [row for part in stored.parts() for row in part.read_table().to_pylist()]
        if len(result.predictions) != sum(facts["counts"].values()):
            raise UserError(f"{stored} has lost rows; run the command that made it again")
        result.observations, by_length = metrics.observe(result.predictions)
        for metric, values in result.observations.items():
            result.estimates[metric] = metrics.estimate(values, is_share=not metrics.is_loss(metric))
        result.by_length = {length: metrics.estimate(values, is_share=True) for length, values in by_length.items()}
    return results


def measured(results: list[Result]) -> list[str]:
    return [metric for metric in metrics.TASK_OF_METRIC if any(metric in result.estimates for result in results)]


def summary(results: list[Result]) -> list[dict[str, Any]]:
    entries = []
    for result in results:
        for metric, estimate in result.estimates.items():
            entries.append({"setting": result.setting, "metric": metric, **estimate._asdict(), "headline": True})
        for length, estimate in result.by_length.items():
            setting = result.setting | {"blank_length": length}
            entries.append({"setting": setting, "metric": "blank_accuracy", **estimate._asdict(), "headline": False})
    return entries


def text_table(results: list[Result]) -> str:
    names = measured(results)
    width = max(len(result.label) for result in results)
    lines = ["  ".join([" " * width, *names])]
    for result in results:
        cells = (f"{estimate.value:>{len(name)}.3f}" for name, estimate in result.estimates.items())
        lines.append("  ".join([result.label.ljust(width), *([f"failed: {result.error}"] if result.error else cells)]))
    return "\n".join(lines)
