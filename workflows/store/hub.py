"""Datasets on the Hugging Face hub, through its cache or, for the nodes of a cluster, where they lie."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from pyarrow import fs

from datagen.errors import UserError, first_line
from workflows.store.location import Location

SCHEME = "hf"
PREFIX = "hf://datasets/"


def download_dataset(path: str, patterns: Sequence[str] | None) -> str:
    """The folder that holds the files of `OWNER/NAME` that match."""
    import huggingface_hub  # slow, and most runs never need it

    name, allowed = path.removeprefix(PREFIX), list(patterns) if patterns else None
    with _explained(path):
        return huggingface_hub.snapshot_download(name, repo_type="dataset", allow_patterns=allowed)


def remote_dataset(path: str) -> Location:
    """`OWNER/NAME` at its newest commit, which each worker reads for itself."""
    import huggingface_hub

    name = path.removeprefix(PREFIX)
    with _explained(path):
        commit = huggingface_hub.dataset_info(name).sha
    files = fs.PyFileSystem(fs.FSSpecHandler(_WithOSErrors(huggingface_hub.HfFileSystem())))
    return Location(files, f"datasets/{name}@{commit}", SCHEME)


def digest(file: Location) -> str:
    """What hashing a download would give. The hub knows it of each large file."""
    large = file.filesystem.handler.fs.info(file.path).get("lfs")
    return large["sha256"][:24] if large else file.digest()


class _WithOSErrors:
    """The hub's file system, or one of its files, failing as any other storage does."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self._inner,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _WithOSErrors) and self._inner == other._inner

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._inner, name)
        return functools.partial(self._call, name) if callable(found) else found

    def _call(self, name: str, /, *args: Any, **options: Any) -> Any:
        with _as_os_errors():
            result = getattr(self._inner, name)(*args, **options)
        return _WithOSErrors(result) if name == "open" else result


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    """A lost connection is an error of the hub's HTTP client, and no OSError."""
    from huggingface_hub.errors import HTTPError  # of whichever client it uses

    try:
        yield
    except HTTPError as error:
        raise ConnectionError(f"the request to the Hugging Face hub failed: {first_line(error)}") from None


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        with _as_os_errors():
            yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"{path} is no file or folder, nor a Hugging Face dataset that this machine can download "
            f"({first_line(error)})"
        ) from None
