"""The plan that compares decode settings of a masked model: any training and its quiz, planners, then decoding."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from datagen.errors import UserError
from workflows.configs.sweeps import DecodingSweep
from workflows.data import benchmarks
from workflows.evaluate.evaluator import described_rows
from workflows.evaluate.multiple_choice import naming_all
from workflows.evaluate.runner import EvaluationRunner
from workflows.research.diffusion import scores
from workflows.research.diffusion import trials as decoding
from workflows.research.diffusion.evaluator import DecodingEvaluator
from workflows.research.diffusion.folder_trials import UNTRAINED, DecodeTrials
from workflows.research.diffusion.model import MaskedRef, masked
from workflows.research.diffusion.sweep import planners
from workflows.research.diffusion.sweep.scoring import ModelScoring
from workflows.research.diffusion.trials import DecodeTrial
from workflows.runtime.executor import Job, Metrics
from workflows.runtime.placement import Placement
from workflows.store.kinds import MANIFEST
from workflows.store.location import Location
from workflows.store.records import DecodingManifest
from workflows.sweep.context import SweepContext
from workflows.sweep.jobs import job_of
from workflows.terminal import Say, show
from workflows.train.dry_run import rehearse
from workflows.train.job import TrainingJob


class DecodingPlan:
    def __init__(self, config: DecodingSweep) -> None:
        self._asked = len(decoding.plan(config))
        inputs = {"--chat-template": str(config.chat_template)}  # a sweep of m may change it; this one may not
        self.context = context = SweepContext("decode-sweep", config, "masked", inputs)
        self._trials = trials = DecodeTrials.of(config, context.output)
        context.output.config = config = replace(config, planner=trials.planner_path)
        dataset, split = context.dataset, config.split or context.dataset.choosing_split()
        self._evaluator = context.planned(
            functools.partial(DecodingEvaluator.of, config, masked(context.base), dataset, split, trials.every)
        )
        self._runner = EvaluationRunner([self._evaluator], context.output)
        self._rows = described_rows(self._evaluator, dataset, split)
        context.output.require_same_rows(self._rows["rows"])
        self._planner = trials.with_planner(masked(context.base)).planner if config.planner else None
        if trials.needs_planner and not self._planner:
            dataset.parts("train")
            config = replace(config, planner_rows=planners.rows_to_rank(config, context.output))
        elif config.planner_rows:
            raise UserError(
                "--planner-rows is for a sweep that trains its planner: --orders planner, without --planner"
            )
        self._config, self._quiz = config, ModelScoring(context, config, trials.asked)
        self._failed: dict[str, str] = {}  # by model, in its training or its quiz

    @staticmethod
    def rehearse(config: DecodingSweep) -> Placement:
        planned = decoding.plan(config)
        for name, path in benchmarks.parse(config.benchmark).items():
            benchmarks.load(name, path, config)
        placement = rehearse(config, {each.training.name: each.training.config for each in planned if each.training})
        base = decoding.on_the_base(planned) if decoding.has_base(config) else []
        show(f"Decoding on {placement.for_inference(config)}: {', '.join(each.name for each in base + planned)}")
        if any(each.order.needs_planner for each in planned) and not config.planner:
            show("Before decoding, each model ranks --planner-rows rows and trains its planner; that is not counted.")
        return placement

    def rounds(self, errors: dict[str, str]) -> Iterator[list[Job]]:
        yield self._training_jobs()
        self._failed, jobs, manifest = dict(errors), [], self.manifest({})
        errors.clear()  # from here on they are by group
        for group, members in self._trials.groups().items():
            names, training = [each.name for each in members], members[0].training
            if training and training.name in self._failed and not self._is_trained(training.name):
                errors[group] = self._failed[training.name]
            elif self._runner.missing(names):
                try:
                    model = self._model_of(members)
                except UserError as error:
                    errors[group] = f"its planner: {error}"
                    continue
                own = replace(manifest, trials=[each for each in manifest.trials if each.name in names])
                metrics = functools.partial(_metrics_by_order, self.context.output.folder, own)
                params = {name: value for name, value in members[0].params.items() if name != "order"}
                jobs += job_of(self.context, self._runner, group, params, model, metrics, trials=names)
        yield jobs

    def manifest(self, errors: Mapping[str, str]) -> DecodingManifest:
        return DecodingManifest(
            **self.context.base.described(),
            **self._rows,
            trials=self._trials.records(errors),
            adapter=self._config.adapter,
            models=self._quiz.record(self._failed),
        )

    def metrics(self, trial: str) -> Metrics:
        manifest = self.manifest({})
        own = replace(manifest, trials=[each for each in manifest.trials if each.name == trial])
        return scores.read(self.context.output.folder, own)[0].picking_metrics

    def params(self) -> dict[str, dict[str, Any]]:
        return {trial.name: trial.params for trial in self._trials.every}

    def repeated(self) -> DecodingSweep:
        config = naming_all(self._config, self._quiz.scoring)
        if len(self._trials.asked) == self._asked:
            return config
        return replace(config, m=(), grid={}, orders=(), trials=tuple(each.as_typed for each in self._trials.asked))

    def _training_jobs(self) -> list[Job]:
        quiz, chosen = self._quiz, self._quiz.passages
        trained = {name: trial for name, trial in quiz.models.items() if trial}
        trainings = {name: job for name, trial in trained.items() if (job := self.context.training_of(trial, chosen))}
        quiz.begin(rows=self._rows["rows"], **self._trials.notes())
        self._runner.forget(
            [each.name for each in self._trials.asked if each.training and each.training.name in trainings]
        )
        for name in trainings:
            planners.forget(self.context.output, name)
        unquizzed = {
            name: [Job(name, trained[name].params, functools.partial(_train, job))] for name, job in trainings.items()
        }
        return [job for name in quiz.models for job in quiz.jobs(name, trainings.get(name)) or unquizzed.get(name, [])]

    def _is_trained(self, name: str) -> bool:
        return (self.context.output.folder / f"adapters/{name}/{MANIFEST}").is_file()

    def _model_of(self, group: Sequence[DecodeTrial]) -> MaskedRef:
        training = group[0].training
        model = replace(masked(self.context.model_of(training)), planner=self._planner)
        if self._planner or not any(each.order.needs_planner for each in group):
            return model
        sized = replace(self._config, cpus_per_worker=self.context.placement.cpus)
        name = training.name if training else UNTRAINED
        return replace(
            model, planner=planners.planner_of(sized, self.context.output, name, model.trained, self.context.dataset)
        )


def _train(job: TrainingJob, say: Say) -> Metrics:
    job.run(say)
    return {"step": job.spec.steps}


def _metrics_by_order(folder: Location, manifest: DecodingManifest) -> Metrics:
    found = scores.read(folder, manifest)
    return {f"{each.order}/{metric}": value for each in found for metric, value in each.picking_metrics.items()}
