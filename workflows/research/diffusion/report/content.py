"""The report of a decoding or a sweep of decode settings, and the merger of several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from datagen.errors import UserError
from workflows.analysis import measures
from workflows.analysis.results import by_setting, read_runs
from workflows.analysis.settings import label_of
from workflows.report.content import Content
from workflows.research.diffusion import frontier, scores
from workflows.research.diffusion.frontier import Saving
from workflows.research.diffusion.report import benchmarks, pictures, quiz, tables, verdict
from workflows.research.diffusion.report.frontier_plot import frontier_plot
from workflows.research.diffusion.scores import NEW, PASSES, SEEN, USUAL, Choice, Score
from workflows.store.folders import read_manifest
from workflows.store.kinds import SHEET
from workflows.store.location import Location
from workflows.store.records import DecodingManifest, TrainingManifest
from workflows.terminal import listed

Run = tuple[Location, DecodingManifest]


def read(folder: Location, manifest: DecodingManifest) -> Content:
    found = scores.read(folder, manifest)
    picked, saving = scores.choose(found), frontier.saving(found)
    said = list(verdict.sentences(found, picked, manifest.language, saving))
    content = _tabulated(found, [manifest], list(_warnings(folder, manifest, found)), said, manifest.language)
    drawn = [each for each in found if not each.is_base] or found
    shown = {
        "winner": picked.winner.order if picked and picked.is_settled and not picked.winner.column else None,
        "plot": frontier_plot(drawn, saving),
        "frontier": tables.of_frontier(found, saving),
        "samples": pictures.samples(drawn, frontier.notable(found, saving)) if manifest.samples else [],
    }
    content = replace(
        content,
        summary=[*content.summary, *frontier.summary(found, saving)],
        best=_record(picked, manifest) | _costs(found, saving, manifest) if picked else None,
        page={**content.page, **shown},
    )
    if not (models := manifest.models):
        return replace(content, files={**content.files, SHEET: None})
    results = by_setting(runs := read_runs(folder, models))
    content = quiz.added_to(content, folder, manifest, results, found) if models.quiz else content
    return benchmarks.added_to(content, models, runs, manifest.language) if models.benchmarks else content


def merged(runs: Sequence[Run]) -> Content:
    found, warnings = [], []
    for (folder, manifest), model in zip(runs, _model_names(runs), strict=True):
        own = scores.read(folder, manifest)
        warnings += [f"{folder.name}: {each}" for each in _warnings(folder, manifest, own)]
        common = {"dataset": manifest.dataset, "model": model}
        found += [replace(each, setting=common | USUAL | each.trial.decoding | each.setting) for each in own]
    # Columns name only what tells them apart.
    names = {name for each in found for name in each.setting}
    varied = {name for name in names if any(each.setting.get(name) != found[0].setting.get(name) for each in found)}
    for each in found:
        each.setting = {name: value for name, value in each.setting.items() if name in {"order", "dataset", *varied}}
        if "length" in each.setting and not each.length:
            del each.setting["length"]
    if len({each.label for each in found}) < len(found):
        raise UserError("a folder is named twice; leave one out")
    language = runs[0][1].language
    return _tabulated(
        found, [manifest for _, manifest in runs], warnings, [verdict.merger(len(runs), language)], language
    )


def _tabulated(
    found: list[Score], runs: list[DecodingManifest], warnings: list[str], said: list[str], language: str
) -> Content:
    main, seen = tables.main(found), list(tables.new_and_seen(found))
    return Content(
        verdict=said,
        warnings=warnings,
        summary=list(scores.summary(found)),
        files={
            "orders.csv": tables.as_csv(found).encode("utf-8-sig"),  # Excel needs the BOM
            "orders.tex": tables.as_latex(main).encode(),
        },
        printed=[*main, *seen],
        footnotes=[f"{tables.ORACLE_MARK} sees the truth."] * any(each.uses_truth for each in found),
        template="research/diffusion/report/page.html.jinja",
        page={
            "tables": [*main, *seen, *tables.details(found)],
            "opening": said,
            "quiz": None,
            "benchmarks": None,
            "runs": runs,
            "language": language,
            "in_place": any(each.rows[0]["blanks"] for each in found),
            "has_seen": any(NEW in each.samples or SEEN in each.samples for each in found),
            "published": any(each.published is not None for each in found),
            "winner": None,
            "plot": "",
            "frontier": None,
            "samples": [],
        },
    )


def _warnings(folder: Location, manifest: DecodingManifest, found: list[Score]) -> Iterator[str]:
    if manifest.drops:
        yield f"skipped {listed(manifest.drops)}; {manifest.counts['rows']:,} rows were decoded"
    for room, score in {_room(each): each for each in found}.items():
        if cut := sum(row["truth_cut"] for row in score.rows):
            yield f"{cut:,} true responses are longer than {room}; they count, and the oracles see their start"
    for trained in filter(None, dict.fromkeys(each.trial.trained for each in found)):
        if drops := read_manifest(folder / trained, TrainingManifest).drops:
            yield f"training {trained} skipped {listed(drops)}"
    failed = {label_of(each.setting | {"order": "any"}): each.error for each in manifest.trials if each.error}
    for label, error in failed.items():
        # An error's own words might quote the corpus.
        yield f"{label} failed: {error if manifest.samples else 'the reason is in manifest.json'}"


def _room(score: Score) -> str:
    """What a response had to fit. Each model finds lengths of its own."""
    if score.length_kind != "free":
        return f"{score.length} tokens"
    model = "the base" if score.is_base else score.trial.trained or "the model"
    return f"the length that {model} found" + f" within {score.length} tokens" * bool(score.length)


def _model_names(runs: Sequence[Run]) -> list[str]:
    """Nothing where each dataset has one run, as in the paper; else the folders' names."""
    datasets = [manifest.dataset for _, manifest in runs]
    names = [folder.name for folder, _ in runs]
    if len(set(names)) < len(runs):  # one column must not pair the rows of two runs
        names = [str(folder) for folder, _ in runs]
    return [name * (len(set(datasets)) < len(runs)) for name in names]


def _record(picked: Choice, manifest: DecodingManifest) -> dict[str, Any]:
    winner, other, gap = picked
    return _described(winner, manifest) | {
        "model": manifest.model.name,
        "metric": winner.metric,
        "runner_up": other.setting if other else None,
        "verdict": measures.reading(gap, winner.metric) if other else measures.NOT_COMPARED,
        "against": {"runner_up": gap._asdict()} if gap else {},
    }


def _costs(found: list[Score], saving: Saving | None, manifest: DecodingManifest) -> dict[str, Any]:
    cheapest = None
    if saving and saving.cheapest:
        against = {"best": saving.gap._asdict()} if saving.gap else {}
        compared = {PASSES: saving.cheapest.passes, "best": saving.best.trial.name, "against": against}
        cheapest = _described(saving.cheapest, manifest) | compared | {"most_lost": saving.most_lost}
    return {"cheapest": cheapest, "frontier": [each.trial.name for each in frontier.frontier(found)]}


def _described(score: Score, manifest: DecodingManifest) -> dict[str, Any]:
    return {
        "trial": score.trial.name,
        "setting": score.setting,
        "decoding": score.trial.decoding,
        "adapter": score.trial.trained or manifest.adapter,
        "planner": score.trial.planner,
    }
