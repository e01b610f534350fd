import pytest
import torch

from mdlm.causal.anchors import Anchors
from mdlm.causal.rendering import Example

ANCHOR, OTHER = Example([1, 2, 3], 1), Example([1, 4, 5, 6], 1)


def losses_after(first, later):
    anchors = Anchors([ANCHOR])
    anchors.losses([ANCHOR], first, torch.ones(2))
    return anchors.losses([OTHER, ANCHOR], torch.cat([later[:1]] * 3 + [later]), torch.full((5,), 7.0))


def test_an_anchors_loss_is_four_times_its_divergence_from_its_first_logits():
    first, later = torch.randn(2, 2, 20, generator=torch.Generator().manual_seed(0))
    plain = torch.distributions.kl_divergence(*(torch.distributions.Categorical(logits=x) for x in (first, later)))
    assert losses_after(first, later).tolist() == pytest.approx([7, 7, 7, *(4 * plain).tolist()], abs=1e-5)


def test_the_unlikely_tokens_count_as_one():
    first = -torch.arange(100.0).expand(2, -1) / 50
    swapped, raised = first.clone(), first.clone()
    swapped[:, 64:], raised[:, 99] = first[:, 64:].flip(1), 5
    assert losses_after(first, swapped)[3:].abs().max() < 1e-5
    assert losses_after(first, raised)[3:].min() > 0.5
