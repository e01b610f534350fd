"""Dream, whose own code was written for transformers 4."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import PreTrainedModel

MODEL_TYPE = "Dream"


def loader(model_class: Any) -> Callable[..., Any]:
    return PreTrainedModel.from_pretrained


def attention_mask(is_token: torch.Tensor) -> torch.Tensor:
    """[rows, 1, 1, length], boolean: Dream hands it to the attention kernel as it is."""
    return is_token[:, None, None, :]
