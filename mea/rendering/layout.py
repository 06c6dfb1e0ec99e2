"""Fitting a chart to any page: as narrow as a phone's, and light or dark.

A chart is stored once and shown anywhere, and Plotly never wraps a text. So every text is wrapped
here for the narrowest page, and the ground is left clear.
"""

import html
import textwrap
from typing import Any
from unicodedata import east_asian_width

from mea.rendering.charts import COLOURS, INK, NEUTRAL, Figure

_GRID, _CLEAR = "rgba(128,128,128,0.22)", "rgba(0,0,0,0)"
_LINE, _CHARACTER = 16, 7.5  # pixels
# Characters on a line, in 280 pixels.
_TITLE, _NAME, _AXIS, _LEGEND = 32, 38, 35, 26
_BESIDE = 14  # A longer name would squeeze its bar, so the names go above the bars.
_PLOT = 220  # pixels, for curves and points


def fitted(figure: Figure) -> Figure:
    """The same figure, whose texts and traces must by now be complete."""
    layout = figure.layout
    for axis in layout.xaxis, layout.yaxis:
        axis.update(automargin=True, gridcolor=_GRID, zerolinecolor=NEUTRAL)
        axis.title.update(text=wrapped(axis.title.text, _AXIS), font_size=12, standoff=8)
    title = wrapped(layout.title.text, _TITLE)
    top = 18 + 18 * _lines(title) + _legend(figure)
    bottom = 28 + 22 * _lines(layout.xaxis.title.text)
    layout.margin = {"l": 8, "r": 16, "t": top, "b": bottom}
    plot = _rows(figure) if has_rows(figure) else _PLOT
    return figure.update_layout(
        template="none",
        colorway=COLOURS,
        font={"family": "system-ui, sans-serif", "size": 12, "color": INK},
        paper_bgcolor=_CLEAR,
        plot_bgcolor=_CLEAR,
        # Plotly anchors the foot of the first line, however many follow.
        title={"text": title, "font_size": 14, "x": 0, "y": 1, "pad": {"l": 8, "t": 20}},
        height=top + plot + bottom,
        dragmode=False,
    )


def has_rows(figure: Figure) -> bool:
    """Whether it is one trace of horizontal bars or boxes, each with its name."""
    return len(figure.data) == 1 and figure.layout.yaxis.ticktext is not None


def wrapped(text: str | None, width: int) -> str | None:
    """As `folded`, for a text that is escaped for Plotly."""
    return text and html.escape(folded(unwrapped(text), width), quote=False).replace("\n", "<br>")


def folded(text: str, width: int) -> str:
    """Plain text on several lines. `width` is in Latin characters, and a Chinese one takes two."""
    return textwrap.fill(text, max(1, width * len(text) // max(1, _width(text))))


def unwrapped(text: object) -> str:
    """As plain text, on one line."""
    return "" if text is None else html.unescape(str(text).replace("<br>", " ")).strip()


def _legend(figure: Figure) -> int:
    """Puts it above the plot, and gives its height."""
    named = [trace for trace in figure.data if trace.name and trace.showlegend is not False]
    if figure.layout.showlegend is None:
        figure.layout.showlegend = len(named) > 1
    if not figure.layout.showlegend:
        return 0
    for trace in named:
        trace.name = wrapped(trace.name, _LEGEND)
    figure.layout.legend = {"x": 0, "y": 1.02, "yanchor": "bottom"}
    return 12 + sum(4 + _LINE * _lines(trace.name) for trace in named)


def _rows(figure: Figure) -> int:
    """Places each row's name and figure, clear of its bar and interval. Gives their height."""
    (trace,), axis = figure.data, figure.layout.yaxis
    places, names = axis.tickvals, [wrapped(name, _NAME) for name in axis.ticktext]
    notes: list[dict[str, Any]] = []
    pitch, rise = 26, 0
    if any(_width(unwrapped(name)) > _BESIDE for name in names):
        rise = _LINE * max(map(_lines, names))
        pitch += rise
        axis.showticklabels = False
        above = {"x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 7, "align": "left"}
        notes += [{"y": y, "text": name, **above} for y, name in zip(places, names, strict=True)]
    if trace.type == "bar" and trace.text is not None:
        trace.textposition = "none"
        beside = {"x": 1, "xanchor": "left", "xshift": 4}
        notes += [{"y": y, "text": t, **beside} for y, t in zip(places, trace.text, strict=True)]
        figure.layout.margin.r = 14 + _CHARACTER * max(map(len, trace.text))
    trace.width = 14 / pitch
    ends = [len(places) - 1 + 12 / pitch, -(12 + rise) / pitch]
    axis.update(autorange=False, range=ends, zeroline=False, showgrid=True)
    # Upright lines would run through names that are above their bars.
    figure.layout.xaxis.update(showgrid=not rise, zeroline=not rise)
    figure.layout.annotations += tuple({"xref": "paper", "showarrow": False, **n} for n in notes)
    return round(pitch * (ends[0] - ends[1]))


def _lines(text: str | None) -> int:
    return text.count("<br>") + 1 if text else 0


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
