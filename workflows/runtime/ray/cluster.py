"""Join the cluster that RAY_ADDRESS names, or start a private Ray that talks to nothing but itself."""

import atexit
import contextlib
import functools
import logging
import os
import secrets
import signal
import sys
from collections.abc import Iterable, Iterator

import psutil
import ray

from datagen.errors import UserError, first_line
from workflows import signals
from workflows.runtime.executor import cluster_address
from workflows.runtime.ray import internals
from workflows.store import modes

LOOPBACK = "127.0.0.1"
_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
_IS_PRIVATE = "ANAUME_PRIVATE_RAY"
_PRIVATE = {
    _IS_PRIVATE: "1",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, gives the node a loopback address
    "RAY_USAGE_STATS_ENABLED": "0",
    # A trial has five processes, most of them idle, and Ray warns at four times this number.
    "RAY_worker_maximum_startup_concurrency": str(2 * (os.cpu_count() or 1)),
    "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    "RAY_worker_niceness": "0",  # at Ray's 15, any other busy program on a laptop stalls the work
    # No dashboard shows these, and no node is taken away. Each keeps some process busy.
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_event_stats": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


def connect() -> None:
    if not ray.is_initialized():
        with _quiet_core(), internals.leaving_sigterm_alone():
            if address := cluster_address():
                _join(address)
            else:
                _start_private()


def quieten_libraries() -> None:
    """After importing one, since each sets up its own logging. What they say is in Ray's log files."""
    for name in ("ray.data", "ray.train", "ray.tune"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def is_one_machine() -> bool:
    return all(node["NodeManagerAddress"] == LOOPBACK for node in ray.nodes())


def is_private() -> bool:
    """In any process of the Ray that anaume started."""
    return _IS_PRIVATE in os.environ


@contextlib.contextmanager
def _quiet_core() -> Iterator[None]:
    """Ray's core prints an error about restarts at Ray Data's actor pools, though they work.

    Only its log level stops that, and it announces a level on standard error as it starts.
    """
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _join(address: str) -> None:
    if "://" in address:
        raise UserError(f"RAY_ADDRESS={address} cannot be joined directly; use `ray job submit`, or unset it")
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except ConnectionError as error:
        raise UserError(f"no Ray at RAY_ADDRESS={address}; unset it to run here ({first_line(error)})") from None


def _start_private() -> None:
    os.environ.update(_PRIVATE)
    # Keeps other users of this machine out, and Ray from writing a token into the home folder.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    before = _descendants([psutil.Process()])
    signals.last_steps.append(functools.partial(_kill_descendants, but=before))
    with internals.starting_quietly(), modes.private_children():  # for its logs and spilled objects
        ray.init(address="local", include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    atexit.register(_shut_down, _descendants([psutil.Process()]) - before)  # before Ray's hook, which waits for logs


def _shut_down(started: set[psutil.Process]) -> None:
    """On a busy machine Ray gives up on an orderly end, and its agents then live on for a minute."""
    processes = _descendants(started)
    ray.shutdown()
    _send(signal.SIGKILL, processes)


def _kill_descendants(but: set[psutil.Process]) -> None:
    """All are stopped first, so that none can start another."""
    stopped: set[psutil.Process] = set()
    while running := _descendants([psutil.Process()]) - but - stopped:
        _send(signal.SIGSTOP, running)
        stopped |= running
    _send(signal.SIGKILL, stopped)


def _descendants(parents: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for parent in parents:
        with contextlib.suppress(psutil.Error):
            found.update(parent.children(recursive=True))
    return found


def _send(number: int, processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
