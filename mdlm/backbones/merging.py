"""A base and its adapter as one plain transformers model."""

import torch

from mdlm.backbones.loading import Model


def merge(adapted: Model) -> Model:
    head, embeddings = adapted.get_output_embeddings(), adapted.get_input_embeddings()
    if any(hasattr(each, "base_layer") for each in (head, embeddings)):
        # Where the two share one matrix, merging into either would change both.
        layer = getattr(head, "base_layer", head)
        layer.weight = torch.nn.Parameter(layer.weight.detach().clone())
        adapted.config.tie_word_embeddings = adapted.config.get_text_config().tie_word_embeddings = False
    return adapted.merge_and_unload()
