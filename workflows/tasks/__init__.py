"""`anaume tasks`: a corpus in, a dataset of blank and continuation tasks out."""

from workflows.configs import TasksCommand
from workflows.store import locks
from workflows.tasks.inputs import TaskInputs


def run(config: TasksCommand) -> None:
    from workflows.tasks import build, preview  # a worker needs neither, nor the plots that they bring in

    if config.preview:
        preview.run(config)
        return
    with locks.held(config.out):
        build.build(config, TaskInputs.find(config.paths, config))
