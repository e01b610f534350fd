"""A document reads as a person sees it, in each format and however that stores it. All text is model-written."""

import io
import zipfile

import docx
import pptx
import pytest
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from datagen.corpus.config import CorpusConfig
from datagen.corpus.layout import blocks_of_text
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import read_records
from datagen.tally import Tally
from tests.datagen.test_office import level, numbered, styled
from tests.documents import as_docx, as_pptx, blocks_of, texts_of, with_part
from tests.manual import saved

SECRET, OPEN = "値引きは三割まで認める。", "料金は四月に見直す。"
BLACK, WHITE = (f'<a:solidFill><a:srgbClr val="{each * 6}"/></a:solidFill>' for each in "0F")
THIRDS = "<m:oMath><m:f><m:num><m:r><m:t>2</m:t></m:r></m:num><m:den><m:r><m:t>3</m:t></m:r></m:den></m:f></m:oMath>"
LOOKS = {"Memo": "<w:vanish/>", "Old": "<w:strike/>", "Up": '<w:vertAlign w:val="superscript"/>'}
LOOKS |= {"Greek": '<w:rFonts w:ascii="Symbol"/>'}
STYLES = "".join(
    f'<w:style w:styleId="{name}0"><w:rPr>{look}</w:rPr></w:style>'
    f'<w:style w:styleId="{name}"><w:basedOn w:val="{name}0"/></w:style>'
    for name, look in LOOKS.items()
)


def word(*paragraphs):
    body = "".join(each if each.startswith("<w:tbl") else f"<w:p>{each}</w:p>" for each in paragraphs)
    return "a.docx", lambda: as_docx(body, styles=STYLES)


def slide(*shapes, **more):
    return "a.pptx", lambda: as_pptx("".join(shapes), **more)


def page(text, css=""):
    return "a.html", lambda: f"<style>{css}</style>{text}".encode()


def markdown(text):
    return "a.md", text.encode


def field(code, form=""):
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{each}">{form}</w:fldChar></w:r>' for each in ("begin", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{end}"


def anchor(left, top, width, height, fill=BLACK, text="", more=""):
    """Placed from its paragraph. All lengths here are in points."""
    places = [("H", "column", left), ("V", "paragraph", top)]
    at = "".join(
        f'<wp:position{a} relativeFrom="{b}"><wp:posOffset>{c * 12700}</wp:posOffset></wp:position{a}>'
        for a, b, c in places
    )
    box = text and f"<wps:txbx><w:txbxContent><w:p>{text}</w:p></w:txbxContent></wps:txbx>"
    return (
        f'<w:r><w:drawing><wp:anchor behindDoc="0">{at}<wp:extent cx="{width * 12700}" cy="{height * 12700}"/>'
        f'<wp:wrapNone/><wp:docPr {more}/><a:graphic><a:graphicData><wps:wsp><wps:spPr><a:prstGeom prst="rect"/>{fill}'
        f"</wps:spPr>{box}</wps:wsp></a:graphicData></a:graphic></wp:anchor></w:drawing></w:r>"
    )


def run(words, attributes="", within=""):
    return f"<a:r><a:rPr {attributes}>{within}</a:rPr><a:t>{words}</a:t></a:r>"


def place(box, corner="off", extent="ext"):
    x, y, width, height = (each * 12700 for each in box)
    return f'<a:{corner} x="{x}" y="{y}"/><a:{extent} cx="{width}" cy="{height}"/>'


def shape(*paragraphs, box=(50, 100, 600, 40), fill="", levels="", form="rect"):
    text = "".join(f"<a:p>{each if each.startswith('<') else run(each)}</a:p>" for each in paragraphs)
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="{box[1]}"/><p:nvPr/></p:nvSpPr><p:spPr><a:xfrm>{place(box)}</a:xfrm>'
        f'<a:prstGeom prst="{form}"/>{fill}</p:spPr>'
        f"<p:txBody><a:bodyPr/><a:lstStyle>{levels}</a:lstStyle>{text}</p:txBody></p:sp>"
    )


def group(shapes, box=(0, 0, 720, 540), more=""):
    settings = f"<p:grpSpPr><a:xfrm>{place(box)}{place((0, 0, 720, 540), 'chOff', 'chExt')}</a:xfrm></p:grpSpPr>"
    return f"<p:grpSp><p:nvGrpSpPr><p:cNvPr {more}/></p:nvGrpSpPr>{settings}{shapes}</p:grpSp>"


def table(rows, cell=""):
    cells = (
        "".join(f"<w:tc>{cell}<w:p>{each if '<' in each else f'<t>{each}</t>'}</w:p></w:tc>" for each in row)
        for row in rows
    )
    return f"<w:tbl>{''.join(f'<w:tr>{each}</w:tr>' for each in cells)}</w:tbl>"


def black_cell(words, settings=""):
    """A table of one cell, in the style that a new table has."""
    style = f"<a:tblPr {settings}><a:tableStyleId>{{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}}</a:tableStyleId></a:tblPr>"
    row = f"<a:tr><a:tc><a:txBody><a:p>{run(words)}</a:p></a:txBody><a:tcPr>{BLACK}</a:tcPr></a:tc></a:tr>"
    content = f"<a:graphic><a:graphicData><a:tbl>{style}{row}</a:tbl></a:graphicData></a:graphic>"
    return f"<p:graphicFrame><p:xfrm>{place((50, 100, 600, 40))}</p:xfrm>{content}</p:graphicFrame>"


def read(file):
    name, content = file
    config, tally = CorpusConfig(min_chars=1), Tally()
    records = read_records(io.BytesIO(content()), name, config, tally)
    return "\n".join(each.text for record in records for each in make_passages(record, name, config, tally)), tally


SHOWN, LOW = f"<t>{OPEN}</t>", shape(OPEN, box=(50, 400, 600, 40))
PALE = '<w:color w:val="FFFFFF"/>'
LEFT_OUT = {
    "hidden": [
        word(SHOWN, f'<w:pPr><w:pStyle w:val="Memo"/></w:pPr><t>{SECRET}</t>'),
        word(SHOWN + styled(SECRET, PALE)),
        word(SHOWN + styled(SECRET, '<w:sz w:val="2"/>')),
        word(SHOWN + anchor(0, 90, 200, 50, "", f"<t>{SECRET}</t>", 'hidden="1"')),
        word(SHOWN + anchor(900, 90, 200, 50, "", f"<t>{SECRET}</t>")),
        word(
            SHOWN, table([[styled(SECRET, '<w:color w:val="FFFF00"/>')]], '<w:tcPr><w:shd w:fill="FFFF00"/></w:tcPr>')
        ),
        word(
            f"{SHOWN}<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><t>{SECRET}</t></w:sdtContent></w:sdt>"
        ),
        slide(LOW, group(shape(SECRET), more='hidden="1"')),
        slide(LOW, group(shape(SECRET), box=(0, -600, 720, 540))),
        slide(LOW, shape(run(SECRET, "", '<a:solidFill><a:schemeClr val="bg1"/></a:solidFill>'))),
        slide(LOW, shape(run(SECRET, "", "<a:noFill/>"))),
        page(f"<p>{OPEN}</p><div hidden>{SECRET}</div>"),
        page(f"<div class=a><p>{OPEN}<p class=b>{SECRET}</div>", "@media screen{.a>.b{display:none!important}}"),
        page(f"<p>{OPEN}<font color=white>{SECRET}</font>"),
        page(f"<p>{OPEN}<b>{SECRET}</b>", ":root{--c:#eee} p{background:var(--c)} b{color:rgb(238 238 238)}"),
        page(f"<p style='font-size:0'>{SECRET}<b style='font-size:12px'>{OPEN}</b>"),
        page(f"<p>{OPEN}<p style='position:absolute;left:-9999px'>{SECRET}"),
        page(f"<link rel=stylesheet href=a.css><p class='d-none d-md-block'>{OPEN}<p class=d-none>{SECRET}"),
        page(f"<p>{OPEN}</p><button></button><p hidden>{SECRET}"),
        page(f"<dl><dd>{OPEN}<dd hidden>{SECRET}</dl>"),
        page(f"<p>{OPEN}<p style='opacity:0;transition:color 1s'>{SECRET}"),
        page(f"<p>{OPEN}<b style='-webkit-text-fill-color:transparent'>{SECRET}</b>"),
        markdown(f'{OPEN}<span style="display:none">{SECRET}</span>'),
        markdown(f"<style>.a{{visibility:hidden}}</style>\n\n<div class=a>\n\n{SECRET}\n\n</div>\n\n{OPEN}"),
    ],
    "struck_out": [
        word(SHOWN + styled(SECRET, '<w:rStyle w:val="Old"/>')),
        word(SHOWN, table([[SECRET]]).replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>")),
        slide(LOW, shape(SECRET, levels='<a:lvl1pPr><a:defRPr strike="dblStrike"/></a:lvl1pPr>')),
        page(f"<p>{OPEN}<span class=old><b>{SECRET}</b></span>", ".old{text-decoration:red line-through}"),
        markdown(f"{OPEN}~~{SECRET}~~"),
    ],
    "covered_text": [
        word(SHOWN + "<t>値引きは</t>" + styled("三割", '<w:highlight w:val="black"/>') + "<t>まで認める。</t>"),
        word(f"{anchor(155, 0, 22, 15)}{SHOWN}<t>{SECRET}</t>"),
        word(anchor(0, 24, 200, 18, WHITE) + SHOWN, f"<t>{SECRET}</t>"),
        word(
            SHOWN,
            f'<w:r><w:pict><v:rect style="position:absolute;width:90pt;height:15pt" fillcolor="black"/>'
            f"</w:pict></w:r><t>{SECRET}</t>",
        ),
        slide(LOW, shape(SECRET), shape(fill=WHITE)),
        slide(shape(OPEN, SECRET), shape(box=(130, 126, 36, 20), fill=BLACK)),
        slide(shape(OPEN, SECRET), shape(box=(55, 136, 220, 0), form="line")),
        slide(LOW, shape(fill=BLACK), shape(SECRET)),
        page(f"<p>{OPEN}値引きは<span style='background:#000'>三割</span>まで認める。"),
        page(
            f"<p>{OPEN}<div style='position:relative'>{SECRET}<i></i></div>",
            "i{position:absolute;inset:0;background:#fff}",
        ),
        page(f"<p>{OPEN}値引きは<span style='filter:blur(5px)'><b>三割</b></span>まで認める。"),
        page(f"<p>{OPEN}値引きは<b style='color:transparent;text-shadow:0 0 8px #000'>三割</b>まで認める。"),
        slide(LOW, black_cell(SECRET)),
        markdown(f'{OPEN}値引きは<span style="background:black;color:black">三割</span>まで認める。'),
    ],
}


@pytest.mark.parametrize(("reason", "file"), [(reason, file) for reason, files in LEFT_OUT.items() for file in files])
def test_what_nobody_sees_is_counted_and_never_quoted(reason, file):
    text, tally = read(file)
    assert text == OPEN
    assert tally.characters[reason] == len(SECRET)
    assert "三割" not in str(tally.samples)


@pytest.mark.parametrize(
    "file",
    [
        word(table([[styled(OPEN, PALE)]], '<w:tcPr><w:shd w:val="clear" w:fill="003366"/></w:tcPr>')),
        word(anchor(0, 0, 300, 50, BLACK, styled(OPEN, PALE))),
        word(anchor(0, 0, 300, 50, "<a:noFill/>") + SHOWN),
        word('<w:pPr><w:pStyle w:val="Memo"/></w:pPr>' + styled(OPEN, '<w:vanish w:val="0"/>')),
        slide(shape(fill=BLACK), shape(run(OPEN, "", WHITE))),
        slide(shape(OPEN), shape(fill=BLACK.replace("/>", '><a:alpha val="30000"/></a:srgbClr>'))),
        slide(shape(OPEN), shape(box=(55, 125, 180, 0), form="line")),
        slide(shape(OPEN), shape(box=(0, 99, 700, 50), fill=BLACK), after='<p:timing><p:spTgt spid="99"/></p:timing>'),
        page(f"<p>{OPEN}", "@media print{p{display:none}} @media (max-width:600px){p{display:none}}"),
        slide(black_cell(OPEN, 'firstRow="1"')),
        page(f"<p data-aos=fade-up>{OPEN}", "[data-aos]{opacity:0}"),
        page(f"<title>案内</title><main><p>{OPEN}</p></main>"),
        page(f"<script src=a.js></script><div><button></button><p hidden>{OPEN}</div>"),
        page(f"<textarea readonly>{OPEN}</textarea>"),
        page(f"<input type=checkbox id=a hidden><label for=a>{OPEN}</label>"),
        page(f"<p>{OPEN}", "p{background:red;-webkit-background-clip:text;-webkit-text-fill-color:transparent}"),
        page(f"<p id=a>{OPEN}", "#a{display:block} p{display:none}"),
        page(f"<div><p>{OPEN}</div>", "div{background:url(a.png)} p{color:#fff}"),
        page(f"<link rel=stylesheet href=a.css><p style='color:#fff'>{OPEN}"),
        page(f"<button aria-controls=a></button><hr><dialog id=a>{OPEN}</dialog>"),
        page(f"<div class=accordion-body style='display:none'>{OPEN}</div>"),
    ],
)
def test_what_only_seems_hidden_is_read(file):
    assert read(file)[0] == OPEN


SYMBOL, POWER = '<a:latin typeface="Symbol"/>', "10⁵"
SIGNS = [
    ("50μg", word("<t>量は50</t>" + styled("m", '<w:rStyle w:val="Greek"/>') + "<t>gとする。</t>")),
    ("≥5", word('<t>量は</t><w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r><t>5とする。</t>')),
    ("±5", word("<t>量は</t>" + field('SYMBOL 177 \\f "Symbol"') + "<t>5とする。</t>")),
    ("50μg", slide(shape(run("量は50") + run("m", "", SYMBOL) + run("gとする。")))),
    ("50μg", slide(shape(run("量は50\uf06dgとする。", "", '<a:sym typeface="Symbol"/>')))),
    ("50μg", page("量は50<font face=Symbol>m</font>gとする。")),
    ("1 2/3", word(f"<t>量は1</t>{THIRDS}<t>とする。</t>")),
    ("2/3", word("<t>量は</t>" + field("EQ \\f(2,3)") + "<t>とする。</t>")),
    (
        "2/3",
        slide(
            "<mc:AlternateContent><mc:Choice Requires='a14'>",
            shape(f"{run('量は')}<a14:m>{THIRDS}</a14:m>{run('とする。')}"),
            f"</mc:Choice><mc:Fallback>{shape(' ')}</mc:Fallback></mc:AlternateContent>",
        ),
    ),
    ("(a+1)/3", page("量は<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>3</mn></mfrac></math>とする。")),
    (
        "2/3",
        page("量は<span class=katex><math><mfrac><mn>2</mn><mn>3</mn></mfrac></math><span>32</span></span>とする。"),
    ),
    ("2/3", page("量は<span><b style='display:block;border-bottom:1px solid'>2</b><b>3</b></span>とする。")),
    ("2/3", markdown("量は<math><mfrac><mn>2</mn><mn>3</mn></mfrac></math>とする。")),
    (POWER, word("<t>量は10</t>" + styled("5", '<w:rStyle w:val="Up"/>') + "<t>とする。</t>")),
    (POWER, word("<t>量は10</t>" + styled("5", '<w:position w:val="6"/>') + "<t>とする。</t>")),
    (POWER, word("<t>量は10</t>" + field("EQ \\s\\up 6(5)") + "<t>とする。</t>")),
    (POWER, slide(shape(run("量は10") + run("5", 'baseline="30%"') + run("とする。")))),
    (POWER, page("量は10<span class=a>5</span>とする。", ".a{vertical-align:super}")),
    (POWER, page("量は10<span style='position:relative;top:-.5em;font-size:70%'>5</span>とする。")),
    (POWER, markdown("量は10<sup>5</sup>とする。")),
    (POWER, ("a.txt", "量は10<sup>5</sup>とする。".encode)),
    ("10^(1.5)", page("量は10<sup>1.5</sup>とする。")),
    ("log₂8", page("量はlog<sub>2</sub>8とする。")),
    ("※1 300", page("量は<span>※1</span><span>300</span>とする。")),
    ("12 300", page("量は<i>12</i>\n<i>300</i>とする。")),
    ("適宜", word("<t>量は</t>" + field("EQ \\* jc2 \\o\\ad(\\s\\up 9(てきぎ),適宜)") + "<t>とする。</t>")),
    ("③", word("<t>量は</t>" + field("eq \\o\\ac(○,3)") + "<t>とする。</t>")),
    ("☑大☐小", page("量は<input type=checkbox checked>大<input type=checkbox>小とする。")),
    ("小", page("量は<select><option>大<option selected>小</select>とする。")),
    ("②", page("量は<img src=a alt=②>とする。")),
    ("②", markdown("量は![②](a.png)とする。")),
    (
        "②",
        word(
            "<t>量は</t><w:r><w:drawing><wp:inline><wp:docPr descr='②'/></wp:inline></w:drawing></w:r><t>とする。</t>"
        ),
    ),
]


@pytest.mark.parametrize(("shown", "file"), SIGNS)
def test_a_sign_or_a_number_is_the_one_that_is_shown(shown, file):
    assert read(file)[0] == f"量は{shown}とする。"


@pytest.mark.parametrize(
    "file",
    [
        word(f'{SHOWN}<t>量は5</t><w:r><w:sym w:font="Webdings" w:char="F061"/></w:r><t>とする。</t>'),
        word(f"{SHOWN}<t>量は5</t><w:r><w:object><v:shape/></w:object></w:r><t>とする。</t>"),
        word(
            f"{SHOWN}<t>量は</t><m:oMath><m:nary><m:e><m:r><m:t>5</m:t></m:r></m:e></m:nary></m:oMath><t>とする。</t>"
        ),
        slide(shape(f"{OPEN}量は5\ue001とする。")),
        page(f"{OPEN}量は5<img src=a>とする。"),
    ],
)
def test_a_sentence_goes_if_one_of_its_signs_is_not_known(file):
    text, tally = read(file)
    assert (text, tally.drops) == (OPEN, {"unreadable": 1})


def automatic(scheme):
    return slide(shape("申請", "承認", levels=f'<a:lvl1pPr><a:buAutoNum type="{scheme}" startAt="2"/></a:lvl1pPr>'))


def in_word(style):
    scheme = f'<w:abstractNum w:abstractNumId="90">{level(0, style, "%1").replace("1", "2", 1)}</w:abstractNum>'
    scheme += '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
    moved = numbered(0, "").replace("</w:pPr>", "<w:rPr><w:moveFrom/></w:rPr></w:pPr>")
    return "a.docx", lambda: as_docx(numbered(0, "申請") + moved + numbered(0, "承認"), scheme)


ITEMS = "<li>申請<li hidden>取下げ<li>承認</ol>"


@pytest.mark.parametrize(
    ("labels", "file"),
    [
        ("⑵ |⑶ ", in_word("decimalEnclosedParen")),
        ("弐 |参 ", in_word("japaneseLegal")),
        ("② |③ ", automatic("circleNumDbPlain")),
        ("(b) |(c) ", automatic("alphaLcParenBoth")),
        ("二.|三.", automatic("ea1JpnKorPeriod")),
        ("IV. |V. ", page(f"<ol type=I start=4>{ITEMS}")),
        ("5. |4. ", page(f"<ol reversed start=5>{ITEMS}")),
        ("イ、|ロ、", page(f"<ol>{ITEMS}", "ol{list-style:katakana-iroha inside}")),
        ("① |② ", page(f"<ol>{ITEMS}", '@counter-style a{system:fixed;symbols:① ②;suffix:" "} li{list-style-type:a}')),
        (
            "(一) |(二) ",
            page(
                f"<ol>{ITEMS}",
                "ol{list-style:none;counter-reset:a}"
                'li:before{counter-increment:a;content:"(" counter(a,cjk-ideographic) ")"}',
            ),
        ),
    ],
)
def test_an_item_has_the_label_that_is_shown(labels, file):
    assert read(file)[0] == "{}申請\n{}承認".format(*labels.split("|"))


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (
            [["窓口", "220円", "220円", "660円"], ["自動機", "0円", "", "440円"]],
            "窓口：220円、220円、660円。\n自動機：0円、－、440円。",
        ),
        ([["支払利息", "462", "118"], ["雑損失", "35", "35"]], "支払利息：462、118。\n雑損失：35、35。"),
        ([["科目", "2024", "2025"], ["雑損失", "35", "35"]], "科目：雑損失、2024：35、2025：35。"),
    ],
)
def test_each_value_keeps_its_column(rows, texts):
    lines = ["|".join(row) for row in rows]
    marked_up = "".join("<tr><td>" + "<td>".join(row) for row in rows)
    for file in (
        word(table(rows)),
        page(f"<table>{marked_up}</table>"),
        markdown(f"\n{'|-' * len(rows[0])}|\n".join(lines)),
    ):
        assert read(file)[0] == texts, file[0]


def test_a_span_of_zero_rows_ends_with_its_part_of_the_table():
    rows = "<tr><th>区分<th>額</tr><tbody><tr><td rowspan=0>海外<td>1円<tr><td>2円</tbody><tbody><tr><td>国内<td>3円"
    assert texts_of(f"<table>{rows}</table>", "a.html") == [
        "区分：海外、額：1円。",
        "区分：海外、額：2円。",
        "区分：国内、額：3円。",
    ]


@pytest.mark.parametrize("title", ["別表（第三条関係）", "別表第１　手数料", "【別紙2】", "【別紙2】料金表", "附則"])
def test_an_appendix_ends_the_articles_above_it(title):
    headings = [
        f'<w:pPr><w:pStyle w:val="Heading{at}"/></w:pPr><t>{text}</t>'
        for at, text in enumerate(["条例", "第2章　雑則", "第三条"], 1)
    ]
    for file in (
        word(*headings, f"<t>{SECRET}</t>", f"<t>{title}</t>", SHOWN),
        page(f"<h1>条例</h1><h2>第三条</h2><p>{SECRET}<h3>{title}</h3><p>{OPEN}"),
        markdown(f"# 条例\n## 第三条\n{SECRET}\n\n**{title}**\n\n{OPEN}"),
        ("a.txt", f"条例\n\n第2章　雑則\n第三条　{SECRET}\n{title}\n{OPEN}".encode),
    ):
        assert read(file)[0].endswith(f"{SECRET}\n条例\n{title}\n{OPEN}"), file[0]


def test_a_list_of_appendices_heads_nothing():
    assert [each.kind for each in blocks_of_text("次の書類を添える。\n別紙1　申請書\n別紙2　同意書")] == [
        "paragraph",
        "item",
        "item",
    ]


@pytest.mark.parametrize(
    ("grid", "order"),
    [
        ([["定期", "終身"], ["期間を決める。", "一生続く。"]], "定期 期間を決める。 終身 一生続く。"),
        ([["定期", "期間を決める。"], ["終身", "一生続く。"]], "定期 期間を決める。 終身 一生続く。"),
        ([["定期", "終身", "養老"], ["100円", "200円", "300円"]], "定期 100円 終身 200円 養老 300円"),
        ([["定期", "100円"], ["終身", "200円"]], "定期 100円 終身 200円"),
    ],
)
def test_a_label_stays_with_its_text_in_columns_and_in_rows(grid, order):
    cells = [(text, (50 + 210 * x, 150 + 60 * y, 200, 50)) for y, row in enumerate(grid) for x, text in enumerate(row)]
    shapes = [LOW, *(shape(text, box=box) for text, box in reversed(cells))]
    assert texts_of(as_pptx("".join(shapes)), "a.pptx") == [*order.split(), OPEN]


def test_smart_art_follows_its_connections():
    points = "".join(
        f'<pt modelId="{each}"><t><p><r><t>{each}</t></r></p></t></pt>' for each in ("説明", "後", "先", "残骸")
    )
    links = [("根", "後", 1), ("先", "説明", 0), ("根", "先", 0)]
    links = "".join(f'<cxn srcId="{one}" destId="{other}" srcOrd="{at}"/>' for one, other, at in links)
    frame = '<p:graphicFrame><a:graphic><dgm:relIds r:dm="rId2"/></a:graphic></p:graphicFrame>'
    deck = pptx.Presentation(io.BytesIO(as_pptx(frame)))
    data = f'<dataModel><pt modelId="根" type="doc"/>{points}{links}</dataModel>'.encode()
    deck.slides[0].part.relate_to(
        Part(PackURI("/ppt/data.xml"), "application/xml", deck.part.package, data), "diagramData"
    )
    assert [each[1:3] for each in blocks_of(saved(deck), "a.pptx")] == [("先", 1), ("説明", 2), ("後", 1)]


def test_smart_art_in_word_reads_as_it_is_seen():
    runs = run("10") + run("3", 'strike="sngStrike"') + run("5", 'baseline="30000"')
    data = f'<dataModel xmlns:a="a"><pt modelId="1"><t><a:p>{runs}</a:p></t></pt></dataModel>'.encode()
    document = docx.Document(io.BytesIO(word('<w:r><w:drawing><dgm:relIds r:dm="a"/></w:drawing></w:r>')[1]()))
    part = docx.opc.part.Part(docx.opc.packuri.PackURI("/word/data.xml"), "application/xml", data)
    document.part.rels.add_relationship("diagramData", part, "a")
    assert texts_of(saved(document), "a.docx") == [POWER]


def test_a_deleted_paragraph_mark_joins_its_halves():
    assert read(word("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr><t>料金は四月に</t>", "<t>見直す。</t>"))[0] == OPEN


def test_what_stands_in_a_side_margin_is_no_part_of_the_text():
    assert read(word(anchor(-70, 0, 40, 90, "", "<t>第2章</t>") + SHOWN))[0] == OPEN
    assert read(page("<p>料金は四<span class=line-number>5</span>月に見直す。"))[0] == OPEN


@pytest.mark.parametrize("file", [word(SHOWN), slide(LOW)])
def test_a_strict_file_with_a_link_to_nothing_is_read(file):
    def strict(xml):
        for name in (b"wordprocessingml", b"presentationml", b"drawingml", b"officeDocument"):
            xml = xml.replace(b"schemas.openxmlformats.org/%s/2006" % name, b"purl.oclc.org/ooxml/" + name)
        return xml.replace(
            b"</Relationships>", b'<Relationship Id="x" Type="a/header" Target="../NULL"/></Relationships>'
        )

    content = file[1]()
    for name in zipfile.ZipFile(io.BytesIO(content)).namelist():
        if name.endswith(
            ("/.rels", "document.xml", "document.xml.rels", "presentation.xml", "presentation.xml.rels", "slide1.xml")
        ):
            content = with_part(content, name, strict)
    assert texts_of(content, file[0]) == [OPEN]


@pytest.mark.parametrize(
    ("encoding", "written"),
    [("EUC-JP", b"\xfc\xe2\xf9\xf5\xad\xa1"), ("ISO-2022-JP", b"\x1b$B\x7c\x62\x79\x75\x2d\x21\x1b(B")],
)
def test_the_characters_of_nec_and_ibm_read_as_in_a_browser(encoding, written):
    assert texts_of(f"<meta charset={encoding}><p>".encode() + written, "a.html") == ["髙﨑①"]


def test_a_section_on_copyright_is_content_and_a_notice_is_not():
    notices = "<p class=copyright>© みなと商事</p><div id=cookie-consent>続けますか。<button>同意</button></div>"
    assert texts_of(f"<p>{OPEN * 9}<div class=copyright><h2>権利</h2>{SECRET}</div>{notices}", "a.html")[1:] == [
        "権利",
        SECRET,
    ]


@pytest.mark.parametrize(
    "columns",
    [
        "<col><col class=off span=2><col>",
        "<colgroup></colgroup><colgroup class=off><col><col></colgroup>",
        "<colgroup><col></colgroup><colgroup class=off span=2></colgroup>",
    ],
)
def test_a_table_reads_as_if_it_lacked_its_collapsed_columns(columns):
    whole = f"""<table>{columns}<tr><th>区分<th>原価<th colspan=2>料金<tr><td rowspan=2>振込<td>90円<td>80円<td>330円
        <tr><td colspan=2>内緒<td>550円</table>"""
    shown = "<table><tr><th>区分<th>料金<tr><td rowspan=2>振込<td>330円<tr><td>550円</table>"
    found, wanted = (texts_of(page(each, ".off{visibility:collapse}")[1](), "a.html") for each in (whole, shown))
    assert found == wanted
    assert "区分：振込、料金：550円" in "".join(found)


def test_a_cell_that_is_not_displayed_takes_no_column():
    whole = """<table><col><col style="visibility:collapse"><tr><th>区分<th>原価<th>料金
        <tr><td hidden>7<td>振込<td>90円<td>330円</table>"""
    shown = "<table><tr><th>区分<th>料金<tr><td>振込<td>330円</table>"
    assert texts_of(whole.encode(), "a.html") == texts_of(shown.encode(), "a.html")
