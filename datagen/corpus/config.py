from dataclasses import dataclass
from typing import Literal

from datagen.options import Options, option


@dataclass(frozen=True, kw_only=True)
class CorpusConfig(Options):
    unit: Literal["line", "paragraph", "file"] = option("line", help="what one record is in plain text")
    encoding: str = option("utf-8", help="of text and JSON Lines files, such as cp932 or utf-16")
    text_field: str = option("text", help="field that holds the text in JSON Lines and Parquet")
    id_field: str = option("id", help="field, if present, whose records stay on one side of the split")
    min_chars: int = option(10, help="shortest passage", low=1)
    max_chars: int = option(300, help="longest passage", low=1, high=20_000)
    keep_fragments: bool = option(False, help="keep text that is not a whole sentence, such as notes without a stop")
    validation_share: float = option(0.05, help="share of the corpus that is held out", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("min_chars", "max_chars")
        self._require_encoding("encoding")
