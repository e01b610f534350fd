from dataclasses import dataclass
from typing import Literal

from datagen.corpus import encodings
from datagen.options import Options, Repeatable, option

DEFAULT_TEXT_FIELD = "text"
Filter = Literal["contents", "heading", "boilerplate", "not_japanese", "aozora"]


@dataclass(frozen=True, kw_only=True)
class PassageConfig(Options):
    min_chars: int = option(10, help="shortest passage", low=1)
    max_chars: int = option(300, help="longest passage", low=1, high=20_000)
    keep: tuple[Filter, ...] = option((), help="filters to turn off: contents heading boilerplate not_japanese aozora")
    keep_fragments: bool = option(False, help="keep text that is not a whole sentence, such as notes without a stop")
    validation_share: float = option(0.05, help="share of the corpus that is held out", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("min_chars", "max_chars")


@dataclass(frozen=True, kw_only=True)
class CorpusConfig(PassageConfig):
    unit: Literal["line", "paragraph", "file"] = option("line", help="what one record is in plain text")
    encoding: Repeatable = option(
        encodings.DEFAULT, help="of text files: cp932, euc-jp, utf-16; or, as often as needed, 'PATTERN=NAME'"
    )
    text_field: Repeatable = option(
        DEFAULT_TEXT_FIELD, help="field or column that holds the text; give it again for several; a table needs none"
    )
    id_field: str = option("id", help="field, if present, whose records stay on one side of the split")
    speaker_notes: bool = option(False, help="also read the notes below PowerPoint's slides")
    skip_malformed: bool = option(False, help="count a malformed record and go on")
    near_duplicates: float | None = option(
        None, help="also drop passages about this similar to an earlier one, such as 0.8", low=0.5, high=0.95
    )
    editions: Literal["newest", "all"] = option(
        "newest", help="which to use of files that are versions of one document"
    )
    # A run is compared by the files that are left, and neither of these is stored with its settings.
    exclude: Repeatable = option(
        "", help="file, folder or quoted glob to leave out; give it again for several", affects_result=False
    )
    previous: str | None = option(
        None, help="an earlier dataset or sweep: say what has changed, and reuse its OCR", affects_result=False
    )

    def __post_init__(self) -> None:
        if not self.exclude:
            object.__setattr__(self, "exclude", "")
        super().__post_init__()
        for each in self.encodings:
            self._require_encoding("encoding", each.rpartition("=")[2])

    @property
    def encodings(self) -> tuple[str, ...]:
        return (self.encoding,) if isinstance(self.encoding, str) else self.encoding

    @property
    def excluded(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.exclude,) if isinstance(self.exclude, str) else self.exclude))

    @property
    def text_fields(self) -> tuple[str, ...]:
        return (self.text_field,) if isinstance(self.text_field, str) else tuple(dict.fromkeys(self.text_field))
