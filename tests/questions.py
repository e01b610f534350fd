"""Small benchmarks in the published layouts. The questions are model-written and serve only as test input."""

import csv
import io
import json

import openpyxl

from tests import tiny

ROWS = [
    ["預金を保護する制度はどれか。", "預金保険", "為替予約", "信用取引", "A"],
    ["脈拍を測る部位として，\n適切なのはどれか。", "爪", '"橈骨"動脈', "毛髪, 眉", "B"],
    ["株式の配当を受け取るのは誰か。", "監査人", "債務者", "株主", "C"],
]
HEADER = ["question", "A", "B", "C", "answer"]


def as_csv(rows, separator=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows, formats=None):
    book, stored = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.create_sheet("README").append(["メモ"])
    book.save(stored)
    return stored.getvalue()


def as_json_lines(records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()


def exam(*items):
    """Each item is (question, context, options, answer)."""
    data = [
        {"id": n, "question": q, "context": c, "choices": [{"id": i, "text": t} for i, t in enumerate(o)], "answer": a}
        for n, (q, c, o, a) in enumerate(items)
    ]
    return json.dumps({"data": data}).encode()


def chabsa(*sentences):
    """Each sentence is (text, {target: polarity})."""
    rows = [
        {"sentence": text, "opinions": [{"target": target, "polarity": each} for target, each in opinions.items()]}
        for text, opinions in sentences
    ]
    return json.dumps({"sentences": rows}).encode()


def jmedbench(question, options, answer, **metadata):
    fields = {"question": question, "options": options, "answer_idx": answer, "n_options": len(options)}
    return {"sample_id": question, **fields, "metadata": metadata}


def write_suite(folder):
    """Two finance sets and a medical one, in folders named as the published ones are."""
    texts = tiny.TEXTS
    files = {
        "cma_basics/data.json": exam(*((texts[n][:12], "", [*texts[n][12:16]], n % 4) for n in range(12))),
        "medqa_jp/test.jsonl": as_json_lines(jmedbench(t[:9], [t[9:12], t[12:18]], 1) for t in texts[20:32]),
        "medqa_jp/train.jsonl": as_json_lines(jmedbench(f"例題{n}", ["甲", "乙"], 0) for n in range(3)),
        "medqa/test.jsonl": as_json_lines([jmedbench("In English?", ["yes", "no"], 0)]),
    }
    for n, text in enumerate(texts[40:46]):
        files[f"chabsa/e{n}_ann.json"] = chabsa((text[:20], {text[:2]: "positive", text[2:4]: "negative"}))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
