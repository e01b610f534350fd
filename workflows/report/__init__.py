"""The report's files from the predictions in a folder, and the `report` command."""

from typing import Any

from datagen.errors import UserError
from workflows.configs import ReportCommand
from workflows.report import orders, page, reasoning, tables
from workflows.report.choice import choose
from workflows.report.models.results import by_setting, read_runs, summary
from workflows.report.models.verdict import Verdict
from workflows.store.location import Location
from workflows.store.output import Output, read_manifest
from workflows.terminal import say, show


def run(config: ReportCommand) -> None:
    folders = [Location.of(each) for each in config.folders]
    if not folders:
        raise UserError("name the folder of a finished run")
    if len(folders) > 1 or config.out:
        _merge(config, folders)
        return
    changes = {name: value for name in ("samples", "language") if (value := getattr(config, name)) is not None}
    manifest = read_manifest(folders[0], "sweep", "evaluation", *orders.KINDS, *reasoning.KINDS)
    writers = dict.fromkeys(orders.KINDS, orders.write) | dict.fromkeys(reasoning.KINDS, reasoning.write)
    writers.get(manifest["kind"], write)(folders[0], manifest | changes)


def _merge(config: ReportCommand, folders: list[Location]) -> None:
    runs = [(folder, read_manifest(folder, *orders.KINDS)) for folder in folders]
    if not config.out:
        raise UserError("--out is required to merge reports: folder or URI to write")
    # It is quick to make, and follows its runs as they grow, so they are no part of its identity.
    output = Output("comparison", config, {})
    output.refuse_inputs_inside(folders)
    output.begin()
    orders.merge(output.folder, runs)
    output.finish(runs=[manifest["fingerprint"] for _, manifest in runs])


def write(folder: Location, facts: dict[str, Any]) -> str | None:
    """Write the files and print the outcome. Returns the recommended trial's name, if there is one."""
    runs = read_runs(folder, facts)
    results = by_setting(runs)
    choice = choose(results, facts["metric"]) if facts["metric"] and results else None
    verdict = Verdict(runs, results, choice, facts["language"])
    sentences, warnings = verdict.sentences(), list(verdict.warnings())
    held_out, scores = (tables.held_out(results), list(tables.benchmarks(results))) if results else ([], [])

    (folder / "summary.json").write_json(summary(results))
    if choice:
        (folder / "best.json").write_json(choice.record(facts["model"]["name"], warnings))
    else:
        (folder / "best.json").delete()
    if scores:
        (folder / "benchmarks.md").write_bytes(tables.as_markdown(scores).encode())
        (folder / "benchmarks.csv").write_bytes(tables.as_csv(results).encode("utf-8-sig"))  # Excel needs the BOM
    else:
        (folder / "benchmarks.md").delete()
        (folder / "benchmarks.csv").delete()
    shown = {"verdict": sentences, "warnings": warnings, "held_out": held_out, "scores": scores}
    html = page.render(runs, results, choice.recommended if choice else None, facts, **shown)
    (folder / "report.html").write_bytes(html.encode())

    for table in (*held_out, *scores):
        if not table.folded:
            show(f"\n{tables.as_text(table)}")
    for warning in warnings:
        say(f"warning: {warning}")
    show("\n".join(["", *sentences, f"Report: {folder / 'report.html'}"]))
    return choice.recommended.runs[0].name if choice else None
