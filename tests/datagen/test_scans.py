"""Scans are made from a PDF that embeds its fonts, so the machine needs none."""

import io

import pypdfium2
import pytest
from PIL import Image, ImageDraw

from datagen.corpus.readers.documents import pdf
from datagen.corpus.readers.documents.pdf import ocr
from datagen.errors import BadFile
from datagen.tally import Tally
from tests import manual
from tests.documents import PICTURE, as_pdf, blocks_of, text

TYPED = "窓口は九時に開き、午後三時に閉まる。"


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(BadFile, match=r"^a.pdf has pictures and no text.*pip install 'anaume\[ocr\]'"):
        list(pdf.parse(as_pdf([PICTURE]), "a.pdf", Tally()))
    blocks = list(filter(None, pdf.parse(as_pdf([text(TYPED)], [PICTURE]), "a.pdf", tally := Tally())))
    assert [block.text for block in blocks] == [TYPED] and not tally.scanned
    assert tally.unread == [f"a.pdf has pictures and no text, as a scan does, on page 2; to read it, {ocr.INSTALL}"]


@pytest.mark.skipif(not ocr.is_installed(), reason="needs the extra ocr")
def test_a_skewed_scan_within_a_pdf_with_a_table_and_a_black_bar():
    page = pypdfium2.PdfDocument(manual.SAVED / "columns.pdf")[0]
    glyphs, scale, height = page.get_textpage(), 200 / 72, page.get_height()

    def box(words):
        left, bottom, right, top = glyphs.get_rect(glyphs.count_rects(*glyphs.search(words).get_next()) - 1)
        return [scale * each for each in (left, height - top, right, height - bottom)]

    image = page.render(scale).to_pil().convert("L")
    ImageDraw.Draw(image).rectangle(box("受付の方法と振込先"), 0)
    left, top, *_ = box("振込手数料は")
    image = image.crop((left - 40, top - 10, image.width, box("165")[3] + 60))
    image.rotate(1.5, Image.Resampling.BICUBIC, True, fillcolor=255).save(scan := io.BytesIO(), "PDF", resolution=200)
    document = pypdfium2.PdfDocument(as_pdf([text(TYPED)]))
    document.import_pages(pypdfium2.PdfDocument(scan.getvalue()))
    document.save(content := io.BytesIO())

    typed, barred, *rows = blocks_of(content.getvalue(), "a.pdf", tally := Tally())
    assert (typed.text, barred.place) == (TYPED, "page=2")
    assert "\ufffd" in barred.text and barred.text.endswith("とおりとする。")
    kept = {row.text for row in rows if "\ufffd" not in row.text}
    assert len(kept) >= 2 and kept <= {
        "受付の方法：窓口、当金庫あて：330円、他行あて：880円。",
        "受付の方法：自動機、当金庫あて：110円、他行あて：440円。",
        "受付の方法：インターネット、当金庫あて：無料、他行あて：165円。",
    }
    assert (tally.scanned, tally.unread) == (["a.pdf"], []) and tally.drops["doubtful_line"]


@pytest.mark.parametrize(
    ("line", "doubtful", "probability"),
    [("1,1O0円", "O", 1), ("1.100円", ".", 1), ("※148,300", "1", 1), ("年1.5%", "", 1), ("約3割", "3", 0.93)],
)
def test_numbers_are_judged_most_strictly(line, doubtful, probability):
    judged = ocr.judged([ocr.Character(each, 0, probability) for each in line])
    assert "".join(each.text for each in judged if not each.is_sure) == doubtful
