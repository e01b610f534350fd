"""Forgetting: a model's loss on text that has nothing to do with the corpus."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from datagen import keyed
from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.errors import BadFile, UserError
from datagen.tally import Tally
from mdlm.causal.choices import log_likelihoods
from workflows import recipes
from workflows.analysis.measures import GENERAL_LOSS
from workflows.data.benchmarks import UNSEEN
from workflows.evaluate.evaluator import Evaluator, Request, Row, in_parts
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.models.rows import usable
from workflows.store.kinds import GENERAL
from workflows.store.location import Location
from workflows.store.records import Metric
from workflows.terminal import say

_MOST_TEXTS, _MOST_CHARS, _FEWEST_CHARS, _ROWS_A_PART = 200, 300, 10, 32
# Tokens that are read and not scored. Any training changes how a model begins a text, which can hide forgetting.
_OPENING = 4
_JAPANESE = re.compile("[ぁ-ヺ一-鿿]")


@dataclass(frozen=True)
class GeneralEvaluator(Evaluator):
    opening: int = _OPENING
    metrics = (
        Metric(GENERAL_LOSS, GENERAL, "loss", weight="tokens", by=("language", "language"), against=("base", "text")),
    )
    scores_base_too = True

    @classmethod
    def plan(cls, request: Request) -> Sequence[Evaluator]:
        paths = request.config.general_text
        if request.model.family != "causal" or not (request.data or paths):
            return []
        evaluator = cls.of(request.model, paths)
        # A folder whose models were scored from the first token goes on so, since all must be measured alike.
        whole = keyed.digest([row for part in evaluator.parts for row in part])
        is_begun = (request.folder / "predictions" / GENERAL).parts()
        if request.previous and is_begun and request.previous.scored.get(GENERAL, whole) == whole:
            return [replace(evaluator, opening=0, digest=whole)]
        return [evaluator]

    @classmethod
    def of(cls, model: ModelRef, paths: Sequence[str]) -> "GeneralEvaluator":
        given = [text for path in paths for text in _texts(path)] if paths else recipes.general_texts()
        texts = {keyed.digest(text): text for text in given}
        drops: Counter[str] = Counter()
        sample = ({"id": key, "text": texts[key]} for key in sorted(texts)[:_MOST_TEXTS])
        rows: list[Row] = list(usable(sample, lambda row: len(model.renderer.plain(row["text"])), model.context, drops))
        if paths and not rows:
            raise UserError(
                f"--general-text has no text of {_FEWEST_CHARS} characters or more that this model can read"
            )
        return cls(GENERAL, in_parts(rows, _ROWS_A_PART), drops=dict(drops), digest=keyed.digest(rows, _OPENING))

    def score(self, model: LoadedModel, rows: list[Row], trials: Sequence[str]) -> list[pa.Table]:
        # Without the end token: that a model learns where texts stop is neither gain nor harm.
        whole = [model.ref.renderer.endings("", [row["text"]])[0] for row in rows]
        examples = [[replace(each, prompt_length=min(1 + self.opening, len(each) - 1))] for each in whole]
        scored = (
            {
                "id": row["id"],
                "language": "ja" if _JAPANESE.search(row["text"]) else "en",
                "loss": -total / (len(example) - example.prompt_length),
                "tokens": len(example) - example.prompt_length,
            }
            for row, [example], [total] in zip(
                rows, examples, log_likelihoods(model.module, examples, True), strict=True
            )
        )
        return [pa.Table.from_pylist(list(scored))]


def _texts(path: str) -> Iterator[str]:
    from datagen.corpus.readers import READERS, is_readable, read_records  # a GPU host may lack their libraries
    from datagen.corpus.readers.documents import is_document

    place = Location.of(path)
    names = [each for each in place.files() if not UNSEEN.search(each)] if place.is_folder() else None
    files = [place] if names is None else [place / each for each in names if is_readable(each)]
    if skipped := [each for each in names or () if files and not is_readable(each)]:
        say(f"warning: --general-text skips {len(skipped):,} file(s) of other types: {', '.join(skipped[:5])}")
    if not files or not files[0].is_file() or not is_readable(files[0].name):
        raise UserError(f"--general-text {path} is no file or folder of the types {', '.join(READERS)}")
    for file in files:
        with file.open() as stream:
            try:
                records = list(read_records(stream, str(file), CorpusConfig(), tally := Tally()))
            except BadFile as error:
                raise UserError(f"--general-text: {str(error).partition(';')[0]}; leave it out") from None
            except UserError as error:
                raise UserError(
                    f"--general-text is read as UTF-8, from the field `text`: {str(error).partition(';')[0]}"
                ) from None
        for line in tally.unread:
            say(f"warning: --general-text: {line}")
        for record in records:  # a document is one record, so each of its paragraphs counts as a text
            pieces = [block.text for block in record.blocks] if is_document(file.name) else [record.text]
            yield from (text for each in pieces if len(text := clean(each)[:_MOST_CHARS]) >= _FEWEST_CHARS)
