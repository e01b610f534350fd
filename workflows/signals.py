"""One SIGTERM or Ctrl-C ends the program, with one line and the status 128 + the signal's number.

A single KeyboardInterrupt is not enough: libraries swallow it or turn it into other errors, and Python cannot raise it
while the main thread is in native code. So a thread repeats it, and ends the process when the time is up.
Only the standard library is imported here, so that the handlers are in place early.
"""

import atexit
import contextlib
import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

INTERRUPTED = "anaume: interrupted; the same command again, without --overwrite, does only what is missing"
_CLEAN_UP_SECONDS = 8  # Docker sends SIGKILL after 10
_REPEAT_SECONDS = 0.05

last_steps: list[Callable[[], None]] = []  # called from another thread, just before a signal ends the process
_numbers: list[int] = []  # the signals that are handled
_has_signal = False
_is_working = False


def install() -> None:
    """Handle the signals for the rest of the process's life. Call it from the main thread."""
    if _numbers or sys.platform == "win32":
        return
    _numbers.append(signal.SIGTERM)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a script's background job
        _numbers.append(signal.SIGINT)
    # Python writes each signal's number to this pipe at once, whatever the main thread is doing.
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
    threading.Thread(target=_end_on_signal, args=(reader, os.dup(2)), daemon=True).start()
    handler = functools.partial(_interrupt, os.open(os.devnull, os.O_WRONLY))
    for number in _numbers:
        signal.signal(number, handler)
    atexit.register(_ignore_from_now_on)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Work that gets a KeyboardInterrupt and time to clean up. Outside it, a signal ends the process at once."""
    global _is_working
    try:
        _is_working = True
        yield
    finally:
        _is_working = False
        _wait_if_ending()


def _interrupt(nowhere: int, number: int, frame: FrameType | None) -> None:
    global _has_signal
    _has_signal = True
    os.dup2(nowhere, 2)  # interrupted libraries print tracebacks
    if _is_working and not _is_cleaning_up() and not _is_importing(frame):
        raise KeyboardInterrupt


def _is_cleaning_up() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _is_importing(frame: FrameType | None) -> bool:
    """An interrupted import may crash in native code, or pass for a missing package."""
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _end_on_signal(reader: int, stderr: int) -> None:
    while (number := os.read(reader, 1)[0]) not in _numbers:
        pass
    try:
        deadline = time.monotonic() + _CLEAN_UP_SECONDS
        while _is_working and time.monotonic() < deadline:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
            time.sleep(_REPEAT_SECONDS)
        os.write(stderr, f"{INTERRUPTED}\n".encode())
        for step in last_steps:
            step()
    finally:
        os._exit(128 + number)  # a half-started Ray may crash or hang in an orderly exit


def _wait_if_ending() -> None:
    while _has_signal:
        time.sleep(_REPEAT_SECONDS)


def _ignore_from_now_on() -> None:
    """The last exit hook. After it Python runs no thread or handler, and the command's own status stands."""
    for number in _numbers:
        signal.signal(number, signal.SIG_IGN)
    _wait_if_ending()
