"""Finished walks as graded rows."""

from typing import Any

import numpy as np
import pyarrow as pa

from datagen.problems import grading
from datagen.tasks import hints
from mdlm.diffusion.canvas import Canvas, Framer, Row, fills_in_place
from mdlm.diffusion.phrases import Phrases
from mdlm.diffusion.walk import Walk

_BLANK = pa.struct(
    [
        *((name, pa.string()) for name in ("answer", "prediction")),
        ("length", pa.int32()),
        *((name, pa.bool_()) for name in ("correct", "seen", "by_phrases")),  # the last two only after rankings
    ]
)
_TOKEN = pa.struct(
    [("position", pa.int32()), ("id", pa.int32()), ("text", pa.string()), ("step", pa.int32()), ("correct", pa.bool_())]
)
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("id", "group", "prompt", "truth", "prediction")),
        ("correct", pa.bool_()),
        ("blanks", pa.list_(_BLANK)),
        ("tokens", pa.list_(_TOKEN)),
        ("passes", pa.int32()),
        ("truth_cut", pa.bool_()),
        ("ndcg", pa.float64()),
    ]
)


def graded(row: Row, walk: Walk, framer: Framer, equivalence: bool = False) -> dict[str, Any]:
    canvas, ids = walk.canvas, walk.ids.tolist()
    tokens = [
        {
            "position": at,
            "id": ids[at],
            "text": framer.decode([ids[at]]),
            "step": int(walk.unmasked_at[at]),
            "correct": bool(ids[at] == canvas.input_ids[at]),
        }
        for at in canvas.slots.tolist()
    ]
    facts = {"id": row["id"], "group": row.get("passage_id", row["id"]), "tokens": tokens, "blanks": []}
    facts |= {"passes": canvas.passes + walk.passes, "truth_cut": canvas.cut, "ndcg": walk.ndcg}
    if canvas.hints:
        return facts | _blanks(row, [framer.word(ids[start:end]) for start, end, _ in canvas.hints])
    if fills_in_place(row):
        grid = "".join(framer.word([each]) for each in ids[framer.offset : framer.offset + len(row["answer"])])
        return facts | {
            "prompt": row["prompt"],
            "truth": row["answer"],
            "prediction": grid,
            "correct": grid == row["answer"],
        }
    reply = framer.reply([each["id"] for each in tokens])
    correct = grading.is_right(row["kind"], reply, row["answer"], equivalence)
    return facts | {"prompt": row["prompt"], "truth": row["answer"], "prediction": reply, "correct": correct}


def by_phrases(row: Row, canvas: Canvas, framer: Framer, phrases: Phrases) -> list[bool]:
    """The control for a planner: whether its phrases spell each blank from the hint, without the model."""
    ids = np.where(np.isin(np.arange(len(canvas)), canvas.slots), framer.special.mask, canvas.input_ids).tolist()
    return [
        not hints.is_withheld(hint)
        and phrases.unshuffled(hint, framer.word(ids[:start]), framer.word(ids[end:])) == blank["answer"]
        for (start, end, hint), blank in zip(canvas.hints, row["blanks"], strict=True)
    ]


def _blanks(row: Row, words: list[str]) -> dict[str, Any]:
    shown, blanks = row["text"], []
    for blank, word in zip(row["blanks"], words, strict=True):
        answer = blank["answer"]
        blanks.append({"answer": answer, "prediction": word, "length": len(blank["hint"]), "correct": word == answer})
    for blank in reversed(row["blanks"]):
        shown = f"{shown[: blank['start']]}［{hints.shown(blank['hint'], ' ')}］{shown[blank['end'] :]}"
    return {
        "prompt": shown,
        "truth": "|".join(each["answer"] for each in blanks),
        "prediction": "|".join(words),
        "correct": all(each["correct"] for each in blanks),
        "blanks": blanks,
    }
