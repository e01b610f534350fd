"""One SIGTERM ends a command at any moment."""

import os
import random
import signal
import time

import pytest

from tests.drills.commands import SAMPLE, Command, sweep, training

LINE = "anaume: interrupted; the same command again, without --overwrite, does only what is missing\n"
SEED = os.environ.get("DRILL_SEED", "0")


def assert_interrupted(run, code=143):
    assert run.end(30) == code
    assert run.log.endswith(LINE) and run.log.count("anaume: ") == 1
    assert "***" not in run.log and "Exception" not in run.log  # a native stack, or an ignored exception


@pytest.mark.parametrize(
    ("name", "moments"), [("tasks --local", 40), ("sweep --local", 20), ("tasks", 30), ("sweep", 6)]
)
def test_one_sigterm_at_any_moment(name, moments, model_folder, tmp_path):
    command, *where = name.split()
    words = {"tasks": ["tasks", SAMPLE], "sweep": sweep(model_folder, 40)}[command] + where
    with Command(*words, "--out", tmp_path / "undisturbed") as run:
        start = time.monotonic()
        assert run.end() == 0
        seconds = time.monotonic() - start
    draw, interrupted = random.Random(f"{SEED} {name}"), 0
    for number in range(moments):
        out, moment = tmp_path / str(number), seconds * (number + draw.random()) / moments
        with Command(*words, "--out", out) as run:
            run.until(run.handles_sigterm, pause=0.001)  # Python's own start-up is out of reach
            time.sleep(moment)
            run.process.terminate()
            had_finished = (out / "manifest.json").exists()
            print(f"SIGTERM after {moment:.2f} s of {seconds:.2f} s")
            if run.end(30) == 0:
                assert had_finished and LINE not in run.log
            else:
                assert_interrupted(run)
                interrupted += 1
        assert not list(out.glob(".anaume-*"))
    print(f"{name}: {interrupted} of {moments} interrupted")
    assert interrupted >= moments // 3  # the undisturbed run may have been a slow one


def test_ctrl_c_ends_training_on_ray(model_folder, tmp_path):
    words = ["train", *training(model_folder, 40_000), "--checkpoint-minutes", 0.005, "--out", tmp_path]
    with Command(*words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        run.until(lambda: list(tmp_path.glob("_work/checkpoints/step-*")))
        os.killpg(run.process.pid, signal.SIGINT)  # as a terminal does
        assert_interrupted(run, 130)
    assert not list(tmp_path.glob(".anaume-*"))


def test_where_sigint_is_ignored_it_stays_so_and_no_controller_is_kept(model_folder, tmp_path):
    script = f"""import signal, time
from workflows import api
signal.signal(signal.SIGINT, signal.SIG_IGN)
api.train(corpus={str(SAMPLE)!r}, model={str(model_folder)!r}, examples=4, batch_size=4, out={str(tmp_path)!r})
assert signal.getsignal(signal.SIGINT) == signal.SIG_IGN
open({str(tmp_path / "returned")!r}, "w").close()
time.sleep(100)"""
    with Command(python=["-c", script]) as run:
        run.until((tmp_path / "returned").exists)
        assert run.until(lambda: not run.processes("ray::TrainController"), 30)


STUBBORN = {
    "swallows one": "with contextlib.suppress(BaseException): time.sleep(99)\n    time.sleep(99)",
    "swallows all": "while True:\n        with contextlib.suppress(BaseException): time.sleep(99)",
    "raises another error": "try: time.sleep(99)\n    except BaseException: raise ImportError",
    "is in a finalizer": "type('Slow', (), {'__del__': lambda _: time.sleep(99)})()\n    time.sleep(99)",
    "is in native code": "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)",
}


@pytest.mark.parametrize("name", STUBBORN)
def test_one_sigterm_ends_code_that(name):
    script = f"""import contextlib, hashlib, sys, time
from workflows import signals
signals.install()
with signals.interruptible():
    print("working", file=sys.stderr)
    {STUBBORN[name]}"""
    with Command(python=["-c", script]) as run:
        run.until(lambda: run.log)
        time.sleep(0.5)
        run.process.terminate()
        assert_interrupted(run)
