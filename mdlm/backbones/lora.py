import functools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from transformers.pytorch_utils import Conv1D

from datagen.errors import UserError, first_line
from mdlm.backbones import quantized
from mdlm.backbones.loading import Model
from mdlm.backbones.masked import is_masked

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
_QUERY_KEY_VALUE = {
    *("q_proj", "k_proj", "v_proj", "query", "key", "value"),
    *("q_lin", "k_lin", "v_lin", "query_proj", "key_proj", "value_proj"),
    *("c_attn", "qkv_proj", "query_key_value", "Wqkv", "W_pack", "att_proj"),  # fused
    *("q_a_proj", "q_b_proj", "kv_a_proj_with_mqa", "kv_b_proj"),  # latent attention
}
_BLOCK = re.compile(r"\.(\d+)\.")
_EXPECTED_WARNINGS = ".*(tie_word_embeddings|fan_in_fan_out)"


def add_lora(
    model: Model,
    targets: Sequence[str],
    rank: int,
    alpha: float,
    dropout: float,
    depth: float = 1,
    last_mlp: bool = True,
) -> Model:
    config = peft.LoraConfig(
        task_type=None if is_masked(model.config) else "CAUSAL_LM",  # PEFT has no type for masked models
        target_modules=layer_names(model, targets, depth, last_mlp),
        r=rank,
        lora_alpha=alpha,
        lora_dropout=dropout,
        revision=getattr(model, "hub_revision", None),
    )
    with warnings.catch_warnings(), quantized.hidden_from_peft():
        warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
        return _leaner(peft.get_peft_model(model, config))


def save_adapter(model: Model, folder: Path) -> None:
    # PEFT would otherwise ask the hub about the base, and copy an adapted head's frozen weights.
    model.save_pretrained(str(folder), save_embedding_layers=False)


def load_adapter(model: Model, folder: Path) -> Model:
    try:
        with warnings.catch_warnings(), quantized.hidden_from_peft():
            warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
            warnings.filterwarnings("error", ".*Found (missing|unexpected) adapter keys")
            return _leaner(peft.PeftModel.from_pretrained(model, str(folder), torch_device=str(model.device)).eval())
    except SafetensorError as error:
        raise UserError(f"--adapter has a damaged {ADAPTER_FILES[1]}; copy it again ({first_line(error)})") from None
    except (RuntimeError, ValueError, UserWarning) as error:
        raise UserError(
            f"--adapter does not fit --model; name the base it was trained on ({first_line(error)})"
        ) from None


def _leaner(model: Model) -> Model:
    """Plain LoRA without PEFT's passes over each layer's input and output: to cast them, to scale and to add."""
    for layer in model.modules():
        is_plain = type(layer) is peft.tuners.lora.Linear and type(layer.base_layer) is torch.nn.Linear
        if is_plain and not layer.lora_variant and not any(layer.lora_bias.values()):
            layer.forward = functools.partial(_forward, layer)
    return model


def _forward(layer: Any, inputs: torch.Tensor, **options: Any) -> torch.Tensor:
    if options or layer.merged or layer.disable_adapters or layer.active_adapters != ["default"]:
        return type(layer).forward(layer, inputs, **options)
    result = layer.base_layer(rows := inputs.reshape(-1, layer.in_features))
    down, up = (each["default"].weight.to(result.dtype) for each in (layer.lora_A, layer.lora_B))
    result.addmm_(F.linear(layer.lora_dropout["default"](rows), down), up.t(), alpha=layer.scaling["default"])
    return result.view(*inputs.shape[:-1], layer.out_features)


@torch.no_grad()
def folded(model: Model) -> Model:
    """For inference alone: LoRA added into float32 weights, which spares a CPU a quarter of its time."""
    for layer in model.modules():
        # The head may be tied to the embeddings, and bf16 would round small updates away.
        if type(layer) is peft.tuners.lora.Linear and layer is not model.get_output_embeddings():
            weight = layer.get_base_layer().weight
            if weight.is_cpu and weight.dtype == torch.float32:
                layer.merge()
                weight.add_(0)  # PEFT writes past the version counter, by which a packed copy is renewed
    return model


def body_of(model: Model) -> torch.nn.Module:
    """What text passes through. BERT's head has a dense layer of its own, and Gemma has towers for images and sound."""
    if is_masked(model.config):
        return model.base_model
    return model if model.config.get_text_config() is model.config else model.get_decoder()


def adapted_blocks(count: int, depth: float) -> int:
    return max(round(depth * count), 1)


def layer_names(model: Model, targets: Sequence[str], depth: float = 1, last_mlp: bool = True) -> list[str]:
    """Turn `qkv`, `head` and `all-linear` into this model's names. Any other target is a layer's own name.

    `depth` is the share of the blocks, from the last, that are adapted. No gradient has to pass through the others.
    """
    linear = {name: layer for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear | Conv1D)}
    short = {name: name.rpartition(".")[2] for name in linear}
    head = {name for name, layer in linear.items() if layer is model.get_output_embeddings()}
    inside = set(body_of(model).modules())
    body = {name for name, layer in linear.items() if layer in inside} - head
    groups = {"qkv": {name for name in body if short[name] in _QUERY_KEY_VALUE}, "head": head, "all-linear": body}
    chosen: set[str] = set()
    for target in targets:
        named = {name for name in linear if short[name] == target}
        found = groups.get(target, named & body or named)
        if not found:
            known = ", ".join(sorted(set(short.values())))
            raise UserError(f"--lora-targets {target} matches no layer; this model has: {known}")
        chosen |= found
    blocks = {name: int(number[1]) for name in chosen if (number := _BLOCK.search(name))}
    count = max(blocks.values(), default=0) + 1
    chosen -= {name for name, block in blocks.items() if block < count - adapted_blocks(count, depth)}
    if not last_mlp:
        chosen = {name for name in chosen if f".{count - 1}.mlp." not in name} or chosen
    # PEFT matches the ends of names, and LLaDA calls both its head and a layer of each block ff_out.
    ambiguous = {name.rpartition(".")[2] for name, _ in model.named_modules() if name not in chosen}
    return sorted({name if short[name] in ambiguous else short[name] for name in chosen})
