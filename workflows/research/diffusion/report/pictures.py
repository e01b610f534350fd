"""The order in which samples were unmasked."""

from typing import Any

import matplotlib

from datagen.problems.schema import EMPTY_CELL, SUDOKU
from workflows.research.diffusion.report.tables import full_label
from workflows.research.diffusion.scores import Score

_SAMPLES, _MOST_TRIALS = 3, 16


def samples(scores: list[Score], notable: list[Score]) -> list[dict[str, Any]]:
    """The first rows of the seeded sample, each with the tokens that every trial wrote, or else the notable first."""
    kept = list(dict.fromkeys(each.label for each in (*reversed(notable), *scores)))[:_MOST_TRIALS]
    shown = [each for each in scores if each.label in kept]
    tables = [each.parts[0].read_table().slice(0, _SAMPLES).to_pylist() for each in shown]
    side = round(len(tables[0][0]["prompt"]) ** 0.5) if scores[0].dataset == SUDOKU else 0
    return [
        {
            "prompt": rows[0]["prompt"],
            "truth": rows[0]["truth"],
            "side": side,
            "walks": [
                {
                    "label": full_label(score),
                    "correct": row["correct"],
                    "tokens": _tokens(row, side),
                }
                for score, row in zip(shown, rows, strict=True)
            ],
        }
        for rows in zip(*tables, strict=True)
    ]


def _tokens(row: dict[str, Any], side: int) -> list[dict[str, Any]]:
    shades = matplotlib.colormaps["YlGnBu"]
    tokens, previous, steps = [], None, max((each["step"] for each in row["tokens"]), default=1)
    for token in row["tokens"]:
        colour = matplotlib.colors.to_hex(shades(0.02 + 0.43 * (token["step"] - 1) / max(steps - 1, 1)))
        tokens.append(token | {"colour": colour, "apart": not side and previous not in (None, token["position"] - 1)})
        previous = token["position"]
    if not side:
        return tokens
    written = iter(tokens)
    given = {"step": "", "colour": "#fff", "correct": True, "apart": False}
    return [next(written) if cell == EMPTY_CELL else given | {"text": cell} for cell in row["prompt"]]
