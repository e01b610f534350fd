import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from datagen.api import tasks_from_text
from datagen.corpus import faq
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import Record
from datagen.corpus.passages import make_passages
from datagen.errors import UserError
from datagen.questions import case_reports, held_back, refusals
from datagen.questions.lexicon import POINTER
from datagen.questions.parsing import parse
from datagen.questions.predicates import predicate_of
from datagen.questions.question_words import for_amount
from datagen.questions.questioner import Questioner
from datagen.quiz import items
from datagen.tally import Tally
from datagen.tasks import methods, rows
from datagen.tasks.config import TaskConfig

RECIPES = Path(__file__).parents[2] / "workflows/recipes"
FEES = "営業要領（{}年版）\n第2章 振込\n2.3 組戻し\n|組戻手数料は1件につき{}円とする。"


def questioner_of(*texts, source=""):
    """A bar parts a passage's context from its body."""
    return Questioner({at: (text.replace("|", ""), max(text.find("|"), 0), source) for at, text in enumerate(texts)})


def asked(*texts, source=""):
    """The first passage's questions, without their last mark, for each answer."""
    found = {}
    for question, answer in questioner_of(*texts, source=source).trained(0, 400, seed=0):
        found.setdefault(answer, set()).add(question.rstrip("？。"))
    return found


@pytest.fixture(scope="module")
def passages():
    files = [RECIPES / "handbook/handbook.jsonl", *sorted((RECIPES / "sample").glob("*.jsonl"))]
    texts = [json.loads(line)["text"] for file in files for line in file.read_text("utf-8").splitlines()[:44]]
    return [each for text in texts for each in make_passages(Record(text), "a.jsonl", PassageConfig(), Tally())]


def questions_of(passages, count, tally=None, **options):
    made = rows.make_tasks(passages, TaskConfig(questions=count, **options), tally or Tally()).tasks.to_pylist()
    return [row for row in made if row["task"] == "question"]


def as_stored(passages):
    return [
        items.Passage(each.passage_id, each.doc_id, each.source, each.text, (each.body_start,)) for each in passages
    ]


@pytest.mark.parametrize(
    ("written", "plain", "polite"),
    [
        ("書きます", "書く", "書きます"),
        ("行きました", "行った", "行きました"),
        ("読んだ", "読んだ", "読みました"),
        ("使えません", "使えない", "使えません"),
        ("返却せず", "返却しない", "返却しません"),
        ("呼ばれており", "呼ばれている", "呼ばれています"),
        ("行うものとする", "行う", "行います"),
        ("提出してください", "提出する", "提出します"),
        ("提出しなければならない", "提出しなければならない", "提出しなければなりません"),
        ("借りることができる", "借りることができる", "借りることができます"),
        ("ありません", "ない", "ありません"),
        ("高かった", "高かった", "高かったです"),
        ("必要だ", "必要である", "必要です"),
    ],
)
def test_a_predicate_has_a_plain_and_a_polite_form(written, plain, polite):
    predicate = predicate_of(parse(f"書類を{written}")[-1].words)
    assert (predicate.plain, predicate.polite) == (plain, polite)


@pytest.mark.parametrize(
    ("amount", "word"),
    [
        ("1,320円", "いくら"),
        ("5万円以上", "いくら以上"),
        ("17日以内", "何日以内"),
        ("3か月", "何か月"),
        ("9年ごと", "何年ごと"),
        ("1964年", "いつ"),
        ("昭和60年8月", "いつ"),
        ("9時から15時", "何時から何時"),
        ("三分の二", "どれくらい"),
        ("8つ", "いくつ"),
        ("二月以内", "何か月以内"),
    ],
)
def test_an_amount_is_asked_by_its_unit(amount, word):
    assert for_amount(amount).words[0] == word


def test_a_topic_passes_over_a_relative_clause():
    sentence = "手当は夜勤をした者に支払う"
    heads = [
        (sentence[each.start : each.end], sentence[each.head.start : each.head.end]) for each in parse(sentence)[:-1]
    ]
    assert heads == [("手当は", "支払う"), ("夜勤を", "した"), ("した", "者に"), ("者に", "支払う")]


def test_a_clause_is_asked_both_ways_and_in_many_forms():
    found = asked("健康診断は東会議室で行う。")
    assert set(found) == {"健康診断", "東会議室"}
    assert {"健康診断はどこで行いますか", "健康診断を行うのはどこですか", "健康診断を行う部屋は"} <= found["東会議室"]
    assert {"東会議室で行うのは何か", "東会議室では何を行うか"} <= found["健康診断"]


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("遅刻届は朝に出す。その控えは課長が保管する。", "遅刻届の控えは誰が保管するか", "課長"),
        ("遅刻届は朝に書く。本人はこれを総務課へ届ける。", "遅刻届をどこへ届けるか", "総務課"),
        ("夜勤手当は看守に支払う。月額は7300円とする。", "夜勤手当の月額はいくらですか", "7300円"),
        (
            "規程\n第2章 金庫室\n|暗証番号は90日ごとに変更する。点検は課長が行う。",
            "規程の金庫室について、点検は誰が行うか",
            "課長",
        ),
        ("時効とは、期間の経過で権利が消える制度をいう。", "期間の経過で権利が消える制度を何という", "時効"),
        ("時効とは、期間の経過で権利が消える制度をいう。", "時効とは何ですか", "期間の経過で権利が消える制度"),
        ("北浜大橋は1964年に完成した。", "北浜大橋の完成はいつですか", "1964年"),
        ("1964年に北浜町を作り、同年4月に役場を開いた。", "北浜町について、役場を開いたのはいつですか", "1964年4月"),
        ("入口には検温器と消毒液を置く。", "入口には何を置くか", "検温器と消毒液"),
        ("蒼月祭は北浜町で開かれる。名物は焼き鯖である。", "蒼月祭の名物は何ですか", "焼き鯖"),
        ("WHO（世界保健機関）が定める。", "世界保健機関の略称は", "WHO"),
        ("返品の手順\n|1. 番号を調べる\n2. 箱に詰める", "返品の手順で、「番号を調べる」の次の手順は", "箱に詰める"),
        (
            "銀行法\n第十条\n|銀行は、その本店に標識を掲示しなければならない。",
            "銀行法で、銀行は本店に何を掲示しなければならないか",
            "標識",
        ),
        (
            "症例は70歳男性。腹痛のため大腸癌を疑われ受診した。内視鏡検査で潰瘍性病変を認めた。",
            "大腸癌の70歳男性の症例において、内視鏡検査で何を認めたか",
            "潰瘍性病変",
        ),
    ],
)
def test_a_question_stands_alone(text, question, answer):
    assert question in asked(text)[answer]


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("夜勤手当は看守に支払う。月額は7300円とする。", "夜勤手当はいくら", "7300円"),
        ("遅刻届は3日以内に総務課へ提出する。", "遅刻届の提出期限は", "3日以内"),
        ("遅刻届は3日以内に総務課へ提出する。", "遅刻届の提出先は", "総務課"),
        ("遅刻届は3日以内に総務課へ提出する。", "遅刻届はどこへ出せばよいですか", "総務課"),
        ("苦情は受付簿へ記す。", "苦情はどこへ記すか", "受付簿"),
        ("海外支店あて特別速達扱いの小包は正午に送る。", "正午にどのような小包を送るか", "海外支店あて特別速達扱い"),
        ("定期便は正午に送る。", "定期便はいつ送るか", "正午"),
        ("申込書は開演までに書く。", "申込書はいつまでに書くか", "開演"),
        ("通知書は書留郵便で送る。", "通知書はどの方法で送るか", "書留郵便"),
        ("港湾法\n第十条\n|港湾組合に、理事及び監事二人を置く。", "港湾法で、港湾組合に誰を置くか", "理事及び監事二人"),
        ("傷がある商品は倉庫へ戻す。", "倉庫へどのような商品を戻すか", "傷がある商品"),
        ("遅れた注文は翌日扱いとする。", "遅れた注文はどのような扱いですか", "翌日扱い"),
        ("班長は工場長が任命する。", "工場長は誰を任命するか", "班長"),
        ("点検手順\n|修理後は①通電、②試運転の順に行う。", "点検手順で、修理後、最初の手順は", "通電"),
        ("手引\n第1章 入会\n1.1 高齢者\n|年齢は保険証で見る。", "高齢者の入会について、年齢は何で見るか", "保険証"),
        ("手引\n第1章 倉庫管理規則\n|棚卸は計数機で行う。", "倉庫管理規則について、計数機で何を行うか", "棚卸"),
        ("消火訓練は2年ごとに行う。", "消火訓練の頻度は", "2年ごと"),
        ("消火訓練は総務課が行う。", "消火訓練の担当部署は", "総務課"),
        ("社員証をなくした者は総務課に知らせる。", "社員証をなくしたときは、どこに連絡すればいい", "総務課"),
        ("会議室は専用端末で予約する。", "会議室を予約したいときは何を使えばいい", "専用端末"),
        ("皆勤賞は無欠勤を続けた者に贈る。", "皆勤賞は何を続けた人がもらえますか", "無欠勤"),
        ("引越しには転居休暇を使う。", "引越しには何休暇を使いますか", "転居休暇"),
        ("新会社は効力発生日に株式を発行する。", "新会社はいつ株式を発行しますか", "効力発生日"),
        ("開封から3日以内に試薬を捨てる。", "試薬を捨てるのは開封から何日以内ですか", "3日以内"),
        ("所要時間は2時間15分である。", "所要時間は何時間何分ですか", "2時間15分"),
        ("入場券は中央売店にて販売する。", "入場券はどこで販売しますか", "中央売店"),
        ("団体予約は承認書が必要である。", "団体予約には何が必要ですか", "承認書"),
        ("部品代500円を借主が負担する。", "借主は部品代をいくら負担しますか", "500円"),
        (
            "住所を変更するには？\n|変更届を総務課へ提出します。",
            "住所を変更する場合、変更届をどこへ出せばいい",
            "総務課",
        ),
        ("入館料\n|区分：大人、平日：400円、休日：600円。", "大人の平日の入館料はいくら", "400円"),
        ("大型印刷機の手引\n■故障\n|①消灯、②点検の順に行う。", "大型印刷機の手引の故障で、最初の手順は", "消灯"),
        (
            "港湾法\n（危険区域の指定）\n第十条\n|知事は、指定をしたときは、区域図を公表しなければならない。",
            "港湾法の「危険区域の指定」で、知事は指定をしたときは、何を公表しなければならないか",
            "区域図",
        ),
    ],
)
def test_a_fact_is_asked_as_people_ask_it(text, question, answer):
    assert question in asked(text)[answer]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("破損した会員証は顧客に返却しない。", "のは誰"),
        ("夜勤手当は看守に支払う。月額は7300円とする。休日は900円を加える。", "夜勤手当はいくら"),
        ("消火訓練は2年ごとに行う。消火訓練は5年ごとに済ませる。", "消火訓練の頻度"),
        ("会員証は窓口で使える。", "使えれば"),
        ("来客には入館証を渡す。", "もらえれば"),
        ("故障対応\n|来客には整理券を渡す。", "故障対応の来客"),
        ("消火訓練は総務課が行う。", "総務課がする"),
        ("遅刻には遅刻届を使う。", "どれ"),
        ("駐車券は来客1名につき2枚を渡す。", "誰につき"),
        ("港湾法\n第十条\n|組合の会員は、港湾業者に限る。", "限"),
        ("港湾法\n第十条\n|基金に、監事を置く。", "何に"),
        ("港湾法\n第十条\n|港務局は、審議会を置く。", "どこを"),
        ("港湾法\n第十条\n|港務局は、港湾業務のほか、収益事業を行うことができない。", "ほか"),
        ("港湾法\n第十条\n|港務局は、毎年一回総会を開く。", "何を"),
        ("港湾法\n第十条\n|理事長は、臨時総会を招集する。", "招集"),
        ("港湾法\n第十条\n|港湾業者は、知事に提出しなければならない。", "提出"),
        ("港湾法\n第十条\n|役員の任期は、総会が終わる日の翌日とする。", "何という"),
        ("大腸癌の70歳男性。2年前より黒色便をみた。", "みた"),
        ("大腸癌の70歳男性。外科コンサルトにて胃管を留置した。", "コンサルト"),
        ("大腸癌の70歳男性。腹部操作は2時間であった。", "教えて"),
        ("大腸癌の70歳男性。腹部操作は2時間であった。", "どれくらい"),
        ("港湾法\n第十条\n|港務局に、役員として、監事を置く。", "誰として"),
        ("港湾法\n第十条\n|港湾組合は、二以上の岸壁を管理する。", "いくつ"),
        ("港湾法\n第十条\n|港湾組合は、組合員の通常総会を開く。", "通常何"),
        ("港湾法\n第十条\n|会長及び委員の任期は、二年とする。", "任期"),
        ("本例を示した。逆流性食道炎は胸部不快感を伴う。", "食道炎が"),
        ("解約は電話で受け付けない。", "何で受け"),
        ("紅斑熱は比較的稀な疾患である。", "稀な疾患"),
        ("規程\n第1章 送金\n|10万円を超える海外送金は支店長が承認する。", "送金の海外送金"),
        ("港湾法\n第十条\n|委員長は、議事録を作成しなければならない。", "議事録"),
        ("港湾法\n第十条\n|港務局は、その管理する岸壁に標識を置く。", "標識"),
        ("大腸癌の70歳男性。腹部ＣＴで肝腫瘤を認めた。ＣＴでは腹水もあった。", "何を認め"),
    ],
)
def test_a_question_that_would_mislead_is_not_asked(text, words):
    assert not [each for questions in asked(text).values() for each in questions if words in each]


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("社員名簿の管理は総務課が受け持つ。", {"社員名簿", "総務課"}),
        ("消火器は給湯室の隣にある。", {"消火器", "給湯室の隣"}),
        ("水道料金の領収書は経理課が保管する。", {"水道料金の領収書", "経理課"}),
    ],
)
def test_of_two_nested_answers_one_is_asked(text, answers):
    assert set(asked(text)) == answers


def test_an_answer_keeps_its_bound_and_a_list_its_first_headcount():
    assert set(asked("20キロ以上の荷物は台車で運ぶ。")) == {"20キロ以上の荷物", "20キロ以上", "台車"}
    assert set(asked("協会に、会長一人、理事三人以上及び監事二人以上を置く。")) >= {
        "会長一人、理事三人以上及び監事二人以上"
    }


LAW = "港湾法\n第十条\n|"
WORDED = [  # a text, a question that it gives, its answer, and words that none of its questions has
    ("北浜製菓では出張届を出発の前に出す。", "出張届をいつ出すか", "出発の前", "製菓の名"),
    ("配送の苦情は品質会議が扱う。", "配送の苦情はどこが扱うか", "品質会議", "何が扱"),
    ("配送の苦情は品質会議が扱う。", "品質会議は何を扱うか", "配送の苦情", "品質会議が何を"),
    ("代替品は購入者へ速達で送る。", "代替品は速達で誰へ送るか", "購入者", "誰へ速達"),
    ("印字機で名札を作る。", "名札を何を使って作るか", "印字機", "何で名札"),
    ("新規入会の際は、保険証で年齢を確かめる。", "どのようなときに保険証で年齢を確かめるか", "新規入会", "何の際"),
    ("測定結果は点検システムに入力する。", "測定結果はどこに入力するか", "点検システム", "何に入力"),
    ("遅刻届は総務課へ届ける。", "遅刻届を届ける先はどこか", "総務課", "届けるのはどこ"),
    ("予備電池は倉庫に4台を備える。", "予備電池は倉庫に何台備えるか", "4台", "倉庫に何台を"),
    ("破損した会員証は顧客に返却しない。", "破損した会員証は誰に返却してはいけないか", "顧客", "返却しない"),
    ("合鍵の複製には班長の許可が要る。", "合鍵の複製には誰の許可が要るか", "班長", "を要る"),
    ("自転車には緑色の鑑札を貼る。", "自転車には何色の鑑札を貼るか", "緑色", "何の鑑札"),
    ("夜勤手当は宿直をした者に支払う。", "夜勤手当はどのような人に支払うか", "宿直をした者", "支払うのはどんな"),
    ("証明書は発行機ユノックで出す。", "証明書は何という発行機で出すか", "ユノック", "発行機何"),
    ("写真撮影は展示室に限る。", "写真撮影はどこに限るか", "展示室", "何が"),
    ("返品は窓口で受ける。理由を返品伝票に書く。", "返品について、理由をどこに書くか", "返品伝票", "何に書"),
    ("規格は1990年に発行された（略称：ＱＳ）。", "規格はいつ発行されたか", "1990年", "略称は"),
    ("表\n|項目：両替、手数料：550円、単位：1回。", "両替の手数料の単位は", "1回", "両替の単位"),
    (
        LAW + "港湾会社は、会計帳簿を保存しなければならない。",
        "港湾法で、会計帳簿を保存しなければならないのは誰か",
        "港湾会社",
        "どの会社",
    ),
    (
        LAW + "港湾会社は、設立登記によって成立する。",
        "港湾法で、設立登記によって成立するのは何か",
        "港湾会社",
        "どこが",
    ),
    (
        LAW + "知事は、事故があるときは、岸壁を閉鎖する。",
        "港湾法で、事故があるときに、知事が閉鎖するのは何か",
        "岸壁",
        "知事が事故が",
    ),
    (
        LAW + "港務局は、報告書を作成し、知事に提出する。",
        "港湾法で、港務局は報告書を作成して誰に提出するか",
        "知事",
        "んですか",
    ),
    (
        LAW + "港務局は、自己の名義をもつて、他人に倉庫業を営ませてはならない。",
        "港湾法で、港務局は自己の名義をもって他人に何を営ませてはならないか",
        "倉庫業",
        "何をもって",
    ),
    (
        "大腸癌の70歳男性。近隣病院にて結腸切除術を施行された。",
        "大腸癌の70歳男性の症例において、近隣病院で何が施行されたか",
        "結腸切除術",
        "どの手術",
    ),
]


@pytest.mark.parametrize(("text", "question", "answer", "words"), WORDED, ids=range(len(WORDED)))
def test_a_question_has_the_natural_word_in_the_natural_place(text, question, answer, words):
    found = asked(text)
    assert question in found[answer]
    assert not [each for questions in found.values() for each in questions if words in each]


def test_a_topic_is_not_taken_for_the_object_of_a_later_verb():
    assert not [each for each in asked(LAW + "基金は、事業報告書を作成し、知事に提出する。")["基金"] if "何" in each]
    found = asked("名刺発注は専用画面で行う。最小単位は120枚とし、印刷所が翌週に納める。")
    assert not [each for each in found["翌週"] if "最小単位" in each]


def test_the_name_that_says_whose_rule_it_is_is_no_answer():
    assert "北浜製菓" not in asked("北浜製菓では出張届を出発の前に出す。")
    assert "専用端末" in asked("専用端末では弁当注文を受け付ける。")


def test_a_facts_first_questions_differ_in_more_than_their_endings():
    pairs = questioner_of("遅刻届は3日以内に総務課へ提出する。").trained(0, 8, seed=0)
    assert len({re.sub("[ぁ-ん？。]+$", "", question) for question, answer in pairs if answer == "総務課"}) > 5


def test_a_cell_is_asked_by_its_row_and_column_and_back_only_if_one_row_has_it():
    table = [
        f"手数料表\n|項目：{item}、手数料：{fee}円。"
        for item, fee in (("残高証明", 880), ("通帳再発行", 550), ("取引明細", 550))
    ]
    first, second = asked(*table), asked(*table[1:])
    assert "残高証明の手数料はいくらですか" in first["880円"]
    assert "手数料表で、手数料が880円の項目は" in first["残高証明"]
    assert set(second) == {"550円"}


def test_a_row_is_named_by_as_many_cells_as_it_needs():
    table = [f"運賃\n|路線：海岸線、区分：{kind}、片道：{fare}円。" for kind, fare in (("大人", 400), ("小児", 200))]
    assert "運賃で、海岸線の片道は" in asked(table[0])["400円"]
    assert all("大人" in each for each in asked(*table)["400円"])


def test_a_question_that_another_edition_answers_otherwise_names_its_own():
    old, new = FEES.format(2025, 660), FEES.format(2026, 880)
    assert "組戻手数料はいくらですか" in asked(old)["660円"]
    assert all("2025年版" in each for each in asked(old, new)["660円"])


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["入会金は500円とする。", "入会金は800円とする。"], refusals.TWO_ANSWERS),
        (["銀行法\n第十条\n|前項の届出は、同項の期間内にしなければならない。"], refusals.REFERS_ELSEWHERE),
        (["銀行法\n附　則\n|銀行は、標識を掲示しなければならない。"], refusals.NO_SUBJECT),
        (["術後に腫瘍の再発を認めたため、化学療法による治療を行った。"], refusals.NO_SUBJECT),
        (["銀行法\n第十条\n|銀行は、" + "預金及び貸付けに関する" * 12 + "書類を置く。"], refusals.TOO_LONG),
        (["どうもありがとうございました。"], refusals.NOTHING_TO_ASK),
    ],
)
def test_a_passage_without_a_question_has_a_reason(texts, reason):
    questioner = questioner_of(*texts)
    assert (questioner.trained(0, 5, seed=0), questioner.refusal(0)) == ([], reason)


def test_a_statute_without_room_for_its_title_is_named_by_its_file():
    text = "第十条\n|銀行は、本店に標識を掲示しなければならない。"
    assert all(each.startswith("銀行法で、") for each in asked(text, source="laws/銀行法.txt")["標識"])
    assert not asked(text, source="a.txt")


def test_an_item_without_a_sign_of_its_statute_goes_with_its_file():
    item, article = "八　係員が標識を岸壁に置く。", "第十条\n|港務局は、標識を掲示する。"
    assert asked(item, source="港湾法.txt") and not asked(item, article, source="港湾法.txt")


@pytest.mark.parametrize(
    "text",
    ["\n|鍵は😀守衛室に置く。", "|鍵は\ud800に置く。", "表\n|項目：鍵\0、値：3\0個。", "（" * 9000 + "）" * 9000],
    ids=range(4),
)
def test_an_empty_heading_or_an_odd_character_reaches_no_question(text):
    assert all(each.isprintable() for answer, questions in asked(text).items() for each in (answer, *questions))


def test_a_cell_of_spaces_is_empty():
    assert set(asked("運賃表\n|路線：海岸線、片道： 、往復：700円。")) == {"海岸線", "700円"}


def test_a_placeholder_is_in_no_question_and_no_answer():
    found = asked("鍵の管理は〔氏名〕が行う。予備の鍵は守衛室に置く。")
    assert "守衛室" in found
    assert not any("〔" in each for answer, questions in found.items() for each in (answer, *questions))


def test_questions_are_short_and_sound(passages):
    made = questions_of(passages, 8)
    assert len({row["passage_id"] for row in made}) > 0.9 * len(passages)
    assert sum(len(row["prompt"]) for row in made) / len(made) < 23
    answers = {}
    for row in made:
        question, answer = row["prompt"], row["completion"]
        assert answer not in question and not POINTER.search(question) and row["origin"] == "rule"
        assert answers.setdefault((question, row["passage_id"]), answer) == answer


def test_every_written_answer_of_the_handbook_is_asked(passages):
    answers = Counter(row["completion"] for row in questions_of(passages, 4))
    for line in (RECIPES / "handbook-questions.jsonl").read_text("utf-8").splitlines():
        written = json.loads(line)["answer"]
        near = [answer for answer in answers if written in answer and len(answer) < len(written) + 5]
        assert sum(answers[each] for each in near) > 3, written


def test_every_fact_comes_once_before_any_comes_again():
    text = "衛星電話は守衛室に4台を備える。"
    made = [row for row in tasks_from_text(text, questions=5) if row["task"] == "question"]
    assert [row["draw"] for row in made] == list(range(15))
    for first in range(0, 15, 3):
        assert {row["completion"] for row in made[first : first + 3]} == {"衛星電話", "守衛室", "4台"}


def test_rows_depend_on_the_seed_and_not_on_batches_or_order(passages, monkeypatch):
    whole = questions_of(passages, 3)
    assert whole != questions_of(passages, 3, seed=1)
    monkeypatch.setattr(rows, "_PASSAGES_A_BATCH", 7)
    assert sorted(questions_of(passages[::-1], 3), key=str) == sorted(whole, key=str)


def test_questions_change_no_other_row_and_no_method_changes_them():
    text = "健康診断は東会議室で行う。受診票は総務課が配る。"
    plain, made = tasks_from_text(text), tasks_from_text(text, questions=4)
    assert [row for row in made if row["task"] != "question"] == plain
    assert {row["origin"] for row in plain} == {None}
    assert list(methods.without_hints([], made))[len(plain) :] == made[len(plain) :]
    assert list(methods.recoveries([], made)) == list(methods.recoveries([], plain))


def test_held_back_questions_are_never_trained_and_ask_the_trained_facts(passages):
    held, some = held_back(as_stored(passages)), passages[:12]
    assert held == held_back(as_stored(passages)) != held_back(as_stored(passages), seed=1)
    once = Counter((row["passage_id"], row["completion"]) for row in questions_of(passages, 1))
    assert not Counter((each.passage_id, each.answer) for each in held) - once
    assert len(held) > 0.95 * once.total()
    trained = {row["prompt"] for row in questions_of(some, 60)}
    assert not any(each.question in trained or each.answer in each.question for each in held)


def test_a_short_instruction_is_asked_with_its_passages_subject():
    found = asked("消火器は東倉庫に置く。点検は30日ごとに行い、結果を管理簿に記す。")
    assert "消火器について、結果を記す書類は" in found["管理簿"]


def test_odd_text_breaks_nothing(passages):
    draws = random.Random(0)
    pieces = [*"「」（）、。：①\n\0 ,.1Aのはがをでと𠮷", "である", "した", "とは", "及び", "3円", "〔氏名〕", "第一条"]
    texts = []
    for each in passages * 4:
        characters = list(each.text)
        for _ in range(draws.randrange(8)):
            at = draws.randrange(len(characters))
            characters[at : at + draws.randrange(6)] = [draws.choice(pieces)]
        texts.append("".join(characters))
    questioner = questioner_of(*texts)
    made = [pair for at in range(len(texts)) for pair in questioner.trained(at, 3, 0) + questioner.held_back(at, 0)]
    assert len(made) > len(texts) and all(answer and answer not in question for question, answer in made)


def test_a_faqs_pair_is_a_question_as_written_and_never_a_continuation():
    pair = ["再発行の手数料はいくらですか？", "手数料は1,100円です。窓口で本人確認をします。"]
    passages = list(
        make_passages(Record.of(faq.blocks(["質問", "回答"], pair, (0, 1))), "a.csv", PassageConfig(), Tally())
    )
    for count in (0, 3):
        made = rows.make_tasks(passages, TaskConfig(questions=count), tally := Tally()).tasks.to_pylist()
        assert "continuation" not in {row["task"] for row in made}
        written = [[row["prompt"], row["completion"]] for row in made if row["origin"] == "sheet" and not row["draw"]]
        assert (written, tally.drops["faq_needs_questions"]) == (([pair], 0) if count else ([], 1))


def test_the_package_loads_without_mecab_and_then_says_what_is_missing():
    code = "import sys; sys.modules['fugashi'] = None; from datagen.questions import held_back; print(1); held_back([])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=RECIPES.parents[1])
    assert done.stdout == "1\n"
    assert f"{UserError.__name__}: making tasks needs fugashi" in done.stderr


def test_an_excerpt_of_a_long_sentence_is_not_asked_about():
    sentence = "貸金庫規程\n|貸金庫の使用料{}は年額8,800円とする。"
    assert asked(sentence.format("（税込）"))
    assert not asked(sentence.format("（〔…〕を除く。）"))


def test_a_range_of_grades_is_not_cut_to_its_end():
    assert "中～低分化腺癌" in (answers := asked("摘出標本の病理検査では中～低分化腺癌を認めた。"))
    assert "低分化腺癌" not in answers
    assert (
        case_reports.patient("１４歳，女性．生検で中～低分化腺癌の診断であった．").name == "中～低分化腺癌の１４歳女性"
    )
