"""From the predictions in a folder to its report: the files, and the outcome on the terminal."""

import importlib
from typing import Any

from datagen.errors import UserError
from workflows.configs import DecodeCommand, ScoringOptions
from workflows.report import page, privacy
from workflows.report.content import Content
from workflows.report.settings import is_base
from workflows.report.tables import as_text
from workflows.store.kinds import REPORT_OF_KIND
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.terminal import say, show


def conclude(output: Output, facts: dict[str, Any]) -> None:
    """End a run with its report, and then its manifest."""
    trials = facts["trials"]
    compared = [each for each in trials if not is_base(each["setting"])] or trials
    if all(each["error"] for each in compared):
        raise UserError(f"every trial failed: {compared[0]['error']}")
    output.finish(**facts, winner=publish(output.kind, output.folder, facts))


def presentation(config: ScoringOptions | DecodeCommand, command: str) -> dict[str, Any]:
    """The facts that shape every report."""
    return {"samples": config.samples, "language": config.language, "command": command}


def publish(kind: str, folder: Location, facts: dict[str, Any]) -> str | None:
    """`facts` are those of the manifest. Returns the recommended trial's name, if there is one."""
    # By name, since each report brings in matplotlib, which a worker has no use for.
    content = importlib.import_module(f"workflows.report.{REPORT_OF_KIND[kind]}.content").read(folder, facts)
    if not facts["samples"]:
        privacy.remove_samples(folder / "tasks")
    write(folder, content)
    return content.best and content.best["trial"]


def write(folder: Location, content: Content) -> None:
    (folder / "summary.json").write_json(content.summary)
    if content.best:
        (folder / "best.json").write_json(content.best)
    else:
        (folder / "best.json").delete()
    for name, stored in content.files.items():
        if stored is None:
            (folder / name).delete()
        else:
            (folder / name).write_bytes(stored)
    html = page.fill(content.template, verdict=content.verdict, warnings=content.warnings, **content.page)
    (folder / "report.html").write_bytes(html.encode())

    for table in content.printed:
        show(f"\n{as_text(table)}")
    for warning in content.warnings:
        say(f"warning: {warning}")
    show("\n".join([*content.footnotes, "", *content.verdict, f"Report: {folder / 'report.html'}"]))
