"""Fonts of signs, whose glyphs a PDF names by their codes: the Symbol font's μ is called m, or U+F06D."""

import re

_IS_SYMBOL = re.compile(rb"(?:[A-Z]{6}\+)?(?:Symbol(?:MT|PS)?|StandardSym\w*)(?:[-,].*)?")
_IS_DINGBATS = re.compile(rb"Wingdings|Webdings|MT-?Extra")
_IS_WINGDINGS = re.compile(rb"Wingdings(?!.?[23])")


def _codes(first: int, signs: str) -> dict[int, str]:
    return dict(enumerate(signs, first))


_SYMBOL = _codes(
    0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL |= _codes(0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…") | _codes(0xC4, "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓")
_SYMBOL |= {0xE5: "∑", 0xF2: "∫"}
_TRULY_NAMED = "×÷µ¬®©·-"  # these are in the font, at other codes than their own
_WINGDINGS = _codes(0x81, "①②③④⑤⑥⑦⑧⑨⑩") | _codes(0x8C, "❶❷❸❹❺❻❼❽❾❿") | _codes(0xDF, "←→↑↓")
_WINGDINGS |= _codes(0xE7, "←→↑↓") | _codes(0xEF, "⇦⇨⇧⇩") | _codes(0xFB, "✗✓☒☑") | {0x20: " ", 0x6F: "☐", 0xA8: "☐"}
_WINGDINGS |= dict.fromkeys(b"lnpquvw\xd8\xa7\xb2\x9f", "•")


def sign(character: str, font: bytes) -> str:
    """What the glyph shows. One that is not known becomes a private character."""
    code = ord(character) - 0xF000 if "\uf020" <= character <= "\uf0ff" else ord(character[0])
    if _IS_SYMBOL.fullmatch(font):
        return character.replace("µ", "μ") if character in _TRULY_NAMED else _SYMBOL.get(code, character)
    if character == "\ufffd":
        return "\uf0ff"  # mostly a bullet
    if code > 0xFF or character == " ":
        return character
    return _WINGDINGS.get(code, "\uf0ff") if _IS_WINGDINGS.search(font) else "\uf0ff"


def has_signs(font: bytes) -> bool:
    return bool(_IS_SYMBOL.fullmatch(font) or _IS_DINGBATS.search(font))
