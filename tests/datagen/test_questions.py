import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datagen.benchmarks import layouts, overlap
from datagen.benchmarks.catalog import KNOWN
from datagen.benchmarks.items import NOT_OFFERED, Item
from datagen.benchmarks.questions import ask
from datagen.errors import UserError

ITEM = Item("問{context}", ("甲", "乙"), 1, "文")
ITEMS = [Item(f"問{n}番", (f"誤{n}番", f"正{n}番"), 1) for n in range(30)]


@pytest.mark.parametrize(
    ("name", "ending", "choices"),
    [
        ("cma_basics", "。\n\n\n【問題】\n問{context}\n文\n\n【選択肢】\nA: 甲\nB: 乙\n\n【答え】\n", ["A", "B"]),
        ("fp2", "数字で答えなさい。\n\n\n【問題】\n問{context}\n文\n\n【答え】\n", ["甲", "乙"]),
        ("chabsa", "。\n\n\nセンテンス: 文\nターゲット: 問{context}\n回答:", [" 甲", " 乙"]),
        ("medqa", "質問：問{context}\nA. 甲\nB. 乙\n答え：", ["甲", "乙"]),
        ("pubmedqa", "要旨：文\n質問：問{context}\n答え：", ["甲", "乙"]),
    ],
)
def test_prompts_are_the_harnesses(name, ending, choices):
    [question] = ask([ITEM], [], KNOWN[name].layout, 0, 0)
    assert question["prompt"].endswith(ending)
    assert question["choices"] == choices


def test_a_shot_stands_between_the_instruction_and_the_question():
    [question] = ask([Item("二", ("１", "２"), 0)], [Item("一", ("１", "２"), 1)], layouts.FP2, 1, 0)
    assert question["prompt"] == layouts.FP2.instruction + "【問題】\n一\n\n【答え】\n２\n\n【問題】\n二\n\n【答え】\n"


def test_no_item_is_shown_its_own_answer_even_by_a_copy():
    copies = [Item(f"問 {n}番", (f"正{n}番。", "別"), 0) for n in range(30)]
    for question in ask(ITEMS, ITEMS + copies, layouts.MEDICAL, 40, 0):
        assert question["prompt"].count("質問：") == 41
        assert f"答え：{question['choices'][1]}" not in question["prompt"]


def test_shots_never_come_from_the_same_report_nor_lack_an_answer():
    def target(name, answer, document):
        return Item(name, ("positive", "negative"), answer, f"文{name}", document)

    pool = [target("同じ報告", 0, "a"), target("中立", NOT_OFFERED, "b"), target("別の報告", 1, "b")]
    [question] = ask([target("売上", 0, "a")], pool, layouts.CHABSA, 1, 0)
    assert "ターゲット: 別の報告\n回答: negative\n\n" in question["prompt"]
    with pytest.raises(UserError, match="--shots 2 needs as many other questions, and one has only 1"):
        list(ask([target("売上", 0, "a")], pool, layouts.CHABSA, 2, 0))


def test_questions_depend_on_the_seed_and_not_on_the_order_of_rows():
    shuffled = random.Random(0).sample(ITEMS, len(ITEMS))
    one, same, other = (
        list(ask(i, i, layouts.MEDICAL, 2, seed)) for i, seed in ((ITEMS, 0), (shuffled, 0), (ITEMS, 1))
    )
    assert one == same
    assert {each["prompt"] for each in one} != {each["prompt"] for each in other}


def test_a_template_of_ones_own():
    assert layouts.LETTERED.with_template(r"Q: {question}\n{choices}\nA: ").prompt(ITEMS[1]) == (
        "Q: 問1番\nA: 誤1番\nB: 正1番\nA: "
    )
    for template in ("{questoin} {choices}", "{question} {choices} {answer}", "{question}"):
        with pytest.raises(UserError, match="--question-template needs"):
            layouts.LETTERED.with_template(template)


@given(st.lists(st.text("あい𠮷", max_size=14), max_size=4), st.lists(st.text("あい𠮷", max_size=14), max_size=6))
def test_overlap_is_what_a_plain_search_finds(questions, texts):
    runs = overlap.runs_of([Item("", (), 0, each, "a report") for each in questions], 4)
    plain = [any(text[at : at + 4] in each for at in range(len(text) - 3) for each in questions) for text in texts]
    assert overlap.overlapping(texts, runs, 4).tolist() == plain


def test_overlap_ignores_width_spacing_and_punctuation():
    runs = overlap.runs_of([Item("ＧＤＰは，前年より １割増えた．", ("○", "×"), 0)], 12)
    assert overlap.overlapping(["なおGDPは、前年より1割増えた。", "GDPは前年より2割増えた。"], runs, 12).tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "ending", ["A. 爪 B. 橈骨動脈", "ａ 爪 ｂ 橈骨動脈", "①爪 ②橈骨動脈", "ア 爪 イ 橈骨動脈", "橈骨動脈"]
)
def test_a_short_question_is_found_with_labelled_choices_or_with_its_answer(ending):
    item = Item("脈を測る部位は。", ("爪", "橈骨動脈"), 1)
    assert overlap.overlapping([item.question + ending], overlap.runs_of([item], 11), 11).all()
    assert (overlap.too_short(item, 12), overlap.too_short(item, 13)) == (False, True)
