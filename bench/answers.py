"""How often `ask` is right by its rules alone, on a folder laid out as JSQuAD's articles are.

python -m bench.answers FOLDER --titles A B    # corpus/TITLE.md, and questions.jsonl with question, answers and title

Every fourth paragraph is left out. A question is unanswerable if no passage of its article still holds an answer.
"""

import argparse
import json
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from datagen.answering.ranking import Index, Passage, shortlist
from datagen.answers import grade, holds
from workflows import api
from workflows.data import passages
from workflows.data.dataset import Dataset


class Case(NamedTuple):
    index: Index
    question: str
    answers: list[str]  # none if the index has no answer
    title: str = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--titles", nargs="+", default=[], help="the articles to ask about; all are searched")
    options = parser.parse_args()
    print(figures(articles(options.folder, options.titles)))


def passages_of(corpus: Path) -> list[Passage]:
    with tempfile.TemporaryDirectory() as scratch:
        api.tasks(corpus, out=f"{scratch}/tasks", local=True, samples=False)
        read = passages.read(Dataset(f"{scratch}/tasks"))
        return [Passage(each.passage_id, each.source, each.text, each.sentence_starts) for each in read]


def rows_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def articles(folder: Path, asked: Collection[str], searched: Collection[str] = ()) -> list[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        for file in (each for each in (folder / "corpus").glob("*.md") if not searched or each.stem in searched):
            title, *paragraphs = file.read_text("utf-8").strip().split("\n\n")
            kept = [each for at, each in enumerate(paragraphs) if at % 4 != 3]
            Path(scratch, file.name).write_text("\n\n".join([title, *kept]), "utf-8")
        found = passages_of(Path(scratch))
    index, cases = Index.of(found), []
    for row in (each for each in rows_of(folder / "questions.jsonl") if not asked or each["title"] in asked):
        own = (each.text for each in found if each.source.startswith(f"{row['title']}.md"))
        is_held = any(answer in text for text in own for answer in row["answers"])
        cases.append(Case(index, row["question"], row["answers"] if is_held else [], row["title"]))
    return cases


def figures(cases: Sequence[Case]) -> str:
    shares: dict[str, list[bool]] = {}
    for index, question, answers, _ in cases:
        found = shortlist(index, question)
        declined, right = found.confidence < 0, [grade(each.text, answers, question).right for each in found.candidates]
        counted = {"unanswerable declined": declined}
        if answers:
            counted = {
                "right passage first": any(
                    holds(one.passage.text, each) for one in found.candidates[:1] for each in answers
                ),
                "right answer": any(right[:1]) and not declined,
                "right span first": any(right[:1]),
                "right span in five": any(right),
                "answerable declined": declined,
            }
        for name, value in counted.items():
            shares.setdefault(name, []).append(value)
    return "; ".join(f"{name} {sum(each) / len(each):.1%} of {len(each)}" for name, each in shares.items())


if __name__ == "__main__":
    main()
