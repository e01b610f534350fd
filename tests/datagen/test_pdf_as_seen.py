"""A PDF reads as a person sees it."""

import io
import zlib

import pypdfium2
import pytest

from datagen.tally import Tally
from tests.documents import PICTURE, as_pdf, rule, text, texts_of

PLAIN, SECRET = "窓口は九時に開く。", "鍵は裏口の箱にある。"
NAMED = text("負傷したのは山田太郎である。", y=200)  # the name is from x=110 to 150
BAR, RECT = "110 639 40 13", "/Rect[110 639 150 652]/QuadPoints[110 652 150 652 110 639 150 639]"
LAYER = "<</Type/OCG/Name(draft)>>"


def read(*drawn, page=""):
    """The texts that follow a plain sentence, and the tally. `page` is added to the page's dictionary."""
    fonts = "/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>/T<</Type/Font/Subtype/TrueType/BaseFont/SymbolMT"
    fonts += "/Encoding/WinAnsiEncoding/ToUnicode 6 0 R>>"
    codes = "1 begincodespacerange <00> <ff> endcodespacerange 2 beginbfchar <6d> <f06d> <b3> <00b3> endbfchar"
    content = as_pdf(
        zlib.compress("".join([text(PLAIN), *drawn]).encode()),
        catalog="/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>/AcroForm<</Fields[]>>",
        more=[LAYER, f"<</Length {len(codes)}>>\nstream\n{codes}\nendstream"],
    )
    resources = "/Properties<</Off 5 0 R>>/ExtGState<</Clear<</ca 0>>/Faint<</ca 0.3>>>>"
    content = content.replace(b"/Font<<", f"{resources}/Font<<{fonts}".encode(), 1)  # PDFium finds the objects again
    first, *rest = texts_of(content.replace(b"/StructParents 0", page.encode()), "a.pdf", tally := Tally())
    assert first == PLAIN
    return rest, tally


@pytest.mark.parametrize(
    ("before", "after", "page"),
    [
        ("1 g", "", ""),
        ("0.97 g", "", ""),
        ("3 Tr", "", ""),
        ("/Clear gs", "", ""),
        ("/OC /Off BDC", "EMC", ""),
        ("0.6 0.8 1 rg 40 630 200 30 re f", "", ""),
        ("", "", "/CropBox[0 700 595 842]"),
        ("0.1 0 0 0.1 0 0 cm", "", ""),
        ("1 g", "", "/Rotate 90"),
    ],
    ids=["white", "nearly white", "unpainted", "clear", "layer", "as its ground", "cropped", "tiny", "turned"],
)
def test_hidden_text_is_counted_and_never_quoted(before, after, page):
    found, tally = read(f"q {before} {text(SECRET, y=200)} {after} Q", page=page)
    assert (found, tally.characters, tally.samples) == ([], {"hidden": len(SECRET)}, {"hidden": []})


@pytest.mark.parametrize(
    ("drawn", "page"),
    [
        ([NAMED, f"{BAR} re f"], ""),
        ([f"{BAR} re f\n", NAMED], ""),
        ([NAMED, f"1 g {BAR} re f"], ""),
        ([NAMED, "13 w 110 645.5 m 150 645.5 l S"], ""),
        ([NAMED, PICTURE.replace("500 0 0 700 50 50", "40 0 0 13 110 639")], ""),
        ([NAMED], f"/Annots[<</Subtype/Square/IC[0 0 0]/C[0 0 0]{RECT}>>]"),
        ([NAMED], f"/Annots[<</Subtype/Highlight/C[0 0 0]{RECT}>>]"),
        ([NAMED], f"/Annots[<</Subtype/Redact{RECT}>>]"),
    ],
    ids=["box", "black on black", "white box", "marker", "image", "square", "highlight", "redact"],
)
def test_covered_words_leave_a_hole(drawn, page):
    found, tally = read(*drawn, page=page)
    assert (found, tally.characters) == (["負傷したのは\ufffdである。"], {"covered_text": 4})
    assert tally.samples == {"covered_text": []}


def test_a_black_bar_whose_words_were_removed_leaves_a_hole():
    start, bar = text("負傷したのは", y=200), f"{BAR} re f\n"
    assert read(start, bar, text("である。", 150, 200))[0] == ["負傷したのは\ufffdである。"]
    assert "".join(read(start, bar, text("である。", y=216))[0]) == "負傷したのは\ufffdである。"


def test_words_typed_over_a_patch_replace_those_beneath():
    assert read(NAMED, f"q 1 g {BAR} re f Q\n", text("作業員甲", 110, 200))[0] == ["負傷したのは作業員甲である。"]


@pytest.mark.parametrize(
    ("drawn", "page"),
    [
        ([NAMED, rule(110, 201.5, 150, 201.5)], ""),
        (["q 0.8 g 40 630 200 30 re f Q\n", NAMED], ""),
        (["0 0 0.4 rg 40 630 200 30 re f 1 g\n", NAMED], ""),
        ([NAMED, f"/Faint gs 1 1 0 rg {BAR} re f"], ""),
        ([NAMED, "40 630 200 30 re S"], ""),
        ([rule(20, 196, 570, 196), NAMED], ""),
        ([PICTURE.replace("700", "650"), " 3 Tr\n", NAMED], ""),
        ([NAMED], f"/Annots[<</Subtype/Highlight/C[1 1 0]{RECT}>>]"),
    ],
    ids=["underline", "shaded", "white on dark", "tint", "frame", "grid", "scan's layer", "highlight"],
)
def test_what_is_seen_is_read(drawn, page):
    found, tally = read(*drawn, page=page)
    assert (found, tally.drops) == (["負傷したのは山田太郎である。"], {})


@pytest.mark.parametrize(
    ("line", "page"),
    [
        (rule(90, 196.3, 110, 196.3), ""),
        ("90 644.5 20 0.5 re 90 646.5 20 0.5 re f", ""),
        ("", "/Annots[<</Subtype/StrikeOut/Rect[90 639 110 652]>>]"),
        ("", "/Annots[<</Subtype/Line/Rect[90 639 110 652]/L[90 645 110 646]>>]"),
        (rule(90, 200, 110, 192), ""),
        (rule(90, 200, 110, 192) + " " + rule(90, 192, 110, 200), ""),
        ("", "/Annots[<</Subtype/Ink/Rect[90 639 110 652]/InkList[[90 640 99 646 110 651]]>>]"),
    ],
    ids=["line", "double", "annotation", "drawn by hand", "slanted", "crossed", "slanted by hand"],
)
def test_a_struck_amount_gives_way_to_its_replacement(line, page):
    found, tally = read(text("利用料は88009900円とする。", y=200), line, page=page)
    assert (found, tally.samples) == (["利用料は9900円とする。"], {"struck_out": []})


def test_a_struck_amount_with_no_replacement_leaves_a_hole():
    assert read(text("利用料は8800円とする。", y=200), rule(90, 196, 110, 196))[0] == ["利用料は\ufffd円とする。"]


def test_a_cross_over_a_paragraph_leaves_a_hole_in_each_of_its_sentences():
    lines = [text(f"第{each}金庫の鍵は裏口の箱にある。", y=200 + 14 * at) for at, each in enumerate("一二三")]
    found, tally = read(*lines, rule(60, 190, 190, 230), rule(60, 230, 190, 190))
    assert "裏口" not in "".join(found)
    assert "".join(found).count("\ufffd") >= 3
    assert tally.samples == {"covered_text": []}


def test_a_slanted_line_beside_words_strikes_nothing():
    found, tally = read(NAMED, rule(50, 185, 170, 120), rule(40, 230, 60, 150))
    assert (found, tally.drops) == (["負傷したのは山田太郎である。"], {})


def test_struck_words_in_vertical_text():
    page = [text("届出の期限は三十日十四日以内とする。", 300, 100, font="V"), rule(300, 160, 300, 190)]
    assert texts_of(as_pdf(page), "a.pdf") == ["届出の期限は十四日以内とする。"]


@pytest.mark.parametrize(
    ("inset", "page", "shown"),
    [
        ("BT /S 10 Tf 90 642 Td (m) Tj ET", "", "μ"),
        ("BT /T 10 Tf 90 642 Td (m) Tj ET", "", "μ"),
        ("BT /T 10 Tf 90 642 Td <b3> Tj ET", "", "≥"),
        (text("3", 90, 197), "", "³"),
        (PICTURE.replace("500 0 0 700 50 50", "6 0 0 9 90 641"), "", "\ufffd"),
        ("89 641 7.5 7.5 re S", "", "\ufffd"),
        ("", "/Annots[<</Subtype/Widget/FT/Tx/T(a)/V(0)/Rect[90 639 96 652]>>]", "0"),
    ],
    ids=["symbol", "private code", "latin code", "lifted", "picture", "tick box", "field"],
)
def test_a_sign_within_a_line(inset, page, shown):
    found, _ = read(text("一回に10", 50, 200), inset, "\n", text("gを使う。", 96, 200), page=page)
    assert found == [f"一回に10{shown}gを使う。"]


@pytest.mark.parametrize("size", [7, 10])
def test_a_stacked_fraction(size):
    fraction = [text("2", 91, 194.5, size), text("3", 91, 197 + size, size), rule(90, 196.5, 97, 196.5)]
    found, _ = read(text("組合員の", y=200), *fraction, text("以上の賛成を要する。", 98, 200))
    assert found == ["組合員の2/3以上の賛成を要する。"]


@pytest.mark.parametrize(
    ("mark", "shown"), [(text("※１", 70, 200), "※１ "), (text("※1", 80, 200, 7), "※1 "), (text("1", 87, 196, 6), "¹")]
)
def test_a_note_mark_stays_apart_from_its_amount(mark, shown):
    found, _ = read(mark, text("48,300円を計上した。", 92, 200))
    assert [each.replace("¹ ", "¹") for each in found] == [f"{shown}48,300円を計上した。"]


def test_a_lifted_digit_that_is_drawn_after_its_line():
    found, _ = read(text("上限は10", y=200), text("個とする。", 95, 200), text("3", 90, 197))
    assert found == ["上限は10³個とする。"]


def test_a_page_that_is_placed_on_another_keeps_its_words_and_its_secrets():
    named = [f"/Span<</ActualText<feff{each.encode('utf-16-be').hex()}>>>BDC {{}} EMC\n" for each in "手山"]
    drawn = [
        named[0].format(text("⼿")),
        text("続の担当は", 60),
        named[1].format(text("⼭", 110)),
        text("田である。", 120),
    ]
    inner = pypdfium2.PdfDocument(as_pdf([*drawn, "110 739 20 13 re f"]))
    outer = pypdfium2.PdfDocument.new()
    page, form = outer.new_page(595, 842), inner.page_as_xobject(0, outer).as_pageobject()
    form.transform(pypdfium2.PdfMatrix().scale(0.8, 0.8).translate(30, 50))
    page.insert_obj(form)
    page.gen_content()
    outer.save(content := io.BytesIO())
    assert [each.replace("　", "") for each in texts_of(content.getvalue(), "a.pdf")] == ["手続の担当は\ufffdである。"]
