"""Choice scoring against lm-evaluation-harness: the same prompts, the largest gap, and the time of each.

pip install lm-eval
python bench/choices.py --benchmark finance=DIR medical=DIR
"""

import argparse
import functools
import itertools
import statistics
import time
from collections.abc import Callable

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from datagen.benchmarks import catalog
from datagen.benchmarks.questions import Question, ask
from mdlm.backbones.loading import Backbone, Model
from mdlm.causal.choices import score_questions
from mdlm.causal.rendering import Renderer
from workflows.configs import BenchmarkFileOptions
from workflows.data import benchmarks

Scorer = Callable[[list[Question]], list[float]]


def ours(model: Model, renderer: Renderer, questions: list[Question]) -> list[float]:
    table = score_questions(model, renderer, [dict(each) for each in questions], chat=False)
    return list(itertools.chain(*table["logprobs"].to_pylist()))


def harness(peer: HFLM, questions: list[Question]) -> list[float]:
    pairs = [(each["prompt"], choice) for each in questions for choice in each["choices"]]
    requests = [Instance("loglikelihood", {}, pair, at) for at, pair in enumerate(pairs)]
    return [logprob for logprob, _ in peer.loglikelihood(requests, disable_tqdm=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark", nargs="+", required=True, metavar="NAME=PATH")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--items", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 8], help="of the harness; 1 is its default")
    options = parser.parse_args()

    backbone = Backbone(options.model)
    model = backbone.model(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    scorers: dict[str, Scorer] = {"ours": functools.partial(ours, model, Renderer(backbone.tokenizer()))}
    for size in options.batch_sizes:
        # The same model, so on an AMD CPU the peer has anaume's faster kernels too.
        peer = HFLM(model, tokenizer=backbone.tokenizer(), batch_size=size)
        scorers[f"harness, batch {size}"] = functools.partial(harness, peer)

    for name, path in benchmarks.parse(options.benchmark).items():
        items = benchmarks.load(name, path, BenchmarkFileOptions()).reading.items
        questions = list(itertools.islice(ask(items, [], catalog.kind_of(name).layout, 0, 0), options.items))
        seconds: dict[str, list[float]] = {label: [] for label in scorers}
        logprobs = {}
        for _, (label, scorer) in itertools.product(range(options.repeats), scorers.items()):
            start = time.perf_counter()
            logprobs[label] = scorer(questions)
            seconds[label].append(time.perf_counter() - start)
        mine = statistics.median(seconds["ours"])
        for label in list(scorers)[1:]:
            gap = max(abs(a - b) for a, b in zip(logprobs["ours"], logprobs[label], strict=True))
            theirs = statistics.median(seconds[label])
            print(
                f"{name}, {len(questions)} items: ours {mine:.1f} s; {label} {theirs:.1f} s "
                f"({theirs / mine:.2f}×); largest gap {gap:.1e}",
                flush=True,
            )


if __name__ == "__main__":
    main()
