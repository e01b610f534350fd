"""From the predictions in a folder to its report: the files, and the outcome on the terminal."""

from dataclasses import replace

from datagen.errors import UserError
from workflows import registry
from workflows.analysis.settings import is_base
from workflows.configs import DecodeCommand
from workflows.configs.inference import SubsetOptions
from workflows.report import page, privacy
from workflows.report.content import Content
from workflows.report.tables import as_text
from workflows.store import edits
from workflows.store.kinds import SHEET
from workflows.store.location import Location, as_json
from workflows.store.output import Output
from workflows.store.records import DecodingManifest, ModelsManifest, ReasoningManifest, ReportManifest
from workflows.terminal import say, show


def conclude(
    output: Output,
    manifest: ModelsManifest | DecodingManifest | ReasoningManifest,
    config: SubsetOptions | DecodeCommand,
    command: str,
) -> None:
    """End a run with its report, and then its manifest. `command` repeats the run."""
    compared = [each for each in manifest.trials if not is_base(each.setting)] or manifest.trials
    if all(each.error for each in compared):
        raise UserError(f"every trial failed: {compared[0].error}")
    manifest = replace(manifest, kind=output.kind, samples=config.samples, language=config.language, command=command)
    content = content_of(output.folder, manifest)
    write(output.folder, content, manifest.samples)
    output.finish(replace(manifest, winner=content.best["trial"] if content.best else None))


def content_of(folder: Location, manifest: ReportManifest) -> Content:
    return registry.load(registry.REPORTS[manifest.kind]).read(folder, manifest)


def write(folder: Location, content: Content, samples: bool = True) -> None:
    html = page.fill(content.template, verdict=content.verdict, warnings=content.warnings, **content.page)
    files = {"summary.json": as_json(content.summary), "best.json": as_json(content.best) if content.best else None}
    files |= {**content.files, "report.html": html.encode()}
    if edits.has_edited_sheet(folder):
        files.pop(SHEET, None)
        if not samples:
            say(f"warning: {folder / SHEET} was edited, so it is kept; it holds text of the corpus")
    if not samples:
        privacy.remove_samples(folder / "tasks")
    edits.write_documents(folder, files)
    tell(content)
    show(f"Report: {folder / 'report.html'}")


def tell(content: Content) -> None:
    for table in content.printed:
        show(f"\n{as_text(table)}")
    for warning in content.warnings:
        say(f"warning: {warning}")
    show("\n".join([*content.footnotes, "", *content.verdict, *content.examples]))
