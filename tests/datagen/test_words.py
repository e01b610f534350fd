import fugashi
import pytest
import regex

from datagen.tasks.characters import characters
from datagen.tasks.words import find_words
from tests.tiny import TEXTS


def words(text):
    return {text[word.start : word.end]: word.length for word in find_words([text])[0]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("財務省は、被保険者と保険契約者の利益を守る。", {"財務省", "被保険者", "保険契約者"}),
        ("体重 52 kg、CRP\t0.3 の 男性患者に 筋萎縮がある。", {"男性患者", "筋萎縮"}),
        ("信用金庫の会員\x00となる中小企業を定める。", {"信用金庫", "中小企業"}),
        ("𠮷田商店に融資する。", {"𠮷田商店"}),
        ("銀行法第二条の当該子会社並びに役員。", {"銀行法", "子会社", "役員"}),
        ("腹痛のため当院を受診したところ陽性所見があった。", {"当院", "陽性所見"}),
        ("６０歳代男性の検査結果を示す。", {"男性", "検査結果"}),
        ("施行の際旧法にある事務のうち政令で定める。", {"旧法", "政令"}),
        ("その後抗菌薬を替え、第一条中銀行法を改める。", {"抗菌薬", "銀行法"}),
        ("非小細胞肺癌の可能性がある。", {"非小細胞肺癌", "可能性"}),
    ],
)
def test_compounds_are_whole_and_their_offsets_hold(text, expected):
    assert expected <= words(text).keys()


@pytest.mark.parametrize("text", ["９８７６５。", "第二十一条第三項。", "二千二十年三月。", "－★→%。", ""])
def test_numbers_and_symbols_are_no_words(text):
    assert words(text) == {}


def test_a_variation_selector_stays_with_its_base():
    assert words("葛\U000e0100城市に支店を置く。")["葛\U000e0100城市"] == 3


def test_texts_in_a_batch_do_not_touch():
    texts = ["預金", "保険", "第二", "機構", *TEXTS[:20]]
    assert find_words(texts) == [find_words([text])[0] for text in texts]


def test_words_agree_with_fugashis_node_api():
    tagger = fugashi.Tagger()
    for text, found in zip(TEXTS, find_words(TEXTS), strict=True):
        parts_of_speech, edges = [], {0}
        for node in tagger(text):
            parts_of_speech += [node.feature.pos1] * len(node.surface)
            edges.add(len(parts_of_speech))
        assert found
        for word in found:
            assert {word.start, word.end} <= edges
            assert set(parts_of_speech[word.start : word.end]) <= {"名詞", "接頭辞", "接尾辞", "形状詞"}


def test_the_shortcut_for_characters_agrees_with_full_segmentation():
    for point in range(0x10000):
        text = f"漢{chr(point) * 2}字"
        assert list(characters(text)) == regex.findall(r"\X", text), hex(point)
