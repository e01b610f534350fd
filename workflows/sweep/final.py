"""--final: once the trials have picked a setting on some passages, it is trained again on all of them."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import replace

from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import TrainingManifest
from workflows.trials.training import Trial


def trial_of(picked: Trial, growth: float) -> Trial:
    """Its budget grows with the passages, so that each is taught as well as in the trial. Epochs do so anyway."""
    budget = {
        name: math.ceil(size * growth) for name in ("tokens", "examples") if (size := getattr(picked.config, name))
    }
    return Trial(picked.changes, replace(picked.config, **budget), is_final=True)


def manifests_of(folder: Location, trials: Iterable[Trial]) -> list[TrainingManifest]:
    """Of those that have been trained."""
    found = (folders.manifest_of(folder / f"adapters/{trial.name}") for trial in trials)
    return [each for each in found if isinstance(each, TrainingManifest)]


def passages_met(trained: Iterable[TrainingManifest]) -> int:
    """By the trial that met the fewest."""
    return min((each.passages.met for each in trained if each.passages), default=0)


def minutes(trained: Iterable[TrainingManifest], growth: float) -> float | None:
    """At the trials' own speed."""
    seconds = [each.seconds for each in trained if each.seconds]
    return round(statistics.median(seconds) * growth / 60, 1) if seconds else None
