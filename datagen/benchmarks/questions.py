"""Items become the prompts that are scored, with their shots."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from datagen import keyed
from datagen.benchmarks.items import NOT_OFFERED, Item
from datagen.benchmarks.layouts import Layout
from datagen.errors import UserError

_IN_VIEW = "【参考資料】"
_SPARE_SHOTS = 20  # drawn beyond those needed, in case some must be passed over


class Question(TypedDict):
    id: str
    group: str
    prompt: str
    choices: list[str]
    answer: int


def ask(
    items: Sequence[Item],
    pool: Sequence[Item],
    layout: Layout,
    shots: int,
    seed: int,
    look_up: Callable[[Item], list[str]] | None = None,
) -> Iterator[Question]:
    """A question for each item, in a seeded order that does not depend on the order of the files or their rows.

    `look_up` gives the passages to put before an item.
    """
    pool = sorted({each.key: each for each in pool if each.answer != NOT_OFFERED}.values(), key=lambda each: each.key)
    copies: Counter[str] = Counter()
    for item in sorted(items, key=lambda item: (keyed.digest(seed, item.key), item.answer)):
        shown = [layout.prompt(each) + layout.choices(each)[each.answer] for each in _shots(item, pool, shots, seed)]
        if passages := look_up and look_up(item):
            shown.append("\n".join([_IN_VIEW, *passages]))
        yield Question(
            id=f"{item.key}-{copies[item.key]}",
            group=item.group,
            prompt=layout.instruction + "\n\n".join([*shown, layout.prompt(item)]),
            choices=layout.choices(item),
            answer=item.answer,
        )
        copies[item.key] += 1


def _shots(item: Item, pool: Sequence[Item], shots: int, seed: int) -> list[Item]:
    """Each item has its own, so that an interval covers the luck of the shots too."""
    rng = keyed.generator(seed, "shots", item.key)
    for size in (min(shots + _SPARE_SHOTS, len(pool)), len(pool)):
        fair = [each for each in rng.sample(pool, size) if not _gives_away(each, item)]
        if len(fair) >= shots:
            return fair[:shots]
    raise UserError(f"--shots {shots} needs as many other questions, and one has only {len(fair)}; lower it")


def _gives_away(shot: Item, item: Item) -> bool:
    if shot.group == item.group or (item.document and shot.context == item.context):
        return True
    # A stem such as "Which is right?" is shared by unrelated items; a shared option shows that these are not.
    return (shot.question, shot.context) == (item.question, item.context) and bool({*shot.options} & {*item.options})
