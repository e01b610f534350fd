import datetime
import io

import openpyxl
import pytest

from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import file_of, source_of
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import read_records
from datagen.corpus.readers.sheets.individuals import telling_names
from datagen.errors import UserError
from datagen.tally import Tally
from tests import manual
from tests.documents import with_part
from tests.questions import as_csv

ROOMS = [["部屋", "料金", "備考"], ["和室", "1,200円", "飲食可"], ["ホール", "8,000円", ""]]
STATED = ["部屋：和室、料金：1,200円、備考：飲食可。", "部屋：ホール、料金：8,000円。"]
FAQ = [["No", "質問", "回答"], ["1", "駐車場はありますか？", "はい。"], ["2", "駐輪場はありますか？", "はい。"]]
PAIRS = [[row[1:]] for row in FAQ[1:]]
LOG = [
    ["受付日", "氏名", "相談内容", "対応"],
    ["2024/5/1", "山田 太郎", "騒音に困っている。", "管理人に伝えた。"],
    ["2024/5/2", "佐藤 花子", "鍵をなくした。", "合鍵を渡した。"],
]


def book(rows, *merged, **more):
    made = openpyxl.Workbook()
    for sheet, own in [(made.active, rows), *((made.create_sheet(name), each) for name, each in more.items())]:
        for row in own:
            sheet.append([cell if cell != "" else None for cell in row])
    for cells in merged:
        made.active.merge_cells(cells)
    return made


def passages(content, name=None, tally=None, **options):
    """Of a workbook, or of a CSV file's rows or bytes."""
    is_a_book = isinstance(content, openpyxl.Workbook)
    data = manual.saved(content) if is_a_book else content if isinstance(content, bytes) else as_csv(content)
    config, tally, name = CorpusConfig(**options), tally or Tally(), name or ("a.xlsx" if is_a_book else "a.csv")
    records = read_records(io.BytesIO(data), name, config, tally)
    made = [each for record in records for each in make_passages(record, name, config, tally)]
    assert tally.counts["characters"] == sum(each.characters for each in made) + tally.characters.total()
    return made


def texts(*arguments, **options):
    return [each.text for each in passages(*arguments, **options)]


both = pytest.mark.parametrize("saved", [book, list], ids=["xlsx", "csv"])


@both
@pytest.mark.parametrize(
    "rows",
    [
        [["貸室料金"], *ROOMS],
        [[], ["", "貸室料金"], [], *(["", row[0], "", *row[1:], ""] for row in ROOMS), []],
        [["貸室料金"], ROOMS[0], [], ROOMS[1], [], ROOMS[0], ROOMS[2]],
    ],
    ids=["plain", "empty rows and columns", "repeated header"],
)
def test_each_row_is_a_statement_below_the_title(saved, rows):
    assert texts(saved(rows)) == [f"貸室料金\n{each}" for each in STATED]


@pytest.mark.parametrize(
    "content",
    [as_csv(ROOMS, each, "\r\n") for each in ",;\t|"] + [b"\xef\xbb\xbfsep=;\n" + as_csv(ROOMS, ";")],
)
def test_the_separator_is_found(content):
    assert texts(content) == STATED


def test_an_unquoted_amount_is_refused_even_if_the_cell_after_it_is_empty():
    with pytest.raises(UserError, match="line 2 has more cells"):
        texts("部屋,料金,備考\nホール,8,000円,\n".encode())


@pytest.mark.parametrize(
    ("file", "sheet", "title"),
    [
        ("a/貸室料金.xlsx", "Sheet1", "貸室料金\n"),
        ("料金.xlsx", "本館", "本館\n"),
        ("新規 Microsoft Excel ワークシート.xlsx", "シート1", ""),
        ("〔氏名〕_面談~3fa2b1c9.xlsx", "山田", ""),
    ],
)
def test_without_a_title_a_name_that_says_something_serves(file, sheet, title):
    made = book(ROOMS)
    made.active.title = sheet
    assert texts(made, file)[0] == title + STATED[0]


def test_sheets_with_one_title_are_told_apart():
    rows = [["貸室料金"], *ROOMS[:2]]
    assert texts(book([], 市内=rows, 市外=rows)) == [f"貸室料金 {each}\n{STATED[0]}" for each in ("市内", "市外")]


def test_cells_read_as_they_are_shown():
    made = book([["部屋", "料金", "割引", "開始", "改定"], ["和室", 1200, 0.125, datetime.time(9), 45383]])
    for cell, code in {"B2": '#,##0"円"', "C2": "0.0%", "D2": "h:mm", "E2": "0.00E+00"}.items():
        made.active[cell].number_format = code
    # Excel stores only the number of a Japanese date's format.
    content = with_part(manual.saved(made), "xl/styles.xml", lambda xml: xml.replace(b'Id="11"', b'Id="58"'))
    assert texts(content, "a.xlsx") == ["部屋：和室、料金：1,200円、割引：12.5%、開始：9:00、改定：令和6年4月1日。"]


@both
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [["部屋", "料金（税込・円）", "定員(人)"], ["和室", "1200", "8"], ["ロビー", "無料", ""]],
            ["部屋：和室、料金（税込）：1200円、定員：8人。", "部屋：ロビー、料金（税込・円）：無料。"],
        ),
        ([["部屋", "料金"], ["", "（円）"], ["和室", "1200"]], ["部屋：和室、料金：1200円。"]),
        (
            [["収入", "", "（単位：千円）"], ["年度", "使用料", "利用者数"], ["2023", "950", "400"]],
            ["収入 （単位：千円）\n年度：2023、使用料：950千円、利用者数：400。"],
        ),
        (
            [["（単位：千円、%）"], ["部屋", "2023"], ["和室", "950"]],
            ["（単位：千円、%）\n部屋：和室、2023：950。"],
        ),
        ([["部屋", "収入"], ["和室", "950"], ["単位：千円"]], ["部屋：和室、収入：950千円。"]),
    ],
)
def test_a_unit_stays_with_its_number(saved, rows, expected):
    assert texts(saved(rows)) == expected


def test_merged_cells_and_a_header_of_two_tiers():
    rows = [
        ["館", "部屋", "料金", ""],
        ["", "", "午前", "午後"],
        ["本館", "和室", "600円", "900円"],
        ["", "洋室", "無料", ""],
    ]
    first = "館：本館、部屋：和室、料金 午前：600円、料金 午後：900円。"
    made = book(rows, "A1:A2", "B1:B2", "C1:D1", "A3:A4", "C4:D4")
    assert texts(made) == [first, "館：本館、部屋：洋室、料金 午前：無料、料金 午後：無料。"]
    assert texts(rows)[0] == first


def test_an_upper_tier_may_span_every_column():
    rows = [["施設", "", "料金", ""], ["館", "部屋", "午前", "午後"], ["本館", "和室", "600円", "900円"]]
    assert texts(rows) == ["施設 館：本館、施設 部屋：和室、料金 午前：600円、料金 午後：900円。"]
    assert [each.pairs for each in passages([["No", "案内", ""], ["", "質問", "回答"], *FAQ[1:]])] == PAIRS


def test_an_error_that_was_saved_into_csv_is_no_value():
    tally = Tally()
    assert texts([*ROOMS[:2], [*ROOMS[2][:2], "#N/A"]], tally=tally) == STATED
    assert tally.unread == ["a.csv: left out 1 cell(s) with an error such as #REF!"]


@pytest.mark.parametrize("above", [["作成者", "総務課", "作成日", "2024/4/1"], ["施設のご利用案内", "総務課"]])
def test_neither_a_remark_above_nor_a_row_after_a_gap_is_the_header(above):
    rows = [above, [], ["部屋", "午前", "午後"], ["和室", "無料", "無料"], [], ["洋室", "有料", "有料"]]
    lines = [each.split("\n")[-1] for each in texts(rows)]
    assert lines[-2:] == ["部屋：和室、午前：無料、午後：無料。", "部屋：洋室、午前：有料、午後：有料。"]


def test_a_name_over_two_columns_is_no_upper_tier():
    made = book([["区分", "", "予約"], ["本館", "和室", "必要"], ["別館", "洋室", "不要"]], "A1:B1")
    assert texts(made) == ["区分：本館 和室、予約：必要。", "区分：別館 洋室、予約：不要。"]


@both
def test_remarks_sections_notes_and_a_second_table(saved):
    rows = [["貸室料金"], ["改定日", "2024/4/1"], [], ROOMS[0], ["■本館"], ROOMS[1], ["洋室", "〃"], ["茶室"]]
    rows += [["※市外の方は5割増しです。"], [], ["備品"], ["品名", "数量"], ["長机", "20台"], [], ["数量は予約時に確認"]]
    assert texts(saved(rows)) == [
        "貸室料金\n改定日：2024/4/1。",
        f"貸室料金\n■本館\n{STATED[0]}",
        "貸室料金\n■本館\n部屋：洋室、料金：1,200円。",
        "貸室料金\n■本館\n部屋：茶室。",
        "貸室料金\n※市外の方は5割増しです。",
        "備品\n品名：長机、数量：20台。",
        "備品\n数量は予約時に確認",
    ]


@both
def test_without_a_header_the_first_cell_names_the_row(saved):
    assert texts(saved([["和室の料金", "1,200円"], ["洋室の料金", "900円"]])) == [
        "和室の料金：1,200円。",
        "洋室の料金：900円。",
    ]


@both
def test_one_column_is_text(saved):
    notes = ["予約は前日までに行う。", "取消料は1,000円とする。"]
    assert texts(saved([["利用の注意"], *zip(notes)])) == [f"利用の注意\n{each}" for each in notes]


def test_what_is_hidden_or_has_no_value_is_left_out_and_named():
    made = book(
        [[*ROOMS[0], "原価"], [*ROOMS[1], "300円"], ["旧館", "500円"], [*ROOMS[2][:2], "=1+1", "#REF!"]], 控え=ROOMS
    )
    made.active.row_dimensions[3].hidden = made.active.column_dimensions["D"].hidden = True
    made["控え"].sheet_state = "hidden"
    tally = Tally()
    assert texts(made, tally=tally) == STATED
    assert tally.unread == [
        "a.xlsx, sheet 控え is hidden, and was left out",
        "a.xlsx, sheet Sheet: left out 1 hidden row(s), 1 formula(s) without a saved value, "
        "1 cell(s) with an error such as #REF!, 1 hidden column(s)",
    ]


def test_a_formula_gives_its_saved_value():
    content = manual.saved(book([["部屋", "料金（円）"], ["和室", "=600*2"]]))
    saved = with_part(content, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</f><v></v>", b"</f><v>1200</v>"))
    tally = Tally()
    assert texts(saved, "a.xlsx", tally) == ["部屋：和室、料金：1200円。"] and not tally.unread


@both
@pytest.mark.parametrize(
    "header",
    [
        [FAQ[0]],
        [["#", "Ｑ", "Ａ"]],
        [["ID", "Question", " ANSWER "]],
        [["項番", "お問い合わせ内容", "回答（公開用）"]],
        [],
    ],
)
def test_a_faq_gives_its_pairs(saved, header):
    made = passages(saved([*header, *FAQ[1:]]))
    assert [each.pairs for each in made] == PAIRS
    assert made[0].text == "駐車場はありますか？\nはい。"


@both
def test_a_faqs_other_columns_surround_the_pair_and_an_open_question_is_counted(saved):
    rows = [
        ["分類", "質問", "回答", "備考"],
        ["設備", "定員は？", "和室：8人\n洋室：12人", "椅子席"],
        ["設備", "冷房は？"],
    ]
    [made] = passages(saved(rows), tally=(tally := Tally()))
    assert made.text == "設備\n定員は？\n和室：8人\n洋室：12人\n備考：椅子席。"
    assert made.pairs == [["定員は？", "和室：8人\n洋室：12人"]] and tally.drops == {"unanswered": 1}


def test_an_exam_is_no_faq():
    [made] = passages([["質問", "選択肢1", "選択肢2", "解答"], ["定員は？", "8人", "9人", "1"]])
    assert not made.pairs


@both
@pytest.mark.parametrize(
    "rows",
    [
        LOG,
        LOG[1:],
        LOG[1:2],
        [["相談の記録"], [], *LOG],
        [[row[0], *row[2:]] for row in LOG],
        [[row[1]] for row in LOG],
        [["お名前", "満足しましたか？", "また使いますか？"], ["たろちゃん", "はい", "はい"]],
        [["K-100001", "鍵をなくした。"], ["K-100002", "騒音に困っている。"]],
        [["1950/3/4", "男", "胃潰瘍"], ["1961/5/6", "女", "糖尿病"]],
        [["Customer ID", "残高"], ["C-1", "300円"]],
        [["質問者名", "質問", "回答"], ["やまだ", "借りられますか？", "はい。"]],
        [["電話番号", "用件"], ["03-1234-5678", "騒音"]],
        [["性別", "年齢", "診断"], ["男", "64", "胃潰瘍"]],
        [["山田", "騒音"], ["佐藤", "鍵"], ["鈴木", "漏水"]],
        [["ヤマダ タロウ", "騒音"], ["サトウ ハナコ", "鍵"], ["スズキ イチロウ", "漏水"]],
        [["1", "090-1234-5678", "騒音"], ["2", "03-1234-5678", "鍵"]],
        [["相手", "メモ"], ["山田太郎", "騒音"], ["佐藤花子", "鍵"]],
        [["質問", "回答"], ["山田様から騒音の苦情。", "謝罪した。"], ["佐藤様が鍵をなくした。", "合鍵を渡した。"]],
        [["申込日", "2024/5/1"], ["氏名", "山田 太郎"], ["用途", "法事"]],
    ],
)
def test_a_table_of_individuals_is_left_out_and_named_but_never_quoted(saved, rows):
    tally = Tally()
    assert texts(saved(rows), tally=tally) == []
    [warning] = tally.unread
    assert warning.startswith("a.") and "individuals" in warning and "--text-field" in warning
    assert not any(word in repr(tally) for word in ("山田", "ヤマダ", "騒音", "5678"))


@both
@pytest.mark.parametrize(
    "rows",
    [
        [
            ["店名", "住所", "電話番号"],
            ["山田", "港区芝1-2-3", "03-1234-5678"],
            ["松本", "港区芝4-5-6", "03-1234-9999"],
        ],
        [["手続", "電話", "来館"], ["予約の変更", "可", "可"], ["予約の取消", "不可", "可"]],
        [["変更する事項", "必要書類"], ["氏名", "戸籍抄本"], ["住所", "住民票"]],
        [["地域", "送料"], ["山口", "1,100円"], ["宮崎", "1,300円"], ["石川", "900円"], ["千葉", "700円"]],
        [["品名", "JAN", "売上"], ["長机", "4901234567894", "12000000"], ["椅子", "4901234567887", "34000000"]],
        [["質問", "回答"], ["予約の窓口は？", "03-1234-5678へお電話ください。"], ["落とし物は？", "0120-123-456"]],
        [["項目", "型", "説明"], ["本文", "text", "記事の中身"], ["件数", "int", "閲覧の回数"]],
    ],
)
def test_other_tables_are_not_taken_for_individuals(saved, rows):
    tally = Tally()
    assert len(texts(saved(rows), tally=tally)) == len(rows) - 1
    assert not tally.unread


@both
def test_individuals_below_another_table_are_left_out_too(saved):
    rows = [*ROOMS, [], ["氏名", "相談内容", "対応"], *(row[1:] for row in LOG[1:])]
    assert texts(saved(rows)) == STATED
    assert texts(saved(rows), text_field=tuple(ROOMS[0])) == STATED


def test_hiding_the_names_does_not_make_a_table_impersonal():
    made = book([row[1:] for row in LOG])
    made.active.column_dimensions["A"].hidden = True
    assert texts(made) == []


def test_the_names_of_those_in_charge_are_left_out_of_a_table_that_stays():
    rows = [[*row, name] for row, name in zip(ROOMS, ["担当者", "山田", "佐藤"], strict=True)]
    tally = Tally()
    assert texts(rows, tally=tally) == STATED
    assert tally.unread == ["a.csv: left out the people's names in 担当者; --text-field reads them"]


@both
def test_named_columns_are_read_and_no_others(saved):
    rows = [["山田家の記録"], *LOG, ["", "鈴木 一郎"]]
    assert texts(saved(rows), text_field=("相談内容", "対応")) == ["\n".join(row[2:]) for row in LOG[1:]]
    assert texts(saved(rows), text_field=("受付日", "対応"))[0] == "受付日：2024/5/1、対応：管理人に伝えた。"
    assert texts(saved(rows), text_field=("質問", "対応"), min_chars=1) == [row[3] for row in LOG[1:]]
    assert texts(saved(rows), text_field=("質問", "回答")) == []


@both
def test_named_columns_read_as_a_table_or_as_pairs(saved):
    assert texts(saved([["貸室料金"], *ROOMS]), text_field=tuple(ROOMS[0])) == [f"貸室料金\n{each}" for each in STATED]
    assert [each.pairs for each in passages(saved(FAQ), text_field=("回答", "質問"))] == PAIRS
    assert [each.pairs for each in passages(saved(FAQ), text_field=("質問", "答え"))] == PAIRS


def test_a_table_may_lack_a_named_field_if_another_file_has_it():
    fields, tally, other = ("質問", "回答"), Tally(), Tally()
    assert texts(ROOMS, tally=tally, text_field=fields) == STATED
    assert tally.fields["質問"] == "a.csv has no field '質問'; choose with --text-field from: 部屋, 料金, 備考"
    texts(FAQ, tally=other, text_field=fields)
    tally.add(other)
    assert not any(tally.fields.values())


def test_stray_quotes_do_not_join_the_rows_of_a_tsv():
    rows = ['"受付は九時からである。', "昼休みは一時間である。", '閉館は五時である。"']
    content = "id\ttext\n" + "".join(f"{at}\t{each}\n" for at, each in enumerate(rows))
    records = read_records(io.BytesIO(content.encode()), "a.tsv", CorpusConfig(), Tally())
    assert [(each.text, each.id) for each in records] == list(zip(rows, "012", strict=True))


def test_cases_with_a_sex_and_an_age_band_are_individuals_and_statistics_are_not():
    assert telling_names(["日付", "性別", "年代", "症状"], []) == ["性別"]
    assert not telling_names(["性別", "年代", "保険料"], [])


def test_nor_do_they_in_the_first_row_or_around_a_short_one():
    content = '1\t"受付は九時から\t甲\n2\t昼休みは一時間\n3\t閉館は五時まで"\t乙\n'
    assert texts(content.encode(), "a.tsv", min_chars=1) == [
        '1："受付は九時から、甲。',
        "2：昼休みは一時間。",
        '3：閉館は五時まで"、乙。',
    ]


@pytest.mark.parametrize("rows", [ROOMS, [["text"], ["和室の予約は利用する日の前日までに受付で行う。"]]])
def test_a_passage_names_its_sheet_unless_that_names_a_person(rows):
    made = passages(book([], **{"料金 #2": rows, "山田太郎": rows}))
    assert sorted({each.place for each in made}) == ["sheet=3", "sheet=料金 #2"]
    assert {file_of(source_of("a.xlsx", each.place)) for each in made} == {"a.xlsx"}
