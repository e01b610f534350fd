"""What an export leaves in text: HTML from the web, and spaces from OCR or a PDF."""

import html
import re

from datagen.corpus import grammar, scripts
from datagen.corpus.grammar import JAPANESE

_ATTRIBUTES = r"""(?:\s+[\w:-]+(?:=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))?)*\s*/?"""
_BLOCKS = "doc|br|hr|p|div|li|[uod]l|d[dt]|h[1-6]|table|thead|tbody|tr|section|article|blockquote|center|body|html"
_INLINE = "a|b|i|u|em|strong|span|font|small|big|sup|sub|code|mark|img|ruby|rb|t[dh]|ref|nowiki"
# 「<br>タグ」 speaks of a tag.
_TAG = re.compile(rf"</?(?:({_BLOCKS})|{_INLINE}){_ATTRIBUTES}>(?!」| ?(?:タグ|要素))", re.IGNORECASE)
_UNSEEN = re.compile(
    r"<!--.{0,2000}?-->|<(r[tp]|del|s|strike|ref)(?: [^<>/]*)?>[^<>]*</\1>"
    r"|<(\w+) [^<>]{0,200}(?:line-through|display: ?none|visibility: ?hidden)[^<>]{0,200}>[^<>]*</\2>",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"<(su[pb])(?: [^<>/]*)?>([^<>]*)</\1>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});")
_BREAKS = re.compile(r"[\r\n]\s*")
_AN_AUTHORS_TAG = re.compile("</?[a-zA-Z]>")  # alone, these may be a formula's or a form's

_SPACED_OUT = re.compile(r"(?<!\S)\S(?:[ 　]\S){3,}(?!\S)")
_HIRAGANA_OR_KANJI = re.compile("[ぁ-ん一-鿿]|[ァ-ヺ].ー")
_INNER_SPACE = re.compile(f" (?<=[{JAPANESE}、。，．」）] )(?=[{JAPANESE}、。，．「（])")
_MANY_SPACES, _CHARS_A_WORD = 3, 6


def without_html(line: str) -> str:
    """A tag that ends a line in a browser ends one here."""
    line = _SCRIPT.sub(_moved, _UNSEEN.sub("", line))
    if _ENTITY.search(line) or not all(_AN_AUTHORS_TAG.fullmatch(tag[0]) for tag in _TAG.finditer(line)):
        line = _BREAKS.sub(_one_break, _TAG.sub(_as_plain_text, line))
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};").replace("\xa0", " "), line)


def _moved(script: re.Match[str]) -> str:
    return (scripts.raised if script[1].lower() == "sup" else scripts.lowered)(script[2])


def _as_plain_text(tag: re.Match[str]) -> str:
    name, closes = (tag[1] or "").lower(), tag[0][1] == "/"
    if not name:
        return "\t" * (tag[0].lower() in ("</td>", "</th>"))
    if name in ("br", "tr", "li"):
        return "\n・" if name == "li" and not closes else "\n"
    return f"\r{'#' * int(name[1])} " if name[-1].isdecimal() and not closes else "\r"


def _one_break(run: re.Match[str]) -> str:
    """The end of a block leaves an empty line."""
    is_outer = not run.start() or run.end() == len(run.string)
    return "\n" * (("\r" in run[0]) + (not is_outer))


def without_letter_spacing(line: str) -> str:
    """市 立 図 書 館, but not the cells ○ × ○ ×."""
    return _SPACED_OUT.sub(lambda run: run[0][::2] if _HIRAGANA_OR_KANJI.search(run[0]) else run[0], line)


def without_word_spacing(text: str) -> str:
    """A space between Japanese characters goes if it is one of many, or parts what belongs together."""
    text = without_letter_spacing(text)
    spaces = len(_INNER_SPACE.findall(text))
    if spaces >= _MANY_SPACES and spaces * _CHARS_A_WORD >= len(text) and "。" in text:
        return _INNER_SPACE.sub("", text)

    def mended(space: re.Match[str]) -> str:
        before, after = text[max(space.start() - 8, 0) : space.start()], text[space.end() : space.end() + 8]
        is_stray = before[-1] in "、。，．" or grammar.leans_back(after) or grammar.cuts_a_word(before, after)
        return "" if is_stray or grammar.ends_open(before) else " "

    return _INNER_SPACE.sub(mended, text) if spaces else text
