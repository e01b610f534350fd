"""`anaume evaluate`: score one model on the held-out tasks of a dataset."""

from mdlm.backbones.lora import ADAPTER_FILES
from workflows import cluster, flags, models, report
from workflows.configs import EvaluateCommand
from workflows.dataset import Dataset
from workflows.exam import Exam
from workflows.outputs import Output
from workflows.placement import place
from workflows.terminal import say


def run(config: EvaluateCommand) -> None:
    dataset = Dataset(config.data)
    split = config.split or ("test" if dataset.has("test") else "validation")
    adapter = models.find_adapter(config.adapter) if config.adapter else None
    base = models.find_base(config)
    inputs = {"the dataset": dataset.fingerprint, "the model": base.revision}
    if adapter:
        inputs["the adapter"] = " ".join((adapter / name).fingerprint() for name in ADAPTER_FILES)
    output = Output("evaluation", config, inputs)
    output.refuse_inputs_inside([dataset.folder, *filter(None, [adapter])])
    exam = Exam.choose(dataset, split, base, config.max_tokens, config.limit, config.seed)

    name = "adapter" if adapter else "base"
    predictions = output.folder / "predictions" / name
    placement = None
    if output.previous is None or exam.missing(predictions):
        cluster.connect()
        placement = place(config)
    output.begin()
    if placement:
        exam.sit(name, adapter, predictions, placement, say)
    facts = exam.facts | {
        "trials": [{"name": name, "setting": {"arm": name}, "error": None}],
        "metric": None,
        "samples": config.samples,
        "warnings": [],
        "command": flags.command_line("evaluate", config, {}),
    }
    output.finish(**facts, winner=report.write(output.folder, facts))
