"""Each path through Ray, once and for real. All but the sweeps share one private Ray, and so one file."""

import contextlib
import functools
import ipaddress
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
import ray
import torch
from ray.tune import ExperimentAnalysis, ResultGrid
from safetensors.torch import load_file
from tensorboardX.proto.plugin_hparams_pb2 import HParamsPluginData

from datagen.errors import UserError
from tests import questions, s3, tiny
from tests.drills.commands import Command
from tests.workflows.helpers import anaume, events, figures, read_json, rows, slow, train_flags
from workflows import api
from workflows.configs import WorkerOptions
from workflows.runtime.executor import Job
from workflows.runtime.placement import Placement
from workflows.runtime.ray import cluster
from workflows.runtime.ray.executor import RayExecutor
from workflows.store.folders import manifest_of
from workflows.store.kinds import EXPERIMENT
from workflows.store.location import Location
from workflows.sweep.search import score_of
from workflows.train import objectives
from workflows.train.sft import SftSetup
from workflows.trials.training import Trial

pytestmark = pytest.mark.filterwarnings("ignore:.*tie_word_embeddings")
STATUTES = Path(__file__).parents[3] / "shared/data/corpora/finance_statutes"


@pytest.fixture(scope="module")
def private_ray(surroundings):
    """It counts a GPU whether torch can use one or not, as Ray does on Apple silicon."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ray, "init", functools.partial(ray.init, num_gpus=max(torch.cuda.device_count(), 1)))
        cluster.connect()
    yield
    ray.shutdown()


@contextlib.contextmanager
def watched_sockets():
    """Collects every address that a process below this one listens on or talks to, and the processes' commands."""
    addresses, commands, stop = set(), set(), threading.Event()

    def watch():
        while not stop.wait(1):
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


def sweep_flags(dataset, model_folder):
    own = ["--m", 0.5, "--metric", "blank_loss", "--limit", 4, "--passages", 0]  # as `train` samples its rows
    return ["sweep", *train_flags(dataset, model_folder)[1:], *own]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param([], id="defaults"),
        pytest.param(["--workers", 2, "--pack-tokens", 500, "--device", "cpu"], id="two-workers", marks=slow),
    ],
)
def together(request, surroundings, dataset, model_folder, tmp_path_factory):
    """A sweep of the base and one trial, run as a user runs it: by a process of its own, which starts its own Ray."""
    folder = tmp_path_factory.mktemp("together")
    words = [*sweep_flags(dataset, model_folder), *request.param, "--out", folder]
    environment = {name: each for name, each in os.environ.items() if not name.startswith(("OMP_", "RAY_", "ANAUME_"))}
    with watched_sockets() as (addresses, commands), Command(*words, env=environment) as run:
        assert run.end() == 0
    return folder, addresses, commands


def test_workers_on_ray_take_the_same_steps_as_this_process(alone, together):
    adapters = alone, together[0] / "adapters/m-0.5"
    one, two = (read_json(folder / "steps.json") for folder in adapters)
    assert len(one) == 3
    assert two == [pytest.approx(step, rel=1e-4) for step in one]
    one, two = (load_file(folder / "adapter_model.safetensors") for folder in adapters)
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert all(weight.abs().max() > 0.005 for weight in one.values())


def test_a_sweep_on_ray_has_the_figures_of_a_local_one(together, dataset, model_folder, tmp_path):
    device = read_json(together[0] / "run.json")["config"]["device"]
    anaume(*sweep_flags(dataset, model_folder), "--device", device, "--out", tmp_path)
    assert figures(together[0]) == pytest.approx(figures(tmp_path), abs=1e-4)
    assert len(figures(tmp_path)) > 10


def test_a_finished_sweep_opens_as_a_result_grid_with_its_parameters_and_metrics(together):
    folder = together[0]
    grid = ResultGrid(ExperimentAnalysis(folder / "tune"))
    assert (sorted(each.config["trial"] for each in grid), grid.errors) == (["base", "m-0.5"], [])
    best = grid.get_best_result("blank_loss", "min")
    assert {"trial": "m-0.5", "m": 0.5, "lr": 0.01, "batch_size": 5, "lora_rank": 16}.items() <= best.config.items()
    place = Location.of(str(folder))
    picking = score_of(place, manifest_of(place), "blank_loss", {}, [Trial({"m": 0.5}, None)])
    assert best.metrics["blank_loss"] == pytest.approx(-picking)
    last = read_json(folder / "adapters/m-0.5/steps.json")[-1]
    assert best.metrics_dataframe["loss"].dropna().tolist()[-1] == pytest.approx(last["loss"])  # through Ray Train
    assert not any(
        tiny.TEXTS[0][:10].encode() in each.read_bytes() for each in (folder / "tune").rglob("*.*") if each.is_file()
    )


def test_tensorboard_gets_each_trials_parameters_and_metrics(together):
    told = {each.tag: each for event in events(together[0] / "tune/m-0.5") for each in event.summary.value}
    start = HParamsPluginData.FromString(told["_hparams_/session_start_info"].metadata.plugin_data.content)
    assert [start.session_start_info.hparams[name].number_value for name in ("m", "lr")] == pytest.approx([0.5, 0.01])
    assert told["blank_loss"].simple_value > 0
    assert not told.keys() & {"_hparams_/experiment", "pid"}  # the first would hide the columns that the base lacks


def test_the_private_ray_stays_on_loopback(together):
    _, addresses, commands = together
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses), addresses
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command for command in commands)  # it would ask cloud metadata


@pytest.mark.skipif(torch.cuda.is_available(), reason="here torch can use the GPU")
def test_a_gpu_that_torch_cannot_use_is_not_asked_for(private_ray):
    assert ray.cluster_resources()["GPU"] == 1
    assert not RayExecutor().place(WorkerOptions(model="m")).gpu
    with pytest.raises(UserError, match="use --device cpu"):
        RayExecutor().place(WorkerOptions(model="m", device="gpu"))


def test_more_workers_than_the_cluster_can_have_are_refused(
    private_ray, corpus, dataset, model_folder, tmp_path, refusal
):
    for words in (["tasks", corpus], [*train_flags(dataset, model_folder), "--batch-size", 5000]):
        assert "more than this cluster can ever give" in refusal(*words, "--workers", 5000, "--out", tmp_path, ray=True)
        assert not (tmp_path / "manifest.json").exists()


@pytest.mark.parametrize("more", [[], *[pytest.param([STATUTES], marks=slow, id="statutes")] * STATUTES.is_dir()])
def test_two_workers_make_the_rows_that_this_process_does(private_ray, more, corpus, tmp_path):
    (tmp_path / "q.csv").write_bytes(questions.as_csv([[f"正しいか。{tiny.TEXTS[3][5:45]}", "○", "×", "A"]]))
    words = ["tasks", corpus, *more, "--decontaminate", f"mine={tmp_path / 'q.csv'}"]
    anaume(*words, "--out", tmp_path / "here")
    anaume(*words, "--workers", 2, "--out", tmp_path / "ray", ray=True)
    assert rows(tmp_path / "ray") == rows(tmp_path / "here")
    assert read_json(tmp_path / "ray/manifest.json")["drops"]["benchmark_overlap"] == 1


@slow
def test_sharded_workers_take_them_too_from_and_to_s3(private_ray, alone, bucket, dataset, model_folder, tmp_path):
    words = train_flags(s3.upload(dataset, "dataset"), s3.upload(model_folder, "model"))
    anaume(
        *words,
        "--workers",
        2,
        "--shard",
        "--checkpoint-minutes",
        0,
        "--device",
        "cpu",
        "--out",
        f"{bucket}/out",
        ray=True,
    )
    s3.download(f"{bucket}/out", tmp_path)
    assert sorted(os.listdir(tmp_path)) == sorted(os.listdir(alone))
    assert read_json(tmp_path / "steps.json") == [pytest.approx(e, rel=1e-4) for e in read_json(alone / "steps.json")]
    one, two = (load_file(folder / "adapter_model.safetensors") for folder in (alone, tmp_path))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)
    assert not any(s3.SECRET.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    asked = {"prompt": "預金保険とは", "max_new_tokens": 20, "device": "cpu"}
    there, here = (
        api.generate(adapter=each, **asked) for each in (f"{bucket}/out", alone)
    )  # the first's base is a URI
    assert there == here != api.generate(model=model_folder, **asked)


def with_faults(monkeypatch, log, faults):
    """Workers note each step that they begin, and make a step's fault the first time they reach it."""

    class Faulty(SftSetup):
        def collator(self, rows):
            draw = super().collator(rows)

            def noted(step, indexes):
                is_first = not log.exists() or str(step) not in log.read_text()
                with log.open("a") as file:
                    file.write(str(step))
                if is_first and step in faults:
                    faults[step]()
                return draw(step, indexes)

            return noted

    monkeypatch.setattr(objectives, "setup_type", lambda _: Faulty)


@slow
def test_faults_cost_only_the_steps_since_the_last_good_checkpoint(
    private_ray, alone, dataset, model_folder, tmp_path, monkeypatch, refusal, capsys
):
    out, log = tmp_path / "out", tmp_path / "log"
    command = [*train_flags(dataset, model_folder), "--checkpoint-minutes", 0, "--out", out]
    with_faults(monkeypatch, log, {1: lambda: os._exit(1), 2: lambda: torch.empty(1 << 60, dtype=torch.uint8)})

    assert "out of memory; lower --pack-tokens" in refusal(*command, ray=True)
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


def test_a_command_joins_the_cluster_at_ray_address(private_ray, corpus, dataset, tmp_path):
    jobs = len(ray._private.state.jobs())
    words = ["tasks", corpus, "--out", tmp_path, "--validation-share", "0.2"]
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    run = subprocess.run([sys.executable, "-m", "workflows", *words], env=environment, check=True, capture_output=True)
    assert not re.search(rb"\.cc:|\.py:\d+ --", run.stdout + run.stderr)  # no line of Ray's core or its libraries
    assert len(ray._private.state.jobs()) == jobs + 1
    assert rows(tmp_path) == rows(dataset)


def test_a_terminated_command_says_so_in_one_line_and_frees_its_folder(private_ray, tmp_path):
    words = ["problems", "sudoku", "--size", "9", "--count", "1000000", "--out", tmp_path]
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    with subprocess.Popen([sys.executable, "-m", "workflows", *words], env=environment, stderr=subprocess.PIPE) as run:
        while not (tmp_path / "run.json").exists() and run.poll() is None:
            threading.Event().wait(0.1)
        run.send_signal(signal.SIGTERM)
        try:
            said = run.communicate(timeout=30)[1]
        finally:
            run.kill()
    [line] = said.decode().splitlines()
    assert (run.returncode, line[:19]) == (143, "anaume: interrupted")
    assert not list(tmp_path.glob(".anaume-*"))


@slow
def test_a_trial_that_fails_or_dies_sinks_no_other(private_ray, tmp_path):
    log = tmp_path / "log"

    def refused(say):
        with log.open("a") as file:
            file.write("refused ")
        raise UserError("no rows")

    def dead(say):
        with log.open("a") as file:
            file.write("dead ")
        os._exit(1)

    runs = {"refused": refused, "dead": dead, "fine": lambda say: {"score": 2.0}}
    jobs, folder = [Job(name, {"m": 1}, run) for name, run in runs.items()], Location.of(str(tmp_path))
    (folder / "tune/notes.txt").write_bytes(b"mine")
    errors = RayExecutor().tune(jobs, folder / "tune", lambda: 3)
    assert errors == {"refused": "no rows", "dead": "its process died, most often for lack of memory"}
    assert sorted(log.read_text().split()) == ["dead", "dead", "dead", "refused"]  # only a death is retried

    RayExecutor().record([jobs[2], jobs[0]], folder / "tune")
    grid = ResultGrid(ExperimentAnalysis(tmp_path / "tune"))
    assert {each.config["trial"]: (each.metrics.get("score"), bool(each.error)) for each in grid} == {
        "fine": (2, False),
        "refused": (None, True),
    }
    files = [each for each in (tmp_path / "tune").rglob("*") if each.is_file()]
    assert not [each for each in files if b"no rows" in each.read_bytes()]
    assert [each.name for each in files if not re.fullmatch(EXPERIMENT, str(each.relative_to(tmp_path / "tune")))] == [
        "notes.txt"
    ]
    assert not (tmp_path / "tune/dead").exists()


ONE_WORKER = Placement(workers=1, cpus=1, gpu=False, copies=1)


def dying(folder, deaths):
    def work(folder, part):
        log = folder / part
        with log.open("a") as file:
            file.write("x")
        if part == "heavy" and len(log.read_text()) <= deaths:
            os._exit(1)

    return functools.partial(work, folder)


@pytest.mark.parametrize("workers", [pytest.param(ONE_WORKER, marks=slow), 1])
def test_a_lost_worker_repeats_only_its_own_part(private_ray, tmp_path, workers):
    parts = ["first", "heavy", *"abcdef"]
    RayExecutor().map("part", dying(tmp_path, 1), parts, print, workers)
    assert {each.name: len(each.read_text()) for each in tmp_path.iterdir()} == dict.fromkeys(parts, 1) | {"heavy": 2}


@slow
def test_a_part_that_kills_every_worker_ends_the_run(private_ray, tmp_path):
    with pytest.raises(UserError, match="3 workers died on one part"):
        RayExecutor().map("part", dying(tmp_path, 99), ["heavy"], print, ONE_WORKER)
    assert (tmp_path / "heavy").read_text() == "xxx"
