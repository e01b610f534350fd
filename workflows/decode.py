"""`anaume decode`: unmask held-out rows in each order, on Ray Data."""

from dataclasses import replace

from workflows.configs import DecodeCommand, flags
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.decoding import Decodings
from workflows.models import masked as masked_models
from workflows.models import ref as models
from workflows.runtime.placement import place
from workflows.runtime.ray import sharing
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.terminal import say
from workflows.trials import decoding as decode_trials


def run(config: DecodeCommand) -> None:
    decode_trials.plan(config)  # refuses a bad one before anything slow
    dataset = Dataset(config.data, TRAINABLE)
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    base = masked_models.find(config, config.chat_template)
    inputs = {"the dataset": dataset.fingerprint} | masked_models.fingerprints(base, adapter)
    output = Output("decoding", config, inputs)
    given = Location.of(config.planner) if config.planner else None
    output.refuse_inputs_inside(filter(None, [dataset.folder, adapter, given]))
    decodings = Decodings.prepare(config, base, dataset, config.split or dataset.held_out_split(), output)
    planner = decodings.given_planner(adapter)

    placement = None
    if output.previous is None or decodings.missing():
        sharing.connect(config)
        placement = place(config)
    decodings.begin()
    if placement:
        for parts in decodings.missing().values():
            decodings.decoder(adapter, planner, placement).run(parts, say)
        output.require_shared(decodings.missing())
    repeated = replace(decodings.config, orders=tuple(trial.order.typed for trial in decodings.planned))
    decodings.finish({}, flags.command_line("decode", repeated, {}))
