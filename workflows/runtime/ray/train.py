"""One attempt at a training run, on Ray Train.

Ray's own retries would repeat a user's mistake, and would start each time from the same checkpoint.
"""

import contextlib
import os
import signal
import threading
import uuid
from collections.abc import Iterator

import ray.train
from ray.train.backend import BackendConfig

from workflows import terminal
from workflows.runtime.executor import Evicted, Fit, Metrics, WorkerLost
from workflows.runtime.ray import internals, relay
from workflows.terminal import Say

_SECONDS_BETWEEN_POLLS = "0.5"  # a worker's report and its end each wait for one


def fit(run: Fit, say: Say) -> list[BaseException]:
    placement = run.placement
    run.scratch.make_folder()  # or Ray would make one that all can read
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", _SECONDS_BETWEEN_POLLS)
    # A trial's own `say` already reaches the driver.
    relayed = relay.relay() if say is terminal.say else contextlib.nullcontext(say)
    with relayed as say_from_afar, _backend(placement.workers) as backend, _plain_interrupts():
        trainer = internals.trainer_class()(
            lambda _: run.work(say_from_afar, _report),
            train_loop_config=dict(run.params),
            backend_config=backend,
            scaling_config=ray.train.ScalingConfig(
                num_workers=placement.workers,
                use_gpu=placement.gpu,
                resources_per_worker={"CPU": placement.cpus, "GPU": int(placement.gpu)},
            ),
            run_config=ray.train.RunConfig(
                name=f"{run.name}-{uuid.uuid4().hex[:8]}",
                storage_path=run.scratch.path,
                storage_filesystem=run.scratch.filesystem,
                failure_config=ray.train.FailureConfig(max_preemption_failures=0),
                callbacks=_to_the_trial(),
            ),
        )
        preempted = internals.preempted_nodes()
        try:
            trainer.fit()
        except (ray.train.WorkerGroupError, ray.train.PreemptionError) as error:
            # The workers that are left may fail on their broken connections before Ray knows why.
            if internals.was_preempted(error) or (placement.workers > 1 and internals.preempted_nodes() - preempted):
                return [Evicted()]
            return [internals.cause_of(each) or WorkerLost() for each in error.worker_failures.values()]
        except ray.train.ControllerError as error:  # such as a full disk
            return [error.controller_failure]
        except ray.exceptions.RayActorError:  # the controller died, and its workers with it
            internals.free_abandoned_groups()
            return [WorkerLost()]
    return []


def _report(metrics: Metrics) -> bool:
    ray.train.report(dict(metrics))
    return ray.train.get_preemption_info() is not None


def _backend(workers: int) -> contextlib.AbstractContextManager[BackendConfig]:
    """A lone worker has nobody to meet, which spares Ray Train's controller the import of torch."""
    if workers == 1:
        return contextlib.nullcontext(BackendConfig())
    from workflows.runtime.ray import rendezvous

    return rendezvous.torch_config()


def _to_the_trial() -> list[ray.train.UserCallback]:
    """Within a sweep, what the workers report goes on to Tune."""
    from ray.tune.integration.ray_train import TuneReportCallback

    try:
        return [TuneReportCallback()]
    except RuntimeError:  # its way to say that this is no trial
        return []


@contextlib.contextmanager
def _plain_interrupts() -> Iterator[None]:
    """On Ctrl-C, Ray Train's handler ends the workers and exits as if all were well.

    Ray never takes that handler off, and it keeps the run's controller alive.
    """
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise KeyboardInterrupt from None
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
