"""Questions from prose in other styles than a rule book's."""

import pytest

from datagen.questions import styles
from datagen.questions.questioner import Questioner


def pairs_of(text, count):
    return Questioner({0: (text, 0, "")}).trained(0, count, seed=0)


def asked(text):
    found = {}
    for question, answer in pairs_of(text, 200):
        found.setdefault(answer, set()).add(question.rstrip("？。"))
    return found


PLAIN = [
    ("箱を運ぶこと", "箱を運ぶ"),
    ("箱を運べ", "箱を運ぶ"),
    ("箱を捨てろ", "箱を捨てる"),
    ("箱を運びましょう", "箱を運びます"),
    ("箱を運んでほしい", "箱を運んでください"),
    ("箱を運ぶべきだ", "箱を運ぶ"),
    ("箱を運んでかまわない", "箱を運んでもよい"),
    ("点検は毎朝行ってください", "点検は毎朝行う"),
    ("倉庫へ行ってください", "倉庫へ行ってください"),
    ("手袋を着用のこと", "手袋を着用する"),
    ("倉庫に入らないこと", "倉庫に入ってはいけない"),
    ("箱を運ぶな", "箱を運んではいけない"),
    ("窓を開けないでくださいね", "窓を開けてはいけない"),
    ("鍵をお預かりいたします", "鍵を預かります"),
    ("鍵をお渡ししています", "鍵を渡しています"),
    ("浴場をご利用いただけます", "浴場を利用できます"),
    ("浴場はお使いになれません", "浴場は使うことができません"),
    ("料金は500円でございます", "料金は500円であります"),
    ("不良品は赤い箱へ", "不良品は赤い箱へ持っていく"),
    ("不明点は総務課まで", "不明点は総務課へ連絡する"),
    ("固定には針金ではなく麻縄を使う", "固定には麻縄を使う"),
    # These are no orders.
    ("問い合わせは5時まで", "問い合わせは5時まで"),
    ("棚卸とは在庫を数えること", "棚卸とは在庫を数えること"),
    ("研修の目的は事故を防ぐこと", "研修の目的は事故を防ぐこと"),
    ("原因は老朽化であろう", "原因は老朽化であろう"),
]


@pytest.mark.parametrize(("written", "plain"), PLAIN, ids=range(len(PLAIN)))
def test_a_sentence_is_read_as_a_plain_statement(written, plain):
    assert styles.plain(written) == plain


ASKED = [
    ("濡れた傘は青い籠へ入れること。", "濡れた傘はどこへ入れますか", "青い籠"),
    ("申込書は市民課へお出しください。", "申込書はどこへ出せばいい", "市民課"),
    ("仮眠には和室を使ってよい。", "仮眠にはどこを使ってもよいですか", "和室"),
    ("電池は充電棚ピコラスで交換してください。", "電池は何という充電棚で交換しますか", "ピコラス"),
    ("電池は充電棚ピコラスで交換してください。", "電池はどこで交換しますか", "ピコラス"),
    ("重量物には補助具のクレモフを使う。", "重量物には何という補助具を使いますか", "クレモフ"),
    ("検体は保冷庫「こもれび」へ入れる。", "検体を入れる保冷庫は", "こもれび"),
    ("試料は冷凍庫シロクマで保管する。", "試料はどの冷凍庫で保管しますか", "シロクマ"),
    ("異常は料理長の鴨志田に知らせる。", "異常は誰に知らせますか", "鴨志田"),
    ("砥石は流しの下に置く。", "砥石はどこに置きますか", "流しの下"),
    ("箱は紫の札を付けて倉庫へ運ぶ。", "箱は何色の札を付けて倉庫へ運びますか", "紫の札"),
    ("仮カードの色は紫。", "仮カードの色は何色ですか", "紫"),
    ("荷物の高さは130センチが限度だ。", "荷物の高さは何センチが限度ですか", "130センチ"),
    ("台車は倉庫にあり、借りられるのは140分までだ。", "台車について、借りられるのは何分までですか", "140分"),
    ("入場料は大人が500円、小人が200円だ。", "入場料は小人がいくらですか", "200円"),
    ("見本誌は著者に5冊、図書館に2冊送る。", "見本誌は著者に何冊、図書館に2冊送りますか", "5冊"),
    ("園児の昼寝は12時半から。", "園児の昼寝は何時からですか", "12時半"),
    ("故障は内線4718へ連絡する。", "故障は内線何番へ連絡しますか", "4718"),
    ("書類は給与係（内線218）へ出す。", "給与係の内線番号は", "218"),
    ("経費は精算システム（通称ラクダ）で申請する。", "精算システムの通称は", "ラクダ"),
    ("日時：5月9日。集合場所：正門前。", "集合場所はどこですか", "正門前"),
    ("北浜ダムは1963年に完成し、高さは88メートル。", "北浜ダムはいつ完成しましたか", "1963年"),
]


@pytest.mark.parametrize(("text", "question", "answer"), ASKED, ids=range(len(ASKED)))
def test_everyday_prose_is_asked(text, question, answer):
    assert question in asked(text)[answer]


NO_ANSWERS = [
    ("夜勤者には、基本給とは別に2350円が付く。", "基本給"),
    ("強風の日は、構内に警報笛が鳴る。", "構内"),
    ("廃パレットは裏庭へ運ぶ。回収は木曜に来る。", "回収"),
    ("貸出用の車いすは玄関へ戻す。", "貸出用"),
    ("搬入には倉庫シャッターを使う。", "シャッター"),
    ("固定には針金ではなく麻縄を使う。", "針金"),
]


@pytest.mark.parametrize(("text", "word"), NO_ANSWERS, ids=range(len(NO_ANSWERS)))
def test_what_nobody_would_ask_is_no_answer(text, word):
    assert (found := asked(text)) and word not in found


def test_a_count_is_never_asked_for_the_other_receiver():
    assert all("図書館" in each for each in asked("見本誌は著者に5冊、図書館に2冊送る。")["2冊"])


def test_each_term_is_in_some_of_a_facts_questions_and_not_in_all():
    pairs = pairs_of("夜勤者には、月末に梟火手当として2350円を支給する。", 12)
    questions = [question for question, answer in pairs if answer == "2350円"]
    for term in ("夜勤者", "月末", "梟火手当"):
        assert 0 < sum(term in each for each in questions) < len(questions)
