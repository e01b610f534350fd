import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import Block, Record
from datagen.corpus.excerpts import excerpts
from datagen.corpus.passages import make_passages
from datagen.tally import Tally

DEFINED = "（市内に住所を有し、かつ、第三条の登録を受けた者であつて規則で定めるものをいう。）"
EXCEPTED = "（災害その他やむを得ない事由により市長が休館を決めた日の属する月に係るものを除く。）"
WITH_ASIDES = f"利用者{DEFINED}は、毎月末日までに、使用料{EXCEPTED}を納めなければならない。"
WITH_CLAUSES = (
    "管理者は、利用者が設備を壊し、又は他の利用者に迷惑をかけたときは、その理由を記した書面を本人に交付し、"
    "弁明の機会を与えた上で、一、〇〇〇円以下の違約金を求め、期間を定めて利用を止めることができる。"
)


def texts(sentence, room):
    return [each.text for each in excerpts(sentence, room)]


def passages(record, **options):
    tally = Tally()
    made = list(make_passages(record, "a.txt", CorpusConfig(**options), tally))
    assert tally.counts["characters"] == sum(each.characters for each in made) + tally.characters.total()
    return made, dict(tally.drops)


def test_long_brackets_are_taken_out_and_an_exception_stays_visible():
    assert texts(WITH_ASIDES, 70) == [
        "利用者（〔…〕）は、毎月末日までに、使用料（〔…〕を除く。）を納めなければならない。",
        f"利用者{DEFINED}〔…〕",
        f"利用者（〔…〕）は、〔…〕使用料{EXCEPTED}〔…〕",
    ]


def test_each_clause_has_the_subject_and_no_number_is_cut():
    found = texts(WITH_CLAUSES, 70)
    assert len(found) > 1 and all(each.startswith("管理者は、") and "〔…〕" in each for each in found)
    assert "ときは、" in found[-1] and any("一、〇〇〇円" in each for each in found)


def test_a_later_subject_is_not_replaced_by_the_first():
    sentence = "市は、" + "施設を整え、" * 9 + "利用者は、" + "規則を守り、" * 12 + "料金を納める。"
    assert "利用者は、" in texts(sentence, 60)[-1]


def test_replaced_words_keep_their_article_and_their_replacement():
    pairs = [f"「第{number}会議室」とあるのは「第{number}集会室」と、" for number in range(8)]
    found = texts(f"この場合において、第五条中{''.join(pairs)}読み替えるものとする。", 80)
    assert all("第五条中" in each for each in found) and all(pair in "".join(found) for pair in pairs)


def test_each_part_of_a_list_of_provisions_has_their_date():
    found = texts(
        "".join(f"第{number}条の改正規定、" for number in range(30)) + "別表の改正規定は、四月一日から施行する。", 100
    )
    assert len(found) > 2 and all(each.endswith("の改正規定は、四月一日から施行する。") for each in found)


def test_excerpts_stand_below_their_headings_and_apart_from_whole_sentences():
    before, after = "会館は午前九時に開く。", "ただし、市長は免除できる。"
    made, drops = passages(Record(f"第九条\n{before}{WITH_ASIDES}{after}"), max_chars=80)
    assert [each.text for each in made] == [f"第九条\n{each}" for each in (before, *texts(WITH_ASIDES, 76), after)]
    assert not drops


PARTS = [
    "市は、",
    "必要なときは、",
    "届け出て、",
    "及び",
    "第二十条の三",
    "（",
    "）",
    "「",
    "」",
    "を除く。",
    "　",
    DEFINED,
]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PARTS), min_size=15, max_size=60), st.integers(20, 120))
def test_excerpts_fit_and_hold_the_whole_sentence_and_nothing_else(parts, room):
    sentence = "".join(parts) + "とする。"
    found = excerpts(sentence, room)
    for text, _ in found:
        assert len(text) <= room and re.fullmatch(".+?".join(map(re.escape, text.split("〔…〕"))), sentence)
    own = sum(len(text.replace("　", "")) - added for text, added in found)
    assert not found or own == len(sentence.replace("　", ""))


@pytest.mark.parametrize(
    ("blocks", "kept"),
    [
        ([("heading", "年齢\ufffd75歳"), ("paragraph", "量を半分にする。")], ["量を半分にする。"]),
        ([("above", "年齢\ufffd75歳"), ("paragraph", "量を半分にする。")], ["量を半分にする。"]),
        ([("row", "薬：\ufffd、用法：朝に飲む。二錠までとする。")], []),
        ([("item", "・50\ufffdg"), ("item", "・水で飲む")], ["・水で飲む"]),
        ([("question", "50\ufffdgで足りますか？"), ("answer", "はい、足ります。")], []),
        ([("question", "量は？"), ("answer", "50\ufffdgです。朝に飲みます。")], ["量は？\n朝に飲みます。"]),
        ([("paragraph", WITH_CLAUSES * 4 + "\ufffd"), ("item", "・水で飲む")], None),
    ],
)
def test_no_passage_or_pair_has_an_unreadable_sign(blocks, kept):
    made, drops = passages(Record.of(Block(*each) for each in blocks), min_chars=1, max_chars=80)
    assert "\ufffd" not in "".join(each.text for each in made) and not any(each.pairs for each in made)
    assert kept is None or [each.text for each in made] == kept
    assert "unreadable" in drops or blocks[0][0] == "above"
