"""Tiny random masked models. Those for LLaDA and Dream are stand-ins, with the quirks of the real code."""

import shutil
from unittest import mock

import torch
import transformers
from safetensors.torch import save_file

from tests import tiny
from tests.mdlm import standin_dream, standin_llada

MASK = tiny.SPECIAL.index("[MASK]")
_SHARED = {"vocab_size": tiny.VOCABULARY, "hidden_size": 16, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
_CODE = {"llada": standin_llada, "Dream": standin_dream}


def model(family="bert", **changes):
    """Built directly, without the loading code under test."""
    torch.manual_seed(0)
    if family == "llada":
        config = standin_llada.Config(mask_token_id=MASK, max_sequence_length=64, **_SHARED | changes)
        config.use_cache = False
        return standin_llada.Model(config).eval()
    if family == "Dream":
        own = {"num_attention_heads": 1, "rope_theta": 256.0, "max_position_embeddings": 64}
        config = standin_dream.Config(mask_token_id=MASK, tie_word_embeddings=False, **_SHARED | own | changes)
        with mock.patch.dict(standin_dream.ROPE_INIT_FUNCTIONS, default=lambda *_: (0.5 ** torch.arange(8), 1.0)):
            return standin_dream.Model(config).eval()
    own = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32, "max_position_embeddings": 64}
    own |= {"initializer_range": 0.2, "cls_token_id": 0, "sep_token_id": 1}
    config = transformers.AutoConfig.for_model(family, **_SHARED | own | changes)
    return transformers.AutoModelForMaskedLM.from_config(config).eval()


def save(built, folder):
    """A folder as the hub has it, without a tokenizer."""
    if code := _CODE.get(built.config.model_type):
        built.config.auto_map = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
        if code is standin_llada:
            built.config.auto_map["AutoModelForCausalLM"] = "own.Model"
        built.config.to_json_file(folder / "config.json", use_diff=False)
        save_file(built.state_dict(), folder / "model.safetensors")
        shutil.copy(code.__file__, folder / "own.py")
    else:
        built.save_pretrained(folder)
    return folder
