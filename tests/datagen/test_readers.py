import gzip
import io
import json
import re
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import read_records, source
from datagen.errors import UserError
from datagen.tally import Tally, size
from tests.questions import as_csv, as_json_lines, as_xlsx

ONE, TWO = "預金保険の対象を定める。", "届出を要する。"


def read(content, name="a.txt", tally=None, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    records = read_records(stream, name, CorpusConfig(**options), tally or Tally())
    return [(clean(text), identifier) for text, identifier, *_ in records]


def arrow(**columns):
    stream, table = io.BytesIO(), pa.table(columns)
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()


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
        ("a.csv", "id,text\n1,a", {"id_field": "patient"}, "no field 'patient'.*from: id, text"),
        ("a.json", '{"data": []}', {}, "item 1 has no field 'text'.*from: data"),
        ("a.csv", "text,Text,text\na,b,c", {}, "could mean text or text"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d', {}, "line 4 has more cells"),
        ("a.csv", "id,text,,\n1,金額は1,200円だ。,", {}, "line 2 has more cells"),
        ("a.csv", 'id,text\n1,"a\n2,b', {}, "not valid CSV from line 2 on"),
        ("a.json", '["a", "b" "c"]', {}, "not JSON from item 3 on"),
        ("a.json", '["a", ', {}, "not JSON from item 2 on"),
        ("a.txt.gz", gzip.compress(ONE.encode() * 99)[:-20], {}, "cannot read a.txt.gz as gzip"),
        ("a.xlsx", "text", {}, "not a whole xlsx"),
        ("a.arrow", "text", {}, "not a whole Arrow"),
        ("a.parquet", parquet(text=["a"])[:-9], {}, "not a whole Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(name, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, name, **options)


AWKWARD = '"ガス"料金は, 原則として;\n翌月に払う。'
RECORDS = [(ONE, "7"), (AWKWARD, "8"), (TWO, None)]
ROWS = [["id", "text", "date"], *([identifier, text, "4/1"] for text, identifier in RECORDS)]
OBJECTS = [{"text": text, "id": identifier and int(identifier)} for text, identifier in RECORDS]
UNTIDY = [
    ["議事録, 2024年"],
    [],
    [" ID", "Ｔｅｘｔ ", "date"],
    ROWS[1],
    ["", "", ""],
    [" ID", "Ｔｅｘｔ ", "date"],
    *ROWS[2:],
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(ROWS)),
        ("a.CSV", b"\xef\xbb\xbf" + as_csv(UNTIDY, ";", "\r\n")),
        ("a.csv", b"sep=,\r\n" + unicodedata.normalize("NFD", as_csv(ROWS).decode()).encode()),
        ("a.tsv", as_csv([["", *row, ""] for row in ROWS], "\t").replace(b"\n", b"\r")),
        ("a.csv.gz", gzip.compress(as_csv(ROWS[:2])) + gzip.compress(as_csv(ROWS[2:]))),
        ("a.csv", as_csv([ROWS[0], ["7.0", ONE], ["8.0", AWKWARD], ROWS[3]])),
        ("a.xlsx", as_xlsx(UNTIDY)),
        ("a.xlsx", as_xlsx([ROWS[0][:2], *ROWS[1:]])),
        ("a.xlsx", as_xlsx([ROWS[0], [7.0, ONE], [8, AWKWARD.replace("\n", "_x000D_\n")], ROWS[3]])),
        ("a.json", json.dumps(OBJECTS)),
        ("a.json", "\ufeff\r\n" + json.dumps(OBJECTS, ensure_ascii=False, indent=2).replace("\n", "\r\n")),
        ("a.json", as_json_lines(OBJECTS)),
        ("a.jsonl.zst", pa.compress(as_json_lines(OBJECTS), "zstd", asbytes=True)),
        ("a.parquet", parquet(id=[7.0, 8.0, None], text=[ONE, AWKWARD, TWO])),
        ("data-00000-of-00001.arrow", arrow(id=[7, 8, None], text=[ONE, AWKWARD, TWO])),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_every_format_as_people_save_it_gives_the_same_records(name, content):
    assert read(content, name) == RECORDS


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_of_one_column_has_no_separator(separator):
    texts = ["甲, 乙と定める。", "甲; 乙と定める。", AWKWARD]
    assert read(as_csv([["text"], *zip(texts)], separator), "a.csv") == [(text, None) for text in texts]


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp", "utf-16"])
def test_the_encoding_holds_for_every_format_of_text(encoding):
    assert read(as_csv(ROWS).decode().encode(encoding), "a.csv", encoding=encoding) == RECORDS
    assert read(json.dumps(OBJECTS, ensure_ascii=False).encode(encoding), "a.json", encoding=encoding) == RECORDS
    assert read(gzip.compress(ONE.encode(encoding)), "a.md.gz", encoding=encoding) == [(ONE, None)]


def test_a_sheet_without_the_text_field_is_counted():
    tally = Tally()
    read(as_xlsx(ROWS), "a.xlsx", tally)
    assert tally.samples == {"table_without_the_text_field": ["a.xlsx, sheet README"]}


def test_malformed_records_can_be_skipped_and_are_counted():
    tally = Tally()
    content = f'{{"text": \n[1]\n{{"text": 1}}\n{{"body": "a"}}\n{{"text": "{ONE}"}}'
    assert read(content, "a.jsonl", tally, skip_malformed=True) == [(ONE, None)]
    assert read(f"id,text\n1,a,b\n2,{TWO}", "a.csv", tally, skip_malformed=True) == [(TWO, "2")]
    assert tally.drops == {"malformed_record": 5}


def test_an_id_that_only_some_rows_have_is_counted():
    tally = Tally()
    read(as_xlsx([["id", "text"], ["P1", ONE], [None, TWO]]), "merged.xlsx", tally)
    read(f"text\n{ONE}", "none.csv", tally)
    assert tally.counts["empty_ids"] == 1


@pytest.mark.parametrize(
    ("name", "content", "unit", "what"),
    [
        ("a.txt", "あ" * 101, "line", "a line"),
        ("a.txt", "あいう\n" * 30, "paragraph", "a paragraph"),
        ("a.json", json.dumps(["あ" * 101]), "line", "a record"),
        ("a.parquet", parquet(text=["あ" * 101]), "line", "a record"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_past_the_limit_the_file_is_named(name, content, unit, what, monkeypatch):
    monkeypatch.setattr(source, "MOST_CHARS", 100)
    with pytest.raises(UserError, match=f"{name} has {what} of over 100 characters"):
        read(content, name, unit=unit)


def test_an_icorpus_file_is_one_record_with_an_id():
    rows = [{"sentence_id": at, "chars": list(text), "entities": []} for at, text in enumerate([ONE, TWO])]
    [(text, identifier)] = read(json.dumps(rows), "case.json")
    assert text == f"{ONE}\n{TWO}"
    assert identifier


MARKDOWN = """---
# 設定
title: 規程
---
# 総則

**「預金」**は[規程](https://example.com/a)の
`第2条`に*定める*。![図](a.png)

- <ruby>届出<rt>とどけで</rt></ruby>を要する[^1]。
- 免許証
- はんこ

```python
print("出力する。")
```

| 名称 | 説明 |
|---|---|
| 甲 | 表の文である。 |

附則
----
> A &amp; B 社に<b>適用</b>する。
"""
AOZORA = """題名
作者

-------------------------------------------------------
【テキスト中に現れる記号について】
《》：ルビ
（例）港《みなと》
-------------------------------------------------------
［＃３字下げ］古い｜港町《みなとまち》の洋燈《ランプ》と※［＃「木＋眉」、第3水準1-85-86］《のき》に灯がともる。［＃「※［＃「火」、U+706B］」に傍点］
本の《おしらせ》と※［＃小書きの字、183-7］と※［＃「虫」、第4水準2-88-74］を読む。

底本：「架空の本」
入力：なし
このファイルは、インターネットの図書館、青空文庫で作られました。
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "a.md",
            MARKDOWN,
            [
                "総則\n「預金」は規程の第2条に定める。\n届出を要する。\n免許証\nはんこ\n名称：甲、説明：表の文である。",
                "附則\nA & B 社に適用する。",
            ],
        ),
        ("a.txt", AOZORA, ["古い港町の洋燈と楣に灯がともる。", "本の《おしらせ》と〓と譃を読む。"]),
    ],
    ids=["markdown", "aozora"],
)
def test_markup_goes_and_is_counted(name, content, texts, end):
    tally = Tally()
    assert [text for text, _ in read("\ufeff" + content.replace("\n", end), name, tally)] == texts
    assert size("".join(texts)) + tally.characters.total() == size(content)


def test_text_that_only_mentions_its_edition_loses_nothing_and_ruby_can_be_kept():
    assert read(f"底本：初版\n{ONE}") == [("底本：初版", None), (ONE, None)]
    assert read("映画《ゴジラ》を吾輩《わがはい》は見た。") == [("映画《ゴジラ》を吾輩は見た。", None)]
    [(kept, _)] = read(AOZORA, unit="file", keep=("aozora",))
    assert "".join(kept.split()) == "".join(re.sub("-{9,}", "", AOZORA).split())


def test_aozoras_headings_repeat_marks_and_accents():
    body = "［＃５字下げ］一［＃「一」は中見出し］\nだん／＼と〔cafe'〕がそれ／″＼に混む。〔注〕を見よ。\n"
    assert read(AOZORA.partition("［＃３")[0] + body) == [("一\nだん〳〵とcaféがそれ〴〵に混む。〔注〕を見よ。", None)]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("年会費は~~5000円~~3000円、入会金は<del>千円</del>無料。", "年会費は3000円、入会金は無料。"),
        (
            "これを*「差戻し」*と、**50%**を__半分__と呼ぶ。~~承認は不要（旧）。~~要る。",
            "これを「差戻し」と、50%を半分と呼ぶ。要る。",
        ),
        ("寸法は2*3*4で、`a*b*c`と書く。", "寸法は2*3*4で、a*b*cと書く。"),
        ("- [x] 印鑑\n- [ ] 通帳", "印鑑\n通帳"),
        ("3. 開く\n4. 閉じる", "3. 開く\n4. 閉じる"),
        (":::warning 戻せない\n設定は消える。\n:::", "戻せない\n設定は消える。"),
        (":::message alert\n設定は消える。\n:::\n::: tip[こつ]\n控える。\n:::", "設定は消える。\nこつ\n控える。"),
        ("> [!NOTE]\n> 設定は消える。", "設定は消える。"),
        ('!!! note "注意"\n\n    設定は消える。', "注意\n設定は消える。"),
        ("## 手順 {#steps}\n==必ず==[[控え|写し]]を取る。", "手順\n必ず写しを取る。"),
        ("| 区分 | 額 | 注 |\n|---|---|\n| 窓口 | 5円 |", "区分：窓口、額：5円。"),
        ("\x1b[32m| 区分 | 額 |\x1b[0m\0\n|---|---|\n| 窓口 | 5円 |", "区分：窓口、額：5円。"),
        ("受付：9時から\n休業：土日", "受付：9時から\n休業：土日"),
        (
            "<table><tr><th>区分</th><th>額</th></tr>\n<tr><td>窓口</td><td>5円</td></tr></table>",
            "区分：窓口、額：5円。",
        ),
    ],
)
def test_markdown_as_sites_and_wikis_write_it(written, text):
    assert read(written, "a.md") == [(text, None)]


def test_an_encoding_holds_for_the_files_that_its_pattern_matches():
    choices = ("euc-jp", "*.TXT=cp932", "新 [1]=utf-8", "old/b.*=utf-16")
    names = {"x/a.md": "euc-jp", "x/a.txt": "cp932", "x/新 [1]/y/a.txt": "utf-8", "old/b.txt": "utf-16"}
    for name, encoding in (names | {"bold/b.txt": "cp932"}).items():
        assert read(ONE.encode(encoding), name, encoding=choices) == [(ONE, None)]


FAQ = [["id", "答え", "質問"], ["1", ONE, "対象は？"], ["2", 110, "手数料は？"], ["3", TWO, None]]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl", "a.parquet"])
def test_several_fields_are_one_record_in_the_order_given(name):
    objects = [dict(zip(FAQ[0], row, strict=True)) for row in FAQ[1:]]
    columns = {key: [each[key] and str(each[key]) for each in objects] for key in FAQ[0]}
    content = {"a.csv": as_csv(FAQ), "a.xlsx": as_xlsx(FAQ), "a.jsonl": as_json_lines(objects)}.get(name)
    records = read(content or parquet(**columns), name, text_field=("質問", "答え"))
    assert records == [(f"対象は？\n{ONE}", "1"), ("手数料は？\n110", "2"), (TWO, "3")]


@pytest.mark.parametrize("keeps_the_type", [True, False])
def test_rows_that_repeat_a_dictionarys_entry_count_towards_the_limit(keeps_the_type):
    column, content = pa.DictionaryArray.from_arrays([0] * 300, [ONE * 10_000]), io.BytesIO()
    pq.write_table(pa.table({"text": column}), content, store_schema=keeps_the_type)
    with pytest.raises(UserError, match="over 200 times its size"):
        read(content.getvalue(), "a.parquet")


def test_the_limit_on_values_is_exact_and_text_does_not_count(monkeypatch):
    monkeypatch.setattr("datagen.corpus.readers.json_files._MOST_VALUES", 10)
    item = {"text": ONE + ",[{" * 9, "more": [[]] * 8}
    assert len(read(json.dumps([item]).encode(), "a.json")) == 1
    with pytest.raises(UserError, match="over 10 values"):
        read(json.dumps([item | {"last": 0}]).encode(), "a.json")
