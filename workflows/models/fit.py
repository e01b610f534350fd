"""Whether a model suits a corpus."""

import itertools

from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.models.ref import ModelRef
from workflows.report.words import Words
from workflows.terminal import say

_MOST_TOKENS_A_CHARACTER = 1.5
_SAMPLE = 200


def warnings_of(model: ModelRef, dataset: Dataset) -> tuple[list[str], list[str]]:
    """In English and in Japanese. They are printed too, before any training."""
    texts = [each.text for each in itertools.islice(passages.read(dataset), _SAMPLE)]
    ids = model.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    ratio = sum(map(len, ids)) / sum(map(len, texts))
    if ratio <= _MOST_TOKENS_A_CHARACTER:
        return [], []
    english, japanese = (Words(language, "dataset")("many tokens", ratio=ratio) for language in ("en", "ja"))
    say(f"warning: {english}")
    return [english], [japanese]
