from collections.abc import Mapping

import torch

from mdlm.backbones.loading import Model


def logits_at(model: Model, inputs: Mapping[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
    """[places, vocabulary] for one row of inputs. The output head runs at those places only, which must ascend."""
    # A hook, so that whatever the model does around its head (scaling, soft caps) still happens.
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, args: (args[0][:, places],)):
        logits = model(**inputs, use_cache=False).logits[0]
    # A model that multiplies by its head's weights never calls the hook.
    return logits if len(logits) == len(places) else logits[places]
