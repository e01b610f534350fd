import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from accelerate.state import PartialState

import workflows.sweep
import workflows.tasks
import workflows.train
from tests.workflows.helpers import anaume, figures, read_json, rows, sweep_flags, train_flags
from workflows import api, cli
from workflows.configs import SweepCommand, TasksCommand, TrainCommand
from workflows.store import locks

pytestmark = pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")


def test_every_command_is_a_function():
    assert set(api.__all__) == {*cli.COMMANDS, "Result", "UserError"}


def test_a_sweep_from_python_is_the_commands_and_returns_its_summary_and_winner(corpus, model_folder, tmp_path):
    anaume(
        "sweep", *sweep_flags(corpus, model_folder), "--m", 0, 1, "--metric", "blank_loss", "--out", tmp_path / "cli"
    )
    sizes = {"examples": 48, "batch_size": 4, "lr": 0.02, "limit": 6, "validation_share": 0.2, "quiz_passages": 0}
    (tmp_path / "sizes.yaml").write_text(json.dumps(sizes))
    own = {
        "corpus": corpus,
        "model": model_folder,
        "m": np.linspace(0, 1, 2),
        "metric": "blank_loss",
        "benchmark": None,
    }
    result = api.sweep(config=tmp_path / "sizes.yaml", **own, out=tmp_path / "api", local=True)

    assert figures(result.folder) == figures(tmp_path / "cli")
    assert result.winner == read_json(tmp_path / "cli/best.json")
    losses = result.summary.query("headline and metric == 'blank_loss'")
    assert losses["arm"].tolist()[0] == "base"
    assert losses.loc[losses["value"].idxmin(), "m"] == result.winner["setting"]["m"] == 1
    assert api.export(result, out=tmp_path / "merged").manifest["kind"] == "export"
    assert api.report(result, language="ja").folder == result.folder


def test_a_dataset_is_returned_as_a_table_and_as_the_next_commands_input(corpus, dataset, model_folder, tmp_path):
    made = api.tasks(corpus, validation_share=0.2, out=tmp_path / "tasks", local=True)
    assert made.rows("validation")["id"].tolist() == [
        row["id"] for row in rows(dataset) if row["split"] == "validation"
    ]
    scored = api.evaluate(model=model_folder, data=made, limit=1, out=tmp_path / "scores", local=True)
    assert (scored.winner, set(scored.summary["arm"])) == (None, {"base"})
    with pytest.raises(api.UserError, match="has no scores"):
        _ = made.summary
    with pytest.raises(api.UserError, match="cannot write"):
        api.tasks(corpus, out=made.folder / "README.md/out", local=True)
    with pytest.raises(api.UserError, match="unknown option 'epoch'; did you mean 'epochs'"):
        api.train(model=model_folder, data=made, out=tmp_path / "adapter", epoch=3)


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "mlm"},
        {"objective": "diffusion", "full": True},
        {"objective": "coconut", "full": True},
        {"objective": "planner"},
        {"objective": "planner", "examples": 8},
    ],
)
def test_a_config_made_in_python_has_its_objectives_defaults(options):
    options = options | {"model": "m", "data": "d", "out": "o"}
    assert TrainCommand(**options) == api.configure("train", options)
    if options["objective"] == "planner":
        assert (TrainCommand(**options).lr, TrainCommand(**options).epochs) == (
            0.003,
            None if "examples" in options else 8,
        )
    else:
        assert SweepCommand(**options) == api.configure("sweep", options)
        assert SweepCommand(**options).lora_targets == ("all-linear",)


def test_run_itself_takes_the_lock_and_heeds_dry_run_and_preview(corpus, dataset, model_folder, tmp_path, monkeypatch):
    shared = {"model": str(model_folder), "data": str(dataset), "out": str(tmp_path), "local": True}
    workflows.train.run(TrainCommand(**shared, dry_run=True))
    workflows.sweep.run(SweepCommand(**shared, dry_run=True, card="l4"))
    workflows.tasks.run(TasksCommand(paths=(str(corpus),), out=str(tmp_path), preview=True))
    assert api.train(**shared, dry_run=True) is None
    assert not os.listdir(tmp_path)
    monkeypatch.setattr(locks, "_BEAT_SECONDS", 0.2)
    with locks.held(str(tmp_path)), pytest.raises(api.UserError, match="in use by process"):
        workflows.train.run(TrainCommand(**shared))


def test_a_local_run_leaves_torch_and_accelerate_as_they_were(alone, dataset, model_folder, tmp_path):
    before = torch.get_num_threads(), torch.get_rng_state().tolist(), dict(PartialState._shared_state)
    with torch.no_grad():
        anaume(*train_flags(dataset, model_folder), "--cpus-per-worker", before[0] + 1, "--out", tmp_path)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist(), PartialState._shared_state) == before
    assert read_json(tmp_path / "steps.json") == [pytest.approx(e, rel=1e-4) for e in read_json(alone / "steps.json")]


def test_models_train_and_are_scored_where_ray_and_fugashi_cannot_be_imported(
    corpus, dataset, model_folder, masked_folder, tmp_path
):
    small = ["--data", dataset, "--local", "--out"]
    commands = [
        ["train", "--model", model_folder, "--examples", 2, "--batch-size", 2, *small, "adapter"],
        ["evaluate", "--adapter", "adapter", "--limit", 1, *small, "scores"],
        ["decode", "--model", masked_folder, "--limit", 1, *small, "orders"],
        ["sweep", "--model", model_folder, "--examples", 2, "--batch-size", 2, "--m", 1, "--limit", 1, *small, "sweep"],
        ["generate", "--adapter", "adapter", "--prompt", "a", "--max-new-tokens", 1],
        ["evaluate", "--model", model_folder, "--data", dataset, "--out", "on-ray"],
        ["tasks", corpus, "--local", "--out", "tasks"],
    ]
    script = f"""import sys
sys.modules.update(dict.fromkeys(["ray", "fugashi", "unidic_lite", "optuna", "lxml", "datasketch", "openpyxl"]))
from workflows import cli
codes = [cli.main(words) for words in {[list(map(str, each)) for each in commands]!r}]
print(*codes)"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["0 0 0 0 0 2 2"], done.stderr
    assert "or pass --local" in done.stderr and "making tasks needs fugashi" in done.stderr
