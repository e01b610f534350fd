"""summary.json and report.html from the predictions in a folder, and the `report` command."""

from typing import Any

from workflows.configs import ReportCommand
from workflows.outputs import read_manifest
from workflows.report import page, verdict
from workflows.report.results import Result, read_results, summary, text_table
from workflows.storage import Location
from workflows.terminal import show

__all__ = ["run", "write"]


def run(config: ReportCommand) -> None:
    folder = Location.of(config.folder)
    facts = read_manifest(folder, "sweep", "evaluation")
    write(folder, facts if config.samples is None else facts | {"samples": config.samples})


def write(folder: Location, facts: dict[str, Any]) -> str | None:
    """Write both files and print the outcome. Returns the winner's name, if there is one."""
    results = read_results(folder, facts)
    winner: Result | None = verdict.winner(results, facts["metric"])
    sentences = verdict.sentences(results, facts["metric"])
    (folder / "summary.json").write_json(summary(results))
    (folder / "report.html").write_bytes(page.render(results, winner, sentences, facts).encode())
    show("\n".join(["", text_table(results), "", *sentences, f"Report: {folder / 'report.html'}"]))
    return winner.name if winner else None
