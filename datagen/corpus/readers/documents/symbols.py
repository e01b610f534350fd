"""Fonts that draw a sign for a letter's code: the m of Symbol is μ."""

from datagen.corpus.readers.documents.seen import UNKNOWN

_SYMBOL = dict(
    zip(
        range(0x20, 0x7F),
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        strict=True,
    )
) | dict(zip(range(0xA1, 0xE6), "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", strict=True))


def _table(*stretches: tuple[int, str]) -> dict[int, str]:
    return {first + at: sign for first, signs in stretches for at, sign in enumerate(signs)} | {0x20: " "}


_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _table(
        (0x28, "☎✆✉"),
        (0x45, "☜☞"),
        (0x4A, "☺"),
        (0x6C, "●○■□□□□◆◆◆❖◆☒"),
        (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
        (0x9E, "・•▪○"),
        (0xA7, "▪☐"),
        (0xAB, "★"),
        (0xD8, "➢"),
        (0xDF, "←→↑↓"),
        (0xE7, "←→↑↓"),
        (0xEF, "⇦⇨⇧⇩"),
        (0xFB, "✗✓☒☑"),
    ),
    "wingdings 2": _table((0x4F, "✗✓☒☑☒☒"), (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"), (0xA3, "☐")),
    **{name: _table() for name in ("wingdings 3", "webdings", "mt extra", "marlett", "zapfdingbats", "zapf dingbats")},
}


def in_font(text: str, font: str | None) -> str:
    """Office stores such a code as it is, or from U+F000 on. Japanese characters are drawn in another font."""
    if not font or (signs := _FONTS.get(font.lower())) is None:
        return text
    return "".join(
        signs.get(ord(each) & 0xFF, UNKNOWN) if ord(each) >> 8 in (0, 0xF0) and not each.isspace() else each
        for each in text
    )
