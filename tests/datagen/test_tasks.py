import itertools
import re

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from datagen.corpus.config import CorpusConfig
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import Record
from datagen.tally import Tally
from datagen.tasks.answers import grade
from datagen.tasks.config import TaskConfig
from datagen.tasks.rows import make_tasks
from tests.tiny import TEXTS

CHOICES = ["informative", "paper"]


def tasks(texts, task="blank", **options):
    tally = Tally()
    passages = [each for text in texts for each in make_passages(Record(text), "a.txt", CorpusConfig(), tally)]
    rows = make_tasks(passages, TaskConfig(**options), tally).tasks.to_pylist()
    return [row for row in rows if row["task"] == task], tally.drops


def check_blank_row(row, paper=False):
    """Every rule of a blank task, from the stored columns alone."""
    text, blanks = row["text"], row["blanks"]
    assert 1 <= len(blanks) <= 4
    filled = row["prompt"].split("\n本文: ", 1)[1]
    for number, blank in enumerate(blanks, 1):
        answer, hint = blank["answer"], blank["hint"]
        assert text[blank["start"] : blank["end"]] == answer
        characters = regex.findall(r"\X", answer)
        if not paper and "_" in hint:
            assert hint == ["_"] * len(characters)
            assert regex.search(r"[\d〇一二三四五六七八九十百千万億兆A-ZＡ-Ｚ]", answer)
            shortest, shown = 2, "?" * len(hint)
        else:
            assert sorted(hint) == sorted(characters)
            shortest, shown = 3, ", ".join(hint)
        assert "".join(hint) != answer
        assert shortest <= len(hint) <= 12
        assert answer not in row["prompt"]
        assert f"\n空欄{number} ({len(hint)}文字) ={shown}\n" in row["prompt"]
        filled = filled.replace("__", answer, 1)
    assert filled == text
    assert all(later["start"] - earlier["end"] >= 5 for earlier, later in itertools.pairwise(blanks))
    assert re.sub(r"空欄\d=", "", row["completion"]).split("|") == [blank["answer"] for blank in blanks]


def test_a_blank_task_reads_as_the_method_describes():
    [row], _ = tasks(["国は、常に保険契約者を守るものとする。"])
    hint = row["blanks"][0]["hint"]
    assert row["prompt"].splitlines()[1:] == [
        f"空欄1 (5文字) ={', '.join(hint)}",
        "本文: 国は、常に__を守るものとする。",
    ]
    assert row["completion"] == "空欄1=保険契約者"


@pytest.mark.parametrize("choice", CHOICES)
def test_every_rule_holds_on_the_sample(choice):
    rows, _ = tasks(TEXTS, draws=3, blank_choice=choice)
    assert {len(row["blanks"]) for row in rows} == {1, 2, 3, 4}
    for row in rows:
        check_blank_row(row, choice == "paper")


PIECES = [
    "保険契約者",
    "葛\U000e0100城市",
    "ｶﾞｽ会社",
    "𠮷田商店",
    *("90", "十", "３．５", "文字", "日", "%", "分の", "第", "CSIRT", "ヴィ", "以上", "等"),
    "_",
    "|",
    "=",
    "{hints}",
    "空欄",
    "ヒント",
    "は",
    "。",
    "\n",
]


@pytest.mark.parametrize("choice", CHOICES)
@given(st.lists(st.one_of(st.sampled_from(PIECES), st.text(max_size=3)), min_size=4, max_size=20))
def test_every_rule_holds_on_any_unicode(choice, pieces):
    for row in tasks(["".join(pieces) + "と金融機関を定める。"], draws=2, blank_choice=choice)[0]:
        check_blank_row(row, choice == "paper")


def test_a_hint_keeps_a_variation_selector_on_its_base():
    [row], _ = tasks(["葛\U000e0100城市に支店を置く。"])
    assert sorted(row["blanks"][0]["hint"]) == sorted(["葛\U000e0100", "城", "市"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("住所__、空欄2=不明|摘要{text}の書類を信用金庫に出す。", "looks_like_a_marker"),
        ("おお、はい。９８７６５。", "nothing_to_blank"),
        ("預金者は他の預金者を知らない。", "nothing_to_blank"),
        ("それはヒントになるはずだ。", "nothing_to_blank"),
    ],
)
def test_a_passage_without_a_fair_blank_gives_no_row_and_is_counted(text, reason):
    rows, drops = tasks([text])
    assert (rows, drops[reason]) == ([], 1)


@pytest.mark.parametrize("choice", CHOICES)
def test_draws_are_different_layouts_and_more_draws_keep_the_earlier_ones(choice):
    few, many = (tasks(TEXTS, draws=draws, blank_choice=choice)[0] for draws in (2, 5))
    assert [row for row in many if row["draw"] < 2] == few
    assert len({(row["passage_id"], row["completion"]) for row in many}) == len(many) > 3 * len(TEXTS)


def test_draws_that_a_passage_cannot_give_are_counted():
    rows, drops = tasks(["国は、常に保険契約者を守るものとする。"], draws=4)
    assert (len(rows), drops["no_fresh_layout"]) == (1, 3)


def test_a_row_depends_on_the_seed_and_not_on_its_neighbours():
    assert tasks(TEXTS)[0] == tasks(TEXTS[::-1])[0][::-1] != tasks(TEXTS, seed=1)[0]


def test_a_continuation_is_the_next_whole_sentences_within_the_limit():
    a, b, c, d = "甲" * 9 + "。", "乙" * 58 + "だ。", "丙" * 38 + "だ。", "丁" * 99 + "だ。"
    rows = [tasks([a + b + c + d], "continuation", seed=seed)[0][0] for seed in range(12)]
    assert {(row["prompt"].split("本文: ")[1], row["completion"]) for row in rows} == {(a, b + c), (a + b, c)}


@pytest.mark.parametrize("text", ["一つの文だけでは続きを作れない。", "（営業の免許）\n銀行業には免許が要る。"])
def test_one_sentence_gives_no_continuation(text):
    rows, drops = tasks([text], "continuation")
    assert (rows, drops["no_continuation"]) == ([], 1)


@pytest.mark.parametrize(
    ("reply", "valid", "correct"),
    [
        ("空欄1=預金者|空欄2=金融庁", True, [True, True]),
        (" 空欄1=金預者|空欄2=金融庁\n", True, [False, True]),
        ("空欄1=預金者", False, [False, False]),
        ("空欄2=金融庁|空欄1=預金者", False, [False, False]),
        ("答えは空欄1=預金者|空欄2=金融庁", False, [False, False]),
        ("空欄1=預金者|空欄2=", False, [False, False]),
        ("", False, [False, False]),
    ],
)
def test_grading_is_strict_about_the_format(reply, valid, correct):
    assert grade(reply, ["預金者", "金融庁"]) == (valid, correct)
