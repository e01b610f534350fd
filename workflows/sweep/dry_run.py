"""`sweep --dry-run`: the trials that would run."""

from workflows.configs import SweepCommand, TrainCommand
from workflows.terminal import show
from workflows.train.dry_run import rehearse
from workflows.trials import decoding, training


def run(config: SweepCommand) -> None:
    decodings = decoding.plan(config) if config.decodes else []
    trainings = {each.training.name: each.training.config for each in decodings if each.training}
    placement = rehearse(config, trainings if config.decodes else _first_trainings(config))
    if decodings:
        base = decoding.on_the_base(decodings) if decoding.has_base(config) else []
        show(f"Decoding on {placement.for_inference(config)}: {', '.join(each.name for each in base + decodings)}")
    if config.search:
        show(f"--search goes on from their scores, to {config.search_trials} settings; those are not counted.")
    if any(each.order.needs_planner for each in decodings) and not config.planner:
        show("Before decoding, each model ranks --planner-rows rows and trains its planner; that is not counted.")
    show(f"Trials at a time: up to {min(placement.copies, config.concurrent_trials or placement.copies)}")


def _first_trainings(config: SweepCommand) -> dict[str, TrainCommand]:
    planned = training.plan(config)
    if config.search:
        from workflows.sweep.search import Search  # and with it Optuna

        search = Search.of(config)
        planned = (
            [*planned, *search.next_trials([], lambda _: None)] if len(config.method) > 1 or not planned else planned
        )
    return {trial.name: trial.config for trial in planned}
