"""The text that a shape shows, on a slide or a sheet or in SmartArt, with the numbers of its lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from datagen.corpus.readers.documents import equations, numerals, seen, symbols
from datagen.corpus.readers.documents.geometry import Box, Frame
from datagen.corpus.readers.documents.office.drawing import EMU, Fill, Palette
from datagen.corpus.readers.documents.office.package import all_text, attribute, child, measure, tag_of
from datagen.corpus.readers.documents.seen import APART, Colour
from datagen.tally import Tally

_NUMBERS = {
    "arabic": "decimal",
    "arabicDb": "full-width",
    "alphaLc": "lower-alpha",
    "alphaUc": "upper-alpha",
    "romanLc": "lower-roman",
    "romanUc": "upper-roman",
    "circleNumDb": "circled",
    "circleNumWdWhite": "circled",
    "circleNumWdBlack": "black-circled",
    **dict.fromkeys(["ea1JpnKor", "ea1JpnChsDb"], "cjk-decimal"),
    **dict.fromkeys(["ea1Chs", "ea1Cht"], "japanese-informal"),
}
_AROUND = {"Plain": "{}", "Period": "{}.", "ParenR": "{})", "ParenBoth": "({})"}
_SHARES = {"ctr": 0.5, "r": 1.0, "b": 1.0}
_WHOLE, _LINE, _USUAL_POINTS = 100_000, 1.2, 18


class Line(NamedTuple):
    text: str
    depth: int
    label: str | None  # empty for a bullet


@dataclass
class Text:
    palette: Palette
    tally: Tally
    styles: Sequence[Any] = ()  # as `Slide.text_styles` gives them
    grounds: Sequence[Colour | None] = (None,)
    ink: Fill | None = None  # what the shape's style gives, which comes before the deck's usual colour

    def lines(
        self, body: Any, box: Box | None = None, covers: Sequence[Box] = (), chain: Sequence[Any] = ()
    ) -> Iterator[Line]:
        paragraphs = [] if body is None else list(body.iterchildren("{*}p"))
        texts = [self._gathered(each) for each in paragraphs]
        if box and covers:
            texts = self._marked(paragraphs, texts, box, covers, [child(each, "txBody", "bodyPr") for each in chain])
        counts: dict[int, tuple[tuple[str, int], int]] = {}
        for paragraph, text in zip(paragraphs, texts, strict=True):
            if not all_text(paragraph).strip():
                continue
            depth, levels = _depth(paragraph), self._levels(paragraph)
            bullets = (
                one
                for each in levels
                for one in each.iterchildren("{*}buNone", "{*}buAutoNum", "{*}buChar", "{*}buBlip")
            )
            bullet = next(bullets, None)
            kind = "buNone" if bullet is None else tag_of(bullet)
            counts = {at: count for at, count in counts.items() if at < depth + (kind == "buAutoNum")}
            label = None if kind == "buNone" else ""
            if kind == "buAutoNum":
                scheme = attribute(bullet, "type") or "arabicPeriod", int(measure(attribute(bullet, "startAt"), 1, 1))
                before, count = counts.get(depth, (None, 0))
                counts[depth] = scheme, count + 1 if before == scheme else scheme[1]
                label = _label(scheme[0], counts[depth][1])
            if text := seen.settled(text, self.tally).strip():
                yield Line(text, depth, label)

    def of(self, paragraph: Any) -> str:
        return seen.settled(self._gathered(paragraph), self.tally).strip()

    def _levels(self, paragraph: Any) -> list[Any]:
        found = [child(paragraph, "pPr"), *(child(each, f"lvl{_depth(paragraph) + 1}pPr") for each in self.styles)]
        return [each for each in found if each is not None]

    def _gathered(self, paragraph: Any) -> str:
        inherited = [found for each in self._levels(paragraph) if (found := child(each, "defRPr")) is not None]
        pieces = []
        for each in paragraph:
            if tag_of(each) == "br":
                pieces.append("\n")
            elif each.get("type") == "slidenum":
                self.tally.pass_over("page_number", all_text(each))
            elif tag_of(each) in ("r", "fld"):
                pieces.append(self._run(each, inherited))
            for equation in each.iter("{*}oMath"):
                pieces += [APART, equations.of_office(equation, lambda run: self._run(run, inherited)), APART]
        return "".join(pieces)

    def _run(self, run: Any, inherited: list[Any]) -> str:
        own = list(run.iterchildren("{*}rPr"))
        looks = [*own, *inherited]

        def setting(name: str) -> str | None:
            return next(filter(None, (each.get(name) for each in looks)), None)

        def part(*path: str) -> Any:
            return next((found for each in looks if (found := child(each, *path)) is not None), None)

        fills = [*map(self.palette.fill, own), self.ink, *map(self.palette.fill, inherited)]
        ink, marker = next(filter(None, fills), Fill(self.palette.named("tx1"))), part("highlight")
        has_an_edge = any(
            part(*path) is not None for path in (("ln", "solidFill"), ("effectLst", "glow"), ("effectLst", "outerShdw"))
        )
        grounds: list[Colour | None] = (
            [None] if has_an_edge else list(self.grounds) if marker is None else [self.palette.paint(marker).colour]
        )
        reason = seen.why_blended(ink.colour, grounds)
        if (ink.opacity < 0.05 and not has_an_edge) or measure(
            setting("sz"), 100, _USUAL_POINTS
        ) < seen.SMALLEST_POINTS:
            reason = seen.HIDDEN
        elif not reason and setting("strike") not in (None, "noStrike"):
            reason = seen.STRUCK
        letters, signs = (attribute(part(each), "typeface") for each in ("latin", "sym"))
        text = symbols.in_font(
            re.sub("[\uf000-\uf0ff]", lambda code: symbols.in_font(code[0], signs), all_text(run)), letters
        )
        return seen.shown(text, reason, measure(setting("baseline"), _WHOLE), self.tally)

    def _marked(
        self, paragraphs: list[Any], texts: list[str], box: Box, covers: Sequence[Box], bodies: list[Any]
    ) -> list[str]:
        def setting(name: str) -> str | None:
            return next(filter(None, (attribute(each, name) for each in bodies)), None)

        inner = box.inset(measure(setting("lIns"), EMU, 7.2), measure(setting("tIns"), EMU, 3.6))
        if any(each.holds(inner.inset(inner.width / 20, inner.height / 10)) for each in covers):
            return list(map(seen.covered, texts))
        if setting("vert") not in (None, "horz"):
            return texts
        scale = measure(attribute(child(next(iter(bodies), None), "normAutofit"), "fontScale"), _WHOLE, 1)
        frames, top = list[Frame](), inner.top
        for paragraph, text in zip(paragraphs, texts, strict=True):
            levels = self._levels(paragraph)

            def first(*path: str, name: str, levels: list[Any] = levels) -> str | None:
                return next(filter(None, (attribute(child(each, *path), name) for each in levels)), None)

            own = child(paragraph, "r", "rPr") if text else child(paragraph, "endParaRPr")
            stated = attribute(own, "sz") or first("defRPr", name="sz")
            size, indent = measure(stated, 100, _USUAL_POINTS) * scale, measure(first(name="marL"), EMU)
            pitch = size * _LINE * measure(first("lnSpc", "spcPct", name="val"), _WHOLE, 1)
            if frames:
                top += measure(first("spcBef", "spcPts", name="val"), 100)
                top += size * _LINE * measure(first("spcBef", "spcPct", name="val"), _WHOLE)
            frame = Frame(
                inner.left + indent, top, inner.width - indent, size, pitch, _SHARES.get(first(name="algn") or "", 0)
            )
            if setting("wrap") == "none":
                more = max(size * len(text) - frame.width, 0)
                frame = frame._replace(left=frame.left - more * frame.alignment, width=frame.width + more)
            frames.append(frame)
            top += frame.height(text)
        shift = (inner.bottom - top) * _SHARES.get(setting("anchor") or "", 0)
        return [
            frame._replace(top=frame.top + shift).marked(text, covers)
            for frame, text in zip(frames, texts, strict=True)
        ]


def _depth(paragraph: Any) -> int:
    return int(measure(attribute(child(paragraph, "pPr"), "lvl")))


def _label(scheme: str, number: int) -> str:
    found = re.fullmatch(f"(.*)({'|'.join(_AROUND)})", scheme)
    if not found:
        return seen.UNKNOWN
    label = _AROUND[found[2]].format(numerals.spelt(number, _NUMBERS.get(found[1], "")))
    return label.replace(".", "．") if "Db" in scheme else label
