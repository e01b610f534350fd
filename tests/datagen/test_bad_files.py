import errno
import gzip
import io
import json
import random
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datagen import archives
from datagen.corpus.config import CorpusConfig
from datagen.corpus.readers import json_files, read_records
from datagen.corpus.readers.documents import confined
from datagen.corpus.readers.sheets import delimited
from datagen.errors import UserError
from datagen.tally import Tally
from tests import manual
from tests.documents import as_pdf, lines, with_part
from tests.questions import as_csv, as_json_lines, as_xlsx

ONE, TWO = "預金保険の対象を定める。", "届出を要する。"
ROWS, OBJECTS = [["id", "text"], ["1", ONE], ["2", TWO]], [{"id": 1, "text": ONE}, {"id": 2, "text": TWO}]
WORD, WORKBOOK = (manual.SAVED / "manual.docx").read_bytes(), as_xlsx(ROWS)
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def read(content, name, tally=None, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return [each.text for each in read_records(stream, name, CorpusConfig(**options), tally or Tally())]


def written(write, table, **options):
    write(table, stream := io.BytesIO(), **options)
    return stream.getvalue()


def arrow(table, stream):
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    return manual.saved(book)


BAD = {
    "empty.xlsx": (lambda: b"", "is empty"),
    "empty.docx": (lambda: b"", "is empty"),
    "empty.parquet": (lambda: b"", "is not a whole Parquet"),
    "cut.docx": (lambda: WORD[:-99], "is not a whole Word document"),
    "sheet.docx": (lambda: WORKBOOK, "is not a whole Word document"),
    "word.pptx": (lambda: WORD, "is not a whole PowerPoint"),
    "old.docx": (lambda: OLE, "is encrypted, or in the format of Office 97"),
    "locked.xlsx": (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "is encrypted; save a copy"),
    "swollen.docx": (lambda: with_part(WORD, "word/document.xml", lambda xml: xml + b" " * 2**25), "unpacks to 34 MB"),
    "tags.xlsx": (lambda: with_part(WORKBOOK, "xl/styles.xml", lambda _: b"<a>" * 2**21), "unpacks to over 1,000,000"),
    "deep.docx": (lambda: with_part(WORD, "word/document.xml", lambda _: b"<a>" * 5000), "is not a whole Word"),
    "deep.html": (lambda: "<div>" * 5000, "cannot be parsed from line 1 on"),
    "binary.html": (lambda: bytes(9), "is not HTML"),
    "deep.json": (lambda: "[" * 5000 + "]" * 5000, r"is not JSON from item 1 on \(nested too deeply"),
    "wide.json": (lambda: "[[" + "0," * 5_000_000, "has an item of over 2,000,000 values"),
    "swollen.txt.zst": (lambda: pa.compress(bytes(2**22), "zstd", asbytes=True) * 70, "unpacks to over 1,000 times"),
    "swollen.parquet": (
        lambda: written(pq.write_table, pa.table({"text": ["a" * 2**25]}), compression="zstd", write_statistics=False),
        "unpacks to 34 MB",
    ),
    "wide.csv": (lambda: "id,text\n" + "," * 200_000, "line 2 has over 100,000 cells"),
    "binary.txt": (lambda: b"\xff\xfe\xfd", "is not utf-8 text"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_and_can_be_passed_over(name):
    content, cause, tally = BAD[name][0](), f"^{name},? {BAD[name][1]}", Tally()
    with pytest.raises(UserError, match=cause) as refusal:
        read(content, name)
    assert read(content, name, tally, skip_malformed=True) == []
    assert tally.drops == {"unreadable_file": 1}
    assert tally.unread == [f"{str(refusal.value).partition('; --skip-malformed')[0]} (passed over)"]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.json", "a.jsonl", "a.html"])
def test_an_empty_text_file_is_named_and_stops_nothing(name):
    assert read("", name, tally := Tally()) == []
    assert tally.unread == [f"{name} has no text to read"]


def test_the_records_before_the_damage_are_kept_and_counted():
    assert read(f'["{ONE}", "{TWO}" "', "a.json", tally := Tally(), skip_malformed=True) == [ONE, TWO]
    assert tally.unread[0].endswith("(passed over after 2 record(s))")


def test_a_failing_disk_is_never_taken_for_a_bad_file():
    class Failing(io.BytesIO):
        def read(self, *_):
            raise OSError(errno.EIO, "Input/output error")

        read1 = readinto = read

    with pytest.raises(UserError, match=r"cannot read a\.txt"):
        list(read_records(Failing(), "a.txt", CorpusConfig(skip_malformed=True), Tally()))


def test_long_cells_and_stray_columns_are_refused(monkeypatch):
    monkeypatch.setattr(delimited, "MOST_CHARS", 50)
    monkeypatch.setattr(delimited, "_HEADER_CHARS", 5)
    monkeypatch.setattr(archives, "_LONGEST_TEXT_BYTES", 5000)
    monkeypatch.setattr(archives, "_CHUNK_BYTES", 1000)
    with pytest.raises(UserError, match=r"a\.csv is not valid CSV from line 2 on.*limit"):
        read('text\n"' + "あ\n" * 99 + '"', "a.csv")
    with pytest.raises(UserError, match=r"a\.xlsx has a cell or paragraph of over"):
        read(workbook({"A1": "text", "A2": "あ" * 3000}), "a.xlsx")
    stray = workbook({"A1": "text", "A2": ONE, "XFD2": "メモ"})
    assert read(stray, "a.xlsx") == [ONE]
    monkeypatch.setattr("datagen.spreadsheets._MOST_GAPS", 9999)
    with pytest.raises(UserError, match="far to the right of its table"):
        read(stray, "a.xlsx")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("os.kill(os.getpid(), 9)", "crashed its reader"),
        ("while True: pass", "takes over 0.2 s to read"),
        ("held = b'a' * 10**8; time.sleep(9)", "MB to read, the limit"),
    ],
)
def test_a_parser_that_crashes_spins_or_swells_costs_one_message(body, cause, tmp_path, monkeypatch):
    (tmp_path / "unruly.py").write_text(f"import os, time\ndef parse(*_):\n    {body}\n    yield")
    monkeypatch.syspath_prepend(tmp_path)
    child = confined._Child()
    monkeypatch.setattr(confined, "MOST_IDLE_SECONDS", 0.2 if "0.2" in cause else 9)
    monkeypatch.setattr(confined, "MOST_MEMORY_BYTES", child.watched.memory_info().rss + 5 * 10**7)
    monkeypatch.setattr(confined, "_children", {confined.os.getpid(): child})
    with pytest.raises(UserError, match=f"^a.pdf .*{cause}"):
        confined.parse("unruly", b"", "a.pdf")
    assert child.process.poll() is not None and not confined._children


def test_a_tsv_need_not_be_quoted_and_a_bad_quote_in_csv_costs_one_row():
    texts = ['"地産地消"を掲げる。', '"閉じない引用である。', ONE, '"乙"とする。']
    assert read("id\ttext\n" + "".join(f"1\t{each}\n" for each in texts), "a.tsv") == texts
    assert read("\n".join(["text", *texts[:3]]), "a.tsv") == texts[:3]
    assert read(f"id,text\n1,{texts[0]}\n2,{ONE}", "a.csv", skip_malformed=True) == [ONE]


def test_excels_escapes_are_undone():
    assert read(workbook({"A1": "text", "A2": f"{ONE}_x000B_{TWO}_x0009_a_x0041_"}), "a.xlsx") == [
        f"{ONE}\n{TWO}\ta_x0041_"
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_json_array_reads_as_the_standard_library_reads_it_wherever_the_window_ends(seed, monkeypatch):
    draw = random.Random(seed)
    monkeypatch.setattr(json_files, "_CHUNK_CHARS", draw.randint(1, 60))
    others = [float("nan"), float("-inf"), -1.5e-300, None, True, [[{"a": "]"}]], 10**50]
    rows = [
        {"text": "".join(draw.choices('あ𠮷"\\\n],', k=draw.randint(1, 99))), "x": draw.choice(others)}
        for _ in range(9)
    ]
    content = json.dumps(rows, ensure_ascii=seed % 2, indent=draw.choice([None, 0, 40]))
    assert read(content, "a.json") == [row["text"] for row in rows]


SOUND = {
    "a.pdf": lambda: as_pdf(lines(ONE * 9, 20), lines(TWO * 9, 20, 400, font="V")),
    "a.docx": lambda: WORD,
    "a.pptx": manual.as_pptx,
    "a.html": manual.as_html,
    "a.md": manual.as_markdown,
    "a.xlsx": lambda: WORKBOOK,
    "a.csv": lambda: as_csv([*ROWS, ["3", '"a",\nb']]),
    "a.tsv": lambda: as_csv([*ROWS, ["3", '"a",\nb']], "\t"),
    "a.json": lambda: json.dumps(OBJECTS).encode(),
    "a.jsonl.gz": lambda: gzip.compress(as_json_lines(OBJECTS)),
    "a.parquet": lambda: written(pq.write_table, pa.Table.from_pylist(OBJECTS)),
    "a.arrow": lambda: written(arrow, pa.Table.from_pylist(OBJECTS)),
}


def mutated(content, draw):
    """In an Office file, the XML is damaged and not the archive, whose checksums would give all away."""
    if content.startswith(b"PK"):
        names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        name = draw.choice([each for each in names if "Layout" not in each and "theme" not in each])
        return with_part(content, name, lambda part: mutated(part, draw))
    start, other = draw.randrange(len(content)), draw.randrange(len(content))
    if draw.random() < 0.5 and content.count(b'"') > 2:
        pieces = content.split(b'"')
        pieces[draw.randrange(1, len(pieces), 2)] = draw.choice([b"", b"-1", b"x", b"999999999999"])
        return b'"'.join(pieces)
    inserted = draw.choice([b"", draw.randbytes(1), content[other : other + 30]])
    return content[:start] + inserted + content[start + draw.choice([1, 1, 30, len(content)]) :]


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_file_gives_records_or_one_line_with_its_name(name, trials=12):
    sound = SOUND[name]()
    for seed in range(trials):
        try:
            read(mutated(sound, random.Random(seed)), name)
        except UserError as error:
            assert name in str(error) and "\n" not in str(error) and "could not be parsed" not in str(error), seed
