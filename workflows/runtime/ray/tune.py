"""Jobs as the trials of a Ray Tune experiment, each with its own parameters and metrics."""

import math
import os
import re
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import Searcher

from datagen.errors import UserError
from workflows.runtime.executor import Job, attempt
from workflows.runtime.ray import internals
from workflows.runtime.ray.board import Board
from workflows.store.kinds import EXPERIMENT
from workflows.store.location import Location
from workflows.terminal import Say

_NAME = "trial"
_PROBE = ".validate_storage_marker"  # an empty file of Tune's
_SECONDS_BETWEEN_LOOKS = 2
_RETRIES = 2  # of a trial whose process died
_QUIET_TUNE = {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_DISABLE_SIGINT_HANDLER": "1", "RAY_AIR_NEW_OUTPUT": "0"}


def run_trials(jobs: Sequence[Job], folder: Location, at_once: Callable[[], int], say: Say) -> dict[str, str]:
    """They replace the experiment that the folder holds."""
    os.environ.update(_QUIET_TUNE)
    folder.delete_files(name for name in folder.files() if re.fullmatch(EXPERIMENT, name))
    folder.make_folder()
    key = uuid.uuid4().hex
    # Through the object store, so that no row of a job is pickled into the experiment's folder.
    trainable = tune.with_parameters(_trial, say=say, key=key, jobs={job.name: job for job in jobs})
    tuner = tune.Tuner(
        # A trial only waits for its workers. Holding a CPU as well would starve them on a small machine.
        tune.with_resources(trainable, tune.PlacementGroupFactory([{"CPU": 0, **internals.ON_THE_HEAD}])),
        tune_config=tune.TuneConfig(
            search_alg=_Listed([{_NAME: job.name, **job.params} for job in jobs], at_once),
            num_samples=len(jobs),
            reuse_actors=True,
            trial_name_creator=_name_of,
            trial_dirname_creator=_name_of,
        ),
        run_config=tune.RunConfig(
            name=folder.name,
            storage_path=folder.parent.path,
            storage_filesystem=folder.filesystem,
            failure_config=tune.FailureConfig(max_failures=_RETRIES),
            callbacks=[JsonLoggerCallback(), Board(), _Recovery(say)],
            verbose=0,
        ),
    )
    try:
        results = tuner.fit()
    except Exception:
        # Tune hides a failed write, and then fails to read the file back. A write of our own names the cause.
        (folder / _PROBE).write_bytes(bytes(1 << 20))
        (folder / _PROBE).write_bytes(b"")
        raise
    finally:
        folder.make_private()
    succeeded = {each.config[_NAME] for each in results if each.config and each.metrics and not each.error}
    return {job.name: _error(f"{key}/{job.name}") for job in jobs if job.name not in succeeded}


class _Listed(Searcher):
    """A sweep's trials need be no grid, and more of them may run at once when nodes have joined."""

    def __init__(self, configs: list[dict[str, Any]], at_once: Callable[[], int]) -> None:
        super().__init__()
        self._configs, self._at_once, self._running = configs, at_once, 0
        self._room, self._asked_at = 0, -math.inf

    def suggest(self, trial_id: str) -> Any:
        if not self._configs:
            return Searcher.FINISHED
        if time.monotonic() - self._asked_at > _SECONDS_BETWEEN_LOOKS:
            self._room, self._asked_at = self._at_once(), time.monotonic()
        if self._running >= self._room:
            return None
        self._running += 1
        return self._configs.pop(0)

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        self._running -= 1

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher into the experiment's folder, where no row may go."""
        return vars(self) | {"_at_once": None}

    def save(self, checkpoint_path: str) -> None:
        """A sweep resumes from its own files."""


class _Recovery(tune.Callback):
    """Frees the resources of a trial whose process died, and lets Tune retry only such trials."""

    def __init__(self, say: Say) -> None:
        self._say = say

    def on_trial_result(self, trial: Any, result: dict[str, Any], **_: Any) -> None:
        if result.get("failed"):
            trial.max_failures = 0  # its error would only come again

    def on_trial_recover(self, trial: Any, **_: Any) -> None:
        self._say(f"{_name_of(trial)}: its process died; trying again")
        internals.free_abandoned_groups()

    def on_trial_error(self, **_: Any) -> None:
        internals.free_abandoned_groups()


def _name_of(trial: Any) -> str:
    return trial.config[_NAME]


def _trial(config: dict[str, Any], jobs: Mapping[str, Job], key: str, say: Say) -> None:
    metrics, error = attempt(jobs[config[_NAME]], say)
    if error:
        # Past Tune, whose files must hold no text of the corpus, which an error may quote.
        internals.note(f"{key}/{config[_NAME]}", error.encode(errors="replace"))
        tune.report({"failed": True})  # a trial that never reports has no config in a ResultGrid
        raise UserError("the reason is in the sweep's manifest.json")
    tune.report(dict(metrics))


def _error(key: str) -> str:
    noted = internals.noted(key)
    internals.forget(key)
    return noted.decode() if noted else "its process died, most often for lack of memory"
