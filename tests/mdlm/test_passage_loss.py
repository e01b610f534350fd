import pytest
import torch
import torch.nn.functional as F

from datagen.errors import UserError
from mdlm.backbones.loading import recompute_layers
from mdlm.backbones.lora import add_lora
from mdlm.causal.passage_loss import CLASSES, PassageLoss, Question
from tests import tiny
from tests.mdlm import plain

EXAMPLES = [
    Question(each.input_ids, each.prompt_length, range(4, each.prompt_length), 50 * at) if at % 3 else each
    for at, each in enumerate(plain.EXAMPLES)
]


def plain_loss(model, head, example):
    if not isinstance(example, Question):
        return plain.loss(model, example)
    states = model(input_ids=torch.tensor([example.input_ids]), output_hidden_states=True).hidden_states
    logits = [48 * head @ (state / state.norm()) for state in states[1][0, 4 : example.prompt_length]]
    told = [-each.log_softmax(0)[example.passage % CLASSES] for each in logits]
    return plain.loss(model, example) + 0.5 * sum(told) / len(told)


@pytest.mark.parametrize("recomputes", [False, True])
@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "bloom"])
def test_losses_and_gradients_equal_those_of_each_example_alone(family, recomputes):
    model = tiny.model(family)
    assert model.config.num_hidden_layers == 2  # so the head reads the first block's output
    if recomputes:
        recompute_layers(model)
    objective = PassageLoss(0.5, model := add_lora(model, ["all-linear"], 4, 4, 0), 4096)
    torch.nn.init.normal_(objective.head, std=0.05)
    weights = [each for each in objective.parameters() if each.requires_grad]
    groups = [[EXAMPLES[at] for at in group] for group in objective.packs(EXAMPLES)]
    expected = torch.stack([plain_loss(model, objective.head, each) for group in groups for each in group])
    for layer in model.modules():
        layer.training = recomputes and not isinstance(layer, torch.nn.Dropout)
    losses = torch.cat([objective(group) for group in groups])
    torch.testing.assert_close(losses, expected)
    ours, theirs = (torch.autograd.grad(each.sum(), weights) for each in (losses, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_an_untrained_head_costs_the_log_of_its_classes():
    model = tiny.model()
    extra = PassageLoss(1, model)(EXAMPLES[:2]) - torch.stack([plain.loss(model, each) for each in EXAMPLES[:2]])
    torch.testing.assert_close(extra, F.pad(torch.tensor([128.0]).log(), (1, 0)))


def test_the_head_reads_above_an_adapted_block_however_few_there_are():
    def objective(target):
        return PassageLoss(1, add_lora(tiny.model(num_hidden_layers=10), [target], 4, 4, 0, 0.1))

    gradients = []
    for size in (0, 1):
        torch.manual_seed(0)
        torch.nn.init.normal_((shallow := objective("all-linear")).head, std=size)
        shallow(EXAMPLES[1:2]).sum().backward()
        gradients.append(torch.cat([each.grad.flatten() for each in shallow.model.parameters() if each.requires_grad]))
    assert not torch.allclose(*gradients)
    with pytest.raises(UserError, match="add qkv"):
        objective("head")
