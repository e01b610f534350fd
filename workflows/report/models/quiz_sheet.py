"""The quiz as a workbook that staff can review, and that --benchmark reads."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from datagen.benchmarks.items import LETTERS
from workflows.analysis.measures import Rows
from workflows.store.edits import UNTOUCHED
from workflows.terminal import say

_NOTES = {"source": 36, "passages": 11, "gap": 8, "kind": 9, "id": 28}  # for reviewers, with their widths
_WIDTHS = {"question": 80, **dict.fromkeys(LETTERS[:4], 18), "answer": 8, **_NOTES}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TIMES = re.compile(rb"<dcterms:(created|modified).*?</dcterms:\1>")


def as_workbook(rows: Rows) -> bytes | None:
    """`rows` are one model's predictions. Both formats of an item make one row."""
    if not rows:
        return None
    try:
        import openpyxl
    except ImportError:  # as on a GPU host
        say("warning: quiz.xlsx needs openpyxl; `anaume report` writes it on a machine that has it")
        return None
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "quiz", "A2"
    items = sorted({row["id"]: row for row in rows}.values(), key=_place)
    lines = [[row["question"], *row["choices"], LETTERS[row["answer"]], *(row[n] for n in _NOTES)] for row in items]
    wrapped = openpyxl.styles.Alignment(wrap_text=True, vertical="top")
    for number, line in enumerate([list(_WIDTHS), *lines], 1):
        for column, text in enumerate(line, 1):
            cell = sheet.cell(number, column, _NOT_XML.sub(" ", str(text)))
            # Text that begins with = would be a formula, now or once the cell is edited.
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
    for cell, width in zip(sheet[1], _WIDTHS.values(), strict=True):
        cell.font, sheet.column_dimensions[cell.column_letter].width = openpyxl.styles.Font(bold=True), width
    book.save(saved := io.BytesIO())
    return _timeless(saved)


def _place(row: Mapping[str, Any]) -> tuple[bool, list[str], str]:
    """In the order of the documents, with line 9 before line 10."""
    return row["passages"] != "trained", [each.zfill(12) for each in re.split(r"(\d+)", row["source"])], row["id"]


def _timeless(saved: io.BytesIO) -> bytes:
    """The same quiz gives the same bytes."""
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(fixed := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), _TIMES.sub(b"", source.read(name)), zipfile.ZIP_DEFLATED)
        target.comment = UNTOUCHED
    return fixed.getvalue()
