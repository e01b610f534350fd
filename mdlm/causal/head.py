import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from mdlm.backbones.loading import Model


def logits_at(model: Model, inputs: Mapping[str, Any], places: torch.Tensor) -> torch.Tensor:
    """[places, vocabulary] for one row of inputs. The output head runs at those places only."""
    is_narrowed = False

    def narrow(_: Any, given: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
        nonlocal is_narrowed
        is_narrowed = True
        return (given[0][:, places],)

    # A hook, so that whatever the model does around its head (scaling, soft caps) still happens.
    with model.get_output_embeddings().register_forward_pre_hook(narrow), _last_mlp_at(model, inputs, places):
        logits = model(**inputs, use_cache=False).logits.squeeze(0)
    # A model that multiplies by its head's weights never calls the hook.
    return logits if is_narrowed else logits[places]


@contextlib.contextmanager
def _last_mlp_at(model: Model, inputs: Mapping[str, Any], places: torch.Tensor) -> Iterator[None]:
    """Only the head reads the last block's output, so on a CPU its MLP too skips the other places of a packed row."""
    with contextlib.ExitStack() as hooks:
        blocks = getattr(model.get_decoder(), "layers", None) if places.is_cpu and "packed_row" in inputs else None
        # A block that is computed again would be without the hooks by then.
        is_recomputed = blocks and blocks[-1].training and getattr(blocks[-1], "gradient_checkpointing", False)
        if blocks and not is_recomputed and hasattr(getattr(blocks[-1], "mlp", None), "down_proj"):
            mlp, size = blocks[-1].mlp, inputs["input_ids"].shape[1]
            read = (places % size).unique()

            def widen(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
                return output.new_zeros(1, size, output.shape[2]).index_copy(1, read, output)

            hooks.enter_context(mlp.register_forward_pre_hook(lambda _, given: (given[0][:, read],)))
            hooks.enter_context(mlp.register_forward_hook(widen))
        yield
