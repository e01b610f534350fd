"""The report of a decoding or a sweep of decode settings, and the merger of several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from datagen.errors import UserError
from workflows.report import choice, page
from workflows.report.models.results import label_of
from workflows.report.orders import pictures, scores, tables, verdict
from workflows.report.orders.scores import Choice, Score
from workflows.report.tables import as_text
from workflows.store.location import Location
from workflows.store.output import MANIFEST
from workflows.terminal import listed, say, show

KINDS = ("decoding", "decode-sweep")
Run = tuple[Location, dict[str, Any]]  # a folder and its manifest


def write(folder: Location, facts: dict[str, Any]) -> str | None:
    """Write the files and print the outcome. Returns the recommended trial's name, if there is one."""
    found = scores.read(folder, facts)
    picked = scores.choose(found)
    if picked:
        (folder / "best.json").write_json(_record(picked, facts))
    else:
        (folder / "best.json").delete()
    shown = {
        "verdict": list(verdict.sentences(found, picked, facts["language"])),
        "language": facts["language"],
        "winner": picked.winner.order if picked and not picked.winner.column else None,
        "plot": pictures.cost_plot(found),
        "samples": pictures.samples(found) if facts["samples"] else [],
    }
    _publish(folder, found, [facts], list(_warnings(folder, facts, found)), shown)
    return picked.winner.trial["name"] if picked else None


def merge(out: Location, runs: Sequence[Run]) -> None:
    found, warnings = [], []
    for (folder, facts), model in zip(runs, _model_names(runs), strict=True):
        own = scores.read(folder, facts)
        warnings += [f"{folder.name}: {each}" for each in _warnings(folder, facts, own)]
        common = {"dataset": facts["dataset"], "model": model}
        found += [replace(each, setting=common | each.trial["decoding"] | each.setting) for each in own]
    # Columns name only what tells them apart.
    varied = {name for each in found for name, value in each.setting.items() if value != found[0].setting.get(name)}
    for each in found:
        each.setting = {name: value for name, value in each.setting.items() if name in {"order", "dataset", *varied}}
        if "length" in each.setting and not each.length:
            del each.setting["length"]
    if len({each.label for each in found}) < len(found):
        raise UserError("a folder is named twice; leave one out")
    shown = {
        "verdict": [f"Unmask orders in {len(runs)} runs"],
        "language": "en",
        "winner": None,
        "plot": "",
        "samples": [],
    }
    _publish(out, found, [facts for _, facts in runs], warnings, shown)


def _publish(
    folder: Location, found: list[Score], runs: list[dict[str, Any]], warnings: list[str], shown: dict[str, Any]
) -> None:
    main = tables.main(found)
    (folder / "summary.json").write_json(list(scores.summary(found)))
    (folder / "orders.csv").write_bytes(tables.as_csv(found).encode("utf-8-sig"))  # Excel needs the BOM
    (folder / "orders.tex").write_bytes(tables.as_latex(main).encode())
    notes = {
        "in_place": any(each.rows[0]["blanks"] for each in found),
        "published": any(each.published is not None for each in found),
    }
    html = page.fill(
        "orders.html.jinja", tables=[*main, *tables.details(found)], runs=runs, warnings=warnings, **shown, **notes
    )
    (folder / "report.html").write_bytes(html.encode())
    for table in main:
        show(f"\n{as_text(table)}")
    for warning in warnings:
        say(f"warning: {warning}")
    oracles = [f"{tables.ORACLE_MARK} sees the truth."] * any(each.uses_truth for each in found)
    show("\n".join([*oracles, "", *shown["verdict"], f"Report: {folder / 'report.html'}"]))


def _warnings(folder: Location, facts: dict[str, Any], found: list[Score]) -> Iterator[str]:
    if facts["drops"]:
        yield f"skipped {listed(facts['drops'])}; {facts['counts']['rows']:,} rows were decoded"
    for length, score in {each.length: each for each in found}.items():
        if cut := sum(row["truth_cut"] for row in score.rows):
            yield f"{cut:,} true responses are longer than {length} tokens; they count, and the oracles see their start"
    for trained in dict.fromkeys(each.trial["trained"] for each in found if each.trial["trained"]):
        if drops := (folder / trained / MANIFEST).read_json()["drops"]:
            yield f"training {trained} skipped {listed(drops)}"
    failed = {label_of(each["setting"] | {"order": "any"}): each["error"] for each in facts["trials"] if each["error"]}
    for label, error in failed.items():
        # An error's own words might quote the corpus.
        yield f"{label} failed: {error if facts['samples'] else 'the reason is in manifest.json'}"


def _model_names(runs: Sequence[Run]) -> list[str]:
    """Nothing where each dataset has one run, as in the paper; else the folders' names."""
    datasets = [facts["dataset"] for _, facts in runs]
    names = [folder.name for folder, _ in runs]
    if len(set(names)) < len(runs):  # one column must not pair the rows of two runs
        names = [str(folder) for folder, _ in runs]
    return [name * (len(set(datasets)) < len(runs)) for name in names]


def _record(picked: Choice, facts: dict[str, Any]) -> dict[str, Any]:
    winner, other, gap = picked
    return {
        "trial": winner.trial["name"],
        "setting": winner.setting,
        "decoding": winner.trial["decoding"],
        "adapter": winner.trial["trained"] or facts["adapter"],
        "planner": winner.trial.get("planner"),
        "model": facts["model"]["name"],
        "metric": winner.metric,
        "runner_up": other.setting if other else None,
        "verdict": choice.reading(gap, winner.metric) if other else choice.NOT_COMPARED,
        "against": {"runner_up": gap._asdict()} if gap else {},
    }
