import pytest

from datagen.errors import UserError
from datagen.tally import Tally
from tests.documents import PICTURE, as_pdf, blocks_of, lines, rule, text, texts_of

FIRST = "届出は、変更のあった日から三十日以内に、取引店の窓口で書面により行わなければならない。" * 2
SECOND = "手数料は、毎月の末日に指定の口座から引き落とし、残高が足りないときは翌月に繰り越す。" * 2
FEES = [["区分", "窓口", "自動機"], ["本支店", "330円", "110円"], ["他行", "880円", "440円"]]
STATED = ["区分：本支店、窓口：330円、自動機：110円。", "区分：他行、窓口：880円、自動機：440円。"]


def cells(rows, y=100):
    return [
        text(cell, 55 + 80 * x, y + 14 + 20 * at) for at, row in enumerate(rows) for x, cell in enumerate(row) if cell
    ]


def grid(rows, y=100, sides=True):
    across = [rule(50, y + 20 * at, 290, y + 20 * at) for at in range(rows + 1)]
    return across + [rule(x, y, x, y + 20 * rows) for x in ((50, 130, 210, 290) if sides else (130, 210))]


def test_a_sentence_crosses_a_page_past_its_footnote_footer_and_header():
    def furniture(page):
        return [text("事務の手引", y=40), text(f"総務部 {page + 10}", y=800), text(f"- {page} -", 290, 815)]

    tally, note = Tally(), "注記は、本文の後に読む。"
    one = [*furniture(1), text("第1章 届出", y=600, size=14), *lines(FIRST[:60], 30, y=630), text(note, y=680, size=8)]
    two = [*furniture(2), *lines(FIRST[60:], 30), *lines(SECOND, 30, y=140)]
    found = [(each.kind, each.text, each.place) for each in blocks_of(as_pdf(one, two), "a.pdf", tally)]
    assert found == [
        ("heading", "第1章 届出", "page=1"),
        ("paragraph", note, "page=1"),
        ("paragraph", FIRST, "page=1"),
        ("paragraph", SECOND, "page=2"),
    ]
    assert tally.drops == {"header_or_footer": 4, "page_number": 2}


def test_a_header_that_the_first_page_lacks():
    pages = lines(FIRST[:60], 30, y=700), [text("事務の手引", y=40), *lines(FIRST[60:], 30)]
    assert texts_of(as_pdf(*pages), "a.pdf") == [FIRST]


def test_first_lines_that_differ_only_in_a_number_are_no_header():
    rules = [f"第{day}営業日の手数料は{day}円とする。" for day in (1, 2, 3)]
    assert texts_of(as_pdf(*([text(each, y=50)] for each in rules)), "a.pdf") == rules


def test_a_single_page_loses_its_header_and_number_and_what_is_marked_as_pagination():
    marked = f"/Artifact <</Type/Pagination/Subtype/Watermark>> BDC {text('社外秘', y=400)} EMC\n"
    watermark = text("見本", 200, 500, 60, turn="0.7 0.7 -0.7 0.7")
    page = [text("事務の手引", y=40), *lines(FIRST, 30), marked, watermark, text("3", 290, 800)]
    assert texts_of(as_pdf(page), "a.pdf") == [FIRST]


@pytest.mark.parametrize("is_drawn_row_by_row", [False, True])
def test_two_columns_below_a_title(is_drawn_row_by_row):
    left, right = lines(FIRST[:60], 20), [*lines(FIRST[60:], 20, 300), *lines(SECOND, 20, 300, 150)]
    drawn = (
        [each for pair in zip(left, right, strict=False) for each in pair] + right[3:]
        if is_drawn_row_by_row
        else left + right
    )
    title = "届出と手数料についての取扱いの手引"
    assert texts_of(as_pdf([text(title, 150, 70, 16), *drawn]), "a.pdf") == [title, FIRST, SECOND]


def test_vertical_text_in_two_tiers_with_ruby_and_a_level_page_number():
    tally = Tally()
    upper, lower = lines(FIRST[:60], 20, 500, 100, "V"), lines(FIRST[60:], 20, 500, 340, "V")
    page = [*upper, text("とどけで", 508, 100, 5, "V"), *lower, text("12", 290, 800)]
    assert texts_of(as_pdf(page), "a.pdf", tally) == [FIRST]
    assert tally.samples == {"ruby": ["とどけで"], "page_number": ["12"]}


def test_vertical_text_that_is_placed_glyph_by_glyph_in_a_font_that_is_not_embedded():
    page = [text(glyph, 500 - 16 * (at // 30), 100 + 10 * (at % 30)) for at, glyph in enumerate(FIRST)]
    assert texts_of(as_pdf(page), "a.pdf") == [FIRST]


def test_only_the_first_line_of_a_slide_is_its_title():
    def slide(title, answer):
        return [text(title, y=420, size=20), text(answer, y=500, size=40), *lines(FIRST, 30, y=600), text("0.5", y=700)]

    content = as_pdf(slide("届出は要るか", "はい"), slide("手数料は要るか", "いいえ")).replace(b"595 842]", b"595 440]")
    found = blocks_of(content, "a.pdf", tally := Tally())
    assert [each.text for each in found if each.kind == "heading"] == ["届出は要るか", "手数料は要るか"]
    assert tally.drops == {"figure_label": 2}


def test_a_balloon_beside_a_paragraph_stays_out_of_its_sentences():
    balloon = [text("忘れずに出して", 360, 117, 9), text("くださいね。", 360, 128, 9)]
    assert sorted(texts_of(as_pdf([*lines(FIRST * 2, 30), *balloon]), "a.pdf"), key=len)[-1] == FIRST * 2


def test_only_the_title_of_a_cover_heads_the_pages_after_it():
    cover = [text("窓口事務の", y=300, size=24), text("手引", y=360, size=24), text("事務統括部", y=600, size=18)]
    found = blocks_of(as_pdf(cover, [text("届出", y=80, size=14), *lines(FIRST, 30)]), "a.pdf")
    assert [each[1:3] for each in found if each.kind == "heading"] == [("窓口事務の 手引", 1), ("届出", 2)]


def test_text_that_is_clipped_away_is_not_read():
    page = ["0 500 595 342 re W n\n", *lines(FIRST, 30), text("次の頁の行である。", y=400)]
    assert texts_of(as_pdf(page), "a.pdf", tally := Tally()) == [FIRST]
    assert tally.drops == {"hidden": 1}


def test_a_page_that_lies_on_its_side():
    assert texts_of(as_pdf(["0 1 -1 0 842 0 cm\n", *lines(FIRST, 30, y=400)]), "a.pdf") == [FIRST]


def test_a_raised_digit_stays_raised_and_a_shadow_is_read_once():
    page = [text("菌数は10", 50, 200), text("6", 90, 196, 6), text("個とする。", 93, 200)]
    page += [text("再検査は要しない。", 50, 300), text("再検査は要しない。", 50.4, 300.4)]
    assert texts_of(as_pdf(page), "a.pdf") == ["菌数は10⁶個とする。", "再検査は要しない。"]


@pytest.mark.parametrize(
    "rules", [grid(3), grid(3, sides=False), grid(3)[:4], []], ids=["all", "open", "level", "none"]
)
def test_a_table_however_it_is_ruled(rules):
    assert texts_of(as_pdf(cells(FEES) + rules), "a.pdf") == STATED


def test_a_tagged_table_needs_neither_lines_nor_gaps():
    def references(first, count):
        return " ".join(f"{first + at} 0 R" for at in range(count))

    page = [
        f"/TD <</MCID {3 * at + x}>> BDC {text(cell, 50 + 31 * x, 200 + 12 * at)} EMC\n"
        for at, row in enumerate(FEES)
        for x, cell in enumerate(row)
    ]
    tags = [f"<</Type/StructTreeRoot/K[6 0 R]/ParentTree<</Nums[0[{references(10, 9)}]]>>>>"]  # object 5
    tags += [f"<</S/Table/P 5 0 R/K[{references(7, 3)}]>>"]
    tags += [f"<</S/TR/P 6 0 R/K[{references(10 + 3 * at, 3)}]>>" for at in range(3)]
    tags += [f"<</S/TD/P {7 + at // 3} 0 R/Pg 3 0 R/K {at}>>" for at in range(9)]
    assert (
        texts_of(as_pdf(page, catalog="/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R", more=tags), "a.pdf") == STATED
    )


def test_rows_of_figures_that_share_one_ruled_box():
    rules = [each for at, each in enumerate(grid(3)) if at != 2]
    assert texts_of(as_pdf(cells(FEES) + rules), "a.pdf") == STATED


@pytest.mark.parametrize("rest", [FEES[2:], [FEES[0], FEES[2]]], ids=["bare", "header again"])
def test_a_table_keeps_its_column_names_on_the_next_page(rest):
    content = as_pdf(cells(FEES[:2], 600) + grid(2, 600), cells(rest, 200) + grid(len(rest), 200))
    assert [(each.text, each.place) for each in blocks_of(content, "a.pdf")] == [
        *zip(STATED, ("page=1", "page=2"), strict=True)
    ]


def test_a_merged_cell_belongs_to_each_of_its_rows():
    rules = [rule(130, 140, 290, 140) if at == 2 else each for at, each in enumerate(grid(3))]
    found = texts_of(as_pdf(cells([*FEES[:2], ["", "880円", "440円"]]) + rules), "a.pdf")
    assert found == [STATED[0], STATED[1].replace("他行", "本支店")]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
SOUND = as_pdf(lines(FIRST, 30))
MIDDLE = SOUND.index(b"stream\n") + 30


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_pdf([PICTURE], [PICTURE, "\n", text("2", 290, 800)]), "has pictures and no text"),
        (as_pdf(lines(FIRST, 30), trailer=LOCK), "is encrypted"),
        (as_pdf(lines(FIRST, 30, font="X")), "has fonts that do not say which characters they draw"),
        (as_pdf(*[b""] * 3001), "has 3,001 pages, over the limit"),
        (SOUND[:-200], "is damaged: its end is cut off"),
        (SOUND[:MIDDLE] + b"0000" + SOUND[MIDDLE + 4 :], "is damaged: the part at byte"),
        (b"<html>", "is not a PDF"),
        (b"", "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_pdf_is_named_with_its_cause(content, cause):
    with pytest.raises(UserError, match=f"^a.pdf {cause}"):
        blocks_of(content, "a.pdf")


def test_unknown_glyphs_within_a_pdf_are_named():
    tally = Tally()
    content = as_pdf(lines(FIRST, 30), [], [text("費用は"), text("A", 80, font="X"), text("円だ。", 90)])
    assert texts_of(content, "a.pdf", tally) == [FIRST, "費用は\ufffd円だ。"]
    assert tally.unread == ["a.pdf has glyphs of no known character, on page 3"]


def test_the_limit_on_a_pages_characters_is_the_stated_one():
    page = [text("あ" * 317, 0, 2 * row, 1.8) for row in range(316)]
    with pytest.raises(UserError, match="over 100,000 characters on page 1"):
        blocks_of(as_pdf(page), "a.pdf")


def test_amounts_keep_their_column_names_and_their_subheading():
    rows = [["科目", "前期", "当期"], ["収益"], ["　利息", "1,350", "1,420"], ["費用"], ["　寄付", "35", "△41"]]
    page = [
        text(cell.strip(), 55 + 80 * x + 10 * cell.count("　"), 114 + 20 * y)
        for y, row in enumerate([*rows, ["利益", "1,315", "1,461"]])
        for x, cell in enumerate(row)
    ]
    assert texts_of(as_pdf(page), "a.pdf") == [
        "科目：収益 利息、前期：1,350、当期：1,420。",
        "科目：費用 寄付、前期：35、当期：△41。",
        "科目：利益、前期：1,315、当期：1,461。",
    ]


@pytest.mark.parametrize(
    ("first", "stated"),
    [(["利息", "462", "395"], "寄付：35、41。"), (["年度", "2024", "2025"], "年度：寄付、2024：35、2025：41。")],
)
def test_years_name_columns_and_amounts_do_not(first, stated):
    assert texts_of(as_pdf(cells([first, ["寄付", "35", "41"]])), "a.pdf")[-1] == stated


def test_an_appendix_ends_the_last_article():
    page = [
        text("第1条　手数料", y=100, size=13),
        text("手数料は別表による。", y=130),
        text("別表（第1条関係）", y=170),
    ]
    found = blocks_of(as_pdf([*page, *cells(FEES, 190)]), "a.pdf")
    assert [each[1:3] for each in found if each.kind == "heading"] == [("第1条　手数料", 1), ("別表（第1条関係）", 1)]


@pytest.mark.parametrize(
    "margin",
    [
        [text(str(at + 1), 85, 100 + 16 * at) for at in range(9)],
        [text(str(at + 1), 420, 100 + 16 * at) for at in range(9)],
        [text(str(at + 1), 60, 100 + 16 * at) for at in (4, 9)],
        [text("第二章届出", 570, 105, font="V")],
        [text(each, 20, 110 + 11 * at) for at, each in enumerate("第2章")],
        [text("総則", 560, 116)],
    ],
    ids=["numbers", "on the right", "every fifth", "tab", "tab by glyphs", "level tab"],
)
def test_the_side_margins_stay_out_of_the_lines(margin):
    assert texts_of(as_pdf([*lines(FIRST * 4, 30, 100), *margin]), "a.pdf") == [FIRST * 4]


def test_the_numbers_of_a_list_are_no_line_numbers():
    items = [f"{FIRST[:25]}{word}。" for word in ("出す", "送る", "示す")]
    page = [
        text(each, x, 100 + 16 * at) for at, item in enumerate(items) for each, x in [(f"{at + 1}", 30), (item, 55)]
    ]
    assert texts_of(as_pdf(page), "a.pdf") == [f"{at}　{item}" for at, item in enumerate(items, 1)]
