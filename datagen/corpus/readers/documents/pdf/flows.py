"""A page's text in each direction of writing. Vertical text is turned, so that all later steps read across."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from datagen.corpus.readers.documents.pdf import ruled, runs
from datagen.corpus.readers.documents.pdf.glyphs import Box, Glyph
from datagen.corpus.readers.documents.pdf.pages import Page
from datagen.corpus.readers.documents.pdf.ruled import Table
from datagen.corpus.readers.documents.pdf.runs import Run
from datagen.tally import Tally

_SHORTEST_ACROSS, _SHORTEST_DOWN = 4, 7  # vertical text has two or three digits side by side, and a table tall labels
_EDGE = 0.12  # of the page's height


class Flow(NamedTuple):
    parts: list[Run | Table]
    box: Box
    page: int
    is_vertical: bool


def of(page: Page, number: int, tally: Tally) -> list[Flow]:
    """The main direction comes first."""
    groups = runs.grouped(page.glyphs)
    across = [group for group in groups if len(group) >= _SHORTEST_ACROSS and not _lies_on_its_side(group)]
    placed = {id(glyph) for group in across for glyph in group}
    loose = {id(each): (each, glyph) for glyph in page.glyphs if id(glyph) not in placed for each in [_turned(glyph)]}
    down = runs.grouped(turned for turned, _ in loose.values())
    solid = [group for group in down if len(group) >= _SHORTEST_DOWN and _is_solid(group)]
    margin = _EDGE * (page.box[3] - page.box[1])
    level = (group for group in across if page.box[1] + margin / 2 < group[0].top < page.box[3] - margin / 2)
    is_vertical = sum(map(len, solid)) > sum(map(len, level))
    if is_vertical:  # all but what stands in the margins above and below, such as the page's number
        top = min(page.box[1] + margin, *(group[0].left for group in solid))
        bottom = max(page.box[3] - margin, *(group[-1].right for group in solid))
        solid = [group for group in down if group[-1].right > top and group[0].left < bottom]
    turned = [glyph for group in solid for glyph in group]
    taken = {id(loose[id(glyph)][1]) for glyph in turned}
    flat = [glyph for glyph in page.glyphs if id(glyph) not in taken]
    rules = [_turn(each) for each in page.rules if is_vertical]
    flows = [
        _flow(page._replace(glyphs=flat, rules=[] if is_vertical else page.rules), number, False, tally),
        _flow(page._replace(glyphs=turned, rules=rules, box=_turn(page.box)), number, True, tally),
    ]
    return flows[::-1] if is_vertical else flows


def usual_size(flows: Iterable[Flow]) -> float:
    sizes = Counter[float]()
    for run in (part for flow in flows for part in flow.parts if isinstance(part, Run)):
        sizes[round(run.size, 1)] += 10 * len(run.text.encode()) - 9 * len(run.text)  # Japanese counts for most
    return max(sizes.most_common(1)[0][0], 0.1) if sizes else 10.0


def _flow(page: Page, number: int, is_vertical: bool, tally: Tally) -> Flow:
    tables, glyphs = ruled.take_tables(page.glyphs, page.rules)
    for cells in page.tables:
        table, glyphs = ruled.take_stated(glyphs, cells)
        tables += [table] if table else []
    text, ruby = runs.without_ruby(list(runs.of(runs.grouped(glyphs))))
    for run in ruby:
        tally.pass_over("ruby", run.text)
    return Flow([*text, *tables], page.box, number, is_vertical)


def _turn(box: Box) -> Box:
    left, top, right, bottom = box
    return top, -right, bottom, -left


def _turned(glyph: Glyph) -> Glyph:
    middle, half = (glyph.left + glyph.right) / 2, glyph.size / 2
    return Glyph(glyph.text, glyph.top, -middle - half, glyph.bottom, -middle + half, *glyph[5:])


def _lies_on_its_side(group: list[Glyph]) -> bool:
    """Narrow Latin letters that run down a vertical line are near enough to pass for a level one."""
    return group[-1].top - group[0].top > group[-1].left - group[0].left


def _is_solid(group: list[Glyph]) -> bool:
    """A column of digits or of single kanji is spaced as lines are."""
    has_words = len({glyph.text for glyph in group if "ぁ" <= glyph.text <= "ん"}) > 2
    return has_words or group[-1].right - group[0].left < 1.15 * sum(glyph.size for glyph in group)
