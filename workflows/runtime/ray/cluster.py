"""Join the cluster that RAY_ADDRESS names, or start a private Ray that talks to nothing but itself."""

import atexit
import contextlib
import logging
import os
import secrets
import sys
from collections.abc import Iterator
from unittest import mock

import ray
from ray._private import ray_constants

from datagen.errors import UserError, first_line

LOOPBACK = "127.0.0.1"
ON_THE_HEAD = {"node:__internal_head__": 0.001}  # for what must outlive any worker node
_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, gives the node a loopback address
    "RAY_USAGE_STATS_ENABLED": "0",
    # A trial has five processes, most of them idle, and Ray warns at four times this number.
    "RAY_worker_maximum_startup_concurrency": str(2 * (os.cpu_count() or 1)),
    "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
}


def connect() -> None:
    if not ray.is_initialized():
        address = os.environ.get("RAY_ADDRESS")
        with _quiet_core():
            if address and address != "local":
                _join(address)
            else:
                _start_private()
    # Failures reach the user as exceptions and progress as our own lines; the rest is in Ray's log files.
    for name in ("ray.data", "ray.train", "ray.tune"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def is_one_machine() -> bool:
    return all(node["NodeManagerAddress"] == LOOPBACK for node in ray.nodes())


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
    ray_constants.ENABLE_RAY_CLUSTER = False  # Ray read the variable when it was imported
    # Keeps other users of this machine out, and Ray from writing a token into the home folder.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # Even without a dashboard, this server asks cloud metadata addresses who hosts it. No setting stops that,
    # and nothing here needs the server.
    unstarted = ["start_api_server"]
    # One node has nothing to scale, and no log goes to the driver. Each of these costs a second of CPU.
    unstarted += ["start_monitor", "start_log_monitor"]
    with mock.patch.multiple("ray._private.node.Node", **dict.fromkeys(unstarted, mock.DEFAULT)):
        ray.init(address="local", include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    atexit.register(ray.shutdown)  # before Ray's own hook, which first waits for logs
