import random
import re
from collections import Counter

import pytest
import regex

from datagen import keyed
from datagen.api import tasks_from_text
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import Block, Record
from datagen.corpus.passages import make_passages
from datagen.errors import UserError
from datagen.personal import sure
from datagen.personal.census import census
from datagen.personal.finding import find
from datagen.personal.known import Known
from datagen.personal.masking import Masker
from datagen.personal.own import OwnList
from datagen.personal.placeholders import PLACEHOLDER, PLACEHOLDERS, has_placeholder
from datagen.quiz.terms import terms_of
from datagen.tally import Tally
from workflows.tasks.advice import personal_summary as summary


def marked(text, own=(), **options):
    for start, end, _ in reversed(find(text, OwnList.of(own), **options)):
        text = f"{text[:start]}<{text[start:end]}>{text[end:]}"
    return text


def unmarked(text):
    return text.replace("<", "").replace(">", "")


@pytest.mark.parametrize(
    "text",
    [
        "<髙橋花子>様から解約のお申し出があった。",
        "担当の<佐藤>が<山田 太郎>様（<やまだ たろう>）に電話した。",
        "<宮崎>さん、<林>さん、<森>課長と<佐々木さくら>さんに伝える。",
        "氏名：<小鳥遊 六花>、フリガナ：<ﾀｶﾅｼ ﾘｯｶ>、担当：営業部。",
        "<森本>部長、<杉本鈴絵>様と<かわの そのみ>様。<宮原生海>の口座は、担当の<馬場>が確認します。",
        "<山田>は術後3日で退院した。主治医の<中村>医師がフロセミドを投与した。",
        "<Taro Yamada>様と<グエン・ヴァン・アン>様、名義は<ヤマダタロウ>です。",
        "<山田\n太郎>様の電話は<03-1234-\n5678>です。",
        "<山\u200b田花\u200b子>さんと<葛\U000e0100西一郎>さん、<山 田 太 郎>。",
        "<山本ウメ>名義の口座を解約する。",
        "<青葉区桜台2-8-14><梶原>宅と班長の<うえむら>宅を回る。市営住宅と顧客宅は除く。",
        "電話 <03-1234-5678>\n2. 次に進む",
        "〒<100-0001> <東京都千代田区丸の内1-2-3 パークハイツ501号室>に送る。",
        "<大阪市北区梅田３丁目１－３>に住む。",
        "お客様には皆様同様、奥様とご担当者様、取引先様へ連絡する。",
        "届け出た者の生年月日は、ロ イに掲げる書類による。",
        "氏名：全角で入力する。氏名、住所及び生年月日を確認する。",
        "限度額は1000000円、手数料は1,234,567円とし、2024年4月1日から2019 2020 2021年度分に適用する。",
        "昭和36年4月2日以降に生まれた者は、東京支店長が関東財務局長に届け出る。",
        "パーキンソン病、橋本病、川崎病にアムロジピン5mgとニボルマブを処方した。",
        "第3章 諸届",
        "ペイジーは、三井住友銀行と田中病院で利用できます。",
    ],
)
def test_what_is_found_and_what_is_left(text):
    assert marked(unmarked(text)) == text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("phone", "<０９０ー１２３４ー５６７８>へ"),
        ("phone", "<(03)1234-5678>へ"),
        ("phone", "<+81-90-1234-5678>へ"),
        ("phone", "<〇三－一二三四－五六七八>へ"),
        ("email", "宛先は<ｔａｒｏ＠example.co.jp>です"),
        ("card", "<4111 1111 1111 1111>で払う"),
        ("my_number", "<1234-5678-9012>とある"),
        ("account", "本店 普通 <1234567>"),
        ("patient", "患者ID：<A-0012345>、"),
        ("birth_date", "生年月日：<S55.1.2>"),
        ("birth_date", "<昭和三十五年四月十二日>生まれ"),
        ("other_number", "顧客番号は<C-00123>"),
    ],
)
def test_each_number_has_its_kind(kind, text):
    assert find(unmarked(text)) == [(text.index("<"), text.index(">") - 1, kind)]


def test_ones_own_list_adds_words_and_patterns_and_spares_others():
    own = ["月見 里ねね\tツキミサト", "ito", r"re:KX-\d{3}", "keep:森", "keep:0120-123-456"]
    text = "<月見里\nねね>と<ﾂｷﾐｻﾄ>、<ＩＴＯ>のmonitorは<ＫＸ－１２３>。森さんは0120-123-456へ。"
    assert marked(unmarked(text), own) == text


@pytest.mark.parametrize("pattern", ["re:秘密(", "re:(秘密)?"])
def test_a_bad_pattern_is_named_by_its_line_alone(pattern):
    with pytest.raises(UserError, match="line 2 of --personal-list") as raised:
        OwnList.of(["甲", pattern])
    assert "秘密" not in str(raised.value)


def test_a_record_keeps_its_blocks_and_loses_its_id():
    blocks = [Block("heading", "山田太郎様の記録", 1), Block("item", "電話は03-1234-"), Block("item", "5678、QZ77AB。")]
    counts = Counter()
    record = Masker().record(Record.of(blocks, "QZ77AB"), counts)
    assert record.blocks == (
        Block("heading", "〔氏名〕様の記録", 1),
        Block("item", "電話は〔電話番号〕"),
        Block("item", "、〔番号〕。"),
    )
    assert counts == {"name": 1, "phone": 1, "other_number": 1}
    assert record.id not in ("QZ77AB", keyed.digest("QZ77AB"))


def test_of_a_personal_id_only_the_side_of_the_split_is_left():
    config = PassageConfig(validation_share=0.3)
    masker, made = Masker(wide=False, has_personal_ids=True, config=config), set()
    for number in range(200):
        record = Record("窓口で住所変更の届出を受け付けた。", f"K-{number}")
        [plain], [masked] = (
            make_passages(each, "", config, Tally()) for each in (record, masker.record(record, Counter()))
        )
        assert masked.split == plain.split
        made.add(masked.doc_id)
    assert len(made) == 2  # so no id can be found by trying


def test_the_default_leaves_a_record_without_personal_data_as_it_is():
    record = Record("お客様には  2024年4月から、\n皆さんと同様に案内する。", "rule-0012345")
    assert Masker(wide=False).record(record, Counter()) is record
    assert Masker(wide=False).record(record._replace(id="taro@example.jp"), Counter()).id != "taro@example.jp"


@pytest.mark.parametrize(
    "text",
    [
        "<髙橋花子>様から解約のお申し出があり、<髙橋>の印を確かめた。",
        "<宮崎>さん、<林>さん、<森>様と<佐々木さくら>さん、<はると>くんに伝える。",
        "<山田 太郎>様（<やまだ たろう>）と<ヤマダ>様、<Taro Yamada>様、<グエン・ヴァン・アン>様が来店した。",
        "<小鳥遊宗一郎>様が胃がんで入院し、<鬼頭誠司>さんが検査を受けた。",
        "氏名：<小鳥遊 六花>、フリガナ：<ﾀｶﾅｼ ﾘｯｶ>、担当：営業部、担当者：<佐藤>。",
        "<月見里>様より、<山田>部長様と営業担当様、取引先様、借主様、加盟店様、相続人様にお伝えする。",
        "ヘルプデスクの電話は03-1234-5678、FAXは03-1234-5679。",
        "書類は〒100-0001 東京都千代田区千代田1-1 事務センターへ。",
        "<鈴木一郎> 殿\n<山本ウメ>名義の口座を解約する。",
        "<青葉区桜台2-8-14><梶原>宅と班長の<うえむら>宅を回る。市営住宅と顧客宅、高齢者宅は除く。",
        "<山\u200b田花\u200b子>さんの電話は<03-1234-\n5678>です。",
        "取引態様、設計事務所様、製品仕様。",
        "お客様、皆さん、仕様、同様、患者さん、業者様、ご家族様、お子様、取引先様、会員様、関係者様、奥様、旦那様。",
        "大家さん、看護師さん、ヘルパーさん、お医者さん、本屋さん、パートさん、オーナー様、お母さん、赤ちゃん、Aさん。",
        "お疲れ様です。費用がたくさんかさんだ。紙をはさんで、さまざまな模様を描く。おかげさまで、みなさまに届いた。",
        "みずほ銀行様と山田商事様、NTT様、ご契約者様、お得意様、利用者様、お申込人様、代理店様、ご本人様に送る。",
        "インフルエンザ様症状とカルチノイド様の腫瘍、Parkinson様の症状を認めた。ヘリオトロープ様紅斑。",
        "ファイル名：マニュアル、サービス名：ペイジー、法人名：山田商事、氏名：フルネーム、Name: Savings Plan",
        "夏目漱石は1867年に生まれ、蘇我氏と大極殿について書いた。",
        "ヘルプデスク（03-1234-5678）か0120-123-456、support@example.co.jpに連絡する。",
        "お問い合わせ先\n〒100-0001 東京都千代田区丸の内1-2-3\n電話 03-1234-5678",
        "店名：土浦支店、住所：土浦市桜町1-2-3、電話：029-000-1111。",
        "窓口で相談があり、<029-000-7741>へ折り返す。相談窓口：<090-1234-5678>、<taro.yamada@example.co.jp>",
        "<山田>様からのお問い合わせ（<03-1234-5678>）は、<info@gmail.com>に答えた。",
        "<土浦市桜町98丁目76-54>の自宅で通帳を紛失した。",
        "顧客番号は<C-00123>、普通預金<1234567>、生年月日は<昭和55年1月2日>、<4111 1111 1111 1111>で払う。",
        "証券コード8306、端末ID：T-1001、伝票番号1234-5678-9012、残高：123456789012、整理券は7654321。",
        "昭和36年4月2日～昭和41年4月1日生まれが対象で、当行は2005年10月1日に誕生した。",
    ],
)
def test_what_the_default_masks_and_what_it_leaves(text):
    assert marked(plain := unmarked(text), wide=False) == text
    assert (Masker(wide=False).text(plain) != plain) == (text != plain)  # past the prefilter too


def test_a_known_value_is_found_wherever_it_stands_for_its_person():
    names = ["森 光", "月見里寧々", "グエン・ティ・ラン", "中 一郎", "不明", "株式会社 青葉", "土浦 花"]
    known = Known.of([*(("name", each) for each in names), ("other_number", "K-104422"), ("account", "50000")])
    text = (
        "<森>から、青森の森林について聞いた。<月見里>の件は<グエン>に<Ｋ１０４４２２>と伝え、<森光>へ送る。"
        "箱の中から<50000>の通帳と50000円が出たが、株式会社か土浦支店かは不明だ。"
    )
    assert marked(unmarked(text), known=[known], wide=False) == text


def test_a_listed_name_brings_its_surname():
    text = "<月見里>様と<森>から聞いた。<海老原>の件と、森林の預金者の件である。"
    masked = Masker(OwnList.of(["月見里 寧々", "森 光", "海老原千代", "預金者名簿"]), wide=False).text(unmarked(text))
    assert PLACEHOLDER.sub("", masked) == re.sub("<.*?>", "", text)


def test_a_string_is_masked_as_a_file_is():
    def text(**options):
        return tasks_from_text("山田様の普通預金は、担当の課長が解約した。佐藤が書類を確認した。", **options)[0]["text"]

    levels = [text(mask_personal=False), text(), text(mask_personal=True)]
    assert [("山田" in each, "佐藤" in each) for each in levels] == [(True, True), (False, True), (False, False)]
    assert "佐藤" not in text(personal_list=["佐藤"])


def test_a_files_name_loses_what_may_be_a_surname_or_a_serial_number():
    assert Masker().path("山田_面談/tanaka_00123/20240401規程") == "〔氏名〕_面談/〔氏名〕_〔番号〕/20240401規程"
    assert Masker().path("YamadaTaro/UserGuide") == "〔氏名〕/UserGuide"
    assert Masker(wide=False).path("山田様_面談/渋谷_00123/鈴木一郎_要約") == "〔氏名〕様_面談/渋谷_00123/〔氏名〕_要約"


@pytest.mark.parametrize("blank_choice", ["informative", "paper"])
def test_a_placeholder_is_never_an_answer(blank_choice):
    text = (
        "普通預金の解約を受け付けた。本人確認書類を確認した。山田花子様の電話は090-1234-5678、口座は普通1234567である。"
    )
    rows = tasks_from_text(text, mask_personal=True, draws=20, fim=True, blank_choice=blank_choice, terms=["電話番号"])
    assert {row["task"] for row in rows} == {"blank", "continuation", "fim"}
    assert all(has_placeholder(row["text"]) for row in rows)
    assert not [row for row in rows if "〔" in row["completion"] or "番号" in row["completion"]]
    assert [term.text for term in terms_of("は、".join(PLACEHOLDERS.values()) + "預金を")] == ["預金"]


def test_a_count_from_a_sample_says_that_it_is_an_estimate():
    texts = ["山田様に" + "あ" * 95 + "。"] * 1000
    assert summary(census(texts[:3], 300)) == "saw 3 piece(s) of personal data (3 name)"
    assert summary(census(texts, 100_000)).endswith(
        "(100 name) in a sample of 10,000 characters, so an estimated 1,000 in all"
    )


def test_any_text_gives_spans_in_order_and_within_it():
    pieces = [
        *"山田様 \n。・ー-0９@.aZ(ｶﾞ㈱½\0\ud800\u200b\t\r髙𠮷の",
        "氏名：",
        "東京都",
        "丁目",
        "さん",
        "090-1234",
        "ジョン",
    ]
    rng = random.Random(0)
    for _ in range(600):
        text = "".join(rng.choices(pieces, k=rng.randrange(20)))
        edges = [edge for start, end, _ in find(text, wide=rng.random() < 0.5) for edge in (start, end - 0.5)]
        assert edges == sorted(set(edges))
        assert all(0 <= edge < len(text) for edge in edges)


def test_the_quick_search_for_cues_knows_every_character_that_begins_one():
    cues, first = regex.compile(sure._CUES), re.compile(sure._FIRST)
    begin_one = [each for each in map(chr, range(0x10000)) if cues.match(each, partial=True)]
    assert {"７", "様", "M"} < set(begin_one)
    assert [each for each in begin_one if not first.match(each)] == []
