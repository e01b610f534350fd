"""A line of text whose format states no structure, with the mark that it opens with."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from datagen.corpus import residue
from datagen.corpus.cleaning import UNCLEAN, clean_characters
from datagen.corpus.document import Block
from datagen.corpus.grammar import leans_back

_D, _K = "[0-9０-９]", "[〇一二三四五六七八九十百千]"
_N = f"(?:{_D}+|{_K}+)"
_END = r"(?=\s|$)"
LAW = (
    "appendix",
    "supplement",
    "part",
    "chapter",
    "section",
    "subsection",
    "division",
    "caption",
    "article",
)  # from the outside in
_STYLES = {
    "appendix": rf"[（(【〔［＜]?(?:別\s?[表紙記添図]|[付附][表録]|様式(?=.*関係[）)]))(?:様式)?"
    rf"(?:\s?第?\s?{_N}号?(?:[の－-]{_N})*)?"
    rf"[）)】〕］＞]?(?:\s?[（(][^（()）]*[）)])?(?:(?=[\s：:]|$)|(?<=関係[）)])|(?<=[】〕］＞]))",
    "part": rf"第\s?{_N}\s?[編部](?:の{_N})*{_END}",
    "supplement": rf"[附付]\s*則{_END}",
    "chapter": rf"第\s?{_N}\s?章(?:の{_N})*(?![ぁ-ん、，第])",
    "section": rf"第\s?{_N}\s?節(?:の{_N})*{_END}",
    "subsection": rf"第{_N}款(?:の{_N})*{_END}",
    "division": rf"第{_N}目(?:の{_N})*{_END}",
    "article": rf"第\s?{_N}\s?条(?:の{_N})*(?=\s|$|[（(][^（()）]*[）)](?:\s|$))",
    "hashes": r"#{1,6}(?=\s)",
    "question": rf"(?:[QＱ]|問|質問)\s?{_D}*(?:[-－]{_D}+)?(?:[.．:：)）]|(?=\s))",
    "answer": rf"(?:[AＡ]|答|回答)\s?{_D}*(?:[-－]{_D}+)?(?:[:：．　]|\.(?! ?[a-z])|(?<={_D})\s)",
    "outline": rf"{_D}{{1,2}}(?:[.．\-－]{_D}{{1,2}})+[.．]?(?=\s+[^\sA-Za-z%％\d])",
    "number": rf"{_D}{{1,2}}[.．](?!{_D})",
    "figure": rf"{_D}{{1,2}}(?=[　\t]|$| [^\d年月日時分秒円人名件回個歳万億%％A-Za-z])",
    "step": rf"(?:手順|ステップ|S(?:TEP|tep))\s?{_D}+(?:[.．:：]|{_END})",
    "bracketed": rf"[（(](?:{_D}{{1,2}}|{_K}{{1,3}})[）)]|[⑴-⒇]",
    "half": rf"{_D}{{1,2}}[）)]",
    "roman": rf"[Ⅰ-Ⅻ](?:[.．]|{_END})|第{_N}(?=\s)",
    "kanji": rf"{_K}{{1,4}}(?:の{_K}+)*(?:{_END}|、(?!{_K}))",
    "circled": "[①-⑳❶-❿]",
    "letter": rf"[ァ-ン](?:[.．）)]|{_END})|[a-zａ-ｚ](?:[）)．]|\.(?=\s))",
    "bracketed_letter": "[（(](?:[ァ-ンa-zａ-ｚ]|[ivxｉｖｘ]{2,4}|[ⅰ-ⅻ])[）)]",
    "note": rf"※{_D}*|[（(]注{_D}*[）)]|注{_D}*[:：）)]",
    "title": "【[^【】]+】|[＜〔［][^＜〔［]+[＞〕］]$",
    "shape": "[■□◆◇●○〇◎▼▽▲△★☆▶►](?![■□◆◇●○〇◎])",
    "bullet": r"[・･•‣◦▪➢➤✓✔☐☑\uf06c-\uf0ff](?![・･])|[-*+–－＊](?=\s)",
}
_MARK = re.compile("|".join(f"(?P<{style}>{pattern})" for style, pattern in _STYLES.items()))
_MAY_BE_MARKED = re.compile(r"[^ぁ-ん一-鿿「]|[別様第附付問質答回手注一二三四五六七八九十百千]")
_SUSPECT = re.compile(rf"[{UNCLEAN}\n<& 　](?:(?<![ 　])|\S[ 　]\S[ 　]\S)")
_RULE = re.compile(r"[-=_*~+|:\s─-╿―—＝＿－＊]{4,}")


@dataclass(slots=True)
class Line:
    text: str
    place: str = ""
    gap: bool = False  # an empty line stands above it
    indent: int = 0  # this and the next in columns, of which a kanji takes two
    width: int = 0
    style: str = ""  # of its mark
    mark: str = ""
    turns_page: bool = False
    block: Block | None = None  # once it is known what it is


def read_lines(lines: Sequence[str | Block], places: Sequence[str]) -> list[Line]:
    """Those that hold text. Lines that are drawn with characters count as empty."""
    found: list[Line] = []
    gap = turns_page = False
    for raw, place in zip(lines, places or [""] * len(lines), strict=True):
        if not isinstance(raw, str):
            found.append(Line(raw.text, raw.place, gap, block=raw))
            gap = False
            continue
        if raw == "\n":
            gap = True
            continue
        if raw.startswith("</doc>"):  # wikiextractor's end of an article
            found.append(Line("</doc>", place, block=Block("heading", "", 0)))
        turns_page = turns_page or "\f" in raw
        raw = raw.rstrip()
        for each in _mended(raw) if _SUSPECT.search(raw) else (unicodedata.normalize("NFC", raw),):
            text = each.lstrip()
            if not text or _RULE.fullmatch(text):
                gap = True
                continue
            indent = len(each) - len(text)
            line = Line(text, place, gap, indent and indent + each.count("　", 0, indent), columns(each))
            if _MAY_BE_MARKED.match(text) and (mark := _MARK.match(text)) and _is_a_mark(mark):
                line.style, line.mark = mark.lastgroup or "", mark[0]
            line.turns_page = turns_page or (bool(found) and place != found[-1].place)
            found.append(line)
            gap = turns_page = False
    return found


def columns(text: str) -> int:
    return (len(text) + len(text.encode(errors="replace"))) // 2


def _is_a_mark(mark: re.Match[str]) -> bool:
    """The （１） of （１）の場合 is a reference."""
    return not leans_back(mark.string[mark.end() : mark.end() + 12].lstrip()) or mark.lastgroup == "bullet"


def _mended(raw: str) -> Iterator[str]:
    pieces = clean_characters(residue.without_html(raw.strip("\f"))).split("\n")
    return (residue.without_letter_spacing(each).rstrip() for each in pieces)
