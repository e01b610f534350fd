"""A child process that parses documents, so that a file which crashes or swamps a library costs only one message.

The child is kept for the next file. A parser is a module whose `parse` yields blocks, and None as a sign of life. Once
its tally names a scanned file, the wider limits of OCR hold.
"""

import atexit
import importlib
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection

import psutil

from datagen.corpus.document import Block
from datagen.corpus.readers.source import MOST_CHARS
from datagen.errors import BadFile, UserError, first_line
from datagen.tally import Tally

MOST_MEMORY_BYTES = 600_000_000
MOST_IDLE_SECONDS = 6.0  # of CPU time between two signs of life, so a busy machine refuses no more than a quiet one
OCR_MEMORY_BYTES, OCR_IDLE_SECONDS = 1_500_000_000, 30.0
_WATCH_SECONDS, _SIGN_SECONDS = 0.02, 0.25
_START = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as child; child.serve(int(sys.argv[1]))"

Parsed = tuple[list[Block], Tally]


class _Child:
    def __init__(self) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        with far_end:
            command = [sys.executable, "-c", _START, str(far_end.fileno()), *sys.path]
            quiet = subprocess.DEVNULL
            self.process = subprocess.Popen(command, pass_fds=[far_end.fileno()], stdin=quiet, stderr=quiet)
        self.watched = psutil.Process(self.process.pid)
        try:
            self.pipe.recv()
        except EOFError:
            raise UserError(f"{sys.executable} could not start the process that reads documents") from None

    def ask(self, parser: str, content: bytes, name: str) -> Parsed | UserError:
        try:
            self.pipe.send((parser, name))
            self.pipe.send_bytes(content)
            answer: Parsed | UserError | bool = False
            while isinstance(answer, bool):
                answer = self._next(name, is_scanned=answer)
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            raise BadFile(f"{name} is damaged: it crashed its reader") from None
        return answer

    def stop(self) -> None:
        self.pipe.close()
        self.process.kill()
        self.process.wait()

    def _next(self, name: str, is_scanned: bool) -> Parsed | UserError | bool:
        memory, seconds = (OCR_MEMORY_BYTES, OCR_IDLE_SECONDS) if is_scanned else (MOST_MEMORY_BYTES, MOST_IDLE_SECONDS)
        deadline = sum(self.watched.cpu_times()[:2]) + seconds
        while not self.pipe.poll(_WATCH_SECONDS):
            if self.watched.memory_info().rss > memory:
                raise BadFile(f"{name} takes over {memory // 10**6:,} MB to read, the limit; split it")
            if sum(self.watched.cpu_times()[:2]) > deadline:
                raise BadFile(f"{name} has a page or part that takes over {seconds:g} s to read, the limit")
        return self.pipe.recv()


_children: dict[int, _Child] = {}  # by the parent's id, since a fork must not share one
_turn = threading.Lock()


def parse(parser: str, content: bytes, name: str) -> Parsed:
    with _turn:
        child = _children.pop(os.getpid(), None)
        if child is None or child.process.poll() is not None:
            child = _Child()
        try:
            answer = child.ask(parser, content, name)
        except BaseException:
            child.stop()
            raise
        if child.watched.memory_info().rss > MOST_MEMORY_BYTES // 3:  # or the next file would be charged for it
            child.stop()
        else:
            _children[os.getpid()] = child
    if isinstance(answer, UserError):
        raise answer
    return answer


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        child.stop()


def serve(descriptor: int) -> None:
    """The child's whole life, which ends with its parent's."""
    sys.setrecursionlimit(10_000)
    pipe = Connection(descriptor)
    pipe.send(None)
    while True:
        parser, name = pipe.recv()
        try:
            pipe.send(_parsed(parser, pipe.recv_bytes(), name, pipe))
        except UserError as error:
            pipe.send(error)
        except ImportError as error:
            pipe.send(UserError(f"reading {name} needs a package that is not installed ({first_line(error)})"))
        except Exception as error:
            pipe.send(BadFile(f"{name} could not be parsed ({type(error).__name__}: {first_line(error)})"))


def _parsed(parser: str, content: bytes, name: str, pipe: Connection) -> Parsed:
    blocks, tally, size, signed, is_scanned = [], Tally(), 0, time.monotonic(), False
    for block in importlib.import_module(parser).parse(content, name, tally):
        if block and block.text:
            blocks.append(block)
            if (size := size + len(block.text)) > MOST_CHARS:
                raise BadFile(f"{name} has over {MOST_CHARS:,} characters, the limit; split it")
        if time.monotonic() - signed > _SIGN_SECONDS or (tally.scanned and not is_scanned):
            pipe.send(is_scanned := is_scanned or bool(tally.scanned))
            signed = time.monotonic()
    return blocks, tally
