"""A cell's text as a person sees it, given its number format, fonts and fill."""

import colorsys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datagen import number_formats, spreadsheets
from datagen.corpus.readers.documents import seen, symbols
from datagen.corpus.readers.documents.office.drawing import Palette
from datagen.corpus.readers.documents.seen import BLACK, UNKNOWN, WHITE, Colour

_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_RISES = {"superscript": 1, "subscript": -1}
_PALE = 0.6  # in each of red, green and blue; white text does not show on it


class Seen(NamedTuple):
    text: str
    omitted: list[tuple[str, str]]  # each reason with its text


class Setting(NamedTuple):
    """What a cell's place adds to its own style. Conditional formats go by their numbers, the strongest first."""

    has_a_backdrop: bool = False  # as a table's style gives its header, so a cell without a fill need not be white
    formats: tuple[int, ...] = ()
    possible_formats: tuple[int, ...] = ()


class _Look(NamedTuple):
    reason: str | None  # why text in this font is not seen
    rise: int
    font: str | None


@dataclass
class Cells:
    """Those of one workbook."""

    book: Any  # openpyxl's
    palette: Palette
    _looks: dict[tuple[int, int, Setting], _Look] = field(default_factory=dict)  # by font and fill

    def seen(self, cell: Any, setting: Setting) -> Seen:
        if cell.data_type == "e":
            return Seen(UNKNOWN, [])
        code = number_formats.JAPANESE_FORMATS.get(cell.style_array.numFmtId) or cell.number_format
        if setting.formats:
            code = next((each.numFmt.formatCode for each in self._formats(setting.formats) if each.numFmt), code)
        is_text = isinstance(cell.value, str | list)
        shown, omitted = [], []
        for text, look in self._runs(cell, code, setting):
            if look.reason:
                omitted.append((look.reason, text))
            else:
                shown.append(seen.moved(symbols.in_font(text, look.font), look.rise))
        text = "".join(shown)
        formatted = number_formats.shown(text, code) if is_text and text else text
        if not formatted and not omitted and cell.value:  # as under the format ;;;
            omitted.append((seen.HIDDEN, str(cell.value)))
        return Seen(spreadsheets.as_text(formatted), [each for each in omitted if each[1].strip()])

    def _runs(self, cell: Any, code: str, setting: Setting) -> Iterator[tuple[str, _Look]]:
        key = cell.style_array.fontId, cell.style_array.fillId, setting
        if key not in self._looks:
            self._looks[key] = self._look(cell.font, cell.font.name, cell.fill, setting)
        own, value = self._looks[key], cell.value
        if not isinstance(value, str | list):
            yield number_formats.shown(value, code, self.book.epoch), own
            return
        for run in [value] if isinstance(value, str) else value:
            look = own if isinstance(run, str) else self._look(run.font, run.font.rFont, cell.fill, setting)
            yield spreadsheets.unescaped(str(run)), look

    def _look(self, font: Any, name: str | None, fill: Any, setting: Setting) -> _Look:
        fonts = [*(each.font for each in self._formats(setting.formats) if each.font), font]
        ink = self._colour(next((each.color for each in fonts if each.color), None), BLACK)
        reason = seen.why_blended(ink, [self._ground(fill, setting)])
        if (font.sz or seen.SMALLEST_POINTS) < seen.SMALLEST_POINTS:
            reason = seen.HIDDEN
        elif not reason and any(each.strike for each in fonts):
            reason = seen.STRUCK
        return _Look(reason, _RISES.get(font.vertAlign, 0), name)

    def _ground(self, fill: Any, setting: Setting) -> Colour | None:
        if fills := self._fills(setting.formats):
            return fills[0]
        if pattern := getattr(fill, "patternType", "gradient"):
            return self._colour(fill.fgColor, None) if pattern == "solid" else None
        may_be_dark = any(each and min(each) < _PALE for each in self._fills(setting.possible_formats))
        return None if setting.has_a_backdrop or may_be_dark else WHITE

    def _formats(self, numbers: tuple[int, ...]) -> list[Any]:
        styles = self.book._differential_styles.styles
        return [styles[number] for number in numbers if 0 <= number < len(styles)]

    def _fills(self, numbers: tuple[int, ...]) -> list[Colour | None]:
        """A conditional format has its colour in `bgColor`, which openpyxl gives as eight zeros if there is none."""
        colours = (getattr(each.fill, "bgColor", None) for each in self._formats(numbers) if each.fill)
        return [self._colour(each, None) for each in colours if each is None or each.value != "00000000"]

    def _colour(self, colour: Any, automatic: Colour | None) -> Colour | None:
        if colour is None or colour.type == "auto":
            return automatic
        if colour.type == "theme":
            found = self.palette.named(_THEME[colour.value]) if colour.value < len(_THEME) else None
        elif colour.type == "rgb":
            found = seen.colour(colour.value[-6:])
        elif colour.value < min(len(self.book._colors), 64):
            found = seen.colour(self.book._colors[colour.value][-6:])
        else:
            return automatic
        if not found or not colour.tint:
            return found
        hue, light, saturation = colorsys.rgb_to_hls(*found)
        return colorsys.hls_to_rgb(hue, light + colour.tint * (light if colour.tint < 0 else 1 - light), saturation)
