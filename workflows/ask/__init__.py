"""`anaume ask`: answers from a dataset's passages, each with its source, in this process."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from datagen.answering.answer import Answer, Reader, answer
from datagen.answering.sheet import Query, read_queries, score
from datagen.benchmarks.items import File
from datagen.benchmarks.tables import MOST_BYTES, require_size
from datagen.errors import UserError
from workflows.ask import served, stored
from workflows.configs import AskCommand
from workflows.models.served import ServedModel
from workflows.store import folders
from workflows.store.location import Location, below
from workflows.store.records import ModelsManifest, TasksManifest
from workflows.terminal import say, show
from workflows.trials.names import BASE

_AT_ONCE = 16  # questions that a model reads together, and that are then shown


def run(config: AskCommand) -> list[Answer]:
    queries = _read(config.file, config.encoding) if config.file else _given(config.questions)
    index = stored.index_of(stored.dataset_of(config.folder))
    if config.endpoint:
        with ServedModel(config) as model:
            at_once = max(_AT_ONCE, config.endpoint_concurrency)
            return _shown(queries, lambda batch: served.answer(index, model, batch), at_once)
    reader = _reader(config) if config.model or config.adapter else _recommended_reader(config)
    return _shown(queries, lambda batch: answer(index, batch, reader), _AT_ONCE)


def _shown(queries: Sequence[Query], answers_to: Callable[[Sequence[str]], list[Answer]], size: int) -> list[Answer]:
    """Answers the queries, or with none what is typed, and prints each answer as it comes."""
    questions = [each.question for each in queries]
    batches = (questions[at : at + size] for at in range(0, len(questions), size))
    answers = []
    for batch in batches if queries else _typed():
        for each in answers_to(batch):
            show(_worded(each))
            answers.append(each)
    if queries and (summary := score(queries, answers)):
        show(summary)
    return answers


def _reader(config: AskCommand) -> Reader:
    from workflows.ask.reader import LocalReader  # and with it torch

    return LocalReader.of(config)


def _recommended_reader(config: AskCommand) -> Reader | None:
    """A sweep's model. Its documents still answer where that is not at hand, as on another machine."""
    manifest = folders.manifest_of(folder := Location.of(config.folder))
    if not isinstance(manifest, ModelsManifest) or manifest.kind != "sweep":
        if not isinstance(manifest, TasksManifest):
            say(f"answering with no model, since {folder} is not a finished sweep of a causal model")
        return None
    adapter = below(config.folder, f"adapters/{manifest.winner}") if manifest.winner not in (None, BASE) else None
    stored_run = folders.run_of(folder)
    # The model is loaded as it was scored, unless the command says otherwise.
    as_scored = {
        name: value
        for name, value in (stored_run.config if stored_run else {}).items()
        if name in ("quantize", "fp16") and getattr(config, name) == getattr(AskCommand, name)
    }
    try:
        reader = _reader(replace(config, model="" if adapter else manifest.model.name, adapter=adapter, **as_scored))
    except UserError as error:
        remedy = f"--model BASE --adapter {adapter}" if adapter else "--model BASE"
        say(f"warning: answering with no model: {error}. If the base has moved, pass {remedy}")
        return None
    say(f"reading with {adapter or manifest.model.name}")
    return reader


def _given(questions: Sequence[str]) -> list[Query]:
    if empty := [number for number, each in enumerate(questions, 1) if not each.strip()]:
        raise UserError(f"question {empty[0]} is empty")
    return [Query(each) for each in questions]


def _read(path: str, encoding: str) -> list[Query]:
    if not (file := Location.of(path)).is_file():
        raise UserError(f"there is no file {path}")
    require_size(path, file.info().size, MOST_BYTES)
    return read_queries(File(str(file), file.read_bytes()), encoding)


def _typed() -> Iterator[Sequence[str]]:
    """From a terminal or a pipe, until it ends."""
    if is_a_terminal := sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  # without it, a backspace deletes a third of a kanji
        say("type a question; Ctrl-D ends")
    while True:
        try:
            line = input("> " * is_a_terminal).strip()
        except EOFError:
            return
        except UnicodeDecodeError:
            raise UserError(f"the questions are not {sys.stdin.encoding} text; give --file and --encoding") from None
        if line:
            yield [line]


def _worded(found: Answer) -> str:
    """One line a field, so that no document can pass its text off as another field."""
    lines = {"question": found.question, "answer": found.answer or "(the documents do not say)"}
    if found.sentence and found.source:
        lines |= {"because": found.sentence, "source": found.source}
    return "".join(f"{name + ':':<10}{' '.join(text.splitlines())}\n" for name, text in lines.items())
