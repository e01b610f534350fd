"""LoRA steps of the recipe `quiz-cpu`, against TRL's SFTTrainer on the same tokens and the same layers.

python -m bench.lora DATASET    # one with questions; needs `trl`; BENCH_CPU_TIME=1 counts CPU seconds

TRL's loss is a mean over tokens, and ours over examples. So the rate is 0, at which both must find the same losses.
"""

import dataclasses
import functools
import math
import random
import tempfile
import time
from typing import Any

import datasets
import peft
import torch
import trl

from bench import harness
from mdlm.backbones import onednn
from mdlm.backbones.loading import Backbone, uses_bf16
from mdlm.backbones.lora import add_lora, layer_names
from mdlm.causal import packing
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example, Renderer
from mdlm.training import loop
from mdlm.training.config import MixtureConfig, TrainingConfig
from mdlm.training.mix import REPLAY
from workflows import recipes
from workflows.data.dataset import Dataset, shuffled_rows

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
RECIPE = recipes.read_config("quiz-cpu")
_OPTIONS = {each.name for each in dataclasses.fields(TrainingConfig)}
CONFIG = TrainingConfig(**{name: each for name, each in RECIPE.items() if name in _OPTIONS} | {"lr": 0.0})


def drawn(dataset: str, renderer: Renderer, count: int) -> list[Example]:
    """In the recipe's shares and order, at m = 0.5."""
    mix = MixtureConfig(question_share=RECIPE["question_share"]).mix(0.5, replay_share=RECIPE["replay_share"])
    pools = {task: shuffled_rows(Dataset(dataset).parts("train"), 0, task) for task in mix.tasks}
    pools[REPLAY] = iter(random.Random(0).choices(recipes.replay_rows(), k=count))
    rows = []
    for place in range(count):
        before, after = mix.before(place, count), mix.before(place + 1, count)
        rows += [next(pools[task]) for task in before if after[task] > before[task]]
    return [
        renderer.example(r["prompt"], r["completion"]) if "prompt" in r else renderer.plain(r["text"]) for r in rows
    ]


def labels(example: Example) -> int:
    return len(example) - example.prompt_length


def adapted(model: Any) -> Any:
    return add_lora(model, CONFIG.lora_targets, CONFIG.lora_rank, CONFIG.lora_alpha, 0, CONFIG.lora_depth)


def ours(backbone: Backbone, batches: list[list[Example]]) -> harness.Work:
    objective, sums = CompletionLoss(adapted(backbone.model(DEVICE))), []

    @objective.register_forward_hook
    def note(_: Any, given: Any, losses: torch.Tensor) -> None:
        sums.extend(loss * labels(each) for each, loss in zip(given[0], losses.tolist(), strict=True))

    accelerator = loop.make_accelerator(DEVICE.type == "cuda", 1)
    steps = loop.train(objective, batches.__getitem__, len(batches), CONFIG, accelerator)
    return lambda: list(steps) and sum(sums)


def with_trl(backbone: Backbone, examples: list[Example], **settings: Any) -> harness.Work:
    sums = []

    class Trainer(trl.SFTTrainer):
        def compute_loss(self, *given: Any, **options: Any) -> Any:
            loss = super().compute_loss(*given, **options)
            sums.append(loss.item() * int(options["num_items_in_batch"]))
            return loss

    rows = [
        {"input_ids": each.input_ids, "completion_mask": [int(at >= each.prompt_length) for at in range(len(each))]}
        for each in examples
    ]
    settings |= {"use_cpu": DEVICE.type == "cpu", "bf16": uses_bf16(DEVICE), "gradient_checkpointing": False}
    settings |= {"completion_only_loss": True, "save_strategy": "no", "disable_tqdm": True}
    model = backbone.model(DEVICE)
    layers = layer_names(model, CONFIG.lora_targets, CONFIG.lora_depth)
    trainer = Trainer(
        model,
        trl.SFTConfig(tempfile.gettempdir(), num_train_epochs=1, learning_rate=0, **settings),
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=backbone.tokenizer(),
        peft_config=peft.LoraConfig(r=CONFIG.lora_rank, lora_alpha=CONFIG.lora_alpha, target_modules=layers),
    )
    trainer.callback_handler.callbacks.pop()  # the one that prints
    return lambda: trainer.train() and sum(sums)


@torch.no_grad()
def floor(backbone: Backbone, batches: list[list[Example]]) -> float:
    """The seconds of our matrix products alone, at the best rate at which one thread makes a large one."""
    model = adapted(backbone.skeleton())
    weights = [[each for each in block.parameters() if each.ndim == 2] for block in model.get_decoder().layers]
    # A trained weight takes part in three products, and a frozen one in two, or in one below the adapted blocks.
    a_token = sum(
        each.numel() * (1 + any(other.requires_grad for other in block) + each.requires_grad)
        for block in weights
        for each in block
    )
    rows = [packing.Row.of(sorted(each.input_ids[:-1] for each in batch)) for batch in batches]
    tokens = sum(len(own) for row in rows for own in row.tokens)
    read = sum(labels(each) for batch in batches for each in batch)
    layer, inputs, seconds = torch.nn.Linear(768, 768), torch.randn(768, 768), []
    onednn.use_if_faster(layer, may_round=False)
    torch.set_num_threads(1)
    for _ in range(20):
        start = time.process_time()
        layer(inputs)
        seconds.append(time.process_time() - start)
    return (a_token * tokens + 2 * model.get_output_embeddings().weight.numel() * read) * min(seconds) / 768**3


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--model", default=RECIPE["model"])
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--best", action="store_true", help="only TRL with packing, on anaume's kernels")
    options = parser.parse_args()
    datasets.disable_progress_bars()
    backbone, size = Backbone(options.model), CONFIG.batch_size
    examples = drawn(options.dataset, Renderer(backbone.tokenizer()), options.steps * size)
    batches, tokens = [examples[at : at + size] for at in range(0, len(examples), size)], sum(map(len, examples))
    peer = functools.partial(with_trl, backbone, examples, per_device_train_batch_size=1)
    a_pack = max(math.ceil(1.1 * tokens / options.steps), *map(len, examples))  # so that it takes as many steps
    packed = functools.partial(peer, packing=True, max_length=a_pack)
    contenders = {"anaume": functools.partial(ours, backbone, batches)}
    if options.best:
        contenders["TRL, packing, same kernels"] = packed
    else:
        contenders |= harness.peer("TRL, packing", packed)
        contenders["TRL, one at a time, same kernels"] = functools.partial(peer, gradient_accumulation_steps=size)
    same = functools.partial(math.isclose, rel_tol=0.02 if uses_bf16(DEVICE) else 1e-4)
    medians = harness.compare(f"{options.steps} LoRA steps, {tokens:,} tokens", contenders, options, same)
    print(f"  {tokens / medians['anaume']:,.0f} tokens a second")
    if DEVICE.type == "cpu":
        print(f"  the matrix products alone would take one thread {floor(backbone, batches):.2f} s")


if __name__ == "__main__":
    main()
