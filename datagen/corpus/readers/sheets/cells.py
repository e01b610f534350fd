"""A cell's text as a person sees it, given its number format, fonts and fill."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datagen import number_formats, spreadsheets
from datagen.corpus.filters import LOST
from datagen.corpus.readers.documents.marks import raised

_WHITE, _BLACK = "FFFFFF", "000000"
_SYMBOL = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-£³±´¸°¹»®¬¥",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ−≤≥±×÷°≠≈→←∞",
        strict=True,
    )
) | {each: each for each in "0123456789 !#%&()+,./:;<=>?[]_{|}\n"}
# What the letters of each font of signs are drawn as. Any other of their letters is unreadable.
_SIGNS = {"symbol": _SYMBOL, "wingdings": dict(zip("üûþý¨olnu ", "✓✗☑☒☐☐●■◆ ", strict=True))}
_FONTS_OF_SIGNS = ("wingdings", "webdings", "marlett", "mt extra", "zapf dingbats", "zapfdingbats")
_SMALLEST_SIZE = 2  # points


class Seen(NamedTuple):
    text: str
    omitted: list[tuple[str, str]]  # each reason with its text


class _Look(NamedTuple):
    omission: str  # the reason, if text in this font is left out
    is_raised: bool
    signs: dict[str, str] | None


@dataclass
class Cells:
    """Those of one workbook."""

    book: Any  # openpyxl's
    _looks: dict[tuple[int, int, bool], _Look] = field(default_factory=dict)  # by font and fill

    def seen(self, cell: Any, has_a_backdrop: bool = False) -> Seen:
        """With a backdrop, such as a table's style gives its header, a cell without a fill need not be white."""
        if cell.data_type == "e":
            return Seen(LOST, [])
        code = number_formats.JAPANESE_FORMATS.get(cell.style_array.numFmtId) or cell.number_format
        is_text = isinstance(cell.value, str | list)
        shown, omitted = [], []
        for text, look in self._runs(cell, code, has_a_backdrop):
            if look.omission:
                omitted.append((look.omission, text))
                continue
            if look.signs is not None:
                text = "".join(_sign(each, look.signs) for each in text)
            shown.append(raised(text) if look.is_raised else text)
        text = "".join(shown)
        formatted = number_formats.shown(text, code) if is_text and text else text
        if not formatted and not omitted and cell.value:  # as under the format ;;;
            omitted.append(("hidden", str(cell.value)))
        return Seen(spreadsheets.as_text(formatted), [each for each in omitted if each[1].strip()])

    def _runs(self, cell: Any, code: str, has_a_backdrop: bool) -> Iterator[tuple[str, _Look]]:
        key = cell.style_array.fontId, cell.style_array.fillId, has_a_backdrop
        if key not in self._looks:
            self._looks[key] = _look(cell.font, cell.font.name, cell.fill, has_a_backdrop)
        own, value = self._looks[key], cell.value
        if not isinstance(value, str | list):
            yield number_formats.shown(value, code, self.book.epoch), own
            return
        for run in [value] if isinstance(value, str) else value:
            look = own if isinstance(run, str) else _look(run.font, run.font.rFont, cell.fill, has_a_backdrop)
            yield spreadsheets.unescaped(str(run)), look


def _look(font: Any, name: str | None, fill: Any, has_a_backdrop: bool) -> _Look:
    pattern = getattr(fill, "patternType", "gradient")
    paper = _colour(fill.fgColor, "") if pattern == "solid" else "" if pattern or has_a_backdrop else _WHITE
    is_unseen = _colour(font.color, _BLACK) == paper or (font.sz or _SMALLEST_SIZE) < _SMALLEST_SIZE
    name = (name or "").lower()
    signs = _SIGNS.get(name, {} if name.startswith(_FONTS_OF_SIGNS) else None)
    return _Look("hidden" if is_unseen else "struck_out" if font.strike else "", font.vertAlign == "superscript", signs)


def _colour(colour: Any, automatic: str) -> str:
    """A name that is the same for two colours that look the same. Every usual theme begins with white and black."""
    from openpyxl.styles.colors import COLOR_INDEX

    if colour is None or colour.type == "auto" or (colour.type == "indexed" and colour.value >= 64):
        return automatic
    if colour.type == "theme":
        name = {0: _WHITE, 1: _BLACK}.get(colour.value, f"theme {colour.value}")
    else:
        name = (COLOR_INDEX[colour.value] if colour.type == "indexed" else colour.value)[-6:].upper()
    return f"{name} {colour.tint:.2f}" if colour.tint else name


def _sign(character: str, signs: dict[str, str]) -> str:
    """Such a font has no Japanese, which is drawn in another. Its own letters may be stored from U+F000 up."""
    code = ord(character)
    return signs.get(chr(code & 0xFF), LOST) if code >> 8 in (0, 0xF0) and character not in " \n" else character
