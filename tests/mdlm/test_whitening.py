import pytest
import torch
from torch.testing import assert_close

from mdlm.backbones.lora import add_lora
from mdlm.causal.loss import CompletionLoss
from mdlm.training import whitening
from mdlm.training.muon import Muon
from mdlm.training.whitening import Whitener
from tests import tiny
from tests.mdlm.plain import EXAMPLES


def test_the_gains_are_those_worked_by_hand():
    # Variances of 2.9, 0.1 and 0, whose mean is 1. Damped, they are 3, 0.2 and 0.1.
    inputs = 7 * torch.tensor([[2.9**0.5, 0.1**0.5, 0], [2.9**0.5, -(0.1**0.5), 0]])
    size = ((2.9 / 3 + 0.1 / 0.2) / 3) ** 0.5
    assert_close(Whitener.of(inputs)(torch.eye(3)), torch.diag(torch.tensor([3, 0.2, 0.1]).rsqrt() / size))


def test_a_wide_layer_evens_its_largest_directions_and_keeps_its_mean_square(monkeypatch):
    monkeypatch.setattr(whitening, "DIRECTIONS", 8)
    torch.manual_seed(0)
    inputs = torch.randn(2000, 40) * torch.tensor([30, 20, 10, *[1] * 37])
    state = torch.get_rng_state()
    whitened = Whitener.of(inputs)(inputs)
    assert torch.equal(state, torch.get_rng_state())
    assert whitened.square().mean().item() == pytest.approx(inputs.square().mean().item(), rel=0.01)
    assert whitened[:, 0].std().item() == pytest.approx(whitened[:, 2].std().item(), rel=0.05)


def test_a_whitened_step_is_a_plain_one_on_whitened_inputs():
    torch.manual_seed(0)
    inputs, targets = torch.randn(50, 12) * torch.logspace(1, -1, 12), torch.randn(50, 4)
    whitener, plain = Whitener.of(inputs), torch.randn(4, 12, requires_grad=True)
    ours = whitener(plain.detach()).requires_grad_()
    optimizers = [Muon([{"params": [each]}], lr=0.1, weight_decay=0.2) for each in (plain, ours)]
    optimizers[1].whiteners[ours] = whitener
    for _ in range(5):
        for optimizer, weight, seen in zip(optimizers, (plain, ours), (whitener(inputs), inputs), strict=True):
            optimizer.zero_grad()
            (seen @ weight.T - targets).square().mean().backward()
            optimizer.step()
    assert_close(inputs @ ours.T, whitener(inputs) @ plain.T, atol=1e-3, rtol=1e-3)


def test_each_layer_is_whitened_by_its_own_inputs_and_the_model_stays_the_base():
    model = add_lora(tiny.model(), ["all-linear", "head"], rank=4, alpha=8, dropout=0)
    objective, block = CompletionLoss(model), model.get_base_model().model.layers[0]
    seen = []
    with block.mlp.register_forward_pre_hook(lambda _, given: seen.append(given[0][0, 1:].detach())):
        before = torch.cat([objective([each]) for each in EXAMPLES])
    first = block.mlp.up_proj.lora_A["default"].weight
    expected = Whitener.of(torch.cat(seen).bfloat16())(first.detach())

    whiteners = whitening.whiten(objective, [[each] for each in EXAMPLES])

    assert_close(first, expected)
    assert (len(whiteners), len(set(map(id, whiteners.values())))) == (2 * 7 + 1, 2 * 4 + 1)
    assert_close(torch.cat([objective([each]) for each in EXAMPLES]), before)
