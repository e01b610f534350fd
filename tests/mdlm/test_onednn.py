import copy

import pytest
import torch
from torch.testing import assert_close

from mdlm.backbones import onednn
from mdlm.backbones.lora import add_lora, folded
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from tests import tiny

pytestmark = pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="torch has no oneDNN")


@pytest.fixture
def products(monkeypatch):
    made, linear = [], onednn._linear
    monkeypatch.setattr(onednn, "_FEWEST_WEIGHTS", 1)
    monkeypatch.setattr(onednn, "_FEW_TOKENS", 2)
    monkeypatch.setattr(onednn, "_linear", lambda *args: made.append(1) or linear(*args))
    return made


@pytest.mark.parametrize("is_trained", [False, True])
@pytest.mark.parametrize("shape", [(1, 24), (7, 24), (3, 5, 24), (2, 3, 4, 24), (0, 24), (24,)])
@pytest.mark.parametrize("has_avx512", [False, True])
def test_a_layer_gives_torchs_own_values_and_gradients(has_avx512, shape, is_trained, products, monkeypatch):
    monkeypatch.setattr(onednn, "_capabilities", lambda: {"avx512_f": has_avx512})
    torch.manual_seed(0)
    plain = torch.nn.Linear(24, 40).requires_grad_(is_trained)
    onednn.use_in(fast := copy.deepcopy(plain))
    inputs, found = torch.randn(*shape, 2)[..., 0].requires_grad_(), []
    for layer in (plain, fast):
        output = layer(inputs).relu_()
        found.append([output, *torch.autograd.grad(output.square().sum(), [inputs, *[layer.weight] * is_trained])])
    assert_close(*found)
    assert len(products) == (0 if is_trained or 0 in shape else 2 if has_avx512 else inputs.numel() > 24)


def test_lora_gets_the_same_loss_and_gradients(products):
    found = []
    for is_fast in (False, True):
        model = tiny.model()
        if is_fast:
            onednn.use_in(model)
        objective = CompletionLoss(add_lora(model, ["qkv", "head"], 4, 4, 0))
        loss = objective([Example(list(range(5, 30)), 10)]).sum()
        found.append([loss, *torch.autograd.grad(loss, [each for each in model.parameters() if each.requires_grad])])
    assert_close(*found)
    assert products


@pytest.mark.skipif(not onednn.has_bf16(), reason="this CPU has no bfloat16")
def test_bf16_only_rounds_and_follows_weights_that_change(products):
    torch.manual_seed(0)
    plain, inputs = torch.nn.Linear(24, 40).requires_grad_(False), torch.randn(7, 24, requires_grad=True)
    onednn.use_in(fast := copy.deepcopy(plain), bf16=True)
    for _ in range(2):
        found = [[output := layer(inputs), *torch.autograd.grad(output.sum(), inputs)] for layer in (plain, fast)]
        assert_close(*found, atol=0.03, rtol=0.02)
        assert not torch.equal(found[0][0], found[1][0])
        plain.weight.neg_(), fast.weight.neg_()


@pytest.mark.parametrize("bf16", [False, True])
def test_folding_lora_in_changes_no_logit(bf16, products):
    model, ids = tiny.model(), torch.arange(5, 30)[None]
    onednn.use_in(model, bf16 and onednn.has_bf16())
    model = add_lora(model, ["all-linear", "head"], 4, 4, 0).eval()
    with torch.no_grad():
        plain = model(ids).logits
        for name, weight in model.named_parameters():
            weight.normal_(0, 0.3) if "lora_B" in name else None
        before, after = model(ids).logits, folded(model)(ids).logits
    assert (after - before).abs().max() < (0.05 if bf16 else 1e-5) * (plain - before).abs().max()
    assert sum(getattr(layer, "merged", False) for layer in model.modules()) == 2 * 7
