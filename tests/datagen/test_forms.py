"""A value stays beside its name, which is also what tells the masking of personal data what it is."""

import io

import pytest

from datagen.api import tasks_from_text
from datagen.corpus.config import CorpusConfig
from datagen.corpus.forms import fields_of
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import Record, read_records
from datagen.corpus.readers.documents.tables import statements
from datagen.corpus.variants import Variants, variant_keys
from datagen.personal.masking import Masker
from datagen.tally import Tally

FORM = [["お名前", "東 麗"], ["生年月日", "1961年11月5日"], ["口座番号", "338201"]]


def read(name, text, **options):
    (record,) = read_records(io.BytesIO(text.encode()), name, CorpusConfig(**options), Tally())
    return record


@pytest.mark.parametrize(
    "make",
    [
        lambda: Record.of(statements(FORM, [""] * 3)),
        lambda: read("a.txt", "\n".join(map("\t".join, FORM))),
        lambda: read("a.md", "\n".join(f"|{name}|{value}|" for name, value in [FORM[0], "--", *FORM[1:]])),
        lambda: read("a.csv", "\n".join(map(" ,".join, zip(*FORM, strict=True))), text_field=tuple(dict(FORM))),
    ],
    ids=["document", "text", "markdown", "columns"],
)
def test_each_value_of_a_form_is_masked_beside_its_name(make):
    lines = Masker().record(make(), Tally().counts).text.replace("。", "").replace("、", "\n").split("\n")
    assert lines == ["お名前：〔氏名〕", "生年月日：〔生年月日〕", "口座番号：〔口座番号〕"]


@pytest.mark.parametrize(
    "rows",
    [
        [["項目", "内容"], ["受付時間", "9時から"], ["担当部署", "総務部"]],
        [["利用日", "手数料"], ["平日", "110円"], ["土曜日", "1,100円"]],
        [["氏名", "続柄", "生年月日", "口座番号"], ["東 麗", "長女", "1961年11月5日", "338201"]],
    ],
)
def test_a_table_with_a_header_is_no_form(rows):
    assert fields_of(rows) == []


@pytest.mark.parametrize(("question", "answer"), [("組戻しはできますか？", "はい"), ("1日の引出限度額", "50万円")])
def test_a_short_answer_continues_its_question(question, answer):
    rows = tasks_from_text(f"Q1 {question}\n{answer}")
    assert [row["completion"] for row in rows] == [answer]


@pytest.mark.parametrize(("other", "sets"), [("1200円", 0), ("１，２００円", 0), ("1,300円", 1)])
def test_only_another_value_is_another_version(other, sets):
    records = [Record(f"再発行の手数料は{amount}とする。") for amount in ("1,200円", other)]
    passages = [each for record in records for each in make_passages(record, "", CorpusConfig(), Tally())]
    assert Variants.among(variant_keys(passages, "")).groups == sets
