"""The look that all charts share."""

import html
from collections.abc import Sequence

from plotly import graph_objects as go

from mea.words import shorten

TOWARDS, AGAINST, NEUTRAL = "#176ba1", "#d9730d", "#9aa5ae"
MOST_BARS = 10


def bars(
    title: str,
    axis: str,
    names: Sequence[str],
    values: Sequence[float],
    colours: Sequence[str],
    texts: Sequence[str],
) -> go.Figure:
    """Horizontal bars, the first on top."""
    positions = list(range(len(names)))  # as categories, equal names would share a bar
    figure = go.Figure(
        go.Bar(
            x=list(values),
            y=positions,
            orientation="h",
            marker_color=list(colours),
            text=list(texts),
            textposition="auto",
            textangle=0,
            hoverinfo="skip",
        )
    )
    ticks = [label(name) + " " for name in names]
    figure.update_yaxes(tickvals=positions, ticktext=ticks, autorange="reversed", automargin=True)
    figure.update_xaxes(title_text=label(axis, 90), automargin=True, zerolinecolor=NEUTRAL)
    return styled(figure, title, height=130 + 30 * len(names))


def styled(figure: go.Figure, title: str, height: int) -> go.Figure:
    return figure.update_layout(
        template="plotly_white",
        title={"text": label(title, 90), "font_size": 15, "x": 0.02},
        height=height,
        margin={"l": 10, "r": 20, "t": 45, "b": 50},
        dragmode=False,
    )


def label(text: str, most: int = 48) -> str:
    """Plotly reads some HTML in any text, links included."""
    return html.escape(shorten(text, most), quote=False)
