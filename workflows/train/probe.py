"""For a dry run: times a few real training steps in this process, as a worker would take them."""

import contextlib
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import try_to_load_from_cache
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME

from mdlm import notes
from mdlm.backbones.loading import Backbone, Model
from mdlm.causal.rendering import Example
from mdlm.training import loop
from workflows.runtime.executor import cluster_address
from workflows.runtime.local import as_a_trainer
from workflows.runtime.placement import Placement
from workflows.store.location import Location
from workflows.train.forecast import Forecast

clock = time.perf_counter
_SECONDS, _MOST_STEPS = 8, 5  # it ends with the step that reaches either
_LONGEST_STEP = 15  # seconds, as calculated; a longer one is timed on a part of its batch
_MOST_WEIGHTS = 500_000_000  # that are downloaded unasked, which is 1 GB in 16 bits


class Timing(NamedTuple):
    loading: float  # seconds until the first step
    seconds_a_flop: float


def obstacle(forecast: Forecast, placement: Placement) -> str | None:
    """Why this run cannot be timed here, if it cannot."""
    config = forecast.setup.config
    if config.card:
        return f"--card {config.card} need not be at hand"
    if (cluster_address() and not config.local) or (placement.gpu and not torch.cuda.is_available()):
        return "the workers are those of a cluster"
    if config.shard or not forecast.fit.fits:
        return "the model may not fit one device"
    if forecast.flops_of(forecast.batches[0][:1]) * forecast.seconds_a_flop > 2 * _LONGEST_STEP:
        return "one example would take too long"
    backbone = forecast.setup.base.backbone
    if not _is_here(backbone) and backbone.skeleton().num_parameters() > _MOST_WEIGHTS:
        return "the model's weights are not on this machine"
    return None


def training(
    forecast: Forecast, placement: Placement, at_once: int = 1, then: Callable[[Model], None] | None = None
) -> Timing:
    """With `at_once` such runs on the machine. `then` is given the trained model, under the same conditions."""
    setup, batches = forecast.setup, _typical(forecast)[:_MOST_STEPS]
    config = replace(setup.config, lr=1e-9)  # the model stays the base, and cannot diverge
    first = [min(batches[0], key=len)]  # which bears all that is done only once
    if not _is_here(setup.base.backbone):
        setup.base.load(torch.device("cpu"))  # so that the download is not timed
    with as_a_trainer(), notes.told_to(lambda _: None):
        torch.set_num_threads(placement.cpus)
        start, rates = clock(), list[float]()
        accelerator = loop.make_accelerator(placement.gpu, 1)
        objective = setup.objective(accelerator.device)
        state = replace(setup, config=config).start(objective, forecast.batches)
        steps = loop.train(objective, [first, *batches].__getitem__, 1 + len(batches), config, accelerator, state)
        next(steps)
        loaded = before = clock()
        with _beside(0 if placement.gpu else at_once * placement.workers - 1):
            for batch, _ in zip(batches, steps, strict=False):
                rates.append((clock() - before) / forecast.flops_of(batch))
                if (before := clock()) - loaded > _SECONDS:
                    break
            del steps, state  # and with them the optimiser's moments
            if then:
                then(setup.trained_model(objective.eval()))
    return Timing(loaded - start, statistics.median_low(rates))


def _typical(forecast: Forecast) -> list[list[Example]]:
    """Those nearest the mean come first, since a step also has costs that do not grow with it."""
    mean = statistics.mean(map(forecast.flops_of, forecast.batches))
    share = _LONGEST_STEP / (mean * forecast.seconds_a_flop)
    nearest = sorted(forecast.batches, key=lambda batch: abs(forecast.flops_of(batch) - mean))
    return [batch[: max(int(share * len(batch)), 1)] for batch in nearest]


@contextlib.contextmanager
def _beside(workers: int) -> Iterator[None]:
    """Keeps the CPUs of so many other workers busy. Two CPUs are often one core, and then slow each other."""
    stop, matrix = threading.Event(), torch.ones(1024, 1024)

    def multiply() -> None:
        while not stop.is_set():
            torch.mm(matrix, matrix)

    threads = [threading.Thread(target=multiply) for _ in range(workers)]
    for each in threads:
        each.start()
    try:
        yield
    finally:
        stop.set()
        for each in threads:
            each.join()


def _is_here(backbone: Backbone) -> bool:
    """Whether its weights load without a download."""
    folder = backbone.source()
    if not Path(folder).is_dir():
        if not isinstance(cached := try_to_load_from_cache(folder, CONFIG_NAME, revision=backbone.revision), str):
            return False
        folder = str(Path(cached).parent)
    index = Location.of(folder) / SAFE_WEIGHTS_INDEX_NAME
    names = index.read_json()["weight_map"].values() if index.is_file() else [SAFE_WEIGHTS_NAME]
    return all(Path(folder, name).is_file() for name in names)
