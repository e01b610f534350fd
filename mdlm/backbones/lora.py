import warnings
from collections.abc import Sequence
from pathlib import Path

import peft
import torch
from safetensors import SafetensorError
from transformers.pytorch_utils import Conv1D

from datagen.errors import UserError, first_line
from mdlm.backbones.loading import Model

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
_QUERY_KEY_VALUE = {
    *("q_proj", "k_proj", "v_proj", "query", "key", "value"),
    *("c_attn", "qkv_proj", "query_key_value", "Wqkv", "W_pack"),  # fused
    *("q_a_proj", "q_b_proj", "kv_a_proj_with_mqa", "kv_b_proj"),  # latent attention
}
_EXPECTED_WARNINGS = ".*(tie_word_embeddings|fan_in_fan_out)"


def add_lora(model: Model, targets: Sequence[str], rank: int, alpha: float, dropout: float) -> Model:
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        target_modules=_layer_names(model, targets),
        r=rank,
        lora_alpha=alpha,
        lora_dropout=dropout,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
        return peft.get_peft_model(model, config)


def save_adapter(model: Model, folder: Path) -> None:
    # PEFT would otherwise ask the hub about the base, and copy an adapted head's frozen weights.
    model.save_pretrained(str(folder), save_embedding_layers=False)


def load_adapter(model: Model, folder: Path) -> Model:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
            warnings.filterwarnings("error", ".*Found (missing|unexpected) adapter keys")
            return peft.PeftModel.from_pretrained(model, str(folder), torch_device=str(model.device)).eval()
    except SafetensorError as error:
        raise UserError(f"--adapter has a damaged {ADAPTER_FILES[1]}; copy it again ({first_line(error)})") from None
    except (RuntimeError, ValueError, UserWarning) as error:
        raise UserError(
            f"--adapter does not fit --model; name the base it was trained on ({first_line(error)})"
        ) from None


def _layer_names(model: Model, targets: Sequence[str]) -> list[str]:
    """Turn `qkv`, `head` and `all-linear` into this model's names. Any other target is a layer's own name."""
    head = model.get_output_embeddings()
    linear = {
        name.rpartition(".")[2]: layer
        for name, layer in model.named_modules()
        if isinstance(layer, torch.nn.Linear | Conv1D)
    }
    heads = {name for name, layer in linear.items() if layer is head}
    groups = {"qkv": _QUERY_KEY_VALUE, "head": heads, "all-linear": linear.keys() - heads}
    names: set[str] = set()
    for target in targets:
        found = linear.keys() & groups.get(target, {target})
        if not found:
            raise UserError(f"--lora-targets {target} matches no layer; this model has: {', '.join(sorted(linear))}")
        names |= found
    return sorted(names)
