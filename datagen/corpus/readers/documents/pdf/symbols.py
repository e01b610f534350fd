"""Fonts of signs, whose glyphs a PDF names by their codes: the Symbol font's μ is called m, or U+F06D."""

import re

from datagen.corpus.readers.documents.symbols import in_font

_FAMILY = re.compile(r"(?:[A-Z]{6}\+)?(?:(Symbol)(?:MT|PS)?|(Wingdings|Webdings)[- ]?([23])?|(MT)-?Extra)(?:[-,].*)?")
_TRULY_NAMED = "×÷¬®©·-"  # these are in Symbol, at other codes than their own


def family_of(font: bytes) -> str:
    """As Office names it, or "" for a font of letters."""
    found = _FAMILY.fullmatch(font.decode("latin-1"))
    return " ".join(filter(None, found.groups())).replace("MT", "MT Extra") if found else ""


def sign(character: str, family: str) -> str:
    """What the glyph shows. One that is not known becomes a private character, since it is mostly a bullet."""
    if family == "Symbol" and character in _TRULY_NAMED + "µ":
        return character.replace("µ", "μ")
    shown = in_font(character, family).replace("\ufffd", "\uf0ff")
    return "•" if family != "Symbol" and shown in "●■□◆❖▪➢" else shown
