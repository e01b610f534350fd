import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import read_records
from datagen.errors import UserError

ONE, TWO = "預金保険の対象を定める。", "届出を要する。"


def read(content, name="a.txt", **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return [(clean(text), identifier) for text, identifier in read_records(stream, name, CorpusConfig(**options))]


def parquet(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return stream.getvalue()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize(
    ("unit", "texts"),
    [("line", [ONE, TWO, ONE]), ("paragraph", [f"{ONE}\n{TWO}", ONE]), ("file", [f"{ONE}\n{TWO}\n{ONE}"])],
)
def test_units_whatever_the_line_end_or_bom(unit, texts, bom, end):
    content = bom + end.join(["", ONE, TWO, "　", "", ONE])
    assert read(content, "A.TXT", unit=unit) == [(text, None) for text in texts]


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp", "utf-16"])
def test_another_encoding_is_refused_by_name_until_it_is_given(encoding):
    with pytest.raises(UserError, match=r"old\.txt.*--encoding"):
        read(ONE.encode(encoding), "old.txt")
    assert read(ONE.encode(encoding), encoding=encoding) == [(ONE, None)]


def test_json_lines_with_a_bom_empty_lines_and_other_letter_case():
    content = f'\ufeff{{"ID": 0, "Text": "{ONE}"}}\r\n\r\n{json.dumps({"text": TWO})}\r\n{{"text": null}}'
    assert read(content, "a.jsonl") == [(ONE, "0"), (TWO, None), ("", None)]


def test_an_empty_cell_of_pandas_is_an_empty_record():
    assert read('{"id": NaN, "text": NaN}', "a.jsonl") == [("", None)]


def test_parquet_with_named_fields():
    content = parquet(patient=[7, None], 本文=[ONE, TWO])
    assert read(content, "a.parquet", text_field="本文", id_field="patient") == [(ONE, "7"), (TWO, None)]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.jsonl", '{"title": "a", "body": "b"}', {}, "line 1 has no field 'text'.*--text-field from: title, body"),
        ("a.parquet", parquet(title=["a"], body=["b"]), {}, "--text-field from: title, body"),
        ("a.jsonl", '{"text": "a"}', {"id_field": "patient"}, "no field 'patient'"),
        ("a.jsonl", '{"Text": "a", "TEXT": "b"}', {}, "Text or TEXT"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', {}, "line 2 is not JSON"),
        ("a.jsonl", '["a"]', {}, "not a JSON object"),
        ("a.jsonl", '{"text": ["a"]}', {}, "holds list, not text"),
        ("a.parquet", parquet(text=["a"])[:-9], {}, "not a whole Parquet file"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(name, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, name, **options)
