"""What to train on: free answers and forgetting after plain text, blanks, questions and their mixtures.

python -m bench.methods --out runs/methods    # it resumes, and takes more --seeds or --arms later

Each seed teaches twelve other passages of the handbook with `quiz-cpu`, and is asked the written questions about them.
"""

import argparse
import json
import random
from pathlib import Path

from workflows import api

ROOT = Path(__file__).parents[1]
PASSAGES = 12
ARMS = {  # beside the recipe's own, which is questions and blanks with hints
    "text": {"method": "text", "question_share": 0},
    "blanks": {"m": 1, "question_share": 0},
    "questions": {"m": 1, "question_share": 0.83},
    "no-hints": {"m": 1, "method": "no-hints"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], choices=range(3))
    parser.add_argument("--arms", nargs="+", default=list(ARMS), choices=list(ARMS))
    parser.add_argument("--tokens", type=int, default=80_000)
    options = parser.parse_args()
    for seed in options.seeds:
        corpus, questions = _inputs(seed, options.out / f"inputs-{seed}")
        api.sweep(
            config="quiz-cpu",
            corpus=corpus,
            benchmark=[f"written={questions}"],
            m=[1],
            trials=[ARMS[name] for name in options.arms],
            passages=PASSAGES,
            tokens=options.tokens,
            seed=seed,
            local=True,
            out=options.out / f"seed-{seed}",
        )


def _inputs(seed: int, folder: Path) -> tuple[Path, Path]:
    texts = (ROOT / "workflows/recipes/handbook/handbook.jsonl").read_text("utf-8").splitlines(keepends=True)
    asked = (ROOT / "bench/written/handbook-by-passage.jsonl").read_text("utf-8").splitlines(keepends=True)
    chosen = random.Random(0).sample(range(len(texts)), len(texts))[seed * PASSAGES :][:PASSAGES]
    folder.mkdir(parents=True, exist_ok=True)
    corpus, questions = folder / "handbook.jsonl", folder / "questions.jsonl"
    corpus.write_text("".join(texts[at] for at in chosen), "utf-8")
    questions.write_text("".join(line for line in asked if json.loads(line)["passage"] in chosen), "utf-8")
    return corpus, questions


if __name__ == "__main__":
    main()
