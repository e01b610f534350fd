"""Plots as inline SVG. Their text stays text, so the browser sets it in the page's fonts, Japanese included."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_BINS = 30
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "anaume",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
}


def histogram(title: str, values: Sequence[int]) -> str:
    width = (max(values) - min(values)) // _BINS + 1
    with new_axes(3.5, 2.6) as axes:
        axes.hist(values, (np.arange(min(values), max(values) + width + 1, width) - 0.5).tolist(), rwidth=0.9)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set_title(title, fontsize=10)
        return as_svg(axes)


def bars(title: str, counts: Mapping[str, int]) -> str:
    with new_axes(3.5, 2.6) as axes:
        axes.barh(range(len(counts)), list(counts.values()), color="#a9cde8")
        for at, name in enumerate(counts):  # inside the plot, since the browser's font decides their width
            axes.annotate(name, (0, at), (4, 0), textcoords="offset points", va="center", fontsize=9)
        axes.set(yticks=[], ylim=(len(counts) - 0.5, -0.5))
        axes.set_title(title, fontsize=10)
        return as_svg(axes)


@contextlib.contextmanager
def new_axes(width: float, height: float) -> Iterator[Axes]:
    with new_figure(width, height) as figure:
        yield figure.subplots()


@contextlib.contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # matplotlib only measures the text
        yield Figure(figsize=(width, height), layout="constrained")


def as_svg(axes: Axes, legend_columns: int = 0) -> str:
    figure = axes.get_figure(root=True)
    assert figure is not None
    if legend_columns:
        figure.legend(loc="outside lower center", ncols=legend_columns, fontsize=9)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
