"""How well scans are read: prints pages of text with skew and noise, reads them, and compares.

    python -m bench.ocr statutes/ --font NotoSerifCJK-Regular.ttc --pages 8

Statutes write their numbers in kanji, so every second page has them in Arabic digits instead. The thresholds of
`pdf/ocr.py` were chosen with even seeds.
"""

import argparse
import io
import random
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from datagen.corpus.readers.documents import pdf
from datagen.corpus.sentences import split_sentences
from datagen.tally import Tally

DPI, POINTS, COLUMNS, ROWS = 200, 10.5, 40, 32
_KANJI, _POWERS = "〇一二三四五六七八九", {"十": 10, "百": 100, "千": 1000}
_NUMBER = re.compile("(?<=第)[一二三四五六七八九十百千]+|[一二三四五六七八九十百千]+(?=[年月日円万億人分])")
_NUMERALS = {"digits": "0123456789", "kanji numerals": _KANJI + "十百千万億"}


def arabic(kanji: re.Match[str]) -> str:
    total = digit = 0
    for each in kanji[0]:
        if each in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[each], 0
        else:
            digit = 10 * digit + _KANJI.index(each)
    return f"{total + digit:,}"


def page_of(paragraphs: list[str], font: ImageFont.FreeTypeFont) -> tuple[list[str], list[str]]:
    """The paragraphs that fit on a page, and their lines."""
    kept, lines = [], []
    for paragraph in paragraphs:
        wrapped = ["　"]
        for word in re.findall(r"[0-9,]+|.[、。）」]*", paragraph):
            if font.getlength(wrapped[-1] + word) > COLUMNS * font.size:
                wrapped.append("")
            wrapped[-1] += word
        if len(lines) + len(wrapped) <= ROWS:
            kept.append(paragraph)
            lines += wrapped
    return kept, lines


def scanned(lines: list[str], font: ImageFont.FreeTypeFont, noise: float, draws: random.Random) -> bytes:
    """An A4 page, turned by up to 2 degrees, blurred, with grain and specks, as a JPEG in a PDF."""
    image = Image.new("L", (round(8.27 * DPI), round(11.69 * DPI)), 245)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((1.2 * DPI, 1.3 * DPI + 1.8 * font.size * row), line, 30, font)
    image = image.rotate(draws.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=245)
    grain = np.random.default_rng(draws.getrandbits(32))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(noise / 20)), float)
    pixels = pixels + grain.normal(0, noise, pixels.shape)
    pixels[grain.random(pixels.shape) < 0.0003] = 60
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "PDF", resolution=DPI, quality=60)
    return file.getvalue()


def plain(text: str) -> str:
    """Width and white space are not compared."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def differences(printed: str, sentences: list[str]) -> Iterator[tuple[str, str]]:
    """What was printed and what was read, wherever a kept sentence differs. Dropped ones only serve to align."""
    read = "".join(sentences)
    is_kept = ["\ufffd" not in sentence for sentence in sentences for _ in sentence]
    for change, a, b, c, d in SequenceMatcher(None, printed, read, autojunk=False).get_opcodes():
        if change != "equal" and all(is_kept[c:d] or is_kept[max(c - 1, 0) : c + 1]):
            yield printed[a:b], read[c:d]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--font", required=True)
    parser.add_argument("--pages", type=int, default=8)
    parser.add_argument("--noise", type=float, default=12, help="the grain's deviation, in grey levels of 255")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    font, counts = ImageFont.truetype(options.font, round(POINTS * DPI / 72)), Counter[str]()
    texts = (file.read_text(encoding="utf-8") for file in sorted(options.folder.glob("*.txt")))
    every = {"".join(each.split()) for text in texts for each in re.split(r"\n(?=\s)", text)}
    # Even and odd seeds share no paragraph.
    paragraphs = sorted(each for each in every if each.endswith("。") and 20 < len(each) < 300)[options.seed % 2 :: 2]
    draws, seconds = random.Random(options.seed), 0.0
    for page in range(options.pages):
        chosen = [_NUMBER.sub(arabic, each) if page % 2 else each for each in draws.sample(paragraphs, 30)]
        chosen, lines = page_of(chosen, font)
        content, start = scanned(lines, font, options.noise, draws), time.process_time()
        blocks = [block.text for block in pdf.parse(content, "scan.pdf", Tally()) if block]
        seconds += time.process_time() - start
        printed, sentences = plain("".join(chosen)), [plain(each) for each in split_sentences("\n".join(blocks))]
        kept = "".join(each for each in sentences if "\ufffd" not in each)
        counts.update(printed=len(printed), characters=len(kept))
        counts.update({kind: sum(each in signs for each in kept) for kind, signs in _NUMERALS.items()})
        for pair in differences(printed, sentences):
            print(f"page {page + 1}: {pair[0]!r} was read as {pair[1]!r}")
            counts["wrong characters"] += max(map(len, pair))
            for kind, signs in _NUMERALS.items():
                counts[f"wrong {kind}"] += max(sum(each in signs for each in side) for side in pair)
    print(f"dropped: {1 - counts['characters'] / counts['printed']:.1%} of {counts['printed']:,} characters")
    for kind in ("characters", *_NUMERALS):
        wrong = counts[f"wrong {kind}"]
        print(f"wrong {kind}: {wrong} of {counts[kind]:,} kept ({wrong / max(counts[kind], 1):.3%})")
    print(f"{seconds / options.pages:.1f} CPU seconds a page")


if __name__ == "__main__":
    main()
