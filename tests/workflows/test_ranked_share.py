import pytest

from datagen.errors import UserError
from tests.workflows.helpers import anaume, read_json
from workflows.configs import TrainCommand

TINY = "{model_type: bert, hidden_size: 16, num_hidden_layers: 1, num_attention_heads: 2, intermediate_size: 16}"
PUZZLE = 4 * 4 + 2  # tokens


def test_a_sweep_of_the_share_counts_second_passes_among_its_tokens(tmp_path):
    anaume("problems", "sudoku", "--size", 4, "--count", 32, "--held-out", 2, "--out", rows := tmp_path / "rows")
    training = ["--objective", "diffusion", "--from-scratch", TINY, "--tokens", 36 * PUZZLE, "--batch-size", 4]
    settings = ["--orders", "margin", "--steps", 1, "--grid", "ranked_share=0,0.125,1"]
    anaume("sweep", *training, "--data", rows, *settings, "--out", out := tmp_path / "sweep")
    passes = {
        each.name: [step["tokens"] / PUZZLE for step in read_json(each / "steps.json")]
        for each in (out / "adapters").iterdir()
    }
    assert passes["m-1"] == [4] * 9
    assert sorted(passes["m-1_ranked_share-0.125"]) == [4] * 4 + [5] * 4
    assert passes["m-1_ranked_share-1"] == [8] * 5


def test_the_share_is_refused_where_it_cannot_work(tmp_path, refusal):
    words = ["train", "--model", "any", "--data", tmp_path, "--ranked-share", 0.5, "--out", tmp_path / "out"]
    assert "--objective diffusion" in refusal(*words)
    with pytest.raises(UserError, match="unequal passes"):
        TrainCommand(
            objective="diffusion", model="any", data="rows", out="out", ranked_share=0.5, workers=2, shard=True
        )
