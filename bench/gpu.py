"""LoRA steps, free answers, decoding and ranking with random weights. It needs no Ray, fugashi, data or network.

python -m bench.gpu --sizes 135m 1b 8b --peak-tflops 989    # the card's dense bf16 peak: this is an H100 SXM's
"""

import functools
import gc
import operator
import resource
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers

from bench import harness
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import recompute_layers, uses_bf16
from mdlm.backbones.lora import add_lora
from mdlm.backbones.scratch import character_tokenizer
from mdlm.causal import cost, generation, packing, stepping
from mdlm.causal.loss import PACK_TOKENS, CompletionLoss
from mdlm.causal.rendering import Example
from mdlm.diffusion import decoding, ranking
from mdlm.diffusion.canvas import Canvas, Framer
from mdlm.diffusion.config import DecodeConfig, RankConfig
from mdlm.diffusion.orders import ORDERS
from mdlm.training import loop
from mdlm.training.config import TrainingConfig

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
NAMES = (
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
    "vocab_size",
)
SIZES = {
    "tiny": (32, 64, 2, 2, 1, 1000),
    "135m": (576, 1536, 30, 9, 3, 49_152),
    "1b": (2048, 8192, 16, 32, 8, 128_256),
    "8b": (4096, 14_336, 32, 32, 8, 128_256),
}
LENGTH, ANSWER = 512, 64
OPENING = 24  # tokens of a chat template, before each question


def built(kind: Any, config: Any) -> tuple[Any, Callable[[int, int], float]]:
    """The model, and the arithmetic of a forward pass over so many tokens, with the head at so many."""
    with DEVICE:
        model = kind.from_config(config, dtype=torch.bfloat16 if uses_bf16(DEVICE) else torch.float32).eval()
    body = sum(each.weight.numel() for each in model.base_model.modules() if isinstance(each, torch.nn.Linear))
    return model, lambda tokens, read: 2.0 * (body * tokens + config.hidden_size * config.vocab_size * read)


def measure(title: str, work: Callable[[], Any], tokens: int, flops: float, options: Any, more: str = "") -> Any:
    seconds, is_gpu = [], DEVICE.type == "cuda"
    if is_gpu:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    for _ in range(options.repeats + 1):  # the first warms up
        start = time.perf_counter()
        result = work()
        if is_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds[1:])
    peak = torch.cuda.max_memory_allocated() if is_gpu else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    share = flops / median / 1e12 / options.peak_tflops
    memory = f"{peak / cost.GIB:5.1f} GiB" + (
        f" ({torch.cuda.max_memory_reserved() / cost.GIB:.1f} held)" if is_gpu else ""
    )
    print(f"{title:<32}{tokens / median:10,.0f} tokens/s {share:6.1%} of the peak {memory}{more}", flush=True)
    return result


def questions(count: int, vocabulary: int) -> list[Example]:
    """Of 20 to 60 tokens after the template's opening, with answers of 3 to 16."""
    draws = np.random.default_rng(0)
    sizes = zip(draws.integers(20, 61, count).tolist(), draws.integers(3, 17, count).tolist(), strict=True)
    return [
        Example([*range(OPENING), *draws.integers(vocabulary, size=asked + answer).tolist()], OPENING + asked)
        for asked, answer in sizes
    ]


def llama(size: str) -> tuple[Any, Callable[[int, int], float]]:
    config = transformers.LlamaConfig(**dict(zip(NAMES, SIZES[size], strict=True)))
    return built(transformers.AutoModelForCausalLM, config)


def lora(size: str, options: Any, is_short: bool) -> None:
    """Short questions on the layers that the quiz recipes adapt, or long examples on query, key and value."""
    model, _ = llama(size)
    vocabulary, targets, rank = model.config.vocab_size, *((["all-linear"], 32) if is_short else (["qkv"], 16))
    long = np.random.default_rng(0).integers(vocabulary, size=(32, LENGTH))
    batch = questions(options.questions, vocabulary) if is_short else [Example(each, LENGTH - ANSWER) for each in long]
    estimate = cost.of_lora(model, targets, rank, model.dtype, DEVICE.type == "cuda")
    if options.recompute:
        recompute_layers(model)
    objective = CompletionLoss(add_lora(model, targets, rank, rank, 0), options.pack_tokens)
    passes = [
        (
            sum(map(len, packing.Row.of([batch[at].input_ids[:-1] for at in group]).tokens)),
            sum(len(batch[at]) - batch[at].prompt_length for at in group),
        )
        for group in objective.packs(batch)
    ]
    accelerator = loop.make_accelerator(DEVICE.type == "cuda", 1)
    steps = loop.train(objective, lambda _: batch, options.repeats + 1, TrainingConfig(optimizer="muon"), accelerator)
    # What is shared counts once towards the peak. Attention, LoRA's own products and recomputing do not count.
    flops = sum(estimate.flops(*each, recomputes=False) for each in passes)
    memory = max(estimate.memory(*each, options.recompute) for each in passes)
    title, more = f"{size} LoRA, {'short' if is_short else 'long'}", f", --dry-run says {memory / cost.GIB:.1f}"
    measure(title, functools.partial(next, steps), sum(map(len, batch)), flops, options, more)
    accelerator.free_memory()


@torch.no_grad()
def answers(size: str, options: Any) -> None:
    """Each reply stops at its answer's length, and all make one batch. The rate is that of the written tokens."""
    model, flops = llama(size)
    asked = questions(options.questions, model.config.vocab_size)
    prompts, limits = [e.input_ids[: e.prompt_length] for e in asked], [len(e) - e.prompt_length for e in asked]
    spent = flops(OPENING + sum(len(each) - OPENING - 1 for each in asked), sum(limits))

    def is_done(row: int, tokens: list[int]) -> bool:
        return len(tokens) >= limits[row]

    if DEVICE.type == "cuda":
        torch.backends.cuda.enable_cudnn_sdp(False)  # as anaume does
    generate = functools.partial(generation.by_transformers, model, prompts, is_done, [2], max(limits))
    theirs = measure(f"{size} transformers' generate", generate, sum(limits), spent, options)
    if not stepping.can_step(model):
        raise SystemExit("the model failed the probe for rows")
    written = functools.partial(stepping.written, model, prompts, is_done)
    same = sum(map(operator.eq, theirs, measure(f"{size} free answers", written, sum(limits), spent, options)))
    print(
        f"  {same} of {len(asked)} replies are the same; random weights leave near ties, which bf16 rounds either way"
    )


def masked(size: str, options: Any) -> None:
    """A BERT of as many weights as the Llama: it has two matrices where that has three."""
    sizes = dict(zip(NAMES, SIZES[size], strict=True))
    config = transformers.BertConfig(**sizes | {"intermediate_size": sizes["intermediate_size"] * 5 // 4})
    model, flops = built(transformers.AutoModelForMaskedLM, config)
    denoiser, framer = Denoiser(model), Framer(config, character_tokenizer("1"))
    draws, length = np.random.default_rng(0), LENGTH // 2
    canvases = [
        Canvas(str(at), draws.integers(9, config.vocab_size, length), np.arange(length - ANSWER, length))
        for at in range(16)
    ]
    written = len(canvases) * ANSWER
    spent = flops(written * length, written * (ANSWER + 1) // 2)
    decode = functools.partial(decoding.decode, denoiser, framer, canvases, [ORDERS["margin"]], DecodeConfig())
    measure(f"{size} decode", decode, written, spent, options)
    measure(
        f"{size} rank",
        lambda: ranking.rank(denoiser, framer, canvases, RankConfig(max_states=0)),
        written,
        spent,
        options,
    )


JOBS = {
    "short": functools.partial(lora, is_short=True),
    "long": functools.partial(lora, is_short=False),
    "answers": answers,
    "masked": masked,
}


def main(words: list[str] | None = None) -> None:
    parser = harness.parser(__doc__, compares=False)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["135m", "1b", "8b"])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--peak-tflops", type=float, required=True)
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--pack-tokens", type=int, default=PACK_TOKENS[DEVICE.type])
    parser.add_argument("--recompute", action="store_true")
    options = parser.parse_args(words)
    print(torch.cuda.get_device_name() if DEVICE.type == "cuda" else "CPU")
    for size in options.sizes:
        for job in options.jobs:
            gc.collect()  # the model before
            JOBS[job](size, options)


if __name__ == "__main__":
    main()
