"""How a run of text looks, by its own settings and those of its styles, its paragraph and its table."""

import functools
from typing import Any, NamedTuple

from datagen.corpus.readers.documents import seen
from datagen.corpus.readers.documents.office.package import OFF, attribute, child, measure, tag_of, value
from datagen.corpus.readers.documents.seen import Colour

_LONGEST_CHAIN = 20  # styles may be based on each other in a ring
_TOGGLES = ("vanish", "strike")  # two styles that both set one undo each other
_HIGHLIGHTS = {"black": "000000", "white": "FFFFFF", "yellow": "FFFF00", "red": "FF0000", "blue": "0000FF"}
_HIGHLIGHTS |= {"green": "00FF00", "cyan": "00FFFF", "magenta": "FF00FF", "darkGray": "808080", "lightGray": "C0C0C0"}

Settings = dict[str, Any]  # the elements of a run's properties, by tag


class Look(NamedTuple):
    reason: str | None  # why it is not seen
    rise: int
    position: float  # above the line; this and the next in points
    size: float
    font: str | None  # of Latin letters


class Styles:
    def __init__(self, root: Any) -> None:
        found = [] if root is None else list(root.iterchildren("{*}style"))
        self._styles = {attribute(each, "styleId"): each for each in found}
        self._usual = {attribute(each, "type"): each for each in found if attribute(each, "default") not in OFF}
        self._defaults = child(root, "docDefaults")
        self._inherited: dict[tuple[str | None, ...], Settings] = {}
        self._looks: dict[tuple[Any, ...], Look] = {}
        self.chain = functools.cache(self._chain)

    def _chain(self, kind: str, name: str | None) -> list[Any]:
        """A style, and those that it is based on."""
        chain, style = list[Any](), self._styles.get(name, self._usual.get(kind))
        while style is not None and len(chain) < _LONGEST_CHAIN:
            chain.append(style)
            style = self._styles.get(value(style, "basedOn") or "")
        return chain

    def of_paragraph(self, paragraph: Any) -> list[Any]:
        """All that may hold its settings, the nearest first."""
        styles = self.chain("paragraph", value(paragraph, "pPr", "pStyle"))
        return [paragraph, *styles, child(self._defaults, "pPrDefault")]

    def ground(self, paragraph: Any, page: Colour | None) -> Colour | None:
        """The colour behind a paragraph, if `page` is that behind its table."""
        shadings = [child(each, "pPr", "shd") for each in self.of_paragraph(paragraph)]
        for each in paragraph.iterancestors("{*}tc", "{*}tbl", "{*}txbxContent"):
            if tag_of(each) == "txbxContent":
                break
            shadings.append(child(each, f"{tag_of(each)}Pr", "shd"))
            styles = self.chain("table", value(each, "tblPr", "tblStyle")) if tag_of(each) == "tbl" else []
            if any(_is_shaded(shading) for style in styles for shading in style.iter("{*}shd")):
                page = None  # a style shades some of its cells
        return next((_shade(each) for each in shadings if _is_shaded(each)), page)

    def look(self, run: Any, paragraph_style: str | None, table_style: str | None, ground: Colour | None) -> Look:
        """A document has many runs and few looks."""
        own = (each for settings in run.iterchildren("{*}rPr") for each in settings.iter())
        key = paragraph_style, table_style, ground, *[(each.tag, len(each), *each.items()) for each in own]
        if key not in self._looks:
            self._looks[key] = self._look(run, paragraph_style, table_style, ground)
        return self._looks[key]

    def _look(self, run: Any, paragraph_style: str | None, table_style: str | None, ground: Colour | None) -> Look:
        own = {tag_of(each): each for settings in run.iterchildren("{*}rPr") for each in settings}
        key = table_style, paragraph_style, value(own.get("rStyle"))
        if key not in self._inherited:
            self._inherited[key] = self._settings(*key)
        inherited = self._inherited[key]
        settings = inherited | own
        size = measure(value(settings.get("sz")), 2, 10.5)
        if value(settings.get("vanish")) not in OFF or size < seen.SMALLEST_POINTS:
            reason: str | None = seen.HIDDEN
        else:
            is_struck = value(settings.get("strike")) not in OFF or value(settings.get("dstrike")) not in OFF
            reason = _why_blended(settings, ground) or (seen.STRUCK if is_struck else None)
        rise = {"superscript": 1, "subscript": -1}.get(value(settings.get("vertAlign")) or "", 0)
        fonts = (
            attribute(each.get("rFonts"), name)
            for each in (own, inherited)
            for name in ("asciiTheme", "ascii", "hAnsi")
        )
        return Look(reason, rise, measure(value(settings.get("position")), 2), size, next(filter(None, fonts), None))

    def _settings(self, table: str | None, paragraph: str | None, character: str | None) -> Settings:
        settings = _merged([child(self._defaults, "rPrDefault")])
        for kind, name in (("table", table), ("paragraph", paragraph), ("character", character)):
            for tag, each in _merged(self.chain(kind, name) if name or kind == "paragraph" else []).items():
                if tag in _TOGGLES and value(each) in OFF:
                    continue
                is_undone = tag in _TOGGLES and value(settings.get(tag)) not in OFF
                settings[tag] = None if is_undone else each
        return settings


def _merged(chain: list[Any]) -> Settings:
    found = (child(style, "rPr") for style in reversed(chain))
    return {tag_of(each): each for settings in found if settings is not None for each in settings}


def _why_blended(settings: Settings, ground: Colour | None) -> str | None:
    """Automatic text turns white on dark shading, but not under a black marker."""
    ink, marker = seen.colour(value(settings.get("color"))), value(settings.get("highlight"))
    if marker not in (None, "none"):
        return seen.why_blended(ink or seen.BLACK, [seen.colour(_HIGHLIGHTS.get(marker or ""))])
    effects = (settings.get(each) for each in ("textOutline", "glow", "shadow"))
    if any(each is not None and child(each, "noFill") is None and value(each) not in OFF for each in effects):
        return None
    if child(settings.get("textFill"), "noFill") is not None:
        return seen.HIDDEN
    return seen.why_blended(ink, [_shade(settings["shd"]) if _is_shaded(settings.get("shd")) else ground])


def _is_shaded(shading: Any) -> bool:
    pattern = attribute(shading, "val") or "clear"
    return pattern != "nil" and (pattern != "clear" or attribute(shading, "fill") not in (None, "auto"))


def _shade(shading: Any) -> Colour | None:
    pattern = attribute(shading, "val") or "clear"
    if pattern == "solid":
        return seen.colour(attribute(shading, "color")) or seen.BLACK
    return seen.colour(attribute(shading, "fill")) if pattern == "clear" else None
