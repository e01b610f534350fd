"""The grader of free answers, on cases worked out by hand."""

import pytest

from datagen.answers import Grade, grade, holds, longest_reply, normalized

FAQ = "通帳と届出印を持って窓口へお越しください。手数料は1,100円で、当日は受け取れません。"

RIGHT = [
    ("1,320円", "1320円"),
    ("１，３２０ 円です。", "1,320円"),
    ("千三百二十円", "1,320円"),
    ("1,500,000円", "150万円"),
    ("1億2000万円", "一億二千万円"),
    ("二〇二四年", "2024年"),
    ("1.50％", "1.5%"),
    ("5パーセント", "5%"),
    ("3ヶ月", "三箇月"),
    ("10日", "10日間"),
    ("3カ月", "3か月"),
    ("ａｔｍ", "ATM"),
    ("NewYork", "New York"),
    ("「青嵐票」である。", "青嵐票"),
    ("答え：青嵐票", "青嵐票"),
    ("青嵐票を出します。", "青嵐票"),
    ("青嵐票と呼ぶ", "青嵐票"),
    ("7日以内", "7日"),
    ("監査部", "監査部です。"),
    ("ジョン スミス", "ジョン・スミス"),
    ("通帳、印鑑", "通帳、印鑑"),
    ("できない", "できない"),
    ("できます", "できる"),
    ("できる。", "できます。"),
    ("はい、できます。", "はい、できる"),
    ("できません。", "できない"),
    ("書かない", "書きません"),
    ("ありません", "ない"),
    ("窓口に提出します", "窓口に提出する"),
    ("持ち帰ります", "持ち帰る"),
    ("箱を開きます", "箱を開く"),
    ("無効になります", "無効になる"),
    ("終わりました", "終わった"),
    ("7人まで", "7人"),
    ("○。", "○"),
    ("通帳と届出印を持って窓口に来てください。手数料は1100円で、当日は受け取れません。", FAQ),
]
WRONG = [
    ("", "青嵐票"),
    ("青嵐", "青嵐票"),
    ("1320円", "320円"),
    ("1,320円", "320円"),
    ("千三百二十円", "三百二十円"),
    ("1.5%", "5%"),
    ("15%", "1.5%"),
    ("-5度", "5度"),
    ("50万円", "50"),
    ("1、2", "12"),
    ("ATM", "AT"),
    ("×", "○"),
    ("青嵐票ではありません。", "青嵐票"),
    ("青嵐票ではない", "青嵐票"),
    ("青嵐票以外", "青嵐票"),
    ("非課税", "課税"),
    ("副部長", "部長"),
    ("東京都", "京都"),
    ("1時間", "1時"),
    ("部長代理", "部長"),
    ("総務部長", "総務部"),
    ("高血圧", "血圧"),
    ("2年半", "2年"),
    ("7日以上", "7日"),
    ("7日未満です", "7日"),
    ("3万円超", "3万円"),
    ("4月1日以降", "4月1日"),
    ("7日以上", "7日以内"),
    ("できません", "できる"),
    ("できます", "できない"),
    ("できる", "できません"),
    ("書けます", "書く"),
    ("あります", "ない"),
    (FAQ.replace("円で", "円以上で"), FAQ),
    ("青嵐票、白樺票", "青嵐票"),
    ("白樺票青嵐票", "青嵐票"),
    ("東京か大阪", "東京"),
    ("東京か大阪", "大阪"),
    ("東京 大阪", "東京"),
    ("大阪 東京", "東京"),
    ("東京です。大阪です。", "東京"),
    ("7日8日", "7日"),
    ("青嵐票青嵐票青嵐票", "青嵐票"),
    ("霧鯨灯器では青嵐票を遠方出張の前に出す。", "青嵐票"),
    (FAQ.replace("1,100", "1,650"), FAQ),
    (FAQ.replace("ません", "ます"), FAQ),
    (FAQ + "なお、代理の方が来店される場合には、委任状と本人確認書類も必要になります。", FAQ),
]


@pytest.mark.parametrize(("reply", "answer"), RIGHT)
def test_a_right_reply(reply, answer):
    assert grade(reply, [answer]).right
    assert len(reply) <= longest_reply([answer])


@pytest.mark.parametrize(("reply", "answer"), WRONG)
def test_a_wrong_reply(reply, answer):
    assert not grade(reply, [answer]).right


def test_a_reply_may_repeat_the_subject_of_its_question():
    reply, question = "通帳の再発行手数料は、1,650円です。", "通帳の再発行手数料は？"
    assert grade(reply, ["1,650円"], question) == Grade(True, 1.0)
    assert len(reply) <= longest_reply(["1,650円"], question)
    assert not grade(reply, ["1,650円"]).right
    assert not grade(reply, ["1,650円"], "カードの再発行手数料は？").right


@pytest.mark.parametrize(
    ("question", "passage", "right", "wrong"),
    [
        ("期限は？", "届は7日以内に出す。", ["7日", "7日以内", "7日まで"], ["7日以上", "7日後"]),
        ("診断書が要る欠勤は？", "七日以上休む者は診断書を出す。", ["7日", "7日以上"], ["7日以内", "7日未満"]),
        ("何日以上休むと要る？", "", ["7日以上"], ["7日以内"]),
        ("間隔は？", "7日ごとに見直す。17日以上は空けない。", ["7日おき"], ["7日前", "7日以上"]),
        ("最長は？", "7日を超えてはならない。", ["7日以内"], ["7日超"]),
        ("3万円以上なら何日かかる？", "", ["7日"], ["7日以上"]),
    ],
)
def test_a_bound_is_right_where_the_question_or_the_passage_has_it(question, passage, right, wrong):
    assert [reply for reply in right + wrong if grade(reply, ["7日"], question, passage).right] == right


def test_a_copy_is_wrong_even_if_the_question_was_made_from_it():
    sentence = "白樺票は備品廃棄のときに使う書類である。"
    assert not grade(sentence, ["備品廃棄"], "白樺票は何のときに使う書類であるか。").right
    assert not grade(sentence, ["白樺票"], "何は備品廃棄のときに使う書類であるか。").right
    assert not grade("東京と大阪のどちら", ["東京"], "本店は東京と大阪のどちら？").right


def test_f1_counts_characters_against_the_closest_reference():
    # 統, 括 and 部 are shared, of 5 characters and 7.
    assert grade("事務統括部", ["リスク管理室", "営業企画統括部"]) == Grade(False, 2 * 3 / (5 + 7))
    assert grade("監査部です。", ["内部監査室", "監査部"]) == Grade(True, 1.0)
    assert grade("はい", ["監査部"]) == Grade(False, 0.0)


def test_where_the_documents_do_not_say_only_declining_is_right():
    assert grade("資料には記載がありません。", []) == grade("わかりません", []) == Grade(True, 1.0)
    assert grade("1,320円", []) == grade("", []) == Grade(False, 0.0)
    assert not grade("わかりません", ["1,320円"]).right


def test_normalizing_and_finding():
    assert normalized("ＡＴＭで 五万円 は？") == normalized("atmで50,000円は") == "atmで50000円は"
    assert holds("組戻手数料は千三百二十円とする。", "1,320円")
    assert not holds("組戻手数料は1,320円とする。", "320円")
