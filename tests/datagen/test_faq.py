from collections import Counter

import pyarrow as pa

from datagen.corpus import faq
from datagen.corpus.config import PassageConfig
from datagen.corpus.document import Record
from datagen.corpus.passages import PASSAGE_SCHEMA, make_passages
from datagen.personal.masking import Masker
from datagen.tally import Tally


def pair(question, answer):
    return Record.of(faq.blocks(["質問", "回答"], [question, answer], (0, 1)))


def passages(record, **options):
    tally = Tally()
    made = list(make_passages(record, "a.csv", PassageConfig(**options), tally))
    assert tally.counts["characters"] == sum(each.characters for each in made) + tally.characters.total()
    return made


def test_a_pair_is_a_passage_however_short():
    [made] = passages(pair("定員は？", "8人"))
    assert (made.text, made.body, made.pairs) == ("定員は？\n8人", "8人", [["定員は？", "8人"]])
    assert pa.table(list(zip(made)), schema=PASSAGE_SCHEMA)["pairs"].to_pylist() == [[["定員は？", "8人"]]]


def test_a_long_answer_is_whole_on_its_first_passage_and_on_one_side_of_the_split():
    answer = "".join(f"第{number}会議室は予約が必要です。" for number in range(30))
    made = passages(pair("予約は要りますか？", answer), max_chars=60, validation_share=0.5)
    assert len(made) > 5
    assert [list(each.pairs) for each in made] == [[["予約は要りますか？", answer]]] + [[]] * (len(made) - 1)
    assert "".join(each.body for each in made) == answer
    assert len({each.split for each in made}) == 1


def test_two_questions_with_one_answer_differ_even_where_the_passage_has_no_room_for_them():
    answer = "受付で申込書を書き、" * 3 + "身分証を見せてください。"
    one, other = (passages(pair(each, answer), max_chars=42)[0] for each in ("借りるには？", "返すには？"))
    assert one.text == other.text and one.passage_id != other.passage_id


def test_an_answer_of_one_sentence_that_no_passage_could_hold_is_cut_at_its_clauses():
    answer = "受付で申込書を書き、" * 9 + "お待ちください。"
    made = passages(pair("借りるには？", answer), max_chars=40)
    assert made[0].pairs == [["借りるには？", answer]]
    assert "".join(each.body for each in made).replace("〔…〕", "") == answer


def test_a_pair_is_masked_as_its_text_is():
    record = pair("山田太郎様の連絡先は？", "電話は090-1234-5678です。")
    [made] = passages(Record.from_bytes(Masker().record(record, Counter()).to_bytes()))
    assert made.pairs == [["〔氏名〕様の連絡先は？", "電話は〔電話番号〕です。"]]
