"""A hospital's folder, as its staff would have saved it."""

import openpyxl
import pytest
import xlsxwriter

from datagen import spreadsheets
from datagen.corpus.config import CorpusConfig
from datagen.personal.known import Known
from datagen.personal.masking import Masker
from tests import tiny
from tests.datagen.test_editions import rules
from tests.workflows.helpers import anaume, read_json
from tests.workflows.test_updates import follow, holding, sources, write
from workflows.tasks.corpus import find_corpus
from workflows.tasks.roster import known_in

PATIENTS = [
    ["患者ID", "氏名", "電話", "相談内容"],
    ["00123456", "勅使河原 トメ", "029-555-0142", "退院後の施設入所について長男から相談があった。"],
    ["00234567", "五十嵐 健太", "029-555-0100", "医療費の支払いが困難であり、分割払いを希望している。"],
]
MINUTES = "五十嵐健太については、検査の結果を誤って別の患者に渡した。代表電話は029-555-0100である。"


def test_the_command_names_each_files_own_encoding(tmp_path, refusal):
    files = {f"{name}.txt": text.encode(name) for name, text in zip(("cp932", "utf-16"), tiny.TEXTS, strict=False)}
    litter = dict.fromkeys(["Thumbs.db", "desktop.ini", "~WRL0001.tmp"], b"")
    follow(refusal("tasks", write(tmp_path / "corpus", files | litter), "--out", out := tmp_path / "out"))
    assert sources(out) == set(files) and not read_json(out / "manifest.json")["skipped_files"]


@pytest.mark.parametrize("newest", ["規程_2026.docx", "規程_2026.doc"])
def test_an_old_edition_does_not_stand_in_for_one_that_cannot_be_read(newest, tmp_path, refusal):
    folder = write(tmp_path / "corpus", {"規程_2025.txt": rules(550), newest: b"cut", "a.txt": tiny.TEXTS[0]})
    message = refusal("tasks", folder, "--out", out := tmp_path / "out")
    follow(message)
    assert f"規程_2025.txt is older than {newest}" in message and sources(out) == {"a.txt"}


def test_the_people_of_a_table_that_is_left_out_are_masked_elsewhere(tmp_path):
    files = {"患者.csv": PATIENTS, "議事録.txt": f"{MINUTES}\n{tiny.TEXTS[0]}"}
    anaume("tasks", write(tmp_path / "corpus", files), "--out", out := tmp_path / "out")
    assert holding(out, "〔氏名〕については") and holding(out, "029-555-0100") and not holding(out, "五十嵐")


def test_who_is_taken_out_of_a_table_is_not_unmasked_elsewhere(tmp_path, refusal):
    files = {"患者.csv": PATIENTS, "議事録.txt": MINUTES, "00234567.txt": tiny.TEXTS[0], "a.txt": tiny.TEXTS[1]}
    words = ["tasks", folder := write(tmp_path / "corpus", files), "--text-field", "相談内容"]
    anaume(*words, "--out", out := tmp_path / "out")
    write(folder, {"患者.csv": PATIENTS[:2]})
    words += ["--previous", out, "--out", out, "--overwrite"]
    message = refusal(*words)
    assert [line.split()[0] for line in message.splitlines()[1:-2]] == ["00234567.txt", "議事録.txt"]
    assert "五十嵐" not in message
    (tmp_path / "list.txt").write_text("五十嵐 健太,00234567,029-555-0100", "utf-8")
    anaume(*words, "--personal-list", tmp_path / "list.txt")
    assert len(sources(out)) == 4 and not holding(out, "五十嵐") and not holding(out, "00234567")


@pytest.mark.parametrize("writer", ["shared strings", "inline strings"])
def test_a_large_workbook_is_opened_for_its_people_only_if_it_may_have_any(writer, tmp_path, monkeypatch):
    texts = [["text"], *([f"{number}番目の文である。"] for number in range(2000))]
    for name, sheets in (("plain.xlsx", [texts]), ("people.xlsx", [texts, PATIENTS])):
        with xlsxwriter.Workbook(tmp_path / name, {"constant_memory": writer == "inline strings"}) as book:
            for rows in sheets:
                sheet = book.add_worksheet()
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
    opened, worksheets = [], spreadsheets.worksheets
    monkeypatch.setattr("workflows.tasks.roster._SMALL_WORKBOOK", 0)
    monkeypatch.setattr(
        spreadsheets, "worksheets", lambda *given, **how: opened.append(given[1]) or worksheets(*given, **how)
    )
    known = known_in(find_corpus([str(tmp_path)]).files, CorpusConfig())
    assert opened == [str(tmp_path / "people.xlsx")] and known.kinds["五十嵐健太"] == "name"


def test_a_workbook_with_macros_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text"], *([text] for text in tiny.TEXTS[:3])):
        book.active.append(row)
    book.save(tmp_path / "a.xlsm")
    anaume("tasks", tmp_path / "a.xlsm", "--out", tmp_path / "out")
    assert sources(tmp_path / "out") == {"a.xlsm#sheet=Sheet"}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("患者氏名：勅使河原 トメ。\nID：00123456。", "患者氏名：〔氏名〕。\nID：〔番号〕。"),
        ("勅使河原様の長男 勅使河原 一郎 が来院した。", "〔氏名〕様の長男 〔氏名〕 が来院した。"),
        ("山田 様 本日 来院", "〔氏名〕 様 本日 来院"),
        ("エラーの ID：00123456 を伝える。", None),
        ("振込先は、霞浦銀行 普通 7654321 医療法人さくら会です。", None),
        (
            "山田様の振込先は、普通 7654321 株式会社さくらです。",
            "〔氏名〕様の振込先は、普通 〔口座番号〕 株式会社さくらです。",
        ),
        ("この規程は2024年4月1日から施行する。", None),
        ("長女（2024年4月1日）も受診した。", "長女（〔生年月日〕）も受診した。"),
    ],
)
def test_the_default_masks_a_whole_name_and_keeps_facts(text, masked):
    assert Masker(known=Known.of([("birth_date", "2024年4月1日")]), wide=False).text(text) == (masked or text)


def test_the_name_of_one_persons_file_loses_a_bare_surname_and_number():
    path = Masker(wide=False).path
    assert path("紹介状_00234567_五十嵐_20260401") == "紹介状_〔番号〕_〔氏名〕_20260401"
    assert path("同意書_内視鏡_様式") == "同意書_内視鏡_様式"


def test_next_months_minutes_are_no_revision_of_those_that_are_gone(tmp_path):
    minutes = "日時：{}月10日。報告は{}件とする。"
    folder = write(tmp_path / "corpus", {"議事録_2026年9月.txt": minutes.format(9, 15), "a.txt": tiny.TEXTS[0]})
    anaume("tasks", folder, "--out", out := tmp_path / "out")
    write(folder, {"議事録_2026年10月.txt": minutes.format(10, 7)})
    anaume("tasks", folder, "--out", out, "--previous", out, "--overwrite", "--exclude", "*9月.txt")
    counts = read_json(out / "manifest.json")["since_previous"]
    assert (counts["records_withdrawn"], counts["amounts_changed"]) == (1, 0)
