"""The stages of `tasks` in turn, and then the dataset's card, report and manifest."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from datagen.corpus.encodings import refuse_undecodable
from datagen.corpus.passages import SPLITS
from datagen.corpus.readers.source import refuse_unknown_fields
from datagen.errors import UserError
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
from workflows.store.output import Output
from workflows.store.records import TasksManifest
from workflows.tasks import advice, personal, teacher
from workflows.tasks.inputs import TaskInputs
from workflows.tasks.stages import Stages
from workflows.terminal import listed, say, show

# A card says only that they were used.
_PRIVATE_FILES = ("terms", "dictionary", "user_dictionary", "decontaminate", "personal_list")


def build(config: TasksCommand, inputs: TaskInputs) -> None:
    output = Output("tasks", config, inputs.fingerprints)
    output.refuse_inputs_inside(file.location for file in inputs.corpus.files)
    if not output.finished:
        with personal.masked_errors(inputs.corpus, config.paths):
            manifest = _make(config, inputs, output)
    else:
        manifest = read_manifest(output.folder, TasksManifest)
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
    if config.mask_personal and manifest.personal:
        say(advice.personal_summary(manifest.personal))
    for warning in manifest.warnings:
        say(f"warning: {warning}")
    say(f"data report: {output.folder / 'report.html'}")


def _make(config: TasksCommand, inputs: TaskInputs, output: Output) -> TasksManifest:
    output.refuse_other_text_rules()
    teacher.check(config)
    executor = runtime.executor_of(config)
    executor.require_readable(file.location for file in inputs.corpus.files)
    if config.workers and config.workers > (cpus := executor.most_cpus()):
        raise UserError(f"--workers {config.workers} is more than this cluster can ever give ({cpus} CPUs); lower it")
    output.begin()
    forbidden = None if inputs.forbidden is None else executor.share(inputs.forbidden)
    stages = Stages(config, output.folder, output.work, inputs.vocabulary, forbidden)

    def run(label: str, work: Callable[[Any], None], missing: Callable[[], list[Any]]) -> None:
        executor.map(label, work, missing(), say, config.workers)
        output.require_shared(missing())

    run("reading shard", stages.read, partial(stages.unread, inputs.corpus.shards(config)))
    read = stages.tally("read")
    refuse_undecodable(read.undecodable, config.encodings)
    refuse_unknown_fields(read)
    run("cutting passages, part", stages.cut, stages.uncut)
    if rounds := stages.rounds():
        for steps in rounds:
            run("finding duplicates, step", stages.search.forward, partial(stages.unsearched, steps))
        for steps in reversed(rounds[:-1]):
            run("gathering duplicates, step", stages.search.back, partial(stages.unreturned, steps))
        run("counting words, sample", stages.count_words, partial(stages.uncounted, rounds[-1]))
        kept = {part: partial(stages.kept, step, part) for step, part in stages.unmade(rounds[0])}
        teacher.TeacherStage(config, output.folder, output.work, kept).run(executor)
        run("making tasks, part", stages.make_tasks, partial(stages.unmade, rounds[0]))
        teacher.prune(output.folder, executor)
    return _finish(config, inputs, stages, output)


def _finish(config: TasksCommand, inputs: TaskInputs, stages: Stages, output: Output) -> TasksManifest:
    tally = stages.tally()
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
    counts = {"files": len(corpus.files), **{name: tally.counts[name] for name in ("records", "passages")}, **rows}
    counts |= {TEACHER_ROWS: tally.counts[TEACHER_ROWS]} if config.teacher else {}
    losses, variants = stages.losses(), stages.variants()
    passage_parts, kept = (output.folder / "passages").parts(), tally.counts["characters_kept"]
    found_personal = personal.masked(tally) if config.mask_personal else personal.seen_in(passage_parts, kept)
    findings = advice.Findings(config, tally, losses, variants, corpus.skipped, corpus.by_source(tally.unread))
    wanted = SPLITS if config.validation_share else SPLITS[:1]
    english, japanese = (
        [
            *findings.warnings(words),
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
        settings=output.settings() | {name: True for name in _PRIVATE_FILES if getattr(config, name)},
        skipped_files=corpus.skipped,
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
        [file.source for file in corpus.files],
    )
    edits.write_documents(output.folder, {cards.CARD: card})
    _write_report(config, inputs, output, manifest, tally.samples, variants.samples)
    return output.finish(manifest)


def _write_report(
    config: TasksCommand,
    inputs: TaskInputs,
    output: Output,
    manifest: TasksManifest,
    dropped: dict[str, list[str]],
    variants: Sequence[list[dict[str, Any]]] = (),
) -> None:
    parts = (output.folder / manifest.parts[0]).parent.parts()
    seen = advice.personal_summary(manifest.personal) if manifest.personal else ""
    page = data.render(parts, manifest, seen, dropped, variants, inputs.vocabulary.dictionary, config.samples)
    edits.write_documents(output.folder, {"report.html": page.encode()})
