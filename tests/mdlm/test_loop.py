import math

import pytest
import torch
from accelerate.state import AcceleratorState
from safetensors.torch import save_file

from datagen.errors import UserError
from mdlm.backbones.loading import recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.causal.loss import CompletionLoss
from mdlm.training import loop
from mdlm.training.config import MixtureConfig, TrainingConfig
from mdlm.training.keys import RowKey
from mdlm.training.mixture import Mixture
from mdlm.training.muon import MOMENTUM, Muon, orthogonalized
from mdlm.training.state import TrainState
from tests import tiny
from tests.mdlm import plain
from tests.mdlm.plain import EXAMPLES


@pytest.fixture(autouse=True)
def fresh_accelerate():
    AcceleratorState._reset_state(reset_partial_state=True)


def adapted():
    return add_lora(tiny.model(), ["qkv", "head"], rank=4, alpha=8, dropout=0)


def train(model, batch_at, steps, pack_tokens=1, gpu=False, **options):
    accelerator = loop.make_accelerator(gpu, workers=1)
    return list(loop.train(CompletionLoss(model, pack_tokens), batch_at, steps, TrainingConfig(**options), accelerator))


@pytest.mark.parametrize(("m", "size"), [(0.25, 8), (0.5, 8), (0.75, 8)])
def test_a_batch_with_share_m_has_the_papers_loss(m, size):
    blanks = int(m * size)
    rows = [RowKey(str(at), "blank" if at < blanks else "continuation", 0) for at in range(size)]
    model = adapted()
    losses = [plain.loss(model, each).item() for each in EXAMPLES]
    blank_loss, continuation_loss = sum(losses[:blanks]) / blanks, sum(losses[blanks:]) / (size - blanks)

    [step] = train(
        model,
        lambda step: [EXAMPLES[at] for at in Mixture(rows, MixtureConfig().mix(m), 0, size).batch(step, size)],
        steps=1,
    )
    assert step["loss"] == pytest.approx(m * blank_loss + (1 - m) * continuation_loss, abs=1e-5)


@pytest.mark.parametrize("pack_tokens", [1, 150, 4096], ids=["one at a time", "accumulated", "one pass"])
def test_steps_with_any_accumulation_equal_plain_pytorch(pack_tokens):
    reference = adapted()
    parameters = [each for each in reference.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(parameters, weight_decay=0)
    norms = []
    for step in range(3):
        optimizer.param_groups[0]["lr"] = 0.01 * (1 + math.cos(math.pi * step / 3)) / 2
        optimizer.zero_grad()
        torch.stack([plain.loss(reference, each) for each in EXAMPLES]).mean().backward()
        norms.append(torch.nn.utils.clip_grad_norm_(parameters, 1.0).item())
        optimizer.step()

    model = adapted()
    steps = train(model, lambda _: EXAMPLES, 3, pack_tokens, lr=0.01)
    # Adam ignores a wrong scale of the gradient; its norm does not.
    assert [step["grad_norm"] for step in steps] == pytest.approx(norms, rel=1e-4)
    torch.testing.assert_close(model.state_dict(), reference.state_dict(), atol=1e-4, rtol=0)


def test_the_rate_warms_up_and_decays():
    rates = [step["lr"] for step in train(adapted(), lambda _: EXAMPLES[:1], 4, lr=0.01, warmup=0.5)]
    assert rates == pytest.approx([0, 0.005, 0.01, 0.005])


def test_a_late_decay_holds_the_rate_and_then_falls_evenly():
    steps = train(adapted(), lambda _: EXAMPLES[:1], 10, lr=0.04, warmup=0.1, lr_decay="late")
    assert [step["lr"] for step in steps] == pytest.approx([0, *[0.04] * 6, 0.03, 0.02, 0.01])


def test_muon_takes_the_steps_of_torchs_own():
    torch.manual_seed(0)
    ours = [torch.zeros(shape, requires_grad=True) for shape in [(8, 96), (96, 8), (8, 96)]]
    theirs = [torch.zeros_like(each, requires_grad=True) for each in ours]
    optimizers = (
        Muon([{"params": ours}], lr=0.1, weight_decay=0.5),
        torch.optim.Muon(theirs, lr=0.1, weight_decay=0.5, momentum=MOMENTUM, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for each in optimizers:
            each.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.05 * other.norm()  # torch rounds to bfloat16


def test_muon_evens_out_an_update_that_lies_mostly_in_one_direction():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(size, 8))[0] for size in (8, 96))
    skewed = left @ torch.diag(torch.logspace(0, -2, 8)) @ right.T
    evened, still = orthogonalized(torch.stack([skewed, 0 * skewed]))
    assert (left.T @ evened @ right).diagonal().tolist() == pytest.approx([1] * 8, abs=0.35)
    assert not still.any()


def test_a_shallow_adapter_leaves_the_first_blocks_out_of_the_backward_pass():
    model = add_lora(tiny.model(num_hidden_layers=5), ["qkv", "head"], rank=4, alpha=8, dropout=0, depth=0.6)
    needs_gradient = []
    for block in model.get_base_model().model.layers:
        block.mlp.register_forward_hook(lambda _, __, output: needs_gradient.append(output.requires_grad))
    plain.loss(model, EXAMPLES[0])
    assert needs_gradient == [False, False, True, True, True]
    assert model.get_output_embeddings().lora_A


def test_the_last_mlp_can_be_spared():
    model = add_lora(tiny.model(), ["q_proj", "down_proj"], rank=4, alpha=8, dropout=0, last_mlp=False)
    adapted = {name.partition("layers.")[2] for name, each in model.named_modules() if hasattr(each, "lora_A")}
    assert adapted == {"0.self_attn.q_proj", "0.mlp.down_proj", "1.self_attn.q_proj"}


def test_divergence_stops_the_run_and_names_the_mend():
    with pytest.raises(UserError, match=r"diverged.*--lr"):
        train(adapted(), lambda _: EXAMPLES[:2], 5, lr=1e30)


def test_a_worker_that_would_train_alone_is_an_error():
    with pytest.raises(RuntimeError, match="2 workers"):
        loop.make_accelerator(gpu=False, workers=2)


@pytest.mark.parametrize("done", [1, 3, 6], ids=["in the warm-up", "in the decay", "at the end"])
@pytest.mark.parametrize("options", [{}, {"optimizer": "muon", "lr_decay": "late"}], ids=["adamw", "muon"])
def test_a_restored_state_goes_on_as_if_never_stopped(done, options, tmp_path):
    config = TrainingConfig(lr=0.02, warmup=0.4, weight_decay=0.1, **options)

    def start():
        objective = CompletionLoss(add_lora(tiny.model(), ["qkv", "head"], rank=4, alpha=8, dropout=0.3))
        return objective, TrainState(objective, config)

    def steps(objective, state):
        accelerator = loop.make_accelerator(gpu=False, workers=1)
        return loop.train(objective, lambda step: EXAMPLES[step : step + 2], 6, config, accelerator, state)

    objective, straight = start()
    for step in steps(objective, straight):
        if step["step"] == done:
            save_file(straight.tensors(), tmp_path / "checkpoint")
    objective, resumed = start()
    resumed.restore(tmp_path / "checkpoint")
    assert list(steps(objective, resumed)) == straight.steps[done:]
    assert resumed.steps == straight.steps
    torch.testing.assert_close(resumed.weights, straight.weights, atol=0, rtol=0)


def test_gradient_checkpointing_runs_each_layer_twice_for_the_same_steps():
    def run(prepare):
        model, calls = tiny.model(), []
        prepare(model)
        model.model.layers[0].mlp.register_forward_pre_hook(lambda *_: calls.append(torch.is_grad_enabled()))
        torch.manual_seed(0)
        model = add_lora(model, ["qkv", "head"], rank=4, alpha=8, dropout=0.3)
        return train(model, lambda _: EXAMPLES, 3, pack_tokens=150, lr=0.02), sum(calls)

    (expected, once), (steps, twice) = run(lambda _: None), run(recompute_layers)
    assert steps == [pytest.approx(step, rel=1e-5) for step in expected]
    assert twice == 2 * once > 0
