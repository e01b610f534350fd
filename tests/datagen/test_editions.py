import pytest

from datagen.corpus.changes import Text, are_the_same, compare
from datagen.corpus.editions import marks, matching
from datagen.corpus.editions.profiles import Profiler
from tests import tiny

RULES = """第1条 利用時間
会議室の利用時間は、平日の9時から17時までとする。予約は総務課が受け付ける。
第2条 使用料
使用料は1時間につき{fee}円とする。使用料は利用の当日までに納める。
第3条 取消し
予約の取消しは、前日の正午までに申し出る。無断で取り消した者には、以後の利用を断ることがある。
第4条 原状回復
利用者は、机と椅子を元の位置に戻し、ごみを持ち帰らなければならない。"""
FIGURES = (
    "来店者数は{fee}人である。新規の口座は{fee}件である。目標の達成率は{fee}%である。各店は引き続き声掛けに努める。"
)
STAY = "{fee}歳の男性が発熱を訴えて入院した。抗菌薬を投与し、症状は軽快した。経過は良好であり、自宅へ退院した。"


def rules(fee, title="貸室規程", end=""):
    return f"{title}\n{RULES.format(fee=fee)}\n{end}"


def profile(name, text):
    (profiler := Profiler()).add(text)
    return profiler.profile(name, name)


def match(files):
    profiles = [profile(*each) for each in files.items()]
    found = matching.match(lambda: profiles, lambda *_: True)
    assert found == matching.match(lambda: profiles[::-1], lambda *_: True)
    return found


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("規程_2025年4月版.docx", "規程_2026年4月改訂版.pdf"),
        ("規程（平成31年4月）.docx", "規程（令和元年10月）.docx"),
        ("規程_令和七年十二月.txt", "規程_2026-01.txt"),
        ("規程R7.4.1.md", "規程Ｒ８．１．５.md"),
        ("H300401_規程.txt", "R020401_規程.txt"),
        ("20251201規程.txt", "20260105規程.txt"),
        ("251201_規程.txt", "260105_規程.txt"),
        ("規程2025年度版.txt", "規程2026年度版.txt"),
        ("規程_2025版.txt", "規程_2026版.txt"),
        ("規程 第九版.txt", "規程 第10版.txt"),
        ("規程_初版.txt", "規程_第2版.txt"),
        ("rules_v1.9.txt", "rules_V1.10.txt"),
        ("rules-v2.txt", "rules-ver2.1.txt"),
        ("rules_rev3.txt", "rules_rev.12.txt"),
        ("rules RevA.txt", "rules RevB.txt"),
        ("規程.txt", "規程_v2.txt"),
        ("規程.txt", "規程（改訂版）.txt"),
        ("【旧】規程.txt", "規程.txt"),
        ("旧規程.txt", "新規程.txt"),
        ("規程_改定前.txt", "規程_改定後.txt"),
        ("old/規程.txt", "規程.txt"),
        ("総務/2025年度/規程.txt", "総務/2026年度/規程.txt"),
        ("令和6年/規程.txt", "R7/規程.txt"),
        ("規程_2024改訂版.txt", "規程_2026.txt"),
        ("kitei2025.txt", "貸室規程_2026.txt"),
    ],
)
def test_names_tell_the_order(old, new):
    assert match({old: rules(500), new: rules(800)}) == ({old: new}, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"end": "附則\nこの規程は、令和7年4月1日から施行する。"}, {"end": "この規程は、2026年1月1日から施行する。"}),
        ({"end": "制定日：2020/4/1\n次回改定日：2030/4/1"}, {"end": "制定日：2020/4/1\n改定日：2024/10/1"}),
        ({"title": "貸室規程（第2版）"}, {"title": "貸室規程（第3版）"}),
        ({"title": "貸室規程 2025年4月"}, {"title": "貸室規程 2026年4月"}),
    ],
)
@pytest.mark.parametrize("names", [("規程 (1).txt", "規程.txt"), ("z.txt", "a.md"), ("経理/規程.txt", "共有/規程.txt")])
def test_the_text_tells_the_order(old, new, names):
    assert match({names[0]: rules(500, **old), names[1]: rules(800, **new)}) == (dict([names]), [])


@pytest.mark.parametrize(
    "files",
    [
        {"規程.txt": rules(500), "規程 - コピー.txt": rules(800)},
        {"規程_最終.txt": rules(500), "規程_最新版.txt": rules(800)},
        {"規程.txt": rules(500), "規程_2025.txt": rules(800)},
        {"総務/規程_v1.txt": rules(500), "共有/規程_v2.txt": rules(800)},
        {"規程_A.txt": rules(500), "規程_B.txt": rules(800)},
        {"規程_2026.txt": rules(500), "規程_2026年4月.txt": rules(800)},
        {"規程_v2_2026.txt": rules(500), "規程_v3_2025.txt": rules(800)},
        {"規程_2025.txt": rules(500, end="2025年4月1日改定"), "規程_2026.txt": rules(800, end="2024年4月1日改定")},
        {"規程_2025.txt": rules(500), "規程_2026改訂.txt": "貸室規程\n使用料は1時間につき800円とする。"},
    ],
)
def test_an_order_that_cannot_be_told_is_not_guessed(files):
    assert match(files) == ({}, [sorted(files)])


@pytest.mark.parametrize(
    "files",
    [
        {"和室規程_2025.txt": rules(500, "和室規程"), "洋室規程_2026.txt": rules(800, "洋室規程")},
        {"2025/約款.txt": rules(500, "和室約款"), "2026/約款.txt": rules(800, "洋室約款")},
        {"規程_本館_v1.txt": rules(500, end="本館に置く。"), "規程_別館_v2.txt": rules(800, end="別館に置く。")},
        {"本館/規程_v1.txt": rules(500, end="本館に置く。"), "別館/規程_v2.txt": rules(800, end="別館に置く。")},
        {"a_v1.txt": rules(500, "利用規約\n商品名：和室"), "b_v2.txt": rules(800, "利用規約\n商品名：洋室")},
        {"議事録_2026年4月.txt": rules(500, "議事録"), "議事録_2026年5月.txt": rules(800, "議事録")},
        {"月次報告_202604版.txt": rules(500, "月次報告"), "月次報告_202605版.txt": rules(800, "月次報告")},
        {"来店_2025.txt": FIGURES.format(fee=50), "来店_2026.txt": FIGURES.format(fee=80)},
        {f"来店_{year}.txt": f"{year}年3月現在、{FIGURES.format(fee=year - 1990)}" for year in (2025, 2026)},
        {"2025/001.txt": STAY.format(fee=50), "2026/001.txt": STAY.format(fee=80)},
        {"退院サマリ.txt": STAY.format(fee=50), "退院サマリ (2).txt": STAY.format(fee=80)},
        {"通達12号.txt": rules(500, end="2025年4月1日施行"), "通達13号.txt": rules(800, end="2026年4月1日施行")},
        {"通達2026-01.txt": rules(500), "通達2026-02.txt": rules(800)},
        {
            "貸室法.txt": rules(500, "貸室法", "令和2年4月1日施行"),
            "貸室法施行令.txt": rules(800, "貸室法施行令", "令和3年4月1日施行"),
        },
        {"notes_v1.txt": "\n".join(tiny.TEXTS[:3]), "notes_v2.txt": RULES},
        {"規程.txt": rules(500), "規程 - コピー.txt": rules(500)},
    ],
)
def test_documents_that_only_share_a_template_and_copies_are_all_kept(files):
    assert match(files) == ({}, [])


def test_a_line_above_the_title_does_not_hide_it():
    files = {"規程_2025.txt": rules(500, "総発第12号\n貸室規程"), "規程_2026.pdf": rules(800, "霞浦会館\n貸室規程")}
    assert match(files) == ({"規程_2025.txt": "規程_2026.pdf"}, [])


def test_a_corrected_record_replaces_only_that_of_its_own_day():
    texts = {"議事録_20260401.txt": 500, "議事録_20260401_v2.txt": 600, "議事録_20260501.txt": 800}
    found = match({name: rules(fee, "議事録") for name, fee in texts.items()})
    assert found == ({"議事録_20260401.txt": "議事録_20260401_v2.txt"}, [])


def test_many_editions_leave_the_newest_even_if_it_repeats_an_old_one_and_copies_go_with_theirs():
    files = {f"規程_{year}.txt": rules(year % 20) for year in range(2000, 2021)} | {"配布用.md": rules(7)}
    assert match(files) == (dict.fromkeys(files.keys() - {"規程_2020.txt"}, "規程_2020.txt"), [])


def test_files_of_one_title_are_not_all_compared_with_each_other(monkeypatch):
    one, calls = profile("規程.txt", rules(500)), []
    profiles = [one._replace(source=str(number), folder=str(number)) for number in range(1000)]
    monkeypatch.setattr(matching, "relation", lambda *_: calls.append(1))
    matching.match(lambda: profiles, lambda *_: True)
    assert 1000 < len(calls) < 10_000


@pytest.mark.parametrize("name", ["通達2026号", "旧姓", "H1_計画", "患者12345678", "銀行法施行令"])
def test_other_numbers_are_no_dates_or_editions(name):
    assert marks.of_name(name)[1][:2] == ((), ())


def changes(old, new):
    found, gone = compare(*([Text("a", "", f"料金\n{text}", 3) for text in side] for side in (old, new)))
    return [pair for each in found.amounts for pair in each["values"]], dict(found.counts), len(gone)


def test_an_amount_is_followed_through_rewording_and_among_like_rows():
    old = ["金額：1万円未満、料金：110円。", "金額：5万円未満、料金：220円。", "再発行の手数料は、千百円とする。"]
    new = ["金額：5万円未満、料金：330円。", "金額：1万円未満、料金：220円。", "再発行の手数料は、1件1,650円とする。"]
    found, counts, _ = changes(old, new)
    assert sorted(found) == [["110円", "220円"], ["220円", "330円"], ["千百円", "1,650円"]]
    assert counts == {"amounts_changed": 3, "amounts_new": 1, "passages_changed": 3}
    assert changes(["料金は1,100円とする。"], ["料金は1100円とする。"])[0] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("300万円を送金したとの申告があった。", "500万円を送金したとの申告があった。"),
        ("〔氏名〕様の残高は300万円である。", "〔氏名〕様の残高は500万円である。"),
        ("番号：17、残高：300万円。", "番号：18、残高：500万円。"),
        ("項目：残高証明書、単位：1通、手数料：880円。", "項目：取引証明書、単位：1通、手数料：550円。"),
    ],
)
def test_another_record_in_the_same_words_does_not_bring_back_a_withdrawn_amount(old, new):
    found, counts, gone = changes([old], [new])
    assert (found, counts["passages_new"], gone) == ([], 1, 1)


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("規程_25年4月.txt", "規程_26年4月.txt", "貸室規程"),
        ("規程_第二次改訂.txt", "規程_第三次改訂.txt", "貸室規程"),
        ("規程_三訂版.txt", "規程_四訂版.txt", "貸室規程"),
        ("規程_2025まで.txt", "規程_2025から.txt", "貸室規程"),
        ("使用しない/規程.txt", "規程.txt", "貸室規程"),
        ("規程_2025案.txt", "規程_2026.txt", "貸室規程"),
        ("03_規程(第二版).txt", "05_規程(第三版)_田中修正.txt", "貸室規程"),
        ("患者負担額_2025年版.txt", "患者負担額_2026年版.txt", "患者負担額"),
        ("連絡フロー_2025年4月版.txt", "連絡フロー_2026年4月改訂版.txt", "連絡フロー"),
        ("委員会/貸室_2025年版.txt", "委員会/貸室_2026年版.txt", "貸室"),
    ],
)
def test_more_ways_to_name_editions(old, new, title):
    assert match({old: rules(500, title), new: rules(800, title)}) == ({old: new}, [])


@pytest.mark.parametrize(
    "draft", ["規程_2026改定案.txt", "規程_2026(案).txt", "規程_2026_draft.txt", "下書き/規程_2026.txt"]
)
def test_a_draft_does_not_replace_the_rule_that_holds(draft):
    files = {"規程_2025.txt": rules(500), draft: rules(800)}
    assert match(files) == ({}, [sorted(files)])


@pytest.mark.parametrize(
    "names",
    [("3階東病棟/規程.txt", "4階西病棟/規程.txt"), ("規程_医師用_2025.txt", "規程_看護師用_2026.txt")],
)
def test_each_site_or_readership_keeps_its_own_rules(names):
    assert match({names[0]: rules(500), names[1]: rules(800)}) == ({}, [])


@pytest.mark.parametrize("name", ["委員会_{}年4月版.txt", "連絡会議_{}年4月版.txt"])
def test_a_committees_papers_are_no_editions_of_each_other(name):
    assert match({name.format(year): rules(year, "委員会") for year in (2025, 2026)}) == ({}, [])


def test_names_alone_tell_that_the_newest_edition_was_not_read():
    read = ["規程_v1.txt", "規程_v2.txt", "料金_2024.txt", "料金_2026.txt", "議事録_2025.txt", "来店_2025.txt"]
    unread = ["規程_v3.doc", "料金_2025.xls", "議事録_2026.doc", "来店_2026.xls"]
    assert matching.outdated_by(unread, read) == {"規程_v1.txt": "規程_v3.doc", "規程_v2.txt": "規程_v3.doc"}


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (["予約は総務課が受け付ける。", "料金は１００円とする。"], True),
        (["料金は100円とする。"], False),
        (["料金は200円とする。", "予約は総務課が受け付ける。"], False),
    ],
)
def test_two_versions_are_the_same_only_if_comparing_them_counts_nothing(other, expected):
    one = ["料金は100円とする。", "予約は総務課が受け付ける。"]
    versions = [[Text("規程.txt", "", text, 0) for text in texts] for texts in (one, other)]
    for pair in (versions, versions[::-1]):
        assert are_the_same(*pair) == (not compare(*pair)[0].counts) == expected
