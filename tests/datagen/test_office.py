import docx
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.util import Mm

from datagen.corpus.readers.documents.tables import statements
from datagen.tally import Tally
from tests.documents import as_docx, blocks_of, texts_of
from tests.manual import saved


def level(number, style, label):
    settings = f'<w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/>'
    return f'<w:lvl w:ilvl="{number}">{settings}</w:lvl>'


def numbered(depth, words):
    return f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr></w:pPr><t>{words}</t></w:p>'


def styled(words, look):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{words}</w:t></w:r>"


def test_words_automatic_numbers_are_spelt_out():
    levels = level(0, "japaneseCounting", "第%1条") + level(1, "irohaFullWidth", "(%2)")
    scheme = (
        f'<w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum><w:num w:numId="90"><w:abstractNumId w:val="90"/>'
    )
    scheme += '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="19"/></w:lvlOverride></w:num>'
    body = "".join(map(numbered, [0, 1, 1, 0, 1], ["届出を要する。", "氏名", "住所", "承認を得る。", "部長"]))
    found = texts_of(as_docx(body, scheme), "a.docx")
    assert found == ["第十九条", "届出を要する。", "(イ) 氏名", "(ロ) 住所", "第二十条", "承認を得る。", "(イ) 部長"]


def test_a_word_paragraph_reads_as_it_does_once_changes_are_accepted():
    box = "<w:txbxContent><w:p><t>枠の中の文である。</t></w:p></w:txbxContent>"
    body = (
        "<w:p><w:r><w:ruby><w:rt><t>かいひ</t></w:rt><w:rubyBase><t>会費</t></w:rubyBase></w:ruby></w:r><t>は</t>"
        f"<w:del><w:r><w:delText>500円</w:delText></w:r></w:del>{styled('400円', '<w:strike/>')}"
        f"""<w:ins><t>10</t>{styled("3", '<w:vertAlign w:val="superscript"/>')}</w:ins>"""
        f"{styled('要確認', '<w:vanish/>')}"
        "<w:r><w:instrText>REF a</w:instrText></w:r><w:hyperlink><t>円とする。</t></w:hyperlink>"
        f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
    )
    tally = Tally()
    assert texts_of(as_docx(body), "a.docx", tally) == ["会費は10³円とする。", "枠の中の文である。"]
    assert tally.characters == {"ruby": 3, "struck_out": 8, "hidden": 3}


def test_pages_are_those_that_word_saved_and_a_row_breaks_only_once():
    mark, hard = "<w:r><w:lastRenderedPageBreak/></w:r>", '<w:r><w:br w:type="page"/></w:r>'
    row = f"<w:tr><w:tc><w:p>{mark}<t>期限</t></w:p></w:tc><w:tc><w:p>{mark}<t>3日</t></w:p></w:tc></w:tr>"
    body = f"<w:p><t>一である。</t>{hard}</w:p><w:p>{mark}<t>二である。</t></w:p>"
    body += f"<w:tbl>{row}</w:tbl><w:p><t>三である。</t></w:p>"
    assert [each.place for each in blocks_of(as_docx(body), "a.docx")] == ["page=1", "page=2", "page=3", "page=3"]
    assert [each.place for each in blocks_of(as_docx("<w:p><t>一である。</t></w:p>"), "a.docx")] == [""]


def test_a_footnote_waits_for_the_end_of_its_section():
    document = docx.Document()
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>写しでもよい。</w:t></w:r></w:p></w:footnote>'
    note = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, note.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    run = document.add_paragraph().add_run("次の書類を出す。")
    run.element.append(parse_xml(f'<w:footnoteReference {nsdecls("w")} w:id="2"/>'))
    document.add_paragraph("住民票", "List Bullet")
    document.add_heading("期限", 1)
    assert texts_of(saved(document), "a.docx") == ["次の書類を出す。", "住民票", "写しでもよい。", "期限"]


def test_typed_numbers_give_structure_but_two_paragraphs_never_become_one():
    typed = [
        "第1章　総則",
        "申請には次の書類を添える。",
        "・本人であることを確かめられる書類の写しで、",
        "のし袋に入れた手数料を添える。",
    ]
    found = blocks_of(as_docx("".join(f"<w:p><t>{each}</t></w:p>" for each in typed)), "a.docx")
    assert [each.text for each in found] == typed
    assert [each.kind for each in found[:3]] == ["heading", "paragraph", "item"]


MERGED = [["区分", "手数料", ""], ["", "窓口", "自動機"], ["振込", "330円", "110円"], ["", "880円", "440円"]]
MERGES = [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0))]


@pytest.mark.parametrize("name", ["a.docx", "a.pptx"])
def test_merged_cells_and_a_header_of_two_rows(name):
    if name == "a.docx":
        table = (file := docx.Document()).add_table(4, 3)
    else:
        file = pptx.Presentation()
        table = file.slides.add_slide(file.slide_layouts[6]).shapes.add_table(4, 3, 0, Mm(50), Mm(99), Mm(40)).table
    for one, other in MERGES:
        table.cell(*one).merge(table.cell(*other))
    for row, column in ((row, column) for row in range(4) for column in range(3) if MERGED[row][column]):
        table.cell(row, column).text = MERGED[row][column]
    assert texts_of(saved(file), name) == [
        "区分：振込、手数料 窓口：330円、手数料 自動機：110円。",
        "区分：振込、手数料 窓口：880円、手数料 自動機：440円。",
    ]


@pytest.mark.parametrize(
    ("grid", "texts"),
    [
        ([["手数料", "880円"], ["期限", "3日"]], ["手数料：880円。", "期限：3日。"]),
        ([["会社名", "みなと商事"], ["所在地", "港町"]], ["会社名：みなと商事。", "所在地：港町。"]),
        ([["氏名", "山田太郎"], ["経歴", "窓口係"]], ["氏名：山田太郎。", "経歴：窓口係。"]),
        (
            [["件名", "改定", "記載者", "総務"], ["理由", *["値上げ"] * 3]],
            ["件名：改定。", "記載者：総務。", "理由：値上げ。"],
        ),
        ([["期間", "利率"], ["30日", "1%"]], ["期間：30日、利率：1%。"]),
        ([["項目", "項目", "額"], ["5", "振込", "1円"]], ["項目：5 振込、額：1円。"]),
        ([["部長", "月額", "5万円"], ["課長", "月額", "3万円"]], ["部長：月額、5万円。", "課長：月額、3万円。"]),
        ([["", "3万円未満", "3万円以上"], ["窓口", "330円", "550円"]], ["窓口、3万円未満：330円、3万円以上：550円。"]),
        ([["料金表", "料金表"], ["区分", "額"], ["窓口", "330円"]], ["料金表", "区分：窓口、額：330円。"]),
    ],
)
def test_a_first_row_of_values_names_no_columns(grid, texts):
    assert [each.text for each in statements(grid, [""] * len(grid))] == texts


def test_a_slide_reads_from_its_title_down_and_its_notes_only_on_request():
    deck, tally = pptx.Presentation(), Tally()
    for title in ("旧版", "届出"):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.add_textbox(0, Mm(120), Mm(99), Mm(9)).text = "下の文である。"
        slide.shapes.add_group_shape().shapes.add_textbox(0, Mm(60), Mm(99), Mm(9)).text = "上の文である。"
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "口頭で補う。"
    deck.slides[0].element.set("show", "0")
    assert texts_of(saved(deck), "a.pptx", tally) == ["届出", "上の文である。", "下の文である。"]
    assert tally.drops == {"hidden": 1, "speaker_notes": 1}
    assert not any(tally.samples.values())
    found = blocks_of(saved(deck), "a.pptx", speaker_notes=True)
    assert [each.text for each in found] == ["届出", "上の文である。", "下の文である。", "口頭で補う。"]
    assert {each.place for each in found} == {"slide=2"}


def test_numbered_titles_are_siblings_even_if_only_one_has_a_style():
    document = docx.Document()
    for number in range(1, 7):
        document.add_paragraph(f"2.{number} 届出の{number}", "Heading 2" if number == 1 else None)
        document.add_paragraph("1.5倍の手数料", "List Bullet")
    found = blocks_of(saved(document), "a.docx")
    assert [(each.kind, each.level) for each in found] == [("heading", 2), ("item", 1)] * 6


def test_a_slide_without_a_layout_has_its_title_at_the_top():
    deck = pptx.Presentation()
    for title in ("届出", "再発行"):
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        for top, words in [(60, "窓口のみ"), (9, title)]:
            slide.shapes.add_textbox(0, Mm(top), Mm(99), Mm(9)).text = words
    assert [each.text for each in blocks_of(saved(deck), "a.pptx") if each.kind == "heading"] == ["届出", "再発行"]
