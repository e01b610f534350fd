"""Named jobs as Ray Tune trials. One that fails does not sink the others."""

import os
import traceback
import uuid
from collections.abc import Callable, Mapping

from ray import tune

from datagen.errors import UserError, first_line
from workflows.runtime.placement import Placement
from workflows.runtime.ray import cluster
from workflows.runtime.ray import relay as progress
from workflows.store.location import Location

Job = Callable[[progress.Say], None]
_QUIET_TUNE = {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_DISABLE_SIGINT_HANDLER": "1", "RAY_AIR_NEW_OUTPUT": "0"}


def run_trials(
    jobs: Mapping[str, Job], work: Location, placement: Placement, most_at_once: int | None
) -> dict[str, str]:
    """Returns the error of each job that failed."""
    if not jobs:
        return {}
    os.environ.update(_QUIET_TUNE)
    scratch = work / "ray"
    with progress.relay() as say_from_afar:
        trial = tune.with_parameters(_trial, say=say_from_afar, jobs=jobs)
        results = tune.Tuner(
            # A trial only waits for its workers. Holding a CPU as well would starve them on a small machine.
            tune.with_resources(trial, tune.PlacementGroupFactory([{"CPU": 0, **cluster.ON_THE_HEAD}])),
            param_space={"name": tune.grid_search(list(jobs))},
            tune_config=tune.TuneConfig(
                max_concurrent_trials=min(placement.copies, most_at_once or len(jobs)), reuse_actors=True
            ),
            run_config=tune.RunConfig(
                name=uuid.uuid4().hex, storage_path=scratch.path, storage_filesystem=scratch.filesystem, verbose=0
            ),
        ).fit()
    outcomes = {each.config["name"]: each.metrics["error"] for each in results if "error" in (each.metrics or {})}
    errors = {name: outcomes.get(name, "its process died, most often for lack of memory") for name in jobs}
    return {name: error for name, error in errors.items() if error}


def _trial(choice: dict[str, str], jobs: Mapping[str, Job], say: progress.Say) -> dict[str, str]:
    name = choice["name"]

    def say_as_trial(line: str) -> None:
        say(f"{name}: {line}")

    try:
        jobs[name](say_as_trial)
    except UserError as error:
        say_as_trial(f"failed: {error}")
        return {"error": str(error)}
    except Exception as error:  # one trial's failure, of whatever kind, must not sink the others
        say_as_trial(f"failed:\n{traceback.format_exc()}")
        return {"error": f"{type(error).__name__}: {first_line(error)}"}
    return {"error": ""}
