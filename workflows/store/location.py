"""Local paths and URIs behind one small interface."""

import contextlib
import hashlib
import json
import os
import posixpath
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from datagen.errors import UserError, first_line
from workflows.store import modes

_URI = re.compile(r"([a-z][a-z0-9]+)://([^/?]*)([^?]*)(\?.*)?", re.IGNORECASE | re.DOTALL)
STAGING = ".anaume-new"  # where, within --out, a result is made that is to replace another
_S3_ATTEMPTS = 12  # the waits between them double from 25 ms, and add up to 100 s


class _PatientS3(fs.S3FileSystem):
    """pyarrow's gives up within a second, and forgets another strategy on its way to a worker. Its GCS waits 15 min."""

    @staticmethod
    def of(options: dict[str, Any]) -> "_PatientS3":
        return _PatientS3(**options, retry_strategy=fs.AwsDefaultS3RetryStrategy(max_attempts=_S3_ATTEMPTS))

    def __reduce__(self) -> tuple[Any, ...]:
        return _PatientS3.of, super().__reduce__()[1]


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str
    scheme: str = ""  # empty for a local path
    query: str = ""  # such as ?endpoint_override=…

    @classmethod
    def of(cls, text: str) -> "Location":
        uri = _URI.fullmatch(text)
        if not uri or uri[1].lower() == "file":
            path = unquote(uri[3] + (uri[4] or "")) if uri else os.path.expanduser(text)
            return cls(fs.LocalFileSystem(), os.path.abspath(path))
        scheme, host, path, query = uri.groups("")
        try:
            # Only the root is parsed as a URI: Japanese names and globs are not valid in one.
            filesystem, root = fs.FileSystem.from_uri(f"{scheme}://{host}{query}")
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"cannot open {text}: {first_line(error)}") from None
        if isinstance(filesystem, fs.S3FileSystem):
            filesystem = _PatientS3.of(filesystem.__reduce__()[1][0])
        return cls(filesystem, (root.rstrip("/") + path).rstrip("/"), scheme, query)

    def __truediv__(self, name: str) -> "Location":
        return self.at(posixpath.join(self.path, name)) if name else self

    def __str__(self) -> str:
        """For the user."""
        return final_name(f"{self.scheme}://{self.path}" if self.scheme else self.path.removeprefix(os.getcwd() + "/"))

    def at(self, path: str) -> "Location":
        return Location(self.filesystem, path, self.scheme, self.query)

    @property
    def whole_name(self) -> str:
        """What `of` turns into this location, on any node."""
        return f"{self.scheme}://{self.path}{self.query}" if self.scheme else self.path

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        return self.at(posixpath.dirname(self.path))

    def holds(self, other: "Location") -> bool:
        mine, theirs = (each.path if each.scheme else os.path.realpath(each.path) for each in (self, other))
        return self.scheme == other.scheme and f"{theirs}/".startswith(f"{mine.rstrip('/')}/")

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def is_file(self) -> bool:
        return self.info().is_file

    def is_folder(self) -> bool:
        return self.info().type == fs.FileType.Directory

    def files(self, recursive: bool = True) -> dict[str, fs.FileInfo]:
        """The files below this folder, in order of their relative names; none if there is no such folder."""
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, recursive=recursive, allow_not_found=True))
        try:
            named = {info.path.removeprefix(self.path).lstrip("/"): info for info in found if info.is_file}
        except UnicodeDecodeError as error:
            raise UserError(
                f"the name {error.object.decode(errors='backslashreplace')} is not UTF-8; "
                "rename it (convmv -f cp932 -t utf-8), or unpack its zip with unzip -O cp932"
            ) from None
        return dict(sorted(named.items()))

    def parts(self) -> list["Location"]:
        return [self / name for name in self.files() if re.fullmatch(r"(.*/)?part-[\d-]+\.parquet", name)]

    def digest(self) -> str:
        """Of the content, wherever it lies."""
        with self.open() as file:
            return hashlib.file_digest(pa.input_stream(file, None, 1 << 22), "sha256").hexdigest()[:24]

    def open(self) -> BinaryIO:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def read_json(self) -> Any:
        try:
            return json.loads(self.read_bytes())
        except ValueError as error:
            raise UserError(f"{self} is not valid JSON: {first_line(error)}") from None

    def read_table(self, columns: list[str] | None = None, if_present: bool = False) -> pa.Table:
        with self._parquet() as file:
            if columns and if_present:
                columns = [name for name in columns if name in file.schema_arrow.names]
            return file.read(columns)

    def rows(self) -> int:
        with self._parquet() as file:
            return file.metadata.num_rows

    @contextlib.contextmanager
    def _parquet(self) -> Iterator[pq.ParquetFile]:
        with self.open() as file:
            try:
                yield pq.ParquetFile(file)
            except pa.ArrowInvalid as error:
                raise UserError(f"{self} is damaged; make it again with --overwrite ({first_line(error)})") from None

    def write_bytes(self, content: bytes | pa.Buffer) -> None:
        with self._created() as file:
            file.write(content)

    def copy_from(self, local: Path) -> None:
        with local.open("rb") as source, self._created() as file:
            shutil.copyfileobj(source, file, 1 << 24)

    def copy_to(self, local: Path) -> None:
        try:
            with self.open() as source, open(local, "wb", opener=modes.opener) as file:
                shutil.copyfileobj(source, file, 1 << 24)
        except OSError as error:
            raise OSError(f"cannot copy {self} to {local}: {_cause(error)}") from None

    def write_json(self, value: Any) -> None:
        self.write_bytes(as_json(value))

    def write_table(self, table: pa.Table, row_group_size: int = 8192) -> None:
        self.write_bytes(parquet_bytes(table, row_group_size))

    def make_folder(self, may_be_shared: bool = True) -> None:
        try:
            if not self.scheme:
                modes.make_folders(self.path, may_be_shared)
            elif not self._is_in_object_store:
                self.filesystem.create_dir(self.path)
        except OSError as error:
            raise OSError(f"cannot write {self}: {_cause(error)}") from None

    def make_private(self) -> None:
        """What a library wrote below this folder."""
        if not self.scheme:
            modes.restrict_below(self.path)

    def move_to(self, other: "Location") -> None:
        """A file, within one file system."""
        other.parent.make_folder()
        self.filesystem.move(self.path, other.path)

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            (self.filesystem.delete_dir if self.is_folder() else self.filesystem.delete_file)(self.path)

    def delete_files(self, names: Iterable[str]) -> None:
        """These below it, and the folders that they leave empty."""
        for name in names:
            (self / name).delete()
            while (name := posixpath.dirname(name)) and not self.scheme:
                with contextlib.suppress(OSError):  # not empty
                    os.rmdir((self / name).path)

    @property
    def _is_in_object_store(self) -> bool:
        return self.filesystem.type_name in ("s3", "gcs")

    @contextlib.contextmanager
    def _created(self) -> Iterator[BinaryIO]:
        """The file appears whole or not at all."""
        folder = posixpath.dirname(self.path)
        is_object_store = self._is_in_object_store  # where an upload is already atomic
        path = self.path if is_object_store else f"{folder}/.{self.name}.{uuid.uuid4().hex}.partial"
        self.parent.make_folder()
        try:
            if not self.scheme:  # pyarrow takes no mode, but keeps that of a file which exists
                os.close(modes.opener(path, os.O_WRONLY | os.O_CREAT))
            with self.filesystem.open_output_stream(path, compression=None) as file:
                try:
                    yield file
                except BaseException:
                    if is_object_store:  # pyarrow cannot abort an upload: closing completes a short one
                        file.close()
                        self.delete()
                    raise
            if not is_object_store:
                self.filesystem.move(path, self.path)
        except OSError as error:
            raise OSError(f"cannot write {self}: {_cause(error)}") from None
        finally:
            if not is_object_store:
                with contextlib.suppress(OSError):  # moved already, unless something failed
                    self.filesystem.delete_file(path)


def _cause(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno else first_line(error)


def final_name(text: str) -> str:
    """With each path in it as it will be once a replacement has taken the old result's place."""
    return text.replace(f"/{STAGING}", "")


def below(folder: str, name: str) -> str:
    """A path or URI as the user typed it, one level down."""
    path, mark, query = folder.partition("?") if "://" in folder else (folder, "", "")
    return f"{path.rstrip('/')}/{name}{mark}{query}"


def as_json(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n").encode()


def parquet_bytes(table: pa.Table, row_group_size: int = 8192) -> pa.Buffer:
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, compression="zstd", row_group_size=row_group_size)
    return buffer.getvalue()
