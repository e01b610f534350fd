"""Tasks from a string. Needs neither torch nor Ray."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from datagen.corpus.cleaning import clean
from datagen.corpus.config import PassageConfig
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import Record
from datagen.errors import UserError
from datagen.personal.config import PersonalConfig
from datagen.personal.masking import Masker
from datagen.personal.own import OwnList
from datagen.tally import Tally
from datagen.tasks.config import TaskConfig
from datagen.tasks.rows import make_tasks
from datagen.tasks.vocabulary import Vocabulary

__all__ = ["UserError", "tasks_from_text"]


@dataclass(frozen=True, kw_only=True)
class _Config(PersonalConfig, TaskConfig, PassageConfig):
    pass


def tasks_from_text(
    text: str, *, terms: Iterable[str] = (), personal_list: Iterable[str] = (), **options: Any
) -> list[dict[str, Any]]:
    """The rows that `anaume tasks` makes of one record. `options` are its flags, such as `draws=3`."""
    config, tally, record = _Config(**options), Tally(), Record(text)
    if config.mask_personal is not False:
        lines = personal_list.splitlines() if isinstance(personal_list, str) else personal_list
        record = Masker(OwnList.of(lines), wide=bool(config.mask_personal), config=config).record(record, tally.counts)
    elif personal_list:
        raise UserError("personal_list does nothing with mask_personal=False; leave one out")
    passages = {each.passage_id: each for each in make_passages(record, "", config, tally)}
    vocabulary = Vocabulary(terms=frozenset(map(clean, [terms] if isinstance(terms, str) else terms)))
    return make_tasks(list(passages.values()), config, tally, vocabulary).tasks.to_pylist()
