import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from datagen.quiz import quartets
from datagen.quiz.items import Item, Passage, is_early
from datagen.quiz.terms import terms_of
from datagen.tasks import methods

RECIPES = Path(__file__).parents[2] / "workflows/recipes"
FILES = [RECIPES / "handbook/handbook.jsonl", *sorted((RECIPES / "sample").iterdir())]
TEXTS = [json.loads(line)["text"] for file in FILES for line in file.read_text("utf-8").splitlines()]
PASSAGES = [Passage(f"p{at}", f"d{at}", "", text) for at, text in enumerate(TEXTS)]


@pytest.fixture(scope="module")
def made():
    found = defaultdict(list)
    for block in quartets.blocks_of(PASSAGES):
        for item in quartets.items_of(block, PASSAGES, lambda _: True):
            found[item.quartet].append(item)
    return list(found.values())


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("パスワードは12文字以上とし、90日ごとに変更する。", ["パスワード", "12文字", "90日"]),
        (
            "株主又は債権者は、第二十一条の規定により三十日以内にCSIRTへ報告する。",
            ["株主", "債権者", "規定", "三十日", "CSIRT"],
        ),
        ("金利が上がると金利の負担は３．５％増える。", ["負担"]),
        ("ひらがなだけのぶんです。", []),
    ],
)
def test_a_passages_terms(text, terms):
    assert [term.text for term in terms_of(text)] == terms
    assert all(text[term.start : term.end] == term.text for term in terms_of(text))


def test_each_option_of_a_quartet_is_right_once_and_shows_in_no_other_passage(made):
    assert len(made) > 0.65 * len(PASSAGES)
    for items in made:
        assert sorted(item.answer for item in items) == [0, 1, 2, 3]
        assert len({(item.choices, item.block, item.term.kind) for item in items}) == 1
        for item in items:
            assert [item.passage.text.count(each) for each in item.choices] == [at == item.answer for at in range(4)]
            assert item.question.replace("（　）", item.term.text) in item.passage.text
    assert {items[0].term.kind for items in made} == {"word", "amount"}


def test_blocks_share_no_passage_and_gaps_are_balanced(made):
    items = [item for each in made for item in each]
    assert len({(item.passage, item.block) for item in items}) == len({item.passage for item in items})
    assert len({(item.passage, item.term) for item in items}) == len(items)
    assert Counter(is_early(item.passage, item.term) for item in items)[True] / len(items) == pytest.approx(
        0.5, abs=0.1
    )


def test_the_order_of_the_passages_changes_nothing():
    assert quartets.blocks_of(PASSAGES[::-1]) == quartets.blocks_of(PASSAGES)


def test_a_quartet_is_left_out_whole():
    [block] = quartets.blocks_of(PASSAGES[:5])
    items = list(quartets.items_of(block, block, lambda item: item.passage != PASSAGES[0]))
    assert items and len(items) % 4 == 0 and PASSAGES[0] not in {item.passage for item in items}


@pytest.mark.parametrize("seed", range(5))
def test_a_scorer_that_is_blind_to_the_context_gets_exactly_a_quarter(seed, made):
    draws, right = random.Random(seed), []
    for items in made:
        tastes, passages = ([draws.uniform(-90, 0) for _ in items] for _ in range(2))
        picks = quartets.centred_picks([[passage + taste for taste in tastes] for passage in passages])
        right += [pick == item.answer for pick, item in zip(picks, items, strict=True)]
    assert sum(right) * 4 == len(right)


def test_centring_finds_knowledge_under_a_taste_for_one_option():
    scores = [[-1.0 if option == 0 else -9 for option in range(4)] for _ in range(4)]
    for at in range(4):
        scores[at][at] += 0.5
    assert quartets.centred_picks(scores) == [0, 1, 2, 3]


def test_an_asked_question_is_the_sentence_alone():
    text = "申請は窓口で行う。手数料（税込み。）は880円とする。\n以上。"
    [term] = (each for each in terms_of(text) if each.text == "880円")
    assert (
        Item(Passage("", "", "", text, (0, 9, text.index("以上"))), term, (), "", "").question
        == "手数料（税込み。）は（　）とする。"
    )


def stored_rows():
    shared = {
        "passage_id": "p",
        "text": "青嵐票を遠方出張の前に出す。日当は8400円とする。",
        "completion": "空欄1=青嵐票",
    }
    blank = {"task": "blank", "blanks": [{"start": 0, "end": 3, "answer": "青嵐票", "hint": ["票", "青", "嵐"]}]}
    blanks = [shared | blank | {"id": f"b{draw}", "draw": draw, "prompt": "票, 青, 嵐"} for draw in range(3)]
    return [*blanks, shared | {"id": "c", "task": "continuation", "draw": 0, "prompt": "続けよ", "blanks": []}]


def test_text_is_each_passage_once():
    [row] = methods.texts(stored_rows()[:1], stored_rows())
    assert (row["task"], row["prompt"], row["completion"]) == ("text", "", stored_rows()[0]["text"])


def test_no_hints_keeps_the_blanks_and_nothing_of_their_answers():
    rows = list(methods.without_hints(stored_rows()[:1], stored_rows()))
    assert rows[-1] == stored_rows()[-1]
    assert rows[0]["prompt"].endswith("本文: __を遠方出張の前に出す。日当は8400円とする。")
    assert not set("青嵐票") & set(rows[0]["prompt"]) and rows[0]["completion"] == "空欄1=青嵐票"


def test_recover_masks_most_words_anew_for_each_draw():
    rows = list(methods.recoveries(stored_rows()[:1], stored_rows()))
    words = ["青嵐票", "を", "遠方出張", "の", "前", "に", "出", "す", "日当", "は", "8400", "円", "とする"]
    assert len({row["prompt"] for row in rows}) == len(rows) == 3
    for row in rows:
        shown = row["prompt"].partition("本文: ")[2]
        assert row["completion"] == row["text"] and "____" not in shown
        assert 2 <= sum(word in shown for word in words) <= 9
