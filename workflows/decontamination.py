"""The benchmarks whose text must stay out of a dataset."""

import numpy as np

from datagen import keyed
from datagen.benchmarks.overlap import runs_of
from workflows import benchmarks
from workflows.configs import DecontaminationOptions


def forbidden_runs(config: DecontaminationOptions) -> np.ndarray | None:
    if not config.decontaminate:
        return None
    named = [benchmarks.load(name, path, config) for name, path in benchmarks.parse(config.decontaminate).items()]
    return runs_of((item for each in named for item in each.reading.items), config.overlap_chars)


def fingerprints(runs: np.ndarray | None) -> dict[str, str]:
    # The hashes are as good as random, so their sum, which wraps around, tells one set from another.
    return {} if runs is None else {"--decontaminate": keyed.digest(len(runs), runs.sum())}
