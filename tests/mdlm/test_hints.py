import itertools
import random
from types import SimpleNamespace

import pytest

from mdlm.backbones.denoiser import Denoiser
from mdlm.backbones.text import Unencodable
from mdlm.diffusion import answers, ranking
from mdlm.diffusion.config import DecodeConfig, RankConfig
from mdlm.diffusion.decoding import decode
from mdlm.diffusion.hints import Lattice
from mdlm.diffusion.orders import ORDERS
from mdlm.diffusion.spelling import Spelling
from tests import tiny_masked

KINDS = ["wordpiece", "sentencepiece", "bytes"]


def spelling_of(tokens):
    vocabulary = {token: at for at, token in enumerate(tokens)}
    return Spelling(SimpleNamespace(get_vocab=lambda: vocabulary, added_tokens_decoder={}), [])


def blank_row(text, answer):
    start = text.index(answer)
    blank = {"start": start, "end": start + len(answer), "answer": answer, "hint": sorted(answer)}
    return {"id": "a", "text": text, "blanks": [blank]}


def test_a_token_that_would_strand_the_blank_is_not_allowed():
    tokens = ["保", "険", "契", "約", "保険", "契約", "険契"]
    first, second = Lattice(list("約保契険"), spelling_of(tokens)).allowed([None, None])
    # 険契 leaves 保 and 約 for one token, and a single character leaves three.
    assert [tokens[each] for each in first] == [tokens[each] for each in second] == ["保険", "契約"]


@pytest.mark.parametrize("seed", range(30))
def test_the_allowed_tokens_are_those_found_by_trying_every_sequence(seed):
    draws = random.Random(seed)
    hint = draws.choices(["a", "é", "è", "b", "a\u0301"], k=draws.randint(2, 3))
    tokens = ["a", "b", "é", "<0xC3>", "<0xA9>", "<0xA8>", "\u0301", "ab", "##a", "aa", "bé", "x", "\u0301b"]
    spelling = spelling_of(tokens)
    words = {"".join(each).encode() for each in itertools.permutations(hint)}
    for size in range(1, 5):
        whole = [each for each in itertools.product(range(len(tokens)), repeat=size) if spelling.of(each) in words]
        written = [each if draws.random() < 0.3 else None for each in draws.choice(whole or [[None] * size])]
        fitting = [
            each for each in whole if all(given in (None, token) for given, token in zip(written, each, strict=True))
        ]
        expected = [sorted({each[at] for each in fitting}) for at in range(size)]
        assert [each.tolist() for each in Lattice(hint, spelling).allowed(written)] == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_blanks_slots_spell_its_answer_and_its_hint_allows_them(kind):
    framer = tiny_masked.framer(kind)
    for row in tiny_masked.blank_rows():
        canvas = framer.canvas(row)
        assert canvas.slots.tolist() == [at for start, end, _ in canvas.hints for at in range(start, end)]
        for (start, end, hint), blank in zip(canvas.hints, row["blanks"], strict=True):
            truth = canvas.input_ids[start:end]
            assert framer.word(truth) == blank["answer"]
            allowed = Lattice(hint, framer.spelling).allowed([None] * len(truth))
            assert all(token in each for token, each in zip(truth, allowed, strict=True))


def test_an_unknown_character_matters_only_inside_an_answer():
    framer = tiny_masked.framer()
    assert framer.tokenizer.unk_token_id in framer.canvas(blank_row("鰯、保険契約。", "保険契約")).input_ids
    with pytest.raises(Unencodable, match="unspellable"):
        framer.canvas(blank_row("鰯保険を売る。", "鰯保険"))


def test_an_answer_that_the_tokenizer_would_normalise_is_skipped():
    with pytest.raises(Unencodable, match="unspellable"):
        tiny_masked.framer("sentencepiece").canvas(blank_row("銀行のＡＴＭを使う。", "ＡＴＭ"))


def test_a_hint_with_too_many_arrangements_is_skipped_only_where_it_is_used():
    row = blank_row("の" + "abcdefghijklmno", "abcdefghijklmno")
    assert len(tiny_masked.framer().canvas(row, hinted=False).slots)
    with pytest.raises(Unencodable, match="hint too long"):
        tiny_masked.framer().canvas(row)


@pytest.mark.parametrize("kind", KINDS)
def test_a_mask_tokens_name_in_the_text_stays_text(kind):
    framer = tiny_masked.framer(kind)
    canvas = framer.canvas(blank_row("[MASK] [SEP] の保険契約。", "保険契約"))
    assert framer.controls.isdisjoint(canvas.input_ids[1:-1])


def row_with_a_withheld_hint():
    text = "保険契約はCSIRTが見る。"
    withheld = blank_row(text, "CSIRT")["blanks"][0] | {"hint": ["_"] * 5}
    return {"id": "a", "text": text, "blanks": [*blank_row(text, "保険契約")["blanks"], withheld]}


@pytest.mark.parametrize("kind", KINDS)
def test_a_withheld_hint_limits_nothing_while_its_neighbour_does(kind):
    row, framer, seen = row_with_a_withheld_hint(), tiny_masked.framer(kind), []

    def order(state):
        seen.append(state)
        return ORDERS["ar"](state)

    canvas = framer.canvas(row)
    [[walk]] = decode(Denoiser(tiny_masked.model(kind)), framer, [canvas], [order], DecodeConfig())
    hinted, withheld = answers.graded(row, walk, framer)["blanks"]
    assert (sorted(hinted["prediction"]), withheld["length"]) == (sorted("保険契約"), 5)
    allowed = (seen[0].probs > 0).sum(-1).tolist()
    assert allowed[0] < 100 < allowed[-1]


def test_rankings_store_only_the_hints_that_limited_them():
    framer = tiny_masked.framer()
    table = ranking.rank(
        Denoiser(tiny_masked.model()), framer, [framer.canvas(row_with_a_withheld_hint())], RankConfig()
    )
    assert {"".join(each["hint"]) for hints in table["hints"].to_pylist() for each in hints} == {"保契約険"}
