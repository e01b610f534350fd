"""`anaume evaluate` with a model's own weights."""

from dataclasses import replace

from datagen.errors import UserError
from workflows import registry
from workflows.configs import EvaluateCommand, flags, refuse_changed
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.evaluator import Request, plan_all, scoring_of
from workflows.evaluate.given import GivenData
from workflows.evaluate.multiple_choice import naming_all
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import ref
from workflows.models.ref import ModelRef
from workflows.report.publish import conclude
from workflows.store.output import Output
from workflows.store.records import ModelsManifest, TrialRecord
from workflows.trials.names import BASE


def run(config: EvaluateCommand) -> None:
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
    data = GivenData(dataset, config, model.folder) if dataset else None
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
