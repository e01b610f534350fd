"""The parts of an Office file, as Office itself opens them: also in the Strict format, or with a link to nothing."""

import io
import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from datagen import archives

_STRICT = re.compile(rb"""http://purl\.oclc\.org/ooxml/(?<=["'].{27})(\w+)/""")  # in this order, `re` can skip ahead
_ALTERNATE = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_NUMBER = re.compile(r"(-?\d{1,12}(?:\.\d+)?)(pt|in|cm|mm|px|%)?")
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75, "%": 0.01}
OFF = (None, "0", "false", "off")


class Part:
    def __init__(self, archive: zipfile.ZipFile, path: str, known: dict[str, "Part | str"]) -> None:
        self._archive, self._path, self._known = archive, path, known
        self._root: Any = None
        folder, name = posixpath.split(path)
        links = known.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        self._links = {
            each.get("Id"): (
                each.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, each.get("Target", "").replace("\\", "/")))[1:],
            )
            for each in (_parsed(archive.read(links)) if isinstance(links, str) else ())
            if each.get("TargetMode") != "External"
        }

    @classmethod
    def main(cls, content: bytes, name: str, tag: str) -> "Part":
        archives.check(io.BytesIO(content), name)
        part = cls.at(zipfile.ZipFile(io.BytesIO(content)), "").first("officeDocument")
        if part is None or tag_of(part.root) != tag:
            raise ValueError(f"it holds no {tag}")
        return part

    @classmethod
    def at(cls, archive: zipfile.ZipFile, path: str) -> "Part":
        return cls(archive, path, {unquote(each).replace("\\", "/").lower(): each for each in archive.namelist()})

    @property
    def root(self) -> Any:
        if self._root is None:
            self._root = _parsed(self._archive.read(self._path))
        return self._root

    def beginning(self, count: int) -> bytes:
        with self._archive.open(self._path) as stream:
            return stream.read(count)

    def related(self, kind: str) -> list["Part"]:
        return [part for own, path in self._links.values() if own == kind and (part := self._at(path))]

    def first(self, kind: str) -> "Part | None":
        return next(iter(self.related(kind)), None)

    def linked(self, element: Any, attribute: str) -> "Part | None":
        link = None if element is None else self._links.get(element.get(_LINK + attribute))
        return self._at(link[1]) if link else None

    def _at(self, path: str) -> "Part | None":
        key = unquote(path).lower()
        if isinstance(found := self._known.get(key), str):
            found = self._known[key] = Part(self._archive, found, self._known)
        return found


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def child(element: Any, *path: str) -> Any:
    for tag in path:
        element = None if element is None else next(element.iterchildren("{*}" + tag), None)
    return element


def attribute(element: Any, name: str) -> str | None:
    """Word's attributes are in their element's namespace, and those of drawings are in none."""
    return None if element is None else element.get(element.tag[: element.tag.find("}") + 1] + name, element.get(name))


def value(element: Any, *path: str) -> str | None:
    """The `val` of a descendant. A switch that has none is on."""
    if (element := child(element, *path)) is None:
        return None
    return "1" if (found := attribute(element, "val")) is None else found


def measure(written: str | None, per_unit: float = 1, default: float = 0) -> float:
    """In points, or as a share. A bare number counts `per_unit` to one of those."""
    found = _NUMBER.fullmatch((written or "").strip())
    return default if not found else float(found[1]) * _POINTS[found[2]] if found[2] else float(found[1]) / per_unit


def all_text(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t", "{*}delText"))


def _parsed(xml: bytes) -> Any:
    """Of content that is stored in two forms, one is kept: the newer, unless only the older has text."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(_STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml), parser)
    for forms in reversed(list(root.iter(_ALTERNATE))):
        newer, older = child(forms, "Choice"), child(forms, "Fallback")
        # The older form of a new kind of chart, or of a sheet's slicer, is an apology.
        is_a_chart = (attribute(newer, "Requires") or "").startswith("cx") or child(newer, "graphicFrame") is not None
        is_older = newer is None or (older is not None and all_text(older) and not all_text(newer) and not is_a_chart)
        for each in list(older if is_older else newer) if len(forms) else ():
            forms.addprevious(each)
        forms.getparent().remove(forms)
    return root
