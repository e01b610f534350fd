import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.corpus.duplicates import later_copies
from datagen.corpus.passages import Tally, make_passages
from datagen.corpus.readers import Record
from datagen.corpus.sentences import split_sentences


def passages(text, identifier=None, **options):
    tally = Tally()
    return list(make_passages(Record(text, identifier), "a.txt", CorpusConfig(**options), tally)), dict(tally.drops)


def test_decomposed_kana_become_composed():
    assert clean(unicodedata.normalize("NFD", "プロパンガスの配送を止める。")) == "プロパンガスの配送を止める。"


def test_compatibility_characters_keep_their_meaning():
    assert clean("白血球は10⁴個、㈲南北商会の②番ﾃﾞｽ。") == "白血球は10⁴個、㈲南北商会の②番ﾃﾞｽ。"


def test_invisible_characters_go_and_the_text_around_them_stays():
    assert clean("\ufeff　保険\x00金\u200bを\x1b払う。\r\n\r\nA\t B ") == "保険金を払う。\nA B"


@pytest.mark.parametrize(
    "sentences",
    [
        ["保険業法（以下「業法」という。）に従う。", "認可を要する。"],
        ["甲(乙を含む。）は署名する。", "丙も同じ。"],
        ["患者は６２歳，女性．", "体温は３８．２であった．", "２日後に解熱した．"],
        ["E. coli を検出した.", "結果.pdf に記した!?", "以上。"],
        ["１．目的を述べる。", "２．方法を述べる。"],
        ["看護師は「横になってください。すぐ戻ります。」と告げた。", "患者は頷いた。"],
        ["申請（様式第二号を添える。", "締切は週末である。"],
        ["説明は次のとおり。", "1）安静を保つ。"],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    assert split_sentences("".join(sentences)) == sentences


def test_an_unclosed_bracket_does_not_reach_the_next_line():
    assert split_sentences("申請（様式を添える。\n別の話に移る。注）を見よ。") == [
        "申請（様式を添える。",
        "別の話に移る。",
        "注）を見よ。",
    ]


def test_a_broken_line_is_joined_and_a_heading_is_not():
    assert split_sentences("現病歴\n銀行は、法第二条\nの規定により、\n届け出る。") == [
        "現病歴",
        "銀行は、法第二条の規定により、届け出る。",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["現病歴", "これまで大きな病気はない。"],
        ["アレルギー：なし", "その後は順調である。"],
        ["東西銀行", "お客様各位", "このたび規定を改めます。"],
    ],
)
def test_a_heading_is_not_joined_to_a_sentence_that_opens_in_hiragana(lines):
    assert split_sentences("\n".join(lines)) == lines


@given(st.text(st.sampled_from("あの漢、。．.（）「」(1A \n")))
def test_splitting_loses_no_character(text):
    assert "".join("".join(split_sentences(clean(text))).split()) == "".join(text.split())


def test_passages_are_whole_sentences_and_hide_no_gap():
    a, b, c, d = (letter * 9 + "。" for letter in "甲乙丙丁")
    made, drops = passages(a + b + c + "長" * 30 + "。" + d, max_chars=25)
    assert [(each.text, each.sentence_ends) for each in made] == [(a + b, [10, 20]), (c, [10]), (d, [10])]
    assert drops == {"sentence_too_long": 1}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\u200b ", "empty_record"),
        ("短い。", "passage_too_short"),
        ("第二章　業務及び子会社の範囲", "sentence_fragment"),
        ("の規定により内閣総理大臣に届け出る。", "sentence_fragment"),
        ("（書類（写しを含む）の交付）、第九条の規定を準用する。", "sentence_fragment"),
    ],
)
def test_every_drop_has_its_reason(text, reason):
    assert passages(text) == ([], {reason: 1})


def test_fragments_can_be_kept():
    made, _ = passages("主訴は発熱\n抗菌薬投与にて軽快", keep_fragments=True)
    assert [each.text for each in made] == ["主訴は発熱\n抗菌薬投与にて軽快"]


def test_a_record_with_an_id_stays_on_one_side_and_the_share_holds():
    text = "".join(f"これは{number}番目の記録である。" for number in range(5))
    sides = [{p.split for p in passages(text, f"r{n}", max_chars=15, validation_share=0.2)[0]} for n in range(1000)]
    assert all(len(each) == 1 for each in sides)
    assert 160 < sides.count({"validation"}) < 240


def test_without_an_id_a_passage_has_its_side_whatever_record_holds_it():
    for number in range(50):
        sentence = f"これは{number}番目の記録である。"
        [alone], _ = passages(sentence, max_chars=15, validation_share=0.5)
        [_, inside], _ = passages("前置きの文がここにある。" + sentence, max_chars=15, validation_share=0.5)
        assert (alone.passage_id, alone.split) == (inside.passage_id, inside.split)


def test_the_first_copy_of_a_passage_is_the_one_kept():
    assert later_copies(pa.table({"passage_id": list("babcab"), "row": range(6)}))["row"].to_pylist() == [2, 4, 5]
