import contextlib
import ipaddress
import os
import subprocess
import sys
import threading

import peft
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
import torch
import transformers
from safetensors.torch import load_file

from mdlm.causal.rendering import Renderer
from mdlm.training.mixture import Mix
from tests import s3
from tests.mdlm import plain
from tests.workflows.helpers import anaume, headlines, read_json, rows
from workflows.store.location import Location
from workflows.train import objectives
from workflows.train import tokens as encoding

pytestmark = pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")


def train_flags(dataset, model_folder):
    # Five examples do not divide between two workers.
    return ["train", "--data", dataset, "--model", model_folder, "--examples", 15, "--batch-size", 5, "--lr", 0.01]


@contextlib.contextmanager
def watched_sockets():
    """Collects every address that a process below this one listens on or talks to, and the processes' commands."""
    addresses, commands, stop = set(), set(), threading.Event()

    def watch():
        while not stop.wait(0.2):
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    commands.add(" ".join(process.cmdline()))
                    addresses.update(
                        end.ip for each in process.net_connections() for end in (each.laddr, each.raddr) if end
                    )

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield addresses, commands
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def alone(dataset, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    anaume(*train_flags(dataset, model_folder), "--out", folder)
    return folder


@pytest.fixture(scope="module")
def together(dataset, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("together")
    with watched_sockets() as (addresses, commands):
        anaume(
            *train_flags(dataset, model_folder),
            "--out",
            folder,
            "--workers",
            2,
            "--pack-tokens",
            500,
            "--device",
            "cpu",
        )
    return folder, addresses, commands


def test_two_workers_take_the_same_steps_as_one(alone, together):
    one, two = (read_json(folder / "steps.json") for folder in (alone, together[0]))
    assert len(one) == 3
    assert two == [pytest.approx(step, rel=1e-4) for step in one]
    one, two = (load_file(folder / "adapter_model.safetensors") for folder in (alone, together[0]))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert all(weight.abs().max() > 0.005 for weight in one.values())


def test_sharded_workers_take_them_too_from_and_to_s3(alone, bucket, dataset, model_folder, tmp_path, capsys):
    words = train_flags(s3.upload(dataset, "dataset"), s3.upload(model_folder, "model"))
    anaume(*words, "--workers", 2, "--shard", "--checkpoint-minutes", 0, "--device", "cpu", "--out", f"{bucket}/out")
    s3.download(f"{bucket}/out", tmp_path)
    assert sorted(os.listdir(tmp_path)) == sorted(os.listdir(alone))
    assert read_json(tmp_path / "steps.json") == [pytest.approx(e, rel=1e-4) for e in read_json(alone / "steps.json")]
    one, two = (load_file(folder / "adapter_model.safetensors") for folder in (alone, tmp_path))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert not any(s3.SECRET.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    capsys.readouterr()
    for adapter in (f"{bucket}/out", alone):  # the first names its base by URI
        anaume("generate", "--adapter", adapter, "--prompt", "預金保険とは", "--max-new-tokens", 4, "--device", "cpu")
    replies = capsys.readouterr().out
    assert replies[: len(replies) // 2] * 2 == replies


@pytest.mark.parametrize(
    "uri", ["s3://key:hush@bucket/a", "https://hush@host/a", "abfs://box@account/a?sv=1&sig=hush", "s3://k:hu/sh@b"]
)
@pytest.mark.parametrize("flag", ["--model", "--data", "--out", "--config", "--misspelt"])
def test_a_secret_in_a_uri_is_refused_and_not_repeated(flag, uri, tmp_path, refusal):
    line = refusal("train", "--model", "m", "--data", "d", "--out", tmp_path, flag, uri)
    assert "pass credentials in the environment" in line
    assert "hu" not in line


def with_faults(monkeypatch, log, faults):
    """Workers note each step that they begin, and make a step's fault the first time they reach it."""

    class Faulty(objectives.Completions):
        def drawer(self, rows):
            draw = super().drawer(rows)

            def noted(step, indexes):
                is_first = not log.exists() or str(step) not in log.read_text()
                with log.open("a") as file:
                    file.write(str(step))
                if is_first and step in faults:
                    faults[step]()
                return draw(step, indexes)

            return noted

    monkeypatch.setattr(objectives, "Completions", Faulty)


def test_faults_cost_only_the_steps_since_the_last_good_checkpoint(
    alone, dataset, model_folder, tmp_path, monkeypatch, refusal, capsys
):
    out, log = tmp_path / "out", tmp_path / "log"
    command = [*train_flags(dataset, model_folder), "--checkpoint-minutes", 0, "--out", out]
    with_faults(monkeypatch, log, {1: lambda: os._exit(1), 2: lambda: torch.empty(1 << 60, dtype=torch.uint8)})

    assert "out of memory; lower --pack-tokens" in refusal(*command)
    assert log.read_text() == "0112"
    assert "--lr was 0.01, now 0.5" in refusal(*command, "--lr", 0.5)

    _, newest = sorted((out / "_work/checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:-100])
    anaume(*command, "--gradient-checkpointing")
    assert f"{newest.name} is damaged" in capsys.readouterr().err
    assert log.read_text() == "0112" + "12"
    assert sorted(os.listdir(out)) == sorted(os.listdir(alone))
    assert read_json(out / "steps.json") == [pytest.approx(step, rel=1e-5) for step in read_json(alone / "steps.json")]
    one, two = (load_file(folder / "adapter_model.safetensors") for folder in (alone, out))
    torch.testing.assert_close(two, one, atol=1e-5, rtol=0)


def test_the_private_ray_stays_on_loopback(together):
    _, addresses, commands = together
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses), addresses
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command for command in commands)  # it would ask cloud metadata


def test_evaluate_gives_the_loss_that_plain_peft_gives(alone, dataset, model_folder, tmp_path):
    anaume("evaluate", "--adapter", alone, "--data", dataset, "--out", tmp_path, "--workers", 2, "--device", "cpu")
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(model_folder), alone)
    renderer = Renderer(transformers.AutoTokenizer.from_pretrained(model_folder))
    for task in ("blank", "continuation"):
        held_out = [row for row in rows(dataset) if (row["split"], row["task"]) == ("validation", task)]
        losses = [plain.loss(model, renderer.example(row["prompt"], row["completion"])).item() for row in held_out]
        assert headlines(tmp_path, f"{task}_loss") == {None: pytest.approx(sum(losses) / len(losses), rel=1e-5)}
    assert "The adapter scores" in (tmp_path / "report.html").read_text("utf-8")


def test_generate_uses_the_adapter(alone, model_folder, capsys):
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(model_folder), alone)
    replies = []
    for more in (["--adapter", alone], ["--model", model_folder]):
        anaume("generate", *more, "--prompt", "預金保険とは", "--max-new-tokens", 20, "--device", "cpu")
        replies.append(capsys.readouterr().out)
    expected = plain.greedy(model, plain.RENDERER.prompt_ids("預金保険とは"), 20)
    assert [each for each in replies[0] if not each.isascii()] == [each for each in expected if not each.isascii()]
    assert replies[0] != replies[1]

    anaume("generate", "--adapter", alone, "--blank", "国は、常に保険契約者を守る。", "--max-new-tokens", 2)
    printed = capsys.readouterr().out
    assert "本文: 国は、常に__を守る。" in printed
    assert printed.endswith("truth: 空欄1=保険契約者\n")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--model", "/no/such/model"], "cannot load --model /no/such/model"),
        (["--workers", 5000, "--batch-size", 5000], "more than this cluster can ever give"),
        (["--max-tokens", 5], "raise --max-tokens"),
        (["--lora-targets", "w_q"], "--lora-targets w_q matches no layer"),  # found in a worker
    ],
)
def test_bad_input_leaves_no_folder_that_looks_finished(more, message, dataset, model_folder, tmp_path, refusal):
    assert message in refusal(*train_flags(dataset, model_folder), "--out", tmp_path, *more)
    assert not (tmp_path / "manifest.json").exists()


def test_text_given_as_data_points_to_tasks(corpus, model_folder, tmp_path, refusal):
    assert "`anaume tasks` makes a dataset" in refusal(*train_flags(corpus, model_folder), "--out", tmp_path)


def test_a_command_joins_the_cluster_at_ray_address(corpus, dataset, tmp_path):
    jobs = len(ray._private.state.jobs())
    words = ["tasks", corpus, "--out", tmp_path, "--validation-share", "0.2"]
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    run = subprocess.run([sys.executable, "-m", "workflows", *words], env=environment, check=True, capture_output=True)
    assert b".cc:" not in run.stdout + run.stderr  # no line of Ray's core
    assert len(ray._private.state.jobs()) == jobs + 1
    assert rows(tmp_path) == rows(dataset)


def test_an_output_that_would_vanish_with_a_job_is_refused(corpus, tmp_path, refusal):
    out = tmp_path / "runtime_resources/working_dir_files/_ray_pkg_0/out"
    assert "deleted with the job" in refusal("tasks", corpus, "--out", out)


@pytest.mark.parametrize(("m", "dropped"), [(0, 2), (0.5, 3), (1, 1)])
def test_only_rows_that_the_mixture_would_use_count_as_dropped(m, dropped, tmp_path):
    rows = [{"task": task, "drop": None, "input_ids": [1, 2, 3]} for task in ("blank", "continuation", "continuation")]
    pq.write_table(pa.Table.from_pylist(rows, encoding._SCHEMA), tmp_path / "part-0.parquet")
    assert encoding.EncodedRows.read(Location.of(str(tmp_path)), 2, Mix(m)).drops == {"too_many_tokens": dropped}
