"""All that `tasks` reads: the corpus, a vocabulary, and the benchmarks to keep out. Checked before Ray starts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datagen import keyed
from datagen.benchmarks.overlap import runs_of, too_short
from datagen.errors import UserError
from datagen.tasks.answers import fits_the_format
from datagen.tasks.characters import characters
from datagen.tasks.tagging import Dictionary, require_unidic
from datagen.tasks.vocabulary import Vocabulary, terms_of
from workflows.configs import DecontaminationOptions, TaskOptions
from workflows.data import benchmarks
from workflows.store import local_copies
from workflows.store.fingerprints import Fingerprint, digest
from workflows.store.location import Location
from workflows.tasks.corpus import Corpus
from workflows.tasks.personal import find_masked
from workflows.terminal import say


@dataclass(frozen=True)
class TaskInputs:
    corpus: Corpus
    vocabulary: Vocabulary
    forbidden: np.ndarray | None

    @classmethod
    def find(cls, paths: tuple[str, ...], config: TaskOptions) -> "TaskInputs":
        return cls(
            find_masked(paths, config).without(config.excluded), load_vocabulary(config), _forbidden_runs(config)
        )

    @cached_property
    def fingerprints(self) -> dict[str, Fingerprint | str]:
        marks: dict[str, Fingerprint | str] = dict(self.corpus.fingerprints())
        if self.forbidden is not None:
            # The hashes are as good as random, so their sum, which wraps around, tells one set from another.
            marks["--decontaminate"] = keyed.digest(len(self.forbidden), self.forbidden.sum())
        if (masker := self.corpus.files[0].masker) and masker.own.fingerprint:
            marks["--personal-list"] = masker.own.fingerprint
        folder, user_file = self.vocabulary.dictionary
        if self.vocabulary.terms:
            marks["--terms"] = keyed.digest(*sorted(self.vocabulary.terms))
        if folder:
            place = Location.of(folder)
            loaded = [name for name in place.files(recursive=False) if name.endswith((".dic", ".bin", "dicrc"))]
            marks["--dictionary"] = Fingerprint.of(place, loaded)
        if user_file:
            marks["--user-dictionary"] = digest(Location.of(user_file))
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


def _forbidden_runs(config: DecontaminationOptions) -> np.ndarray | None:
    if not config.decontaminate:
        return None
    named = [benchmarks.load(name, path, config) for name, path in benchmarks.parse(config.decontaminate).items()]
    for each in named:
        for warning in each.warnings:
            say(f"warning: {warning}")
        if short := sum(too_short(item, config.overlap_chars) for item in each.reading.items):
            say(f"warning: {short:,} items of {each.name} are under --overlap-chars, so copies of them may be kept")
    return runs_of((item for each in named for item in each.reading.items), config.overlap_chars)
