import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from datagen.errors import UserError
from tests import questions, tiny
from tests.mdlm import plain
from tests.workflows.helpers import anaume, read_json, rows, times
from workflows.configs import BenchmarkFileOptions
from workflows.data import benchmarks

PUBLISHED = Path(__file__).parents[3] / "shared/data/benchmarks"


def loaded(*specs):
    return {name: benchmarks.load(name, path, BenchmarkFileOptions()) for name, path in benchmarks.parse(specs).items()}


def sizes(*specs):
    return {name: len(each.reading.items) for name, each in loaded(*specs).items()}


@pytest.fixture(scope="module")
def evaluated(suite, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    own = tmp_path_factory.mktemp("own") / "社内, 試験.csv"
    own.write_bytes(questions.as_csv([questions.HEADER, *questions.ROWS, ["長" * 3000, "甲", "乙", "丙", "A"]]))
    words = ["evaluate", "--model", model_folder, "--device", "cpu", "--benchmark", f"medqa={suite}"]
    anaume(*words, f"社内={own}", "--out", folder)
    return folder, words


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published benchmarks are not part of the project")
def test_the_published_files_give_their_known_numbers_of_items():
    finance = {"cma_basics": 38, "fp2": 475, "security_sales_1": 57, "cpa_audit": 398, "chabsa": 7723}
    assert sizes(f"finance={PUBLISHED}", f"medical={PUBLISHED}") == finance | {"jmmlu_medical": 1271}


def test_a_path_may_be_the_file_its_folder_or_the_folder_above(suite):
    for path in (suite / "medqa_jp/test.jsonl", suite / "medqa_jp", suite):
        assert sizes(f"MedQA_jp={path}") == {"medqa": 12}
    assert sizes(f"finance={suite}") == {"cma_basics": 12, "chabsa": 12}


def test_shots_come_from_the_training_split_where_there_is_one(suite):
    assert [item.question for item in loaded(f"medqa={suite}")["medqa"].shot_pool()] == ["例題0", "例題1", "例題2"]


@pytest.mark.parametrize("layout", ["{}.csv", "{}/anatomy.csv", "anatomy_{}.csv", "{}-00000.csv"])
def test_only_the_test_split_of_a_folder_is_scored(layout, tmp_path):
    for split, row in zip(("Test", "TRAIN", "dev"), questions.ROWS, strict=True):
        (tmp_path / layout.format(split)).parent.mkdir(exist_ok=True)
        (tmp_path / layout.format(split)).write_bytes(questions.as_csv([row]))
    mine = loaded(f"mine={tmp_path}")["mine"]
    assert [[item.answer for item in each] for each in (mine.reading.items, mine.shot_pool())] == [[0], [1]]
    assert f"and not {layout.format('dev')}" in mine.warnings[0]


def test_a_folder_without_data_is_no_member_of_a_domain(suite, tmp_path):
    shutil.copytree(suite / "cma_basics", tmp_path / "cma_basics")
    (tmp_path / "chabsa").mkdir()
    (tmp_path / "chabsa/README.md").touch()
    assert sizes(f"finance={tmp_path}") == {"cma_basics": 12}


def test_a_hub_id_is_read_from_the_hubs_cache(suite, hub_cache):
    hub_cache("datasets--owner--bench", suite)
    assert sizes("medical=owner/bench") == sizes("medqa=hf://datasets/owner/bench") == {"medqa": 12}
    with pytest.raises(UserError, match="nor a Hugging Face dataset"):
        sizes("medqa=owner/absent")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("fp2", "is not NAME=PATH"),
        ("../x={suite}", "is not NAME=PATH"),
        ("fp2={suite}", "holds other benchmarks, and no folder named fp2"),
        ("fp2=private/exam.json", "there is no benchmark file or folder"),
        ("cpa_audit={suite}/cma_basics/data.json", "no file of a type that cpa_audit is read from"),
        ("medical={suite}/chabsa", "has no folder of files named after a medical benchmark"),
    ],
)
def test_a_wrong_name_or_path_is_one_line(spec, message, suite, model_folder, tmp_path, refusal):
    out = tmp_path / "out"
    assert message in refusal(
        "evaluate", "--model", model_folder, "--benchmark", spec.format(suite=suite), "--out", out
    )
    assert not out.exists()


def test_stored_log_likelihoods_and_accuracy_are_the_plain_ones(evaluated):
    model = tiny.model()
    stored = pq.read_table(evaluated[0] / "predictions/medqa-0shot").to_pylist()
    for row in stored:
        examples = plain.RENDERER.choices(row["prompt"], row["choices"])
        expected = [-plain.loss(model, each).item() * (len(each) - each.prompt_length) for each in examples]
        assert row["logprobs"] == pytest.approx(expected, abs=1e-4)
    [entry] = [each for each in read_json(evaluated[0] / "summary.json") if each["setting"]["benchmark"] == "medqa"]
    assert entry["n"] == len(stored) == 12
    assert entry["value"] == pytest.approx(sum(row["logprobs"][1] > row["logprobs"][0] for row in stored) / 12)


def test_a_prompt_past_the_context_is_skipped_and_counted(evaluated):
    manifest = read_json(evaluated[0] / "manifest.json")
    assert (manifest["counts"]["社内-0shot"], manifest["drops"]) == (3, {"社内-0shot": {"too_many_tokens": 1}})
    assert "Not scored in 社内-0shot: 1 too_many_tokens" in (evaluated[0] / "report.html").read_text("utf-8")


def test_other_prompts_for_a_scored_benchmark_are_refused(evaluated, refusal):
    folder, words = evaluated
    before = times(folder, "**/*")
    assert "delete predictions/medqa-0shot" in refusal(*words, "--chat-template", "--out", folder)
    assert times(folder, "**/*") == before


def test_show_prints_a_question_and_the_pick(evaluated, capsys):
    anaume("show", evaluated[0], "--benchmark", "社内", "--limit", 9)
    printed = capsys.readouterr().out
    assert printed.count("  base: ") == 3
    assert "C: 株主\n\n【答え】\n→ C\n" in printed


def test_passages_that_overlap_a_benchmark_are_dropped_and_counted(corpus, dataset, tmp_path):
    leaked = tiny.TEXTS[3]
    (tmp_path / "q.csv").write_bytes(questions.as_csv([[f"次の文は正しいか。{leaked[5:45]}", "○", "×", "A"]]))
    anaume("tasks", corpus, "--out", tmp_path / "out", "--decontaminate", f"mine={tmp_path / 'q.csv'}")
    assert {row["text"] for row in rows(dataset)} - {row["text"] for row in rows(tmp_path / "out")} == {leaked}
    assert read_json(tmp_path / "out/manifest.json")["drops"]["benchmark_overlap"] == 1
