"""The benchmarks of several runs in one report, on the questions that all their models could read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from datagen.errors import UserError
from workflows.analysis.measures import ACCURACY, Measure, Rows
from workflows.analysis.results import Result, Run, by_setting, entry, predictions, read_runs
from workflows.analysis.summary import of_metrics
from workflows.report.content import Content
from workflows.report.models import tables
from workflows.report.models.verdict import Verdict
from workflows.store.kinds import predictions_of
from workflows.store.location import Location
from workflows.store.records import DecodingManifest, ReportManifest, Scoring


class _Source(NamedTuple):
    name: str
    manifest: ReportManifest
    is_masked: bool
    runs: list[Run]
    prompts: dict[Measure, dict[str, str]]  # by the question's id


def merged(folders: Sequence[tuple[Location, ReportManifest]]) -> Content:
    names = [folder.name for folder, _ in folders]
    names = names if len(set(names)) == len(names) else [str(folder) for folder, _ in folders]
    if len(set(names)) < len(names):
        raise UserError("a folder is named twice; leave one out")
    sources = [_read(name, *each) for name, each in zip(names, folders, strict=True)]
    shared = _shared_questions(sources)
    runs = [_narrowed(run, source.name, shared) for source in sources for run in source.runs]
    results, language = by_setting(runs), sources[0].manifest.language
    verdict = Verdict(runs, results, None, language)
    said = verdict.side_by_side()
    scores = [*tables.benchmarks(results), *tables.against_the_first(results)]
    scores.sort(key=lambda table: table.folded)
    return Content(
        verdict=said,
        warnings=[*_warnings(sources, shared), *verdict.warnings()],
        summary=[*(each for one in results for each in of_metrics(one, results)), *_against_the_first(results)],
        files=tables.files(results, scores, results[0]),
        printed=[table for table in scores if not table.folded],
        template="benchmarks.html.jinja",
        page={
            "language": language,
            "scores": scores,
            "runs": {each.name: each.manifest for each in sources},
            "masked": [each.name for each in sources if each.is_masked],
        },
    )


def _read(name: str, folder: Location, manifest: ReportManifest) -> _Source:
    scoring = manifest.models if isinstance(manifest, DecodingManifest) else manifest
    if not isinstance(scoring, Scoring) or all(each.free for each in scoring.benchmarks):
        raise UserError(
            f"{folder} has no benchmark with choices, and runs are merged by those unless all are decodings; "
            "score one with --benchmark, or leave it out"
        )
    stored = {predictions_of(each.name, each.shots): each for each in scoring.benchmarks if not each.free}
    runs = read_runs(folder, scoring, only=stored)
    if not (trial := next((run.name for run in runs if not run.error), None)):
        raise UserError(f"no model of {folder} was scored; run the command that made it again")
    prompts = {}
    for evaluator, each in stored.items():
        rows = predictions(folder, evaluator, trial, scoring.counts[evaluator], ["id", "prompt"])
        prompts[Measure(ACCURACY, each.name, each.shots)] = {
            row["id"]: row["prompt"] for row in rows if row["id"] not in each.repeats
        }
    return _Source(name, manifest, scoring.benchmarks[0].family == "masked", runs, prompts)


def _shared_questions(sources: list[_Source]) -> dict[Measure, list[str]]:
    """A set is kept at every number of shots or at none, so that the means stay comparable."""
    asked = [measure for measure in sources[0].prompts if all(measure in each.prompts for each in sources)]
    ids = {one: sorted(set.intersection(*(set(each.prompts[one]) for each in sources))) for one in asked}
    empty = {measure.benchmark for measure in asked if not ids[measure]}
    if shared := {measure: ids[measure] for measure in asked if measure.benchmark not in empty}:
        return shared
    raise UserError("these runs share no question; give them the same --benchmark, --shots and --seed")


def _narrowed(run: Run, name: str, shared: dict[Measure, list[str]]) -> Run:
    by_id = {measure: {row["id"]: row for row in rows} for measure, rows in run.answers.items()}
    answers: dict[Measure, Rows] = {one: [by_id[one][key] for key in shared[one]] for one in shared if not run.error}
    return replace(run, setting={"model": name} | run.setting, answers=answers)


def _warnings(sources: list[_Source], shared: dict[Measure, list[str]]) -> Iterator[str]:
    for measure in dict.fromkeys(measure for each in sources for measure in each.prompts):
        title, ids = f"{measure.benchmark}, {measure.shots}-shot", shared.get(measure)
        counts = {each.name: len(each.prompts.get(measure, ())) for each in sources}
        scored = ", ".join(f"{name} {count:,}" for name, count in counts.items())
        if not ids:
            yield f"{title} is left out, since the runs do not share its questions (scored: {scored})"
            continue
        if max(counts.values()) > len(ids):
            yield f"{title} is compared on the {len(ids):,} questions that every run has (scored: {scored})"
        if other := sum(len({each.prompts[measure][key] for each in sources}) > 1 for key in ids):
            yield f"{title}: {other:,} questions had other prompts or shots in one run than in another"


def _against_the_first(results: list[Result]) -> Iterator[dict[str, Any]]:
    first, *others = results
    for result in others:
        for each in result.means:
            gap, is_headline = result.against(first, each), each in result.headlines
            yield entry(result.setting | each.setting, f"{each.metric}_vs_first", gap, is_headline)
