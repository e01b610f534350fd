"""A tokenizer that cuts text as its makers' own file does.

transformers 5 rebuilds a tokenizer from the class that its config names, and so turns a Unigram vocabulary that is
declared as Llama's into BPE. Text still decodes rightly, so nothing else would show it.
"""

from collections.abc import Callable
from typing import Any

import tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import cached_file

from datagen.errors import UserError

USUAL_TEXT = "空欄1=預金者|空欄2=金融機関\n本文: 銀行は、第12条の規定により、ATMの手数料を届け出なければならない。"
ODD_TEXT = " Is  1234 it's\n\n1. ｶﾞ１２\u3000𠮷\tcafé \n"
Encode = Callable[[str], list[int]]


def load(source: str, revision: str | None, **options: Any) -> Any:
    """`options` are for `AutoTokenizer`."""
    file = file_of(source, "tokenizer.json", revision)
    pieces = None if file else _sentencepiece(source, revision)
    if pieces and "auto_map" not in get_tokenizer_config(source, revision=revision):
        converted = PreTrainedTokenizerFast.from_pretrained(source, revision=revision)
        return _checked(converted, pieces, "tokenizer.model", [USUAL_TEXT])
    tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, **options)
    is_rebuilt = isinstance(tokenizer, PreTrainedTokenizerFast) and type(tokenizer) is not PreTrainedTokenizerFast
    if not is_rebuilt or _is_own_code(tokenizer) or not file:
        return tokenizer
    core, texts = tokenizers.Tokenizer.from_file(file), [USUAL_TEXT, ODD_TEXT]
    core.no_padding()
    core.no_truncation()

    def makers(text: str) -> list[int]:
        return core.encode(text, add_special_tokens=False).ids

    if type(core.model) is type(tokenizer.backend_tokenizer.model) and _agrees(tokenizer, makers, texts):
        return tokenizer
    plain = PreTrainedTokenizerFast.from_pretrained(source, revision=revision, **_special_tokens(tokenizer))
    return _checked(plain, makers, "tokenizer.json", texts)


def encode(tokenizer: Any, text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False, verbose=False)


def _checked(tokenizer: Any, makers: Encode, file: str, texts: list[str]) -> Any:
    if not _agrees(tokenizer, makers, texts):
        raise UserError(
            f"transformers cuts text otherwise than the model's own {file} does, so the model would learn wrong "
            "tokens; upgrade transformers, or put a tokenizer.json from the model's makers beside its weights"
        )
    return tokenizer


def _agrees(tokenizer: Any, makers: Encode, texts: list[str]) -> bool:
    return all(encode(tokenizer, text) == makers(text) for text in texts)


def _is_own_code(tokenizer: Any) -> bool:
    return not type(tokenizer).__module__.startswith("transformers.")


def _special_tokens(tokenizer: Any) -> dict[str, str]:
    """A family's class has defaults for them, which its config may leave out."""
    return {name: token for name, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}


def _sentencepiece(source: str, revision: str | None) -> Encode | None:
    if not (file := file_of(source, "tokenizer.model", revision)):
        return None
    import sentencepiece

    try:
        return sentencepiece.SentencePieceProcessor(model_file=file).encode
    except (OSError, RuntimeError):  # tiktoken's files have that name too
        return None


def file_of(source: str, name: str, revision: str | None = None) -> str | None:
    return cached_file(
        source,
        name,
        revision=revision,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
