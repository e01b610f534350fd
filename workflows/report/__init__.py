"""`anaume report`, and all that turns an analysis into sentences, tables and pages. No torch."""

import os
from dataclasses import replace
from typing import Any

from datagen.errors import UserError
from workflows import registry
from workflows.configs import ReportCommand
from workflows.report import privacy
from workflows.store import locks
from workflows.store.folders import read_manifest
from workflows.store.kinds import MANIFEST, SHEET
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ComparisonManifest, Manifest, ReportManifest
from workflows.terminal import say, show

_TABLES = ("orders.csv", "orders.tex", "benchmarks.csv", "benchmarks.md")


def run(config: ReportCommand) -> None:
    folders = [Location.of(each) for each in config.folders]
    if not folders:
        raise UserError("name the folder of a finished run")
    changes = {name: value for name in ("samples", "language") if (value := getattr(config, name)) is not None}
    if len(folders) > 1 or config.out:
        with locks.held(config.out):
            _write_elsewhere(config, folders, changes)
    else:
        _rebuild(folders[0], changes)


def _rebuild(folder: Location, changes: dict[str, Any]) -> None:
    manifest = read_manifest(
        folder, Manifest, *registry.REPORTS, *(["tasks"] if changes.get("samples") is False else [])
    )
    if not isinstance(manifest, ReportManifest):
        privacy.remove_samples(folder)
        show(f"Report: {folder / 'report.html'}")
        return
    from workflows.report import publish  # and with it SciPy, which a data report does without

    manifest = replace(manifest, **changes)
    content = publish.content_of(folder, manifest)
    if not (folder.scheme or changes or os.access(folder.path, os.W_OK)):
        publish.tell(content)
        say(f"warning: {folder} is read-only, so its files stay as they are; --out DIR writes the report elsewhere")
        return
    try:
        publish.write(folder, content, manifest.samples)
    except OSError as error:
        raise UserError(f"{error}; --out DIR writes the report elsewhere") from None
    if (folder / "orders" / MANIFEST).is_file():  # the demo's second report
        _rebuild(folder / "orders", changes)


def _write_elsewhere(config: ReportCommand, folders: list[Location], changes: dict[str, Any]) -> None:
    """One run's own report, or several merged."""
    from workflows.report import publish
    from workflows.report.models import merger

    kinds = [kind for kind in registry.REPORTS if len(folders) == 1 or not kind.startswith("reasoning")]
    runs = [(folder, replace(read_manifest(folder, ReportManifest, *kinds), **changes)) for folder in folders]
    if len(runs) == 1:
        content = publish.content_of(*runs[0])
    elif all(registry.REPORTS[manifest.kind] == registry.ORDERS_REPORT for _, manifest in runs):
        content = registry.load(registry.ORDERS_REPORT).merged(runs)
    else:
        content = merger.merged(runs)
    # It is quick to make, and follows its runs as they grow, so they are no part of its identity.
    output = Output("comparison", config, {})
    output.refuse_inputs_inside(folders)
    output.begin()
    files = dict.fromkeys((*_TABLES, SHEET)) | dict(content.files)
    publish.write(output.folder, replace(content, files=files), runs[0][1].samples)
    output.finish(ComparisonManifest(runs=[manifest.fingerprint for _, manifest in runs]))
