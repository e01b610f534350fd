"""Which passages a quiz asks about: those that were trained on, and as a control some that were not."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from datagen.corpus.passages import SPLITS
from datagen.quiz import quartets
from datagen.quiz.items import FEWEST_HELD_OUT, HELD_OUT, TRAINED, Item, Passage, is_early
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.data.passages import Holds
from workflows.store.records import QuizRecord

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
    record: QuizRecord


def spare_for_control(dataset: Dataset, every: int) -> int:
    """How many of the last training passages to leave untrained, where the validation split is too small a control."""
    enough = _SPARE * (FEWEST_HELD_OUT + quartets.SIZE)
    held_out, backwards = passages.ranked(dataset, "validation", enough), None
    # With a block to spare on both sides if there is one, since a block may have no quartet.
    for more in (quartets.SIZE, 0):
        lacking = FEWEST_HELD_OUT + more - len(_askable(dataset, held_out, FEWEST_HELD_OUT + more))
        if not lacking:
            return 0
        backwards = backwards or passages.ranked(dataset, "train", enough, from_end=True)
        last = _askable(dataset, backwards, lacking)
        if (
            len(last) == lacking
            and every - (spare := backwards.index(last[-1].passage_id) + 1) >= FEWEST_TRAINED + more
        ):
            return spare
    return 0


def make_quiz(dataset: Dataset, trained: Holds | None, most: int, fits: Callable[[Item], bool]) -> Quiz:
    """`trained` is None where nobody knows which passages of the training split a model met."""
    size = max(most, FEWEST_TRAINED)

    def first(splits: Sequence[str], holds: Holds | None) -> list[str]:
        return [each for split in splits for each in passages.ranked(dataset, split, _SPARE**2 * size, holds)]

    # In their ranks, the passages that every m can meet come first.
    known = first(SPLITS, trained) if trained else []
    unmet = first(SPLITS[::-1], lambda ranks: ~trained(ranks)) if trained else first(["validation"], None)
    corpus = sum(passages.count(dataset, split) for split in SPLITS)
    met = sum(passages.count(dataset, split, trained) for split in SPLITS) if trained else 0
    control = max(min(met or most, most // 2), FEWEST_HELD_OUT)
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
    is_short = known and not _are_enough(made[TRAINED], FEWEST_TRAINED)
    record = QuizRecord(
        passages=counts,
        corpus_passages=corpus,
        trained_passages=met,
        no_trained=None if known else "no_set" if trained is None else "other_text",
        lacking=_lacking(dataset, corpus, met, len(made[TRAINED])) if is_short else None,
    )
    return Quiz(blocks, record)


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


def _lacking(dataset: Dataset, corpus: int, known: int, blocks: int) -> dict[str, Any]:
    """Where passages had too little to ask, it takes that many more."""
    growth = max(known // quartets.SIZE, 1) / max(blocks, 1)
    needed = math.ceil(FEWEST_TRAINED * growth)
    is_budget = needed + FEWEST_HELD_OUT <= corpus
    needed = needed if is_budget else math.ceil((FEWEST_TRAINED + FEWEST_HELD_OUT) * growth)
    sample = [len(each.text) for each in itertools.islice(passages.read(dataset), 100)]
    return {
        "what": "budget" if is_budget else "corpus",
        "passages": needed,
        "characters": math.ceil(needed * sum(sample) / len(sample) / 100) * 100,
    }
