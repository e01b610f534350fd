"""What a person sees of a workbook's cells, and the ways in which people lay out a table."""

import io
import zipfile

import PIL.Image
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table

from datagen.tally import Tally
from tests import manual
from tests.datagen.test_sheets import FAQ, PAIRS, ROOMS, STATED, book, both, passages, texts
from tests.documents import with_part

MAIN = "http://schemas.openxmlformats.org"


def rich(*runs):
    return CellRichText([each if isinstance(each, str) else TextBlock(InlineFont(**each[1]), each[0]) for each in runs])


def rewritten(made, change=lambda xml: xml, **more):
    with zipfile.ZipFile(io.BytesIO(manual.saved(made))) as old, zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
        for name, content in ({name: change(old.read(name).decode()) for name in old.namelist()} | more).items():
            new.writestr(name, content)
    return copy.getvalue()


def with_shapes(made, *shapes):
    """Each shape is its first cell, the cell beyond its last, and its content."""

    def corner(tag, column, row):
        return f"<{tag}><col>{column}</col><colOff>0</colOff><row>{row}</row><rowOff>0</rowOff></{tag}>"

    anchors = (
        f"<twoCellAnchor>{corner('from', *a)}{corner('to', *b)}<sp>{xml}</sp></twoCellAnchor>" for a, b, xml in shapes
    )
    link = f'<Relationship Id="r" Type="{MAIN}/officeDocument/2006/relationships/drawing" Target="../drawings/d.xml"/>'
    links = f'<Relationships xmlns="{MAIN}/package/2006/relationships">{link}</Relationships>'
    parts = {
        "xl/drawings/d.xml": f'<wsDr xmlns="{MAIN}/drawingml/2006/spreadsheetDrawing">{"".join(anchors)}</wsDr>',
        "xl/worksheets/_rels/sheet1.xml.rels": links,
    }
    return rewritten(made, **parts)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (rich("10", ("5", {"vertAlign": "superscript"}), "個"), "10⁵個"),
        (rich("50", ("m", {"rFont": "Symbol"}), "g"), "50μg"),
        (rich(("\uf0b3", {"rFont": "Symbol"}), "75歳"), "≥75歳"),
        (rich(("ü", {"rFont": "Wingdings"})), "✓"),
        (rich("50", ("a", {"rFont": "Wingdings"})), None),
        (rich("log", ("2", {"vertAlign": "subscript"}), "8"), "log₂8"),
        (rich(("1,100", {"strike": True}), "1,650円"), "1,650円"),
        (rich("900円", ("値引き可", {"color": "FFFFFFFF"})), "900円"),
        ("#DIV/0!", None),
        ("=1+1", None),
    ],
)
def test_a_cell_reads_as_it_is_seen_or_its_row_is_dropped(cell, shown):
    tally = Tally()
    assert texts(book([["検査項目", "基準"], ["一般細菌", cell]]), tally=tally) == [
        f"検査項目：一般細菌、基準：{shown}。"
    ] * bool(shown)
    assert shown or tally.drops == {"unreadable": 1}


@pytest.mark.parametrize(
    ("style", "reason"),
    [
        ({"font": Font(color="FFFFFF")}, "hidden"),
        ({"font": Font(color=Color(theme=0)), "fill": PatternFill("solid", fgColor=Color(indexed=9))}, "hidden"),
        ({"fill": PatternFill("solid", fgColor="000000")}, "covered_text"),
        ({"fill": PatternFill("solid", fgColor=Color(theme=1, tint=0.05))}, "covered_text"),
        ({"font": Font(color="FEFEFE")}, "hidden"),
        ({"font": Font(color=Color(theme=4)), "fill": PatternFill("solid", fgColor="4F81BD")}, "hidden"),
        ({"number_format": ";;;"}, "hidden"),
        ({"font": Font(strike=True)}, "struck_out"),
    ],
)
@pytest.mark.parametrize("fields", ["text", tuple(ROOMS[0])])
def test_an_unseen_cell_is_counted_and_never_quoted(style, reason, fields):
    made, tally = book([*ROOMS[:2], [*ROOMS[2][:2], "値引き可"]]), Tally()
    for name, value in style.items():
        setattr(made.active["C3"], name, value)
    assert texts(made, tally=tally, text_field=fields) == STATED
    assert +tally.characters == {reason: 4} and "値引き" not in repr(tally)


def test_white_is_seen_on_a_fill_or_in_the_header_of_a_styled_table():
    made = book(ROOMS)
    for name in ("A1", "B1", "C1", "B2"):
        made.active[name].font = Font(color="FFFFFF")
    made.active["B2"].fill = PatternFill("solid", fgColor="003366")
    made.active.add_table(Table(displayName="rooms", ref="A1:C3"))
    assert texts(made) == STATED


RED = PatternFill("solid", bgColor="C00000")


@pytest.mark.parametrize(
    ("ink", "rule", "shown"),
    [
        ("000000", FormulaRule(['$C2="廃止"'], font=Font(strike=True)), ["和室"]),
        ("000000", FormulaRule(["$B2<700"], font=Font(color="FFFFFF")), ["洋室"]),
        ("000000", FormulaRule(["$B2<700"], fill=PatternFill(bgColor="FF000000")), ["洋室"]),
        ("000000", FormulaRule(["ISERROR(A2)"], font=Font(color="FFFFFF")), ["和室", "洋室"]),
        ("FFFFFF", FormulaRule(["$B2>=700"], fill=RED), ["洋室"]),
        ("FFFFFF", CellIsRule("notEqual", ['""'], fill=RED), ["和室", "洋室"]),
        ("FFFFFF", FormulaRule(["LEN($A2)>0"], fill=RED), ["和室", "洋室"]),
        ("FFFFFF", FormulaRule(["MOD(ROW(),2)=0"], fill=PatternFill(bgColor="FAFAFA")), []),
    ],
)
def test_a_conditional_format_hides_or_shows_a_row(ink, rule, shown):
    rows = [["和室", 600, "有効"], ["洋室", 900, "廃止"]]
    made = book([["部屋", "料金", "状態"], *rows])
    for cell in (cell for row in made.active["A2:C3"] for cell in row):
        cell.font = Font(color=ink)
    made.active.conditional_formatting.add("A2:C3", rule)
    found = [each for each in texts(made) if "：" in each]
    assert found == ["部屋：{}、料金：{}、状態：{}。".format(*row) for row in rows if row[0] in shown]


def test_the_formula_of_an_extension_costs_no_cell_its_value():
    more = b'<extLst><ext uri="a"><xm:f xmlns:xm="b">Sheet2!A1</xm:f></ext></extLst></worksheet>'
    content = manual.saved(book([["部屋", "料金"], ["和室", 600]]))
    content = with_part(content, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</worksheet>", more))
    assert texts(content, "a.xlsx") == ["部屋：和室、料金：600。"]


@pytest.mark.parametrize(
    ("corner", "count"), [("B3", 1), ("D3", 1), ("H3", 2)], ids=["on", "on its overflow", "beside"]
)
def test_a_picture_covers_the_text_beneath_it(corner, count):
    made = book([["部屋", "説明"], ["和室", "茶会に使える。"], ["洋室", "管理する者の名前は架空野である。"]])
    PIL.Image.new("RGB", (60, 20)).save(bar := io.BytesIO(), "PNG")
    made.active.add_image(Image(bar), corner)
    assert len(texts(made)) == count


def test_a_row_whose_name_is_struck_out_is_cancelled_and_no_ditto_reaches_past_it():
    made, tally = book([*ROOMS[:2], ["茶室", "500円"], ["洋室", "〃"], ROOMS[2]]), Tally()
    made.active["A3"].font = Font(strike=True)
    assert texts(made, tally=tally) == STATED
    assert tally.characters["struck_out"] == len("茶室500円") and tally.drops["unreadable"] == 1


def test_a_merged_name_that_is_struck_out_cancels_all_its_rows():
    made = book([*ROOMS[:2], ["茶室", "500円", "午前"], ["", "700円", "午後"], ROOMS[2]], "A3:A4")
    made.active["A3"].font = Font(strike=True)
    assert texts(made) == STATED


def test_rows_and_columns_without_a_size_and_very_hidden_sheets_are_left_out():
    made = book([[*ROOMS[0], "原価"], [*ROOMS[1], "300円"], ["旧館", "500円"], ROOMS[2]], 控え=[["内密の控えである。"]])
    made.active.row_dimensions[3].height, made.active.column_dimensions["D"].width = 0.1, 0.01
    made["控え"].sheet_state = "veryHidden"
    made.active["A2"].comment = Comment("内密に", "総務")
    tally = Tally()
    assert texts(made, tally=tally) == STATED and "内密" not in repr(tally)
    assert tally.characters["hidden"] == len("原価300円旧館500円内密に")


def test_a_zero_that_only_stands_in_for_a_formulas_value_is_no_amount():
    content = manual.saved(book([["部屋", "料金（円）"], ["和室", "=600*2"]]))
    content = with_part(content, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"<v></v>", b"<v>0</v>"))
    assert texts(content, "a.xlsx") == []
    computed = with_part(content, "xl/workbook.xml", lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    assert texts(computed, "a.xlsx") == ["部屋：和室、料金：0円。"]


def test_an_era_is_counted_from_the_workbooks_own_first_day():
    made = book([["部屋", "改定"], ["和室", 45383 - 1462]])
    made.epoch, made.active["B2"].number_format = CALENDAR_MAC_1904, 'ggge"年度"'
    assert texts(made) == ["部屋：和室、改定：令和6年度。"]


def test_a_strict_workbook_reads_as_the_usual_kind():
    def strict(xml):
        for name in ("spreadsheetml", "officeDocument", "drawingml"):
            xml = xml.replace(f"{MAIN}/{name}/2006/", f"http://purl.oclc.org/ooxml/{name}/")
        return xml

    assert texts(rewritten(book(ROOMS), strict), "a.xlsx") == STATED


def test_text_boxes_are_read_and_what_a_box_covers_is_not():
    struck = '<r><rPr strike="sngStrike"/><t>前日</t></r>'
    note = f"<txBody><p><r><t>予約は</t></r>{struck}<r><t>当日まで受け付ける。</t></r></p></txBody>"
    unseen = '<nvSpPr><cNvPr hidden="1"/></nvSpPr><txBody><p><r><t>内密に値引きする。</t></r></p></txBody>'
    box = '<spPr><prstGeom prst="rect"/><solidFill><srgbClr val="000000"/></solidFill></spPr>'
    frame = box.replace("solidFill", "noFill")
    shapes = ((5, 5), (8, 8), note), ((5, 9), (8, 12), unseen), ((1, 2), (2, 3), box), ((0, 0), (3, 3), frame)
    tally = Tally()
    assert texts(with_shapes(book(ROOMS), *shapes), "a.xlsx", tally) == [STATED[0], "予約は当日まで受け付ける。"]
    assert "8,000" not in repr(tally) and "内密" not in repr(tally)
    people = [["氏名", "残高"], ["山田 太郎", "300円"]]
    assert texts(with_shapes(book(people), shapes[0]), "a.xlsx") == []


def grid(text):
    return [row.split("|") for row in text.split("/")]


@both
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("品名|料金|品名|料金/長机|100円|椅子|100円", "品名：長机、料金：100円。/品名：椅子、料金：100円。"),
        ("部屋|料金||備品|数量/和室|100円||長机|20", "部屋：和室、料金：100円。/備品：長机、数量：20。"),
        (
            "市内|||市外/部屋|料金||部屋|料金/和室|100円||和室|300円",
            "市内\n部屋：和室、料金：100円。/市外\n部屋：和室、料金：300円。",
        ),
        ("部屋|定員||午前|午後/和室|8||100円|200円", "部屋：和室、定員：8、午前：100円、午後：200円。"),
        (
            "部屋|市内||市外/|件数|額|件数|額/和室|3|60|1|30",
            "部屋：和室、市内 件数：3、市内 額：60、市外 件数：1、市外 額：30。",
        ),
        ("部屋|件数|収入/|件|千円/和室|6|330", "部屋：和室、件数：6件、収入：330千円。"),
        (
            "商品名|普通|定期/金利（%）|0.1|0.3/期間|なし|1年",
            "商品名：普通、金利：0.1%、期間：なし。/商品名：定期、金利：0.3%、期間：1年。",
        ),
        ("金額|10,000|30,000/手数料|220円|440円", "金額：10,000、手数料：220円。/金額：30,000、手数料：440円。"),
        (
            "名称|市民会館|所在地|本町/開館時間|9時|休館日|月曜",
            "名称：市民会館、所在地：本町。/開館時間：9時、休館日：月曜。",
        ),
        (
            "館|部屋|午前|午後/本館|和室|600円|同左/|洋室|〃|900円",
            "館：本館、部屋：和室、午前：600円、午後：600円。/館：本館、部屋：洋室、午前：600円、午後：900円。",
        ),
        (
            "部屋|件数|額/和室|1|60円/洋室|2|30円/|3|90円",
            "部屋：和室、件数：1、額：60円。/部屋：洋室、件数：2、額：30円。/件数：3、額：90円。",
        ),
        ("部屋|料金|備考/和室|100円|市外の方は/||割増し", "部屋：和室、料金：100円、備考：市外の方は割増し。"),
        (
            "部屋|収入/本館/和室|10円/別館/洋室|20円/合計|30円",
            "本館\n部屋：和室、収入：10円。/別館\n部屋：洋室、収入：20円。/部屋：合計、収入：30円。",
        ),
        (
            "振込|窓口|ATM/他行|660円|330円//金庫|小型|大型/本店|800円|900円",
            "振込：他行、窓口：660円、ATM：330円。/金庫：本店、小型：800円、大型：900円。",
        ),
        (
            "区分|窓口|ATM/他行|660円|330円/区分|平日|休日/出金|無料|110円",
            "区分：他行、窓口：660円、ATM：330円。/区分：出金、平日：無料、休日：110円。",
        ),
    ],
)
def test_each_value_keeps_its_own_names_in_any_layout(saved, rows, expected):
    assert texts(saved(grid(rows)), min_chars=1) == expected.split("/")


@both
def test_a_faq_may_run_across_or_down_and_have_a_ditto(saved):
    across = [list(column) for column in zip(*FAQ, strict=True)][1:]
    down = [
        ["施設の案内"],
        *([f"{mark}{row[0]}", text] for row in FAQ[1:] for mark, text in zip("QA", row[1:], strict=True)),
    ]
    ditto = [*FAQ[:2], [*FAQ[2][:2], "同上"]]
    for rows, fields in [(across, "text"), (down, "text"), (ditto, "text"), (ditto, ("質問", "回答"))]:
        assert [each.pairs for each in passages(saved(rows), text_field=fields)] == PAIRS


@both
def test_individuals_are_not_read_as_a_table_beside_their_names(saved):
    assert texts(saved(grid("氏名|年齢||病名|日数/山田 太郎|64||胃潰瘍|12/佐藤 花子|58||糖尿病|9"))) == []
    assert texts(saved(grid("氏名|山田 太郎|佐藤 花子/預金額|300円|500円/期間|1年|2年"))) == []
