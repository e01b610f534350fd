import re

import pytest
import torch

from tests.workflows.helpers import anaume, dry_run, read_json, sweep_flags
from workflows import recipes, terminal
from workflows.configs import TasksCommand
from workflows.sweep import expected
from workflows.train import probe, sample


def test_an_epoch_of_a_corpus_is_a_step_for_each_batch_of_passages(corpus, dataset, masked_folder, tmp_path, capsys):
    words = ["--corpus", corpus, "--model", masked_folder, "--objective", "mlm", "--batch-size", 1, "--device", "cpu"]
    _, trials = dry_run(capsys, "train", *words, "--out", tmp_path)
    assert trials["train"][0] == read_json(dataset / "manifest.json")["counts"]["passages"]


@pytest.fixture
def clock(monkeypatch):
    """It ticks with each token that any model takes in, so that no other load on the machine matters."""
    ticks = [0.0]

    def tick(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            ticks[0] += inputs[0].numel() / 500

    monkeypatch.setattr(probe, "clock", lambda: ticks[0])
    monkeypatch.setattr(expected, "_IMPORTING", 0)
    monkeypatch.setattr("workflows.evaluate.free._HELD_BACK", 8)
    with torch.nn.modules.module.register_module_forward_pre_hook(tick):
        yield probe.clock


def test_the_expected_time_is_that_of_the_real_sweep(clock, corpus, model_folder, tmp_path, capsys):
    words = ["sweep", *sweep_flags(corpus, model_folder), "--m", 0.5, "--device", "cpu", "--out", tmp_path]
    anaume(*words, "--dry-run")
    foretold, start = int(re.search(r"whole sweep: about (\d+) s\.", capsys.readouterr().out)[1]), clock()
    anaume(*words)
    assert foretold == pytest.approx(clock() - start, rel=1 / 3)


def test_final_is_counted_only_where_the_trials_leave_passages_out(
    clock, corpus, dataset, model_folder, tmp_path, capsys
):
    words = ["sweep", "--corpus", corpus, "--model", model_folder, "--m", 0, "--quiz-passages", 0, "--final"]
    words += ["--validation-share", 0, "--batch-size", 2, "--device", "cpu", "--dry-run", "--out", tmp_path]
    anaume(*words)
    assert "--final adds nothing" in capsys.readouterr().out
    anaume(*words, "--passages", 10)
    found = re.findall(r"^(?:m-0|--final) +\d+ s +(\d+) s", capsys.readouterr().out, re.MULTILINE)
    growth = read_json(dataset / "manifest.json")["counts"]["passages"] / 10
    assert int(found[1]) / growth == pytest.approx(int(found[0]), abs=0.7)


def test_large_weights_are_not_downloaded_for_a_probe(dataset, model_folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(probe, "_MOST_WEIGHTS", 1)
    monkeypatch.setattr(probe, "SAFE_WEIGHTS_NAME", "absent.safetensors")
    monkeypatch.setattr(probe, "training", None)
    anaume("sweep", "--data", dataset, "--model", model_folder, "--m", 1, "--dry-run", "--out", tmp_path)
    printed = capsys.readouterr().out
    assert "weights are not on this machine" in printed and "whole sweep" not in printed


def test_a_sample_has_a_few_rows_of_every_task_and_knows_the_real_size(monkeypatch):
    monkeypatch.setattr(sample, "_ROWS", 1)
    monkeypatch.setattr(sample, "_PASSAGES", 1)
    config = TasksCommand(paths=tuple(recipes.presets("demo")["corpus"]), out="-", validation_share=0)
    found = sample.SampleDataset.of_corpus(config)
    counts = found.manifest.counts
    assert min(counts["train_blank"], counts["train_continuation"]) >= 20 and counts["passages"] < 44
    assert counts["passages"] * found.scale["train"] == pytest.approx(44)


def test_a_job_starts_as_soon_as_there_is_room():
    assert [expected.span([3, 16, 17], room) for room in (1, 2, 3)] == [36, 20, 17]


def test_the_time_left_follows_the_work_of_this_run(monkeypatch):
    now, lines = [0], []
    monkeypatch.setattr(terminal, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    steps = terminal.Progress("step", 100, lines.append, done=58)
    parts = terminal.Progress.of_parts("part", [type("Part", (), {"effort": each}) for each in (2, 8)], lines.append)
    for now[0], progress in ((5, steps), (20, steps), (20, parts), (21, parts)):
        progress.advance()
    assert lines == ["step 60/100 (20 s, about 7 min left)", "part 1/2 (20 s, about 80 s left)", "part 2/2 (21 s)"]
