"""`anaume evaluate`, and every way of scoring a model."""

from workflows import registry
from workflows.configs import EvaluateCommand
from workflows.store import locks


def run(config: EvaluateCommand) -> None:
    with locks.held(config.out):
        registry.load(f"evaluate.{'served' if config.endpoint else 'local'}:run")(config)  # only one needs torch
