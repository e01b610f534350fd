"""MeCab's parts of speech, as one letter a token."""

import functools
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from datagen.errors import UserError

PREFIX, NOUN, NAME, SUFFIX, NUMERAL, COUNTER, ADVERBIAL, VERB, ADJECTIVE, ADVERB, OTHER = b"pnosdcavjb."
UNIT, UNIT_SUFFIX, QUALITY, MODIFYING_SUFFIX = b"ukqt"  # to the paper's choice, these are nouns and suffixes
_KIND_BY_PART_OF_SPEECH = {  # the first that fits
    "名詞,数詞": NUMERAL,
    "名詞,普通名詞,副詞可能": ADVERBIAL,
    "名詞,普通名詞,助数詞可能": UNIT,
    "名詞,固有名詞": NAME,
    "名詞,助動詞語幹": OTHER,
    "名詞": NOUN,
    "形状詞,一般": QUALITY,  # 可能 in 可能性
    "接頭辞": PREFIX,
    "接尾辞,名詞的,助数詞": UNIT_SUFFIX,
    "接尾辞,名詞的,副詞可能": MODIFYING_SUFFIX,  # 上 in 業務上
    "接尾辞,名詞的": SUFFIX,
    "接尾辞,形状詞的": MODIFYING_SUFFIX,  # 的 in 定期的
    "動詞,一般": VERB,
    "形容詞,一般": ADJECTIVE,
    "副詞": ADVERB,
}
_DICTIONARY_FILES = ("sys.dic", "unk.dic", "matrix.bin", "char.bin")


class Dictionary(NamedTuple):
    folder: str | None = None  # unidic-lite's, unless given
    user_file: str | None = None


def kinds_and_sizes(texts: Sequence[str], dictionary: Dictionary) -> tuple[np.ndarray, np.ndarray]:
    """Each token's kind, and its length in bytes."""
    if any(dictionary):
        # Other dictionaries need not list their context ids, and a user's entries may have any.
        features, sizes = zip(*(token for text in texts for token in tokens(text, dictionary)), strict=True)
        return np.array([kind_of(each) for each in features], dtype=np.uint8), np.array(sizes)
    # Two numbers a token, so that there is no Python object for each.
    printed = " ".join(map(tagger_of(dictionary, "%phl %pl ").parse, texts))
    numbers = np.fromstring(printed, dtype=np.int32, sep=" ").reshape(-1, 2)
    return _kind_by_context_id()[numbers[:, 0]], numbers[:, 1]


def tokens(text: str, dictionary: Dictionary) -> list[tuple[str, int]]:
    """Each token's part of speech, such as 名詞,普通名詞,一般, and its length in bytes."""
    lines = (line.partition(" ") for line in tagger_of(dictionary, "%pl %H\\n").parse(text).split("\n") if line)
    return [(",".join(features.split(",", 3)[:3]), int(size)) for size, _, features in lines]


def surfaces(text: str, dictionary: Dictionary) -> list[str]:
    return tagger_of(dictionary, "%m ").parse(text.replace("\0", " ")).split()


def require_unidic(dictionary: Dictionary) -> None:
    if not tokens("、", dictionary)[0][0].startswith("補助記号"):
        raise UserError(f"--dictionary {dictionary.folder} is not a UniDic in UTF-8, whose tags are needed")


@functools.cache
def kind_of(part_of_speech: str) -> int:
    fitting = (kind for name, kind in _KIND_BY_PART_OF_SPEECH.items() if f"{part_of_speech},".startswith(f"{name},"))
    return next(fitting, OTHER)


def tagger_of(dictionary: Dictionary, token: str, *flags: str) -> Any:
    """A notebook or a worker may outlive a dictionary's files."""
    files = [f"{dictionary.folder}/{name}" for name in _DICTIONARY_FILES if dictionary.folder]
    files += [dictionary.user_file] if dictionary.user_file else []
    dates = tuple(os.stat(each).st_ctime_ns for each in files if os.path.exists(each))
    return _opened(dictionary, token, flags, dates)


@functools.lru_cache(8)
def _opened(dictionary: Dictionary, token: str, flags: tuple[str, ...], dates: tuple[int, ...]) -> Any:
    try:  # only here, so that a GPU host without MeCab can run all that makes no tasks
        import fugashi
        import unidic_lite
    except ImportError as error:
        raise UserError(f"making tasks needs fugashi and unidic-lite ({error}); install them, or give --data") from None
    arguments = ["-r", os.devnull, "-d", dictionary.folder or unidic_lite.DICDIR, "-O", "", "-F", token, "-U", token]
    arguments += ["-E", "", *flags, *(["-u", dictionary.user_file] if dictionary.user_file else [])]
    try:
        return fugashi.GenericTagger(shlex.join(arguments))
    except RuntimeError:
        raise UserError(
            f"MeCab cannot open {' with '.join(filter(None, dictionary))}; --dictionary is a folder with sys.dic, and "
            "--user-dictionary a .dic file that fugashi-build-dict compiled for that dictionary"
        ) from None


@functools.cache
def _kind_by_context_id() -> np.ndarray:
    import unidic_lite

    lines = Path(unidic_lite.DICDIR, "left-id.def").read_text(encoding="utf-8").splitlines()
    kinds = np.full(len(lines), OTHER, dtype=np.uint8)
    for line in lines:
        number, features = line.split(" ", 1)
        kinds[int(number)] = kind_of(",".join(features.split(",")[:3]))
    return kinds
