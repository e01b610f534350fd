"""One attempt at a training run, on Ray Train. Ray's own retries would repeat a user's mistake too."""

import contextlib
import signal
import uuid
from collections.abc import Iterator

import ray.train
from ray.train.torch import TorchTrainer
from ray.tune.integration.ray_train import TuneReportCallback

from workflows import terminal
from workflows.runtime.executor import Fit, WorkerLost
from workflows.runtime.ray import cluster, internals, relay, rendezvous
from workflows.terminal import Say


def fit(run: Fit, say: Say) -> list[BaseException]:
    placement = run.placement
    # A trial's own `say` already reaches the driver.
    relayed = relay.relay() if say is terminal.say else contextlib.nullcontext(say)
    with relayed as say_from_afar, rendezvous.torch_config() as torch_config, _plain_interrupts():
        trainer = TorchTrainer(
            lambda _: run.work(say_from_afar, lambda metrics: ray.train.report(dict(metrics))),
            train_loop_config=dict(run.params),
            torch_config=torch_config,
            scaling_config=ray.train.ScalingConfig(
                num_workers=placement.workers,
                use_gpu=placement.gpu,
                resources_per_worker={"CPU": placement.cpus, "GPU": int(placement.gpu)},
            ),
            run_config=ray.train.RunConfig(
                name=f"{run.name}-{uuid.uuid4().hex[:8]}",
                storage_path=run.scratch.path,
                storage_filesystem=run.scratch.filesystem,
                callbacks=_to_the_trial(),
            ),
        )
        try:
            trainer.fit()
        except ray.train.WorkerGroupError as error:
            return [internals.cause_of(each) or WorkerLost() for each in error.worker_failures.values()]
    return []


def _to_the_trial() -> list[ray.train.UserCallback]:
    """Within a sweep, what the workers report goes on to Tune."""
    try:
        return [TuneReportCallback()]
    except RuntimeError:  # its way to say that this is no trial
        return []


@contextlib.contextmanager
def _plain_interrupts() -> Iterator[None]:
    """On Ctrl-C, Ray Train ends its workers and exits as if all were well."""
    with cluster.keeping_handler(signal.SIGINT):
        try:
            yield
        except SystemExit:
            raise KeyboardInterrupt from None
