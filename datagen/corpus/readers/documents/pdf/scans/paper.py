"""The image of a page: its skew, its ink and its ruled lines. `thickness` is that of the usual box around a line."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

_SHORTEST_RULE, _THICKEST_RULE = 1.6, 0.3  # in sizes of the type

Area = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


def straightened(image: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, list[Area]]:
    """The page turned by the slope of its longest lines, and where the lines then are."""
    along, down = corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]
    sides = np.where(np.hypot(*along.T)[:, None] > np.hypot(*down.T)[:, None], along, down)
    lengths, slopes = np.hypot(*sides.T), (np.degrees(np.arctan2(sides[:, 1], sides[:, 0])) + 45) % 90 - 45
    height, width = image.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), float(np.median(slopes[lengths >= lengths.max() / 2])), 1)
    image = cv2.warpAffine(image, turn, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    turned = np.clip(corners @ turn[:, :2].T + turn[:, 2], 0, (width, height)).round().astype(int)
    return image, [
        (*each.min(axis=0).tolist(), *each.max(axis=0).tolist()) for each in turned if np.ptp(each, axis=0).all()
    ]


def length_of(area: Area) -> int:
    return max(area[2] - area[0], area[3] - area[1])


def runs_down(area: Area, thickness: float) -> bool:
    return area[3] - area[1] > 1.6 * max(area[2] - area[0], thickness)


def cut(image: np.ndarray, area: Area, is_vertical: bool) -> np.ndarray:
    """A page that lies on its side reads as vertical text does."""
    part = image[area[1] : area[3], area[0] : area[2]]
    return np.ascontiguousarray(np.rot90(part)) if is_vertical else part


def ink_of(image: np.ndarray) -> np.ndarray:
    return cv2.threshold(cv2.GaussianBlur(image, (3, 3), 0), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]


def lighten(image: np.ndarray, ink: np.ndarray, thickness: float) -> Iterator[Area]:
    """Inverts each dark box with white text, as in a table's header, and gives its sides as ruled lines."""
    for left, top, right, bottom in blots(cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))):
        inner = np.s_[top + 3 : bottom - 3, left + 3 : right - 3]
        if right - left > 1.2 * (bottom - top) > max(thickness, 12) and 0.65 < ink[inner].mean() < 0.98:
            ground = float(np.median(image[inner]))
            image[inner] = np.clip(255 - (image[inner] - ground) * 255 / max(255 - ground, 1), 0, 255)
            yield from ((left, y, right, y + 3) for y in (top, bottom - 3))
            yield from ((x, top, x + 3, bottom) for x in (left, right - 3))


def blots(ink: np.ndarray) -> list[Area]:
    stats = cv2.connectedComponentsWithStats(ink)[2][1:].tolist()
    return [(left, top, left + width, top + height) for left, top, width, height, _ in stats]


def rules_of(ink: np.ndarray, size: float) -> list[Area]:
    rules = []
    for shape in ((1, int(_SHORTEST_RULE * size) | 1), (int(_SHORTEST_RULE * size) | 1, 1)):
        long = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for left, top, right, bottom in blots(long):
            length = length_of((left, top, right, bottom))
            if min(right - left, bottom - top) < _THICKEST_RULE * size + length / 200:  # a little skew is left
                rules.append((left, top, right, bottom))
    return rules


def is_a_stroke(rule: Area, area: Area) -> bool:
    """Of a large character in that line."""
    is_within = area[0] <= rule[0] and area[1] < rule[1] and rule[2] <= area[2] and rule[3] < area[3]
    return is_within and length_of(rule) < min(area[2] - area[0], area[3] - area[1])


def is_a_denominator(area: Area, rule: Area, thickness: float) -> bool:
    return rule[0] - thickness < area[0] and area[2] < rule[2] + thickness and abs(area[1] - rule[3]) < thickness / 2


def parted(area: Area, rules: list[Area], thickness: float) -> Iterator[Area]:
    """At the upright lines of a table, which would be read as 1."""
    left, top, right, bottom = area
    if not runs_down(area, thickness):
        for x0, y0, x1, y1 in sorted(rules):
            if y1 - y0 > x1 - x0 and y0 < (top + bottom) / 2 < y1 and left < x1 and x0 < right:
                if x0 - left > thickness / 3:
                    yield left, top, x0 - 1, bottom
                left = x1 + 1
    if right - left > thickness / 4:
        yield left, top, right, bottom


def stretches(is_inked: ArrayLike, gap: float) -> list[tuple[int, int]]:
    places = np.flatnonzero(is_inked)
    parts = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts if len(part)]
