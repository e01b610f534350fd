"""bf16 on a GPU, without Ray or fugashi. The choice scorer and the hinted decoder have theirs beside their tests."""

import copy
import math
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from accelerate.state import AcceleratorState

from datagen import keyed
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.loading import recompute_layers, uses_bf16
from mdlm.backbones.lora import add_lora
from mdlm.causal import attention, stepping
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from mdlm.coconut.config import CurriculumConfig
from mdlm.coconut.curriculum import Curriculum
from mdlm.coconut.framing import Problem
from mdlm.coconut.loss import ThoughtLoss
from mdlm.diffusion import noise
from mdlm.diffusion.canvas import Canvas, Hint
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.decoding import decode
from mdlm.diffusion.loss import DenoisingLoss
from mdlm.diffusion.orders import ORDERS
from mdlm.diffusion.schedule import SCHEDULES
from mdlm.training import loop
from mdlm.training.config import TrainingConfig
from tests import tiny, tiny_masked
from tests.families import FAMILIES
from tests.mdlm import plain

gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
CANVASES = [Canvas("", np.arange(10, 30 + at), np.arange(5, 20)) for at in range(6)]


def sft(adapted):
    return CompletionLoss(adapted(tiny.model())), plain.EXAMPLES


def diffusion(adapted):
    batch = [noise.diffuse(each, 4, SCHEDULES["linear"], keyed.numbers(at)) for at, each in enumerate(CANVASES)]
    return DenoisingLoss(adapted(tiny_masked.model())), batch


def mlm(adapted):
    batch = [noise.corrupt(each, 4, np.arange(5, 99), keyed.numbers(at)) for at, each in enumerate(CANVASES)]
    return DenoisingLoss(adapted(tiny_masked.model())), batch


def coconut(adapted):
    curriculum = Curriculum(CurriculumConfig(), "no-curriculum", 2, 4, 20, 1)
    batch = [Problem(each.input_ids, np.array([5, 7, 9]) + at) for at, each in enumerate(CANVASES)]
    objective = ThoughtLoss(adapted(tiny.model()), curriculum, TrainingConfig(), None)
    objective.thinker.marks.data.copy_(torch.eye(3, 16))
    return objective, batch


def train(objective, batch, steps, device, lr=0.02):
    AcceleratorState._reset_state(reset_partial_state=True)  # it keeps the first device that it was given
    try:
        accelerator = loop.make_accelerator(device == "cuda", 1)
        return list(loop.train(objective, lambda _: batch, steps, TrainingConfig(lr=lr), accelerator))
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
@pytest.mark.parametrize("make", [sft, diffusion, mlm, coconut])
def test_bf16_starts_at_the_float32_loss_and_learns(make, device):
    exact, batch = make(lambda model: model)
    expected = exact(exact.begin_step(batch, [])[0]).mean().item()
    objective, _ = make(lambda model: add_lora(model.to(device, torch.bfloat16), ["all-linear", "head"], 4, 8, 0))
    steps = train(objective, batch, 20, device)
    assert steps[0]["loss"] == pytest.approx(expected, rel=0.03)
    assert steps[-1]["loss"] < 0.9 * expected


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
@pytest.mark.parametrize(
    ("family", "way"), [("Qwen 3", "flash"), ("Mistral", "flash"), ("Qwen 3", "padded"), ("Mistral", "padded")]
)
def test_a_row_in_bf16_has_float32s_losses_gradients_and_nearly_its_replies(family, way, device, monkeypatch):
    calls, kernel = [], attention._flash_kernel
    monkeypatch.setattr(attention, "_flash_kernel", lambda *args, **more: calls.append(1) or kernel(*args, **more))
    if way == "padded":
        monkeypatch.setattr(attention, "_has_flash", lambda *_: False)
    torch.manual_seed(0)
    base = transformers.AutoModelForCausalLM.from_config(FAMILIES[family].config()).eval().bfloat16()
    model = add_lora(base, ["all-linear"], 4, 8, 0)
    for weight in trained(model):
        torch.nn.init.normal_(weight, std=0.1)
    exact, batch = copy.deepcopy(model).float(), plain.EXAMPLES[:5]
    objective = CompletionLoss(model.to(device))
    with torch.autocast(device, torch.bfloat16):
        losses = objective(batch)
    expected = torch.stack([plain.loss(exact, each) for each in batch])
    torch.testing.assert_close(losses.cpu(), expected, rtol=0.01, atol=0)
    ours, theirs = (
        torch.cat([each.flatten().cpu() for each in torch.autograd.grad(loss.sum(), trained(of))])
        for loss, of in ((losses, model), (expected, exact))
    )
    assert (ours - theirs).norm() < 0.08 * theirs.norm()
    assert (len(calls) > 2) == (way == "flash" and uses_bf16(torch.device(device)))  # two are its probe's

    assert stepping.can_step(model)
    with torch.no_grad():
        replies = stepping.written(model, [each.input_ids for each in batch], lambda row, tokens: len(tokens) > 2 * row)
        for each, reply in zip(batch, replies, strict=True):
            logits = exact(input_ids=torch.tensor([[*each.input_ids, *reply[:-1]]])).logits[0, -len(reply) :]
            assert (logits.amax(1) - logits[range(len(reply)), reply]).max() < 0.15


def trained(model):
    return [each for each in model.parameters() if each.requires_grad]


def decoded(device, copies, options):
    """Copies of a hinted blank with free slots behind it. The model is in float64, to keep rounding small."""
    framer, denoiser = tiny_masked.framer(), Denoiser(tiny_masked.model().to(device, torch.float64))
    ids = np.array([*framer.tokenizer.convert_tokens_to_ids([*"保険契約"]), *range(10, 20)])
    canvas = Canvas("", ids, np.arange(8), (Hint(0, 4, "約保契険"),))
    canvases, config = [replace(canvas) for _ in range(copies)], DecodeConfig(steps=3, **options)
    found = decode(denoiser, framer, canvases, [*ORDERS.values()], config)
    return [(walk.ids.tolist(), walk.passes) for walks in found for walk in walks]


def waits_for_the_gpu(copies, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            decoded("cuda", copies, options)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    return sum("called a synchronizing" in str(each.message) for each in caught)


@gpu
@pytest.mark.parametrize(
    "options", [{"entropy_bound": 1.0, "threshold": 0.5, "postpone_end": True}, {"remask": 0.3, "temperature": 1.0}]
)
def test_a_gpu_chooses_as_the_cpu_does_and_is_not_waited_for_row_by_row(options):
    assert decoded("cuda", 2, options) == decoded("cpu", 2, options)
    assert 0 < waits_for_the_gpu(2, options) == waits_for_the_gpu(8, options)


@gpu
def test_a_lora_step_of_an_8b_llama_fits_24_gb():
    if torch.cuda.mem_get_info()[0] < 24 << 30:
        pytest.skip("needs 24 GB on the GPU")
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "vocab_size": 128_256}
    with torch.device("cuda"):
        config = transformers.LlamaConfig(num_attention_heads=32, num_key_value_heads=8, **sizes)
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    assert 8e9 < model.num_parameters() < 8.1e9
    recompute_layers(model)
    objective = CompletionLoss(add_lora(model, ["qkv", "head"], 16, 16, 0))
    batch = [Example(keyed.numbers(at).integers(128_256, size=1024).tolist(), 896) for at in range(4)]
    torch.cuda.reset_peak_memory_stats()
    [step] = train(objective, batch, 1, "cuda", lr=2e-4)
    assert step["loss"] == pytest.approx(math.log(128_256), rel=0.15)
    assert all(weight.any() for name, weight in objective.named_parameters() if "lora_B" in name)
    assert torch.cuda.max_memory_allocated() < 24 << 30
