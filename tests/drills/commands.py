"""Commands as a user runs them on one machine, and the processes that they start."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "workflows/recipes/sample"


class Command:
    """It has a session of its own, by which its processes are known after it has ended."""

    def __init__(self, *words, python=("-m", "workflows"), **more):
        self._log = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, *python, *map(str, words)],
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            start_new_session=True,
            **more,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        print(self.log)
        self._log.close()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def processes(self, title=""):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                is_ours = os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE
                if is_ours and " ".join(process.cmdline()).startswith(title):
                    found.append(process)
        return found

    def until(self, condition, seconds=120, pause=0.05):
        """Its value, once that is true. The command must still be running then."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(pause)
        return value

    def handles_sigterm(self):
        caught = Path(f"/proc/{self.process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
        return int(caught, 16) >> (signal.SIGTERM - 1) & 1

    def end(self, seconds=300, lingering=10):
        """The exit status. No process may outlive the command by more than `lingering` seconds."""
        code = self.process.wait(seconds)
        deadline = time.monotonic() + lingering
        while left := self.processes():
            assert time.monotonic() < deadline, left
            time.sleep(0.1)
        print(f"the last process ended {time.monotonic() - deadline + lingering:.1f} s after the command")
        assert "Traceback" not in self.log
        return code


@contextlib.contextmanager
def disk(folder, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def training(model, examples):
    return ["--corpus", SAMPLE, "--model", model, "--examples", examples, "--batch-size", 4, "--lr", 0.003]


def sweep(model, examples):
    scoring = ["--limit", 4, "--validation-share", 0.2, "--quiz-passages", 0]
    return ["sweep", *training(model, examples), "--m", 0, 1, *scoring]
