"""Fits the weights by which `ask` ranks spans and declines, and writes datagen/answering/weights.toml.

python -m bench.answer_weights FOLDER --titles A B    # as for bench.answers; no other article is read

Beside those articles it takes the model-written questions of bench/tuning. There a block is a passage and its
questions, each followed by its answers after spaces, and the last block has no passage. It prints how each set does
under weights that were fitted without its corpus. Run it after any change to a feature.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from bench.answers import Case, articles, passages_of, rows_of
from datagen.answering import ranking
from datagen.answering.features import Features
from datagen.answering.ranking import Index, Option, Passage
from datagen.answers import grade, normalized

ROOT = Path(__file__).parents[1]
TUNING = ROOT / "bench/tuning"
DECLINED = 0.07  # of the answerable questions; the bias is moved until it is so
RANK_PENALTY, ANSWER_PENALTY = 0.7, 1.0
_HEAD = """# The weight of each feature of features.py, as bench/answer_weights.py fitted it.
# [rank] orders the spans, and `KIND? X` is X in a question of that kind. A sum below 0 in [answer] declines.
"""


class Example(NamedTuple):
    fold: int  # a corpus and an article, which are left out together
    name: str  # of the line of figures that counts it
    is_answerable: bool
    found: list[Option]
    right: list[bool]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--titles", nargs="+", required=True)
    options = parser.parse_args()
    sets = list(written())
    for case in articles(options.folder, options.titles, options.titles):
        sets.append((options.titles.index(case.title), "articles", [case]))
    examples = [example(fold, name, each) for fold, name, cases in sets for each in cases]
    rank, chosen = ranked(examples)
    answer, confidences = calibrated(examples, [doubts for _, doubts in chosen])
    print(figures(examples, [at for at, _ in chosen], confidences))
    write({"rank": rank, "answer": answer})


def written() -> Iterator[tuple[int, str, list[Case]]]:
    handbook = passages_of(ROOT / "workflows/recipes/handbook")
    for name in ("handbook", "handbook-others"):
        yield from _sets(0, name, handbook, (TUNING / f"{name}.txt").read_text("utf-8").splitlines())
    for fold, name in enumerate(("hotel", "school", "factory", "store"), 1):
        *blocks, unanswerable = map(str.splitlines, (TUNING / f"{name}.txt").read_text("utf-8").split("\n\n"))
        every = [Passage(text, name, text, (0, text.index("。") + 1)) for text, *_ in blocks]
        yield from _sets(fold, name, every, [*(line for block in blocks for line in block[1:]), *unanswerable])
    index, rows = Index.of(passages_of(TUNING / "office/corpus")), rows_of(TUNING / "office/questions.jsonl")
    yield 5, "office", [Case(index, row["question"], row["answers"]) for row in rows] * 2  # nothing else has tables


def _sets(fold: int, name: str, every: list[Passage], lines: list[str]) -> Iterator[tuple[int, str, list[Case]]]:
    """Every third question is also asked without its passage, so that no style of asking tells that there is one."""
    index = Index.of(every)
    cases = [Case(index, question, answers) for question, *answers in map(str.split, lines)]
    yield fold, name, cases
    unanswerable = []
    for _, question, answers, _ in [each for each in cases if each.answers][::3]:
        others = [each for each in every if not any(answer in each.text for answer in answers)]
        unanswerable.append(Case(Index.of(others), question, []))
    yield fold, "passage removed", unanswerable


def example(fold: int, name: str, case: Case) -> Example:
    found, wanted = ranking.options(case.index, case.question), [normalized(each) for each in case.answers]
    near = {each.text for each in found if any(set(answer) & set(each.text) for answer in case.answers)}
    right = {
        text for text in near if any(each in normalized(text) for each in wanted) and grade(text, case.answers).right
    }
    return Example(fold, name, bool(case.answers), found, [each.text in right for each in found])


def ranked(examples: Sequence[Example]) -> tuple[Features, list[tuple[int, Features]]]:
    """The weights, and each question's best span and doubts under weights that were fitted without its fold."""
    names, table = _matrix([option.features for each in examples for option in each.found])
    sizes = [len(each.found) for each in examples]
    owner, right = np.repeat(np.arange(len(sizes)), sizes), np.array([mark for each in examples for mark in each.right])
    folds = np.array([each.fold for each in examples])[owner]
    is_solvable, scores = (np.bincount(owner, right) > 0)[owner], np.zeros(len(owner))
    for fold in np.unique(folds):
        used = is_solvable & (folds != fold)
        scores[folds == fold] = table[folds == fold] @ _softmax(table[used], right[used], owner[used])
    chosen: list[tuple[int, Features]] = []
    for each, own in zip(examples, np.split(scores, np.cumsum(sizes)[:-1]), strict=True):
        at, share = ranking.merged(each.found, own.tolist())[0] if each.found else (-1, 0)
        chosen.append((at, ranking.doubts(each.found[at], own[at], share) if each.found else {}))
    weights = _softmax(table[is_solvable], right[is_solvable], owner[is_solvable])
    return dict(zip(names, weights.tolist(), strict=True)), chosen


def calibrated(examples: Sequence[Example], doubts: Sequence[Features]) -> tuple[Features, np.ndarray]:
    """The weights, and each question's confidence under weights that were fitted without its fold."""
    names, table = _matrix(doubts)
    folds, answerable = np.array([each.fold for each in examples]), np.array([each.is_answerable for each in examples])
    has_a_span, confidences = np.array([bool(each) for each in doubts]), np.full(len(doubts), -np.inf)

    def fit(used: np.ndarray) -> np.ndarray:
        weights = _logistic(table[used], answerable[used])
        weights[names.index("bias")] -= np.quantile(table[used & answerable] @ weights, DECLINED)
        return weights

    for fold in np.unique(folds):
        own = has_a_span & (folds == fold)
        confidences[own] = table[own] @ fit(has_a_span & ~own)
    return dict(zip(names, fit(has_a_span).tolist(), strict=True)), confidences


def figures(examples: Sequence[Example], best: Sequence[int], confidences: np.ndarray) -> str:
    shares: dict[str, dict[str, list[bool]]] = {}
    for each, at, declined in zip(examples, best, (confidences < 0).tolist(), strict=True):
        is_first = at >= 0 and each.right[at]
        counted = {"right": is_first and not declined, "right span first": is_first, "declined": declined}
        for name, value in (counted if each.is_answerable else {"unanswerable declined": declined}).items():
            shares.setdefault(each.name, {}).setdefault(name, []).append(value)
    return "\n".join(
        f"{title}: " + "; ".join(f"{name} {np.mean(each):.1%} of {len(each)}" for name, each in own.items())
        for title, own in shares.items()
    )


def write(tables: dict[str, Features]) -> None:
    lines = [_HEAD]
    for title, table in tables.items():
        kept = sorted(each for each in table.items() if abs(each[1]) >= (0.1 if title == "rank" else 0.005))
        lines += [
            f"\n[{title}]\n",
            *(f"{json.dumps(name, ensure_ascii=False)} = {value:.2f}\n" for name, value in kept),
        ]
    (ROOT / "datagen/answering/weights.toml").write_text("".join(lines), "utf-8")


def _softmax(table: sparse.csr_array, right: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """The weights under which each question's right spans together are likeliest."""
    owner = np.unique(owner, return_inverse=True)[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(table @ weights)
        every, good = np.bincount(owner, odds), np.bincount(owner, odds * right)
        return np.log(every / good).sum(), table.T @ (odds / every[owner] - odds * right / good[owner])

    return _minimum(loss, table.shape[1], RANK_PENALTY)


def _logistic(table: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = table @ weights
        return (np.logaddexp(0, odds) - odds * labels).sum(), table.T @ (special.expit(odds) - labels)

    return _minimum(loss, table.shape[1], ANSWER_PENALTY)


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

    return optimize.minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x


if __name__ == "__main__":
    main()
