"""Small documents, written out by hand."""

import io
import zipfile
import zlib

import docx
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import read_records
from datagen.tally import Tally
from tests.manual import saved

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/Ryumin-Light/Encoding/{}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0"
    "/BaseFont/Ryumin-Light/CIDSystemInfo<</Registry(Adobe)/Ordering({})/Supplement 2>>/W[1 632 500]"
    "/FontDescriptor<</Type/FontDescriptor/FontName/Ryumin-Light/Flags 6/Ascent 880/Descent -120>>>>]>>"
)
_NAMESPACES = (
    f'{nsdecls("w", "a", "m", "wp", "r", "dgm")} xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape" '
    'xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main"'
)
_FONTS = {"H": ("UniJIS-UCS2-H", "Japan1"), "V": ("UniJIS-UCS2-V", "Japan1"), "X": ("Identity-H", "Identity")}


def blocks_of(content, name, tally=None, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    records = read_records(stream, name, CorpusConfig(**options), Tally() if tally is None else tally)
    return [block for record in records for block in record.blocks]


def texts_of(*arguments, **options):
    return [block.text for block in blocks_of(*arguments, **options)]


def text(words, x=50, y=100, size=10, font="H", turn="1 0 0 1"):
    """`y` is from the top. The font V is vertical, and X does not say what its glyphs are."""
    return f"BT /{font} {size} Tf {turn} {x} {842 - y} Tm <{words.encode('utf-16-be').hex()}> Tj ET\n"


def lines(words, width, x=50, y=100, font="H"):
    """Wrapped after `width` characters."""
    across, down = (-16, 0) if font == "V" else (0, 16)
    starts = enumerate(range(0, len(words), width))
    return [text(words[at : at + width], x + across * number, y + down * number, font=font) for number, at in starts]


def rule(x0, y0, x1, y1):
    return f"{x0} {842 - y0} m {x1} {842 - y1} l S\n"


def as_pdf(*pages, trailer="", catalog="", more=()):
    """A page is a list of drawing commands, or their deflated bytes."""
    fonts = "".join(f"/{name} {_FONT.format(*each)}" for name, each in _FONTS.items())
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>".encode(),
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]/Resources<</Font<<{fonts}>>>>>>".encode(),
    ]
    for page in pages:
        packed = page if isinstance(page, bytes) else zlib.compress("".join(page).encode())
        objects.append(b"<</Type/Page/Parent 2 0 R/StructParents 0/Contents %d 0 R>>" % (len(objects) + 2))
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream" % (len(packed), packed))
    objects += [each.encode() for each in more]
    file, starts = bytearray(b"%PDF-1.4\n"), []
    for number, each in enumerate(objects, 1):
        starts.append(b"%010d 00000 n \n" % len(file))
        file += b"%d 0 obj\n%s\nendobj\n" % (number, each)
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return bytes(file) + b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1) + b"".join(starts) + end.encode()


def as_docx(body, numbering="", styles=""):
    """From WordprocessingML, in which <t> stands for a run of text."""
    document = docx.Document()
    parts = [document.element.body, document.part.numbering_part.element, document.styles.element]
    for parent, xml in zip(parts, [body, numbering, styles], strict=True):
        xml = xml.replace("<t>", "<w:r><w:t>").replace("</t>", "</w:t></w:r>")
        parent.extend(list(parse_xml(f"<w:body {_NAMESPACES}>{xml}</w:body>")))
    return saved(document)


def as_pptx(shapes, layout=6, after=""):
    """One slide of 720 by 540 points, from PresentationML. `after` follows its shapes, as its animations do."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[layout]).element
    for parent, xml in [(slide.cSld.spTree, shapes), (slide, after)]:
        parent.extend(list(parse_xml(f"<p:sld {_NAMESPACES}>{xml}</p:sld>")))
    return saved(deck)


def with_part(archive, name, change):
    """An Office file with one part changed."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return stream.getvalue()
