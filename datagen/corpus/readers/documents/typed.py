"""The structure that authors type into ordinary paragraphs, such as 第3条, (1) and ・, where they chose no style."""

import re
from collections.abc import Iterator, Sequence

from datagen.corpus.document import Block
from datagen.corpus.layout import blocks_of_lines, unwrapped, with_appendices
from datagen.corpus.readers.documents import marks
from datagen.corpus.sentences import is_finished

_OUTLINE = re.compile(r"(\d{1,2}(?:[.．]\d{1,2})+)[.．]?(?![\d.．])[^。]{2,100}")
_FEWEST_IN_AN_OUTLINE = 5


def with_typed_structure(blocks: Sequence[Block]) -> list[Block]:
    """Only paragraphs are looked at. Where a document states its headings, a line without a mark is none."""
    blocks = list(_with_numbered_titles(_with_one_title(blocks)))
    states_headings = sum(block.kind == "heading" for block in blocks) > 1
    lines: list[tuple[str | Block, str]] = []
    for at, block in enumerate(blocks):
        if block.kind != "paragraph" or block.level == marks.SMALL_PRINT:
            lines.append((block, block.place))
            continue
        for text in (unwrapped(block.text.split("\n")) if "\n" in block.text else block.text).split("\n"):
            is_open = not states_headings or marks.style_of(text) or is_finished(text) or _heads_an_article(blocks, at)
            lines.append((text if is_open else block._replace(text=text), block.place))
    found = blocks_of_lines([line for line, _ in lines], [place for _, place in lines], are_whole=True)
    return [block._replace(kind="paragraph") if block.kind == "broken" else block for block in with_appendices(found)]


def _with_one_title(blocks: Sequence[Block]) -> list[Block]:
    """A title of two lines is often two headings, of which the second would end the first."""
    kept = list(blocks)
    first = next((at for at, block in enumerate(kept) if block.kind == "heading"), len(kept))
    for block in kept[first + 1 : first + 3]:
        if block._replace(text="") != kept[first]._replace(text="") or marks.style_of(block.text):
            break
        kept[first : first + 2] = [block._replace(text=f"{kept[first].text} {block.text}")]
    return kept


def _with_numbered_titles(blocks: Sequence[Block]) -> Iterator[Block]:
    """2.1 and 2.2 are siblings, even if only one of them has a heading's style. Else it would head the other's text."""
    found = (block.kind != "row" and _OUTLINE.fullmatch(block.text) for block in blocks)
    numbers = [tuple(map(int, re.split("[.．]", each[1]))) if each else () for each in found]
    known = set(numbers)
    # 1.5倍 has no 1.4 or 1.6 to go with it.
    numbers = [each if each and known & {(*each[:-1], each[-1] + step) for step in (-1, 1)} else () for each in numbers]
    is_outline = len(set(numbers)) > _FEWEST_IN_AN_OUTLINE
    above: list[tuple[int, tuple[int, ...]]] = []  # the level and number of each open heading
    for block, number, following in zip(blocks, numbers, [*numbers[1:], None], strict=False):
        is_listed = following is None or 0 < len(following) <= len(number)
        if is_outline and number and (block.kind == "heading" or not is_listed):
            closed = (level for level, other in above if other and other != number[: len(other)])
            level = next(closed, block.level if block.kind == "heading" else above[-1][0] + 1 if above else 1)
            block = Block("heading", block.text, level, block.place)
        if block.kind == "heading":
            above = [*(each for each in above if each[0] < block.level), (block.level, number)]
        yield block


def _heads_an_article(blocks: Sequence[Block], at: int) -> bool:
    return at + 1 < len(blocks) and marks.style_of(blocks[at + 1].text) == "article"
