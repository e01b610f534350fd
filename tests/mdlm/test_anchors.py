import pytest
import torch
import torch.distributed as dist
from transformers import LlamaConfig, LlamaForCausalLM

from mdlm.causal.anchors import Anchors
from mdlm.causal.loss import CompletionLoss
from mdlm.causal.rendering import Example
from mdlm.training import sharding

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


def test_anchoring_leaves_a_sharded_model_with_the_weights_that_a_checkpoint_is_restored_into(monkeypatch, request):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    request.addfinalizer(dist.destroy_process_group)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    objective = CompletionLoss(LlamaForCausalLM(LlamaConfig(vocab_size=9, **sizes)))
    sharding.shard(objective, torch.device("cpu"))
    shards = list(objective.parameters())
    objective.anchor([ANCHOR])
    assert all(now is before for now, before in zip(objective.parameters(), shards, strict=True))
