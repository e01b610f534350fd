"""`anaume decode`: unmask held-out rows in each order, and compare the orders."""

import functools
from dataclasses import replace

from workflows import runtime
from workflows.configs import DecodeCommand, flags
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.evaluator import described_rows
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import ref
from workflows.report.publish import conclude
from workflows.research.diffusion import trials as decoding
from workflows.research.diffusion.evaluator import DecodingEvaluator
from workflows.research.diffusion.folder_trials import DecodeTrials
from workflows.research.diffusion.model import masked
from workflows.store import locks
from workflows.store.output import Output
from workflows.store.records import DecodingManifest


def run(config: DecodeCommand) -> None:
    decoding.plan(config)  # refuses a bad one before anything slow
    with locks.held(config.out):
        dataset, model = Dataset(config.data, TRAINABLE), masked(ref.find(config, "masked", config.chat_template))
        output = Output("decoding", config, {"the dataset": dataset.fingerprint} | model.inputs())
        trials = DecodeTrials.of(config, output)
        output.config = config = replace(config, planner=trials.planner_path)
        split = config.split or dataset.held_out_split()
        choose = functools.partial(DecodingEvaluator.of, config, model, dataset, split, trials.every)
        evaluator = runtime.planned(choose, dataset.is_large, config)
        described = described_rows(evaluator, dataset, split)
        output.require_same_rows(rows := described["rows"])

        runner, names = EvaluationRunner([evaluator], output), [trial.name for trial in trials.every]
        runner.run_alone(trials.with_planner(model), names, config, rows=rows, **trials.notes())
        repeated = replace(config, orders=tuple(trial.order.typed for trial in trials.every))
        manifest = DecodingManifest(**model.described(), **described, trials=trials.records({}), adapter=config.adapter)
        conclude(output, manifest, config, flags.command_line("decode", repeated, {}))
