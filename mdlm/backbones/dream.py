"""Dream, whose own code was written for transformers 4."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from transformers import PreTrainedModel

MODEL_TYPE = "Dream"


def loader(model_class: Any) -> Callable[..., Any]:
    """A `from_pretrained` that works on transformers 5. Only Dream's own class and module are changed."""
    code = vars(sys.modules[model_class.__module__])
    # A copy: in the shared table, this entry would replace every other model's own default.
    code["ROPE_INIT_FUNCTIONS"] = {"default": _default_rope, **code["ROPE_INIT_FUNCTIONS"]}
    model_class._tied_weights_keys = {"lm_head.weight": "model.embed_tokens.weight"}  # a list cannot be saved

    def from_pretrained(name: str, **options: Any) -> Any:
        # Dream's override adds only the settings of its own decoder, and fails on them.
        model, loaded = PreTrainedModel.from_pretrained.__func__(model_class, name, **options)
        model.reset_rope_parameters()  # until now, its frequencies are uninitialised memory
        return model, loaded

    return from_pretrained


def attention_mask(is_token: torch.Tensor) -> torch.Tensor:
    """[rows, 1, 1, length], boolean: Dream hands it to the attention kernel as it is."""
    return is_token[:, None, None, :]


def _default_rope(config: Any, device: torch.device | None = None) -> tuple[torch.Tensor, float]:
    """The rotary frequencies, and the factor on attention."""
    width = config.hidden_size // config.num_attention_heads
    theta = getattr(config, "rope_theta", None) or config.rope_parameters["rope_theta"]
    return 1 / theta ** (torch.arange(0, width, 2, dtype=torch.float32, device=device) / width), 1.0
