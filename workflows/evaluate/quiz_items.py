"""Which passages a quiz asks about: those that were trained on, and as a control some that were not."""

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from datagen import keyed
from datagen.quiz import quartets
from datagen.quiz.items import FEWEST_HELD_OUT, HELD_OUT, TRAINED, Item, Passage, is_early
from workflows.data import passages
from workflows.data.dataset import Dataset

FEWEST_TRAINED = 24  # three blocks to pick and three to judge
_SPARE = 3  # times as many passages are read as are needed, since some have nothing to ask


class Question(NamedTuple):
    item: Item
    passages: str
    half: str | None

    @property
    def labels(self) -> dict[str, Any]:
        item, passage = self.item, self.item.passage
        return {
            "id": f"{passage.passage_id}-{item.term.start}",
            **{name: getattr(item, name) for name in ("quartet", "block", "question", "choices", "answer")},
            **{name: getattr(passage, name) for name in ("passage_id", "doc_id", "source")},
            "passages": self.passages,
            "half": self.half,
            "gap": "early" if is_early(passage, item.term) else "late",
            "kind": item.term.kind,
        }


class Quiz(NamedTuple):
    blocks: list[list[Question]]
    facts: dict[str, Any]


def spare_for_control(dataset: Dataset, ranked: Sequence[str]) -> int:
    """How many of the last training passages to leave untrained, where the validation split is too small a control."""
    held_out = passages.ranked(dataset, "validation")
    # With a block to spare on both sides if there is one, since a block may have no quartet.
    for more in (quartets.SIZE, 0):
        lacking = FEWEST_HELD_OUT + more - len(_askable(dataset, held_out, FEWEST_HELD_OUT + more))
        last = _askable(dataset, ranked[::-1], lacking)
        spare = len(ranked) - ranked.index(last[-1].passage_id) if last else 0
        if len(last) == lacking and len(ranked) - spare >= FEWEST_TRAINED + more:
            return spare
    return 0


def make_quiz(dataset: Dataset, trained: Collection[str] | None, most: int, fits: Callable[[Item], bool]) -> Quiz:
    """`trained` is None where nobody knows which passages of the training split a model met."""
    # In their ranks, the passages that every m can meet come first.
    train, validation = (passages.ranked(dataset, split) for split in ("train", "validation"))
    met = set(trained or ())
    known = [each for each in (*train, *validation) if each in met]
    unmet = [each for each in (*validation, *(() if trained is None else train)) if each not in met]
    size = max(most, FEWEST_TRAINED)
    control = max(min(len(known) or most, most // 2), FEWEST_HELD_OUT)
    made = {
        TRAINED: _blocks(dataset, known, size, FEWEST_TRAINED, fits),
        HELD_OUT: _blocks(dataset, unmet, control, FEWEST_HELD_OUT, fits),
    }
    blocks = [
        [Question(item, group, ("judging", "picking")[number % 2] if group == TRAINED else None) for item in block]
        for group, own in made.items()
        for number, block in enumerate(own)
    ]
    counts = {group: len({item.passage for block in own for item in block}) for group, own in made.items()}
    facts = {
        "digest": keyed.digest(*(question for block in blocks for question in block)),
        "passages": counts,
        "corpus_passages": len(train) + len(validation),
        "trained_passages": len(known),
        "no_trained": None if known else "no_set" if trained is None else "other_text",
        "lacking": None,
    }
    if known and not _are_enough(made[TRAINED], FEWEST_TRAINED):
        facts["lacking"] = _lacking(dataset, [*train, *validation], len(known), len(made[TRAINED]))
    return Quiz(blocks, facts)


def _blocks(
    dataset: Dataset, ids: Sequence[str], size: int, fewest: int, fits: Callable[[Item], bool]
) -> list[list[Item]]:
    """Of the first `size` passages, and of more while too few of their blocks have a quartet."""
    offered = _askable(dataset, ids, _SPARE * size)
    chosen, rest = offered[:size], offered[size:]
    made = [list(quartets.items_of(block, chosen, fits)) for block in quartets.blocks_of(chosen)]
    for block in quartets.blocks_of(rest):
        if _are_enough(made, fewest):
            break
        made.append(list(quartets.items_of(block, [*chosen, *block], fits)))
    return list(filter(None, made))


def _are_enough(blocks: Sequence[list[Item]], passages: int) -> bool:
    return sum(map(bool, blocks)) * quartets.SIZE >= passages


def _askable(dataset: Dataset, ids: Sequence[str], most: int) -> list[Passage]:
    """The first that have something to ask."""
    ids = ids[: most * _SPARE]
    found = {each.passage_id: each for each in passages.read(dataset, ids)} if ids else {}
    return list(itertools.islice(filter(quartets.is_askable, (found[key] for key in ids)), most))


def _lacking(dataset: Dataset, corpus: Sequence[str], known: int, blocks: int) -> dict[str, Any]:
    """Where passages had too little to ask, it takes that many more."""
    growth = max(known // quartets.SIZE, 1) / max(blocks, 1)
    needed = math.ceil(FEWEST_TRAINED * growth)
    is_budget = needed + FEWEST_HELD_OUT <= len(corpus)
    needed = needed if is_budget else math.ceil((FEWEST_TRAINED + FEWEST_HELD_OUT) * growth)
    sample = [len(each.text) for each in passages.read(dataset, sorted(corpus)[:100])]
    return {
        "what": "budget" if is_budget else "corpus",
        "passages": needed,
        "characters": math.ceil(needed * sum(sample) / len(sample) / 100) * 100,
    }
