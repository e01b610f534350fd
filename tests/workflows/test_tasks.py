import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen.tally import size
from datagen.tasks import rarity
from datagen.tasks.schema import TASK_SCHEMA
from tests import tiny
from tests.datagen.test_tasks import check_blank_row, tasks
from tests.workflows.helpers import anaume, read_json, rows, times
from workflows import cli
from workflows.configs import flags
from workflows.runtime.local import LocalExecutor
from workflows.tasks import corpus as corpus_files
from workflows.tasks import preview, search
from workflows.tasks import stages as task_stages

STATUTES = Path(__file__).parents[3] / "shared/data/corpora/finance_statutes"


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    """Three formats in three shards, with 20 passages that stand in two files each."""
    monkeypatch.setattr(corpus_files, "_SHARD_BYTES", 1)
    folder = tmp_path / "文書 [1]"
    (folder / "sub").mkdir(parents=True)
    (folder / "a.txt").write_text("\n".join(tiny.TEXTS[:40]), "utf-8")
    shutil.copy(tiny.SAMPLE / "medicine.jsonl", folder / "b.JSONL")
    pq.write_table(pa.Table.from_pylist(tiny.RECORDS[30:100]), folder / "sub/c.parquet")
    (folder / "scan.png").write_bytes(b"PNG")
    (folder / ".hidden.txt").write_bytes(b"\xff")
    return folder


def test_a_mixed_folder_gives_each_passage_once_with_the_documented_columns(mixed, tmp_path):
    out = tmp_path / "out"
    anaume("tasks", mixed, "--out", out, "--draws", 2)
    made, manifest = rows(out), read_json(out / "manifest.json")
    assert sorted(row["text"] for row in made if row["task"] == "continuation") == sorted(tiny.TEXTS)
    assert len({row["id"] for row in made}) == len(made)
    assert len({(row["passage_id"], row["split"]) for row in made}) == len(tiny.TEXTS)
    assert {row["source"] for row in made} == {"a.txt", "b.JSONL", "sub/c.parquet"}
    assert pq.read_table(out / "train").schema == TASK_SCHEMA
    assert (manifest["drops"]["duplicate_passage"], manifest["skipped_files"]) == (20, ["scan.png"])
    assert manifest["counts"]["train_blank"] == sum(r["task"] == "blank" and r["split"] == "train" for r in made)
    assert {path.name for path in out.glob("[!.]*")} == {
        "passages",
        *("manifest.json", "run.json", "train", "validation", "README.md", "report.html"),
    }
    characters = manifest["characters"]
    assert characters["kept"] == size("".join(tiny.TEXTS)) == characters["read"] - sum(characters["dropped"].values())


def test_rows_do_not_depend_on_how_the_input_is_named(mixed, tmp_path):
    moved = shutil.copytree(mixed, tmp_path / "elsewhere")
    anaume("tasks", mixed.as_uri(), "--out", (tmp_path / "one").as_uri(), "--workers", 1)
    anaume("tasks", f"{moved}/**/*.parquet", f"{moved}/*.JSONL", moved / "a.txt", "--out", tmp_path / "two")
    assert rows(tmp_path / "one") == rows(tmp_path / "two")


@pytest.mark.parametrize("sample", [4000, 50])
def test_small_parts_and_many_key_ranges_give_the_same_rows(sample, mixed, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(rarity, "SAMPLE_PASSAGES", sample)
    anaume("tasks", mixed, "--out", tmp_path / "whole")
    monkeypatch.setattr(task_stages, "CHARS_A_PART", 1000)
    monkeypatch.setattr(search, "KEYS_A_STEP", 20)
    monkeypatch.setattr(search, "MOST_WAYS", 3)
    anaume("tasks", mixed, "--out", tmp_path / "cut")
    assert capsys.readouterr().err.count("gathering duplicates") >= 2
    whole, cut = (read_json(tmp_path / each / "manifest.json") for each in ("whole", "cut"))
    assert all(whole[name] == cut[name] for name in ("counts", "drops", "number_variants", "worst_files"))
    assert rows(tmp_path / "cut") == rows(tmp_path / "whole")


def test_an_interrupted_run_resumes_without_redoing_finished_parts(mixed, tmp_path, monkeypatch, refusal):
    anaume("tasks", mixed, "--out", tmp_path / "undisturbed")
    out, run_parts = tmp_path / "out", LocalExecutor.map

    def stop_after_one_part(self, label, work, parts, *more):
        run_parts(self, label, work, parts[:1] if label.startswith("making") else parts, *more)
        if label.startswith("making"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LocalExecutor, "map", stop_after_one_part)
        anaume("tasks", mixed, "--out", out, code=130)
    assert "unfinished" in refusal("show", out)
    finished = times(out, "train/*.parquet")
    assert len(finished) == 1

    anaume("tasks", mixed, "--out", out)
    assert finished.items() < times(out, "train/*.parquet").items()
    assert rows(out) == rows(tmp_path / "undisturbed")
    assert read_json(out / "manifest.json") == read_json(tmp_path / "undisturbed/manifest.json")


def test_a_change_is_refused_and_overwrite_spares_the_users_files(mixed, refusal):
    out = mixed / "out"  # inside the corpus, where it must not be read as corpus
    anaume("tasks", mixed, "--out", out)
    before = times(out, "**/*")
    anaume("tasks", mixed, "--out", out)
    assert times(out, "**/*") == before

    (out / "train/_notes.txt").write_text("mine")
    (mixed / "sub/c.parquet").unlink()
    message = refusal("tasks", mixed, "--out", out, "--seed", 1)
    assert "--seed was 0, now 1; file sub/c.parquet is gone" in message
    anaume("tasks", mixed, "--out", out, "--seed", 1, "--overwrite")
    assert {row["source"] for row in rows(out)} == {"a.txt", "b.JSONL"}
    assert (out / "train/_notes.txt").read_text() == "mine"


def test_a_glob_passes_over_earlier_outputs(mixed, dataset):
    shutil.copytree(dataset, mixed / "old")
    assert [file.source for file in corpus_files.find_corpus([f"{mixed}/**/*.parquet"]).files] == ["sub/c.parquet"]


def test_parts_written_where_the_driver_cannot_see_them_are_missed(mixed, tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(LocalExecutor, "map", lambda _, label, work, parts, *more: [work(each) for each in parts[1:]])
    assert "storage that every node shares" in refusal("tasks", mixed, "--out", tmp_path / "out")
    assert not (tmp_path / "out/manifest.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_in_another_encoding_is_named(mixed, tmp_path, refusal):
    (mixed / os.fsdecode("約款.txt".encode("cp932"))).touch()
    assert "\\x8a\\xbc.txt is not UTF-8" in refusal("tasks", mixed, "--out", tmp_path / "out")


def test_a_folder_of_the_users_is_never_overwritten(corpus, tmp_path, refusal):
    (tmp_path / "run.json").write_text("{}")
    assert "files of your own" in refusal("tasks", corpus, "--out", tmp_path, "--overwrite")
    assert (tmp_path / "run.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("name", "content", "more", "message"),
    [
        ("a.png", b"", [], "the corpus is empty"),
        ("a.txt", b"\n \n", [], "the corpus is empty"),
        ("a.txt", "見出しだけの行がここに並ぶ".encode(), [], "no usable passage (dropped: 1 heading)"),
        ("a.txt", b"Only English stands here.", [], "--keep not_japanese"),
        ("a.jsonl", b'{"title": "a", "body": "b"}', [], "--text-field from: title, body"),
        ("a.txt", tiny.TEXTS[0].encode(), ["--workers", 10_000], "needs Ray, and --local runs one"),
    ],
)
def test_bad_input_leaves_no_folder_that_looks_finished(name, content, more, message, tmp_path, refusal):
    (tmp_path / name).write_bytes(content)
    assert message in refusal("tasks", tmp_path / name, "--out", tmp_path / "out", *more)
    assert not (tmp_path / "out/manifest.json").exists()


@pytest.mark.parametrize("name", ["absent", "*.txt"])
def test_a_missing_path_is_named(name, tmp_path, refusal):
    assert str(tmp_path / name) in refusal("tasks", tmp_path / name, "--out", tmp_path / "out")


def test_the_mend_for_undecodable_bytes_works_without_overwrite(tmp_path, refusal):
    (tmp_path / "古い.txt").write_bytes(tiny.TEXTS[0].encode("cp932"))
    words = ["tasks", tmp_path / "古い.txt", "--out", tmp_path / "out"]
    assert "古い.txt is not utf-8 text; name its encoding with --encoding" in refusal(*words)
    anaume(*words, "--encoding", "cp932")
    assert {row["text"] for row in rows(tmp_path / "out")} == {tiny.TEXTS[0]}


def test_every_file_that_needs_an_encoding_is_named_and_each_can_have_its_own(tmp_path, refusal):
    corpus = tmp_path / "corpus"
    (corpus / "古い").mkdir(parents=True)
    files = {"a.txt": "utf-8", "b.txt": "euc-jp", "古い/c.txt": "cp932", "古い/d.md": "cp932"}
    for text, (name, encoding) in zip(tiny.TEXTS, files.items(), strict=False):
        (corpus / name).write_bytes(text.encode(encoding))
    words = ["tasks", corpus, "--out", tmp_path / "out"]
    for more in ([], ["--preview"]):
        assert re.findall(r"(\S+) is not utf-8 text", refusal(*words, *more)) == ["b.txt", "古い/c.txt", "古い/d.md"]
    assert "1 problem(s):\n  b.txt is not utf-8 text" in refusal(*words, "--encoding", "古い=cp932")
    anaume("tasks", "--encoding", "古い=cp932", "--encoding", "b.*=euc-jp", *words[1:])
    assert {row["text"] for row in rows(tmp_path / "out")} == set(tiny.TEXTS[:4])


def test_a_repeated_flag_is_repeated_in_the_command_that_a_report_gives():
    words = ["tasks", "a", "--out", "b", "--text-field", "問,1", "--text-field", "答", "--encoding", "cp932"]
    config = cli.parse(words)[1]
    assert (config.text_field, config.encoding) == (("問,1", "答"), "cp932")
    assert "--text-field '問,1' --text-field '答'" in flags.command_line("tasks", config, {})


def test_the_report_and_the_preview_name_lost_files_and_versions_of_a_rule(tmp_path, capsys):
    corpus, rule = tmp_path / "corpus", "第{}版\n\n第1条　振込手数料は{}円とし、三日前までに申込書を出す。\n"
    corpus.mkdir()
    (corpus / "new.txt").write_text(rule.format(2, "1,100"), "utf-8")
    (corpus / "old.txt").write_text(rule.format(1, "八百八十") + "Old rule only.", "utf-8")
    (corpus / "en\x1b[31m.txt").write_text(f"{tiny.TEXTS[0]}\n{'This is no Japanese. ' * 9}", "utf-8")
    warnings = []
    for more in (["--preview"], ["--out", tmp_path / "out"]):
        anaume("tasks", corpus, "--editions", "all", *more)
        warnings.append([line for line in capsys.readouterr().err.splitlines() if line.startswith("warning")])
    assert warnings[0] == [each for each in warnings[1] if "split has no rows" not in each]
    assert "warning: 1 file(s) lose most of their text: en\\x1b[31m.txt (23% kept; not_japanese)" in warnings[0]
    assert any("1 set(s) of passages differ only in their numbers, as in new.txt and old.txt" in w for w in warnings[0])
    files = read_json(tmp_path / "out/manifest.json")["worst_files"]
    assert [(each["source"], each["read"] - each["kept"], each["dropped"]) for each in files] == [
        ("en\x1b[31m.txt", 153, {"not_japanese": 153}),
        ("old.txt", 12, {"not_japanese": 12}),
        ("new.txt", 0, {}),
    ]
    page, card = ((tmp_path / "out" / name).read_text("utf-8") for name in ("report.html", "README.md"))
    assert re.search(r"(?s)only in their numbers</h2>.*1,100円.*八百八十円.*Sample tasks", page)
    assert "\x1b" not in page + card
    anaume("report", tmp_path / "out", "--no-samples")
    assert "振込" not in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_dataset_of_earlier_rules_opens_but_is_never_continued(tmp_path, refusal):
    folder, out = tmp_path / "corpus", tmp_path / "out"
    folder.mkdir()
    (folder / "a.txt").write_text("\n".join(tiny.TEXTS[:9]), "utf-8")
    anaume("tasks", folder, "--out", out)
    run = read_json(out / "run.json")
    del run["text_rules"]
    (out / "run.json").write_text(json.dumps(run | {"format_version": 1}))
    before = times(out, "**/*.*")
    anaume("tasks", folder, "--out", out)
    assert times(out, "**/*.*") == before
    (out / "manifest.json").unlink()
    assert "another release began it" in refusal("tasks", folder, "--out", out)
    anaume("tasks", folder, "--out", out, "--overwrite")


def test_a_preview_reads_little_of_a_file_that_unpacks_to_much(tmp_path, monkeypatch):
    content = "".join(f"{text}\n" for text in tiny.TEXTS).encode() * 40
    (tmp_path / "a.txt.zst").write_bytes(pa.compress(content, "zstd", asbytes=True))
    monkeypatch.setattr(preview, "_CHARACTERS", 5000)
    monkeypatch.setattr(preview, "_CHARS_AHEAD", 5000)
    assert preview.sample(cli.parse(["tasks", str(tmp_path), "--preview"])[1]).tally.counts["records"] < 200


def test_a_sentence_a_line_warns_of_few_continuations_and_paragraphs_mend_it(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("\n".join(text.replace("。", "。\n") for text in tiny.TEXTS), "utf-8")
    anaume("tasks", tmp_path / "a.txt", "--out", tmp_path / "lines")
    assert "warning: only 0 of" in capsys.readouterr().err
    anaume("tasks", tmp_path / "a.txt", "--out", tmp_path / "paragraphs", "--unit", "paragraph")
    assert "warning" not in capsys.readouterr().err


def test_show_prints_prompts_and_answers(dataset, capsys):
    anaume("show", dataset, "--limit", 3, "--task", "blank", "--split", "validation")
    printed = capsys.readouterr().out
    shown = [row for row in rows(dataset) if f"{row['prompt']}\n→ {row['completion']}" in printed]
    assert [(row["task"], row["split"]) for row in shown] == [("blank", "validation")] * 3


@pytest.mark.skipif(not STATUTES.is_dir(), reason="the finance statutes are not beside this checkout")
@pytest.mark.slow
def test_real_statutes_give_valid_rows(tmp_path):
    anaume("tasks", STATUTES, "--out", tmp_path)
    made = rows(tmp_path)
    assert len(made) > 10_000
    for row in made:
        if row["task"] == "blank":
            check_blank_row(row)


@pytest.mark.skipif(not STATUTES.is_dir(), reason="the finance statutes are not beside this checkout")
def test_no_answers_dominate_a_statute(tmp_path):
    anaume("tasks", STATUTES / "銀行法.txt", "--out", tmp_path)
    answers = Counter(blank["answer"] for row in rows(tmp_path) for blank in row["blanks"])
    assert sum(count for _, count in answers.most_common(20)) < 0.15 * answers.total()


@pytest.mark.parametrize("sample", [4000, 20])
def test_words_are_counted_over_all_files_and_both_splits_as_in_memory(sample, mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(rarity, "SAMPLE_PASSAGES", sample)
    anaume("tasks", mixed, "--out", tmp_path / "out", "--validation-share", 0.5)
    made = {row["id"]: row["prompt"] for row in rows(tmp_path / "out") if row["blanks"]}
    assert made == {row["id"]: row["prompt"] for row in tasks(tiny.TEXTS)[0]}


def test_a_folder_from_before_the_choice_of_blanks_has_the_papers(corpus, tmp_path, refusal):
    anaume("tasks", corpus, "--out", tmp_path, "--blank-choice", "paper")
    run = read_json(tmp_path / "run.json")
    del run["config"]["blank_choice"]
    (tmp_path / "run.json").write_text(json.dumps(run | {"format_version": 1}))
    before = times(tmp_path, "*/*.parquet")
    anaume("tasks", corpus, "--out", tmp_path, "--blank-choice", "paper")
    assert times(tmp_path, "*/*.parquet") == before
    words = ["tasks", corpus, "--out", tmp_path]
    assert "--blank-choice was paper, now informative" in refusal(*words)


def test_near_duplicates_are_dropped_on_request_across_files_and_splits(tmp_path):
    texts = ["".join(tiny.TEXTS[at : at + 3]) for at in range(0, 30, 3)]
    (tmp_path / "a.txt").write_text("\n".join(texts), "utf-8")
    (tmp_path / "b.txt").write_text("\n".join([texts[0], *(f"なお、{text}" for text in texts[1:])]), "utf-8")
    options = ["--max-chars", 600, "--validation-share", 0.5, "--near-duplicates", 0.8]
    anaume("tasks", tmp_path, "--out", tmp_path / "out", *options)
    assert {row["text"] for row in rows(tmp_path / "out")} == set(texts)
    assert read_json(tmp_path / "out/manifest.json")["drops"] == {"duplicate_passage": 1, "near_duplicate": 9}


def test_the_card_and_the_data_report_describe_the_dataset(tmp_path):
    lines = [*tiny.TEXTS[:30], "<script>規約</script>を銀行協会が改めることになった。", "<b>見出し</b>"]
    (tmp_path / "<i>規程|1.txt").write_text("\n".join(lines), "utf-8")
    (tmp_path / "terms.txt").write_text("預金保険\n", "utf-8")
    words = ["tasks", tmp_path / "<i>規程|1.txt", "--terms", tmp_path / "terms.txt", "--validation-share", 0]
    anaume(*words, "--out", tmp_path / "out")
    card = huggingface_hub.DatasetCard.load(tmp_path / "out/README.md")
    assert card.data.configs == [
        {"config_name": "default", "data_files": [{"split": "train", "path": "train/*.parquet"}]}
    ]
    assert all(each in card.text for each in ("| `train_blank` | 31 |", "| `terms` | true |", r"- \<i\>規程\|1.txt"))
    assert tmp_path.name not in card.content
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert all(each in page for each in ("&lt;b&gt;見出し", "本文: ", "名詞,普通名詞,一般"))
    assert (page.count("<svg"), re.findall("<script|<b>|https?:", page)) == (3, [])

    for more in ([], ["--overwrite"]):  # on the finished folder, and from the start
        anaume(*words, "--out", tmp_path / "out", "--no-samples", *more)
        page = (tmp_path / "out/report.html").read_text("utf-8")
        assert not re.search("見出し|本文", page)
        assert (page.count("<svg"), "<th>heading</th>" in page, page.endswith("</body>\n</html>")) == (3, True, True)
    anaume(*words, "--out", tmp_path / "out")
    assert "本文: " in (tmp_path / "out/report.html").read_text("utf-8")
    anaume("report", tmp_path / "out", "--no-samples")
    assert "本文: " not in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_hub_dataset_is_read_from_the_hubs_cache_without_its_card(mixed, hub_cache):
    (mixed / "README.md").write_text("これはデータセットの説明である。", "utf-8")
    hub_cache("datasets--owner--texts", mixed)
    whole, part = (corpus_files.find_corpus([f"hf://datasets/owner/texts{within}"]) for within in ("", "/sub"))
    assert [file.source for file in whole.files] == ["a.txt", "b.JSONL", "sub/c.parquet"]
    assert (whole.skipped, [file.source for file in part.files]) == (["README.md", "scan.png"], ["c.parquet"])


@pytest.mark.parametrize("suffix", ["txt", "parquet"])
def test_a_preview_estimates_the_rows_from_a_part_of_the_file(suffix, tmp_path, monkeypatch, capsys):
    texts = [f"{number}番目の例では、{text}" for number in range(20) for text in tiny.TEXTS]
    (tmp_path / "a.txt").write_text("\n".join(texts), "utf-8")
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    monkeypatch.setattr(preview, "_CHARACTERS", 40_000)
    anaume("tasks", tmp_path / f"a.{suffix}", "--preview")
    printed = capsys.readouterr().out
    assert printed.count("\n→ ") == 6
    assert int(re.search(r"about ([\d,]+) blank", printed)[1].replace(",", "")) == pytest.approx(3600, rel=0.15)


def test_a_preview_imports_no_ray(corpus):
    words = [sys.executable, "-X", "importtime", "-m", "workflows", "tasks", corpus, "--preview"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"ray", "fugashi"} == {"fugashi"}


@pytest.mark.skipif(not STATUTES.is_dir(), reason="the public corpora are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "encoding"), [("finance_statutes", "utf-8"), ("aozora", "cp932"), ("case_reports", "utf-8")]
)
@pytest.mark.slow
def test_real_corpora_lose_their_markup_and_account_for_every_character(name, encoding, tmp_path):
    anaume("tasks", STATUTES.parent / name, "--encoding", encoding, "--unit", "paragraph", "--out", tmp_path)
    texts = {row["text"] for row in rows(tmp_path)}
    assert not [text for text in texts if re.search(r"《|［＃|底本|青空文庫|／＼", text)]
    files = [path.read_text(encoding) for path in (STATUTES.parent / name).iterdir()]
    stored = [json.loads(line)["text"] for line in files[0].splitlines()] if name == "case_reports" else files
    characters = read_json(tmp_path / "manifest.json")["characters"]
    assert characters["kept"] + sum(characters["dropped"].values()) == characters["read"]
    assert characters["read"] == pytest.approx(sum(map(size, stored)), rel=1e-3)  # a table repeats its column names
    assert sum(map(size, texts)) >= characters["kept"]
