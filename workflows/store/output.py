"""An output folder begins with run.json and ends with manifest.json. Without the manifest it is unfinished."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sized
from dataclasses import asdict, fields, replace
from importlib import metadata
from typing import Any

from datagen import keyed
from datagen.errors import UserError
from datagen.options import flag
from datagen.personal.config import LEVELS, private_options
from workflows.configs import OutputOptions, WorkerOptions, names_of
from workflows.store import edits, folders, integrity, ownership, replacing
from workflows.store.fingerprints import Fingerprint
from workflows.store.folders import ManifestT
from workflows.store.kinds import MANIFEST, NESTED, RUN, SHEET, WORK
from workflows.store.location import STAGING, Location, below
from workflows.store.records import RunRecord
from workflows.terminal import say

TEXT_RULES = 4  # raised whenever the same files come to give other passages

_PACKAGES = ("anaume", "fugashi", "unidic-lite", "ray", "torch", "transformers", "tokenizers", "peft", "pyarrow")
_REMEDY = "name a new --out, or pass --overwrite"


class Output:
    """The folder of one run. It is new, or holds the same run to be resumed, or a result that --overwrite replaces."""

    def __init__(self, kind: str, config: OutputOptions, inputs: Mapping[str, Fingerprint | str]) -> None:
        """`inputs` maps the name of each input to its fingerprint. Nothing is written before `begin`."""
        self.kind, self.config = kind, config
        self.inputs = {name: Fingerprint(each) if isinstance(each, str) else each for name, each in inputs.items()}
        self.path = config.out  # where the run is made
        self.previous: RunRecord | None = None  # of the run that this one resumes
        self._stale: list[str] = []
        self._target = self.folder = target = Location.of(config.out)
        _refuse_a_vanishing_folder(target)
        refuse_a_file(target)
        self.refuse_inputs_inside(each.folder for each in self.inputs.values() if each.folder)

        stored, names = folders.run_of(target), list(target.files())
        if not stored:
            if foreign := [name for name in names if not name.startswith(".")]:
                raise UserError(f"--out {target} holds files of your own ({foreign[0]}); name a new folder")
        elif not ownership.holds_work(stored, names):
            if config.overwrite or self._changes(stored):
                self._stale = ownership.ours(target, stored, names)
            else:
                self._resume(stored, names)
        elif config.overwrite:
            self._stage()
            self._stale = list(self.folder.files())
        else:
            self._resume_either(stored, names)

    @property
    def work(self) -> Location:
        return self.folder / WORK

    @property
    def finished(self) -> bool:
        """A run that has lost a file is not, and so makes it again."""
        manifest = folders.manifest_of(self.folder) if self.previous else None
        return bool(manifest and integrity.is_whole(self.folder, manifest))

    def begin(self, **notes: Any) -> None:
        """Writes run.json, with `notes` for the fields of a `RunRecord` that only some runs have."""
        stale, self._stale = [name for name in self._stale if name != RUN], []
        kept = edits.kept_names(self.folder, edits.among(self.folder, stale)) if self.folder == self._target else {}
        # The manifest goes first and run.json last, so an interruption here leaves an unfinished folder of ours.
        (self.folder / MANIFEST).delete()
        replacing.set_aside(self.folder, kept)
        self.folder.delete_files(sorted(stale, key=lambda name: posixpath.basename(name) != MANIFEST))
        private = private_options(self.config)
        record = RunRecord(
            kind=self.kind,
            config={name: each for name, each in asdict(self.config).items() if name not in private},
            inputs={name: each.value for name, each in self.inputs.items()},
            input_files={name: dict(each.files) for name, each in self.inputs.items() if each.files},
            text_rules=TEXT_RULES,
            **notes,
        )
        folders.write(self.folder / RUN, record)

    def finish(self, manifest: ManifestT) -> ManifestT:
        """Writes the manifest. A replacement takes the old result's place when the command releases the folder."""
        inputs = {name: each.value for name, each in self.inputs.items()}
        identity = keyed.digest(json.dumps([self.settings(), inputs], sort_keys=True))
        digests = integrity.digests(self.folder, self.kind)
        manifest = replace(manifest, kind=self.kind, fingerprint=identity, versions=_versions(), digests=digests)
        folders.write(self.folder / MANIFEST, manifest)
        self.work.delete()
        if self.folder != self._target:
            self._commit()
        return manifest

    def settings(self) -> dict[str, Any]:
        """The options that decide the result. No location is among them."""
        values = _as_stored(asdict(self.config))
        return {each.name: values[each.name] for each in fields(self.config) if each.metadata["affects_result"]}

    def refuse_inputs_inside(self, inputs: Iterable[Location]) -> None:
        for each in inputs:
            if self._target.holds(each):
                raise UserError(f"--out {self._target} holds the input {each}; name another folder")

    def refuse_other_text_rules(self) -> None:
        """A dataset is never made by two sets of rules."""
        is_begun = any(name != RUN and not name.startswith(".") for name in self.folder.files())
        if self.previous and is_begun and self.previous.text_rules != TEXT_RULES:
            raise UserError(
                f"{self.folder} is not whole, and another release began it, which cut text into other passages; "
                f"{_REMEDY}"
            )

    def require_same_rows(self, digest: str) -> None:
        if self.previous and self.previous.rows not in (None, digest) and (self.folder / "predictions").parts():
            raise UserError(f"{self.folder} holds predictions for other rows than these settings allow; {_REMEDY}")

    def require_shared(self, unseen_parts: Sized) -> None:
        if len(unseen_parts):
            raise UserError(
                f"{len(unseen_parts)} part(s) that workers wrote to {self.folder} cannot be seen here; "
                "--out must be on storage that every node shares"
            )

    def _stage(self) -> None:
        self.path, self.folder = below(self.config.out, STAGING), self._target / STAGING

    def _resume_either(self, stored: RunRecord, names: list[str]) -> None:
        """The folder's own run, or a replacement for it that was interrupted."""
        place = self._target / STAGING
        staged = folders.run_of(place)
        if not staged or self._changes(staged) or not (self._repeats(staged) or self._changes(stored)):
            self._resume(stored, names)
            if staged:
                say(f"warning: {self._target} has {STAGING} from an interrupted --overwrite; delete it to give that up")
            return
        self._stage()
        self._resume(staged, list(place.files()))
        if self.finished:
            self._commit()
            replacing.complete(self._target)
            self.path, self.folder = self.config.out, self._target

    def _repeats(self, staged: RunRecord) -> bool:
        """Whether this is the command that began the replacement, and no other has run in the folder since."""
        now, runtime = _as_stored(asdict(self.config)), names_of(WorkerOptions) + names_of(OutputOptions)
        old, new = ((each / RUN).info().mtime_ns for each in (self._target, self._target / STAGING))
        return old <= new and all(now.get(name) == each for name, each in staged.config.items() if name not in runtime)

    def _resume(self, stored: RunRecord, names: Iterable[str]) -> None:
        if None in stored.inputs.values():
            raise UserError(
                f"{self.folder} is from a release whose fingerprints cannot be checked any more, so no run can go on "
                f"in it; what it finished still opens with show, report and export. To make more, {_REMEDY}"
            )
        if changes := self._changes(stored):
            raise UserError(f"{self.folder} holds another run ({changes}); {_REMEDY}")
        # What was scored or counted would no longer be true of a result that has been altered.
        for inner in (
            (self.folder / name).parent for name in names if re.fullmatch(NESTED + re.escape(MANIFEST), name)
        ):
            if (manifest := folders.manifest_of(inner)) and (file := integrity.altered(inner, manifest)):
                raise UserError(f"{file} has changed since anaume wrote it; {_REMEDY}")
        self.previous = stored

    def _changes(self, stored: RunRecord) -> str:
        if stored.kind != self.kind:
            return f"its kind is {stored.kind}, not {self.kind}"
        changes = []
        for name, value in self.settings().items():
            # A run from before an option had its default, unless the migration says otherwise.
            if (before := stored.config.get(name, _as_stored(getattr(type(self.config), name, None)))) != value:
                if name != "mask_personal":
                    changes.append(f"{flag(name)} was {before}, now {value}")
                elif not stored.config.get("data"):  # which is never masked
                    changes.append(f"it was made with {LEVELS[before]}, now {LEVELS[value]}")
        for name in sorted(self.inputs.keys() | stored.inputs.keys()):
            if name not in self.inputs or name not in stored.inputs:
                changes.append(f"{name} is {'new' if name in self.inputs else 'gone'}")
            elif self.inputs[name].value != stored.inputs[name]:
                changes.append(self.inputs[name].change(name, stored.input_files.get(name)))
        return "; ".join(changes[:5]) + (f"; and {len(changes) - 5} more" if len(changes) > 5 else "")

    def _commit(self) -> None:
        stored, names = folders.run_of(self._target), self._target.files()
        old = ownership.ours(self._target, stored, names) if stored else []
        new = {name for name in self.folder.files() if not name.startswith((f"{WORK}/", f"{edits.EDITED}/"))}
        if edits.has_edited_sheet(self._target):
            new.discard(SHEET)
        elif SHEET in names:
            old.append(SHEET)
        own = sorted(new.intersection(names) - {*old})  # the user's, under a name that the new result needs
        kept = edits.kept_names(self._target, [*edits.among(self._target, old), *own])
        replacing.commit(self._target, new, old, kept)


def drop_fruitless_replacement(folder: Location) -> None:
    """After a refused --overwrite, so that the folder is as it was."""
    staged = folder / STAGING
    if staged.is_folder() and not ((run := folders.run_of(staged)) and ownership.holds_work(run, staged.files())):
        staged.delete()


def refuse_a_file(folder: Location) -> None:
    if folder.is_file():
        raise UserError(f"--out {folder} is a file; name a folder")


def _refuse_a_vanishing_folder(folder: Location) -> None:
    if not folder.scheme and "/runtime_resources/working_dir_files/" in folder.path:
        raise UserError(
            f"--out {folder} lies in the Ray job's working directory, which is deleted with the job; "
            "give an absolute path on storage that every node shares, or a URI"
        )


def _as_stored(value: Any) -> Any:
    return json.loads(json.dumps(value))


def _versions() -> dict[str, str]:
    versions = {}
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):  # anaume itself, when run from an uploaded folder
            versions[name] = metadata.version(name)
    return versions
