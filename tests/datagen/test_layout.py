"""The structure that is found in plain text, and the passages that structure gives. All text is model-written."""

import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import Block, Record, table_rows
from datagen.corpus.layout import blocks_of_lines, blocks_of_text
from datagen.corpus.passages import make_passages
from datagen.corpus.readers import plain, read_records
from datagen.corpus.sentences import split_sentences
from datagen.quiz import quartets
from datagen.quiz.items import Passage
from datagen.tally import Tally
from datagen.tasks.config import TaskConfig
from datagen.tasks.rows import make_tasks
from tests.datagen.test_tasks import check_blank_row
from tests.tiny import TEXTS


def shape(text):
    return [(block.kind, block.text) for block in blocks_of_text(text)]


def of_file(text, name="a.txt", **options):
    config, tally = CorpusConfig(**options), Tally()
    records = read_records(io.BytesIO(text.encode()), name, config, tally)
    made = [each for record in records for each in make_passages(record, name, config, tally)]
    assert sum(each.characters for each in made) + tally.characters.total() == tally.counts["characters"]
    return made


def of_blocks(*blocks, **options):
    return list(make_passages(Record.of(blocks), "a.pdf", CorpusConfig(**options), Tally()))


def wrapped(text, width):
    return [text[at : at + width] for at in range(0, len(text), width)]


@pytest.mark.parametrize("width", [12, 16, 20, 24, 28, 40])
def test_wrapped_text_gives_the_sentences_of_the_unwrapped(width):
    for text in ("".join(TEXTS[at : at + 3]) for at in range(0, 180, 3)):
        blocks = blocks_of_lines(wrapped(text, width))
        assert [each for block in blocks for each in split_sentences(block.text)] == split_sentences(text)


@pytest.mark.parametrize("seed", range(12))
def test_pages_leave_no_trace_in_wrapped_paragraphs(seed):
    draws = random.Random(seed)
    width, height = draws.randint(18, 45), draws.randint(9, 25)
    paragraphs = ["".join(TEXTS[at : at + 3]) for at in draws.sample(range(0, 180, 3), 20)]
    lines = [line for each in paragraphs for line in wrapped(f"　{each}", width)]
    number = draws.choice(["- {} -", "{}/9", "{}ページ", " " * 30 + "{}", "社外秘　　Page {}"])
    edge = draws.choice([[], [""], ["", "\f"]])
    pages = (
        ["事務手続　第3版", *page, *edge[:1], number.format(at), *edge]
        for at, page in enumerate(wrapped(lines, height), 1)
    )
    made = of_file("\n".join(line for page in pages for line in page))
    assert "".join(each.text for each in made) == "".join(paragraphs)


@pytest.mark.parametrize("furniture", ["- 7 -", "－１２－", "12", "(12)", "\f8 / 20", "\n7\n\n対策計画（案）\n"])
def test_one_page_break_within_a_sentence(furniture):
    halves = "調査の結果、修繕すれば住める建物が多いので、町は移住者向けの補", "助制度を設けた。"
    assert [each.text for each in of_file(f"\n{furniture}\n".join(halves))] == ["".join(halves)]


@pytest.mark.parametrize("width", range(14, 34))
def test_a_margin_makes_no_list_or_table_of_a_sentence(width):
    text = (
        "入院時の検査では，ＡＳＴ　７３　Ｕ／Ｌ，ＡＬＴ　１２０　Ｕ／Ｌ，ＣＲＰ　３．２　ｍｇ／ｄＬ，"
        "Ｈｂ　１２．１　ｇ／ｄＬで，抗体はシラカンバ・ハンノキ・モモで（３＋）陽性であり，"
        "指導では①食事の記録と【主食】の量（１日３回とする。）を確かめた．"
    )
    assert shape("\n".join(wrapped(text.replace("　", "_"), width))) == [("paragraph", text.replace("　", "_"))]
    assert [kind for kind, _ in shape("\n".join(wrapped(text, width)))] == ["paragraph"]


def test_notes_without_stops_are_records_of_their_own_on_request():
    notes = [
        "発熱あり、解熱剤を投与して経過をみる",
        "咳が続くため、胸部の撮影を依頼した件",
        "食欲なし、点滴を五百ミリリットル追加",
    ]
    assert [each.text for each in of_file("\n".join(notes), keep_fragments=True)] == notes


@pytest.mark.parametrize(
    "lines",
    [
        ["銀行は、法第二条", "の規定により、", "届け出る。"],
        ["法第二条", "（準用を含む。）", "に定める者とする。"],
        ["お手続きの際は", "本人確認書類をご用意のうえ、窓口へお越しください。"],
        ["「すぐ戻ります。」", "と告げた。"],
        ["窓口では、現金による振込の手数料として1,1", "00円をいただく。"],
    ],
)
def test_a_broken_line_is_joined(lines):
    assert shape("\n".join(lines)) == [("paragraph", "".join(lines))]


@pytest.mark.parametrize(
    "lines",
    [
        ["現病歴", "これまで大きな病気はない。"],
        ["はじめに", "わが国の金融制度を述べる。"],
        ["血清ナトリウムは１４０ｍｍｏｌ／Ｌ，カリウムは４．１ｍｍｏｌ／Ｌ", "【画像所見】異常はない。"],
        ["アレルギー：なし", "その後は順調である。"],
        ["東西銀行", "お客様各位", "このたび規定を改めます。"],
        ["冬場の入浴事故を防ぐための三つの工夫", "脱衣所を暖めておく。"],
        ["口座の解約について", "窓口で受け付ける。"],
        ["安全のために、今日から始める三つの工夫", "脱衣所は暖めておく。"],
        ["高齢者が冬場に入浴するときに家族が気をつけたい事故を防ぐための三つの工夫", "脱衣所は暖めておく。"],
        ["運転免許証またはパスポートの写し", "公共料金の領収書または住民票の写し", "勤務先が発行した在籍証明書の原本"],
    ],
)
def test_a_heading_or_an_item_is_not(lines):
    assert [text for _, text in shape("\n".join(lines))] == lines


MANUAL = """窓口事務の手引
==============

第1章　預金

1. 口座開設
次の書類を受け取る。
・運転免許証
・届出印

(1) 法人の場合
この場合は取引時確認が必要となる。

2. 手数料
区分　　　　窓口　　ATM
他行宛　　　880円　 440円
当行宛　　　330円　 無料

受付時間：9時から15時まで

第2章　為替
（組戻し）
第3条　組戻しは次の順に行う。
一　依頼書を受け取る
二　被仕向店に連絡する
２　結果は当日中に知らせる。
"""


def test_a_manual_in_plain_text_keeps_every_fact_with_what_it_belongs_to():
    assert [each.text.split("\n") for each in of_file(MANUAL)] == [
        ["窓口事務の手引", "第1章　預金", "1. 口座開設", "次の書類を受け取る。", "・運転免許証", "・届出印"],
        ["窓口事務の手引", "第1章　預金", "1. 口座開設", "(1) 法人の場合", "この場合は取引時確認が必要となる。"],
        [
            *("窓口事務の手引", "第1章　預金", "2. 手数料"),
            *("区分：他行宛、窓口：880円、ATM：440円。", "区分：当行宛、窓口：330円、ATM：無料。"),
            "受付時間：9時から15時まで",
        ],
        [
            *("窓口事務の手引", "第2章　為替", "（組戻し）", "第3条", "組戻しは次の順に行う。"),
            *("一　依頼書を受け取る", "二　被仕向店に連絡する", "２　結果は当日中に知らせる。"),
        ],
    ]


@pytest.mark.parametrize(
    "table",
    [
        "区分\t額\n窓口\t5円\nATM\t3円",
        "| 区分 | 額 |\n|---|---|\n| 窓口 | 5円 |\n| ATM | 3円 |",
        "┌──┬─┐\n│区分│額│\n├──┼─┤\n│窓口│5円│\n├──┼─┤\n│ATM│3円│\n└──┴─┘",
        "区分　額\n窓口　5円\nATM　3円",
        "<table><tr><th>区分</th><th>額</th></tr><tr><td>窓口</td><td>5円</td></tr><tr><td>ATM</td><td>3円</td></tr>",
    ],
)
def test_a_table_however_it_is_drawn(table):
    assert shape(table) == [("row", "区分：窓口、額：5円。"), ("row", "区分：ATM、額：3円。")]


def test_a_first_row_of_numbers_is_a_header_only_above_other_numbers():
    assert shape("額\t3か月\t6か月\n大口\t0.1%\t0.2%") == [("row", "額：大口、3か月：0.1%、6か月：0.2%。")]
    assert shape("小口\t5円\t6円\n大口\t7円\t8円") == [("row", "小口：5円、6円。"), ("row", "大口：7円、8円。")]


def test_a_tables_title_merged_cells_and_repeated_header():
    cells = [
        ["料金", "料金", "料金"],
        ["区分", "額", "額"],
        ["窓口", "5円", "5円"],
        ["区分", "額", "額"],
        ["", "", "1円"],
    ]
    assert [each.text for each in table_rows(cells)] == ["料金", "区分：窓口、額：5円。", "額：1円。"]
    assert [each.text for each in table_rows([["名称", "東西銀行"]], header=False)] == ["名称：東西銀行。"]


def test_a_stray_short_line_heads_only_the_next_few_of_many_texts():
    made = of_file("\n".join([TEXTS[0], "今日の昼食", *TEXTS[1:30]]))
    assert [each.body for each in made] == TEXTS[:30]
    assert [at for at, each in enumerate(made) if each.body_start] == list(range(1, 11))


def test_no_heading_outlasts_its_text_in_a_file_of_many():
    made = of_file("\n".join(["手引", "", "1. 概要", *TEXTS[:120]]))
    assert [each.body_start > 0 for each in made] == [True] * 100 + [False] * 20
    articles = (f'<doc id="{at}">\n題{at}\n\n{TEXTS[at]}\n{at + 1}. 沿革\n{TEXTS[at + 9]}\n</doc>\n' for at in (0, 1))
    contexts = [each.text[: each.body_start].split() for each in of_file("".join(articles))]
    assert contexts == [["題0"], ["題0", "1.", "沿革"], ["題1"], ["題1", "2.", "沿革"]]
    [made] = of_file(f"第一章　総則（第一条）\n附則\n\n第一章　総則\n{TEXTS[0]}")
    assert made.text == f"第一章　総則\n{TEXTS[0]}"


def test_a_file_gives_the_same_bodies_wherever_it_may_be_cut(monkeypatch):
    lines = (MANUAL + "\n".join(wrapped("".join(TEXTS[:4]), 30)) + f"\n{TEXTS[4]}\n\n{MANUAL}").splitlines(
        keepends=True
    )
    whole = of_file("".join(lines))
    cuts = [at for at in range(1, len(lines)) if plain.may_cut("".join(lines[:at]), lines[at], "line")]
    assert len(cuts) >= 2
    for at in cuts:
        parts = of_file("".join(lines[:at])) + of_file("".join(lines[at:]))
        assert "".join(each.body for each in parts) == "".join(each.body for each in whole)
    monkeypatch.setattr(plain, "_CHARS_AT_ONCE", 200)
    assert of_file("".join(lines)) == whole


def test_a_guessed_heading_is_as_deep_as_the_stated_ones_of_its_style():
    lines = [Block("heading", "第1章　預金", 1), Block("heading", "1.1　開設", 2), TEXTS[0], "第2章　為替", TEXTS[1]]
    assert [each.level for each in blocks_of_lines(lines) if each.kind == "heading"] == [1, 2, 1]


def test_stated_structure_is_not_guessed_again():
    blocks = Block("heading", "手続は簡単です。"), Block("paragraph", "第1章　総則"), Block("paragraph", "年中無休")
    [made] = of_blocks(*blocks)
    assert (made.text[: made.body_start], made.body) == ("手続は簡単です。\n", "第1章　総則\n年中無休")


def test_a_long_list_repeats_its_lead_in_which_never_ends_a_passage():
    items = [Block("item", f"{letter * 12}の写し", 1) for letter in "甲乙丙"]
    lead = "次の書類を出す。"
    made = of_blocks(Block("heading", "開設"), Block("paragraph", "あ" * 29 + f"。{lead}"), *items, max_chars=45)
    assert [each.text.split("\n") for each in made] == [
        ["開設", "あ" * 29 + "。"],
        ["開設", lead, items[0].text, items[1].text],
        ["開設", lead, items[2].text],
    ]
    assert made[2].body == items[2].text


def test_a_row_that_fits_a_passage_is_not_parted_and_prose_below_it_has_its_own_line():
    rows = table_rows([["名", "説明"], ["甲", "あ" * 20], ["乙", "い" * 9 + "。" + "う" * 9]])
    made = of_blocks(*rows, Block("paragraph", "以上である。"), max_chars=50)
    assert [each.text for each in made] == [rows[0].text, f"{rows[1].text}\n以上である。"]


def test_the_same_words_are_another_passage_under_another_heading_but_not_another_title():
    def made(*headings):
        return of_blocks(
            *(Block("heading", text, at) for at, text in enumerate(headings)), Block("paragraph", TEXTS[0])
        )[0]

    old, new, other = made("旧版", "普通預金"), made("新版", "普通預金"), made("新版", "当座預金")
    assert old.passage_id == new.passage_id != other.passage_id
    assert all(made(f"見出し{number}").split == old.split for number in range(60))


def test_context_is_in_every_prompt_and_question_but_never_an_answer():
    heading = Block("heading", "預金保険と自己資本比率の手引、90日版")
    paragraphs = [Block("paragraph", text, place=f"page={at}") for at, text in enumerate(TEXTS[:8], 1)]
    rows = make_tasks(of_blocks(heading, *paragraphs), TaskConfig(draws=3, fim=True), Tally()).tasks.to_pylist()
    assert {(row["source"], row["text"]) for row in rows} == {
        (f"a.pdf#{each.place}", f"{heading.text}\n{each.text}") for each in paragraphs
    }
    assert {row["task"] for row in rows} == {"blank", "continuation", "fim"}
    for row in rows:
        assert f"本文: {heading.text}\n" in row["prompt"]
        if row["task"] == "blank":
            check_blank_row(row)
    asked = {Passage(*(row[name] for name in Passage._fields[:4]), tuple(row["sentence_starts"])) for row in rows}
    items = list(quartets.items_of(sorted(asked), sorted(asked), lambda _: True))
    assert len(items) >= 8
    for item in items:
        context, sentence = item.question.split("\n")
        assert (context, sentence.count("。"), item.term.text in item.question) == (heading.text, 1, False)


def test_an_answer_of_one_sentence_continues_its_question():
    [made] = of_blocks(Block("heading", "再発行はできますか？"), Block("paragraph", "窓口で受け付けます。"))
    rows = make_tasks([made], TaskConfig(), Tally()).tasks.to_pylist()
    assert (rows[-1]["prompt"][-11:], rows[-1]["completion"]) == (" 再発行はできますか？", "窓口で受け付けます。")


def test_a_sentence_whose_only_word_is_in_its_heading_continues_that():
    made = of_blocks(Block("heading", "振込手数料"), Block("paragraph", "振込手数料はかからない。"))
    [row] = make_tasks(made, TaskConfig(), Tally()).tasks.to_pylist()
    assert (row["task"], row["completion"]) == ("continuation", "振込手数料はかからない。")


PIECES = [
    *MANUAL.splitlines(),
    *wrapped(TEXTS[0], 12),
    "- 7 -",
    "\f",
    "一",
    "|",
    "Q1.",
    "# ",
    "<br>",
    "</doc>",
    "附則",
    "\t",
    "　",
    "「",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES) | st.text(max_size=4), st.sampled_from(["\n", "\n", "\n\n", ""]))),
    st.sampled_from(["a.txt", "a.md"]),
    st.sampled_from([{}, {"unit": "file", "max_chars": 30}, {"keep_fragments": True, "max_chars": 50}]),
)
def test_any_lines_give_passages_within_the_limit_and_every_character_is_accounted_for(pieces, name, options):
    for each in of_file("".join(map("".join, pieces)), name, **options):
        assert each.body_start < each.sentence_ends[-1] == len(each.text) <= options.get("max_chars", 300)


def test_a_page_number_between_minus_signs_goes():
    """As EUC-JP and Shift_JIS give the full-width dash."""
    blocks = blocks_of_text("町は移住者向けの補\n− 7 −\n助制度を新たに設けた。")
    assert [each.text for each in blocks if each.kind == "furniture"] == ["− 7 −"]
