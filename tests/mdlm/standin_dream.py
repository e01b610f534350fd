"""Remote code with Dream's layout and quirks, and as little else as possible."""

import torch
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, MaskedLMOutput
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS


class Config(PretrainedConfig):
    model_type = "Dream"


class Body(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.embed_tokens = nn.Embedding(config.vocab_size, 16)
        self.q_proj, self.k_proj, self.v_proj, self.o_proj = (nn.Linear(16, 16) for _ in range(4))
        self.register_buffer("inv_freq", ROPE_INIT_FUNCTIONS["default"](config, None)[0], persistent=False)

    def forward(self, input_ids, attention_mask):
        assert attention_mask is None or (attention_mask.dtype, attention_mask.ndim) == (torch.bool, 4)
        x = self.embed_tokens(input_ids)
        x = x + torch.outer(torch.arange(x.shape[1]), self.inv_freq).sin().repeat(1, 2).to(x.dtype)
        heads = (layer(x)[:, None] for layer in (self.q_proj, self.k_proj, self.v_proj))
        attended = nn.functional.scaled_dot_product_attention(*heads, attention_mask)[:, 0]
        return BaseModelOutput(last_hidden_state=x + self.o_proj(attended))


class Model(PreTrainedModel):
    config_class = Config
    base_model_prefix = "model"
    _tied_weights_keys = ["lm_head.weight"]  # noqa: RUF012

    def __init__(self, config):
        super().__init__(config)
        self.model = Body(config)
        self.lm_head = nn.Linear(16, config.vocab_size, bias=False)
        self.post_init()

    @classmethod
    def from_pretrained(cls, *args, **options):
        raise TypeError("written for transformers 4")

    def _init_weights(self, module):
        pass

    def reset_rope_parameters(self):
        self.model.inv_freq = ROPE_INIT_FUNCTIONS["default"](self.config, self.device)[0]

    def forward(self, input_ids, attention_mask=None):
        return MaskedLMOutput(logits=self.lm_head(self.model(input_ids, attention_mask)[0]))

    def get_input_embeddings(self):
        return self.model.embed_tokens

    def get_output_embeddings(self):
        return self.lm_head
