import json
import re
import shutil

import pyarrow.dataset
import pytest

from tests import manual
from tests.documents import PICTURE, as_pdf
from tests.workflows.helpers import anaume
from workflows.configs import TasksCommand
from workflows.tasks import preview

NAMES = [*manual.WRITTEN, "manual.docx", "manual.pdf", "columns.pdf", "vertical.pdf"]


def passages(folder):
    rows = pyarrow.dataset.dataset(sorted(map(str, folder.glob("*/*.parquet")))).to_table().to_pylist()
    return {(row["source"], row["text"]) for row in rows}


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = shutil.copytree(manual.SAVED, tmp_path_factory.mktemp("manual") / "files")
    for name, write in manual.WRITTEN.items():
        (folder / name).write_bytes(write())
    return folder


def require_the_manual(texts, has_tables=True):
    body = list(manual.body(has_tables))
    assert [each for each in body if not any(each in text for text in texts)] == []
    for value, owner in manual.FACTS:
        if any(value in each for each in body):
            assert any(re.search(rf"(?<![\d,]){value}", text) and owner in text for text in texts), value
    assert not re.search(r"(?m)社外秘|令和七年|職員ポータル|- \d -|^\d+$", "\n".join(texts))


@pytest.mark.parametrize("name", NAMES)
def test_each_format_gives_the_whole_manual_and_none_of_its_furniture(name, files):
    """Each by itself, since one run keeps only the first copy of a passage."""
    config = TasksCommand(paths=(str(files / name),), encoding="*.txt=cp932", preview=True)
    found = {(row["source"], row["text"]) for row in preview.sample(config).table.to_pylist()}
    require_the_manual([text for _, text in found], has_tables=name != "vertical.pdf")  # LibreOffice draws none there
    place = {"manual.pdf": "#page=4", "manual.pptx": "#slide=10", "manual.html": ""}.get(name)
    assert place is None or {source for source, text in found if "1,650円" in text} == {name + place}


def test_one_command_reads_every_format_and_names_what_it_cannot(files, tmp_path, capsys):
    corpus = shutil.copytree(files, tmp_path / "corpus")
    (corpus / "old").mkdir()
    (corpus / "old/scan.pdf").write_bytes(as_pdf([PICTURE]))
    (corpus / "old/rules.doc").write_bytes(b"")
    command = ["tasks", corpus, "--encoding", "*.txt=cp932", "--out", tmp_path / "out"]
    anaume(*command, code=2)
    assert "old/scan.pdf has pictures and no text" in capsys.readouterr().err
    anaume(*command, "--skip-malformed")
    require_the_manual([text for _, text in passages(tmp_path / "out")])
    assert manifest(tmp_path / "out")["warnings"][:2] == [
        "old/scan.pdf has pictures and no text that OCR can read (passed over)",
        "old/rules.doc is not read; save it as .docx",
    ]
