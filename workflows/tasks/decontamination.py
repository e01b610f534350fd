"""The benchmarks whose text must stay out of a dataset."""

import numpy as np

from datagen import keyed
from datagen.benchmarks.overlap import runs_of, too_short
from workflows.configs import DecontaminationOptions
from workflows.data import benchmarks
from workflows.terminal import say


def forbidden_runs(config: DecontaminationOptions) -> np.ndarray | None:
    if not config.decontaminate:
        return None
    named = [benchmarks.load(name, path, config) for name, path in benchmarks.parse(config.decontaminate).items()]
    for each in named:
        if short := sum(too_short(item, config.overlap_chars) for item in each.reading.items):
            say(f"warning: {short:,} items of {each.name} are under --overlap-chars, so copies of them may be kept")
    return runs_of((item for each in named for item in each.reading.items), config.overlap_chars)


def fingerprints(runs: np.ndarray | None) -> dict[str, str]:
    # The hashes are as good as random, so their sum, which wraps around, tells one set from another.
    return {} if runs is None else {"--decontaminate": keyed.digest(len(runs), runs.sum())}
