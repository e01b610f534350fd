"""The task and the evaluator of docs/contributing/extending.md, added to a copy of anaume as that page says."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.workflows.helpers import anaume, figures, read_json, slow, sweep_flags

ROOT = Path(__file__).parents[2]


@slow
def test_each_takes_one_file_and_one_line(corpus, model_folder, tmp_path):
    for package in ("datagen", "mdlm", "workflows"):
        shutil.copytree(ROOT / package, tmp_path / package)
    page = (ROOT / "docs/contributing/extending.md").read_text("utf-8")
    files = re.findall(r"```python\n# (\S+)\n(.*?)```\n\nAdd `(.*?)` to `(\w+)` in `(.*?)`", page, re.DOTALL)
    assert len(files) == 2
    for name, code, line, table, registry in files:
        (tmp_path / name).write_text(code, "utf-8")
        before = (tmp_path / registry).read_text("utf-8")
        (tmp_path / registry).write_text(
            re.sub(rf"({table} = \(.*?\n)\)", rf"\1    {line}\n)", before, count=1, flags=re.S)
        )

    out, trials = tmp_path / "out", ["--reorder", "--m", 0.5, "--grid", "reorder_share=0,0.25", "--text-share", 0.5]
    words = ["sweep", *sweep_flags(corpus, model_folder), *trials, "--metric", "passage_loss", "--local", "--out", out]
    subprocess.run([sys.executable, "-m", "workflows", *map(str, words)], cwd=tmp_path, check=True)

    usage = read_json(out / "adapters/m-0.5_reorder_share-0.25_text_share-0.5/manifest.json")["usage"]
    assert {task: use["examples"] for task, use in usage.items()} == {
        "text": 24,
        "reorder": 12,
        "blank": 6,
        "continuation": 6,
    }
    before, html = figures(out), (out / "report.html").read_text("utf-8")
    assert {"reorder_loss", "passage_loss", "passage_loss_vs_base"} <= {metric for _, metric in before}
    assert "Held-out passages" in html and "reorder_loss (lower is better)" in html
    assert read_json(out / "best.json")["metric"] == "passage_loss"
    anaume("report", out)  # by this anaume, which has neither
    assert figures(out) == pytest.approx({key: each for key, each in before.items() if "_vs_plain" not in key[1]})
