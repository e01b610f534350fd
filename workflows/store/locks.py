"""One run at a time in an output folder, on any storage and without comparing the clocks of two machines.

Each run writes a lock file of its own and then looks for others, so of two runs at least one sees the other.
"""

import contextlib
import functools
import os
import re
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from datagen.errors import UserError
from workflows import signals
from workflows.store import replacing
from workflows.store.kinds import RUN
from workflows.store.location import STAGING, Location
from workflows.store.output import drop_fruitless_replacement, refuse_a_file
from workflows.terminal import say

_NAME = r"\.anaume-[0-9a-f]{32}\.lock"
_BEAT_SECONDS = 10.0
_MISSED_BEATS = 9  # NFS may show a file's old content for a minute


@contextlib.contextmanager
def held(out: str) -> Iterator[None]:
    """Every command that writes a folder does so within this. At its end, a finished replacement takes its place."""
    if sys.platform == "win32":
        raise UserError("anaume cannot write its folders on Windows itself; run it in WSL (wsl --install)")
    if not out:
        raise UserError("--out is required: folder or URI to write")
    refuse_a_file(folder := Location.of(out))
    local = [] if folder.scheme else [Path(folder.path), *Path(folder.path).parents]
    new_folders = [each for each in local if not each.exists()]
    mine = folder / f".anaume-{uuid.uuid4().hex}.lock"
    try:
        with contextlib.ExitStack() as stack:
            try:
                folder.make_folder(may_be_shared=os.environ.get("RAY_ADDRESS", "") not in ("", "local"))
                _write(mine)
                signals.last_steps.append(release := functools.partial(_release, mine))
                stack.callback(signals.last_steps.remove, release)
                stack.enter_context(_beating(mine))
            except OSError:
                # A run that is finished needs no room.
                if not (folder / RUN).is_file():
                    raise
            for name in folder.files(recursive=False):
                if re.fullmatch(_NAME, name) and name != mine.name:
                    _take_over(folder, folder / name)
            was_begun = (folder / STAGING).is_folder()
            try:
                yield
            except UserError:
                with contextlib.suppress(OSError, UserError):
                    if not was_begun:
                        drop_fruitless_replacement(folder)
                raise
            replacing.complete(folder)
    finally:
        with contextlib.suppress(OSError):  # the next run takes over a lock that is left
            mine.delete()
            for each in new_folders:
                each.rmdir()  # only if the command wrote nothing


def _release(lock: Location) -> None:
    """When a signal ends the process before the work has stopped."""
    with contextlib.suppress(OSError):
        lock.delete()


def _write(lock: Location) -> None:
    owner = {"host": socket.gethostname(), "machine": _machine(), "pid": os.getpid()}
    lock.write_json(owner | {"beat": uuid.uuid4().hex})


def _machine() -> str:
    """Equal only where process ids mean the same. Containers can share a host name."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip() + os.readlink("/proc/self/ns/pid")
    except OSError:
        return socket.gethostname()


@contextlib.contextmanager
def _beating(lock: Location) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(_BEAT_SECONDS):
            with contextlib.suppress(OSError):  # storage that stays away stops the run by itself
                if not lock.is_file():
                    say(f"anaume: stopped, because the lock {lock} was deleted or taken over by another run")
                    os._exit(2)  # at once, whatever the main thread waits for; Ray ends a dead driver's workers
                _write(lock)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _take_over(folder: Location, lock: Location) -> None:
    owner = _read(lock)
    if owner and _is_alive(owner, lock):
        raise UserError(
            f"--out {folder} is in use by process {owner['pid']} on {owner['host']}; wait for it, or name another"
        )
    lock.delete()


def _is_alive(owner: dict[str, Any], lock: Location) -> bool:
    if owner["machine"] == _machine():
        try:
            if psutil.Process(owner["pid"]).status() == psutil.STATUS_ZOMBIE:
                return False
        except psutil.NoSuchProcess:
            return False
    say(f"waiting up to {_MISSED_BEATS * _BEAT_SECONDS:.0f} s to see if the run that locked this folder lives")
    for _ in range(_MISSED_BEATS * 10):
        time.sleep(_BEAT_SECONDS / 10)
        if (now := _read(lock)) != owner:
            return now is not None
    return False


def _read(lock: Location) -> dict[str, Any] | None:
    try:
        return lock.read_json()
    except (FileNotFoundError, UserError):  # released, or cut short by a power failure
        return None
