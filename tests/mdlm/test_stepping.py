"""A pass's walks step together, as each would alone, and the host does not wait for each."""

import functools
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode

from datagen.errors import UserError
from mdlm.backbones.denoiser import Denoiser
from mdlm.diffusion import decoding
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.orders import ORDERS
from tests import tiny_masked
from tests.mdlm.test_decoding import END, FRAMER, PROBLEMS, walks_of

SETTINGS = [
    {"steps": 3, "postpone_end": True, "threshold": 0.3, "entropy_bound": 1.0},
    {"steps": 3, "temperature": 1.0, "remask": 0.3},
]


def results(found):
    return [(walk.ids.tolist(), walk.unmasked_at.tolist(), walk.passes, walk.ndcg) for each in found for walk in each]


@pytest.mark.parametrize("options", SETTINGS, ids=str)
def test_walks_that_step_together_end_as_they_would_alone(options, monkeypatch):
    monkeypatch.setitem(decoding._LOGITS_AT_ONCE, "cpu", 1 << 16)  # so that a pass is cut up
    model = tiny_masked.model()
    model.get_output_embeddings().bias.data[END] = 7
    rows, orders = [*PROBLEMS, *tiny_masked.blank_rows()[:3]], [*ORDERS, lambda state: state.hidden[:, 0].cumsum(0)]
    together = results(walks_of(rows, orders, model, length=6, **options))
    alone = [walks_of([row], [order], model, length=6, **options)[0] for row in rows for order in orders]
    assert [each[:3] for each in together] == [each[:3] for each in results(alone)]
    assert [each[3] for each in together] == pytest.approx([each[3] for each in results(alone)], abs=1e-4)


def test_ties_go_to_the_left_in_a_batch_too():
    model = tiny_masked.model()
    model.get_output_embeddings().weight.data.zero_()
    for [walk] in walks_of(PROBLEMS, ["margin"], model, steps=3):
        assert (steps := walk.unmasked_at[walk.canvas.slots].tolist()) == sorted(steps)


def test_probabilities_that_are_not_numbers_are_refused():
    model = tiny_masked.model()
    model.get_output_embeddings().bias.data[7] = torch.nan
    with pytest.raises(UserError, match="NaN"):
        walks_of(PROBLEMS, ["margin"], model)


class Calls(TorchFunctionMode):
    """The calls that a GPU would get. What comes of `.cpu()` is on the host, and so is whatever is made from that."""

    DOWN = frozenset(["cpu", "item", "tolist", "numpy", "__bool__", "__int__", "__index__", "__float__", "nonzero"])
    UP = frozenset(["to", "tensor", "as_tensor", "new_tensor"])

    def __init__(self):
        super().__init__()
        self.names, self._on_host = [], {}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result, name = function(*args, **(kwargs or {})), function.__name__
        was_on_host = any(id(each) in self._on_host for each in args)
        if not was_on_host:
            self.names.append(name)
        if name == "cpu":
            result = result.clone()
        if was_on_host or name == "cpu":
            made = result if isinstance(result, tuple) else [result]
            self._on_host |= {id(each): each for each in made if torch.is_tensor(each)}
        return result

    def transfers(self):
        return sum(name in self.DOWN for name in self.names), sum(name in self.UP for name in self.names)


def calls_of(row, copies, order, options):
    denoiser, canvas = Denoiser(tiny_masked.model()), FRAMER.canvas(row, 6)
    canvases = [replace(canvas) for _ in range(copies)]  # with one id, so that all take the same steps
    with Calls() as calls:
        decoding.decode(denoiser, FRAMER, canvases, [order, ORDERS["gt-prob"]], DecodeConfig(**options), 10_000)
    return calls


@pytest.mark.parametrize("options", SETTINGS, ids=str)
@pytest.mark.parametrize("is_hinted", [False, True])
def test_the_transfers_of_a_pass_do_not_grow_with_its_rows(options, is_hinted, monkeypatch):
    monkeypatch.setitem(decoding._LOGITS_AT_ONCE, "cpu", decoding._LOGITS_AT_ONCE["cuda"])
    row = tiny_masked.blank_rows()[0] if is_hinted else PROBLEMS[0]
    few, many = (calls_of(row, copies, ORDERS["margin"], options) for copies in (2, 8))
    assert few.transfers() == many.transfers()
    assert few.names == many.names  # nor does any other work on the device
    assert calls_of(row, 2, functools.partial(ORDERS["margin"]), options).transfers() > few.transfers()
