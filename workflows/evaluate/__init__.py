"""`anaume evaluate`, and every way of scoring a model."""

from typing import Any

from workflows.configs import BENCHMARK_OPTIONS, EvaluateCommand, flags, refuse_changed
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate.evaluator import combined_facts
from workflows.evaluate.held_out import HeldOutEvaluator
from workflows.evaluate.multiple_choice import naming_all, of_benchmarks
from workflows.evaluate.problems import ProblemEvaluator
from workflows.evaluate.runner import EvaluationRunner
from workflows.models import coconut, ref
from workflows.models.ref import ModelRef
from workflows.report.publish import conclude, presentation
from workflows.store import locks
from workflows.store.output import Output
from workflows.trials.names import BASE


def run(config: EvaluateCommand) -> None:
    with locks.held(config.out):
        dataset, model = Dataset(config.data, TRAINABLE) if config.data else None, ref.find(config, "causal")
        has_problems = bool(dataset and dataset.kind == "problems")
        inputs = model.inputs() | ({"the dataset": dataset.fingerprint} if dataset else {})
        output = Output("reasoning" if has_problems else "evaluation", config, inputs)
        output.refuse_inputs_inside(filter(None, [dataset.folder if dataset else None, model.trained]))
        if dataset and has_problems:
            facts = _on_problems(config, model, dataset, output)
        else:
            facts = _on_tasks_and_benchmarks(config, model, dataset, output)
        command = flags.command_line("evaluate", naming_all(config, facts.get("benchmarks", [])), {})
        conclude(output, model.facts() | facts | presentation(config, command))


def _on_tasks_and_benchmarks(
    config: EvaluateCommand, model: ModelRef, dataset: Dataset | None, output: Output
) -> dict[str, Any]:
    refuse_changed(config, ["thoughts"], "needs --data from `anaume problems`")
    split = (config.split or dataset.held_out_split()) if dataset else None
    held_out = [HeldOutEvaluator.of(config, model, dataset, split)] if dataset and split else []
    evaluators = [*held_out, *of_benchmarks(config, model, output)]
    facts, trial = combined_facts(evaluators), _trial("adapter" if model.trained else BASE)
    EvaluationRunner(evaluators, output).run_alone(model, [trial["name"]], config, benchmarks=facts["benchmarks"])
    return facts | {"split": split, "trials": [trial], "metric": None, "warnings": []}


def _on_problems(config: EvaluateCommand, model: ModelRef, dataset: Dataset, output: Output) -> dict[str, Any]:
    refuse_changed(config, BENCHMARK_OPTIONS, "is for benchmarks; score them and the problems in two runs")
    inference = (
        coconut.inference_of(model, any(config.thoughts)) if config.thoughts or coconut.is_coconut(model) else None
    )
    split = config.split or dataset.held_out_split()
    evaluator = ProblemEvaluator.of(config, model, dataset, split, inference.thoughts if inference else None)
    output.require_same_rows(rows := evaluator.facts["rows"])
    trial = _trial(inference.arm_name if inference else "adapter" if model.trained else BASE)
    EvaluationRunner([evaluator], output).run_alone(model, [trial["name"]], config, rows=rows)
    return evaluator.facts | {"trials": [trial | {"trained": None, "habit": inference and inference._asdict()}]}


def _trial(name: str) -> dict[str, Any]:
    return {"name": name, "setting": {"arm": name}, "error": None}
