"""A chart's figures as positions on a page, in percent, to be drawn without Plotly.

Plotly's own script weighs 4 MB, and what it draws neither reflows on a phone nor prints well.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from numbers import Real
from typing import Any, Literal

import numpy as np

from mea.rendering.charts import COLOURS, NEUTRAL, TOWARDS, Figure
from mea.rendering.layout import unwrapped
from mea.words import number

_MOST_TICKS = 5

Point = tuple[float, float]
Dash = Literal["solid", "dotted", "dashed"]


@dataclass
class Bar:
    name: str
    text: str
    colour: str
    span: Point
    interval: Point | None


@dataclass
class Curve:
    name: str
    colour: str
    points: list[Point]
    dash: Dash = "solid"
    is_joined: bool = True
    is_marked: bool = False
    intervals: list[tuple[float, float, float]] = field(default_factory=list)


@dataclass
class Drawing:
    title: str
    across: str
    up: str = ""
    bars: list[Bar] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    x_ticks: list[tuple[float, str]] = field(default_factory=list)
    y_ticks: list[tuple[float, str]] = field(default_factory=list)


class _Axis:
    """Numbers or, if any value is none, categories in the order given."""

    def __init__(self, values: Sequence[Any], layout: Any) -> None:
        from matplotlib.ticker import MaxNLocator

        values = [value for value in values if value is not None and value == value]
        self.levels = [] if all(isinstance(v, Real) for v in values) else [*dict.fromkeys(values)]
        if self.levels:
            self.low, self.high = -0.5, len(self.levels) - 0.5
            shown = self.levels[:: -(-len(self.levels) // _MOST_TICKS)]
            self.ticks = [(self(level), unwrapped(level)) for level in shown]
            return
        finite = [value for value in values if np.isfinite(value)] or [0]
        ticks = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(min(finite), max(finite))
        self.low, self.high = ticks[0], ticks[-1]
        is_share = "%" in (layout.tickformat or "")
        texts = (f"{100 * tick:g}%" if is_share else number(round(tick, 9)) for tick in ticks)
        self.ticks = list(zip(map(self, ticks), texts, strict=True))

    def __call__(self, value: Any) -> float:
        place = self.levels.index(value) if self.levels else value
        return round(float(np.clip(100 * (place - self.low) / (self.high - self.low), 0, 100)), 2)


def drawing(figure: Figure) -> Drawing:
    layout = figure.layout
    titles = (unwrapped(each.title.text) for each in (layout, layout.xaxis, layout.yaxis))
    title, across, up = titles
    if all(trace.type == "bar" for trace in figure.data):
        return Drawing(
            title, across if figure.data[0].orientation == "h" else up, bars=_bars(figure)
        )
    if figure.data[0].type == "box":
        return Drawing(title, f"{across}: the middle half, and the range", bars=_boxes(figure))
    traces, shapes = figure.data, layout.shapes
    xs = [value for trace in traces for value in trace.x]
    ys = [value for trace in traces for value in trace.y]
    ys += [end for t in traces for ends in _ends(t.y, t.error_y) if ends for end in ends]
    x, y = _Axis(xs, layout.xaxis), _Axis(ys, layout.yaxis)
    curves = [_curve(*each, x, y) for each in zip(traces, cycle(COLOURS))]
    for line in shapes:
        ends = [(line.x0, line.y0), (line.x1, line.y1)]
        points = [
            (x(a) if line.xref == "x" else 100 * a, y(b) if line.yref == "y" else 100 * b)
            for a, b in ends
        ]
        curves.append(Curve("", line.line.color or NEUTRAL, points, _dash(line)))
    return Drawing(title, across, up, curves=curves, x_ticks=x.ticks, y_ticks=y.ticks)


def _curve(trace: Any, colour: str, x: _Axis, y: _Axis) -> Curve:
    given = zip(trace.x, trace.y, _ends(trace.y, trace.error_y), strict=True)
    known = [(a, b, ends) for a, b, ends in given if a is not None and b is not None and b == b]
    return Curve(
        name=unwrapped(trace.name),
        colour=trace.line.color or colour,
        points=[(x(a), y(b)) for a, b, _ in known],
        dash=_dash(trace),
        is_joined="lines" in (trace.mode or "lines"),
        is_marked="markers" in (trace.mode or ""),
        intervals=[(x(a), y(ends[0]), y(ends[1])) for a, _, ends in known if ends],
    )


def _dash(drawn: Any) -> Dash:
    if drawn.line.dash in (None, "solid"):
        return "solid"
    return "dotted" if drawn.line.dash == "dot" else "dashed"


def _bars(figure: Figure) -> list[Bar]:
    """All horizontal, with the bars of one name together."""
    found, is_grouped = [], len(figure.data) > 1
    for trace, default in zip(figure.data, cycle(COLOURS)):
        is_flat = trace.orientation == "h"
        keys, values = (trace.y, trace.x) if is_flat else (trace.x, trace.y)
        axis = figure.layout.yaxis if is_flat else figure.layout.xaxis
        names = dict(zip(axis.tickvals or (), axis.ticktext or (), strict=False))
        ends, colours = (
            _ends(values, trace.error_x if is_flat else trace.error_y),
            trace.marker.color or default,
        )
        for at, (key, value) in enumerate(zip(keys, values, strict=True)):
            name = unwrapped(names.get(key, key)) + (
                f", {unwrapped(trace.name)}" if is_grouped else ""
            )
            text = number(value or 0) if trace.text is None else unwrapped(trace.text[at])
            colour = colours if isinstance(colours, str) else colours[at]
            found.append((at, name, text, colour, value or 0, ends[at]))
    found.sort(key=lambda each: each[0])
    reach = [0, *(end for *_, value, ends in found for end in (value, *(ends or ())))]
    scale = _Axis(reach, figure.layout.xaxis)
    return [
        Bar(
            name,
            text,
            colour,
            (scale(min(value, 0)), scale(max(value, 0))),
            ends and (scale(ends[0]), scale(ends[1])),
        )
        for _, name, text, colour, value, ends in found
    ]


def _boxes(figure: Figure) -> list[Bar]:
    (box,), names = figure.data, figure.layout.yaxis.ticktext
    scale = _Axis([*box.lowerfence, *box.upperfence], figure.layout.xaxis)
    marks = zip(names, box.lowerfence, box.q1, box.median, box.q3, box.upperfence, strict=True)
    return [
        Bar(
            unwrapped(name),
            f"median {number(median)}, from {number(low)} to {number(high)}",
            TOWARDS,
            (scale(q1), scale(q3)),
            (scale(low), scale(high)),
        )
        for name, low, q1, median, q3, high in marks
    ]


def _ends(values: Sequence[Any], error: Any) -> list[Point | None]:
    if error.array is None:
        return [None for _ in values]
    below = error.array if error.arrayminus is None else error.arrayminus
    each = zip(values, below, error.array, strict=True)
    return [None if None in (v, down, up) else (v - down, v + up) for v, down, up in each]
