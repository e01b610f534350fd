"""`anaume sweep` for a masked model: on Ray Tune, any training first, then each decode setting."""

import functools
from dataclasses import replace

from datagen.errors import UserError
from workflows import tasks, train
from workflows.configs import SweepCommand, flags, objective_defaults
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.decoding import UNTRAINED, Decodings
from workflows.models import masked as masked_models
from workflows.models import ref as models
from workflows.runtime.placement import place
from workflows.runtime.ray import sharing
from workflows.runtime.ray import tune as tuning
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.sweep import planners as planner_stage
from workflows.tasks.inputs import TaskInputs
from workflows.trials import decoding as decode_trials


def run(config: SweepCommand) -> None:
    asked = decode_trials.plan(config)
    corpus = TaskInputs.find(config.corpus, config) if config.corpus else None
    given = Dataset(config.data, TRAINABLE) if config.data else None
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    inputs = {"--chat-template": str(config.chat_template)}  # a sweep of m may change it; this one may not
    inputs |= corpus.fingerprints if corpus else {"the dataset": given.fingerprint if given else ""}
    inputs["the model"] = masked_models.identity(config)
    if adapter:
        inputs["the adapter"] = models.adapter_fingerprint(adapter)
    output = Output("decode-sweep", config, inputs)
    paths = (*config.corpus, config.data, config.adapter, config.planner)
    output.refuse_inputs_inside(Location.of(path) for path in paths if path)

    sharing.connect(config)
    placement = place(config, trains=config.objective != "sft")
    if output.previous is None:
        output.begin()
    dataset = tasks.of_sweep(config, corpus) if corpus else Dataset(config.data or "", TRAINABLE)
    base = masked_models.to_train(config, dataset, config.chat_template)
    split = config.split or dataset.choosing_split()
    decodings = Decodings.prepare(config, base, dataset, split, output)
    planner = decodings.given_planner(adapter) if decodings.config.planner else None
    if decodings.needs_planner and not planner:
        dataset.parts("train")
        config = replace(config, planner_rows=planner_stage.rows_to_rank(config, output))
    elif config.planner_rows:
        raise UserError("--planner-rows is for a sweep that trains its planner: --orders planner, without --planner")
    models_of = {trial.group: trial.training for trial in decodings.planned if trial.training}
    trainings = train.untrained(
        list({each.name: each for each in models_of.values()}.values()), config, dataset, base, output, placement
    )
    decodings.begin()

    run_trials = functools.partial(
        tuning.run_trials, work=output.work, placement=placement, most_at_once=config.concurrent_trials
    )
    failed = run_trials({name: training.begin_and_fit for name, training in trainings.items()})
    errors = {group: failed[each.name] for group, each in models_of.items() if each.name in failed}
    jobs, sized = {}, replace(config, cpus_per_worker=placement.cpus)
    for group, parts in decodings.missing().items():
        name = models_of[group].name if group in models_of else UNTRAINED
        trained = output.folder / f"adapters/{name}" if group in models_of else adapter
        own = planner
        if group not in errors and not own and any(each.order.needs_planner for *_, trials in parts for each in trials):
            try:
                own = planner_stage.planner_of(sized, name, trained, dataset)
            except UserError as error:
                errors[group] = f"its planner: {error}"
        if group not in errors:
            jobs[group] = functools.partial(decodings.decoder(trained, own, placement.for_inference(config)).run, parts)
    errors |= run_trials(jobs)

    config = replace(config, planner=decodings.config.planner)
    if len(decodings.planned) > len(asked):  # the command must name the earlier trials too
        config = replace(config, m=(), grid={}, orders=(), trials=tuple(each.as_typed for each in decodings.planned))
    decodings.finish(errors, flags.command_line("sweep", config, objective_defaults("sweep", config.objective)))
