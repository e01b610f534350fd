import pyarrow.parquet as pq
import pytest

from mdlm.backbones.loading import Backbone
from mdlm.causal.rendering import Renderer
from tests.workflows.helpers import anaume, read_json, sweep_flags
from workflows import cli
from workflows.trials import training as trials

VARIED = "{m: 0, m_end: 1, fim_share: 0.5, blank_curriculum: true}"


@pytest.fixture(scope="module")
def compared(corpus, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixtures")
    anaume(
        "sweep",
        *sweep_flags(corpus, model_folder),
        "--fim",
        "--passages",
        0,
        "--trials",
        "{m: 0.5}",
        VARIED,
        "--out",
        folder,
    )
    return folder


def test_a_varied_mixture_is_compared_with_plain_mixing_at_its_mean_m(compared):
    plain, varied = (read_json(each / "manifest.json")["usage"] for each in sorted((compared / "adapters").iterdir()))
    assert {task: use["examples"] for task, use in plain.items()} == {"blank": 24, "continuation": 24}
    assert {task: use["examples"] for task, use in varied.items()} == {"blank": 24, "continuation": 12, "fim": 12}
    entries = [each for each in read_json(compared / "summary.json") if each["headline"]]
    value = {(each["setting"].get("m"), each["metric"]): each["value"] for each in entries}
    assert value[0, "fim_loss_vs_plain"] == pytest.approx(value[0, "fim_loss"] - value[0.5, "fim_loss"])
    assert value[0, "fim_loss"] < value[None, "fim_loss"]
    page = (compared / "report.html").read_text("utf-8")
    assert "Difference from plain mixing" in page
    assert ">plain<" in page  # in the plots' legends


def test_an_export_has_the_rows_that_training_met_with_more_and_longer_blanks_late(compared, model_folder, tmp_path):
    mixture = ["--m", 0, "--m-end", 1, "--fim-share", 0.5, "--blank-curriculum"]
    anaume("export", compared / "tasks", *mixture, "--examples", 48, "--out", tmp_path)
    rows, renderer = pq.read_table(tmp_path / "train").to_pylist(), Renderer(Backbone(str(model_folder)).tokenizer())
    tokens = [len(renderer.example(row["prompt"], row["completion"])) for row in rows]
    steps = read_json(max((compared / "adapters").iterdir()) / "steps.json")
    assert [step["tokens"] for step in steps] == [sum(tokens[at : at + 4]) for at in range(0, 48, 4)]
    blanks = [row["blanks"] for row in rows if row["blanks"]]
    assert sum(map(len, blanks[:8])) < sum(map(len, blanks[-8:]))


def test_a_share_without_rows_or_without_meaning_is_refused(corpus, dataset, model_folder, tmp_path, refusal):
    out = ["--fim-share", 0.5, "--out", tmp_path / "out"]
    assert "add --fim" in refusal("sweep", "--model", model_folder, "--corpus", corpus, *out)
    assert "with --fim" in refusal("export", dataset, *out)
    assert "mixes tasks" in refusal("train", "--objective", "mlm", "--model", model_folder, "--data", dataset, *out)
    assert "does nothing at --m 1" in refusal("train", "--model", model_folder, "--data", dataset, "--m", 1, *out)


def test_a_schedule_that_all_trials_share_is_in_their_names():
    _, config = cli.parse(["sweep", "--model", "m", "--data", "d", "--out", "o", "--m", "0", "--m-end", "1"])
    assert [trial.name for trial in trials.plan(config.sweep)] == ["m-0_m_end-1"]
