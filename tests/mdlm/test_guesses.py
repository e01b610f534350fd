import itertools
import math
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch

from mdlm.backbones.denoiser import Denoiser
from mdlm.diffusion import guesses
from mdlm.diffusion.beam import Beam
from mdlm.diffusion.config import DecodeConfig
from mdlm.diffusion.decoding import decode
from mdlm.diffusion.orders import gt_margin, margin
from mdlm.diffusion.phrases import Phrases
from mdlm.diffusion.planner import FILE, Planner
from mdlm.diffusion.planner_loss import PlannerLoss, Ranked
from tests import tiny, tiny_masked


def short_blanks(kind="wordpiece"):
    rows = (row for row in tiny_masked.blank_rows() if len(row["blanks"]) == 1 and len(row["blanks"][0]["hint"]) <= 4)
    return [tiny_masked.framer(kind).canvas(row) for row in rows]


def states_of(canvases, kind="wordpiece", **options):
    states, denoiser = [], Denoiser(tiny_masked.model(kind))
    for canvas in canvases:
        seen, config = [], DecodeConfig(**options)
        decode(denoiser, tiny_masked.framer(kind), [canvas], [lambda s, to=seen: to.append(s) or s.noise], config)
        states.append(seen)
    return states


def text_of(canvas, kind="wordpiece"):
    return tiny_masked.framer(kind).word(canvas.input_ids)


def test_a_phrases_chance_is_the_hand_worked_one():
    # 銀 begins two texts and follows 行. 行 and 貨 follow only 銀, so each counts once.
    alone = (1 - 0.8 + 0.8 * 3 / 4000) / (3 + 1 + 1)
    after_one = (2 - 0.8 + 0.8 * 2 * alone) / (2 + 1)  # 銀行 begins two texts, and 銀貨 follows 行
    assert Phrases.of(["銀行銀貨", "銀行"]).log_prob("の銀", "行") == pytest.approx(math.log(after_one))


def test_a_character_of_many_words_is_likelier_in_a_new_one_than_that_of_one_common_word():
    phrases = Phrases.of(["この場合は"] * 9 + ["手数料は", "保険料は", "利用料は"])
    assert phrases.log_prob("賃", "料") > phrases.log_prob("賃", "合")


def test_an_older_planners_plain_counts_read_as_they_did():
    counts = {"": 4, "銀": 2, "行": 1, "貨": 1, "銀行": 1, "行銀": 1, "銀貨": 1}  # of 銀行銀貨
    stored = torch.tensor([(zlib.crc32(run.encode()), count) for run, count in counts.items()])
    alone = (2 + 3 / 4000) / (6 + 3)  # 行 is two of six characters
    after_one = (2 + 3 * alone) / (3 + 3)  # and follows two of the three 銀
    assert Phrases.from_tensor(stored).changed(more="銀行").log_prob("の銀", "行") == pytest.approx(math.log(after_one))


def test_a_text_that_is_taken_out_counts_as_never_seen():
    texts = ["預金者の保護", "預金の払戻し", "保険契約者の保護"]
    changed, recounted = Phrases.of(texts[:2]).changed(more=texts[2], less=texts[0]), Phrases.of(texts[1:])
    assert [changed.log_prob("", each) for each in texts] == [recounted.log_prob("", each) for each in texts]


def test_the_expected_oracle_score_is_that_over_every_permutation(monkeypatch):
    monkeypatch.setattr(guesses, "_KEPT", 10**6)
    canvases, spelling = short_blanks()[:3], tiny_masked.framer().spelling
    texts = [text_of(each) for each in canvases[1:]]
    for canvas, [state, *_] in zip(canvases, states_of(canvases), strict=True):
        [(start, end, hint)], ids = canvas.hints, canvas.input_ids
        before, after = spelling.text(ids[:start]), spelling.text(ids[end:])
        phrases, weights, scores = Phrases.of([*texts, f"{before}\n{after}"]), [], []
        for word in set(map("".join, itertools.permutations(hint))):
            ways = []
            for cuts in itertools.combinations(range(1, len(word)), end - start - 1):
                pieces = (spelling.tokens(word[a:b].encode()) for a, b in itertools.pairwise((0, *cuts, len(word))))
                ways += [(state.probs[range(len(e)), e].log().sum().item(), e) for e in itertools.product(*pieces)]
            for by_model, tokens in sorted(ways)[-1:]:  # each word in its likeliest tokens
                weights.append(by_model / 2 + phrases.log_prob(before, word + after.partition("\ufffd")[0][:5]))
                scores.append(gt_margin(replace(state, truth=torch.tensor(tokens))))
        expected = torch.tensor(weights).softmax(0) @ torch.stack(scores)
        assert guesses.features(state, Phrases.of(texts))[:, -1].tolist() == pytest.approx(expected.tolist(), abs=1e-3)


@pytest.mark.parametrize(("kind", "options"), [("wordpiece", {"block": 2}), ("bytes", {})])
def test_every_guess_spells_the_hint_and_keeps_what_is_written(kind, options):
    canvases, mask = short_blanks(kind)[:3], tiny_masked.framer(kind).special.mask
    for canvas, states in zip(canvases, states_of(canvases, kind, **options), strict=True):
        for state in states:
            [found], written = guesses.guesses(state, Phrases.of([])).values(), state.input_ids[canvas.slots].numpy()
            for guess in found:
                assert sorted(tiny_masked.framer(kind).word(guess.tokens)) == sorted(canvas.hints[0].characters)
                assert ((written == guess.tokens) | (written == mask)).all()


def test_training_sees_a_passage_as_if_it_had_never_been_counted():
    canvas, other = short_blanks()[:2]
    example = Ranked(canvas, np.linspace(-1, 1, len(canvas.slots)), text_of(canvas))

    def loss(texts, example):
        torch.manual_seed(0)
        return PlannerLoss(Denoiser(tiny_masked.model()), tiny_masked.framer(), texts=texts).eval()([example]).item()

    both, unowned = [example.text, text_of(other)], replace(example, text="")
    assert loss(both, example) == loss(both[1:], unowned) != loss(both, unowned)


def test_a_saved_planner_keeps_its_phrases(tmp_path):
    canvases = short_blanks()[:1]
    planner, [[state, *_]] = Planner(16, Phrases.of(map(text_of, canvases))).eval(), states_of(canvases)
    planner.save(tmp_path)
    assert torch.equal(Planner.load((tmp_path / FILE).read_bytes()).order(state), planner.order(state))


@pytest.mark.parametrize(("kind", "options"), [("sentencepiece", {"block": 2}), ("bytes", {"steps": 2})])
def test_a_planner_and_its_beam_write_the_same_whatever_the_truth(kind, options):
    framer, row = tiny_masked.framer(kind), next(row for row in tiny_masked.blank_rows() if len(row["blanks"]) == 2)
    known = framer.canvas(row)
    unknown = replace(known, input_ids=known.input_ids.copy())
    unknown.input_ids[known.slots] = framer.special.mask
    planner = Planner(16, Phrases.of(tiny.TEXTS[1:3])).eval()
    orders, config = [planner.order, Beam(2, planner.order, planner.phrases)], DecodeConfig(**options)
    found = (decode(Denoiser(tiny_masked.model(kind)), framer, [each], orders, config)[0] for each in (known, unknown))
    for one, other in zip(*found, strict=True):
        assert (one.ids.tolist(), one.unmasked_at.tolist()) == (other.ids.tolist(), other.unmasked_at.tolist())


@pytest.mark.parametrize("width", [1, 8])
def test_phrases_lead_a_beam_to_words_that_the_model_does_not_know(width):
    canvases = short_blanks()
    beams = [Beam(width), Beam(width, margin, Phrases.of([text_of(each) for each in canvases] * 50))]
    framer = tiny_masked.framer()
    walks = decode(Denoiser(tiny_masked.model()), framer, canvases, beams, DecodeConfig())
    right = [[framer.word(walk.ids) == framer.word(walk.canvas.input_ids) for walk in row] for row in walks]
    plain, guided = np.mean(right, axis=0)
    assert guided > 0.8 > 0.6 > plain
