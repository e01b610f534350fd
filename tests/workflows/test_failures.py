"""Locks, failed writes and checkpoints, without a model."""

import os
import pickle
import re
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from mdlm.training.config import TrainingConfig
from mdlm.training.state import TrainState
from tests import s3
from tests.workflows.helpers import anaume, times, train_flags
from workflows.runtime.executor import Evicted
from workflows.runtime.local import LocalExecutor
from workflows.store import locks
from workflows.store.location import Location
from workflows.train import worker
from workflows.train.checkpoints import Checkpoints, restore


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_BEAT_SECONDS", 0.2)
    return Location.of(str(tmp_path))


def test_a_second_run_is_refused_and_changes_nothing(folder, corpus, tmp_path, refusal):
    with locks.held(folder.path):
        [lock] = folder.files(recursive=False)
        assert f"in use by process {os.getpid()}" in refusal("tasks", corpus, "--out", tmp_path)
        assert [path.name for path in times(tmp_path, "*.*") if path.suffix != ".partial"] == [lock]
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("is_here", [True, False], ids=["on this machine", "on another"])
def test_a_killed_runs_lock_does_not_block_the_next(is_here, folder, tmp_path, monkeypatch, capsys):
    script = "from workflows.store.locks import *\nwith held(os.environ['OUT']): os._exit(0)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"OUT": str(tmp_path)}, check=True)
    assert len(os.listdir(tmp_path)) == 1
    if not is_here:
        monkeypatch.setattr(locks, "_machine", lambda: "another")
    with locks.held(folder.path):
        pass
    assert not os.listdir(tmp_path)
    assert ("waiting" in capsys.readouterr().err) != is_here


def test_a_run_whose_lock_was_taken_stops(tmp_path):
    script = """from workflows.store.locks import *
import workflows.store.locks
workflows.store.locks._BEAT_SECONDS, folder = 0.5, Location.of(os.environ["OUT"])
with held(folder.path):
    (folder / next(iter(folder.files()))).delete()
    time.sleep(60)"""
    run = subprocess.run([sys.executable, "-c", script], env=os.environ | {"OUT": str(tmp_path)}, capture_output=True)
    assert run.returncode == 2
    assert b"taken over" in run.stderr


def test_a_finished_run_needs_no_room_to_be_repeated(corpus, dataset, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Location, "write_bytes", full)
    anaume("tasks", corpus, "--out", dataset, "--validation-share", 0.2)


def test_a_refused_command_leaves_no_folder(tmp_path):
    anaume("tasks", tmp_path / "missing", "--out", tmp_path / "new/out", code=2)
    assert not os.listdir(tmp_path)


def test_a_folder_that_cannot_be_made_is_one_line(corpus, tmp_path, refusal):
    (tmp_path / "file").touch()
    assert "cannot write" in refusal("tasks", corpus, "--out", tmp_path / "file/out")


def test_a_write_that_runs_out_of_room_keeps_the_old_file(folder, tmp_path):
    (folder / "file").write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"cannot write .*/file: File too large"):
            (folder / "file").write_bytes(bytes(2000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_two_checkpoints_are_kept_and_one_with_a_changed_byte_is_passed_over(folder, tmp_path):
    checkpoints, state = Checkpoints(folder), TrainState(torch.nn.Linear(1, 1), TrainingConfig())
    for step in range(1, 11):
        state.steps.append({"step": step})
        state.weights["bias"].data.fill_(step)
        checkpoints.save(step, state.tensors())
    _, newest = sorted(tmp_path.iterdir())
    newest.write_bytes(newest.read_bytes()[:-1] + b"?")
    restore(state, checkpoints.newest_whole(print))
    assert (len(state.steps), state.weights["bias"].item()) == (9, 9)


def test_a_workers_copy_of_a_location_waits_out_503(bucket):
    with s3.unreliable() as (query, is_down, refused):
        file = pickle.loads(pickle.dumps(Location.of(f"{bucket}/patient{query}")))
        is_down.set()
        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(file.write_bytes, b"whole")
            while len(refused) < 5 and not written.done():  # pyarrow's own gives up at 3
                time.sleep(0.05)
            is_down.clear()
            written.result()
        assert file.read_bytes() == b"whole"


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_an_evicted_run_saves_where_it_is_and_never_runs_out_of_attempts(
    optimizer, dataset, model_folder, tmp_path, monkeypatch, capsys
):
    fit, words = LocalExecutor.fit, [*train_flags(dataset, model_folder), "--optimizer", optimizer]
    anaume(*words, "--out", alone := tmp_path / "alone")

    def evicting(self, run, say):
        return fit(self, run._replace(work=lambda say, _: run.work(say, lambda step: step["step"] < 3)), say)

    monkeypatch.setattr(
        LocalExecutor, "fit", lambda self, run, say: [Evicted()] if next(early, 0) else evicting(self, run, say)
    )
    early = iter([1] * 4)
    monkeypatch.setattr(worker, "_SECONDS_BETWEEN_REPORTS", 0)
    anaume(*words, "--out", moved := tmp_path / "moved")
    assert re.findall(r"resuming after step (\d)", capsys.readouterr().err) == ["1", "2"]
    assert (moved / "adapter_model.safetensors").read_bytes() == (alone / "adapter_model.safetensors").read_bytes()
