import datetime
import json
import unicodedata

import pyarrow as pa
import pytest

from datagen.benchmarks import catalog
from datagen.benchmarks.items import NOT_OFFERED, File, Item
from datagen.errors import UserError
from tests.questions import HEADER, ROWS, as_csv, as_json_lines, as_xlsx, chabsa, exam, jmedbench
from workflows.store.location import parquet_bytes

OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
ITEMS = [Item(row[0], tuple(row[1:4]), at) for at, row in enumerate(ROWS)]


def read(name, file, content, **options):
    return catalog.read(name, catalog.kind_of(name, **options), [File(file, content)])


def labelled_backwards(row):
    choices = [{"label": label, "text": text} for label, text in zip("CBA", row[3:0:-1], strict=True)]
    return {"question": row[0], "choices": choices, "answer": row[4]}


def answered(*answers, header=HEADER):
    return [header, *([*row[:4], answer] for row, answer in zip(ROWS, answers, strict=True))]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("q.csv", as_csv([HEADER, *ROWS])),
        ("q.CSV", b"\xef\xbb\xbf" + as_csv([HEADER, *ROWS], ";", "\r\n")),
        ("q.tsv", as_csv([HEADER, *ROWS], "\t").replace(b"\n", b"\r")),
        ("q.csv", unicodedata.normalize("NFD", as_csv([HEADER, *ROWS]).decode()).encode()),
        ("q.csv", as_csv([["確認テスト", "", ""], [], HEADER, ROWS[0], [""] * 5, HEADER, *ROWS[1:], []])),
        ("q.csv", as_csv(ROWS)),
        ("q.csv", as_csv([["確認テスト", "4月"], *ROWS])),
        ("q.csv", as_csv([["label", *HEADER[:4], "正解"], *(["A", *row] for row in ROWS)])),
        ("q.jsonl", as_json_lines(map(labelled_backwards, ROWS))),
        ("q.jsonl", as_json_lines({"question": r[0], "choices": r[1:4], "answer": n} for n, r in enumerate(ROWS, 1))),
        ("q.csv", as_csv([["", *row, ""] for row in [HEADER, *ROWS]])),
        ("q.csv", as_csv(answered("a", " Ｂ ", "(C)", header=[" Question", "Choice A", "choice_b", "ｃ", "ANSWER "]))),
        ("q.csv", as_csv(answered(1, "２", 3.0, header=["問題", "選択肢1", "選択肢2", "選択肢3", "正解"]))),
        ("q.csv", as_csv(answered(*"アイウ", header=["設問", *"アイウ", "答え"]))),
        (
            "q.csv",
            as_csv(answered(1, "2番", "③", header=["問題文※必須", "選択肢①", "選択肢(2)", "選択肢 3", "正解番号"])),
        ),
        ("q.csv", as_csv(answered(1, 2, 3, header=["Q", "回答1", "回答2", "回答3", "正答（1～3）"]))),
        ("q.csv", as_csv(answered(*"イロハ", header=["設問文", *"イロハ", "正解の記号"]))),
        ("q.csv", as_csv([["問", "問題文", *"ABC", "回答", "Correct"], *([1, *r[:4], "", r[4]] for r in ROWS)])),
        ("q.csv", as_csv(answered("\x1b[32m1\x1b[0m", "2\x00", "3.00E+00"))),
        ("q.json", as_json_lines(OBJECTS)),
        ("q.json", json.dumps(OBJECTS, indent=1).encode()),
        ("q.jsonl", json.dumps({"version": 1, "data": OBJECTS}).encode()),
        ("q.json", json.dumps(dict(enumerate(OBJECTS))).encode()),
        ("q.parquet", bytes(parquet_bytes(pa.Table.from_pylist(OBJECTS)))),
        ("q.csv", as_csv(answered(0, 1, 2))),
        ("q.csv", as_csv(answered(1, 2, 3))),
        ("q.csv", as_csv(answered(0, 1, 2, header=["question", "option1", "option2", "option3", "answer_idx"]))),
        ("q.csv", as_csv(answered("預金保険", '"橈骨"動脈', "株主"))),
        ("q.xlsx", as_xlsx([["確認テスト"], [], *answered(1, 2, 3, header=["question", 1, 2, 3, "answer"])])),
        ("q.jsonl", as_json_lines(dict(zip(HEADER, row, strict=True)) for row in ROWS)),
        ("q.jsonl", as_json_lines({"Question": r[0], "choices": r[1:4], "answer": n} for n, r in enumerate(ROWS))),
        ("q.jsonl", as_json_lines({"question": r[0], "options": r[1:4], "answer": [r[4]]} for r in ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_own_questions_as_people_save_them(file, content):
    assert read("mine", file, content) == catalog.Reading(ITEMS, {}, [])


def test_another_encoding_is_named_not_guessed():
    content = as_csv([HEADER, *ROWS]).decode().encode("cp932")
    assert read("mine", "q.csv", content, encoding="cp932").items == ITEMS
    with pytest.raises(UserError, match=r"q\.csv is not utf-8.*--benchmark-encoding"):
        read("mine", "q.csv", content)


@pytest.mark.parametrize("column", ["answer", "label"])
def test_numbers_that_could_count_from_0_or_1_are_not_guessed(column):
    content = as_csv(answered(1, 2, 1, header=[*HEADER[:4], column]))
    with pytest.raises(UserError, match="two ways; pass --answers from-0 or from-1"):
        read("mine", "q.csv", content)
    assert [item.answer for item in read("mine", "q.csv", content, answers="from-1").items] == [0, 1, 0]


def test_a_spreadsheets_percentages_and_whole_numbers_read_as_they_are_shown():
    rows = [[*HEADER, "作成日"], ["税率は。", 0.075, 12.0, 0.1, "A", datetime.date(2024, 1, 2)]]
    content = as_xlsx(rows, {"B2": "0.0%", "C2": "0_);\\(0\\)", "F2": "m/d"})
    assert read("mine", "q.xlsx", content).items[0].options == ("7.5%", "12", "0.1")


@pytest.mark.parametrize(("value", "shown"), [(3, '0"年"'), (0.5, "# ?/?"), (datetime.date(2024, 1, 2), "m/d")])
def test_a_choice_that_is_shown_as_something_else_is_refused(value, shown):
    with pytest.raises(UserError, match=r"row 2 stores .* but shows it in a format"):
        read("mine", "q.xlsx", as_xlsx([HEADER, ["期間は。", value, "甲", "乙", "A"]], {"B2": shown}))


def test_full_rows_under_no_header_are_pointed_out():
    reading = read("mine", "q.csv", as_csv([ROWS[0], HEADER, *ROWS[1:]]))
    assert reading == catalog.Reading(ITEMS[1:], {}, ["mine: not read, for want of a header: q.csv, row 1"])


def test_the_english_original_of_a_medical_set_is_pointed_out():
    [warning] = read("medqa", "test.jsonl", as_json_lines([jmedbench("Why?", ["yes", "no"], 0)])).warnings
    assert warning.endswith("JMedBench has that set in medqa_jp")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["問", "甲", "乙", "丙", "D"], "row 5: the answer names none"),
        (["問", "甲", "乙", "丙", ""], "row 5: the answer names none"),
        (["問", "甲", "乙", "", "C"], "row 5: the answer names none"),
        (["問", "甲", "乙", "丙", "n/a"], "row 5: the answer names none"),
        (["問", "甲", "乙", "#REF!", "A"], "row 5: a cell holds a spreadsheet's error"),
        (["問", "甲", "", "丙", "A"], "row 5: a choice is missing"),
        (["問", "甲", "乙", "丙", "A, C"], "row 5: several answers"),
        ([" ", "甲", "乙", "丙", "A"], "row 5: the question is empty"),
        (["問", "い", "甲", "乙", "丙", "A"], "row 5 has more cells"),
    ],
)
def test_a_flaw_in_ones_own_file_is_refused_with_its_row(row, message):
    with pytest.raises(UserError, match=f"q.csv, {message}"):
        read("mine", "q.csv", as_csv([HEADER, *ROWS, row]))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("q.csv", b"", "no questions under a header"),
        ("q.csv", as_csv([["text", "x", "y", "z", "truth"], *ROWS]), "has the fields text, x, y, z, truth; it needs"),
        ("q.jsonl", b'{"a":' * 5000, "line 1 .*nested too deeply"),
        ("q.json", b'{"question": ' + b"9" * 5000 + b"}", "line 1 .* too long"),
        ("q.json", b"[1]", "not a JSON object"),
        ("q.parquet", b"PAR1", "not Parquet"),
        ("q.csv", b"," * 1_000_001, "over 1,000,000 cells"),
        ("q.csv", b"a," * 2000 + b"\nb" * 2000, "over 1,000,000 cells"),
        ("q.csv", as_csv([HEADER]) + b'"open,a,b,c,A\nq,a,b,c,A\n', "not valid CSV from row 2"),
        ("q.csv", as_csv([[*HEADER, "a"], *ROWS]), "two columns named 'a'"),
        ("q.csv", as_csv([["問題", "問題文", *HEADER[1:]], [1, *ROWS[0]]]), "both '問題' and '問題文'"),
        ("q.csv", as_csv([[*HEADER, 1, 2], [*ROWS[0], "AB", "BC"]]), "choices from 'a' and from '1'"),
        ("q.csv", as_csv([[1, *ROWS[0]]]), "row 1 begins with a number"),
        ("q.jsonl", b'{"question": "q", "choices": ["a", NaN, "c"], "answer": "A"}', "a choice is missing"),
        ("q.jsonl", b'{"question": {"stem": "q"}, "choices": ["a", "b"], "answer": 0}', "a JSON dict where"),
        ("q.jsonl", b'{"question": "q\\ud83d", "choices": ["a", "b"], "answer": 0}', "half a character"),
        ("q.xlsx", b"question,A", "not a whole xlsx"),
        ("q.jsonl", b'{"text": "a"}', "line 1 has the fields text"),
        ("q.jsonl", as_json_lines([{"question": "問", "choices": ["甲", "乙"], "answer": 3}]), "line 1: the answer"),
        ("q.jsonl", as_json_lines([{"question": "問", "choices": ["甲", "乙"], "answer": [0, 1]}]), "several answers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(file, content, message):
    with pytest.raises(UserError, match=message):
        read("mine", file, content)


def test_fewer_choices_are_scored_but_not_silently():
    reading = read("mine", "q.csv", as_csv([HEADER, *ROWS, ["正しいか。", "○", "×", "", "B"]]))
    assert reading.items[-1] == Item("正しいか。", ("○", "×"), 1)
    assert reading.warnings == ["mine: 1 of 4 questions have fewer than 3 choices"]


def test_a_flaw_in_a_published_set_is_skipped_and_counted():
    good = ("問", "文脈", ["甲", "乙"], 1)
    flawed = [
        ("", "", ["甲", "乙"], 0),
        ("問", "", ["甲", ""], 0),
        *(("問", "", ["甲", "乙"], a) for a in (2, -1, [0, 1])),
    ]
    reading = read("cma_basics", "data.json", exam(good, *flawed))
    assert reading.items == [Item("問", ("甲", "乙"), 1, "文脈")]
    assert reading.skipped == {"empty_question": 1, "missing_choice": 1, "answer_out_of_range": 2, "several_answers": 1}
    assert "cma_basics: skipped 2 answer_out_of_range (first: data.json, item 4)" in reading.warnings


def test_a_file_of_another_layout_is_refused():
    with pytest.raises(UserError, match=r"not in the layout of chabsa \(it has no field 'sentences'"):
        read("chabsa", "data.json", exam())


def test_cpa_audit_counts_from_one_and_may_have_five_options():
    header = ["key", "question", *"アイウエオカ", "a_no", 1.0, 2, 3, 4, 5, 6, "abnormal_flg"]
    row = ["R1", "問", "甲", "乙", None, None, None, None, 5.0, *"abcde", None, 0]
    reading = read("cpa_audit", "cpa.xlsx", as_xlsx([header, row, [*row[:-1], 1], ["R2", None, *row[2:]]]))
    assert reading.items == [Item("問", tuple("abcde"), 4, "ア: 甲\nイ: 乙")]
    assert reading.skipped == {"marked_abnormal": 1, "empty_question": 1}


def test_chabsa_keeps_neutral_targets_and_a_report_is_one_group():
    items = read("chabsa", "e.json", chabsa(("増収", {"売上": "positive"}), ("横ばい", {"利益": "neutral"}))).items
    assert [(item.question, item.answer) for item in items] == [("売上", 0), ("利益", NOT_OFFERED)]
    assert items[0].group == items[1].group


def test_raw_igakuqa_keeps_the_items_with_one_answer_in_words():
    row = {"problem_id": "1", "problem_text": "問", "choices": ["甲", "乙"], "text_only": True, "answer": ["b"]}
    others = [{"text_only": False}, {"answer": ["a", "b"]}, {"answer": ["a or b"]}, {"choices": [], "answer": ["12"]}]
    reading = read("igakuqa", "1-A.jsonl", as_json_lines([row, *(row | each for each in others)]))
    assert reading.items == [Item("問", ("甲", "乙"), 1)]
    assert reading.skipped == {"needs_an_image": 1, "several_answers": 2, "not_multiple_choice": 1}


@pytest.mark.parametrize("which", ["41～43の", "以下の"])
def test_each_question_of_an_igakuqa_series_carries_what_was_told_before_it(which):
    first = f"次の文を読み、{which}問いに答えよ。足が痛む。診断はどれか。2つ選べ。"
    texts = [first, "翌日、腫れた。検査はどれか。", "薬はどれか。", "骨はどれか。"]
    rows = [{"problem_text": each, "choices": ["甲", "乙"], "text_only": True, "answer": ["a"]} for each in texts]
    rows[0]["answer"] = ["a", "b"]
    items = read("igakuqa", "1-A.jsonl", as_json_lines(rows)).items
    assert [item.question for item in items] == [
        "足が痛む。翌日、腫れた。検査はどれか。",
        "足が痛む。翌日、腫れた。薬はどれか。",
        "骨はどれか。",
    ]
    assert items[0].group == items[1].group != items[2].group


def test_jmedbench_and_raw_jmmlu_give_the_same_items():
    rows = as_json_lines(jmedbench(item.question, list(item.options), item.answer) for item in ITEMS)
    assert (
        read("jmmlu_medical", "test.jsonl", rows).items == read("jmmlu_medical", "a.csv", as_csv(ROWS)).items == ITEMS
    )
    abstract = as_json_lines([jmedbench("問", ["はい", "いいえ"], 0, context="要旨")])
    assert read("pubmedqa", "test.jsonl", abstract).items == [Item("問", ("はい", "いいえ"), 0, "要旨")]


FREE = [["組戻手数料は？", "1,320円"], ["休日は？", "土,日,祝,年末"], ["窓口の数は？", "3"]]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("q.csv", as_csv([["question", "answer"], *FREE])),
        ("q.tsv", as_csv([["確認テスト"], ["質問", "回答"], *FREE], "\t")),
        ("q.csv", as_csv([["No", "質問", "正解", "分類"], *([at, *row, "x"] for at, row in enumerate(FREE))], ";")),
        ("q.csv", as_csv([["question", "answers"], *([row[0], json.dumps(row[1:])] for row in FREE)])),
        ("q.jsonl", as_json_lines({"question": row[0], "answers": row[1:], "title": "x"} for row in FREE)),
        ("q.jsonl", as_json_lines({"question": row[0], "answers": {"text": row[1:]}} for row in FREE)),
        ("q.jsonl", as_json_lines({"question": row[0], "answers": [{"text": row[1]}]} for row in FREE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_questions_without_choices_are_free(file, content):
    reading = read("mine", file, content)
    assert [[item.question, *item.references] for item in reading.items] == FREE
    assert (reading.is_free, reading.warnings) == (True, [])


def test_a_free_question_has_any_number_of_answers():
    rows = [{"question": "本店は？", "answers": ["東京", "東京都", "東京"]}, {"question": "社歌は？", "answers": []}]
    assert [item.references for item in read("mine", "q.jsonl", as_json_lines(rows)).items] == [("東京", "東京都"), ()]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("q.csv", as_csv([["質問", "正解"], FREE[0], ["休日は？", " "]]), "q.csv, row 3: the answer is empty"),
        ("q.csv", as_csv([["質問", "正解"], ["", "日曜"]]), "q.csv, row 2: the question is empty"),
        ("q.csv", as_csv([["質問", "正解"], ["休日は？", "#REF!"]]), "row 2: a cell holds a spreadsheet's error"),
        ("q.csv", "質問,正解\n手数料は？,1,320円".encode(), "row 2 has more cells than the header"),
        ("q.csv", as_csv([["question", "x", "y", "z", "answer"], *ROWS]), "row 2 has the fields question, x, y"),
        ("q.jsonl", as_json_lines([{"question": "問", "answer": None}]), "line 1: the answer is empty"),
        ("q.jsonl", as_json_lines([{"question": "問", "answer": "甲"}, {"question": "問"}]), "line 2 has the fields"),
        ("q.jsonl", as_json_lines([OBJECTS[0], {"question": "問", "answer": "甲"}]), "line 2 has no choices"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_flawed_free_question_is_refused_with_its_row(file, content, message):
    with pytest.raises(UserError, match=message):
        read("mine", file, content)
