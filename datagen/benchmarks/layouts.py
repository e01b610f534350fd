"""How an item is put to a model.

Scores compare with published ones only under the same prompts. So these are, to the character, the layouts of
pfnet-research/japanese-lm-fin-harness (finance) and nii-nlp/med-eval (medicine), except that the first
offers a sixth choice, "nan", in the cpa_audit items that have five.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from datagen import templates
from datagen.benchmarks.items import LETTERS, Item


@dataclass(frozen=True)
class Layout:
    template: str  # a line that holds only an empty field is left out
    scored: Literal["letter", "text"]
    instruction: str = ""  # stands once, above the shots
    after_letter: str = ": "
    before_choice: str = ""

    def prompt(self, item: Item) -> str:
        listed = (f"{letter}{self.after_letter}{text}" for letter, text in zip(LETTERS, item.options, strict=False))
        values = {"question": item.question, "context": item.context, "choices": "\n".join(listed)}
        template = self.template if item.context else re.sub(r"(?m)^\{context\}\n", "", self.template)
        return templates.fill(template, values)

    def choices(self, item: Item) -> list[str]:
        """The continuations whose likelihoods are compared."""
        scored = LETTERS[: len(item.options)] if self.scored == "letter" else item.options
        return [self.before_choice + each for each in scored]

    def with_template(self, template: str | None) -> "Layout":
        if template is None:
            return self
        required = ["question", "choices"] if self.scored == "letter" else ["question"]
        optional = [name for name in ("context", "choices") if name not in required]
        return replace(
            self, template=templates.checked(template, "--question-template", required, optional), instruction=""
        )


LETTERED = Layout(
    "【問題】\n{question}\n{context}\n\n【選択肢】\n{choices}\n\n【答え】\n",
    "letter",
    "以下の問題の適切な答えを選択肢から選んでアルファベットで答えなさい。\n\n\n",
)
CPA_AUDIT = replace(
    LETTERED,
    instruction="以下の問題の答えとして適切な記号の組み合わせを選択肢から選んでアルファベットで答えなさい。\n\n\n",
)
FP2 = Layout(
    "【問題】\n{question}\n{context}\n\n【答え】\n",
    "text",
    "以下の問題の適切な答えを選択肢から選んで１～４の数字で答えなさい。\n\n\n",
)
CHABSA = Layout(
    "センテンス: {context}\nターゲット: {question}\n回答:",
    "text",
    "以下のセンテンスにおける、ターゲットのセンチメントをpositiveかnegativeで答えてください。\n\n\n",
    before_choice=" ",
)
MEDICAL = Layout("質問：{question}\n{choices}\n答え：", "text", after_letter=". ")
PUBMEDQA = Layout("要旨：{context}\n質問：{question}\n答え：", "text")
