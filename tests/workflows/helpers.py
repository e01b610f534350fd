import json
import re
import struct
from pathlib import Path
from unittest import mock

import pyarrow.parquet as pq
import pytest
import yaml
from tensorboardX.proto.event_pb2 import Event

from workflows import cli

STORED = Path(__file__).parents[1] / "stored"
slow = pytest.mark.slow


def anaume(*words, code=0, ray=False):
    """In this process, unless Ray is what is tested."""
    is_local = not ray and hasattr(cli.COMMANDS[words[0]].config, "local")
    assert cli.main([*map(str, words), *["--local"] * is_local]) == code


def dry_run(capsys, *words):
    capsys.readouterr()
    with mock.patch("workflows.train.probe.obstacle", return_value="test_dry_run.py times it"):
        anaume(*words, "--dry-run")
    options, _, table = capsys.readouterr().out.partition("\nTraining\n")
    found = re.findall(r"^(\S+) +\d+ × \d+ CPU +(\S+) +(\S+) +(\S+)$", table.replace(",", ""), re.MULTILINE)
    return yaml.safe_load(options), {name: list(map(int, figures)) for name, *figures in found}


def sweep_flags(corpus, model):
    sizes = ["--examples", 48, "--batch-size", 4, "--lr", 0.02, "--limit", 6, "--validation-share", 0.2]
    return ["--corpus", corpus, "--model", model, "--quiz-passages", 0, *sizes]  # test_quiz.py has that


def train_flags(dataset, model_folder):
    # Five examples do not divide between two workers.
    return ["train", "--data", dataset, "--model", model_folder, "--examples", 15, "--batch-size", 5, "--lr", 0.01]


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def rows(folder):
    splits = [split for split in ("train", "validation") if (folder / split).exists()]
    return [row | {"split": split} for split in splits for row in pq.read_table(folder / split).to_pylist()]


def headlines(folder, metric):
    """The metric by m; the base has the key None."""
    entries = read_json(folder / "summary.json")
    return {
        each["setting"].get("m"): each["value"] for each in entries if each["headline"] and each["metric"] == metric
    }


def times(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}


def figures(folder):
    """All of the summary."""
    return {(str(each["setting"]), each["metric"]): each["value"] for each in read_json(folder / "summary.json")}


def events(folder):
    """Of TensorBoard."""
    for file in sorted(folder.glob("events.out.*")):
        records = file.read_bytes()
        while records:  # a length, its checksum, an event, its checksum
            [size] = struct.unpack("<Q", records[:8])
            yield Event.FromString(records[12 : 12 + size])
            records = records[16 + size :]
