"""A chart as a PNG, for programs that cannot run Plotly. Plotly's own export needs a browser."""

import io
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from mea.rendering.charts import Figure
from mea.rendering.drawing import Drawing, drawing
from mea.rendering.layout import folded

_INK, _GRID = "#1c2530", "#e6ebef"
_NAME = 38  # characters on a line
# After Matplotlib's own, the fonts that have Chinese, Japanese and Korean on each system.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


def png(figure: Figure) -> bytes:
    chart, canvas = drawing(figure), Canvas((7, 4.2), layout="constrained")  # not pyplot's globals
    axes = canvas.add_subplot(xlim=(0, 100), axisbelow=True)
    if chart.bars:
        _bars(axes, chart)
    else:
        _curves(axes, chart)
    canvas.suptitle(folded(chart.title, 70), x=0.01, ha="left", **_lettering(12))
    axes.set_xlabel(folded(chart.across, 55), **_lettering())
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    canvas.savefig(file := io.BytesIO(), format="png", dpi=110, facecolor="white")
    return file.getvalue()


def _bars(axes: Axes, chart: Drawing) -> None:
    names = [folded(bar.name, _NAME) for bar in chart.bars]
    pitch = 0.16 + 0.16 * max(name.count("\n") + 1 for name in names)
    axes.figure.figure.set_figheight(1.1 + pitch * len(names))
    for at, bar in enumerate(chart.bars):
        start, end = bar.span
        axes.barh(at, end - start, 0.2 / pitch, start, color=bar.colour)
        axes.text(102, at, folded(bar.text, 20), va="center", **_lettering())
        if bar.interval:
            axes.hlines(at, *bar.interval, color=_INK, linewidth=1)
    axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names, **_lettering())


def _curves(axes: Axes, chart: Drawing) -> None:
    named = []
    for curve in chart.curves:
        style = curve.dash if curve.is_joined else "none"
        across, up = [x for x, _ in curve.points], [y for _, y in curve.points]
        marker = "." if curve.is_marked else ""
        (line,) = axes.plot(across, up, color=curve.colour, linestyle=style, marker=marker)
        for x, low, high in curve.intervals:
            axes.vlines(x, low, high, color=curve.colour, linewidth=1)
        if curve.name:
            named.append((line, folded(curve.name, _NAME)))
    axes.set_xticks(*zip(*chart.x_ticks, strict=True), **_lettering())
    axes.set_yticks(*zip(*chart.y_ticks, strict=True), **_lettering())
    axes.set_ylabel(folded(chart.up, 45), **_lettering())
    axes.set(xlim=(-1, 101), ylim=(-1, 101))
    axes.grid(color=_GRID)
    if len(named) > 1:
        lines, names = zip(*named, strict=True)
        legend = axes.figure.legend(lines, names, loc="outside lower left", ncols=2, frameon=False)
        for text in legend.get_texts():
            text.set(**_lettering())


def _lettering(size: int = 10) -> dict[str, Any]:
    """Matplotlib would read the text between two dollar signs as a formula."""
    plain = {"parse_math": False, "usetex": False}
    return {"color": _INK, "fontsize": size, "fontfamily": _fonts(), **plain}


@cache
def _fonts() -> list[str]:
    return [name for name in _FONTS if name in font_manager.get_font_names()]
