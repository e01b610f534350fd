"""The blanks of `--blank-choice informative`."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datagen.api import UserError, tasks_from_text
from datagen.tasks import rarity
from datagen.tasks.informative import ACRONYM, AMOUNT, WORD
from datagen.tasks.words import find_words
from tests.datagen.test_tasks import check_blank_row, tasks

HANDBOOK = Path(__file__).parents[2] / "workflows/recipes/handbook/handbook.jsonl"
RULE = "パスワードは12文字以上とし、その後は90日ごとに変更する。"
NAMES = [f"{first}{second}ルモ" for first in "カキクケコサシスセソ" for second in "ガギグゲゴ"]


def found(text, kind):
    [words] = find_words([text], shortest=3, informative=True)
    return [text[word.start : word.end] for word in words if word.kind == kind]


def answers(rows):
    return Counter(blank["answer"] for row in rows for blank in row["blanks"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RULE, ["12文字", "90日"]),
        ("手数料は880円、上限は1,000万円、金利は年3.5%とする。", ["880円", "1,000万円", "3.5%"]),
        ("資本金は二十億円以上とし、百分の五十を超えてはならない。", ["二十億円", "百分の五十"]),
        (
            "2024年4月1日の9時30分から3営業日以内、又は六箇月のうちに出す。",
            ["2024年4月1日", "9時30分", "3営業日", "六箇月"],
        ),
        ("３．５ｍｇ／ｋｇを1日3回、1人あたり2個まで使う。", ["３．５ｍｇ／ｋｇ", "3回", "2個"]),
        ("昭和五十七年四月一日から一年とする。", ["五十七年四月一日", "一年"]),
        ("64項目の基準がある。", ["64項目"]),
        ("十分な注意で一部の三角関数を一般に用い、数十人が一生涯続けた。", []),
    ],
)
def test_an_amount_is_a_number_with_its_unit(text, expected):
    assert found(text, AMOUNT) == expected


@pytest.mark.parametrize(
    "text",
    [
        "第二十一条第三項第一号の二及び第21条の2を見よ。",
        "平成十七年法律第八十六号を見よ。",
        "同法二十一条と前三条、別表1、図2、第3章、第2四半期を見よ。",
        "お客さまは速やかに、ただし書により定期的に、その見込みを届ける。",
    ],
)
def test_references_and_words_of_any_text_are_no_answers(text):
    assert find_words([text], shortest=3, informative=True) == [[]]


@given(st.integers(1, 999), st.sampled_from("条項号章"), st.sampled_from(["", "の2", "の二"]), st.booleans())
def test_no_reference_is_an_answer(number, unit, branch, in_kanji):
    figures = str(number).translate(str.maketrans("0123456789", "十一二三四五六七八九")) if in_kanji else number
    assert not answers(tasks_from_text(f"これは、第{figures}{unit}{branch}の定めによるものとする。"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("事故はCSIRTに報告し、ISO27001に従う。", ["CSIRT", "ISO27001"]),
        ("ＰＤ－Ｌ１とＨｂＡ１ｃを測った。", ["ＰＤ－Ｌ１", "ＨｂＡ１ｃ"]),
        ("The BankのPCでhttps://example.com/ABC のIII期とIgE1238Uを見る。", []),
    ],
)
def test_acronyms(text, expected):
    assert found(text, ACRONYM) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("各営業所の子会社等は、施行日以後に届け出る。", ["営業所", "子会社", "施行日"]),
        ("フロセミドとスピロノラクトン、ハヴィクを使う。", ["フロセミド", "スピロノラクトン", "ハヴィク"]),
        ("入院時提供された常食を、組織学的に見て、市民病院受診した。", ["市民病院"]),
        ("うつ病にはがん保険が監督上必要だ。", ["うつ病", "がん保険"]),
    ],
)
def test_a_compound_is_whole_and_without_its_grammar(text, expected):
    assert found(text, WORD) == expected


def test_a_withheld_hint_tells_only_the_length():
    [row] = tasks_from_text("事故はCSIRTに、遅くとも30分以内に知らせる。", min_blanks=2)
    assert row["prompt"].splitlines()[1:] == [
        "空欄1 (5文字) =?????",
        "空欄2 (3文字) =???",
        "本文: 事故は__に、遅くとも__以内に知らせる。",
    ]
    assert row["completion"] == "空欄1=CSIRT|空欄2=30分"
    assert [blank["hint"] for blank in row["blanks"]] == [["_"] * 5, ["_"] * 3]


def test_an_amount_is_not_read_off_the_length_of_a_hint():
    assert not answers(tasks_from_text("その名は、いつも3文字にしておくこと。"))


@pytest.mark.parametrize("term", ["880円", "月880円"])
def test_a_term_with_an_amount_comes_first_and_keeps_its_figures_back(term):
    for seed in range(5):
        [row] = tasks_from_text("定期便の手数料は月880円で、90日ごとに払う。", terms=[term], max_blanks=1, seed=seed)
        assert (row["completion"], "8" in row["prompt"]) == (f"空欄1={term}", False)


def test_the_papers_choice_has_no_amounts():
    assert set(answers(tasks_from_text(RULE, draws=5, blank_choice="paper"))) == {"パスワード"}
    with pytest.raises(UserError, match="takes informative, paper, not 'rare'"):
        tasks_from_text(RULE, blank_choice="rare")


@pytest.mark.parametrize("seed", range(5))
def test_draws_go_through_every_word_before_any_comes_again(seed):
    rows = tasks_from_text(RULE, draws=3, max_blanks=1, seed=seed)
    assert answers(rows) == {"パスワード": 1, "12文字": 1, "90日": 1}


def test_eight_draws_cover_the_handbooks_amounts_and_names():
    texts = [json.loads(line)["text"] for line in HANDBOOK.read_text("utf-8").splitlines()]
    rows, _ = tasks(texts, draws=8)
    assert {"青嵐票", "8400円", "14か月", "7人", "260キロ", "64項目", "KZV", "ハヴィク"} <= set(answers(rows))
    for row in rows:
        check_blank_row(row)


def test_a_word_of_every_passage_is_an_answer_only_where_there_is_least_else():
    rich = [f"内閣総理大臣は、必ずその{name}を置くものとする。" for name in NAMES]
    poor = [f"内閣総理大臣は、これを{verb}ものとする。" for verb in ("置く", "見る", "出す", "使う", "作る", "送る")]
    rows, drops = tasks(rich + poor, draws=3)
    assert answers(rows) == {"内閣総理大臣": 4, **dict.fromkeys(NAMES, 1)}
    assert all(row["text"] in poor for row in rows if "内閣総理大臣" in row["completion"])
    assert drops["only_common_words"] == 2


def test_a_rare_word_comes_before_one_that_recurs():
    texts = [f"監督官庁は、必ずその{name}を置くものとする。" for name in NAMES[:4]]
    counts = sum((answers(tasks(texts, max_blanks=1, seed=seed)[0]) for seed in range(100)), Counter())
    assert counts["監督官庁"] / 400 == pytest.approx(1 / 5, abs=0.06)  # its weight is 1/4 against 1


def test_a_word_outside_the_sample_counts_as_rare_and_a_common_one_is_still_rationed(monkeypatch):
    monkeypatch.setattr(rarity, "SAMPLE_PASSAGES", 25)
    counts = answers(tasks([f"内閣総理大臣は、必ずその{name}を置くものとする。" for name in NAMES], draws=3)[0])
    assert set(NAMES) <= set(counts)
    assert len({*counts} - {*NAMES}) == 1
    assert counts["内閣総理大臣"] < len(NAMES)
