"""All that `tasks` reads: the corpus, a vocabulary, and the benchmarks to keep out. Checked before Ray starts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datagen import keyed
from datagen.errors import UserError
from datagen.tasks.answers import fits_the_format
from datagen.tasks.characters import characters
from datagen.tasks.tagging import Dictionary, require_unidic
from datagen.tasks.vocabulary import Vocabulary, terms_of
from workflows.configs import TaskOptions
from workflows.store import local_copies
from workflows.store.location import Location
from workflows.tasks import decontamination
from workflows.tasks.corpus import Corpus, find_corpus
from workflows.terminal import say


@dataclass(frozen=True)
class TaskInputs:
    corpus: Corpus
    vocabulary: Vocabulary
    forbidden: np.ndarray | None

    @classmethod
    def find(cls, paths: tuple[str, ...], config: TaskOptions) -> "TaskInputs":
        return cls(find_corpus(paths), load_vocabulary(config), decontamination.forbidden_runs(config))

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        marks = self.corpus.fingerprints() | decontamination.fingerprints(self.forbidden)
        folder, user_file = self.vocabulary.dictionary
        if self.vocabulary.terms:
            marks["--terms"] = keyed.digest(*sorted(self.vocabulary.terms))
        if folder:
            marks["--dictionary"] = Location.of(f"{folder}/sys.dic").fingerprint()
        if user_file:
            marks["--user-dictionary"] = Location.of(user_file).fingerprint()
        return marks


def load_vocabulary(config: TaskOptions) -> Vocabulary:
    paths = (config.dictionary, config.user_dictionary)
    dictionary = Dictionary(*(each and local_copies.of(Location.of(each)) for each in paths))
    if any(dictionary):
        require_unidic(dictionary)
    return Vocabulary(dictionary, _terms(config.terms, config) if config.terms else frozenset())


def on_this_node(vocabulary: Vocabulary, config: TaskOptions) -> Vocabulary:
    """Each node has its own copy of a dictionary at a URI."""
    pairs = zip((config.dictionary, config.user_dictionary), vocabulary.dictionary, strict=True)
    paths = (local_copies.of(Location.of(given)) if given and "://" in given else path for given, path in pairs)
    return Vocabulary(Dictionary(*paths), vocabulary.terms)


def _terms(path: str, config: TaskOptions) -> frozenset[str]:
    if not Location.of(path).is_file():
        raise UserError(f"there is no file {path} for --terms")
    try:
        terms = terms_of(Location.of(path).read_bytes().decode("utf-8-sig"))
    except UnicodeError:
        raise UserError(f"--terms {path} is not UTF-8 text; save it as that, with one term a line") from None
    lengths = range(config.min_blank_chars, config.max_blank_chars + 1)
    usable = frozenset(term for term in terms if fits_the_format(term) and len(characters(term)) in lengths)
    rule = f"a blank has {lengths[0]} to {lengths[-1]} characters (--min-blank-chars, --max-blank-chars) and no space"
    if not usable:
        raise UserError(f"--terms {path} has no term that can be blanked; {rule}")
    if others := sorted(terms - usable):
        say(f"warning: {len(others):,} of {len(terms):,} terms cannot be blanked, such as {others[0][:40]}; {rule}")
    return usable
