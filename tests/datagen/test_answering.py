"""Retrieval, the kinds of question, and answers on passages that no weight was fitted to."""

import itertools
import re

import bm25s
import pytest

from datagen.answering import question
from datagen.answering.answer import Answer, answer, choose
from datagen.answering.ranking import Candidate, Index, Passage, Shortlist
from datagen.answering.retrieval import Retriever
from datagen.answering.sheet import Query, read_queries, score
from datagen.benchmarks.items import File
from datagen.errors import UserError

TEXTS = [
    "図書の貸出期間は14日とする。延長の手続きは司書が行う。",
    "自転車通勤をする者は駐輪許可証を庶務課へ提出する。登録料は600円である。",
    "会議室の鍵は受付で借りる。返却は18時までとする。",
    "料金表\n品目：製本、料金：450円、納期：3日。",
    "料金表\n品目：複写、料金：20円、納期：1日。",
    "ロッカーは共用できますか？\nいいえ、できません。1人に1台を割り当てます。",
]


@pytest.fixture(scope="module")
def index():
    def starts(text):
        return (text.find("\n") + 1, *(each.end() for each in re.finditer("。(?=.)", text)))

    return Index.of([Passage(str(at), f"file{at}.pdf#page=2", text, starts(text)) for at, text in enumerate(TEXTS)])


def test_scores_are_those_of_bm25s_on_the_same_terms():
    texts = ["甲乙 甲", "乙丙", "丁", "", "丙 丙 丙 戊"]
    plain = bm25s.BM25(k1=1.2, b=0.5)
    plain.index(
        [["甲", "甲乙", "乙", "甲"], ["乙", "乙丙", "丙"], ["丁"], [], ["丙"] * 3 + ["戊"]], show_progress=False
    )
    expected = {at: each for at, each in enumerate(plain.get_scores(["乙", "乙丙", "丙"])) if each}
    assert dict(Retriever.of(texts).closest("乙丙", 9)) == pytest.approx(expected)


def test_width_and_case_make_no_difference():
    assert [hit.at for hit in Retriever.of(["窓口", "ＡＴＭ"]).closest("atm", 2)] == [1]


@pytest.mark.parametrize(
    ("asked", "kind", "unit"),
    [
        ("日当はいつもらえるの？", "time", ""),
        ("いつも使う棚は何段階ありますか", "amount", "段階"),
        ("すみません、手数料を教えてください。", "money", ""),
        ("どなたが承認しますか", "person", ""),
        ("解約できますか？", "whether", ""),
        ("倉庫の広さを教えてください。", "amount", ""),
        ("使える補助はありますか", "thing", ""),
        ("何度も間違えたら誰に言うの？", "person", ""),
    ],
)
def test_the_kind_of_question(asked, kind, unit):
    assert (question.parse(asked).kind, question.parse(asked).unit) == (kind, unit)


@pytest.mark.parametrize(
    ("asked", "expected", "at"),
    [
        ("図書は何日借りられますか？", "14日", 0),
        ("貸出の延長は誰がやってくれるの？", "司書", 0),
        ("自転車で通勤したいのですが、許可証はどこに出せばいいですか。", "庶務課", 1),
        ("昨日から卒論の準備で忙しいんだけど、図書って何日くらい借りていられるの？", "14日", 0),
        ("製本の料金はいくら？", "450円", 3),
        ("複写の納期は何日ですか", "1日", 4),
        ("ロッカーは共用できますか", "いいえ、できません。1人に1台を割り当てます。", 5),
    ],
)
def test_an_answer_is_a_span_of_the_passage_that_it_cites(index, asked, expected, at):
    [found] = answer(index, [asked])
    assert (found.answer, found.source, found.passage) == (expected, f"file{at}.pdf#page=2", TEXTS[at])
    assert found.answer in found.sentence and found.sentence in found.passage


@pytest.mark.parametrize(
    "asked",
    [
        "富士山の高さは？",
        "会議室の定員は何人ですか。",
        "翻訳の料金はいくら？",
        "",
        "？",
        "何",
        "\0\ud800",
        "あ" * 10**5,
    ],
    ids=range(8),
)
def test_it_declines(index, asked):
    assert answer(index, [asked]) == [Answer(asked)]


@pytest.mark.parametrize(
    "bands",
    [("1万円未満", "1万円以上5万円未満", "5万円以上"), ("9,999円以下", "10,000円～49,999円", "49,999円超")],
    ids=["万", "digits"],
)
@pytest.mark.parametrize("layout", ["rows", "passages", "columns"])
def test_a_table_gives_the_fee_whose_range_holds_the_amount(bands, layout):
    pairs = list(zip(bands, (700, 400, 150), strict=True))
    rows = [f"購入額：{band}、送料：{fee}円。\n" for band, fee in pairs]
    across = "区分：購入額ごとの送料、" + "、".join(f"{band}：{fee}円" for band, fee in pairs) + "。"
    made = []
    for own in {"rows": [rows], "passages": [[each] for each in rows], "columns": [[across]]}[layout]:
        starts = itertools.accumulate(map(len, own[:-1]), initial=4)
        made.append(Passage(own[0], "a.xlsx", "送料表\n" + "".join(own).strip(), tuple(starts)))
    table = Index.of([*made, *(Passage(each, "b.txt", each) for each in TEXTS[:3])])
    fees = {"9999円": 700, "1万円": 400, "３万５千円": 400, "五万円": 150, "120,000円": 150}
    fees |= dict(pairs)
    found = answer(table, [f"購入額が{each}のときの送料はいくらですか。" for each in fees])
    assert [each.answer for each in found] == [f"{each}円" for each in fees.values()]


def test_a_reader_is_asked_only_about_close_rivals_of_questions_that_have_an_answer():
    def listed(question, scores, confidence=1):
        passage = Passage("id", "file", "甲乙丙")
        return Shortlist(
            question,
            [Candidate(each[0], "", passage, each[1]) for each in zip("甲乙丙", scores, strict=True)],
            confidence,
        )

    def reader(lists):
        assert [(each.question, len(each.candidates)) for each in lists] == [("close", 2)]
        return [[0, 1.5]]

    lists = [listed("unsaid", [0, -1, -2], -1), listed("clear", [0, -4, -5]), listed("close", [0, -1, -4])]
    assert [each.answer for each in choose(lists, reader)] == [None, "甲", "乙"]


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("q.txt", "\ufeffいつ、どこ?\r\n\r\n誰?\r\n", [None, None]),
        ("q.csv", "いつ、どこ?\n誰?\n", [None, None]),
        ("q.csv", "一覧\nNo,質問\n1,いつ、どこ?\n2,誰?\n", [None, None]),
        ("q.csv", "質問,正解\nいつ、どこ?,本店\n誰?,\n", [("本店",), None]),
        ("q.tsv", "質問\t正解\nいつ、どこ?\t本店\n誰?\t記載なし\n", [("本店",), ()]),
        ("q.jsonl", '{"question": "いつ、どこ?"}\n{"question": "誰?", "answers": []}', [None, ()]),
    ],
)
def test_files_of_questions(name, text, answers):
    assert read_queries(File(name, text.encode())) == list(map(Query, ["いつ、どこ?", "誰?"], answers))


def test_a_file_in_another_encoding_is_refused_until_that_is_named():
    file = File("q.csv", "質問\n誰?".encode("cp932"))
    with pytest.raises(UserError, match="--encoding"):
        read_queries(file)
    assert read_queries(file, "cp932") == [Query("誰?")]


def test_wrong_answers_are_counted_apart_from_declined_ones():
    queries = [*[Query("?", ("320円",))] * 4, Query("?", ()), Query("?")]
    given = [Answer("?", "３２０円", passage="320円"), Answer("?", "1320円", passage="1320円"), *[Answer("?")] * 4]
    assert score(queries, given) == (
        "4 question(s) with an answer: right 1 (25%), wrong 1 (25%), declined 2 (50%), right source 1 (25%)\n"
        "1 question(s) that the documents do not answer: declined 1 (100%), answered wrongly 0 (0%)"
    )
