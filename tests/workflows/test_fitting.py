"""Memory: the estimate, what a run picks, and 4-bit weights through the commands."""

import re

import pytest
import transformers

from mdlm.causal import packing
from mdlm.training import devices
from tests import templates
from tests.families import FAMILIES
from tests.workflows.helpers import anaume, read_json, train_flags
from workflows.configs import TrainCommand
from workflows.models import ref
from workflows.train import fitting


@pytest.fixture(scope="module")
def llama_8b(tmp_path_factory):
    """Without its weights."""
    folder = templates.save_tokenizer(tmp_path_factory.mktemp("8b"), "bytes", "plain")
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "vocab_size": 128_256}
    transformers.LlamaConfig(num_attention_heads=32, num_key_value_heads=8, **sizes).save_pretrained(folder)
    (folder / "model.safetensors").touch()
    return folder


@pytest.mark.parametrize(
    ("more", "recomputes", "least", "most"),
    [
        (["--card", "l4"], "yes", 15, 22),  # the weights alone are 15 GiB
        (["--card", "h100"], "no", 22, 40),
        (["--card", "t4", "--quantize", "4bit"], "yes", 5.3, 14),
        (["--card", "t4"], "yes", 15, 22),
    ],
)
def test_a_dry_run_fits_an_8b_model_to_a_named_card(more, recomputes, least, most, llama_8b, dataset, tmp_path, capsys):
    anaume("train", "--model", llama_8b, "--data", dataset, "--out", tmp_path, "--examples", 32, "--dry-run", *more)
    printed = capsys.readouterr().out
    picked, peak = re.search(r"(yes|no) +([\d.]+) +\d+ s", printed).groups()
    assert picked == recomputes and least < float(peak) < most
    assert ("use --quantize 4bit" in printed) == (more == ["--card", "t4"])


def fit_to(device, folder, **options):
    config = TrainCommand(model=str(folder), data="-", out="-", **options)
    return fitting.fit(config, ref.find(config), device)


def test_with_prompt_loss_a_fit_has_room_for_the_labels_of_a_shared_prompt(llama_8b):
    fit = fit_to(devices.named("h100"), llama_8b, prompt_loss=True, pack_tokens=1024, max_tokens=1024)
    sequences = [[*range(300), *[300 + at] * 100] for at in range(8)]
    row = packing.Row.of([sequences[at] for at in packing.packs(sequences, 1024)[0]])
    labels = sum(map(len, row.paths))
    assert labels > 1024 and fit.most_memory >= fit.cost.memory(1024, labels, fit.recomputes)


def test_a_lower_max_tokens_lowers_the_packs_of_a_gpu_that_is_short_of_memory(llama_8b):
    assert fit_to(devices.named("t4"), llama_8b, max_tokens=256).pack_tokens == 256


def test_a_sharded_worker_has_room_for_the_weights_that_it_gathers_whole(llama_8b):
    one, eight = (fit_to(devices.named("h100"), llama_8b, workers=n, shard=n > 1).cost for n in (1, 8))
    ends, layer = 2 * 128_256 * 4096, 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336)
    idle = 0.75 * 2**30
    assert eight.fixed - idle - (one.fixed - idle) / 8 == pytest.approx(2 * (ends + 2 * layer), rel=1e-3)


def test_half_the_depth_keeps_half_the_activations_and_trained_weights(llama_8b):
    options = {"lora_targets": ("all-linear",), "lora_rank": 8}
    whole, half = (fit_to(devices.named("h100"), llama_8b, lora_depth=each, **options).cost for each in (1, 0.5))
    a_block = 8 * (2 * (4096 + 4096) + 2 * (4096 + 1024) + 3 * (4096 + 14336))
    assert whole.fixed - half.fixed == pytest.approx(20 * 16 * a_block)

    def kept(cost, recomputes):
        return cost.memory(8192, 0, recomputes) - cost.fixed

    assert kept(half, False) == pytest.approx(kept(whole, False) / 2)
    assert half.flops(1, 0, False) == 0.75 * whole.flops(1, 0, False)
    # To recompute, transformers makes the embeddings need a gradient.
    assert kept(half, True) == pytest.approx(kept(whole, True))


def test_a_model_that_cannot_recompute_is_not_made_to(tmp_path):
    transformers.GPTNeoXJapaneseConfig(num_hidden_layers=1).save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").touch()
    fit = fit_to(devices.Device("CPU", 1, False), templates.save_tokenizer(tmp_path, "bytes", "plain"))
    assert not fit.fits and not fit.recomputes


def test_a_worker_that_is_short_of_memory_recomputes_says_so_and_takes_the_same_steps(
    alone, dataset, model_folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(devices, "free_memory", lambda _: 1)
    anaume(*train_flags(dataset, model_folder), "--out", tmp_path)
    assert "tokens a pass, with recomputing layers" in capsys.readouterr().err
    assert read_json(tmp_path / "steps.json") == [
        pytest.approx(each, rel=1e-4) for each in read_json(alone / "steps.json")
    ]


def test_a_masked_model_runs_in_4_bits_too(masked_folder, capsys):
    pytest.importorskip("bitsandbytes")
    anaume("generate", "--model", masked_folder, "--infill", "金融[MASK]は", "--quantize", "4bit")
    assert re.fullmatch(r"金融(?!\[MASK).*は\n", capsys.readouterr().out)


def test_scoring_says_when_a_model_cannot_pack(dataset, tmp_path, capsys):
    words = [
        "--model",
        FAMILIES["LFM2"].save(tmp_path / "model"),
        "--data",
        dataset,
        "--limit",
        1,
        "--quiz-passages",
        0,
    ]
    anaume("evaluate", *words, "--out", tmp_path / "out")
    assert capsys.readouterr().err.count("note: a lfm2 model cannot keep packed examples apart") == 1
