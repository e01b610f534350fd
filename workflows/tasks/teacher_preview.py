"""`tasks --preview` with a teacher: a few of its pairs, and an estimate of the requests, tokens and time."""

import contextlib
import math
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from datagen.corpus.passages import Passage
from datagen.endpoint import Reply
from datagen.tally import Tally
from datagen.teacher import prompt
from datagen.teacher.replies import pairs_of
from workflows import runtime
from workflows.configs import TasksCommand
from workflows.runtime.executor import cluster_address
from workflows.store.location import Location
from workflows.tasks.teacher import say_rejected
from workflows.tasks.teacher_cache import ReplyCache
from workflows.terminal import listed, say, show

_ASKED, _SHOWN, _PAIRS = 8, 3, 5


def run(config: TasksCommand, passages: Sequence[Passage], total: float, earlier: Sequence[Location] = ()) -> None:
    """`passages` are a sample of about `total`."""
    if not passages:
        return
    datasets = [*earlier, Location.of(config.out)] if config.out else earlier
    cache = ReplyCache(config, datasets[-1], datasets[:-1]) if datasets else ()
    new = [each for each in passages if each.text not in cache]
    if not new:
        show("the teacher's replies to this sample are all stored, so it would get few requests or none")
        return
    texts = {each.passage_id: each.text for each in sorted(new)[:_ASKED]}
    say(f"asking {config.teacher_model} about {len(texts)} passages")
    timed = runtime.planned(partial(_ask, config, list(texts.values())), bool(cluster_address()), config)
    tally, replies = Tally(), {key: reply for key, (reply, _) in zip(texts, timed, strict=True)}
    pairs = pairs_of(texts, replies, config.seed, tally)
    for key in [key for key in texts if pairs[key]][:_SHOWN]:
        show("\n".join([texts[key], *(f"  {question} → {answer}" for question, answer in pairs[key][:_PAIRS]), ""]))
    say_rejected(tally, say)
    kept = sum(map(len, pairs.values()))
    say(f"the teacher's {len(texts)} replies gave {kept:,} questions; rejected: {listed(tally.drops) or 'none'}")

    requests = round(total * len(new) / len(passages))
    read, written = (sum(each) * requests / len(texts) for each in zip(*(r[2:] for r in replies.values()), strict=True))
    tokens = f"{_rounded(read)} tokens in and {_rounded(written)} out" if written else "tokens that it does not count"
    seconds = statistics.mean(each for _, each in timed) * math.ceil(requests / config.teacher_concurrency)
    show(
        f"the teacher would get about {_rounded(requests)} requests, with {tokens}, and add about "
        f"{_rounded(kept * requests / len(texts))} question rows; that takes {timedelta(seconds=math.ceil(seconds))} "
        f"if it keeps this pace with {config.teacher_concurrency} at a time"
    )


def _ask(config: TasksCommand, texts: list[str]) -> list[tuple[Reply, float]]:
    """Each reply with its seconds."""

    def timed(text: str) -> tuple[Reply, float]:
        start = time.monotonic()
        return prompt.ask(endpoint, text, config.teacher_max_tokens), time.monotonic() - start

    with contextlib.closing(config.open_teacher()) as endpoint, ThreadPoolExecutor(config.teacher_concurrency) as pool:
        return list(pool.map(timed, texts))


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
