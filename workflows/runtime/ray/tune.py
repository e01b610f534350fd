"""Jobs as the trials of a Ray Tune experiment, each with its own parameters and metrics."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import Searcher

from datagen.errors import UserError
from workflows.runtime.executor import Job, attempt
from workflows.runtime.ray.board import Board
from workflows.runtime.ray.internals import ON_THE_HEAD
from workflows.store.location import Location
from workflows.terminal import Say

_NAME, _ERROR = "trial", "failure"
_QUIET_TUNE = {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_DISABLE_SIGINT_HANDLER": "1", "RAY_AIR_NEW_OUTPUT": "0"}


def run_trials(jobs: Sequence[Job], folder: Location, at_once: int, say: Say) -> dict[str, str]:
    os.environ.update(_QUIET_TUNE)
    # Through the object store, so that no row of a job is pickled into the experiment's folder.
    trainable = tune.with_parameters(_trial, say=say, jobs={job.name: job for job in jobs})
    results = tune.Tuner(
        # A trial only waits for its workers. Holding a CPU as well would starve them on a small machine.
        tune.with_resources(trainable, tune.PlacementGroupFactory([{"CPU": 0, **ON_THE_HEAD}])),
        tune_config=tune.TuneConfig(
            search_alg=_Listed([{_NAME: job.name, **job.params} for job in jobs]),
            num_samples=len(jobs),
            max_concurrent_trials=at_once,
            reuse_actors=True,
            trial_name_creator=_name_of,
            trial_dirname_creator=_name_of,
        ),
        run_config=tune.RunConfig(
            name=folder.name,
            storage_path=folder.parent.path,
            storage_filesystem=folder.filesystem,
            callbacks=[JsonLoggerCallback(), Board()],
            verbose=0,
        ),
    ).fit()
    ended = {each.config[_NAME]: (each.metrics or {}).get(_ERROR) for each in results if each.config}
    succeeded = {each.config[_NAME] for each in results if each.config and each.metrics and not each.error}
    died = "its process died, most often for lack of memory"
    return {job.name: ended.get(job.name) or died for job in jobs if job.name not in succeeded}


class _Listed(Searcher):
    """A sweep's trials need be no grid."""

    def __init__(self, configs: list[dict[str, Any]]) -> None:
        super().__init__()
        self._configs = configs

    def suggest(self, trial_id: str) -> Any:
        return self._configs.pop(0) if self._configs else Searcher.FINISHED

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        """The list is fixed."""

    def save(self, checkpoint_path: str) -> None:
        """A sweep resumes from its own files."""


def _name_of(trial: Any) -> str:
    return trial.config[_NAME]


def _trial(config: dict[str, Any], jobs: Mapping[str, Job], say: Say) -> None:
    metrics, error = attempt(jobs[config[_NAME]], say)
    tune.report({_ERROR: error} if error else dict(metrics))
    if error:
        raise UserError(error)  # so that Tune counts it as failed
