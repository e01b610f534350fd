"""A finished folder, as `workflows.api` returns it."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from datagen.errors import UserError
from workflows.data.dataset import DATASETS, Dataset
from workflows.store.folders import read_manifest
from workflows.store.location import Location
from workflows.store.records import Manifest

if TYPE_CHECKING:
    from pandas import DataFrame


class Result:
    """Opens any finished folder. It stands for that folder's path wherever an option takes one."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._location = Location.of(os.fspath(folder))
        self.manifest: dict[str, Any] = json.loads(json.dumps(asdict(read_manifest(self._location, Manifest))))

    def __fspath__(self) -> str:
        return self._location.whole_name

    def __repr__(self) -> str:
        return f"<{self.manifest['kind']} at {self._location}>"

    @property
    def folder(self) -> Path | str:
        """A path, or the text of a URI."""
        return self._location.whole_name if self._location.scheme else Path(self._location.path)

    @property
    def summary(self) -> "DataFrame":
        """summary.json, with a column for each key of the settings."""
        import pandas as pd

        if not (self._location / "summary.json").is_file():
            raise UserError(f"{self._location} is of the kind {self.manifest['kind']}, and has no scores")
        entries = (self._location / "summary.json").read_json()
        keys = list(dict.fromkeys(name for each in entries for name in each["setting"]))
        table = pd.DataFrame([dict.fromkeys(keys) | each["setting"] | each for each in entries])
        return table.drop(columns="setting", errors="ignore")

    @property
    def winner(self) -> dict[str, Any] | None:
        """best.json, if the run names a winner."""
        best = self._location / "best.json"
        return best.read_json() if best.is_file() else None

    def rows(self, split: str = "train") -> "DataFrame":
        """Of a dataset."""
        tables = (part.read_table() for part in Dataset(self._location, DATASETS).parts(split))
        return pa.concat_tables(tables, promote_options="default").to_pandas()  # older parts lack a column
