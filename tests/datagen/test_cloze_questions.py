"""The terms of long sentences, asked as gaps in quotations."""

import re
from collections import Counter

import pytest

from datagen.questions.questioner import Questioner
from datagen.tasks.noisy_questions import QuestionNoise

LONG = "同じ番号を持つ区画が続くことがあるが、営業所によっては区画番号に補助記号を付けて対処するケースもあるという。"
QUOTED = re.compile("(?:(.*)で、)?「(.*)〇〇(.*)」の〇〇は(.+?)(?:？|か。|ですか？)")


def clozes(*bodies, heading="区画管理\n"):
    questioner = Questioner({at: (heading + each, len(heading), "") for at, each in enumerate(bodies)})
    return [(QUOTED.fullmatch(q), a) for q, a in questioner.trained(0, 200, seed=0) if "〇〇" in q]


def test_a_term_that_the_rules_pass_over_is_asked_with_its_subject():
    found = {(each[1], each[2], each[3], each[4], answer) for each, answer in clozes(LONG)}
    assert ("区画管理", "営業所によっては区画番号に", "を付けて対処する", "何", "補助記号") in found


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace("営業所", "「甲区画」を持つ（仮称）営業所"),
        "臨時窓口の設置は利用者への便宜であって、1990年代以降、夜間金庫や自動貸出機と補い合いながら少しずつ広がったらしい。",
    ],
)
def test_a_quotation_with_its_answer_is_the_texts_own_and_never_holds_the_answer(text):
    found = clozes(text)
    assert found
    for each, answer in found:
        quoted = re.sub("[「」]", "", each[2] + answer + each[3])
        assert quoted in re.sub("[「」]|（.*?）", "", text)
        assert answer not in each[0]
        assert each[0].count("「") == each[0].count("」")


def test_a_gap_that_another_passage_fills_otherwise_is_not_asked():
    assert "補助記号" not in {answer for _, answer in clozes(LONG, LONG.replace("補助記号", "識別色"))}


def test_a_short_sentence_beside_a_fact_a_banned_act_and_a_statute_get_none():
    assert not clozes("点検は東棟で行う。いわば記号つきの区画番号や旧式台帳など。")
    act = LONG.replace("もあるという", "を作ること")
    assert clozes(act) and not clozes(act, heading="禁止事項\n")
    assert not clozes(LONG, heading="区画管理法\n第一条\n")


def test_a_masked_name_is_never_quoted():
    found = clozes(LONG.replace("営業所", "〔氏名〕の営業所"))
    assert found and not [each for each, answer in found if "氏名" in each[0] + answer]


def test_a_short_sentence_is_quoted_where_its_passage_has_no_fact():
    assert {answer for _, answer in clozes("いわば記号つきの区画番号や旧式台帳など。")} >= {"区画番号", "旧式台帳"}


def test_under_noise_the_question_word_mostly_stands_in_the_gap():
    [prompt] = [each[0] for each, _ in clozes(LONG) if each.group(2, 3) == ("区画番号に", "を付けて対処する")]
    row, noisy = {"prompt": prompt, "completion": "補助記号", "text": LONG, "draw": 0}, QuestionNoise(1, ["朝の散歩。"])
    found = Counter(noisy(row | {"id": str(at)}) for at in range(100))
    assert set(found) == {prompt, "区画管理で、区画番号に何を付けて対処する？"}
    assert found[prompt] < 30


@pytest.mark.parametrize(
    "text",
    [
        "申請書の宛名欄には〇〇株式会社御中と記入し、経理部の担当窓口へ月末の最終営業日までに原本を提出してください。",
        "パスワードを付箋に書いてモニターに貼り付けたり、共有フォルダに平文で保存したりすることは、固く禁止されています。",
        "従業員が取引先の担当者から商品券や高額な贈答品を受け取って、私的な用途に充てることは認められない。",
        "以下の行為は禁止する。\n・業務用端末に情報管理者の許可なく私物のソフトウェアをインストールして使用する行為",
    ],
)
def test_a_ban_and_a_text_with_a_gap_of_its_own_are_never_quoted(text):
    assert not clozes(text)


@pytest.mark.parametrize(
    "text",
    [
        "宿泊を伴う国内出張の日当は、部長級の社員については3,000円、課長級の社員については2,500円、一般社員については2,000円とする。",
        LONG.replace("営業所", "03-1234-5678の営業所"),
    ],
)
def test_a_quotation_is_never_reworded_nor_cut_within_a_number(text):
    quoted = [each[2] + answer + each[3] for each, answer in clozes(text)]
    assert quoted and all(
        each in text and not each.endswith("-") and not each.startswith(("1234", "5678")) for each in quoted
    )
