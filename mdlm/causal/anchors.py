"""Examples on which a model is to go on predicting as it did before training.

Trained on their own tokens, a few hundred general sentences are soon learned by heart, which ruins all other text.
Against the model's first predictions there is nothing to learn, only drift to undo.
"""

import itertools
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F

from mdlm.causal import packing
from mdlm.causal.rendering import Example

_KEPT = 64  # of the likeliest tokens at each place; all others count as one
_WEIGHT = 4  # few rows are anchors, and at 1 a long run drifts even on them


class Anchors:
    def __init__(self, examples: Sequence[Example] = ()) -> None:
        self._keys = {tuple(each.input_ids) for each in examples}
        self._first: dict[tuple[int, ...], tuple[torch.Tensor, torch.Tensor]] = {}  # tokens and log-probabilities

    def losses(self, examples: Sequence[Example], logits: torch.Tensor, usual: torch.Tensor) -> torch.Tensor:
        """`usual` has a loss for each label. An anchor's are for diverging from the first logits that it got."""
        if not self._keys:
            return usual
        edges = itertools.accumulate((len(each) - each.prompt_length for each in examples), initial=0)
        spans = zip((tuple(each.input_ids) for each in examples), itertools.pairwise(edges), strict=True)
        if not (anchored := [(key, span) for key, span in spans if key in self._keys]):
            return usual
        for key, (start, end) in anchored:
            if key not in self._first:
                own = logits[start:end].detach()
                tokens = own.topk(min(_KEPT, own.shape[1] - 1)).indices
                self._first[key] = tokens, _log_probs(own, tokens)
        tokens, first = (torch.cat([self._first[key][part] for key, _ in anchored]) for part in (0, 1))
        places = packing.joined([range(*span) for _, span in anchored], logits.device)
        divergence = F.kl_div(_log_probs(logits[places], tokens), first, reduction="none", log_target=True)
        return usual.index_copy(0, places, _WEIGHT * divergence.sum(1))


def _log_probs(logits: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    """Of these tokens, and last of all the others together."""
    others = logits.scatter(1, tokens, -math.inf).logsumexp(1, keepdim=True)
    return torch.cat([logits.gather(1, tokens), others], 1).log_softmax(1)
