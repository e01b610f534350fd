import functools
import itertools
import json
import re
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from datagen.problems import chains, prontoqa, prosqa, sets
from datagen.problems.concepts import Graph

PUBLISHED = Path(__file__).parents[3] / "shared/data/reasoning/prosqa/prosqa_valid.json"


@functools.cache
def solved(balanced):
    """Each row's figures, from its text and by scipy."""
    found = []
    for row in itertools.islice(prosqa.rows(balanced, 0), 600 if balanced else 300):
        *facts, asked = (each.replace("Every ", "").split() for each in row["question"].split(". "))
        names = sorted({words[at] for words in facts for at in (0, -1)})
        links = np.zeros((len(names), len(names)))
        for words in facts:
            links[names.index(words[0]), names.index(words[-1])] = 1
        root, target = asked[1], row["answer"].split()[-1][:-1]
        [decoy] = {asked[3], asked[5][:-1]} - {target}
        leaves, lengths = [names.index(target), names.index(decoy)], shortest_path(links)
        assert lengths[names.index(root), leaves].tolist() == [len(row["steps"]), np.inf]
        assert not links[leaves].any()
        assert all(step in row["question"] for step in row["steps"])
        sources = links.sum(0) == 0
        figures = {"nodes": len(names), "edges": len(facts), "path": len(row["steps"]), "first": asked[3] == target}
        found.append(figures | {"parents": links[:, leaves].sum(0), "depth": lengths[sources][:, leaves].min(0)})
        found[-1]["longest"] = -shortest_path(-links, "BF")[sources][:, leaves].min(0)
    return found


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.slow
def test_prosqa_has_the_published_means(balanced):
    means = [mean(each[name] for each in solved(balanced)) for name in ("nodes", "edges", "path")]
    assert means == pytest.approx([23, 36, 3.8], rel=0.1)


def guessed(balanced, name):
    """By picking the leaf with less of it, and a coin for a tie."""
    return mean((1 + np.sign(each[name][1] - each[name][0])) / 2 for each in solved(balanced))


def test_only_in_the_balanced_variant_does_no_leafs_shape_tell():
    assert guessed(False, "parents") > 0.55
    assert guessed(False, "depth") < 0.45
    shares = [guessed(True, name) for name in ("parents", "depth", "longest")]
    assert [*shares, mean(each["first"] for each in solved(True))] == pytest.approx([0.5] * 4, abs=0.05)


GRAPH = Graph.of(
    "Al is a b. Every b is a c. Every c is a t. Every b is a t. Al is a e. Every e is a f. Zo is a g. Every g is a h. "
    "Is Al a h or t?"
)


@pytest.mark.parametrize(
    ("reasoning", "is_right", "outcome"),
    [
        ("Al is a b.\nEvery b is a t.\n", True, "correct path"),
        ("Every b is a t.\n", True, "correct path"),
        ("Every c is a t.\n", True, "longer path"),
        ("Al is a e.\nEvery e is a f.\n", False, "wrong target"),
        ("Al is a e.\nEvery e is a t.\n", True, "hallucination"),
        ("Al is a e.\nEvery b is a t.\n", True, "hallucination"),
        ("Every g is a h.\n", False, "hallucination"),
        ("is is is", False, "hallucination"),
        ("", True, "correct label"),
        ("\n", False, "wrong label"),
    ],
)
def test_kinds_of_reply(reasoning, is_right, outcome):
    assert GRAPH.outcome(reasoning, is_right) == outcome


def test_the_frontier_is_breadth_first():
    assert [GRAPH.frontier(1), GRAPH.frontier(2)] == [{"b": True, "e": False}, {"c": True, "f": False, "t": True}]


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published ProsQA in ../shared/data")
def test_the_solver_agrees_with_every_published_item():
    rows = list(sets.read("prosqa", PUBLISHED.name, PUBLISHED.read_bytes()))
    assert len(rows) == 300
    for row in rows:
        graph = Graph.of(row["question"])
        assert row["answer"] == f"{graph.root} is a {graph.target}."
        assert graph.outcome("\n".join(row["steps"]), True) == "correct path"


def test_a_chain_follows_its_letters_and_its_splits_never_meet():
    assert all(sorted(each) == list("0123456789") for each in chains.OPERATORS.values())
    seen = {}
    for split, seed in itertools.product(("train", "validation", "test"), (0, 1)):
        for row in itertools.islice(chains.rows(2, split, seed), 300):
            start, one, other = row["question"]
            first = chains.OPERATORS[one][int(start)]
            assert row["steps"] == [first, chains.OPERATORS[other][int(first)]] == [first, row["answer"]]
            assert seen.setdefault(row["question"], split) == split


def test_a_deduction_uses_only_stated_facts_and_a_not_tells_nothing():
    rows = list(itertools.islice(prontoqa.rows(4, 0), 600))
    for row in rows:
        name, claim = re.search(r"True or false: (\w+) is (.*)\.", row["question"]).groups()
        known = name
        for step in row["steps"]:
            rule = step.split(". ")[0].removesuffix(".")
            assert f"{rule}." in row["question"]
            subject, _, known_now = rule.removeprefix("Every ").partition(" is ")
            assert subject == known
            known = known_now.removeprefix("a ")
        assert (len(row["steps"]), row["answer"]) == (5, str(known == claim))
    negated = [row["answer"] == "True" for row in rows if " not " in row["question"].partition("false:")[2]]
    assert mean(negated) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "record",
    [
        {"question": "Pears?", "answer": "Two hold 2*600=<<2*600=1200>>1,200.\nSo <<1200+5=1205>>1,205.\n#### 1,205"},
        {"question": "Pears?", "steps": ["<<2*600=1200>>", "<<1200+5=1205>>"], "answer": "1,205"},
    ],
)
def test_gsm8k_as_equations(record):
    [row] = sets.read("gsm8k-equations", "train.jsonl", json.dumps(record).encode())
    assert (row["steps"], row["answer"]) == (["<<2*600=1200>>", "<<1200+5=1205>>"], "1205")
