"""Rankings are made for a whole pass at once. test_decoding.py checks their scores against a plain recomputation."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from datagen.errors import UserError
from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.lora import add_lora
from mdlm.diffusion import decoding, ranking, shortcuts
from mdlm.diffusion.canvas import Canvas, Hint
from mdlm.diffusion.config import RankConfig
from tests import tiny_masked
from tests.mdlm.test_stepping import Calls

FRAMER = tiny_masked.framer()
IDS = np.array([*FRAMER.tokenizer.convert_tokens_to_ids([*"保険契約"]), *range(10, 20)])
CANVAS = Canvas("", IDS, np.arange(8), (Hint(0, 4, [*"約保契険"]),))  # a hinted blank, with free slots behind it
each_source = pytest.mark.parametrize("states", ["oracle", "model", "forward"])


def ranked(canvases, states, device="cpu"):
    """The model is in float64, to keep rounding small."""
    denoiser = Denoiser(tiny_masked.model().to(device, torch.float64))
    rows = ranking.rank(denoiser, FRAMER, canvases, RankConfig(states=states, steps=3), 10_000).to_pylist()
    return [row | {"scores": np.round(row["scores"], 3).tolist()} for row in rows]


def copies(count):
    return [replace(CANVAS) for _ in range(count)]  # with one id, so that all take the same steps


@each_source
def test_an_example_is_ranked_among_others_as_it_is_alone(states):
    canvases = [replace(CANVAS, id=str(size), input_ids=IDS[: size + 2], slots=np.arange(size)) for size in (5, 9, 7)]
    assert ranked(canvases, states) == [row for each in canvases for row in ranked([each], states)]


def test_the_models_own_path_always_keeps_the_state_that_holds_the_whole_truth():
    canvases, config = [replace(CANVAS, id=str(at)) for at in range(4)], RankConfig(states="model", max_states=1)
    rows = ranking.rank(Denoiser(tiny_masked.model()), FRAMER, canvases, config).to_pylist()
    first = [row for row in rows if not row["step"]]
    assert [sorted(row["gold_ids"]) for row in first] == [sorted(IDS[:8])] * 4
    assert 4 < len(rows) <= 8


@each_source
def test_the_work_on_the_device_does_not_grow_with_the_rows(states, monkeypatch):
    monkeypatch.setitem(decoding._LOGITS_AT_ONCE, "cpu", decoding._LOGITS_AT_ONCE["cuda"])
    with Calls() as few:
        ranked(copies(2), states)
    with Calls() as many:
        ranked(copies(8), states)
    assert few.names == many.names


@pytest.mark.parametrize("kind", [*shortcuts._LAID_OUT_AS_BERT, "adapted"])
def test_the_shortcuts_on_a_cpu_spare_work_and_change_no_ranking(kind, monkeypatch):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        kind.replace("adapted", "bert"), vocab_size=len(FRAMER.tokenizer), initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    model, places = transformers.AutoModelForMaskedLM.from_config(config), []
    for layer in model.base_model.encoder.layer:
        layer.intermediate.register_forward_hook(lambda _, __, output: places.append(output.shape[:-1].numel()))
    model = add_lora(model, ["all-linear", "head"], 4, 8, 0) if kind == "adapted" else model
    for name, weight in model.named_parameters():
        if "lora_B" in name or "bias" in name:
            weight.data.normal_()
    denoiser, canvases = Denoiser(model.double().eval()), [CANVAS, Canvas("short", IDS[4:10], np.arange(2, 5))]

    short = ranking.rank(denoiser, FRAMER, canvases, RankConfig(steps=1)).to_pylist()
    assert places[-2:] == [14 + 6, 8 + 3]  # the tokens without padding, and then the masks
    monkeypatch.setattr(shortcuts, "_LAID_OUT_AS_BERT", ())
    whole = ranking.rank(denoiser, FRAMER, canvases, RankConfig(steps=1)).to_pylist()
    assert places[-2:] == [2 * 14] * 2
    assert short == [row | {"scores": pytest.approx(row["scores"], abs=1e-6)} for row in whole]


def test_probabilities_that_are_not_numbers_are_refused():
    model = tiny_masked.model()
    model.get_output_embeddings().bias.data[7] = torch.nan
    with pytest.raises(UserError, match="NaN"):
        ranking.rank(Denoiser(model), FRAMER, [CANVAS], RankConfig())


def waits_for_the_gpu(count, states):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            ranked(copies(count), states, "cuda")
        finally:
            torch.cuda.set_sync_debug_mode("default")
    return sum("called a synchronizing" in str(each.message) for each in caught)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@each_source
def test_a_gpu_ranks_as_the_cpu_does_and_is_not_waited_for_row_by_row(states):
    assert ranked(copies(2), states, "cuda") == ranked(copies(2), states)
    assert 0 < waits_for_the_gpu(2, states) == waits_for_the_gpu(8, states)
