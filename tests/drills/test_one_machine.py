"""Faults of a command on its private Ray, against an undisturbed run with --local."""

import contextlib
import signal
import subprocess

import pytest

from tests.drills.commands import Command, disk, sweep, training
from tests.workflows.helpers import anaume, figures, read_json, times

EXAMPLES, OFTEN = 600, ["--checkpoint-minutes", 0.005]
CONTROLLER, TRIAL = "ray::TrainController", "ray::ImplicitFunc"


@pytest.fixture(scope="module")
def words(model_folder):
    return [*sweep(model_folder, EXAMPLES), *OFTEN]


@pytest.fixture(scope="module")
def undisturbed(words, tmp_path_factory):
    anaume(*words, "--out", folder := tmp_path_factory.mktemp("undisturbed"))
    return pytest.approx(figures(folder), abs=1e-3)


def has_checkpoint(folder):
    return lambda: list(folder.glob("_work/checkpoints/step-*"))


@pytest.mark.parametrize(("title", "said"), [(CONTROLLER, "a worker was lost"), (TRIAL, "its process died")])
def test_a_sweep_goes_on_after_a_kill_in_its_first_training(title, said, words, undisturbed, tmp_path):
    with Command(*words, "--out", tmp_path) as run:
        run.until(has_checkpoint(tmp_path / "adapters/m-0"))
        [victim] = run.processes(title)
        victim.kill()
        run.until(lambda: "m-0: resuming after step" in run.log)
        assert run.end() == 0
        assert run.log.count(f"m-0: {said}; trying again") == 1
    assert figures(tmp_path) == undisturbed


def test_a_trial_that_is_killed_after_its_training_keeps_its_adapter(words, undisturbed, tmp_path):
    with Command(*words, "--out", tmp_path) as run:
        [victim] = run.until(lambda: "m-0: step" in run.log and run.processes(TRIAL), pause=0.01)
        run.until((tmp_path / "adapters/m-0/manifest.json").exists, pause=0.01)
        victim.kill()
        before = times(tmp_path, "adapters/m-0/*.safetensors")
        assert run.end() == 0
        assert "m-0: its process died" in run.log
    assert times(tmp_path, "adapters/m-0/*.safetensors") == before
    assert figures(tmp_path) == undisturbed


def test_a_trial_that_is_killed_three_times_is_given_up_and_the_next_runs(words, tmp_path):
    with Command(*words, "--out", tmp_path) as run:
        for attempt in range(1, 4):
            run.until(lambda: run.log.count("m-0: training") == attempt and run.processes("ray::RayTrainWorker"))  # noqa: B023
            [victim] = run.processes(TRIAL)
            victim.kill()
            run.until(lambda: not run.processes("ray::RayTrainWorker"))
        run.until((tmp_path / "adapters/m-1/manifest.json").exists)
        assert run.end() == 0
    errors = {each["name"]: each["error"] for each in read_json(tmp_path / "manifest.json")["trials"]}
    assert errors == {"base": None, "m-0": "its process died, most often for lack of memory", "m-1": None}


def test_a_killed_driver_leaves_no_process_and_the_same_command_goes_on(words, undisturbed, tmp_path):
    with Command(*words, "--out", tmp_path) as run:
        run.until(has_checkpoint(tmp_path / "adapters/m-0"))
        run.process.kill()
        assert run.end(lingering=120) == -signal.SIGKILL
    with Command(*words, "--out", tmp_path) as again:
        assert again.end() == 0
        assert "m-0: resuming after step" in again.log
    assert figures(tmp_path) == undisturbed


def test_train_goes_on_after_its_controller_is_killed(model_folder, tmp_path):
    words = ["train", *training(model_folder, EXAMPLES), *OFTEN]
    with Command(*words, "--out", tmp_path / "ray") as run:
        run.until(has_checkpoint(tmp_path / "ray"))
        [victim] = run.processes(CONTROLLER)
        victim.kill()
        run.until(lambda: "resuming after step" in run.log)
        assert run.end() == 0
    anaume(*words, "--out", tmp_path / "local")
    ours, theirs = (read_json(tmp_path / each / "steps.json") for each in ("ray", "local"))
    assert ours == [pytest.approx(step, rel=1e-3) for step in theirs]


@pytest.mark.parametrize("where", [["--local"], []], ids=["local", "ray"])
def test_a_disk_that_fills_in_a_trial_is_named_and_the_sweep_goes_on_later(where, words, undisturbed, tmp_path):
    out = tmp_path / "out"
    with disk(tmp_path, "size=20m"):
        with Command(*words, *where, "--out", out) as run:
            run.until(lambda: "m-0: training" in run.log)
            while run.process.poll() is None:  # also takes the room of whatever the sweep deletes
                with contextlib.suppress(OSError), open(tmp_path / "filler", "ab", buffering=0) as filler:
                    filler.write(bytes(1 << 25))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.process.wait(0.1)
            assert run.end() == 2
            [line] = [each for each in run.log.splitlines() if each.startswith("anaume: ")]
            assert run.log.endswith(f"{line}\n")
            assert f"cannot write {out}/" in line and line.endswith("No space left on device")
        (tmp_path / "filler").unlink()
        with Command(*words, *where, "--out", out) as again:
            assert again.end() == 0
        assert figures(out) == undisturbed
