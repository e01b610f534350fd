"""Models that fill in masks: any Hugging Face masked LM, LLaDA and Dream."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForMaskedLM
from transformers.models.auto import modeling_auto

from datagen.errors import UserError
from mdlm.backbones import dream, llada
from mdlm.backbones.loading import Backbone, Model, Tokenizer, context_length
from mdlm.backbones.loading import auto_config as auto_config

_OWN_LOADERS = {llada.MODEL_TYPE: llada.loader, dream.MODEL_TYPE: dream.loader}
_ENDS_OF_TURN = ("<|eot_id|>", "<|im_end|>")
# These number their positions from the padding id plus one.
_ROBERTA_LIKE = {
    *("roberta", "roberta-prelayernorm", "xlm-roberta", "xlm-roberta-xl", "camembert", "xmod"),
    *("data2vec-text", "esm", "ibert", "longformer", "luke", "mpnet"),
}


@dataclass(frozen=True)
class MaskedBackbone(Backbone):
    rebuilds_tokenizer: bool = True  # BERT's config may rightly overrule its file, as on letter case

    def config(self) -> Any:
        config = auto_config(self)
        if not is_masked(config):
            raise UserError(f"--model {self.name} is a {config.model_type} model, not a masked language model")
        return config

    def model(self, device: torch.device) -> Model:
        config = self.config()
        if config.model_type not in _OWN_LOADERS:
            return self._load(AutoModelForMaskedLM.from_pretrained, config, device, "masked", "AutoModelForMaskedLM")
        return self._load(_OWN_LOADERS[config.model_type](self._own_class(config)), config, device, "masked")

    def skeleton(self) -> Model:
        """None for a model that needs a loader of its own."""
        if (config := self.config()).model_type in _OWN_LOADERS:
            return None
        return self._skeleton(AutoModelForMaskedLM, config)

    def _own_class(self, config: Any) -> Any:
        # Once imported, LLaDA registers its config, which from then on loads without the opt-in.
        if not self.trust_remote_code:
            raise UserError(f"--model {self.name} runs its own code; allow it with --trust-remote-code")
        if "AutoModel" not in getattr(config, "auto_map", {}):
            raise UserError(f"--model {self.name} names no code to run; its config.json needs AutoModel in auto_map")
        model_class = self._remote_class(config, "AutoModel")
        # So that saving copies the code.
        model_class.register_for_auto_class("AutoModel")
        config.register_for_auto_class()
        return model_class


class SpecialTokens(NamedTuple):
    mask: int
    end: int  # pads and closes a response
    ends: frozenset[int]  # `end`, and whatever else closes a turn


def special_tokens(config: Any, tokenizer: Tokenizer) -> SpecialTokens:
    masks = _ids(getattr(config, "mask_token_id", None), tokenizer.mask_token_id)
    if not masks:
        raise UserError("--model has no mask token; set mask_token in its tokenizer or mask_token_id in its config")
    # A config's eos comes last: BERT-like configs often carry a default that means nothing in their vocabulary.
    ends = _ids(tokenizer.eos_token_id) or _ids(tokenizer.sep_token_id) or _ids(getattr(config, "eos_token_id", None))
    if not ends:
        raise UserError("--model has no token to end a response with; set eos_token or sep_token in its tokenizer")
    added = tokenizer.get_added_vocab()
    return SpecialTokens(masks[0], ends[0], frozenset(ends + _ids(*map(added.get, _ENDS_OF_TURN))))


def is_masked(config: Any) -> bool:
    if config.model_type in _OWN_LOADERS or "AutoModelForMaskedLM" in getattr(config, "auto_map", {}):
        return True
    has_decoder = getattr(config, "is_decoder", False) or config.is_encoder_decoder
    return config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not has_decoder


def longest_input(config: Any) -> int | None:
    if config.model_type == llada.MODEL_TYPE:
        return config.max_sequence_length
    if config.model_type in _ROBERTA_LIKE:
        return config.max_position_embeddings - (config.pad_token_id or 0) - 1
    return context_length(config)


def shifts_logits(config: Any) -> bool:
    """Whether a token is predicted at the position before it, as in the causal model that this one began as."""
    return config.model_type == dream.MODEL_TYPE


def save_whole(model: Model, folder: Path) -> None:
    """Weights, config and any code of the model's own, but not the tokenizer."""
    model.save_pretrained(str(folder))


def _ids(*values: int | list[int] | None) -> list[int]:
    return [each for value in values if value is not None for each in (value if isinstance(value, list) else [value])]
