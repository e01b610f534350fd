"""LLaDA, whose own code was written for transformers 4."""

from collections.abc import Callable
from typing import Any

import torch

MODEL_TYPE = "llada"


def loader(model_class: Any) -> Callable[..., Any]:
    """A `from_pretrained` that works on transformers 5. Only LLaDA's own class is changed."""
    model_class.all_tied_weights_keys = {}  # set by post_init, which it never calls
    # Its own takes no keywords, and only makes an alias that nothing reads and safetensors cannot save.
    model_class.tie_weights = lambda self, **_: None
    model_class.gradient_checkpointing_enable = _checkpoint_layers  # it refuses the usual way

    def from_pretrained(name: str, config: Any, **options: Any) -> Any:
        config.use_cache = False  # its forward reads this, and transformers 5 drops it from configs
        return model_class.from_pretrained(name, config=config, **options)

    return from_pretrained


def last_norm(model: Any) -> torch.nn.Module:
    """The layer before the head. The body holds the head, which is no layer at all when weights are tied."""
    return model.model.transformer.ln_f


def _checkpoint_layers(model: Any, *_args: Any, **_options: Any) -> None:
    model.model.set_activation_checkpointing("whole_layer")
