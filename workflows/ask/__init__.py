"""`anaume ask`: answers from a dataset's passages, each with its source, in this process."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from datagen.answering.answer import Answer, Reader, answer
from datagen.answering.sheet import Query, read_queries, score
from datagen.benchmarks.items import File
from datagen.benchmarks.tables import MOST_BYTES, require_size
from datagen.errors import UserError
from workflows.ask import stored
from workflows.configs import AskCommand
from workflows.store import folders
from workflows.store.location import Location, below
from workflows.store.records import ModelsManifest
from workflows.terminal import say, show
from workflows.trials.names import BASE

_AT_ONCE = 16  # questions that a model reads together, and that are then shown


def run(config: AskCommand) -> list[Answer]:
    queries = _read(config.file, config.encoding) if config.file else [Query(each) for each in config.questions]
    dataset = stored.dataset_of(config.folder)
    index, reader = stored.index_of(dataset), _reader(config)
    questions = [each.question for each in queries]
    batches = (questions[at : at + _AT_ONCE] for at in range(0, len(questions), _AT_ONCE))
    answers = []
    for batch in batches if queries else _typed():
        for each in answer(index, batch, reader):
            show(_worded(each))
            answers.append(each)
    if summary := score(queries, answers[: len(queries)]):
        show(summary)
    return answers


def _reader(config: AskCommand) -> Reader | None:
    """The model that the user names, or else the one that a sweep recommends."""
    if not (config.model or config.adapter):
        manifest = folders.manifest_of(Location.of(config.folder))
        if not isinstance(manifest, ModelsManifest) or manifest.kind != "sweep":
            return None
        adapter = below(config.folder, f"adapters/{manifest.winner}") if manifest.winner not in (None, BASE) else None
        config = replace(config, model="" if adapter else manifest.model.name, adapter=adapter)
        say(f"reading with {adapter or config.model}")
    from workflows.ask.reader import LocalReader  # and with it torch

    return LocalReader.of(config)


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
