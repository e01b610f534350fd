"""The one model of a document, which every reader fills. `layout.blocks_of_lines` fills it from bare lines."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

Kind = Literal[
    "heading",
    "paragraph",
    "item",
    "row",
    "question",  # of a FAQ, which has a record for each pair
    "answer",  # the whole of it, in the block after its question
    "above",  # a heading of an earlier record, which holds for this one too
    "furniture",  # a page number, or a running header or footer
    "broken",  # a paragraph whose end seems to be cut off
]
PARAGRAPH_LEVEL = -1  # among the levels of items
_ANNOUNCES = re.compile("次(?:[の表]|に[掲示定挙よ])|左(?:[の表]|に掲)|以下[のにをは]|下[記表]|とおり|通り|各号")
_PLACE = re.compile(r"#(?:[a-z]+=\d+|sheet=[^/]+)$")


class Block(NamedTuple):
    """A line break in `text` is one that the author made, so a reader joins the lines that a margin broke."""

    kind: Kind
    text: str
    level: int = 0  # of a heading or an item: the greater, the deeper
    place: str = ""  # where it begins, such as page=3 or slide=2


class Record(NamedTuple):
    """A stretch of a file that is understood without the rest, so headings hold only within it."""

    text: str
    id: str | None = None
    blocks: tuple[Block, ...] = ()  # without any, the structure is guessed from `text`
    place: str = ""  # of all of it, such as sheet=手数料

    @classmethod
    def of(cls, blocks: Iterable[Block], id: str | None = None) -> "Record":
        kept = tuple([block for block in blocks if block.text.strip()])
        return cls("\n".join([block.text for block in kept if block.kind != "above"]), id, kept)

    def beginning(self, characters: int) -> "Record":
        if len(self.text) <= characters or not self.blocks:
            return self._replace(text=self.text[:characters])
        starts = itertools.accumulate((len(block.text) for block in self.blocks), initial=0)
        begun = (block for block, start in zip(self.blocks, starts, strict=False) if start < characters)
        return self.of((block._replace(text=block.text[:characters]) for block in begun), self.id)._replace(
            place=self.place
        )

    def to_bytes(self) -> bytes:
        """JSON can hold half a character, which Arrow's strings cannot."""
        fields = [self.blocks or self.text, self.id, self.place]
        return json.dumps(fields, ensure_ascii=False).encode(errors="surrogatepass")

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Record":
        content, id, place = json.loads(stored.decode(errors="surrogatepass"))
        record = cls(content, id) if isinstance(content, str) else cls.of(map(Block._make, content), id)
        return record._replace(place=place)


def records_of(groups: Iterable[Sequence[Block]]) -> Iterator[Record]:
    """A record for each stretch of one document, with the headings above it."""
    above: list[Block] = []
    for group in groups:
        first = group[0]
        kept = [each for each in above if first.kind != "heading" or each.level < first.level]
        if (record := Record.of([*kept, *group])).text:
            yield record
        for block in group:
            if block.kind == "heading":
                above = [each for each in above if each.level < block.level]
                above += [Block("above", block.text, block.level)] * bool(block.text)


def sections(blocks: Iterable[Block]) -> Iterator[Record]:
    """A record for each run of headings with what stands below it."""
    groups: list[list[Block]] = []
    for block in blocks:
        if not groups or (block.kind == "heading" and groups[-1][-1].kind != "heading"):
            groups.append([])
        groups[-1].append(block)
    return records_of(groups)


def announces(text: str) -> bool:
    """Its last sentence speaks of a list or a table that follows."""
    return text[-1] in "：:" or bool(_ANNOUNCES.search(text, text.rfind("。", 0, -1) + 1))


def source_of(file: str, place: str) -> str:
    """As a link to a page of a PDF is written."""
    return f"{file}#{place}" if place else file


def file_of(source: str) -> str:
    return _PLACE.sub("", source)


def table_rows(cells: Sequence[Sequence[str]], place: str = "", *, header: bool = True) -> list[Block]:
    """Each row as a statement with its column names, such as 区分：普通預金、手数料：110円。

    A merged cell is given in every row and column that it spans. Without a `header`, a row's first cell names the rest.
    """
    rows = [row for row in ([" ".join(cell.split()) for cell in row] for row in cells) if any(row)]
    blocks: list[Block] = []
    names: list[str] | None = None
    for at, row in enumerate(rows):
        filled = list(dict.fromkeys(filter(None, row)))
        if len(filled) == 1 and (names is None or len(row) == row.count(filled[0])):  # a title, or a note across it
            blocks.append(Block("paragraph", filled[0], place=place))
        elif header and names is None and at + 1 < len(rows):
            names = row
        elif names is None:
            values = [cell for cell in row if cell][1:]  # equal ones too, since only its place says what each is
            blocks.append(Block("row", statement([(filled[0], "、".join(values))]), place=place))
        elif row != names:  # which a long table repeats on each page
            blocks.append(Block("row", statement(itertools.zip_longest(names, row, fillvalue="")), place=place))
    return blocks


def statement(named: Iterable[tuple[str, str]]) -> str:
    parts = [f"{name}：{cell}" if name and name != cell else cell for name, cell in dict.fromkeys(named) if cell]
    return "".join(part if part[-1] in "。．" else f"{part}、" for part in parts).rstrip("、。．") + "。"
