"""The OCR engine: RapidOCR with the PP-OCRv6 weights of its own wheel, on one thread and with no network."""

import functools
import importlib.util
import os
import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

INSTALL = "pip install 'anaume[ocr]'"
_SURE, _SURE_OF_A_NUMBER = 0.8, 0.95  # probabilities
_LONGEST_SIDE, _LINE_HEIGHT, _WIDEST_LINE = 1184, 48, 4000  # in pixels, as the two models are given them
_NUMERAL = re.compile(r"[\d〇一二三四五六七八九十百千万億兆①-⑳%％]")
# A letter that passes for a digit, a separator that is out of place, or a note's mark that runs into an amount.
_ODD_NUMBER = re.compile(
    r"(?<=\d)[OoIl|](?=[\d,円年月日])|(?<![A-Za-z])[OoIl|](?=[,.]?\d)|(?<=\d)\.(?=\d{3}円)|(?<=\d{2}),(?=\d\d円|\d{4})"
    r"|(?<=\d),(?=\d\d?円)|(?<=\d) (?=\d{3})|(?<=[※*＊])\d(?=\d)"
)


class Character(NamedTuple):
    text: str
    place: float  # as a share of the line's length
    probability: float
    is_sure: bool = True


def is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime"))


class Engine:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports to its makers unless this is set at import
        import cv2
        import rapidocr

        cv2.setNumThreads(1)
        models = Path(rapidocr.__file__).parent / "models"
        options = {
            # Given a path, RapidOCR never downloads.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": 32,  # or a strip of paper is enlarged, at great cost
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
        self._reader: Any = rapidocr.RapidOCR(params=options)
        # RapidOCR gives one score for a line, in which a doubtful digit is lost, so its model is called directly.
        recogniser = self._reader._load_rec_model()
        self._model, alphabet = recogniser.session, ["", *recogniser.postprocess_op.character[1:]]
        self._japanese = np.array([at for at, each in enumerate(alphabet) if _is_used_in_japan(each)])
        self._alphabet = [alphabet[at] for at in self._japanese]
        # 1 and １ share the probability of one character. So do っ and つ, as which older laws print it.
        self._kinds = np.unique(
            [_either_width(each).replace("っ", "つ") for each in self._alphabet], return_inverse=True
        )[1]

    def lines(self, image: np.ndarray) -> np.ndarray:
        """The four corners of each line of a grey image, clockwise from the top left."""
        import cv2

        scale = min(_LONGEST_SIDE / max(image.shape), 1)
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes = self._reader(small, use_det=True, use_cls=False, use_rec=False).boxes
        return np.zeros((0, 4, 2)) if boxes is None else np.asarray(boxes, float) / scale

    def characters(self, line: np.ndarray) -> list[Character]:
        """Those of the image of one line. A character that may have been missed is given too, as doubtful."""
        import cv2

        width = int(np.clip(line.shape[1] * _LINE_HEIGHT / line.shape[0], 16, _WIDEST_LINE))
        pixels = cv2.resize(line, (width, _LINE_HEIGHT)).astype(np.float32) / 127.5 - 1
        pixels = np.pad(pixels, ((0, 0), (0, max(320 - width, 0))))  # as the model was trained
        steps = self._model(np.stack([pixels] * 3)[None])[0][:, self._japanese]
        steps /= np.maximum(steps.sum(axis=1, keepdims=True), 0.2)  # what is surely Chinese stays doubtful
        best = steps.argmax(axis=1)
        found: list[Character] = []
        for at, (step, index) in enumerate(zip(steps, best, strict=True)):
            place = (at + 0.5) / len(steps) * pixels.shape[1] / width
            if index:
                own = Character(self._alphabet[index], place, float(step[self._kinds == self._kinds[index]].sum()))
                if at and self._kinds[best[at - 1]] == self._kinds[index]:  # one character, over two steps
                    own = max(found.pop(), own, key=lambda each: each.probability)
                found.append(own)
            elif step[0] < _SURE:
                other = 1 + step[1:].argmax()
                if self._kinds[other] not in self._kinds[best[max(at - 1, 0) : at + 2]]:
                    found += [Character(self._alphabet[other], place, 0)] * (not self._alphabet[other].isspace())
        return judged(found)


@functools.cache
def engine() -> Engine:
    return Engine()


def judged(found: list[Character]) -> list[Character]:
    """The characters of one line, with the doubtful ones marked."""
    text = "".join(each.text for each in found)
    odd = {each.start() for each in _ODD_NUMBER.finditer(text)}
    marked = []
    for at, each in enumerate(found):
        is_within_a_number = 0 < at < len(text) - 1 and text[at - 1].isdigit() and text[at + 1].isdigit()
        needed = _SURE_OF_A_NUMBER if _NUMERAL.match(each.text) or is_within_a_number else _SURE
        marked.append(each._replace(is_sure=at not in odd and (each.probability >= needed or each.text.isspace())))
    return marked


def _is_used_in_japan(character: str) -> bool:
    return not "㐀" <= character <= "鿿" or any(character.encode(each, "ignore") for each in ("cp932", "euc_jis_2004"))


def _either_width(character: str) -> str:
    return unicodedata.normalize("NFKC", character) if "！" <= character <= "～" or character == "　" else character
