import copy
import functools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from mdlm import notes
from mdlm.backbones.loading import recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.causal import attention, norms, packing, stepping
from mdlm.causal.generation import generate
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from tests import tiny
from tests.families import FAMILIES
from tests.mdlm import plain


def examples(seed):
    """Of two tokens only, so that they share much: labels, and now and then all that they have."""
    draws = np.random.default_rng(seed)
    lengths = draws.integers(2, 12, size=10).tolist()
    return [Example(draws.integers(5, 7, size).tolist(), int(draws.integers(1, size))) for size in [*lengths, 150]]


def flash_by_hand(query, key, value, queries, keys, most_queries, most_keys, *flags, scale, **reach):
    """What FlashAttention documents for sequences of several lengths. torch checks the call against its own schema."""
    tensors = (each.to("meta") for each in (query, key, value, queries, keys))
    torch.ops.aten._flash_attention_forward(*tensors, most_queries, most_keys, *flags, scale=scale, **reach)
    assert flags == (0, True, False) and queries.dtype == keys.dtype == torch.int32
    assert queries.diff().max() <= most_queries and keys.diff().max() <= most_keys
    (own, last), (seen, at) = (
        (number := torch.repeat_interleave(each.diff()), torch.arange(each[-1]) - each[1:][number])
        for each in (queries, keys)
    )
    back = last[:, None] - at
    sees = (own[:, None] == seen) & (back >= 0) & (back <= reach.get("window_size_left", most_keys))
    heads = (each.transpose(0, 1) for each in (query, key, value))
    return [F.scaled_dot_product_attention(*heads, sees, scale=scale, enable_gqa=True).transpose(0, 1)]


@pytest.fixture
def way(request, monkeypatch):
    """Those of a GPU, with and without the flash kernel, are taken here on the CPU."""
    monkeypatch.setattr(attention, "_is_cpu", lambda _: request.param == "cpu")
    monkeypatch.setattr(attention, "_has_flash", lambda *_: request.param == "flash")
    monkeypatch.setattr(attention, "_flash_kernel", flash_by_hand)


@pytest.mark.parametrize("way", ["cpu", "flash", "padded"], indirect=True)
@pytest.mark.parametrize("family", ["Llama 3", "Mistral"])
def test_any_row_has_the_plain_losses_gradients_and_replies(family, way, monkeypatch):
    monkeypatch.setattr(attention, "_MOST_SCORES", 100)
    monkeypatch.setattr(stepping, "_CPU_PASS_TOKENS", 9)
    monkeypatch.setattr(stepping, "_USUAL_REPLY", 0)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(FAMILIES[family].config()).eval()
    objective, batch = CompletionLoss(model, 170), examples(len(family))
    groups = objective.packs(batch)
    assert sorted(at for group in groups for at in group) == list(range(len(batch))) and len(groups) < 4
    ours = torch.cat([objective([batch[at] for at in group]) for group in groups])
    expected = torch.stack([plain.loss(model, batch[at]) for group in groups for at in group])
    assert_close(ours, expected)
    assert_close(
        *(torch.autograd.grad(each.sum(), model.parameters()) for each in (ours, expected)), atol=1e-4, rtol=1e-3
    )
    prompts, limits = [each.input_ids for each in [*batch, batch[0]]], [1, 2, 6] * 4
    replies = [plain.greedy(model, *each) for each in zip(prompts, limits, strict=True)]
    assert generate(model, plain.RENDERER, prompts, limits) == replies


def with_backward(change, function):
    def changed(*args, **options):
        result = function(*args, **options)
        if (output := result[0] if isinstance(result, list) else result).requires_grad:
            output.register_hook(change)
        return result

    return changed


def refuse(*_, **__):
    raise RuntimeError("not on this card")


KERNELS = {
    "right": lambda own: own,
    "raises": lambda _: refuse,
    "raises backward": functools.partial(with_backward, refuse),
    "wrong backward": functools.partial(with_backward, lambda gradient: gradient * 1.2),
}


@pytest.mark.parametrize("fault", [*KERNELS, "no window"])
def test_a_faulty_flash_kernel_gives_way_even_within_a_recomputed_layer(fault, monkeypatch):
    def without_window(*args, scale, **_):
        return flash_by_hand(*args, scale=scale)

    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(FAMILIES["Mistral"].config()).bfloat16()
    objective, batch, heard = CompletionLoss(model), plain.EXAMPLES[:3], []  # on the CPU, as a model to be sharded is
    recompute_layers(model.train())
    expected = torch.autograd.grad(objective(batch).sum(), model.parameters())
    monkeypatch.setattr(attention, "_is_cpu", lambda _: False)
    monkeypatch.setattr(attention, "_card_has_flash", lambda _: True)
    monkeypatch.setattr(attention, "_flash_works", functools.cache(attention._flash_works.__wrapped__))
    monkeypatch.setattr(
        attention, "_flash_kernel", KERNELS[fault](flash_by_hand) if fault in KERNELS else without_window
    )
    with notes.told_to(heard.append):
        found = torch.autograd.grad(objective(batch).sum(), model.parameters())
    found, expected = (torch.cat([each.flatten() for each in own]).float() for own in (found, expected))
    assert (found - expected).norm() < 0.05 * expected.norm() and len(heard) == (fault != "right")


@pytest.mark.parametrize("fault", KERNELS)
def test_a_faulty_norm_kernel_is_not_used(fault, monkeypatch):
    monkeypatch.setattr(F, "rms_norm", KERNELS[fault](F.rms_norm))
    norms.fuse(model := tiny.model().bfloat16())
    assert ("forward" in vars(model.model.norm)) == (fault == "right")


def test_only_a_model_that_needs_no_dense_mask_takes_a_gpus_longest_packs(monkeypatch):
    on_a_gpu = functools.partial(CompletionLoss, room=8192, device=torch.device("cuda"))
    assert on_a_gpu(tiny.model()).pack_tokens == 8192
    monkeypatch.setattr(packing, "longest_in_a_row", lambda _: 0)
    assert on_a_gpu(tiny.model()).pack_tokens == 2048


class Kernels(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += 1
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("way", ["flash", "padded"], indirect=True)
def test_a_gpu_launches_no_more_kernels_for_more_examples(way):
    objective, counts = CompletionLoss(add_lora(tiny.model(), ["all-linear"], 2, 2, 0)), []
    for size in (3, 24):
        batch = [Example([5, 6, 7, *range(8 + at, 16 + at + at % 3)], 7) for at in range(size)]
        with Kernels() as kernels:
            objective(batch).sum().backward()
            generate(objective.model, plain.RENDERER, [each.input_ids for each in batch], [2] * size)
        objective.zero_grad()
        counts.append(kernels.count)
    assert counts[0] == counts[1] > 100


@pytest.mark.parametrize(("family", "fused"), [("Qwen 3", 9), ("Gemma 2", 0)])
def test_fused_norms_change_no_logit_or_gradient(family, fused):
    model = transformers.AutoModelForCausalLM.from_config(FAMILIES[family].config()).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    norms.fuse(faster := copy.deepcopy(model))
    assert sum("forward" in vars(each) for each in faster.modules()) == fused
    losses = [plain.loss(each, plain.EXAMPLES[0]) for each in (model, faster)]
    assert_close(*losses)
    assert_close(
        torch.autograd.grad(losses[0], model.parameters()), torch.autograd.grad(losses[1], faster.parameters())
    )


def test_the_last_mlp_runs_only_where_a_label_is_read():
    objective, sizes = CompletionLoss(tiny.model()), []
    for block in objective.model.model.layers:
        block.mlp.down_proj.register_forward_hook(lambda _, __, output: sizes.append(output.shape[1]))
    objective([Example(list(range(5, 26)), 18)])
    assert sizes == [20, 3]


def test_eager_attention_keeps_no_matrix_of_scores():
    model, saved = tiny.model("gemma2"), []
    assert model.config._attn_implementation == "eager"
    objective = CompletionLoss(model)
    with torch.autograd.graph.saved_tensors_hooks(lambda each: saved.append(each.shape[-2:]), lambda _: None):
        objective([Example(list(range(at, at + 51)), 50) for at in (5, 6)])
    assert saved and not {(50, 50), (100, 100)} & set(saved)


def test_under_dropout_a_cpu_keeps_to_one_example_a_pass_and_says_so():
    with notes.told_to((said := []).append):
        assert CompletionLoss(add_lora(tiny.model(), ["qkv"], 2, 2, 0.1)).pack_tokens == 1
    assert "under dropout" in said[0]


def test_a_pack_is_measured_by_what_it_does_not_share():
    assert packing.packs([[1, 2, 3, 9], [7, 7, 7], [1, 2, 3, 4]], budget=5) == [[2, 0], [1]]
