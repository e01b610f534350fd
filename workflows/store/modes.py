"""What anaume writes on a local disk is its owner's alone.

The exception is a folder that its group shares, by being setgid and writable for it (chmod 2770). That is how workers
which run as another user get at a run. What is made within it is the group's too.
"""

import contextlib
import os
import stat
from collections.abc import Iterator

_SHARED = stat.S_ISGID | stat.S_IWGRP
_FILE, _FOLDER, _SHARED_FILE, _SHARED_FOLDER = 0o600, 0o700, 0o660, 0o2770


def make_folders(path: str, may_be_shared: bool = True) -> None:
    """Those that exist keep their mode."""
    if os.path.isdir(path):
        return
    make_folders(os.path.dirname(path), may_be_shared)
    with contextlib.suppress(FileExistsError):  # another worker was quicker
        os.mkdir(path, _FOLDER)
        if may_be_shared and _is_in_a_shared_folder(path):
            _change(path, _SHARED_FOLDER)


def opener(path: str, flags: int) -> int:
    """For `open`. Nobody else can open the file even for a moment."""
    descriptor = os.open(path, flags, _FILE)
    if _is_in_a_shared_folder(path):
        _change(path, _SHARED_FILE)
    return descriptor


def restrict_below(folder: str) -> None:
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            if not os.path.islink(path := os.path.join(parent, name)):
                own, shared = (_FOLDER, _SHARED_FOLDER) if name in folders else (_FILE, _SHARED_FILE)
                _change(path, shared if _is_in_a_shared_folder(path) else own)


@contextlib.contextmanager
def private_children() -> Iterator[None]:
    """The processes that start meanwhile write only private files."""
    before = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(before)


def _is_in_a_shared_folder(path: str) -> bool:
    return os.stat(os.path.dirname(os.path.abspath(path))).st_mode & _SHARED == _SHARED


def _change(path: str, mode: int) -> None:
    with contextlib.suppress(OSError):  # a file system without modes, or another user's file
        os.chmod(path, mode)
