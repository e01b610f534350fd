"""Fits the weights by which `ask` ranks spans and declines, and writes datagen/answering/weights.toml.

python -m bench.answer_weights FOLDER --titles A B    # as for bench.answers; no other article is read

Beside those articles it takes the model-written questions of bench/tuning. Run it after any change to a feature.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from bench.answers import Case, articles, passages_of, rows_of
from datagen.answering import ranking
from datagen.answering.features import Features
from datagen.answering.ranking import Index, Option
from datagen.answers import grade, normalized

ROOT = Path(__file__).parents[1]
DECLINED = 0.07  # of the answerable questions; the bias is moved until it is so
_RANK_PENALTY, _ANSWER_PENALTY = 0.3, 0.5
_HEAD = """# The weight of each feature of features.py, as bench/answer_weights.py fitted it.
# [rank] orders the spans, and `KIND? X` is X in a question of that kind. A sum below 0 in [answer] declines.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--titles", nargs="+", required=True)
    options = parser.parse_args()
    cases = [each for left_out in (1, 3) for each in articles(options.folder, options.titles, options.titles, left_out)]
    cases += [*handbook(), *office()]
    found = [ranking.options(each.index, each.question) for each in cases]
    write(fitted(cases, found, [marks(*each) for each in zip(cases, found, strict=True)]))


def handbook() -> list[Case]:
    """Each question on the whole handbook, on a third that has its answer, and on a third that has not."""
    every, cases = passages_of(ROOT / "workflows/recipes/handbook"), []
    parts = [every, *(every[at::3] for at in range(3))]
    indexes = [Index.of(each) for each in parts]
    for number, row in enumerate(rows_of(ROOT / "bench/tuning/handbook.jsonl")):
        question, answers = row["question"], row["answers"]
        own = indexes[0].retriever.closest(" ".join([question, *answers * 2]), 9)
        at = next((hit.at for hit in own if any(each in every[hit.at].text for each in answers)), number)
        cases += [Case(indexes[0], question, answers), Case(indexes[1 + at % 3], question, answers)]
        cases += [Case(indexes[1 + (at + 1 + number % 2) % 3], question, [])] if answers else []
    return cases


def office() -> list[Case]:
    """Twice over, since nothing else has tables or a FAQ."""
    index = Index.of(passages_of(ROOT / "bench/tuning/office/corpus"))
    return [
        Case(index, row["question"], row["answers"]) for row in rows_of(ROOT / "bench/tuning/office/questions.jsonl")
    ] * 2


def marks(case: Case, found: Sequence[Option]) -> list[bool]:
    near = {each.text for each in found if any(set(answer) & set(each.text) for answer in case.answers)}
    wanted = [normalized(each) for each in case.answers]
    right = {
        text for text in near if any(each in normalized(text) for each in wanted) and grade(text, case.answers).right
    }
    return [each.text in right for each in found]


def fitted(cases: Sequence[Case], found: Sequence[list[Option]], right: Sequence[list[bool]]) -> dict[str, Features]:
    rank = _softmax([(own, marked) for own, marked in zip(found, right, strict=True) if any(marked)])
    rows = [doubts(own, rank) for own in found if own]
    answerable = np.array([bool(case.answers) for case, own in zip(cases, found, strict=True) if own])
    names, table = _matrix(rows)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = table @ weights
        return (np.logaddexp(0, odds) - odds * answerable).sum(), table.T @ (special.expit(odds) - answerable)

    weights = _minimum(loss, len(names), _ANSWER_PENALTY)
    weights[names.index("bias")] -= np.quantile((table @ weights)[answerable], DECLINED)
    return {"rank": rank, "answer": dict(zip(names, weights.tolist(), strict=True))}


def doubts(found: list[Option], rank: Features) -> Features:
    scores = [ranking.weighed(each.features, rank) for each in found]
    at, share = ranking.merged(found, scores)[0]
    return ranking.doubts(found[at], scores[at], share)


def write(tables: dict[str, Features]) -> None:
    lines = [_HEAD]
    for title, table in tables.items():
        kept = sorted(each for each in table.items() if abs(each[1]) >= (0.1 if title == "rank" else 0.005))
        lines += [
            f"\n[{title}]\n",
            *(f"{json.dumps(name, ensure_ascii=False)} = {value:.2f}\n" for name, value in kept),
        ]
    (ROOT / "datagen/answering/weights.toml").write_text("".join(lines), "utf-8")


def _softmax(lists: Sequence[tuple[list[Option], list[bool]]]) -> Features:
    """The weights under which each question's right spans together are likeliest."""
    names, table = _matrix([each.features for own, _ in lists for each in own])
    right = np.concatenate([marked for _, marked in lists])
    owner = np.repeat(np.arange(len(lists)), [len(own) for own, _ in lists])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(table @ weights)
        every, good = np.bincount(owner, odds), np.bincount(owner, odds * right)
        return np.log(every / good).sum(), table.T @ (odds / every[owner] - odds * right / good[owner])

    return dict(zip(names, _minimum(loss, len(names), _RANK_PENALTY).tolist(), strict=True))


def _matrix(rows: Sequence[Features]) -> tuple[list[str], sparse.csr_array]:
    columns: dict[str, int] = {}
    places = [columns.setdefault(name, len(columns)) for row in rows for name in row]
    values = np.array([value for row in rows for value in row.values()], float)
    table = sparse.csr_array((values, places, np.cumsum([0, *map(len, rows)])))
    table.eliminate_zeros()
    return list(columns), table


def _minimum(loss, size: int, penalty: float) -> np.ndarray:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(weights)
        return value + penalty * weights @ weights, slope + 2 * penalty * weights

    return optimize.minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": 120}).x


if __name__ == "__main__":
    main()
