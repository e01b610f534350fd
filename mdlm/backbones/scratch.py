"""A masked model from a config alone, with random weights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import tokenizers
import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import CONFIG_MAPPING, AutoConfig, AutoModelForMaskedLM, PreTrainedTokenizerFast

from datagen.errors import UserError, first_line
from mdlm.backbones.loading import Model, Tokenizer
from mdlm.backbones.masked import MaskedBackbone, is_masked

_SPECIAL = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}


@dataclass(frozen=True)
class ScratchBackbone(MaskedBackbone):
    settings: Mapping[str, Any] = field(default_factory=dict)
    given_tokenizer: Tokenizer = None

    def config(self) -> Any:
        tokenizer, kind = self.given_tokenizer, self.settings.get("model_type")
        if not isinstance(kind, str) or kind not in CONFIG_MAPPING:
            raise UserError("--from-scratch needs a model_type that transformers knows, such as bert or modernbert")
        ids = {
            f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos", "cls", "sep")
        }
        try:
            config = AutoConfig.for_model(**{**self.settings, **ids, "vocab_size": len(tokenizer)})
            if not is_masked(config):
                raise UserError(f"--from-scratch names {kind}, which is not a masked language model")
            with torch.device("meta"):
                AutoModelForMaskedLM.from_config(config)
        except (ValueError, TypeError, KeyError, ArithmeticError, RuntimeError, StrictDataclassError) as error:
            raise UserError(f"--from-scratch gives no model: {first_line(error.__cause__ or error)}") from None
        # transformers keeps a misspelt key, and builds the default size. A saved config has keys of older versions.
        unknown = [name for name in self.settings if not hasattr(CONFIG_MAPPING[kind](), name)]
        if unknown and "transformers_version" not in self.settings:
            raise UserError(f"--from-scratch: a {kind} config has no '{unknown[0]}'")
        return config

    def tokenizer(self) -> Tokenizer:
        return self.given_tokenizer

    def model(self, device: torch.device) -> Model:
        return AutoModelForMaskedLM.from_config(self.config(), dtype=torch.float32).to(device).eval()


def character_tokenizer(characters: Iterable[str]) -> Tokenizer:
    vocabulary = {token: number for number, token in enumerate([*_SPECIAL.values(), *sorted(set(characters))])}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token=_SPECIAL["unk"]))
    core.decoder = tokenizers.decoders.Fuse()
    frame = [(token, vocabulary[token]) for token in ("[CLS]", "[SEP]")]
    core.post_processor = tokenizers.processors.TemplateProcessing(single="[CLS] $A [SEP]", special_tokens=frame)
    return PreTrainedTokenizerFast(tokenizer_object=core, **{f"{name}_token": each for name, each in _SPECIAL.items()})
