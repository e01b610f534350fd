"""`anaume evaluate`, and every way of scoring a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from datagen.errors import UserError
from workflows import registry, runtime
from workflows.configs import EvaluateCommand, flags, refuse_changed
from workflows.data import passages
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.evaluator import Request, plan_all, scoring_of
from workflows.evaluate.multiple_choice import naming_all
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import ref
from workflows.models.ref import ModelRef
from workflows.report.publish import conclude
from workflows.runtime.executor import T
from workflows.store import folders, locks
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ModelsManifest, TrialRecord
from workflows.terminal import say
from workflows.trials.names import BASE


def run(config: EvaluateCommand) -> None:
    with locks.held(config.out):
        dataset = Dataset(config.data, TRAINABLE) if config.data else None
        has_problems = bool(dataset and dataset.kind == "problems")
        may_be_masked = bool(config.benchmark or config.quiz_passages) and not has_problems
        model = ref.find(config, None if may_be_masked else "causal", config.chat_template)
        inputs = model.inputs() | ({"the dataset": dataset.fingerprint} if dataset else {})
        output = Output("reasoning" if has_problems else "evaluation", config, inputs)
        score = registry.load(registry.EVALUATE_PROBLEMS) if has_problems else _score
        manifest = score(config, model, dataset, output)
        repeated = naming_all(config, manifest) if isinstance(manifest, ModelsManifest) else config
        conclude(output, manifest, config, flags.command_line("evaluate", repeated, {}))


def _score(config: EvaluateCommand, model: ModelRef, dataset: Dataset | None, output: Output) -> ModelsManifest:
    refuse_changed(config, ["thoughts"], "needs --data from `anaume problems`")
    if model.family != "causal":
        refuse_changed(config, ["general_text"], "is for causal models")
    if config.open_book and not dataset:
        raise UserError("--open-book needs --data, the dataset whose passages it looks up")
    data = _GivenData(dataset, config, model.folder) if dataset else None
    evaluators = plan_all(Request(config, model, config.max_tokens, data, output.folder, output.previous))
    scoring, name = scoring_of(evaluators), "adapter" if model.trained else BASE
    if not any(scoring.counts.values()):
        raise UserError(
            f"{config.data} gives no question that this model can read; it needs more text, or another model"
        )
    if scoring.quiz and data and data.is_assumed:
        scoring = replace(scoring, quiz=replace(scoring.quiz, assumed=True))

    EvaluationRunner(evaluators, output).run_alone(model, [name], config, benchmarks=scoring.benchmarks)
    if base_too := [each for each in evaluators if each.scores_base_too and model.trained]:
        base = replace(model, trained=None)
        EvaluationRunner(base_too, output).run_alone(base, [BASE], config, benchmarks=scoring.benchmarks)
    return ModelsManifest(
        **model.described(),
        **vars(replace(scoring, trials=[TrialRecord(name, {"arm": name})])),
        split=(config.split or dataset.held_out_split()) if dataset else None,
        base_too=[each.name for each in base_too],
    )


@dataclass(frozen=True)
class _GivenData:
    dataset: Dataset
    config: EvaluateCommand
    trained: Location  # the model's folder

    @property
    def split(self) -> str | None:
        """Without held-out rows the quiz will do, unless they were asked for."""
        split = self.config.split or self.dataset.held_out_split()
        return split if self.dataset.has(split) or self.config.split or not self.config.quiz_passages else None

    @property
    def is_assumed(self) -> bool:
        """A model that anaume did not train is taken to have learned from the training split."""
        return passages.count_stored_in(self.trained) is None and not folders.manifest_of(self.trained)

    def planned(self, work: Callable[[], T]) -> T:
        return runtime.planned(work, self.dataset.is_large, self.config)

    def trained_passages(self) -> Callable[[], passages.Holds | None]:
        return self._trained_passages

    @cached_property
    def _trained_passages(self) -> Callable[[], passages.Holds | None]:
        """Cached, so that it warns once."""
        if self.is_assumed:
            return lambda: passages.is_of_training
        run, folder = folders.run_of(self.trained), self.trained
        if run and run.inputs.get("the dataset") not in (None, self.dataset.fingerprint.value):
            say(f"warning: {folder} learned from another dataset; text that is cut otherwise here counts as held out")
        return lambda: None if (met := passages.stored_in(folder)) is None else passages.among(met)
