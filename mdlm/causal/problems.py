"""Problems in, graded replies out, for a model that writes all its reasoning."""

from collections.abc import Mapping, Sequence
from typing import Any

from datagen.problems import grading
from mdlm.backbones.loading import Model
from mdlm.causal.generation import replies_to
from mdlm.causal.rendering import Renderer


def answers(model: Model, renderer: Renderer, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    examples = [renderer.example(row["prompt"], row["completion"]) for row in rows]
    prompts = [each.input_ids[: each.prompt_length] for each in examples]
    # Room for a longer path than the true one, without paying for a model that never stops.
    limits = [2 * (len(each) - each.prompt_length) + 8 for each in examples]
    return [
        {"id": row["id"], "prompt": row["question"], "steps": row["steps"], "truth": row["answer"]}
        | {"prediction": text, "tokens": tokens, "correct": grading.is_right(row["kind"], text, row["answer"])}
        for row, (text, tokens) in zip(rows, replies_to(model, renderer, prompts, limits), strict=True)
    ]
