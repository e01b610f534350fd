"""The stored columns of a task dataset."""

import pyarrow as pa

_BLANK = pa.struct(
    [("start", pa.int32()), ("end", pa.int32()), ("answer", pa.string()), ("hint", pa.list_(pa.string()))]
)
TASK_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("doc_id", pa.string()),
        ("passage_id", pa.string()),
        ("draw", pa.int32()),
        ("source", pa.string()),
        ("task", pa.string()),
        ("prompt", pa.string()),
        ("completion", pa.string()),
        ("text", pa.string()),
        ("blanks", pa.list_(_BLANK)),
        ("sentence_starts", pa.list_(pa.int32())),
        ("origin", pa.string()),  # of a question; null for other tasks
    ]
)
PASSAGES_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("passage_id", "doc_id", "source", "split", "text")),
        ("sentence_starts", pa.list_(pa.int32())),
        ("tasks", pa.list_(pa.string())),  # the kinds that it gave
    ]
)
