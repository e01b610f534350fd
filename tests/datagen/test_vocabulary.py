import subprocess
import sys
from pathlib import Path

import pytest
import unidic_lite

from datagen.api import tasks_from_text
from datagen.errors import UserError
from datagen.tasks.tagging import Dictionary, require_unidic
from datagen.tasks.vocabulary import Vocabulary, terms_of
from datagen.tasks.words import find_words
from tests.datagen.test_tasks import check_blank_row
from tests.tiny import TEXTS

TEXT = "東京都の担当者は、新しい手続でゆっくり申し込むと、あんしん定期便の案内書を受け取れる。"


def words(text, *parts_of_speech, **vocabulary):
    [found] = find_words([text], parts_of_speech or ["noun"], Vocabulary(**vocabulary))
    return [text[word.start : word.end] for word in found]


@pytest.mark.parametrize(
    ("parts_of_speech", "expected"),
    [
        (["proper_noun"], ["東京都"]),
        (["verb"], ["申し込む", "受け取れる"]),
        (["adjective", "adverb"], ["新しい", "ゆっくり"]),
    ],
)
def test_other_parts_of_speech(parts_of_speech, expected):
    assert words(TEXT, *parts_of_speech) == expected


def test_a_term_is_blanked_before_any_other_word():
    for seed in range(10):
        [row] = tasks_from_text(TEXT, terms=["定期", "あんしん定期", "別の語"], max_blanks=1, seed=seed)
        assert row["completion"] == "空欄1=あんしん定期"


def test_every_rule_holds_with_terms_that_overlap_words():
    terms = {text[at : at + 4] for text in TEXTS[:40] for at in (0, 2, 9, 20)}
    rows = [row for text in TEXTS[:40] for row in tasks_from_text(text, terms=terms, draws=2) if row["blanks"]]
    assert sum(row["blanks"][0]["answer"] in terms for row in rows) > 60
    for row in rows:
        check_blank_row(row)


def test_a_term_is_not_found_inside_a_longer_word():
    vocabulary = Vocabulary(terms=frozenset({"リスク", "ALT"}))
    assert list(vocabulary.find_terms("アスタリスクとHALT、リスクとALT")) == [(12, 15), (16, 19)]


def test_a_term_list_as_people_save_it():
    assert terms_of('\ufeff預金保険,よきんほけん\r\n\r\n"カ\u3099ス代"\tがすだい\r\n 有価証券 ') == {
        "預金保険",
        "ガス代",
        "有価証券",
    }


def test_a_comma_between_digits_is_part_of_a_term():
    assert terms_of('2,3-DPG,12\n"甲,乙間"') == {"2,3-DPG", "甲,乙間"}


def test_a_dictionary_given_by_its_folder_finds_the_same_words_by_the_slow_path():
    given = Vocabulary(Dictionary(unidic_lite.DICDIR))
    assert find_words(TEXTS, ["noun", "verb"], given) == find_words(TEXTS, ["noun", "verb"])


def test_a_user_dictionary_keeps_its_words_whole(tmp_path):
    (tmp_path / "words.csv").write_text("申し込むと便,0,0,-9000,名詞,固有名詞,一般\n", "utf-8")
    build = [Path(sys.executable).with_name("fugashi-build-dict"), "-f", "utf-8", "-t", "utf-8"]
    subprocess.run([*build, "-d", unidic_lite.DICDIR, "-u", "user.dic", "words.csv"], cwd=tmp_path, check=True)
    text = "顧客は申し込むと便を使う。"
    assert words(text, dictionary=Dictionary(user_file=str(tmp_path / "user.dic"))) == ["顧客", "申し込むと便"]
    assert "申し込むと便" not in words(text)
    (tmp_path / "words.csv").write_text("を使う,0,0,-9000,名詞,固有名詞,一般\n", "utf-8")
    subprocess.run([*build, "-d", unidic_lite.DICDIR, "-u", "new.dic", "words.csv"], cwd=tmp_path, check=True)
    (tmp_path / "new.dic").replace(tmp_path / "user.dic")  # while this process lives
    assert "申し込むと便" not in words(text, dictionary=Dictionary(user_file=str(tmp_path / "user.dic")))
    with pytest.raises(UserError, match=r"cannot open .*words\.csv"):
        require_unidic(Dictionary(user_file=str(tmp_path / "words.csv")))


def test_templates_of_ones_own_keep_the_text_as_text():
    text = "国は{hints}と保険契約者を守る。監督官庁がこれを見る。"
    templates = {"blank_template": r"監督官庁より: {text}\n{hints} { }", "continuation_template": "{text}→{limit}"}
    blank, continuation = tasks_from_text(text, **templates)
    assert blank["prompt"].startswith("監督官庁より: 国は{hints}と__を守る。監督官庁がこれを見る。\n空欄1 (5文字) =")
    assert continuation["prompt"] == "国は{hints}と保険契約者を守る。→100"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blank_template": "{text}"}, "it lacks {hints}"),
        ({"continuation_template": "{text} {answer}"}, "it has the unknown field {answer}"),
        ({"parts_of_speech": ["名詞"]}, "takes noun, proper_noun"),
        ({"keep": "heading"}, "takes a list"),
    ],
)
def test_a_bad_option_is_refused_at_the_start(options, message):
    with pytest.raises(UserError, match=message):
        tasks_from_text("", **options)
