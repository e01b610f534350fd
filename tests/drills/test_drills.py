"""Each command, under `ray job submit` and on S3, against an undisturbed run of the same command."""

import functools
import re
import subprocess
import time

import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load

from tests import s3
from tests.drills.commands import disk
from tests.drills.nodes import Job
from tests.workflows.helpers import anaume
from workflows.store.location import Location

B = s3.BUCKET
SMALL = f"{B}/small"
TRAINING = ["--model", f"{B}/model", "--batch-size", 4, "--lr", 0.003, "--checkpoint-minutes", 0.02]
COMMANDS = {
    "tasks": ["tasks", f"{B}/corpus/large.jsonl", "--draws", 40],
    "rank": ["rank", "--model", f"{B}/masked", "--data", SMALL, "--workers", 2],
    "train": ["train", *TRAINING, "--data", SMALL, "--examples", 800, "--workers", 2],
    "sweep": ["sweep", *TRAINING, "--data", SMALL, "--examples", 200, "--m", "0,0.5,1", "--limit", 4],
}
MARKS = {"tasks": "_work/made", "rank": "_work/ranked", "train": "_work/checkpoints"}


@pytest.fixture(scope="session")
def undisturbed(cluster):
    Job("tasks", f"{B}/corpus/small.jsonl", "--out", SMALL).end()
    return functools.cache(lambda name: Job(*COMMANDS[name], "--out", f"{B}/undisturbed/{name}").end())


def assert_same(uri, name):
    ours, theirs = Location.of(uri), Location.of(f"{B}/undisturbed/{name}")
    mine, other = ([file for file in each.files() if not file.startswith("tune/")] for each in (ours, theirs))  # dated
    assert mine == other
    for file in ours.files():
        assert s3.SECRET.encode() not in (ours / file).read_bytes()
        if file.endswith(".safetensors"):
            one, other = (load((each / file).read_bytes()) for each in (ours, theirs))
            torch.testing.assert_close(one, other, atol=1e-5, rtol=0)
        elif file.endswith(".parquet"):
            assert (ours / file).read_table().equals((theirs / file).read_table()), file
    assert any(file.endswith((".safetensors", ".parquet")) for file in ours.files())


def finished_work(name, out):
    """The files that must not be written again, with their times. None until there are some."""
    files = out.files()
    if name == "sweep":
        trials = [file.rpartition("/")[0] for file in files if re.fullmatch("adapters/.*/manifest.json", file)]
        done = [f"{trial}/adapter_model.safetensors" for trial in trials]
    elif name == "train":
        return max((int(re.findall(r"step-(\d+)", file)[0]) for file in files if MARKS[name] in file), default=None)
    else:
        marks = [file.rpartition("/")[2].removesuffix(".json") for file in files if file.startswith(MARKS[name])]
        done = [f"train/part-{mark}.parquet" for mark in marks if len(marks) >= 2]
    return {file: files[file].mtime_ns for file in done if file in files}


def assert_not_redone(name, out, before, job):
    if name == "train":
        assert before <= int(re.findall(r"resuming after step (\d+)", job.log)[0]) < 200
    else:
        after = out.files()
        assert {file: after[file].mtime_ns for file in before} == before
        kind = ".safetensors" if name == "sweep" else ".parquet"
        assert sum(file.endswith(kind) and "validation" not in file for file in after) > len(before)


@pytest.mark.parametrize(("name", "worker"), [("rank", "MapWorker"), ("sweep", "RayTrainWorker")])
def test_both_nodes_work(name, worker, undisturbed, cluster):
    assert undisturbed(name).nodes_of(worker) == set(cluster.workers)
    assert (Location.of(f"{B}/undisturbed/{name}") / "manifest.json").is_file()


@pytest.mark.parametrize("name", ["tasks", "rank", "train"])
def test_a_lost_node_costs_nothing(name, undisturbed, cluster):
    undisturbed(name)
    uri = f"{B}/node/{name}"
    job, out = Job(*COMMANDS[name], "--out", uri), Location.of(uri)
    before = job.until(lambda: finished_work(name, out))
    cluster.replace(next(iter(cluster.workers)))  # with one CPU a node, both are at work
    job.end()
    assert_same(uri, name)
    assert_not_redone(name, out, before, job)
    assert ("a worker was lost" in job.log) == (name == "train")


def test_a_node_that_is_drained_twice_costs_no_more_than_a_checkpoint(undisturbed, cluster):
    undisturbed("train")
    uri = f"{B}/drained"
    job, out, saved = Job(*COMMANDS["train"], "--out", uri), Location.of(uri), [0]
    for has_notice in (True, False):
        job.until(
            lambda: (finished_work("train", out) or 0) > saved[-1] and job.log.count("resuming") == len(saved) - 1
        )
        saved.append(finished_work("train", out))
        cluster.drain(node := next(iter(job.nodes_of("RayTrainWorker", alive=True))), 120 if has_notice else 1)
        if has_notice:
            job.until(lambda: "being taken away" in job.log)
            saved[-1] = finished_work("train", out)
        cluster.replace(node)
    job.end()
    first, second = map(int, re.findall(r"resuming after step (\d+)", job.log))
    assert saved[1] == first < saved[2] <= second < 200
    assert job.log.count("being taken away") == 2
    assert_same(uri, "train")


@pytest.mark.parametrize("name", ["tasks", "train"])
def test_twenty_seconds_of_503_are_waited_out(name, undisturbed):
    undisturbed(name)
    uri = f"{B}/throttled/{name}"
    with s3.unreliable() as (query, is_down, refused):
        job = Job(*(f"{word}{query}" if str(word).startswith(B) else word for word in [*COMMANDS[name], "--out", uri]))
        job.until(lambda: finished_work(name, Location.of(uri)))
        is_down.set()
        time.sleep(20)
        is_down.clear()
        job.end()
    assert any(b".parquet" in each or b".safetensors" in each for each in refused)  # which only workers ask for
    assert "going on without" not in job.log and "trying again" not in job.log
    assert_same(uri, name)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_driver_costs_nothing(name, undisturbed):
    undisturbed(name)
    uri = f"{B}/driver/{name}"
    job, out = Job(*COMMANDS[name], "--out", uri), Location.of(uri)
    before = job.until(lambda: finished_work(name, out))
    job.kill_driver()
    assert not (out / "manifest.json").is_file()
    again = Job(*COMMANDS[name], "--out", uri).end()
    assert_same(uri, name)
    assert_not_redone(name, out, before, again)


def test_a_truncated_checkpoint_falls_back_to_the_one_before_and_sharding_goes_on_from_it(undisturbed):
    undisturbed("train")
    uri = f"{B}/truncated"
    job, checkpoints = Job(*COMMANDS["train"], "--out", uri), Location.of(f"{uri}/{MARKS['train']}")
    job.until(lambda: len(checkpoints.files()) >= 2)
    job.kill_driver()
    *_, good, newest = checkpoints.files()
    (checkpoints / newest).write_bytes((checkpoints / newest).read_bytes()[:-100])
    again = Job(*COMMANDS["train"], "--shard", "--out", uri).end()
    assert f"{newest} is damaged" in again.log
    assert f"resuming after step {int(good.split('-')[1])}\n" in again.log
    assert_same(uri, "train")


def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(undisturbed, tmp_path):
    undisturbed("rank")
    size = sum(each.size for each in Location.of(f"{B}/undisturbed/rank").files().values())
    with disk(tmp_path, f"size={size // 2}"):
        out = tmp_path / "out"
        log = Job(*COMMANDS["rank"], "--out", out).end(succeeds=False).log
        assert re.search(rf"anaume: cannot write {out}/\S+: No space left on device", log)
        parts = list(out.glob("train/*.parquet"))
        assert parts and all(len(pq.read_table(part)) for part in parts)
        subprocess.run(["mount", "-o", "remount,size=100m", tmp_path], check=True)
        Job(*COMMANDS["rank"], "--out", out).end()
        assert_same(str(out), "rank")


def test_an_unwritable_folder_is_named(cluster, tmp_path):
    with disk(tmp_path, "ro"):
        log = Job(*COMMANDS["tasks"], "--out", tmp_path / "out").end(succeeds=False).log
    assert re.search("anaume: cannot write .*: Read-only file system", log)


@pytest.mark.parametrize(
    ("corpus", "out", "message"),
    [
        ("/proc/self/fd/99/text.txt", f"{B}/unseen", "the input /proc/self/fd/99/text.txt cannot be seen from"),
        (f"{B}/corpus/small.jsonl", "/proc/self/fd/99/out", "--out /proc/self/fd/99/out cannot be seen from"),
        (f"{B}/corpus/small.jsonl", "runs/relative", "is deleted with the job"),
    ],
)
def test_a_path_that_only_the_driver_has_is_refused_at_the_start(corpus, out, message, cluster, tmp_path):
    (tmp_path / "text.txt").write_text("金融庁は、預金者や保険契約者の保護を図る。", "utf-8")
    assert message in Job("tasks", corpus, "--out", out, shell=f"99<{tmp_path}").end(succeeds=False).log
    assert [each.name for each in tmp_path.iterdir()] == ["text.txt"]
    assert not Location.of(f"{B}/unseen").files()


@pytest.mark.parametrize("objective", ["diffusion", "coconut"])
def test_two_workers_take_the_steps_that_one_process_does(objective, cluster):
    model, making, own = {
        "diffusion": ("masked", ["tasks", f"{B}/corpus/small.jsonl"], []),
        "coconut": (
            "model",
            ["problems", "prosqa", "--balanced", "--count", 20, "--held-out", 3],
            ["--last-stage", 2, "--advance-at", 0.9, "--validate-every", 3, "--max-tokens", 2000],
        ),
    }[objective]
    folder = f"{B}/workers/{objective}"
    words = ["train", "--objective", objective, "--model", f"{B}/{model}", "--data", f"{folder}/data", *own]
    words += ["--examples", 28, "--batch-size", 4]
    anaume(*making, "--out", f"{folder}/data")
    anaume(*words, "--out", f"{folder}/1")
    Job(*words, "--workers", 2, "--out", f"{folder}/2").end()
    one, two = (Location.of(f"{folder}/{workers}/steps.json").read_json() for workers in (1, 2))
    assert two == [pytest.approx(step, rel=1e-3) for step in one]
