import json
import os
import re
import stat

import pyarrow.parquet as pq
import pytest

from tests.questions import as_csv, as_xlsx
from tests.workflows.helpers import anaume, read_json, rows
from workflows.configs import SweepCommand, flags
from workflows.store.location import Location
from workflows.train.source import tasks_config

ORIGINALS = ["髙橋", "花子", "山田", "鈴木", "小鳥遊", "5678", "7654321", "hanako", "梅田", "月見里", "KX-", "P004217"]
RULE = "普通預金の解約には、本人確認書類と届出印が必要である。"


@pytest.fixture
def private(tmp_path):
    """The flags for a corpus that has personal data wherever it can."""
    folder = tmp_path / "山田太郎"
    folder.mkdir()
    (folder / "鈴木_面談.md").write_text(
        f"# 髙橋花子様の記録\n\n{RULE}電話は090-1234-\n5678である。\n\n|氏名|口座番号|\n|-|-|\n|小鳥遊 六花|7654321|\n",
        "utf-8",
    )
    record = {
        "id": "P004217",
        "text": "定期預金の満期案内を大阪市北区梅田3-1-3へ郵送した。月見里の整理票はKX-123である。",
    }
    lines = [
        json.dumps(record),
        json.dumps({"text": "hanako@example.jp"}),
        json.dumps({"名": "髙橋花子"}),
        '{"text": "山田',
    ]
    (folder / "notes.jsonl").write_text("\n".join(lines), "utf-8")
    (folder / "山田花子.json").write_text("[[", "utf-8")
    (folder / "山田花子.png").write_bytes(b"")
    (folder / "list.txt").write_text("月見里\nre:KX-\\d+\n", "utf-8")
    return [folder, "--mask-personal", "--personal-list", folder / "list.txt", "--skip-malformed"]


def leaks(folder, capsys):
    written = [*capsys.readouterr()]
    for path in filter(lambda each: each.is_file(), folder.rglob("*")):
        written.append(str(path.relative_to(folder)))
        if path.suffix == ".parquet":
            cells = (cell for row in pq.read_table(path).to_pylist() for cell in row.values())
            written += [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells]
        else:
            written.append(str(read_json(path)) if path.suffix == ".json" else path.read_text("utf-8"))
    # Not within a digest or a plot's coordinates.
    return [each for each in ORIGINALS for text in written if re.search(rf"(?<![\da-f.]){each}(?![\da-f])", text)]


def test_no_original_is_written_midway_or_at_the_end(private, tmp_path, monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    out = tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr("workflows.tasks.build._finish", stop)
        anaume("tasks", *private, "--out", out, code=130)
    assert len(list(out.rglob("*.parquet"))) > len(list(out.glob("train/*.parquet")))
    assert leaks(out, capsys) == []
    anaume("tasks", *private, "--out", out)
    anaume("tasks", *private, "--preview")
    anaume("tasks", *private[:-1], "--out", out / "refused", code=2)
    assert leaks(out, capsys) == []
    texts = "".join(row["text"] for row in rows(out))
    assert all(each in texts for each in (RULE, "〔氏名〕様の記録", "口座番号：〔口座番号〕", "整理票は〔伏字〕"))
    assert "no guarantee of anonymity" in (out / "report.html").read_text("utf-8")

    private[3].write_text("月見里", "utf-8")
    anaume("tasks", *private, "--out", out, code=2)
    assert "--personal-list" in capsys.readouterr().err


def test_without_masking_the_report_counts_what_it_saw(private, tmp_path, capsys):
    anaume("tasks", private[0] / "鈴木_面談.md", "--no-mask-personal", "--out", tmp_path / "out")
    assert {"髙橋", "鈴木", "7654321"} <= set(leaks(tmp_path / "out", capsys))
    assert "1 phone, 1 account); --mask-personal" in (tmp_path / "out/report.html").read_text("utf-8")
    anaume("tasks", private[0] / "鈴木_面談.md", "--out", tmp_path / "out", code=2)
    assert "made with --no-mask-personal" in capsys.readouterr().err


def test_the_default_masks_text_and_paths_and_warns_of_other_names(tmp_path, capsys):
    (file := tmp_path / "髙橋様_面談.txt").write_text(f"{RULE}髙橋様の電話は090-1234-5678で、佐藤が受けた。", "utf-8")
    anaume("tasks", file, "--out", out := tmp_path / "out")
    assert leaks(out, capsys) == []
    assert "about 1 name(s) stay in the text" in "".join(read_json(out / "manifest.json")["warnings"])


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_a_tables_people_are_masked_in_every_file_and_a_withdrawal_changes_no_other_row(
    save, tmp_path, monkeypatch, capsys
):
    log = [
        ["顧客番号", "顧客名", "照会内容"],
        ["P004217", "月見里 寧々", "小鳥遊の紹介で来店し、住宅ローンの返済について相談した。"],
        ["P004218", "小鳥遊 六花", "月見里から振り込め詐欺の申告があり、組戻しを手配した。"],
        ["P004219", "鈴木 一郎", "定期預金の満期日を知りたいとの照会があった。"],
    ]
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "月見里の件.txt").write_text(f"{RULE}P004217は月見里寧々の番号である。", "utf-8")
    monkeypatch.setattr(Location, "delete", lambda _: None)  # so that the work folder stays
    monkeypatch.setattr("workflows.tasks.corpus._SHARD_BYTES", 1)
    made = []
    for kept in (log, log[:-1]):
        (corpus / f"log.{save.__name__[3:]}").write_bytes(save(kept))
        out = tmp_path / str(len(kept))
        anaume("tasks", corpus, "--text-field", "照会内容", "--id-field", "顧客番号", "--out", out)
        assert (out / "_work").is_dir() and leaks(out, capsys) == []
        made.append({(row["doc_id"], row["text"]) for row in pq.read_table(out / "passages").to_pylist()})
    assert made[1] < made[0] and [text for _, text in made[0] - made[1]] == [log[-1][-1]]
    assert f"{RULE}〔番号〕は〔氏名〕の番号である。" in {text for _, text in made[1]}


@pytest.mark.parametrize(
    ("parent", "out", "expected"),
    [(0o755, None, (0o700, 0o600)), (0o2775, None, (0o700, 0o600)), (0o755, 0o2770, (0o2770, 0o660))],
)
def test_a_run_is_its_owners_unless_its_folder_was_made_for_a_group(parent, out, expected, tmp_path):
    (file := tmp_path / "rule.txt").write_text(RULE, "utf-8")
    tmp_path.chmod(parent)
    if out:
        (tmp_path / "out").mkdir()
        (tmp_path / "out").chmod(out)
    before = os.umask(0o022)
    try:
        anaume("tasks", file, "--out", tmp_path / "out")
    finally:
        assert os.umask(before) == 0o022
    made = [tmp_path / "out", *(tmp_path / "out").rglob("*")]
    assert {stat.S_IMODE(each.stat().st_mode) & 0o777 for each in made} == {mode & 0o777 for mode in expected}
    assert stat.S_IMODE(tmp_path.stat().st_mode) == parent


def test_what_a_library_wrote_is_made_private_but_not_what_it_links_to(tmp_path):
    (tmp_path / "tune/trial").mkdir(parents=True)
    for name in ("tune/trial/result.json", "other"):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    (tmp_path / "tune/link").symlink_to(tmp_path / "other")
    Location.of(str(tmp_path / "tune")).make_private()
    modes = [(tmp_path / name).stat().st_mode & 0o777 for name in ("tune/trial", "tune/trial/result.json", "other")]
    assert modes == [0o700, 0o600, 0o644]


def test_a_sweep_hands_the_flags_to_its_tasks_and_stores_no_path():
    given = {"corpus": ["texts"], "model": "base", "out": "runs", "mask_personal": True, "personal_list": "list.txt"}
    config = flags.build(SweepCommand, given).sweep
    line, making = flags.command_line("sweep", config, {}), tasks_config(config)
    assert "--corpus CORPUS" in line and "list.txt" not in line
    assert (making.mask_personal, making.personal_list) == (True, "list.txt")
