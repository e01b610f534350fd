import re
import shlex
from pathlib import Path

import pytest

from workflows import cli

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """The words after `anaume`, also where `ray job submit` runs it."""
    script = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?:^| -- +)(?:anaume|python -m workflows) (.*)", script, re.MULTILINE):
        yield shlex.split(line.partition(" > ")[0], comments=True)


def test_the_examples_of_the_python_api_run(model_folder, masked_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(ROOT / "docs/reference/api.md", "python"))
    for name, folder in {
        "HuggingFaceTB/SmolLM2-135M-Instruct": model_folder,
        "google-bert/bert-base-multilingual-cased": masked_folder,
        "workflows/recipes/sample": ROOT / "workflows/recipes/sample",
    }.items():
        code = code.replace(name, folder.as_posix())
    names = {}
    exec(code, names)
    assert [trial["name"] for trial in names["run"].manifest["trials"]] == ["base", "m-0", "m-1"]
    assert [step["step"] for step in names["steps"]] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "words", [pytest.param(words, id=f"{page.stem}-{words[0]}") for page in PAGES for words in commands(page)]
)
def test_every_command_has_valid_options(words):
    assert cli.parse(words)[0] == words[0]


def test_no_command_escapes_that_check():
    for page in PAGES:
        named = re.findall(r"(?:anaume|-m workflows) [a-z]", "\n".join(blocks(page, "sh")))
        assert len(list(commands(page))) == len(named), page.name


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.is_file(), (page.name, target)
            if heading:
                titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert heading in [title.lower().replace(" ", "-") for title in titles], (page.name, heading)
