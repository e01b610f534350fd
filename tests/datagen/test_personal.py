import random
from collections import Counter

import pytest

from datagen.api import tasks_from_text
from datagen.corpus.document import Block, Record
from datagen.errors import UserError
from datagen.personal.census import census
from datagen.personal.finding import find
from datagen.personal.masking import Masker
from datagen.personal.own import OwnList
from datagen.personal.placeholders import PLACEHOLDERS, has_placeholder
from datagen.quiz.terms import terms_of
from workflows.tasks.advice import personal_summary as summary


def marked(text, own=()):
    for start, end, _ in reversed(find(text, OwnList.of(own))):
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
        "電話 <03-1234-5678>\n2. 次に進む",
        "〒<100-0001> <東京都千代田区丸の内1-2-3 パークハイツ501号室>に送る。",
        "<大阪市北区梅田３丁目１－３>に住む。",
        "お客様には皆様同様、奥様とご担当者様、取引先様へ連絡する。",
        "届け出た者の生年月日は、ロ イに掲げる書類による。",
        "氏名：全角で入力する。氏名、住所及び生年月日を確認する。",
        "限度額は1000000円、手数料は1,234,567円とし、2024年4月1日から2019 2020 2021年度分に適用する。",
        "昭和36年4月2日以降に生まれた者は、東京支店長が関東財務局長に届け出る。",
        "パーキンソン病、橋本病、川崎病にアムロジピン5mgとニボルマブを処方した。",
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
    assert len({record.id, "QZ77AB", Masker(secret="other").record(Record("文。", "QZ77AB"), counts).id}) == 3


def test_a_files_name_loses_what_may_be_a_surname_or_a_serial_number():
    assert Masker().path("山田_面談/tanaka_00123/20240401規程") == "〔氏名〕_面談/〔氏名〕_〔番号〕/20240401規程"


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
        edges = [edge for start, end, _ in find(text) for edge in (start, end - 0.5)]
        assert edges == sorted(set(edges))
        assert all(0 <= edge < len(text) for edge in edges)
