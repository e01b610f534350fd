"""Which passages a quiz asks about: those that were trained on, and as a control some that were not."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from datagen import keyed
from datagen.quiz import quartets
from datagen.quiz.items import Item, Passage, is_early
from workflows.data import passages
from workflows.data.dataset import Dataset

TRAINED, HELD_OUT = "trained", "held_out"
FEWEST_TRAINED, FEWEST_HELD_OUT = 24, 16  # three blocks to pick and three to judge; four as a control
_SPARE = 4  # times as many passages are read as are needed, since some have nothing to ask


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
    lacking = FEWEST_HELD_OUT - len(_askable(dataset, sorted(passages.ranked(dataset, "validation")), FEWEST_HELD_OUT))
    last = _askable(dataset, ranked[::-1], lacking) if lacking else []
    spare = len(ranked) - ranked.index(last[-1].passage_id) if last else 0
    return spare if len(last) == lacking and len(ranked) - spare >= FEWEST_TRAINED else 0


def make_quiz(dataset: Dataset, trained: Collection[str] | None, most: int, fits: Callable[[Item], bool]) -> Quiz:
    """`trained` is None where nobody knows which passages of the training split a model met."""
    train, validation = (set(passages.ranked(dataset, split)) for split in ("train", "validation"))
    known = (train | validation).intersection(trained or ())
    asked = _askable(dataset, sorted(known), max(most, FEWEST_TRAINED))
    # Passages of the training split that were left out come after those that were held out on purpose.
    unmet = [*sorted(validation - known), *sorted(train - known if trained is not None else ())]
    control = _askable(dataset, unmet, max(min(len(asked), most // 2) if asked else most // 2, FEWEST_HELD_OUT))

    everything = [*asked, *control]
    made = {
        group: list(
            filter(None, (list(quartets.items_of(block, everything, fits)) for block in quartets.blocks_of(own)))
        )
        for group, own in ((TRAINED, asked), (HELD_OUT, control))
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
        "corpus_passages": len(train | validation),
        "trained_passages": len(known),
        "no_trained": None if known else "no_set" if trained is None else "other_text",
        "lacking": None,
    }
    if known and len(made[TRAINED]) * quartets.SIZE < FEWEST_TRAINED:
        is_short = len(known) < FEWEST_TRAINED and len(train | validation) >= FEWEST_TRAINED + FEWEST_HELD_OUT
        facts["lacking"] = _lacking(dataset, train | validation, len(known), counts[TRAINED], is_short)
    return Quiz(blocks, facts)


def _askable(dataset: Dataset, ids: Sequence[str], most: int) -> list[Passage]:
    """The first that have something to ask."""
    ids = ids[: most * _SPARE]
    found = {each.passage_id: each for each in passages.read(dataset, ids)} if ids else {}
    return [found[key] for key in ids if quartets.is_askable(found[key])][:most]


def _lacking(dataset: Dataset, corpus: set[str], known: int, quizzed: int, is_budget: bool) -> dict[str, Any]:
    fewest = FEWEST_TRAINED + FEWEST_HELD_OUT * (not is_budget)
    needed = math.ceil(fewest * (known / quizzed if quizzed and known >= FEWEST_TRAINED else 1))
    needed = needed if is_budget or needed > len(corpus) else 2 * len(corpus)  # its passages have too little to ask
    sample = [len(each.text) for each in passages.read(dataset, sorted(corpus)[:100])]
    return {
        "what": "budget" if is_budget else "corpus",
        "passages": needed,
        "characters": math.ceil(needed * sum(sample) / len(sample) / 100) * 100,
    }
