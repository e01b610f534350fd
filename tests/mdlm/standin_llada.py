"""Remote code with LLaDA's layout and quirks, and as little else as possible."""

import torch
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput


class Config(PretrainedConfig):
    model_type = "llada"

    def __init__(self, weight_tying=False, padding="ignored", use_cache=False, **options):
        super().__init__(weight_tying=weight_tying, padding=padding, use_cache=use_cache, **options)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.ff_out = (nn.Linear(16, 16) for _ in range(4))

    def forward(self, x, allowed):
        heads = (layer(x)[:, None] for layer in (self.q_proj, self.k_proj, self.v_proj))
        return x + self.ff_out(nn.functional.scaled_dot_product_attention(*heads, allowed)[:, 0])


class Body(nn.Module):
    def __init__(self, config):
        super().__init__()
        layers = {"wte": nn.Embedding(config.vocab_size, 16), "block": Block(), "ln_f": nn.LayerNorm(16)}
        head = {} if config.weight_tying else {"ff_out": nn.Linear(16, config.vocab_size)}
        self.transformer = nn.ModuleDict(layers | head)
        self.strategy = None

    def set_activation_checkpointing(self, strategy):
        self.strategy = strategy


class Model(PreTrainedModel):
    config_class = Config
    base_model_prefix = "model"

    def __init__(self, config):
        super().__init__(config)  # and no post_init
        self.model = Body(config)

    def forward(self, input_ids, attention_mask=None):
        assert not self.config.use_cache
        allowed, layers = None, self.model.transformer
        if attention_mask is not None and self.config.padding != "ignored":
            allowed = attention_mask.bool()[:, None, None].expand(-1, 1, input_ids.shape[1], -1)
            allowed = allowed.tril() if self.config.padding == "causal" else allowed
        x = layers.ln_f(layers.block(layers.wte(input_ids), allowed))
        logits = torch.matmul(x, layers.wte.weight.T) if self.config.weight_tying else layers.ff_out(x)
        return CausalLMOutput(logits=logits / 4)

    def get_input_embeddings(self):
        return self.model.transformer.wte

    def get_output_embeddings(self):
        return self.model.transformer["wte" if self.config.weight_tying else "ff_out"]

    def tie_weights(self):
        if self.config.weight_tying:
            self.model.transformer.ff_out = self.model.transformer.wte
