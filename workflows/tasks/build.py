"""The stages of `tasks` in turn, and then the dataset's card, report and manifest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from datagen.corpus.changes import Changes
from datagen.corpus.passages import SPLITS
from datagen.errors import BadCorpus, UserError
from datagen.tasks.kinds import KINDS
from datagen.tasks.kinds.question import TEACHER_ROWS
from datagen.tasks.schema import TASK_SCHEMA
from workflows import runtime
from workflows.configs import TasksCommand
from workflows.data import cards
from workflows.report import data, privacy
from workflows.report.words import LANGUAGES, Words
from workflows.store import edits
from workflows.store.folders import read_manifest
from workflows.store.kinds import MANIFEST
from workflows.store.output import Output
from workflows.store.records import TasksManifest
from workflows.tasks import advice, personal, problems, teacher, unmasked
from workflows.tasks.inputs import TaskInputs
from workflows.tasks.previous import Previous, Since
from workflows.tasks.reading import FileReader
from workflows.tasks.stages import Stages
from workflows.terminal import listed, say, show

# A card says only that they were used.
_PRIVATE_FILES = ("terms", "dictionary", "user_dictionary", "decontaminate", "personal_list")
_Made = tuple[TasksManifest, Since | None]


def build(config: TasksCommand, inputs: TaskInputs) -> None:
    output = Output("tasks", config, inputs.fingerprints)
    output.refuse_inputs_inside(file.location for file in inputs.corpus.files)
    previous = Previous.find(config.previous)
    if not output.finished:
        with personal.masked_errors(inputs.corpus, config.paths):
            manifest, since = _make(config, inputs, output, previous)
    else:
        manifest = read_manifest(output.folder, TasksManifest)
        since = previous.since(config, output, manifest) if previous else None
        if not config.samples:
            privacy.remove_samples(output.folder)
        elif not privacy.shows_samples(output.folder):
            _write_report(config, inputs, output, manifest, dropped={})  # those samples went with the work folder
    counts = manifest.counts
    rows = (
        f"{split} " + " + ".join(f"{counts[f'{split}_{task}']:,} {task}" for task in config.tasks) for split in SPLITS
    )
    show(f"{output.folder}: {counts['passages']:,} passages; {'; '.join(rows)}")
    if manifest.drops:
        say(f"dropped: {listed(manifest.drops)}")
    if manifest.personal and manifest.personal["masked"] and (config.mask_personal or manifest.personal["counts"]):
        say(advice.personal_summary(manifest.personal))
    for warning in manifest.warnings:
        say(f"warning: {warning}")
    for line in advice.notices(manifest):
        say(line)
    if since:
        show("\n".join(since.lines(config.samples)))
    say(f"data report: {output.folder / 'report.html'}")


def _make(config: TasksCommand, inputs: TaskInputs, output: Output, previous: Previous | None) -> _Made:
    output.refuse_other_text_rules()
    teacher.check(config)
    executor = runtime.executor_of(config)
    executor.require_readable(file.location for file in inputs.corpus.files)
    if previous:
        executor.require_readable([previous.folder / MANIFEST])
    if config.workers and config.workers > (cpus := executor.most_cpus()):
        raise UserError(f"--workers {config.workers} is more than this cluster can ever give ({cpus} CPUs); lower it")
    output.begin()
    forbidden = None if inputs.forbidden is None else executor.share(inputs.forbidden)
    reader = FileReader.of(config, inputs.corpus, output.work, previous)
    stages = Stages(config, output.folder, output.work, reader, inputs.vocabulary, forbidden)

    def run(label: str, work: Callable[[Any], None], missing: Callable[[], list[Any]]) -> None:
        executor.map(label, work, missing(), say, config.workers)
        output.require_shared(missing())

    run("reading shard", stages.read, partial(stages.unread, inputs.corpus.shards(config)))
    run("cutting passages, part", stages.cut, stages.uncut)
    run("finding editions, step", stages.editions.match, stages.editions.unmatched)
    notes, matches = stages.notes(), stages.editions.matches()
    unusable = problems.outdated(inputs.corpus, notes.problems, notes.empty) if config.editions == "newest" else {}
    unusable |= unmasked.since(previous, config, inputs, output.work, matches.superseded) if previous else {}
    try:
        problems.refuse(inputs.corpus, config, notes.problems, stages.tally("read"), matches, unusable)
    except BadCorpus:
        output.work.delete()  # the same command must read the files again, as when a missing package has been installed
        raise
    run("comparing editions, part", stages.editions.retire, stages.editions.unretired)
    if rounds := stages.rounds():
        for steps in rounds:
            run("finding duplicates, step", stages.search.forward, partial(stages.unsearched, steps))
        for steps in reversed(rounds[:-1]):
            run("gathering duplicates, step", stages.search.back, partial(stages.unreturned, steps))
        run("counting words, sample", stages.count_words, partial(stages.uncounted, rounds[-1]))
        kept = {part: partial(stages.kept, step, part) for step, part in stages.unmade(rounds[0])}
        earlier = [previous.folder] if previous else []
        teacher.TeacherStage(config, output.folder, output.work, kept, earlier).run(executor)
        run("making tasks, part", stages.make_tasks, partial(stages.unmade, rounds[0]))
        teacher.prune(output.folder, executor)
    return _finish(config, inputs, stages, output, previous)


def _finish(
    config: TasksCommand, inputs: TaskInputs, stages: Stages, output: Output, previous: Previous | None
) -> _Made:
    tally, notes, (editions, revised) = stages.tally(), stages.notes(), stages.editions.summary()
    old = {each["old"] for each in editions}
    used = [file.source for file in inputs.corpus.files if file.source not in old]
    corpus, drops = inputs.corpus, dict(sorted((+tally.drops).items()))
    rows = {f"{split}_{task}": tally.counts[f"{split}_{task}"] for split in SPLITS for task in config.tasks}
    causes = "".join(f"; {line}" for line in corpus.by_source(tally.unread)[:3])
    if not tally.counts["characters"]:
        raise UserError(f"the corpus is empty: there is no text in {' '.join(config.paths)}{causes}")
    if not any(rows.values()):
        raise UserError(
            f"the corpus has no usable passage (dropped: {listed(drops)}); {advice.remedies(tally)}{causes}"
        )
    parts = {split: found for split in SPLITS if (found := (output.folder / split).parts())}
    counts = {"files": len(used), **{name: tally.counts[name] for name in ("records", "passages")}, **rows}
    counts |= {TEACHER_ROWS: tally.counts[TEACHER_ROWS]} if config.teacher else {}
    losses, variants = stages.losses(), stages.variants()
    passage_parts, kept = (output.folder / "passages").parts(), tally.counts["characters_kept"]
    found_personal = personal.summary(config, tally, personal.sampled(passage_parts))
    findings = advice.Findings(config, tally, losses, variants, corpus.skipped, corpus.by_source(tally.unread))
    wanted = SPLITS if config.validation_share else SPLITS[:1]
    english, japanese = (
        [
            *findings.warnings(words),
            *advice.files_left_out(corpus.skipped, notes.empty, len(corpus.files), editions, words),
            *advice.personal_warnings(found_personal, words),
            *(words(f"no {split} rows") for split in wanted if split not in parts),
        ]
        for words in (Words(language, "dataset") for language in LANGUAGES)
    )
    manifest = TasksManifest(
        counts=counts,
        drops=drops,
        characters={
            "read": tally.counts["characters"],
            "kept": kept,
            "dropped": dict(sorted((+tally.characters).items())),
        },
        worst_files=losses.worst,
        number_variants={"sets": variants.groups, "across_files": variants.across_files},
        personal=found_personal,
        settings=output.settings()
        | ({"mask_personal": "default"} if config.mask_personal is None else {})  # null would read as none
        | {name: True for name in _PRIVATE_FILES if getattr(config, name)},
        skipped_files=corpus.skipped,
        excluded_files=corpus.excluded,
        editions=editions,
        scanned_files=notes.keep_scans(used, output.work, output.folder),
        reused_scans=len(set(notes.reused) - old),
        warnings=english,
        japanese_warnings=japanese,
        parts=[f"{split}/{part.name}" for split, found in parts.items() for part in found],
        passage_parts=[f"passages/{part.name}" for part in passage_parts],
    )
    about = ["Made by anaume.", *(f"A {task} task {KINDS[task].about}." for task in config.tasks)]
    if config.informative:
        about.append("Of a hidden amount or acronym, only the length is shown.")
    card = cards.dataset_card(
        " ".join([*about, "passages/ has every passage once, also those that gave no task."]),
        {split: f"{split}/*.parquet" for split in parts},
        TASK_SCHEMA.names,
        counts | {f"dropped: {reason}": count for reason, count in drops.items()},
        manifest.settings,
        used,
    )
    edits.write_documents(output.folder, {cards.CARD: card})
    if since := previous.since(config, output, manifest) if previous else None:
        manifest = replace(manifest, since_previous=since.counts)
    dropped = stages.editions.without_old(tally.samples)
    _write_report(config, inputs, output, manifest, dropped, variants.samples, revised, since)
    return output.finish(manifest), since


def _write_report(
    config: TasksCommand,
    inputs: TaskInputs,
    output: Output,
    manifest: TasksManifest,
    dropped: dict[str, list[str]],
    variants: Sequence[list[dict[str, Any]]] = (),
    revised: Mapping[str, Changes] = {},
    since: Since | None = None,
) -> None:
    parts = (output.folder / manifest.parts[0]).parent.parts()
    seen = advice.personal_summary(manifest.personal) if manifest.personal else ""
    updates = data.Updates(revised, since.stored_files, since.changes) if since else data.Updates(revised)
    page = data.render(parts, manifest, seen, dropped, variants, inputs.vocabulary.dictionary, config.samples, updates)
    edits.write_documents(output.folder, {"report.html": page.encode()})
