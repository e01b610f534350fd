"""What the default masking and --mask-personal find, what they touch that they should not, and what they cost.

    python -m bench.personal --names ner.json --untouched statutes/ case_reports.jsonl
    python -m bench.personal --default-only --answers jsquad/ --cost statutes/

`ner.json` is that of stockmarkteam/ner-wikipedia-dataset. The rules were written on one half of its articles.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from datagen import keyed
from datagen.corpus.cleaning import clean
from datagen.corpus.config import CorpusConfig
from datagen.corpus.document import Record
from datagen.corpus.readers import read_records
from datagen.personal.finding import find
from datagen.personal.masking import Masker
from datagen.personal.sure import may_be_personal
from datagen.tally import Tally, size

_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
# For each kind: its spellings, in which # is a digit and N one from 1 to 9; and sentences to stand in.
_NUMBERS = {
    "phone": (
        "0N-N###-####|0NN-N##-####|0NN#-N#-####|090-####-####|080########|070 #### ####|(0N)N###-####|0N(N###)####|"
        "050-####-####|+81-90-####-####|+81 N N### ####|+8190########|0N.N###.####|090ー####ー####",
        "電話番号は{}です。|TEL:{}|{}までご連絡ください。|携帯（{}）に折り返した。|連絡先：{}、担当：総務部。",
    ),
    "card": (
        "4###-####-####-####|5### #### #### ####|35##############|37## ###### #####|36##-######-####",
        "カード番号は{}です。|{}のカードを止めた。|クレジットカード（{}）で支払った。",
    ),
    "my_number": (
        "############|#### #### ####|####-####-####",
        "マイナンバーは{}です。|個人番号：{}|通知書に{}とある。",
    ),
    "account": (
        "#######|###-#######|1###0-#######1",
        "口座番号は{}です。|普通 {}|本店営業部 普通預金{}へ振り込んだ。|当座：{}|口座（{}）を解約した。",
    ),
    "patient": (
        "N####|########|P-######|A#######|##-####-#",
        "患者番号{}の検査結果である。|患者ID：{}|カルテ番号は{}です。|診察券番号（{}）|カルテNo.{}",
    ),
    "birth_date": (
        "19##年N月1#日|昭和N年N月N日|平成1#年1月2N日|19##/0N/1#|19##-0N-2N|S5#.N.1#|19##0N1#|19## 年 N 月 N 日",
        "生年月日は{}です。|生年月日：{}|{}生まれの男性。|（{}生）",
    ),
}
# A firm's own, which the default keeps.
_BUSINESS = {
    "free calls": ("0120-###-###|0120-##-##-##|0570-0##-###|0800-###-####", _NUMBERS["phone"][1]),
    "desks": (
        "0N-N###-####|0NN-N##-####|(0N)N###-####|050-####-####",
        "ヘルプデスク（{}）に連絡する。|お客様相談室の電話番号は{}です。|お問い合わせ先：{}|本店営業部 TEL:{}|"
        "紛失のときは事故受付センター（24時間）{}へ。|店名：桜台支店、電話：{}|{}（代表）までご連絡ください。",
    ),
    "figures and codes": (
        "N######|N#########|N###########",
        "限度額は{}円です。|残高：{}|伝票番号{}を入力する。|発行済株式は{}株である。",
    ),
}


def names(path: Path) -> None:
    rows = json.loads(path.read_bytes())
    for half in ("development", "held-out"):
        counts: Counter[str] = Counter()
        for row in rows:
            if (keyed.uniform("half", row["curid"]) < 0.5) != (half == "development"):
                continue
            text, found = row["text"], find(row["text"])
            covered = {at for start, end, _ in found for at in range(start, end)}
            for start, end in (each["span"] for each in row["entities"] if each["type"] == "人名"):
                letters = [at in covered for at in range(start, end) if text[at].isalnum()]
                counts.update(people=1, whole=all(letters), partly=any(letters))
            for start, end, _ in (each for each in found if each.kind == "name"):
                types = {each["type"] for each in row["entities"] if each["span"][0] < end and start < each["span"][1]}
                counts.update(masked=1, right="人名" in types, proper=bool(types))
        whole, partly = (counts[each] / counts["people"] for each in ("whole", "partly"))
        right, proper = (counts[each] / counts["masked"] for each in ("right", "proper"))
        print(f"{half}: of {counts['people']:,} names, {whole:.1%} are masked whole and {partly:.1%} at least in part")
        print(f"  of {counts['masked']:,} masked, {right:.1%} are people and {proper:.1%} proper names of any kind")


def numbers(wide: bool, each_kind: int = 2000) -> None:
    rng, masker = random.Random(0), Masker(wide=wide)
    draws: dict[str, Callable[[], int]] = {"#": lambda: rng.randrange(10), "N": lambda: rng.randrange(1, 10)}
    for kind, (spellings, sentences) in (_NUMBERS if wide else _NUMBERS | _BUSINESS).items():
        wrong = []
        for _ in range(each_kind):
            number = "".join(str(draws[c]()) if c in draws else c for c in rng.choice(spellings.split("|")))
            if kind == "phone" and re.match(r"0120|0570|0800", number):  # drawn by chance
                number = f"04{number[2:]}"
            number = number.translate(_WIDE) if rng.random() < 0.3 else number
            masked = masker.text(text := rng.choice(sentences.split("|")).format(number))
            if masked != text if kind in _BUSINESS else re.search(r"\d", masked):
                wrong.append(text)
        outcome = "kept" if kind in _BUSINESS else "masked whole"
        print(f"{kind}: {1 - len(wrong) / each_kind:.2%} of {each_kind:,} are {outcome}", *wrong[:3])


def untouched(path: Path, wide: bool) -> None:
    texts = [record.text for record in _records(path)]
    began = time.process_time()
    searched = texts if wide else filter(may_be_personal, texts)
    found = Counter(text[start:end] for text in searched for start, end, _ in find(text, wide=wide))
    total, seconds = sum(map(size, texts)), time.process_time() - began
    share = sum(size(word) * count for word, count in found.items()) / total
    print(f"{path.name}: {share:.4%} of {total:,} characters, {found.total():,} places, {total / seconds:,.0f}/s")
    print(" ", *(f"{word!r} {count}" for word, count in found.most_common(25)))


def answers(folder: Path, wide: bool) -> None:
    """An answer is touched if masking takes any of its occurrences out of the corpus."""
    records, masker = list(_records(folder / "corpus")), Masker(wide=wide)
    before = clean("\n".join(record.text for record in records))
    after = clean("\n".join(masker.record(record, Counter()).text for record in records))
    rows = map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines())
    touched = [any(after.count(each) < before.count(each) for each in map(clean, row["answers"])) for row in rows]
    print(f"{folder.name}: the answers of {sum(touched)} of {len(touched):,} questions are touched")


def cost(path: Path) -> None:
    """The CPU time of `tasks`, with the default and without masking."""
    seconds = []
    for flags in ([], ["--no-mask-personal"]):
        with tempfile.TemporaryDirectory() as scratch:
            before = sum(os.times()[2:4])
            command = [sys.executable, "-m", "workflows", "tasks", str(path), "--local", "--out", scratch, *flags]
            subprocess.run(command, check=True, capture_output=True)
            seconds.append(sum(os.times()[2:4]) - before)
    print(f"{path.name}: {seconds[0]:.1f} CPU s, {seconds[1]:.1f} unmasked, so {1 - seconds[1] / seconds[0]:.1%}")


def _records(path: Path) -> Iterator[Record]:
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            yield from read_records(stream, file.name, CorpusConfig(), Tally())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", type=Path)
    parser.add_argument("--untouched", type=Path, nargs="*", default=[], help="text that names nobody")
    parser.add_argument("--answers", type=Path, help="a folder with corpus/ and questions.jsonl")
    parser.add_argument("--cost", type=Path, help="a corpus")
    parser.add_argument("--default-only", action="store_true")
    arguments = parser.parse_args()
    if arguments.names:
        names(arguments.names)
    for wide in [False] if arguments.default_only else [False, True]:
        print("--mask-personal" if wide else "the default")
        numbers(wide)
        for each in arguments.untouched:
            untouched(each, wide)
        if arguments.answers:
            answers(arguments.answers, wide)
    if arguments.cost:
        cost(arguments.cost)
