"""A tiny random BERT, and tokenizers of the three kinds that masked models have."""

import functools

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from mdlm.diffusion.canvas import Framer
from tests import tiny

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ASCII = "".join(map(chr, range(32, 127)))


@functools.cache
def tokenizer(kind="wordpiece"):
    """Each has tokens of several characters; "bytes" also has tokens of part of one."""
    if kind == "bytes":
        made = tiny.tokenizer()
        made.mask_token = "[MASK]"
        return made
    # WordPiece's trainer is not repeatable, so that vocabulary is derived from BPE's.
    core = Tokenizer(models.BPE(unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer, core.decoder = (
        normalizers.NFKC(),
        pre_tokenizers.Metaspace(),
        decoders.Metaspace(),
    )
    core.train_from_iterator(
        [*tiny.TEXTS, ASCII], trainers.BpeTrainer(vocab_size=1500, special_tokens=SPECIAL, show_progress=False)
    )
    if kind == "wordpiece":
        pieces = sorted({each.lstrip("▁") for each in core.get_vocab()} - {"", *SPECIAL})
        tokens = [*SPECIAL, *pieces, *(f"##{each}" for each in pieces)]
        core = Tokenizer(models.WordPiece({token: at for at, token in enumerate(tokens)}, unk_token="[UNK]"))
        core.pre_tokenizer, core.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    core.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    names = {f"{token[1:-1].lower()}_token": token for token in SPECIAL}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **names)


def model(kind="wordpiece"):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = transformers.BertConfig(vocab_size=len(tokenizer(kind)), initializer_range=0.5, **sizes, **no_dropout)
    return transformers.BertForMaskedLM(config).eval()


@functools.cache
def framer(kind="wordpiece"):
    return Framer(transformers.BertConfig(), tokenizer(kind))


@functools.cache
def blank_rows():
    pytest.importorskip("fugashi")  # which a GPU host may lack
    from datagen.api import tasks_from_text

    options = {"max_blanks": 2, "max_blank_chars": 6, "blank_choice": "paper"}  # so every blank has a hint
    rows = (row for text in tiny.TEXTS[::12] for row in tasks_from_text(text, **options))
    return [row for row in rows if row["blanks"]]


def problem(question, completion="three four five six seven"):
    return {"id": question, "kind": "gsm8k", "prompt": question, "completion": completion, "answer": "7"}


def save(folder):
    model().save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder
