import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mdlm.backbones.lora import add_lora
from mdlm.causal.loss import CompletionLoss
from mdlm.training import whitening
from mdlm.training.muon import Muon
from mdlm.training.whitening import Whitener
from tests import tiny
from tests.mdlm.plain import EXAMPLES


def test_the_gains_are_those_worked_by_hand(monkeypatch):
    # Whatever their lengths, the trained rows give variances of 3 and 1, and the general one 0.2 × 4.
    trained, general = torch.eye(4)[[0, 0, 0, 1]] * torch.tensor([[1], [-2], [900], [5]]), 7 * torch.eye(4)[[2]]
    gains = torch.diag(torch.tensor([3.1, 1.1, 0.9, 0.1]).rsqrt())
    assert_close(Whitener.of(trained, general)(torch.eye(4)), 3 * gains / gains.max())
    monkeypatch.setattr(whitening, "_MOST_GAIN", 10)
    assert_close(Whitener.of(trained, general)(torch.eye(4)), gains / ((3 / 3.1 + 1 / 1.1) / 4) ** 0.5)


def test_a_wide_layer_evens_its_largest_directions_and_keeps_its_mean_square(monkeypatch):
    monkeypatch.setattr(whitening, "DIRECTIONS", 8)
    monkeypatch.setattr(whitening, "_MOST_GAIN", 100)
    torch.manual_seed(0)
    inputs = F.normalize(torch.randn(2000, 40) * torch.tensor([30, 20, 10, *[1] * 37]))
    state = torch.get_rng_state()
    whitened = Whitener.of(inputs, inputs[:0])(inputs)
    assert torch.equal(state, torch.get_rng_state())
    assert whitened.square().sum().item() == pytest.approx(2000, rel=1e-4)
    assert whitened[:, 0].std().item() == pytest.approx(whitened[:, 2].std().item(), rel=0.05)


@pytest.mark.parametrize("value", [0, torch.inf, torch.nan])
def test_inputs_that_are_empty_or_overflow_are_left_for_training_to_report(value):
    inputs = torch.full((5, 4), value)
    assert Whitener.of(inputs, inputs)(torch.eye(4)).isfinite().all()


def test_a_whitened_step_is_a_plain_one_on_whitened_inputs():
    torch.manual_seed(0)
    inputs, targets = torch.randn(50, 12) * torch.logspace(1, -1, 12), torch.randn(50, 4)
    whitener, plain = Whitener.of(inputs, torch.randn(9, 12)), torch.randn(4, 12, requires_grad=True)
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
    with block.mlp.register_forward_pre_hook(lambda _, given: seen.append(given[0][0].detach().bfloat16())):
        before = torch.cat([objective([each]) for each in EXAMPLES])
    first, passes = block.mlp.up_proj.lora_A["default"].weight, [[each] for each in EXAMPLES]
    expected = Whitener.of(torch.cat(seen[:3]), torch.cat(seen[3:]))(first.detach())

    whiteners = whitening.whiten(objective, passes[:3], passes[3:])

    assert_close(first, expected)
    assert (len(whiteners), len(set(map(id, whiteners.values())))) == (2 * 7 + 1, 2 * 4 + 1)
    assert_close(torch.cat([objective([each]) for each in EXAMPLES]), before)
