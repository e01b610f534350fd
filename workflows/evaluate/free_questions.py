"""The rows that are answered freely: each question with its answers, its passage, and whether that was taught."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from datagen import keyed
from datagen.answers import declines, holds, normalized
from datagen.benchmarks.items import Item
from datagen.corpus.passages import SPLITS
from datagen.errors import UserError
from datagen.questions import held_back
from datagen.quiz.items import Passage
from workflows.analysis.answers import OTHER, SCORED, TAUGHT, TRAINED, UNANSWERABLE, UNKNOWN
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.data.passages import Holds
from workflows.evaluate import named
from workflows.evaluate.evaluator import Row

if TYPE_CHECKING:
    from datagen.answering import ranking

Trained = Callable[[], Holds | None]  # as `Data.trained_passages` gives it
_MOST_A_PASSAGE = 6
_CANDIDATES = 10  # a passage that matches worse than these holds the answer by chance
MOST_PASSAGES = 200_000  # that are searched for a question's source; the index is held in memory


class Library:
    """Builds a dataset's index at the first need, and keeps it while the questions are chosen."""

    _index: "ranking.Index | None" = None

    def index_of(self, dataset: Dataset) -> "ranking.Index":
        from workflows.ask import stored  # a GPU host may lack the libraries of retrieval

        self._index = self._index or stored.index_of(dataset, stores=False)
        return self._index


def sample_of(items: Sequence[Item], seed: int) -> list[Item]:
    """In a seeded order that does not depend on the order of the files or their rows."""
    return sorted(items, key=lambda item: keyed.digest(seed, item.key))


def rows_of(
    items: Sequence[Item],
    dataset: Dataset | None = None,
    trained: Trained = lambda: None,
    library: Library | None = None,
) -> list[Row]:
    """A row for each item of a benchmark."""
    # An answer such as 記載なし means that there is none.
    answers = [[each for each in item.references if not declines(each)] for item in items]
    asked = [(item.question, own) for item, own in zip(items, answers, strict=True)]
    sources = _sources(asked, dataset, library or Library()) if dataset else [None] * len(items)
    taught = set(_ids(dataset, _taught(trained))) if dataset and any(sources) else set()
    repeated = named.trained_on(dataset, [item.question for item in items]) if dataset else set()
    rows, copies = [], Counter[str]()
    for item, own, passage in zip(items, answers, sources, strict=True):
        kind = TRAINED if item.question in repeated else SCORED if own else UNANSWERABLE
        where = UNKNOWN if not passage else TAUGHT if passage.passage_id in taught else OTHER
        rows.append(_row(f"{item.key}-{copies[item.key]}", item.question, own, passage, where, kind))
        copies[item.key] += 1
    return rows


def held_back_rows(dataset: Dataset, trained: Trained, sizes: tuple[int, int], seed: int) -> list[list[Row]] | str:
    """So many questions about taught passages, and so many about the others. A string says why there can be none."""
    taught = _taught(trained)
    groups: dict[str, Holds] = {TAUGHT: taught, OTHER: lambda ranks: ~taught(ranks)}
    try:
        return [_held_back(dataset, *group, most, seed) for group, most in zip(groups.items(), sizes, strict=True)]
    except (UserError, ImportError) as error:  # as on a GPU host without fugashi
        return str(error)


def _held_back(dataset: Dataset, where: str, holds: Holds, most: int, seed: int) -> list[Row]:
    ids = _ids(dataset, holds, 2 * most) if most else []  # some have nothing to ask
    found = {each.passage_id: each for each in sorted(passages.read(dataset, ids))} if ids else {}
    answers: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in held_back(list(found.values()), seed) if found else ():
        answers[each.passage_id][each.question].append(each.answer)
    by_passage = [
        [_row(keyed.digest(key, text), text, own[text], found[key], where, SCORED) for text in _varied(own, seed)]
        for key, own in sorted(answers.items(), key=lambda each: keyed.digest(seed, each[0]))
    ]
    # One from each passage before a second from any, since intervals count passages.
    return [row for turn in itertools.zip_longest(*by_passage) for row in turn if row][:most]


def _varied(answers: dict[str, list[str]], seed: int) -> list[str]:
    """A few of a passage's questions. No answer comes twice while another has not come."""
    turns, asked = {}, Counter[str]()
    for question in sorted(answers, key=lambda each: keyed.digest(seed, each)):
        turns[question] = asked[answers[question][0]]
        asked[answers[question][0]] += 1
    return sorted(turns, key=turns.__getitem__)[:_MOST_A_PASSAGE]


def _row(
    key: str, question: str, answers: Sequence[str], passage: "Passage | ranking.Passage | None", where: str, kind: str
) -> Row:
    row = {"id": key, "prompt": question, "answers": list(answers), "kind": kind, "passages": where}
    if not passage:
        return row | {"group": keyed.digest(normalized(question))}
    own = {"passage_id": passage.passage_id, "source": passage.source, "passage": passage.text}
    return row | own | {"group": passage.passage_id}


def _taught(trained: Trained) -> Holds:
    """Trials that share no set of passages draw on the whole training split."""
    return trained() or passages.is_of_training


def _ids(dataset: Dataset, holds: Holds, most: int | None = None) -> list[str]:
    return [each for split in SPLITS for each in passages.ranked(dataset, split, most, holds)]


def _sources(
    asked: Sequence[tuple[str, list[str]]], dataset: Dataset, library: Library
) -> Sequence["ranking.Passage | None"]:
    """The passage that each question asks about, where one can be found that holds one of its answers."""
    unknown = [None] * len(asked)
    if not 0 < dataset.manifest.counts["passages"] <= MOST_PASSAGES:
        return unknown
    try:
        retriever, passage_at = library.index_of(dataset)
    except ImportError:
        return unknown

    def source_of(question: str, answers: list[str]) -> "ranking.Passage | None":
        close = (passage_at(hit.at) for hit in retriever.closest(" ".join([question, *answers]), _CANDIDATES))
        return next((each for each in close if any(holds(each.text, one) for one in answers)), None)

    return list(itertools.starmap(source_of, asked))
