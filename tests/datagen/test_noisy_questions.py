import pytest

from datagen.tasks.noisy_questions import QuestionNoise

ROW = {
    "prompt": "夜勤手当は病棟の担当者に何円を支給しますか？",
    "completion": "7300円",
    "text": "夜勤手当は病棟の担当者に7300円を支給する。申請は月末に行う。上限：9回。",
    "draw": 40,
}
GENERAL = ["猫が3匹どこかで眠る。", "Cats sleep."]


def prompts(strength=1, **changes):
    noise = QuestionNoise(strength, GENERAL)
    return [noise(ROW | changes | {"id": at}) for at in range(2000)]


def share(found, words):
    return sum(words in each for each in found) / len(found)


def test_each_change_comes_at_its_rate_and_the_question_word_stays():
    found = prompts()
    assert share(found, "何円を") == 1
    assert share(found, "支給しますか？") == pytest.approx(0.5, abs=0.04)
    assert share(found, "病棟") == pytest.approx(0.7 + 0.3**3, abs=0.04)  # the last phrase left is never dropped
    assert 0.1 < share(found, "月末") < share(found, "猫が") < 0.4
    assert share(found, "深夜手当") > 0


def test_no_figure_or_other_question_word_is_added():
    assert not [each for each in prompts() if any(word in each for word in ("3", "9", "上限", "どこ", "Cats"))]


@pytest.mark.parametrize("answer", ["猫", "深夜", "月末"])
def test_a_question_never_gains_its_answer(answer):
    assert share(prompts(), answer) > 0
    assert share(prompts(completion=answer), answer) == 0


def test_noise_rises_over_a_passages_first_draws_and_depends_on_the_row_alone():
    kept = [share(prompts(draw=draw), ROW["prompt"]) for draw in (0, 3, 15, 30)]
    assert kept[0] == 1 > kept[1] > kept[2] > kept[3]
    assert prompts(draw=30) == prompts(draw=300)
    assert set(prompts(0)) == {ROW["prompt"]}


@pytest.mark.parametrize("prompt", ["What is the fee?", "手数料は？", "？"])
def test_a_question_of_one_phrase_stays(prompt):
    assert set(prompts(prompt=prompt)) == {prompt}


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("濃硫酸に何を加えてはいけないんですか", "加えてはいけない"),
        ("熱が下がらないときは、誰に連絡しますか？", "下がらないときは"),
        ("振込が3万円以上の場合、手数料は何円ですか？", "3万円以上の"),
        ("日曜以外は窓口を何時に開けますか？", "日曜以外は"),
    ],
)
def test_a_negation_or_a_bound_stays(prompt, kept):
    assert share(prompts(prompt=prompt), kept) == 1


@pytest.mark.parametrize(
    ("text", "other"),
    [("窓口の手数料は880円。ATMの手数料は440円。", "窓口"), ("ATMの手数料は440円。〔氏名〕が扱う。", "氏名")],
)
def test_a_like_fact_or_a_masked_name_is_not_added(text, other):
    assert share(prompts(prompt="ATMの手数料は何円ですか？", completion="440円", text=text), other) == 0
