import json
import re

import pyarrow.parquet as pq
import pytest

from tests.workflows.helpers import anaume, read_json, rows
from workflows.configs import SweepCommand, flags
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


def test_without_the_flag_the_report_counts_what_it_saw(private, tmp_path, capsys):
    anaume("tasks", private[0] / "鈴木_面談.md", "--out", tmp_path / "out")
    assert {"髙橋", "鈴木", "7654321"} <= set(leaks(tmp_path / "out", capsys))
    assert "1 phone, 1 account); --mask-personal" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_sweep_hands_the_flags_to_its_tasks_and_stores_no_path():
    given = {"corpus": ["texts"], "model": "base", "out": "runs", "mask_personal": True, "personal_list": "list.txt"}
    config = flags.build(SweepCommand, given).sweep
    line, making = flags.command_line("sweep", config, {}), tasks_config(config)
    assert "--corpus CORPUS" in line and "list.txt" not in line
    assert (making.mask_personal, making.personal_list) == (True, "list.txt")
