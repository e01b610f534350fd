"""Free answers to a sweep's held-back questions, against transformers' batched `generate`.

python -m bench.replies SWEEP --trial m-1    # BENCH_CPU_TIME=1 counts CPU seconds

Both have the adapter merged, batch prompts of like length, and stop a reply by the same rule.
"""

import functools
from pathlib import Path

import pyarrow.parquet as pq
import torch

from bench import harness
from datagen.answers import longest_reply, most_tokens
from mdlm.backbones.loading import Backbone, Model
from mdlm.backbones.lora import folded, load_adapter
from mdlm.causal import generation
from mdlm.causal.rendering import Renderer

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
Asked = list[tuple[list[int], int]]  # each prompt, and the characters after which its reply is stopped


def ours(backbone: Backbone, adapter: Path, renderer: Renderer, asked: Asked) -> harness.Work:
    model = folded(load_adapter(backbone.model(DEVICE), adapter))
    return lambda: generation.short_replies(model, renderer, *zip(*asked, strict=True))


def with_transformers(backbone: Backbone, adapter: Path, renderer: Renderer, asked: Asked, size: int) -> harness.Work:
    model: Model = load_adapter(backbone.model(DEVICE), adapter).merge_and_unload()
    stops, order = [renderer.end_id, renderer.tokenizer.eos_token_id], sorted(asked, key=lambda each: len(each[0]))

    def replies(batch: Asked) -> list[str]:
        def is_done(line: int, tokens: list[int]) -> bool:
            most = batch[line][1]
            is_long = len(tokens) >= most_tokens(most) or len(renderer.decode(tokens).rstrip("\ufffd")) > most
            return tokens[-1] in stops or is_long

        limit = most_tokens(max(most for _, most in batch))
        written = generation.by_transformers(model, [prompt for prompt, _ in batch], is_done, stops, limit)
        return [renderer.decode(each[:-1] if each[-1] in stops else each) for each in written]

    def work() -> list[str]:
        found = [reply for at in range(0, len(order), size) for reply in replies(order[at : at + size])]
        return [found[order.index(each)] for each in asked]

    return work


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("sweep", type=Path)
    parser.add_argument("--trial", default="m-1")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 16, 32, 64])
    options = parser.parse_args()
    backbone, rows = Backbone(options.model), pq.read_table(options.sweep / "predictions/free/base").to_pylist()
    renderer, rows = Renderer(backbone.tokenizer()), rows[: options.questions]
    asked = [(renderer.prompt_ids(row["prompt"]), longest_reply(row["answers"], row["prompt"])) for row in rows]
    given = backbone, options.sweep / "adapters" / options.trial, renderer, asked
    contenders = {"anaume": functools.partial(ours, *given)}
    for size in options.batch_sizes:
        contenders[f"generate, batch {size}, same kernels"] = functools.partial(with_transformers, *given, size)
    harness.compare(f"Free answers to {len(asked)} questions", contenders, options)


if __name__ == "__main__":
    main()
