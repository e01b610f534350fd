import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_examples_of_the_python_api_run(model_folder, masked_folder):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)
    names = {}
    code = "\n".join(blocks).replace("HuggingFaceTB/SmolLM2-135M-Instruct", model_folder.as_posix())
    exec(code.replace("google-bert/bert-base-multilingual-cased", masked_folder.as_posix()), names)
    assert [step["step"] for step in names["steps"]] == [1, 2, 3, 4]


def test_every_link_between_pages_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.is_file(), (page.name, target)
            if heading:
                titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert heading in [title.lower().replace(" ", "-") for title in titles], (page.name, heading)
