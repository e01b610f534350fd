"""`anaume evaluate`: score one model on benchmarks, or on the held-out tasks or problems of a dataset."""

from datagen.errors import UserError
from workflows import report
from workflows.configs import BENCHMARK_OPTIONS, EvaluateCommand, flags, refuse_changed
from workflows.data.dataset import TRAINABLE, Dataset
from workflows.evaluate import multiple_choice as papers
from workflows.evaluate.problems import Reasonings
from workflows.evaluate.runner import Exam
from workflows.models import ref as models
from workflows.models.coconut import Trained
from workflows.runtime.placement import place
from workflows.runtime.ray import sharing
from workflows.store.output import Output
from workflows.terminal import say


def run(config: EvaluateCommand) -> None:
    dataset = Dataset(config.data, TRAINABLE) if config.data else None
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    base = models.find_base(config)
    inputs = {"the model": base.revision} | ({"the dataset": dataset.fingerprint} if dataset else {})
    if adapter:
        inputs["the adapter"] = models.adapter_fingerprint(adapter)
    if dataset and dataset.kind == "problems":
        _reason(config, dataset, base, inputs)
        return
    refuse_changed(config, ["thoughts"], "needs --data from `anaume problems`")
    output = Output("evaluation", config, inputs)
    output.refuse_inputs_inside(filter(None, [dataset.folder if dataset else None, adapter]))
    split = (config.split or dataset.held_out_split()) if dataset else None
    held_out = [papers.held_out(dataset, split, base, config)] if dataset and split else []
    asked = papers.of_benchmarks(config, base, output)
    exam = Exam(base.backbone, held_out + asked, output.folder)

    name = "adapter" if adapter else "base"
    placement = None
    if output.previous is None or exam.missing(name):
        sharing.connect(config)
        placement = place(config)
    output.begin(benchmarks=[paper.benchmark for paper in asked])
    if placement:
        exam.sit(name, adapter, placement, say)
    facts = base.facts() | exam.facts()
    facts |= {
        "split": split,
        "trials": [{"name": name, "setting": {"arm": name}, "error": None}],
        "metric": None,
        "samples": config.samples,
        "language": config.language,
        "warnings": [],
        "command": flags.command_line("evaluate", papers.naming_all(config, asked), {}),
    }
    output.finish(**facts, winner=report.write(output.folder, facts))


def _reason(config: EvaluateCommand, dataset: Dataset, base: models.Found, inputs: dict[str, str]) -> None:
    refuse_changed(config, BENCHMARK_OPTIONS, "is for benchmarks; score them and the problems in two runs")
    trained = Trained.find(config, base)
    habit = trained.habit()
    if any(config.thoughts) and not habit.arm.filler:
        raise UserError(f"--thoughts: this model learned as the arm {habit.arm_name}, which has none")
    output = Output("reasoning", config, inputs)
    output.refuse_inputs_inside([dataset.folder, trained.folder])
    split = config.split or dataset.held_out_split()
    reasonings = Reasonings.prepare(config, base, dataset, split, output, habit.thoughts)
    placement = None
    if output.previous is None or reasonings.missing(habit.arm_name):
        sharing.connect(config)
        placement = place(config)
    output.begin(rows=reasonings.facts["rows"])
    if placement:
        reasonings.run(habit.arm_name, trained, placement, say)
    trial = {"name": habit.arm_name, "setting": {"arm": habit.arm_name}, "trained": None, "error": None}
    reasonings.finish([trial | {"habit": habit._asdict()}], flags.command_line("evaluate", config, {}))
